//! Servers that are reached by URL.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};

use super::*;

/// A server of an old revision that is its own authorization server. A refresh token works once.
#[derive(Default)]
struct Guarded {
    url: String,
    /// The number in the tokens that are valid, and whether that access token has been withdrawn.
    generation: u32,
    is_withdrawn: bool,
    refuses_refresh: bool,
    refreshes: u32,
    is_busy: bool,
    handshakes: u32,
    headers: Vec<HeaderMap>,
}

type Shared = Arc<Mutex<Guarded>>;

async fn guarded() -> Shared {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let resource =
        Json(json!({ "resource": format!("{url}/mcp"), "authorization_servers": [url] }));
    let issuer = Json(json!({
        "issuer": url, "authorization_endpoint": format!("{url}/authorize"), "token_endpoint": format!("{url}/token"),
        "registration_endpoint": format!("{url}/register"), "response_types_supported": ["code"],
        "code_challenge_methods_supported": ["S256"], "token_endpoint_auth_methods_supported": ["client_secret_post"],
    }));
    let authorize = async |Query(query): Query<HashMap<String, String>>| {
        Redirect::to(&format!("{}?code=granted&state={}", query["redirect_uri"], query["state"]))
    };
    let state = Arc::new(Mutex::new(Guarded { url, ..Guarded::default() }));
    let router = Router::new()
        .route("/.well-known/oauth-protected-resource/mcp", get(resource))
        .route("/.well-known/oauth-authorization-server", get(issuer))
        .route(
            "/register",
            post(Json(
                json!({ "client_id": "us", "client_secret": "registered", "redirect_uris": [] }),
            )),
        )
        .route("/authorize", get(authorize))
        .route("/token", post(token))
        .route("/mcp", post(answer))
        .route("/other", post(answer));
    tokio::spawn(axum::serve(listener, router.with_state(state.clone())).into_future());
    state
}

async fn token(State(state): State<Shared>, form: String) -> Response {
    let mut state = state.lock().unwrap();
    let is_refresh = form.contains("grant_type=refresh_token");
    let is_valid = !is_refresh
        || !state.refuses_refresh && form.contains(&format!("refresh-{}&", state.generation));
    state.refreshes += u32::from(is_refresh);
    if !is_valid || !form.contains("client_secret=registered") {
        return (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" })))
            .into_response();
    }
    (state.generation, state.is_withdrawn) = (state.generation + 1, false);
    let (access, refresh) =
        (format!("access-token-{}", state.generation), format!("refresh-{}", state.generation));
    Json(json!({ "access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 86_400 })).into_response()
}

async fn answer(
    State(state): State<Shared>,
    headers: HeaderMap,
    Json(message): Json<Value>,
) -> Response {
    let mut state = state.lock().unwrap();
    state.headers.push(headers.clone());
    let sent = headers.get("authorization").map(|it| it.to_str().unwrap()).unwrap_or_default();
    if sent != "Bearer a-static-api-key"
        && (state.is_withdrawn || sent != format!("Bearer access-token-{}", state.generation))
    {
        let challenge = format!(
            "Bearer resource_metadata=\"{}/.well-known/oauth-protected-resource/mcp\"",
            state.url
        );
        return (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response();
    }
    if state.is_busy {
        return (StatusCode::TOO_MANY_REQUESTS, "Slow down").into_response();
    }
    state.handshakes += u32::from(message["method"] == "initialize");
    let tool = json!({ "name": "who", "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } });
    let (field, value) = match message["method"].as_str().unwrap() {
        _ if message["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        "initialize" => (
            "result",
            json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": { "name": "x", "version": "1" } }),
        ),
        "tools/list" => ("result", json!({ "tools": [tool] })),
        "tools/call" => {
            ("result", json!({ "content": [{ "type": "text", "text": json!(sent).to_string() }] }))
        }
        _ => ("error", json!({ "code": -32601, "message": "no such method" })),
    };
    Json(json!({ "jsonrpc": "2.0", "id": message["id"], field: value })).into_response()
}

async fn sign_in(owner: &Caller) {
    let link = owner.post("/_api/servers/tracker/sign-in", json!({})).await.expect(200);
    let browser = reqwest::Client::builder().no_proxy().build().unwrap();
    let page = browser.get(link["url"].as_str().unwrap()).send().await.unwrap();
    assert_has(&page.text().await.unwrap(), "You are signed in");
    eventually("it is taken up", async || owner.server("tracker").await["state"] == "stopped")
        .await;
}

#[tokio::test]
async fn the_official_server_is_called_in_the_newest_revision_and_its_new_tool_is_noticed() {
    let mut process = Dialogue::with(python("../mcp_servers/over_http.py").spawn().unwrap());
    let url = format!("http://127.0.0.1:{}/mcp", process.hear().await);
    let world = World::start("").await;
    let owner = &world.owner;
    owner.post("/_api/servers", json!({ "entry": url, "name": "remote" })).await.expect(200);
    assert_eq!(owner.settled("remote").await["revision"], "2026-07-28");
    assert_eq!(
        owner.run("remote.add", json!({ "a": 2, "b": 3 })).await.expect(200)["structuredContent"],
        json!({ "result": 5 })
    );
    eventually("it is noticed", async || {
        owner.call("remote.learn").await.ok();
        owner.server("remote").await["tool_count"] == 3
    })
    .await;

    process.process.kill().await.unwrap();
    assert_has(
        owner.call("remote.learnt").await.refused(502, "server_failed"),
        "The MCP server remote",
    );
}

#[tokio::test]
async fn it_gets_its_own_headers_and_none_of_the_callers() {
    let (world, state) = (World::start("").await, guarded().await);
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let entry = json!({ "url": format!("{}/mcp", state.lock().unwrap().url), "headers": { "Authorization": "Bearer a-static-api-key" } });
    owner.post("/_api/servers", json!({ "entry": entry.to_string(), "name": "tracker", "settings": { "agents": ["alice"] } })).await.expect(200);
    let call =
        Reply::to(alice.request(Method::POST, "/run/tracker.who").header("cookie", "hers")).await;
    assert_has(&call.ok(), "Bearer [secret MCP_TRACKER_AUTHORIZATION]");
    let seen = format!("{:?}", state.lock().unwrap().headers);
    assert!(!seen.contains("sgl_") && !seen.contains("hers"), "{seen}");

    let handshakes = state.lock().unwrap().handshakes;
    state.lock().unwrap().is_busy = true;
    for _ in 0..6 {
        alice.call("tracker.who").await.refused(429, "rate_limited");
    }
    state.lock().unwrap().is_busy = false;
    alice.call("tracker.who").await.ok();
    assert_eq!(state.lock().unwrap().handshakes, handshakes);

    owner.set_secret("MCP_TRACKER_AUTHORIZATION", "wrong").await;
    assert_has(
        alice.call("tracker.who").await.refused(502, "server_failed"),
        "refuses its Authorization header",
    );
}

#[tokio::test]
async fn tokens_are_kept_refreshed_one_at_a_time_and_when_that_fails_asked_for_again() {
    let (world, state) = (World::start("").await, guarded().await);
    let url = state.lock().unwrap().url.clone();
    let settings = json!({ "url": format!("{url}/mcp"), "agents": ["*"], "mode": "per_agent" });
    assert_eq!(world.add_server("tracker", settings).await["state"], "sign_in");
    assert_has(
        world.owner.call("tracker.who").await.refused(403, "sign_in_required"),
        "sigil server sign-in tracker",
    );
    sign_in(&world.owner).await;
    assert!(!world.has_on_disk("access-token") && !world.has_on_disk("refresh-1"));

    let world = world.restart().await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    assert_eq!(
        [
            owner.answer("tracker.who", json!({})).await,
            alice.answer("tracker.who", json!({})).await
        ],
        ["Bearer [secret token]"; 2]
    );
    state.lock().unwrap().is_withdrawn = true;
    let calls: Vec<_> =
        [owner, &alice].iter().cycle().take(8).map(|it| it.start_call("tracker.who")).collect();
    for call in calls {
        assert!(!call.await.unwrap().ok().contains("access-token"));
    }
    assert_eq!(state.lock().unwrap().refreshes, 1);

    {
        let mut state = state.lock().unwrap();
        (state.is_withdrawn, state.refuses_refresh) = (true, true);
    }
    for _ in 0..6 {
        alice.call("tracker.who").await.refused(403, "sign_in_required");
    }
    let view = owner.server("tracker").await;
    assert_eq!(json!([view["state"], view["signed_in"]]), json!(["sign_in", true]));
    assert_eq!(owner.get("/_api/status").await.json["alerts"][0]["code"], "server_sign_in");
    sign_in(owner).await;
    alice.call("tracker.who").await.ok();
    assert_eq!(owner.get("/_api/status").await.json["alerts"], json!([]));

    // Its tokens are for that URL, and not for whatever has its name.
    state.lock().unwrap().headers.clear();
    world.set("mcp.servers.tracker.url", json!(format!("{url}/other"))).await;
    assert_eq!(owner.settled("tracker").await["state"], "sign_in");
    assert!(state.lock().unwrap().headers.iter().all(|it| !it.contains_key("authorization")));
    owner.delete("/_api/servers/tracker").await.expect(200);
    assert_eq!(owner.get("/_api/secrets").await.json["items"], json!([]));
}
