//! No process of a server's outlives its slot, or the app.

use sysinfo::Signal;

use super::*;

async fn family(owner: &Caller) -> Vec<u32> {
    let pids: Vec<u32> =
        serde_json::from_value(owner.answer("parent.spawn", json!({})).await).unwrap();
    assert!(pids.iter().all(|pid| is_alive(*pid)));
    pids
}

async fn until_gone(pids: &[u32]) {
    eventually("all have gone", async || !pids.iter().any(|pid| is_alive(*pid))).await;
}

fn program(server: Value) -> Program {
    let sigil = Program::new(&format!("mcp: {}", json!({ "servers": { "parent": server } })));
    std::fs::create_dir(sigil.path(USER)).unwrap();
    sigil
}

#[tokio::test]
#[cfg_attr(target_os = "macos", ignore = "macOS cannot tell whose an orphan in another session is")]
async fn after_sigkill_neither_a_frozen_server_nor_its_orphans_are_left() {
    let sigil = program(unruly("well", json!({})));
    let server = sigil.serve().await;
    let pids = family(&server.owner).await;
    let call = server.owner.start_call("parent.freeze");
    eventually("it freezes", async || server.owner.log("mcp:parent").await.contains("frozen"))
        .await;
    call.abort();
    server.kill().await;
    until_gone(&pids).await;
}

#[tokio::test]
#[cfg_attr(target_os = "macos", ignore = "macOS cannot tell whose an orphan in another session is")]
async fn nor_after_an_eviction_a_crash_or_a_quit() {
    let world = World::start("").await;
    world.add_server("parent", unruly("well", json!({}))).await;
    let pids = family(&world.owner).await;
    world.owner.act("evict", "mcp:parent").await.expect(200);
    assert!(!pids.into_iter().any(is_alive));

    let pids = family(&world.owner).await;
    signal(pids[1], Signal::Kill);
    until_gone(&pids).await;
    eventually("it shows", async || world.owner.server("parent").await["state"] == "failed").await;

    let pids = family(&world.owner).await;
    world.app.shutdown().await;
    assert!(!pids.into_iter().any(is_alive));
}

#[cfg(unix)]
#[tokio::test]
async fn a_program_is_found_on_the_login_shells_path() {
    use std::os::unix::fs::PermissionsExt;

    let mut sigil =
        program(json!({ "command": ["only-here"], "env": { "GOT": "env:FROM_SHELL" } }));
    let python = python_program().display().to_string();
    let folder = sigil.path(USER).display().to_string();
    let shell = format!(
        "echo Welcome; export PATH={folder}:/usr/bin:/bin FROM_SHELL=yes LEAK=1; exec /bin/sh -c \"$4\""
    );
    for (name, body) in
        [("shell", shell), ("only-here", format!("exec {python} {} well", script("unruly.py")))]
    {
        sigil.write(&format!("{USER}/{name}"), &format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(
            format!("{folder}/{name}"),
            std::fs::Permissions::from_mode(0o700),
        )
        .unwrap();
    }
    sigil.env.push(("SHELL", format!("{folder}/shell")));
    let server = sigil.serve().await;
    let env = server.owner.answer("parent.env", json!({})).await;
    assert_eq!(json!([env["GOT"], env["LEAK"]]), json!(["yes", null]));
    assert!(env["PATH"].as_str().unwrap().starts_with(&folder));
}
