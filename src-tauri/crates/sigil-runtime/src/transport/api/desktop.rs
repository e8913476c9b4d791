use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use futures_util::StreamExt;
use sigil_api::error::ApiResult;
use sigil_api::wire::{Alert, LoginItemChange, LoginItemView};
use tokio::task::spawn_blocking;

use super::Shared;
use super::extract::Payload;

/// Whether the desktop app starts when the owner logs in.
#[utoipa::path(get, path = "/_api/login-item", responses((status = 200, body = LoginItemView)))]
pub(super) async fn login_item(State(console): Shared) -> ApiResult<Json<LoginItemView>> {
    Ok(Json(spawn_blocking(move || console.login_item_view()).await?))
}

/// Have the desktop app start, hidden, when the owner logs in; or no longer.
#[utoipa::path(put, path = "/_api/login-item", request_body = LoginItemChange, responses((status = 200, body = LoginItemView)))]
pub(super) async fn set_login_item(
    State(console): Shared,
    Payload(change): Payload<LoginItemChange>,
) -> ApiResult<Json<LoginItemView>> {
    let set = move || match change.enabled {
        true => console.enable_login_item(),
        false => console.disable_login_item(),
    };
    spawn_blocking(set).await?.map(Json)
}

/// The alerts, and what arrives in the inbox, to show on a desktop: each once, and none while `alerts.desktop` is off. Each `data`
/// is an `Alert`.
#[utoipa::path(get, path = "/_api/notifications", responses((status = 200, body = Alert, content_type = "text/event-stream")))]
pub(super) async fn notifications(State(console): Shared) -> impl IntoResponse {
    let alerts =
        console.notifications().take_until(console.work.draining.clone().cancelled_owned());
    Sse::new(alerts.map(|alert| sse::Event::default().json_data(alert)))
        .keep_alive(KeepAlive::default())
}
