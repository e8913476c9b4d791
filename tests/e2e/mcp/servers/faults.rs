//! A server that misbehaves fails alone.

use super::*;

/// With a server `bad`, beside a running `good` whose process id is given.
async fn scene(settings: &str, bad: Value) -> (World, u32) {
    let world = World::start(settings).await;
    world.add_server("good", unruly("well", json!({ "type": "persistent" }))).await;
    let good = world.owner.pid_of("good").await;
    world.set_server("bad", bad).await;
    (world, good)
}

#[tokio::test]
async fn one_that_cannot_start_says_why_and_trips_its_breaker() {
    let (world, good) =
        scene("breaker: { consecutive_failures: 2 }", unruly("dies", json!({}))).await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let bad = owner.settled("bad").await;
    assert_eq!(bad["state"], "failed");
    assert_has(
        bad["problem"].as_str().unwrap(),
        "exited with code 1 as it started. It wrote:\nstarting as dies\nthere is no such database",
    );
    for _ in 0..2 {
        assert_has(
            alice.call("bad.pid").await.refused(502, "server_failed"),
            "there is no such database",
        );
    }
    alice.call("bad.pid").await.refused(503, "breaker_open");
    assert_has(
        &use_tool(&alice, "search", json!({ "query": "pid" })).await.notes(),
        "bad are not known yet: it does not start",
    );
    assert_eq!(alice.pid_of("good").await, good);

    let missing =
        world.add_server("bad", json!({ "command": ["no-such-program"], "agents": ["*"] })).await;
    assert_has(missing["problem"].as_str().unwrap(), "\"no-such-program\" is not found");
    world.add_server("bad", unruly("well", json!({}))).await;
    alice.pid_of("bad").await;
    owner.post("/_api/breakers/hold", json!({ "target": "mcp:bad" })).await.expect(200);
    let world = world.restart().await;
    world.owner.call("bad.pid").await.refused(503, "breaker_open");
    assert_has(&world.owner.log("mcp:bad").await, "there is no such database");
}

#[tokio::test]
async fn one_that_never_answers_its_handshake_times_out() {
    let (world, good) = scene("", unruly("mute", json!({}))).await;
    let owner = &world.owner;
    eventually("it runs", async || owner.log("mcp:bad").await.contains("starting as mute")).await;
    assert_eq!(owner.pid_of("good").await, good);
    world.pass(seconds(120));
    let problem = owner.settled("bad").await["problem"].take();
    assert_has(
        problem.as_str().unwrap(),
        "did not start within 2m (mcp.start_timeout). It wrote:\nstarting as mute",
    );
}

#[tokio::test]
async fn noise_goes_to_the_log_and_an_old_server_that_a_new_request_ends_still_runs() {
    let (world, _) = scene("", unruly("noisy", json!({}))).await;
    assert_eq!(world.owner.answer("bad.echo", json!({ "a": 1 })).await, json!({ "a": 1 }));
    assert_has(&world.owner.log("mcp:bad").await, "Welcome!\n{\"level\": \"info\"}");

    assert_eq!(
        world.add_server("old", unruly("fragile", json!({}))).await["revision"],
        "2024-11-05"
    );
    world.owner.pid_of("old").await;
    assert_eq!(world.owner.log("mcp:old").await.matches("unknown request").count(), 1);
}

#[tokio::test]
async fn a_crash_ends_its_calls_with_its_last_words_and_without_its_key() {
    let (world, good) = scene("", unruly("well", json!({}))).await;
    let owner = &world.owner;
    owner.set_secret("KEY", "hunter2").await;
    world.add_server("bad", unruly("well", json!({ "env": { "API_KEY": "secret:KEY" } }))).await;
    let (first, bystander) = (owner.pid_of("bad").await, owner.start_call("bad.hold"));
    owner.until_held("bad", 1).await;
    let crash = owner.call("bad.crash").await;
    let sentence = crash.refused(502, "server_failed");
    assert!(sentence.ends_with("it exited with code 3. Its next call starts it again. It wrote:\nfatal: cannot use [secret KEY]"), "{sentence}");
    bystander.await.unwrap().refused(502, "server_failed");
    assert_ne!(owner.pid_of("bad").await, first);
    assert_eq!(
        json!([owner.server("bad").await["state"], owner.pid_of("good").await]),
        json!(["running", good])
    );
    assert!(!owner.log("mcp:bad").await.contains("hunter2"));
}

#[tokio::test]
async fn a_silent_call_times_out_progress_puts_that_off_and_a_frozen_server_is_replaced() {
    let (world, good) = scene("", unruly("well", json!({ "timeout": "1m" }))).await;
    let owner = &world.owner;
    let call = owner.start_call("bad.hold");
    owner.until_held("bad", 1).await;
    world.pass(seconds(59));
    owner.answer("bad.step", json!({ "to": 1 })).await;
    let pid = owner.pid_of("bad").await;
    world.pass(seconds(2));
    assert_eq!(owner.answer("bad.held", json!({})).await["held"], 1);
    world.pass(seconds(60));
    call.await.unwrap().refused(504, "timeout");
    owner.until_held("bad", 0).await;
    assert_eq!(owner.pid_of("bad").await, pid);

    let call = owner.start_call("bad.freeze");
    eventually("it freezes", async || owner.log("mcp:bad").await.contains("frozen")).await;
    world.pass(seconds(60));
    assert_has(call.await.unwrap().refused(504, "timeout"), "It wrote:\nfrozen");
    world.pass(seconds(10));
    eventually("it is ended", async || !is_alive(pid)).await;
    assert!(owner.pid_of("bad").await != pid && owner.pid_of("good").await == good);
}

#[tokio::test]
async fn a_flood_a_huge_result_and_a_refusal_cost_one_call_at_most() {
    let (world, _) = scene("breaker: { consecutive_failures: 1 }", unruly("well", json!({}))).await;
    let owner = &world.owner;
    let pid = owner.pid_of("bad").await;
    assert_eq!(owner.answer("bad.flood", json!({})).await, "over");
    assert!(owner.get("/_api/logs/mcp:bad?limit=5000").await.ok().len() < 400 << 10);
    owner.call("bad.huge").await.refused(413, "too_large");
    assert_eq!(owner.invoke("bad.refuse", json!({})).await.failed(), "a is missing");
    owner.run("bad.echo", json!([1])).await.refused(400, "invalid_input");
    assert_has(
        owner.call("bad.nothing").await.refused(404, "not_found"),
        "Its tools are: pid, echo",
    );
    assert_eq!(owner.pid_of("bad").await, pid);

    let long = owner.invoke("bad.echo", json!({ "text": "x".repeat(30_000) })).await;
    assert_has(use_tool(owner, "invoke", next_step(&long.notes())).await.ok(), "x\"}");
}

#[tokio::test]
async fn an_answer_that_is_not_json_is_mended_or_fails_at_once() {
    let (world, _) = scene("", unruly("well", json!({}))).await;
    let raw = async |text: &str| {
        Told(world.owner.run("bad.raw", json!({ "text": text })).await.expect(200))
    };
    assert_eq!(raw(r#""cut \ud83d""#).await.text(), "cut \u{fffd}");
    assert_has(raw("NaN").await.failed(), "not valid JSON");
}

#[tokio::test]
async fn a_frozen_server_is_replaced_also_when_its_caller_has_given_up() {
    let (world, _) = scene("", unruly("well", json!({ "timeout": "1m" }))).await;
    let owner = &world.owner;
    let (first, call) = (owner.pid_of("bad").await, owner.start_call("bad.freeze"));
    eventually("it freezes", async || owner.log("mcp:bad").await.contains("frozen")).await;
    call.abort();
    eventually("the call ends", async || {
        owner.get("/_api/servers").await.json.to_string().matches("\"in_flight\":1").count() == 0
    })
    .await;
    world
        .pass_until(61, "it is ended", async || {
            owner.log("mcp:bad").await.contains("answers nothing")
        })
        .await;
    assert_ne!(owner.pid_of("bad").await, first);
}

#[tokio::test]
async fn a_block_of_an_unknown_kind_comes_as_text_and_a_tools_error_is_no_success() {
    let (world, _) = scene("", unruly("well", json!({}))).await;
    let owner = &world.owner;
    let result = owner
        .run("bad.raw", json!({ "text": r#""known"}, {"type": "hologram""# }))
        .await
        .expect(200);
    assert_eq!(
        column(&json!({ "items": result["content"] }), "text"),
        ["known", r#"{"type":"hologram"}"#]
    );

    owner.call("bad.refuse").await.expect(200);
    let call = owner.get("/_api/traffic").await.json["items"][0].take();
    assert_eq!(json!([call["outcome"], call["problem"]]), json!(["rejected", "tool error"]));
}

#[tokio::test]
async fn the_doctor_names_a_missing_program_and_a_missing_secret() {
    let servers = json!({ "lost": { "command": ["no-such-program"] }, "keyless": unruly("well", json!({ "env": { "KEY": "secret:ABSENT" } })) });
    let sigil = Program::new(&format!("mcp: {}", json!({ "servers": servers })));
    let _server = sigil.serve().await;
    let report = sigil.run("doctor").await.stdout;
    assert_has(&report, "MCP server lost is not found");
    assert_has(&report, "MCP server keyless needs the secret ABSENT");
    assert!(!report.contains("keyless is not found"), "{report}");
}
