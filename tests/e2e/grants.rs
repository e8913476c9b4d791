use crate::support::*;

fn wanting(secret: &str) -> Value {
    json!({ "name": "tool", "bindings": [format!("SECRET:{secret}")], "execute": format!("return env.{secret}") })
}

#[tokio::test]
async fn the_old_version_serves_while_a_new_one_waits_or_is_refused() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice.define("tool", "return 'old'").await;
    let waiting = alice.deploy(wanting("KEY")).await.expect(202);
    assert_eq!(alice.deploy(wanting("KEY")).await.expect(202)["version"], waiting["version"]);

    let world = world.restart().await;
    let (owner, alice) = (&world.owner, Caller::new(&world.owner.url, &alice.token));
    assert_eq!(owner.get("/_api/status").await.json["grant_requests"], 1);
    owner.approve(&waiting, json!({})).await.refused(400, "invalid_request");
    owner.act("grants/refuse", "alice--tool").await.expect(200);
    assert!(alice.deploy(wanting("KEY")).await.refused(403, "grant_missing").contains("refused"));
    assert_eq!(owner.get("/_api/status").await.json["grant_requests"], 0);
    assert!(alice.log("tool").await.contains("refused SECRET:KEY"));
    assert_eq!(alice.inspect("tool").await.json["grant_request"]["refused"], true);
    assert_eq!(alice.call("tool").await.ok(), "old");

    assert_eq!(alice.define("tool", "return 'old'").await["version"], 1);
    assert_eq!(owner.get("/_api/grants").await.json["requests"], json!([]));
}

#[tokio::test]
async fn the_owner_approves_only_what_was_shown() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    owner.set_secret("BANK", "hush").await.expect(200);
    let shown = alice.deploy(wanting("WEATHER")).await.expect(202);
    alice.deploy(wanting("BANK")).await.expect(202);
    owner.approve(&shown, json!({ "WEATHER": "w" })).await.refused(409, "outdated");

    // The same version asks for more once a public capability requires it.
    alice.define("tool", "return 1").await;
    alice.deploy(wanting("BANK")).await.expect(202);
    let shown = owner.get("/_api/grants").await.json["requests"][0].clone();
    alice.deploy(json!({ "name": "wrapper", "public": true, "requires": ["tool"], "execute": "return 1" })).await.expect(201);
    let approval = json!({ "capability": "alice--tool", "version": shown["version"], "fingerprint": shown["fingerprint"] });
    owner.post("/_api/grants/approve", approval).await.refused(409, "outdated");

    assert_eq!(owner.get("/_api/grants").await.json["granted"], json!([]));
    assert_eq!(column(&owner.get("/_api/secrets").await.json, "name"), ["BANK"]);
}

#[tokio::test]
async fn a_revoked_grant_stops_calls_until_it_is_approved_again() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let waiting = alice.deploy(wanting("KEY")).await.expect(202);
    owner.approve(&waiting, json!({ "KEY": "hush" })).await.expect(200);
    alice
        .deploy(json!({ "name": "parent", "requires": ["tool"], "execute": "return deps.tool()" }))
        .await
        .expect(201);
    assert_eq!(alice.call("parent").await.ok(), "hush");

    owner
        .post("/_api/grants/revoke", json!({ "capability": "alice--tool", "grant": "SECRET:KEY" }))
        .await
        .expect(200);
    alice.call("tool").await.refused(403, "grant_missing");
    assert!(
        alice.call("parent").await.refused(500, "capability_error").contains("lacks the grant")
    );
    assert_eq!(alice.inspect("tool").await.json["status"], "refused");

    owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(alice.call("tool").await.ok(), "hush");
}

#[tokio::test]
async fn a_call_that_waits_through_a_revocation_does_not_run() {
    let (world, mock) = (World::start("local: { slots: 1 }").await, Mock::start().await);
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    owner
        .approve(&alice.deploy(wanting("KEY")).await.expect(202), json!({ "KEY": "leaked" }))
        .await
        .expect(200);
    owner.deploy(mock.gated("busy")).await.expect(201);
    let _busy = owner.start_call("busy?gate=a");
    mock.until_asked("/gate/a", 1).await;
    let waiting = alice.start_call("tool");
    world.until_queued(1).await;

    owner
        .post("/_api/grants/revoke", json!({ "capability": "alice--tool", "grant": "SECRET:KEY" }))
        .await
        .expect(200);
    owner.set_secret("KEY", "changed").await.expect(200);
    mock.open("a");
    waiting.await.unwrap().refused(403, "grant_missing");
}

#[tokio::test]
async fn a_waiting_version_starts_once_it_lacks_nothing() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    owner.deploy(wanting("KEY")).await.expect(202);
    let agents = alice.deploy(wanting("KEY")).await.expect(202);
    owner.set_secret("KEY", "hush").await.expect(200);
    assert_eq!(owner.call("tool").await.ok(), "hush");
    alice.call("tool").await.refused(403, "grant_missing");

    owner.approve(&agents, json!({})).await.expect(200);
    alice.deploy(json!({ "name": "wrapper", "public": true, "requires": ["tool"], "execute": "return deps.tool()" })).await.expect(202);
    alice.define("tool", "return 'without'").await;
    assert_eq!(alice.call("wrapper").await.ok(), "without");
}

#[tokio::test]
async fn a_revoked_grant_can_be_given_back_while_a_later_version_is_refused() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let first = alice.deploy(wanting("KEY")).await.expect(202);
    owner.approve(&first, json!({ "KEY": "hush" })).await.expect(200);
    alice.deploy(wanting("OTHER")).await.expect(202);
    let revocation = json!({ "capability": "alice--tool", "grant": "SECRET:KEY" });
    owner.post("/_api/grants/revoke", revocation).await.expect(200);
    let named = |version: u32| json!({ "capability": "alice--tool", "version": version });
    owner.post("/_api/grants/refuse", named(1)).await.refused(409, "outdated");
    let requests = owner.post("/_api/grants/refuse", named(2)).await.expect(200)["requests"].take();
    let standing =
        |it: &Value| json!([it["version"], it["serving"], it["refused"], it["needs"][0]["grant"]]);
    let standings =
        |requests: &Value| Vec::from_iter(requests.as_array().unwrap().iter().map(standing));
    let refused = json!([2, false, true, "SECRET:OTHER"]);
    assert_eq!(standings(&requests), [refused.clone(), json!([1, true, true, "SECRET:KEY"])]);

    assert_has(alice.call("tool").await.refused(403, "grant_missing"), "alice--tool --version 1");
    assert_has(alice.act("warm", "tool").await.refused(403, "grant_missing"), "SECRET:KEY");

    let given = owner.approve(&first, json!({})).await.expect(200);
    assert_eq!(json!([given["version"], given["status"]]), json!([1, "deployed"]));
    let world = world.restart().await;
    assert_eq!(world.owner.call("alice--tool").await.ok(), "hush");
    assert_eq!(standings(&world.owner.get("/_api/grants").await.json["requests"]), [refused]);
}

#[tokio::test]
async fn a_dismissed_request_goes_and_loses_nothing() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let dismiss = async || owner.act("grants/dismiss", "alice--tool").await;
    let waiting = alice.deploy(wanting("KEY")).await.expect(202);
    assert_eq!(waiting["remedy"]["action"], json!({ "kind": "review_grants" }));
    assert_has(waiting["message"].as_str().unwrap(), waiting["remedy"]["words"].as_str().unwrap());
    alice.act("grants/dismiss", "tool").await.refused(403, "forbidden");
    assert_eq!(dismiss().await.expect(200)["requests"], json!([]));
    let restored = alice.act("restore", "tool").await.expect(202);
    owner.approve(&restored, json!({ "KEY": "hush" })).await.expect(200);

    alice.deploy(wanting("OTHER")).await.expect(202);
    let revocation = json!({ "capability": "alice--tool", "grant": "SECRET:KEY" });
    owner.post("/_api/grants/revoke", revocation).await.expect(200);
    let left = dismiss().await.expect(200)["requests"].take();
    assert_eq!(column(&json!({ "items": left }), "serving"), [true]);
    assert_has(&alice.log("tool").await, "dismissed");
    dismiss().await.refused(409, "in_use");
    owner.approve(&restored, json!({})).await.expect(200);
    assert_eq!(alice.call("tool").await.ok(), "hush");
}

#[tokio::test]
async fn giving_a_grant_back_says_so_if_that_starts_a_later_version() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let request =
        |execute: &str| json!({ "name": "tool", "hosts": ["127.0.0.1:9"], "execute": execute });
    let first = alice.deploy(request("return 1")).await.expect(202);
    owner.approve(&first, json!({})).await.expect(200);
    let revocation = json!({ "capability": "alice--tool", "grant": "HOST:127.0.0.1:9" });
    owner.post("/_api/grants/revoke", revocation).await.expect(200);
    alice.deploy(request("return 2")).await.expect(202);
    assert_eq!(owner.approve(&first, json!({})).await.expect(200)["version"], 2);
    assert_eq!(alice.call("tool").await.ok(), "2");
}
