//! Reads request bodies within a limit.

use axum::body::Body;
use bytes::Bytes;
use http_body::Body as _;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};

use crate::error::{ApiError, ApiResult, ErrorCode};
use crate::text::megabytes;

/// Work on more than this leaves the threads that serve requests.
const HEAVY_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) struct BodyLimit {
    pub bytes: u64,
    /// Where the limit comes from, for the refusal.
    pub origin: &'static str,
}

impl BodyLimit {
    pub fn of(config: &crate::config::Config) -> Self {
        Self { bytes: config.limits.body_mb.megabytes(), origin: "limits.body_mb" }
    }

    /// Refuses at once, reading nothing, when the stated length is too great.
    pub fn apply(self, body: Body) -> ApiResult<Limited<Body>> {
        if body.size_hint().lower() > self.bytes {
            return Err(self.exceeded());
        }
        Ok(Limited::new(body, usize::try_from(self.bytes).unwrap_or(usize::MAX)))
    }

    pub async fn read(self, body: Body) -> ApiResult<Bytes> {
        let collected = self.apply(body)?.collect().await;
        Ok(collected.map_err(|error| self.explain(&*error))?.to_bytes())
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
        let (limit, origin) = (megabytes(self.bytes), self.origin);
        ErrorCode::TooLarge
            .says(format!("The request's body is over {limit}, the limit ({origin}). Send less."))
    }
}

/// A body for the sandbox, or for an outbound request.
pub(crate) fn whole_body(bytes: Bytes) -> sigil_sandbox::Body {
    Full::new(bytes).map_err(|never| match never {}).boxed_unsync()
}

/// Runs work whose cost grows with `bytes`.
pub(crate) async fn weigh<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> ApiResult<T> + Send + 'static,
) -> ApiResult<T> {
    if bytes <= HEAVY_BYTES { work() } else { tokio::task::spawn_blocking(work).await? }
}
