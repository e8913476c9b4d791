//! Deploy, list, inspect and remove.

use crate::support::*;

#[tokio::test]
async fn an_agent_deploys_calls_lists_inspects_and_removes() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let code = handler("return new Response('hi')");

    let deployed = alice
        .deploy(json!({ "name": "hello", "code": code, "type": "persistent" }))
        .await
        .expect(201);
    assert_eq!(deployed["capability"], "alice--hello");
    assert_eq!(deployed["url"], format!("{}/run/alice--hello", alice.url));
    assert_eq!((&deployed["version"], &deployed["cold_start"]), (&json!(1), &json!(false)));

    world.pass(seconds(1));
    assert_eq!(alice.call("hello").await.ok(), "hi");
    assert_eq!(alice.call("alice--hello").await.ok(), "hi");
    let detail = alice.inspect("hello").await.expect(200);
    assert_eq!((&detail["type"], &detail["code"]), (&json!("persistent"), &json!(code)));
    assert_eq!((&detail["deployed"], &detail["access_count"]), (&json!(true), &json!(2)));
    assert_eq!(detail["last_access"], detail["created_at"].as_i64().unwrap() + 1000);
    assert_eq!(column(&alice.get("/_api/query").await.json, "capability"), ["alice--hello"]);

    assert_eq!(
        alice.act("remove", "hello").await.expect(200),
        json!({ "removed": "alice--hello" })
    );
    alice.call("hello").await.refused(404, "not_found");
    let health = json!({ "backend": "local", "total_slots": 440, "used_slots": 0, "agents": 1, "lru_enabled": true, "eviction_count": 0 });
    assert_eq!(alice.get("/_health").await.expect(200), health);
}

#[tokio::test]
async fn a_capability_without_a_name_is_given_one() {
    let world = World::start("").await;
    let deployed =
        world.owner.deploy(json!({ "name": null, "execute": "return 1" })).await.expect(201);
    let digits = deployed["capability"].as_str().unwrap().strip_prefix("owner--t-").unwrap();
    assert!(digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
}

#[tokio::test]
async fn a_bad_deploy_says_what_is_wrong_and_changes_nothing() {
    let world = World::start("local: { slots: 1 }\nlimits: { code_mb: 1 }").await;
    let alice = world.agent("alice").await;
    alice.define("tool", "return 'good'").await;
    let before = alice.inspect("tool").await.json;

    let cases = [
        (json!({ "name": "a.b:c" }), 400, "invalid_name", "\"a-b-c\""),
        (json!({ "name": "bob--tool" }), 400, "invalid_name", "single hyphens"),
        (json!({ "name": "x".repeat(41) }), 400, "invalid_name", "1 to 40"),
        (json!({ "agent": "bob" }), 403, "forbidden", "for bob"),
        (json!({ "type": "persistant" }), 400, "invalid_request", "`persistent`"),
        (json!({ "descripton": "x" }), 400, "invalid_request", "`description`"),
        (json!({ "tags": "one" }), 400, "invalid_request", "`tags`"),
        (json!({ "ttl": 60 }), 400, "invalid_request", "ephemeral"),
        (json!({ "type": "ephemeral", "ttl": 86_401 }), 400, "invalid_request", "86400"),
        (json!({ "type": "ephemeral", "ttl": 0 }), 400, "invalid_request", "`ttl`"),
        (json!({ "timeout": "11m" }), 400, "invalid_request", "max_timeout"),
        (json!({ "code": handler("") }), 400, "invalid_request", "not both"),
        (json!({ "execute": null }), 400, "invalid_request", "missing"),
        (json!({ "schema": { "type": "strin" } }), 400, "invalid_schema", "/type"),
        (json!({ "bindings": ["KV:a b"] }), 400, "invalid_request", "API_KEY"),
        (json!({ "bindings": ["KV:A", "SECRET:A"] }), 400, "invalid_request", "env.A"),
        (json!({ "hosts": ["http://127.0.0.1"] }), 400, "invalid_request", "host and port"),
        (json!({ "execute": "async (input) => input.a" }), 400, "invalid_code", "function's body"),
        (json!({ "schema": { "allOf": [{ "$ref": "#" }] } }), 400, "invalid_schema", "circle"),
        (json!({ "execute": "return (" }), 400, "invalid_code", "SyntaxError"),
        (json!({ "execute": null, "code": "export default {}" }), 400, "invalid_code", "fetch"),
        (
            json!({ "execute": null, "code": "throw new Error('at start')" }),
            400,
            "invalid_code",
            "at start",
        ),
        (
            json!({ "execute": null, "code": "import 'node:nothing'" }),
            400,
            "invalid_code",
            "node:nothing",
        ),
        (json!({ "execute": format!("//{}", "x".repeat(1 << 20)) }), 413, "too_large", "code_mb"),
    ];
    for (fields, status, code, words) in cases {
        let mut request = json!({ "name": "tool", "execute": "return 'bad'" });
        request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let reply = alice.deploy(request).await;
        assert!(reply.refused(status, code).contains(words), "{}", reply.text);
    }
    assert_eq!(alice.inspect("tool").await.json, before);
    assert_eq!(alice.get("/_api/query").await.json["total"], 1);
    assert_eq!(world.paging("eviction").await, [""; 0]);
    assert_eq!(alice.call("tool").await.ok(), "good");
}

#[tokio::test]
async fn a_body_that_is_not_a_json_object_is_refused() {
    let world = World::start("limits: { body_mb: 1 }").await;
    let cases = [
        (b"{\"name\": ".to_vec(), 400, "invalid_json", "line 1"),
        (vec![], 400, "invalid_json", "empty"),
        (vec![0xC3, 0x28], 400, "invalid_json", "UTF-8"),
        (b"[]".to_vec(), 400, "invalid_request", "object"),
        (vec![b'['; 100_000], 400, "invalid_json", "128"),
        (vec![b' '; 8 << 20], 413, "too_large", "limits.body_mb"),
    ];
    for (body, status, code, words) in cases {
        let reply = Reply::to(world.owner.request(Method::POST, "/_api/deploy").body(body)).await;
        assert!(reply.refused(status, code).contains(words), "{}", reply.text);
    }
}

#[tokio::test]
async fn an_error_in_the_code_has_the_authors_own_line() {
    let world = World::start("").await;
    for field in ["code", "execute"] {
        let reply = world
            .owner
            .deploy(json!({ "name": "tool", field: "const a = 1;\nconst b = ;\n" }))
            .await;
        reply.refused(400, "invalid_code");
        assert_eq!(
            (&reply.json["line"], &reply.json["column"]),
            (&json!(2), &json!(11)),
            "{field}"
        );
    }
}

#[tokio::test]
async fn only_an_agents_successful_deploys_start_its_cooldown() {
    let world = World::start("agents: { deploy_cooldown: 5s }").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    alice.deploy(json!({ "name": "a", "execute": "(" })).await.expect(400);
    alice.define("a", "return 1").await;

    world.pass(seconds(2));
    let early = alice.deploy(json!({ "name": "b", "execute": "return 2" })).await;
    early.refused(429, "deploy_cooldown");
    assert_eq!((early.header("retry-after"), &early.json["retry_after"]), (Some("3"), &json!(3)));
    assert_eq!(alice.define("a", "return 1").await["status"], "unchanged");
    bob.define("a", "return 1").await;
    for name in ["c", "d"] {
        world
            .owner
            .deploy(json!({ "name": name, "agent": "alice", "execute": "return 3" }))
            .await
            .expect(201);
    }

    world.pass(seconds(3));
    alice.define("b", "return 2").await;
    assert_eq!(alice.get("/_api/query").await.json["total"], 4);
}

#[tokio::test]
async fn the_list_is_newest_first_and_pages_without_repeats() {
    let world = World::start("local: { slots: 2 }").await;
    let owner = &world.owner;
    for (name, kind) in [("a", "normal"), ("b", "persistent"), ("c", "normal")] {
        owner
            .deploy(json!({ "name": name, "type": kind, "execute": "return 1" }))
            .await
            .expect(201);
        world.pass(seconds(1));
    }
    let names = async |query: &str| {
        column(&owner.get(&format!("/_api/query?{query}")).await.expect(200), "capability")
    };
    assert_eq!(names("type=normal").await, ["owner--c", "owner--a"]);
    assert_eq!(names("deployed=false").await, ["owner--a"]);
    assert_eq!(names("agent=alice").await, [""; 0]);

    let first = owner.get("/_api/query?limit=2").await.json;
    assert_eq!(column(&first, "capability"), ["owner--c", "owner--b"]);
    owner.define("d", "return 1").await;
    assert_eq!(
        names(&format!("cursor={}", first["next_cursor"].as_str().unwrap())).await,
        ["owner--a"]
    );
    for query in ["limit=x", "cursor=x", "type=x"] {
        owner.get(&format!("/_api/query?{query}")).await.refused(400, "invalid_request");
    }
}

#[tokio::test]
async fn changes_arrive_as_events() {
    let world = World::start("").await;
    let mut stream = world.owner.request(Method::GET, "/_api/events").send().await.unwrap();
    world.owner.define("tool", "return 1").await;
    world.owner.act("evict", "tool").await.expect(200);

    let mut text = String::new();
    while !text.contains("manual") {
        text += str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap();
    }
    let events = text
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    let kinds: Vec<_> = events.map(|event| event["event"].clone()).collect();
    assert_eq!(kinds, ["sync", "capability", "paging", "paging"]);
}

#[tokio::test]
async fn an_agent_whose_code_is_slow_to_fail_holds_up_nobody_else() {
    let world = World::start("local: { timeout: 10m }").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let stuck = json!({ "code": "await new Promise((wake) => setTimeout(wake, 1e6))" });
    let deploy =
        || tokio::spawn(Reply::to(alice.request(Method::POST, "/_api/deploy").json(&stuck)));

    // Her line is full once one is turned away.
    let (first, ..) = futures_util::future::select_all((0..129).map(|_| deploy())).await;
    first.unwrap().refused(429, "quota_exceeded");
    bob.define("tool", "return 1").await;
}

#[tokio::test]
async fn what_is_unsupported_is_refused_at_deploy_by_name() {
    let world = World::start("").await;
    for (code, name) in [
        ("export default { fetch: (it) => WebAssembly.compile(it.body) }", "`WebAssembly`"),
        ("export default { fetch() {}, queue() {} }", "`queue`"),
        ("import { env } from 'cloudflare:workers'; env.A", "cloudflare:workers"),
        ("require('child_process').execSync('ls')", "child_process"),
        ("export default { fetch: () => caches.default.match('/') }", "KV: binding"),
        ("const names = new Intl.DateTimeFormat('zh-u-ca-chinese')", "calendar \"chinese\""),
        (&format!("let a: 1 = {}", "[".repeat(4 << 20)), "could not be read as TypeScript"),
    ] {
        let refusal = world.owner.deploy(json!({ "name": "tool", "code": code })).await;
        assert!(refusal.refused(400, "invalid_code").contains(name), "{name}");
    }
    world
        .owner
        .define("tool", "return typeof WebAssembly === 'object' && WebAssembly.Module")
        .await;
    assert_eq!(world.owner.call("tool").await.ok(), "false");
}

#[tokio::test]
async fn a_deploy_that_leaves_out_what_the_last_version_had_says_so() {
    let world = World::start("").await;
    let message = async |request| world.owner.deploy(request).await.expect(201)["message"].take();
    let whole = json!({ "name": "tool", "execute": "return 1", "bindings": ["KV:S"], "hosts": ["nas.test:80"] });
    assert_eq!(message(whole.clone()).await, json!(null));
    assert_eq!(
        message(json!({ "name": "tool", "execute": "return 2" })).await,
        "This deploy left out what version 1 had: `bindings` (KV:S) and `hosts` (nas.test:80). If the code needs them, deploy it again with them."
    );
    message(whole).await;
    let on_purpose = json!({ "name": "tool", "execute": "return 3", "bindings": [], "hosts": [] });
    assert_eq!(message(on_purpose).await, json!(null));
}
