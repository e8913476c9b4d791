//! Servers, as the owner is shown them.

use std::sync::atomic::Ordering;

use serde_json::Value;
use sigil_api::error::ErrorCode;
use sigil_api::wire::{ServerDetail, ServerState, ServerView, ToolView};
use sigil_base::config::oauth_secret;
use sigil_core::{CapabilityId, SlotState, Timestamp};

use crate::{Server, Servers, Tool};

impl Servers {
    pub fn view(&self, server: &Server) -> ServerView {
        let services = &self.directory.services;
        let config = services.settings.load();
        let settings = config.mcp.servers.get(&server.name).unwrap_or(&server.config);
        let mut copies = self.slots.look(|scheduler| scheduler.slots(services.clock.wall()));
        copies.retain(|it| {
            it.id.server_name() == Some(&server.name) && it.state != SlotState::Evicting
        });
        let has = |state| copies.iter().any(|it| it.state == state);
        let (trouble, listing) = (server.trouble(), self.listing(server));
        let state = match &trouble {
            _ if server.is_listing.load(Ordering::Relaxed) => ServerState::Starting,
            _ if has(SlotState::Loading) && !has(SlotState::Resident) => ServerState::Starting,
            Some(error) if error.code == ErrorCode::SignInRequired => ServerState::SignIn,
            Some(_) => ServerState::Failed,
            None if has(SlotState::Resident) => ServerState::Running,
            None => ServerState::Stopped,
        };
        ServerView {
            name: server.name.clone(),
            target: settings.target(),
            remote: settings.url.is_some(),
            agents: settings.agents.clone(),
            allow: settings.allow.clone(),
            mode: settings.mode,
            kind: settings.kind,
            state,
            problem: trouble.filter(|_| state == ServerState::Failed).map(|it| it.error),
            signed_in: services.vault.contains(&oauth_secret(&server.name)),
            tool_count: listing.as_ref().map(|it| it.tools.len()),
            revision: listing.map(|it| it.declared.revision.clone()),
            copies: copies.len(),
            memory_bytes: copies.iter().map(|it| it.memory_bytes).sum(),
            in_flight: copies.iter().map(|it| it.in_flight).sum(),
        }
    }

    pub fn detail(&self, server: &Server) -> ServerDetail {
        let view = |tool: &Tool| ToolView {
            tool: tool.id.to_string(),
            description: tool.description().to_owned(),
            schema: Value::Object((*tool.definition.input_schema).clone()),
            access: self.access_to(server, tool),
            fingerprint: tool.fingerprint.clone(),
        };
        let tools = self.listing(server).map(|it| it.tools.iter().map(|tool| view(tool)).collect());
        ServerDetail { server: self.view(server), tools: tools.unwrap_or_default() }
    }

    /// Of the copy in this slot.
    pub fn last_use(&self, id: &CapabilityId) -> Option<Timestamp> {
        let clock = &self.directory.services.clock;
        let (_, place) = self.slots.pager.places().into_iter().find(|(known, _)| known == id)?;
        Some(clock.wall() - (clock.now() - place.last_call.lock().unwrap_or(place.paged_in)))
    }
}
