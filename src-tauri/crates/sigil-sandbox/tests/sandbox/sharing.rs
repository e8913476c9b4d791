//! Promises that outlive the call that made them: none is lost, and none is left unsettled.

use std::time::Duration;

use http::Response;
use sigil_sandbox::Failure;

use crate::rig::*;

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
async fn a_shared_request_survives_its_caller_whatever_the_other_call_is_doing() {
    for rest in [
        "await Promise.all([work, fetch('http://api.test/own')]);",
        "await Promise.race([work, sleep(1e9)]);",
        "return new Response(new ReadableStream({ start: () => work }));",
        "ctx.waitUntil(work); return new Response();",
    ] {
        let rig = Rig::handler(&format!(
            "globalThis.token ??= fetch('http://api.test/token').then((r) => r.text());
             if (path === '/first') return new Response(await token);
             const work = token.then(console.log, console.log);
             console.log('waiting'); {rest}"
        ))
        .await;
        let first = rig.begin("/first");
        let token = rig.seen.fetches.next().await;
        let _second = rig.begin("/second");
        assert_eq!(rig.next_log().await, "waiting");
        first.abort();
        drop(first.await);
        // By the time that a later call runs, the child has heard of the hang-up.
        let _third = rig.begin("/third");
        assert_eq!(rig.next_log().await, "waiting");
        token.answer(ok("abc"));
        assert_eq!(rig.next_log().await, "abc", "{rest}");
    }
}

const CACHED: &str = "
    globalThis.token ??= make().catch((error) => { globalThis.token = undefined; throw error; });
    console.log('waiting');
    return new Response(await token);";

#[tokio::test]
async fn a_lone_caller_that_leaves_loses_only_its_own_call() {
    let make = "const make = async () => { const r = await fetch('http://api.test/'); console.log('reading'); return r.text(); };";
    for is_reading in [false, true] {
        let rig = Rig::handler(&format!("{make}{CACHED}")).await;
        let call = rig.begin("/");
        let (_upstream, body) = piped();
        let mut fetch = Some(rig.seen.fetches.next().await);
        assert_eq!(rig.next_log().await, "waiting");
        if let Some(fetch) = fetch.take_if(|_| is_reading) {
            fetch.answer(Response::new(body));
            assert_eq!(rig.next_log().await, "reading");
        }
        call.abort();
        rig.seen.ended.next().await;
        assert_eq!(rig.logs(), [""; 0]);

        let call = rig.begin("/");
        rig.seen.fetches.next().await.answer(ok("abc"));
        assert_eq!(text(call).await, "abc");
    }
}

#[tokio::test]
async fn a_timer_that_a_cached_promise_needs_goes_on_in_the_call_that_waits_for_it() {
    let make =
        "const make = () => sleep(300).then(() => 'abc'); if (path === '/racing') sleep(1e9);";
    for path in ["/", "/racing"] {
        let rig = Rig::handler(&format!("{make}{CACHED}")).await;
        let call = rig.begin("/");
        rig.next_log().await;
        call.abort();
        rig.seen.ended.next().await;
        assert_eq!(rig.text(path).await, "abc");
    }
}

#[tokio::test]
async fn a_pause_that_one_call_leaves_for_the_next_is_kept() {
    for pause in [
        "const turn = globalThis.tail; globalThis.tail = sleep(20); await turn;",
        "if (globalThis.busy) await new Promise((go) => (globalThis.next = go));
         globalThis.busy = true; setTimeout(() => globalThis.next(), 20);",
    ] {
        let rig = Rig::handler(&format!("{pause} return new Response('through')")).await;
        for _ in 0..3 {
            assert_eq!(rig.text("/").await, "through", "{pause}");
        }
    }
}

#[tokio::test]
async fn an_instance_that_waits_for_a_timer_which_is_gone_is_stopped_and_not_left_wedged() {
    let rig = Rig::handler(
        "if (path === '/wait') await globalThis.first;
         globalThis.first = sleep(1);
         for (let i = 0; i < 1000; i++) sleep(1e9);
         return new Response();",
    )
    .await;
    rig.text("/").await;
    assert!(script_error(rig.get("/wait").await).message.contains("starts the code afresh"));
    assert!(!rig.instance.is_running());
}

#[tokio::test]
async fn steady_traffic_does_not_keep_a_shared_request_that_hangs() {
    let make = "const make = () => fetch('http://api.test/').then((r) => r.text());";
    let mut rig = Rig::handler(&format!("{make}{CACHED}")).await;
    rig.limits.timeout = Duration::from_millis(300);
    let mut calls = vec![rig.begin("/")];
    let mut hanging = rig.seen.fetches.next().await;
    let traffic = async {
        for _ in 0..1000 {
            tokio::time::sleep(rig.limits.timeout / 4).await;
            calls.push(rig.begin("/"));
        }
    };
    tokio::select! {
        () = hanging.reply.closed() => {}
        () = traffic => panic!("the request was never cancelled"),
    }
    assert_eq!(calls.remove(0).await.unwrap().err(), Some(Failure::TimedOut(rig.limits.timeout)));
}

#[tokio::test]
async fn watching_promises_changes_nothing_that_a_script_relies_on() {
    let rig = Rig::handler(
        "class Mine extends Promise {}
         const [plain, given] = [sleep(0), Promise.resolve()];
         given.constructor = Mine;
         return Response.json([plain.constructor === Promise, Promise.resolve(plain) === plain,
           Mine.resolve().then() instanceof Mine, given.then() instanceof Mine,
           Reflect.ownKeys(plain), Object.keys(Promise.prototype)]);",
    )
    .await;
    assert_eq!(rig.text("/").await, "[true,true,true,true,[],[]]");
}
