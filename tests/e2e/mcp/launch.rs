//! How the bridge starts the app, and what it says when it cannot.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;

use sysinfo::{Pid, Signal};

use super::bridge::{call, headless, open, start_endless_call};
use super::*;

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
async fn the_app_has_a_session_of_its_own_and_none_of_the_clients_keys() {
    let mut sigil = headless("listen: 127.0.0.1:0\ncloudflare: { token: 'env:NAMED_KEY' }");
    sigil.run("connect other --agent alice --yes").await.exits(0);
    let passed = ["NAMED_KEY", "LC_TIME", "no_proxy"];
    let withheld = ["NAMED", "ANTHROPIC_API_KEY", "GTK_PATH", "SIGIL_API_KEY"];
    sigil.env.extend(passed.into_iter().chain(withheld).map(|name| (name, "C".into())));
    let mut bridge = open(&sigil, "mcp --agent alice").await;
    call(&mut bridge, "deploy", json!({ "name": "tool", "execute": "return 7" })).await.ok();
    let app = Started::find(&sigil).await;

    // The bridge is a child of this process, in its session.
    let ours = std::process::id();
    let session = |process| look_up(process, |it| it.session_id()).flatten().unwrap();
    assert_ne!(session(app.0), session(ours));
    let parent = |process: &u32| look_up(*process, |it| it.parent().map(Pid::as_u32)).flatten();
    assert!(std::iter::successors(Some(app.0), parent).all(|ancestor| ancestor != ours));
    let environment = fs::read_to_string(format!("/proc/{}/environ", app.0)).unwrap();
    let names: Vec<_> = environment.split('\0').filter_map(|it| it.strip_suffix("=C")).collect();
    assert!(passed.iter().all(|name| names.contains(name)), "{names:?}");
    assert!(!withheld.iter().any(|name| names.contains(name)), "{names:?}");
    bridge.finish().await;
}

#[tokio::test]
async fn a_client_that_gives_the_bridge_almost_nothing_still_gives_the_app_its_desktop_and_proxy() {
    use std::os::unix::fs::PermissionsExt;

    let mut sigil = headless("listen: 127.0.0.1:0");
    sigil.run("connect other --agent alice --yes").await.exits(0);
    let folder = tempfile::tempdir_in(Path::new(SIGIL).parent().unwrap()).unwrap();
    let script = |name: &str, text: &str| {
        let file = folder.path().join(name);
        fs::write(&file, format!("#!/bin/sh\n{text}\n")).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o700)).unwrap();
        file
    };
    fs::hard_link(SIGIL, folder.path().join("sigil")).unwrap();
    script("sigil-console", r#"STARTED_AS=window exec "${0%/*}/sigil" serve"#);
    let kept = "HOME SIGIL_HOME SIGIL_USER_HOME SIGIL_SECRET_STORE".split(' ');
    let kept: String = kept.map(|name| format!(r#"{name}="${name}" "#)).collect();
    // Each `exit` keeps a shell from becoming the program that it starts.
    let client =
        format!(r#"env -i {kept} /bin/sh -c '"$@"; exit' sh "${{0%/*}}/sigil" "$@"; exit"#);
    sigil.file = script("client", &client);
    let session = [
        ("DISPLAY", ":77"),
        ("DBUS_SESSION_BUS_ADDRESS", "unix:path=/no/bus"),
        ("https_proxy", "http://127.0.0.1:9"),
    ];
    sigil
        .env
        .extend(session.into_iter().chain([("API_KEY", "k")]).map(|(name, it)| (name, it.into())));

    let mut bridge = open(&sigil, "mcp --agent alice").await;
    call(&mut bridge, "deploy", json!({ "name": "tool", "execute": "return 7" })).await.ok();
    let app = Started::find(&sigil).await;
    let environment = fs::read_to_string(format!("/proc/{}/environ", app.0)).unwrap();
    let variables: Vec<_> = environment.split('\0').filter_map(|it| it.split_once('=')).collect();
    for wanted in session.into_iter().chain([("STARTED_AS", "window")]) {
        assert!(variables.contains(&wanted), "{wanted:?}");
    }
    assert!(!variables.contains(&("API_KEY", "k")));
    bridge.finish().await;
}

#[tokio::test]
async fn it_starts_the_app_after_an_update_has_replaced_its_program() {
    let mut sigil = headless("listen: 127.0.0.1:0");
    let folder = tempfile::tempdir_in(Path::new(SIGIL).parent().unwrap()).unwrap();
    sigil.file = folder.path().join("sigil");
    fs::hard_link(SIGIL, &sigil.file).unwrap();
    let server = sigil.serve().await;
    sigil.run("connect other --agent alice --yes").await.exits(0);
    let mut bridge = open(&sigil, "mcp --agent alice").await;
    call(&mut bridge, "deploy", json!({ "name": "tool", "execute": "return 7" })).await.ok();

    fs::remove_file(&sigil.file).unwrap();
    fs::hard_link(SIGIL, &sigil.file).unwrap();
    server.kill().await;
    assert_eq!(call(&mut bridge, "invoke", json!({ "capability": "tool" })).await.ok(), "7");
    let _app = Started::find(&sigil).await;
    bridge.finish().await;
}

#[tokio::test]
async fn an_app_that_hangs_before_or_during_a_call_is_said_to_hang() {
    let sigil = headless("");
    let server = sigil.serve().await;
    sigil.run("connect other --agent alice --yes").await.exits(0);
    let mut during = open(&sigil, "mcp --agent alice").await;
    let mut before = open(&sigil, "mcp --agent alice").await;
    start_endless_call(&mut during, &server.owner).await;

    signal(server.process.id().unwrap(), Signal::Stop);
    assert_has(
        call(&mut before, "search", json!({})).await.failed(),
        "running but does not answer",
    );
    let cut = Told(during.hear().await["result"].take());
    assert_has(cut.failed(), "running but does not answer");
    assert_has(cut.text(), "may or may not have run");

    signal(server.process.id().unwrap(), Signal::Continue);
    call(&mut before, "search", json!({})).await.ok();
    tokio::join!(before.finish(), during.finish());
}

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
