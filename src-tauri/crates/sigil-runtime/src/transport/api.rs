//! The HTTP surface, which the ports and the window all reach through [`Front`].
//!
//! Routes are grouped by who may call them, and each group is wrapped once, so that a route cannot
//! forget its check. From the outside in: the request id and the Host and Origin checks; the token;
//! the owner check; and, for changes, a task of their own.

mod agents;
mod assets;
mod auth;
mod backends;
mod calls;
mod capabilities;
mod clients;
mod data;
mod desktop;
mod extract;
mod front;
mod grants;
mod hooks;
mod inbox;
mod layers;
mod listing;
mod metrics;
mod models;
mod monitor;
mod openapi;
mod protocol;
mod schedules;
mod search;
mod servers;
mod settings;
mod sharing;
mod stores;
mod toxicity;
mod traffic;
mod upstreams;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::middleware::{from_fn, from_fn_with_state};
use http::{Method, Uri};
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::text::shorten;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::console::Console;
pub(crate) use auth::Channel;
pub(crate) use front::Front;
pub use openapi::openapi;

type Routes = OpenApiRouter<Arc<Console>>;
type Shared = State<Arc<Console>>;

fn router(console: Arc<Console>) -> Router {
    let detached = |routes: Routes| {
        Router::from(routes).route_layer(from_fn_with_state(console.clone(), auth::finish_changes))
    };
    Router::new()
        .merge(for_calling())
        .merge(detached(for_any_token()))
        .merge(detached(for_the_owner()).route_layer(from_fn(auth::require_owner)))
        .route_layer(from_fn_with_state(console.clone(), auth::authenticate))
        .merge(without_token())
        .merge(assets::routes())
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .with_state(console)
}

fn without_token() -> Routes {
    Routes::new().routes(routes!(monitor::health)).routes(routes!(agents::sign_in))
}

/// Unlike a change, a call ends when its client hangs up.
fn for_calling() -> Routes {
    Routes::new()
        .routes(routes!(calls::batch))
        .routes(routes!(calls::mcp))
        .routes(routes!(protocol::open_socket))
        .routes(routes!(protocol::resumable))
        .routes(routes!(protocol::resume_call, protocol::cancel_call))
}

fn for_any_token() -> Routes {
    Routes::new()
        .routes(routes!(capabilities::deploy))
        .routes(routes!(capabilities::restore))
        .routes(routes!(capabilities::remove))
        .routes(routes!(capabilities::query))
        .routes(routes!(capabilities::inspect))
        .routes(routes!(capabilities::versions))
        .routes(routes!(capabilities::trash))
        .routes(routes!(capabilities::evict))
        .routes(routes!(capabilities::warm))
        .routes(routes!(calls::deferred_call))
        .routes(routes!(calls::trace))
        .routes(routes!(calls::logs))
        .routes(routes!(schedules::schedules))
        .routes(routes!(schedules::runs, schedules::run_now))
        .routes(routes!(grants::grants))
        .routes(routes!(upstreams::usage))
        .routes(routes!(upstreams::caps))
        .routes(routes!(metrics::metrics))
        .routes(routes!(openapi::document))
}

fn for_the_owner() -> Routes {
    Routes::new()
        .routes(routes!(monitor::status))
        .routes(routes!(monitor::events))
        .routes(routes!(listing::list_capabilities))
        .routes(routes!(schedules::change_schedule))
        .routes(routes!(inbox::inbox, inbox::delete_from_inbox))
        .routes(routes!(inbox::read_inbox))
        .routes(routes!(hooks::hooks, hooks::add_hook))
        .routes(routes!(hooks::revoke_hook))
        .routes(routes!(servers::servers, servers::add_servers))
        .routes(routes!(servers::server, servers::edit_server, servers::remove_server))
        .routes(routes!(servers::sign_in_to_server, servers::sign_out_of_server))
        .routes(routes!(servers::importable_servers))
        .routes(routes!(servers::import_servers))
        .routes(routes!(servers::undo_import))
        .routes(routes!(servers::decide_on_tool))
        .routes(routes!(stores::kv_stores))
        .routes(routes!(stores::kv_keys))
        .routes(routes!(stores::kv_entry, stores::delete_kv_entry))
        .routes(routes!(stores::databases, stores::delete_database))
        .routes(routes!(stores::query_database))
        .routes(routes!(monitor::slots))
        .routes(routes!(monitor::paging))
        .routes(routes!(monitor::breakers))
        .routes(routes!(traffic::traffic, traffic::clear_traffic))
        .routes(routes!(traffic::traffic_series))
        .routes(routes!(traffic::traffic_call))
        .routes(routes!(layers::layers))
        .routes(routes!(layers::audit))
        .routes(routes!(protocol::schemas))
        .routes(routes!(search::search_status))
        .routes(routes!(search::retry_search))
        .routes(routes!(toxicity::toxicity))
        .routes(routes!(toxicity::retry_toxicity))
        .routes(routes!(layers::cache, layers::clear_cache))
        .routes(routes!(monitor::reset_breakers))
        .routes(routes!(monitor::hold_breakers))
        .routes(routes!(agents::agents, agents::add_agent))
        .routes(routes!(agents::change_agent, agents::remove_agent))
        .routes(routes!(agents::rotate_token))
        .routes(routes!(agents::revoke_token))
        .routes(routes!(agents::sign_in_link))
        .routes(routes!(clients::clients))
        .routes(routes!(clients::connect_client))
        .routes(routes!(clients::disconnect_client))
        .routes(routes!(data::data))
        .routes(routes!(data::exports))
        .routes(routes!(data::export_data))
        .routes(routes!(data::import_data))
        .routes(routes!(desktop::login_item, desktop::set_login_item))
        .routes(routes!(desktop::notifications))
        .routes(routes!(sharing::sharing))
        .routes(routes!(sharing::issue_certificate))
        .routes(routes!(sharing::revoke_certificate))
        .routes(routes!(backends::backends))
        .routes(routes!(backends::switch_plan))
        .routes(routes!(backends::switch_backend, backends::dismiss_switch))
        .routes(routes!(backends::cloudflare))
        .routes(routes!(backends::verify_token))
        .routes(routes!(backends::connect_cloudflare))
        .routes(routes!(backends::refresh_cloudflare))
        .routes(routes!(backends::disconnect_cloudflare))
        .routes(routes!(backends::cleanup_list, backends::clean_up))
        .routes(routes!(backends::publications))
        .routes(routes!(backends::publish_plan))
        .routes(routes!(backends::publish))
        .routes(routes!(backends::unpublish))
        .routes(routes!(settings::config, settings::save_config, settings::edit_config))
        .routes(routes!(settings::check_config))
        .routes(routes!(settings::config_schema))
        .routes(routes!(settings::preview_config))
        .routes(routes!(grants::approve))
        .routes(routes!(grants::refuse))
        .routes(routes!(grants::dismiss))
        .routes(routes!(grants::revoke))
        .routes(routes!(grants::secrets))
        .routes(routes!(grants::set_secret, grants::delete_secret))
        .routes(routes!(upstreams::upstreams, upstreams::add_upstream))
        .routes(routes!(upstreams::change_upstream, upstreams::remove_upstream))
        .routes(routes!(upstreams::test_upstream))
        .routes(routes!(upstreams::models))
        .routes(routes!(upstreams::presets))
        .routes(routes!(upstreams::test_draft))
        .routes(routes!(upstreams::local_servers))
        .routes(routes!(upstreams::set_pool, upstreams::remove_pool))
        .routes(routes!(upstreams::set_route))
        .routes(routes!(upstreams::move_route))
        .routes(routes!(upstreams::match_route))
}

async fn no_route(uri: Uri) -> ApiError {
    ErrorCode::NotFound.says(format!(
        "There is no route {}. Capabilities are at /run/NAME and models under /v1; /_api/openapi.json lists the rest.",
        shorten(uri.path(), 100)
    ))
}

async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let path = shorten(uri.path(), 100);
    ErrorCode::MethodNotAllowed
        .says(format!("{path} does not take {method}. The Allow header says what it takes."))
}
