use axum::Json;
use axum::extract::State;
use sigil_api::wire::*;

use super::Shared;
use super::extract::Params;

/// Every rule of every layer, in the order in which a request meets them.
#[utoipa::path(get, path = "/_api/layers", responses((status = 200, body = Items<RuleView>)))]
pub(super) async fn layers(State(console): Shared) -> Json<Items<RuleView>> {
    Json(console.rules().into())
}

/// What the layers have done, the newest first.
#[utoipa::path(get, path = "/_api/audit", params(AuditQuery), responses((status = 200, body = Items<AuditEntry>)))]
pub(super) async fn audit(
    State(console): Shared,
    Params(query): Params<AuditQuery>,
) -> Json<Items<AuditEntry>> {
    Json(console.audit.entries(&query).into())
}

/// What the cache holds, and how often it has answered.
#[utoipa::path(get, path = "/_api/cache", responses((status = 200, body = CacheView)))]
pub(super) async fn cache(State(console): Shared) -> Json<CacheView> {
    Json(console.layers.cache.view())
}

/// Forget every cached answer.
#[utoipa::path(delete, path = "/_api/cache", responses((status = 200, body = CacheView)))]
pub(super) async fn clear_cache(State(console): Shared) -> Json<CacheView> {
    console.layers.cache.clear();
    console.audit.note_owners_act(Rule::Cache, "cache", "The owner has cleared the cache.");
    Json(console.layers.cache.view())
}
