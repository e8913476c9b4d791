//! The record of one call. Its names are shared with whatever they name, so a copy allocates nothing.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::wire::{CallKind, CallOutcome, StepKind, TrafficCall, TrafficQuery, Trigger};
use sigil_base::clock::milliseconds;
use sigil_core::{AgentName, CapabilityId, Timestamp};

use super::bodies::Bodies;
use super::masking::Mask;
use super::step::TimedStep;

/// As nginx logs a client that hung up before any answer.
const CANCELLED: u16 = 499;

#[derive(Clone)]
pub struct Trace {
    pub id: u64,
    /// That of the traffic when it was last filed.
    pub(super) revision: u64,
    /// It is from before a restart, and what its caller wrote in it has been masked for the owner.
    pub is_restored: bool,
    pub request_id: Arc<str>,
    pub at: Timestamp,
    pub kind: CallKind,
    pub agent: Option<AgentName>,
    pub trigger: Option<Trigger>,
    pub method: Method,
    pub path: Option<Arc<str>>,
    pub capability: Option<CapabilityId>,
    pub version: Option<u32>,
    /// `None` if no code ran.
    pub cold: Option<bool>,
    pub model: Option<Arc<str>>,
    pub pool: Option<Arc<str>>,
    pub upstream: Option<Arc<str>>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` if there was no answer.
    pub status: Option<StatusCode>,
    /// Until the head of the answer.
    pub took: Duration,
    /// Until it was filed.
    pub lasted: Duration,
    /// The latest of our own errors that it met.
    pub error: Option<Arc<ApiError>>,
    /// It stood in for a route, with a capability that its caller may not know of.
    pub is_hidden_from_caller: bool,
    pub is_degraded: bool,
    pub broke_off: bool,
    pub steps: Vec<TimedStep>,
    pub steps_left_out: u32,
    pub bodies: Option<Arc<Bodies>>,
}

/// Each is bounded by itself. Good calls then cannot push a failure out, and nor can the flood of
/// refusals from the breaker that it opened.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Category {
    Good,
    TurnedAway,
    Failed,
}

impl Trace {
    pub(super) fn new(kind: CallKind, request_id: Arc<str>, method: Method) -> Self {
        Self {
            id: 0,
            revision: 0,
            is_restored: false,
            request_id,
            at: Timestamp(0),
            kind,
            agent: None,
            trigger: None,
            method,
            path: None,
            capability: None,
            version: None,
            cold: None,
            model: None,
            pool: None,
            upstream: None,
            input_tokens: 0,
            output_tokens: 0,
            status: None,
            took: Duration::ZERO,
            lasted: Duration::ZERO,
            error: None,
            is_hidden_from_caller: false,
            is_degraded: false,
            broke_off: false,
            steps: Vec::new(),
            steps_left_out: 0,
            bodies: None,
        }
    }

    pub fn status(&self) -> u16 {
        self.status.map_or(CANCELLED, |status| status.as_u16())
    }

    pub fn code(&self) -> Option<ErrorCode> {
        self.error.as_ref().map(|error| error.code)
    }

    pub fn outcome(&self) -> CallOutcome {
        match self.status {
            None => CallOutcome::Cancelled,
            Some(_) if self.broke_off => CallOutcome::Failed,
            Some(status) if status.is_server_error() => CallOutcome::Failed,
            Some(_) if self.is_degraded => CallOutcome::Degraded,
            Some(status) if status.is_client_error() => CallOutcome::Rejected,
            Some(_) if self.has_step(StepKind::ToolError) => CallOutcome::Rejected,
            Some(_) => CallOutcome::Ok,
        }
    }

    /// In a word or two. A code alone can mislead, since clients know only a few.
    fn problem(&self) -> Option<String> {
        let is_model = self.kind == CallKind::Model;
        Some(match (self.outcome(), self.code()) {
            (CallOutcome::Ok, _) => return None,
            (outcome @ (CallOutcome::Degraded | CallOutcome::Cancelled), _) => words(outcome),
            (_, Some(ErrorCode::Timeout)) if self.has_step(StepKind::HungUp) => "stalled".into(),
            _ if self.broke_off => "broke off".into(),
            _ if self.has_step(StepKind::ToolError) => "tool error".into(),
            (_, Some(ErrorCode::QuotaExceeded)) if is_model => "capped".into(),
            _ if is_model && self.status == Some(StatusCode::TOO_MANY_REQUESTS) => {
                "rate limited".into()
            }
            (_, Some(code)) => words(code),
            (outcome, None) => words(outcome),
        })
    }

    fn has_step(&self, kind: StepKind) -> bool {
        self.steps.iter().any(|step| step.kind() == kind)
    }

    pub(super) fn category(&self) -> Category {
        use ErrorCode::{BreakerOpen, Draining, QueueFull};
        match self.outcome() {
            CallOutcome::Ok => Category::Good,
            CallOutcome::Rejected | CallOutcome::Cancelled => Category::TurnedAway,
            _ if matches!(self.code(), Some(BreakerOpen | QueueFull | Draining)) => {
                Category::TurnedAway
            }
            _ if self.is_cached() => Category::TurnedAway,
            CallOutcome::Degraded | CallOutcome::Failed => Category::Failed,
        }
    }

    /// The totals leave out calls with no valid token, and those to a capability that is not there.
    pub(super) fn counts(&self) -> bool {
        self.agent.is_some() && (self.kind == CallKind::Model || self.version.is_some())
    }

    pub(super) fn is_cached(&self) -> bool {
        let first = self.steps.first().map(TimedStep::kind);
        matches!(first, Some(StepKind::CacheHit | StepKind::CacheStale))
    }

    pub fn fits(&self, query: &TrafficQuery) -> bool {
        let agent = self.agent.as_ref().map(AgentName::as_str);
        query.before.is_none_or(|id| self.id < id)
            && query.after.is_none_or(|id| self.id > id)
            && (query.failures != Some(true) || self.outcome() != CallOutcome::Ok)
            && query.kind.is_none_or(|kind| self.kind == kind)
            && query.agent.as_deref().is_none_or(|wanted| agent == Some(wanted))
            && query.request_id.as_deref().is_none_or(|id| *self.request_id == *id)
            && query.target.as_deref().is_none_or(|wanted| self.targets().any(|it| it == wanted))
            && query.q.as_deref().is_none_or(|text| self.has_words(text))
    }

    fn has_words(&self, text: &str) -> bool {
        let agent = self.agent.as_ref().map(AgentName::as_str);
        let names =
            [Some(&*self.request_id), agent, self.path.as_deref(), Some(self.method.as_str())];
        let names = self.targets().chain(names.into_iter().flatten()).map(str::to_lowercase);
        let steps = self.steps.iter().map(|step| words(step.kind()));
        let shown: Vec<_> =
            names.chain(steps).chain(self.problem()).chain(self.trigger.map(words)).collect();
        let is_shown = |word: &str| shown.iter().any(|it| it.contains(word));
        text.to_lowercase().split_whitespace().all(|word| {
            // A row spells `page in` with a hyphen.
            word.parse() == Ok(self.status())
                || is_shown(word)
                || is_shown(&word.replace(['-', '_'], " "))
        })
    }

    /// Every capability, model, pool and upstream that had a part in it.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let capability = self.capability.as_ref().map(CapabilityId::as_str);
        let own =
            [capability, self.model.as_deref(), self.pool.as_deref(), self.upstream.as_deref()];
        own.into_iter().flatten().chain(self.steps.iter().filter_map(TimedStep::target))
    }

    /// `mask` is for the parts that the caller chose.
    pub fn row(&self, mask: &Mask) -> TrafficCall {
        let mut decisions = Vec::new();
        for kind in self.steps.iter().map(TimedStep::kind) {
            if !decisions.contains(&kind) {
                decisions.push(kind);
            }
        }
        let owned = |name: &Option<Arc<str>>| name.as_deref().map(str::to_owned);
        TrafficCall {
            id: self.id,
            request_id: self.request_id.to_string(),
            at: self.at.0,
            kind: self.kind,
            agent: self.agent.as_ref().map(ToString::to_string),
            trigger: self.trigger,
            method: self.method.to_string(),
            path: self.path.as_deref().map(|path| mask.url_path(path)).unwrap_or_default(),
            capability: self.capability.as_ref().map(ToString::to_string),
            version: self.version,
            model: self.model.as_deref().map(|model| mask.secrets(model)),
            pool: owned(&self.pool),
            upstream: owned(&self.upstream),
            status: self.status(),
            outcome: self.outcome(),
            code: self.code(),
            problem: self.problem(),
            duration_ms: milliseconds(self.took),
            decisions,
        }
    }
}

/// The name that the API has for it, with spaces.
fn words(name: impl serde::Serialize) -> String {
    serde_json::json!(name).as_str().unwrap_or_default().replace('_', " ")
}
