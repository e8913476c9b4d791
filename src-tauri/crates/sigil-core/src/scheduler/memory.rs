//! Keeps the residents within the memory budget, also while their calls run.
//!
//! A resident asks before it grows. It gets the room if idle residents can make it, and otherwise
//! waits for calls to end. When waiting does not help, the largest busy resident is stopped.

use super::table::{Entry, Phase};
use super::{Action, CapabilityType, EvictionCause, Scheduler, WaiterId};
use crate::{CapabilityId, Timestamp};

/// A resident is small up to this part of the budget.
const SMALL: u64 = 32;

/// Small idle residents keep their slots while together they have at most this part of the budget.
/// Growth comes in steps, so otherwise each step would evict a few, and all of them to no purpose.
const RESERVE: u64 = 4;

/// Large residents leave this part of the budget free, for page-ins and for small calls.
const HEADROOM: u64 = 64;

/// A resident's wish for more memory.
#[derive(Clone, Debug)]
pub(super) struct Growth {
    waiter: WaiterId,
    id: CapabilityId,
    bytes: u64,
    is_overdue: bool,
}

impl Scheduler {
    /// Asks for `bytes` more. An [`Action::Grow`] will name the waiter, unless it gives up first.
    pub fn request_memory(&mut self, id: &CapabilityId, bytes: u64, now: Timestamp) -> WaiterId {
        let waiter = WaiterId(self.next_turn());
        self.growing.push(Growth { waiter, id: id.clone(), bytes, is_overdue: false });
        self.settle(now);
        waiter
    }

    /// The waiter has waited long enough: either it or a larger resident is stopped now.
    pub fn expire_memory(&mut self, waiter: WaiterId, now: Timestamp) {
        self.growing.iter_mut().for_each(|growth| growth.is_overdue |= growth.waiter == waiter);
        self.settle(now);
    }

    pub fn cancel_memory(&mut self, waiter: WaiterId) {
        self.growing.retain(|growth| growth.waiter != waiter);
    }

    pub(super) fn over_memory_budget(&self) -> bool {
        self.policy.memory_budget.is_some_and(|budget| self.table.totals().memory_bytes > budget)
    }

    pub(super) fn settle_memory(&mut self, now: Timestamp) {
        while !self.growing.is_empty() || self.over_memory_budget() {
            self.shed_memory(None, now);
            for growth in self.growing.clone() {
                self.serve(&growth, now);
            }
            let is_stuck = self.growing.iter().any(|growth| self.is_urgent(growth));
            if !is_stuck && !self.over_memory_budget() {
                return;
            }
            if !self.policy.stops_calls {
                return self.evict_all_idle(now);
            }
            let Some(offender) = self.largest_offender() else { return };
            self.stop(&offender);
        }
    }

    /// Evicts idle residents if that brings the total within the budget. Returns the first victim.
    pub(super) fn shed_memory(
        &mut self,
        newcomer: Option<&CapabilityId>,
        now: Timestamp,
    ) -> Option<CapabilityId> {
        let budget = self.policy.memory_budget?;
        let excess = self.table.totals().memory_bytes.saturating_sub(budget);
        let victims = self.victims_worth(excess, now)?;
        for victim in &victims {
            let successor = newcomer.filter(|newcomer| *newcomer != victim);
            self.begin_eviction(victim, EvictionCause::Memory, successor.cloned());
        }
        victims.into_iter().next()
    }

    /// That cannot bring the total within the budget, so it is not worth a persistent one's state.
    fn evict_all_idle(&mut self, now: Timestamp) {
        let idle = self.table.victims(self.policy.victim_order, now);
        let idle: Vec<_> = idle
            .filter(|(_, it)| it.memory_bytes > 0 && it.profile.kind != CapabilityType::Persistent)
            .map(|(id, _)| id.clone())
            .collect();
        idle.iter().for_each(|id| self.begin_eviction(id, EvictionCause::Memory, None));
    }

    fn is_urgent(&self, growth: &Growth) -> bool {
        growth.is_overdue || !self.may_free_memory()
    }

    /// Answers the growth, unless it has to wait.
    fn serve(&mut self, growth: &Growth, now: Timestamp) {
        let Growth { waiter, id, bytes, .. } = growth;
        let budget = self.policy.memory_budget.unwrap_or(u64::MAX);
        let Some(entry) = self.table.get(id).filter(|entry| entry.holds_memory()) else {
            return self.answer(*waiter, false);
        };
        let is_wanted = entry.is_wanted();
        let is_loading = entry.phase == Phase::Loading;
        let is_tiny = entry.memory_bytes.saturating_add(*bytes) <= budget / HEADROOM / 2;
        let total = self.table.totals().memory_bytes.saturating_add(*bytes);
        let mut excess = total.saturating_sub(budget - budget / HEADROOM);
        if excess > 0 && (is_tiny || self.is_urgent(growth)) {
            excess = total.saturating_sub(budget);
        }
        if excess > 0 && !is_wanted {
            // Prewarming and restoring take only the room that there is.
            return self.answer(*waiter, false);
        }
        let Some(victims) = self.victims_worth(excess, now) else { return };
        for victim in &victims {
            self.begin_eviction(victim, EvictionCause::Memory, is_loading.then(|| id.clone()));
        }
        self.table.update(id, |entry| {
            entry.memory_bytes = entry.memory_bytes.saturating_add(*bytes);
            if is_loading && entry.evicted.is_none() {
                entry.evicted = victims.into_iter().next();
            }
        });
        self.answer(*waiter, true);
    }

    /// The first idle residents that together have this much, if there are such.
    fn victims_worth(&mut self, bytes: u64, now: Timestamp) -> Option<Vec<CapabilityId>> {
        if bytes == 0 {
            return Some(Vec::new());
        }
        let budget = self.policy.memory_budget?;
        let order = self.policy.victim_order;
        let is_small = |size: &u64| *size <= budget / SMALL;
        let sizes = self.table.victims(order, now).map(|(_, entry)| entry.memory_bytes);
        let mut small_total: u64 = sizes.filter(is_small).sum();
        let mut victims = Vec::new();
        let mut freed = 0;
        for (id, &Entry { memory_bytes, .. }) in self.table.victims(order, now) {
            if is_small(&memory_bytes) {
                if memory_bytes == 0 || small_total <= budget / RESERVE {
                    continue;
                }
                small_total -= memory_bytes;
            }
            victims.push(id.clone());
            freed += memory_bytes;
            if freed >= bytes {
                return Some(victims);
            }
        }
        None
    }

    /// Whether some call runs whose end would be worth waiting for.
    fn may_free_memory(&self) -> bool {
        let small = self.policy.memory_budget.unwrap_or_default() / SMALL;
        self.table.iter().any(|(id, entry)| {
            entry.holds_memory()
                && !entry.is_idle()
                && entry.memory_bytes > small
                && self.wished_by(id).is_none()
        })
    }

    fn largest_offender(&self) -> Option<CapabilityId> {
        let sizes = self.table.iter().filter_map(|(id, entry)| {
            let size = match self.wished_by(id) {
                // Of two that are about as large, the one that has yet to take its memory goes.
                Some(bytes) => {
                    let size = entry.memory_bytes.saturating_add(bytes);
                    size.saturating_add(size / 8)
                }
                None if entry.holds_memory() && !entry.is_idle() && entry.memory_bytes > 0 => {
                    entry.memory_bytes
                }
                None => return None,
            };
            Some((size, entry.last_use, id))
        });
        sizes.max().map(|(.., id)| id.clone())
    }

    fn wished_by(&self, id: &CapabilityId) -> Option<u64> {
        let wishes = self.growing.iter().filter(|growth| growth.id == *id);
        wishes.map(|growth| growth.bytes).reduce(u64::saturating_add)
    }

    fn stop(&mut self, id: &CapabilityId) {
        self.table.update(id, |entry| entry.memory_bytes = 0);
        self.actions.push(Action::Stop { id: id.clone() });
        let refused = self.growing.extract_if(.., |growth| growth.id == *id);
        self.actions.extend(refused.map(|it| Action::Grow { waiter: it.waiter, granted: false }));
    }

    fn answer(&mut self, waiter: WaiterId, granted: bool) {
        self.cancel_memory(waiter);
        self.actions.push(Action::Grow { waiter, granted });
    }
}
