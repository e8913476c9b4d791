//! Passes a capability's response on, and tells its breaker how it went.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::Response;
use http::header::{HeaderMap, LOCATION};
use http_body::{Body as _, Frame, SizeHint};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use sigil_core::{CapabilityId, Outcome};
use sigil_sandbox::{Body, BoxError, Failure};

use super::Target;
use super::request::{BodyFault, HOST};
use crate::backend::InvokeError;
use crate::breakers::Permit;
use crate::error::{ApiError, ApiResult, ErrorCode};
use crate::headers::drop_reserved_headers;
use crate::text::megabytes;

pub(super) fn relay(
    mut response: Response<Body>,
    target: &Target,
    mut permit: Permit,
    body_fault: BodyFault,
) -> Response<Body> {
    drop_reserved_headers(response.headers_mut());
    relocate(response.headers_mut(), &target.version.id);
    let is_whole = response.body().size_hint().exact().is_some();
    if response.status().is_server_error() {
        permit.settle(
            Outcome::Failure,
            &format!("{} answered {}.", target.version.id, response.status()),
        );
    } else if is_whole || permit.is_probe() {
        // A stream is otherwise judged at its end, but nobody else gets through while a probe is out.
        permit.settle(Outcome::Success, "");
    }
    if is_whole {
        return response;
    }
    response.map(|body| Watched { body, target: target.clone(), permit, body_fault }.boxed_unsync())
}

/// Takes the name of a private fallback out of its answer. It stood in for `failed`, or for a route.
pub(super) fn conceal(
    mut response: axum::response::Response,
    fallback: &CapabilityId,
    failed: Option<&CapabilityId>,
) -> axum::response::Response {
    let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
    let path = location.and_then(|it| it.strip_prefix(&format!("/run/{fallback}/")));
    let base = failed.map(|failed| format!("/run/{failed}")).unwrap_or_default();
    if let Some(Ok(location)) = path.map(|path| format!("{base}/{path}").try_into()) {
        response.headers_mut().insert(LOCATION, location);
    }
    let unnamed = |error: axum::Error| {
        why_broken(&error).code.says("The fallback's answer broke off. Its author's log has more.")
    };
    response.map(|body| axum::body::Body::new(body.map_err(unnamed)))
}

/// Reads a response that has to be held whole. `purpose` completes "the most that…".
pub(crate) async fn collect(
    body: axum::body::Body,
    limit: usize,
    purpose: &str,
) -> ApiResult<Bytes> {
    let error = match Limited::new(body, limit).collect().await {
        Ok(collected) => return Ok(collected.to_bytes()),
        Err(error) => error,
    };
    if error.is::<LengthLimitError>() {
        let limit = megabytes(limit as u64);
        return Err(ErrorCode::TooLarge
            .says(format!("The answer is over {limit}, the most that {purpose}.")));
    }
    Err(why_broken(&*error))
}

pub(super) fn why_broken(error: &(dyn std::error::Error + 'static)) -> ApiError {
    let mut causes = std::iter::successors(Some(error), |&error| error.source());
    let ours = causes.find_map(|cause| cause.downcast_ref::<ApiError>()).cloned();
    ours.unwrap_or_else(|| {
        ErrorCode::CapabilityError.says(format!("The answer broke off: {error}."))
    })
}

/// A redirect to the host that only the capability knows is one to its own route on our port.
fn relocate(headers: &mut HeaderMap, id: &CapabilityId) {
    let location = headers.get(LOCATION).and_then(|value| value.to_str().ok());
    let path =
        location.and_then(|url| url.strip_prefix("http://")?.strip_prefix(HOST)?.strip_prefix('/'));
    if let Some(Ok(location)) = path.map(|path| format!("/run/{id}/{path}").try_into()) {
        headers.insert(LOCATION, location);
    }
}

struct Watched {
    body: Body,
    target: Target,
    permit: Permit,
    body_fault: BodyFault,
}

impl http_body::Body for Watched {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { body, target, permit, body_fault } = &mut *self;
        Poll::Ready(match ready!(Pin::new(body).poll_frame(context)) {
            Some(Ok(frame)) => Some(Ok(frame)),
            Some(Err(error)) => Some(Err(match (body_fault.get(), error.downcast::<Failure>()) {
                (Some(fault), _) => fault.clone().into(),
                (None, Ok(failure)) => target.fail(permit, &InvokeError::Failed(*failure)).into(),
                (None, Err(other)) => other,
            })),
            None => {
                permit.settle(Outcome::Success, "");
                None
            }
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
