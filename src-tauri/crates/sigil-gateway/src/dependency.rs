//! `await deps[name](input)`.
//!
//! A dependency is a call like any other, with its own grants, input check, breaker and log. Only the
//! scheduler is left out: it runs in its parent's slot.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures_util::StreamExt;
use http_body_util::BodyExt;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::media::BodyKind;
use sigil_api::text::shorten;
use sigil_base::body::collect;
use sigil_base::capability::Requirement;
use sigil_sandbox::{BoxError, Returned};

use super::host::CallHost;
use super::{Call, request};

const RESULT_BYTES: usize = 25 << 20;

pub(super) async fn call(parent: &CallHost, alias: &str, input: Bytes) -> ApiResult<Returned> {
    let Call { gateway, version: author, .. } = &*parent.call;
    let requirement = author.manifest.dependencies(&author.id).find(|(key, _)| *key == alias);
    let (_, requirement) = requirement.ok_or_else(|| {
        ErrorCode::MissingDependency
            .says(format!("{} does not list that name in `requires`.", author.id))
    })?;
    let began = gateway.clock.now();
    let result = run(parent, requirement, input).await;
    parent.call.called(&requirement.id, began, result.as_ref().err());
    result
}

async fn run(parent: &CallHost, requirement: &Requirement, input: Bytes) -> ApiResult<Returned> {
    let Call { gateway, version: author, .. } = &*parent.call;
    let limit = gateway.settings.load().limits.dependency_depth.get();
    if parent.call.depth >= limit {
        return Err(ErrorCode::DependencyTooDeep.says(format!(
            "{} is more than {limit} dependencies deep, the limit (limits.dependency_depth).",
            requirement.id
        )));
    }
    let (capability, version) = gateway.resolve(&author.id, requirement).await?;
    let exposed = parent.call.exposed || !capability.id.shares_agent_with(&author.id);
    if exposed {
        gateway.require_still_shared(author, &capability)?;
    }
    let call = Arc::new(Call {
        gateway: gateway.clone(),
        context: parent.call.context.clone(),
        log_writer: parent.call.log_writer.for_dependency(version.clone()),
        capability,
        version,
        exposed,
        depth: parent.call.depth + 1,
        callers: parent.call.callers.iter().chain([author]).cloned().collect(),
    });
    call.check_callers()?;
    let prepared = request::for_dependency(&call, input).await?;
    let permit = gateway.breakers.admit(&call.version, call.context.sender())?;

    let answer = call.execute(&parent.lease, prepared, permit).await?;
    let (head, body) = answer.response.into_parts();
    let bytes = collect(counted(parent, body), RESULT_BYTES, "a dependency can return").await?;
    if !head.status.is_success() {
        let text = call.log_writer.mask(String::from_utf8_lossy(&bytes).into_owned());
        let sentence =
            format!("{} answered {}: {}", requirement.id, head.status, shorten(&text, 500));
        return Err(ErrorCode::CapabilityError.says(sentence));
    }
    let kind = BodyKind::of(&head.headers);
    Ok(match str::from_utf8(&bytes) {
        Ok(_) if kind == BodyKind::Json => Returned::Json(bytes),
        Ok(text) if kind != BodyKind::Bytes => Returned::Text(text.to_owned()),
        _ => Returned::Bytes(bytes),
    })
}

/// What is gathered of an answer counts towards the memory of the capability that waits for it.
fn counted(parent: &CallHost, body: sigil_sandbox::Body) -> Body {
    let lease = &parent.lease;
    let limit = parent.call.version.manifest.memory_bytes(&parent.call.gateway.settings.load());
    let mut buffer = lease.slots.backend().buffer(&lease.id, limit);
    Body::from_stream(body.into_data_stream().map(move |chunk| {
        let chunk = chunk?;
        if buffer.as_mut().is_none_or(|buffer| buffer.add(chunk.len())) {
            return Ok(chunk);
        }
        Err(BoxError::from(ErrorCode::MemoryLimit.says(
            "The answers of its dependencies would together pass its `memory_mb` (local.memory_mb). Ask for fewer at once.",
        )))
    }))
}
