//! The facade that every handler goes through. Each module below adds one topic's operations.
//!
//! A change is checked, committed to the registry, and only then shown in the catalog, all under one
//! lock. Calls never take that lock.

mod agents;
mod authority;
mod breakers;
mod clients;
mod cloudflare;
mod commit;
mod deploy;
mod desktop;
mod discovery;
mod grants;
mod housekeeping;
mod layers;
mod lifecycle;
mod listing;
mod offers;
mod paging;
mod pools;
mod preview;
mod publishing;
mod readers;
mod refusals;
mod removal;
mod requests;
mod requires;
mod secrets;
mod settings;
mod sharing;
mod shield;
mod status;
mod stores;
mod switching;
mod traffic;
mod transfer;
mod turns;
mod upstreams;
mod usage;
mod views;

use std::sync::Arc;

use parking_lot::Mutex;
use sigil_core::{CapabilityId, Cooldown, Timestamp};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Home;
use crate::access::{Access, Caller};
use crate::audit::Audit;
use crate::backend::LocalBackend;
use crate::body::BodyBudget;
use crate::breakers::{Breakers, Holds};
use crate::cache::Cache;
use crate::capability::{Capability, Version};
use crate::catalog::Catalog;
use crate::clients::Clients;
use crate::clock::Clock;
use crate::cloudflare::Cloud;
use crate::config::{ConfigFile, ListenAddress, Settings};
use crate::error::{ApiError, ApiResult, ErrorCode};
use crate::events::Events;
use crate::fallback::Fallbacks;
use crate::gateway::Deferred;
use crate::journal::Journal;
use crate::kv::Kv;
use crate::login_item::LoginItem;
use crate::mcp::Replies;
use crate::outbound::Outbound;
use crate::payload::Schemas;
use crate::port::Port;
use crate::proxy::Proxy;
use crate::registry::Registry;
use crate::resume::Resumes;
use crate::search::Search;
use crate::secrets::Vault;
use crate::server::Connections;
use crate::sharing::Sharing;
use crate::slots::Slots;
use crate::stages::Stages;
use crate::toxicity::Toxicity;
use crate::traffic::Traffic;
use crate::transfer::Transfers;
use crate::wire::{CapabilityChange, Event};

pub(crate) struct Console {
    pub clock: Clock,
    pub settings: Settings,
    pub events: Events,
    pub audit: Audit,
    pub port: Port,
    pub sharing: Arc<Sharing>,
    pub connections: Connections,
    pub access: Access,
    pub registry: Registry,
    pub kv: Kv,
    pub catalog: Arc<Catalog>,
    pub stages: Stages,
    pub cloud: Arc<Cloud>,
    /// Reads each deploy's source, whichever backend serves.
    local: Arc<LocalBackend>,
    pub breakers: Arc<Breakers>,
    holds: Holds,
    pub cache: Arc<Cache>,
    pub fallbacks: Fallbacks,
    pub schemas: Arc<Schemas>,
    pub resumes: Resumes,
    pub journal: Arc<Journal>,
    pub traffic: Traffic,
    pub bodies: BodyBudget,
    pub deferred: Deferred,
    pub mcp_replies: Replies,
    pub search: Search,
    pub outbound: Outbound,
    pub vault: Arc<Vault>,
    pub proxy: Proxy,
    pub toxicity: Arc<Toxicity>,
    /// The runtime that the app was started on, as against the worker threads.
    pub background: Handle,
    /// Cancelled when the app begins to quit.
    pub draining: CancellationToken,
    pub transfers: Transfers,
    home: Home,
    clients: Clients,
    /// As in [`crate::Options`].
    serving: bool,
    use_keychain: bool,
    started_at: Timestamp,
    demo: bool,
    login_item: LoginItem,
    config_file: Mutex<ConfigFile>,
    listen_override: Option<ListenAddress>,
    /// The lock on changes. The cooldown is inside because only a change may read or start it.
    changes: tokio::sync::Mutex<Cooldown>,
    /// Apart from `changes`, since storing a key can wait for the keychain.
    upstream_changes: tokio::sync::Mutex<()>,
    checks: turns::Turns,
    /// The calls and changes in progress.
    work: TaskTracker,
}

impl Console {
    /// Those of the backend that serves now.
    pub fn slots(&self) -> &Arc<Slots> {
        self.stages.of(self.stages.active())
    }

    /// A capability that the caller may find and call.
    pub fn visible(&self, caller: &Caller, name: &str) -> ApiResult<Arc<Capability>> {
        let id = CapabilityId::resolve(name, &caller.name)?;
        let capability = self.catalog.get(&id, self.clock.wall());
        capability
            .filter(|capability| caller.can_see(capability))
            .ok_or_else(|| ApiError::no_such_capability(&id))
    }

    /// A capability that the caller may change, or look inside.
    pub fn controlled(&self, caller: &Caller, name: &str) -> ApiResult<Arc<Capability>> {
        caller.require_full_token()?;
        let capability = self.visible(caller, name)?;
        if !caller.controls(&capability.id) {
            let id = &capability.id;
            let sentence =
                format!("{id} belongs to {}. Others may call it, but not manage it.", id.agent());
            return Err(ErrorCode::Forbidden.says(sentence));
        }
        Ok(capability)
    }

    pub fn serving(&self, capability: &Capability) -> ApiResult<Arc<Version>> {
        capability
            .serving
            .clone()
            .ok_or_else(|| ErrorCode::GrantMissing.says(self.why_waiting(capability)))
    }

    /// Who left to make room, if the caller may know of it.
    fn name_victim(&self, caller: &Caller, victim: Option<&CapabilityId>) -> Option<String> {
        let is_known =
            |id: &&CapabilityId| caller.controls(id) || self.visible(caller, id.as_str()).is_ok();
        victim.filter(is_known).map(ToString::to_string)
    }

    /// A bare path while no port is open.
    fn url_of(&self, id: &CapabilityId) -> String {
        format!("{}/run/{id}", self.port.status().url.unwrap_or_default())
    }

    fn announce(&self, id: &CapabilityId, change: CapabilityChange) {
        tracing::info!(capability = %id, ?change, "capability changed");
        self.events.publish(Event::Capability { capability: id.to_string(), change });
    }
}
