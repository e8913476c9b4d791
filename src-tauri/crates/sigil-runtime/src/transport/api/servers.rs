use axum::extract::State;
use axum::{Extension, Json};
use http::HeaderMap;
use sigil_api::error::ApiResult;
use sigil_api::wire::*;
use sigil_base::access::Caller;

use super::extract::{Name, Payload};
use super::{Channel, Shared};
use crate::console::Console;

/// Your MCP servers, and their slots.
#[utoipa::path(get, path = "/_api/servers", responses((status = 200, body = Servers)))]
pub(super) async fn servers(State(console): Shared) -> Json<Servers> {
    Json(console.server_views())
}

/// Add the servers of a pasted entry. Its keys become secrets. A token is not enough to add a command.
#[utoipa::path(post, path = "/_api/servers", request_body = ServerAddition, responses((status = 200, body = ServerChanges)))]
pub(super) async fn add_servers(
    State(console): Shared,
    Extension(channel): Extension<Channel>,
    headers: HeaderMap,
    Payload(request): Payload<ServerAddition>,
) -> ApiResult<Json<ServerChanges>> {
    console.add_servers(request, may_run(&console, &channel, &headers)).await.map(Json)
}

/// One server, with its tools.
#[utoipa::path(get, path = "/_api/servers/{name}", params(("name" = String, Path)), responses((status = 200, body = ServerDetail)))]
pub(super) async fn server(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<ServerDetail>> {
    console.server_detail(&name).map(Json)
}

/// Change who may see a server, which tools need no grant, and how it is paged.
#[utoipa::path(patch, path = "/_api/servers/{name}", params(("name" = String, Path)), request_body = ServerEdit, responses((status = 200, body = ServerDetail)))]
pub(super) async fn edit_server(
    State(console): Shared,
    Name(name): Name,
    Payload(edit): Payload<ServerEdit>,
) -> ApiResult<Json<ServerDetail>> {
    console.edit_server(&name, &edit).await.map(Json)
}

/// Remove a server, with its grants, its log and the keys that were stored for it.
#[utoipa::path(delete, path = "/_api/servers/{name}", params(("name" = String, Path)), responses((status = 200, body = Removed)))]
pub(super) async fn remove_server(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<Removed>> {
    console.remove_server(&name).await.map(Json)
}

/// Begin an OAuth sign-in to a remote server.
#[utoipa::path(post, path = "/_api/servers/{name}/sign-in", params(("name" = String, Path)), responses((status = 200, body = ServerSignIn)))]
pub(super) async fn sign_in_to_server(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<ServerSignIn>> {
    console.sign_in_to_server(&name).await.map(Json)
}

/// Delete a server's OAuth tokens.
#[utoipa::path(delete, path = "/_api/servers/{name}/sign-in", params(("name" = String, Path)), responses((status = 200, body = ServerDetail)))]
pub(super) async fn sign_out_of_server(
    State(console): Shared,
    Name(name): Name,
) -> ApiResult<Json<ServerDetail>> {
    console.sign_out_of_server(&name).await.map(Json)
}

/// The clients that have servers of their own, or had some that were moved here.
#[utoipa::path(get, path = "/_api/server-imports", responses((status = 200, body = Items<ClientServers>)))]
pub(super) async fn importable_servers(
    State(console): Shared,
) -> ApiResult<Json<Items<ClientServers>>> {
    Ok(Json(console.importable_servers().await?.into()))
}

/// Move a client's servers here. A token is not enough to add a command.
#[utoipa::path(post, path = "/_api/server-imports/{name}", params(("name" = ClientKind, Path)), request_body = ServerImport, responses((status = 200, body = ServerChanges)))]
pub(super) async fn import_servers(
    State(console): Shared,
    Extension(channel): Extension<Channel>,
    Name(name): Name,
    headers: HeaderMap,
    Payload(request): Payload<ServerImport>,
) -> ApiResult<Json<ServerChanges>> {
    console.import_servers(&name, request, may_run(&console, &channel, &headers)).await.map(Json)
}

/// Put back into a client's settings all that was moved from there.
#[utoipa::path(post, path = "/_api/server-imports/{name}/undo", params(("name" = ClientKind, Path)), request_body = ServerImport, responses((status = 200, body = ServerChanges)))]
pub(super) async fn undo_import(
    State(console): Shared,
    Name(name): Name,
    Payload(request): Payload<ServerImport>,
) -> ApiResult<Json<ServerChanges>> {
    console.undo_import(&name, request).await.map(Json)
}

/// Grant, refuse or revoke one tool for one agent.
#[utoipa::path(post, path = "/_api/grants/tools", request_body = ToolDecision, responses((status = 200, body = Grants)))]
pub(super) async fn decide_on_tool(
    State(console): Shared,
    Payload(decision): Payload<ToolDecision>,
) -> ApiResult<Json<Grants>> {
    console.decide_on_tool(&decision).await?;
    Ok(Json(console.grants(&Caller::owner())))
}

/// Only the window may set a command, and whoever could write it into `config.yaml`.
pub(super) fn may_run(console: &Console, channel: &Channel, headers: &HeaderMap) -> bool {
    let permit = headers.get(PERMIT_HEADER).and_then(|it| it.to_str().ok());
    channel.is_window() || permit.is_some_and(|name| console.home.redeem_permit(name))
}
