//! The OpenAPI document: what the routes say of themselves, and what holds for all of them.

use axum::Json;
use serde_json::{Value, json};
use sigil_api::error::ApiError;
use utoipa::OpenApi;

use super::{Routes, for_any_token, for_calling, for_the_owner, without_token};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Sigil Console",
        description = "Deploy, call and watch capabilities, and call models."
    ),
    components(schemas(ApiError))
)]
struct Base;

/// The OpenAPI description of this API.
#[utoipa::path(get, path = "/_api/openapi.json", responses((status = 200, body = Object)))]
pub(super) async fn document() -> Json<Value> {
    Json(openapi())
}

/// The whole API, as OpenAPI 3.1.
pub fn openapi() -> Value {
    let groups = [
        ("open", without_token()),
        ("agent", for_any_token().merge(for_calling())),
        ("owner", for_the_owner()),
    ];
    let tagged = groups.map(|(tag, routes)| {
        (tag, routes.get_openapi().paths.paths.keys().cloned().collect::<Vec<_>>(), routes)
    });
    let all = tagged
        .iter()
        .fold(Routes::with_openapi(Base::openapi()), |all, (.., routes)| all.merge(routes.clone()));
    let mut document = serde_json::to_value(all.into_openapi()).unwrap_or_default();

    for (tag, paths, _) in &tagged {
        for path in paths {
            let operations = document["paths"][path]
                .as_object_mut()
                .into_iter()
                .flat_map(|item| item.values_mut());
            operations.for_each(|operation| complete(operation, tag));
        }
    }
    for method in ["get", "post", "put", "patch", "delete"] {
        document["paths"]["/run/{name}"][method] = run(method);
    }
    for (path, method, operation) in super::models::operations() {
        document["paths"][path][method] = operation;
    }
    document["info"].as_object_mut().map(|info| info.remove("license"));
    document["components"]["securitySchemes"] = json!({
        "token": { "type": "http", "scheme": "bearer" },
        "api_key": { "type": "apiKey", "in": "header", "name": "x-api-key" },
        "google_key": { "type": "apiKey", "in": "header", "name": "x-goog-api-key" },
    });
    document["security"] = json!([{ "token": [] }]);
    document["tags"] = json!([
        { "name": "open", "description": "Needs no agent's or owner's token." },
        { "name": "agent", "description": "Needs an agent's token, or the owner's." },
        { "name": "owner", "description": "Needs the owner's token." },
    ]);
    document
}

fn complete(operation: &mut Value, tag: &str) {
    operation["tags"] = json!([tag]);
    operation["responses"]["default"] = json!({
        "description": "Our own error.",
        "content": { "application/json": { "schema": { "$ref": "#/components/schemas/ApiError" } } },
    });
}

/// The handler takes any method and any body, which the macros cannot say.
fn run(method: &str) -> Value {
    let header = |name, description| json!({ "name": name, "in": "header", "description": description, "schema": { "type": "string" } });
    let anything = json!({ "*/*": { "schema": {} } });
    let mut operation = json!({
        "operationId": format!("run_{method}"),
        "summary": "Call a capability. Any method works, and any path may follow the name.",
        "parameters": [
            { "name": "name", "in": "path", "required": true, "schema": { "type": "string" } },
            header("Prefer", "With `respond-async`, a capability that is not resident is answered with 202 at once."),
            header("X-Sigil-Resumable", "With `true`, the answer carries `X-Sigil-Resume-Token`, and a cut pauses the call."),
            header("X-Sigil-Deadline-Ms", "After this long, a resumable call is paused and any other is ended."),
            header("X-Sigil-Webhook", "A granted URL that gets such a call's result."),
        ],
        "responses": {
            "200": { "description": "The capability's own response, whatever its status.", "content": anything },
            "202": {
                "description": "It is being paged in, and the call runs by itself.",
                "content": { "application/json": { "schema": { "$ref": "#/components/schemas/AsyncCall" } } },
            },
        },
    });
    if method != "get" {
        operation["requestBody"] = json!({ "content": anything });
    }
    complete(&mut operation, "agent");
    operation
}
