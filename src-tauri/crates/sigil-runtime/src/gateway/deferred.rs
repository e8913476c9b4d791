//! `Prefer: respond-async`: a call to a cold capability is answered at once, runs by itself, and
//! leaves its result to be fetched.

mod store;
mod webhook;

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{HeaderMap, HeaderName, LOCATION};
use sigil_sandbox::LogLevel;

use super::request::Prepared;
use super::shield::Shield;
use super::{Origin, Target, response};
use crate::breakers::Permit;
use crate::error::{ApiError, ApiResult, ErrorCode, whole_seconds};
use crate::wire::{AsyncCall, AsyncStatus, CallResult};
pub(crate) use store::Deferred;
use webhook::Webhook;

const PREFERENCE: &str = "respond-async";
const RESULT_BYTES: usize = 8 << 20;

/// A caller's wish to be answered later.
pub(super) struct Deferral {
    webhook: Option<Webhook>,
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
        if !preferences.any(|preference| preference.trim().eq_ignore_ascii_case(PREFERENCE)) {
            return Ok(None);
        }
        let webhook = Webhook::read(origin, target, headers)?;
        Ok((!origin.console.slots().is_resident(&target.version.id)).then_some(Self { webhook }))
    }

    pub fn start(
        self,
        origin: Arc<Origin>,
        target: Target,
        onward: (Prepared, Shield),
        permit: Permit,
    ) -> ApiResult<Response> {
        let (console, id) = (&origin.console, &target.version.id);
        let call = crate::kept::new_call_id();
        let view = AsyncCall {
            status: AsyncStatus::Warming,
            capability: id.to_string(),
            callback: format!("/_status/{id}?call={call}"),
            call,
            eta_seconds: Some(whole_seconds(console.slots().history.last_page_in())),
            result: None,
        };
        let seat = console.deferred.add(&origin.caller, &view)?;
        let running = AsyncCall { status: AsyncStatus::Running, eta_seconds: None, ..view.clone() };
        tokio::spawn(async move {
            let _seat = seat;
            self.run(origin, target, onward, permit, running).await;
        });

        let applied = (HeaderName::from_static("preference-applied"), PREFERENCE.to_owned());
        Ok((StatusCode::ACCEPTED, [(LOCATION, view.callback.clone()), applied], Json(view))
            .into_response())
    }

    async fn run(
        self,
        origin: Arc<Origin>,
        target: Target,
        onward: (Prepared, Shield),
        permit: Permit,
        running: AsyncCall,
    ) {
        let (console, clock) = (&origin.console, &origin.console.clock);
        let began = clock.now();
        let call = async {
            let seated = || drop(console.deferred.update(&running, clock.wall()));
            let response = origin.complete(&target, onward, Ok(permit), seated).await;
            let (head, body) = origin.finish(response).into_parts();
            let bytes =
                response::collect(body, RESULT_BYTES, "is kept for Prefer: respond-async").await?;
            Ok(CallResult::new(head.status, &head.headers, &bytes))
        };
        // Nobody is there to hang up on a stream that never ends.
        let result = tokio::select! {
            result = call => result,
            () = clock.sleep_until(began + console.settings.load().local.max_timeout.0) => {
                Err(ErrorCode::Timeout.says("The answer did not end within local.max_timeout. Call it directly."))
            }
        };
        let result = Some(result.unwrap_or_else(as_result));
        let json = console
            .deferred
            .update(&AsyncCall { status: AsyncStatus::Done, result, ..running }, clock.wall());
        if let Some(webhook) = self.webhook
            && let Err(problem) = webhook.deliver(&origin, &target, json).await
        {
            target
                .scribe
                .write(LogLevel::Warn, format!("The webhook was not delivered: {problem}"));
        }
    }
}

fn as_result(error: ApiError) -> CallResult {
    let body = serde_json::json!(error);
    CallResult { status: error.code.status().as_u16(), headers: [].into(), body, base64: false }
}
