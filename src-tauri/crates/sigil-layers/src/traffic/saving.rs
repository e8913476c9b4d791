//! What outlasts a restart: the totals, the series, and the calls that went wrong, without their bodies.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sigil_api::error::ApiError;
use sigil_api::wire::{CallKind, CallStep, Remedy, Totals, Trigger};
use sigil_base::history::{SavedCall, SavedTraffic};
use sigil_core::{AgentName, CapabilityId, Timestamp};

use super::step::{Step, TimedStep};
use super::trace::Category;
use super::{Mask, Trace, Traffic};

const SAVED: [Category; 2] = [Category::TurnedAway, Category::Failed];

/// It is stored as this JSON, as is [`StoredCall`].
#[derive(Serialize, Deserialize)]
struct StoredTotals {
    totals: Totals,
    since: i64,
    last_id: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredCall {
    request_id: Arc<str>,
    at: i64,
    kind: CallKind,
    agent: Option<String>,
    trigger: Option<Trigger>,
    method: String,
    path: Option<String>,
    capability: Option<CapabilityId>,
    version: Option<u32>,
    cold: Option<bool>,
    model: Option<String>,
    pool: Option<Arc<str>>,
    upstream: Option<Arc<str>>,
    tokens: (u64, u64),
    status: Option<u16>,
    took: Duration,
    lasted: Duration,
    error: Option<ApiError>,
    hidden_from_caller: bool,
    degraded: bool,
    broke_off: bool,
    steps: Vec<CallStep>,
    steps_left_out: u32,
}

impl Traffic {
    /// Before any call.
    pub fn restore(&self, saved: SavedTraffic) {
        let state = &mut *self.state.lock();
        if let Ok(StoredTotals { totals, since, last_id }) = serde_json::from_str(&saved.totals) {
            state.totals = totals;
            state.last_id = state.last_id.max(last_id);
            state.series.restore(Timestamp(since), &saved.buckets);
        }
        for SavedCall { id, json, .. } in saved.calls {
            if let Ok(call) = serde_json::from_str::<StoredCall>(&json) {
                self.insert(state, call.into_trace(id));
            }
        }
    }

    pub fn forget_before(&self, horizon: Timestamp) {
        let state = &mut *self.state.lock();
        for category in &mut state.by_category {
            while category.pop_front_if(|oldest| oldest.at < horizon).is_some() {
                state.revision += 1;
            }
        }
    }

    pub fn has_unsaved(&self) -> bool {
        let state = self.state.lock();
        state.revision > state.saved_revision
    }

    /// Also returns what to tell [`Traffic::mark_saved`].
    pub fn unsaved(&self, mask: &Mask) -> (SavedTraffic, u64) {
        let state = self.state.lock();
        let (revision, last_id) = (state.revision, state.last_id);
        let totals =
            StoredTotals { totals: state.totals, since: state.series.started_at().0, last_id };
        let kept = SAVED.map(|it| (it as u8, &state.by_category[it as usize]));
        let changed = kept.iter().flat_map(|(_, traces)| *traces);
        let changed: Vec<_> =
            changed.filter(|it| it.revision > state.saved_revision).cloned().collect();
        let oldest_kept =
            kept.map(|(it, traces)| (it, traces.front().map_or(last_id + 1, |it| it.id)));
        let buckets = state.series.changed_since(state.saved_revision);
        drop(state);

        let save = |trace: Trace| SavedCall {
            id: trace.id,
            category: trace.category() as u8,
            json: serde_json::to_string(&StoredCall::of(trace, mask)).unwrap_or_default(),
        };
        let saved = SavedTraffic {
            totals: serde_json::to_string(&totals).unwrap_or_default(),
            calls: changed.into_iter().map(save).collect(),
            oldest_kept: oldest_kept.into(),
            buckets,
        };
        (saved, revision)
    }

    pub fn mark_saved(&self, revision: u64) {
        self.state.lock().saved_revision = revision;
    }
}

impl StoredCall {
    fn of(trace: Trace, mask: &Mask) -> Self {
        let masked = |step: CallStep| CallStep { message: mask.escaped(&step.message), ..step };
        Self {
            request_id: trace.request_id,
            at: trace.at.0,
            kind: trace.kind,
            agent: trace.agent.map(|agent| agent.to_string()),
            trigger: trace.trigger,
            method: trace.method.to_string(),
            path: trace.path.map(|path| mask.url_path(&path)),
            capability: trace.capability,
            version: trace.version,
            cold: trace.cold,
            model: trace.model.map(|model| mask.secrets(&model)),
            pool: trace.pool,
            upstream: trace.upstream,
            tokens: (trace.input_tokens, trace.output_tokens),
            status: trace.status.map(|status| status.as_u16()),
            took: trace.took,
            lasted: trace.lasted,
            error: trace.error.map(|it| ApiError {
                error: mask.escaped(&it.error),
                remedy: it
                    .remedy
                    .clone()
                    .map(|it| Box::new(Remedy { words: mask.escaped(&it.words), ..*it })),
                ..(*it).clone()
            }),
            hidden_from_caller: trace.is_hidden_from_caller,
            degraded: trace.is_degraded,
            broke_off: trace.broke_off,
            steps: trace.steps.iter().map(TimedStep::view).map(masked).collect(),
            steps_left_out: trace.steps_left_out,
        }
    }

    fn into_trace(self, id: u64) -> Trace {
        let span = |millis: f64| Duration::from_micros((millis * 1000.0).round() as u64);
        let step = |it: CallStep| TimedStep {
            start: span(it.start_ms),
            took: it.duration_ms.map(span),
            step: match it.target.as_ref().and_then(|id| id.parse().ok()).zip(it.evicted) {
                Some((id, evicted)) => Step::PageIn { id, evicted: evicted.parse().ok() },
                None => Step::Told {
                    kind: it.kind,
                    target: it.target.map(Into::into),
                    failed: it.failed,
                    sentence: it.message.into(),
                },
            },
        };
        Trace {
            id,
            is_restored: true,
            at: Timestamp(self.at),
            agent: self.agent.and_then(|agent| AgentName::parse(&agent).ok()),
            trigger: self.trigger,
            path: self.path.map(Into::into),
            capability: self.capability,
            version: self.version,
            cold: self.cold,
            model: self.model.map(Into::into),
            pool: self.pool,
            upstream: self.upstream,
            input_tokens: self.tokens.0,
            output_tokens: self.tokens.1,
            status: self.status.and_then(|status| status.try_into().ok()),
            took: self.took,
            lasted: self.lasted,
            error: self.error.map(Arc::new),
            is_hidden_from_caller: self.hidden_from_caller,
            is_degraded: self.degraded,
            broke_off: self.broke_off,
            steps: self.steps.into_iter().map(step).collect(),
            steps_left_out: self.steps_left_out,
            ..Trace::new(self.kind, self.request_id, self.method.parse().unwrap_or_default())
        }
    }
}
