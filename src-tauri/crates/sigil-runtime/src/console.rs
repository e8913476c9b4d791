//! The facade that every handler goes through. Each module below adds one topic's operations.
//!
//! A change is checked, committed to the registry, and only then shown in the catalog, all under one
//! lock. Calls never take that lock.

mod agents;
mod backends;
mod breakers;
mod calls;
mod client_models;
mod clients;
mod cloudflare;
mod code;
mod commit;
mod databases;
mod deploy;
mod desktop;
mod discovery;
mod fallback;
mod grant_requests;
mod grants;
mod history;
mod hooks;
mod housekeeping;
mod layers;
mod lifecycle;
mod listing;
mod local_servers;
mod missing_grants;
mod model_bindings;
mod paging;
mod pools;
mod preview;
mod publishing;
mod relabel;
mod removal;
mod requires;
mod revocation;
mod runs;
mod schedules;
mod secret_readers;
mod secrets;
mod server_moves;
mod servers;
mod settings;
mod sharing;
mod status;
mod stores;
mod switching;
mod traffic;
mod transfer;

mod upstreams;
mod usage;
mod views;

use std::sync::Arc;

use parking_lot::Mutex;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{CapabilityChange, Event, Preset};
use sigil_backends::backend::LocalBackend;
use sigil_backends::backends::Backends;
use sigil_backends::cloudflare::Cloud;
use sigil_base::access::{Access, Caller};
use sigil_base::audit::Audit;
use sigil_base::capability::{Capability, Version};
use sigil_base::clock::Clock;
use sigil_base::config::{ConfigFile, ListenAddress, Settings};
use sigil_base::events::Events;
use sigil_base::holds::Holds;
use sigil_base::home::Home;
use sigil_base::keyed_mutex::KeyedMutex;
use sigil_base::work::Work;
use sigil_core::{AgentName, CapabilityId, Cooldown, Timestamp};
use sigil_gateway::{Breakers, Gateway};
use sigil_layers::Layers;
use sigil_listen::port::Port;
use sigil_listen::server::Connections;
use sigil_listen::sharing::Sharing;
use sigil_mcp::Servers;
use sigil_packages::Installer;
use sigil_proxy::Proxy;
use sigil_search::search::Search;
use sigil_store::capability_log::CapabilityLogs;
use sigil_store::catalog::Catalog;
use sigil_store::kv::Kv;
use sigil_store::registry::Registry;
use sigil_store::secrets::Vault;
use sigil_store::transfer::Transfers;

use crate::desktop::clients::Clients;
use crate::desktop::login_item::LoginItem;
use crate::toxicity::Toxicity;
use crate::transport::mcp::Replies;
use crate::transport::resume::Resumes;
pub(crate) use discovery::Others;
pub(crate) use hooks::HOOK_KEY_PREFIX;
pub(crate) use local_servers::usual_addresses;

pub(crate) struct Console {
    pub clock: Clock,
    pub settings: Settings,
    pub events: Events,
    pub audit: Audit,
    pub work: Work,
    pub layers: Arc<Layers>,
    pub gateway: Arc<Gateway>,
    pub port: Arc<Port>,
    pub sharing: Arc<Sharing>,
    pub connections: Connections,
    pub access: Arc<Access>,
    pub registry: Registry,
    pub kv: Arc<Kv>,
    pub catalog: Arc<Catalog>,
    pub backends: Arc<Backends>,
    pub cloud: Arc<Cloud>,
    /// Reads each deploy's source, whichever backend serves.
    local: Arc<LocalBackend>,
    installer: Installer,
    deploys: code::Deploys,
    pub breakers: Arc<Breakers>,
    holds: Holds,
    schedules: schedules::Schedules,
    /// Held across a save of the history, so that an earlier one cannot land after a later one.
    saving_history: tokio::sync::Mutex<()>,

    pub resumes: Resumes,
    pub capability_logs: Arc<CapabilityLogs>,

    pub mcp_replies: Replies,
    pub search: Search,

    pub vault: Arc<Vault>,
    pub proxy: Arc<Proxy>,
    pub servers: Arc<Servers>,
    pub toxicity: Arc<Toxicity>,

    pub transfers: Transfers,
    pub home: Home,
    clients: Clients,
    /// As in [`crate::Options`].
    local_addresses: Vec<(Preset, String)>,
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
    /// Code is checked outside the slots, so this bounds how much runs at once, and an agent whose code
    /// is slow to fail holds up only itself.
    checks: KeyedMutex<AgentName>,
}

impl Console {
    /// A capability that the caller may find and call.
    pub fn visible(&self, caller: &Caller, name: &str) -> ApiResult<Arc<Capability>> {
        let id = CapabilityId::resolve(name, &caller.name)
            .map_err(|error| self.no_such_server(caller, name).unwrap_or(error.into()))?;
        let capability = self.catalog.get(&id, self.clock.wall());
        capability.filter(|capability| caller.can_see(capability)).ok_or_else(|| {
            let all = caller.name.is_owner().then(|| self.catalog.all(self.clock.wall()));
            match all.into_iter().flatten().find(|it| it.id.short_name() == name) {
                Some(namesake) => ErrorCode::NotFound
                    .says(format!("There is no capability {id}. Did you mean {}?", namesake.id)),
                None => ApiError::no_such_capability(&id),
            }
        })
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
        capability.serving.clone().ok_or_else(|| self.why_waiting(capability))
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
        self.review_schedule(id);
        self.events.publish(Event::Capability { capability: id.to_string(), change });
    }
}
