//! Versions, restoring, and the trash.

use crate::support::*;

#[tokio::test]
async fn any_of_the_last_twenty_versions_can_be_restored() {
    let world = World::start("").await;
    let owner = &world.owner;
    for number in 1..=22 {
        assert_eq!(owner.define("tool", &format!("return {number}")).await["version"], number);
    }
    assert_eq!(
        column(&owner.get("/_api/versions/tool").await.json, "version"),
        Vec::from_iter((3..=22).rev())
    );
    assert_eq!(owner.inspect("tool?version=3").await.json["execute"], "return 3");

    let restore = async |version| {
        owner.post("/_api/restore", json!({ "capability": "tool", "version": version })).await
    };
    restore(2).await.refused(404, "not_found");
    assert_eq!(restore(3).await.expect(201)["version"], 23);
    assert_eq!(owner.call("tool").await.ok(), "3");
}

#[tokio::test]
async fn an_identical_redeploy_changes_nothing() {
    let world = World::start("").await;
    world.owner.define("tool", "return 1").await;
    world.owner.act("evict", "tool").await.expect(200);
    let before = world.owner.inspect("tool").await.json;
    world.pass(seconds(1));
    assert_eq!(world.owner.define("tool", "return 1").await["status"], "unchanged");
    assert_eq!(world.owner.inspect("tool").await.json, before);

    let described = json!({ "name": "tool", "execute": "return 1", "description": "One" });
    assert_eq!(world.owner.deploy(described).await.expect(201)["version"], 2);
}

#[tokio::test]
async fn the_version_that_serves_outlasts_any_number_that_wait() {
    let world = World::start("history: { versions: 1 }").await;
    let alice = world.agent("alice").await;
    alice.define("tool", "return 'serving'").await;
    for number in 0..3 {
        alice.deploy(json!({ "name": "tool", "bindings": ["SECRET:KEY"], "execute": format!("return {number}") })).await.expect(202);
    }
    assert_eq!(world.restart().await.owner.call("alice--tool").await.ok(), "serving");
}

#[tokio::test]
async fn the_trash_keeps_a_capability_for_seven_days() {
    let world = World::start("").await;
    for name in ["back", "lost"] {
        world.owner.define(name, "return 'first'").await;
        world.owner.define(name, "return 'second'").await;
        world.owner.call(name).await.ok();
        world.owner.act("remove", name).await.expect(200);
    }
    world.pass(seconds(7 * 86_400 - 1));
    let world = world.restart().await;
    let owner = &world.owner;
    assert_eq!(owner.get("/_api/query").await.json["total"], 0);
    owner.act("restore", "back").await.expect(201);
    assert_eq!(owner.call("back").await.ok(), "second");
    assert_eq!(owner.inspect("back").await.json["access_count"], 2);
    assert_eq!(owner.inspect("back?version=1").await.json["execute"], "return 'first'");

    world.pass(seconds(1));
    owner.act("restore", "lost").await.refused(404, "not_found");
    assert_eq!(owner.get("/_api/trash").await.json["items"], json!([]));
}

#[tokio::test]
async fn a_lasting_capability_that_ends_as_an_ephemeral_goes_to_the_trash() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner.define("tool", "return 'lasting'").await;
    owner
        .deploy(
            json!({ "name": "tool", "type": "ephemeral", "ttl": 5, "execute": "return 'brief'" }),
        )
        .await
        .expect(201);
    world.pass(seconds(5));
    eventually("the sweep", async || {
        column(&owner.get("/_api/trash").await.json, "version") == [2]
    })
    .await;
    owner.post("/_api/restore", json!({ "capability": "tool", "version": 1 })).await.expect(201);
    assert_eq!(owner.call("tool").await.ok(), "lasting");
}

#[tokio::test]
async fn a_page_in_runs_the_code_that_serves_whatever_was_paged_in_under_that_name_before() {
    let world = World::start("").await;
    let owner = &world.owner;
    let paged_in = async || {
        owner.post("/_api/evict", json!({ "capability": "tool" })).await.expect(200);
        owner.call("tool").await.ok()
    };
    for word in ["first", "second"] {
        owner
            .deploy(json!({ "name": "tool", "execute": format!("return '{word}'") }))
            .await
            .expect(201);
        assert_eq!(paged_in().await, word);
    }
    owner.post("/_api/restore", json!({ "capability": "tool", "version": 1 })).await.expect(201);
    assert_eq!(paged_in().await, "first");
}
