use axum::Json;
use axum::extract::State;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;

use super::Shared;
use super::extract::{Params, Payload};

/// The KV stores on this machine.
#[utoipa::path(get, path = "/_api/kv", responses((status = 200, body = Items<KvStoreView>)))]
pub(super) async fn kv_stores(State(console): Shared) -> ApiResult<Json<Items<KvStoreView>>> {
    Ok(Json(console.kv_stores().await?.into()))
}

/// The keys of one store, in the order of their bytes.
#[utoipa::path(get, path = "/_api/kv/keys", params(KvKeysQuery), responses((status = 200, body = Items<KvKeyView>)))]
pub(super) async fn kv_keys(
    State(console): Shared,
    Params(query): Params<KvKeysQuery>,
) -> ApiResult<Json<Items<KvKeyView>>> {
    Ok(Json(console.kv_keys(&query).await?.into()))
}

/// What one key holds.
#[utoipa::path(get, path = "/_api/kv/entry", params(KvEntryQuery), responses((status = 200, body = KvEntryView)))]
pub(super) async fn kv_entry(
    State(console): Shared,
    Params(query): Params<KvEntryQuery>,
) -> ApiResult<Json<KvEntryView>> {
    console.kv_entry(&query).await.map(Json)
}

/// Delete one key, for good.
#[utoipa::path(delete, path = "/_api/kv/entry", params(KvEntryQuery), responses((status = 200, body = Removed)))]
pub(super) async fn delete_kv_entry(
    State(console): Shared,
    Params(query): Params<KvEntryQuery>,
) -> ApiResult<Json<Removed>> {
    console.delete_kv_entry(&query).await.map(Json)
}

/// The D1 databases on this machine.
#[utoipa::path(get, path = "/_api/databases", responses((status = 200, body = Items<DatabaseView>)))]
pub(super) async fn databases(State(console): Shared) -> Json<Items<DatabaseView>> {
    Json(console.databases().into())
}

/// Run SQL on one of them.
#[utoipa::path(post, path = "/_api/databases/query", request_body = SqlQuery, responses((status = 200, body = SqlAnswer)))]
pub(super) async fn query_database(
    State(console): Shared,
    Payload(query): Payload<SqlQuery>,
) -> ApiResult<Json<SqlAnswer>> {
    console.query_database(query).await.map(Json)
}

/// Delete one, for good. A capability that binds it gets an empty one.
#[utoipa::path(delete, path = "/_api/databases", params(DatabaseName), responses((status = 200, body = Removed)))]
pub(super) async fn delete_database(
    State(console): Shared,
    Params(name): Params<DatabaseName>,
) -> ApiResult<Json<Removed>> {
    console.delete_database(&name).await.map(Json)
}
