//! Agents and their tokens. Only the owner gets here.

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::nearest;
use sigil_api::wire::{
    Action, AgentToken, AgentView, BrowserToken, CapabilityChange, Event, NewAgent, Removed,
    SignInLink,
};
use sigil_base::access::{Agent, hash, new_token};
use sigil_core::AgentName;

use super::Console;

impl Console {
    pub fn agents(&self) -> Vec<AgentView> {
        let capabilities = self.catalog.all(self.clock.wall());
        let view = |agent: Agent| AgentView {
            agent: agent.name.to_string(),
            created_at: agent.created_at.0,
            invoke_only: agent.invoke_only,
            revoked: agent.token_hash.is_none(),
            capabilities: capabilities.iter().filter(|it| it.id.belongs_to(&agent.name)).count(),
        };
        self.access.agents().into_iter().map(view).collect()
    }

    pub async fn add_agent(&self, new: NewAgent) -> ApiResult<AgentToken> {
        let name = AgentName::parse(&new.name)?;
        let _changing = self.changes.lock().await;
        self.issue_token(self.new_agent(name, new.invoke_only)?).await
    }

    /// One that may be added, and has no token yet.
    pub(super) fn new_agent(&self, name: AgentName, invoke_only: bool) -> ApiResult<Agent> {
        if name.is_owner() {
            return Err(ErrorCode::InvalidName
                .says("\"owner\" is the owner's own namespace. Choose another name."));
        }
        if !sigil_base::paths::is_file_name(name.as_str().as_ref()) {
            let sentence = format!("Windows allows no file named {name}. Choose another name.");
            return Err(ErrorCode::InvalidName.says(sentence));
        }
        if self.access.agent(&name).is_some() {
            let sentence = format!(
                "There is an agent {name} already. Choose another name, or rotate its token."
            );
            return Err(ErrorCode::AlreadyExists.says(sentence));
        }
        let limit = self.settings.load().agents.max_agents.get();
        if self.access.count() >= limit {
            let sentence = format!(
                "The limit of {limit} agents is reached. Remove one, or raise agents.max_agents."
            );
            return Err(ErrorCode::QuotaExceeded.says(sentence));
        }
        Ok(Agent { name, token_hash: None, invoke_only, created_at: self.clock.wall() })
    }

    pub async fn rotate_token(&self, name: &str) -> ApiResult<AgentToken> {
        let _changing = self.changes.lock().await;
        self.issue_token(self.agent(name)?).await
    }

    pub async fn revoke_token(&self, name: &str) -> ApiResult<AgentView> {
        self.change_agent(name, |agent| agent.token_hash = None).await
    }

    pub async fn limit_agent(&self, name: &str, invoke_only: bool) -> ApiResult<AgentView> {
        self.change_agent(name, |agent| agent.invoke_only = invoke_only).await
    }

    pub async fn remove_agent(&self, name: &str, force: bool) -> ApiResult<Removed> {
        let mut cooldown = self.changes.lock().await;
        let name = self.agent(name)?.name;
        let mut capabilities = self.catalog.all(self.clock.wall());
        capabilities.retain(|capability| capability.id.belongs_to(&name));
        let databases = self.gateway.databases.of_agent(&name);
        let has_things = !capabilities.is_empty()
            || !databases.is_empty()
            || !self.registry.kv_is_empty(&name).await?
            || self.registry.has_cloudflare_stores(&name).await?;
        if has_things && !force {
            return Err(ErrorCode::InUse.says(format!(
                "{name} has capabilities, KV data or databases. Use `force` to delete them for good, or revoke its \
                 token to keep them."
            )));
        }
        // First, so that no crash leaves them to the next agent of that name.
        self.close_servers_to(&name)?;
        for database in databases {
            self.remove_database(database).await?;
        }
        self.registry.delete_agent(&name).await?;
        for capability in capabilities {
            self.forget(&capability.id, CapabilityChange::Removed).await;
        }
        // A call that was running may have made one again.
        for database in self.gateway.databases.of_agent(&name) {
            let _ = self.remove_database(database).await;
        }
        self.catalog.forget_agent(&name);
        self.servers.forget_agent(&name);
        self.events.publish(Event::Grants);
        self.access.remove(&name);
        // Most agents have none, and one that is left holds a token that no longer works.
        let _ = std::fs::remove_file(self.home.agent_token_file(&name));
        self.withdraw_certificates_of(&name);
        self.kv.forget_agent(&name);
        self.breakers.forget_caller(&name);
        self.layers.cache.clear();
        cooldown.forget(&name);
        tracing::info!(agent = %name, "agent removed");
        self.events.publish(Event::Agents);
        Ok(Removed { removed: name.to_string() })
    }

    pub fn sign_in_link(&self) -> ApiResult<SignInLink> {
        let url = self.port.status().url.ok_or_else(|| {
            ErrorCode::InUse.says("No port is open, so a browser cannot connect. Choose another address to listen on.")
        })?;
        Ok(SignInLink {
            url: format!(
                "{url}/_console/#code={}",
                self.access.issue_sign_in_code(self.clock.wall())
            ),
        })
    }

    pub fn sign_in(&self, code: &str) -> ApiResult<BrowserToken> {
        let token = self.access.redeem_sign_in_code(code, self.clock.wall());
        let refusal =
            "This sign-in link has been used or has expired. Run `sigil open` for a new one.";
        Ok(BrowserToken { token: token.ok_or_else(|| ErrorCode::Unauthorized.says(refusal))? })
    }

    pub(super) fn agent(&self, name: &str) -> ApiResult<Agent> {
        let name = AgentName::parse(name)?;
        self.access.agent(&name).ok_or_else(|| self.no_such_agent(&name))
    }

    fn no_such_agent(&self, name: &AgentName) -> ApiError {
        let agents = self.access.agents();
        let near = nearest(name.as_str(), agents.iter().map(|it| it.name.as_str()));
        let hint = near.map(|near| format!(" Did you mean {near}?")).unwrap_or_default();
        ErrorCode::NotFound.says(format!("There is no agent {name}.{hint}")).advising(
            format!("The owner can add it with `sigil agent add {name}`."),
            Action::ShowAgents,
        )
    }

    async fn change_agent(
        &self,
        name: &str,
        change: impl FnOnce(&mut Agent),
    ) -> ApiResult<AgentView> {
        let _changing = self.changes.lock().await;
        let mut agent = self.agent(name)?;
        change(&mut agent);
        self.store_agent(agent.clone(), None).await?;
        self.agents()
            .into_iter()
            .find(|view| view.agent == name)
            .ok_or_else(|| self.no_such_agent(&agent.name))
    }

    pub(super) async fn issue_token(&self, agent: Agent) -> ApiResult<AgentToken> {
        let issued = AgentToken { agent: agent.name.to_string(), token: new_token() };
        let agent = Agent { token_hash: Some(hash(&issued.token)), ..agent };
        self.store_agent(agent, Some(&issued.token)).await?;
        Ok(issued)
    }

    async fn store_agent(&self, agent: Agent, new_token: Option<&str>) -> ApiResult<()> {
        self.registry.save_agent(&agent).await?;
        if new_token.is_some() || agent.token_hash.is_none() {
            self.follow_token(&agent.name, new_token.unwrap_or_default());
        }
        tracing::info!(agent = %agent.name, revoked = agent.token_hash.is_none(), agent.invoke_only, "agent changed");
        self.access.put(agent);
        // Its published schedules lose their triggers, or get them back.
        self.cloud.notify();
        self.apply_sharing();
        self.events.publish(Event::Agents);
        Ok(())
    }
}
