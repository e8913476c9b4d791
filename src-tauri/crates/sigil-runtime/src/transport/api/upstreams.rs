use axum::Json;
use axum::extract::State;
use http::StatusCode;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;
use sigil_base::access::Caller;
use tokio::task::spawn_blocking;

use super::Shared;
use super::extract::{Name, Params, Payload};

/// The upstreams with their state, the pools with who would answer, and the routes.
#[utoipa::path(get, path = "/_api/upstreams", responses((status = 200, body = Upstreams)))]
pub(super) async fn upstreams(State(console): Shared) -> Json<Upstreams> {
    Json(console.upstreams())
}

/// Add an upstream to the config file and to a pool.
#[utoipa::path(post, path = "/_api/upstreams", request_body = NewUpstream, responses((status = 201, body = UpstreamView)))]
pub(super) async fn add_upstream(
    State(console): Shared,
    Payload(new): Payload<NewUpstream>,
) -> ApiResult<(StatusCode, Json<UpstreamView>)> {
    Ok((StatusCode::CREATED, Json(console.add_upstream(new).await?)))
}

/// Change an upstream's address, APIs, models or key: all of it at one moment, or none of it.
#[utoipa::path(patch, path = "/_api/upstreams/{name}", params(("name" = String, Path)), request_body = UpstreamChange, responses((status = 200, body = UpstreamView)))]
pub(super) async fn change_upstream(
    State(console): Shared,
    Name(name): Name,
    Payload(change): Payload<UpstreamChange>,
) -> ApiResult<Json<UpstreamView>> {
    console.change_upstream(name, change).await.map(Json)
}

/// Remove an upstream, with the key that was stored for it and any pool that it leaves empty.
#[utoipa::path(delete, path = "/_api/upstreams/{name}", params(("name" = String, Path)), responses((status = 200, body = Removed)))]
pub(super) async fn remove_upstream(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<Removed>> {
    console.remove_upstream(name).await.map(Json)
}

/// Ask an upstream for its models and, if one is named, for a short answer.
#[utoipa::path(post, path = "/_api/upstreams/{name}/test", params(("name" = String, Path)), request_body = TestOptions, responses((status = 200, body = UpstreamTest)))]
pub(super) async fn test_upstream(
    State(console): Shared,
    Name(name): Name,
    Payload(options): Payload<TestOptions>,
) -> ApiResult<Json<UpstreamTest>> {
    console.test_upstream(&name, options).await.map(Json)
}

/// Each model that an upstream lists, and whether its prompts can leave the owner's machines.
#[utoipa::path(get, path = "/_api/models", responses((status = 200, body = Models)))]
pub(super) async fn models(State(console): Shared) -> Json<Models> {
    Json(console.models().await)
}

/// The kinds of model server that are known by name.
#[utoipa::path(get, path = "/_api/presets", responses((status = 200, body = Items<PresetView>)))]
pub(super) async fn presets() -> Json<Items<PresetView>> {
    Json(Vec::from(Preset::ALL.map(Preset::view)).into())
}

/// Ask an upstream that has not been added for its models. Nothing is stored.
#[utoipa::path(post, path = "/_api/presets/test", request_body = NewUpstream, responses((status = 200, body = UpstreamTest)))]
pub(super) async fn test_draft(
    State(console): Shared,
    Payload(new): Payload<NewUpstream>,
) -> ApiResult<Json<UpstreamTest>> {
    console.test_draft(&new).await.map(Json)
}

/// Look for Ollama and LM Studio on their usual ports on this machine, unless they are upstreams already.
#[utoipa::path(get, path = "/_api/presets/running", responses((status = 200, body = Items<LocalServer>)))]
pub(super) async fn local_servers(State(console): Shared) -> Json<Items<LocalServer>> {
    Json(console.local_servers().await.into())
}

/// Make a pool, or change its order or how it picks.
#[utoipa::path(put, path = "/_api/pools/{name}", params(("name" = String, Path)), request_body = PoolChange, responses((status = 200, body = PoolView)))]
pub(super) async fn set_pool(
    State(console): Shared,
    Name(name): Name,
    Payload(change): Payload<PoolChange>,
) -> ApiResult<Json<PoolView>> {
    spawn_blocking(move || console.set_pool(&name, &change)).await?.map(Json)
}

/// Remove a pool, and the routes that name it.
#[utoipa::path(delete, path = "/_api/pools/{name}", params(("name" = String, Path)), responses((status = 200, body = Removed)))]
pub(super) async fn remove_pool(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<Removed>> {
    spawn_blocking(move || console.remove_pool(name)).await?.map(Json)
}

/// Send the models that match a glob to a pool, or stop doing so.
#[utoipa::path(put, path = "/_api/routes", request_body = ModelRoute, responses((status = 200, body = Items<RouteView>)))]
pub(super) async fn set_route(
    State(console): Shared,
    Payload(route): Payload<ModelRoute>,
) -> ApiResult<Json<Items<RouteView>>> {
    Ok(Json(spawn_blocking(move || console.set_route(&route)).await??.into()))
}

/// Move a route to another place in the order.
#[utoipa::path(post, path = "/_api/routes/move", request_body = RouteMove, responses((status = 200, body = Items<RouteView>)))]
pub(super) async fn move_route(
    State(console): Shared,
    Payload(request): Payload<RouteMove>,
) -> ApiResult<Json<Items<RouteView>>> {
    Ok(Json(spawn_blocking(move || console.move_route(&request)).await??.into()))
}

/// Which route would take a chat call for a model. No script is run.
#[utoipa::path(get, path = "/_api/routes/match", params(RouteQuery), responses((status = 200, body = RouteMatch)))]
pub(super) async fn match_route(
    State(console): Shared,
    Params(query): Params<RouteQuery>,
) -> Json<RouteMatch> {
    Json(console.proxy.match_route(query.model.trim()))
}

/// Tokens used and what they cost, by day, agent and upstream. An agent sees its own.
#[utoipa::path(get, path = "/_api/usage", params(UsageQuery), responses((status = 200, body = Items<UsageRow>)))]
pub(super) async fn usage(
    State(console): Shared,
    caller: Caller,
    Params(query): Params<UsageQuery>,
) -> Json<Items<UsageRow>> {
    Json(console.usage(&caller, &query).into())
}

/// The caps on tokens and dollars, and how much of each is used. An agent sees its own.
#[utoipa::path(get, path = "/_api/usage/caps", responses((status = 200, body = Items<CapView>)))]
pub(super) async fn caps(State(console): Shared, caller: Caller) -> Json<Items<CapView>> {
    Json(console.caps(&caller).into())
}
