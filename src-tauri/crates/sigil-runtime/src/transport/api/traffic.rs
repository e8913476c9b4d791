use axum::Json;
use axum::extract::State;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;

use super::Shared;
use super::extract::{Name, Params};

/// The latest calls, to capabilities and to models.
#[utoipa::path(get, path = "/_api/traffic", params(TrafficQuery), responses((status = 200, body = TrafficPage)))]
pub(super) async fn traffic(
    State(console): Shared,
    Params(query): Params<TrafficQuery>,
) -> Json<TrafficPage> {
    Json(console.recent_calls(query).await)
}

/// Forget the recent calls, and any bodies that were recorded. The totals and the series stay.
#[utoipa::path(delete, path = "/_api/traffic", responses((status = 200, body = TrafficPage)))]
pub(super) async fn clear_traffic(State(console): Shared) -> ApiResult<Json<TrafficPage>> {
    console.clear_traffic().await?;
    Ok(Json(console.recent_calls(TrafficQuery::default()).await))
}

/// One recent call, with its error, its steps and its logs.
#[utoipa::path(get, path = "/_api/traffic/{id}", params(("id" = u64, Path)), responses((status = 200, body = TrafficDetail)))]
pub(super) async fn traffic_call(
    State(console): Shared,
    Name(id): Name,
) -> ApiResult<Json<TrafficDetail>> {
    console.recent_call(&id).await.map(Json)
}

/// Calls, failures, hits and latency over the last 15 minutes, 24 hours or 7 days.
#[utoipa::path(get, path = "/_api/traffic/series", params(SeriesQuery), responses((status = 200, body = TrafficSeries)))]
pub(super) async fn traffic_series(
    State(console): Shared,
    Params(query): Params<SeriesQuery>,
) -> Json<TrafficSeries> {
    Json(console.layers.traffic.series(&query, console.clock.wall()))
}
