//! Holds the scheduler against a model that scans for everything, under any interleaving of calls,
//! cancels, deadlines, slow loads and slow unloads.

use std::collections::BTreeMap;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use super::tests::{id, policy};
use super::*;

const CAPABILITIES: usize = 9;

#[derive(Clone, Debug)]
enum Step {
    Call(usize),
    Finish(Index),
    Cancel(Index),
    Expire(Index),
    Loaded(Index, u64),
    LoadFailed(Index),
    Unloaded(Index),
    Evict(usize),
    Retire(usize, EvictionCause),
    Prewarm(usize),
    Grow(usize, u64),
    AskToGrow(usize, u64),
    Insist(Index),
    Resize(usize),
    Pass(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let capability = || 0..CAPABILITIES;
    let index = any::<Index>;
    let cause = prop_oneof![Just(EvictionCause::Removed), Just(EvictionCause::Stopped)];
    prop_oneof![
        8 => capability().prop_map(Step::Call),
        8 => index().prop_map(Step::Finish),
        1 => index().prop_map(Step::Cancel),
        1 => index().prop_map(Step::Expire),
        6 => (index(), 1..30u64).prop_map(|(index, bytes)| Step::Loaded(index, bytes)),
        1 => index().prop_map(Step::LoadFailed),
        6 => index().prop_map(Step::Unloaded),
        1 => capability().prop_map(Step::Evict),
        1 => (capability(), cause).prop_map(|(number, cause)| Step::Retire(number, cause)),
        1 => capability().prop_map(Step::Prewarm),
        1 => (capability(), 1..60u64).prop_map(|(number, bytes)| Step::Grow(number, bytes)),
        3 => (capability(), 1..60u64).prop_map(|(number, bytes)| Step::AskToGrow(number, bytes)),
        1 => index().prop_map(Step::Insist),
        1 => (1..6usize).prop_map(Step::Resize),
        2 => (1..1500u64).prop_map(Step::Pass),
    ]
}

fn any_policy() -> impl Strategy<Value = Policy> {
    let order = Just(VictimClass::DEFAULT_ORDER).prop_shuffle();
    (1..5usize, 0..3usize, proptest::option::of(20..90u64), order, 0..8usize).prop_map(
        |(slots, safety_margin, memory_budget, victim_order, queue_limit)| Policy {
            stops_calls: true,
            safety_margin,
            memory_budget,
            victim_order,
            queue_limit,
            ..policy(slots)
        },
    )
}

fn capability(number: usize) -> (CapabilityId, Profile) {
    let kind =
        [CapabilityType::Persistent, CapabilityType::Normal, CapabilityType::Ephemeral][number % 3];
    let expires_at = (kind == CapabilityType::Ephemeral).then_some(Timestamp(1000 * number as i64));
    (id(&number.to_string()), Profile { kind, expires_at })
}

/// The world as the backend and the callers see it.
struct Model {
    scheduler: Scheduler,
    now: Timestamp,
    loading: Vec<CapabilityId>,
    /// Least recently used first.
    resident: Vec<CapabilityId>,
    unloading: Vec<CapabilityId>,
    running: Vec<CapabilityId>,
    waiting: BTreeMap<WaiterId, CapabilityId>,
    growing: Vec<WaiterId>,
    /// The residents that the memory budget may pass over, as they stood before this step.
    small: Vec<CapabilityId>,
}

fn take(list: &mut Vec<CapabilityId>, index: Index) -> Option<CapabilityId> {
    (!list.is_empty()).then(|| list.remove(index.index(list.len())))
}

impl Model {
    fn apply(&mut self, step: Step) {
        let now = self.now;
        let small = self.scheduler.policy().memory_budget.unwrap_or_default() / 32;
        let slots = self.scheduler.slots(now).into_iter();
        self.small = slots.filter(|it| it.memory_bytes <= small).map(|it| it.id).collect();
        match step {
            Step::Call(number) => {
                let (id, profile) = capability(number);
                match self.scheduler.acquire(&id, profile, PageInCause::Call, now) {
                    Admission::Hit => self.start(id),
                    Admission::Wait(waiter) => assert!(self.waiting.insert(waiter, id).is_none()),
                    Admission::QueueFull => {
                        assert!(self.waiting.len() >= self.scheduler.policy().queue_limit);
                    }
                }
            }
            Step::Finish(index) => {
                if let Some(id) = take(&mut self.running, index) {
                    self.resident.retain(|other| *other != id);
                    self.resident.push(id.clone());
                    self.scheduler.release(&id, now);
                }
            }
            Step::Cancel(index) => {
                if let Some((waiter, id)) = self.waiter(index) {
                    self.waiting.remove(&waiter);
                    self.scheduler.cancel(&id, waiter, now);
                }
            }
            Step::Expire(index) => {
                if let Some((waiter, id)) = self.waiter(index)
                    && self.scheduler.expire(&id, waiter, now)
                {
                    self.waiting.remove(&waiter);
                }
            }
            Step::Loaded(index, bytes) => {
                if let Some(id) = take(&mut self.loading, index) {
                    self.resident.push(id.clone());
                    self.scheduler.loaded(&id, bytes, now);
                }
            }
            Step::LoadFailed(index) => {
                if let Some(id) = take(&mut self.loading, index) {
                    for waiter in self.scheduler.load_failed(&id, now) {
                        assert_eq!(self.waiting.remove(&waiter), Some(id.clone()));
                    }
                }
            }
            Step::Unloaded(index) => {
                if let Some(id) = take(&mut self.unloading, index) {
                    self.scheduler.unloaded(&id, now);
                }
            }
            Step::Evict(number) => {
                _ = self.scheduler.evict(&capability(number).0, EvictionCause::Manual, now)
            }
            Step::Retire(number, cause) => self.scheduler.retire(&capability(number).0, cause, now),
            Step::Prewarm(number) => {
                let (id, profile) = capability(number);
                self.scheduler.prewarm(&id, profile, |_| true, now);
            }
            Step::Grow(number, bytes) => self.scheduler.resized(&capability(number).0, bytes, now),
            Step::AskToGrow(number, bytes) => {
                self.growing.push(self.scheduler.request_memory(&capability(number).0, bytes, now));
            }
            Step::Insist(index) => {
                if let Some(&waiter) = self.growing.get(index.index(self.growing.len().max(1))) {
                    self.scheduler.expire_memory(waiter, now);
                    self.obey();
                    assert!(!self.growing.contains(&waiter), "an overdue request still waits");
                }
            }
            Step::Resize(slots) => {
                self.scheduler.set_policy(Policy { slots, ..*self.scheduler.policy() }, now);
            }
            Step::Pass(millis) => self.now = now + Duration::from_millis(millis),
        }
        self.obey();
        self.compare();
    }

    fn obey(&mut self) {
        let actions = self.scheduler.take_actions();
        // A step is atomic, so a lease that it grants protects against each of its evictions.
        for action in &actions {
            if let Action::Grant { waiter, id, .. } = action {
                assert_eq!(
                    self.waiting.remove(waiter).as_ref(),
                    Some(id),
                    "granted twice or unasked"
                );
                self.start(id.clone());
            }
        }
        for action in actions {
            match action {
                Action::Load { id, .. } => {
                    let policy = self.scheduler.policy();
                    assert!(self.held().all(|other| *other != id), "{id} loaded twice");
                    assert!(
                        self.held().count() < policy.slots + policy.safety_margin,
                        "over quota"
                    );
                    self.loading.push(id);
                }
                Action::Unload { id, cause, successor } => {
                    assert!(!self.running.contains(&id), "{id} evicted under a running call");
                    assert!(self.resident.contains(&id));
                    let is_spared = |it| cause == EvictionCause::Memory && self.small.contains(it);
                    if successor.is_some() || cause == EvictionCause::Resized {
                        let first = self.victim_among(|other| *other == id || !is_spared(other));
                        assert_eq!(Some(&id), first);
                    }
                    self.resident.retain(|other| *other != id);
                    self.unloading.push(id);
                }
                Action::Grow { waiter, .. } => {
                    assert!(self.growing.contains(&waiter), "answered twice or unasked");
                    self.growing.retain(|other| *other != waiter);
                }
                Action::Grant { .. } | Action::Stop { .. } => {}
            }
        }
    }

    fn compare(&mut self) {
        let occupancy = self.scheduler.occupancy();
        let policy = *self.scheduler.policy();
        assert_eq!(occupancy.held, self.held().count());
        assert_eq!(occupancy.leases, self.running.len());
        assert_eq!(self.scheduler.residents(), self.resident);
        assert_eq!(self.scheduler.next_victim(self.now).as_ref(), self.victim());
        assert!(occupancy.memory_bytes <= policy.memory_budget.unwrap_or(u64::MAX));
        if self.victim().is_some() {
            assert!(occupancy.used <= policy.slots);
            let is_served = |id| self.scheduler.state_of(id).is_some();
            assert!(self.waiting.values().all(is_served), "a call waits beside an idle resident");
        }
    }

    /// Lets the backend and every call finish. No waiter may be left.
    fn drain(&mut self, any: Index) {
        while !(self.loading.is_empty() && self.unloading.is_empty() && self.running.is_empty()) {
            for step in [Step::Loaded(any, 1), Step::Unloaded(any), Step::Finish(any)] {
                self.apply(step);
            }
        }
        assert!(self.waiting.is_empty(), "lost waiters: {:?}", self.waiting);
        assert_eq!((self.scheduler.occupancy().queued, self.growing.len()), (0, 0));
    }

    fn start(&mut self, id: CapabilityId) {
        assert!(self.resident.contains(&id), "{id} leased while not resident");
        self.running.push(id);
    }

    fn held(&self) -> impl Iterator<Item = &CapabilityId> {
        self.loading.iter().chain(&self.resident).chain(&self.unloading)
    }

    fn victim(&self) -> Option<&CapabilityId> {
        self.victim_among(|_| true)
    }

    fn victim_among<'a>(
        &'a self,
        is_in: impl Fn(&'a CapabilityId) -> bool,
    ) -> Option<&'a CapabilityId> {
        self.resident.iter().filter(|id| !self.running.contains(id) && is_in(id)).min_by_key(|id| {
            let class = capability(id.short_name().parse().unwrap()).1.class(self.now);
            self.scheduler.policy().victim_order.iter().position(|other| *other == class)
        })
    }

    fn waiter(&self, index: Index) -> Option<(WaiterId, CapabilityId)> {
        let waiter = self.waiting.iter().nth(index.index(self.waiting.len().max(1)))?;
        Some((*waiter.0, waiter.1.clone()))
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(7445),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn never_over_quota_never_evicts_a_running_call_never_loses_a_waiter(
        policy in any_policy(),
        steps in proptest::collection::vec(step(), 0..200),
        any in any::<Index>(),
    ) {
        let mut model = Model {
            scheduler: Scheduler::new(policy),
            now: Timestamp(0),
            loading: vec![],
            resident: vec![],
            unloading: vec![],
            running: vec![],
            waiting: BTreeMap::new(),
            growing: vec![],
            small: vec![],
        };
        steps.into_iter().for_each(|step| model.apply(step));
        model.drain(any);
    }
}
