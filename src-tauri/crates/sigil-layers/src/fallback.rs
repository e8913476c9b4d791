//! Layer 5: what answers when the source could not, and how that is made plain.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderName, HeaderValue, StatusCode};
use parking_lot::Mutex;
use serde_json::Value;
use sigil_api::error::{ApiResult, ERROR_HEADER, ErrorCode};
use sigil_api::wire::{AuditSubject, Layer, Rule};
use sigil_base::audit::Audit;
use sigil_base::body::collect;
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_base::fallback::Fallback;
use sigil_core::BreakerState;

use crate::stack::Source;
use crate::traffic::Tracer;

pub const DEGRADED_HEADER: HeaderName = HeaderName::from_static("x-sigil-degraded");
/// Of the source's own answer, which is held in case the fallback fails too.
const FAILURE_BYTES: usize = 1 << 20;
/// For the rest of it.
const FAILURE_WAIT: Duration = Duration::from_secs(1);

/// Gives the fallback's answer. If there is none, or it fails too, the first failure stands.
pub(crate) async fn fall_back(source: &impl Source, failure: Response) -> Response {
    let Some(fallback) = source.fallback() else { return failure };
    let context = source.context();
    let subject = source.subject();
    // Reading it to its end, or dropping it, frees its slot, which the fallback may need.
    let (head, body) = failure.into_parts();
    let wait = if matches!(fallback, Fallback::Answer(..)) { Duration::ZERO } else { FAILURE_WAIT };
    let body = context.layers.clock.within(wait, collect(body, FAILURE_BYTES, "is kept")).await;

    let answer = source.call_fallback(fallback).await;
    let fallbacks = &context.layers.fallbacks;
    match (fallbacks.label(fallback, answer, &subject, head.status, &context.trace), body) {
        (Some(answer), _) => answer,
        (None, Some(Ok(body))) => Response::from_parts(head, body.into()),
        (None, _) => {
            let status = head.status;
            let sentence = format!(
                "{subject} answered {status}, and its fallback failed too. Its log has more."
            );
            ErrorCode::CapabilityError.says(sentence).in_layer(Layer::Degradation).into_response()
        }
    }
}

pub(crate) fn note_success(source: &impl Source) {
    let fallbacks = &source.context().layers.fallbacks;
    if source.fallback().is_some() && !fallbacks.in_use.lock().is_empty() {
        fallbacks.note_success(&source.subject());
    }
}

/// Which targets are leaning on their fallback.
pub struct Fallbacks {
    settings: Settings,
    clock: Clock,
    audit: Audit,
    /// When each last needed it.
    in_use: Mutex<HashMap<String, Instant>>,
}

impl Fallbacks {
    pub fn new(settings: Settings, clock: Clock, audit: Audit) -> Self {
        Self { settings, clock, audit, in_use: Mutex::default() }
    }

    /// `None` if the fallback has failed too, and the first failure should stand. The log gets only that
    /// one's status, since its words may quote the request.
    fn label(
        &self,
        fallback: &Fallback,
        answer: ApiResult<Response>,
        target: &AuditSubject,
        first: StatusCode,
        trace: &Tracer,
    ) -> Option<Response> {
        let refusal = answer.as_ref().err().map(|error| error.error.clone());
        let mut response = answer.into_response();
        let status = response.status();
        let is_error = status.is_server_error() || response.headers().contains_key(ERROR_HEADER);
        let (kind, words, has_failed) = match fallback {
            Fallback::Capability(id) => ("capability", format!("the capability {id}"), is_error),
            // Its 404 for the model would tell a client to give up on one that is merely down.
            Fallback::Pool(pool) => ("pool", format!("the pool {pool}"), !status.is_success()),
            Fallback::Answer(..) => ("answer", "its fixed answer".to_owned(), false),
        };
        let problem =
            has_failed.then(|| refusal.unwrap_or_else(|| format!("It answered {status}.")));
        trace.fell_back(&words, fallback.name(), problem.as_deref());
        if has_failed {
            self.audit.note(Rule::Fallback, target, || {
                format!("{target} could not fall back to {words}, which answered {status}.")
            });
            return None;
        }
        if !matches!(fallback, Fallback::Pool(_)) {
            // An upstream whose error this was is no longer the one that answers.
            trace.edit(|it| it.upstream = None);
        }
        let mut in_use = self.in_use.lock();
        in_use.insert(target.to_string(), self.clock.now());
        self.audit.report(Rule::Fallback, target, BreakerState::Open, || {
            format!("{target} ended in {first}, and has fallen back to {words}.")
        });
        // In a chain, the last link is what answered.
        response.headers_mut().entry(DEGRADED_HEADER).or_insert(HeaderValue::from_static(kind));
        Some(response)
    }

    /// One that fails now and then stays tripped, and does not fill the log with each turn.
    fn note_success(&self, target: &AuditSubject) {
        let mut in_use = self.in_use.lock();
        let calm = self.settings.load().breaker.open_for.0;
        let name = target.to_string();
        if in_use.get(&name).is_some_and(|used| self.clock.now() - *used >= calm) {
            in_use.remove(&name);
            self.audit.report(Rule::Fallback, target, BreakerState::Closed, || {
                format!("{target} answers again, without its fallback.")
            });
        }
    }

    /// For the housekeeper, since a target may never be called again.
    pub fn prune(&self) {
        let mut in_use = self.in_use.lock();
        let longest = self.settings.load().breaker.max_open_for.0;
        in_use.retain(|_, used| self.clock.now() - *used < longest);
        self.audit.forget(
            Rule::Fallback,
            |target| !in_use.contains_key(target),
            "has not needed its fallback for a while",
        );
    }
}

pub fn plain_answer(status: StatusCode, answer: &Value) -> Response {
    match answer {
        Value::String(text) => (status, text.clone()).into_response(),
        json => (status, Json(json)).into_response(),
    }
}
