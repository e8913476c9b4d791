//! The model routes. Which paths they are depends on the configuration, so they are the fallback.

use axum::Extension;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Shared;
use super::gate::{self, RequestId};
use crate::error::ErrorCode;
use crate::proxy::{self, Entry};
use crate::resume;
use crate::text::shorten;
use crate::wire::CallKind;

pub(super) async fn serve_or_refuse(
    State(console): Shared,
    Extension(id): Extension<RequestId>,
    request: Request,
) -> Response {
    let path = request.uri().path();
    if !console.proxy.claims(path) {
        let sentence = format!(
            "There is no route {}. Capabilities are at /run/NAME and models under /v1; /_api/openapi.json lists the rest.",
            shorten(path, 100)
        );
        return ErrorCode::NotFound.says(sentence).into_response();
    }
    match gate::identify(&console, &request, gate::api_key(request.headers())) {
        Ok(caller) if resume::is_asked(request.headers()) => {
            Box::pin(resume::serve(console, caller, id.0, request)).await
        }
        Ok(caller) => {
            proxy::serve(
                console,
                Entry { agent: caller.name, request_id: id.0, pool: None },
                request,
            )
            .await
        }
        Err(refusal) => {
            gate::record_stranger(&console, CallKind::Model, &request, &refusal);
            console.proxy.refuse(&refusal, path, request.headers())
        }
    }
}

/// The path, method and description of each, for the OpenAPI document.
pub(super) fn operations() -> impl Iterator<Item = (&'static str, &'static str, Value)> {
    let routes = [
        ("/v1/chat/completions", "post", "OpenAI's chat completions."),
        ("/v1/completions", "post", "OpenAI's legacy completions."),
        ("/v1/responses", "post", "OpenAI's responses."),
        ("/v1/embeddings", "post", "OpenAI's embeddings."),
        ("/v1/messages", "post", "Anthropic's messages."),
        ("/v1/messages/count_tokens", "post", "Anthropic's token counting."),
        ("/v1/models", "get", "The models of all upstreams that speak the caller's API."),
    ];
    routes.into_iter().map(|(path, method, summary)| {
        let object = json!({ "application/json": { "schema": { "type": "object" } } });
        let mut operation = json!({
            "operationId": path[1..].replace('/', "_"),
            "summary": summary,
            "tags": ["agent"],
            "security": [{ "token": [] }, { "api_key": [] }],
            "responses": {
                "200": { "description": "The upstream's answer. `X-Sigil-Upstream` names it.", "content": object },
                "default": { "description": "Its error or ours, in the shape of that API.", "content": object },
            },
        });
        if method == "post" {
            operation["requestBody"] = json!({ "required": true, "content": object });
            operation["responses"]["200"]["content"]["text/event-stream"] = json!({ "schema": { "type": "string" } });
            operation["parameters"] = json!([{
                "name": "X-Sigil-Priority",
                "in": "header",
                "description": "Its rank in an upstream's queue. P1 unless given.",
                "schema": { "type": "string", "enum": ["P0", "P1", "P2"] },
            }]);
        }
        (path, method, operation)
    })
}
