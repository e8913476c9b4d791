//! When a call is over: its host, `waitUntil`, cancels, and what it leaves behind.

use std::time::Duration;

use sigil_sandbox::{Failure, LogLevel};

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

#[tokio::test]
async fn timers_and_requests_end_with_their_call() {
    let rig = Rig::handler(
        "if (path === '/look') { await sleep(5); return new Response(globalThis.fired ?? 'never'); }
         fetch('http://api.test/forgotten');
         await fetch('http://api.test/awaited');
         setTimeout(() => { globalThis.fired = 'fired'; }, 0);
         return new Response();",
    )
    .await;
    let call = rig.begin("/");
    let (mut forgotten, awaited) = (rig.seen.fetches.next().await, rig.seen.fetches.next().await);
    awaited.answer(ok(""));
    text(call).await;
    forgotten.reply.closed().await;
    assert_eq!(rig.text("/look").await, "never");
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
async fn calls_that_share_a_promise_survive_the_one_that_made_it() {
    let rig = Rig::handler(
        "const first = !globalThis.token;
         console.log('waiting');
         const token = await (globalThis.token ??= fetch('http://api.test/token').then((r) => r.text()));
         return first ? new Response(token) : fetch('http://api.test/' + token);",
    )
    .await;
    let first = rig.begin("/");
    let token = rig.seen.fetches.next().await;
    let second = rig.begin("/");
    assert_eq!([rig.next_log().await, rig.next_log().await], ["waiting"; 2]);
    token.answer(ok("abc"));
    assert_eq!(text(first).await, "abc");
    assert_eq!(rig.seen.fetches.next().await.answer(ok("data")).uri(), "http://api.test/abc");
    assert_eq!(text(second).await, "data");
}

#[tokio::test]
async fn a_call_that_is_busy_streaming_or_answered_survives_the_one_whose_promise_it_shared() {
    for rest in [
        "await Promise.all([work, fetch('http://api.test/own')]);",
        "return new Response(new ReadableStream({ start: () => work }));",
        "ctx.waitUntil(work); return new Response();",
    ] {
        let rig = Rig::handler(&format!(
            "globalThis.token ??= fetch('http://api.test/token');
             if (path === '/first') return new Response((await token).status);
             const work = token.then(() => fetch('http://api.test/data')).then((r) => r.text()).then(console.log);
             console.log('waiting'); {rest}"
        ))
        .await;
        let first = rig.begin("/first");
        let token = rig.seen.fetches.next().await;
        let _second = rig.begin("/second");
        assert_eq!(rig.next_log().await, "waiting");
        token.answer(ok(""));
        text(first).await;

        let mut asked = vec![rig.seen.fetches.next().await];
        if asked[0].request.uri().path() == "/own" {
            asked.push(rig.seen.fetches.next().await);
        }
        asked.pop().unwrap().answer(ok("data"));
        assert_eq!(rig.next_log().await, "data", "{rest}");
    }
}

#[tokio::test]
async fn the_requests_of_a_caller_that_left_stop_even_while_other_calls_go_on() {
    let rig = Rig::handler("return fetch('http://api.test/')").await;
    let _staying = rig.begin("/");
    let _held = rig.seen.fetches.next().await;
    let leaving = rig.begin("/");
    let mut fetch = rig.seen.fetches.next().await;
    leaving.abort();
    fetch.reply.closed().await;
}

#[tokio::test]
async fn a_shared_request_survives_the_cancel_of_the_call_that_made_it() {
    let rig = Rig::handler(
        "request.signal.onabort = () => console.log('cancelled');
         console.log('waiting');
         return new Response(await (globalThis.token ??= fetch('http://api.test/').then((r) => r.text())));",
    )
    .await;
    let first = rig.begin("/");
    let token = rig.seen.fetches.next().await;
    let second = rig.begin("/");
    assert_eq!([rig.next_log().await, rig.next_log().await], ["waiting"; 2]);
    first.abort();
    assert_eq!(rig.next_log().await, "cancelled");
    token.answer(ok("abc"));
    assert_eq!(text(second).await, "abc");
}

#[tokio::test]
async fn calls_can_queue_behind_one_another() {
    let rig = Rig::handler(
        "const turn = (globalThis.tail ?? Promise.resolve()).then(() => sleep(1)).then(() => path);
         globalThis.tail = turn;
         return new Response(await turn);",
    )
    .await;
    let calls: Vec<_> = (0..20).map(|index| rig.begin(&format!("/{index}"))).collect();
    for (index, call) in calls.into_iter().enumerate() {
        assert_eq!(text(call).await, format!("/{index}"));
    }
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
