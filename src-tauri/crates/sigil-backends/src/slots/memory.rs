//! A resident's wait for room in the memory budget.

use std::sync::Arc;

use sigil_core::{CapabilityId, WaiterId};
use tokio::sync::oneshot;

use super::{Pager, Slots};

impl<P: Pager> Slots<P> {
    /// Returns false if there is no room for `bytes` more, and the resident has to stop.
    pub(super) async fn make_room(self: &Arc<Self>, id: &CapabilityId, bytes: u64) -> bool {
        let (sender, mut answer) = oneshot::channel();
        let waiter = self.step(|state, now| {
            let waiter = state.scheduler.request_memory(id, bytes, now);
            state.growing.insert(waiter, sender);
            waiter
        });
        let _growing = Growing { slots: self, waiter };
        // A script is waiting, and the sandbox keeps its own time.
        let patience = self.settings.load().local.memory_wait.0;
        if let Ok(answer) = tokio::time::timeout(patience, &mut answer).await {
            return answer.unwrap_or(false);
        }
        self.step(|state, now| state.scheduler.expire_memory(waiter, now));
        answer.await.unwrap_or(false)
    }
}

/// Takes the request back if the instance is stopped or unloaded first.
struct Growing<'a, P: Pager> {
    slots: &'a Slots<P>,
    waiter: WaiterId,
}

impl<P: Pager> Drop for Growing<'_, P> {
    fn drop(&mut self) {
        let mut state = self.slots.state.lock();
        if state.growing.remove(&self.waiter).is_some() {
            state.scheduler.cancel_memory(self.waiter);
        }
    }
}
