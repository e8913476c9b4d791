use std::collections::HashSet;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Map, Value, json};
use tokio::sync::watch;

/// An outside API, on loopback.
///
/// | Path | Answer |
/// |---|---|
/// | `/gate/NAME` | `NAME`, once the test opens that gate |
/// | `/drip/NAME` | `first`, and then `second` once the test opens that gate |
/// | `/redirect?URL` | 302 to that URL |
/// | `/mirror` | the request's body, as it arrives |
/// | any other | the request, as JSON |
#[derive(Clone)]
pub struct Mock {
    /// As in `127.0.0.1:PORT`.
    pub host: String,
    seen: watch::Sender<Vec<Value>>,
    open: watch::Sender<HashSet<String>>,
}

impl Mock {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let mock = Self { host, seen: Default::default(), open: Default::default() };
        tokio::spawn(
            axum::serve(listener, Router::new().fallback(answer).with_state(mock.clone()))
                .into_future(),
        );
        mock
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host)
    }

    /// A capability whose calls last until the test opens the gate that `?gate=` names.
    pub fn gated(&self, name: &str) -> Value {
        let wait = format!("if (input.gate) await fetch('{}' + input.gate)", self.url("/gate/"));
        json!({ "name": name, "hosts": [self.host], "execute": format!("{wait}; return '{name}'") })
    }

    pub fn open(&self, gate: &str) {
        self.open.send_if_modified(|open| open.insert(gate.into()));
    }

    /// Each has `path`, `query`, `method`, `headers` and `body`.
    pub fn requests(&self) -> Vec<Value> {
        self.seen.borrow().clone()
    }

    /// Returns the latest of them.
    pub async fn until_asked(&self, path: &str, times: usize) -> Value {
        let asked = || self.requests().into_iter().filter(|request| request["path"] == path);
        super::eventually(path, async || asked().count() >= times).await;
        asked().next_back().unwrap()
    }

    async fn opened(self, gate: String) {
        self.open.subscribe().wait_for(|open| open.contains(&gate)).await.unwrap();
    }
}

async fn answer(State(mock): State<Mock>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let path = head.uri.path();
    if path == "/mirror" {
        return body.into_response();
    }
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let seen = json!({
        "path": path,
        "query": head.uri.query(),
        "method": head.method.as_str(),
        "headers": as_json(&head.headers),
        "body": String::from_utf8_lossy(&body),
    });
    mock.seen.send_modify(|all| all.push(seen.clone()));
    if let Some(gate) = path.strip_prefix("/gate/") {
        mock.opened(gate.into()).await;
        gate.to_owned().into_response()
    } else if let Some(gate) = path.strip_prefix("/drip/") {
        let second = stream::once(mock.opened(gate.into())).map(|()| "second");
        Body::from_stream(stream::iter(["first"]).chain(second).map(Ok::<_, std::io::Error>))
            .into_response()
    } else if path == "/redirect" {
        (StatusCode::FOUND, [("location", head.uri.query().unwrap())]).into_response()
    } else {
        Json(seen).into_response()
    }
}

fn as_json(headers: &HeaderMap) -> Map<String, Value> {
    headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into())).collect()
}
