//! Moving clients' servers here, and back.

use super::*;
use crate::clients::{install, read};

/// Each client's file, with a server of `unruly.py` that has a key, and one that is turned off.
fn files() -> Vec<(&'static str, String)> {
    let (python, file) = (json!(python_program()), json!(script("unruly.py")));
    let entry = format!(
        r#"{{ "command": {python}, "args": [{file}, "well"], "env": {{ "API_KEY": "hunter2-hunter2" }} }}"#
    );
    let usual = |list: &str| {
        format!(
            "\u{feff}{{\r\n\t// mine\r\n\t\"{list}\": {{\r\n\t\t\"io.example/Notes\": {entry}, // first\r\n\t\t\"off\": {{ \"command\": \"x\", \"disabled\": true }},\r\n\t}},\r\n\t\"theme\": 1\r\n}}"
        )
    };
    let mut files: Vec<_> = ["claude-code", "claude-desktop", "cursor", "gemini"]
        .map(|it| (it, usual("mcpServers")))
        .into();
    files.extend([
        ("vscode", usual("servers")),
        ("codex", format!("theme = 1\n\n# mine\n[mcp_servers.\"io.example/Notes\"]\ncommand = {python}\nargs = [{file}, 'well'] # first\n\n[mcp_servers.\"io.example/Notes\".env]\nAPI_KEY = 'hunter2-hunter2'\n\n[mcp_servers.off]\ncommand = 'x'\nenabled = false\n")),
        ("opencode", format!(r#"{{"theme": 1, "mcp": {{"io.example/Notes": {{"type": "local", "command": [{python}, {file}, "well"], "environment": {{"API_KEY": "hunter2-hunter2"}}}}, "off": {{"command": ["x"], "enabled": false}}}}}}"#)),
    ]);
    files
}

impl World {
    async fn import_servers(&self, route: &str, request: Value) -> Value {
        self.in_process(Method::POST, &format!("/_api/server-imports/{route}"), request).await
    }
}

#[tokio::test]
async fn every_clients_copy_becomes_one_server_and_undoing_leaves_each_file_as_it_was() {
    let world = World::start("").await;
    let (owner, home) = (&world.owner, world.home.path());
    let mut before = Vec::new();
    for (client, text) in files() {
        let file = install(home, client, text);
        assert_eq!(world.import_servers(client, json!({})).await["code"], "not_connected");
        world.link(client, json!({})).await.expect(200);
        let connected = read(&file);
        let plan = owner
            .post(&format!("/_api/server-imports/{client}"), json!({ "dry_run": true }))
            .await
            .expect(200);
        assert_eq!(
            column(&plan, "action"),
            [if before.is_empty() { "added" } else { "merged" }, "left"],
            "{plan}"
        );
        assert_eq!(column(&plan, "sets_command"), [before.is_empty(), false], "{plan}");
        assert!(!plan.to_string().contains("hunter2") && read(&file) == connected);
        let done = world.import_servers(client, json!({ "revision": plan["revision"] })).await;
        assert_eq!(done["items"], plan["items"]);
        assert!(
            !read(&file).contains("hunter2")
                && read(&file).contains("off")
                && read(&file).contains("--agent"),
            "{}",
            read(&file)
        );
        assert_eq!(
            world.holder_of_file(client).answer("notes.env", json!({})).await["API_KEY"],
            "[secret MCP_NOTES_API_KEY]"
        );
        before.push((client, file, connected));
    }
    assert_eq!(column(&owner.get("/_api/servers").await.json, "name"), ["notes"]);
    assert!(!read(&home.join("config.yaml")).contains("hunter2") && !world.has_on_disk("hunter2"));

    for (place, (client, file, connected)) in before.iter().enumerate() {
        let undone = world.import_servers(&format!("{client}/undo"), json!({})).await;
        assert_eq!(
            column(&undone, "action"),
            [if place + 1 < before.len() { "shared" } else { "returned" }],
            "{undone}"
        );
        assert_eq!(read(file), *connected);
        assert_eq!(world.holder_of_file(client).call("notes.pid").await.status, 404);
    }
    assert_eq!(
        json!([
            owner.get("/_api/servers").await.json["items"],
            owner.get("/_api/secrets").await.json["items"]
        ]),
        json!([[], []])
    );
}

#[tokio::test]
async fn a_file_that_has_changed_since_keeps_the_change_and_gets_its_servers_back_on_disconnecting()
{
    let world = World::start("").await;
    let look = json!({ "dry_run": true, "only": ["io.example/Notes"] });
    for (client, text) in files() {
        let file = install(world.home.path(), client, text);
        world.link(client, json!({})).await.expect(200);
        let plan = world.import_servers(client, look.clone()).await;
        assert_eq!(
            world.import_servers(client, json!({ "revision": "other" })).await["code"],
            "outdated"
        );
        world.import_servers(client, json!({})).await;
        std::fs::write(&file, read(&file).replace("theme", "colour")).unwrap();
        world
            .owner
            .post(&format!("/_api/clients/{client}/disconnect"), json!({}))
            .await
            .expect(200);
        assert!(read(&file).contains("colour") && !read(&file).contains("--agent"));
        world.link(client, json!({})).await.expect(200);
        assert_eq!(
            world.import_servers(client, look.clone()).await["items"],
            plan["items"],
            "{}",
            read(&file)
        );
    }
}

#[tokio::test]
async fn the_same_name_with_another_key_is_another_server() {
    let world = World::start("").await;
    let added = async |key: &str| {
        let entry = json!({ "api": { "url": "http://127.0.0.1:1/mcp", "headers": { "Authorization": format!("Bearer {key}") } } });
        let changes = world
            .owner
            .post("/_api/servers", json!({ "entry": entry.to_string(), "dry_run": key == "two" }))
            .await
            .expect(200);
        json!([
            changes["items"][0]["action"],
            changes["items"][0]["name"],
            changes["items"][0]["secrets"]
        ])
    };
    assert_eq!(added("one").await, json!(["added", "api", ["MCP_API_AUTHORIZATION"]]));
    assert_eq!(added("one").await, json!(["merged", "api", []]));
    assert_eq!(added("two").await, json!(["added", "api-2", ["MCP_API_2_AUTHORIZATION"]]));
}

#[tokio::test]
async fn the_commands_add_import_grant_and_uninstall() {
    let sigil = Program::new("");
    let (client, text) = files().remove(2);
    let file = install(&sigil.path(""), client, &text);
    let server = sigil.serve().await;
    sigil.run("connect cursor --yes").await.exits(0);
    assert_has(sigil.run("server import").await.exits(0), "io.example/Notes, off");
    let imported = sigil.run("server import cursor --yes").await;
    assert_has(&imported.stderr, "notes works. Tools: 18.");

    let pasted = json!({ "mcpServers": { "second": { "command": python_program(), "args": [script("unruly.py"), "dies"] } } });
    let failed = sigil.pipe(&pasted.to_string(), "server add --agent cursor").await;
    assert_has(&failed.stderr, "there is no such database");
    failed.exits(1);
    assert_has(
        &sigil.run("server add x --agent nobody -- true").await.stderr,
        "There is no agent nobody",
    );
    sigil.run("agent add claude-code").await.exits(0);
    assert_has(
        &sigil.run("server add x --agent claude -- true").await.stderr,
        "Did you mean claude-code?",
    );
    assert_has(&sigil.run("agent rotate cursr").await.stderr, "Did you mean cursor?");
    sigil.run("server remove second --yes").await.exits(0);
    assert_eq!(std::fs::read_dir(sigil.path("permits")).unwrap().count(), 0);

    let cursor = Caller::new(&server.owner.url, read(&sigil.path("agents/cursor.token")).trim());
    cursor.call("notes.write").await.refused(403, "grant_missing");
    assert_has(sigil.run("grant list").await.exits(0), "cursor asks for notes.write");
    assert_has(
        &sigil.run("grant approve notes --yes").await.stderr,
        "`sigil grant approve notes.write`",
    );
    sigil.run("grant approve notes.write --yes").await.exits(0);
    cursor.call("notes.write").await.ok();
    assert_has(sigil.run("server").await.exits(0), "running");
    assert_has(sigil.run("logs mcp:notes").await.exits(0), "starting as well");
    assert_has(sigil.run("invoke notes.echo").await.exits(0), "content");
    sigil.run("grant revoke notes.write").await.exits(0);
    cursor.call("notes.write").await.refused(403, "grant_missing");

    server.kill().await;
    sigil.run("uninstall --yes").await.exits(0);
    assert_eq!(read(&file), text);
}

#[tokio::test]
async fn undoing_loses_no_server_whose_name_was_taken_and_no_key_that_was_changed() {
    let world = World::start("").await;
    let entry =
        |key: &str| json!({ "url": "http://127.0.0.1:1/mcp", "headers": { "X-Api-Key": key } });
    let settings = json!({ "mcp": { "excluded": ["off"] }, "mcpServers": { "a": entry("one"), "b": entry("two"), "off": entry("x") } });
    let file = install(world.home.path(), "gemini", settings.to_string());
    world.link("gemini", json!({})).await.expect(200);
    assert_eq!(
        column(&world.import_servers("gemini", json!({})).await, "action"),
        ["added", "added", "left"]
    );
    let mut changed: Value = serde_json::from_str(&read(&file)).unwrap();
    changed["mcpServers"]["a"] = entry("another");
    std::fs::write(&file, changed.to_string()).unwrap();
    world.owner.set_secret("MCP_B_X_API_KEY", "newer").await;

    assert_eq!(
        column(&world.import_servers("gemini/undo", json!({})).await, "action"),
        ["shared", "returned"]
    );
    assert_eq!(column(&world.owner.get("/_api/servers").await.json, "name"), ["a"]);
    assert_eq!(
        column(&world.owner.get("/_api/secrets").await.json, "name"),
        ["MCP_A_X_API_KEY", "MCP_B_X_API_KEY"]
    );
}

#[tokio::test]
async fn servers_count_among_what_an_import_of_data_would_replace() {
    let world = World::start("").await;
    world.set_server("only", unruly("well", json!({}))).await;
    assert_eq!(world.owner.get("/_api/data").await.expect(200)["contents"]["servers"], 1);
}
