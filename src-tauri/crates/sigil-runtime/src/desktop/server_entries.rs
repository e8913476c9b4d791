//! Reads MCP servers as clients' settings and their own manuals write them.

mod keys;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::values::Span;
use sigil_api::wire::ClientKind;
use sigil_base::capability::check_binding_name;
use sigil_base::config::{McpConfig, ServerConfig, Template};
use sigil_core::server_name_like;

use super::clients::read_settings;
pub(crate) use keys::take_keys;

const LISTS: [&str; 4] = ["mcpServers", "servers", "mcp_servers", "mcp"];
const URLS: [&str; 3] = ["url", "httpUrl", "serverUrl"];
/// Fields that say nothing that we need. A client's own approvals are not ours.
const IGNORED: [&str; 11] = [
    "alwaysAllow",
    "autoApprove",
    "default_tools_approval_mode",
    "description",
    "gallery",
    "name",
    "required",
    "startup_timeout_ms",
    "startup_timeout_sec",
    "trust",
    "version",
];
/// Programs that run the server that their arguments name.
const RUNNERS: &str =
    "bun bunx c cmd deno dlx docker exec node npm npx pipx pnpm python python3 run uv uvx";
/// Servers that hold a browser, which two agents cannot steer at once.
const BROWSERS: [&str; 3] = ["playwright", "puppeteer", "chrome-devtools"];

/// Each entry of a pasted text, with its name if it has one.
pub(crate) fn pasted(text: &str) -> ApiResult<Vec<(Option<String>, Value)>> {
    let refuse = |problem: String| {
        ErrorCode::InvalidRequest
            .says(format!("The entry cannot be read: {problem}."))
            .about("entry")
    };
    let lines =
        text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().starts_with("```"));
    let text = lines.collect::<Vec<_>>().join("\n");
    let text = text.trim().trim_end_matches(',');
    if text.contains(['“', '”']) {
        return Err(refuse("it has curly quotes. Type them again as straight ones".into()));
    }
    let is_a_member = text
        .strip_prefix('"')
        .and_then(|it| it.split_once('"'))
        .is_some_and(|it| it.1.trim_start().starts_with(':'));
    let data = match () {
        _ if is_a_member => read_settings(&format!("{{{text}\n}}"), false),
        _ if text.starts_with(['{', '[', '#']) || text.starts_with("//") => {
            read_settings(text, text.starts_with(['[', '#']))
        }
        _ if text.starts_with("http://") || text.starts_with("https://") => {
            Ok(json!({ "url": text }))
        }
        _ => command_line(text),
    };
    let mut data = data.map_err(refuse)?;
    while !is_entry(&data)
        && let Some(inner) = LISTS.iter().find_map(|key| data.get(key).filter(|it| !is_entry(it)))
    {
        data = inner.clone();
    }
    if is_entry(&data) {
        return Ok(vec![(None, data)]);
    }
    let entries = data.as_object().into_iter().flatten().filter(|(_, entry)| is_entry(entry));
    let entries: Vec<_> =
        entries.map(|(name, entry)| (Some(name.clone()), entry.clone())).collect();
    if entries.is_empty() {
        Err(refuse("no server in it has a `command` or a `url`".into()))
    } else {
        Ok(entries)
    }
}

fn is_entry(value: &Value) -> bool {
    URLS.iter().chain(&["command"]).any(|key| value.get(key).is_some_and(|it| !it.is_object()))
}

/// As a shell reads it, with variables before the program.
fn command_line(text: &str) -> Result<Value, String> {
    // On Windows a backslash is part of a path.
    let text = if cfg!(windows) { text.replace('\\', "\\\\") } else { text.to_owned() };
    // shlex takes a line break after a backslash for an empty word.
    let text = text.replace("\\\n", "");
    let words = shlex::split(&text).ok_or("a quote in it is not closed")?;
    let variable = |word: &String| {
        let (name, value) =
            word.split_once('=').filter(|(name, _)| check_binding_name(name).is_ok())?;
        Some((name.to_owned(), Value::from(value)))
    };
    let env: Map<_, _> = words.iter().map_while(variable).collect();
    match words.iter().skip_while(|word| variable(word).is_some()).collect::<Vec<_>>() {
        command if command.is_empty() => Err("it names no program".into()),
        command if command.get(1..3).is_some_and(|it| it[0] == "mcp" && it[1] == "add") => {
            Err("it is another client's `mcp add`. Give only the server's own command or URL"
                .into())
        }
        command if command[0].ends_with(':') || command[0] == "-" => {
            Err("it looks like YAML. Give it as JSON, or write it into config.yaml".into())
        }
        command if is_bare_url(command[0]) => {
            Err("a URL has to begin with https:// or http://".into())
        }
        command => Ok(json!({ "command": command, "env": env })),
    }
}

fn is_bare_url(word: &str) -> bool {
    let is_host = |it: &str| {
        it.len() > 2 && !it.starts_with(['.', '$']) && it.contains(['.', ':']) && !it.contains('\\')
    };
    word.split_once('/').is_some_and(|(first, _)| is_host(first))
}

/// Whether a word of it is a path from the client's working folder.
fn has_relative_path(command: &[Template]) -> bool {
    let words: Vec<_> = command.iter().map(|it| it.0.as_str()).collect();
    let is_relative =
        |path: &str| !path.starts_with(['/', '\\', '~', '$', '-']) && !path.contains(':');
    let is_script = |word: &&str| [".js", ".mjs", ".ts", ".py"].iter().any(|it| word.ends_with(it));
    let runs_a_file = ["node", "python", "python3"].iter().any(|it| words.first() == Some(it));
    words.iter().any(|it| [".", ".."].contains(it) || it.starts_with("./") || it.starts_with("../"))
        || words.windows(2).any(|it| it[0] == "--directory" && is_relative(it[1]))
        || runs_a_file && words.get(1).is_some_and(|it| is_script(it) && is_relative(it))
}

/// With its keys still in it. The error says why it cannot run here. `client` is `None` for a pasted one.
pub(crate) fn read(entry: &Value, client: Option<ClientKind>) -> Result<ServerConfig, String> {
    let mut fields = entry.as_object().cloned().ok_or("It is not a server's entry.")?;
    fields.retain(|key, value| {
        !(IGNORED.contains(&&**key)
            || value.is_null()
            || *value == json!([])
            || *value == json!({}))
    });
    let mut take = |keys: &[&str]| {
        keys.iter().filter_map(|key| fields.shift_remove(*key)).reduce(|first, _| first)
    };
    if take(&["disabled"]) == Some(true.into()) || take(&["enabled"]) == Some(false.into()) {
        return Err("It is turned off.".into());
    }
    let (kind, url) = (take(&["type", "transport"]), take(&URLS));
    let is_sse = |url: &str| {
        url.split('?').next().is_some_and(|it| it.trim_end_matches('/').ends_with("/sse"))
    };
    if kind.as_ref().is_some_and(|it| it == "sse")
        || kind.is_none() && url.as_ref().and_then(Value::as_str).is_some_and(is_sse)
    {
        return Err("It speaks the old HTTP+SSE transport. Most such servers also have a URL that ends in /mcp.".into());
    }
    let words = |value: Option<Value>| match value {
        Some(Value::Array(words)) => words,
        other => Vec::from_iter(other),
    };
    let (mut command, arguments) = (words(take(&["command"])), words(take(&["args"])));
    // Cursor takes a whole command line there.
    if let ([Value::String(line)], []) = (&*command, &*arguments)
        && line.contains(' ')
        && !line.split(' ').next().is_some_and(|first| first.contains(['/', '\\']))
    {
        command = words(command_line(line).ok().map(|mut it| it["command"].take()));
    }
    if command.is_empty() && !arguments.is_empty() {
        return Err("It has `args` and no `command`.".into());
    }
    command.extend(arguments);
    let mut pairs = |keys: &[&str]| take(keys).unwrap_or_else(|| json!({}));
    let (env, headers) = (pairs(&["env", "environment"]), pairs(&["headers", "http_headers"]));
    let settings = json!({ "command": command, "url": url, "cwd": take(&["cwd"]), "env": env, "headers": headers });
    let written: ServerConfig = sigil_api::json::from_value(settings)
        .map_err(|it| format!("Its `{}`: {}.", it.path, it.problem))?;
    let mut config = with_our_variables(&written, client)?;

    // Codex names variables in fields of their own.
    let from_variable =
        |name: &Value| name.as_str().map(|name| Template(format!("${{env:{name}}}")));
    let passed = words(take(&["env_vars"]));
    config.env.extend(
        passed.iter().filter_map(|name| Some((name.as_str()?.into(), from_variable(name)?))),
    );
    let named =
        take(&["env_http_headers"]).and_then(|it| it.as_object().cloned()).unwrap_or_default();
    config.headers.extend(
        named.iter().filter_map(|(header, name)| Some((header.clone(), from_variable(name)?))),
    );
    let token = take(&["bearer_token_env_var"]).as_ref().and_then(from_variable);
    config.headers.extend(
        token.map(|token| ("Authorization".into(), Template(format!("Bearer {}", token.0)))),
    );
    // Clients differ in the unit of `timeout`. Only one that is longer than ours matters.
    let number = |value: Option<Value>| value?.as_f64();
    let milliseconds = number(take(&["timeout"])).filter(|_| client == Some(ClientKind::Gemini));
    let seconds = number(take(&["tool_timeout_sec"])).or(milliseconds.map(|it| it / 1000.0));
    let timeout = seconds.map(|it| Span::seconds(it as u64));
    config.timeout = timeout.filter(|it| it.0 > McpConfig::default().timeout.0);
    if let Some((field, _)) = fields.iter().find(|(_, value)| **value != false) {
        return Err(match field.as_str() {
            "oauth" => "It has `oauth`, which each client writes in its own way. Add it without that, and sign in. If it \
                        needs a client id, give that under its `oauth` in config.yaml.".into(),
            _ => format!("It has `{}`, which has no counterpart here.", shorten(field, 60)),
        });
    }

    let has_folder = config.cwd.as_ref().is_some_and(|it| it.is_absolute() || it.starts_with("~"));
    if !has_folder && (config.cwd.is_some() || has_relative_path(&config.command)) {
        return Err("It has a path that depends on the project that is open. Give it a full one, or a `cwd`.".into());
    }
    if config.command.iter().any(|word| BROWSERS.iter().any(|it| word.0.contains(it))) {
        config.mode = sigil_api::wire::ServerMode::PerAgent;
    }
    config.problem().map_or(Ok(config), |problem| Err(format!("It cannot be used: {problem}.")))
}

/// Rewrites the client's way of naming a variable as ours.
fn with_our_variables(
    config: &ServerConfig,
    client: Option<ClientKind>,
) -> Result<ServerConfig, String> {
    if matches!(client, Some(ClientKind::ClaudeDesktop | ClientKind::Codex)) {
        return Ok(config.clone());
    }
    let mut unknown =
        config.cwd.as_ref().map(|it| it.display().to_string()).filter(|it| it.contains("${"));
    let config = config.map_texts(|key, Template(text)| {
        let text =
            if client == Some(ClientKind::Gemini) { with_braces(text) } else { text.clone() };
        let text = text.replace("${env:", "{env:").replace("{env:", "${env:");
        let text = text.replace("{file:", "${file:");
        let mut parts = text.split("${");
        let mut ours = parts.next().unwrap_or_default().to_owned();
        for (name, rest) in parts.map(|part| part.split_once('}').unwrap_or((part, ""))) {
            ours += &match variable(name, key, &config.env) {
                Some(reference) => format!("${{{reference}}}{rest}"),
                None => unknown.insert(format!("${{{name}}}")).clone(),
            };
        }
        Template(ours)
    });
    unknown.map_or(Ok(config), |it| {
        Err(format!(
            "It uses {}, which only its client can fill in. Write the value in its place.",
            shorten(&it, 60)
        ))
    })
}

/// `$NAME` as `${NAME}`.
fn with_braces(text: &str) -> String {
    let mut parts = text.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        match &part[..part.len() - rest.len()] {
            name if check_binding_name(name).is_ok() => format!("{text}${{{name}}}{rest}"),
            _ => format!("{text}${part}"),
        }
    })
}

/// What goes between the braces in our settings.
fn variable(name: &str, key: &str, own: &BTreeMap<String, Template>) -> Option<String> {
    let bare = name.strip_prefix("env:").or(name.strip_prefix("secret:"));
    check_binding_name(bare.unwrap_or(name)).ok()?;
    match name {
        _ if bare.is_some() => Some(name.into()),
        "userHome" => Some(format!("env:{}", if cfg!(windows) { "USERPROFILE" } else { "HOME" })),
        // The server fills in those of its own environment.
        _ if name != key && own.contains_key(name) => Some(name.into()),
        _ if name.starts_with("CLAUDE_") || name == "PWD" || name.contains(char::is_lowercase) => {
            None
        }
        _ => Some(format!("env:{name}")),
    }
}

/// From its name elsewhere, or else its package or its host.
pub(crate) fn name_for(entry: Option<&str>, config: &ServerConfig) -> String {
    let last_part = |text: &str| text.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    let bare = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|it| {
            !["api", "index", "js", "main", "mcp", "py", "server", "www", "exe", ""].contains(it)
        });
        words.map(String::from).collect::<Vec<_>>()
    };
    let host = config
        .url
        .as_ref()
        .and_then(|url| reqwest::Url::parse(&url.0).ok()?.domain().map(String::from));
    let is_runner =
        |word: &str| word.starts_with('-') || RUNNERS.split(' ').any(|it| it == last_part(word));
    let program = config.command.iter().find(|word| !is_runner(&word.0)).and_then(|word| {
        // Without a version, and with the scope of `@playwright/mcp`.
        let package = word.0.trim_start_matches('@').split(['@', '=']).next().unwrap_or_default();
        package.rsplit(['/', '\\']).map(bare).find(|words| !words.is_empty()).map(|it| it.join("-"))
    });
    let text =
        entry.map(last_part).or(host.and_then(|it| bare(&it).into_iter().next())).or(program);
    let name = text
        .and_then(|it| server_name_like(&it))
        .filter(|it| it.contains(|c: char| c.is_ascii_lowercase()));
    name.unwrap_or_else(|| "server".into())
}
