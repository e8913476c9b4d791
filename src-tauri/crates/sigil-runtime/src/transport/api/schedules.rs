use axum::extract::State;
use axum::{Extension, Json};
use sigil_api::error::ApiResult;
use sigil_api::wire::*;
use sigil_base::access::Caller;

use super::Shared;
use super::auth::RequestId;
use super::extract::{Name, Payload};

/// Each schedule, with its next run and its last. An agent sees its own.
#[utoipa::path(get, path = "/_api/schedules", responses((status = 200, body = Items<ScheduleView>)))]
pub(super) async fn schedules(
    State(console): Shared,
    caller: Caller,
) -> ApiResult<Json<Items<ScheduleView>>> {
    Ok(Json(console.schedules(&caller).await?.into()))
}

/// Pause a schedule, or let it go on. What was due meanwhile is not made up for.
#[utoipa::path(patch, path = "/_api/schedules/{name}", params(("name" = String, Path)), request_body = ScheduleChange, responses((status = 200, body = ScheduleView)))]
pub(super) async fn change_schedule(
    State(console): Shared,
    Name(name): Name,
    Payload(change): Payload<ScheduleChange>,
) -> ApiResult<Json<ScheduleView>> {
    console.pause_schedule(&name, change.paused).await.map(Json)
}

/// When a capability runs next, and how its runs went.
#[utoipa::path(get, path = "/_api/runs/{name}", params(("name" = String, Path)), responses((status = 200, body = Runs)))]
pub(super) async fn runs(
    State(console): Shared,
    caller: Caller,
    Name(name): Name,
) -> ApiResult<Json<Runs>> {
    console.runs(&caller, &name).await.map(Json)
}

/// Run it now as its schedule would, and wait for the end.
#[utoipa::path(post, path = "/_api/runs/{name}", params(("name" = String, Path)), responses((status = 200, body = Run, description = "It has run, well or not.")))]
pub(super) async fn run_now(
    State(console): Shared,
    Extension(id): Extension<RequestId>,
    caller: Caller,
    Name(name): Name,
) -> ApiResult<Json<Run>> {
    console.run_now(&caller, &name, id.0).await.map(Json)
}
