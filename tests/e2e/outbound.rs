//! Every address here is a mock of the test's own, or the app's own port.

use crate::calls::open_body;
use crate::support::*;

/// Deploys `get`, which fetches `input.url` and returns the text or the error's message.
async fn deploy_getter(world: &World, hosts: &[&str]) -> Caller {
    let alice = world.agent("alice").await;
    let execute = "return fetch(input.url, { headers: { authorization: 'key' } }).then((r) => r.text(), (error) => error.message)";
    let deployed = alice.deploy(json!({ "name": "get", "hosts": hosts, "execute": execute })).await;
    if !hosts.is_empty() {
        world.owner.approve(&deployed.expect(202), json!({})).await.expect(200);
    }
    alice
}

async fn get(agent: &Caller, url: &str) -> String {
    agent.post("/run/get", json!({ "url": url })).await.ok()
}

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelled() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let alice = deploy_getter(&world, &[]).await;
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]"] {
        let message = get(&alice, &mock.url("/").replace("127.0.0.1", host)).await;
        assert!(
            message.contains("is refused") && message.contains("\"hosts\""),
            "{host}: {message}"
        );
    }
    assert_eq!(mock.requests(), [""; 0]);
}

#[tokio::test]
async fn a_grant_covers_one_host_and_port_at_every_redirect() {
    let world = World::start("").await;
    let (first, second, other) = (Mock::start().await, Mock::start().await, Mock::start().await);
    let by_name = second.host.replace("127.0.0.1", "localhost");
    let alice = deploy_getter(&world, &[&first.host, &by_name]).await;
    let via_first = async |url: &str| get(&alice, &first.url(&format!("/redirect?{url}"))).await;

    assert!(via_first("/landed").await.contains("/landed"));
    assert_eq!(first.until_asked("/landed", 1).await["headers"]["authorization"], "key");
    via_first(&format!("http://{by_name}/landed")).await;
    assert_eq!(second.until_asked("/landed", 1).await["headers"].get("authorization"), None);

    for url in [
        other.url("/"),
        other.url("/").replace("127.0.0.1", "localhost"),
        second.url("/"),
        format!("{}/_health", alice.url),
    ] {
        assert!(get(&alice, &url).await.contains("is refused"), "{url}");
        assert!(via_first(&url).await.contains("is refused"), "{url}");
    }
    assert_eq!((other.requests().len(), second.requests().len()), (0, 1));
}

#[tokio::test]
async fn a_connection_opened_under_a_grant_serves_nobody_else() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let url = mock.url("/").replace("127.0.0.1", "localhost");
    let alice = deploy_getter(&world, &[&mock.host.replace("127.0.0.1", "localhost")]).await;
    get(&alice, &url).await;
    alice.define("other", &format!("return fetch('{url}')")).await;
    assert!(alice.call("other").await.refused(500, "capability_error").contains("is refused"));
    assert_eq!(mock.requests().len(), 1);
}

#[tokio::test]
async fn our_own_port_cannot_be_asked_for() {
    let world = World::start("").await;
    let host = world.owner.url.trim_start_matches("http://");
    for host in [host.to_owned(), host.replace("127.0.0.1", "localhost")] {
        let reply = world.owner.deploy(json!({ "hosts": [host], "execute": "return 1" })).await;
        assert!(reply.refused(400, "invalid_request").contains("own port"));
    }
}

#[tokio::test]
async fn top_level_code_cannot_fetch() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let code = format!("await fetch('{}'); {}", mock.url("/"), handler(""));
    let reply = world.owner.deploy(json!({ "hosts": [mock.host], "code": code })).await;
    reply.refused(400, "invalid_code");
    assert_eq!(mock.requests(), [""; 0]);
}

#[tokio::test]
async fn fetch_streams_both_ways_through_a_transform() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let code = handler(&format!(
        "const response = await fetch('{}', {{ method: 'POST', body: request.body }});
         const shout = (chunk, out) => out.enqueue(new TextEncoder().encode(new TextDecoder().decode(chunk).toUpperCase()));
         return new Response(response.body.pipeThrough(new TransformStream({{ transform: shout }})))",
        mock.url("/mirror")
    ));
    world
        .owner
        .deploy(json!({ "name": "relay", "hosts": [mock.host], "code": code }))
        .await
        .expect(201);
    let (sender, body) = open_body();
    sender.send("one".into()).unwrap();
    let mut response =
        world.owner.request(Method::POST, "/run/relay").body(body).send().await.unwrap();
    assert_eq!(response.chunk().await.unwrap().unwrap(), "ONE");
    sender.send("two".into()).unwrap();
    drop(sender);
    assert_eq!(response.text().await.unwrap(), "TWO");
}

#[tokio::test]
async fn a_fetched_response_can_be_passed_on_as_it_arrives() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let code = handler(&format!(
        "await fetch('{}', {{ method: 'PUT', body: 'é' }}); return fetch('{}')",
        mock.url("/put"),
        mock.url("/drip/a")
    ));
    world
        .owner
        .deploy(json!({ "name": "relay", "hosts": [mock.host], "code": code }))
        .await
        .expect(201);
    let mut response = world.owner.request(Method::GET, "/run/relay").send().await.unwrap();
    assert_eq!(response.chunk().await.unwrap().unwrap(), "first");
    mock.open("a");
    assert_eq!(response.text().await.unwrap(), "second");
    let put = &mock.requests()[0];
    assert_eq!(
        [&put["method"], &put["body"], &put["headers"]["content-length"]],
        ["PUT", "é", "2"]
    );
}
