//! What a call has begun is finished, and what is cancelled settles or never starts.

mod storm;

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_cached_promise_outlives_a_lone_caller_that_hangs_up_or_times_out() {
    for times_out in [false, true] {
        let (world, mock) = (World::start("").await, Mock::start().await);
        let execute = format!(
            "globalThis.token ??= fetch('{}' + input.gate).then((r) => r.text())
               .catch((error) => {{ globalThis.token = undefined; throw error; }});
             return await token",
            mock.url("/gate/")
        );
        let timeout = if times_out { 2 } else { 600 };
        let tool =
            json!({ "name": "tool", "hosts": [mock.host], "timeout": timeout, "execute": execute });
        world.owner.deploy(tool).await.expect(201);

        let lone = Sent::start(world.owner.request(Method::GET, "/run/tool?gate=never"));
        mock.until_asked("/gate/never", 1).await;
        if times_out {
            lone.reply().await.refused(504, "timeout");
        } else {
            drop(lone);
        }
        world.until_idle().await;
        mock.open("open");
        let reply = world.owner.call("tool?gate=open").await;
        assert!(!reply.was_cold());
        assert_eq!(reply.ok(), "open");
    }
}

#[tokio::test]
async fn writes_requests_and_dependency_calls_that_were_not_awaited_are_all_done() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let keep = "if (input.key) await env.K.put(input.key, ''); else return (await env.K.list()).keys.length";
    let keep = json!({ "name": "keep", "bindings": ["KV:K"], "execute": keep });
    world.owner.deploy(keep).await.expect(201);
    let execute = format!(
        "env.K.put('put' + input.n, '');
         deps.keep({{ key: 'dependency' + input.n }});
         fetch('{}').then((r) => r.text()).then((text) => env.K.put(text + input.n, ''));
         return 'saved'",
        mock.url("/gate/late")
    );
    let tool = json!({
        "name": "tool", "bindings": ["KV:K"], "hosts": [mock.host], "requires": ["keep"], "execute": execute,
    });
    world.owner.deploy(tool).await.expect(201);
    for n in 0..100 {
        assert_eq!(world.owner.call(&format!("tool?n={n}")).await.ok(), "saved");
    }

    // Quitting waits for them too.
    let (world, ()) = tokio::join!(world.restart(), async { mock.open("late") });
    assert_eq!(world.owner.call("keep").await.ok(), "300");
}

#[tokio::test]
async fn the_log_tells_of_a_failed_write_and_of_a_dropped_timer() {
    let world = World::start("").await;
    let execute =
        "env.K.put('k', 'v', { expirationTtl: 1 }); setInterval(() => {}, 1000); return 'saved'";
    let tool = json!({ "name": "tool", "bindings": ["KV:K"], "execute": execute });
    world.owner.deploy(tool).await.expect(201);
    assert_eq!(world.owner.call("tool").await.ok(), "saved");
    world.until_idle().await;
    let log = world.owner.log("tool").await;
    for part in ["KV PUT failed", "(setInterval, 1000 ms) was dropped", "ctx.waitUntil()"] {
        assert_has(&log, part);
    }
}

/// Each call keeps its engine busy for 130 ms. With `count`, it says how many have begun.
async fn with_slow_calls(timeout: u64) -> (World, reqwest::RequestBuilder) {
    let world = World::start("breaker: { consecutive_failures: 1000, min_calls: 1000 }").await;
    let execute = "if (input.count) return globalThis.begun;
                   console.log('call', globalThis.begun = (globalThis.begun ?? 0) + 1);
                   for (const end = Date.now() + 130; Date.now() < end;);";
    let tool = json!({ "name": "slow", "timeout": timeout, "execute": execute });
    world.owner.deploy(tool).await.expect(201);
    let calls = json!({ "calls": vec![json!({ "capability": "slow" }); 100] });
    let batch = world.owner.request(Method::POST, "/_api/batch").json(&calls);
    (world, batch)
}

async fn begun(world: &World) -> usize {
    world.until_idle().await;
    world.owner.call("slow?count=1").await.ok().parse().unwrap()
}

#[tokio::test]
async fn the_rest_of_a_batch_never_starts_once_its_caller_has_hung_up() {
    let (world, batch) = with_slow_calls(600).await;
    let sent = Sent::start(batch);
    eventually("three have begun", async || world.owner.log("slow").await.contains("call 3")).await;
    drop(sent);
    let begun = begun(&world).await;
    assert!(begun < 50, "{begun}");
}

#[tokio::test]
async fn calls_that_were_answered_504_while_they_waited_never_start() {
    let (world, batch) = with_slow_calls(1).await;
    let results = json!({ "items": Reply::to(batch).await.expect(200)["results"] });
    let answered = column(&results, "status").iter().filter(|status| **status == 200).count();
    // A call that was running at its deadline had begun, and was answered 504.
    let begun = begun(&world).await;
    assert!(answered < 10 && begun < 20, "{answered} were answered, and {begun} began");
}

#[tokio::test]
async fn calls_that_share_a_request_all_get_it_though_the_first_caller_hangs_up() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let code = handler(&format!(
        "request.signal.onabort = () => console.log('left');
         const get = (gate) => fetch('{}' + gate).then((r) => r.text());
         const own = new URL(request.url).searchParams.get('own');
         return new Response((await Promise.all([globalThis.token ??= get('token'), get(own)])).join())",
        mock.url("/gate/")
    ));
    let tool = json!({ "name": "tool", "hosts": [mock.host], "code": code });
    world.owner.deploy(tool).await.expect(201);
    let first = Sent::start(world.owner.request(Method::GET, "/run/tool?own=first"));
    mock.until_asked("/gate/first", 1).await;
    let others = [(); 3].map(|()| world.owner.start_call("tool?own=own"));
    mock.until_asked("/gate/own", 3).await;
    drop(first);
    eventually("the hang-up is seen", async || world.owner.log("tool").await.contains("left"))
        .await;
    ["token", "own", "first"].into_iter().for_each(|gate| mock.open(gate));
    for reply in join_all(others).await {
        assert_eq!(reply.unwrap().ok(), "token,own");
    }
}

#[tokio::test]
async fn a_pause_in_work_that_was_not_awaited_outlasts_another_call() {
    for shares_a_promise in [false, true] {
        let (world, mock) = (World::start("").await, Mock::start().await);
        let execute = format!(
            "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
             if (input.read) return env.K.get('k');
             if ({shares_a_promise}) await (globalThis.token ??= sleep(1));
             if (input.other) {{
               await fetch('{other}');
               while (!globalThis.isPausing) await sleep(5);
               return 'other';
             }}
             fetch('{late}').then(() => (globalThis.isPausing = true) && sleep(500)).then(() => env.K.put('k', 'done'));
             return 'ok'",
            other = mock.url("/other"),
            late = mock.url("/gate/late"),
        );
        let tool = json!({ "name": "tool", "bindings": ["KV:K"], "hosts": [mock.host], "execute": execute });
        world.owner.deploy(tool).await.expect(201);
        let other = world.owner.start_call("tool?other=1");
        mock.until_asked("/other", 1).await;
        world.owner.call("tool").await.ok();
        mock.open("late");
        other.await.unwrap().ok();
        world.until_idle().await;
        assert_eq!(world.owner.call("tool?read=1").await.ok(), "done");
    }
}
