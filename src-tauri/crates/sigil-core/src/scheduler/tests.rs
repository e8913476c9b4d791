use std::time::Duration;

use super::*;
use crate::AgentName;

const SECOND: Duration = Duration::from_secs(1);

pub(super) fn policy(slots: usize) -> Policy {
    Policy {
        slots,
        safety_margin: 0,
        memory_budget: None,
        stops_calls: true,
        victim_order: VictimClass::DEFAULT_ORDER,
        queue_limit: 2,
        yield_after: SECOND,
    }
}

pub(super) fn id(name: &str) -> CapabilityId {
    CapabilityId::new(&AgentName::owner(), name).unwrap()
}

/// The first letter gives the type: `p`, `e`, or `x` for an ephemeral that expires at one second.
fn profile(name: &str) -> Profile {
    let (kind, expires_at) = match &name[..1] {
        "p" => (CapabilityType::Persistent, None),
        "e" => (CapabilityType::Ephemeral, Some(Timestamp(i64::MAX))),
        "x" => (CapabilityType::Ephemeral, Some(Timestamp(1000))),
        _ => (CapabilityType::Normal, None),
    };
    Profile { kind, expires_at }
}

/// A scheduler on a backend that does at once what it is asked. Each resident takes 10 bytes.
struct Bench {
    scheduler: Scheduler,
    now: Timestamp,
    loads: Vec<String>,
    evictions: Vec<(String, EvictionCause)>,
    granted: Vec<WaiterId>,
    grown: Vec<(WaiterId, bool)>,
    stopped: Vec<String>,
}

impl Bench {
    fn new(policy: Policy) -> Self {
        let scheduler = Scheduler::new(policy);
        let (loads, evictions, granted, grown, stopped) = Default::default();
        Self { scheduler, now: Timestamp(0), loads, evictions, granted, grown, stopped }
    }

    fn ask(&mut self, name: &str) -> Admission {
        self.scheduler.acquire(&id(name), profile(name), PageInCause::Call, self.now)
    }

    fn wait(&mut self, name: &str) -> WaiterId {
        let Admission::Wait(waiter) = self.ask(name) else { panic!("{name} did not wait") };
        waiter
    }

    fn begin(&mut self, name: &str) {
        self.ask(name);
        self.work();
    }

    fn end(&mut self, name: &str) {
        self.scheduler.release(&id(name), self.now);
        self.work();
    }

    fn call(&mut self, names: &[&str]) {
        for name in names {
            self.begin(name);
            self.end(name);
        }
    }

    fn work(&mut self) {
        while let actions @ [_, ..] = &*self.scheduler.take_actions() {
            for action in actions {
                match action {
                    Action::Load { id, .. } => {
                        self.loads.push(id.short_name().into());
                        self.scheduler.loaded(id, 10, self.now);
                    }
                    Action::Unload { id, cause, .. } => {
                        self.evictions.push((id.short_name().into(), *cause));
                        self.scheduler.unloaded(id, self.now);
                    }
                    Action::Grant { waiter, .. } => self.granted.push(*waiter),
                    Action::Grow { waiter, granted } => self.grown.push((*waiter, *granted)),
                    Action::Stop { id } => self.stopped.push(id.short_name().into()),
                }
            }
        }
    }

    fn grow(&mut self, name: &str, bytes: u64) -> WaiterId {
        let waiter = self.scheduler.request_memory(&id(name), bytes, self.now);
        self.work();
        waiter
    }

    fn answer_to(&self, waiter: WaiterId) -> Option<bool> {
        self.grown.iter().find(|(other, _)| *other == waiter).map(|(_, granted)| *granted)
    }

    fn evicted(&self) -> Vec<&str> {
        self.evictions.iter().map(|(name, _)| name.as_str()).collect()
    }
}

#[track_caller]
fn check_evictions(policy: Policy, calls: &[&str], expected: &[&str]) {
    let mut bench = Bench::new(policy);
    bench.call(calls);
    assert_eq!(bench.evicted(), expected);
}

#[test]
fn reuse_saves_a_capability_from_eviction() {
    check_evictions(policy(2), &["ocr", "resize", "ocr", "translate"], &["resize"]);
}

#[test]
fn class_comes_before_recency() {
    check_evictions(policy(3), &["p1", "n1", "e1", "p2", "p3", "p4"], &["e1", "n1", "p1"]);
}

#[test]
fn the_order_of_classes_is_configurable() {
    let mut policy = policy(3);
    policy.victim_order.reverse();
    check_evictions(policy, &["e1", "n1", "p1", "e2", "e3"], &["p1", "n1"]);
}

#[test]
fn an_expired_ephemeral_goes_before_an_older_live_one() {
    let mut bench = Bench::new(policy(2));
    bench.call(&["e1", "x1"]);
    bench.now = bench.now + SECOND;
    bench.call(&["n1"]);
    assert_eq!(bench.evictions, [("x1".into(), EvictionCause::Expired)]);
}

#[test]
fn the_memory_budget_evicts_in_the_same_order() {
    let mut bench = Bench::new(Policy { memory_budget: Some(30), ..policy(9) });
    bench.call(&["p1", "n1", "n2", "n3"]);
    assert_eq!(bench.evictions, [("n1".into(), EvictionCause::Memory)]);

    bench.scheduler.resized(&id("p1"), 25, bench.now);
    bench.work();
    assert_eq!(bench.evicted(), ["n1", "n2", "n3"]);
}

#[test]
fn where_no_call_is_stopped_one_over_the_budget_leaves_when_its_call_ends() {
    let mut bench =
        Bench::new(Policy { memory_budget: Some(100), stops_calls: false, ..policy(9) });
    bench.call(&["p1", "n1"]);
    bench.begin("a");
    bench.scheduler.resized(&id("a"), 500, bench.now);
    bench.work();
    assert_eq!((bench.evicted(), bench.scheduler.occupancy().memory_bytes), (vec!["n1"], 510));
    bench.scheduler.release(&id("a"), bench.now);
    bench.work();
    assert_eq!(bench.evicted(), ["n1", "a"]);
}

/// A budget of 1,000, two small idle residents, and three busy ones of which `a` has 600.
fn crowded() -> Bench {
    let mut bench = Bench::new(Policy { memory_budget: Some(1000), ..policy(9) });
    bench.call(&["n1", "n2"]);
    ["a", "b", "c"].into_iter().for_each(|name| bench.begin(name));
    bench.grow("a", 590);
    bench
}

#[test]
fn growth_waits_for_a_call_to_end_and_evicts_only_what_is_worth_it() {
    let mut bench = crowded();
    let waiter = bench.grow("b", 370);
    assert_eq!(bench.answer_to(waiter), None);
    bench.end("a");
    assert_eq!(bench.answer_to(waiter), Some(true));
    assert_eq!((bench.evicted(), bench.stopped.len()), (vec!["a"], 0));
}

#[test]
fn when_waiting_has_not_helped_the_largest_is_stopped() {
    for (bytes, stopped) in [(400, "a"), (590, "b"), (900, "b")] {
        let mut bench = crowded();
        let waiter = bench.grow("b", bytes);
        bench.scheduler.expire_memory(waiter, bench.now);
        bench.work();
        assert_eq!(bench.stopped, [stopped]);
        assert_eq!((bench.answer_to(waiter), bench.evicted()), (Some(stopped == "a"), vec![]));
    }
}

#[test]
fn residents_that_all_wait_for_memory_do_not_wait_for_each_other() {
    let mut bench = crowded();
    let smaller = bench.grow("b", 400);
    let larger = bench.grow("a", 400);
    assert_eq!([bench.answer_to(smaller), bench.answer_to(larger)], [Some(true), Some(false)]);
}

#[test]
fn small_idle_residents_do_make_way_once_they_fill_much_of_the_budget() {
    let mut bench = Bench::new(Policy { memory_budget: Some(400), ..policy(99) });
    (0..39).for_each(|number| bench.call(&[&format!("n{number}")]));
    bench.begin("a");
    let waiter = bench.grow("a", 20);
    assert_eq!((bench.answer_to(waiter), bench.evicted()), (Some(true), vec!["n0", "n1"]));
}

#[test]
fn many_calls_to_a_cold_capability_share_one_page_in() {
    let mut bench = Bench::new(policy(1));
    let waiters: Vec<_> = (0..50).map(|_| bench.wait("a")).collect();
    bench.work();
    assert_eq!(bench.loads, ["a"]);
    assert_eq!(bench.granted, waiters);
}

#[test]
fn a_running_call_finishes_before_the_next_capability_gets_its_slot() {
    let mut bench = Bench::new(policy(1));
    bench.begin("a");
    bench.begin("b");
    assert_eq!(bench.scheduler.evict(&id("a"), EvictionCause::Manual, bench.now), Eviction::Busy);
    assert_eq!(bench.loads, ["a"]);

    bench.end("a");
    assert_eq!(bench.loads, ["a", "b"]);
}

#[test]
fn the_queue_is_bounded_and_has_a_deadline() {
    let mut bench = Bench::new(policy(1));
    bench.begin("a");
    let first = bench.wait("b");
    let _second = bench.wait("c");
    assert_eq!(bench.ask("d"), Admission::QueueFull);
    assert_eq!(bench.ask("a"), Admission::Hit);

    assert!(bench.scheduler.expire(&id("b"), first, bench.now));
    bench.end("a");
    bench.end("a");
    assert_eq!(bench.loads, ["a", "c"]);
}

#[test]
fn a_call_that_lands_during_an_eviction_is_served() {
    let mut bench = Bench::new(policy(1));
    bench.call(&["a"]);
    assert_eq!(bench.scheduler.evict(&id("a"), EvictionCause::Manual, bench.now), Eviction::Begun);
    let waiter = bench.wait("a");
    bench.work();
    assert_eq!(bench.loads, ["a", "a"]);
    assert!(bench.granted.contains(&waiter));
}

#[test]
fn newcomers_go_in_on_the_safety_margin_until_it_is_spent() {
    let mut bench = Bench::new(Policy { safety_margin: 1, ..policy(2) });
    bench.call(&["a", "b"]);
    bench.wait("c");
    bench.wait("d");
    let mut loads = |finish: Option<&str>| {
        finish.inspect(|name| bench.scheduler.unloaded(&id(name), bench.now));
        let actions = bench.scheduler.take_actions().into_iter();
        let ids = actions.filter_map(|action| match action {
            Action::Load { id, .. } => Some(id),
            _ => None,
        });
        ids.collect::<Vec<_>>()
    };
    assert_eq!(loads(None), [id("c")]);
    assert_eq!(loads(Some("a")), [id("d")]);
}

/// One slot, in which `a` is yielding to `b` and has one call left. Returns a held call to `a`.
fn yielding() -> (Bench, WaiterId, WaiterId) {
    let mut bench = Bench::new(policy(1));
    bench.begin("a");
    let starved = bench.wait("b");
    bench.call(&["a", "a"]);
    bench.now = bench.now + SECOND;
    bench.call(&["a"]);
    let held = bench.wait("a");
    (bench, starved, held)
}

#[test]
fn a_resident_that_is_never_idle_makes_way() {
    let (mut bench, starved, held) = yielding();
    bench.end("a");
    assert_eq!(bench.granted.last(), Some(&starved));
    bench.end("b");
    assert_eq!(bench.granted.last(), Some(&held));
}

#[test]
fn a_held_call_goes_ahead_once_the_queue_empties_or_its_time_is_up() {
    let (mut bench, starved, held) = yielding();
    bench.scheduler.cancel(&id("b"), starved, bench.now);
    bench.work();
    assert_eq!(bench.granted.last(), Some(&held));

    let (mut bench, _, held) = yielding();
    assert!(!bench.scheduler.expire(&id("a"), held, bench.now));
    bench.work();
    assert_eq!(bench.granted.last(), Some(&held));
}

#[test]
fn a_removed_capability_leaves_after_its_last_call() {
    let mut bench = Bench::new(policy(2));
    bench.begin("a");
    bench.scheduler.retire(&id("a"), EvictionCause::Removed, bench.now);
    bench.scheduler.retire(&id("a"), EvictionCause::Stopped, bench.now);
    bench.call(&["a"]);
    assert!(bench.evictions.is_empty());

    bench.end("a");
    assert_eq!(bench.evictions, [("a".into(), EvictionCause::Removed)]);
}

#[test]
fn lowering_the_slots_evicts_down_to_them() {
    let mut bench = Bench::new(policy(3));
    bench.call(&["p1", "a", "b"]);
    bench.scheduler.set_policy(policy(1), bench.now);
    bench.work();
    assert_eq!(bench.evictions, ["a", "b"].map(|name| (name.into(), EvictionCause::Resized)));
}

#[test]
fn prewarming_displaces_only_colder_residents_of_no_better_class() {
    let mut bench = Bench::new(policy(3));
    bench.call(&["hot", "cold", "p-cold"]);
    let mut prewarm = |name| {
        let is_colder = |other: &CapabilityId| other.as_str().ends_with("cold");
        bench.scheduler.prewarm(&id(name), profile(name), is_colder, bench.now)
    };
    assert!(prewarm("warm"));
    assert!(!prewarm("lukewarm"));
    bench.work();
    assert_eq!(bench.evicted(), ["cold"]);
}

#[test]
fn prewarming_never_pushes_others_out_of_memory() {
    let mut bench = Bench::new(Policy { memory_budget: Some(10), ..policy(9) });
    bench.call(&["hot"]);
    bench.scheduler.prewarm(&id("warm"), Profile::default(), |_| false, bench.now);
    bench.work();
    assert_eq!(bench.evicted(), ["warm"]);
}

#[test]
fn the_order_of_use_survives_a_restart() {
    let mut before = Bench::new(policy(3));
    before.call(&["a", "b", "c", "a"]);
    let mut after = Bench::new(policy(3));
    let residents = before.scheduler.residents().into_iter().map(|id| (id, Profile::default()));
    after.scheduler.restore(residents, after.now);
    after.call(&["d", "f"]);
    assert_eq!(after.evicted(), ["b", "c"]);
}
