use axum::Json;
use axum::extract::State;
use http::StatusCode;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;

use super::Shared;
use super::extract::{Name, Params, Payload};

/// The backend that serves, the others with their prices, and the latest switch.
#[utoipa::path(get, path = "/_api/backends", responses((status = 200, body = Backends)))]
pub(super) async fn backends(State(console): Shared) -> Json<Backends> {
    Json(console.backends())
}

/// What a switch would upload, and what would not follow.
#[utoipa::path(get, path = "/_api/backends/plan", params(BackendChoice), responses((status = 200, body = SwitchPlan)))]
pub(super) async fn switch_plan(
    State(console): Shared,
    Params(choice): Params<BackendChoice>,
) -> ApiResult<Json<SwitchPlan>> {
    console.switch_plan(choice.backend).await.map(Json)
}

/// Begin a switch. The old backend serves until it has succeeded, and config.yaml is changed then.
#[utoipa::path(post, path = "/_api/backends/switch", request_body = SwitchRequest, responses((status = 202, body = Backends)))]
pub(super) async fn switch_backend(
    State(console): Shared,
    Payload(request): Payload<SwitchRequest>,
) -> ApiResult<(StatusCode, Json<Backends>)> {
    console.begin_switch(request).await.map(|backends| (StatusCode::ACCEPTED, Json(backends)))
}

/// Stop showing the latest switch, if it has ended.
#[utoipa::path(delete, path = "/_api/backends/switch", responses((status = 200, body = Backends)))]
pub(super) async fn dismiss_switch(State(console): Shared) -> Json<Backends> {
    console.dismiss_switch();
    Json(console.backends())
}

/// The Cloudflare account, as last seen.
#[utoipa::path(get, path = "/_api/cloudflare", responses((status = 200, body = CloudflareView)))]
pub(super) async fn cloudflare(State(console): Shared) -> Json<CloudflareView> {
    Json(console.cloud.view())
}

/// Ask Cloudflare whether a token is good, and which accounts it sees. Nothing is stored.
#[utoipa::path(post, path = "/_api/cloudflare/verify", request_body = TokenCheck, responses((status = 200, body = TokenVerdict)))]
pub(super) async fn verify_token(
    State(console): Shared,
    Payload(check): Payload<TokenCheck>,
) -> ApiResult<Json<TokenVerdict>> {
    console.cloud.verify(&check.token, check.account_id.as_deref()).await.map(Json)
}

/// Store the token and take up the account. The backend stays as it is.
#[utoipa::path(post, path = "/_api/cloudflare/connect", request_body = ConnectRequest, responses((status = 200, body = CloudflareView)))]
pub(super) async fn connect_cloudflare(
    State(console): Shared,
    Payload(request): Payload<ConnectRequest>,
) -> ApiResult<Json<CloudflareView>> {
    console.connect(request).await.map(Json)
}

/// Read the account afresh, and reconcile it with the registry.
#[utoipa::path(post, path = "/_api/cloudflare/refresh", responses((status = 200, body = CloudflareView)))]
pub(super) async fn refresh_cloudflare(State(console): Shared) -> ApiResult<Json<CloudflareView>> {
    console.cloud.refresh().await.map(Json)
}

/// Forget the token. What is on the account stays there.
#[utoipa::path(post, path = "/_api/cloudflare/disconnect", responses((status = 200, body = CloudflareView)))]
pub(super) async fn disconnect_cloudflare(
    State(console): Shared,
) -> ApiResult<Json<CloudflareView>> {
    console.disconnect().await.map(Json)
}

/// All that this installation has made on the account.
#[utoipa::path(get, path = "/_api/cloudflare/cleanup", responses((status = 200, body = Items<CleanupItem>)))]
pub(super) async fn cleanup_list(State(console): Shared) -> ApiResult<Json<Items<CleanupItem>>> {
    Ok(Json(console.cleanup_items().await?.into()))
}

/// Remove these items of that list, unless they are in use.
#[utoipa::path(post, path = "/_api/cloudflare/cleanup", request_body = CleanupRequest, responses((status = 200, body = CleanupReport)))]
pub(super) async fn clean_up(
    State(console): Shared,
    Payload(request): Payload<CleanupRequest>,
) -> ApiResult<Json<CleanupReport>> {
    console.clean_up(&request.ids).await.map(Json)
}

/// The published capabilities. No route gives a key again.
#[utoipa::path(get, path = "/_api/published", responses((status = 200, body = Items<Publication>)))]
pub(super) async fn publications(State(console): Shared) -> ApiResult<Json<Items<Publication>>> {
    Ok(Json(console.cloud.publications().await?.into()))
}

/// What publishing a capability would upload, what has changed, and which grants it needs.
#[utoipa::path(get, path = "/_api/publish/plan/{name}", params(("name" = String, Path)), responses((status = 200, body = PublishPlan)))]
pub(super) async fn publish_plan(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<PublishPlan>> {
    console.publish_plan(&name).await.map(Json)
}

/// Put the version that serves on the internet, with a Worker and a key of its own. It answers once the Worker does.
#[utoipa::path(post, path = "/_api/publish", request_body = PublishRequest, responses((status = 200, body = Publication)))]
pub(super) async fn publish(
    State(console): Shared,
    Payload(request): Payload<PublishRequest>,
) -> ApiResult<Json<Publication>> {
    console.publish_capability(&request).await.map(Json)
}

/// Delete a published Worker, and with it its key.
#[utoipa::path(post, path = "/_api/unpublish", request_body = Named, responses((status = 200, body = Removed)))]
pub(super) async fn unpublish(
    State(console): Shared,
    Payload(named): Payload<Named>,
) -> ApiResult<Json<Removed>> {
    console.unpublish(&named.capability).await.map(Json)
}
