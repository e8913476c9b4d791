//! Names, checked once where they enter.
//!
//! Neither half of a full name may hold two hyphens in a row or end in one, so `{agent}--{name}`
//! splits in exactly one way.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

const SEPARATOR: &str = "--";
const OWNER: &str = "owner";
const HOOK: &str = "@hook";
const SERVER_PREFIX: &str = "mcp:";
const AGENT_LIMIT: usize = 20;
const NAME_LIMIT: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentName(Arc<str>);

impl AgentName {
    pub fn parse(text: &str) -> Result<Self, NameError> {
        check(text, "an agent", AGENT_LIMIT)?;
        Ok(Self(text.into()))
    }

    /// The owner's own namespace.
    pub fn owner() -> Self {
        Self(OWNER.into())
    }

    /// Stands for whoever calls through a hook, where breakers are kept apart. No agent can have it.
    pub fn hook() -> Self {
        Self(HOOK.into())
    }

    /// Reads the name of a breaker's caller.
    pub fn parse_caller(text: &str) -> Result<Self, NameError> {
        if text == HOOK { Ok(Self::hook()) } else { Self::parse(text) }
    }

    pub fn is_owner(&self) -> bool {
        &*self.0 == OWNER
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A capability's full name.
///
/// The owner's MCP servers are paged, guarded and logged as capabilities are, and their tools are
/// searched and traced. So they have such names too, which belong to no agent and cannot be deployed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct CapabilityId(Arc<str>);

impl CapabilityId {
    pub fn new(agent: &AgentName, name: &str) -> Result<Self, NameError> {
        check(name, "a capability", NAME_LIMIT)?;
        Ok(Self([agent.as_str(), SEPARATOR, name].concat().into()))
    }

    /// `mcp:SERVER`, or `mcp:SERVER:AGENT` for the copy that one agent has to itself.
    pub fn server(name: &str, copy_for: Option<&AgentName>) -> Self {
        let copy = copy_for.map(|agent| format!(":{agent}")).unwrap_or_default();
        Self(format!("{SERVER_PREFIX}{name}{copy}").into())
    }

    /// `SERVER.TOOL`.
    pub fn tool(server: &str, tool: &str) -> Self {
        Self(format!("{server}.{tool}").into())
    }

    /// The name of the server that it stands for, if it stands for one.
    pub fn server_name(&self) -> Option<&str> {
        self.0.strip_prefix(SERVER_PREFIX)?.split(':').next()
    }

    /// The name of the server whose tool it is, and the tool's own.
    pub fn as_tool(&self) -> Option<(&str, &str)> {
        self.0.split_once('.')
    }

    /// Reads a full name, or a short one as `caller`'s own.
    pub fn resolve(text: &str, caller: &AgentName) -> Result<Self, NameError> {
        if text.contains(SEPARATOR) { text.parse() } else { Self::new(caller, text) }
    }

    pub fn agent(&self) -> AgentName {
        AgentName(self.halves().0.into())
    }

    pub fn belongs_to(&self, agent: &AgentName) -> bool {
        self.halves().0 == agent.as_str()
    }

    pub fn shares_agent_with(&self, other: &Self) -> bool {
        self.halves().0 == other.halves().0
    }

    pub fn short_name(&self) -> &str {
        self.halves().1
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn halves(&self) -> (&str, &str) {
        let halves = self.0.split_once(SEPARATOR).filter(|(agent, _)| !agent.contains('.'));
        halves.unwrap_or(("", &self.0))
    }
}

/// Reads a full name.
impl FromStr for CapabilityId {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let (agent, name) = text.split_once(SEPARATOR).unwrap_or(("", text));
        check(agent, "an agent", AGENT_LIMIT)?;
        check(name, "a capability", NAME_LIMIT)?;
        Ok(Self(text.into()))
    }
}

/// Reads any name that was stored, a server's or a tool's too.
impl TryFrom<String> for CapabilityId {
    type Error = NameError;

    fn try_from(text: String) -> Result<Self, NameError> {
        let id = Self(text.into());
        match id.server_name().or(id.as_tool().map(|(server, _)| server)).map(check_server_name) {
            Some(Ok(())) => Ok(id),
            _ => id.0.parse(),
        }
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Display for CapabilityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{shown:?} cannot name {what}: use 1 to {limit} lower-case letters and digits, with single \
     hyphens inside.{}",
    .suggestion.as_ref().map(|name| format!(" Try {name:?}.")).unwrap_or_default()
)]
pub struct NameError {
    shown: String,
    what: &'static str,
    limit: usize,
    suggestion: Option<String>,
}

pub fn check_server_name(text: &str) -> Result<(), NameError> {
    check(text, "an MCP server", NAME_LIMIT)
}

/// The nearest name to `text` that a server can have.
pub fn server_name_like(text: &str) -> Option<String> {
    nearest_name(text, NAME_LIMIT)
}

fn check(text: &str, what: &'static str, limit: usize) -> Result<(), NameError> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    if text.len() <= limit && text.split('-').all(is_word) {
        return Ok(());
    }
    let shown: String = text.chars().take(2 * NAME_LIMIT).collect();
    Err(NameError { suggestion: nearest_name(&shown, limit), shown, what, limit })
}

fn nearest_name(text: &str, limit: usize) -> Option<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    name.truncate(limit);
    Some(name.trim_end_matches('-').to_owned()).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(text: &str) -> Result<CapabilityId, NameError> {
        CapabilityId::resolve(text, &AgentName::parse("alice").unwrap())
    }

    #[test]
    fn a_short_name_is_the_callers_own() {
        assert_eq!(resolve("ocr-2").unwrap().as_str(), "alice--ocr-2");
        let other = resolve("my-bot--ocr").unwrap();
        assert_eq!((other.agent().as_str(), other.short_name()), ("my-bot", "ocr"));
    }

    #[test]
    fn malformed_names_are_refused() {
        for text in ["", "-a", "a-", "A", "a_b", "a b", "é", "a---b", "a--b--c", "--a", "a--", ".."]
        {
            assert!(resolve(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_servers_names_are_stored_but_are_no_agents_and_cannot_be_deployed() {
        let alice = AgentName::parse("alice").unwrap();
        for id in
            [CapabilityId::server("alice", Some(&alice)), CapabilityId::tool("alice", "alice--a.b")]
        {
            assert!(!id.belongs_to(&alice) && resolve(id.as_str()).is_err(), "{id}");
            assert_eq!(CapabilityId::try_from(id.to_string()), Ok(id));
        }
    }

    #[test]
    fn each_half_has_its_own_length() {
        assert!(resolve(&format!("{}--{}", "a".repeat(20), "b".repeat(40))).is_ok());
        assert!(resolve(&format!("{}--b", "a".repeat(21))).is_err());
        assert!(resolve(&"b".repeat(41)).is_err());
    }

    #[test]
    fn a_refusal_suggests_a_name_that_works() {
        let suggestion = |text: &str| resolve(text).unwrap_err().suggestion;
        assert_eq!(suggestion("a.b:c").as_deref(), Some("a-b-c"));
        assert_eq!(suggestion(" My_Tool! ").as_deref(), Some("my-tool"));
        assert_eq!(suggestion(&format!("{}.b", "a".repeat(39))), Some("a".repeat(39)));
        assert_eq!(suggestion("工具"), None);
    }
}
