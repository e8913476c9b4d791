//! How an upstream is doing, as calls and monitors find it, and whether it takes calls.

mod report;
mod watch;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sigil_core::{
    AdaptiveBatch, Breaker, BreakerPolicy, Demotion, Isolation, LatencyWindow, Outcome, Ticket,
    Timestamp,
};

use crate::proxy::Services;
use crate::wire::MetricsView;
pub(in crate::proxy) use watch::GpuReading;

const MOST_RESTING: usize = 256;
const RESTART_PAUSE: Duration = Duration::from_secs(60);
/// Long enough for the owner to see the alert, and for a flapping upstream not to repeat it.
const FALLBACK_NOTICE: Duration = Duration::from_secs(3600);

pub(crate) struct Standing {
    name: Arc<str>,
    services: Arc<Services>,
    state: Mutex<State>,
}

struct State {
    breaker: Breaker,
    last_error: Option<String>,
    /// Whether the latest call or probe went well.
    is_well: Option<bool>,
    failed_probes: u64,
    is_down: bool,
    /// By model, until when.
    rests: BTreeMap<String, Timestamp>,
    is_slow: bool,
    /// A caller has given up on its silence, and it has shown no life since.
    is_deserted: bool,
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
    /// It is no longer configured, so nobody is told of it.
    is_retired: bool,
}

/// Why an upstream is not tried.
pub(in crate::proxy) enum Bar {
    Out { why: String, wait: Option<Duration> },
    Resting(Duration),
    Capped,
}

/// How an attempt ended.
pub(in crate::proxy) enum Ending<'a> {
    Success,
    /// With how long it asked to be left alone.
    Failure(&'a str, Option<Duration>),
    Neutral,
}

impl Standing {
    pub(in crate::proxy) fn new(name: Arc<str>, services: Arc<Services>) -> Self {
        let state = State {
            breaker: Breaker::new(services.clock.now()),
            last_error: None,
            is_well: None,
            failed_probes: 0,
            is_down: false,
            rests: BTreeMap::new(),
            is_slow: false,
            is_deserted: false,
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
            is_retired: false,
        };
        Self { name, services, state: Mutex::new(state) }
    }

    /// With no `model`, rests are left aside.
    pub(in crate::proxy) fn check(&self, model: Option<&str>) -> Result<(), Bar> {
        self.change(|state, policy, now| {
            self.bar(state, model)?;
            state.breaker.would_admit(policy, now).map_err(Bar::from)
        })
    }

    pub(in crate::proxy) fn admit(&self, model: &str, timeout: Duration) -> Result<Ticket, Bar> {
        self.change(|state, policy, now| {
            self.bar(state, Some(model))?;
            let policy = BreakerPolicy { probe_deadline: timeout, ..*policy };
            let ticket = state.breaker.admit(&policy, now)?;
            state.calls += 1;
            Ok(ticket)
        })
    }

    /// Output has come. A probe passes now, since nobody else gets through while it is out.
    pub(in crate::proxy) fn began_output(
        &self,
        latency: Option<Duration>,
        probe: Option<Ticket>,
        was_slow: bool,
    ) {
        let window = self.services.settings.load().demotion.window.0;
        self.change(|state, policy, now| {
            if let Some(latency) = latency {
                state.latency.time(latency, window, now);
                state.batch.time(latency);
            }
            probe
                .into_iter()
                .for_each(|ticket| state.breaker.record(ticket, Outcome::Success, policy, now));
            state.is_slow &= was_slow;
            (state.is_deserted, state.silent_since) = (false, None);
            (state.is_well, state.failed_probes) = (Some(true), 0);
        });
    }

    pub(in crate::proxy) fn settle(&self, ticket: Option<Ticket>, ending: Ending) {
        let window = self.services.settings.load().demotion.window.0;
        self.change(|state, policy, now| {
            let outcome = match ending {
                Ending::Success => Outcome::Success,
                Ending::Failure(..) => Outcome::Failure,
                Ending::Neutral => Outcome::Neutral,
            };
            ticket
                .into_iter()
                .for_each(|ticket| state.breaker.record(ticket, outcome, policy, now));
            if outcome != Outcome::Neutral {
                let failed = outcome == Outcome::Failure;
                state.latency.count(failed, window, now);
                state.batch.count(failed);
                state.failures += u64::from(failed);
                state.is_well = Some(!failed);
            }
            if let Ending::Failure(why, pause) = ending {
                state.last_error = Some(why.to_owned());
                pause.into_iter().for_each(|pause| state.breaker.open_for(pause, now));
            }
        });
    }

    /// By the wall clock, since the upstream's own runs on while the laptop sleeps.
    pub(in crate::proxy) fn rest(&self, model: &str, wait: Duration) {
        let until = self.services.clock.wall() + wait;
        self.change(|state, _, _| {
            if state.rests.len() >= MOST_RESTING && !state.rests.contains_key(model) {
                let soonest = state.rests.values().min().copied();
                state.rests.retain(|_, until| Some(*until) != soonest);
            }
            let rest = state.rests.entry(model.to_owned()).or_insert(until);
            *rest = until.max(*rest);
        });
    }

    pub(in crate::proxy) fn note_slow(&self) {
        self.change(|state, _, _| state.is_slow = true);
    }

    pub(in crate::proxy) fn note_desertion(&self) {
        self.state.lock().is_deserted = true;
    }

    /// A call has timed out. Calls that move on leave early, so their silences are taken together.
    pub(in crate::proxy) fn silence_since(&self, heard: Instant) -> Duration {
        self.services.clock.now() - *self.state.lock().silent_since.get_or_insert(heard)
    }

    pub(in crate::proxy) fn note_fallback(&self) {
        self.change(|state, _, _| state.fell_back_at = Some(self.services.clock.wall()));
    }

    /// Many calls get stuck together, and a server needs time to come back.
    pub(in crate::proxy) fn may_restart(&self) -> bool {
        self.change(|state, _, now| {
            let may =
                !state.is_retired && state.restarted_at.is_none_or(|at| now - at >= RESTART_PAUSE);
            state.restarted_at = if may { Some(now) } else { state.restarted_at };
            may
        })
    }

    pub(in crate::proxy) fn is_demoted(&self) -> bool {
        self.state.lock().demotion.cause().is_some()
    }

    pub(in crate::proxy) fn batch_size(&self, largest: usize) -> usize {
        self.state.lock().batch.size(largest)
    }

    pub fn hold_open(&self) {
        self.change(|state, _, _| state.breaker.hold_open());
    }

    /// The owner's word that it is well. Only its GPU can still keep it out.
    pub fn reset(&self) {
        self.change(|state, _, now| {
            state.breaker.reset(now);
            state.forget_failures();
            (state.demotion, state.latency, state.is_slow) = Default::default();
        });
    }

    /// Something that it relies on has been mended, so its failures are out of date.
    pub(in crate::proxy) fn forgive(&self) {
        self.change(|state, _, now| {
            if !state.breaker.is_held() {
                state.breaker.reset(now);
            }
            state.forget_failures();
        });
    }

    pub(in crate::proxy) fn tidy(&self, has_slept: bool) {
        let wall = self.services.clock.wall();
        self.change(|state, _, now| {
            state.rests.retain(|_, until| *until > wall);
            state.fell_back_at.take_if(|at| wall.since(*at) >= FALLBACK_NOTICE);
            if has_slept {
                state.breaker.wake(now);
                (state.failed_probes, state.is_down) = (0, false);
            }
        });
    }

    pub(in crate::proxy) fn retire(&self) {
        let mut state = self.state.lock();
        state.is_retired = true;
        self.raise_alerts(&state);
        self.file_reports(&mut state);
    }

    fn bar(&self, state: &State, model: Option<&str>) -> Result<(), Bar> {
        if let Some(why) = state.why_out().filter(|_| !state.breaker.is_held()) {
            let config = self.services.settings.load();
            let wait =
                if state.is_down { config.health.recheck.0 } else { config.isolation.hold.0 };
            return Err(Bar::Out { why, wait: Some(wait) });
        }
        let until = model.and_then(|model| state.rests.get(model));
        match until.map(|until| until.since(self.services.clock.wall())) {
            Some(wait) if !wait.is_zero() => Err(Bar::Resting(wait)),
            _ => Ok(()),
        }
    }

    /// Every change goes through here, so that whatever the owner should hear of is published.
    fn change<T>(&self, change: impl FnOnce(&mut State, &BreakerPolicy, Instant) -> T) -> T {
        let mut state = self.state.lock();
        let policy = self.services.settings.load().breaker_policy(Duration::ZERO);
        let before = state.outline();
        let result = change(&mut state, &policy, self.services.clock.now());
        if !state.is_retired && state.outline() != before {
            self.announce(&mut state, before);
        }
        result
    }
}

impl State {
    fn forget_failures(&mut self) {
        (self.last_error, self.is_well, self.failed_probes, self.is_down) = Default::default();
        self.rests.clear();
    }

    /// What keeps it out of its pools, apart from its breaker.
    fn why_out(&self) -> Option<String> {
        if self.is_down {
            return Some(format!("it is down: {}", self.last_error.as_deref().unwrap_or_default()));
        }
        self.isolation.is_isolated().then(|| "its GPU's memory is nearly full".to_owned())
    }
}

impl From<sigil_core::Rejected> for Bar {
    fn from(rejected: sigil_core::Rejected) -> Self {
        Self::Out {
            why: format!("its breaker is open: {}", rejected.reason),
            wait: rejected.retry_after,
        }
    }
}
