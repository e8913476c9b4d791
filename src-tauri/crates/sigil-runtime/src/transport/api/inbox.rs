use axum::Json;
use axum::extract::State;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;

use super::Shared;
use super::extract::{Params, Payload};

/// What capabilities have told the owner.
#[utoipa::path(get, path = "/_api/inbox", params(InboxQuery), responses((status = 200, body = InboxPage)))]
pub(super) async fn inbox(
    State(console): Shared,
    Params(query): Params<InboxQuery>,
) -> ApiResult<Json<InboxPage>> {
    console.gateway.inbox.page(&query).await.map(Json)
}

/// Mark items of the inbox as read.
#[utoipa::path(post, path = "/_api/inbox/read", request_body = InboxSelection, responses((status = 200, body = InboxCounts)))]
pub(super) async fn read_inbox(
    State(console): Shared,
    Payload(selection): Payload<InboxSelection>,
) -> ApiResult<Json<InboxCounts>> {
    console.gateway.inbox.mark_read(selection).await.map(Json)
}

/// Delete items of the inbox.
#[utoipa::path(delete, path = "/_api/inbox", request_body = InboxSelection, responses((status = 200, body = InboxCounts)))]
pub(super) async fn delete_from_inbox(
    State(console): Shared,
    Payload(selection): Payload<InboxSelection>,
) -> ApiResult<Json<InboxCounts>> {
    console.gateway.inbox.delete(selection).await.map(Json)
}
