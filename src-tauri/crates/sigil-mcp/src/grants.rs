//! Which agent may call which tool.
//!
//! A client asks its user before each tool, and cannot see behind our `invoke`. So we ask, once, for
//! each tool that is not marked read-only.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{
    Action, Decision, Event, ToolAccess, ToolDecision, ToolGrant, ToolGrantState,
};
use sigil_core::AgentName;
use sigil_store::registry::{RegistryError, ToolCaller, ToolGrantRecord};

use crate::directory::Directory;
use crate::server::no_such_server;
use crate::{Listing, Server, Servers, Tool};

/// Of one agent, so that it cannot bury the owner in prompts.
const MOST_REQUESTS: usize = 50;

pub(crate) struct Grants(Mutex<BTreeMap<ToolCaller, ToolGrantRecord>>);

impl Grants {
    pub fn new(stored: Vec<(ToolCaller, ToolGrantRecord)>) -> Self {
        Self(Mutex::new(stored.into_iter().collect()))
    }

    pub fn forget(&self, goes: impl Fn(&ToolCaller) -> bool) {
        self.0.lock().retain(|key, _| !goes(key));
    }

    fn state(&self, tool: &Tool, agent: &AgentName) -> Option<ToolGrantState> {
        self.0.lock().get(&(tool.id.clone(), agent.clone())).map(|record| state_for(record, tool))
    }
}

impl Directory {
    /// A grant is of the tool that the owner saw, and does not come back when the tool does.
    /// `is_another` says that the server's name now stands for another command or URL.
    pub fn lapse_grants(self: &Arc<Self>, listing: &Listing, is_another: bool) {
        for (key, record) in self.grants.0.lock().iter_mut() {
            let tool = listing.tools.iter().find(|tool| tool.id == key.0);
            let is_stale = is_another && record.state == ToolGrantState::Granted;
            if tool.is_some_and(|tool| is_stale || state_for(record, tool) != record.state) {
                (record.state, record.at) = (ToolGrantState::Lapsed, self.services.clock.wall());
                self.save_grant_soon(key.clone());
            }
        }
    }

    /// An agent that is given a server again starts with no grants.
    pub fn forget_grants_of_outsiders(self: &Arc<Self>) {
        let config = self.services.settings.load();
        self.grants.forget(|key @ (tool, agent)| {
            let server = tool.as_tool().and_then(|(server, _)| config.mcp.servers.get(server));
            let goes = server.is_some_and(|it| !it.is_open_to(agent));
            if goes {
                self.save_grant_soon(key.clone());
            }
            goes
        });
    }

    fn request(self: &Arc<Self>, tool: &Tool, agent: &AgentName) {
        let mut grants = self.grants.0.lock();
        let waiting = grants
            .iter()
            .filter(|((_, asker), it)| asker == agent && it.state == ToolGrantState::Requested);
        if waiting.count() < MOST_REQUESTS {
            let key = (tool.id.clone(), agent.clone());
            grants
                .entry(key.clone())
                .or_insert_with(|| self.record(tool, ToolGrantState::Requested));
            self.save_grant_soon(key);
        }
    }

    fn record(&self, tool: &Tool, state: ToolGrantState) -> ToolGrantRecord {
        ToolGrantRecord {
            state,
            fingerprint: tool.fingerprint.clone(),
            at: self.services.clock.wall(),
        }
    }

    fn save_grant_soon(self: &Arc<Self>, key: ToolCaller) {
        let this = self.clone();
        self.services.events.publish(Event::Grants);
        self.services.runtime.spawn(async move {
            let _saving = this.saving.lock().await;
            let record = this.grants.0.lock().get(&key).cloned();
            // The registry logs a failure. A call checks the fingerprint itself, and asks again.
            let _ = this.services.registry.save_tool_grant(&key, record.as_ref()).await;
        });
    }

    async fn set_grant(
        &self,
        key: ToolCaller,
        record: Option<ToolGrantRecord>,
    ) -> Result<(), RegistryError> {
        let _saving = self.saving.lock().await;
        self.services.registry.save_tool_grant(&key, record.as_ref()).await?;
        match record {
            Some(record) => self.grants.0.lock().insert(key, record),
            None => self.grants.0.lock().remove(&key),
        };
        self.services.events.publish(Event::Grants);
        Ok(())
    }
}

impl Servers {
    pub fn access_to(&self, server: &Server, tool: &Tool) -> ToolAccess {
        let config = self.directory.services.settings.load();
        let settings = config.mcp.servers.get(&server.name);
        settings.map_or(ToolAccess::NeedsGrant, |it| it.access_to(tool.name(), tool.is_read_only()))
    }

    pub fn may_call(&self, server: &Server, tool: &Tool, agent: &AgentName) -> bool {
        match self.directory.grants.state(tool, agent) {
            _ if agent.is_owner() => true,
            Some(ToolGrantState::Granted) => true,
            Some(ToolGrantState::Refused) => false,
            _ => self.access_to(server, tool) != ToolAccess::NeedsGrant,
        }
    }

    /// The tool, if the agent may call it now. If it only lacks a grant, the owner is asked.
    pub fn authorize(&self, server: &str, name: &str, agent: &AgentName) -> ApiResult<Arc<Tool>> {
        let server = self.visible(server, agent).ok_or_else(|| no_such_server(server))?;
        let tool = self.tool(&server, name)?;
        if self.may_call(&server, &tool, agent) {
            return Ok(tool);
        }
        let id = &tool.id;
        let why = match self.directory.grants.state(&tool, agent) {
            Some(ToolGrantState::Refused) => {
                return Err(ErrorCode::GrantMissing
                    .says(format!("The owner has refused {agent} the tool {id}.")));
            }
            Some(ToolGrantState::Lapsed) => "has changed since it was granted",
            Some(_) => "is not marked read-only",
            None => {
                self.directory.request(&tool, agent);
                "is not marked read-only"
            }
        };
        let advice = format!(
            "Ask the owner to approve it in the window or with `sigil grant approve {id} --agent {agent}`, \
             and then call it again."
        );
        Err(ErrorCode::GrantMissing
            .says(format!("{id} {why}, so it did not run."))
            .advising(advice, Action::ReviewGrants))
    }

    /// Those that bear on a call: the agent sees the server, and the tool needs a grant or is refused.
    pub fn grants(&self, reader: &AgentName) -> Vec<ToolGrant> {
        let records = self.directory.grants.0.lock().clone();
        let view = |((id, agent), record): (ToolCaller, ToolGrantRecord)| {
            let server = self.visible(id.as_tool()?.0, &agent)?;
            let tool = self.listing(&server)?.tools.iter().find(|tool| tool.id == id)?.clone();
            let state = state_for(&record, &tool);
            (state == ToolGrantState::Refused
                || self.access_to(&server, &tool) == ToolAccess::NeedsGrant)
                .then(|| ToolGrant {
                    prompt: prompt(&tool, &agent, state),
                    agent: agent.to_string(),
                    tool: id.to_string(),
                    state,
                    at: record.at.0,
                    description: shorten(tool.description(), 2000).into(),
                    fingerprint: tool.fingerprint.clone(),
                })
        };
        records
            .into_iter()
            .filter(|((_, agent), _)| reader.is_owner() || agent == reader)
            .filter_map(view)
            .collect()
    }

    /// The owner's word. `agent` is the one that the decision names.
    pub async fn decide(&self, agent: AgentName, decision: &ToolDecision) -> ApiResult<()> {
        let (server, name) = decision.tool.split_once('.').ok_or_else(|| {
            ErrorCode::InvalidRequest.says("`tool` is written as SERVER.TOOL.").about("tool")
        })?;
        let server = self.named(server)?;
        let tool = self.tool(&server, name)?;
        let id = &tool.id;
        if self.visible(&server.name, &agent).is_none() {
            let name = &server.name;
            return Err(ErrorCode::InvalidRequest
                .says(format!("{agent} is not among the `agents` of {name}."))
                .advising(format!("See `sigil server edit {name}`."), server.page())
                .about("agent"));
        }
        let why_open = match self.access_to(&server, &tool) {
            ToolAccess::ReadOnly => Some("is marked read-only"),
            ToolAccess::Allowed => Some("is covered by its server's `allow`"),
            ToolAccess::NeedsGrant => None,
        };
        let is_about_refusal = matches!(decision.decision, Decision::Refuse)
            || self.directory.grants.state(&tool, &agent) == Some(ToolGrantState::Refused);
        if let Some(why) = why_open.filter(|_| !is_about_refusal) {
            let sentence = format!("{id} {why}, so it needs no grant. Nothing was changed.");
            return Err(ErrorCode::InvalidRequest.says(sentence).about("tool"));
        }
        let state = match decision.decision {
            Decision::Approve if decision.fingerprint.iter().any(|it| *it != tool.fingerprint) => {
                let sentence =
                    format!("{id} has changed, so nothing was granted. Look at it again.");
                return Err(ErrorCode::Outdated.says(sentence));
            }
            Decision::Approve => Some(ToolGrantState::Granted),
            Decision::Refuse => Some(ToolGrantState::Refused),
            Decision::Revoke => None,
        };
        let record = state.map(|state| self.directory.record(&tool, state));
        Ok(self.directory.set_grant((id.clone(), agent), record).await?)
    }
}

fn state_for(record: &ToolGrantRecord, tool: &Tool) -> ToolGrantState {
    match record.state {
        ToolGrantState::Granted if record.fingerprint != tool.fingerprint => ToolGrantState::Lapsed,
        state => state,
    }
}

fn prompt(tool: &Tool, agent: &AgentName, state: ToolGrantState) -> String {
    let changed = match state {
        ToolGrantState::Lapsed => {
            "Its description, schema, marks or server have changed since you granted it. "
        }
        _ => "",
    };
    let effect = if tool.may_destroy() {
        "may change or delete things"
    } else {
        "adds things, by its server's word"
    };
    format!(
        "{changed}{agent} and its capabilities may call {}, with any arguments. It {effect}.",
        tool.id
    )
}
