//! How an upstream is doing, as calls and monitors find it, and whether it takes calls.

mod report;
mod suspects;
mod watch;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sigil_api::wire::MetricsView;
use sigil_core::{
    AdaptiveBatch, BreakerPermit, BreakerState, Demotion, Isolation, LatencyWindow, Outcome,
    Rejected, Timestamp,
};
use sigil_layers::breaker::{BreakerDriver, Verdict};

use crate::Services;
pub(crate) use suspects::CallTraits;
use suspects::Suspects;
pub(crate) use watch::{Check, GpuReading};

const MOST_RESTING: usize = 256;
const RESTART_PAUSE: Duration = Duration::from_secs(60);
/// Long enough for the owner to see the alert, and for a flapping upstream not to repeat it.
const FALLBACK_NOTICE: Duration = Duration::from_secs(3600);

pub struct UpstreamHealth {
    name: Arc<str>,
    services: Arc<Services>,
    state: Mutex<State>,
}

struct State {
    breaker: BreakerDriver,
    suspects: Suspects,
    /// Its latest failure is one that only the owner can mend.
    needs_owner: bool,
    /// Whether the latest call or probe went well.
    is_well: Option<bool>,
    /// It is unwell by this, and not by a call.
    failed_check: Option<Check>,
    /// A call has gone well with its present key.
    has_answered: bool,
    failed_probes: u64,
    is_down: bool,
    /// By model, until when.
    rests: BTreeMap<String, Timestamp>,
    is_slow: bool,
    /// A caller has given up on its silence, and it has shown no life since.
    is_abandoned: bool,
    /// The callers that have given up since its last output, and when the latest did.
    hang_ups: Option<(u64, Instant)>,
    /// When the first of a run of calls that timed out last heard from it.
    silent_since: Option<Instant>,
    fell_back_at: Option<Timestamp>,
    restarted_at: Option<Instant>,
    calls: u64,
    failures: u64,
    latency: LatencyWindow,
    batch: AdaptiveBatch,
    demotion: Demotion,
    isolation: Isolation,
    gpu: Option<Result<GpuReading, String>>,
    metrics: Option<MetricsView>,
}

/// What is known of a call's failure, beyond what its breaker is told.
#[derive(Clone, Copy, Default)]
pub(crate) struct Failure {
    /// The upstream has answered, so the failure may be this call's alone.
    pub call: Option<CallTraits>,
    pub needs_owner: bool,
}

/// Why an upstream is not tried.
pub enum Unavailable {
    Out {
        why: String,
        wait: Option<Duration>,
        needs_owner: bool,
    },
    Resting(Duration),
    /// A cap is spent, until `wait` has passed.
    Capped {
        why: String,
        wait: Duration,
    },
}

impl UpstreamHealth {
    pub fn new(name: Arc<str>, services: Arc<Services>) -> Self {
        let state = State {
            breaker: BreakerDriver::new(services.settings.clone(), services.clock.clone()),
            suspects: Suspects::default(),
            needs_owner: false,
            is_well: None,
            failed_check: None,
            has_answered: false,
            failed_probes: 0,
            is_down: false,
            rests: BTreeMap::new(),
            is_slow: false,
            is_abandoned: false,
            hang_ups: None,
            silent_since: None,
            fell_back_at: None,
            restarted_at: None,
            calls: 0,
            failures: 0,
            latency: Default::default(),
            batch: Default::default(),
            demotion: Default::default(),
            isolation: Default::default(),
            gpu: None,
            metrics: None,
        };
        Self { name, services, state: Mutex::new(state) }
    }

    /// Whether it takes calls, whatever they ask.
    pub fn check(&self) -> Result<(), Unavailable> {
        self.change(|state, _| {
            self.availability(state, None)?;
            state.breaker.check().map_err(|rejected| state.open_breaker(rejected))
        })
    }

    pub(crate) fn check_call(
        &self,
        model: &str,
        traits: impl FnOnce() -> CallTraits,
    ) -> Result<(), Unavailable> {
        self.change(|state, _| {
            self.availability(state, Some(model))?;
            state.breaker.check().or_else(|rejected| state.let_through(rejected, traits()))
        })
    }

    /// A call that is unlike those which opened the breaker goes through with no permit.
    pub(crate) fn admit(
        &self,
        model: &str,
        traits: CallTraits,
        timeout: Duration,
    ) -> Result<Option<BreakerPermit>, Unavailable> {
        self.change(|state, _| {
            self.availability(state, Some(model))?;
            let permit = match state.breaker.admit(timeout) {
                Ok(permit) => Some(permit),
                Err(rejected) => state.let_through(rejected, traits).map(|()| None)?,
            };
            state.calls += 1;
            Ok(permit)
        })
    }

    /// Output has come. A probe passes now, since nobody else gets through while it is out.
    pub(crate) fn began_output(
        &self,
        latency: Option<Duration>,
        probe: Option<BreakerPermit>,
        was_slow: bool,
    ) {
        let window = self.services.settings.load().demotion.window.0;
        self.change(|state, now| {
            if let Some(latency) = latency {
                state.latency.time(latency, window, now);
                state.batch.time(latency);
            }
            state.breaker.settle(probe, Verdict::Success);
            state.is_slow &= was_slow;
            state.is_abandoned = false;
            state.hang_ups = None;
            state.silent_since = None;
            state.is_well = Some(true);
            state.failed_probes = 0;
        });
    }

    pub(crate) fn settle(
        &self,
        breaker_permit: Option<BreakerPermit>,
        verdict: Verdict,
        failure: Failure,
    ) {
        let window = self.services.settings.load().demotion.window.0;
        self.change(|state, now| {
            let outcome = state.breaker.settle(breaker_permit, verdict);
            if outcome == Outcome::Failure {
                state.suspects.add(failure.call);
                state.needs_owner = failure.needs_owner;
            } else if outcome == Outcome::Success && state.breaker.state() == BreakerState::Closed {
                state.suspects = Suspects::default();
            }
            if outcome != Outcome::Neutral {
                let failed = outcome == Outcome::Failure;
                state.latency.count(failed, window, now);
                state.batch.count(failed);
                state.failures += u64::from(failed);
                (state.is_well, state.failed_check) = (Some(!failed), None);
                state.has_answered |= !failed;
            }
        });
    }

    /// By the wall clock, since the upstream's own runs on while the laptop sleeps.
    pub(crate) fn rest(&self, model: &str, wait: Duration) {
        let until = self.services.clock.wall() + wait;
        self.change(|state, _| {
            if state.rests.len() >= MOST_RESTING && !state.rests.contains_key(model) {
                let soonest = state.rests.values().min().copied();
                state.rests.retain(|_, until| Some(*until) != soonest);
            }
            let rest = state.rests.entry(model.to_owned()).or_insert(until);
            *rest = until.max(*rest);
        });
    }

    pub(crate) fn note_slow(&self) {
        self.change(|state, _| state.is_slow = true);
    }

    pub(crate) fn note_abandoned(&self) {
        self.change(|state, now| {
            state.is_abandoned = true;
            state.hang_ups = Some((state.hang_ups.map_or(0, |(count, _)| count) + 1, now));
        });
    }

    /// Callers keep giving up on its silence. It may still pass its probes, as when a model has hung.
    pub(crate) fn is_stalled(&self) -> bool {
        let hang_ups = self.state.lock().hang_ups;
        hang_ups.is_some_and(|(count, latest)| {
            let health = &self.services.settings.load().health;
            count >= health.failures.0 && self.services.clock.now() - latest < health.stalled_for.0
        })
    }

    /// A call has timed out. Calls that move on leave early, so their silences are taken together.
    pub(crate) fn silence_since(&self, heard: Instant) -> Duration {
        self.services.clock.now() - *self.state.lock().silent_since.get_or_insert(heard)
    }

    pub(crate) fn note_fallback(&self) {
        self.change(|state, _| state.fell_back_at = Some(self.services.clock.wall()));
    }

    /// Many calls get stuck together, and a server needs time to come back.
    pub(crate) fn may_restart(&self) -> bool {
        self.change(|state, now| {
            let may = !state.breaker.is_retired()
                && state.restarted_at.is_none_or(|at| now - at >= RESTART_PAUSE);
            state.restarted_at = if may { Some(now) } else { state.restarted_at };
            may
        })
    }

    pub(crate) fn is_demoted(&self) -> bool {
        self.state.lock().demotion.cause().is_some()
    }

    pub(crate) fn batch_size(&self, largest: usize) -> usize {
        self.state.lock().batch.size(largest)
    }

    pub fn hold_open(&self) {
        self.change(|state, _| state.breaker.hold_open());
    }

    /// The owner's word that it is well. Only its GPU can still keep it out.
    pub fn reset(&self) {
        self.change(|state, _| {
            self.report_reset(state);
            state.breaker.reset();
            state.forget_failures();
            (state.demotion, state.latency, state.is_slow) = Default::default();
        });
    }

    /// Something that it relies on has been mended, so its failures are out of date.
    pub fn clear_failures(&self) {
        self.change(|state, _| {
            state.breaker.clear_failures();
            state.forget_failures();
        });
    }

    pub fn prune(&self, has_slept: bool) {
        let wall = self.services.clock.wall();
        self.change(|state, _| {
            state.rests.retain(|_, until| *until > wall);
            state.fell_back_at.take_if(|at| wall.since(*at) >= FALLBACK_NOTICE);
            if has_slept {
                state.breaker.wake();
                state.failed_probes = 0;
                state.is_down = false;
            }
        });
    }

    pub fn retire(&self) {
        let mut state = self.state.lock();
        state.breaker.retire();
        self.raise_alerts(&state);
        self.file_reports(&mut state);
    }

    fn availability(&self, state: &State, model: Option<&str>) -> Result<(), Unavailable> {
        if let Some(why) = state.exclusion_reason().filter(|_| !state.breaker.is_held()) {
            let config = self.services.settings.load();
            let wait =
                if state.is_down { config.health.recheck.0 } else { config.isolation.hold.0 };
            return Err(Unavailable::Out { why, wait: Some(wait), needs_owner: state.is_down });
        }
        let until = model.and_then(|model| state.rests.get(model));
        match until.map(|until| until.since(self.services.clock.wall())) {
            Some(wait) if !wait.is_zero() => Err(Unavailable::Resting(wait)),
            _ => Ok(()),
        }
    }

    /// Every change goes through here, so that whatever the owner should hear of is published.
    fn change<T>(&self, change: impl FnOnce(&mut State, Instant) -> T) -> T {
        let mut state = self.state.lock();
        let before = state.outline();
        let result = change(&mut state, self.services.clock.now());
        let has_breaker_changed = state.breaker.take_change();
        if has_breaker_changed || !state.breaker.is_retired() && state.outline() != before {
            self.announce(&mut state, before, has_breaker_changed);
        }
        result
    }
}

impl State {
    fn forget_failures(&mut self) {
        (self.is_well, self.failed_check, self.failed_probes, self.is_down) = Default::default();
        (self.suspects, self.needs_owner, self.hang_ups) = Default::default();
        self.has_answered = false;
        self.rests.clear();
    }

    fn let_through(&self, rejected: Rejected, call: CallTraits) -> Result<(), Unavailable> {
        let may_pass = self.suspects.is_unlike(call) && !self.breaker.is_held();
        if may_pass { Ok(()) } else { Err(self.open_breaker(rejected)) }
    }

    fn open_breaker(&self, rejected: Rejected) -> Unavailable {
        let needs_owner = self.needs_owner || self.breaker.is_held();
        // The breaker's own reason is a count, and says nothing of what to mend.
        let cause = self.breaker.last_error().filter(|_| self.needs_owner);
        let cause = cause.map(|it| format!(", and {it}")).unwrap_or_default();
        let why = format!("its breaker is open: {}{cause}", rejected.reason);
        Unavailable::Out { why, wait: rejected.retry_after, needs_owner }
    }

    /// What keeps it out of its pools, apart from its breaker.
    fn exclusion_reason(&self) -> Option<String> {
        if self.is_down {
            return Some(format!("it is down: {}", self.breaker.last_error().unwrap_or_default()));
        }
        self.isolation.is_isolated().then(|| "its GPU's memory is nearly full".to_owned())
    }
}
