//! One call to a tool.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam,
    ClientRequest, ContentBlock, JsonObject, ServerResult,
};
use rmcp::service::PeerRequestOptions;
use scopeguard::ScopeGuard;
use serde::Deserialize;
use serde_json::{Value, json};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_sandbox::LogLevel;
use tokio::sync::{OwnedMutexGuard, mpsc};

use super::Connection;
use crate::Tool;

/// After a call has timed out, for the server to show that it has not hung as a whole.
pub(super) const SIGN_OF_LIFE: Duration = Duration::from_secs(10);

pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

/// As an extension of a request, it is told a tool's progress. What does not fit is dropped.
#[derive(Clone)]
pub struct ProgressSender(pub mpsc::Sender<Progress>);

pub struct ToolResult {
    /// The MCP result.
    pub json: String,
    pub is_error: bool,
}

impl Connection {
    /// Dropping the future cancels the call.
    pub async fn call(
        self: &Arc<Self>,
        tool: &Tool,
        arguments: JsonObject,
        progress: Option<&ProgressSender>,
    ) -> ApiResult<ToolResult> {
        let mark = self.output_mark();
        let what = format!("failed during {}", tool.name());
        let mut result = match self.request(tool, arguments, progress).await {
            Ok(ServerResult::CallToolResult(result)) => result,
            Ok(ServerResult::EmptyResult(_)) => CallToolResult::success(Vec::new()),
            Ok(ServerResult::InputRequiredResult(_)) => {
                refusal("It asks for input, which Sigil Console cannot pass on.".into())
            }
            Ok(other) => with_unknown_blocks(json!(other)).ok_or_else(|| {
                self.server.failure(&format!("answered {} with no tool's result.", tool.name()))
            })?,
            // It is well, and has turned this call down.
            Err(ServiceError::McpError(error)) => {
                let data = error
                    .data
                    .filter(|it| *it != "")
                    .map(|it| format!(" {it}"))
                    .unwrap_or_default();
                refusal(format!("{}{}", error.message, shorten(&data, 2000)))
            }
            Err(ServiceError::ResponseTooLarge { max_line_length }) => {
                let sentence = format!(
                    "The result of {} is over {} MB. Ask for less.",
                    tool.id,
                    max_line_length >> 20
                );
                return Err(ErrorCode::TooLarge.says(sentence));
            }
            Err(error) => return Err(self.explain(&what, error, mark).await),
        };
        result.result_type = None;
        let json = serde_json::to_string(&result).unwrap_or_default();
        Ok(ToolResult {
            json: self.keys.mask_json(json, &self.server.remote.used_tokens()),
            is_error: result.is_error == Some(true),
        })
    }

    async fn request(
        self: &Arc<Self>,
        tool: &Tool,
        arguments: JsonObject,
        progress: Option<&ProgressSender>,
    ) -> Result<ServerResult, ServiceError> {
        let services = &self.directory.services;
        let config = services.settings.load_full();
        let timeout = config
            .mcp
            .servers
            .get(&self.server.name)
            .and_then(|it| it.timeout)
            .unwrap_or(config.mcp.timeout)
            .0;
        let mut deadline = services.clock.now() + timeout;
        let mut reports = self.client.progress.subscribe();
        let params =
            CallToolRequestParams::new(tool.definition.name.clone()).with_arguments(arguments);
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let handle =
            self.peer.send_request_with_option(request, PeerRequestOptions::no_options()).await?;
        let (token, mut done) = (handle.progress_token.clone(), f64::MIN);
        let unanswered = scopeguard::guard(handle.id.clone(), |id| {
            let (peer, cancelled) =
                (self.peer.clone(), CancelledNotificationParam::new(Some(id), None));
            services.runtime.spawn(async move { peer.notify_cancelled(cancelled).await });
            // Most callers give up before the timeout, and a server that has hung would then stay.
            if let Ok(turn) = self.probing.clone().try_lock_owned() {
                self.end_if_hung(timeout, Some(turn));
            }
        });
        let mut answer = std::pin::pin!(handle.await_response());
        loop {
            tokio::select! {
                biased;
                answer = &mut answer => {
                    ScopeGuard::into_inner(unanswered);
                    return answer;
                }
                () = services.clock.sleep_until(deadline) => {
                    self.end_if_hung(SIGN_OF_LIFE, None);
                    return Err(ServiceError::Timeout { timeout });
                }
                report = reports.recv() => {
                    let Some(report) = report.ok().filter(|it| it.progress_token == token) else { continue };
                    deadline = services.clock.now() + timeout;
                    // Reports can overtake each other.
                    if let Some(ProgressSender(sender)) = progress.filter(|_| report.progress > done) {
                        done = report.progress;
                        let message = report.message.map(|it| shorten(&self.keys.mask(it, false), 1000).into());
                        let _ = sender.try_send(Progress { done, total: report.total, message });
                    }
                }
            }
        }
    }

    fn end_if_hung(self: &Arc<Self>, patience: Duration, turn: Option<OwnedMutexGuard<()>>) {
        let (this, services) = (self.clone(), &self.directory.services);
        let deadline = services.clock.now() + patience;
        services.runtime.spawn(async move {
            let _turn = turn;
            if this
                .directory
                .services
                .clock
                .until(deadline, this.peer.list_tools(None))
                .await
                .is_none()
            {
                this.server
                    .log
                    .write(LogLevel::Error, "It answers nothing any more, so it is ended.".into());
                this.close().await;
            }
        });
    }

    /// `mark` is that of its output, from before the request.
    pub(super) async fn explain(&self, what: &str, error: ServiceError, mark: usize) -> ApiError {
        let failure = match (error, &self.process) {
            (ServiceError::Timeout { timeout }, _) => {
                let timeout = humantime::format_duration(timeout);
                let what = format!(
                    "{what}: it was silent for {timeout} (mcp.timeout). The call may or may not have had its effect."
                );
                ApiError { code: ErrorCode::Timeout, ..self.server.failure(&what) }
            }
            (ServiceError::TransportClosed | ServiceError::TransportSend(_), Some(process)) => {
                let how = process.ended().await;
                self.server.failure(&format!("{what}: it {how}. Its next call starts it again."))
            }
            (error, _) => {
                let failure = self.server.explain(what, &error, &self.keys);
                // A server that is only busy still has the session, and all agents' state in it.
                let is_busy =
                    failure.code == ErrorCode::RateLimited || failure.error.contains("HTTP 5");
                self.is_spent.fetch_or(self.process.is_none() && !is_busy, Ordering::Relaxed);
                failure
            }
        };
        self.process
            .iter()
            .fold(failure, |failure, it| it.output.quote(mark, &self.server, failure))
    }
}

/// A block of a kind that we do not know is passed on as text, and the others as they are.
fn with_unknown_blocks(mut result: Value) -> Option<CallToolResult> {
    for block in result.get_mut("content")?.as_array_mut()? {
        if ContentBlock::deserialize(&*block).is_err() {
            *block = json!(ContentBlock::text(block.to_string()));
        }
    }
    serde_json::from_value(result).ok()
}

fn refusal(sentence: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(sentence)])
}
