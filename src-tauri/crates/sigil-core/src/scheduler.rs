//! Pages unlimited capabilities through limited slots.
//!
//! Each method is one synchronous step. What has to happen in the world comes back through
//! [`Scheduler::take_actions`], and the runtime reports when it has. A capability goes
//! `queued → reserved → loading → resident → evicting`, and skips no step.
//!
//! A call holds a lease, and a leased capability is never evicted. Left at that, a resident whose
//! calls always overlap would starve the queue. So once the queue has stood still for
//! [`Policy::yield_after`], the next busy resident to finish a call *yields*: its new calls wait
//! until it has drained and given up its slot.

mod idle;
mod memory;
#[cfg(test)]
mod model_tests;
mod placement;
mod table;
#[cfg(test)]
mod tests;
mod types;
mod views;

use std::collections::VecDeque;

use crate::{CapabilityId, Timestamp};
use memory::Growth;
use table::{Entry, Phase, Table};
pub use types::*;

#[derive(Debug)]
pub struct Scheduler {
    policy: Policy,
    table: Table,
    /// Those in `Phase::Queued`, first come first.
    queue: VecDeque<CapabilityId>,
    /// Those in `Phase::Reserved`, likewise.
    reserved: VecDeque<CapabilityId>,
    yielding: Option<CapabilityId>,
    /// Those that wait for memory, likewise.
    growing: Vec<Growth>,
    /// Numbers both uses and waiters. Unlike a clock, it never ties and never goes back.
    turn: u64,
    actions: Vec<Action>,
}

impl Scheduler {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            table: Table::default(),
            queue: VecDeque::new(),
            reserved: VecDeque::new(),
            yielding: None,
            growing: Vec::new(),
            turn: 0,
            actions: Vec::new(),
        }
    }

    pub fn set_policy(&mut self, policy: Policy, now: Timestamp) {
        self.policy = policy;
        self.settle(now);
    }

    pub fn take_actions(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.actions)
    }

    /// Restores the residents of an earlier run, least recently used first.
    pub fn restore(
        &mut self,
        residents: impl IntoIterator<Item = (CapabilityId, Profile)>,
        now: Timestamp,
    ) {
        for (id, profile) in residents {
            let entry =
                Entry::new(Phase::Resident, profile, PageInCause::Restore, self.next_turn());
            self.table.insert(&id, entry);
        }
        self.settle(now);
    }

    /// Asks for a lease, which [`Scheduler::release`] ends.
    pub fn acquire(
        &mut self,
        id: &CapabilityId,
        profile: Profile,
        cause: PageInCause,
        now: Timestamp,
    ) -> Admission {
        let is_yielding = self.yielding.as_ref() == Some(id);
        let waiter = WaiterId(self.next_turn());
        if self.table.get(id).is_none() {
            self.table
                .insert(id, Entry::new(Phase::Queued { since: now }, profile, cause, waiter.0));
            self.queue.push_back(id.clone());
        }
        let hit = self.table.update(id, |entry| {
            // A call may have looked its capability up before the latest deploy or removal, so only
            // a deploy speaks for what it is now.
            if cause == PageInCause::Deploy {
                entry.profile = profile;
                entry.leaving = None;
            } else if entry.leaving.is_some_and(EvictionCause::is_undone_by_a_call) {
                entry.leaving = None;
            }
            if entry.phase == Phase::Resident && !is_yielding {
                entry.leases += 1;
                return true;
            }
            if entry.waiters.is_empty() && matches!(entry.phase, Phase::Resident | Phase::Evicting)
            {
                entry.cause = cause;
            }
            entry.waiters.push(waiter);
            false
        });
        if hit == Some(true) {
            return Admission::Hit;
        }
        self.settle(now);
        if self.table.totals().queued > self.policy.queue_limit && self.expire(id, waiter, now) {
            return Admission::QueueFull;
        }
        Admission::Wait(waiter)
    }

    /// Ends a lease. That counts as a use.
    pub fn release(&mut self, id: &CapabilityId, now: Timestamp) {
        let turn = self.next_turn();
        let still_busy = self.table.update(id, |entry| {
            entry.leases = entry.leases.saturating_sub(1);
            (entry.last_use, entry.prewarmed_at) = (turn, None);
            entry.leases > 0
        });
        if still_busy == Some(true) && self.yielding.is_none() && self.queue_is_stuck(now) {
            self.yielding = Some(id.clone());
        }
        self.leave_if_due(id);
        self.settle(now);
    }

    /// The waiter has gone away. A load that it began goes on.
    pub fn cancel(&mut self, id: &CapabilityId, waiter: WaiterId, now: Timestamp) {
        let abandoned = self.table.update(id, |entry| {
            entry.waiters.retain(|other| *other != waiter);
            entry.waiters.is_empty() && matches!(entry.phase, Phase::Queued { .. })
        });
        if abandoned == Some(true) {
            self.table.remove(id);
            self.queue.retain(|other| other != id);
            self.settle(now);
        }
    }

    /// The waiter will wait no longer for a slot. Returns true if it is turned away; if not, it has
    /// been granted its lease or its capability is on the way in or out, and it should stay.
    pub fn expire(&mut self, id: &CapabilityId, waiter: WaiterId, now: Timestamp) -> bool {
        let entry = self.table.get(id).filter(|entry| entry.waiters.contains(&waiter));
        match entry.map(|entry| entry.phase) {
            Some(Phase::Queued { .. }) => {
                self.cancel(id, waiter, now);
                true
            }
            // It was held back only for the sake of the queue, which is no reason to fail it.
            Some(Phase::Resident) => {
                self.stop_yielding();
                false
            }
            _ => false,
        }
    }

    pub fn loaded(&mut self, id: &CapabilityId, memory_bytes: u64, now: Timestamp) {
        let turn = self.next_turn();
        let Some((waiters, cause)) = self.table.update(id, |entry| {
            entry.phase = Phase::Resident;
            entry.memory_bytes = memory_bytes;
            entry.last_use = turn;
            entry.prewarmed_at = (entry.cause == PageInCause::Prewarm).then_some(now);
            entry.leases = entry.waiters.len();
            (std::mem::take(&mut entry.waiters), entry.cause)
        }) else {
            return;
        };
        if cause == PageInCause::Prewarm && waiters.is_empty() && self.over_memory_budget() {
            self.begin_eviction(id, EvictionCause::Memory, None);
        }
        let shed = self.shed_memory(Some(id), now);
        let evicted = self.table.update(id, |entry| entry.evicted.take()).flatten().or(shed);
        self.actions.extend(waiters.into_iter().map(|waiter| Action::Grant {
            waiter,
            id: id.clone(),
            paged_in: true,
            evicted: evicted.clone(),
        }));
        self.leave_if_due(id);
        self.settle(now);
    }

    /// Returns the waiters, who get no lease.
    pub fn load_failed(&mut self, id: &CapabilityId, now: Timestamp) -> Vec<WaiterId> {
        let waiters = self.table.remove(id).map(|entry| entry.waiters).unwrap_or_default();
        self.settle(now);
        waiters
    }

    /// Calls that landed during the eviction now queue to bring it back.
    pub fn unloaded(&mut self, id: &CapabilityId, now: Timestamp) {
        if let Some(entry) = self.table.remove(id).filter(|entry| !entry.waiters.is_empty()) {
            self.table.insert(id, Entry { phase: Phase::Queued { since: now }, ..entry });
            self.queue.push_back(id.clone());
        }
        self.settle(now);
    }

    pub fn resized(&mut self, id: &CapabilityId, memory_bytes: u64, now: Timestamp) {
        self.table.update(id, |entry| entry.memory_bytes = memory_bytes);
        self.settle(now);
    }

    /// Evicts it now, or not at all.
    pub fn evict(&mut self, id: &CapabilityId, cause: EvictionCause, now: Timestamp) -> Eviction {
        match self.table.get(id) {
            Some(entry) if entry.is_idle() => {
                self.begin_eviction(id, cause, None);
                self.settle(now);
                Eviction::Begun
            }
            Some(entry) if entry.phase != Phase::Evicting => Eviction::Busy,
            _ => Eviction::NotResident,
        }
    }

    /// Evicts it as soon as its calls have ended.
    pub fn retire(&mut self, id: &CapabilityId, cause: EvictionCause, now: Timestamp) {
        self.table.update(id, |entry| {
            // A new call revives a stopped capability, and must not revive a removed one.
            let is_gone = entry.leaving.is_some_and(|cause| !cause.is_undone_by_a_call());
            if entry.phase != Phase::Evicting && !is_gone {
                entry.leaving = Some(cause);
            }
        });
        self.leave_if_due(id);
        self.settle(now);
    }

    /// Pages it in if there is a free slot, or an idle resident that `is_colder` and whose class
    /// would not be kept in preference to its own. Returns whether it did.
    pub fn prewarm(
        &mut self,
        id: &CapabilityId,
        profile: Profile,
        is_colder: impl Fn(&CapabilityId) -> bool,
        now: Timestamp,
    ) -> bool {
        if self.table.get(id).is_some() || !self.queue.is_empty() {
            return false;
        }
        let mut victim = None;
        if self.table.totals().used >= self.policy.slots {
            let order = self.policy.victim_order;
            let rank =
                |profile: Profile| order.iter().position(|class| *class == profile.class(now));
            victim = self
                .table
                .victims(order, now)
                .take_while(|(_, entry)| rank(entry.profile) <= rank(profile))
                .find(|(other, _)| is_colder(other))
                .map(|(other, _)| other.clone());
            if victim.is_none() {
                return false;
            }
        }
        let phase = Phase::Queued { since: now };
        let entry = Entry::new(phase, profile, PageInCause::Prewarm, self.next_turn());
        self.table.insert(id, entry);
        self.reserve(id, victim, now);
        self.settle(now);
        true
    }

    fn next_turn(&mut self) -> u64 {
        self.turn += 1;
        self.turn
    }
}
