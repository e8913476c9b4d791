//! Why an upstream did not answer, and what the caller is told when none did.

use std::sync::Arc;
use std::time::Duration;

use axum::response::Response;
use http::header::CACHE_CONTROL;
use http::{HeaderValue, StatusCode};
use sigil_api::error::{ApiError, ErrorCode, whole_seconds};
use sigil_api::wire::{Layer, StepKind};
use sigil_layers::CallContext;
use sigil_layers::traffic::Step;
use sigil_llm::{Format, Quirks, Verdict, refusal};

use crate::error::UpstreamError;
use crate::upstream::Unavailable;

/// So that a pool of many does not make an error of pages.
const MOST_NAMED: usize = 8;

pub(super) struct AttemptError {
    pub kind: Kind,
    /// Follows the upstream's name and a colon.
    pub why: String,
    /// Trying again will not help until the owner has done something.
    pub needs_owner: bool,
}

pub(super) enum Kind {
    /// With its answer, if that is fit to pass on.
    Failed(Option<Box<Response>>),
    TimedOut,
    /// It has no such model or call.
    Declined(Box<Response>, Verdict),
    /// It has refused something optional in a translated call, and may take the call without that.
    Quirk(Quirks),
    Untranslatable,
    /// No other upstream is tried.
    Final(Box<Refusal>),
    Resting(Duration),
    Out(Option<Duration>),
    Capped(Duration),
    QueueFull,
    QueueTimeout,
}

pub(super) struct Refusal {
    pub error: ApiError,
    pub status: StatusCode,
    /// No upstream could answer, through no fault or cap of the caller's.
    pub is_the_pools: bool,
    /// Trying again will not help for now.
    pub is_final: bool,
}

/// Marks the response of a final [`Refusal`]. The layers and the trace see its plain form, and its
/// client's comes last.
#[derive(Clone)]
pub(super) struct FinalError(pub ApiError);

#[derive(Default)]
pub(super) struct AttemptErrors(Vec<(Arc<str>, AttemptError)>);

impl AttemptError {
    pub fn step(&self, upstream: &str) -> Step {
        let kind = match self.kind {
            Kind::Failed(_) | Kind::TimedOut | Kind::Declined(..) => StepKind::Attempt,
            Kind::Quirk(..) | Kind::Final(_) => StepKind::Attempt,
            Kind::Untranslatable => StepKind::Translation,
            Kind::Resting(_) => StepKind::RateLimit,
            Kind::Capped(_) => StepKind::Cap,
            Kind::Out(_) => StepKind::Breaker,
            Kind::QueueFull | Kind::QueueTimeout => StepKind::Queue,
        };
        Step::failed(kind, Some(upstream), &format!("{upstream}: {}.", self.why))
    }

    pub fn new(kind: Kind, why: String) -> Self {
        let needs_owner =
            matches!(kind, Kind::Capped(_) | Kind::Declined(..) | Kind::Untranslatable);
        Self { kind, why, needs_owner }
    }

    pub fn failed(why: impl ToString) -> Self {
        Self::new(Kind::Failed(None), why.to_string())
    }

    pub fn crowded(why: &str) -> Self {
        Self::new(Kind::QueueFull, why.to_owned())
    }

    pub fn waited(span: Duration) -> Self {
        let why = format!(
            "the call waited {} in its queue (inference.queue_timeout)",
            humantime::format_duration(span)
        );
        Self::new(Kind::QueueTimeout, why)
    }

    pub fn unavailable(availability: Unavailable) -> Self {
        let (kind, why) = match availability {
            Unavailable::Out { why, wait, needs_owner } => {
                return Self { kind: Kind::Out(wait), why, needs_owner };
            }
            Unavailable::Resting(wait) => (
                Kind::Resting(wait),
                format!("it is rate-limiting this model for {} s more", whole_seconds(wait)),
            ),
            Unavailable::Capped { why, wait } => (Kind::Capped(wait), why),
        };
        Self::new(kind, why)
    }

    /// It says only that another form of the call does not suit the upstream either.
    fn is_dead_end(&self) -> bool {
        matches!(self.kind, Kind::Declined(_, Verdict::NoEndpoint))
    }
}

impl From<UpstreamError> for AttemptError {
    fn from(error: UpstreamError) -> Self {
        Self { needs_owner: error.needs_owner(), ..Self::failed(error) }
    }
}

/// Our own trouble, such as a full budget for bodies, is no upstream's failure.
impl From<ApiError> for AttemptError {
    fn from(error: ApiError) -> Self {
        let why = error.error.trim_end_matches('.').to_owned();
        Self::new(Kind::Final(Box::new(error.into())), why)
    }
}

impl AttemptErrors {
    pub fn add(&mut self, upstream: Arc<str>, failure: AttemptError) {
        if !failure.is_dead_end() || self.0.iter().all(|(name, _)| *name != upstream) {
            self.0.push((upstream, failure));
        }
    }

    /// Whether each upstream that was asked, if any was, said that it has no such model.
    pub fn all_lack_the_model(&self) -> bool {
        self.0.iter().all(|(_, failure)| match &failure.kind {
            Kind::Declined(response, verdict) => {
                *verdict == Verdict::NoModel || response.status() == StatusCode::NOT_FOUND
            }
            _ => false,
        })
    }

    /// Each upstream's reason, and then the `note`, which may be empty.
    pub fn sentence(&self, pool: &str, note: &str) -> String {
        let named = self.0.iter().take(MOST_NAMED);
        let named: String =
            named.map(|(name, failure)| format!("{name}: {}. ", failure.why)).collect();
        format!("No upstream of the pool {pool} could answer. {named}{note}").trim_end().to_owned()
    }

    /// A real failure says most. A 404 is passed on only if all agree, since a client would give up
    /// on a model that is merely down.
    pub fn conclude(
        mut self,
        context: &CallContext,
        pool: &str,
        note: &str,
    ) -> Result<Response, Refusal> {
        let sentence = self.sentence(pool, note);
        let wait = self.0.iter().filter_map(|(_, failure)| match failure.kind {
            Kind::Resting(wait) | Kind::Out(Some(wait)) | Kind::Capped(wait) => Some(wait),
            Kind::QueueFull | Kind::QueueTimeout => Some(Duration::from_secs(1)),
            _ => None,
        });
        let wait = wait.min();
        let is_final = self.0.iter().all(|(_, failure)| failure.needs_owner);
        self.0.sort_by_key(|(_, failure)| match failure.kind {
            _ if failure.is_dead_end() => 0,
            Kind::Untranslatable => 1,
            Kind::Declined(..) => 2,
            Kind::Capped(_) => 3,
            Kind::Resting(_) => 4,
            Kind::Out(_) => 5,
            Kind::QueueFull | Kind::QueueTimeout => 6,
            Kind::Failed(_) | Kind::TimedOut | Kind::Quirk(..) | Kind::Final(_) => 7,
        });
        let (upstream, kind) = self
            .0
            .pop()
            .map_or((Arc::default(), Kind::Out(None)), |(name, failure)| (name, failure.kind));
        let is_rate_limited = matches!(kind, Kind::Resting(_));
        let code = match kind {
            // Passed on, an error under 200 would be taken for an answer.
            Kind::Declined(response, verdict)
                if response.status().is_success()
                    && !matches!(verdict, Verdict::CallersMistake | Verdict::ContextOverflow) =>
            {
                ErrorCode::UpstreamFailed
            }
            Kind::Failed(Some(mut response)) | Kind::Declined(mut response, _) => {
                response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
                context.trace.answered_by(&upstream);
                return Ok(*response);
            }
            Kind::Untranslatable => {
                let advice =
                    "Leave that out, or ask the owner for an upstream of the call's own API.";
                return Err(ErrorCode::Unsupported.says(format!("{sentence} {advice}")).into());
            }
            Kind::Failed(None) | Kind::Quirk(..) | Kind::Final(_) => ErrorCode::UpstreamFailed,
            Kind::TimedOut => ErrorCode::Timeout,
            Kind::Resting(_) | Kind::Out(_) => ErrorCode::BreakerOpen,
            Kind::Capped(_) => ErrorCode::QuotaExceeded,
            Kind::QueueFull => ErrorCode::QueueFull,
            Kind::QueueTimeout => ErrorCode::QueueTimeout,
        };
        let wait = wait.filter(|_| !matches!(code, ErrorCode::UpstreamFailed | ErrorCode::Timeout));
        let advice = match wait {
            Some(wait) => format!("Try again in {} s.", whole_seconds(wait)),
            None => {
                "The owner can look into it in the window, or with `sigil upstream list`.".into()
            }
        };
        let error = code.says(format!("{sentence} {advice}")).in_layer(Layer::Inference);
        let status = if is_rate_limited { StatusCode::TOO_MANY_REQUESTS } else { code.status() };
        Err(Refusal {
            error: wait.into_iter().fold(error, ApiError::retry_in),
            status,
            is_the_pools: true,
            is_final,
        })
    }
}

impl Refusal {
    pub fn response(&self, context: &CallContext, dialect: Format) -> Response {
        context.trace.note_error(&self.error);
        let mut response = refusal(&self.error, self.status, dialect);
        if self.is_final {
            response.extensions_mut().insert(FinalError(self.error.clone()));
        }
        response
    }
}

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Self {
        let is_final = error.code == ErrorCode::QuotaExceeded;
        Self { status: error.code.status(), error, is_the_pools: false, is_final }
    }
}
