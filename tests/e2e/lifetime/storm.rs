//! Hang-ups, timeouts, redeploys and restarts in a seeded order, over capabilities that cache promises.
//!
//! Each caches one promise for every gate. A step disturbs calls while their gate is shut. Once it is
//! open, the very next call must be answered from the same cache entry.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::*;

const SETTINGS: &str =
    "local: { slots: 4 }\nbreaker: { consecutive_failures: 1000, min_calls: 1000 }";

const PRELUDE: &str = "
    const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
    const get = (kind = 'gate') => fetch(`$URL/${kind}/${input.gate}`).then((r) => r.text());
    const cache = globalThis.cache ??= {};
    const cached = (make) => cache[input.gate] ??= make().catch((error) => { delete cache[input.gate]; throw error; });";

/// Each waits for its gate through a promise, or a queue, that other calls share.
const SHAPES: [(&str, &str); 8] = [
    ("request", "await cached(get)"),
    ("body", "await cached(() => get('drip'))"),
    ("dependency", "await cached(() => deps.leaf(input))"),
    ("stored", "await cached(async () => { await env.K.put('k', await get()); return env.K.get('k'); })"),
    (
        "retried",
        "await Promise.race([sleep(1e6), cached(() => get().catch(() => sleep(200).then(() => get())))])",
    ),
    (
        "queued",
        "const turn = (globalThis.tail ?? sleep(0)).then(() => get());
         globalThis.tail = turn.catch(() => {}).then(() => sleep(20));
         await turn",
    ),
    (
        "locked",
        "const waiting = globalThis.waiting ??= [];
         await new Promise((go) => { if (waiting.push(go) === 1) go(); });
         try { await get(); } finally { setTimeout(() => { waiting.shift(); waiting[0]?.(); }, 20); }",
    ),
    (
        "streamed",
        "const token = cached(get);
         return new Response(new ReadableStream({ async start(out) { await token; out.enqueue(new TextEncoder().encode('done')); out.close(); } }))",
    ),
];

#[derive(Clone, Copy, Debug)]
enum Mishap {
    HangUp,
    Timeout,
    Redeploy,
    Restart,
    SandboxKilled,
}

async fn deploy(world: &World, mock: &Mock, (name, body): (&str, &str), step: usize) {
    let execute =
        format!("{PRELUDE}\n{body}; return 'done' // {step}").replace("$URL", &mock.url(""));
    let requires = if name == "leaf" { vec![] } else { vec!["leaf"] };
    let tool = json!({
        "name": name, "execute": execute, "timeout": 2,
        "hosts": [mock.host], "bindings": ["KV:K"], "requires": requires,
    });
    world.owner.deploy(tool).await.expect(201);
}

async fn check(seed: u64) {
    use Mishap::*;
    let (mut world, mock) = (World::start(SETTINGS).await, Mock::start().await);
    for shape in [("leaf", "await cached(get)")].into_iter().chain(SHAPES) {
        deploy(&world, &mock, shape, 0).await;
    }
    let mut random = StdRng::seed_from_u64(seed);
    for step in 1..=24 {
        let shape @ (name, _) = SHAPES[random.random_range(0..SHAPES.len())];
        let mishaps = [HangUp, HangUp, HangUp, Timeout, Redeploy, Restart, SandboxKilled];
        let mishap = mishaps[random.random_range(0..mishaps.len())];
        let (gate, path) = (format!("g{step}"), format!("{name}?gate=g{step}"));
        let start = |_| {
            let request = world.owner.request(Method::GET, &format!("/run/{path}"));
            tokio::spawn(async { request.send().await?.text().await })
        };
        let mut calls: Vec<_> = (0..random.random_range(1..5)).map(start).collect();
        let is_asked = |request: &Value| request["path"].as_str().unwrap().ends_with(&gate);
        eventually("a call is at its gate", async || mock.requests().iter().any(is_asked)).await;

        let staying = calls.split_off(random.random_range(1..=calls.len()));
        match mishap {
            HangUp | Restart => calls.iter().for_each(|call| call.abort()),
            Timeout => {}
            Redeploy => {
                deploy(&world, &mock, shape, step).await;
                calls.iter().for_each(|call| call.abort());
            }
            SandboxKilled => signal(world.owner.sandbox_pid().await, sysinfo::Signal::Kill),
        }
        for call in calls {
            drop(call.await);
        }
        if staying.is_empty() && random.random() {
            world.until_idle().await;
        }
        mock.open(&gate);
        for call in staying {
            drop(call.await);
        }
        world.until_idle().await;
        if matches!(mishap, Restart) {
            world = world.restart().await;
        }
        let reply = world.owner.call(&path).await;
        let context = format!("seed {seed}, step {step}: {mishap:?} in {name}");
        assert_eq!((reply.status, reply.text.as_str()), (200, "done"), "{context}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_capability_that_caches_a_promise_is_ever_left_wedged() {
    futures_util::future::join_all([1, 2, 3].map(check)).await;
}
