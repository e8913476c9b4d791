use super::*;

#[tokio::test]
async fn a_page_in_names_its_victim_and_a_failed_dependency_brings_its_log() {
    let world = World::start("local: { slots: 1 }").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    alice.define("moody", &format!("console.log('inside'); {MOODY}")).await;
    let execute = "await deps.moody({}); return deps.moody(input)";
    let parent = json!({ "name": "parent", "requires": ["moody"], "execute": execute });
    alice.deploy(parent).await.expect(201);
    alice.define("other", "return 1").await;

    alice.call("parent?fail=1").await.expect(500);
    let call = latest(owner, "").await;
    assert_eq!(
        steps(&call),
        [
            "page_in alice--parent",
            "dependency alice--moody",
            "dependency alice--moody!",
            "attempt alice--parent!"
        ]
    );
    assert_eq!(call["steps"][0]["evicted"], "alice--other");
    assert_eq!(call["decisions"], json!(["page_in", "dependency", "attempt"]));
    assert_has(call["error"].as_str().unwrap(), "boom");
    assert_eq!(
        [&call["logs"][0]["capability"], &call["logs"][0]["message"]],
        ["alice--moody", "inside"]
    );
}

#[tokio::test]
async fn a_wait_for_a_slot_is_timed_and_a_caller_that_gives_up_is_recorded() {
    let (world, mock) = (World::start("local: { slots: 1 }").await, Mock::start().await);
    let owner = &world.owner;
    owner.define("second", "return 2").await;
    owner.deploy(mock.gated("first")).await.expect(201);
    let first = owner.start_call("first?gate=g");
    mock.until_asked("/gate/g", 1).await;

    let impatient = owner.start_call("second");
    world.until_queued(1).await;
    world.pass(seconds(2));
    impatient.abort();
    let gone = latest(owner, "failures=true").await;
    assert_eq!(
        json!([gone["status"], gone["outcome"], gone["duration_ms"]]),
        json!([499, "cancelled", 2000.0])
    );
    assert_eq!(steps(&gone), ["queue"]);

    let patient = owner.start_call("second");
    world.until_queued(1).await;
    world.pass(seconds(3));
    mock.open("g");
    first.await.unwrap().ok();
    patient.await.unwrap().ok();
    let call = latest(owner, "target=owner--second").await;
    assert_eq!(steps(&call), ["queue", "page_in owner--second"]);
    assert_eq!(call["steps"][0]["duration_ms"], 3000.0);
}

#[tokio::test]
async fn the_cache_the_breaker_its_probe_and_the_fallback_each_leave_a_step() {
    let world = World::start("breaker: { consecutive_failures: 1 }").await;
    let owner = &world.owner;
    let shielded = json!({ "name": "moody", "execute": MOODY, "cache": {}, "fallback": { "answer": "later" } });
    owner.deploy(shielded).await.expect(201);
    let way = async |query: &str| {
        owner.call(&format!("moody?{query}")).await.ok();
        let call = latest(owner, "").await;
        format!("{}: {}", call["outcome"].as_str().unwrap(), steps(&call).join(", "))
    };
    assert_eq!(way("n=1").await, "ok: cache_miss");
    assert_eq!(way("n=1").await, "ok: cache_hit");
    assert_eq!(way("fail=1").await, "degraded: cache_miss, attempt owner--moody!, fallback");
    assert_has(latest(owner, "failures=true").await["error"].as_str().unwrap(), "boom");
    assert_eq!(way("n=2").await, "degraded: cache_miss, breaker owner--moody!, fallback");
    world.pass(seconds(10));
    assert_eq!(way("n=2").await, "ok: cache_miss, probe owner--moody");
    world.pass(seconds(55));
    assert_eq!(way("n=1").await, "ok: cache_stale");
}

#[tokio::test]
async fn a_model_call_tells_of_its_queue_its_failover_and_an_open_breaker() {
    let rig =
        Rig::start(json!({ "upstreams.a.budget": 1000, "breaker.consecutive_failures": 1 })).await;
    let large = || rig.alice.chat().with("max_tokens", 600);
    let (first, call) = rig.reach_a(large().header("x-request-id", "first")).await;
    let second = large().header("x-request-id", "second").start();
    rig.until("a", "/queue/waiting", [0, 1, 0]).await;
    rig.pass(millis(250)).await;
    call.fail(500);
    first.reply().await.ok();
    second.reply().await.ok();

    let first = latest(&rig.owner, "request_id=first").await;
    assert_eq!(steps(&first), ["attempt a!", "failover b"]);
    assert_eq!([&first["upstream"], &first["outcome"]], ["b", "ok"]);
    let second = latest(&rig.owner, "request_id=second").await;
    assert_eq!(steps(&second), ["queue a", "breaker a!", "failover b"]);
    assert_eq!(second["steps"][0]["duration_ms"], 250.0);
}

#[tokio::test]
async fn a_routes_fallback_is_a_step_and_the_capabilitys_own_call_is_related() {
    let route =
        json!({ "model": "*", "pool": "chat", "fallback": { "capability": "alice--spare" } });
    let rig = Rig::lone(json!({ "routes": [route] })).await;
    rig.alice.define("spare", "return 'sorry'").await;
    rig.a.fails_with(500);
    rig.alice.chat().await.ok();
    let call = latest(&rig.owner, "kind=model").await;
    assert_eq!(steps(&call), ["attempt a!", "fallback alice--spare"]);
    assert_eq!([&call["outcome"], &call["related"][0]["capability"]], ["degraded", "alice--spare"]);
}

#[tokio::test]
async fn a_model_stream_that_breaks_off_is_a_failure_under_a_good_status() {
    let rig = Rig::start(json!({})).await;
    let (events, feed) = rig.stream_from_a(rig.alice.chat()).await;
    rig.pass(seconds(4)).await;
    feed.cut();
    events.rest().await;
    let call = latest(&rig.owner, "failures=true").await;
    assert_eq!(
        json!([call["status"], call["outcome"], call["total_ms"]]),
        json!([200, "failed", 4000.0])
    );
    assert_eq!(steps(&call), ["broke_off!"]);
}
