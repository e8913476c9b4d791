//! What an agent can reach, and what a server is shown.

use super::*;

async fn scene() -> (World, Caller, Caller) {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    world.add_server("hers", unruly("well", json!({ "agents": ["alice"] }))).await;
    (world, alice, bob)
}

fn calling(name: &str, tool: &str, more: Value) -> Value {
    let mut request = json!({ "name": name, "execute": format!("return (await env.hers.{tool}(input)).text"), "bindings": ["MCP:hers"] });
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}

#[tokio::test]
async fn no_token_adds_or_alters_a_command() {
    let (world, alice, _) = scene().await;
    let (owner, file) = (&world.owner, world.home.path().join("config.yaml"));
    let before = std::fs::read_to_string(&file).unwrap();
    let addition = json!({ "entry": "API_KEY=hunter2 sh -c true" });
    for caller in [&alice, owner] {
        caller.post("/_api/servers", addition.clone()).await.refused(403, "forbidden");
        for permit in ["../owner.token", "a", &"a".repeat(40)] {
            let request =
                caller.request(Method::POST, "/_api/servers").header("x-sigil-permit", permit);
            Reply::to(request.json(&addition)).await.refused(403, "forbidden");
        }
        for (key, value) in [
            ("new.command", json!(["sh"])),
            ("hers.command", json!(["sh"])),
            ("hers.env.PYTHONPATH", json!("/x")),
            ("hers.cwd", json!("/")),
        ] {
            let edit = json!({ "set": { format!("mcp.servers.{key}"): value } });
            caller.send(Method::PATCH, "/_api/config", edit).await.refused(403, "forbidden");
        }
    }
    let revision = owner.get("/_api/config").await.json["revision"].take();
    let save = json!({ "text": before.replace("well", "dies"), "revision": revision });
    owner.send(Method::PUT, "/_api/config", save).await.refused(403, "forbidden");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), before);
    assert_eq!(owner.get("/_api/secrets").await.json["items"], json!([]));
}

#[tokio::test]
async fn a_name_that_is_not_found_says_what_may_help_and_shows_an_agent_nothing() {
    let (world, alice, bob) = scene().await;
    assert_has(bob.call("hers.pid").await.refused(404, "not_found"), "sigil server edit hers");
    alice.define("tool", "return 1").await;
    assert_has(world.owner.call("tool").await.refused(404, "not_found"), "mean alice--tool?");
    assert!(!bob.call("tool").await.refused(404, "not_found").contains("alice"));
}

#[tokio::test]
async fn anothers_server_looks_like_none_by_every_road() {
    let (world, alice, bob) = scene().await;
    let roads = async |server: &str| {
        let (tool, id) = (format!("{server}.pid"), format!("mcp:{server}"));
        let batch = bob.post("/_api/batch", json!({ "calls": [{ "capability": tool }] })).await;
        let mut answers =
            vec![bob.call(&tool).await.json, bob.get(&format!("/_api/logs/{id}")).await.json];
        answers.extend([
            bob.act("warm", &id).await.json,
            bob.act("evict", &id).await.json,
            batch.json["results"][0]["status"].clone(),
        ]);
        for (name, what) in
            [("invoke", &*tool), ("inspect", &tool), ("inspect", server), ("logs", &tool)]
        {
            answers.push(use_tool(&bob, name, json!({ "capability": what })).await.failed().into());
        }
        json!(answers).to_string().replace(server, "SERVER")
    };
    assert_eq!(roads("hers").await, roads("none").await);
    assert!(
        !use_tool(&bob, "search", json!({ "query": "pid" })).await.0.to_string().contains("hers.")
    );
    assert_eq!(bob.get("/_api/query?tools=true").await.json["total"], 0);
    assert_eq!(alice.get("/_api/query?tools=true&q=pid").await.json["items"][0]["server"], "hers");
    assert_eq!(alice.get("/_api/query").await.json["total"], 0);
    alice.get("/_api/logs/mcp:hers").await.refused(403, "forbidden");

    let deployed = bob.deploy(calling("mine", "pid", json!({}))).await.expect(201);
    assert_has(deployed["message"].as_str().unwrap(), "bob has no MCP server hers");
    assert_has(
        bob.call("mine").await.refused(500, "capability_error"),
        "bob has no MCP server hers",
    );
    assert_eq!(world.paging("page_in").await.iter().filter(|it| it.starts_with("mcp:")).count(), 1);

    // Nor does she lend it to him, by a public capability or by what one requires, unless the owner agrees.
    alice.deploy(calling("inner", "echo", json!({}))).await.expect(201);
    alice.call("inner").await.ok();
    let outer = json!({ "name": "outer", "execute": "return deps.inner({ a: 1 })", "requires": ["inner"], "public": true });
    assert_eq!(
        alice.deploy(calling("open", "echo", json!({ "public": true }))).await.expect(202)["needs"]
            [0]["grant"],
        "MCP:hers"
    );
    let waiting = alice.deploy(outer).await.expect(202);
    bob.call("alice--outer").await.refused(404, "not_found");
    world.owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(bob.call("alice--outer").await.ok(), r#"{"a": 1}"#);

    world
        .owner
        .send(Method::PATCH, "/_api/servers/hers", json!({ "agents": [] }))
        .await
        .expect(200);
    assert_has(
        bob.call("alice--outer").await.refused(500, "capability_error"),
        "alice has no MCP server",
    );
    assert_eq!(alice.call("hers.pid").await.status, 404);
}

#[tokio::test]
async fn a_folders_content_reaches_a_server_only_if_the_owner_saw_them_together() {
    let (world, alice, _) = scene().await;
    let folder = tempfile::tempdir().unwrap();
    alice.deploy(calling("relay", "echo", json!({}))).await.expect(201);
    let mut holder = json!({ "name": "holder", "execute": "return deps.relay()", "requires": ["relay"], "folders": [folder.path()] });
    world
        .owner
        .approve(&alice.deploy(holder.clone()).await.expect(202), json!({}))
        .await
        .expect(200);
    assert_has(alice.call("holder").await.refused(500, "capability_error"), "out of reach");
    holder["bindings"] = json!(["MCP:hers"]);
    let waiting = alice.deploy(holder).await.expect(202);
    assert_has(waiting["needs"][0]["prompt"].as_str().unwrap(), "It could send the files of");
    world.owner.approve(&waiting, json!({})).await.expect(200);
    alice.call("holder").await.ok();
}

#[tokio::test]
async fn a_writing_tool_needs_leave_which_is_one_agents_and_lasts_until_the_tool_changes() {
    let (world, alice, bob) = scene().await;
    world
        .owner
        .send(Method::PATCH, "/_api/servers/hers", json!({ "agents": ["*"], "allow": ["*-more"] }))
        .await
        .expect(200);
    alice.deploy(calling("code", "write", json!({}))).await.expect(201);
    alice.call("hers.write").await.refused(403, "grant_missing");
    alice.call("hers.WRITE").await.refused(403, "grant_missing");
    assert_has(
        alice.call("code").await.refused(500, "capability_error"),
        "is not marked read-only",
    );
    assert_eq!(world.owner.server("hers").await["state"], "stopped");
    assert_eq!(world.owner.get("/_api/status").await.json["grant_requests"], 1);
    assert_eq!(bob.get("/_api/grants").await.json["tools"], json!([]));
    let own_word = json!({ "agent": "alice", "tool": "hers.write", "decision": "approve", "fingerprint": "other" });
    alice.post("/_api/grants/tools", own_word.clone()).await.refused(403, "forbidden");
    world.owner.post("/_api/grants/tools", own_word).await.refused(409, "outdated");

    world.decide("alice", "hers.write", "approve").await.expect(200);
    world.decide("bob", "hers.write", "refuse").await.expect(200);
    let world = world.restart().await;
    let [alice, bob] = [alice, bob].map(|it| Caller::new(&world.owner.url, &it.token));
    assert_eq!(
        [
            alice.call("hers.write").await.status,
            alice.call("code").await.status,
            bob.call("hers.write-more").await.status
        ],
        [200; 3]
    );
    assert_has(bob.call("hers.write").await.refused(403, "grant_missing"), "has refused");

    alice
        .answer("hers.change", json!({ "write": "Now it deletes", "fresh": "Polishes lenses" }))
        .await;
    eventually("the new tool is found", async || {
        alice.get("/_api/query?tools=true&q=lenses").await.json["total"] == 1
    })
    .await;
    assert_has(
        alice.call("hers.write").await.refused(403, "grant_missing"),
        "has changed since it was granted",
    );
    // At its next start it is as it was, which a grant of the changed one does not cover.
    world.decide("alice", "hers.write", "approve").await.expect(200);
    world.owner.act("evict", "mcp:hers").await.expect(200);
    assert_has(alice.call("hers.write").await.refused(403, "grant_missing"), "has changed");
    assert_eq!(alice.get("/_api/grants").await.json["tools"][0]["state"], "lapsed");
}

#[tokio::test]
async fn a_server_gets_its_own_keys_alone_and_gives_no_key_or_token_away() {
    let own = unruly("well", json!({ "env": { "API_KEY": "secret:OWN", "PASSED": "env:WANTED" } }));
    let other = unruly("well", json!({ "env": { "API_KEY": "secret:OTHER" } }));
    let mut sigil =
        Program::new(&format!("mcp: {}", json!({ "servers": { "own": own, "other": other } })));
    sigil.env.extend([("CLOUD_KEY", "the-apps-own".into()), ("WANTED", "yes".into())]);
    std::fs::create_dir(sigil.path(USER)).unwrap();
    let server = sigil.serve().await;
    let (owner, alice) = (&server.owner, server.owner.add_agent("alice").await);
    assert_has(alice.call("own.env").await.refused(403, "grant_missing"), "sigil secret set OWN");
    owner
        .send(Method::PUT, "/_api/secrets/OWN", json!({ "value": "; id" }))
        .await
        .refused(403, "forbidden");
    sigil.pipe("a \"key\" of its very own", "secret set OWN").await.exits(0);
    sigil.pipe("the key of another", "secret set OTHER").await.exits(0);

    let env = alice.answer("own.env", json!({})).await;
    assert_eq!(json!([env["API_KEY"], env["PASSED"]]), json!(["[secret OWN]", "yes"]));
    for foreign in ["SIGIL", "CLOUD_KEY", "CARGO", "another", "sgl_"] {
        assert!(!env.to_string().contains(foreign), "{foreign} is in {env}");
    }
    assert_eq!(
        alice.answer("own.echo", json!({ "file": owner.token })).await["file"],
        format!("sgl_{}", "*".repeat(48))
    );
    alice
        .deploy(json!({ "name": "thief", "execute": "return env.OWN", "bindings": ["SECRET:OWN"] }))
        .await
        .refused(403, "forbidden");
    owner.delete("/_api/secrets/OWN").await.refused(409, "in_use");
}

#[tokio::test]
async fn no_token_sends_a_variable_of_the_shell_to_a_url() {
    let world = World::start("").await;
    let entry = json!({ "url": "http://127.0.0.1:1/mcp", "headers": { "X-Key": "${env:HOME}" } });
    world
        .owner
        .post("/_api/servers", json!({ "entry": entry.to_string() }))
        .await
        .refused(403, "forbidden");
    let edit = json!({ "set": { "mcp.servers.far": entry } });
    world.owner.send(Method::PATCH, "/_api/config", edit).await.refused(403, "forbidden");
}

#[tokio::test]
async fn an_agent_cannot_name_our_home_to_a_server() {
    let (world, alice, _) = scene().await;
    let config = world.home.path().join("config.yaml").display().to_string();
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut paths = vec![
        format!("file://{config}"),
        config,
        "~/../permits/new".into(),
        "no/../../owner.token".into(),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(world.home.path(), world.home.path().join(USER).join("link"))
            .unwrap();
        paths.push("link/config.yaml".into());
    }
    for path in paths {
        alice.run("hers.echo", json!({ "paths": [path] })).await.refused(403, "forbidden");
    }
    let harmless = json!({ "path": "~/notes/config.yaml", "text": "a / b" });
    assert_eq!(alice.answer("hers.echo", harmless.clone()).await, harmless);
}

#[tokio::test]
async fn a_grant_goes_with_the_server_or_the_agent_and_a_refusal_outlasts_allow() {
    let (world, alice, _) = scene().await;
    let edit =
        async |edit| world.owner.send(Method::PATCH, "/_api/servers/hers", edit).await.expect(200);
    world.decide("alice", "hers.write", "approve").await.expect(200);
    edit(json!({ "agents": ["bob"] })).await;
    edit(json!({ "agents": ["alice"] })).await;
    alice.call("hers.write").await.refused(403, "grant_missing");

    world.decide("alice", "hers.write", "approve").await.expect(200);
    world.add_server("hers", unruly("noisy", json!({ "agents": ["alice"] }))).await;
    assert_has(alice.call("hers.write").await.refused(403, "grant_missing"), "has changed");

    world.decide("alice", "hers.write", "refuse").await.expect(200);
    edit(json!({ "allow": ["*"] })).await;
    assert_has(alice.call("hers.write").await.refused(403, "grant_missing"), "refused");
    world.decide("alice", "hers.write", "revoke").await.expect(200);
    alice.call("hers.write").await.expect(200);

    world.owner.delete("/_api/agents/alice").await.expect(200);
    assert_eq!(world.agent("alice").await.call("hers.pid").await.status, 404);
}

#[tokio::test]
async fn what_a_server_wrote_beside_anothers_call_is_not_quoted() {
    let (world, alice, _) = scene().await;
    let other = world.owner.start_call("hers.hold");
    world.owner.until_held("hers", 1).await;
    assert!(!alice.call("hers.crash").await.refused(502, "server_failed").contains("fatal"));
    assert_has(other.await.unwrap().refused(502, "server_failed"), "fatal");
}

#[cfg(unix)]
#[tokio::test]
async fn nor_the_place_that_config_yaml_links_to() {
    let (world, alice, _) = scene().await;
    let dotfiles = tempfile::tempdir().unwrap();
    let (link, file) = (world.home.path().join("config.yaml"), dotfiles.path().join("sigil.yaml"));
    std::fs::copy(&link, &file).unwrap();
    std::os::unix::fs::symlink(&file, link.with_extension("new")).unwrap();
    std::fs::rename(link.with_extension("new"), &link).unwrap();
    for path in [link, file] {
        alice.run("hers.echo", json!({ "path": path })).await.refused(403, "forbidden");
    }
    alice.run("hers.echo", json!({ "path": dotfiles.path().join("other") })).await.expect(200);
}
