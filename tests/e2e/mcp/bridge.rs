//! `sigil mcp`, while the app comes and goes.

use super::*;

/// With no desktop, so that a bridge starts `sigil serve`.
pub fn headless(settings: &str) -> Program {
    let mut sigil = Program::new(settings);
    // Empty, since the bridge would take a missing one from this process.
    sigil.env.extend(["DISPLAY", "WAYLAND_DISPLAY"].map(|name| (name, String::new())));
    sigil
}

pub async fn open(sigil: &Program, arguments: &str) -> Dialogue {
    let mut bridge = Dialogue::with(sigil.spawn(arguments));
    let client = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    bridge.ask(message("initialize", hello)).await;
    bridge.say(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
    assert_eq!(tool_names(&bridge.ask(message("tools/list", json!({}))).await["result"]), TOOLS);
    bridge
}

pub async fn call(bridge: &mut Dialogue, tool: &str, arguments: Value) -> Told {
    Told(bridge.ask(tool_call(tool, arguments)).await["result"].take())
}

/// Returns once the app is running a call that will not end.
pub async fn start_endless_call(bridge: &mut Dialogue, owner: &Caller) {
    let execute = "console.log('begun'); await scheduler.wait(590_000)";
    call(bridge, "deploy", json!({ "name": "slow", "execute": execute, "timeout": 600 }))
        .await
        .ok();
    bridge.say(tool_call("invoke", json!({ "capability": "slow" }))).await;
    eventually("it runs", async || owner.log("alice--slow").await.contains("begun")).await;
}

#[tokio::test]
async fn a_line_that_cannot_be_read_is_answered_and_the_talk_goes_on() {
    let sigil = headless("");
    let mut bridge = open(&sigil, "mcp --agent alice --no-start").await;
    let holding = |value: &str| {
        format!(r#"{{"method":"ping","params":{{"a":{value}}},"jsonrpc":"2.0","id":"last"}}"#)
    };
    let cases = [
        ("{bad".to_owned(), Value::Null, -32700),
        (holding(r#""\ud83d""#), "last".into(), -32700),
        (holding(&["[".repeat(100_000), "]".repeat(100_000)].concat()), "last".into(), -32700),
        (holding(&format!("\"{}\"", "x".repeat(17 << 20))), Value::Null, -32600),
        (json!([message("ping", json!({}))]).to_string(), Value::Null, -32600),
    ];
    for (line, id, code) in cases {
        let answer = bridge.ask(line).await;
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
        bridge.say(" \r").await;
        assert_eq!(bridge.ask(holding("1")).await["result"], json!({}));
    }
    bridge.process.stdin.as_mut().unwrap().write_all(b"\"\xff\"\n").await.unwrap();
    assert_eq!(bridge.hear().await["error"]["code"], -32700);
    bridge.finish().await;
}

#[tokio::test]
async fn it_ends_with_its_input_although_a_call_is_running() {
    let sigil = headless("");
    let server = sigil.serve().await;
    sigil.run("connect other --agent alice --yes").await.exits(0);
    let mut bridge = open(&sigil, "mcp --agent alice --no-start").await;
    start_endless_call(&mut bridge, &server.owner).await;
    drop(bridge.process.stdin.take());
    assert_eq!(soon("it ends", bridge.lines.next_line()).await.unwrap(), None);
    bridge.finish().await;
}

#[tokio::test]
async fn it_follows_the_app_to_another_port_and_its_agent_to_another_token() {
    let sigil = headless("");
    let server = sigil.serve().await;
    sigil.run("connect other --agent alice --yes").await.exits(0);
    let mut bridge = open(&sigil, "mcp --agent alice --no-start").await;
    call(&mut bridge, "deploy", json!({ "name": "tool", "execute": "return 7" })).await.ok();
    let named = json!({ "capability": "tool" });

    server.kill().await;
    assert_has(call(&mut bridge, "invoke", named.clone()).await.failed(), "not running");
    let server = sigil.serve().await;
    assert_eq!(call(&mut bridge, "invoke", named.clone()).await.ok(), "7");

    server.owner.post("/_api/agents/alice/revoke", json!({})).await.expect(200);
    assert_has(call(&mut bridge, "invoke", named.clone()).await.failed(), "sigil connect");
    server.owner.post("/_api/agents/alice/rotate", json!({})).await.expect(200);
    assert_eq!(call(&mut bridge, "invoke", named).await.ok(), "7");
    bridge.finish().await;
}

#[tokio::test]
async fn with_no_token_file_it_never_acts_as_the_owner() {
    let sigil = headless("");
    let _server = sigil.serve().await;
    let mut bridge = open(&sigil, "mcp --agent nobody").await;
    assert_has(call(&mut bridge, "search", json!({})).await.failed(), "sigil connect");
    bridge.finish().await;
    Dialogue::with(sigil.spawn("mcp --agent nobody")).finish().await;
    sigil.run("mcp --agent ../owner").await.exits(2);
}
