//! Reads request bodies within limits of size and time, and keeps heavy work on them off the threads
//! that serve requests.

mod encoding;
mod held;
mod observe;

use std::io::Read;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http_body::Body as _;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::megabytes;
use tokio::sync::Semaphore;

use crate::clock::Clock;
use crate::config::Config;
pub use encoding::Encoding;
pub use held::{BodyBudget, Room};
pub use observe::{BodyObserver, observe};

/// About what parsing this many bytes costs.
const HEAVY: u64 = 64 << 10;
/// Parsed JSON takes many times the memory of its text, so few are parsed at once.
static HEAVY_TURNS: Semaphore = Semaphore::const_new(2);

#[derive(Clone, Copy)]
pub struct BodyLimit {
    bytes: u64,
    /// Where the limit comes from, for the refusal.
    origin: &'static str,
    stall: Duration,
}

impl BodyLimit {
    pub fn of(config: &Config) -> Self {
        Self {
            bytes: config.limits.body_mb.megabytes(),
            origin: "limits.body_mb",
            stall: config.limits.stall.0,
        }
    }

    pub fn at_most(self, bytes: u64, origin: &'static str) -> Self {
        if bytes < self.bytes { Self { bytes, origin, ..self } } else { self }
    }

    /// Refuses at once, reading nothing, when the stated length is too great.
    pub fn apply(self, body: Body) -> ApiResult<Limited<Body>> {
        if body.size_hint().lower() > self.bytes {
            return Err(self.exceeded());
        }
        Ok(Limited::new(body, usize::try_from(self.bytes).unwrap_or(usize::MAX)))
    }

    pub async fn read(self, body: Body, budget: &BodyBudget, clock: &Clock) -> ApiResult<Bytes> {
        let mut body = self.apply(body)?;
        let mut held = budget.begin(body.size_hint().lower());
        loop {
            let frame = tokio::select! {
                biased;
                frame = body.frame() => frame.transpose().map_err(|error| self.explain(&*error))?,
                () = clock.sleep_until(clock.now() + self.stall) => {
                    return Err(ErrorCode::BodyTimeout.says("The request's body stopped arriving (limits.stall). Send it again."));
                }
            };
            let Some(frame) = frame else { return Ok(Bytes::from_owner(held)) };
            budget.extend(&mut held, frame.data_ref().map_or(&[], |data| data))?;
            // Asking for the end would cost a timer and another turn of the event loop.
            if body.is_end_stream() {
                return Ok(Bytes::from_owner(held));
            }
        }
    }

    /// Reads what a decoder makes of a body. It blocks.
    pub fn read_decoded(self, mut decoder: impl Read, budget: &BodyBudget) -> ApiResult<Bytes> {
        let (mut held, mut buffer) = (budget.begin(0), vec![0; 64 << 10]);
        loop {
            let length = decoder.read(&mut buffer).map_err(|error| {
                ErrorCode::InvalidRequest.says(format!(
                    "The body does not match its Content-Encoding: {error}. Mend one of them."
                ))
            })?;
            if length == 0 {
                return Ok(Bytes::from_owner(held));
            }
            if (held.as_ref().len() + length) as u64 > self.bytes {
                return Err(self.exceeded());
            }
            budget.extend(&mut held, &buffer[..length])?;
        }
    }

    /// Why a body that [`BodyLimit::apply`] gave has failed.
    pub fn explain(self, error: &(dyn std::error::Error + 'static)) -> ApiError {
        if error.is::<LengthLimitError>() {
            return self.exceeded();
        }
        ErrorCode::InvalidRequest
            .says(format!("The request's body broke off: {error}. Send it again."))
    }

    fn exceeded(self) -> ApiError {
        let limit = megabytes(self.bytes);
        let origin = self.origin;
        ErrorCode::TooLarge
            .says(format!("The request's body is over {limit}, the limit ({origin}). Send less."))
    }
}

/// A body for the sandbox, or for an outbound request.
pub fn whole_body(bytes: Bytes) -> sigil_sandbox::Body {
    Full::new(bytes).map_err(|never| match never {}).boxed_unsync()
}

pub fn boxed(body: Body) -> sigil_sandbox::Body {
    body.map_err(Into::into).boxed_unsync()
}

/// Runs work that costs about as much as parsing `weight` bytes.
pub async fn offload<T: Send + 'static>(
    weight: u64,
    work: impl FnOnce() -> ApiResult<T> + Send + 'static,
) -> ApiResult<T> {
    if weight <= HEAVY {
        return work();
    }
    let turn = HEAVY_TURNS.acquire().await;
    tokio::task::spawn_blocking(move || {
        // The work cannot be cancelled, so it keeps its turn even if its caller has gone.
        let _turn = turn;
        work()
    })
    .await?
}

/// Reads a response that has to be held whole. `purpose` completes "the most that…".
pub async fn collect(body: Body, limit: usize, purpose: &str) -> ApiResult<Bytes> {
    let error = match Limited::new(body, limit).collect().await {
        Ok(collected) => return Ok(collected.to_bytes()),
        Err(error) => error,
    };
    if error.is::<LengthLimitError>() {
        let limit = megabytes(limit as u64);
        return Err(ErrorCode::TooLarge
            .says(format!("The answer is over {limit}, the most that {purpose}.")));
    }
    Err(read_error(&*error))
}

pub fn read_error(error: &(dyn std::error::Error + 'static)) -> ApiError {
    let mut causes = std::iter::successors(Some(error), |&error| error.source());
    let ours = causes.find_map(|cause| cause.downcast_ref::<ApiError>()).cloned();
    ours.unwrap_or_else(|| {
        ErrorCode::CapabilityError.says(format!("The answer broke off: {error}."))
    })
}
