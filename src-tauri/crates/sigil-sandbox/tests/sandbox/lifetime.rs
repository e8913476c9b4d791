//! When a call is over: its host, `waitUntil`, cancels, and what it leaves behind.

use std::time::Duration;

use sigil_sandbox::{Binding, Failure, KvReply, KvRequest, LogLevel, Program, Returned};

use crate::rig::*;

#[tokio::test]
async fn the_host_of_a_small_call_is_told_and_dropped_before_the_call_returns() {
    let rig = Rig::handler(
        "setTimeout(() => {}, 1e6); if (path === '/throw') throw 1; return new Response('x')",
    )
    .await;
    for path in ["/", "/throw"] {
        drop(rig.get(path).await);
        assert!(matches!(rig.seen.ended.drain()[..], [Some(_)]), "{path}");
    }
}

#[tokio::test]
async fn the_host_of_a_streamed_call_lives_until_the_body_ends() {
    let rig = Rig::handler("return fetch('http://api.test/')").await;
    let call = rig.begin("/");
    let (upstream, body) = piped();
    rig.seen.fetches.next().await.answer(http::Response::new(body));
    let mut body = call.await.unwrap().unwrap().into_body();
    upstream.send(Ok("piece".into())).await.unwrap();
    assert_eq!(next_chunk(&mut body).await, "piece");
    assert_eq!(rig.seen.ended.drain(), []);

    drop(upstream);
    assert_eq!(bytes(body).await, "");
    assert_eq!(rig.seen.ended.drain().len(), 1);
}

#[tokio::test]
async fn wait_until_keeps_the_host_after_the_answer() {
    let rig = Rig::handler(
        "ctx.waitUntil(fetch('http://api.test/').then((r) => r.text()).then(console.log)); return new Response('early')",
    )
    .await;
    assert_eq!(rig.text("/").await, "early");
    assert_eq!(rig.seen.ended.drain(), []);
    rig.seen.fetches.next().await.answer(ok("late"));
    assert!(rig.seen.ended.next().await.is_some());
    assert_eq!(rig.logs(), ["late"]);
}

#[tokio::test]
async fn wait_until_is_bounded() {
    let cases = [
        ("sleep(1e9)", Duration::from_millis(300), "did not settle within the time limit"),
        ("new Promise(() => {})", LIMITS.timeout, "can never settle"),
    ];
    for (promise, timeout, warning) in cases {
        let mut rig =
            Rig::handler(&format!("ctx.waitUntil({promise}); return new Response()")).await;
        rig.limits.timeout = timeout;
        // The answer itself may miss a short limit, which changes nothing that follows.
        drop(rig.get("/").await);
        let (level, message) = rig.seen.logs.next().await;
        assert!(level == LogLevel::Warn && message.contains(warning), "{message}");
        assert!(rig.seen.ended.next().await.is_some());
        assert!(rig.instance.is_running());
    }
}

async fn with_bindings(body: &str) -> Rig {
    let bindings = vec![Binding::Kv { name: "KV".into() }];
    let program =
        Program { bindings, dependencies: vec!["other".into()], ..module(&handler(body)) };
    Rig::load(&sandbox(), program, LIMITS).await.unwrap()
}

#[tokio::test]
async fn work_that_was_not_awaited_is_finished_with_all_that_follows_it() {
    let rig = with_bindings(
        "fetch('http://api.test/').then((r) => r.text())
           .then((text) => sleep(5).then(() => env.deps.other(text)))
           .then((text) => env.KV.put('key', text));
         return new Response('early');",
    )
    .await;
    assert_eq!(rig.text("/").await, "early");
    rig.seen.fetches.next().await.answer(ok("fetched"));
    let (_, input) = rig.seen.dependencies.next().await.answer(Returned::Text("late".into()));
    assert_eq!(input, "\"fetched\"");
    let put = rig.seen.kv.next().await;
    assert!(matches!(&put.request.1, KvRequest::Put { value, .. } if value == "late"));
    assert_eq!(rig.seen.ended.drain(), []);
    put.refuse("the store is full");
    assert!(rig.next_log().await.contains("the store is full"));
    assert!(rig.seen.ended.next().await.is_some());
}

#[tokio::test]
async fn work_that_was_not_awaited_is_bounded_and_then_rejects() {
    let mut rig = Rig::handler(
        "if (path === '/') fetch('http://api.test/').catch((error) => console.log(error.message));
         return new Response()",
    )
    .await;
    rig.limits.timeout = Duration::from_secs(2);
    rig.text("/").await;
    rig.seen.fetches.next().await.reply.closed().await;
    assert!(rig.next_log().await.contains("did not finish within the time limit"));
    assert!(rig.next_log().await.contains("was cancelled"));
    assert!(rig.seen.ended.next().await.is_some());
}

#[tokio::test]
async fn timers_end_with_their_call_and_the_log_says_so() {
    for function in ["setTimeout", "setInterval"] {
        let rig = Rig::handler(&format!(
            "if (path === '/look') {{ await sleep(5); return new Response(globalThis.fired ?? 'never'); }}
             if (path === '/tidy') {{ AbortSignal.timeout(1e6); clearTimeout({function}(() => {{}}, 1)); }}
             else {function}(() => {{ globalThis.fired = 'fired'; }}, 0);
             return new Response();"
        ))
        .await;
        rig.text("/tidy").await;
        assert_eq!(rig.logs(), [""; 0]);
        rig.text("/").await;
        let logs = rig.logs();
        assert!(
            matches!(&logs[..], [note] if note.contains(function) && note.contains("waitUntil"))
        );
        assert_eq!(rig.text("/look").await, "never");
    }
}

#[tokio::test]
async fn a_call_whose_caller_left_finishes_its_writes_and_sends_nothing_more() {
    let rig = with_bindings(
        "request.signal.onabort = () => console.log('left');
         await env.KV.put('first', '');
         try { await fetch('http://api.test/'); } finally { await env.KV.delete('lock'); }",
    )
    .await;
    let call = rig.begin("/");
    let first = rig.seen.kv.next().await;
    call.abort();
    assert_eq!(rig.next_log().await, "left");
    first.answer(KvReply::Done);
    let (_, request) = rig.seen.kv.next().await.answer(KvReply::Done);
    assert_eq!(request, KvRequest::Delete { key: "lock".into() });
    rig.seen.ended.next().await;
    assert_eq!((rig.seen.fetches.drain().len(), rig.logs()), (0, vec![]));
}

#[tokio::test]
async fn a_cancelled_call_that_keeps_trying_does_not_cost_the_instance() {
    let rig = Rig::handler(
        "while (path === '/') await fetch('http://api.test/').catch(() => {}); return new Response('fine')",
    )
    .await;
    let call = rig.begin("/");
    let _held = rig.seen.fetches.next().await;
    call.abort();
    rig.seen.ended.next().await;
    assert_eq!(rig.text("/other").await, "fine");
    assert_eq!(rig.seen.fetches.drain().len(), 0);
}

#[tokio::test]
async fn a_write_is_finished_even_if_its_instance_is_stopped() {
    let rig = with_bindings("env.KV.put('key', ''); return new Response()").await;
    rig.text("/").await;
    let put = rig.seen.kv.next().await;
    rig.instance.stop(&Failure::MemoryBudget(MB));
    tokio::task::yield_now().await;
    assert!(!put.reply.is_closed());
    put.answer(KvReply::Done);
    rig.seen.ended.next().await;
}

#[tokio::test]
async fn calls_that_are_cancelled_or_time_out_behind_a_busy_one_never_start() {
    let mut rig = Rig::handler("console.log(path); for (;;);").await;
    let _busy = rig.begin("/busy");
    assert_eq!(rig.next_log().await, "/busy");
    let cancelled = rig.post(whole(vec![0; MB as usize]));
    rig.limits.timeout = Duration::from_millis(50);
    assert_eq!(rig.get("/late").await.err(), Some(Failure::TimedOut(rig.limits.timeout)));
    cancelled.abort();
    // Both end while the engine is still busy, so neither can have reached it.
    for _ in 0..2 {
        assert!(rig.seen.ended.next().await.unwrap_or_default().is_zero());
    }
    assert!(rig.instance.is_running());
    assert_eq!(rig.logs(), [""; 0]);
}

#[tokio::test]
async fn dropping_the_call_aborts_its_signal_and_its_requests() {
    let rig = Rig::handler(
        "request.signal.onabort = () => console.log(request.signal.reason.name); await fetch('http://api.test/')",
    )
    .await;
    let call = rig.begin("/");
    let mut fetch = rig.seen.fetches.next().await;
    call.abort();
    assert_eq!(rig.next_log().await, "AbortError");
    fetch.reply.closed().await;
    assert!(rig.seen.ended.next().await.is_some());
}

#[tokio::test]
async fn a_call_that_times_out_is_cancelled_and_the_instance_goes_on() {
    let mut rig =
        Rig::handler("if (path === '/slow') await sleep(1e9); return new Response('quick')").await;
    rig.limits.timeout = Duration::from_millis(50);
    assert_eq!(rig.get("/slow").await.err(), Some(Failure::TimedOut(rig.limits.timeout)));
    rig.seen.ended.next().await;
    rig.limits = LIMITS;
    assert_eq!(rig.text("/").await, "quick");
}

#[tokio::test]
async fn unloading_interrupts_what_is_left_and_tells_no_observer() {
    let rig =
        Rig::handler("return new Response(new ReadableStream({ pull: () => sleep(1e9) }))").await;
    let body = rig.get("/").await.unwrap().into_body();
    let Rig { instance, seen, .. } = rig;
    drop(instance);
    assert_eq!(failure_of(body).await, Failure::Interrupted);
    assert_eq!((seen.ended.drain().len(), seen.stops.drain()), (1, vec![]));
}
