//! What each tool tells a model.

use super::*;

#[tokio::test]
async fn the_example_in_the_description_of_deploy_works() {
    let npm = Npm::start().await;
    npm.publish_folder(&workerd::built_folder().join("node_modules/yaml"));
    let world = World::start(&npm.setting("")).await;
    let list = world.owner.post("/mcp", message("tools/list", json!({}))).await.expect(200);
    let description = list["result"]["tools"][2]["description"].as_str().unwrap();
    let example = description.lines().find(|line| line.starts_with('{')).unwrap();
    let deployed = use_tool(&world.owner, "deploy", next_step(example)).await;
    assert_eq!((deployed.ok().is_empty(), deployed.notes()), (false, String::new()));
    let call = json!({ "capability": "yaml-to-json", "input": { "text": "a: [1, b]" } });
    assert_eq!(use_tool(&world.owner, "invoke", call).await.json(), json!({ "a": [1, "b"] }));
}

#[tokio::test]
async fn arguments_are_taken_as_models_write_them_and_mistakes_are_named() {
    let world = World::start("").await;
    let call = async |tool, arguments| use_tool(&world.owner, tool, arguments).await;
    let quoted = json!({
        "capability": "echo", "execute": "return input", "code": null, "tags": "[\"a\"]", "public": "true",
        "schema": "{\"properties\": {\"n\": {\"default\": 1}}}", "timeout": "5",
    });
    call("deploy", quoted).await.ok();
    assert_eq!(
        call("invoke", json!({ "name": "echo", "input": "{\"m\": 2}" })).await.json(),
        json!({ "m": 2, "n": 1 })
    );
    assert_eq!(call("invoke", json!({ "capability": "echo" })).await.json(), json!({ "n": 1 }));

    assert_has(
        call("invoke", json!({ "capability": "echo", "imput": {} })).await.failed(),
        "Did you mean `input`?",
    );
    assert_has(call("invoke", json!({})).await.failed(), "`capability` is missing");
    assert_has(call("inspect", json!({})).await.failed(), "capability");
    assert_has(
        call("deploy", json!({ "execute": "return 1" })).await.failed(),
        "`name` is missing",
    );
    assert_has(call("search", json!({ "mode": "all" })).await.failed(), "find, explore");
    assert_has(
        call("invoke", json!({ "capability": "echo", "method": "a b" })).await.failed(),
        "`method`",
    );
}

#[tokio::test]
async fn a_mend_that_drops_fields_is_pointed_out_and_any_version_can_be_restored() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let call = async |tool, arguments| use_tool(&alice, tool, arguments).await;
    let named = json!({ "capability": "tool" });
    let first = json!({ "name": "tool", "description": "One", "bindings": ["KV:N"], "execute": "return 1" });
    call("deploy", first.clone()).await.ok();
    assert_has(call("deploy", first).await.ok(), "Nothing changed");
    let bare = call("deploy", json!({ "name": "tool", "execute": "return 2" })).await;
    assert_has(&bare.notes(), "`description`, `bindings`");
    assert_has(call("inspect", named.clone()).await.ok(), r#""versions":[2,1]"#);

    assert_has(call("deploy", json!({ "name": "tool", "restore": 1 })).await.ok(), "version 3");
    assert_has(
        call("deploy", json!({ "name": "tool", "restore": 9 })).await.failed(),
        "no version 9",
    );
    let both = json!({ "name": "tool", "restore": 2, "execute": "return 4" });
    assert_has(call("deploy", both).await.failed(), "`name` alone");

    let undo = next_step(call("remove", named.clone()).await.ok());
    assert_has(call("invoke", named.clone()).await.failed(), "not_found");
    call("deploy", undo).await.ok();
    assert_eq!(call("invoke", named).await.ok(), "1");
}

#[tokio::test]
async fn no_tool_shows_or_touches_anothers_private_capability() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let fails = "console.log('confidential'); throw new Error('no')";
    alice.deploy(json!({ "name": "weather-private", "execute": "return 1" })).await.expect(201);
    alice.deploy(json!({ "name": "weather", "public": true, "execute": fails })).await.expect(201);
    let call = async |tool, name| use_tool(&bob, tool, json!({ "capability": name })).await;

    for tool in ["inspect", "invoke", "logs", "remove"] {
        let told = call(tool, "alice--weather-private").await;
        assert_has(told.failed(), "not_found");
        assert!(!told.notes().contains("private"), "{told:?}");
    }
    for arguments in [json!({}), json!({ "query": "weather private" })] {
        assert_eq!(
            column(&use_tool(&bob, "search", arguments).await.json(), "capability"),
            ["alice--weather"]
        );
    }
    assert_eq!(call("invoke", "weather").await.notes(), "The nearest are: alice--weather.");
    let thrown = call("invoke", "alice--weather").await;
    assert!(!format!("{thrown:?}").contains("confidential"), "{}", thrown.failed());
    assert_has(call("logs", "alice--weather").await.failed(), "forbidden");

    world
        .owner
        .send(Method::PATCH, "/_api/agents/bob", json!({ "invoke_only": true }))
        .await
        .expect(200);
    assert_has(
        use_tool(&bob, "deploy", json!({ "name": "a", "execute": "return 1" })).await.failed(),
        "forbidden",
    );
}

#[tokio::test]
async fn a_deploy_that_needs_a_grant_says_whom_to_ask() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let keyed =
        json!({ "name": "keyed", "bindings": ["SECRET:KEY"], "execute": "return env.KEY.length" });
    let told = use_tool(&alice, "deploy", keyed).await;
    assert_has(told.ok(), "sigil grant approve alice--keyed");
    assert_has(told.ok(), "never in a chat");
    let local = json!({ "name": "local", "hosts": ["127.0.0.1:9"], "execute": "return 1" });
    let told = use_tool(&alice, "deploy", local).await;
    assert!(told.ok().ends_with("`sigil grant approve alice--local`."), "{told:?}");
    let call = async || use_tool(&alice, "invoke", json!({ "capability": "keyed" })).await;
    assert_has(call().await.failed(), "grant_missing");
    let waiting = json!({ "capability": "alice--keyed", "version": 1 });
    world.owner.approve(&waiting, json!({ "KEY": "sesame" })).await.expect(200);
    assert_eq!(call().await.ok(), "6");
}

#[tokio::test]
async fn a_module_is_called_with_a_method_a_path_and_headers_and_can_answer_anything() {
    let world = World::start("").await;
    let code = handler(
        "const { pathname, search } = new URL(request.url);
         const binary = (type) => new Response(new Uint8Array([0x89, 0xff]), { headers: { 'content-type': type } });
         if (pathname == '/picture') return new Response(Uint8Array.fromBase64('R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw=='));
         if (pathname == '/archive') return binary('application/zip');
         if (pathname == '/large') return new Response(new Uint8Array(30000).fill(255));
         if (pathname == '/missing') return new Response('No such page', { status: 404 });
         if (pathname == '/empty') return new Response(null, { status: 204 });
         const header = (name) => request.headers.get(name);
         return Response.json([request.method, pathname + search, header('x-a'), header('authorization'), await request.text()]);",
    );
    world.owner.deploy(json!({ "name": "site", "code": code })).await.expect(201);
    let call = async |mut arguments: Value| {
        arguments["capability"] = "site".into();
        use_tool(&world.owner, "invoke", arguments).await
    };
    assert_eq!(
        call(json!({ "method": "get", "input": {} })).await.json(),
        json!(["GET", "/", null, null, ""])
    );
    let headers = json!({ "X-A": "1", "Content-Type": "text/csv" });
    let put =
        call(json!({ "method": "PUT", "path": "a b?c=é", "headers": headers, "input": "x,y" }))
            .await;
    assert_eq!(put.json(), json!(["PUT", "/a%20b?c=%C3%A9", "1", null, "x,y"]));

    let picture = call(json!({ "path": "/picture" })).await.0;
    assert_eq!(
        picture["content"],
        json!([{ "type": "image", "data": "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==", "mimeType": "image/gif" }])
    );
    let archive = call(json!({ "path": "/archive" })).await;
    assert_eq!(
        (archive.ok(), &*archive.notes()),
        ("The answer is 2 bytes of application/zip, in base64.", "if8=")
    );
    let large = call(json!({ "path": "/large" })).await;
    assert_eq!(large.ok(), "The answer is 30000 bytes of application/octet-stream, in base64.");
    assert_has(&large.notes(), &format!("{}\nCut at byte 256 of 40000", "/".repeat(256)));
    assert_eq!(call(next_step(&large.notes())).await.ok(), "/".repeat(20 << 10));
    let missing = call(json!({ "path": "/missing" })).await;
    assert_eq!(
        (missing.failed(), &*missing.notes()),
        ("No such page", "Its status was 404 Not Found.")
    );
    assert_eq!(call(json!({ "path": "/empty" })).await.ok(), "It returned nothing.");
}

#[tokio::test]
async fn a_stand_in_is_never_passed_off_as_the_answer() {
    let world = World::start("").await;
    let shielded = json!({ "name": "tool", "execute": "throw new Error('no')", "fallback": { "answer": "later" } });
    use_tool(&world.owner, "deploy", shielded).await.ok();
    let told = use_tool(&world.owner, "invoke", json!({ "capability": "tool" })).await;
    assert_has(told.text(), "later");
    assert_has(&told.notes(), "stands in");
}
