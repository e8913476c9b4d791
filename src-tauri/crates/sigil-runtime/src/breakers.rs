//! The capabilities' breakers: one for each version and calling agent, so that a mended deploy works
//! at once and one agent's bad calls shut nobody else out.

mod holds;
mod view;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use sigil_core::{AgentName, Breaker, BreakerPolicy, BreakerState, CapabilityId, Outcome, Ticket};

use crate::audit::Audit;
use crate::capability::Version;
use crate::clock::Clock;
use crate::config::Settings;
use crate::error::{ApiResult, ErrorCode, whole_seconds};
use crate::events::Events;
use crate::text::shorten;
use crate::wire::{BreakerView, Event, Layer, Rule};
use holds::Holds;

pub(crate) struct Breakers {
    table: Mutex<HashMap<CapabilityId, Vec<Arc<Guarded>>>>,
    holds: Mutex<Holds>,
    /// Of those in the table. The status is read often, and must not hold the table from calls.
    open: AtomicUsize,
    settings: Settings,
    clock: Clock,
    events: Events,
    audit: Audit,
}

/// One breaker, and what it guards.
struct Guarded {
    version: Arc<Version>,
    caller: AgentName,
    state: Mutex<State>,
}

struct State {
    breaker: Breaker,
    last_error: Option<String>,
    /// How often the sandbox has died under its calls.
    crashes: u64,
    /// It is counted in [`Breakers::open`].
    is_open: bool,
    /// It has left the table, though a call may still hold it.
    is_retired: bool,
}

/// Leave for one call. Dropped unsettled, as when the caller hangs up, it counts as neutral.
pub(crate) struct Permit {
    breakers: Arc<Breakers>,
    guarded: Arc<Guarded>,
    ticket: Option<Ticket>,
    crashes_before: u64,
}

impl Breakers {
    pub fn new(settings: Settings, clock: Clock, events: Events, audit: Audit) -> Arc<Self> {
        Arc::new(Self {
            table: Mutex::default(),
            holds: Mutex::default(),
            open: AtomicUsize::new(0),
            settings,
            clock,
            events,
            audit,
        })
    }

    pub fn admit(
        self: &Arc<Self>,
        version: &Arc<Version>,
        caller: &AgentName,
    ) -> ApiResult<Permit> {
        let guarded = self.guarded(version, caller);
        let admit = |state: &mut State, policy: &_| {
            (state.breaker.admit(policy, self.clock.now()), state.crashes)
        };
        let (verdict, crashes_before) = self.change(&guarded, admit);
        let rejected = match verdict {
            Ok(ticket) => {
                return Ok(Permit {
                    breakers: self.clone(),
                    guarded,
                    ticket: Some(ticket),
                    crashes_before,
                });
            }
            Err(rejected) => rejected,
        };
        let advice = match rejected.retry_after {
            Some(wait) => {
                format!(
                    "A mended version works at once; or try again in {} s.",
                    whole_seconds(wait)
                )
            }
            None => "Ask them to reset it.".to_owned(),
        };
        let sentence =
            format!("The breaker of {} is open: {}. {advice}", version.id, rejected.reason);
        let error = ErrorCode::BreakerOpen.says(sentence).in_layer(Layer::Capability);
        Err(rejected.retry_after.into_iter().fold(error, |error, wait| error.retry_in(wait)))
    }

    /// Those that are not closed first.
    pub fn views(&self, target: Option<&CapabilityId>) -> Vec<BreakerView> {
        let view = |guarded: &Arc<Guarded>| self.view(guarded, &mut guarded.state.lock());
        let mut views: Vec<_> = self.select(target, None).iter().map(view).collect();
        let order = |view: &BreakerView| {
            (view.state == BreakerState::Closed, view.target.clone(), view.caller.clone())
        };
        views.sort_by_cached_key(order);
        views
    }

    /// Half open only while it would let a probe through.
    pub fn state(&self, version: &Arc<Version>, caller: &AgentName) -> BreakerState {
        self.change(&self.guarded(version, caller), |state, policy| {
            state.breaker.readiness(policy, self.clock.now())
        })
    }

    /// How many are open or half open.
    pub fn count_open(&self) -> usize {
        self.open.load(Ordering::Relaxed)
    }

    /// With no `caller`, for all of them.
    pub fn hold_open(&self, version: &Arc<Version>, caller: Option<&AgentName>) {
        self.holds.lock().set(&version.id, caller, true);
        // So that the hold shows, even before any call.
        self.guarded(version, caller.unwrap_or(&version.id.agent()));
        for guarded in self.select(Some(&version.id), caller) {
            self.change(&guarded, |state, _| state.breaker.hold_open());
        }
    }

    pub fn reset(&self, id: &CapabilityId, caller: Option<&AgentName>) {
        self.holds.lock().set(id, caller, false);
        self.select(Some(id), caller).iter().for_each(|guarded| self.close(guarded));
    }

    /// Something that the capability relies on has been mended, so its failures are out of date.
    pub fn forgive(&self, id: &CapabilityId) {
        let is_held = |guarded: &Guarded| guarded.state.lock().breaker.is_held();
        self.select(Some(id), None).iter().filter(|it| !is_held(it)).for_each(|it| self.close(it));
    }

    /// A new version starts clean, except that the owner's holds go on showing.
    pub fn supersede(&self, version: &Arc<Version>) {
        let earlier = self.table.lock().remove(&version.id).unwrap_or_default();
        self.retire(&earlier, "has a new version, with a closed breaker");
        let held = earlier.iter().filter(|guarded| guarded.state.lock().breaker.is_held());
        held.for_each(|guarded| drop(self.guarded(version, &guarded.caller)));
    }

    pub fn forget(&self, id: &CapabilityId) {
        let gone = self.table.lock().remove(id).unwrap_or_default();
        self.retire(&gone, "has been removed");
    }

    /// A call whose body was still arriving when its capability went leaves a breaker behind.
    pub fn forget_strays(&self, exists: impl Fn(&CapabilityId) -> bool) {
        let ids: Vec<_> = self.table.lock().keys().cloned().collect();
        ids.iter().filter(|id| !exists(id)).for_each(|id| self.forget(id));
    }

    pub fn forget_caller(&self, caller: &AgentName) {
        let mut gone = Vec::new();
        for all in self.table.lock().values_mut() {
            gone.extend(all.extract_if(.., |guarded| guarded.caller == *caller));
        }
        self.retire(&gone, "has lost its caller");
    }

    pub fn wake(&self) {
        for guarded in self.select(None, None) {
            self.change(&guarded, |state, _| state.breaker.wake(self.clock.now()));
        }
    }

    /// For those that have been taken out of the table.
    fn retire(&self, gone: &[Arc<Guarded>], how: &str) {
        for guarded in gone {
            let mut state = guarded.state.lock();
            state.is_retired = true;
            self.count(&mut state, false);
            if !state.breaker.is_held() {
                let subject = subject(&guarded.version.id, &guarded.caller);
                self.audit.report(Rule::CapabilityBreaker, &subject, BreakerState::Closed, || {
                    format!("{subject} {how}.")
                });
            }
        }
    }

    fn count(&self, state: &mut State, is_open: bool) {
        let is_open = is_open && !state.is_retired;
        match (std::mem::replace(&mut state.is_open, is_open), is_open) {
            (false, true) => _ = self.open.fetch_add(1, Ordering::Relaxed),
            (true, false) => _ = self.open.fetch_sub(1, Ordering::Relaxed),
            _ => {}
        }
    }

    fn close(&self, guarded: &Guarded) {
        self.change(guarded, |state, _| {
            state.breaker.reset(self.clock.now());
            state.last_error = None;
        });
    }

    fn guarded(&self, version: &Arc<Version>, caller: &AgentName) -> Arc<Guarded> {
        let mut table = self.table.lock();
        let all = table.entry(version.id.clone()).or_default();
        if let Some(guarded) =
            all.iter().find(|it| it.version.number == version.number && it.caller == *caller)
        {
            return guarded.clone();
        }
        let breaker = Breaker::new(self.clock.now());
        let mut state =
            State { breaker, last_error: None, crashes: 0, is_open: false, is_retired: false };
        if self.holds.lock().covers(&version.id, caller) {
            state.breaker.hold_open();
            self.count(&mut state, true);
        }
        let state = Mutex::new(state);
        let guarded = Arc::new(Guarded { version: version.clone(), caller: caller.clone(), state });
        all.push(guarded.clone());
        guarded
    }

    fn select(
        &self,
        target: Option<&CapabilityId>,
        caller: Option<&AgentName>,
    ) -> Vec<Arc<Guarded>> {
        let table = self.table.lock();
        let lists: Vec<_> = match target {
            Some(id) => table.get(id).into_iter().collect(),
            None => table.values().collect(),
        };
        let all = lists.into_iter().flatten();
        all.filter(|guarded| caller.is_none_or(|caller| guarded.caller == *caller))
            .cloned()
            .collect()
    }

    /// Every change of state is published from here.
    fn change<T>(
        &self,
        guarded: &Guarded,
        change: impl FnOnce(&mut State, &BreakerPolicy) -> T,
    ) -> T {
        let mut state = guarded.state.lock();
        let epoch = state.breaker.epoch();
        let result = change(&mut state, &self.policy(guarded));
        if state.breaker.epoch() != epoch {
            let breaker = self.view(guarded, &mut state);
            self.count(&mut state, breaker.state != BreakerState::Closed);
            let subject = subject(&guarded.version.id, &guarded.caller);
            self.audit.report(Rule::CapabilityBreaker, &subject, breaker.state, || {
                breaker.in_words(&subject)
            });
            self.events.publish(Event::Breaker { breaker });
        }
        result
    }

    fn view(&self, guarded: &Guarded, state: &mut State) -> BreakerView {
        let (id, policy) = (guarded.version.id.as_str(), self.policy(guarded));
        BreakerView {
            version: Some(guarded.version.number),
            caller: Some(guarded.caller.to_string()),
            last_error: state.last_error.clone(),
            ..BreakerView::of(Layer::Capability, id, &mut state.breaker, &policy, &self.clock)
        }
    }

    fn policy(&self, guarded: &Guarded) -> BreakerPolicy {
        let config = self.settings.load();
        config.breaker_policy(guarded.version.manifest.timeout(&config))
    }
}

/// A capability as one caller meets it, in the audit log.
pub(crate) fn subject(id: &CapabilityId, caller: &AgentName) -> String {
    if id.belongs_to(caller) { id.to_string() } else { format!("{id} for {caller}") }
}

impl Permit {
    /// `error` is what the owner is shown of a failure.
    pub fn settle(&mut self, outcome: Outcome, error: &str) {
        let Some(ticket) = self.ticket.take() else { return };
        self.breakers.change(&self.guarded, |state, policy| {
            if outcome == Outcome::Failure {
                state.last_error = Some(shorten(error, 500).into_owned());
            }
            state.breaker.record(ticket, outcome, policy, self.breakers.clock.now());
        });
    }

    /// A crash names no culprit, so it counts once however many calls it ends. A bystander's next
    /// success wipes that out, while code that crashes the engine every time is shut off.
    pub fn settle_crash(&mut self, error: &str) {
        let mut state = self.guarded.state.lock();
        let is_news = state.crashes == self.crashes_before;
        state.crashes += u64::from(is_news);
        drop(state);
        self.settle(if is_news { Outcome::Failure } else { Outcome::Neutral }, error);
    }

    pub fn is_probe(&self) -> bool {
        self.ticket.as_ref().is_some_and(Ticket::is_probe)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.settle(Outcome::Neutral, "");
    }
}
