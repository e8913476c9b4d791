//! The model routes. Which paths they are depends on the configuration.

use std::sync::Arc;

use axum::extract::Request;
use axum::response::Response;
use serde_json::{Value, json};
use sigil_api::wire::CallKind;

use super::auth::{self, Channel};
use crate::console::Console;
use crate::transport::resume;

/// Answers a path that the proxy claims.
pub(super) async fn serve(
    console: &Arc<Console>,
    channel: &Channel,
    id: Arc<str>,
    request: Request,
) -> Response {
    match auth::identify_caller(console, channel, CallKind::Model, &id, &request) {
        Ok(caller) if resume::is_asked(request.headers()) => {
            Box::pin(resume::serve(console.clone(), caller, id, request)).await
        }
        Ok(caller) => console.call_model(caller, id, request).await,
        Err(refusal) => console.proxy.refuse(&refusal, request.uri().path(), request.headers()),
    }
}

/// The path, method and description of each, for the OpenAPI document.
pub(super) fn operations() -> impl Iterator<Item = (&'static str, &'static str, Value)> {
    let routes = [
        ("/v1/chat/completions", "post", "OpenAI's chat completions."),
        ("/v1/completions", "post", "OpenAI's legacy completions."),
        ("/v1/responses", "post", "OpenAI's responses."),
        ("/v1/responses/input_tokens", "post", "OpenAI's token counting."),
        ("/v1/responses/compact", "post", "OpenAI's compaction of a conversation."),
        ("/v1/responses/{id}", "get", "A response that the caller has stored."),
        ("/v1/responses/{id}", "delete", "Deletes a response that the caller has stored."),
        ("/v1/responses/{id}/cancel", "post", "Cancels a background response of the caller's."),
        ("/v1/responses/{id}/input_items", "get", "The input of a stored response."),
        ("/v1/embeddings", "post", "OpenAI's embeddings."),
        ("/v1/messages", "post", "Anthropic's messages."),
        ("/v1/messages/count_tokens", "post", "Anthropic's token counting."),
        ("/v1/models", "get", "The models that the caller could ask for."),
        ("/v1beta/models", "get", "The same, in the shape of Gemini's API."),
        ("/v1beta/models/{model}:generateContent", "post", "Gemini's generation."),
        ("/v1beta/models/{model}:streamGenerateContent", "post", "The same, as a stream."),
        ("/v1beta/models/{model}:countTokens", "post", "Gemini's token counting."),
    ];
    routes.into_iter().map(|(path, method, summary)| {
        let object = json!({ "application/json": { "schema": { "type": "object" } } });
        let name = path[1..].replace(['/', ':'], "_").replace(['{', '}'], "");
        let in_path = ["id", "model"].into_iter().filter(|it| path.contains(&format!("{{{it}}}")));
        let mut parameters = Vec::from_iter(in_path.map(|name| {
            json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } })
        }));
        let mut operation = json!({
            "operationId": if method == "delete" { name + "_delete" } else { name },
            "summary": summary,
            "tags": ["agent"],
            "security": [{ "token": [] }, { "api_key": [] }, { "google_key": [] }],
            "responses": {
                "200": { "description": "The upstream's answer. `X-Sigil-Upstream` names it.", "content": object },
                "default": { "description": "Its error or ours, in the shape of that API.", "content": object },
            },
        });
        if method == "post" && !path.ends_with("/cancel") {
            operation["requestBody"] = json!({ "required": true, "content": object });
            operation["responses"]["200"]["content"]["text/event-stream"] = json!({ "schema": { "type": "string" } });
            parameters.push(json!({
                "name": "X-Sigil-Priority",
                "in": "header",
                "description": "Its rank in an upstream's queue. P1 unless given.",
                "schema": { "type": "string", "enum": ["P0", "P1", "P2"] },
            }));
        }
        // Without `alt=sse`, Gemini's stream is the list of its events.
        if path.ends_with(":streamGenerateContent") {
            operation["responses"]["200"]["content"]["application/json"]["schema"] =
                json!({ "type": "array", "items": { "type": "object" } });
        }
        if !parameters.is_empty() {
            operation["parameters"] = parameters.into();
        }
        (path, method, operation)
    })
}
