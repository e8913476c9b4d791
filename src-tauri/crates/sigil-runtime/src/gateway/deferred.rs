//! `Prefer: respond-async`: a call to a cold capability is answered at once, runs by itself, and
//! leaves its result to be fetched.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{CONTENT_TYPE, HeaderMap, LOCATION};
use http::{Request, StatusCode};
use parking_lot::Mutex;
use sigil_core::{AgentName, CapabilityId, Timestamp};
use sigil_sandbox::LogLevel;

use super::request::Prepared;
use super::{Origin, Target, response};
use crate::access::Caller;
use crate::body::whole_body;
use crate::breakers::Permit;
use crate::capability::HostPort;
use crate::error::{ApiResult, ErrorCode, whole_seconds};
use crate::outbound::{Reach, parse_url};
use crate::wire::{AsyncCall, AsyncStatus, CallResult, Layer};

const WEBHOOK_HEADER: &str = "x-sigil-webhook";
const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(10);
const RUNNING_LIMIT: usize = 128;
const RESULT_BYTES: usize = 8 << 20;
/// Results are kept this long, unless newer ones need the room.
const KEPT_FOR: Duration = Duration::from_secs(600);
const KEPT_BYTES: usize = 64 << 20;
const KEPT_CALLS: usize = 1024;

/// The calls that are running or done, oldest first.
#[derive(Default)]
pub(crate) struct Deferred(Mutex<VecDeque<Entry>>);

struct Entry {
    id: CapabilityId,
    caller: AgentName,
    view: AsyncCall,
    bytes: usize,
    done_at: Option<Timestamp>,
}

/// A caller's wish to be answered later.
pub(super) struct Deferral {
    webhook: Option<url::Url>,
}

impl Deferral {
    /// A resident capability just answers.
    pub fn wanted(
        origin: &Origin,
        target: &Target,
        headers: &HeaderMap,
    ) -> ApiResult<Option<Self>> {
        let preferences = headers.get_all("prefer").iter().filter_map(|value| value.to_str().ok());
        let mut preferences = preferences.flat_map(|list| list.split([',', ';']));
        if !preferences.any(|preference| preference.trim().eq_ignore_ascii_case("respond-async")) {
            return Ok(None);
        }
        let webhook = headers.get(WEBHOOK_HEADER).map(|value| {
            let (url, host) = parse_url(value.to_str().unwrap_or_default())
                .map_err(|_| ErrorCode::InvalidRequest.says("X-Sigil-Webhook must be an http or https URL."))?;
            if !may_notify(origin, target, &host) {
                return Err(ErrorCode::GrantMissing.says(format!(
                    "The webhook's {host} is not granted. List it in `hosts` of a capability of your own, \
                     and have the owner approve it."
                )));
            }
            Ok(url)
        });
        let webhook = webhook.transpose()?;
        Ok((!origin.console.slots.is_resident(&target.version.id)).then_some(Self { webhook }))
    }

    pub fn start(
        self,
        origin: Arc<Origin>,
        target: Target,
        prepared: Prepared,
        permit: Permit,
    ) -> ApiResult<Response> {
        let (console, id) = (origin.console.clone(), &target.version.id);
        let call = hex::encode(rand::random::<[u8; 12]>());
        let view = AsyncCall {
            status: AsyncStatus::Warming,
            capability: id.to_string(),
            callback: format!("/_status/{id}?call={call}"),
            call: call.clone(),
            eta_seconds: Some(whole_seconds(console.slots.history.last_page_in())),
            result: None,
        };
        console.deferred.add(Entry {
            id: id.clone(),
            caller: origin.caller.clone(),
            view: view.clone(),
            bytes: 0,
            done_at: None,
        })?;
        tokio::spawn(async move {
            let began = console.clock.now();
            let run = async {
                let attempt = origin
                    .call(&target, prepared, permit, || console.deferred.mark_running(&call))
                    .await;
                into_result(origin.conclude(&target, attempt, began)).await
            };
            let ceiling = console.settings.load().local.max_timeout.0;
            let result = tokio::select! {
                result = run => result,
                () = console.clock.sleep_until(began + ceiling) => {
                    Err(ErrorCode::Timeout.says("The answer did not end within local.max_timeout. Call it directly."))
                }
            };
            let result = result.unwrap_or_else(|error| {
                let body = serde_json::to_value(&error).unwrap_or_default();
                (
                    CallResult {
                        status: error.code.status().as_u16(),
                        headers: [].into(),
                        body,
                        base64: false,
                    },
                    0,
                )
            });
            let view = console.deferred.finish(&call, result, console.clock.wall());
            if let Some((url, view)) = self.webhook.zip(view)
                && let Err(problem) = notify(&origin, &target, url, &view).await
            {
                target
                    .scribe
                    .write(LogLevel::Warn, format!("The webhook was not delivered: {problem}"));
            }
        });
        let headers = [
            (LOCATION, view.callback.clone()),
            (http::HeaderName::from_static("preference-applied"), "respond-async".into()),
        ];
        Ok((StatusCode::ACCEPTED, headers, Json(view)).into_response())
    }
}

impl Deferred {
    pub fn get(
        &self,
        caller: &Caller,
        id: &CapabilityId,
        call: &str,
        now: Timestamp,
    ) -> ApiResult<AsyncCall> {
        self.prune(now);
        let is_it = |entry: &&Entry| {
            entry.view.call == call
                && entry.id == *id
                && (entry.caller == caller.name || caller.name.is_owner())
        };
        self.0.lock().iter().find(is_it).map(|entry| entry.view.clone()).ok_or_else(|| {
            ErrorCode::NotFound.says("There is no such call. Results are kept for ten minutes, and not across a restart.")
        })
    }

    pub fn prune(&self, now: Timestamp) {
        let mut entries = self.0.lock();
        let (mut calls, mut bytes) =
            (entries.len(), entries.iter().map(|entry| entry.bytes).sum::<usize>());
        entries.retain(|entry| {
            let is_crowded = calls > KEPT_CALLS || bytes > KEPT_BYTES;
            let goes = entry.done_at.is_some_and(|done| is_crowded || now.since(done) >= KEPT_FOR);
            if goes {
                (calls, bytes) = (calls - 1, bytes - entry.bytes);
            }
            !goes
        });
    }

    fn add(&self, entry: Entry) -> ApiResult<()> {
        let mut entries = self.0.lock();
        if entries.iter().filter(|entry| entry.done_at.is_none()).count() >= RUNNING_LIMIT {
            let sentence =
                format!("{RUNNING_LIMIT} calls are running in the background already. Try again.");
            return Err(ErrorCode::QueueFull
                .says(sentence)
                .in_layer(Layer::Scheduler)
                .retry_in(Duration::from_secs(1)));
        }
        entries.push_back(entry);
        Ok(())
    }

    fn mark_running(&self, call: &str) {
        self.update(call, |entry| {
            (entry.view.status, entry.view.eta_seconds) = (AsyncStatus::Running, None)
        });
    }

    fn finish(
        &self,
        call: &str,
        (result, bytes): (CallResult, usize),
        now: Timestamp,
    ) -> Option<AsyncCall> {
        let view = self.update(call, |entry| {
            entry.view = AsyncCall {
                status: AsyncStatus::Done,
                eta_seconds: None,
                result: Some(result),
                ..entry.view.clone()
            };
            (entry.bytes, entry.done_at) = (bytes, Some(now));
            entry.view.clone()
        });
        self.prune(now);
        view
    }

    fn update<T>(&self, call: &str, change: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        self.0.lock().iter_mut().find(|entry| entry.view.call == call).map(change)
    }
}

/// A grant is the author's, so another agent cannot aim a public capability's result with it.
fn may_notify(origin: &Origin, target: &Target, host: &HostPort) -> bool {
    origin.caller.is_owner() || !target.exposed && target.is_granted(origin, host)
}

/// With its size.
async fn into_result(response: Response) -> ApiResult<(CallResult, usize)> {
    let (head, body) = response.into_parts();
    let bytes = response::collect(body, RESULT_BYTES, "is kept for Prefer: respond-async").await?;
    Ok((CallResult::new(head.status, &head.headers, &bytes), bytes.len()))
}

async fn notify(
    origin: &Origin,
    target: &Target,
    url: url::Url,
    view: &AsyncCall,
) -> Result<(), String> {
    let body = Bytes::from(serde_json::to_vec(view).map_err(|error| error.to_string())?);
    let request = Request::post(url.as_str())
        .header(CONTENT_TYPE, "application/json")
        .header(crate::api::REQUEST_ID_HEADER, &*origin.request_id)
        .body(whole_body(body))
        .map_err(|error| error.to_string())?;
    let our_port = origin.console.port.number();
    let reach =
        |host: &HostPort| Reach::of(may_notify(origin, target, host), Some(host.port) == our_port);
    match tokio::time::timeout(WEBHOOK_TIMEOUT, origin.console.outbound.send(request, reach)).await
    {
        Ok(Ok(response)) if response.status().is_success() => Ok(()),
        Ok(Ok(response)) => Err(format!("it answered {}.", response.status())),
        Ok(Err(problem)) => Err(problem),
        Err(_) => Err("it gave no answer.".into()),
    }
}
