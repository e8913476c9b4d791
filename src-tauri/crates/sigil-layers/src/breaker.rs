//! Drives a [`Breaker`] for whatever it guards: one version of a capability, or one upstream.
//!
//! Its owner keeps it under a lock, beside whatever else it knows, and after each use asks
//! [`BreakerDriver::take_change`] whether there is something to tell.

use std::time::{Duration, Instant};

use sigil_api::text::shorten;
use sigil_api::wire::{AuditSubject, BreakerView, Layer, Rule};
use sigil_base::audit::{Actor, Audit};
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_core::{
    Breaker, BreakerPermit, BreakerPolicy, BreakerState, Outcome, Rejected, Timestamp,
};

const ERROR_BYTES: usize = 500;

pub struct BreakerDriver {
    /// What the owner is shown of the latest failure.
    last_error: Option<String>,
    breaker: Breaker,
    settings: Settings,
    clock: Clock,
    /// The breaker's epoch when it was last told of. `None` if it was half open, which takes several.
    told: Option<u64>,
    /// What it guards is gone, though a call may still hold it.
    is_retired: bool,
}

/// How a call ended, as far as its breaker cares.
#[derive(Clone, Copy)]
pub enum Verdict<'a> {
    Success,
    Failure {
        error: &'a str,
        /// How long the target asked to be left alone.
        retry_after: Option<Duration>,
        /// When the call was last known to be well, by both clocks.
        alive_at: (Instant, Timestamp),
    },
    Neutral,
}

impl BreakerDriver {
    pub fn new(settings: Settings, clock: Clock) -> Self {
        let breaker = Breaker::new(clock.now());
        let told = Some(breaker.epoch());
        Self { last_error: None, breaker, settings, clock, told, is_retired: false }
    }

    /// `timeout` is how long the call may take, and so how long a probe is waited for.
    pub fn admit(&mut self, timeout: Duration) -> Result<BreakerPermit, Rejected> {
        self.breaker.admit(&self.policy(timeout), self.clock.now())
    }

    /// What [`BreakerDriver::admit`] would say, without taking the probe's place.
    pub fn check(&mut self) -> Result<(), Rejected> {
        self.breaker.would_admit(&self.policy(Duration::ZERO), self.clock.now())
    }

    /// Half open only while it would let a probe through.
    pub fn state(&mut self) -> BreakerState {
        self.breaker.readiness(&self.policy(Duration::ZERO), self.clock.now())
    }

    /// Returns how the call was counted: a failure that a pause of this machine may have caused is
    /// nobody's. A probe that has passed already has no `permit`.
    pub fn settle(&mut self, permit: Option<BreakerPermit>, verdict: Verdict) -> Outcome {
        let outcome = match verdict {
            Verdict::Success => Outcome::Success,
            Verdict::Failure { alive_at, .. } if !self.clock.has_paused_since(alive_at) => {
                Outcome::Failure
            }
            _ => Outcome::Neutral,
        };
        let now = self.clock.now();
        if let Some(permit) = permit {
            self.breaker.record(permit, outcome, &self.policy(Duration::ZERO), now);
        }
        if let (Verdict::Failure { error, retry_after, .. }, Outcome::Failure) = (verdict, outcome)
        {
            self.note_error(error);
            if let Some(pause) = retry_after {
                self.breaker.open_for(pause, now);
            }
        }
        outcome
    }

    pub fn last_error(&self) -> Option<&str> {
        self.last_error.as_deref()
    }

    /// For a failure that is shown but not counted, such as a health probe's.
    pub fn note_error(&mut self, error: &str) {
        self.last_error = Some(shorten(error, ERROR_BYTES).into_owned());
    }

    pub fn hold_open(&mut self) {
        self.breaker.hold_open();
    }

    pub fn is_held(&self) -> bool {
        self.breaker.is_held()
    }

    /// The owner's word that it is well.
    pub fn reset(&mut self) {
        self.breaker.reset(self.clock.now());
        self.last_error = None;
    }

    /// Something that it relies on has been mended, so its failures are out of date. A hold stays.
    pub fn clear_failures(&mut self) {
        if !self.is_held() {
            self.breaker.reset(self.clock.now());
        }
        self.last_error = None;
    }

    /// Drops the back-off, so that the next call is a probe.
    pub fn wake(&mut self) {
        self.breaker.wake(self.clock.now());
    }

    pub fn retire(&mut self) {
        self.is_retired = true;
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired
    }

    /// Whether it has changed state since this was last asked, if only because its pause is over. A
    /// retired one never has.
    pub fn take_change(&mut self) -> bool {
        let is_half_open = self.breaker.is_half_open(|| self.clock.now());
        let epoch = (!is_half_open).then(|| self.breaker.epoch());
        std::mem::replace(&mut self.told, epoch) != epoch && !self.is_retired
    }

    pub fn view(&mut self, layer: Layer, target: &str) -> BreakerView {
        let policy = self.policy(Duration::ZERO);
        let figures = self.breaker.figures(&policy, self.clock.now());
        BreakerView {
            layer,
            target: target.to_owned(),
            version: None,
            caller: None,
            state: figures.state,
            reason: figures.reason.map(|reason| reason.to_string()),
            held: self.is_held(),
            retry_at: figures.next_probe_in.map(|wait| (self.clock.wall() + wait).0),
            consecutive_failures: figures.consecutive_failures,
            failure_threshold: policy.consecutive_failures,
            window_calls: figures.window_calls,
            window_failures: figures.window_failures,
            last_error: self.last_error.clone(),
        }
    }

    fn policy(&self, probe_deadline: Duration) -> BreakerPolicy {
        self.settings.load().breaker_policy(probe_deadline)
    }
}

/// Tells the audit log how a breaker stands.
pub fn report(audit: &Audit, subject: &AuditSubject, view: &BreakerView) {
    let (rule, kind) = rule_of(subject);
    let actor = if view.held { Actor::Owner } else { Actor::Layer };
    audit.report_by(actor, rule, subject, view.state, || {
        let news = match view.state {
            BreakerState::Closed => "has closed".to_owned(),
            BreakerState::HalfOpen => "lets a probe through".to_owned(),
            BreakerState::Open if view.held => "is held open by the owner".to_owned(),
            BreakerState::Open => {
                format!("has opened: {}", view.reason.as_deref().unwrap_or_default())
            }
        };
        format!("The breaker of {kind}{subject} {news}.")
    });
}

/// Before the reset, which would otherwise read as a recovery.
pub fn report_reset(audit: &Audit, subject: &AuditSubject, before: &BreakerView) {
    let (rule, kind) = rule_of(subject);
    let message = || format!("The owner has reset the breaker of {kind}{subject}.");
    match before.state {
        BreakerState::Closed => audit.note_owners_act(rule, subject, &message()),
        _ => audit.report_by(Actor::Owner, rule, subject, BreakerState::Closed, message),
    }
}

fn rule_of(subject: &AuditSubject) -> (Rule, &'static str) {
    match subject {
        AuditSubject::Upstream { .. } => (Rule::UpstreamBreaker, "the upstream "),
        _ => (Rule::CapabilityBreaker, ""),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arc_swap::ArcSwap;
    use sigil_base::clock::ManualClock;
    use sigil_base::config::Config;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(30);

    fn start() -> (BreakerDriver, ManualClock) {
        let clock = ManualClock::starting_at(Timestamp(0));
        let settings = Arc::new(ArcSwap::from_pointee(Config::default()));
        (BreakerDriver::new(settings, clock.clock()), clock)
    }

    fn fail(driver: &mut BreakerDriver, meanwhile: impl FnOnce()) -> Outcome {
        let permit = driver.admit(TIMEOUT).unwrap();
        let alive_at = (driver.clock.now(), driver.clock.wall());
        meanwhile();
        driver.settle(Some(permit), Verdict::Failure { error: "no", retry_after: None, alive_at })
    }

    #[test]
    fn opening_is_told_once_and_a_retired_breaker_tells_nothing() {
        let (mut driver, _clock) = start();
        while driver.check().is_ok() {
            assert!(!driver.take_change());
            fail(&mut driver, || {});
        }
        assert!(driver.take_change() && !driver.take_change());
        driver.retire();
        driver.reset();
        assert!(!driver.take_change());
    }

    #[test]
    fn a_failure_across_a_sleep_is_nobodys() {
        let (mut driver, clock) = start();
        let sleep = || clock.suspend_for(Duration::from_secs(3600));
        assert_eq!(fail(&mut driver, sleep), Outcome::Neutral);
        assert_eq!(driver.last_error, None);
        assert_eq!(fail(&mut driver, || {}), Outcome::Failure);
        assert_eq!(driver.last_error.as_deref(), Some("no"));
    }

    #[test]
    fn only_a_reset_ends_the_owners_hold() {
        let (mut driver, _clock) = start();
        driver.hold_open();
        driver.clear_failures();
        driver.wake();
        assert_eq!(driver.state(), BreakerState::Open);
        driver.reset();
        assert_eq!(driver.state(), BreakerState::Closed);
    }
}
