//! Layer 5: what answers when nothing above could, and how that is made plain.

use std::collections::HashMap;
use std::time::Instant;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderName, HeaderValue, StatusCode};
use parking_lot::Mutex;
use serde_json::Value;
use sigil_core::{AgentName, BreakerState, CapabilityId};

use crate::audit::Audit;
use crate::clock::Clock;
use crate::config::{Settings, check_name};
use crate::error::{ApiResult, ERROR_HEADER};
use crate::traffic::Tracer;
use crate::wire::{FallbackSettings, Rule};

pub(crate) const DEGRADED_HEADER: HeaderName = HeaderName::from_static("x-sigil-degraded");
const ANSWER_BYTES: usize = 64 << 10;

pub(crate) enum Fallback<'a> {
    Capability(CapabilityId),
    Pool(String),
    Answer(StatusCode, &'a Value),
}

impl<'a> Fallback<'a> {
    fn name(&self) -> Option<&str> {
        match self {
            Self::Capability(id) => Some(id.as_str()),
            Self::Pool(pool) => Some(pool),
            Self::Answer(..) => None,
        }
    }

    /// A capability's short name is `author`'s.
    pub fn read(settings: &'a FallbackSettings, author: &AgentName) -> Result<Self, String> {
        let FallbackSettings { capability, pool, answer, status } = settings;
        match (capability, pool, answer, status) {
            (Some(name), None, None, None) => CapabilityId::resolve(name, author)
                .map(Self::Capability)
                .map_err(|error| error.to_string().trim_end_matches('.').to_owned()),
            (None, Some(pool), None, None) => check_name(pool).map(|()| Self::Pool(pool.clone())),
            (None, None, Some(answer), _) if answer.to_string().len() > ANSWER_BYTES => {
                Err(format!("the answer is over {} kB", ANSWER_BYTES >> 10))
            }
            (None, None, Some(answer), status) => match StatusCode::from_u16(status.unwrap_or(200))
            {
                Ok(status) if matches!(status.as_u16(), 200..=203 | 400..=599) => {
                    Ok(Self::Answer(status, answer))
                }
                _ => Err("the status must be 200 to 203, or 400 to 599".into()),
            },
            _ => {
                Err("give one of `capability`, `pool` and `answer`; `status` goes with `answer`"
                    .into())
            }
        }
    }
}

/// Which targets are leaning on their fallback.
pub(crate) struct Fallbacks {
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
    pub fn label(
        &self,
        fallback: &Fallback,
        answer: ApiResult<Response>,
        target: &str,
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
        let mut in_use = self.in_use.lock();
        in_use.insert(target.to_owned(), self.clock.now());
        self.audit.report(Rule::Fallback, target, BreakerState::Open, || {
            format!("{target} ended in {first}, and has fallen back to {words}.")
        });
        // In a chain, the last link is what answered.
        response.headers_mut().entry(DEGRADED_HEADER).or_insert(HeaderValue::from_static(kind));
        Some(response)
    }

    /// One that fails now and then stays tripped, and does not fill the log with each turn.
    pub fn note_success(&self, target: &str) {
        let (mut in_use, calm) = (self.in_use.lock(), self.settings.load().breaker.open_for.0);
        if in_use.get(target).is_some_and(|used| self.clock.now() - *used >= calm) {
            in_use.remove(target);
            self.audit.report(Rule::Fallback, target, BreakerState::Closed, || {
                format!("{target} answers again, without its fallback.")
            });
        }
    }

    /// For the housekeeper, since a target may never be called again.
    pub fn tidy(&self) {
        let (mut in_use, longest) =
            (self.in_use.lock(), self.settings.load().breaker.max_open_for.0);
        in_use.retain(|_, used| self.clock.now() - *used < longest);
        self.audit.forget(
            Rule::Fallback,
            |target| !in_use.contains_key(target),
            "has not needed its fallback for a while",
        );
    }
}

pub(crate) fn plain_answer(status: StatusCode, answer: &Value) -> Response {
    match answer {
        Value::String(text) => (status, text.clone()).into_response(),
        json => (status, Json(json)).into_response(),
    }
}
