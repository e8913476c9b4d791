//! One attempt's hold on an upstream: the queue's and the breaker's permits, its deadlines and its bill.
//!
//! Dropped unsettled, as when the caller hangs up, it counts as neutral and is charged as far as it got.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sigil_api::error::ErrorCode;
use sigil_api::wire::{Layer, StepKind};
use sigil_base::config::Tiers;
use sigil_core::{BreakerPermit, Timestamp};
use sigil_layers::CallContext;
use sigil_layers::breaker::Verdict;
use sigil_layers::traffic::Step;
use sigil_llm::{Endpoint, Mark, TokenCount};

use super::Call;
use super::admission::Admission;
use super::billing::Bill;
use super::error::{AttemptError, Kind};
use crate::error::UpstreamError;
use crate::upstream::{ApiKey, CallTraits, Failure, Unavailable};
use crate::{Proxy, Upstream};

pub(super) type HasFallback<'a> = &'a (dyn Fn() -> bool + Sync);

pub(super) struct Attempt {
    pub upstream: Arc<Upstream>,
    pub proxy: Arc<Proxy>,
    pub context: Arc<CallContext>,
    pub key: ApiKey,
    pub tiers: Tiers,
    /// Whether it is judged by its silences, or by its whole length.
    pub streams: bool,
    /// `None` for a call that costs nothing.
    pub bill: Option<Bill>,
    pub began: Instant,
    /// When it last showed life, by both clocks.
    heard: (Instant, Timestamp),
    /// Since when we have been waiting for it, and not for our own reader.
    awaited_since: Option<Instant>,
    was_slow: bool,
    has_output: bool,
    traits: CallTraits,
    /// Counting tokens works on a server that can generate none, and fails on many that can.
    proves_health: bool,
    breaker_permit: Option<BreakerPermit>,
    is_settled: bool,
    admission: Admission,
}

#[derive(Clone, Copy)]
enum Tier {
    Slow,
    FirstOutput,
    Stuck,
}

impl Attempt {
    pub fn begin(
        call: &Call,
        upstream: &Arc<Upstream>,
        admission: Admission,
        key: ApiKey,
    ) -> Result<Self, Unavailable> {
        let clock = &call.context.layers.clock;
        let tiers = upstream.config.tiers(&call.table.config);
        let model = upstream.model_for(call.peek.model.as_deref());
        call.check_caps_on(upstream)?;
        let traits = call.traits(model);
        let proves_health = !call.endpoint.counts() && call.endpoint != Endpoint::StoredResponse;
        let breaker_permit = match proves_health {
            true => upstream.health.admit(model, traits, tiers.total.max(tiers.stuck))?,
            false => call.availability(upstream).map(|()| None)?,
        };
        if breaker_permit.as_ref().is_some_and(BreakerPermit::is_probe) {
            call.context.trace.step(Step::Probe(upstream.name.clone()));
        }
        let began = clock.now();
        Ok(Self {
            upstream: upstream.clone(),
            proxy: call.proxy.clone(),
            context: call.context.clone(),
            streams: call.streams(),
            bill: call
                .is_inference()
                .then(|| Bill::new(call, upstream, admission.is_under_a_cap())),
            heard: (began, clock.wall()),
            awaited_since: None,
            was_slow: false,
            has_output: false,
            traits,
            proves_health,
            breaker_permit,
            is_settled: false,
            key,
            tiers,
            began,
            admission,
        })
    }

    /// Waits for the upstream's next move. `has_fallback` is asked only once it is late.
    pub async fn await_upstream<T>(
        &mut self,
        step: impl Future<Output = Result<T, UpstreamError>>,
        has_fallback: HasFallback<'_>,
    ) -> Result<T, AttemptError> {
        let context = self.context.clone();
        let clock = &context.layers.clock;
        let mut step = std::pin::pin!(step);
        // From now and not from the last byte, since in between it was our reader who was slow.
        let since = clock.now();
        self.awaited_since = Some(since);
        let mut tiers = [
            (self.tiers.slow, Tier::Slow),
            (self.tiers.first_output, Tier::FirstOutput),
            (self.tiers.stuck, Tier::Stuck),
        ];
        tiers.sort_by_key(|(silence, _)| *silence);
        let mut tiers = tiers.into_iter().take(if self.streams { tiers.len() } else { 0 });
        let why = loop {
            let tier = tiers.next();
            let deadline =
                tier.map_or(self.began + self.tiers.total, |(silence, _)| since + silence);
            if let Some(result) = clock.until(deadline, step.as_mut()).await {
                let heard = result.map_err(|error| self.fail(error.into()))?;
                (self.heard, self.awaited_since) = ((clock.now(), clock.wall()), None);
                return Ok(heard);
            }
            let silent = |span, key| {
                format!("it was silent for {} (`{key}`)", humantime::format_duration(span))
            };
            match tier {
                None => {
                    break format!(
                        "it gave no whole answer in {} (`total`)",
                        humantime::format_duration(self.tiers.total)
                    );
                }
                Some((_, Tier::Slow)) => {
                    self.was_slow = true;
                    self.upstream.health.note_slow();
                }
                Some((span, Tier::FirstOutput)) if has_fallback() => {
                    break silent(span, "first_output");
                }
                Some((_, Tier::FirstOutput)) => {}
                Some((span, Tier::Stuck)) => break silent(span, "stuck"),
            }
        };
        if !self.has_slept() && self.upstream.health.silence_since(self.heard.0) >= self.tiers.stuck
        {
            self.upstream.restart();
        }
        Err(self.fail(AttemptError::new(Kind::TimedOut, why)))
    }

    /// From here on the call is this upstream's.
    pub fn commit(&mut self, marks: &[Mark]) {
        let latency = self.bill.as_ref().map(|_| self.context.layers.clock.now() - self.began);
        self.has_output = true;
        if self.proves_health {
            let probe = self.breaker_permit.take_if(|breaker_permit| breaker_permit.is_probe());
            self.upstream.health.began_output(latency, probe, self.was_slow);
        }
        self.context.trace.answered_by(&self.upstream.name);
        self.remember(marks.first().copied());
    }

    pub fn remember(&self, marks: impl IntoIterator<Item = Mark>) {
        self.proxy.affinity.remember(marks, &self.upstream.name);
    }

    pub fn succeed(mut self) {
        if let Some(bill) = &mut self.bill {
            bill.is_whole = true;
        }
        self.settle(Verdict::Success, Failure::default());
    }

    /// It refused, through no fault of its own.
    pub fn settle_neutral(&mut self) {
        self.bill = None;
        self.settle(Verdict::Neutral, Failure::default());
    }

    /// It could not be reached or has fallen silent, which any call would have met.
    pub fn fail(&mut self, error: AttemptError) -> AttemptError {
        self.settle_failure(error, None, None)
    }

    /// It has answered, but with a failure that may be this call's alone.
    pub fn fail_call(&mut self, error: AttemptError) -> AttemptError {
        self.settle_failure(error, None, Some(self.traits))
    }

    /// It has asked to be left alone.
    pub fn fail_for(&mut self, error: AttemptError, pause: Duration) -> AttemptError {
        self.settle_failure(error, Some(pause), None)
    }

    /// A connection that died while the laptop slept is nobody's failure.
    fn settle_failure(
        &mut self,
        error: AttemptError,
        retry_after: Option<Duration>,
        call: Option<CallTraits>,
    ) -> AttemptError {
        self.bill
            .take_if(|bill| bill.reported == TokenCount::default() && bill.output_estimate == 0);
        let verdict = Verdict::Failure { error: &error.why, retry_after, alive_at: self.heard };
        self.settle(verdict, Failure { call, needs_owner: error.needs_owner });
        error
    }

    /// A caller that hangs up after this long has likely given up on the upstream.
    fn doubtful_silence(&self) -> Duration {
        self.upstream.services.settings.load().health.abandoned_after.0.min(self.tiers.slow / 4)
    }

    fn note_hang_up(&self) {
        let (trace, name) = (&self.context.trace, &*self.upstream.name);
        let silence = self.awaited_since.map(|since| self.context.layers.clock.now() - since);
        trace.step(Step::told(
            StepKind::HungUp,
            Some(name),
            "Its caller left before the answer had ended.",
        ));
        if let Some(silence) =
            silence.filter(|it| *it >= self.doubtful_silence() && !self.has_slept())
        {
            let sentence = format!(
                "The answer of the upstream {name} stalled, and its caller gave up after {} s of silence.",
                silence.as_secs()
            );
            trace.broke_off(&ErrorCode::Timeout.says(sentence).in_layer(Layer::Inference));
        }
    }

    fn has_slept(&self) -> bool {
        self.context.layers.clock.has_paused_since(self.heard)
    }

    /// The admission goes last, so that the call which comes next meets the breaker and the cap as they now are.
    fn settle(&mut self, verdict: Verdict, failure: Failure) {
        if std::mem::replace(&mut self.is_settled, true) {
            return;
        }
        if self.proves_health {
            self.upstream.health.settle(self.breaker_permit.take(), verdict, failure);
        }
        if let Some(bill) = self.bill.take() {
            self.proxy.charge(&self.context, &self.upstream, &bill);
        }
        self.admission = Admission::default();
    }
}

impl Drop for Attempt {
    /// Clients' own timeouts are often no longer than ours, and start earlier. If their giving up
    /// meant nothing, a frozen server would keep its place for ever.
    fn drop(&mut self) {
        if !self.is_settled && !self.has_output && !self.has_slept() {
            let silence = self.context.layers.clock.now() - self.heard.0;
            let allowed = if self.streams { self.tiers.first_output } else { self.tiers.total };
            let why =
                format!("it was silent until its caller gave up, after {} s", silence.as_secs());
            let name = &*self.upstream.name;
            let step = Step::failed(StepKind::Attempt, Some(name), &format!("{name}: {why}."));
            self.context.trace.step(step);
            if silence >= allowed.mul_f32(0.8) {
                self.fail(AttemptError::failed(why));
            } else if silence >= self.doubtful_silence() && self.proves_health {
                self.upstream.health.note_abandoned();
            }
        } else if !self.is_settled && self.has_output && !self.context.has_broken_off() {
            self.note_hang_up();
        }
        self.settle(Verdict::Neutral, Failure::default());
    }
}
