//! The official servers, as an agent uses them over MCP.

use super::*;

fn node(name: &str, arguments: &[&str]) -> Vec<String> {
    let file = script(&format!("node_modules/@modelcontextprotocol/server-{name}/dist/index.js"));
    assert!(
        Path::new(&file).exists(),
        "{file} is missing. Run scripts/test once: it installs the servers."
    );
    ["node", &file].iter().chain(arguments).map(|it| it.to_string()).collect()
}

fn module(name: &str, arguments: &[&str]) -> Vec<String> {
    [python_program().to_str().unwrap(), "-I", "-m", name]
        .iter()
        .chain(arguments)
        .map(|it| it.to_string())
        .collect()
}

#[tokio::test]
async fn five_share_two_slots_and_are_found_called_and_joined_in_code() {
    let world = World::start("mcp: { slots: 2 }").await;
    let alice = world.agent("alice").await;
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().canonicalize().unwrap().display().to_string();
    let note = format!("{data}/note.txt");
    std::fs::write(&note, "Ada likes engines").unwrap();
    let made =
        std::process::Command::new("git").args(["init", "-q", &data]).env("HOME", &data).status();
    assert!(made.unwrap().success());
    for (name, command, revision) in [
        ("everything", node("everything", &["stdio"]), "2025-11-25"),
        ("files", node("filesystem", &[&data]), "2025-11-25"),
        ("memory", node("memory", &[]), "2025-11-25"),
        ("git", module("mcp_server_git", &["--repository", &data]), "2026-07-28"),
        ("time", module("mcp_server_time", &["--local-timezone", "UTC"]), "2026-07-28"),
    ] {
        let env = json!({ "MEMORY_FILE_PATH": format!("{data}/memory.jsonl") });
        let added = world
            .add_server(name, json!({ "command": command, "env": env, "agents": ["alice"] }))
            .await;
        assert_eq!(
            json!([added["state"], added["revision"]]),
            json!(["stopped", revision]),
            "{added}"
        );
    }

    // Finding a tool starts nothing, also after a restart.
    let world = world.restart().await;
    let alice = Caller::new(&world.owner.url, &alice.token);
    let started = world.paging("page_in").await.len();
    for (query, tool) in [
        ("sum of two numbers", "everything.get-sum"),
        ("read a text file", "files.read_text_file"),
        ("create entities in the knowledge graph", "memory.create_entities"),
        ("git working tree status", "git.git_status"),
        ("convert time between timezones", "time.convert_time"),
    ] {
        let found = use_tool(&alice, "search", json!({ "query": query })).await.json();
        assert!(column(&found, "capability").contains(&tool.into()), "{query}: {found}");
        assert!(column(&found, "schema").iter().all(Value::is_object));
    }
    let manual = use_tool(&alice, "inspect", json!({ "capability": "files.read_text_file" })).await;
    assert_has(manual.ok(), r#"await env.files.read_text_file({"path": …})"#);
    assert_has(
        use_tool(&alice, "inspect", json!({ "capability": "time" })).await.ok(),
        "time.convert_time: Convert",
    );
    assert_eq!(world.paging("page_in").await.len(), started);

    assert_has(alice.invoke("everything.get-sum", json!({ "a": 2, "b": 3 })).await.ok(), "is 5");
    let picture = alice.invoke("everything.get-tiny-image", json!({})).await;
    assert_eq!(picture.0["content"][1]["mimeType"], "image/png");
    let weather =
        alice.invoke("everything.get-structured-content", json!({ "location": "Chicago" })).await;
    assert_eq!(weather.0["structuredContent"], weather.json());
    assert_has(alice.invoke("git.git_status", json!({ "repo_path": data })).await.ok(), "note.txt");
    let tokyo =
        json!({ "source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo" });
    assert_has(alice.invoke("time.convert_time", tokyo).await.ok(), "21:00");
    assert_has(
        alice.invoke("files.read_text_file", json!({ "path": "/no/such" })).await.failed(),
        "denied",
    );

    let execute = "const { text } = await env.files.read_text_file({ path: input.path });
        await env.memory.create_entities({ entities: [{ name: 'Ada', entityType: 'person', observations: [text] }] });
        return (await env.memory.readGraph()).json().entities[0].observations";
    let mut request = json!({ "name": "remember", "execute": execute, "bindings": ["MCP:files"] });
    assert_has(
        &use_tool(&alice, "deploy", request.clone()).await.notes(),
        r#"Add ["MCP:memory"] to `bindings`"#,
    );
    request["bindings"] = json!(["MCP:files", "MCP:memory"]);
    use_tool(&alice, "deploy", request).await.ok();
    let refused = alice.invoke("remember", json!({ "path": note })).await;
    assert_has(refused.failed(), "sigil grant approve memory.create_entities --agent alice");
    world.decide("alice", "memory.create_entities", "approve").await.expect(200);
    assert_eq!(
        alice.invoke("remember", json!({ "path": note })).await.json(),
        json!(["Ada likes engines"])
    );

    let show = json!({ "name": "show", "execute": "return env.everything.get_tiny_image()", "bindings": ["MCP:everything"] });
    use_tool(&alice, "deploy", show).await.ok();
    assert_eq!(alice.invoke("show", json!({})).await.0["content"], picture.0["content"]);
    let evictions = world.paging("eviction").await;
    let evicted = ["everything", "git", "time", "files"].map(|name| format!("mcp:{name} capacity"));
    assert_eq!(evictions[evictions.len() - 4..], evicted);
    let slots = world.owner.get("/_api/servers").await.json["slots"].take();
    assert_eq!(column(&slots, "capability"), ["mcp:memory", "mcp:everything"]);
    assert!(
        column(&slots, "memory_bytes").iter().all(|bytes| bytes.as_u64() > Some(10 << 20)),
        "{slots}"
    );
}
