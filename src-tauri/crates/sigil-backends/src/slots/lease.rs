use std::sync::Arc;
use std::time::Duration;

use sigil_core::{CapabilityId, WaiterId};

use super::{Capabilities, Pager, Slots};

/// Keeps a resident from eviction for as long as it lives.
pub struct Lease<P: Pager = Capabilities> {
    pub slots: Arc<Slots<P>>,
    pub id: CapabilityId,
    pub paged_in: bool,
    /// Who left to make room.
    pub evicted: Option<CapabilityId>,
    /// Of the page-in that it waited for.
    pub load_time: Duration,
}

impl<P: Pager> Lease<P> {
    pub(super) fn new(
        slots: Arc<Slots<P>>,
        id: CapabilityId,
        paged_in: bool,
        evicted: Option<CapabilityId>,
    ) -> Self {
        Self { slots, id, paged_in, evicted, load_time: Duration::ZERO }
    }
}

impl<P: Pager> Drop for Lease<P> {
    fn drop(&mut self) {
        self.slots.step(|state, now| state.scheduler.release(&self.id, now));
        self.slots.history.note_reordering();
    }
}

/// Takes a waiter out of the queue when its caller hangs up.
pub(super) struct Waiting<'a, P: Pager> {
    pub slots: &'a Arc<Slots<P>>,
    pub id: &'a CapabilityId,
    pub waiter: WaiterId,
}

impl<P: Pager> Drop for Waiting<'_, P> {
    fn drop(&mut self) {
        self.slots.step(|state, now| {
            if state.waiters.remove(&self.waiter).is_some() {
                state.scheduler.cancel(self.id, self.waiter, now);
            }
        });
    }
}
