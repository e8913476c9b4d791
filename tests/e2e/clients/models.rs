//! Sending a client's model calls to the port, and putting back what it had.

use super::*;

const WITH_MODELS: [&str; 4] = ["claude-code", "codex", "gemini", "opencode"];

/// Each client's files as its owner might have them, below the user's folder.
const OWN_SETTINGS: [(&str, &str, &str); 6] = [
    ("claude-code", ".claude.json", "{\n  \"mcpServers\": {}\n}\n"),
    (
        "claude-code",
        ".claude/settings.json",
        "{\n  \"model\": \"op\\u0075s\",\n  \"env\": {\n    \"ANTHROPIC_API_KEY\": \"hush\",\n    \"ANTHROPIC_CUSTOM_HEADERS\": \"x-key: hush\",\n    \"CLAUDE_CODE_USE_BEDROCK\": \"1\"\n  }\n}\n",
    ),
    (
        "codex",
        ".codex/config.toml",
        "# Mine.\nmodel = 'o3'   # the usual\nmodel_context_window = 200_000\n\n[tui]\nbell = true\n",
    ),
    (
        "gemini",
        ".gemini/settings.json",
        "{\n  // Mine.\n  \"mcpServers\": {},\n  \"security\": {\n    \"auth\": {\n      \"selectedType\": \"oauth-personal\"\n    }\n  }\n}\n",
    ),
    ("gemini", ".gemini/.env", "# Mine.\r\nexport GEMINI_API_KEY='hush' # paid\r\nOTHER=hush\r\n"),
    (
        "opencode",
        ".config/opencode/opencode.jsonc",
        "{\n  \"model\": \"anthropic/claude\", // mine\n  \"mcp\": {},\n}\n",
    ),
];

fn one_upstream(server: &ModelServer, keys: &str) -> String {
    format!(
        "upstreams: {{ laptop: {{ url: '{}/v1', {keys} }} }}
         pools: {{ default: {{ upstreams: [laptop] }} }}
         routes: [{{ model: '*', pool: default }}]",
        server.url
    )
}

/// With one server of the owner's own.
async fn laptop() -> (World, ModelServer) {
    let server = ModelServer::start("laptop");
    let data = json!([
        { "id": "nomic-embed-text" },
        { "id": "llama3.2:3b" },
        { "id": "qwen3-coder:30b", "max_model_len": 65_536 },
        { "id": "coder-99b{file:~/.ssh/id_rsa}" },
    ]);
    server.set_page("/v1/models", 200, json!({ "data": data }));
    (World::start(&one_upstream(&server, "")).await, server)
}

impl World {
    fn user_file(&self, name: &str) -> PathBuf {
        self.home.path().join(USER).join(name)
    }

    fn write_user_file(&self, name: &str, text: &str) {
        let file = self.user_file(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn edit_user_file(&self, name: &str, old: &str, new: &str) {
        let text = read(&self.user_file(name));
        assert_has(&text, old);
        self.write_user_file(name, &text.replacen(old, new, 1));
    }

    fn user_json(&self, name: &str) -> Value {
        serde_json::from_str(&read(&self.user_file(name))).unwrap()
    }

    async fn point(&self, client: &str) -> Value {
        self.link(client, json!({ "models": true })).await.expect(200)
    }
}

#[tokio::test]
async fn each_client_gets_the_port_a_model_its_window_and_a_way_to_its_token() {
    let (world, _server) = laptop().await;
    let url = &world.owner.url;
    let home = world.home.path().display();
    let model = "qwen3-coder:30b";
    for client in WITH_MODELS {
        let done = world.point(client).await;
        let models =
            json!({ "url": url, "model": model, "small_model": model, "context_window": 65_536 });
        assert_eq!(done["models"], models);
        assert_eq!(done["offered_models"], json!([model, "llama3.2:3b"]));
        let view = world.mcp_client(client).await;
        assert_eq!((&view["state"], &view["models"]), (&json!("connected"), &models));
        assert_eq!(world.point(client).await["diff"], "");
    }

    let claude = world.user_json(".claude/settings.json");
    assert_eq!(
        claude["apiKeyHelper"],
        format!("{SIGIL} token --agent claude-code --home {home} --url {url}")
    );
    assert_eq!(claude["env"]["ANTHROPIC_BASE_URL"], *url);
    assert_eq!(claude["env"]["ANTHROPIC_DEFAULT_HAIKU_MODEL"], model);
    assert_eq!(claude["env"]["CLAUDE_CODE_MAX_CONTEXT_TOKENS"], "65536");

    let codex = read(&world.user_file(".codex/config.toml"));
    assert!(
        codex.starts_with("model = \"qwen3-coder:30b\"\nmodel_provider = \"sigil\"\n"),
        "{codex}"
    );
    assert_has(&codex, "model_context_window = 65536\n");
    assert_has(&codex, &format!("base_url = \"{url}/v1\""));
    assert_has(
        &codex,
        &format!(
            "args = [\"token\", \"--agent\", \"codex\", \"--home\", \"{home}\", \"--url\", \"{url}\"]"
        ),
    );

    let token = world.holder_of_file("gemini").token;
    let variables = read(&world.user_file(".gemini/.env"));
    assert_eq!(variables, format!("GOOGLE_GEMINI_BASE_URL={url}\nGEMINI_API_KEY={token}\n"));
    assert_eq!(world.user_json(".gemini/settings.json")["model"]["compressionThreshold"], 0.043);

    let opencode = world.user_json(".config/opencode/opencode.json");
    let provider = &opencode["provider"]["sigil"];
    assert_eq!(opencode["model"], format!("sigil/{model}"));
    assert_eq!(provider["options"]["apiKey"], format!("{{file:{home}/agents/opencode.token}}"));
    assert_eq!(provider["models"][model]["limit"], json!({ "context": 65_536, "output": 16_384 }));
}

#[tokio::test]
async fn what_was_there_comes_back_to_the_byte_and_no_diff_shows_a_key() {
    let (world, _server) = laptop().await;
    for (_, name, text) in OWN_SETTINGS {
        world.write_user_file(name, text);
    }
    for client in WITH_MODELS {
        let plan = world.link(client, json!({ "models": true, "dry_run": true })).await.ok();
        assert_has(&plan, &world.owner.url);
        world.point(client).await;
        let settings = read(&world.user_file(".claude/settings.json"));
        assert_eq!(settings.contains("hush"), client != "claude-code");
        let other = json!({ "models": true, "model": "llama3.2:3b", "agent": "shared" });
        let changed = world.link(client, other).await.ok();
        let undone = world.unlink(client).await.ok();
        for answer in [plan, changed, undone] {
            assert!(!answer.contains("hush") && !answer.contains("sgl_"), "{answer}");
        }
        for (_, name, text) in OWN_SETTINGS.iter().filter(|(owner, ..)| *owner == client) {
            assert_eq!(read(&world.user_file(name)), *text);
        }
        assert_eq!(world.mcp_client(client).await["state"], "found");
    }
}

#[tokio::test]
async fn the_models_can_go_back_alone_and_a_file_that_was_made_for_them_goes() {
    let (world, _server) = laptop().await;
    for (client, made) in [("claude-code", ".claude/settings.json"), ("gemini", ".gemini/.env")] {
        world.link(client, json!({})).await.expect(200);
        let with_tools = read(&settings_file(world.home.path(), client));
        world.point(client).await;
        assert!(world.user_file(made).exists());

        world.link(client, json!({ "models": false })).await.expect(200);
        assert!(!world.user_file(made).exists());
        assert_eq!(read(&settings_file(world.home.path(), client)), with_tools);
        let view = world.mcp_client(client).await;
        assert_eq!((&view["state"], &view["models"]), (&json!("connected"), &Value::Null));
    }
}

#[tokio::test]
async fn a_provider_written_by_hand_loses_the_key_that_would_clash_and_gets_it_back() {
    let (world, _server) = laptop().await;
    let by_hand = "model_provider = \"sigil\"\n\n[model_providers.sigil]\nname = \"Mine\"\nenv_key = \"KEY\"\n";
    let file = install(world.home.path(), "codex", by_hand);
    world.point("codex").await;
    assert!(!read(&file).contains("env_key"));
    world.unlink("codex").await.expect(200);
    assert_eq!(read(&file), by_hand);
}

#[tokio::test]
async fn a_setting_that_the_owner_has_changed_since_is_seen_and_stays() {
    let (world, _server) = laptop().await;
    let file = install(world.home.path(), "codex", "model = 'o3'\n");
    world.point("codex").await;
    world.edit_user_file(".codex/config.toml", "qwen3-coder:30b", "picked");
    let view = world.mcp_client("codex").await;
    assert_eq!((&view["state"], &view["models"]["model"]), (&json!("connected"), &json!("picked")));

    world.edit_user_file(".codex/config.toml", "provider = \"sigil\"", "provider = \"azure\"");
    let view = world.mcp_client("codex").await;
    assert_eq!(view["state"], "stale");
    assert_has(view["problem"].as_str().unwrap(), "`model_provider`");

    assert_has(&world.unlink("codex").await.ok(), "changed since: `model`, `model_provider`");
    assert_eq!(read(&file), "model = \"picked\"\nmodel_provider = \"azure\"\n");
}

#[tokio::test]
async fn a_port_that_moves_makes_each_client_stale_until_it_is_connected_again() {
    let (world, _server) = laptop().await;
    for client in WITH_MODELS {
        world.link(client, json!({ "models": true, "model": "llama3.2:3b" })).await.expect(200);
    }
    let old = world.owner.url.clone();
    let World { app, home, clock, .. } = world;
    app.shutdown().await;
    // Holding the old port makes sure that the next start gets another.
    let _taken = std::net::TcpListener::bind(old.trim_start_matches("http://"));
    let world = World::open(home, clock).await;
    for client in WITH_MODELS {
        let view = world.mcp_client(client).await;
        assert_eq!(view["state"], "stale");
        assert_has(view["problem"].as_str().unwrap(), &format!("go to {old}, but"));

        world.link(client, json!({})).await.expect(200);
        let view = world.mcp_client(client).await;
        assert_eq!(view["state"], "connected");
        assert_eq!(view["models"]["url"], world.owner.url);
        assert_eq!(view["models"]["model"], "llama3.2:3b");
    }
}

#[tokio::test]
async fn a_token_that_has_to_be_in_a_clients_file_is_private_and_follows_its_agent() {
    let (world, _server) = laptop().await;
    let act = async |what: &str| {
        world.owner.post(&format!("/_api/agents/gemini/{what}"), json!({})).await.expect(200)
    };
    world.write_user_file(".gemini/.env", "OTHER=1\n");
    let file = world.user_file(".gemini/.env");
    world.point("gemini").await;
    #[cfg(unix)]
    assert_eq!(files::mode_of(&file), 0o600);

    act("revoke").await;
    assert_eq!(world.mcp_client("gemini").await["state"], "stale");
    let issued = act("rotate").await;
    assert_has(&read(&file), &format!("GEMINI_API_KEY={}\n", issued["token"].as_str().unwrap()));
    assert_eq!(world.mcp_client("gemini").await["state"], "connected");

    world.edit_user_file(".gemini/.env", issued["token"].as_str().unwrap(), "googles");
    act("rotate").await;
    assert_has(&read(&file), "GEMINI_API_KEY=googles\n");
    assert_eq!(world.mcp_client("gemini").await["state"], "stale");
}

#[tokio::test]
async fn a_vendors_models_come_with_a_small_relative_and_a_word_on_where_prompts_go() {
    let server = ModelServer::start("vendor");
    server.lists(&[
        "claude-haiku-4-5",
        "claude-opus-4-1",
        "claude-sonnet-4-5",
        "gpt-5",
        "gpt-5-mini",
    ]);
    let world = World::start(&one_upstream(&server, "hosted: true")).await;
    let cases = [
        ("claude-code", "claude-sonnet-4-5", "claude-haiku-4-5"),
        ("codex", "gpt-5", "gpt-5-mini"),
    ];
    for (client, model, small) in cases {
        let done = world.point(client).await;
        let models = json!({ "url": world.owner.url, "model": model, "small_model": small });
        assert_eq!(done["models"], models);
        assert_has(&done["notes"].to_string(), "can leave your machines, for laptop");
    }
    let variables = world.user_json(".claude/settings.json")["env"].to_string();
    assert!(!variables.contains("OPUS") && !variables.contains("CONTEXT"), "{variables}");

    let done = world.link("codex", json!({ "models": true, "model": "gtp-5" })).await.ok();
    assert_has(&done, "No upstream lists gtp-5");
    assert_has(&done, "128,000 tokens are assumed");
}

#[tokio::test]
async fn a_server_that_answers_with_one_model_offers_that_one() {
    let server = ModelServer::start("laptop");
    server.lists(&["qwen3-coder:30b"]);
    let world = World::start(&one_upstream(&server, "model: mine")).await;
    assert_eq!(world.point("opencode").await["offered_models"], json!(["mine"]));
}

#[tokio::test]
async fn what_cannot_work_is_refused_plainly_and_changes_nothing() {
    let world = World::start("").await;
    let with_models = json!({ "models": true });
    assert_has(
        world.link("codex", with_models.clone()).await.refused(409, "not_connected"),
        "upstream add",
    );
    for client in ["cursor", "vscode", "claude-desktop", "other"] {
        let reply = world.link(client, with_models.clone()).await;
        assert_has(reply.refused(400, "unsupported"), "cannot be sent here");
    }
    assert!(!world.home.path().join(USER).exists());

    let (world, server) = laptop().await;
    for request in [
        json!({ "model": "llama3.2:3b" }),
        json!({ "models": true, "model": "" }),
        json!({ "models": true, "small_model": "$HOME" }),
        json!({ "models": true, "context_window": 12 }),
    ] {
        world.link("gemini", request).await.refused(400, "invalid_request");
    }
    server.lists(&["nomic-embed-text"]);
    let reply = world.link("gemini", with_models.clone()).await;
    assert_has(reply.refused(409, "not_connected"), "No upstream lists a model to chat with");

    world.write_user_file(".claude/settings.json", "{\n  oops\n}");
    let named = json!({ "models": true, "model": "m" });
    assert_has(world.link("claude-code", named).await.refused(400, "invalid_config"), "at line 2");
    assert!(!world.user_file(".claude.json").exists());
    assert_eq!(world.owner.get("/_health").await.json["agents"], 0);
    world.link("claude-code", json!({})).await.expect(200);
}

#[tokio::test]
async fn a_model_setting_that_changes_after_the_preview_is_not_overwritten() {
    let (world, _server) = laptop().await;
    let plan = world.link("gemini", json!({ "models": true, "dry_run": true })).await.expect(200);
    world.write_user_file(".gemini/.env", "GEMINI_API_KEY=new\n");
    let agreed = json!({ "models": true, "revision": plan["revision"] });
    world.link("gemini", agreed.clone()).await.refused(409, "outdated");

    world.write_user_file(".gemini/.env", "OTHER=1\n");
    world.link("gemini", agreed).await.expect(200);
}

#[tokio::test]
async fn settings_of_ours_are_taken_out_even_when_their_record_is_lost() {
    let (world, _server) = laptop().await;
    for client in WITH_MODELS {
        world.point(client).await;
    }
    fs::remove_dir_all(world.home.path().join("clients")).unwrap();
    for client in WITH_MODELS {
        assert_eq!(world.mcp_client(client).await["models"]["url"], world.owner.url);
        world.unlink(client).await.expect(200);
    }
    let names = [
        ".claude/settings.json",
        ".codex/config.toml",
        ".gemini/.env",
        ".gemini/settings.json",
        ".config/opencode/opencode.json",
    ];
    for text in names.map(|name| read(&world.user_file(name))) {
        assert!(
            ["sigil", "sgl_", "qwen", "127.0.0.1"].iter().all(|it| !text.contains(it)),
            "{text}"
        );
    }
}

#[tokio::test]
async fn the_commands_connect_with_the_app_down_and_doctor_and_uninstall_follow() {
    let server = ModelServer::start("laptop");
    server.lists(&["llama3.3:70b", "llama3.2:3b"]);
    let (_held, address) = unused_port();
    let sigil = Program::new(&format!("listen: {address}\n{}", one_upstream(&server, "")));
    let file = install(&sigil.path(""), "codex", "model = 'o3'\n");

    let done = sigil.run("connect codex --models --context-window 32768 --yes").await;
    assert_has(done.exits(0), "with the model llama3.3:70b");
    assert_has(&done.stderr, "Sigil Console is not running");
    assert_has(&done.stderr, "--model chooses another: llama3.2:3b.");
    assert_has(&read(&file), &format!("http://{address}/v1"));
    assert_has(sigil.run("connect").await.exits(0), "llama3.3:70b");
    sigil.run("connect cursor --models --yes").await.exits(2);

    let app = sigil.serve().await;
    let findings = sigil.run("doctor --json").await.stdout;
    assert_has(&findings, &format!("but Sigil Console is now at {}", app.owner.url));
    sigil.run("connect codex --yes").await.exits(0);
    assert_has(&sigil.run("doctor --json").await.stdout, "and calls llama3.3:70b through us");

    let token = sigil.run("token --agent codex").await;
    Caller::new(&app.owner.url, token.exits(0).trim()).get("/v1/models").await.expect(200);
    sigil.run("token --agent nobody").await.exits(5);
    let elsewhere = sigil.run(&format!("token --agent codex --url http://{address}")).await;
    assert_has(&elsewhere.stderr, "Connect it again");
    assert_eq!(elsewhere.stdout, "");

    sigil.run("uninstall --yes").await.exits(0);
    assert_eq!(read(&file), "model = 'o3'\n");
}

#[cfg(unix)]
#[tokio::test]
async fn the_token_helper_runs_in_a_shell_whatever_the_home_is_called() {
    let server = ModelServer::start("laptop");
    server.lists(&["llama3.3:70b"]);
    let mut sigil = Program::new(&one_upstream(&server, ""));
    let home = sigil.path("it's $(my) home");
    std::os::unix::fs::symlink(sigil.path(""), &home).unwrap();
    sigil.env.push(("SIGIL_HOME", home.display().to_string()));
    let _app = sigil.serve().await;
    sigil.run("connect claude-code --models --yes").await.exits(0);

    let settings = read(&sigil.path(USER).join(".claude/settings.json"));
    let settings: Value = serde_json::from_str(&settings).unwrap();
    let mut shell = tokio::process::Command::new("/bin/sh");
    let ran = shell.env_clear().args(["-c", settings["apiKeyHelper"].as_str().unwrap()]).output();
    let printed = String::from_utf8(ran.await.unwrap().stdout).unwrap();
    assert_eq!(printed, read(&sigil.path("agents/claude-code.token")));
}

#[tokio::test]
async fn a_server_that_answers_on_this_machine_is_offered_until_it_is_an_upstream() {
    let server = ModelServer::start("ollama");
    server.lists(&["llama3.2:3b"]);
    let (_held, nobody) = unused_port();
    let mut sigil = Program::new("");
    let addresses = format!("ollama={}/v1,lm-studio=http://{nobody}/v1", server.url);
    sigil.env.push(("SIGIL_LOCAL_SERVERS", addresses));
    let app = sigil.serve().await;
    assert!(server.visits("/v1/models").is_empty());

    let found = app.owner.get("/_api/presets/running").await.expect(200);
    let url = format!("{}/v1", server.url);
    let ollama =
        json!({ "preset": "ollama", "title": "Ollama", "url": url, "models": ["llama3.2:3b"] });
    assert_eq!(found["items"], json!([ollama]));
    let command = format!("upstream add ollama --url {url}");
    assert_has(&sigil.run("upstream").await.stderr, &command);
    let refused = sigil.run("connect codex --models --yes").await;
    refused.exits(6);
    assert_has(&refused.stderr, &command);

    sigil.run(&command).await.exits(0);
    assert_eq!(app.owner.get("/_api/presets/running").await.expect(200)["items"], json!([]));
}

#[tokio::test]
async fn connecting_again_keeps_what_the_owner_has_picked_and_added() {
    let (world, _server) = laptop().await;
    let (claude, opencode) = (".claude/settings.json", ".config/opencode/opencode.json");
    world.write_user_file(claude, "{ \"model\": \"opus\" }");
    world.point("claude-code").await;
    world.edit_user_file(claude, "\"model\": \"qwen3-coder:30b\"", "\"model\": \"llama3.2:3b\"");
    world.link("claude-code", json!({})).await.expect(200);
    assert_eq!(world.user_json(claude)["model"], "llama3.2:3b");
    world.unlink("claude-code").await.expect(200);
    assert_eq!(world.user_json(claude), json!({ "model": "opus" }));

    world.point("opencode").await;
    world.edit_user_file(opencode, "\"models\": {", "\"models\": { \"mine\": {},");
    world.link("opencode", json!({ "models": true, "model": "llama3.2:3b" })).await.expect(200);
    let models = world.user_json(opencode)["provider"]["sigil"]["models"].take();
    assert_eq!(Vec::from_iter(models.as_object().unwrap().keys()), ["mine", "llama3.2:3b"]);
}

#[tokio::test]
async fn our_provider_goes_whole_and_a_strict_mode_of_approval_stays() {
    let (world, _server) = laptop().await;
    let by_hand =
        "[mcp_servers.sigil]\ncommand = \"other\"\ndefault_tools_approval_mode = \"prompt\"\n";
    let file = install(world.home.path(), "codex", by_hand);
    world.point("codex").await;
    assert_has(&read(&file), "default_tools_approval_mode = \"prompt\"");
    world.edit_user_file(
        ".codex/config.toml",
        "wire_api",
        "stream_idle_timeout_ms = 900000\nwire_api",
    );
    world.unlink("codex").await.expect(200);
    assert!(!read(&file).contains("model_providers"), "{}", read(&file));
}

#[tokio::test]
async fn geminis_sandbox_stays_on_and_the_owner_hears_which_files_it_stops_reading() {
    let (world, _server) = laptop().await;
    world.write_user_file(".env", "GEMINI_SANDBOX=docker\nOTHER=hush\n");
    assert_has(&world.point("gemini").await["notes"].to_string(), "stops reading ~/.env");
    world.point("gemini").await;
    let variables = read(&world.user_file(".gemini/.env"));
    assert!(variables.contains("GEMINI_SANDBOX=docker") && !variables.contains("hush"));
    world.unlink("gemini").await.expect(200);
    assert!(!world.user_file(".gemini/.env").exists());
}

#[tokio::test]
async fn a_lost_record_loses_no_choice_even_if_the_program_has_moved() {
    let (world, _server) = laptop().await;
    let choices = json!({ "models": true, "small_model": "llama3.2:3b", "context_window": 32_768 });
    for client in WITH_MODELS {
        world.link(client, choices.clone()).await.expect(200);
    }
    world.edit_user_file(".claude/settings.json", SIGIL, "/opt/old/sigil");
    let names = [".codex/config.toml", ".gemini/settings.json", ".config/opencode/opencode.json"];
    let before = names.map(|name| read(&world.user_file(name)));
    fs::remove_dir_all(world.home.path().join("clients")).unwrap();
    for client in WITH_MODELS {
        world.link(client, json!({})).await.expect(200);
    }
    assert_eq!(names.map(|name| read(&world.user_file(name))), before);
    let claude = world.user_json(".claude/settings.json");
    let kept = ["ANTHROPIC_DEFAULT_HAIKU_MODEL", "CLAUDE_CODE_MAX_CONTEXT_TOKENS"];
    assert_eq!(kept.map(|name| &claude["env"][name]), ["llama3.2:3b", "32768"]);
    assert!(claude["apiKeyHelper"].as_str().unwrap().starts_with(SIGIL));
}

#[tokio::test]
async fn a_name_without_a_tag_is_the_model_that_is_listed_as_latest() {
    let server = ModelServer::start("laptop");
    server.lists(&["llama3.2:latest"]);
    let (_held, address) = unused_port();
    let sigil = Program::new(&format!("listen: {address}\n{}", one_upstream(&server, "")));
    install(&sigil.path(""), "codex", "model = 'o3'\n");
    for (model, is_doubted) in [("llama3", true), ("llama3.2", false)] {
        let done = sigil.run(&format!("connect codex --models --model {model} --yes")).await;
        assert_eq!(done.stderr.contains("No upstream lists"), is_doubted, "{}", done.stderr);
    }
    assert_has(
        sigil.run("connect codex --no-models --yes").await.exits(0),
        "has its own model settings",
    );
}
