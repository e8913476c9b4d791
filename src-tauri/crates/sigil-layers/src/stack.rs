//! The layers round a call, in order. Capabilities, model routes and MCP servers all go through here.
//!
//! By now the connection has been let in, the caller's rights have been checked, and so has the body.
//!
//! 1. The **cache** comes first, so that a hit takes no slot and costs no tokens.
//! 2. The **source** asks its breaker, waits for room, and answers.
//! 3. The **fallback** answers if the source has failed.
//! 4. The **guard** reads whichever of them answered.
//! 5. The **cache** keeps what the guard let through, unless it was the fallback's.

use std::sync::Arc;

use axum::response::Response;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::AuditSubject;
use sigil_base::fallback::Fallback;

use crate::cache::{CacheQuery, CacheWriter, Lookup};
use crate::{CallContext, fallback};

/// One call to whatever the layers stand round.
pub trait Source: Send + Sync + Sized {
    fn context(&self) -> &Arc<CallContext>;

    /// The capability, the pool or the server, for the audit log.
    fn subject(&self) -> AuditSubject;

    /// `None` if its answers are not cached.
    fn cache_query(&self) -> impl Future<Output = ApiResult<Option<CacheQuery>>> + Send {
        std::future::ready(Ok(None))
    }

    /// Made at most once.
    fn call(&mut self) -> impl Future<Output = SourceResult> + Send;

    fn fallback(&self) -> Option<&Fallback> {
        None
    }

    /// Only for a source that has a fallback.
    fn call_fallback(&self, _to: &Fallback) -> impl Future<Output = ApiResult<Response>> + Send {
        std::future::ready(Err(ErrorCode::Unsupported.says("It has no fallback.")))
    }

    /// Gives the answer, or a refusal in its place.
    fn guard(&self, response: Response) -> impl Future<Output = Response> + Send {
        std::future::ready(response)
    }

    /// The caller has had a stale answer. A source that is cached runs [`refresh`] in the background.
    fn spawn_refresh(self, _writer: CacheWriter) {}
}

/// How a source's call went, with what its caller would be sent.
pub enum SourceResult {
    Answered(Response),
    /// By us, for something that a fallback would not mend, such as a missing grant or a spent cap.
    Refused(Response),
    Failed(Response),
}

pub async fn serve(mut source: impl Source) -> ApiResult<Response> {
    Ok(match look_up(&source).await? {
        Lookup::Hit { response, refresh } => {
            if let Some(writer) = refresh {
                source.spawn_refresh(writer);
            }
            response
        }
        Lookup::Miss(writer) => answer(&mut source, writer).await,
    })
}

/// The first half of [`serve`], for a call that may then be answered later.
pub async fn look_up(source: &impl Source) -> ApiResult<Lookup> {
    let Some(query) = source.cache_query().await? else { return Ok(Lookup::Miss(None)) };
    let context = source.context();
    let lookup = context.layers.cache.look_up(query);
    context.trace.looked_up(&lookup);
    Ok(lookup)
}

/// The second half of [`serve`].
pub async fn answer(source: &mut impl Source, writer: Option<CacheWriter>) -> Response {
    let outcome = source.call().await;
    let source = &*source;
    let to_cache = |response| match writer {
        Some(writer) => writer.pass(source.context(), response),
        None => response,
    };
    match outcome {
        SourceResult::Answered(response) => {
            fallback::note_success(source);
            to_cache(source.guard(response).await)
        }
        SourceResult::Refused(response) => to_cache(response),
        SourceResult::Failed(failure) => {
            // The cache keeps no failure, but counts it against the source's health.
            let response = Box::pin(fallback::fall_back(source, to_cache(failure))).await;
            source.guard(response).await
        }
    }
}

/// Fetches a fresh answer for the cache. Nobody waits for it, so it has no fallback.
pub async fn refresh(mut source: impl Source, writer: CacheWriter) {
    let response = match source.call().await {
        SourceResult::Answered(response) => source.guard(response).await,
        SourceResult::Refused(response) | SourceResult::Failed(response) => response,
    };
    let context = source.context().clone();
    drop(source);
    writer.absorb(&context, context.trace.answered(response)).await;
}

#[cfg(test)]
mod tests;
