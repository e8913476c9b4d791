//! The servers that the settings name, and the tools that each has listed.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use sigil_api::wire::Event;
use sigil_store::registry::RegistryError;

use crate::grants::Grants;
use crate::listing::{Declared, Listing};
use crate::process::Environment;
use crate::{Server, Services};

pub(crate) struct Directory {
    pub services: Services,
    pub environment: Environment,
    pub grants: Grants,
    servers: RwLock<BTreeMap<String, Arc<Server>>>,
    /// Also of those that have left the settings, until they are forgotten.
    listings: RwLock<BTreeMap<String, Arc<Listing>>>,
    /// Held from reading what is to be saved until it is on disk.
    pub saving: tokio::sync::Mutex<()>,
}

/// A server that has been replaced, has gone, or is new.
pub(crate) struct Change {
    pub earlier: Option<Arc<Server>>,
    pub later: Option<Arc<Server>>,
}

impl Directory {
    pub async fn open(services: Services) -> Result<Arc<Self>, RegistryError> {
        let stored = services.registry.server_listings().await?.into_iter();
        // One that cannot be read is asked for again.
        let listings = stored.filter_map(|(name, json)| {
            let listing = Listing::new(&name, serde_json::from_str(&json).ok()?);
            Some((name, Arc::new(listing)))
        });
        Ok(Arc::new(Self {
            listings: RwLock::new(listings.collect()),
            grants: Grants::new(services.registry.tool_grants().await?),
            environment: Environment::new(&services.program, &services.user),
            servers: RwLock::default(),
            saving: Default::default(),
            services,
        }))
    }

    pub fn server(&self, name: &str) -> Option<Arc<Server>> {
        self.servers.read().get(name).cloned()
    }

    pub fn servers(&self) -> Vec<Arc<Server>> {
        self.servers.read().values().cloned().collect()
    }

    pub fn listing(&self, server: &Server) -> Option<Arc<Listing>> {
        let listings = self.listings.read();
        listings
            .get(&server.name)
            .filter(|it| it.declared.launch_digest == server.launch_digest)
            .cloned()
    }

    /// Follows the settings. Those that `are_outdated` start afresh although theirs are the same.
    pub fn follow_settings(&self, are_outdated: impl Fn(&Server) -> bool) -> Vec<Change> {
        let mut servers = self.servers.write();
        let mut before = std::mem::take(&mut *servers);
        let mut changes = Vec::new();
        for (name, config) in &self.services.settings.load().mcp.servers {
            let earlier = before.remove(name);
            let same = earlier.clone().filter(|it| {
                (it.config.mode, it.config.kind) == (config.mode, config.kind)
                    && it.launch_digest == config.launch_digest()
                    && !are_outdated(it)
            });
            let server = same.unwrap_or_else(|| {
                let server = Server::new(name, config, &self.services);
                changes.push(Change { earlier, later: Some(server.clone()) });
                server
            });
            servers.insert(name.clone(), server);
        }
        drop(servers);
        changes
            .extend(before.into_values().map(|gone| Change { earlier: Some(gone), later: None }));
        changes.iter().flat_map(|it| &it.earlier).for_each(|it| it.retire(&self.services));
        self.announce();
        changes
    }

    /// Takes what a running server says of itself.
    pub fn learn(self: &Arc<Self>, server: &Server, declared: Declared) {
        if server.is_replaced() || self.listing(server).is_some_and(|it| it.declared == declared) {
            return;
        }
        let listing = Arc::new(Listing::new(&server.name, declared));
        let is_another =
            self.listing(server).is_none() && self.listings.read().contains_key(&server.name);
        self.lapse_grants(&listing, is_another);
        self.listings.write().insert(server.name.clone(), listing);
        self.announce();
        let (this, name) = (self.clone(), server.name.clone());
        // The registry logs a failure, after which the list is asked for again at the next start.
        self.services.runtime.spawn(async move {
            let _saving = this.saving.lock().await;
            let listing = this.listings.read().get(&name).cloned()?;
            let json = serde_json::to_string(&listing.declared).ok()?;
            this.services.registry.save_server_listing(&name, &json).await.ok()
        });
    }

    /// Forgets the tools and grants of the servers that are no longer in the settings.
    pub async fn forget_absent(&self) -> Result<(), RegistryError> {
        let _saving = self.saving.lock().await;
        let known: Vec<_> = self.listings.read().keys().cloned().collect();
        for name in known.iter().filter(|name| self.server(name).is_none()) {
            self.services.registry.forget_server(name).await?;
            self.listings.write().remove(name);
            self.grants
                .forget(|(tool, _)| tool.as_tool().is_some_and(|(server, _)| server == name));
        }
        Ok(())
    }

    fn announce(&self) {
        self.services.catalog.set_tools(|| {
            let listings = self.servers().into_iter().filter_map(|server| self.listing(&server));
            listings.flat_map(|it| it.tools.clone()).map(|tool| tool.entry.clone()).collect()
        });
        self.services.events.publish(Event::Servers);
    }
}
