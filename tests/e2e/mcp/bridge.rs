//! `sigil mcp`, while the app comes and goes.

use sysinfo::{Pid, Signal};

use super::*;

/// With no desktop, so that a bridge starts `sigil serve`.
fn headless(settings: &str) -> Program {
    let mut sigil = Program::new(settings);
    sigil.unset.extend(["DISPLAY", "WAYLAND_DISPLAY"]);
    sigil
}

async fn open(sigil: &Program, arguments: &str) -> Dialogue {
    let mut bridge = Dialogue::with(sigil.spawn(arguments));
    let client = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    bridge.ask(message("initialize", hello)).await;
    bridge.say(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
    assert_eq!(tool_names(&bridge.ask(message("tools/list", json!({}))).await["result"]), TOOLS);
    bridge
}

async fn call(bridge: &mut Dialogue, tool: &str, arguments: Value) -> Told {
    let call = message("tools/call", json!({ "name": tool, "arguments": arguments }));
    Told(bridge.ask(call).await["result"].take())
}

/// An app that a bridge of this test has started. It is no child of ours, so it is ended by its id.
struct Started(u32);

impl Started {
    async fn find(sigil: &Program) -> Self {
        let sandbox = sigil.run("status --json").await.json(0)["sandbox_pid"].as_u64().unwrap();
        Self(look_up(sandbox as u32, |it| it.parent().map(Pid::as_u32)).flatten().unwrap())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        look_up(self.0, |process| process.kill());
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn it_lists_its_tools_with_the_app_down_and_then_starts_it_as_often_as_needed() {
    let sigil = headless("listen: 127.0.0.1:0");
    sigil.run("connect other --agent alice --yes").await.exits(0);
    sigil.run("status").await.exits(3);
    let (mut bridge, mut twin) =
        tokio::join!(open(&sigil, "mcp --agent alice"), open(&sigil, "mcp --agent alice"));
    call(&mut bridge, "deploy", json!({ "name": "tool", "execute": "return 7" })).await.ok();
    let first = Started::find(&sigil).await;
    let named = json!({ "capability": "alice--tool" });
    assert_eq!(call(&mut twin, "invoke", named.clone()).await.ok(), "7");
    twin.finish().await;

    signal(first.0, Signal::Term);
    eventually("the app has quit", async || !is_alive(first.0)).await;
    std::mem::forget(first);
    assert_eq!(call(&mut bridge, "invoke", named).await.ok(), "7");
    let _second = Started::find(&sigil).await;
    bridge.finish().await;
    sigil.run("status").await.exits(0);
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

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_stranger_on_the_port_gets_no_token_and_the_model_is_told_why_the_app_cannot_start() {
    let sigil = headless("");
    let server = sigil.serve().await;
    sigil.run("connect other --agent alice --yes").await.exits(0);
    server.kill().await;

    let (seen, heard) = tokio::sync::watch::channel(Vec::new());
    let record = move |headers: axum::http::HeaderMap| async move {
        seen.send_modify(|seen| seen.push(headers.contains_key("authorization")));
    };
    let stranger = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = stranger.local_addr().unwrap();
    tokio::spawn(axum::serve(stranger, axum::Router::new().fallback(record)).into_future());
    sigil.write("config.yaml", &config_text(&format!("listen: {address}")));
    sigil.write(
        "instance.json",
        &json!({ "url": format!("http://{address}"), "key": "k" }).to_string(),
    );

    let mut bridge = open(&sigil, "mcp --agent alice").await;
    let told = call(&mut bridge, "search", json!({})).await;
    assert_has(told.failed(), "cannot start");
    assert_has(told.text(), &address.port().to_string());
    let heard = heard.borrow().clone();
    assert!(!heard.is_empty() && !heard.contains(&true));
    bridge.finish().await;
}
