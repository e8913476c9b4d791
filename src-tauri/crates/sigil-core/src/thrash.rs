//! Tells when capabilities keep evicting one another.
//!
//! Evictions alone prove nothing: a run of new deploys pushes out tools that nobody misses. The sign
//! of thrashing is a capability that is called back soon after it was pushed out.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use crate::{CapabilityId, EvictionCause, Timestamp};

/// How many evictions and returns are remembered.
const MEMORY: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct ThrashPolicy {
    pub returns: usize,
    pub window: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thrashing {
    pub returns: usize,
    /// How many different capabilities came back.
    pub capabilities: usize,
    /// Most of them had left for want of memory, not of a slot.
    pub short_of_memory: bool,
}

#[derive(Debug, Default)]
pub struct ThrashDetector {
    departures: VecDeque<Move>,
    returns: VecDeque<Move>,
    /// Tallies of `returns`, since every page-in asks for a verdict.
    returns_of: HashMap<CapabilityId, usize>,
    for_memory: usize,
}

#[derive(Debug)]
struct Move {
    id: CapabilityId,
    cause: EvictionCause,
    at: Timestamp,
}

impl ThrashDetector {
    pub fn evicted(&mut self, id: &CapabilityId, cause: EvictionCause, now: Timestamp) {
        if matches!(cause, EvictionCause::Capacity | EvictionCause::Memory) {
            if self.departures.len() == MEMORY {
                self.departures.pop_front();
            }
            self.departures.push_back(Move { id: id.clone(), cause, at: now });
        }
    }

    pub fn called_back(&mut self, id: &CapabilityId, policy: ThrashPolicy, now: Timestamp) {
        let position = self.departures.iter().rposition(|left| left.id == *id);
        if let Some(left) = position.and_then(|position| self.departures.remove(position))
            && now.since(left.at) < policy.window
        {
            if self.returns.len() == MEMORY {
                self.forget_a_return();
            }
            *self.returns_of.entry(left.id.clone()).or_default() += 1;
            self.for_memory += usize::from(left.cause == EvictionCause::Memory);
            self.returns.push_back(Move { at: now, ..left });
        }
    }

    pub fn verdict(&mut self, policy: ThrashPolicy, now: Timestamp) -> Option<Thrashing> {
        while self.returns.front().is_some_and(|back| now.since(back.at) >= policy.window) {
            self.forget_a_return();
        }
        let returns = self.returns.len();
        (returns >= policy.returns.clamp(1, MEMORY)).then(|| Thrashing {
            returns,
            capabilities: self.returns_of.len(),
            short_of_memory: 2 * self.for_memory > returns,
        })
    }

    fn forget_a_return(&mut self) {
        let Some(oldest) = self.returns.pop_front() else { return };
        self.for_memory -= usize::from(oldest.cause == EvictionCause::Memory);
        if let Entry::Occupied(mut count) = self.returns_of.entry(oldest.id) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AgentName;

    const POLICY: ThrashPolicy = ThrashPolicy { returns: 4, window: Duration::from_secs(60) };

    /// Two capabilities each leave and come back twice, `away` seconds later.
    fn churn(cause: EvictionCause, away: u64) -> (ThrashDetector, Timestamp) {
        let mut detector = ThrashDetector::default();
        let back = Timestamp(0) + Duration::from_secs(away);
        for name in ["a", "b", "a", "b"] {
            let id = CapabilityId::new(&AgentName::owner(), name).unwrap();
            detector.evicted(&id, cause, Timestamp(0));
            detector.called_back(&id, POLICY, back);
        }
        (detector, back)
    }

    #[test]
    fn quick_returns_are_thrashing_until_they_stop() {
        let (mut detector, now) = churn(EvictionCause::Capacity, 1);
        let thrashing = Thrashing { returns: 4, capabilities: 2, short_of_memory: false };
        assert_eq!(detector.verdict(POLICY, now), Some(thrashing));
        assert_eq!(detector.verdict(POLICY, now + POLICY.window), None);
    }

    #[test]
    fn what_is_forgotten_leaves_the_tallies() {
        let (mut detector, now) = churn(EvictionCause::Memory, 1);
        let id = CapabilityId::new(&AgentName::owner(), "c").unwrap();
        for _ in 0..MEMORY {
            detector.evicted(&id, EvictionCause::Capacity, now);
            detector.called_back(&id, POLICY, now);
        }
        let thrashing = Thrashing { returns: MEMORY, capabilities: 1, short_of_memory: false };
        assert_eq!(detector.verdict(POLICY, now), Some(thrashing));
        assert_eq!(detector.for_memory, 0);
    }

    #[test]
    fn a_shortage_of_memory_is_told_apart() {
        let (mut detector, now) = churn(EvictionCause::Memory, 1);
        assert!(detector.verdict(POLICY, now).unwrap().short_of_memory);
    }

    #[test]
    fn late_returns_and_the_owners_evictions_are_not_thrashing() {
        for (cause, away) in [(EvictionCause::Capacity, 60), (EvictionCause::Manual, 1)] {
            let (mut detector, now) = churn(cause, away);
            assert_eq!(detector.verdict(POLICY, now), None);
        }
    }
}
