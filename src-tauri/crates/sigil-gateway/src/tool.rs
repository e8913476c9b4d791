//! A call to a tool of one of the owner's MCP servers, as the stack of layers sees it.

use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::CONTENT_TYPE;
use http::{Method, Request};
use serde_json::{Map, Value};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::json;
use sigil_api::text::shorten;
use sigil_api::wire::{AuditSubject, CallKind, Layer, StepKind};
use sigil_base::body::{BodyLimit, collect, offload};
use sigil_base::capability::{Binding, Resource};
use sigil_core::{CapabilityId, Outcome};
use sigil_layers::CallContext;
use sigil_layers::stack::{self, Source, SourceResult};
use sigil_layers::traffic::Step;
use sigil_mcp::{ProgressSender, Server, ToolResult};

use super::{Call, Gateway, trace};

/// What servers take in one message.
const ARGUMENT_BYTES: u64 = 16 << 20;
const RESULT_BYTES: usize = 32 << 20;

struct ToolSource<'a> {
    gateway: &'a Gateway,
    context: &'a Arc<CallContext>,
    server: &'a Server,
    tool: &'a str,
    arguments: Map<String, Value>,
    progress: Option<ProgressSender>,
}

impl Gateway {
    /// Answers with the tool's MCP result. The caller may see the server, which gets none of its headers.
    pub fn run_tool<'a>(
        &'a self,
        context: Arc<CallContext>,
        (server, tool): (Arc<Server>, &'a str),
        request: Request<Body>,
    ) -> BoxFuture<'a, Response> {
        Box::pin(async move {
            let known = self.servers.tool(&server, tool).ok();
            let id = known.map_or_else(
                || CapabilityId::tool(&server.name, &shorten(tool, 128)),
                |it| it.id.clone(),
            );
            context.trace.edit(|trace| (trace.capability, trace.version) = (Some(id), Some(1)));
            let progress = request.extensions().get().cloned();
            let answer = async {
                // A call that may not be made starts nothing.
                if self.servers.listing(&server).is_some() {
                    self.servers.authorize(&server.name, tool, &context.caller)?;
                }
                let arguments = self.read_arguments(&context, request).await?;
                stack::serve(ToolSource {
                    gateway: self,
                    context: &context,
                    server: &server,
                    tool,
                    arguments,
                    progress,
                })
                .await
            };
            let answer = answer.await.inspect_err(|refusal| context.trace.note_error(refusal));
            trace::finish(&context, answer.into_response())
        })
    }

    async fn read_arguments(
        &self,
        context: &CallContext,
        request: Request<Body>,
    ) -> ApiResult<Map<String, Value>> {
        let not_arguments = || {
            ErrorCode::InvalidInput
                .says("A tool takes its arguments as a JSON object, in the body.")
        };
        if request.uri().query().is_some_and(|it| !it.is_empty()) {
            return Err(not_arguments());
        }
        if ![Method::GET, Method::POST].contains(request.method()) {
            return Err(ErrorCode::MethodNotAllowed.says("A tool is called with GET or POST."));
        }
        let config = self.settings.load_full();
        let limit = BodyLimit::of(&config).at_most(ARGUMENT_BYTES, "what an MCP server takes");
        let body = context.trace.request_body(request.into_body());
        let bytes = limit.read(body, &context.layers.bodies, &self.clock).await?;
        if bytes.trim_ascii().is_empty() {
            return Ok(Map::new());
        }
        match offload(bytes.len() as u64, move || json::parse(&bytes, config.json_limits())).await?
        {
            Value::Object(arguments) => Ok(arguments),
            _ => Err(not_arguments()),
        }
    }
}

impl ToolSource<'_> {
    async fn run(&mut self) -> ApiResult<(ToolResult, bool)> {
        let Self { gateway, context, server, .. } = *self;
        let servers = &gateway.servers;
        let mut permit = gateway.breakers.admit(&server.version, context.sender())?;
        let call = async {
            let (slot, profile) = servers.slot_for(server, &context.caller);
            let lease =
                gateway.take_slot(context, &servers.slots, (&slot, profile), &permit).await?;
            context.trace.edit(|trace| trace.cold = Some(lease.paged_in));
            let arguments = std::mem::take(&mut self.arguments);
            let result = servers.call(
                &lease,
                (self.tool, &context.caller),
                arguments,
                self.progress.as_ref(),
            );
            Ok((result.await?, lease.paged_in))
        };
        let result: ApiResult<_> = call.await;
        match result {
            // A tool that reports an error has answered, and the mistake is as likely the caller's.
            Ok(_) => permit.settle(Outcome::Success, ""),
            Err(error) if matches!(error.code, ErrorCode::ServerFailed | ErrorCode::Timeout) => {
                permit.settle(Outcome::Failure, &error.error);
                return Err(error.in_layer(Layer::Capability));
            }
            Err(_) => {}
        }
        result
    }
}

impl Source for ToolSource<'_> {
    fn context(&self) -> &Arc<CallContext> {
        self.context
    }

    fn subject(&self) -> AuditSubject {
        AuditSubject::capability(&self.server.version.id)
    }

    async fn call(&mut self) -> SourceResult {
        let result = self.run().await;
        let id = self.server.version.id.as_str();
        let failed =
            |kind, sentence: &str| self.context.trace.step(Step::failed(kind, Some(id), sentence));
        match result {
            Ok((ToolResult { json, is_error }, is_cold)) => {
                if is_error {
                    failed(StepKind::ToolError, "The tool answered with an error.");
                }
                let response = ([(CONTENT_TYPE, "application/json")], json).into_response();
                SourceResult::Answered(trace::mark_if_cold(response, is_cold))
            }
            Err(error) => {
                match error.code {
                    ErrorCode::BreakerOpen => {
                        failed(StepKind::Breaker, &format!("The breaker of {id} was open."))
                    }
                    ErrorCode::ServerFailed | ErrorCode::Timeout => {
                        failed(StepKind::Attempt, &format!("{id} failed."))
                    }
                    _ => {}
                }
                self.context.trace.note_error(&error);
                match error.into_response() {
                    response if response.status().is_server_error() => {
                        SourceResult::Failed(response)
                    }
                    response => SourceResult::Refused(response),
                }
            }
        }
    }
}

impl Call {
    /// `await env.SERVER.TOOL(arguments)`. It is a call of its own, as the capability's author.
    pub(super) async fn call_tool(
        &self,
        name: &str,
        tool: &str,
        arguments: Bytes,
    ) -> Result<Bytes, String> {
        let Self { gateway, context, version, .. } = self;
        let (id, author) = (&version.id, version.id.agent());
        if !version.manifest.bindings.contains(&Binding::Server(name.to_owned())) {
            return Err(format!("{id} has no such MCP binding."));
        }
        if !self.holds(&Resource::Server(name.to_owned())) {
            return Err(format!("{id} lacks the grant MCP:{name}."));
        }
        self.check_server(name).await?;
        let server = gateway.servers.visible(name, &author).ok_or_else(|| {
            format!(
                "{author} has no MCP server {name}. `search` finds the tools of those that it has."
            )
        })?;
        let asked = (&Method::POST, "");
        let context = CallContext::new(
            &context.layers,
            CallKind::Capability,
            author,
            context.request_id.clone(),
            asked,
        );
        // A webhook must not open the author's own breaker.
        self.context.trigger().into_iter().for_each(|trigger| context.set_trigger(trigger));
        let response =
            gateway.run_tool(context, (server, tool), Request::new(arguments.into())).await;
        let is_answer = response.status().is_success();
        let bytes = collect(response.into_body(), RESULT_BYTES, "a tool can return")
            .await
            .map_err(|it| it.error)?;
        if is_answer {
            return Ok(bytes);
        }
        Err(serde_json::from_slice(&bytes)
            .map_or_else(|it| it.to_string(), |it: ApiError| it.error))
    }
}
