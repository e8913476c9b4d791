//! The owner's MCP servers, as they are shown, changed and signed in to.

use std::sync::Arc;

use serde_json::json;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{
    Event, Paged, Removed, ServerDetail, ServerEdit, ServerSignIn, Servers, ToolDecision,
};
use sigil_base::access::Caller;
use sigil_base::capability::Version;
use sigil_base::config::{Change, ServerConfig, oauth_secret, secret_prefix};
use sigil_base::holds::HoldTarget;
use sigil_core::{AgentName, CapabilityId, Eviction, EvictionCause, PageInCause};
use sigil_mcp::Server;

use super::Console;
use super::paging::{busy, slot_map};

impl Console {
    pub fn server_views(&self) -> Servers {
        let items = self.servers.all().iter().map(|server| self.servers.view(server)).collect();
        Servers {
            items,
            slots: slot_map(&self.servers.slots, self.clock.wall(), |id| self.servers.last_use(id)),
        }
    }

    pub fn server_detail(&self, name: &str) -> ApiResult<ServerDetail> {
        Ok(self.servers.detail(&*self.servers.named(name)?))
    }

    /// A name such as `files.read_file`, if the caller may see that server.
    pub fn tool_named<'a>(&self, caller: &Caller, name: &'a str) -> Option<(Arc<Server>, &'a str)> {
        let (server, tool) = name.split_once('.')?;
        Some((self.servers.visible(server, &caller.name)?, tool))
    }

    /// For a tool's name whose server the caller does not see, whether or not there is one.
    pub(super) fn no_such_server(&self, caller: &Caller, name: &str) -> Option<ApiError> {
        let id = CapabilityId::try_from(name.to_owned()).ok()?;
        let (server, _) = id.as_tool().filter(|_| self.tool_named(caller, name).is_none())?;
        Some(ErrorCode::NotFound.says(format!(
            "There is no MCP server {server} that you may use. Search for the tool, or the owner can \
             share a server with `sigil server edit {server} --agents`."
        )))
    }

    /// `mcp:SERVER` or `mcp:SERVER:AGENT`, with that server. A log or a slot of all agents is the owner's to manage.
    pub(super) fn server_named(
        &self,
        caller: &Caller,
        name: &str,
    ) -> ApiResult<Option<(CapabilityId, Arc<Server>)>> {
        let id = CapabilityId::try_from(name.to_owned()).ok();
        let server =
            id.as_ref().and_then(|id| id.server_name().or(id.as_tool().map(|(server, _)| server)));
        let Some(server) = server else { return Ok(None) };
        if !caller.name.is_owner() {
            let sentence = format!(
                "{server} is an MCP server, whose log and slot are the owner's. A call that fails quotes what it wrote."
            );
            let is_known = self.servers.visible(server, &caller.name).is_some();
            return if is_known { Err(ErrorCode::Forbidden.says(sentence)) } else { Ok(None) };
        }
        let server = self.servers.named(server)?;
        Ok(Some((
            id.filter(|id| id.server_name().is_some()).unwrap_or(server.version.id.clone()),
            server,
        )))
    }

    pub(super) async fn warm_server(&self, server: &Server) -> ApiResult<Paged> {
        let lease = self.servers.start(server, PageInCause::Warm).await?;
        self.breakers.clear_failures(&server.version.id);
        let evicted = lease.evicted.as_ref().map(ToString::to_string);
        Ok(Paged {
            capability: lease.id.to_string(),
            deployed: true,
            changed: lease.paged_in,
            evicted,
        })
    }

    /// `id` is one copy, or the server and so all its copies.
    pub(super) async fn evict_server(
        &self,
        id: &CapabilityId,
        server: &Server,
    ) -> ApiResult<Paged> {
        let mut copies = self.servers.slots.look(|scheduler| scheduler.slots(self.clock.wall()));
        copies.retain(|it| {
            it.id == *id || *id == server.version.id && it.id.server_name() == id.server_name()
        });
        let mut changed = false;
        for copy in copies {
            match self.servers.slots.evict(&copy.id, EvictionCause::Manual).await {
                Eviction::Busy => return Err(busy(&copy.id)),
                eviction => changed |= eviction == Eviction::Begun,
            }
        }
        Ok(Paged { capability: id.to_string(), deployed: false, changed, evicted: None })
    }

    pub async fn edit_server(&self, name: &str, edit: &ServerEdit) -> ApiResult<ServerDetail> {
        let _changing = self.changes.lock().await;
        self.servers.named(name)?;
        self.check_agents(edit)?;
        let fields = json!(edit).as_object().cloned().unwrap_or_default().into_iter();
        let change = |(key, value)| match value == json!([]) {
            true => Change::remove(format!("mcp.servers.{name}.{key}")),
            false => Change::set(format!("mcp.servers.{name}.{key}"), value),
        };
        let changes = fields.filter(|(_, value)| !value.is_null()).map(change).collect();
        self.change_config(|_| Ok(changes))?;
        self.server_detail(name)
    }

    /// So that the next agent of that name gets none of its servers.
    pub(super) fn close_servers_to(&self, agent: &AgentName) -> ApiResult<()> {
        let config = self.settings.load_full();
        let without_it = |(name, server): (&String, &ServerConfig)| {
            let others: Vec<_> =
                server.agents.iter().filter(|it| *it != agent.as_str()).cloned().collect();
            (others.len() < server.agents.len())
                .then(|| Change::set(format!("mcp.servers.{name}.agents"), others))
        };
        let changes: Vec<_> = config.mcp.servers.iter().filter_map(without_it).collect();
        if changes.is_empty() { Ok(()) } else { self.change_config(|_| Ok(changes)) }
    }

    /// A misspelt name would quietly give nobody the server.
    pub(super) fn check_agents(&self, edit: &ServerEdit) -> ApiResult<()> {
        let known = self
            .settings
            .load()
            .mcp
            .servers
            .values()
            .flat_map(|it| it.agents.clone())
            .collect::<Vec<_>>();
        let mut new = edit
            .agents
            .iter()
            .flatten()
            .filter(|it| !["*", "owner"].contains(&it.as_str()) && !known.contains(it));
        new.try_for_each(|name| self.agent(name).map(drop).map_err(|error| error.about("agents")))
    }

    pub async fn remove_server(&self, name: &str) -> ApiResult<Removed> {
        let _changing = self.changes.lock().await;
        self.drop_server(name, |_| true).await.map(|()| Removed { removed: name.to_owned() })
    }

    /// With its tokens, and the keys that were stored for it and that nothing else uses, if they `may_go`.
    pub(super) async fn drop_server(
        &self,
        name: &str,
        may_go: impl Fn(&str) -> bool,
    ) -> ApiResult<()> {
        let server = self.servers.named(name)?;
        let is_its_own = |secret: &String| {
            *secret == oauth_secret(name)
                || secret.starts_with(&secret_prefix(name)) && server.uses_secret(secret)
        };
        self.change_config(|_| Ok(vec![Change::remove(format!("mcp.servers.{name}"))]))?;
        for secret in self.vault.list().into_iter().map(|(secret, _)| secret).filter(is_its_own) {
            if self.settings.load().use_of_secret(&secret).is_none()
                && self.grantees_of(&secret).is_empty()
                && (secret == oauth_secret(name)
                    || may_go(&self.vault.reveal(&secret).await.unwrap_or_default()))
            {
                self.vault.delete(&secret).await?;
                self.events.publish(Event::Secrets);
            }
        }
        self.capability_logs.forget(&server.version.id);
        self.set_hold(HoldTarget::Capability(server.version.id.clone()), None, false).await?;
        Ok(self.servers.forget_absent().await?)
    }

    pub async fn sign_in_to_server(self: &Arc<Self>, name: &str) -> ApiResult<ServerSignIn> {
        let (this, server) = (self.clone(), self.servers.named(name)?);
        let name = name.to_owned();
        let done = move || {
            this.restart_servers(|it| it.name == name);
            this.events.publish(Event::Secrets);
        };
        Ok(ServerSignIn { url: self.servers.sign_in(server, done).await? })
    }

    pub async fn sign_out_of_server(&self, name: &str) -> ApiResult<ServerDetail> {
        self.servers.named(name)?;
        self.vault.delete(&oauth_secret(name)).await?;
        self.restart_servers(|it| it.name == name);
        self.events.publish(Event::Secrets);
        self.server_detail(name)
    }

    pub async fn decide_on_tool(&self, decision: &ToolDecision) -> ApiResult<()> {
        let _changing = self.changes.lock().await;
        self.servers.decide(self.agent(&decision.agent)?.name, decision).await?;
        // Its capabilities may have been failing for want of the grant.
        let server = decision.tool.split('.').next();
        let uses_it =
            |version: &Arc<Version>| version.manifest.servers().any(|it| Some(it) == server);
        for capability in
            self.catalog.all(self.clock.wall()).iter().filter(|it| it.serving.iter().any(uses_it))
        {
            let users = self.own_dependents(&capability.id);
            users.iter().chain([capability]).for_each(|it| self.breakers.clear_failures(&it.id));
        }
        Ok(())
    }

    /// Those that `are_outdated` start afresh, as do those whose settings have changed.
    pub(super) fn restart_servers(&self, are_outdated: impl Fn(&Server) -> bool) {
        for (id, server) in self.servers.apply_settings(are_outdated) {
            let Some(server) = server else {
                self.breakers.forget(&id);
                continue;
            };
            self.breakers.supersede(&server.version);
            if self.serving {
                self.servers.list_soon(server);
            }
        }
    }

    /// For the author of a deploy. The owner may yet add one, so that is no refusal.
    pub(super) fn missing_servers(&self, version: &Version) -> Option<String> {
        let author = version.id.agent();
        let missing: Vec<_> = version
            .manifest
            .servers()
            .filter(|it| self.servers.visible(it, &author).is_none())
            .collect();
        let names =
            self.servers.visible_to(&author).iter().map(|it| it.name.clone()).collect::<Vec<_>>();
        let known = if names.is_empty() {
            "It has none".into()
        } else {
            format!("It has {}", names.join(", "))
        };
        (!missing.is_empty()).then(|| {
            format!(
                "{author} has no MCP server {}, so its calls there will fail. {known}.",
                missing.join(" or ")
            )
        })
    }
}
