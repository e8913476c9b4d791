use axum::Json;
use axum::extract::State;
use http::{HeaderMap, StatusCode};
use sigil_api::error::ApiResult;
use sigil_api::wire::*;
use sigil_base::headers::bearer_token;

use super::Shared;
use super::extract::{Name, Params, Payload};

/// The agents.
#[utoipa::path(get, path = "/_api/agents", responses((status = 200, body = Items<AgentView>)))]
pub(super) async fn agents(State(console): Shared) -> Json<Items<AgentView>> {
    Json(console.agents().into())
}

/// Add an agent. Its token is shown this once.
#[utoipa::path(post, path = "/_api/agents", request_body = NewAgent, responses((status = 201, body = AgentToken)))]
pub(super) async fn add_agent(
    State(console): Shared,
    Payload(new): Payload<NewAgent>,
) -> ApiResult<(StatusCode, Json<AgentToken>)> {
    Ok((StatusCode::CREATED, Json(console.add_agent(new).await?)))
}

/// Limit an agent's token to invoking, or lift that limit.
#[utoipa::path(patch, path = "/_api/agents/{name}", params(("name" = String, Path)), request_body = AgentChange, responses((status = 200, body = AgentView)))]
pub(super) async fn change_agent(
    State(console): Shared,
    Name(name): Name,
    Payload(change): Payload<AgentChange>,
) -> ApiResult<Json<AgentView>> {
    console.limit_agent(&name, change.invoke_only).await.map(Json)
}

/// Remove an agent.
#[utoipa::path(delete, path = "/_api/agents/{name}", params(("name" = String, Path), AgentRemoval), responses((status = 200, body = Removed)))]
pub(super) async fn remove_agent(
    State(console): Shared,
    Name(name): Name,
    Params(removal): Params<AgentRemoval>,
) -> ApiResult<Json<Removed>> {
    console.remove_agent(&name, removal.force.unwrap_or(false)).await.map(Json)
}

/// Give an agent a new token. The old one stops working at once.
#[utoipa::path(post, path = "/_api/agents/{name}/rotate", params(("name" = String, Path)), responses((status = 200, body = AgentToken)))]
pub(super) async fn rotate_token(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<AgentToken>> {
    console.rotate_token(&name).await.map(Json)
}

/// End an agent's token. Its capabilities stay.
#[utoipa::path(post, path = "/_api/agents/{name}/revoke", params(("name" = String, Path)), responses((status = 200, body = AgentView)))]
pub(super) async fn revoke_token(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<AgentView>> {
    console.revoke_token(&name).await.map(Json)
}

/// A link that signs a browser in as the owner, once, within five minutes.
#[utoipa::path(post, path = "/_api/sign-in/link", responses((status = 200, body = SignInLink)))]
pub(super) async fn sign_in_link(State(console): Shared) -> ApiResult<Json<SignInLink>> {
    console.sign_in_link().map(Json)
}

/// Exchange a sign-in link's code, sent as the bearer token, for a browser's token.
#[utoipa::path(post, path = "/_api/sign-in", responses((status = 200, body = BrowserToken)))]
pub(super) async fn sign_in(
    State(console): Shared,
    headers: HeaderMap,
) -> ApiResult<Json<BrowserToken>> {
    console.sign_in(bearer_token(&headers).unwrap_or_default()).map(Json)
}
