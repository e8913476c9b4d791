//! The key that signs calls to Workers.

use aws_lc_rs::signature::Ed25519KeyPair;

use super::misses::uploads;
use super::publishing::ask;
use super::site::*;
use crate::reliability::ask_database;
use crate::support::cloudflare::{ACCOUNT_ID, Double, TOKEN};
use crate::support::*;
use crate::workers::rig::{Framed, now, sign};

#[tokio::test]
async fn the_database_cannot_call_a_worker() {
    let Site { world, cf } = Site::on("worker-pool", "").await;
    world.owner.define("tool", "return 7").await;
    assert_eq!(world.owner.call("tool").await.ok(), "7");

    let query = "SELECT value FROM meta WHERE key = 'cloudflare_identity'";
    let stored = ask_database(&world.home.path().join("sigil.db"), query).await;
    let key = Ed25519KeyPair::from_seed_unchecked(&hex::decode(&stored[0]).unwrap()).unwrap();
    // With a good signature, the wrong build would make it `stale`.
    let claims = json!({ "use": "probe", "name": "owner--tool", "version": 1, "build": "", "exp": now() + 60 });
    let probe = cf.client.http.post(cf.worker(&worker_name("owner--tool")) + "/");
    assert_eq!(
        Framed::to(probe.header("x-sigil-pass", sign(&key, &claims))).await.stamp,
        "refused"
    );
}

#[tokio::test]
async fn with_no_secret_stored_a_key_that_cannot_be_read_is_not_replaced() {
    let cf = Double::start().await;
    let cloudflare = format!("account_id: '{ACCOUNT_ID}', token: 'env:TOKEN'");
    let mut sigil = Program::new(&pointed_at(&cf, &cloudflare));
    sigil.env.push(("TOKEN", TOKEN.into()));
    let server = sigil.serve().await;
    server.owner.switch_to("dynamic").await;
    server.owner.define("tool", "return 7").await;
    server.kill().await;

    let (key, aside) = (sigil.path("secrets.key"), sigil.path("aside"));
    std::fs::rename(&key, &aside).unwrap();
    let (server, uploaded) = (sigil.serve().await, uploads(&cf).await);
    server.owner.call("tool").await.refused(503, "secrets_locked");
    std::fs::rename(aside, key).unwrap();
    eventually("it answers", async || server.owner.call("tool").await.text == "7").await;
    assert_eq!(uploads(&cf).await, uploaded);
}

#[tokio::test]
async fn it_outlasts_a_restart_and_after_an_import_every_worker_gets_a_new_one() {
    for backend in REMOTE {
        let Site { world, cf } = Site::on(backend, "").await;
        world.owner.define("tool", "return 7").await;
        let published = world.owner.publish("tool").await.expect(200);
        let uploaded = uploads(&cf).await;
        let world = world.restart().await;
        assert_eq!(world.owner.call("tool").await.ok(), "7");
        assert_eq!(uploads(&cf).await, uploaded, "{backend}");

        let file = world.export().await;
        world.app.shutdown().await;
        let etags = async || column(&json!({ "items": cf.state().await["scripts"] }), "etag");
        let before = etags().await;
        // For a while, the Workers that answer know only the old key.
        cf.set(json!({ "propagation": 2 })).await;
        let mut new = World::start("").await;
        new.take_over(&file, json!({})).await;
        assert_eq!(new.owner.call("tool").await.ok(), "7", "{backend}");
        eventually("no Worker has the old key", async || {
            let now = etags().await;
            now.len() == before.len() && now.iter().all(|etag| !before.contains(etag))
        })
        .await;
        assert_eq!(ask(&published, &published["key"]).await.ok(), "7");
    }
}
