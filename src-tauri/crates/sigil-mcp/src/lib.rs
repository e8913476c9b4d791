//! The owner's MCP servers: one copy of each for all agents, started by its first call and evicted
//! like any other resident. It must not know the transport that brought a call, nor the layers.

mod connection;
mod directory;
mod grants;
mod home_guard;
mod keys;
mod listing;
mod pager;
mod process;
mod remote;
mod server;
mod upkeep;
mod views;

use std::path::PathBuf;
use std::sync::Arc;

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::ServerMode;
use sigil_backends::slots::{History, Slots};
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_base::events::Events;
use sigil_base::home::Home;
use sigil_base::user::UserFolders;
use sigil_core::{AgentName, CapabilityId, Profile};
use sigil_store::capability_log::CapabilityLogs;
use sigil_store::catalog::Catalog;
use sigil_store::registry::{Registry, RegistryError};
use sigil_store::secrets::Vault;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

pub use connection::{Progress, ProgressSender, ToolResult};
use directory::Directory;
pub use listing::{Listing, Tool};
pub use pager::Connections;
pub use process::{Environment, KEEPER_MODE, run_keeper};
pub use server::Server;

/// How many servers are started at once only to list their tools.
const LISTINGS_AT_ONCE: usize = 3;

pub struct Services {
    pub settings: Settings,
    pub clock: Clock,
    pub events: Events,
    pub vault: Arc<Vault>,
    pub registry: Registry,
    pub catalog: Arc<Catalog>,
    pub logs: Arc<CapabilityLogs>,
    /// Runs as the keeper of each server's processes.
    pub program: PathBuf,
    /// Ours, which no agent may name to a server.
    pub home: Home,
    pub user: UserFolders,
    /// Connections outlive the calls that make them, so their tasks run here.
    pub runtime: Handle,
}

pub struct Servers {
    pub slots: Arc<Slots<Connections>>,
    directory: Arc<Directory>,
    listing_turns: Semaphore,
}

impl Servers {
    /// It has none until [`Servers::apply_settings`].
    pub async fn open(
        services: Services,
        history: Arc<History>,
    ) -> Result<Arc<Self>, RegistryError> {
        let (settings, clock) = (services.settings.clone(), services.clock.clone());
        let directory = Directory::open(services).await?;
        let slots = Slots::new(Connections::new(directory.clone()), settings, clock, history);
        Ok(Arc::new(Self { slots, directory, listing_turns: Semaphore::new(LISTINGS_AT_ONCE) }))
    }

    /// One that the agent may not see looks like none at all.
    pub fn visible(&self, name: &str, agent: &AgentName) -> Option<Arc<Server>> {
        let config = self.directory.services.settings.load();
        config.mcp.servers.get(name).filter(|it| it.is_open_to(agent))?;
        self.directory.server(name)
    }

    pub fn visible_to(&self, agent: &AgentName) -> Vec<Arc<Server>> {
        self.all().iter().filter_map(|server| self.visible(&server.name, agent)).collect()
    }

    /// For the owner.
    pub fn named(&self, name: &str) -> ApiResult<Arc<Server>> {
        self.directory.server(name).ok_or_else(|| server::no_such_server(name))
    }

    pub fn all(&self) -> Vec<Arc<Server>> {
        self.directory.servers()
    }

    /// `None` until it has run with its present settings.
    pub fn listing(&self, server: &Server) -> Option<Arc<Listing>> {
        self.directory.listing(server)
    }

    /// The slot that serves this agent's calls.
    pub fn slot_for(&self, server: &Server, agent: &AgentName) -> (CapabilityId, Profile) {
        let config = self.directory.services.settings.load();
        let settings = config.mcp.servers.get(&server.name).unwrap_or(&server.config);
        let copy_for = (settings.mode == ServerMode::PerAgent).then_some(agent);
        (
            CapabilityId::server(&server.name, copy_for),
            Profile { kind: settings.kind, expires_at: None },
        )
    }

    /// `name` is the tool's own, without its server's.
    pub fn tool(&self, server: &Server, name: &str) -> ApiResult<Arc<Tool>> {
        let listing = self.listing(server);
        listing.as_ref().and_then(|it| it.find(name)).ok_or_else(|| {
            let known = match listing {
                Some(listing) => format!("Its tools are: {}.", shorten(&listing.names(), 1500)),
                None => "It has yet to start and list its tools.".into(),
            };
            let sentence =
                format!("The server {} has no tool {:?}. {known}", server.name, shorten(name, 80));
            ErrorCode::NotFound.says(sentence)
        })
    }
}
