use super::*;

#[tokio::test]
async fn one_copy_serves_all_unless_each_agent_is_to_have_its_own() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    world.add_server("shared", unruly("well", json!({}))).await;
    world.add_server("own", unruly("well", json!({ "mode": "per_agent" }))).await;
    let (first, second) = tokio::join!(alice.pid_of("shared"), bob.pid_of("shared"));
    assert_eq!(first, second);
    let (hers, his) = (alice.pid_of("own").await, bob.pid_of("own").await);
    assert!(hers != his && alice.pid_of("own").await == hers);
    assert_eq!(world.owner.server("own").await["copies"], 2);

    world.owner.delete("/_api/agents/bob").await.expect(200);
    eventually("his copy ends", async || !is_alive(his)).await;
    assert_eq!(world.owner.act("evict", "mcp:own").await.expect(200)["changed"], true);
    assert!(!is_alive(hers) && is_alive(first));
    assert!(alice.call("own.pid").await.was_cold());
}

#[tokio::test]
async fn an_idle_one_is_evicted_and_a_persistent_or_a_busy_one_is_not() {
    let world = World::start("mcp: { timeout: 9y }").await;
    let owner = &world.owner;
    for (name, kind) in [("idle", "normal"), ("lasting", "persistent"), ("busy", "normal")] {
        world.add_server(name, unruly("well", json!({ "type": kind }))).await;
    }
    let pids =
        [owner.pid_of("idle").await, owner.pid_of("lasting").await, owner.pid_of("busy").await];
    let call = owner.start_call("busy.hold");
    owner.until_held("busy", 1).await;
    world.pass_until(60, "the idle one ends", async || !is_alive(pids[0])).await;
    assert_eq!(pids.map(is_alive), [false, true, true]);
    owner.act("evict", "mcp:busy").await.refused(409, "capability_busy");
    owner.answer("busy.release", json!({})).await;
    assert_has(&call.await.unwrap().ok(), "released");
}

#[tokio::test]
async fn a_call_waits_for_the_only_slot_and_evicts_no_running_call() {
    let world = World::start("mcp: { slots: 1 }").await;
    let owner = &world.owner;
    for name in ["first", "second"] {
        world.add_server(name, unruly("well", json!({}))).await;
    }
    let held = owner.start_call("first.hold");
    owner.until_held("first", 1).await;
    let waiting = owner.start_call("second.pid");
    eventually("it queues", async || owner.get("/_api/servers").await.json["slots"]["queued"] == 1)
        .await;
    owner.answer("first.release", json!({})).await;
    assert_has(&held.await.unwrap().ok(), "released");
    let answer = waiting.await.unwrap();
    let trace = owner
        .get(&format!("/_api/traffic?request_id={}", answer.header("x-request-id").unwrap()))
        .await
        .json;
    assert_eq!(
        json!([column(&trace, "capability"), column(&trace, "decisions")]),
        json!([["second.pid"], [["queue", "page_in"]]])
    );
}

#[tokio::test]
async fn memory_counts_and_one_over_the_budget_goes_only_when_its_call_has_ended() {
    let world = World::start("mcp: { memory_mb: 100, timeout: 9y, idle: 9y }").await;
    let owner = &world.owner;
    world.add_server("large", unruly("well", json!({}))).await;
    let (pid, call) = (owner.pid_of("large").await, owner.start_call("large.hold"));
    owner.until_held("large", 1).await;
    owner.answer("large.grow", json!({ "megabytes": 120 })).await;
    world
        .pass_until(5, "it is measured", async || {
            owner.server("large").await["memory_bytes"].as_u64() > Some(120 << 20)
        })
        .await;
    assert!(is_alive(pid));
    owner.answer("large.release", json!({})).await;
    call.await.unwrap().ok();
    eventually("it is evicted", async || {
        world.paging("eviction").await.last().unwrap() == "mcp:large memory"
    })
    .await;
}

#[tokio::test]
async fn a_change_restarts_only_what_changed_and_lets_its_calls_end() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner.set_secret("KEY", "one").await;
    world
        .add_server("keyed", unruly("well", json!({ "env": { "VALUE": "is ${secret:KEY}" } })))
        .await;
    world.add_server("other", unruly("well", json!({}))).await;
    let (keyed, other) = (owner.pid_of("keyed").await, owner.pid_of("other").await);
    let call = owner.start_call("keyed.hold");
    owner.until_held("keyed", 1).await;

    owner.send(Method::PATCH, "/_api/servers/other", json!({ "allow": ["w*"] })).await.expect(200);
    world.in_process(Method::PUT, "/_api/secrets/KEY", json!({ "value": "two" })).await;
    assert_eq!(owner.answer("keyed.env", json!({})).await["VALUE"], "is two");
    assert!(is_alive(keyed) && !call.is_finished() && owner.pid_of("other").await == other);
    call.abort();
    eventually("the old one ends", async || !is_alive(keyed)).await;

    owner.delete("/_api/servers/other").await.expect(200);
    eventually("the removed one ends", async || !is_alive(other)).await;
    assert_eq!(owner.get("/_api/query?tools=true&q=other").await.json["total"], 0);
}

#[tokio::test]
async fn progress_and_cancelling_pass_through_the_bridge() {
    let sigil = bridge::headless(&format!(
        "mcp: {}",
        json!({ "servers": { "slow": unruly("well", json!({})) } })
    ));
    std::fs::create_dir(sigil.path(USER)).unwrap();
    let server = sigil.serve().await;
    sigil.run("connect other --agent alice --yes").await.exits(0);
    let mut bridge = bridge::open(&sigil, "mcp --agent alice --no-start").await;
    let mut call = tool_call("invoke", json!({ "capability": "slow.hold" }));
    call["params"]["_meta"] = json!({ "progressToken": "mine" });
    for (id, cancelled) in [(7, 1), (8, 1)] {
        call["id"] = id.into();
        bridge.say(&call).await;
        server.owner.until_held("slow", 1).await;
        server.owner.answer("slow.step", json!({ "to": 2 })).await;
        assert_eq!(
            bridge.hear().await["params"],
            json!({ "progressToken": "mine", "progress": 2.0, "message": "on" })
        );
        if id == 7 {
            bridge.say(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })).await;
            server.owner.until_held("slow", 0).await;
        }
        assert_eq!(server.owner.answer("slow.held", json!({})).await["cancelled"], cancelled);
    }
    server.owner.answer("slow.release", json!({})).await;
    assert_has(Told(bridge.hear().await["result"].take()).ok(), "released");
}
