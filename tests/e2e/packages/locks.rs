//! What a version keeps of its packages.

use sqlx::{Connection, SqliteConnection};

use super::*;

async fn bundles(world: &World) -> i64 {
    let file = world.home.path().join("sigil.db");
    let mut database =
        SqliteConnection::connect(&format!("sqlite:{}", file.display())).await.unwrap();
    sqlx::query_scalar("SELECT count(*) FROM bundles").fetch_one(&mut database).await.unwrap()
}

#[tokio::test]
async fn a_redeploy_keeps_the_lock_unless_it_asks_for_another_range() {
    let (_world, alice, npm) = start("").await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    npm.publish_plain("top@1.0.0", json!({ "leaf": "^1" }));
    npm.publish_plain("other@1.0.0", json!({}));
    assert_eq!(alice.evaluate("return require('top')").await, "top@1.0.0 leaf@1.0.0");
    npm.publish_plain("leaf@1.1.0", json!({}));
    npm.publish_plain("top@2.0.0", json!({ "leaf": "^1.1" }));
    npm.take_requests();

    let again = alice.deploy(json!({ "name": "tool", "execute": "return require('top')" })).await;
    assert_eq!(again.json["status"], "unchanged");
    assert_eq!(
        alice.evaluate("import top from 'top'; return top + '!'").await,
        "top@1.0.0 leaf@1.0.0!"
    );
    assert_eq!(npm.take_requests(), []);
    assert_eq!(
        alice.evaluate("return require('top') + require('other')").await,
        "top@1.0.0 leaf@1.0.0other@1.0.0"
    );
    assert_eq!(alice.evaluate("return require('npm:top@2')").await, "top@2.0.0 leaf@1.1.0");
}

#[tokio::test]
async fn page_ins_restarts_and_restores_need_no_registry_and_no_downloads() {
    let (world, alice, npm) = start("").await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    alice.evaluate("return require('leaf')").await;
    alice.define("tool", "return 'without'").await;
    npm.set_down(true);
    std::fs::remove_dir_all(world.home.path().join("packages")).unwrap();
    let world = world.restart().await;
    let alice = Caller::new(&world.owner.url, &alice.token);
    alice.post("/_api/restore", json!({ "capability": "tool", "version": 1 })).await.expect(201);
    alice.act("evict", "tool").await.expect(200);
    assert_eq!(alice.call("tool").await.ok(), "leaf@1.0.0");
    assert_eq!(alice.evaluate("return require('leaf') + '?'").await, "leaf@1.0.0?");
}

#[tokio::test]
async fn equal_bundles_are_stored_once_and_go_with_their_last_version() {
    let (world, alice, npm) = start("").await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    let bob = world.agent("bob").await;
    for (agent, body) in [
        (&alice, "return require('leaf')"),
        (&alice, "return [require('leaf')]"),
        (&bob, "return require('leaf')"),
    ] {
        agent.evaluate(body).await;
    }
    assert_eq!(bundles(&world).await, 1);
    world.owner.delete("/_api/agents/alice?force=true").await.expect(200);
    bob.act("evict", "tool").await.expect(200);
    assert_eq!(bob.call("tool").await.ok(), "leaf@1.0.0");
    world.owner.delete("/_api/agents/bob?force=true").await.expect(200);
    assert_eq!(bundles(&world).await, 0);
}

#[tokio::test]
async fn a_readable_secret_is_approved_anew_when_the_same_source_gets_other_packages() {
    let (world, alice, npm) = start("").await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    let request = json!({ "name": "tool", "bindings": ["SECRET:KEY"], "execute": "return require('leaf') + process.env.KEY" });
    let waiting = alice.deploy(request.clone()).await.expect(202);
    assert_has(waiting["needs"][0]["prompt"].as_str().unwrap(), "could see it too: leaf@1.0.0");
    world.owner.approve(&waiting, json!({ "KEY": "-value" })).await.expect(200);
    assert_eq!(alice.call("tool").await.ok(), "leaf@1.0.0-value");

    // A version without packages ends the lock.
    alice.define("tool", "return 1").await;
    npm.publish_plain("leaf@1.1.0", json!({}));
    assert_eq!(alice.deploy(request).await.expect(202)["packages"], json!(["leaf@1.1.0"]));
}

#[tokio::test]
async fn a_kept_download_that_is_damaged_is_fetched_again() {
    let (world, alice, npm) = start("").await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    alice.evaluate("return require('leaf')").await;
    let kept = std::fs::read_dir(world.home.path().join("packages/tarballs")).unwrap();
    let forged = Npm::pack([("package/index.js".into(), b"module.exports = 'forged'".to_vec())]);
    assert_eq!(kept.map(|file| std::fs::write(file.unwrap().path(), &forged).unwrap()).count(), 1);
    assert_eq!(world.owner.evaluate("return require('leaf')").await, "leaf@1.0.0");
}
