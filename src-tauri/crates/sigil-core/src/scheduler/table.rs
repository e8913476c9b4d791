use std::collections::HashMap;

use super::idle::Idle;
use super::{EvictionCause, Occupancy, PageInCause, Profile, VictimClass, WaiterId};
use crate::{CapabilityId, Timestamp};

/// Every capability that holds or wants a slot, with the totals and the index that follow from them.
///
/// Entries change only through [`Table::update`], so the totals cannot drift.
#[derive(Debug, Default)]
pub(super) struct Table {
    entries: HashMap<CapabilityId, Entry>,
    idle: Idle,
    totals: Occupancy,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub phase: Phase,
    pub profile: Profile,
    /// Why it is, or will next be, paged in.
    pub cause: PageInCause,
    /// Who left to make room for it.
    pub evicted: Option<CapabilityId>,
    pub waiters: Vec<WaiterId>,
    pub leases: usize,
    pub last_use: u64,
    /// When prewarming gave it its `last_use`, if that is how it got it.
    pub prewarmed_at: Option<Timestamp>,
    pub memory_bytes: u64,
    /// Set when it should go as soon as it is idle.
    pub leaving: Option<EvictionCause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Wants a slot.
    Queued {
        since: Timestamp,
    },
    /// Has a slot, but the backend has no room until some victim is out.
    Reserved,
    Loading,
    Resident,
    Evicting,
}

impl Entry {
    pub fn new(phase: Phase, profile: Profile, cause: PageInCause, last_use: u64) -> Self {
        Self {
            phase,
            profile,
            cause,
            evicted: None,
            waiters: Vec::new(),
            leases: 0,
            last_use,
            prewarmed_at: None,
            memory_bytes: 0,
            leaving: None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.phase == Phase::Resident && self.leases == 0
    }

    /// Whether a call is running in it, or waiting to.
    pub fn is_wanted(&self) -> bool {
        self.leases > 0 || !self.waiters.is_empty()
    }

    pub fn holds_memory(&self) -> bool {
        matches!(self.phase, Phase::Loading | Phase::Resident)
    }

    fn share(&self) -> Occupancy {
        use Phase::*;
        Occupancy {
            used: matches!(self.phase, Reserved | Loading | Resident).into(),
            held: matches!(self.phase, Loading | Resident | Evicting).into(),
            queued: if matches!(self.phase, Reserved | Loading) { 0 } else { self.waiters.len() },
            leases: self.leases,
            memory_bytes: if self.holds_memory() { self.memory_bytes } else { 0 },
        }
    }
}

impl Table {
    pub fn totals(&self) -> Occupancy {
        self.totals
    }

    pub fn get(&self, id: &CapabilityId) -> Option<&Entry> {
        self.entries.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&CapabilityId, &Entry)> {
        self.entries.iter()
    }

    /// The idle residents, the next victim first.
    pub fn victims(
        &mut self,
        order: [VictimClass; 4],
        now: Timestamp,
    ) -> impl Iterator<Item = (&CapabilityId, &Entry)> {
        self.idle.in_order(order, now).filter_map(|id| self.entries.get_key_value(id))
    }

    pub fn insert(&mut self, id: &CapabilityId, entry: Entry) {
        self.remove(id);
        enter(&mut self.idle, &mut self.totals, id, &entry);
        self.entries.insert(id.clone(), entry);
    }

    pub fn remove(&mut self, id: &CapabilityId) -> Option<Entry> {
        let entry = self.entries.remove(id)?;
        withdraw(&mut self.idle, &mut self.totals, &entry);
        Some(entry)
    }

    pub fn update<T>(
        &mut self,
        id: &CapabilityId,
        edit: impl FnOnce(&mut Entry) -> T,
    ) -> Option<T> {
        let entry = self.entries.get_mut(id)?;
        withdraw(&mut self.idle, &mut self.totals, entry);
        let result = edit(entry);
        enter(&mut self.idle, &mut self.totals, id, entry);
        Some(result)
    }
}

fn enter(idle: &mut Idle, totals: &mut Occupancy, id: &CapabilityId, entry: &Entry) {
    if entry.is_idle() {
        idle.insert(id.clone(), entry.profile, entry.last_use);
    }
    let share = entry.share();
    totals.used += share.used;
    totals.held += share.held;
    totals.queued += share.queued;
    totals.leases += share.leases;
    totals.memory_bytes = totals.memory_bytes.wrapping_add(share.memory_bytes);
}

fn withdraw(idle: &mut Idle, totals: &mut Occupancy, entry: &Entry) {
    if entry.is_idle() {
        idle.remove(entry.profile, entry.last_use);
    }
    let share = entry.share();
    totals.used -= share.used;
    totals.held -= share.held;
    totals.queued -= share.queued;
    totals.leases -= share.leases;
    totals.memory_bytes = totals.memory_bytes.wrapping_sub(share.memory_bytes);
}
