//! HTTP over IPC. `ui/src/api/hosts/window.ts` turns these commands back into `fetch`.
//!
//! The page pulls a body chunk by chunk, so an endless answer costs only what is read of it, and
//! giving up on a request drops it as a closed connection would.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sigil_runtime::wire::Event;
use tauri::State;
use tauri::ipc::{Channel, Response};
use tokio_util::sync::CancellationToken;

use crate::link::Chunks;
use crate::service::Service;

const CANCELLED: &str = "The request was cancelled.";
/// Each message to the page is a script for it to run, so events go in batches with a pause between.
const LARGEST_BATCH: usize = 512;
const BATCH_PAUSE: Duration = Duration::from_millis(50);

/// The exchanges in progress, under numbers that the page chose.
#[derive(Default)]
pub struct Bridge(Mutex<HashMap<u32, Arc<Exchange>>>);

#[derive(Default)]
struct Exchange {
    cancelled: CancellationToken,
    body: tokio::sync::Mutex<Option<Chunks>>,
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

/// Answers once a runtime serves the home, here or in `sigil serve`, or with the reason why none can.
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
    let link = service.link().await?;
    let response = exchange.cancelled.run_until_cancelled(link.send(request)).await;

    let (head, body) = response.ok_or(CANCELLED)??.into_parts();
    *exchange.body.lock().await = Some(body);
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

/// Forwards the runtime's events, and answers when they end. The page ends the exchange with `cancel`.
#[tauri::command]
pub async fn watch(
    service: State<'_, Service>,
    bridge: State<'_, Bridge>,
    id: u32,
    channel: Channel<Vec<Event>>,
) -> Result<(), String> {
    let exchange = bridge.begin(id);
    let forward = async {
        let mut batches = service.link().await?.events().await?.ready_chunks(LARGEST_BATCH);
        while let Some(batch) = batches.next().await {
            channel.send(batch).map_err(|error| error.to_string())?;
            tokio::time::sleep(BATCH_PAUSE).await;
        }
        Ok(())
    };
    exchange.cancelled.run_until_cancelled(forward).await.unwrap_or(Ok(()))
}

/// How `fetch` reads a header's bytes, and all that `Headers` accepts.
fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
