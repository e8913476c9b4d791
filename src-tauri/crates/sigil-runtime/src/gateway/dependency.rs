//! `await deps[name](input)`.
//!
//! A dependency is a call like any other, with its own grants, input check, breaker and log. Only the
//! scheduler is left out: it runs in its parent's slot.

use axum::body::Body;
use bytes::Bytes;
use futures_util::StreamExt;
use http_body_util::BodyExt;
use sigil_sandbox::{BoxError, Returned};

use super::host::CallHost;
use super::{Target, execute, request, response};
use crate::capability::Requirement;
use crate::error::{ApiResult, ErrorCode};
use crate::json;
use crate::text::shorten;

const RESULT_BYTES: usize = 25 << 20;

pub(super) async fn call(parent: &CallHost, alias: &str, input: Bytes) -> ApiResult<Returned> {
    let origin = &parent.tenancy.origin;
    let (console, author) = (&origin.console, &parent.target.version);
    let requirement = author.manifest.dependencies(&author.id).find(|(key, _)| *key == alias);
    let (_, requirement) = requirement.ok_or_else(|| {
        ErrorCode::MissingDependency
            .says(format!("{} does not list that name in `requires`.", author.id))
    })?;
    let began = console.clock.now();
    let result = run(parent, requirement, input).await;
    origin.called(&requirement.id, began, result.as_ref().err());
    result
}

async fn run(parent: &CallHost, requirement: &Requirement, input: Bytes) -> ApiResult<Returned> {
    let origin = &parent.tenancy.origin;
    let (console, author) = (&origin.console, &parent.target.version);
    let limit = console.settings.load().limits.dependency_depth.get();
    if parent.target.depth >= limit {
        return Err(ErrorCode::DependencyTooDeep.says(format!(
            "{} is more than {limit} dependencies deep, the limit (limits.dependency_depth).",
            requirement.id
        )));
    }
    let (capability, version) = console.resolve(&author.id, requirement).await?;
    let exposed = parent.target.exposed || !capability.id.shares_agent_with(&author.id);
    if exposed {
        console.require_still_shared(author, &capability)?;
    }
    let (depth, scribe) =
        (parent.target.depth + 1, parent.target.scribe.for_dependency(version.clone()));
    let target = Target { capability, version, exposed, depth, scribe };
    let prepared = request::for_dependency(origin, &target.version, input).await?;
    let permit = console.breakers.admit(&target.version, &origin.caller)?;

    let answer = execute(&parent.tenancy, &target, prepared, permit).await?;
    let (head, body) = answer.response.into_parts();
    let bytes =
        response::collect(counted(parent, body), RESULT_BYTES, "a dependency can return").await?;
    if !head.status.is_success() {
        let text = target.scribe.mask(String::from_utf8_lossy(&bytes).into_owned());
        let sentence =
            format!("{} answered {}: {}", requirement.id, head.status, shorten(&text, 500));
        return Err(ErrorCode::CapabilityError.says(sentence));
    }
    let is_binary = head
        .headers
        .get(http::header::CONTENT_TYPE)
        .is_some_and(|it| it == "application/octet-stream");
    Ok(match str::from_utf8(&bytes) {
        Ok(_) if json::is_declared(&head.headers) => Returned::Json(bytes),
        Ok(text) if !is_binary => Returned::Text(text.to_owned()),
        _ => Returned::Bytes(bytes),
    })
}

/// What is gathered of an answer counts towards the memory of the capability that waits for it.
fn counted(parent: &CallHost, body: sigil_sandbox::Body) -> Body {
    let lease = &parent.tenancy.lease;
    let mut buffer = lease.slots.backend.buffer(&lease.id);
    Body::from_stream(body.into_data_stream().map(move |chunk| {
        let chunk = chunk?;
        if buffer.as_mut().is_none_or(|buffer| buffer.add(chunk.len())) {
            return Ok(chunk);
        }
        Err(BoxError::from(ErrorCode::MemoryLimit.says(
            "The answers of its dependencies would together pass local.memory_mb. Ask for fewer at once.",
        )))
    }))
}
