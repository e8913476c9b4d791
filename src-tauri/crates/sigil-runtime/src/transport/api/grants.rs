use axum::extract::State;
use axum::{Extension, Json};
use http::HeaderMap;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;
use sigil_base::access::Caller;

use super::extract::{Name, Payload};
use super::servers::may_run;
use super::{Channel, Shared};

/// What capabilities ask for, and what they have. An agent sees its own.
#[utoipa::path(get, path = "/_api/grants", responses((status = 200, body = Grants)))]
pub(super) async fn grants(State(console): Shared, caller: Caller) -> Json<Grants> {
    Json(console.grants(&caller))
}

/// Grant all that a waiting version asks for. It then serves.
#[utoipa::path(post, path = "/_api/grants/approve", request_body = Approval, responses((status = 200, body = Deployed)))]
pub(super) async fn approve(
    State(console): Shared,
    Payload(approval): Payload<Approval>,
) -> ApiResult<Json<Deployed>> {
    console.approve(approval).await.map(Json)
}

/// Refuse what a waiting version asks for.
#[utoipa::path(post, path = "/_api/grants/refuse", request_body = NamedRequest, responses((status = 200, body = Grants)))]
pub(super) async fn refuse(
    State(console): Shared,
    caller: Caller,
    Payload(named): Payload<NamedRequest>,
) -> ApiResult<Json<Grants>> {
    console.refuse(&named).await.map(|()| Json(console.grants(&caller)))
}

/// Drop a waiting or refused version. A capability that has no other goes to the trash.
#[utoipa::path(post, path = "/_api/grants/dismiss", request_body = NamedRequest, responses((status = 200, body = Grants)))]
pub(super) async fn dismiss(
    State(console): Shared,
    caller: Caller,
    Payload(named): Payload<NamedRequest>,
) -> ApiResult<Json<Grants>> {
    console.dismiss(&named).await.map(|()| Json(console.grants(&caller)))
}

/// Take a grant back.
#[utoipa::path(post, path = "/_api/grants/revoke", request_body = Revocation, responses((status = 200, body = Grants)))]
pub(super) async fn revoke(
    State(console): Shared,
    caller: Caller,
    Payload(revocation): Payload<Revocation>,
) -> ApiResult<Json<Grants>> {
    console.revoke(&revocation).await.map(|()| Json(console.grants(&caller)))
}

/// The secrets' names. No route gives a value.
#[utoipa::path(get, path = "/_api/secrets", responses((status = 200, body = Secrets)))]
pub(super) async fn secrets(State(console): Shared) -> Json<Secrets> {
    Json(console.secrets())
}

/// Set a secret. Capabilities that hold it get the new value at their next call.
#[utoipa::path(put, path = "/_api/secrets/{name}", params(("name" = String, Path)), request_body = SecretValue, responses((status = 200, body = Secrets)))]
pub(super) async fn set_secret(
    State(console): Shared,
    Extension(channel): Extension<Channel>,
    Name(name): Name,
    headers: HeaderMap,
    Payload(secret): Payload<SecretValue>,
) -> ApiResult<Json<Secrets>> {
    let may_run = may_run(&console, &channel, &headers);
    console.set_secret(&name, &secret.value, may_run).await.map(|()| Json(console.secrets()))
}

/// Delete a secret that is granted to nobody.
#[utoipa::path(delete, path = "/_api/secrets/{name}", params(("name" = String, Path)), responses((status = 200, body = Removed)))]
pub(super) async fn delete_secret(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<Removed>> {
    console.delete_secret(&name).await.map(Json)
}
