//! What models cost, how much each agent may spend on them, and on which upstreams.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sigil_api::dollars::Dollars;
use sigil_api::json::FieldError;
use sigil_core::AgentName;

use super::parse::{ROOT, field_error};
use super::routing::require;
use super::{AgentsConfig, Config};

/// For a million tokens. One that is left out is the same as `input`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: Dollars,
    pub cached_input: Option<Dollars>,
    pub cache_write: Option<Dollars>,
    pub output: Option<Dollars>,
}

impl Config {
    /// False if nobody has a cap of any kind, which is usual, and spares each call a dozen look-ups.
    pub fn has_caps(&self) -> bool {
        let agents = &self.agents;
        agents.daily_tokens.as_cap().is_some()
            || agents.daily_usd.as_cap().is_some()
            || agents.monthly_usd.as_cap().is_some()
            || !agents.daily_tokens_for.is_empty()
            || !agents.daily_usd_for.is_empty()
            || !agents.monthly_usd_for.is_empty()
            || self.upstreams.values().any(|upstream| upstream.daily_cap().is_some())
    }

    /// The owner has no cap unless `daily_tokens_for` names them.
    pub fn daily_cap(&self, agent: &AgentName) -> Option<u64> {
        for_agent(agent, self.agents.daily_tokens, &self.agents.daily_tokens_for)?.as_cap()
    }

    pub fn daily_usd(&self, agent: &AgentName) -> Option<Dollars> {
        for_agent(agent, self.agents.daily_usd, &self.agents.daily_usd_for)?.as_cap()
    }

    pub fn monthly_usd(&self, agent: &AgentName) -> Option<Dollars> {
        for_agent(agent, self.agents.monthly_usd, &self.agents.monthly_usd_for)?.as_cap()
    }

    /// An agent that `agents.upstreams_for` does not name may use every upstream.
    pub fn may_use(&self, agent: &AgentName, upstream: &str) -> bool {
        let allowed = self.agents.upstreams_for.get(agent.as_str());
        allowed.is_none_or(|allowed| allowed.iter().any(|name| name == upstream))
    }
}

impl AgentsConfig {
    /// Whether anyone has a cap in dollars.
    pub fn caps_dollars(&self) -> bool {
        let exceptions = self.daily_usd_for.values().chain(self.monthly_usd_for.values());
        exceptions.chain([&self.daily_usd, &self.monthly_usd]).any(|it| it.as_cap().is_some())
    }

    /// Each agent that a limit on dollars or upstreams names, after the key that does.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let daily = self.daily_usd_for.keys().map(|agent| ("daily_usd_for", agent));
        let monthly = self.monthly_usd_for.keys().map(|agent| ("monthly_usd_for", agent));
        daily.chain(monthly).chain(self.upstreams_for.keys().map(|agent| ("upstreams_for", agent)))
    }
}

fn for_agent<T: Copy>(agent: &AgentName, all: T, exceptions: &BTreeMap<String, T>) -> Option<T> {
    exceptions.get(agent.as_str()).copied().or((!agent.is_owner()).then_some(all))
}

pub(super) fn check(config: &Config) -> Result<(), FieldError> {
    // A limit under a name that no agent can have would leave the one that was meant without it.
    for (key, agent) in config.agents.named() {
        if AgentName::parse(agent).is_err() {
            let advice = "Write it as `sigil agent list` does: small letters, digits and hyphens.";
            let path = format!("{ROOT}.agents.{key}.{agent}");
            return Err(field_error(&path, "no agent can have that name", advice));
        }
    }
    for (agent, allowed) in &config.agents.upstreams_for {
        let path = format!("agents.upstreams_for.{agent}");
        for upstream in allowed {
            require(&path, "upstream", upstream, config.upstreams.keys())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::parse;

    fn with_agents(agents: &str) -> Result<Config, String> {
        let upstreams = "{ laptop: { preset: ollama }, vendor: { preset: openai } }";
        parse(&format!("sigil:\n  upstreams: {upstreams}\n  agents: {agents}\n"))
            .map_err(|problem| problem.to_string())
    }

    fn agent(name: &str) -> AgentName {
        AgentName::parse(name).unwrap()
    }

    #[test]
    fn an_exception_replaces_the_cap_and_the_owner_has_none_unless_named() {
        let config = with_agents(
            "{ daily_usd: 2, daily_usd_for: { alice: 0.5, bob: 0 }, monthly_usd_for: { owner: 9 } }",
        )
        .unwrap();
        let names = ["alice", "bob", "carol", "owner"].map(agent);
        let daily = names.each_ref().map(|it| config.daily_usd(it).map(Dollars::as_f64));
        assert_eq!(daily, [Some(0.5), None, Some(2.0), None]);
        let monthly = names.each_ref().map(|it| config.monthly_usd(it).map(Dollars::as_f64));
        assert_eq!(monthly, [None, None, None, Some(9.0)]);
    }

    #[test]
    fn an_agent_with_a_list_may_use_only_what_is_on_it() {
        let config = with_agents("{ upstreams_for: { alice: [laptop], bob: [] } }").unwrap();
        let allowed = |name| ["laptop", "vendor"].map(|it| config.may_use(&agent(name), it));
        assert_eq!(["alice", "bob", "carol"].map(allowed), [[true, false], [false; 2], [true; 2]]);
    }

    #[test]
    fn a_slip_that_would_lift_a_limit_is_refused() {
        for (agents, words) in [
            ("{ upstreams_for: { alice: [lapto] } }", "Did you mean `laptop`?"),
            ("{ upstreams_for: { Alice: [laptop] } }", "no agent can have that name"),
            ("{ upstreams_for: { alice: null } }", "upstreams_for.alice"),
            ("{ daily_usd_for: { my_bot: 1 } }", "no agent can have that name"),
            ("{ monthly_usd: -5 }", "expected dollars"),
        ] {
            let problem = with_agents(agents).unwrap_err();
            assert!(problem.contains(words), "{problem}");
        }
    }
}
