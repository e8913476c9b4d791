//! Drives the scheduler: takes its decisions under one lock, and has its [`Pager`] carry them out.
//!
//! Loads and unloads run as tasks of their own, so a caller that hangs up strands nobody who shares
//! its page-in.

mod capabilities;
mod history;
mod lease;
mod memory;
mod paging;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::Layer;
use sigil_base::clock::Clock;
use sigil_base::config::{Config, Settings};
use sigil_core::{
    Action, Admission, CapabilityId, Eviction, EvictionCause, PageInCause, Policy, Profile,
    Scheduler, SlotState, Timestamp, WaiterId,
};
use tokio::runtime::Handle;
use tokio::sync::{Notify, oneshot};

use crate::backend::{Capacity, SlotObserver};
pub use capabilities::Capabilities;
pub use history::History;
pub use lease::Lease;
use lease::Waiting;

/// Puts one kind of resident into slots, and takes it out: capabilities, or MCP servers.
#[async_trait]
pub trait Pager: Send + Sync + 'static {
    type Error: From<ApiError> + Clone + Send;

    fn capacity(&self, config: &Config) -> Capacity;

    /// What the owner would do to have one more slot.
    fn more_slots(&self, config: &Config) -> String;

    /// Returns the slot's memory.
    async fn page_in(
        &self,
        id: &CapabilityId,
        observer: &Arc<dyn SlotObserver>,
    ) -> Result<u64, Self::Error>;

    /// It is tried again until it succeeds.
    async fn page_out(&self, id: &CapabilityId) -> ApiResult<()>;

    /// Ends a slot's calls to free its memory. Only if [`Pager::STOPS_CALLS`].
    fn stop(&self, _: &CapabilityId) {}

    const STOPS_CALLS: bool = false;
}

type Reply<P> = oneshot::Sender<Result<Lease<P>, <P as Pager>::Error>>;

/// Whoever waits for an action.
enum Recipient<P: Pager> {
    Call(Reply<P>),
    Growth(oneshot::Sender<bool>),
}

pub struct Slots<P: Pager = Capabilities> {
    state: Mutex<State<P>>,
    pub pager: P,
    settings: Settings,
    clock: Clock,
    /// A lease can be dropped on any thread.
    runtime: Handle,
    unloaded: Notify,
    pub observer: Arc<dyn SlotObserver>,
    pub history: Arc<History>,
}

struct State<P: Pager> {
    scheduler: Scheduler,
    waiters: HashMap<WaiterId, Reply<P>>,
    growing: HashMap<WaiterId, oneshot::Sender<bool>>,
    /// Of the page-in that the present transition ends, for the leases that it grants.
    load_time: Duration,
}

impl<P: Pager> Slots<P> {
    pub fn new(pager: P, settings: Settings, clock: Clock, history: Arc<History>) -> Arc<Self> {
        let scheduler = Scheduler::new(policy(&pager, &settings.load()));
        Arc::new_cyclic(|slots| Self {
            state: Mutex::new(State {
                scheduler,
                waiters: HashMap::new(),
                growing: HashMap::new(),
                load_time: Duration::ZERO,
            }),
            pager,
            settings,
            clock,
            runtime: Handle::current(),
            unloaded: Notify::new(),
            observer: Arc::new(Observer(slots.clone())),
            history,
        })
    }

    pub fn apply_settings(self: &Arc<Self>) {
        let policy = policy(&self.pager, &self.settings.load());
        let before = self.step(|state, now| {
            let before = *state.scheduler.policy();
            state.scheduler.set_policy(policy, now);
            before
        });
        if policy.slots > before.slots || policy.memory_budget > before.memory_budget {
            self.history.forget_thrashing();
        }
    }

    /// Pages it in if need be. `patience` is how long to wait for a slot to come free.
    /// Unless it is a hit, `waits` is told since when, and whether it is in the queue for a slot.
    pub async fn acquire_reporting(
        self: &Arc<Self>,
        (id, profile): (&CapabilityId, Profile),
        cause: PageInCause,
        patience: Duration,
        waits: impl FnOnce(Instant, bool),
    ) -> Result<Lease<P>, P::Error> {
        let arrived = self.clock.now();
        let mut deadline = arrived + patience;
        let mut receiver = None;
        let admission = self.step(|state, now| {
            let admission = state.scheduler.acquire(id, profile, cause, now);
            if let Admission::Wait(waiter) = admission {
                let (sender, reply) = oneshot::channel();
                state.waiters.insert(waiter, sender);
                receiver = Some((reply, state.scheduler.state_of(id).is_none()));
            }
            admission
        });
        let (waiter, (mut reply, is_queued)) = match (admission, receiver) {
            (Admission::Hit, _) => return Ok(Lease::new(self.clone(), id.clone(), false, None)),
            (Admission::Wait(waiter), Some(reply)) => (waiter, reply),
            _ => {
                return Err(self
                    .no_slot(ErrorCode::QueueFull, id, "the queue for them is full")
                    .into());
            }
        };
        let _waiting = Waiting { slots: self, id, waiter };
        waits(arrived, is_queued);
        loop {
            tokio::select! {
                biased;
                answer = &mut reply => {
                    return answer.unwrap_or_else(|_| Err(ApiError::draining().into()));
                }
                () = self.clock.sleep_until(deadline) => {}
            }
            if self.step(|state, now| state.scheduler.expire(id, waiter, now)) {
                return Err(self
                    .no_slot(ErrorCode::QueueTimeout, id, "none came free in time")
                    .into());
            }
            // It is being loaded, or evicted before it can be. Only the latter can lead to the queue.
            deadline = self.clock.now() + Duration::from_secs(1);
        }
    }

    /// Returns once it is out.
    pub async fn evict(self: &Arc<Self>, id: &CapabilityId, cause: EvictionCause) -> Eviction {
        let eviction = self.step(|state, now| state.scheduler.evict(id, cause, now));
        self.wait_while_evicting(id).await;
        eviction
    }

    /// Returns once it is out or, if calls are using it, at once.
    pub async fn retire(self: &Arc<Self>, id: &CapabilityId, cause: EvictionCause) {
        self.step(|state, now| state.scheduler.retire(id, cause, now));
        self.wait_while_evicting(id).await;
    }

    /// Evicts each that is `chosen`, as soon as its calls have ended.
    pub fn vacate(self: &Arc<Self>, cause: EvictionCause, chosen: impl Fn(&CapabilityId) -> bool) {
        self.step(|state, now| {
            for slot in state.scheduler.slots(now).iter().filter(|slot| chosen(&slot.id)) {
                state.scheduler.retire(&slot.id, cause, now);
            }
        });
    }

    /// `None` if there is no limit, and so no LRU.
    pub fn total(&self) -> Option<usize> {
        Some(self.look(|scheduler| scheduler.policy().slots))
            .filter(|it| *it != Capacity::UNLIMITED)
    }

    /// Asks the scheduler a question.
    pub fn look<T>(&self, question: impl FnOnce(&mut Scheduler) -> T) -> T {
        question(&mut self.state.lock().scheduler)
    }

    pub fn is_resident(&self, id: &CapabilityId) -> bool {
        self.look(|scheduler| scheduler.state_of(id)) == Some(SlotState::Resident)
    }

    fn no_slot(&self, code: ErrorCode, id: &CapabilityId, what: &str) -> ApiError {
        let remedy = self.pager.more_slots(&self.settings.load());
        code.says(format!(
            "{id} cannot be paged in: every slot is running a call, and {what}. Try again, or have the \
             owner {remedy}."
        ))
        .in_layer(Layer::Scheduler)
        .retry_in(Duration::from_secs(1))
    }

    async fn wait_while_evicting(&self, id: &CapabilityId) {
        loop {
            let unloaded = self.unloaded.notified();
            if self.look(|scheduler| scheduler.state_of(id)) != Some(SlotState::Evicting) {
                return;
            }
            unloaded.await;
        }
    }

    /// One transition of the scheduler, and then, with the lock released, what follows from it.
    fn step<T>(self: &Arc<Self>, transition: impl FnOnce(&mut State<P>, Timestamp) -> T) -> T {
        let now = self.clock.wall();
        let mut state = self.state.lock();
        let result = transition(&mut state, now);
        let actions = state.scheduler.take_actions();
        let load_time = std::mem::take(&mut state.load_time);
        let with_reply = |action| match action {
            Action::Grant { waiter, .. } => {
                (action, state.waiters.remove(&waiter).map(Recipient::Call))
            }
            Action::Grow { waiter, .. } => {
                (action, state.growing.remove(&waiter).map(Recipient::Growth))
            }
            other => (other, None),
        };
        let actions: Vec<_> = actions.into_iter().map(with_reply).collect();
        drop(state);
        for (action, reply) in actions {
            self.perform(action, reply, load_time);
        }
        result
    }

    fn perform(self: &Arc<Self>, action: Action, reply: Option<Recipient<P>>, load_time: Duration) {
        match action {
            Action::Load { id, cause, evicted } => {
                drop(self.runtime.spawn(self.clone().load(id, cause, evicted)))
            }
            Action::Unload { id, cause, successor } => {
                drop(self.runtime.spawn(self.clone().unload(id, cause, successor)));
            }
            Action::Grant { id, paged_in, evicted, .. } => {
                // If the waiter has gone, the lease is dropped here, which ends it.
                let mut lease = Lease::new(self.clone(), id, paged_in, evicted);
                lease.load_time = load_time;
                if let Some(Recipient::Call(reply)) = reply {
                    drop(reply.send(Ok(lease)));
                }
            }
            Action::Grow { granted, .. } => {
                if let Some(Recipient::Growth(reply)) = reply {
                    _ = reply.send(granted);
                }
            }
            Action::Stop { id } => self.pager.stop(&id),
        }
    }
}

fn policy<P: Pager>(pager: &P, config: &Config) -> Policy {
    let capacity = pager.capacity(config);
    Policy {
        slots: capacity.slots,
        safety_margin: capacity.safety_margin,
        memory_budget: capacity.memory_budget,
        stops_calls: P::STOPS_CALLS,
        victim_order: config.eviction.priority.0,
        queue_limit: config.scheduler.queue_limit.get(),
        yield_after: config.scheduler.yield_after.0,
    }
}

struct Observer<P: Pager>(Weak<Slots<P>>);

#[async_trait]
impl<P: Pager> SlotObserver for Observer<P> {
    async fn make_room(&self, slot: &CapabilityId, bytes: u64) -> bool {
        let Some(slots) = self.0.upgrade() else { return false };
        slots.make_room(slot, bytes).await
    }

    fn resized(&self, slot: &CapabilityId, memory_bytes: u64) {
        if let Some(slots) = self.0.upgrade() {
            slots.step(|state, now| state.scheduler.resized(slot, memory_bytes, now));
        }
    }

    fn stopped(&self, slot: &CapabilityId) {
        if let Some(slots) = self.0.upgrade() {
            slots.step(|state, now| state.scheduler.retire(slot, EvictionCause::Stopped, now));
        }
    }
}
