//! What the owner is shown and told of an upstream.

use sigil_api::wire::{
    AlertCode, ApiEndpoint, AuditSubject, BreakerView, Event, GpuView, LatencyView, Layer,
    ModelApi, RestingModel, Rule, UpstreamState, UpstreamView,
};
use sigil_base::audit::Actor;
use sigil_base::clock::milliseconds;
use sigil_core::BreakerState;
use sigil_layers::breaker;
use sigil_llm::{Endpoint, Format};

use super::{State, UpstreamHealth};
use crate::Upstream;

/// All that is worth an event when it changes, apart from the breaker.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Outline {
    is_down: bool,
    is_isolated: bool,
    is_well: Option<bool>,
    is_demoted: bool,
    is_slow: bool,
    hang_ups: u64,
    has_fallen_back: bool,
    rests: usize,
    batch: usize,
    /// In whole percent.
    gpu_memory: Option<Option<u8>>,
    queue_reported: Option<(Option<u64>, Option<u64>)>,
}

impl State {
    pub(super) fn outline(&self) -> Outline {
        Outline {
            is_down: self.is_down,
            is_isolated: self.isolation.is_isolated(),
            is_well: self.is_well,
            is_demoted: self.demotion.cause().is_some(),
            is_slow: self.is_slow,
            hang_ups: self.hang_ups.map_or(0, |(count, _)| count),
            has_fallen_back: self.fell_back_at.is_some(),
            rests: self.rests.len(),
            batch: self.batch.size(usize::MAX),
            gpu_memory: self
                .gpu
                .as_ref()
                .map(|_| self.gpu_reading().map(|it| (it.memory * 100.0) as u8)),
            queue_reported: self.metrics.as_ref().map(|metrics| (metrics.running, metrics.waiting)),
        }
    }
}

impl UpstreamHealth {
    pub fn breaker_view(&self) -> BreakerView {
        self.change(|state, _| self.breaker_of(state))
    }

    pub(super) fn announce(&self, state: &mut State, before: Outline, has_breaker_changed: bool) {
        let after = state.outline();
        if has_breaker_changed
            || (after.is_down, after.is_isolated) != (before.is_down, before.is_isolated)
        {
            let breaker = self.breaker_of(state);
            self.services.events.publish(Event::Breaker { breaker });
        }
        self.raise_alerts(state);
        self.file_reports(state);
        // An upstream that fails every other call would flood the window, which hears of calls anyway.
        if has_breaker_changed
            || (Outline { is_well: before.is_well, ..after }) != before
            || state.failed_probes > 0
            || state.failed_check.is_some()
            || before.is_well.is_none()
        {
            self.services.events.publish(Event::Upstreams);
        }
    }

    pub(crate) fn breaker_state(&self) -> BreakerState {
        self.change(|state, _| state.breaker.state())
    }

    /// Before the reset, so that nothing which it clears reads as a recovery.
    pub(super) fn report_reset(&self, state: &mut State) {
        let name = &AuditSubject::upstream(&self.name);
        let audit = &self.services.layers.audit;
        breaker::report_reset(audit, name, &state.breaker.view(Layer::Inference, &self.name));
        for rule in [Rule::HealthProbes, Rule::RateLimit, Rule::Silence, Rule::Demotion] {
            audit.report_by(Actor::Owner, rule, name, BreakerState::Closed, || {
                format!("The owner has put the upstream {name} back in its pools, untried.")
            });
        }
    }

    /// Tells the audit how it stands under each rule.
    pub(super) fn file_reports(&self, state: &mut State) {
        let name = &AuditSubject::upstream(&self.name);
        let audit = &self.services.layers.audit;
        let view = state.breaker.view(Layer::Inference, &self.name);
        let why = state.breaker.last_error().unwrap_or_default();
        let batch = state.batch.size(usize::MAX);
        let rules = [
            (Rule::HealthProbes, state.is_down.then(|| format!("is down: {why}")), "answers again"),
            (
                Rule::RateLimit,
                (!state.rests.is_empty()).then(|| "is rate-limiting us, so a model rests".into()),
                "has no model resting",
            ),
            (
                Rule::Silence,
                state.is_slow.then(|| "has been silent for longer than its `slow` timeout".into()),
                "answers promptly again",
            ),
            (
                Rule::Demotion,
                state.demotion.cause().map(|cause| format!("has moved down its pools: {cause}")),
                "has its place in its pools again",
            ),
            (
                Rule::GpuMemory,
                state
                    .isolation
                    .is_isolated()
                    .then(|| "is isolated: its GPU's memory is nearly full".into()),
                "has room on its GPU again",
            ),
            (
                Rule::Batching,
                (batch < usize::MAX)
                    .then(|| format!("is slow and failing, so its batch has shrunk to {batch}")),
                "has its whole batch again",
            ),
        ];
        let gone = || format!("The upstream {name} has been removed, or has a new address.");
        for (rule, cause, recovery) in rules {
            let cause = cause
                .filter(|_| !state.breaker.is_retired())
                .map(|cause| format!("The upstream {name} {cause}."));
            audit.set(rule, name, cause, || {
                if state.breaker.is_retired() {
                    gone()
                } else {
                    format!("The upstream {name} {recovery}.")
                }
            });
        }
        match state.breaker.is_retired() {
            true => audit.set(Rule::UpstreamBreaker, name, None, gone),
            false => breaker::report(audit, name, &view),
        }
    }

    pub(super) fn raise_alerts(&self, state: &State) {
        let name = &self.name;
        let why = state.breaker.last_error().unwrap_or_default();
        let hang_ups = state.outline().hang_ups;
        let has_stalled = hang_ups >= self.services.settings.load().health.failures.0;
        let alerts: [(_, _, &dyn Fn() -> String); 4] = [
            (AlertCode::UpstreamDown, state.is_down, &|| {
                format!(
                    "The upstream {name} is down: {why}. It rejoins its pools when it answers again."
                )
            }),
            (AlertCode::UpstreamSlow, (state.is_slow || has_stalled) && !state.is_down, &|| {
                let sign = match has_stalled {
                    true => "callers keep giving up on its silence, so others are tried first",
                    false => "a stream was silent for longer than its `slow` timeout",
                };
                format!("The upstream {name} is slow: {sign}.")
            }),
            (AlertCode::GpuMemory, state.isolation.is_isolated(), &|| {
                format!(
                    "The upstream {name} takes no calls while its GPU's memory is nearly full. Free some."
                )
            }),
            (AlertCode::RemoteFallback, state.fell_back_at.is_some(), &|| {
                format!(
                    "Calls have fallen back to {name}, which is not on this machine and may charge for them."
                )
            }),
        ];
        for (code, holds, message) in alerts {
            let message = (holds && !state.breaker.is_retired()).then(message);
            self.services.events.set_alert_about(
                code,
                Some(name),
                message,
                self.services.clock.wall(),
            );
        }
    }

    fn breaker_of(&self, state: &mut State) -> BreakerView {
        let view = state.breaker.view(Layer::Inference, &self.name);
        match state.exclusion_reason().filter(|_| !view.held) {
            Some(why) => BreakerView {
                layer: if state.is_down { Layer::Connection } else { Layer::Inference },
                state: BreakerState::Open,
                reason: Some(why),
                retry_at: None,
                ..view
            },
            None => view,
        }
    }
}

impl Upstream {
    pub fn view(&self, pools: Vec<String>, tokens_today: u64) -> UpstreamView {
        let config = &self.config;
        let clock = &self.services.clock;
        let breaker = self.health.breaker_view();
        let queue = self.queue.view();
        let state = self.health.state.lock();
        let is_capped = config.daily_cap().is_some_and(|cap| tokens_today >= cap);
        let (condition, reason) = match breaker.state {
            _ if breaker.held => (UpstreamState::Open, breaker.reason.clone()),
            _ if state.is_down => {
                (UpstreamState::Down, state.breaker.last_error().map(str::to_owned))
            }
            _ if state.isolation.is_isolated() => {
                (UpstreamState::Isolated, state.exclusion_reason())
            }
            _ if is_capped => {
                (UpstreamState::Capped, Some("it has used its tokens for today".into()))
            }
            BreakerState::Open => (UpstreamState::Open, breaker.reason.clone()),
            BreakerState::HalfOpen => (UpstreamState::HalfOpen, breaker.reason.clone()),
            BreakerState::Closed => match (state.demotion.cause(), state.is_well) {
                (Some(cause), _) => (UpstreamState::Demoted, Some(cause.to_string())),
                (None, Some(false)) => {
                    (UpstreamState::Failing, state.breaker.last_error().map(str::to_owned))
                }
                (None, Some(true)) => (UpstreamState::Up, None),
                (None, None) => (UpstreamState::Unknown, None),
            },
        };
        let latency =
            state.latency.figures(self.services.settings.load().demotion.window.0, clock.now());
        let endpoints = config.apis().iter().map(|api| {
            let lacks_responses = *api == ModelApi::Openai && !self.speaks(Endpoint::Responses);
            let target = self.target(Format::of(*api).endpoint(), "MODEL", None);
            let api = if lacks_responses { ModelApi::Chat } else { *api };
            ApiEndpoint { api, url: [config.url.origin(), &target].concat() }
        });
        let resting = state.rests.iter().filter(|(_, until)| **until > clock.wall());
        let percent = |share: f64| (share * 1000.0).round() / 10.0;
        UpstreamView {
            name: self.name.to_string(),
            preset: config.preset,
            url: config.url.clone().into(),
            endpoints: endpoints.collect(),
            model: config.model.clone(),
            models: config.models.clone(),
            hosted: self.is_hosted,
            serves: config.serves.clone(),
            key: config.key.as_ref().map(ToString::to_string),
            profile: config.profile(),
            remote: !config.url.is_loopback(),
            state: condition,
            resting: resting
                .map(|(model, until)| RestingModel { model: model.clone(), until: until.0 })
                .collect(),
            latency: LatencyView {
                calls: latency.calls,
                failures: latency.failures,
                p50_ms: latency.p50.map(milliseconds),
                p99_ms: latency.p99.map(milliseconds),
            },
            calls: state.calls,
            failures: state.failures,
            daily_tokens: config.daily_cap(),
            gpu: config.gpu.as_ref().map(|gpu| GpuView {
                device: gpu.device.0 as u32,
                available: state.gpu_reading().is_some(),
                memory_percent: state.gpu_reading().map(|reading| percent(reading.memory)),
                use_percent: state.gpu_reading().and_then(|reading| reading.usage).map(percent),
                problem: state
                    .gpu
                    .clone()
                    .map_or(Some("it has not been read yet".into()), Result::err),
            }),
            metrics: state.metrics.clone(),
            pools,
            reason,
            breaker,
            queue,
            tokens_today,
        }
    }
}
