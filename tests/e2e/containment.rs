//! A runaway fails alone. The sandbox's own tests look closer; these show it through the port.

use futures_util::future::join_all;

use crate::support::*;

const COUNTER: &str = "return globalThis.calls = (globalThis.calls ?? 0) + 1";

/// The neighbour must keep its state, and the runaway must work again when it behaves.
async fn check_runaway(settings: &str, body: &str, status: u16, code: &str) {
    let world = World::start(&format!("local: {{ {settings} }}")).await;
    let owner = &world.owner;
    owner.define("neighbour", COUNTER).await;
    owner.define("runaway", &format!("if (input.behave) return 'fine'; {body}")).await;
    assert_eq!(owner.call("neighbour").await.ok(), "1");

    owner.call("runaway").await.refused(status, code);
    assert_eq!(owner.call("neighbour").await.ok(), "2");
    assert_eq!(owner.call("runaway?behave=1").await.ok(), "fine");
    assert!(!owner.log("runaway").await.is_empty());
}

macro_rules! runaways {
    ($($name:ident: $settings:literal, $body:literal => $status:literal $code:literal;)*) => {$(
        #[tokio::test]
        async fn $name() {
            check_runaway($settings, $body, $status, $code).await;
        }
    )*};
}

runaways! {
    an_endless_loop: "cpu_time: 200ms", "for (;;) try { for (;;); } catch {}" => 500 "cpu_limit";
    an_endless_loop_of_promises: "cpu_time: 200ms", "for (;;) await null" => 500 "cpu_limit";
    a_runaway_regular_expression: "cpu_time: 200ms", "/(a+)+$/.test('a'.repeat(64) + '!')" => 500 "cpu_limit";
    a_loop_of_searches: "cpu_time: 200ms", "const all = Array(2e6).fill(1); for (;;) all.indexOf(-1)" => 500 "cpu_limit";
    allocation_without_end: "memory_mb: 16, cpu_time: 1m", "for (const all = []; ; ) all.push({ all })" => 500 "memory_limit";
    native_buffers_without_end: "memory_mb: 16, cpu_time: 1m", "for (const all = []; ; ) all.push(new TextEncoder().encode('x'.repeat(1e6)))" => 500 "memory_limit";
    deep_recursion: "", "const dive = () => dive() + 1; dive()" => 500 "capability_error";
    a_promise_that_never_settles: "", "await new Promise(() => {})" => 500 "capability_error";
    a_wait_past_the_timeout: "timeout: 1s", "await new Promise((wake) => setTimeout(wake, 1e6))" => 504 "timeout";
    a_timer_flood: "cpu_time: 1m", "for (;;) setTimeout(() => {}, 1e6)" => 500 "capability_error";
    a_log_flood: "cpu_time: 200ms", "for (;;) console.log('x'.repeat(1000))" => 500 "cpu_limit";
}

#[tokio::test]
async fn a_capability_that_passes_a_limit_gives_up_its_slot() {
    let world = World::start("local: { cpu_time: 100ms }").await;
    world.owner.define("tool", "for (;;);").await;
    world.owner.call("tool").await.expect(500);
    eventually("the eviction", async || world.paging("eviction").await == ["tool stopped"]).await;
}

#[tokio::test]
async fn calls_to_one_capability_overlap_while_they_await() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    world.owner.deploy(mock.gated("tool")).await.expect(201);
    let calls = [(); 20].map(|()| world.owner.start_call("tool?gate=a"));
    mock.until_asked("/gate/a", 20).await;
    mock.open("a");
    assert!(join_all(calls).await.into_iter().all(|reply| reply.unwrap().ok() == "tool"));
}

#[tokio::test]
async fn a_neighbour_answers_while_four_capabilities_spin() {
    let world = World::start("local: { cpu_time: 10m, timeout: 10m }").await;
    let owner = &world.owner;
    owner.define("neighbour", COUNTER).await;
    let mut spinning = Vec::new();
    for name in ["a", "b", "c", "d"] {
        owner.define(name, "for (;;);").await;
        spinning.push(owner.start_call(name));
        eventually("it spins", async || owner.inspect(name).await.json["access_count"] == 1).await;
    }
    assert_eq!(owner.call("neighbour").await.ok(), "1");
    assert!(spinning.iter().all(|call| !call.is_finished()));
}

#[tokio::test]
async fn killing_the_sandbox_fails_the_calls_in_flight_and_the_next_call_works() {
    let (world, mock) = (World::start("local: { timeout: 10m }").await, Mock::start().await);
    let owner = &world.owner;
    owner.define("idle", "return 'idle'").await;
    owner.deploy(mock.gated("busy")).await.expect(201);
    // More than would open its breaker, if each counted.
    let running = [(); 6].map(|()| owner.start_call("busy?gate=never"));
    mock.until_asked("/gate/never", 6).await;

    let killed = owner.sandbox_pid().await;
    signal(killed, sysinfo::Signal::Kill);
    for call in running {
        call.await.unwrap().refused(503, "sandbox_failed");
    }
    for name in ["busy", "idle"] {
        let reply = owner.call(name).await;
        assert!(reply.was_cold());
        assert_eq!(reply.ok(), name);
    }
    assert_ne!(owner.sandbox_pid().await, killed);
    assert_has(&owner.log("idle").await, "afresh: the sandbox process failed");
}

#[tokio::test]
async fn where_the_process_has_to_be_replaced_each_residents_log_says_why() {
    let world = World::start("local: { cpu_time: 200ms }").await;
    let alice = world.agent("alice").await;
    alice.define("neighbour", COUNTER).await;
    // One search that takes hours, and in which the engine never asks whether to stop.
    world.owner.define("stuck", "'a'.repeat(2e7).includes('a'.repeat(1e7) + 'b')").await;
    world.owner.call("stuck").await.refused(500, "cpu_limit");
    eventually("the neighbour starts afresh", async || alice.call("neighbour").await.was_cold())
        .await;
    let log = alice.log("neighbour").await;
    assert_has(&log, "Its global variables are lost");
    assert_has(&log, "stuck in native code");
}

#[tokio::test]
async fn eviction_returns_the_memory() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner
        .define(
            "tool",
            "globalThis.held = Array.from({ length: 64 }, () => new Uint8Array(1 << 20).fill(1))",
        )
        .await;
    owner.call("tool").await.ok();
    let sandbox = owner.sandbox_pid().await;
    let resident_bytes = || look_up(sandbox, sysinfo::Process::memory).unwrap();
    let before = resident_bytes();

    owner.act("evict", "tool").await.expect(200);
    eventually("the memory is returned", async || resident_bytes() + (60 << 20) < before).await;
}
