use std::collections::BTreeSet;

use super::*;

fn only(text: &str) -> (String, ServerConfig) {
    let [(name, entry)] = &pasted(text).unwrap()[..] else { panic!("{text}") };
    let config = read(entry, None).unwrap();
    (name_for(name.as_deref(), &config), config)
}

#[test]
fn an_entry_is_the_same_however_it_is_pasted() {
    let entry = r#"{ "command": "npx", "args": ["-y", "@scope/server-files@2", "/my data"], "env": { "PORT": 80 } }"#;
    let expected = only(entry);
    assert_eq!(
        (&*expected.0, &*expected.1.target()),
        ("files", r#"npx -y @scope/server-files@2 "/my data""#)
    );
    for text in [
        format!("\u{feff}{{\r\n// mine\r\n\"mcpServers\": {{ \"Files\": {entry}, }} }}\r\n"),
        format!("```json\n{{ \"mcp\": {{ \"servers\": {{ \"io.example/files\": {entry} }} }} }}\n```"),
        format!("  \"files\": {entry},"),
        format!("\"mcpServers\": {{ \"files\": {entry} }}"),
        "[mcp_servers.files]\ncommand = 'npx'\nargs = ['-y', '@scope/server-files@2', '/my data']\nenv = { PORT = '80' }".into(),
        r#"{ "type": "local", "command": ["npx", "-y", "@scope/server-files@2", "/my data"], "environment": { "PORT": "80" }, "enabled": true }"#.into(),
        "PORT=80 npx -y @scope/server-files@2 \\\n '/my data'".into(),
    ] {
        assert_eq!(only(&text), expected, "{text}");
    }
    for (text, name) in [
        ("npx @playwright/mcp@latest", "playwright"),
        ("uvx mcp-server-git", "git"),
        ("https://mcp.linear.app/mcp", "linear"),
    ] {
        assert_eq!(only(text).0, name);
    }
    for (text, cause) in [
        ("{ \"a\": ", "not valid JSON"),
        ("{ “a”: 1 }", "curly"),
        ("{}", "no server"),
        ("npx 'a", "quote"),
        (" ", "no program"),
        ("claude mcp add files -- npx x", "another client's"),
        ("mcpServers:\n  files:\n    command: x", "YAML"),
        ("mcp.linear.app/mcp", "https://"),
    ] {
        assert!(pasted(text).unwrap_err().error.contains(cause), "{text}");
    }
}

#[test]
fn each_clients_variables_become_ours() {
    for (client, written, ours) in [
        (ClientKind::ClaudeCode, "a ${TOKEN}", "a ${env:TOKEN}"),
        (ClientKind::Vscode, "${env:TOKEN}", "${env:TOKEN}"),
        (ClientKind::Gemini, "$TOKEN", "${env:TOKEN}"),
        (ClientKind::Gemini, "Bearer $TOKEN, $", "Bearer ${env:TOKEN}, $"),
        (ClientKind::Opencode, "{env:TOKEN}!", "${env:TOKEN}!"),
        (ClientKind::ClaudeCode, "${OWN}", "${OWN}"),
        (ClientKind::ClaudeDesktop, "${TOKEN}", "${TOKEN}"),
    ] {
        let config = read(
            &json!({ "command": "x", "args": [written], "env": { "OWN": "1" } }),
            Some(client),
        );
        assert_eq!(config.unwrap().command[1].0, ours);
    }
    let codex = read(
        &json!({ "url": "https://a.example", "bearer_token_env_var": "T" }),
        Some(ClientKind::Codex),
    );
    assert_eq!(codex.unwrap().headers["Authorization"].0, "Bearer ${env:T}");
    let slow = read(&json!({ "command": "x", "tool_timeout_sec": 900 }), Some(ClientKind::Codex));
    assert_eq!(slow.unwrap().timeout, Some(Span::seconds(900)));
}

#[test]
fn what_would_run_otherwise_here_is_left_with_the_reason() {
    for (entry, reason) in [
        (json!({ "command": "x", "disabled": true }), "turned off"),
        (json!({ "type": "sse", "url": "https://a.example" }), "HTTP+SSE"),
        (json!({ "command": "x", "args": ["."] }), "project"),
        (json!({ "command": "node", "args": ["build/index.js"] }), "project"),
        (json!({ "command": "uv", "args": ["--directory", "server", "run"] }), "project"),
        (json!({ "transport": "sse", "url": "https://a.example" }), "HTTP+SSE"),
        (json!({ "command": "x", "args": ["${workspaceFolder}"] }), "${workspaceFolder}"),
        (json!({ "command": "x", "env": { "K": "${input:key}" } }), "${input:key}"),
        (json!({ "command": "x", "excludeTools": ["delete"] }), "`excludeTools`"),
        (json!({ "command": null, "args": ["/bin/x"] }), "no `command`"),
        (json!({ "url": "ftp://a.example" }), "not an http"),
    ] {
        let error = read(&entry, Some(ClientKind::Cursor)).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn keys_are_taken_wherever_they_stand_and_nothing_else_is() {
    let random = "a1B2c3D4e5F6g7H8i9J0k1L2m3";
    let program = json!({
        "command": "x",
        "args": ["--api-key", "one", "--token=two", "-e", "DB_PASSWORD=three", "postgres://me:four@db/app", "--header",
            "Authorization: Bearer five", random, "--no-auth", "--port", "80", "image@sha256:0123456789abcdef0123456789abcdef"],
        "env": { "GITHUB_PAT": "six", "HEADERS": "{\"Authorization\": \"seven\"}", "KEY_FILE": "/a/key.pem", "AUTH": "true", "REGION": "eu", "MAX_TOKENS": "9" },
    });
    let remote = json!({ "url": format!("https://a.example/{random}/mcp?apiKey=one&team=x"), "headers": { "X-Api-Key": "two", "X-Team": "x" } });
    for (entry, keys) in [
        (program, vec!["one", "two", "three", "four", "five", random, "six", "seven"]),
        (remote, vec!["two", "one", random]),
        (
            json!({ "command": "sh", "args": ["-c", "API_KEY=one exec x --token='t w o' pg://me:three@db; echo", "--no-auth", "/data", "Server=a;Password=four;Port=1"] }),
            vec!["four", "one", "t w o", "three"],
        ),
        (
            json!({ "url": "https://a.example/0b9f1c3e-1111-2222-3333-0123456789ab/mcp" }),
            vec!["0b9f1c3e-1111-2222-3333-0123456789ab"],
        ),
    ] {
        let plain = read(&entry, Some(ClientKind::ClaudeDesktop)).unwrap();
        let (sealed, secrets) = take_keys("my-x", &plain, |name| name == "MCP_MY_X_TOKEN");
        assert_eq!(
            secrets.iter().map(|(_, value)| &**value).collect::<BTreeSet<_>>(),
            BTreeSet::from_iter(keys)
        );
        assert!(
            secrets
                .iter()
                .all(|(name, _)| name.starts_with("MCP_MY_X_") && name != "MCP_MY_X_TOKEN")
        );
        let value_of = |it: &sigil_base::config::SecretRef| {
            secrets.iter().find(|(name, _)| it.stored_name() == Some(name)).unwrap().1.clone()
        };
        assert_eq!(sealed.map_texts(|_, text| Template(text.fill(value_of))), plain);
    }
}
