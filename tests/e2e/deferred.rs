//! `Prefer: respond-async`.

use crate::support::*;

async fn ask(caller: &Caller, name: &str, webhook: Option<String>) -> Reply {
    let request = caller
        .request(Method::GET, &format!("/run/{name}"))
        .header("prefer", "wait=5, respond-async");
    Reply::to(
        webhook.into_iter().fold(request, |request, url| request.header("x-sigil-webhook", url)),
    )
    .await
}

async fn result_of(caller: &Caller, accepted: &Value) -> Value {
    let callback = accepted["callback"].as_str().unwrap();
    eventually("the call ends", async || caller.get(callback).await.status != 202).await;
    caller.get(callback).await.expect(200)["result"].clone()
}

#[tokio::test]
async fn a_cold_call_is_accepted_runs_once_and_leaves_its_result() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    world
        .owner
        .approve(&alice.deploy(mock.gated("tool")).await.expect(202), json!({}))
        .await
        .expect(200);
    assert_eq!(ask(&alice, "tool", None).await.ok(), "tool", "a resident just answers");
    alice.act("evict", "tool").await.expect(200);

    let accepted = ask(&alice, "tool?gate=a", Some(mock.url("/hook"))).await.expect(202);
    assert_eq!((&accepted["status"], &accepted["eta_seconds"]), (&json!("warming"), &json!(1)));
    let callback = accepted["callback"].as_str().unwrap();
    mock.until_asked("/gate/a", 1).await;
    assert_eq!(alice.get(callback).await.expect(202)["status"], "running");
    bob.get(callback).await.refused(404, "not_found");

    mock.open("a");
    let result = result_of(&alice, &accepted).await;
    assert_eq!((&result["status"], &result["body"]), (&json!(200), &json!("tool")));
    let delivered: Value =
        serde_json::from_str(mock.until_asked("/hook", 1).await["body"].as_str().unwrap()).unwrap();
    assert_eq!(delivered["result"], result);
    assert_eq!(mock.requests().len(), 2);

    world.pass(seconds(600));
    alice.get(callback).await.refused(404, "not_found");
}

#[tokio::test]
async fn a_failure_is_a_result_too() {
    let world = World::start("").await;
    world.owner.define("tool", "throw new Error('no')").await;
    world.owner.act("evict", "tool").await.expect(200);
    let result = result_of(&world.owner, &ask(&world.owner, "tool", None).await.expect(202)).await;
    assert_eq!(
        (&result["status"], &result["body"]["code"]),
        (&json!(500), &json!("capability_error"))
    );
}

#[tokio::test]
async fn a_webhook_needs_the_callers_own_grant() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    alice.define("plain", "return 1").await;
    let shared =
        json!({ "name": "shared", "public": true, "hosts": [mock.host], "execute": "return 1" });
    world.owner.approve(&alice.deploy(shared).await.expect(202), json!({})).await.expect(200);

    ask(&alice, "plain", Some(mock.url("/hook"))).await.refused(403, "grant_missing");
    ask(&bob, "alice--shared", Some(mock.url("/hook"))).await.refused(403, "grant_missing");
    ask(&alice, "shared", Some("not a url".into())).await.refused(400, "invalid_request");
    assert_eq!(mock.requests(), [""; 0]);
}
