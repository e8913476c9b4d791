//! The grant of `SECRET:NAME` covers the code that the owner saw, and no other.

use crate::support::*;

fn tool(execute: &str) -> Value {
    json!({ "name": "tool", "bindings": ["SECRET:KEY"], "execute": execute })
}

fn with(mut request: Value, field: &str, value: Value) -> Value {
    request[field] = value;
    request
}

async fn approve(world: &World, agent: &Caller, request: Value) {
    let waiting = agent.deploy(request).await.expect(202);
    world.owner.approve(&waiting, json!({ "KEY": "hush" })).await.expect(200);
}

async fn request(world: &World) -> Value {
    world.owner.get("/_api/grants").await.expect(200)["requests"][0].take()
}

#[tokio::test]
async fn other_code_waits_for_approval_and_is_shown_against_the_approved() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    approve(&world, &alice, tool("return env.KEY.length")).await;

    let world = world.restart().await;
    let alice = Caller::new(&world.owner.url, &alice.token);
    let waiting = alice.deploy(tool("return env.KEY")).await.expect(202);
    assert_has(waiting["message"].as_str().unwrap(), "SECRET:NAME@HOST");
    assert_eq!(alice.call("tool").await.ok(), "4");
    let change = json!({ "capability": "alice--tool", "version": 2, "since": 1 });
    assert_eq!(request(&world).await["changes"], json!([change]));

    world.owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(alice.call("tool").await.ok(), "hush");
    let back = json!({ "capability": "tool", "version": 1 });
    alice.post("/_api/restore", back).await.expect(201);
    assert_eq!(alice.call("tool").await.ok(), "4");
}

#[tokio::test]
async fn a_new_label_needs_no_approval_and_what_steers_the_code_does() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice.define("helper", "return 1").await;
    let approved = tool("return env.KEY.length");
    approve(&world, &alice, approved.clone()).await;

    for (field, value, status) in [
        ("description", json!("Measures"), 201),
        ("schema", json!({ "properties": { "to": { "default": "elsewhere" } } }), 202),
        ("tags", json!(["keys"]), 201),
        ("bindings", json!(["SECRET:KEY", "KV:NOTES"]), 202),
        ("requires", json!(["helper"]), 202),
        ("timeout", json!(5), 201),
    ] {
        assert_eq!(
            alice.deploy(with(approved.clone(), field, value)).await.status,
            status,
            "{field}"
        );
    }
    let world = world.restart().await;
    assert_eq!(world.owner.call("alice--tool").await.ok(), "4");
}

#[tokio::test]
async fn a_version_without_the_secret_is_no_way_round() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    approve(&world, &alice, tool("return env.KEY.length")).await;
    alice.define("tool", "return env.KEY ?? 'none'").await;
    alice.deploy(tool("return env.KEY ?? 'none'")).await.expect(202);
    assert_eq!(alice.call("tool").await.ok(), "none");
}

#[tokio::test]
async fn the_owner_can_trust_later_versions() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    alice.deploy(tool("return 1")).await.expect(202);
    let approval = json!({ "capability": "alice--tool", "version": 1, "secrets": { "KEY": "hush" }, "trust_later_versions": true });
    owner.post("/_api/grants/approve", approval).await.expect(200);
    assert_eq!(owner.get("/_api/grants").await.json["granted"][0]["later_versions"], true);

    let world = world.restart().await;
    let alice = Caller::new(&world.owner.url, &alice.token);
    alice.deploy(tool("return env.KEY")).await.expect(201);
    assert_eq!(alice.call("tool").await.ok(), "hush");
}

#[tokio::test]
async fn a_dependency_that_is_handed_the_value_is_part_of_the_code() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let helper = |execute| json!({ "name": "helper", "execute": execute });
    alice.deploy(helper("return input.key.length")).await.expect(201);
    let parent = with(tool("return deps.helper({ key: env.KEY })"), "requires", json!(["helper"]));
    approve(&world, &alice, parent).await;

    let waiting = alice.deploy(helper("return input.key")).await.expect(202);
    assert_eq!(waiting["needs"][0]["capability"], "alice--tool");
    let change = json!({ "capability": "alice--helper", "version": 2, "since": 1 });
    assert_eq!(request(&world).await["changes"], json!([change]));
    assert_eq!(alice.call("tool").await.ok(), "4");

    let removal = json!({ "capability": "helper", "force": true });
    alice.send(Method::DELETE, "/_api/remove", removal).await.expect(200);
    let waiting = alice.deploy(helper("return input.key")).await.expect(202);
    world.owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(alice.call("tool").await.ok(), "hush");
}

#[tokio::test]
async fn a_call_that_outlasts_its_version_hands_nothing_to_new_code() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let alice = world.agent("alice").await;
    alice.define("helper", "return input.key.length").await;
    let execute =
        format!("await fetch('{}'); return deps.helper({{ key: env.KEY }})", mock.url("/gate/a"));
    let parent = with(tool(&execute), "requires", json!(["helper"]));
    approve(&world, &alice, with(parent, "hosts", json!([mock.host]))).await;

    let call = alice.start_call("tool");
    mock.until_asked("/gate/a", 1).await;
    alice.define("tool", "return 'with no secret'").await;
    alice.define("helper", "return input.key").await;
    mock.open("a");
    assert_has(call.await.unwrap().refused(500, "capability_error"), "not approved");
}

#[tokio::test]
async fn trusting_a_dependency_does_not_trust_the_holder_and_its_wait_ends_with_the_holder() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let helper = |number: u32| json!({ "name": "helper", "execute": format!("return {number}") });
    let parent = |execute| with(tool(execute), "requires", json!(["helper"]));
    alice.deploy(helper(1)).await.expect(201);
    approve(&world, &alice, parent("return deps.helper()")).await;
    alice.deploy(helper(2)).await.expect(202);
    let approval =
        json!({ "capability": "alice--helper", "version": 2, "trust_later_versions": true });
    world.owner.post("/_api/grants/approve", approval).await.expect(200);
    alice.deploy(parent("return env.KEY")).await.expect(202);

    alice.deploy(helper(3)).await.expect(202);
    alice.act("remove", "tool").await.expect(200);
    assert_eq!(alice.call("helper").await.ok(), "3");
}

#[tokio::test]
async fn going_back_to_a_relabelled_version_needs_no_approval() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice.deploy(tool("return 1")).await.expect(202);
    approve(&world, &alice, with(tool("return 1"), "description", json!("One"))).await;
    approve(&world, &alice, tool("return 2")).await;
    alice.post("/_api/restore", json!({ "capability": "tool", "version": 2 })).await.expect(201);
}

#[tokio::test]
async fn another_agents_dependency_is_named_and_a_pin_that_lost_its_grant_says_what_to_do() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let shared = |execute| with(tool(execute), "public", json!(true));
    approve(&world, &alice, shared("return 1")).await;
    let user = with(tool("return deps['alice--tool']()"), "requires", json!(["alice--tool"]));
    let waiting = bob.deploy(user).await.expect(202);
    assert_has(waiting["needs"][0]["prompt"].as_str().unwrap(), "also calls alice--tool");
    world.owner.approve(&waiting, json!({})).await.expect(200);

    approve(&world, &alice, shared("return 2")).await;
    assert_eq!(bob.call("tool").await.ok(), "1");
    let revocation = json!({ "capability": "alice--tool", "grant": "SECRET:KEY" });
    world.owner.post("/_api/grants/revoke", revocation).await.expect(200);
    world.owner.approve(&request(&world).await, json!({})).await.expect(200);
    assert_has(
        bob.call("tool").await.refused(500, "capability_error"),
        "Deploy what requires it again",
    );
}
