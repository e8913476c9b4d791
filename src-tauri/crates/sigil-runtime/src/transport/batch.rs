//! Many calls in one request. Each is an ordinary call, with its own checks, trace and failure.

use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, FuturesOrdered, FuturesUnordered};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Request, StatusCode};
use http_body::Body as _;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{Batch, BatchCall, BatchResult, CallResult};
use sigil_base::access::Caller;
use sigil_base::body::{Room, collect, offload, read_error};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::console::Console;

const RESULT_BYTES: usize = 4 << 20;
/// An answer up to this size is read without waiting for room.
const SMALL_BYTES: usize = 16 << 10;
/// Batches leave this part of the budget for bodies to other requests.
const SPARE_SHARE: u64 = 8;
pub(crate) const NDJSON: &str = "application/x-ndjson";

/// A caller that hangs up cancels the calls that are running, and the rest never start.
pub(crate) async fn run_batch(
    console: Arc<Console>,
    caller: Caller,
    request_id: &str,
    batch: Batch,
    as_they_finish: bool,
) -> ApiResult<Response> {
    let limit = console.settings.load().limits.batch_calls.get();
    if batch.calls.len() > limit {
        let sentence = format!(
            "The batch has more than {limit} calls, the limit (limits.batch_calls). Split it."
        );
        return Err(ErrorCode::TooLarge.says(sentence).about("calls"));
    }
    let _work = console.work.begin()?;
    // Results that go out in order must not fill the budget before the one that they wait for.
    let (next, turns) = watch::channel(if as_they_finish { usize::MAX } else { 0 });
    let running = batch.calls.into_iter().enumerate().map(|(index, call)| {
        let console = console.clone();
        let caller = caller.clone();
        let id = Arc::from(format!("{request_id}.{index}"));
        let place = Position { index, next: turns.clone() };
        AbortOnDropHandle::new(tokio::spawn(async move {
            let result = run_one(&console, caller, place, &id, call).await;
            result.unwrap_or_else(|error| refused(index, &id, &error).into())
        }))
    });
    if as_they_finish {
        let results = running.collect::<FuturesUnordered<_>>();
        let lines = results.flat_map(|json| stream::iter([json, Ok(Bytes::from("\n"))]));
        return Ok(([(CONTENT_TYPE, NDJSON)], Body::from_stream(lines)).into_response());
    }
    let listed =
        running.collect::<FuturesOrdered<_>>().enumerate().flat_map(move |(index, json)| {
            next.send_replace(index + 1);
            stream::iter([Ok(Bytes::from(if index > 0 { "," } else { "" })), json])
        });
    let text = |text: &'static str| stream::iter([Ok(Bytes::from(text))]);
    let body = Body::from_stream(text("{\"results\":[").chain(listed).chain(text("]}")));
    Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
}

/// Where a call stands in its batch.
struct Position {
    index: usize,
    /// The result with this index, or any before it, can be sent as soon as it is there.
    next: watch::Receiver<usize>,
}

impl Position {
    /// One result that can be sent always fits beside those that cannot, so the batch keeps moving.
    async fn wait_for_room(&mut self, console: &Console, bytes: u64) -> ApiResult<Room> {
        let budget = &console.layers.bodies;
        let spare = (budget.limit() / SPARE_SHARE).min(budget.limit().saturating_sub(bytes) / 2);
        let early = budget.wait_for_room(bytes, spare + 2 * RESULT_BYTES as u64);
        let index = self.index;
        let is_next = async { drop(self.next.wait_for(|next| *next >= index).await) };
        tokio::select! {
            biased;
            room = early => return Ok(room),
            () = is_next => {}
        }
        let deadline = console.clock.now() + console.settings.load().limits.stall.0;
        tokio::select! {
            biased;
            room = budget.wait_for_room(bytes, spare) => Ok(room),
            () = console.clock.sleep_until(deadline) => Err(budget.exceeded()),
        }
    }
}

/// The result as JSON, which counts against the budget for bodies until it has been sent.
async fn run_one(
    console: &Arc<Console>,
    caller: Caller,
    mut place: Position,
    id: &Arc<str>,
    call: BatchCall,
) -> ApiResult<Bytes> {
    let mut request =
        Request::new(Body::from(call.input.map_or("{}".into(), |input| input.to_string())));
    *request.method_mut() = http::Method::POST;
    *request.headers_mut() = as_json();
    request
        .extensions_mut()
        .insert(sigil_layers::payload::FromInput(sigil_base::capability::Strictness::Exact));
    let response =
        console.call_capability(caller, &call.capability, "", id.clone(), request).await?;
    let (head, body) = response.into_parts();
    let length = body.size_hint().exact();
    let mut chunks = body.into_data_stream().fuse();
    // The rest of a large answer stays with its capability until there is room for all of it.
    let mut first = Vec::new();
    let mut read = 0;
    while read <= SMALL_BYTES
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk.map_err(|error| read_error(&error))?;
        read += chunk.len();
        first.push(chunk);
    }
    let most = length.unwrap_or(u64::MAX).min(RESULT_BYTES as u64);
    let room =
        if read > SMALL_BYTES { Some(place.wait_for_room(console, most).await?) } else { None };
    let body = Body::from_stream(stream::iter(first).map(Ok).chain(chunks));
    let body = collect(body, RESULT_BYTES, "a call in a batch can return").await?;
    let index = place.index;
    let id = id.clone();
    let json = offload(body.len() as u64, move || {
        Ok(render(index, &id, head.status, &head.headers, &body))
    });
    let json = json.await?;
    match room {
        Some(room) => Ok(room.fill(json)),
        None => console.layers.bodies.hold(json),
    }
}

fn refused(index: usize, id: &str, error: &ApiError) -> Vec<u8> {
    let mut headers = as_json();
    error.mark(&mut headers);
    render(index, id, error.code.status(), &headers, &serde_json::to_vec(error).unwrap_or_default())
}

fn render(index: usize, id: &str, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Vec<u8> {
    let result = BatchResult {
        index,
        request_id: id.to_owned(),
        result: CallResult::new(status, headers, body),
    };
    serde_json::to_vec(&result).unwrap_or_default()
}

fn as_json() -> HeaderMap {
    [(CONTENT_TYPE, http::HeaderValue::from_static("application/json"))].into_iter().collect()
}
