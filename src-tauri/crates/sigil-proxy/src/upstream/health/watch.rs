//! What the monitors find.

use std::time::Duration;

use sigil_api::wire::{Event, MetricsView};
use sigil_core::Vitals;

use super::UpstreamHealth;
use crate::error::UpstreamError;

/// Shares, from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GpuReading {
    pub memory: f64,
    pub usage: Option<f64>,
}

/// A request of our own. One that goes well outweighs a failure of the same or an earlier kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Check {
    /// For its models, in the background.
    Refresh,
    /// For its models, in the owner's test.
    List,
    /// For a short answer, in the owner's test.
    Chat,
}

impl UpstreamHealth {
    pub(crate) fn has_failed_probe(&self) -> bool {
        self.state.lock().failed_probes > 0
    }

    /// Failed health probes, and bad windows of batching, each in a row.
    pub(crate) fn streaks(&self) -> (u64, u32) {
        let state = self.state.lock();
        (state.failed_probes, state.batch.bad_windows())
    }

    /// Whether the calls in flight can be left to show how it is.
    pub(crate) fn is_trusted(&self) -> bool {
        let state = self.state.lock();
        !state.is_down && !state.is_abandoned
    }

    pub(crate) fn probed(&self, result: Result<(), String>) {
        let limit = self.services.settings.load().health.failures.0;
        self.change(|state, _| match result {
            Ok(()) => {
                state.is_abandoned = false;
                // It is back, so the breaker's back-off, which may be minutes by now, is out of date.
                if std::mem::take(&mut state.is_down) {
                    state.breaker.wake();
                }
                // A server that lists its models can still fail every call.
                let is_back = std::mem::take(&mut state.failed_probes) > 0;
                if is_back && state.failed_check.is_none() || state.is_well.is_none() {
                    state.is_well = Some(true);
                }
            }
            Err(why) => {
                state.failed_probes += 1;
                state.is_down |= state.failed_probes >= limit;
                state.is_well = Some(false);
                state.breaker.note_error(&why);
            }
        });
    }

    /// How a request of our own went, which had its key as a probe has not. No breaker counts it.
    pub(crate) fn checked(&self, check: Check, result: Result<(), &UpstreamError>) {
        let has_changed =
            self.change(|state, _| match result {
                Ok(()) => {
                    let is_mended = state.failed_check.take_if(|failed| *failed <= check).is_some();
                    state.is_well = is_mended.then_some(true).or(state.is_well);
                    is_mended
                }
                // Some keys may call models, and not list them.
                Err(_) if check == Check::Refresh && state.has_answered => false,
                Err(error) => {
                    if state.is_well != Some(false) || state.failed_check.is_some() {
                        // A list that comes by itself is as good a sign as a tested one.
                        state.failed_check = state
                            .failed_check
                            .max(Some(if check == Check::Chat { check } else { Check::Refresh }));
                    }
                    state.is_well = Some(false);
                    state.breaker.note_error(&error.to_string());
                    false
                }
            });
        if has_changed {
            self.services.events.publish(Event::Upstreams);
        }
    }

    pub(crate) fn read_gpu(&self, reading: Result<GpuReading, String>) {
        let policy = self.services.settings.load().isolation.policy();
        self.change(|state, now| {
            state.isolation.observe(reading.as_ref().ok().map(|it| it.memory), &policy, now);
            state.gpu = Some(reading);
        });
    }

    /// `reported` is what its own metrics say, and `gpu_use` comes from there too.
    pub(crate) fn check_vitals(
        &self,
        reported: Vitals,
        gpu_use: Option<f64>,
        view: Option<MetricsView>,
    ) {
        let config = self.services.settings.load();
        self.change(|state, now| {
            let figures = state.latency.figures(config.demotion.window.0, now);
            let own = Vitals { p99: figures.p99, calls: figures.calls, failures: figures.failures };
            let gpu_use = state.gpu_reading().and_then(|reading| reading.usage).or(gpu_use);
            state.demotion.check(&[own, reported], gpu_use, &config.demotion.policy());
            state.metrics = view;
        });
    }

    pub(crate) fn review_batch(&self, length: Duration, largest: usize) {
        let policy = self.services.settings.load().batching.policy(largest);
        self.change(|state, _| {
            let headroom = state.gpu_reading().map(|reading| 1.0 - reading.memory);
            state.batch.review(length, headroom, &policy);
        });
    }

    /// A verdict must not outlast the monitor that alone could lift it.
    pub(crate) fn drop_unwatched(&self, health: bool, gpu: bool, vitals: bool, batch: bool) {
        self.change(|state, _| {
            if !health && std::mem::take(&mut state.failed_probes) > 0 {
                state.is_down = false;
                state.is_well = None;
            }
            if !gpu {
                (state.isolation, state.gpu) = Default::default();
            }
            if !vitals {
                (state.demotion, state.metrics) = Default::default();
            }
            if !batch {
                state.batch = Default::default();
            }
        });
    }
}

impl super::State {
    pub(super) fn gpu_reading(&self) -> Option<GpuReading> {
        self.gpu.as_ref()?.as_ref().ok().copied()
    }
}
