//! What the owner is shown of the models is what is so.

use crate::support::*;

async fn latest(rig: &Rig, query: &str) -> Value {
    rig.owner.get(&format!("/_api/traffic?{query}")).await.expect(200)["items"][0].clone()
}

#[tokio::test]
async fn a_wrong_key_shows_as_failing_until_a_test_passes() {
    let rig = Rig::start(json!({})).await;
    let test = async |options: Value| {
        rig.owner.post("/_api/upstreams/a/test", options).await.expect(200)["ok"].take()
    };
    assert_eq!(rig.answerers(1).await, "a");
    rig.a.set_page("/v1/models", 404, "No list here");
    assert_eq!(json!([test(json!({})).await, rig.view("a").await["state"]]), json!([false, "up"]));

    rig.a.set_page("/v1/models", 401, Api::Chat.error("invalid_api_key", "Wrong key"));
    assert_eq!(
        json!([test(json!({})).await, rig.view("a").await["state"]]),
        json!([false, "failing"])
    );
    assert_has(rig.view("a").await["reason"].as_str().unwrap(), "401");

    rig.a.lists(&["m"]);
    assert_eq!(test(json!({ "change": { "key": "a-new-key" } })).await, true);
    assert_eq!(
        rig.a.visits("/v1/models").pop().unwrap().header("authorization"),
        Some("Bearer a-new-key")
    );
    let view = rig.view("a").await;
    assert_eq!(json!([view["state"], view["key"]]), json!(["failing", null]));
    assert_eq!(json!([test(json!({})).await, rig.view("a").await["state"]]), json!([true, "up"]));
}

#[tokio::test]
async fn a_reset_is_not_a_recovery() {
    let rig = Rig::start(json!({ "upstreams.a.health": true, "health.failures": 1 })).await;
    rig.a.set_page("/v1/models", 500, "Stopped");
    eventually("it is down", async || {
        rig.pass(seconds(30)).await;
        rig.view("a").await["state"] == "down"
    })
    .await;
    rig.owner.post("/_api/breakers/reset", json!({ "target": "a" })).await.expect(200);
    let audit = rig.owner.get("/_api/audit?rule=health_probes").await;
    assert_eq!(find(&audit.json["items"], "state", "closed")["by_owner"], true);
    assert!(!audit.text.contains("answers again"), "{}", audit.text);
}

#[tokio::test]
async fn a_stream_that_stalls_until_its_caller_leaves_has_failed() {
    for (silence, outcome, problem) in [(1, "ok", Value::Null), (60, "failed", json!("stalled"))] {
        let rig = Rig::start(json!({})).await;
        let (events, feed) = rig.stream_from_a(rig.alice.chat()).await;
        rig.pass(seconds(silence)).await;
        drop(events);
        feed.cancelled().await;
        eventually("it is filed", async || !latest(&rig, "").await.is_null()).await;
        let call = latest(&rig, "").await;
        assert_eq!(json!([call["outcome"], call["problem"]]), json!([outcome, problem]));
        assert_eq!(call["decisions"][0], "hung_up");
    }
}

#[tokio::test]
async fn a_rate_limit_is_named_and_found_in_any_case() {
    let rig = Rig::lone(json!({})).await;
    rig.a.always(|call| call.reply(429, &[JSON, ("retry-after", "20")], "{}"));
    for _ in 0..2 {
        rig.alice.chat().with("model", "Llama-3").await.model_error(429, "breaker_open");
    }
    eventually("both are filed", async || rig.owner.get("/_api/traffic").await.json["total"] == 2)
        .await;
    let call = latest(&rig, "q=llama+RATE+limited+429").await;
    assert_eq!(
        json!([call["problem"], call["decisions"]]),
        json!(["rate limited", ["rate_limit"]])
    );
    assert!(latest(&rig, "q=llama+breaker").await.is_null());
}

#[tokio::test]
async fn a_spent_cap_shows_among_the_layers_under_its_own_key() {
    let rig = Rig::start(json!({ "agents.daily_tokens_for": { "alice": 1 } })).await;
    let rule =
        async || find(&rig.owner.get("/_api/layers").await.json["items"], "rule", "spending_cap");
    rig.answerers(1).await;
    assert_has(&rig.alice.chat().await.text, "agents.daily_tokens_for");
    eventually("it shows", async || rule().await["state"] == "open").await;
    assert_has(rule().await["tripped"][0]["message"].as_str().unwrap(), "`daily_tokens_for`");
    eventually("it is filed", async || latest(&rig, "q=capped").await["problem"] == "capped").await;
    rig.world.set("agents.daily_tokens_for.alice", json!(1_000_000)).await;
    eventually("it passes again", async || rule().await["state"] == "closed").await;
}

#[tokio::test]
async fn routes_move_and_say_where_a_model_would_go() {
    let script = "function route() { return null }";
    let routes = json!([{ "model": "gpt-4*", "script": script }, { "model": "gpt-*", "pool": "chat" }, { "model": "*-mini", "pool": "small" }]);
    let rig = Rig::start(json!({ "pools.small": { "upstreams": ["b"] }, "routes": routes })).await;
    let owner = &rig.owner;
    let found = async |model: &str| {
        owner.get(&format!("/_api/routes/match?model={model}")).await.expect(200)
    };
    assert_eq!(found("gpt-4o-mini").await, json!({ "route": 1, "pool": "chat", "scripts": [0] }));
    assert_eq!(found("llama").await, json!({ "scripts": [] }));

    let mini = json!({ "from": 2, "to": 0, "route": { "model": "*-mini", "script": false, "pool": "small" } });
    owner.post("/_api/routes/move", mini.clone()).await.expect(200);
    owner.post("/_api/routes/move", mini).await.refused(409, "outdated");
    owner
        .post("/_api/routes/move", json!({ "from": 0, "to": 3 }))
        .await
        .refused(400, "invalid_request");
    assert_eq!(found("gpt-4o-mini").await, json!({ "route": 0, "pool": "small", "scripts": [] }));
    assert_eq!(rig.alice.chat().with("model", "gpt-4o-mini").answerer().await, "b");
}

#[tokio::test]
async fn a_pools_uses_are_shown_and_a_fallback_keeps_it() {
    let script = "function route(request) { return request.model === 'x' ? 'spare' : null }";
    let routes = json!([{ "script": script }, { "model": "*", "pool": "chat", "fallback": { "pool": "spare" } }]);
    let rig = Rig::start(json!({ "pools.spare": { "upstreams": ["b"] }, "routes": routes })).await;
    let owner = &rig.owner;
    owner
        .deploy(json!({ "name": "asks", "bindings": ["MODEL:spare"], "execute": "return 1" }))
        .await
        .expect(201);
    let uses = json!([{ "kind": "script", "route": 0 }, { "kind": "fallback", "route": 1 }, { "kind": "capability", "capability": "owner--asks" }]);
    assert_eq!(owner.get("/_api/upstreams").await.json["pools"][1]["uses"], uses);
    for path in ["/_api/pools/spare", "/_api/upstreams/b"] {
        assert_has(
            owner.delete(path).await.refused(409, "in_use"),
            "Route 2 falls back to the pool spare",
        );
    }
}

#[tokio::test]
async fn a_list_of_models_does_not_overrule_what_calls_have_shown() {
    let state_after_listing = async |rig: &Rig| {
        rig.alice.get("/v1/models").await.expect(200);
        rig.view("a").await["state"].take()
    };
    let rig = Rig::lone(json!({})).await;
    rig.a.lists(&["m"]);
    rig.a.fails_with(401);
    rig.owner.post("/_api/upstreams/a/test", json!({ "model": "m" })).await.expect(200);
    rig.owner.post("/_api/upstreams/a/test", json!({})).await.expect(200);
    assert_eq!(state_after_listing(&rig).await, "failing");

    let rig = Rig::start(json!({})).await;
    rig.a.set_page("/v1/models", 401, "Not for this key");
    assert_eq!(state_after_listing(&rig).await, "failing");
    assert_eq!(rig.answerers(1).await, "a");
    assert_eq!(state_after_listing(&rig).await, "up");
}

#[tokio::test]
async fn a_stream_that_the_guard_ends_is_no_hang_up() {
    let routes =
        json!([{ "model": "*", "pool": "chat", "guard": { "words": ["darn"], "hits": 1 } }]);
    let rig = Rig::lone(json!({ "routes": routes })).await;
    let (events, mut feed) = rig.stream_from_a(rig.alice.chat()).await;
    feed.text(" darn it all ");
    events.rest().await;
    eventually("it is filed", async || !latest(&rig, "").await.is_null()).await;
    let call = latest(&rig, "").await;
    assert_eq!(json!([call["problem"], call["decisions"]]), json!(["broke off", ["broke_off"]]));
}
