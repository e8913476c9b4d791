//! The capabilities' breakers: one for each version and calling agent, so that a mended deploy works
//! at once and one agent's bad calls shut nobody else out.

mod permit;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use sigil_api::error::{ApiResult, ErrorCode, whole_seconds};
use sigil_api::wire::{Action, AuditSubject, BreakerView, Event, Layer, Rule};
use sigil_base::audit::Audit;
use sigil_base::capability::Version;
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_base::events::Events;
use sigil_base::holds::Holds;
use sigil_core::{AgentName, BreakerState, CapabilityId};
use sigil_layers::breaker::{self, BreakerDriver};

pub(crate) use permit::Permit;

pub struct Breakers {
    table: Mutex<HashMap<CapabilityId, Vec<Arc<BreakerEntry>>>>,
    holds: Holds,
    /// Held while the audit log is told, so that it hears the latest state last.
    reporting: Mutex<()>,
    /// Of those in the table. The status is read often, and must not hold the table from calls.
    open: AtomicUsize,
    settings: Settings,
    clock: Clock,
    events: Events,
    audit: Audit,
}

/// One breaker, and what it guards.
struct BreakerEntry {
    version: Arc<Version>,
    caller: AgentName,
    state: Mutex<State>,
}

struct State {
    breaker: BreakerDriver,
    /// How often the sandbox has died under its calls.
    crashes: u64,
    /// As last published, unless it is closed or retired. It is then counted in [`Breakers::open`].
    tripped: Option<BreakerView>,
}

impl Breakers {
    pub fn new(
        holds: Holds,
        settings: Settings,
        clock: Clock,
        events: Events,
        audit: Audit,
    ) -> Arc<Self> {
        Arc::new(Self {
            table: Mutex::default(),
            holds,
            reporting: Mutex::default(),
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
        self.admit_by(self.guarded(version, caller))
    }

    /// For a call that began before its version was replaced. No probe would ever close a breaker that
    /// such calls had opened, so only a hold stops it, and how it ends is not counted.
    pub fn admit_outdated(
        self: &Arc<Self>,
        version: &Arc<Version>,
        caller: &AgentName,
    ) -> ApiResult<Permit> {
        let guarded = self.new_guarded(version, caller);
        guarded.state.lock().breaker.retire();
        self.admit_by(guarded)
    }

    fn admit_by(self: &Arc<Self>, guarded: Arc<BreakerEntry>) -> ApiResult<Permit> {
        let timeout = guarded.version.manifest.timeout(&self.settings.load());
        let admit = |state: &mut State| (state.breaker.admit(timeout), state.crashes);
        let (verdict, crashes_before) = self.change(&guarded, admit);
        let rejected = match verdict {
            Ok(breaker_permit) => {
                return Ok(Permit {
                    breakers: self.clone(),
                    guarded,
                    breaker_permit: Some(breaker_permit),
                    crashes_before,
                    given: (self.clock.now(), self.clock.wall()),
                });
            }
            Err(rejected) => rejected,
        };
        let advice = match rejected.retry_after {
            Some(wait) if guarded.version.id.server_name().is_some() => {
                format!("Try again in {} s.", whole_seconds(wait))
            }
            Some(wait) => {
                format!(
                    "A mended version works at once; or try again in {} s.",
                    whole_seconds(wait)
                )
            }
            None => "Ask them to reset it.".to_owned(),
        };
        let cause = format!("The breaker of {} is open: {}.", guarded.version.id, rejected.reason);
        let error = ErrorCode::BreakerOpen
            .says(cause)
            .advising(advice, Action::ShowBreakers)
            .in_layer(Layer::Capability);
        Err(rejected.retry_after.into_iter().fold(error, |error, wait| error.retry_in(wait)))
    }

    /// Those that are not closed first.
    pub fn views(&self, target: Option<&CapabilityId>) -> Vec<BreakerView> {
        let view = |guarded: &Arc<BreakerEntry>| guarded.view(&mut guarded.state.lock());
        let mut views: Vec<_> = self.select(target, None).iter().map(view).collect();
        let order = |view: &BreakerView| {
            (view.state == BreakerState::Closed, view.target.clone(), view.caller.clone())
        };
        views.sort_by_cached_key(order);
        views
    }

    /// Half open only while it would let a probe through.
    pub fn state(&self, version: &Arc<Version>, caller: &AgentName) -> BreakerState {
        self.change(&self.guarded(version, caller), |state| state.breaker.state())
    }

    /// How many are open or half open.
    pub fn count_open(&self) -> usize {
        self.open.load(Ordering::Relaxed)
    }

    /// Follows a change of [`Holds`]. With no `caller`, for all of them.
    pub fn hold_open(&self, version: &Arc<Version>, caller: Option<&AgentName>) {
        // So that the hold shows, even before any call.
        self.show_holds(version);
        caller.iter().for_each(|caller| drop(self.guarded(version, caller)));
        for guarded in self.select(Some(&version.id), caller) {
            self.change(&guarded, |state| state.breaker.hold_open());
        }
    }

    pub fn reset(&self, id: &CapabilityId, caller: Option<&AgentName>) {
        for guarded in self.select(Some(id), caller) {
            let before = guarded.view(&mut guarded.state.lock());
            if before.state != BreakerState::Closed || before.last_error.is_some() {
                breaker::report_reset(
                    &self.audit,
                    &AuditSubject::capability_for(id, &guarded.caller),
                    &before,
                );
            }
            self.change(&guarded, |state| state.breaker.reset());
        }
    }

    /// Tells of those whose pause is over, and returns when the next one's is.
    pub fn review_pauses(&self) -> Option<i64> {
        let all = if self.count_open() > 0 { self.select(None, None) } else { Vec::new() };
        let retry_at = |guarded: &Arc<BreakerEntry>| {
            self.change(guarded, |state| {
                state.tripped.is_some().then(|| guarded.view(state).retry_at)?
            })
        };
        all.iter().filter_map(retry_at).min()
    }

    /// Something that the capability relies on has been mended, so its failures are out of date.
    pub fn clear_failures(&self, id: &CapabilityId) {
        for guarded in self.select(Some(id), None) {
            self.change(&guarded, |state| state.breaker.clear_failures());
        }
    }

    /// A new version starts clean, except that the owner's holds go on showing.
    pub fn supersede(&self, version: &Arc<Version>) {
        let earlier = self.table.lock().remove(&version.id).unwrap_or_default();
        let held = earlier.iter().filter(|guarded| guarded.state.lock().breaker.is_held());
        held.for_each(|guarded| drop(self.guarded(version, &guarded.caller)));
        self.show_holds(version);
        let is_server = version.id.server_name().is_some();
        let how = if is_server {
            "starts afresh, with a closed breaker"
        } else {
            "has a new version, with a closed breaker"
        };
        self.retire(&earlier, how);
    }

    pub fn show_holds(&self, version: &Arc<Version>) {
        for it in self.holds.shown_for(&version.id).iter() {
            self.guarded(version, it);
        }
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
            self.change(&guarded, |state| state.breaker.wake());
        }
    }

    /// For those that have been taken out of the table.
    fn retire(&self, gone: &[Arc<BreakerEntry>], how: &str) {
        for guarded in gone {
            let mut state = guarded.state.lock();
            state.breaker.retire();
            self.note_trip(&mut state, None);
        }
        for guarded in gone {
            self.report(guarded, |subject| format!("{subject} {how}."));
        }
    }

    /// Tells the audit log how a caller's breakers for one capability stand. There can be several,
    /// since another agent's capability stays with the version that it required, and the worst counts.
    fn report(&self, guarded: &BreakerEntry, when_closed: impl FnOnce(&AuditSubject) -> String) {
        let id = &guarded.version.id;
        let caller = &guarded.caller;
        let _in_order = self.reporting.lock();
        let all = self.select(Some(id), Some(caller));
        let tripped = all.iter().filter_map(|it| it.state.lock().tripped.clone());
        let subject = AuditSubject::capability_for(id, caller);
        match tripped.max_by_key(|view| view.state == BreakerState::Open) {
            Some(view) => breaker::report(&self.audit, &subject, &view),
            None => {
                self.audit.report(Rule::CapabilityBreaker, &subject, BreakerState::Closed, || {
                    when_closed(&subject)
                })
            }
        }
    }

    fn note_trip(&self, state: &mut State, tripped: Option<BreakerView>) {
        match (std::mem::replace(&mut state.tripped, tripped), &state.tripped) {
            (None, Some(_)) => _ = self.open.fetch_add(1, Ordering::Relaxed),
            (Some(_), None) => _ = self.open.fetch_sub(1, Ordering::Relaxed),
            _ => {}
        }
    }

    fn guarded(&self, version: &Arc<Version>, caller: &AgentName) -> Arc<BreakerEntry> {
        let mut table = self.table.lock();
        let all = table.entry(version.id.clone()).or_default();
        if let Some(guarded) =
            all.iter().find(|it| it.version.number == version.number && it.caller == *caller)
        {
            return guarded.clone();
        }
        let guarded = self.new_guarded(version, caller);
        all.push(guarded.clone());
        drop(table);
        // One that starts out held has that to tell.
        self.change(&guarded, |_| ());
        guarded
    }

    fn new_guarded(&self, version: &Arc<Version>, caller: &AgentName) -> Arc<BreakerEntry> {
        let mut breaker = BreakerDriver::new(self.settings.clone(), self.clock.clone());
        if self.holds.covers(&version.id, caller) {
            breaker.hold_open();
        }
        let state = State { breaker, crashes: 0, tripped: None };
        Arc::new(BreakerEntry {
            version: version.clone(),
            caller: caller.clone(),
            state: state.into(),
        })
    }

    fn select(
        &self,
        target: Option<&CapabilityId>,
        caller: Option<&AgentName>,
    ) -> Vec<Arc<BreakerEntry>> {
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
    fn change<T>(&self, guarded: &BreakerEntry, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = guarded.state.lock();
        let result = change(&mut state);
        if state.breaker.take_change() {
            let view = guarded.view(&mut state);
            let tripped = Some(view.clone()).filter(|it| it.state != BreakerState::Closed);
            self.note_trip(&mut state, tripped);
            self.events.publish(Event::Breaker { breaker: view });
            drop(state);
            self.report(guarded, |subject| format!("The breaker of {subject} has closed."));
        }
        result
    }
}

impl BreakerEntry {
    fn view(&self, state: &mut State) -> BreakerView {
        BreakerView {
            version: self.version.id.server_name().is_none().then_some(self.version.number),
            caller: Some(self.caller.to_string()),
            ..state.breaker.view(Layer::Capability, self.version.id.as_str())
        }
    }
}
