//! A change that names what it started from never replaces what its sender has not seen.

use crate::support::*;

fn edit(base: u32, execute: &str) -> Value {
    json!({ "name": "tool", "agent": "alice", "execute": execute, "base_version": base })
}

#[tokio::test]
async fn an_edit_of_an_older_version_changes_nothing() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    owner.deploy(edit(0, "return 'first'")).await.expect(201);
    owner.deploy(edit(0, "return 'example'")).await.refused(409, "already_exists");
    alice.define("tool", "return 'mended'").await;

    let stale = owner.deploy(edit(1, "return 'first'")).await;
    assert_has(stale.refused(409, "outdated"), "is 2, and this change started from 1");
    let labels = |base: u32| json!({ "name": "tool", "description": "new", "base_version": base });
    alice.deploy(labels(1)).await.refused(409, "outdated");
    let restore = json!({ "capability": "tool", "version": 1, "base_version": 1 });
    alice.post("/_api/restore", restore).await.refused(409, "outdated");
    assert_eq!(alice.call("tool").await.ok(), "mended");
    assert_eq!(alice.deploy(labels(2)).await.expect(201)["version"], 3);

    alice
        .deploy(json!({ "name": "tool", "bindings": ["SECRET:KEY"], "execute": "return 1" }))
        .await
        .expect(202);
    owner.deploy(edit(3, "return 'over a waiting one'")).await.refused(409, "outdated");
    assert_eq!(owner.inspect("alice--tool").await.json["latest_version"], 4);

    alice.act("remove", "tool").await.expect(200);
    assert_has(owner.deploy(edit(4, "return 1")).await.refused(409, "outdated"), "removed");
}

#[tokio::test]
async fn of_edits_from_one_version_exactly_one_wins() {
    let world = World::start("").await;
    world.agent("alice").await.define("tool", "return 0").await;
    let edits = (1..=6)
        .map(async |number| world.owner.deploy(edit(1, &format!("return {number}"))).await.status);
    let mut statuses = futures_util::future::join_all(edits).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409, 409, 409, 409, 409]);
}

#[tokio::test]
async fn a_route_or_a_pool_is_not_replaced_unseen() {
    let rig = Rig::start(json!({})).await;
    let put = async |path: &str, body: Value| rig.owner.send(Method::PUT, path, body).await;
    put("/_api/pools/small", json!({ "upstreams": ["b"], "base_upstreams": [] })).await.expect(200);
    put("/_api/pools/chat", json!({ "upstreams": ["b"], "base_upstreams": [] }))
        .await
        .refused(409, "already_exists");
    put("/_api/pools/chat", json!({ "upstreams": ["b"], "base_upstreams": ["b", "a"] }))
        .await
        .refused(409, "outdated");
    let taken = put("/_api/routes", json!({ "model": "*", "pool": "small", "create": true })).await;
    assert_has(taken.refused(409, "already_exists"), "to the pool chat");
    assert_eq!(rig.answerers(1).await, "a");
}
