//! What happens to servers with no call: following the settings, first listings, measuring and idling.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use sigil_api::error::ApiResult;
use sigil_api::wire::Event;
use sigil_backends::slots::Lease;
use sigil_core::{AgentName, CapabilityId, CapabilityType, EvictionCause, PageInCause, SlotState};
use sigil_store::registry::RegistryError;

use crate::process::Processes;
use crate::{Connections, Server, Servers};

/// A server's memory is read at each look this soon after a call, and otherwise this often.
const MEASURE_EVERY: Duration = Duration::from_secs(60);
const LOOK_EVERY: Duration = Duration::from_secs(5);

impl Servers {
    /// Servers that `are_outdated` start afresh, as do those whose own settings have changed. Returns
    /// the id of each that is new, replaced or gone, with what it is now.
    pub fn apply_settings(
        &self,
        are_outdated: impl Fn(&Server) -> bool,
    ) -> Vec<(CapabilityId, Option<Arc<Server>>)> {
        self.slots.apply_settings();
        self.directory.forget_grants_of_outsiders();
        let mut changed = Vec::new();
        for change in self.directory.follow_settings(are_outdated) {
            let cause = if change.later.is_some() {
                EvictionCause::Changed
            } else {
                EvictionCause::Removed
            };
            if let Some(earlier) = &change.earlier {
                self.slots.vacate(cause, |id| id.server_name() == Some(&earlier.name));
            }
            let id =
                change.later.iter().chain(&change.earlier).map(|it| it.version.id.clone()).next();
            changed.extend(id.map(|id| (id, change.later)));
        }
        changed
    }

    /// Starts a server whose tools are not known, for as long as it takes to list them.
    pub fn list_soon(self: &Arc<Self>, server: Arc<Server>) {
        if self.listing(&server).is_some() || server.is_listing.swap(true, Ordering::Relaxed) {
            return;
        }
        let this = self.clone();
        self.directory.services.runtime.spawn(async move {
            let turn = this.listing_turns.acquire().await;
            let is_wanted = !server.is_replaced() && this.listing(&server).is_none();
            if is_wanted && let Ok(lease) = this.start(&server, PageInCause::Deploy).await {
                let id = lease.id.clone();
                let is_unused =
                    lease.paged_in && this.slots.pager.place(&id).last_call.lock().is_none();
                drop(lease);
                if is_unused {
                    this.slots.evict(&id, EvictionCause::Idle).await;
                }
            }
            drop(turn);
            server.is_listing.store(false, Ordering::Relaxed);
            this.directory.services.events.publish(Event::Servers);
        });
    }

    /// Pages in the owner's copy, which reads its tools again.
    pub async fn start(
        &self,
        server: &Server,
        cause: PageInCause,
    ) -> ApiResult<Lease<Connections>> {
        let services = &self.directory.services;
        let (id, profile) = self.slot_for(server, &AgentName::owner());
        let patience = services.settings.load().scheduler.queue_timeout.0;
        services.events.publish(Event::Servers);
        let lease = self.slots.acquire_reporting((&id, profile), cause, patience, |_, _| {}).await;
        let lease = lease.inspect_err(|error| server.set_trouble(Some(error), services))?;
        let connection = self.slots.pager.connect(&id, &self.slots.observer).await?;
        if cause == PageInCause::Warm {
            if !lease.paged_in {
                connection.refresh().await?;
            }
            *self.slots.pager.place(&id).last_call.lock() = Some(services.clock.now());
        }
        Ok(lease)
    }

    pub fn forget_agent(&self, agent: &AgentName) {
        self.directory.grants.forget(|(_, holder)| holder == agent);
        let is_its_copy = |id: &CapabilityId| {
            *id == CapabilityId::server(id.server_name().unwrap_or_default(), Some(agent))
        };
        self.slots.vacate(EvictionCause::Removed, is_its_copy);
    }

    /// Forgets the tools and grants of the servers that are no longer in the settings.
    pub async fn forget_absent(&self) -> Result<(), RegistryError> {
        self.directory.forget_absent().await
    }

    /// Measures the residents, and evicts the idle and the dead.
    pub async fn keep(self: Arc<Self>) {
        let clock = &self.directory.services.clock;
        let (mut looked, mut measured) = (clock.now(), clock.now());
        loop {
            clock.sleep_until(looked + LOOK_EVERY).await;
            looked = clock.now();
            let last_calls = self.slots.pager.places().into_iter();
            let last_call =
                last_calls.map(|(_, it)| it.last_call.lock().unwrap_or(it.paged_in)).max();
            let is_busy = self.slots.look(|scheduler| scheduler.occupancy().leases > 0);
            if last_call.is_some_and(|at| {
                is_busy || looked - at < MEASURE_EVERY || looked - measured >= MEASURE_EVERY
            }) {
                measured = looked;
                self.measure().await;
            }
            self.evict_unneeded(looked);
        }
    }

    async fn measure(&self) {
        let places = self.slots.pager.places().into_iter();
        let keepers: Vec<_> =
            places.filter_map(|(id, place)| Some((id, place.keeper()?))).collect();
        if keepers.is_empty() {
            return;
        }
        let read = move || {
            let processes = Processes::read();
            keepers.into_iter().map(|(id, keeper)| (id, processes.memory_under(keeper))).collect()
        };
        let sizes: Vec<_> = tokio::task::spawn_blocking(read).await.unwrap_or_default();
        for (id, bytes) in sizes.iter().filter(|(id, _)| self.slots.is_resident(id)) {
            self.slots.observer.resized(id, *bytes);
        }
        self.directory.services.events.publish(Event::Servers);
    }

    fn evict_unneeded(&self, now: Instant) {
        let services = &self.directory.services;
        let idle = services.settings.load().mcp.idle.0;
        let slots = self.slots.look(|scheduler| scheduler.slots(services.clock.wall()));
        for (id, place) in self.slots.pager.places() {
            let slot = slots
                .iter()
                .find(|it| it.id == id && it.state == SlotState::Resident && it.in_flight == 0);
            let cause = match slot {
                Some(_) if place.usable().is_none() => EvictionCause::Stopped,
                Some(slot) if slot.kind == CapabilityType::Persistent => continue,
                Some(_) if now - place.last_call.lock().unwrap_or(place.paged_in) >= idle => {
                    EvictionCause::Idle
                }
                _ => continue,
            };
            let slots = self.slots.clone();
            tokio::spawn(async move { slots.evict(&id, cause).await });
        }
    }
}
