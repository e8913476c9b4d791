//! How our own MCP tools answer, and the owner's MCP servers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use http::HeaderName;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use sigil_api::json::FieldError;
use sigil_api::values::{Count, Span};
use sigil_api::wire::{ServerMode, ToolAccess};
use sigil_core::{AgentName, CapabilityType, check_server_name};
use url::Url;
use wildmatch::WildMatch;

use super::parse::field_error;
use super::{SecretRef, Template};

const MOST_SERVERS: usize = 200;

section!(McpConfig {
    wait: Span = Span::seconds(45),
    result_kb: Count<1, 1024> = Count(20),
    others_kb: Count<0, 64> = Count(6),
    slots: Count<1, 1000> = Count(8),
    memory_mb: Count = Count(1024),
    idle: Span<1000> = Span::seconds(600),
    start_timeout: Span = Span::seconds(120),
    timeout: Span = Span::seconds(300),
    servers: BTreeMap<String, ServerConfig> = Default::default(),
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub command: Vec<Template>,
    pub cwd: Option<PathBuf>,
    pub env: BTreeMap<String, Template>,
    pub url: Option<Template>,
    pub headers: BTreeMap<String, Template>,
    pub oauth: Option<OAuthConfig>,
    /// Names, or `*`.
    pub agents: Vec<String>,
    /// Globs.
    pub allow: Vec<String>,
    pub mode: ServerMode,
    #[serde(rename = "type")]
    pub kind: CapabilityType,
    pub timeout: Option<Span>,
}

section!(OAuthConfig {
    client_id: Option<Template> = None,
    client_secret: Option<SecretRef> = None,
    scopes: Vec<String> = Vec::new(),
    callback_port: Option<Count<1, 65_535>> = None,
});

impl ServerConfig {
    pub fn is_open_to(&self, agent: &AgentName) -> bool {
        agent.is_owner() || self.agents.iter().any(|name| name == "*" || name == agent.as_str())
    }

    pub fn access_to(&self, tool: &str, is_read_only: bool) -> ToolAccess {
        match self.allow.iter().any(|glob| WildMatch::new(glob).matches(tool)) {
            _ if is_read_only => ToolAccess::ReadOnly,
            true => ToolAccess::Allowed,
            false => ToolAccess::NeedsGrant,
        }
    }

    /// Names all that decides what is started or reached.
    pub fn launch_digest(&self) -> String {
        let Self { command, cwd, env, url, headers, oauth, .. } = self;
        hex::encode(
            &Sha256::digest(json!([command, cwd, env, url, headers, oauth]).to_string())[..12],
        )
    }

    pub fn references(&self) -> impl Iterator<Item = SecretRef> {
        let oauth = self.oauth.iter();
        let texts = self.command.iter().chain(self.env.values()).chain(&self.url);
        let texts =
            texts.chain(self.headers.values()).chain(oauth.clone().flat_map(|it| &it.client_id));
        texts.flat_map(Template::references).chain(oauth.filter_map(|it| it.client_secret.clone()))
    }

    /// The same, with each of its texts changed. `change` is told the variable, header or flag that it is for.
    pub fn map_texts(&self, mut change: impl FnMut(&str, &Template) -> Template) -> Self {
        let before = [""].into_iter().chain(self.command.iter().map(|it| it.0.as_str()));
        let flag = |word: &'_ str| word.starts_with('-') && !word.contains('=');
        let command = before
            .zip(&self.command)
            .map(|(before, it)| change(if flag(before) { before } else { "" }, it))
            .collect();
        let [env, headers] = [&self.env, &self.headers].map(|all| {
            all.iter().map(|(name, value)| (name.clone(), change(name, value))).collect()
        });
        Self {
            command,
            env,
            headers,
            url: self.url.as_ref().map(|url| change("", url)),
            ..self.clone()
        }
    }

    /// It runs a program, or sends a variable of the login shell. A token is not enough to set that.
    pub fn needs_permit(&self) -> bool {
        self.url.is_none() || self.references().any(|it| it.stored_name().is_none())
    }

    /// The secrets that go into a program's arguments and variables, and so decide what it does.
    pub fn secrets_of_command(&self) -> impl Iterator<Item = String> {
        let references = self.references().filter(|_| self.url.is_none());
        references.filter_map(|it| it.stored_name().map(String::from))
    }

    pub fn uses_secret(&self, name: &str) -> bool {
        self.references().any(|it| it.stored_name() == Some(name))
    }

    /// Its command line, or its URL.
    pub fn target(&self) -> String {
        let word = |Template(word): &Template| match word.is_empty()
            || word.contains(char::is_whitespace)
        {
            true => format!("{word:?}"),
            false => word.clone(),
        };
        self.command.iter().chain(&self.url).map(word).collect::<Vec<_>>().join(" ")
    }

    pub fn problem(&self) -> Option<String> {
        self.fault().map(|(_, problem, _)| problem)
    }

    /// The key at fault, the problem and the remedy.
    fn fault(&self) -> Option<(&'static str, String, &'static str)> {
        let is_local = self.url.is_none();
        let is_program = !self.command.is_empty() || !self.env.is_empty() || self.cwd.is_some();
        let is_url = |url: &Template| {
            let is_web = |url: Url| matches!(url.scheme(), "http" | "https");
            url.references().next().is_some() || url.0.parse().is_ok_and(is_web)
        };
        let bad_agent =
            self.agents.iter().filter(|it| *it != "*").find_map(|it| AgentName::parse(it).err());
        let (key, problem, remedy) = match () {
            _ if is_local && self.command.first().is_none_or(|it| it.0.is_empty()) => (
                "command",
                "it has neither a `command` nor a `url`",
                "Give one, as in command: [npx, -y, some-server].",
            ),
            _ if !is_local && is_program => {
                ("url", "a server with a `url` has no `command`, `env` or `cwd`", "Keep one kind.")
            }
            _ if is_local && !(self.headers.is_empty() && self.oauth.is_none()) => (
                "command",
                "a server with a `command` has no `headers` or `oauth`",
                "Give it keys in `env`.",
            ),
            _ if !self.url.iter().all(is_url) => {
                ("url", "it is not an http or https URL", "Write it as in https://example.com/mcp.")
            }
            _ if self.env.keys().any(|name| name.is_empty() || name.contains(['=', '\0'])) => {
                ("env", "a variable has no proper name", "Write each as NAME: value.")
            }
            _ if self.headers.keys().any(|name| name.parse::<HeaderName>().is_err()) => {
                ("headers", "a header has no proper name", "Write each as Name: value.")
            }
            _ if self.kind == CapabilityType::Ephemeral => {
                ("type", "a server cannot be ephemeral", "Use normal or persistent.")
            }
            _ => return Some(("agents", bad_agent?.to_string(), "Name agents, or \"*\" for all.")),
        };
        Some((key, problem.into(), remedy))
    }
}

/// How the names of a server's own secrets begin.
pub fn secret_prefix(server: &str) -> String {
    format!("MCP_{}_", server.to_ascii_uppercase().replace('-', "_"))
}

/// The secret that holds a server's OAuth tokens. Its small letters set it apart from imported keys.
pub fn oauth_secret(server: &str) -> String {
    secret_prefix(server) + "oauth"
}

pub(super) fn check(config: &McpConfig) -> Result<(), FieldError> {
    if config.servers.len() > MOST_SERVERS {
        let problem = format!("there are more than {MOST_SERVERS}");
        return Err(field_error("sigil.mcp.servers", &problem, "Take some out."));
    }
    config.servers.iter().try_for_each(|(name, server)| {
        let path = format!("sigil.mcp.servers.{name}");
        check_server_name(name).map_err(|error| {
            field_error(&path, error.to_string().trim_end_matches('.'), "Rename it.")
        })?;
        server.fault().map_or(Ok(()), |(key, problem, remedy)| {
            Err(field_error(&format!("{path}.{key}"), problem.trim_end_matches('.'), remedy))
        })
    })
}
