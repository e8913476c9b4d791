//! What has gone takes no room, on disk or in memory.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

#[tokio::test]
async fn the_file_shrinks_when_the_trash_is_emptied() {
    let world = World::start("history: { trash: 1m }").await;
    let size = || fs::metadata(world.home.path().join("sigil.db")).unwrap().len();
    world.owner.define("large", &format!("return 1 // {}", "x".repeat(6 << 20))).await;
    assert!(size() > 6 << 20);
    world.owner.act("remove", "large").await.expect(200);
    eventually("it shrinks", async || {
        world.pass(seconds(1));
        size() < 1 << 20
    })
    .await;
}

#[tokio::test]
async fn a_call_that_outlives_its_capability_leaves_no_breaker() {
    let world = World::start("").await;
    let owner = &world.owner;
    for name in ["kept", "gone"] {
        owner.define(name, "return 1").await;
        owner.call(name).await.ok();
    }
    let address = owner.url.strip_prefix("http://").unwrap();
    let mut late = TcpStream::connect(address).await.unwrap();
    let head = format!(
        "POST /run/gone HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {}\r\n\
         Expect: 100-continue\r\nContent-Length: 2\r\nConnection: close\r\n\r\n",
        owner.token
    );
    late.write_all(head.as_bytes()).await.unwrap();
    soon("the body is asked for", late.read_u8()).await.unwrap();
    owner.act("remove", "gone").await.expect(200);
    late.write_all(b"{}").await.unwrap();
    soon("the answer", late.read_to_end(&mut Vec::new())).await.unwrap();

    assert_eq!(column(&owner.get("/_api/breakers").await.json, "target"), ["owner--kept"]);
}
