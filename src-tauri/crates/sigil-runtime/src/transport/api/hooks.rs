use axum::Json;
use axum::extract::State;
use http::StatusCode;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;

use super::Shared;
use super::extract::{Name, Payload};
use crate::console::{Console, HOOK_KEY_PREFIX};

/// The key in a path under `/hook/`, and what follows it. A route of the owner's may have that path too.
pub(super) fn split_path<'a>(console: &Console, path: &'a str) -> Option<(&'a str, &'a str)> {
    let rest = path.strip_prefix("/hook/")?;
    let is_ours = rest.starts_with(HOOK_KEY_PREFIX) || !console.proxy.claims(path);
    is_ours.then(|| rest.split_at(rest.find('/').unwrap_or(rest.len())))
}

/// The capabilities that have a hook.
#[utoipa::path(get, path = "/_api/hooks", responses((status = 200, body = Items<Hook>)))]
pub(super) async fn hooks(State(console): Shared) -> Json<Items<Hook>> {
    Json(console.hooks().into())
}

/// Give a capability a URL that needs no token. It is shown only this once.
#[utoipa::path(post, path = "/_api/hooks", request_body = HookRequest, responses((status = 201, body = Hook)))]
pub(super) async fn add_hook(
    State(console): Shared,
    Payload(request): Payload<HookRequest>,
) -> ApiResult<(StatusCode, Json<Hook>)> {
    Ok((StatusCode::CREATED, Json(console.add_hook(&request).await?)))
}

/// Revoke a capability's hook.
#[utoipa::path(delete, path = "/_api/hooks/{name}", params(("name" = String, Path)), responses((status = 200, body = Removed)))]
pub(super) async fn revoke_hook(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<Removed>> {
    console.revoke_hook(&name).await.map(Json)
}
