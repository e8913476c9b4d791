//! Calls that read a key and then write it take turns. The clock stands still, so no wait ends by time.

use futures_util::{StreamExt, stream};

use super::*;

const COUNT: &str =
    "const n = Number(await env.A.get('n')) + 1; await env.A.put('n', `${n}`); return n";

async fn define(agent: &Caller, name: &str, execute: &str, mock: Option<&Mock>) {
    let hosts: Vec<_> = mock.iter().map(|mock| &mock.host).collect();
    let bindings = ["KV:A", "KV:B"];
    let tool = json!({ "name": name, "bindings": bindings, "hosts": hosts, "execute": execute });
    agent.deploy(tool).await.expect(201);
}

/// Twenty at a time, to each of `names` in turn.
async fn call_many(agent: &Caller, names: &[&str], count: usize) -> Vec<Value> {
    let calls = stream::iter(names.iter().cycle().take(count)).map(|name| agent.call(name));
    soon("the calls end", calls.buffer_unordered(20).map(|it| it.expect(200)).collect()).await
}

#[track_caller]
fn assert_counts_to(answers: &[Value], last: u64) {
    let mut counts: Vec<_> = answers.iter().map(|count| count.as_u64().unwrap()).collect();
    counts.sort();
    assert_eq!(counts, (1..=last).collect::<Vec<_>>());
}

#[tokio::test]
async fn four_hundred_calls_count_to_four_hundred_in_one_capability_or_across_two() {
    let world = World::start("").await;
    for (agent, names) in [("alice", &["count"][..]), ("bob", &["count", "twin"])] {
        let agent = world.agent(agent).await;
        for name in names {
            define(&agent, name, COUNT, None).await;
        }
        assert_counts_to(&call_many(&agent, names, 400).await, 400);
    }
}

#[tokio::test]
async fn keys_that_are_read_in_any_order_or_all_at_once_lose_nothing() {
    let world = World::start("").await;
    let add = "const add = (store, n) => store.put('n', `${Number(n) + 1}`), { A, B } = env;";
    let tools = [
        ("up", "const a = await A.get('n'), b = await B.get('n'); await add(A, a); await add(B, b)"),
        ("down", "const b = await B.get('n'), a = await A.get('n'); await add(B, b); await add(A, a)"),
        ("apart", "await add(B, await B.get('n')); await add(A, await A.get('n'))"),
        (
            "together",
            "const [b, a] = await Promise.all([B.get('n'), A.get(['x', 'n']), A.get('n'), A.list()]);
             await Promise.all([add(A, a.get('n')), add(B, b)])",
        ),
    ];
    for (name, body) in tools {
        define(&world.owner, name, &format!("{add} {body}; return 1"), None).await;
    }
    call_many(&world.owner, &tools.map(|(name, _)| name), 200).await;
    let read = run(&world.owner, "return [await A.get('n'), await B.get('n')]").await;
    assert_eq!(read.expect(200), json!(["200", "200"]));
}

#[tokio::test]
async fn calls_that_wait_for_one_shared_promise_still_take_turns() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let shared = format!(
        "if (input.ask) return globalThis.waiting ?? 0;
         globalThis.waiting = (globalThis.waiting ?? 0) + 1;
         await (globalThis.ready ??= fetch('{}').then((answer) => answer.text())); {COUNT}",
        mock.url("/gate/ready")
    );
    define(&world.owner, "count", &shared, Some(&mock)).await;
    let calls: Vec<_> = (0..100).map(|_| world.owner.start_call("count")).collect();
    eventually("all wait", async || world.owner.call("count?ask=1").await.json == 100).await;
    mock.open("ready");
    let answers = soon("the calls end", futures_util::future::join_all(calls)).await;
    let answers: Vec<_> = answers.into_iter().map(|it| it.unwrap().expect(200)).collect();
    assert_counts_to(&answers, 100);
}

#[tokio::test]
async fn requests_for_one_key_that_are_not_awaited_go_in_order() {
    let world = World::start("").await;
    let body =
        "const all = []; for (let n = 0; n < 50; n++) all.push(A.put('k', `${n}`), A.get('k'));
                return (await Promise.all(all)).filter(Boolean).map(Number)";
    assert_eq!(run(&world.owner, body).await.expect(200), json!((0..50).collect::<Vec<_>>()));
}

#[tokio::test]
async fn a_dependency_can_use_the_key_that_its_parent_has_read() {
    let world = World::start("").await;
    define(&world.owner, "count", COUNT, None).await;
    let execute =
        "await env.A.get('n'); await env.A.put('seen', ''); const first = await deps.count();
                   return [first, (await Promise.all([env.A.get('n'), deps.count()]))[1]]";
    let parent = json!({ "name": "parent", "bindings": ["KV:A"], "requires": ["count"], "execute": execute });
    world.owner.deploy(parent).await.expect(201);
    let answers = call_many(&world.owner, &["parent"], 40).await;
    let counts: Vec<_> = answers.iter().flat_map(|it| it.as_array().unwrap().clone()).collect();
    assert_counts_to(&counts, 80);
}

#[tokio::test]
async fn a_call_that_reads_and_then_waits_for_something_else_holds_nobody_up() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let owner = &world.owner;
    define(owner, "count", COUNT, None).await;
    let (gate, seen) = (mock.url("/gate/slow"), mock.url("/seen"));
    let fetching = format!("await env.A.get('n'); await fetch('{gate}'); await env.A.delete('n')");
    let sleeping = format!(
        "await env.A.get('n'); await Promise.all([fetch('{seen}'), new Promise((it) => setTimeout(it, 1e6))]);
         await env.A.delete('n')"
    );
    define(owner, "fetching", &fetching, Some(&mock)).await;
    define(owner, "sleeping", &sleeping, Some(&mock)).await;
    let (fetching, sleeping) = (owner.start_call("fetching"), owner.start_call("sleeping"));
    mock.until_asked("/gate/slow", 1).await;
    mock.until_asked("/seen", 1).await;

    assert_counts_to(&call_many(owner, &["count"], 20).await, 20);
    assert!(!fetching.is_finished() && !sleeping.is_finished());
}

#[tokio::test]
async fn a_turn_ends_with_its_call_however_that_ends() {
    let (world, mock) = (World::start("local: { cpu_time: 300ms }").await, Mock::start().await);
    let owner = &world.owner;
    define(owner, "count", COUNT, None).await;
    define(owner, "throws", "await env.A.put('n', JSON.parse(await env.A.get('n') + '?'))", None)
        .await;
    define(owner, "spins", "await env.A.get('n'); for (;;); await env.A.delete('n')", None).await;
    owner.call("throws").await.refused(500, "capability_error");
    assert_eq!(soon("the next turn", owner.call("count")).await.json, 1);
    owner.call("spins").await.refused(500, "cpu_limit");
    assert_eq!(soon("the next turn", owner.call("count")).await.json, 2);

    // Its requests follow each other without a break, so it has the key until its fetch is over.
    let execute = format!(
        "await env.A.get('n'); let over; fetch('{}').catch(() => {{}}).then(() => over = true);
         while (!over) await env.A.put('other', '')",
        mock.url("/gate/never")
    );
    world.set("local.cpu_time", json!("30s")).await;
    for (name, timeout, count) in [("left", 30, 3), ("late", 2, 4)] {
        let holder = json!({ "name": name, "bindings": ["KV:A"], "hosts": [mock.host],
                             "timeout": timeout, "execute": execute });
        owner.deploy(holder).await.expect(201);
        let holder = owner.start_call(name);
        mock.until_asked("/gate/never", count - 2).await;
        let waiting = owner.start_call("count");
        match name {
            "left" => holder.abort(),
            _ => assert_eq!(holder.await.unwrap().status, 504),
        }
        assert_eq!(soon("the next turn", waiting).await.unwrap().json, count);
    }
}

#[tokio::test]
async fn a_turn_that_goes_on_too_long_gives_way_and_its_stale_write_is_refused() {
    let (world, mock) = (World::start("local: { cpu_time: 30s }").await, Mock::start().await);
    let owner = &world.owner;
    define(owner, "count", COUNT, None).await;
    let slow = format!(
        "await env.A.get('n'); const told = fetch('{}'); let done; told.then(() => done = true);
         while (!done) await env.A.put('other', ''); await env.A.put('n', 'stale')",
        mock.url("/gate/go")
    );
    define(owner, "slow", &slow, Some(&mock)).await;
    let slow = owner.start_call("slow");
    mock.until_asked("/gate/go", 1).await;
    define(owner, "reader", "return [input, await env.A.get('n')]", None).await;
    assert_eq!(
        soon("code that only reads goes on", owner.call("reader")).await.json[1],
        Value::Null
    );
    let count = owner.start_call("count");
    eventually("the key is given up", async || {
        world.pass(seconds(1));
        count.is_finished()
    })
    .await;
    mock.open("go");
    assert_has(
        slow.await.unwrap().refused(500, "capability_error"),
        "409 Another call has changed",
    );
    assert_eq!((count.await.unwrap().json, owner.call("count").await.json), (json!(1), json!(2)));
}

#[tokio::test]
async fn a_write_that_follows_a_read_passes_no_earlier_request_for_its_key() {
    let world = World::start("").await;
    for read in ["x", "last"] {
        let execute = format!(
            "const read = env.K.get('{read}');
             const writes = Array.from({{ length: 60 }}, (_, n) => env.K.put('k' + n, 'old'));
             writes.push(env.K.put('last', 'old'));
             await read;
             await Promise.all([...writes, env.K.put('last', 'new')]);
             return env.K.get('last')"
        );
        world
            .owner
            .deploy(json!({ "name": "tool", "bindings": ["KV:K"], "execute": execute }))
            .await
            .expect(201);
        assert_eq!(world.owner.call("tool").await.ok(), "new");
    }
}
