//! The official Python client, in both eras of the protocol, runs the whole loop.

use super::*;

const ERAS: [(&str, &str); 2] = [("auto", "2026-07-28"), ("legacy", "2025-11-25")];

async fn search_write_call_and_mend(mut client: Dialogue, revision: &str) {
    assert_eq!(client.hear().await, json!({ "revision": revision, "tools": TOOLS }));
    let mut call = async |tool: &str, arguments: Value| {
        Told(client.ask(json!({ "name": tool, "arguments": arguments })).await)
    };
    let wish = json!({ "query": "averaging some numbers" });
    let nothing = call("search", wish.clone()).await;
    assert_eq!(nothing.json()["total"], 0);
    assert_has(&nothing.notes(), "`deploy`");

    let schema =
        json!({ "properties": { "numbers": { "type": "array" } }, "required": ["numbers"] });
    let draft = |execute: &str| json!({ "name": "mean", "description": "The average of a list", "schema": schema, "execute": execute });
    let unparsed = call("deploy", draft("const all = input.numbers\nreturn all.length +* 2")).await;
    assert_has(unparsed.failed(), "line 2");
    assert_eq!(unparsed.notes(), "Line 2: return all.length +* 2");
    let faulty = "console.log('got', input.numbers.length)\nreturn input.values.length";
    assert_has(call("deploy", draft(faulty)).await.ok(), "alice--mean, version 1");

    let sum = json!({ "capability": "mean", "input": { "numbers": [1, 2, 6] } });
    let thrown = call("invoke", sum.clone()).await;
    assert_has(thrown.failed(), "TypeError");
    assert_has(thrown.text(), "line 2");
    assert_has(&thrown.notes(), "got 3");
    assert_has(
        call("logs", json!({ "capability": "mean" })).await.ok(),
        "v1 error: Uncaught TypeError",
    );
    assert!(call("inspect", json!({ "capability": "mean" })).await.ok().ends_with(faulty));

    let mended = "return input.numbers.reduce((a, b) => a + b) / input.numbers.length";
    assert_has(call("deploy", draft(mended)).await.ok(), "version 2");
    assert_eq!(call("invoke", sum).await.ok(), "3");
    let found = call("search", wish.clone()).await.json();
    assert_eq!(column(&found, "capability"), ["alice--mean"]);
    assert_eq!(column(&found, "schema"), [schema]);

    call("remove", json!({ "capability": "mean" })).await.ok();
    assert_eq!(call("search", wish).await.json()["total"], 0);
    client.finish().await;
}

#[tokio::test]
async fn over_http() {
    for (mode, revision) in ERAS {
        let world = World::start("").await;
        let alice = world.agent("alice").await;
        let mut python = python("use_mcp.py");
        python.args([mode, &format!("{}/mcp", alice.url)]).env("SIGIL_TOKEN", &alice.token);
        search_write_call_and_mend(Dialogue::with(python.spawn().unwrap()), revision).await;
    }
}

#[tokio::test]
async fn over_stdio() {
    for (mode, revision) in ERAS {
        let sigil = Program::new("");
        let _server = sigil.serve().await;
        sigil.run("connect other --agent alice --yes").await.exits(0);
        let mut python = python("use_mcp.py");
        python.args([mode, SIGIL, "mcp", "--agent", "alice", "--no-start"]);
        python.env("SIGIL_HOME", sigil.path(""));
        search_write_call_and_mend(Dialogue::with(python.spawn().unwrap()), revision).await;
    }
}
