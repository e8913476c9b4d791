//! The one circuit breaker that every layer uses.
//!
//! It listens to two signals. A run of failures catches a target that is plainly down, within a few
//! calls. A failure rate catches one that fails often but never five times in a row.

#[cfg(test)]
mod tests;
mod window;

use std::fmt;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use window::Window;

/// What a caller is told to wait while a probe is out, since the verdict is due any moment.
const PROBE_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Breaker {
    state: State,
    /// Rises at every change of state, so that a permit from before the change can be told.
    epoch: u64,
    consecutive_failures: u32,
    window: Window,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Closed,
    /// Half open once `until` has passed. `pause` is how long it was opened for.
    Open {
        until: Instant,
        pause: Duration,
        reason: OpenReason,
    },
    Probing {
        deadline: Instant,
        pause: Duration,
        reason: OpenReason,
    },
    Held,
}

/// Passed to each call, so that a change of settings reaches breakers that exist already.
#[derive(Clone, Copy, Debug)]
pub struct BreakerPolicy {
    pub consecutive_failures: u32,
    /// From 0 to 1.
    pub failure_rate: f64,
    pub min_calls: u32,
    pub window: Duration,
    pub open_for: Duration,
    pub max_open_for: Duration,
    pub probe_deadline: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BreakerState {
    /// Passes calls.
    Closed,
    /// Refuses them.
    Open,
    /// Lets one probe through.
    HalfOpen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenReason {
    ConsecutiveFailures(u32),
    FailureRate { failures: u32, calls: u32 },
    ProbeFailed,
    ProbeOverdue,
    AskedToWait,
    Held,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Failure,
    /// A cancel, or somebody else's fault: it says nothing about the target.
    Neutral,
}

/// Leave for one call. Hand it back to [`Breaker::record`].
#[derive(Debug)]
#[must_use]
pub struct BreakerPermit {
    epoch: u64,
    probe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejected {
    pub reason: OpenReason,
    /// `None` while the owner holds it open.
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BreakerFigures {
    pub state: BreakerState,
    pub reason: Option<OpenReason>,
    pub next_probe_in: Option<Duration>,
    pub consecutive_failures: u32,
    pub window_calls: u32,
    pub window_failures: u32,
}

impl Breaker {
    pub fn new(now: Instant) -> Self {
        Self { state: State::Closed, epoch: 0, consecutive_failures: 0, window: Window::new(now) }
    }

    pub fn admit(
        &mut self,
        policy: &BreakerPolicy,
        now: Instant,
    ) -> Result<BreakerPermit, Rejected> {
        self.would_admit(policy, now)?;
        let State::Open { pause, reason, .. } = self.state else {
            return Ok(BreakerPermit { epoch: self.epoch, probe: false });
        };
        self.enter(State::Probing { deadline: now + policy.probe_deadline, pause, reason });
        Ok(BreakerPermit { epoch: self.epoch, probe: true })
    }

    /// What [`Breaker::admit`] would say, without using up the probe.
    pub fn would_admit(&mut self, policy: &BreakerPolicy, now: Instant) -> Result<(), Rejected> {
        self.end_overdue_probe(policy, now);
        let refuse = |reason, retry_after| Err(Rejected { reason, retry_after });
        match self.state {
            State::Open { until, reason, .. } if now < until => refuse(reason, Some(until - now)),
            State::Closed | State::Open { .. } => Ok(()),
            State::Probing { reason, .. } => refuse(reason, Some(PROBE_WAIT)),
            State::Held => refuse(OpenReason::Held, None),
        }
    }

    /// Its state to a call that came now: while its probe is out, a half-open one is as good as open.
    pub fn readiness(&mut self, policy: &BreakerPolicy, now: Instant) -> BreakerState {
        match (self.would_admit(policy, now), self.state) {
            (Err(_), _) => BreakerState::Open,
            (Ok(()), State::Closed) => BreakerState::Closed,
            (Ok(()), _) => BreakerState::HalfOpen,
        }
    }

    pub fn record(
        &mut self,
        permit: BreakerPermit,
        outcome: Outcome,
        policy: &BreakerPolicy,
        now: Instant,
    ) {
        self.end_overdue_probe(policy, now);
        // This permit predates a change of state, so its outcome says nothing about the present.
        if permit.epoch != self.epoch {
            return;
        }
        match (self.state, outcome) {
            (State::Closed, Outcome::Success | Outcome::Failure) => {
                self.count(outcome == Outcome::Failure, policy, now);
            }
            (State::Probing { .. }, Outcome::Success) => self.reset(now),
            (State::Probing { pause, .. }, Outcome::Failure) => {
                self.consecutive_failures = self.consecutive_failures.saturating_add(1);
                self.open(pause.saturating_mul(2), OpenReason::ProbeFailed, policy, now);
            }
            (State::Probing { pause, reason, .. }, Outcome::Neutral) => {
                self.enter(State::Open { until: now, pause, reason });
            }
            (State::Closed, Outcome::Neutral) | (State::Open { .. } | State::Held, _) => {}
        }
    }

    /// The target has said when to come back, which replaces the back-off.
    pub fn open_for(&mut self, pause: Duration, now: Instant) {
        if !self.is_held() {
            self.enter(State::Open { until: now + pause, pause, reason: OpenReason::AskedToWait });
        }
    }

    /// Refuses everything until [`Breaker::reset`].
    pub fn hold_open(&mut self) {
        self.enter(State::Held);
    }

    /// Closes it and forgets its failures.
    pub fn reset(&mut self, now: Instant) {
        self.enter(State::Closed);
        self.consecutive_failures = 0;
        self.window = Window::new(now);
    }

    /// After the machine has slept, old failures are stale: drop the back-off and probe at once.
    pub fn wake(&mut self, now: Instant) {
        if let State::Open { reason, .. } | State::Probing { reason, .. } = self.state {
            self.enter(State::Open { until: now, pause: Duration::ZERO, reason });
        }
    }

    pub fn is_held(&self) -> bool {
        matches!(self.state, State::Held)
    }

    /// Its pause is over, and it has not closed or opened since. A closed one never asks the time.
    pub fn is_half_open(&self, now: impl FnOnce() -> Instant) -> bool {
        match self.state {
            State::Open { until, .. } => now() >= until,
            State::Probing { .. } => true,
            State::Closed | State::Held => false,
        }
    }

    /// Changes whenever the state does.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub fn figures(&mut self, policy: &BreakerPolicy, now: Instant) -> BreakerFigures {
        self.end_overdue_probe(policy, now);
        let (state, reason, next_probe_in) = match self.state {
            State::Closed => (BreakerState::Closed, None, None),
            State::Open { until, reason, .. } if now < until => {
                (BreakerState::Open, Some(reason), Some(until - now))
            }
            State::Open { reason, .. } | State::Probing { reason, .. } => {
                (BreakerState::HalfOpen, Some(reason), None)
            }
            State::Held => (BreakerState::Open, Some(OpenReason::Held), None),
        };
        let tally = self.window.total(policy.window, now);
        BreakerFigures {
            state,
            reason,
            next_probe_in,
            consecutive_failures: self.consecutive_failures,
            window_calls: tally.calls,
            window_failures: tally.failures,
        }
    }

    fn count(&mut self, failed: bool, policy: &BreakerPolicy, now: Instant) {
        self.window.add(failed, policy.window, now);
        if !failed {
            self.consecutive_failures = 0;
            return;
        }
        self.consecutive_failures = self.consecutive_failures.saturating_add(1);
        let window::Tally { calls, failures } = self.window.total(policy.window, now);
        let reason = if self.consecutive_failures >= policy.consecutive_failures {
            OpenReason::ConsecutiveFailures(self.consecutive_failures)
        } else if calls >= policy.min_calls
            && f64::from(failures) >= policy.failure_rate * f64::from(calls)
        {
            OpenReason::FailureRate { failures, calls }
        } else {
            return;
        };
        self.open(policy.open_for, reason, policy, now);
    }

    fn end_overdue_probe(&mut self, policy: &BreakerPolicy, now: Instant) {
        if let State::Probing { deadline, pause, .. } = self.state
            && deadline <= now
        {
            self.open(pause.saturating_mul(2), OpenReason::ProbeOverdue, policy, deadline);
        }
    }

    fn open(&mut self, pause: Duration, reason: OpenReason, policy: &BreakerPolicy, from: Instant) {
        let pause = pause.min(policy.max_open_for).max(policy.open_for);
        self.enter(State::Open { until: from + pause, pause, reason });
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.epoch += 1;
    }
}

impl BreakerPermit {
    pub fn is_probe(&self) -> bool {
        self.probe
    }
}

impl fmt::Display for OpenReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConsecutiveFailures(1) => f.write_str("a call failed"),
            Self::ConsecutiveFailures(count) => write!(f, "{count} failures in a row"),
            Self::FailureRate { failures, calls } => {
                write!(f, "{failures} of the last {calls} calls failed")
            }
            Self::ProbeFailed => f.write_str("its probe failed"),
            Self::ProbeOverdue => f.write_str("its probe gave no answer in time"),
            Self::AskedToWait => f.write_str("it answered with Retry-After"),
            Self::Held => f.write_str("the owner holds it open"),
        }
    }
}
