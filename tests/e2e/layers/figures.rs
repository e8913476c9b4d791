//! How near each rule is to its threshold, and the history of one target.

use super::shield_support::*;
use crate::support::*;

async fn figure(owner: &Caller, name: &str) -> Value {
    let figure = rule(owner, name).await["figure"].take();
    json!([figure["value"], figure["limit"], figure["target"]])
}

#[tokio::test]
async fn a_rule_shows_the_target_that_is_nearest_to_its_limit() {
    let settings =
        json!({ "upstreams.b.budget": 1000, "upstreams.b.batching": 8, "pools.chat.demote": true });
    let rig = Rig::start(settings).await;
    let owner = &rig.owner;
    assert_eq!(figure(owner, "capability_breaker").await, json!([0.0, 5.0, null]));
    assert_eq!(figure(owner, "framing_errors").await, json!([0.0, 3.0, null]));
    assert_eq!(figure(owner, "batching").await, json!([0.0, 3.0, null]));
    assert_eq!(rule(owner, "gpu_memory").await.get("figure"), None);

    rig.alice.define("bad", "throw new Error('no')").await;
    rig.alice.call("bad").await.expect(500);
    assert_eq!(figure(owner, "capability_breaker").await, json!([1.0, 5.0, "alice--bad"]));

    rig.a.fails_with(500);
    rig.answerers(1).await;
    rig.b.by_hand();
    let sent = rig.alice.chat().with("max_tokens", 600).start();
    let call = rig.b.next().await;
    assert_eq!(figure(owner, "upstream_breaker").await, json!([2.0, 5.0, "a"]));
    let budget = figure(owner, "token_budget").await;
    assert!(
        budget[0].as_f64().unwrap() > 600.0 && budget[1] == 1000.0 && budget[2] == "b",
        "{budget}"
    );
    rig.pass(millis(700)).await;
    call.answer("done");
    sent.reply().await.ok();
    assert_eq!(figure(owner, "demotion").await, json!([700.0, 800.0, "b"]));
}

#[tokio::test]
async fn a_capabilitys_history_covers_every_caller_and_no_namesake() {
    let world = World::start("breaker: { consecutive_failures: 1 }").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    for name in ["bad", "bad-too"] {
        alice.define(name, "throw new Error('no')").await;
        alice.call(name).await.expect(500);
    }
    owner.call("alice--bad").await.expect(500);
    let targets = async |query: &str| {
        column(&owner.get(&format!("/_api/audit?{query}")).await.expect(200), "target")
    };
    assert_eq!(targets("target=alice--bad").await, ["alice--bad for owner", "alice--bad"]);
    assert_eq!(targets("rule=capability_breaker").await.len(), 3);
    assert!(targets("rule=flood").await.is_empty());
}
