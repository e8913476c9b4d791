//! Slots for capabilities, in one backend.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use sigil_api::error::{ApiError, ApiResult};
use sigil_base::capability::Capability;
use sigil_base::clock::Clock;
use sigil_base::config::Config;
use sigil_core::{CapabilityId, EvictionCause, PageInCause, SlotState};
use sigil_store::catalog::Catalog;

use super::{Lease, Pager, Slots};
use crate::backend::{Backend, Capacity, InvokeError, SlotObserver};

pub struct Capabilities {
    pub backend: Arc<dyn Backend>,
    pub catalog: Arc<Catalog>,
    pub clock: Clock,
}

#[async_trait]
impl Pager for Capabilities {
    type Error = InvokeError;
    const STOPS_CALLS: bool = true;

    fn capacity(&self, config: &Config) -> Capacity {
        self.backend.capacity(config)
    }

    fn more_slots(&self, config: &Config) -> String {
        config.more_slots(1)
    }

    async fn page_in(
        &self,
        id: &CapabilityId,
        observer: &Arc<dyn SlotObserver>,
    ) -> Result<u64, InvokeError> {
        let capability = self.catalog.get(id, self.clock.wall());
        let version = capability.and_then(|capability| capability.serving.clone());
        let version = version.ok_or_else(|| ApiError::no_such_capability(id))?;
        self.backend.deploy(&version, observer).await
    }

    async fn page_out(&self, id: &CapabilityId) -> ApiResult<()> {
        self.backend.remove(id).await
    }

    fn stop(&self, id: &CapabilityId) {
        self.backend.stop(id);
    }
}

impl Slots {
    pub fn backend(&self) -> &dyn Backend {
        &*self.pager.backend
    }

    /// Pages the capability in if need be. `patience` is how long to wait for a slot to come free.
    pub async fn acquire(
        self: &Arc<Self>,
        capability: &Capability,
        cause: PageInCause,
        patience: Duration,
    ) -> Result<Lease, InvokeError> {
        self.acquire_reporting((&capability.id, capability.profile()), cause, patience, |_, _| {})
            .await
    }

    /// Pages in the most called capabilities, the hottest first.
    pub fn prewarm(self: &Arc<Self>) {
        let config = self.settings.load();
        let now = self.clock.wall();
        let heat = |capability: &Capability| {
            capability.usage.lock().heat.at(now, config.prewarm.half_life.0)
        };
        let all = self.pager.catalog.all(now).into_iter();
        let mut ranking: Vec<_> =
            all.map(|it| (heat(&it), it)).filter(|(heat, _)| *heat > 0.0).collect();
        ranking.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.id.cmp(&b.1.id)));
        let heats: HashMap<_, _> =
            ranking.iter().map(|(heat, capability)| (&capability.id, *heat)).collect();
        let candidates = ranking.iter().filter(|(_, capability)| self.starts_unasked(capability));
        for (heat, capability) in candidates.take(config.prewarm.count.get()) {
            let is_colder =
                |other: &CapabilityId| heats.get(other).is_none_or(|other| other < heat);
            self.step(|state, now| {
                state.scheduler.prewarm(&capability.id, capability.profile(), is_colder, now)
            });
        }
    }

    /// Gives the residents of the last run their slots back, in their order, at once. The returned
    /// future starts their code, the most recently used first; a call that comes sooner starts its own.
    pub fn restore(
        self: &Arc<Self>,
        residents: Vec<CapabilityId>,
    ) -> impl Future<Output = ()> + use<> {
        let now = self.clock.wall();
        let residents = self.backend().adopt(residents);
        let capabilities = residents.iter().filter_map(|id| self.pager.catalog.get(id, now));
        let capabilities: Vec<_> =
            capabilities.filter(|capability| capability.serving.is_some()).collect();
        let residents =
            capabilities.iter().map(|capability| (capability.id.clone(), capability.profile()));
        self.step(|state, now| state.scheduler.restore(residents, now));
        let slots = self.clone();
        async move {
            for capability in capabilities.iter().rev().filter(|it| slots.starts_unasked(it)) {
                slots.revive(&capability.id).await;
            }
        }
    }

    async fn revive(self: &Arc<Self>, id: &CapabilityId) {
        if !self.is_resident(id) {
            return;
        }
        if self.page_in(id, PageInCause::Restore, None).await.is_err() {
            self.step(|state, now| state.scheduler.retire(id, EvictionCause::Stopped, now));
        }
        // No lease was held, since that would have counted as a use. So it may have lost its slot.
        if matches!(self.look(|scheduler| scheduler.state_of(id)), None | Some(SlotState::Evicting))
        {
            self.clear(id).await;
        }
    }

    /// Whether to page it in with no call waiting for it.
    fn starts_unasked(&self, capability: &Capability) -> bool {
        capability.is_callable()
            && capability.serving.iter().all(|it| self.backend().starts_without_prompt(it))
    }
}
