//! HTTP over IPC. `ui/src/api/hosts/window.ts` turns these commands back into `fetch`.
//!
//! The page pulls a body chunk by chunk, so an endless answer costs only what is read of it, and
//! giving up on a request drops it as a closed connection would.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sigil_runtime::wire::Event;
use tauri::State;
use tauri::ipc::{Channel, Response};
use tokio_util::sync::CancellationToken;

use crate::service::Service;

const CANCELLED: &str = "The request was cancelled.";

/// The exchanges in progress, under numbers that the page chose.
#[derive(Default)]
pub struct Bridge(Mutex<HashMap<u32, Arc<Exchange>>>);

#[derive(Default)]
struct Exchange {
    cancelled: CancellationToken,
    body: tokio::sync::Mutex<Option<BoxStream<'static, Result<Bytes, String>>>>,
}

impl Bridge {
    /// Ends every exchange: a page that has been reloaded or closed will not come back for them.
    pub fn hang_up(&self) {
        for (_, exchange) in self.0.lock().drain() {
            exchange.cancelled.cancel();
        }
    }

    fn begin(&self, id: u32) -> Arc<Exchange> {
        self.0.lock().entry(id).or_default().clone()
    }

    fn end(&self, id: u32) {
        if let Some(exchange) = self.0.lock().remove(&id) {
            exchange.cancelled.cancel();
        }
    }
}

#[derive(Deserialize)]
pub struct Request {
    method: String,
    path: String,
    headers: Vec<(String, String)>,
    body: String,
}

#[derive(Serialize)]
pub struct Head {
    status: u16,
    headers: Vec<(String, String)>,
}

/// Answers once the runtime is running, or with the reason why it cannot.
#[tauri::command]
pub async fn start(service: State<'_, Service>) -> Result<(), String> {
    service.start().await.map(drop)
}

/// Makes a request as the owner. The page ends the exchange by reading all of the body, or with `cancel`.
#[tauri::command]
pub async fn send(
    service: State<'_, Service>,
    bridge: State<'_, Bridge>,
    id: u32,
    request: Request,
) -> Result<Head, String> {
    let Request { method, path, headers, body } = request;
    let builder = http::Request::builder().method(method.as_str()).uri(path);
    let request = headers
        .into_iter()
        .fold(builder, |builder, (name, value)| builder.header(name, value))
        .body(Bytes::from(body))
        .map_err(|error| format!("That request cannot be made: {error}."))?;

    let exchange = bridge.begin(id);
    let app = service.start().await?;
    let response =
        exchange.cancelled.run_until_cancelled(app.as_owner(request)).await.ok_or(CANCELLED)?;

    let (head, body) = response.into_parts();
    let chunks = body.into_data_stream().map(|chunk| chunk.map_err(|error| error.to_string()));
    *exchange.body.lock().await = Some(chunks.boxed());
    let headers =
        head.headers.iter().map(|(name, value)| (name.to_string(), latin1(value.as_bytes())));
    Ok(Head { status: head.status.as_u16(), headers: headers.collect() })
}

/// The next chunk of the body, which is empty only at the end.
#[tauri::command]
pub async fn read(bridge: State<'_, Bridge>, id: u32) -> Result<Response, String> {
    let exchange = bridge.0.lock().get(&id).cloned().ok_or(CANCELLED)?;
    let mut body = exchange.body.lock().await;
    let chunks = body.as_mut().ok_or(CANCELLED)?;
    while let Some(chunk) =
        exchange.cancelled.run_until_cancelled(chunks.next()).await.ok_or(CANCELLED)?
    {
        let chunk = chunk?;
        if !chunk.is_empty() {
            return Ok(Response::new(Vec::from(chunk)));
        }
    }
    bridge.end(id);
    Ok(Response::new(Vec::new()))
}

#[tauri::command]
pub fn cancel(bridge: State<'_, Bridge>, id: u32) {
    bridge.end(id);
}

/// Forwards the runtime's events, and answers when they end.
#[tauri::command]
pub async fn watch(
    service: State<'_, Service>,
    bridge: State<'_, Bridge>,
    id: u32,
    channel: Channel<Event>,
) -> Result<(), String> {
    let exchange = bridge.begin(id);
    let app = service.start().await?;
    let mut events = app.events().take_until(exchange.cancelled.cancelled()).boxed();
    while let Some(event) = events.next().await {
        channel.send(event).map_err(|error| error.to_string())?;
    }
    Ok(())
}

/// How `fetch` reads a header's bytes, and all that `Headers` accepts.
fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
