//! The slow half of the scheduler's decisions: the pager's work.

use std::sync::Arc;
use std::time::Duration;

use sigil_core::{CapabilityId, EvictionCause, PageInCause};

use super::{Pager, Slots};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

impl<P: Pager> Slots<P> {
    pub(super) async fn load(
        self: Arc<Self>,
        id: CapabilityId,
        cause: PageInCause,
        evicted: Option<CapabilityId>,
    ) {
        let began = self.clock.now();
        match self.page_in(&id, cause, evicted).await {
            Ok(memory_bytes) => self.step(|state, now| {
                state.load_time = self.clock.now() - began;
                state.scheduler.loaded(&id, memory_bytes, now)
            }),
            Err(error) => {
                self.clear(&id).await;
                let replies: Vec<_> = self.step(|state, now| {
                    let waiters = state.scheduler.load_failed(&id, now);
                    waiters.iter().filter_map(|waiter| state.waiters.remove(waiter)).collect()
                });
                for reply in replies {
                    let _ = reply.send(Err(error.clone()));
                }
            }
        }
        self.history.note_reordering();
    }

    pub(super) async fn unload(
        self: Arc<Self>,
        id: CapabilityId,
        cause: EvictionCause,
        successor: Option<CapabilityId>,
    ) {
        let began = self.clock.now();
        self.clear(&id).await;
        self.history.evicted(&id, cause, successor, self.clock.now() - began);
        self.step(|state, now| state.scheduler.unloaded(&id, now));
        self.unloaded.notify_waiters();
    }

    pub(super) async fn page_in(
        &self,
        id: &CapabilityId,
        cause: PageInCause,
        evicted: Option<CapabilityId>,
    ) -> Result<u64, P::Error> {
        let began = self.clock.now();
        let memory_bytes = self.pager.page_in(id, &self.observer).await?;
        self.history.paged_in(id, cause, evicted, self.clock.now() - began);
        Ok(memory_bytes)
    }

    /// The slot counts against the quota until this succeeds.
    pub(super) async fn clear(&self, id: &CapabilityId) {
        let mut pause = FIRST_RETRY;
        while let Err(error) = self.pager.page_out(id).await {
            tracing::warn!(capability = %id, %error, "an eviction failed, and will be tried again");
            self.clock.sleep_until(self.clock.now() + pause).await;
            pause = (pause * 2).min(SLOWEST_RETRY);
        }
    }
}
