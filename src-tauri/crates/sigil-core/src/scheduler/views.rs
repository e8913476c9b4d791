//! Questions that change nothing a caller could notice.

use super::table::{Entry, Phase};
use super::{Occupancy, Policy, Scheduler, SlotState, SlotView};
use crate::{CapabilityId, Timestamp};

impl Scheduler {
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn occupancy(&self) -> Occupancy {
        self.table.totals()
    }

    pub fn state_of(&self, id: &CapabilityId) -> Option<SlotState> {
        self.table.get(id).and_then(state)
    }

    pub fn next_victim(&mut self, now: Timestamp) -> Option<CapabilityId> {
        self.table.victims(self.policy.victim_order, now).next().map(|(id, _)| id.clone())
    }

    /// The idle residents in the order of eviction, then the rest.
    pub fn slots(&mut self, now: Timestamp) -> Vec<SlotView> {
        let mut slots: Vec<_> =
            self.table.victims(self.policy.victim_order, now).filter_map(view).collect();
        let mut rest: Vec<_> = self.table.iter().filter(|(_, entry)| !entry.is_idle()).collect();
        rest.sort_by_key(|(_, entry)| entry.last_use);
        slots.extend(rest.into_iter().filter_map(view));
        slots
    }

    /// What [`Scheduler::restore`] takes: the residents, least recently used first.
    pub fn residents(&self) -> Vec<CapabilityId> {
        let mut residents: Vec<_> =
            self.table.iter().filter(|(_, entry)| entry.phase == Phase::Resident).collect();
        residents.sort_by_key(|(_, entry)| entry.last_use);
        residents.into_iter().map(|(id, _)| id.clone()).collect()
    }
}

fn state(entry: &Entry) -> Option<SlotState> {
    match entry.phase {
        Phase::Queued { .. } => None,
        Phase::Reserved | Phase::Loading => Some(SlotState::Loading),
        Phase::Resident => Some(SlotState::Resident),
        Phase::Evicting => Some(SlotState::Evicting),
    }
}

fn view((id, entry): (&CapabilityId, &Entry)) -> Option<SlotView> {
    Some(SlotView {
        id: id.clone(),
        kind: entry.profile.kind,
        state: state(entry)?,
        in_flight: entry.leases,
        prewarmed_at: entry.prewarmed_at,
        memory_bytes: entry.memory_bytes,
    })
}
