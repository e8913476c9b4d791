use super::*;

async fn series(owner: &Caller, query: &str) -> Value {
    owner.get(&format!("/_api/traffic/series?{query}")).await.expect(200)
}

fn each(series: &Value, field: &str) -> Vec<Value> {
    column(&json!({ "items": series["points"] }), field)
}

#[tokio::test]
async fn calls_are_counted_by_step_and_kind_and_leave_with_their_range() {
    let rig = Rig::start(json!({ "local.slots": 1 })).await;
    let (owner, alice) = (&rig.owner, &rig.alice);
    alice.define("moody", MOODY).await;
    alice.define("other", "return 1").await;
    for name in ["moody", "moody", "moody?fail=1", "missing"] {
        alice.call(name).await;
    }
    rig.pass(seconds(10)).await;
    alice.chat().await.ok();

    let minutes = series(owner, "").await;
    assert_eq!(each(&minutes, "calls"), [4, 0, 1]);
    let counts = ["failed", "rejected", "hits", "cold_starts"].map(|it| &minutes["total"][it]);
    assert_eq!(counts, [1, 1, 2, 1]);
    assert_eq!(minutes["points"][1].get("p50_ms"), None);
    assert_eq!(each(&series(owner, "kind=model").await, "calls"), [0, 0, 1]);

    rig.pass(seconds(890)).await;
    alice.call("moody").await.ok();
    let minutes = series(owner, "range=15m").await;
    assert_eq!((each(&minutes, "calls").len(), &minutes["total"]["calls"]), (180, &json!(2)));
    assert_eq!(each(&series(owner, "range=24h").await, "calls"), [5, 1]);
    rig.world.clock.suspend_for(seconds(90_000));
    assert_eq!(series(owner, "range=24h").await["total"]["calls"], 0);
    owner.get("/_api/traffic/series?range=1y").await.refused(400, "invalid_request");
}

#[tokio::test]
async fn percentiles_are_within_their_stated_error() {
    let rig = Rig::start(json!({})).await;
    for took in [3; 18].into_iter().chain([450, 9000]) {
        let (sent, call) = rig.reach_a(rig.alice.chat()).await;
        rig.pass(millis(took)).await;
        call.answer("done");
        sent.reply().await.ok();
    }
    let total = series(&rig.owner, "").await["total"].take();
    for (field, truth) in [("p50_ms", 3.0), ("p95_ms", 450.0), ("p99_ms", 9000.0)] {
        assert!((total[field].as_f64().unwrap() / truth - 1.0).abs() < 0.07, "{total}");
    }
}
