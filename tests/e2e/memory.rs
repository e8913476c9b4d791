//! The memory limits are bounds while calls run, by the runtime's own accounting.

use futures_util::future::join_all;

use crate::support::*;

const COUNTER: &str = "return globalThis.calls = (globalThis.calls ?? 0) + 1";
const WHOLE: &str = "new Uint8Array(11 << 20).fill(1)";
const IN_STEPS: &str = "Array.from({ length: 44 }, () => new Uint8Array(1 << 18).fill(1))";

async fn memory_mb(world: &World) -> f64 {
    world.owner.get("/_api/slots").await.json["memory_bytes"].as_f64().unwrap() / 1048576.0
}

/// Gives what `work` gives, and the most memory that was in use whenever it was looked at.
async fn with_peak<T>(world: &World, work: impl Future<Output = T>) -> (T, f64) {
    let mut peak: f64 = 0.0;
    let watch = async {
        loop {
            peak = peak.max(memory_mb(world).await);
            tokio::time::sleep(millis(5)).await;
        }
    };
    let result = tokio::select! {
        result = work => result,
        () = watch => unreachable!(),
    };
    (result, peak)
}

/// Ten idle neighbours, and twenty capabilities whose calls hold 11 MB until the gate opens.
async fn crowd(memory_wait: &str, allocation: &str) -> (World, Mock) {
    let local =
        format!("local: {{ total_memory_mb: 100, memory_wait: {memory_wait}, timeout: 5m }}");
    let (world, mock) = (World::start(&local).await, Mock::start().await);
    for n in 0..10 {
        world.owner.define(&format!("idle{n}"), COUNTER).await;
        world.owner.call(&format!("idle{n}")).await.ok();
    }
    let execute = format!(
        "const held = {allocation}; await fetch('{}'); return held.length",
        mock.url("/gate/go")
    );
    for n in 0..20 {
        let tool = json!({ "name": format!("big{n}"), "hosts": [mock.host], "execute": execute });
        world.owner.deploy(tool).await.expect(201);
    }
    (world, mock)
}

async fn check_neighbours(world: &World) {
    for n in 0..10 {
        assert_eq!(world.owner.call(&format!("idle{n}")).await.ok(), "2");
    }
}

#[tokio::test]
async fn calls_wait_for_room_in_the_budget_and_small_neighbours_stay() {
    let (world, mock) = crowd("5m", WHOLE).await;
    let calls = Vec::from_iter((0..20).map(|n| world.owner.start_call(&format!("big{n}"))));
    let (replies, peak) = with_peak(&world, async {
        mock.until_asked("/gate/go", 7).await;
        check_neighbours(&world).await;
        assert!(mock.requests().len() <= 9);
        mock.open("go");
        join_all(calls).await
    })
    .await;
    assert!(replies.into_iter().all(|reply| reply.unwrap().status == 200));
    assert!((77.0..=100.0).contains(&peak), "{peak}");
}

#[tokio::test]
async fn where_waiting_does_not_help_the_largest_are_stopped_and_told_why() {
    for allocation in [WHOLE, IN_STEPS] {
        let (world, mock) = crowd("100ms", allocation).await;
        let calls = Vec::from_iter((0..20).map(|n| world.owner.start_call(&format!("big{n}"))));
        let stopped = || calls.iter().filter(|call| call.is_finished()).count();
        let ((), peak) =
            with_peak(&world, eventually("most are stopped", async || stopped() >= 11)).await;
        assert!(peak <= 100.0, "{peak}");
        mock.open("go");
        let replies: Vec<_> = join_all(calls).await.into_iter().map(Result::unwrap).collect();
        assert!(replies.iter().filter(|reply| reply.status == 200).count() >= 5);
        for (n, reply) in replies.iter().enumerate().filter(|(_, reply)| reply.status != 200) {
            assert_has(reply.refused(500, "memory_limit"), "local.total_memory_mb");
            assert_has(&world.owner.log(&format!("big{n}")).await, "more than 100 MB");
        }
        check_neighbours(&world).await;
    }
}

#[tokio::test]
async fn page_ins_that_do_not_fit_together_stay_within_the_budget_too() {
    let world = World::start("local: { total_memory_mb: 30, memory_wait: 0 }").await;
    let code = format!("globalThis.held = {IN_STEPS}; {}", handler("return new Response('in')"));
    for n in 0..8 {
        world.owner.deploy(json!({ "name": format!("big{n}"), "code": code })).await.expect(201);
    }
    let calls = join_all((0..8).map(|n| world.owner.start_call(&format!("big{n}"))));
    let (replies, peak) = with_peak(&world, calls).await;
    assert!(peak <= 30.0, "{peak}");
    for (n, reply) in replies.into_iter().map(Result::unwrap).enumerate() {
        if reply.status != 200 {
            reply.refused(500, "memory_limit");
        }
        assert_eq!(world.owner.call(&format!("big{n}")).await.ok(), "in");
    }
}

#[tokio::test]
async fn values_that_are_read_faster_than_they_are_used_wait_and_count_towards_their_reader() {
    let world = World::start("local: { memory_mb: 16, timeout: 5m }").await;
    let execute = "if (input.fill) return env.K.put('k', 'x'.repeat(1e5));
                   const values = await Promise.all(Array.from({ length: 20 }, () => env.K.get('k')));
                   return values.reduce((sum, value) => sum + value.length, 0)";
    let tool = json!({ "name": "reader", "bindings": ["KV:K"], "execute": execute });
    world.owner.deploy(tool).await.expect(201);
    world.owner.call("reader?fill=1").await.ok();
    let calls = join_all((0..100).map(|_| world.owner.call("reader")));
    let (replies, peak) = with_peak(&world, calls).await;
    for reply in replies {
        assert_eq!(reply.ok(), "2000000");
    }
    assert!((2.0..=20.0).contains(&peak), "{peak}");
    eventually("it is given back", async || memory_mb(&world).await < 2.0).await;
}

#[tokio::test]
async fn the_answers_of_dependencies_count_towards_their_caller() {
    let world = World::start("local: { memory_mb: 8 }").await;
    let endless = "new ReadableStream({ pull: (out) => out.enqueue(new Uint8Array(1 << 16)) })";
    world.owner.define("endless", &format!("return new Response({endless})")).await;
    let tool =
        json!({ "name": "tool", "requires": ["endless"], "execute": "await deps.endless()" });
    world.owner.deploy(tool).await.expect(201);
    assert_has(world.owner.call("tool").await.refused(500, "capability_error"), "local.memory_mb");
}

#[tokio::test]
async fn a_batch_of_answers_that_do_not_fit_at_once_is_answered_whole() {
    let settings = "local: { memory_mb: 16, timeout: 5m }\nlimits: { all_bodies_mb: 16 }";
    let world = World::start(settings).await;
    world.owner.define("large", "return 'x'.repeat(250_000)").await;
    let calls = json!({ "calls": vec![json!({ "capability": "large" }); 100] });
    for accept in ["application/json", "application/x-ndjson"] {
        let request = world.owner.request(Method::POST, "/_api/batch").header("accept", accept);
        let mut reply = Reply::to(request.json(&calls)).await;
        let results = match reply.json.get_mut("results") {
            Some(results) => results.take(),
            None => reply.text.lines().map(|line| line.parse::<Value>().unwrap()).collect(),
        };
        let lengths =
            results.as_array().unwrap().iter().map(|it| it["body"].as_str().map(str::len));
        assert_eq!(Vec::from_iter(lengths), [Some(250_000); 100]);
    }
}

#[tokio::test]
async fn a_call_that_anothers_breach_cuts_short_is_told_the_cause() {
    let (world, mock) = (World::start("local: { memory_mb: 16 }").await, Mock::start().await);
    let execute = format!(
        "if (input.burst) new Uint8Array(1e8);
         const start = () => fetch('{0}/drip/never').then((r) => r.text());
         if (input.stream) return new Response(new ReadableStream({{ start }}));
         await fetch('{0}/gate/never')",
        mock.url("")
    );
    let tool = json!({ "name": "tool", "hosts": [mock.host], "execute": execute });
    world.owner.deploy(tool).await.expect(201);
    let bystander = world.owner.start_call("tool");
    mock.until_asked("/gate/never", 1).await;
    let large = json!({ "calls": [{ "capability": "tool", "input": { "stream": true } }] });
    let streaming = Sent::start(world.owner.request(Method::POST, "/_api/batch").json(&large));
    mock.until_asked("/drip/never", 1).await;
    world.owner.call("tool?burst=1").await.refused(500, "memory_limit");
    assert_has(bystander.await.unwrap().refused(503, "sandbox_failed"), "16 MB of memory");
    assert_has(&streaming.reply().await.ok(), "16 MB of memory");
}

#[tokio::test]
async fn a_slow_download_that_fills_the_memory_does_not_hold_other_calls_to_its_end() {
    let world = World::start("local: { timeout: 5m }").await;
    let code = handler(
        "return new Response(request.url.endsWith('large') ? new Uint8Array(40 << 20) : 'small')",
    );
    world.owner.deploy(json!({ "name": "tool", "code": code })).await.expect(201);
    let download =
        async || world.owner.request(Method::GET, "/run/tool/large").send().await.unwrap();
    let mut slow = download().await;
    let read_slowly = async {
        while slow.chunk().await.unwrap().is_some() {
            tokio::time::sleep(millis(200)).await;
        }
    };
    let others = async {
        let _unread = download().await;
        world.owner.call("tool").await.ok()
    };
    tokio::select! {
        answer = others => assert_eq!(answer, "small"),
        () = read_slowly => panic!("the small call waited for the whole download"),
    }
}
