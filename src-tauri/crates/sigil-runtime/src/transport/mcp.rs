//! The MCP server: six tools over the console, the same whatever is deployed.
//!
//! It keeps no sessions, so a restart of the app is invisible to a client. Whatever goes wrong in a
//! tool is a result with `isError`, worded for the model that has to act on it.

mod arguments;
mod deploy;
mod invoke;
mod lookup;
mod others;
mod reply;
mod runs;
mod server;
mod servers;
mod stdio;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Request};
use rmcp::model::{CallToolResult, JsonObject};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::json;
use sigil_base::access::Caller;
use sigil_base::body::{BodyLimit, offload};
use sigil_mcp::ProgressSender;

use crate::console::Console;
pub(crate) use reply::Replies;
use reply::Reply;
use server::Server;
pub use stdio::{McpTools, serve_mcp_stdio};

/// The seconds that the bridge has spent on reaching the app. They count against `mcp.wait`, since
/// the client's own timeout has been running.
pub const WAITED_HEADER: &str = "x-sigil-waited";

/// One request's way to the console.
#[derive(Clone)]
struct ToolCall {
    console: Arc<Console>,
    caller: Caller,
    request_id: Arc<str>,
    /// How long it may keep the client waiting.
    patience: Duration,
    /// Its client takes an event stream, which progress needs.
    takes_events: bool,
    progress: Option<ProgressSender>,
}

/// Answers `/mcp`.
pub(crate) async fn serve(
    console: Arc<Console>,
    caller: Caller,
    request_id: Arc<str>,
    request: Request<Body>,
) -> ApiResult<Response> {
    let (config, (mut head, body)) = (console.settings.load_full(), request.into_parts());
    let bytes = BodyLimit::of(&config).read(body, &console.layers.bodies, &console.clock).await?;
    let sent = bytes.clone();
    let limits = config.json_limits();
    let as_utf8 = move || {
        let text = json::text_of(&sent)?;
        json::admit(&text, limits)?;
        Ok(match text {
            Cow::Borrowed(text) => sent.slice_ref(text.as_bytes()),
            Cow::Owned(text) => text.into(),
        })
    };
    let bytes = offload(bytes.len() as u64, as_utf8).await?;
    let accepted = head.headers.get(ACCEPT).and_then(|it| it.to_str().ok());
    let takes_events = accepted.is_some_and(|it| it.contains("text/event-stream"));
    // Every other answer is plain JSON, so curl's defaults will do.
    head.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));

    let options = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX)
        // `auth` has checked Host and Origin, and knows the names of the shared listener.
        .disable_allowed_hosts();
    let work = console.work.clone();
    let waited = head.headers.get(WAITED_HEADER).and_then(|it| it.to_str().ok()?.parse().ok());
    let wait = config.mcp.wait.0;
    let waited = Duration::from_secs(waited.unwrap_or(0));
    let patience = wait.saturating_sub(waited).max(wait.min(Duration::from_secs(1)));
    let tool_call =
        ToolCall { console, caller, request_id, patience, takes_events, progress: None };
    let server = move || Ok(Server(tool_call.clone()));
    let service =
        StreamableHttpService::new(server, Arc::new(NeverSessionManager::default()), options);
    // Off the worker thread, since a message can hold megabytes of code.
    let answer = work
        .spawn(async move { service.handle(Request::from_parts(head, Body::from(bytes))).await })?;
    Ok(tokio_util::task::AbortOnDropHandle::new(answer).await?.map(Body::new))
}

impl ToolCall {
    async fn use_tool(&self, tool: &str, arguments: JsonObject) -> ApiResult<Reply> {
        let arguments = arguments::normalize(tool, arguments)?;
        match tool {
            "search" => self.search(arguments::read(arguments)?).await,
            "inspect" => self.inspect(arguments::read(arguments)?).await,
            "deploy" => self.deploy(arguments).await,
            "invoke" => self.invoke(arguments).await,
            "logs" => self.logs(arguments::read(arguments)?).await,
            "remove" => self.remove(arguments::read(arguments)?).await,
            _ => Err(ErrorCode::NotFound.says("There is no such tool.")),
        }
    }

    /// A change must not stop half way because its caller has hung up.
    async fn change<T, F>(&self, change: impl FnOnce(Self) -> F) -> ApiResult<T>
    where
        T: Send + 'static,
        F: Future<Output = ApiResult<T>> + Send + 'static,
    {
        self.console.work.spawn(change(self.clone()))?.await?
    }
}

impl server::Tools for ToolCall {
    async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        progress: Option<ProgressSender>,
    ) -> CallToolResult {
        let this = Self { progress: progress.filter(|_| self.takes_events), ..self.clone() };
        let reply = this.use_tool(tool, arguments).await.unwrap_or_else(Reply::from);
        self.deliver(reply)
    }
}
