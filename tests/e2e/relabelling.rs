//! A deploy that has no code.

use crate::support::*;

#[tokio::test]
async fn it_changes_what_it_names_and_nothing_else() {
    let world = World::start("agents: { deploy_cooldown: 1h }").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let library = |execute: &str| json!({ "name": "library", "agent": "bob", "public": true, "execute": execute });
    world.owner.deploy(library("return 'pinned'")).await.expect(201);
    let request = json!({ "name": "tool", "description": "Old", "tags": ["a"], "type": "ephemeral", "ttl": 600, "timeout": 5,
        "schema": { "type": "object" }, "requires": ["bob--library"], "bindings": ["KV:S"],
        "execute": "const answer: string = await deps['bob--library'](); return answer" });
    alice.deploy(request).await.expect(201);
    let mut expected = alice.inspect("tool").await.expect(200);
    bob.deploy(library("return 'newer'")).await.expect(201);
    world.pass(seconds(60));

    bob.call("alice--tool").await.refused(404, "not_found");
    for (field, value) in
        [("public", json!(true)), ("description", json!("New")), ("tags", json!([]))]
    {
        alice.deploy(json!({ "name": "tool", field: value, "code": null })).await.expect(201);
        expected[field] = value;
    }
    let mut now = alice.inspect("tool").await.expect(200);
    for detail in [&mut now, &mut expected] {
        detail.as_object_mut().unwrap().retain(|key, _| {
            !["version", "latest_version", "updated_at", "last_access"].contains(&&**key)
        });
    }
    assert_eq!(now, expected);
    assert_eq!(bob.call("alice--tool").await.ok(), "pinned");
    assert_eq!(
        alice.deploy(json!({ "name": "tool", "public": true })).await.expect(201)["status"],
        "unchanged"
    );

    for refused in [
        json!({ "name": "tool" }),
        json!({ "name": "tool", "public": false, "timeout": 9 }),
        json!({ "name": "none", "public": true }),
    ] {
        assert_has(
            alice.deploy(refused).await.refused(400, "invalid_request"),
            "`code`: it is missing",
        );
    }
    bob.deploy(json!({ "name": "tool", "agent": "alice", "public": false }))
        .await
        .refused(403, "forbidden");
}

#[tokio::test]
async fn approved_code_stays_approved_and_sharing_its_grants_is_asked_for() {
    let world = World::start("").await;
    let (owner, alice, bob) = (&world.owner, world.agent("alice").await, world.agent("bob").await);
    let signer = |execute: &str| json!({ "name": "sign", "bindings": ["SECRET:KEY"], "execute": execute, "public": true });
    let mut private = signer("return env.KEY.length");
    private["public"] = false.into();
    owner
        .approve(&alice.deploy(private).await.expect(202), json!({ "KEY": "hunter2" }))
        .await
        .expect(200);
    alice.deploy(json!({ "name": "sign", "description": "Signs" })).await.expect(201);
    let waiting = alice.deploy(json!({ "name": "sign", "public": true })).await.expect(202);
    bob.call("alice--sign").await.refused(404, "not_found");
    owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(bob.call("alice--sign").await.ok(), "7");

    // Hiding it does not wait for the new code, and approving that does not show it again.
    alice.deploy(signer("return 'new'")).await.expect(202);
    let waiting = owner
        .deploy(json!({ "name": "sign", "agent": "alice", "public": false }))
        .await
        .expect(202);
    bob.call("alice--sign").await.refused(404, "not_found");
    assert_eq!(alice.call("sign").await.ok(), "7");
    owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(alice.call("sign").await.ok(), "new");
    bob.call("alice--sign").await.refused(404, "not_found");
}

#[tokio::test]
async fn a_refused_schedule_can_be_given_up_without_the_code() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice
        .deploy(json!({ "name": "job", "execute": "return 1", "schedule": "@daily" }))
        .await
        .expect(202);
    world.owner.act("grants/refuse", "alice--job").await.expect(200);
    alice
        .deploy(json!({ "name": "job", "schedule": "@daily" }))
        .await
        .refused(403, "grant_missing");
    assert_eq!(
        alice.deploy(json!({ "name": "job", "schedule": "off" })).await.expect(201)["status"],
        "deployed"
    );
    assert_eq!(alice.call("job").await.ok(), "1");

    alice.deploy(json!({ "name": "job", "schedule": "@hourly" })).await.expect(202);
    assert_eq!(
        alice.deploy(json!({ "name": "job", "schedule": "off" })).await.expect(201)["status"],
        "deployed"
    );
    assert_eq!(world.owner.get("/_api/grants").await.json["requests"], json!([]));
}

#[tokio::test]
async fn what_is_revoked_stays_so_and_does_not_hold_up_hiding() {
    let world = World::start("").await;
    let (owner, alice, bob) = (&world.owner, world.agent("alice").await, world.agent("bob").await);
    let tool = json!({ "name": "tool", "execute": "return 1", "public": true, "schedule": "0 8 * * *", "hosts": ["10.0.0.1:80"] });
    let revoke = async |capability: &str, grant: &str| {
        owner
            .post("/_api/grants/revoke", json!({ "capability": capability, "grant": grant }))
            .await
            .expect(200)
    };
    owner.deploy(tool.clone()).await.expect(201);
    revoke("tool", "HOST:10.0.0.1:80").await;
    owner.deploy(json!({ "name": "tool", "description": "New" })).await.expect(201);
    assert_eq!(owner.inspect("tool").await.json["description"], "New");
    owner.call("tool").await.refused(403, "grant_missing");

    owner.approve(&alice.deploy(tool).await.expect(202), json!({})).await.expect(200);
    revoke("alice--tool", "SCHEDULE:0 8 * * *").await;
    alice.deploy(json!({ "name": "tool", "public": false })).await.expect(201);
    bob.call("alice--tool").await.refused(404, "not_found");
    assert_eq!(alice.runs("tool").await["next_at"], Value::Null);
    assert_eq!(owner.get("/_api/status").await.json["grant_requests"], 0);
}

#[tokio::test]
async fn going_back_shares_nothing_stops_nothing_and_finds_code_behind_many_labels() {
    let world = World::start("history: { versions: 2 }").await;
    let (owner, bob) = (&world.owner, world.agent("bob").await);
    for execute in ["return 'first'", "return 'second'"] {
        owner
            .deploy(json!({ "name": "tool", "execute": execute, "public": true }))
            .await
            .expect(201);
    }
    for (field, value) in
        [("public", json!(false)), ("schedule", json!("@daily")), ("description", json!("New"))]
    {
        owner.deploy(json!({ "name": "tool", field: value })).await.expect(201);
    }
    let restored = owner
        .post("/_api/restore", json!({ "capability": "tool", "version": 1 }))
        .await
        .expect(201);
    assert_has(restored["message"].as_str().unwrap(), "It stays private");
    assert_eq!(owner.call("tool").await.ok(), "first");
    bob.call("owner--tool").await.refused(404, "not_found");
    assert_eq!(owner.runs("tool").await["schedule"]["state"], "active");
}
