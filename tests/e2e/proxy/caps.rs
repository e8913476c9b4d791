//! Daily caps count the calls in flight, and what was spent stays spent.

use crate::support::*;

const ONE_CALL: u64 = INPUT_TOKENS + OUTPUT_TOKENS;
const CAPS: [&str; 2] = ["agents.daily_tokens", "upstreams.a.daily_tokens"];

fn spend(call: Call, output: u64) {
    let mut answer = Api::Chat.whole("hello");
    answer["usage"] = json!({ "prompt_tokens": 10, "completion_tokens": output });
    call.reply_json(200, answer);
}

async fn until_waiting(rig: &Rig, calls: u64) {
    eventually(&format!("{calls} calls wait at the cap"), async || {
        let all = rig.owner.get("/_api/upstreams").await.expect(200);
        all["cap_queues"][0]["waiting"].as_u64().unwrap_or_default() == calls
    })
    .await;
}

/// Returns once `waiting` of them wait at the cap.
async fn start(rig: &Rig, calls: u64, waiting: u64, ask: impl Fn() -> Ask) -> Vec<Sent> {
    rig.a.by_hand();
    let sent = Vec::from_iter((0..calls).map(|_| ask().start()));
    until_waiting(rig, waiting).await;
    sent
}

async fn statuses(sent: Vec<Sent>) -> Vec<u16> {
    let mut statuses = Vec::new();
    for sent in sent {
        statuses.push(sent.reply().await.status);
    }
    statuses.sort();
    statuses
}

#[tokio::test]
async fn fifty_calls_at_once_go_over_a_cap_by_at_most_one() {
    let limits = [
        json!({ "max_tokens": 1000 }),
        json!({ "max_tokens": 128_000 }),
        json!({ "max_tokens": 100, "n": 10 }),
        json!({ "max_tokens": -1 }),
        json!({}),
    ];
    for (cap, fields) in CAPS.iter().flat_map(|cap| limits.iter().map(move |it| (cap, it))) {
        let rig = Rig::lone(json!({ *cap: 2000 })).await;
        let fields = fields.as_object().unwrap();
        let ask =
            || fields.iter().fold(rig.alice.chat(), |ask, (key, it)| ask.with(key, it.clone()));
        let sent = start(&rig, 50, 49, ask).await;
        for _ in 0..2 {
            spend(rig.a.next().await, 1000);
        }
        assert_eq!(
            statuses(sent).await,
            [vec![200; 2], vec![429; 48]].concat(),
            "{cap} {fields:?}"
        );
        assert_eq!(rig.view("a").await["tokens_today"], 2020);
    }
}

#[tokio::test]
async fn calls_run_together_while_they_fit_and_the_rest_wait_and_are_answered() {
    for cap in CAPS {
        let rig = Rig::lone(json!({ cap: 400_000 })).await;
        let sent = start(&rig, 8, 5, || rig.alice.chat().with("max_tokens", 128_000)).await;
        let running = [rig.a.next().await, rig.a.next().await, rig.a.next().await];
        assert_eq!(rig.a.calls().len(), 3);
        rig.a.behaves();
        running.into_iter().for_each(|call| call.answer("done"));
        assert_eq!(statuses(sent).await, [200; 8]);
    }
}

#[tokio::test]
async fn a_hang_up_a_failure_a_higher_cap_and_midnight_each_make_room() {
    let rig = Rig::lone(json!({ "agents.daily_tokens": 2500 })).await;
    let ask = || rig.alice.chat().with("max_tokens", 1000);
    let (spent, call) = rig.reach_a(ask()).await;
    spend(call, 1000);
    spent.reply().await.ok();

    let (hanging_up, _call) = rig.reach_a(ask()).await;
    let _waiting = start(&rig, 5, 5, ask).await;
    drop(hanging_up);
    rig.a.next().await.fail(500);
    let _first = rig.a.next().await;
    until_waiting(&rig, 3).await;
    rig.world.clock.suspend_for(seconds(16 * 3600));
    rig.pass(seconds(5)).await;
    let _second = rig.a.next().await;
    until_waiting(&rig, 2).await;
    rig.world.set("agents.daily_tokens", json!(0)).await;
    let _rest = [rig.a.next().await, rig.a.next().await];
}

#[tokio::test]
async fn an_agent_that_waits_at_its_cap_takes_no_room_from_another() {
    let rig = Rig::lone(json!({
        "agents.daily_tokens_for": { "alice": 2000 },
        "upstreams.a.batching": 2,
        "inference.queue_timeout": "3s",
    }))
    .await;
    let sent = start(&rig, 5, 4, || rig.alice.chat()).await;
    let running = rig.a.next().await;
    rig.a.behaves();
    rig.world.agent("bob").await.chat().await.ok();

    rig.pass(seconds(3)).await;
    until_waiting(&rig, 0).await;
    running.answer("done");
    assert_eq!(statuses(sent).await, [200, 503, 503, 503, 503]);
}

#[tokio::test]
async fn those_that_waited_for_an_upstreams_cap_move_on_once_it_is_spent() {
    let rig = Rig::start(json!({ "upstreams.a.daily_tokens": ONE_CALL })).await;
    // With nowhere else to go, they wait.
    rig.owner.post("/_api/breakers/hold", json!({ "target": "b" })).await.expect(200);
    let sent = start(&rig, 4, 3, || rig.alice.chat()).await;
    rig.owner.post("/_api/breakers/reset", json!({ "target": "b" })).await.expect(200);
    rig.a.next().await.answer("done");
    assert_eq!(statuses(sent).await, [200; 4]);
    assert_eq!((rig.a.calls().len(), rig.b.calls().len()), (1, 3));
}

#[tokio::test]
async fn a_removed_agents_spending_stays_on_record_and_under_the_cap() {
    let mut rig = Rig::lone(json!({ "upstreams.a.daily_tokens": ONE_CALL })).await;
    rig.alice.chat().await.ok();
    rig.owner.delete("/_api/agents/alice").await.expect(200);
    for _ in 0..2 {
        assert_eq!(column(&rig.owner.get("/_api/usage").await.json, "agent"), ["alice"]);
        rig.owner.chat().await.model_error(429, "quota_exceeded");
        rig = rig.restart().await;
    }
}

#[tokio::test]
async fn what_was_answered_under_a_cap_is_still_spent_after_sigkill() {
    let model = ModelServer::start("a");
    let sigil = Program::new("");
    let changes = json!({
        "upstreams": { "a": Rig::entry(&model.url) },
        "pools.chat.upstreams": ["a"],
        "agents.daily_tokens_for": { "owner": 2 * ONE_CALL },
        "scheduler.save_every": "1h",
        "proxy.save_wait": "1h",
    });
    sigil.write("config.yaml", &Rig::config(changes));
    for is_streamed in [false, true] {
        let server = sigil.serve().await;
        let ask = server.owner.chat();
        if is_streamed { ask.streamed() } else { ask }.await.ok();
        server.kill().await;
    }
    sigil.serve().await.owner.chat().await.model_error(429, "quota_exceeded");
}

#[tokio::test]
async fn a_call_that_does_not_fit_under_one_upstreams_cap_goes_to_the_next_and_can_come_back() {
    let rig = Rig::start(json!({ "upstreams.a.daily_tokens": 100_000 })).await;
    let (sent, large) = rig.reach_a(rig.alice.chat().with("max_tokens", 128_000)).await;
    assert_eq!(rig.alice.chat().with("max_tokens", 5).answerer().await, "b");

    rig.b.fails_with(500);
    let small = start(&rig, 1, 1, || rig.alice.chat().with("max_tokens", 5)).await;
    rig.a.behaves();
    large.answer("done");
    assert_eq!(sent.reply().await.status, 200);
    assert_eq!(statuses(small).await, [200]);
}

#[tokio::test]
async fn streams_that_are_begun_together_and_read_afterwards_do_not_wait_for_each_other() {
    for cap in CAPS {
        let rig = Rig::lone(json!({ cap: 10_000_000 })).await;
        rig.a.always(|call| {
            let text =
                Api::Chat.text(&"x".repeat(1000)).repeat(1000) + &Api::Chat.closing("", true);
            call.reply(200, &[EVENT_STREAM], text);
        });
        let execute = "const body = JSON.stringify({ model: 'm', messages: [], stream: true, max_tokens: 9e6 });
            const ask = () => env.chat.fetch('/v1/chat/completions', { method: 'POST', body });
            const answers = await Promise.all([ask(), ask(), ask()]);
            return Promise.all(answers.map(async (it) => (await it.text()).includes('[DONE]')))";
        rig.owner
            .deploy(json!({ "name": "fan", "bindings": ["MODEL:chat"], "execute": execute }))
            .await
            .expect(201);
        assert_eq!(rig.owner.call("fan").await.expect(200), json!([true, true, true]), "{cap}");
    }
}
