//! What calls cost, and the caps in dollars.

use crate::support::*;

/// From the start of the test's clock, on 15 January.
const TO_MIDNIGHT: u64 = 16 * 3600;
const DAY: u64 = 24 * 3600;

/// `a` is hosted, and an ordinary answer from it costs $0.25. `b` is the owner's own.
fn paid(mut changes: Value) -> Value {
    let mut settings = json!({
        "upstreams.a.hosted": true,
        "upstreams.a.serves": ["*"],
        "upstreams.a.prices.m": { "input": 1000, "cached_input": 100, "cache_write": 2000, "output": 2000 },
    });
    settings.as_object_mut().unwrap().append(changes.as_object_mut().unwrap());
    settings
}

async fn table(caller: &Caller, path: &str, fields: &[&str]) -> Value {
    let list = caller.get(path).await.expect(200);
    let row =
        |item: &Value| Value::from_iter(fields.iter().map(|it| item.get(it).unwrap().clone()));
    list["items"].as_array().unwrap().iter().map(row).collect()
}

async fn costs(caller: &Caller) -> Value {
    table(caller, "/_api/usage?by=model", &["upstream", "model", "calls", "cost_usd"]).await
}

async fn until_waiting(rig: &Rig, calls: u64) -> Value {
    let queue = async || rig.owner.get("/_api/upstreams").await.json["cap_queues"][0].clone();
    eventually("the calls wait at the cap", async || queue().await["waiting"] == calls).await;
    queue().await
}

#[tokio::test]
async fn cached_tokens_have_their_own_prices_and_a_cost_outlasts_a_new_price_and_a_restart() {
    let rig = Rig::start(paid(json!({}))).await;
    let (sent, call) = rig.reach_a(rig.alice.ask(Api::Messages)).await;
    let mut message = Api::Messages.whole("hello");
    message["usage"]["cache_read_input_tokens"] = json!(5000);
    message["usage"]["cache_creation_input_tokens"] = json!(1000);
    call.reply_json(200, message);
    sent.reply().await.ok();

    rig.a.behaves();
    rig.world.set("upstreams.a.prices.m.output", json!(0)).await;
    rig.alice.chat().streamed().await.ok();
    let rig = rig.restart().await;
    let fields = ["input_tokens", "cached_input_tokens", "cache_write_tokens", "cost_usd"];
    // 0.25 + 0.5 + 2 for the first, and 0.11 for the second.
    assert_eq!(table(&rig.alice, "/_api/usage", &fields).await, json!([[6220, 5000, 1000, 2.86]]));
}

#[tokio::test]
async fn a_vendors_model_is_priced_by_the_table_under_the_name_that_it_was_asked_for() {
    let rig = Rig::start(json!({
        "upstreams.a.preset": "openai",
        "upstreams.a.models": { "m": "gpt-5-2025-08-07" },
    }))
    .await;
    rig.alice.chat().await.ok();
    assert_eq!(costs(&rig.alice).await, json!([["a", "gpt-5-2025-08-07", 1, 0.0008375]]));
}

#[tokio::test]
async fn an_unknown_price_is_null_and_an_own_server_is_free_unless_it_has_prices() {
    let rig = Rig::start(paid(json!({ "upstreams.b.prices.big": { "input": 1000 } }))).await;
    for upstream in ["a", "b"] {
        for model in ["m", "big"] {
            assert_eq!(rig.alice.chat().with("model", model).answerer().await, upstream);
        }
        rig.a.fails_with(500);
    }
    assert_eq!(
        costs(&rig.alice).await,
        json!([
            ["a", "big", 1, null],
            ["a", "m", 1, 0.25],
            ["b", "big", 1, 0.18],
            ["b", "m", 1, 0.0]
        ])
    );
    let fields = ["upstream", "calls", "cost_usd", "unpriced_calls", "priced_cost_usd"];
    assert_eq!(
        table(&rig.alice, "/_api/usage", &fields).await,
        json!([["a", 2, null, 1, 0.25], ["b", 2, 0.18, 0, 0.18]])
    );
    assert_eq!(rig.alice.get("/_api/usage?by=colour").await.status, 400);
}

#[tokio::test]
async fn a_spent_cap_leaves_the_free_upstream_until_midnight_and_holds_across_a_restart() {
    let rig = Rig::start(paid(json!({ "agents.daily_usd": 0.5 }))).await;
    assert_eq!(rig.answerers(4).await, "aabb");
    rig.owner.until_alerts(&["daily_cap alice"]).await;
    assert_eq!(rig.world.agent("bob").await.chat().answerer().await, "a");
    assert_eq!(rig.owner.chat().answerer().await, "a");
    let fields = ["spender", "unit", "period", "limit", "used"];
    let of_alice = json!(["agent alice", "usd", "day", 0.5, 0.5]);
    assert_eq!(table(&rig.alice, "/_api/usage/caps", &fields).await, json!([of_alice]));
    assert_eq!(
        table(&rig.owner, "/_api/usage/caps", &fields).await,
        json!([of_alice, ["agent bob", "usd", "day", 0.5, 0.25]])
    );

    let rig = rig.restart().await;
    assert_eq!(rig.answerers(1).await, "b");
    rig.pass(seconds(TO_MIDNIGHT)).await;
    assert_eq!(rig.answerers(1).await, "a");
    rig.pass(seconds(60)).await;
    rig.owner.until_alerts(&[]).await;
}

#[tokio::test]
async fn with_no_free_upstream_a_spent_cap_refuses_all_but_what_costs_nothing() {
    let rig = Rig::lone(paid(json!({
        "agents.daily_usd_for": { "alice": 0.25 },
        "upstreams.a.prices.gift": { "input": 0 },
        "routes": [{ "model": "*", "pool": "chat", "cache": {} }],
    })))
    .await;
    for label in ["miss", "hit", "hit"] {
        assert_eq!(rig.alice.chat().await.header("x-sigil-cache"), Some(label));
    }
    let refusal = rig.alice.chat().with("seed", 1).await;
    assert_has(
        refusal.model_error(429, "quota_exceeded"),
        "$0.25 for today (agents.daily_usd_for)",
    );
    assert_eq!(refusal.json["retry_after"], TO_MIDNIGHT);
    rig.alice.ask(Api::CountTokens).await.ok();
    rig.alice.chat().with("model", "gift").await.ok();
    assert_eq!(costs(&rig.alice).await, json!([["a", "gift", 1, 0.0], ["a", "m", 1, 0.25]]));
}

#[tokio::test]
async fn a_model_with_no_price_is_no_way_round_a_cap() {
    let rig = Rig::lone(paid(json!({ "agents.monthly_usd": 100 }))).await;
    let refusal = rig.alice.chat().with("model", "new").await;
    assert_has(refusal.model_error(429, "quota_exceeded"), "`prices`");
    assert!(rig.a.calls().is_empty());
    rig.owner.chat().with("model", "new").await.ok();
    rig.world.set("upstreams.a.prices.new", json!({ "input": 1 })).await;
    rig.alice.chat().with("model", "new").await.ok();
}

#[tokio::test]
async fn calls_at_once_wait_for_the_dollars_in_flight_and_move_on_when_those_are_spent() {
    for cap in ["agents.daily_usd", "agents.monthly_usd"] {
        let rig = Rig::start(paid(json!({ cap: 5, "agents.daily_tokens": 1_000_000 }))).await;
        rig.a.by_hand();
        // Each reserves a little over $2, so two fit.
        let sent =
            Vec::from_iter((0..20).map(|_| rig.alice.chat().with("max_tokens", 1000).start()));
        let queue = until_waiting(&rig, 18).await;
        assert_eq!((&queue["unit"], &queue["left"]), (&json!("usd"), &json!(5.0)));
        assert!(rig.b.calls().is_empty());
        for _ in 0..3 {
            let mut answer = Api::Chat.whole("hello");
            answer["usage"] = json!({ "prompt_tokens": 10, "completion_tokens": 1000 });
            rig.a.next().await.reply_json(200, answer);
        }
        for sent in sent {
            sent.reply().await.ok();
        }
        assert_eq!(costs(&rig.alice).await, json!([["a", "m", 3, 6.03], ["b", "m", 17, 0.0]]));
    }
}

#[tokio::test]
async fn a_free_call_does_not_wait_for_paid_ones_and_a_hang_up_gives_its_dollars_back() {
    let changes = json!({ "agents.daily_usd": 1, "upstreams.a.prices.gift": { "input": 0 } });
    let rig = Rig::lone(paid(changes)).await;
    let (hanging_up, _call) = rig.reach_a(rig.alice.chat()).await;
    let waiting = rig.alice.chat().start();
    until_waiting(&rig, 1).await;
    rig.a.behaves();
    rig.alice.chat().with("model", "gift").await.ok();
    drop(hanging_up);
    waiting.reply().await.ok();
}

#[tokio::test]
async fn a_months_cap_outlasts_a_short_history_a_restart_and_its_agent() {
    let rig = Rig::lone(paid(json!({
        "agents.daily_usd": 0.25,
        "agents.monthly_usd": 0.5,
        "proxy.usage_days": 1,
    })))
    .await;
    for _ in 0..2 {
        rig.alice.chat().await.ok();
        rig.pass(seconds(3 * DAY)).await;
    }
    rig.owner.delete("/_api/agents/alice").await.expect(200);
    let rig = rig.restart().await;
    let alice = rig.world.agent("alice").await;
    let refusal = alice.chat().await;
    assert_has(refusal.model_error(429, "quota_exceeded"), "agents.monthly_usd");
    let to_february = TO_MIDNIGHT + 10 * DAY;
    assert_eq!(refusal.json["retry_after"], to_february);
    rig.pass(seconds(to_february)).await;
    alice.chat().await.ok();
    assert_eq!(table(&alice, "/_api/usage?days=90", &["day"]).await, json!([["2027-02-01"]]));
}

#[tokio::test]
async fn dollars_that_were_spent_under_a_cap_are_still_spent_after_sigkill() {
    let model = ModelServer::start("a");
    let sigil = Program::new("");
    let changes = paid(json!({
        "upstreams.a.url": model.url,
        "upstreams.b": null,
        "pools.chat.upstreams": ["a"],
        "agents.monthly_usd_for": { "owner": 0.5 },
        "scheduler.save_every": "1h",
        "proxy.save_wait": "1h",
    }));
    sigil.write("config.yaml", &Rig::config(changes));
    for is_streamed in [false, true] {
        let server = sigil.serve().await;
        let ask = server.owner.chat();
        if is_streamed { ask.streamed() } else { ask }.await.ok();
        server.kill().await;
    }
    let server = sigil.serve().await;
    server.owner.chat().await.model_error(429, "quota_exceeded");

    let shown = sigil.run("usage --days 2 --by model").await;
    let words = Vec::from_iter(shown.exits(0).split_whitespace()).join(" ");
    assert_has(&words, "owner a: m 2 220 0 140 $0.50");
    assert_has(&words, "agent owner $0.50 a month $0.50 $0.00");
}

#[tokio::test]
async fn removing_an_upstream_never_lifts_an_agents_limit() {
    let lists = json!({ "alice": ["a"], "bob": ["a", "b"] });
    let rig = Rig::start(json!({ "agents.upstreams_for": lists })).await;
    let by_hand = json!({ "set": { "pools.chat.upstreams": ["b"], "upstreams.a": null } });
    rig.owner.send(Method::PATCH, "/_api/config", by_hand).await.refused(400, "invalid_config");

    rig.owner.delete("/_api/upstreams/a").await.expect(200);
    let file = std::fs::read_to_string(rig.world.home.path().join("config.yaml")).unwrap();
    assert_has(&file, "alice: []");
    assert_has(&file, "bob: [b]");
}

#[tokio::test]
async fn the_doctor_names_a_model_with_no_price_and_a_limit_on_nobody() {
    let sigil = Program::new("");
    let warnings = async |changes: Value| {
        let text = Rig::config(changes).replace('$', "http://127.0.0.1:9/");
        sigil.write("config.yaml", &text);
        let report = sigil.run("doctor --json").await.json(0);
        let found = report["items"].as_array().unwrap().iter();
        let found = found.filter(|it| it["check"] == "spending");
        Vec::from_iter(found.map(|it| it["message"].as_str().unwrap().to_owned()))
    };
    assert!(warnings(paid(json!({ "upstreams.a.model": "new" }))).await.is_empty());
    let found = warnings(paid(json!({
        "upstreams.a.models": { "small": "m", "large": "new" },
        "upstreams.b.hosted": true,
        "agents.daily_usd_for": { "alcie": 1 },
    })))
    .await;
    assert_eq!(found.len(), 3, "{found:?}");
    assert_has(&found[0], "agents.daily_usd_for names alcie");
    assert_has(&found[1], "The price of new on a is unknown");
    assert_has(&found[2], "on b is unknown");
}

#[tokio::test]
async fn a_cap_counts_output_that_the_caller_is_not_shown() {
    let upstream = json!({ "preset": "openai", "url": "$a/v1", "prices": { "m": { "input": 1, "output": 1 } } });
    let rig = Rig::lone(json!({ "upstreams.a": upstream, "agents.daily_usd": 5 })).await;
    let output =
        async || rig.owner.get("/_api/usage").await.expect(200)["items"][0]["output_tokens"].take();

    let stream = rig.alice.chat().with("stream", true).await.ok();
    let unasked = Api::Chat.opening() + &Api::Chat.text("from a") + &Api::Chat.closing("", false);
    assert_eq!((stream, output().await), (unasked, json!(OUTPUT_TOKENS)));

    rig.a.always(|call| {
        call.reply_json(200, json!({ "id": "resp_1", "status": "queued", "output": [] }))
    });
    rig.alice
        .ask(Api::Responses)
        .with("background", true)
        .with("max_output_tokens", 5000)
        .await
        .ok();
    assert_eq!(output().await, OUTPUT_TOKENS + 5000);
}
