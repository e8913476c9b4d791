//! What callers see, which is the same on every backend.
//!
//! With `SIGIL_LIVE_ACCOUNT_ID` and `SIGIL_LIVE_TOKEN` set, it runs on that real account and not on
//! the double. Each case removes what it has made there.

use super::site::Site;
use crate::support::cloudflare::{ACCOUNT_ID, TOKEN};
use crate::support::*;

macro_rules! contract {
    ($($case:ident),* $(,)?) => {
        contract!(@backend local "local" $($case)*);
        contract!(@backend worker_pool "worker-pool" $($case)*);
        contract!(@backend platform "platform" $($case)*);
        contract!(@backend dynamic "dynamic" $($case)*);
    };
    (@backend $module:ident $backend:literal $($case:ident)*) => {
        mod $module {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $case() {
                super::check($backend, super::$case).await;
            }
        )*}
    };
}

contract!(
    a_capability_is_deployed_called_replaced_and_removed,
    a_module_sees_the_request_and_streams_its_answer,
    execute_gets_checked_input,
    dependencies_are_called_and_followed,
    secrets_arrive_change_and_stay_out_of_logs,
    kv_belongs_to_the_agent,
    writes_that_were_not_awaited_are_finished,
    failures_are_placed_logged_and_counted,
    typescript_runs_and_is_kept_as_written,
    slots_are_paged_unless_there_is_no_limit,
);

async fn check(backend: &str, case: impl AsyncFnOnce(&World)) {
    if backend == "local" {
        return case(&World::start("").await).await;
    }
    let live =
        std::env::var("SIGIL_LIVE_ACCOUNT_ID").ok().zip(std::env::var("SIGIL_LIVE_TOKEN").ok());
    let (world, double) = match &live {
        Some(_) => (World::start("").await, None),
        None => {
            let Site { world, cf } = Site::bare("", "").await;
            cf.set(json!({ "propagation": 2, "api_lag": 1 })).await;
            (world, Some(cf))
        }
    };
    let (account_id, token) = live.unwrap_or((ACCOUNT_ID.into(), TOKEN.into()));
    world.owner.connect(&token, &account_id).await.expect(200);
    world.owner.switch_to(backend).await;
    assert_eq!(world.owner.health().await["backend"], backend);

    let run = std::panic::AssertUnwindSafe(case(&world));
    let outcome = futures_util::FutureExt::catch_unwind(run).await;

    world.owner.switch_to("local").await;
    let report = world.owner.clean_up().await;
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    assert_eq!(report["kept"], json!([]));
    if let Some(cf) = double {
        let state = cf.state().await;
        assert_eq!([&state["scripts"], &state["namespaces"], &state["kv"]], [&json!([]); 3]);
    }
}

async fn a_capability_is_deployed_called_replaced_and_removed(world: &World) {
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let deployed = alice.define("greet", "return 'one'").await;
    assert_eq!((&deployed["version"], &deployed["deployed"]), (&json!(1), &json!(true)));
    assert_eq!(alice.call("greet").await.ok(), "one");
    bob.call("alice--greet").await.refused(404, "not_found");

    alice
        .deploy(json!({ "name": "greet", "execute": "return 'two'", "public": true }))
        .await
        .expect(201);
    assert_eq!(bob.call("alice--greet").await.ok(), "two");

    let broken =
        alice.deploy(json!({ "name": "greet", "execute": "const a = 1;\nreturn a +;" })).await;
    broken.refused(400, "invalid_code");
    assert_eq!(broken.json["line"], 2);
    assert_eq!(alice.call("greet").await.ok(), "two");
    assert_eq!(alice.inspect("greet").await.expect(200)["access_count"], 3);
    assert_eq!(column(&bob.get("/_api/query").await.expect(200), "capability"), ["alice--greet"]);

    alice.post("/_api/restore", json!({ "capability": "greet", "version": 1 })).await.expect(201);
    assert_eq!(alice.call("greet").await.ok(), "one");
    alice.act("remove", "greet").await.expect(200);
    alice.call("greet").await.refused(404, "not_found");
}

async fn a_module_sees_the_request_and_streams_its_answer(world: &World) {
    let alice = world.agent("alice").await;
    let code = handler(
        "const url = new URL(request.url);
         if (url.pathname === '/stream') {
             const parts = ['a', 'b', 'c'].map((part) => new TextEncoder().encode(part));
             return new Response(new ReadableStream({ pull(to) { parts.length ? to.enqueue(parts.shift()) : to.close(); } }));
         }
         if (url.pathname === '/echo') return new Response(request.body);
         if (url.pathname === '/away') return Response.redirect(new URL('/here', url).href, 302);
         const seen = ['authorization', 'x-custom', 'x-sigil-caller', 'x-request-id', 'x-sigil-pass'].map((name) => request.headers.get(name));
         return Response.json([request.method, url.pathname + url.search, await request.text(), ...seen],
             { status: 418, headers: { 'x-made': 'here', 'x-sigil-cold-start': 'forged' } });",
    );
    alice.deploy(json!({ "name": "mirror", "code": code })).await.expect(201);

    let request = alice.request(Method::PUT, "/run/mirror/a/b?c=d").header("x-custom", "e");
    let reply = Reply::to(request.header("x-request-id", "r1").body("héllo")).await;
    assert_eq!((reply.header("x-made"), reply.header("x-sigil-cold-start")), (Some("here"), None));
    assert_eq!(
        reply.expect(418),
        json!(["PUT", "/a/b?c=d", "héllo", null, "e", "alice", "r1", null])
    );

    assert_eq!(alice.call("mirror/stream").await.ok(), "abc");
    assert_eq!(alice.call("mirror/away").await.header("location"), Some("/run/alice--mirror/here"));
    for length in [200_000, 3_000_000] {
        let body = "0123456789".repeat(length / 10);
        let echo =
            Reply::to(alice.request(Method::POST, "/run/mirror/echo").body(body.clone())).await;
        assert!(echo.ok() == body, "{length} bytes");
    }
}

async fn execute_gets_checked_input(world: &World) {
    let schema = json!({
        "type": "object",
        "properties": { "a-b": { "type": "string", "default": "x" }, "i": { "type": "integer" } },
        "required": ["i"],
    });
    let request = json!({ "name": "typed", "schema": schema, "execute": "return [input['a-b'], input.i + 1]" });
    world.owner.deploy(request).await.expect(201);
    assert_eq!(world.owner.call("typed?i=2").await.expect(200), json!(["x", 3]));
    assert_eq!(
        world.owner.post("/run/typed", json!({ "i": 5, "a-b": "y" })).await.expect(200),
        json!(["y", 6])
    );
    let refusal = world.owner.call("typed?i=abc").await;
    refusal.refused(400, "invalid_input");
    assert_eq!(refusal.json["field"], "i");
}

async fn dependencies_are_called_and_followed(world: &World) {
    let alice = world.agent("alice").await;
    let schema =
        json!({ "type": "object", "properties": { "n": { "type": "number", "default": 4 } } });
    let leaf = |execute: &str| json!({ "name": "leaf", "schema": schema, "execute": execute });
    alice.deploy(leaf("console.log('in the leaf'); return { n: input.n * 2 }")).await.expect(201);
    let middle = "return (await deps['alice--leaf'](input)).n + Object.keys(deps).length";
    alice
        .deploy(json!({ "name": "middle", "requires": ["leaf"], "execute": middle }))
        .await
        .expect(201);
    let top = "try { return [await deps.middle(input)] } catch (error) { return `caught ${error.message}` }";
    alice
        .deploy(json!({ "name": "top", "requires": ["middle"], "execute": top }))
        .await
        .expect(201);

    assert_eq!(alice.call("top").await.expect(200), json!([9]));
    assert_eq!(alice.log("leaf").await, "in the leaf\n");
    assert_eq!(alice.inspect("leaf").await.expect(200)["access_count"], 1);
    assert!(alice.post("/run/top", json!({ "n": "many" })).await.ok().starts_with("caught"));

    alice.deploy(leaf("return { n: input.n * 10 }")).await.expect(201);
    assert_eq!(alice.call("top").await.expect(200), json!([41]));

    let removal = json!({ "capability": "leaf", "force": true });
    alice.send(Method::DELETE, "/_api/remove", removal).await.expect(200);
    let answer = alice.call("top").await.ok();
    assert!(answer.starts_with("caught") && answer.contains("alice--leaf"), "{answer}");
}

async fn secrets_arrive_change_and_stay_out_of_logs(world: &World) {
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let execute =
        "console.warn('key', env.KEY); if (input.fail) throw new Error(env.KEY); return env.KEY";
    let waiting = alice
        .deploy(json!({ "name": "keyed", "bindings": ["SECRET:KEY"], "execute": execute }))
        .await
        .json;
    alice.call("keyed").await.refused(403, "grant_missing");
    owner.approve(&waiting, json!({ "KEY": "first-value" })).await.expect(200);
    assert_eq!(alice.call("keyed").await.ok(), "first-value");

    owner.set_secret("KEY", "second-value").await.expect(200);
    assert_eq!(alice.call("keyed").await.ok(), "second-value");
    let failure = alice.call("keyed?fail=1").await;
    assert!(failure.refused(500, "capability_error").contains("[secret KEY]"));
    let log = alice.log("keyed").await;
    assert!(log.contains("key [secret KEY]") && !log.contains("-value"), "{log}");

    let revocation = json!({ "capability": "alice--keyed", "grant": "SECRET:KEY" });
    owner.post("/_api/grants/revoke", revocation).await.expect(200);
    alice.call("keyed").await.refused(403, "grant_missing");
}

async fn kv_belongs_to_the_agent(world: &World) {
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let with_store =
        |name, execute| json!({ "name": name, "bindings": ["KV:NOTES"], "execute": execute });
    let read = "return [await env.NOTES.get('a', 'json'), (await env.NOTES.list()).keys.map((key) => key.name)]";
    alice
        .deploy(with_store("write", "await env.NOTES.put('a', JSON.stringify(input)); return 'ok'"))
        .await
        .expect(201);
    alice.deploy(with_store("read", read)).await.expect(201);
    bob.deploy(with_store("read", read)).await.expect(201);

    alice.post("/run/write", json!({ "b": 1 })).await.ok();
    // Cloudflare takes up to a minute to show a write.
    eventually("the write shows", async || {
        alice.call("read").await.json == json!([{ "b": 1 }, ["a"]])
    })
    .await;
    assert_eq!(bob.call("read").await.expect(200), json!([null, []]));

    world.owner.send(Method::DELETE, "/_api/agents/alice?force=true", json!({})).await.expect(200);
    let next_alice = world.agent("alice").await;
    next_alice.deploy(with_store("read", read)).await.expect(201);
    assert_eq!(next_alice.call("read").await.expect(200), json!([null, []]));
}

async fn writes_that_were_not_awaited_are_finished(world: &World) {
    let execute = "if (input.look) return (await env.K.list()).keys.length;
                   env.K.put('a', '').then(() => env.K.get('a')).then(() => env.K.put('b', ''));
                   env.K.put('refused', '', { expirationTtl: 1 });
                   return 'saved'";
    let tool = json!({ "name": "hasty", "bindings": ["KV:K"], "execute": execute });
    world.owner.deploy(tool).await.expect(201);
    assert_eq!(world.owner.call("hasty").await.ok(), "saved");
    eventually("both are written", async || world.owner.call("hasty?look=1").await.ok() == "2")
        .await;
    eventually("the failure is logged", async || world.owner.log("hasty").await.contains("KV PUT"))
        .await;
}

async fn failures_are_placed_logged_and_counted(world: &World) {
    let owner = &world.owner;
    owner.define("flaky", "console.log('before');\nthrow new TypeError('no good')").await;
    let failure =
        Reply::to(owner.request(Method::GET, "/run/flaky").header("x-request-id", "r7")).await;
    assert!(failure.refused(500, "capability_error").contains("TypeError: no good"));
    assert_eq!(failure.json["line"], 2);
    let log = owner.get("/_api/logs/flaky?request_id=r7").await.expect(200);
    assert_eq!(column(&log, "level"), ["info", "error"]);

    for _ in 0..4 {
        owner.call("flaky").await.refused(500, "capability_error");
    }
    owner.call("flaky").await.refused(503, "breaker_open");
    owner.define("flaky", "return 'mended'").await;
    assert_eq!(owner.call("flaky").await.ok(), "mended");

    let slow = "await new Promise((resolve) => setTimeout(resolve, 20000))";
    owner.deploy(json!({ "name": "slow", "timeout": "300ms", "execute": slow })).await.expect(201);
    owner.call("slow").await.refused(504, "timeout");
}

async fn typescript_runs_and_is_kept_as_written(world: &World) {
    let owner = &world.owner;
    let code = "enum Word { Hello = 'hello' }\n\
                export default { fetch: (): Response => new Response(Word.Hello) } satisfies object";
    owner.deploy(json!({ "name": "typed", "code": code })).await.expect(201);
    assert_eq!(owner.call("typed").await.ok(), "hello");
    assert_eq!(owner.inspect("typed").await.json["code"], code);

    owner.define("typed", "interface A {\n  a: 1\n}\nthrow new Error('no' as string)").await;
    let failure = owner.call("typed").await;
    failure.refused(500, "capability_error");
    assert_eq!(failure.json["line"], 4);

    let refusal = owner.deploy(json!({ "name": "typed", "execute": "let a: 1\nlet b: = 2" })).await;
    refusal.refused(400, "invalid_code");
    assert_eq!((&refusal.json["line"], &refusal.json["column"]), (&json!(2), &json!(8)));

    owner.post("/_api/restore", json!({ "capability": "typed", "version": 1 })).await.expect(201);
    assert_eq!(owner.call("typed").await.ok(), "hello");
}

async fn slots_are_paged_unless_there_is_no_limit(world: &World) {
    let owner = &world.owner;
    owner.define("tool", "return 'here'").await;
    let health = owner.health().await;
    assert_eq!(health["used_slots"], 1);
    if health["backend"] == "platform" {
        assert_eq!((&health["total_slots"], &health["lru_enabled"]), (&Value::Null, &json!(false)));
        owner.act("evict", "tool").await.refused(409, "no_lru");
        owner.act("warm", "tool").await.refused(409, "no_lru");
        return;
    }
    assert_eq!(health["lru_enabled"], true);
    owner.act("evict", "tool").await.expect(200);
    assert_eq!(owner.inspect("tool").await.expect(200)["deployed"], false);

    let calls: Vec<_> = (0..20).map(|_| owner.start_call("tool")).collect();
    let replies = futures_util::future::try_join_all(calls).await.unwrap();
    assert!(replies.iter().any(Reply::was_cold));
    assert!(replies.into_iter().all(|reply| reply.ok() == "here"));
    assert_eq!(world.paging("page_in").await, ["tool deploy", "tool call"]);
    assert!(!owner.call("tool").await.was_cold());
}
