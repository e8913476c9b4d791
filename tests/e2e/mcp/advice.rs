//! The mistakes that models make, and what they are told.

use super::*;

/// Deploys `tool` with these fields, and calls it.
async fn try_out(caller: &Caller, mut fields: Value) -> (Told, Told) {
    (fields["name"], fields["description"]) = ("tool".into(), "A tool".into());
    let deployed = use_tool(caller, "deploy", fields).await;
    (deployed, use_tool(caller, "invoke", json!({ "capability": "tool" })).await)
}

#[tokio::test]
async fn code_of_the_wrong_form_is_refused_with_what_to_send_instead() {
    let world = World::start("").await;
    let cases = [
        ("execute", "async function execute(input, deps, env) { return 1 }", "function's body"),
        ("execute", "async function (input) {\n  return 1\n}", "function's body"),
        ("execute", "function (input: { a: number }) { return 1 }", "function's body"),
        ("execute", "// Adds.\ninput => input.a", "function's body"),
        ("execute", "const run = async ({ a = f() }) => a;", "function's body"),
        ("execute", "export default async function (input) { return 1 }", "as `code`"),
        ("execute", "```js\nreturn 1\n```", "take away the ```"),
        ("code", "const a = 1\nreturn a", "as `execute`"),
        ("code", "const a: number = 1\nreturn a", "as `execute`"),
    ];
    for (field, source, advice) in cases {
        let told = use_tool(&world.owner, "deploy", json!({ "name": "tool", field: source })).await;
        assert_has(told.failed(), advice);
    }
    let helped = "function twice(n) { return 2 * n }\nconst three = () => 3\nreturn twice(three())";
    assert_eq!(try_out(&world.owner, json!({ "execute": helped })).await.1.ok(), "6");
}

#[tokio::test]
async fn a_result_that_is_lost_is_pointed_out_to_its_author_alone() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let cases = [
        ("async function main() { return 1 }\nmain()", "null", "`return`"),
        ("return { counts: new Map([['a', 1]]) }", r#"{"counts":{}}"#, "Object.fromEntries"),
    ];
    for (execute, answer, advice) in cases {
        let (_, told) = try_out(&alice, json!({ "execute": execute, "public": true })).await;
        assert_eq!(told.ok(), answer);
        assert_has(&told.notes(), advice);
        let theirs = use_tool(&bob, "invoke", json!({ "capability": "alice--tool" })).await;
        assert_eq!((theirs.ok(), &*theirs.notes()), (answer, ""));
    }
    for fields in [
        json!({ "execute": "return {}" }),
        json!({ "code": handler("return Response.json(null)") }),
    ] {
        assert_eq!(try_out(&alice, fields).await.1.notes(), "");
    }
}

#[tokio::test]
async fn a_dependency_or_binding_that_is_not_listed_is_named() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice.define("add-one", "return input.n + 1").await;
    for name in ["add-one", "alice--add-one"] {
        let execute = "return deps['add-one']({ n: await deps['alice--add-one']({ n: 1 }) })";
        let (deployed, told) =
            try_out(&alice, json!({ "requires": [name], "execute": execute })).await;
        assert_eq!((&*deployed.notes(), told.ok()), ("", "3"));
    }
    let cases = [
        ("execute", "return deps['add-one']()".into(), r#"deps["add-one"], which `requires`"#),
        (
            "execute",
            "const kv = env.NOTES\nreturn kv.get('a')".into(),
            "env.NOTES, which `bindings`",
        ),
        ("code", handler("await env.deps.other()"), r#"deps["other"], which `requires`"#),
        ("code", handler("await env.chat.fetch('/')"), "env.chat, which `bindings`"),
    ];
    for (field, source, named) in cases {
        let (deployed, told) = try_out(&alice, json!({ field: source })).await;
        assert_has(&deployed.notes(), named);
        assert_has(told.failed(), named);
        assert_has(alice.call("tool").await.refused(500, "capability_error"), named);
    }
    let lookalikes =
        "const myenv = {}; return [input.env?.A, myenv.B, input.deps?.map(String), env.N]";
    let (deployed, _) =
        try_out(&alice, json!({ "execute": lookalikes, "bindings": ["KV:N"] })).await;
    assert_eq!(deployed.notes(), "");
}

#[tokio::test]
async fn the_log_comes_with_an_error_only_if_it_says_more() {
    let world = World::start("").await;
    let notes = async |execute: &str| {
        let (_, told) = try_out(&world.owner, json!({ "execute": execute })).await;
        assert_has(told.failed(), "Error: no");
        told.notes()
    };
    assert_eq!(notes("throw new Error('no')").await, "");
    let logged = notes("console.log('before'); throw new Error('no')").await;
    assert!(logged.ends_with("before"), "{logged}");
    assert_has(&notes("function inner() { throw new Error('no') }\ninner()").await, "at inner");
}

#[tokio::test]
async fn a_long_log_loses_its_oldest_entries() {
    let world = World::start("mcp: { result_kb: 1 }").await;
    let execute = "for (let n = 1; n <= 40; n++) console.log(`${n}:`.padEnd(100, '.'))";
    try_out(&world.owner, json!({ "execute": execute })).await;
    let told = use_tool(&world.owner, "logs", json!({ "capability": "tool" })).await;
    let lines: Vec<_> = told.ok().lines().collect();
    assert_has(lines.last().unwrap(), " 40:");
    assert_eq!(told.notes(), format!("Earlier entries that did not fit: {}.", 40 - lines.len()));
}

#[tokio::test]
async fn placeholders_count_as_absent() {
    let world = World::start("").await;
    let call = async |tool, arguments| use_tool(&world.owner, tool, arguments).await;
    let filled = |more: Value| {
        let mut all = json!({
            "name": "tool", "description": "", "execute": "", "code": "", "schema": {}, "tags": [],
            "examples": null, "requires": "[]", "hosts": "", "timeout": 0, "ttl": "0", "restore": 0,
            "type": "normal", "public": false,
        });
        all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        all
    };
    call("deploy", filled(json!({ "execute": "return input" }))).await.ok();
    call("deploy", filled(json!({ "code": handler(""), "restore": null }))).await.ok();
    assert_has(call("deploy", filled(json!({ "restore": 1 }))).await.ok(), "version 3");

    let invoke = json!({
        "capability": "tool", "input": { "a": "", "b": 0 }, "method": "", "path": "", "headers": {},
        "call": "", "offset": 0,
    });
    assert_eq!(call("invoke", invoke).await.json(), json!({ "a": "", "b": 0 }));
    call("inspect", json!({ "capability": "tool", "version": 0 })).await.ok();
    let search = json!({ "query": "tool", "mode": "", "limit": 0, "cursor": "" });
    assert_eq!(call("search", search).await.json()["total"], 1);
}

#[tokio::test]
async fn a_call_that_cannot_be_what_was_meant_runs_nothing() {
    let world = World::start("").await;
    world.owner.define("echo", "console.log('ran'); return [input]").await;
    let call = async |mut arguments: Value| {
        arguments["capability"] = "echo".into();
        use_tool(&world.owner, "invoke", arguments).await
    };
    assert_has(call(json!({ "offset": 20480 })).await.failed(), "`offset` goes with `call`");
    assert_has(call(json!({ "city": "Oslo" })).await.failed(), "go in `input`");
    for input in ["{a: 1}", " {\"a\": 1", "{'a': 1}"] {
        assert_has(
            call(json!({ "input": input })).await.failed(),
            "`input` is a string that is not valid JSON",
        );
    }
    assert_has(call(json!({ "headers": "{a" })).await.failed(), "Send the object itself");
    assert_eq!(world.owner.log("echo").await, "");
    assert_eq!(call(json!({ "input": "plain" })).await.json(), json!(["plain"]));

    let code = handler("return new Response(await request.text())");
    world.owner.deploy(json!({ "name": "echo", "code": code })).await.expect(201);
    for text in ["{{name}}", "{ \"a\":  1 }"] {
        let typed = json!({ "input": text, "headers": { "Content-Type": "text/plain" } });
        assert_eq!(call(typed).await.ok(), text);
    }
}

#[tokio::test]
async fn a_field_that_is_left_out_is_named_and_one_that_is_changed_is_not() {
    let world = World::start("").await;
    let notes = async |fields| try_out(&world.owner, fields).await.0.notes();
    let brief = json!({ "execute": "return 1", "type": "ephemeral", "ttl": 60, "public": true });
    notes(brief.clone()).await;
    assert_has(&notes(json!({ "execute": "return 2" })).await, "`type`, `ttl`, `public`,");
    notes(brief).await;
    assert_eq!(
        notes(json!({ "execute": "return 3", "type": "normal", "public": false })).await,
        ""
    );
}

#[tokio::test]
async fn a_name_or_version_that_is_wrong_leads_to_the_right_one() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let call = async |tool, arguments| use_tool(&alice, tool, arguments).await;
    let slashed = call("deploy", json!({ "name": "alice/primes", "execute": "return 1" })).await;
    assert_has(slashed.failed(), r#"Give only "primes""#);
    alice.define("primes", "return 1").await;
    alice.define("primes", "return 2").await;
    assert_has(
        &call("invoke", json!({ "capability": "alice/primes" })).await.notes(),
        "alice--primes",
    );
    assert_has(
        call("inspect", json!({ "capability": "primes", "version": 7 })).await.failed(),
        "kept are 2, 1.",
    );

    let named = json!({ "capability": "alice--primes" });
    let undo = next_step(call("remove", named.clone()).await.ok());
    for tool in ["invoke", "inspect", "logs", "remove"] {
        assert_eq!(next_step(&call(tool, named.clone()).await.notes()), undo);
        assert_eq!(use_tool(&bob, tool, named.clone()).await.notes(), "");
    }
}

#[tokio::test]
async fn invoke_reads_its_input_by_the_schema_and_other_callers_get_no_such_help() {
    let world = World::start("").await;
    let owner = &world.owner;
    let schema = json!({ "required": ["n"], "properties": {
        "n": { "type": "integer" }, "loud": { "type": "boolean" }, "zip": { "type": "string" },
        "unit": { "type": "string", "default": "m" }, "note": { "type": ["string", "null"] },
        "rows": { "type": "array", "items": { "properties": { "x": { "type": "number" } } } },
    }});
    let echo = handler("return new Response(await request.text())");
    owner
        .deploy(json!({ "name": "body", "schema": schema, "execute": "return input" }))
        .await
        .expect(201);
    owner.deploy(json!({ "name": "module", "schema": schema, "code": echo })).await.expect(201);
    let sent = json!({ "n": "5", "loud": "false", "zip": 12345, "unit": null, "note": null, "rows": r#"[{"x": 1.5}]"# });
    let meant = json!({ "n": 5, "loud": false, "zip": "12345", "note": null, "rows": [{ "x": 1.5 }], "unit": "m" });
    for name in ["body", "module"] {
        let invoke = async |input: &Value| {
            use_tool(owner, "invoke", json!({ "capability": name, "input": input })).await
        };
        assert_eq!(invoke(&sent).await.json(), meant);
        assert_has(invoke(&json!({ "n": "five" })).await.failed(), "Input `n`");
        assert_has(invoke(&json!({ "n": null })).await.failed(), "Input `n`");
        owner.post(&format!("/run/{name}"), sent.clone()).await.refused(400, "invalid_input");
    }
    assert_eq!(
        owner.post("/run/module/other", json!({})).await.ok(),
        "{}",
        "only its root has the schema"
    );
    let spaced = r#"{ "n": 1, "unit": "s" }"#;
    let request =
        owner.request(Method::POST, "/run/module").header("content-type", "application/json");
    assert_eq!(
        Reply::to(request.body(spaced)).await.ok(),
        spaced,
        "a signature over it still holds"
    );
}

#[tokio::test]
async fn a_picture_is_labelled_by_its_bytes_and_other_bytes_are_no_picture() {
    let world = World::start("").await;
    let png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    for (base64, label, kind) in [
        (png, "image/jpeg", json!("image/png")),
        (png, "application/octet-stream", json!("image/png")),
        ("/v7+/g==", "image/png", Value::Null),
        (&png[..12], "image/png", Value::Null),
    ] {
        let execute = format!(
            "return new Response(Uint8Array.fromBase64('{base64}'), {{ headers: {{ 'content-type': '{label}' }} }})"
        );
        let (_, told) = try_out(&world.owner, json!({ "execute": execute })).await;
        assert_eq!(told.0["content"][0]["mimeType"], kind, "{told:?}");
    }
}

#[tokio::test]
async fn the_author_alone_is_told_that_the_old_version_answered_while_the_new_one_waits() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    try_out(&alice, json!({ "execute": "throw new Error('old fault')", "public": true })).await;
    let (_, told) = try_out(
        &alice,
        json!({ "execute": "return 1", "public": true, "bindings": ["SECRET:KEY"] }),
    )
    .await;
    assert_has(told.failed(), "old fault");
    assert_has(
        &told.notes(),
        "This was version 1, since version 2 does not serve yet. alice--tool waits for the owner to approve SECRET:KEY",
    );
    assert_eq!(use_tool(&bob, "invoke", json!({ "capability": "alice--tool" })).await.notes(), "");
}

#[tokio::test]
async fn a_deploy_names_the_pools_and_their_models() {
    let server = ModelServer::start("a");
    server.lists(&["llama3.2", "qwen3"]);
    let world = World::start(&format!(
        "upstreams: {{ a: {{ url: \"{}/v1\" }} }}\npools: {{ default: {{ upstreams: [a] }} }}",
        server.url
    ))
    .await;
    let alice = world.agent("alice").await;
    let (wrong, _) =
        try_out(&alice, json!({ "execute": "return 1", "bindings": ["MODEL:chat"] })).await;
    assert_has(wrong.ok(), "There is no pool chat");
    assert_has(wrong.ok(), "MODEL:default has llama3.2, qwen3");
    let (right, _) =
        try_out(&alice, json!({ "execute": "return 1", "bindings": ["MODEL:default"] })).await;
    assert!(!right.ok().contains("no pool"));
    assert_has(&right.notes(), "MODEL:default has llama3.2, qwen3");
}

#[tokio::test]
async fn an_agents_name_is_no_word_of_its_capabilities() {
    let world = World::start("").await;
    let agent = world.agent("claude-code").await;
    for (name, description) in [("prettify", "Formats code"), ("weather", "Gives a forecast")] {
        agent
            .deploy(json!({ "name": name, "description": description, "execute": "return 1" }))
            .await
            .expect(201);
    }
    let found = use_tool(&agent, "search", json!({ "query": "format code" })).await.json();
    assert_eq!(column(&found, "capability"), ["claude-code--prettify"]);
}
