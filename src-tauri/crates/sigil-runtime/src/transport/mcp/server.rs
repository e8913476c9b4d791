//! What the port and the stdio bridge share: the protocol, and the list of tools.

use std::sync::LazyLock;

use futures_util::FutureExt;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::Value;
use sigil_api::text::shorten;
use sigil_mcp::{Progress, ProgressSender};
use tokio::sync::mpsc;

const UNSENT_PROGRESS: usize = 16;

#[derive(Default, Deserialize)]
struct Manual {
    instructions: String,
    tools: Vec<Tool>,
}

static MANUAL: LazyLock<Manual> = LazyLock::new(|| {
    let manual: Option<Value> = serde_saphyr::from_str(include_str!("tools.yaml")).ok();
    manual.and_then(|manual| serde_json::from_value(manual).ok()).unwrap_or_default()
});

pub(super) fn tool(name: &str) -> Option<&'static Tool> {
    MANUAL.tools.iter().find(|tool| tool.name == name)
}

/// Whatever does the work of the tools.
pub(super) trait Tools: Send + Sync + 'static {
    fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        progress: Option<ProgressSender>,
    ) -> impl Future<Output = CallToolResult> + Send;

    fn listed(&self) {}
}

pub(super) struct Server<T>(pub T);

impl<T: Tools> ServerHandler for Server<T> {
    fn get_info(&self) -> ServerConfig {
        let name = Implementation::new("sigil", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(name.with_title("Sigil Console"))
            .with_instructions(MANUAL.instructions.trim_end())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.0.listed();
        Ok(ListToolsResult::with_all_items(MANUAL.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if tool(&request.name).is_none() {
            let sentence = format!(
                "There is no tool {}. A capability is not a tool: call it through `invoke`.",
                shorten(&request.name, 80)
            );
            return Err(ErrorData::invalid_params(sentence, None));
        }
        let token = context.meta.get_progress_token();
        let (sender, mut reports) = mpsc::channel(UNSENT_PROGRESS);
        let progress = token.is_some().then_some(ProgressSender(sender));
        let relay = async {
            while let Some((Progress { done, total, message }, token)) =
                reports.recv().await.zip(token.clone())
            {
                let mut report = ProgressNotificationParam::new(token, done);
                (report.total, report.message) = (total, message);
                let _ = context.peer.notify_progress(report).await;
            }
        };
        let call = self.0.call(&request.name, request.arguments.unwrap_or_default(), progress);
        let result = tokio::select! {
            biased;
            never = relay.then(|()| std::future::pending()) => never,
            result = context.ct.run_until_cancelled(call) => result,
        };
        Ok(result.unwrap_or_else(|| failure("The call was cancelled.".into())).into())
    }
}

pub(super) fn failure(sentence: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(sentence)])
}
