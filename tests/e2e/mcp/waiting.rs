//! The cooldown, slow calls, and results that come in parts.

use tokio::task::JoinHandle;

use super::*;

fn start(caller: &Caller, tool: &'static str, arguments: Value) -> JoinHandle<Told> {
    let caller = caller.clone();
    tokio::spawn(async move { use_tool(&caller, tool, arguments).await })
}

/// Moves the clock a second at a time until the tool answers. Returns how far it went, too.
async fn wait_out(world: &World, call: JoinHandle<Told>) -> (Told, u64) {
    let mut passed = 0;
    eventually("the tool answers", async || {
        world.pass(seconds(1));
        passed += 1;
        call.is_finished()
    })
    .await;
    (call.await.unwrap(), passed)
}

/// `gate` answers once `open` has been called, and counts its own calls.
async fn deploy_gate(agent: &Caller) {
    let gate = "await env.K.put('runs', (await env.K.get('runs') ?? '') + 'x');
                while (!await env.K.get('open')) await new Promise((wake) => setTimeout(wake, 20));
                return env.K.get('runs')";
    let (open, runs) = ("await env.K.put('open', '1')", "return env.K.get('runs')");
    for (name, execute) in [("gate", gate), ("open", open), ("runs", runs)] {
        let request =
            json!({ "name": name, "execute": execute, "bindings": ["KV:K"], "timeout": 600 });
        agent.deploy(request).await.expect(201);
    }
}

#[tokio::test]
async fn deploy_waits_out_the_cooldown_unless_that_is_longer_than_a_client_would() {
    let world = World::start("agents: { deploy_cooldown: 30s }").await;
    let alice = world.agent("alice").await;
    let version = |number: u32| json!({ "name": "tool", "execute": format!("return {number}") });
    use_tool(&alice, "deploy", version(1)).await.ok();
    let (told, passed) = wait_out(&world, start(&alice, "deploy", version(2))).await;
    assert_has(told.ok(), "version 2");
    assert!(passed >= 30);

    world.set("agents.deploy_cooldown", "9h".into()).await;
    assert_has(
        use_tool(&alice, "deploy", version(3)).await.failed(),
        "[deploy_cooldown; retry after",
    );
}

#[tokio::test]
async fn a_slow_call_gives_an_id_runs_once_and_is_only_its_callers() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    deploy_gate(&alice).await;
    let call = start(&alice, "invoke", json!({ "capability": "gate" }));
    eventually("it runs", async || alice.call("runs").await.text == "x").await;
    world.pass(seconds(44));
    alice.call("runs").await.ok();
    assert!(!call.is_finished());
    world.pass(seconds(1));
    let again = next_step(call.await.unwrap().ok());

    assert_has(use_tool(&bob, "invoke", again.clone()).await.failed(), "no such call");
    let waiting = start(&alice, "invoke", again.clone());
    alice.call("open").await;
    assert_eq!(waiting.await.unwrap().ok(), "x");
    assert_eq!(use_tool(&alice, "invoke", again.clone()).await.ok(), "x");
    world.pass(seconds(600));
    assert_has(use_tool(&alice, "invoke", again).await.failed(), "ten minutes");
}

#[tokio::test]
async fn the_time_that_the_bridge_took_to_reach_the_app_counts_against_the_wait() {
    let world = World::start("").await;
    deploy_gate(&world.owner).await;
    let request = world.owner.request(Method::POST, "/mcp").header("x-sigil-waited", 30);
    let call = tokio::spawn(Reply::to(
        request.json(&tool_call("invoke", json!({ "capability": "gate" }))),
    ));
    eventually("it runs", async || world.owner.call("runs").await.text == "x").await;
    world.pass(seconds(15));
    assert_has(&soon("it answers", call).await.unwrap().text, "still running");
    world.owner.call("open").await;
}

#[tokio::test]
async fn an_agent_with_too_many_calls_running_is_refused_at_once_and_nobody_else_is() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let execute = "if (input.count) return globalThis.runs ?? 0;
                   globalThis.runs = (globalThis.runs ?? 0) + 1; await scheduler.wait(590_000)";
    let slow = json!({ "name": "slow", "execute": execute, "timeout": 600, "public": true });
    alice.deploy(slow).await.expect(201);
    let named = json!({ "capability": "alice--slow" });
    let calls: Vec<_> = (0..128).map(|_| start(&alice, "invoke", named.clone())).collect();
    eventually("all run", async || alice.call("slow?count=1").await.text == "128").await;

    assert_has(use_tool(&alice, "invoke", named).await.failed(), "alice has 128 calls running");
    let count = json!({ "capability": "alice--slow", "input": { "count": 1 } });
    assert_eq!(use_tool(&bob, "invoke", count.clone()).await.ok(), "128");
    calls.iter().for_each(JoinHandle::abort);
    world.until_idle().await;
    use_tool(&alice, "invoke", count).await.ok();
}

#[tokio::test]
async fn an_agent_that_fills_the_room_for_results_loses_only_its_own() {
    let world = World::start("mcp: { result_kb: 1 }").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let long = json!({ "execute": "return 1", "description": "x".repeat(2000), "public": true });
    alice.deploy(long).await.expect(201);
    let cut =
        async |caller: &Caller| next_step(&use_tool(caller, "search", json!({})).await.notes());
    let (hers, his) = (cut(&alice).await, cut(&bob).await);
    for _ in 0..1024 {
        cut(&bob).await;
    }
    use_tool(&alice, "invoke", hers).await.ok();
    assert_has(use_tool(&bob, "invoke", his).await.failed(), "newer ones need its room");
}

#[tokio::test]
async fn a_call_that_never_ends_is_asked_about_again_and_then_ended() {
    let world = World::start("").await;
    deploy_gate(&world.owner).await;
    let call = start(&world.owner, "invoke", json!({ "capability": "gate" }));
    eventually("it runs", async || world.owner.call("runs").await.text == "x").await;
    world.pass(seconds(45));
    let again = next_step(call.await.unwrap().ok());

    world.set("mcp.wait", "1s".into()).await;
    let (told, _) = wait_out(&world, start(&world.owner, "invoke", again.clone())).await;
    assert_eq!(next_step(told.ok()), again);
    world.pass(seconds(555));
    assert_has(use_tool(&world.owner, "invoke", again).await.failed(), "max_timeout");
    world.until_idle().await;
}

#[tokio::test]
async fn a_client_that_hangs_up_frees_the_slot() {
    let world = World::start("").await;
    deploy_gate(&world.owner).await;
    let call = start(&world.owner, "invoke", json!({ "capability": "gate" }));
    eventually("it runs", async || world.owner.call("runs").await.text == "x").await;
    call.abort();
    world.until_idle().await;
}

#[tokio::test]
async fn a_long_result_or_source_is_read_whole_in_parts() {
    let world = World::start("mcp: { result_kb: 1 }").await;
    let long = "é中a".repeat(1000);
    world.owner.define("long", &format!("return '{long}'")).await;
    for (tool, ending) in [("invoke", long.clone()), ("inspect", format!("return '{long}'"))] {
        let mut told = use_tool(&world.owner, tool, json!({ "capability": "long" })).await;
        let mut whole = told.ok().to_owned();
        while !told.notes().is_empty() {
            assert!((1021..=1024).contains(&told.text().len()));
            let mut step = next_step(&told.notes());
            told = use_tool(&world.owner, "invoke", step.clone()).await;
            whole += told.ok();
            step["offset"] = 9999.into();
            assert_has(use_tool(&world.owner, "invoke", step).await.failed(), "past the end");
        }
        assert!(whole.ends_with(&ending) && (tool == "inspect" || whole == long));
    }
}
