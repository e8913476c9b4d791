//! Reads a tool's arguments as models really write them.

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::server;
use crate::error::ApiResult;
use crate::json::{self, JsonLimits};

/// A null counts as absent, and a number, list or object may come as a string that holds it.
pub(super) fn read<T: DeserializeOwned>(tool: &str, mut arguments: JsonObject) -> ApiResult<T> {
    let declared = server::tool(tool).and_then(|tool| tool.input_schema.get("properties"));
    arguments.retain(|_, value| !value.is_null());
    for (name, value) in &mut arguments {
        let wanted = declared.and_then(|declared| declared[name]["type"].as_str());
        if let Some(meant) = wanted.zip(value.as_str()).and_then(|(kind, text)| unquote(kind, text))
        {
            *value = meant;
        }
    }
    json::fit(arguments.into()).map_err(|misfit| misfit.refusal("arguments"))
}

fn unquote(kind: &str, text: &str) -> Option<Value> {
    let is_kind = match kind {
        "object" => Value::is_object,
        "array" => Value::is_array,
        "integer" | "number" => Value::is_number,
        "boolean" => Value::is_boolean,
        _ => return None,
    };
    json::parse(text.as_bytes(), JsonLimits { depth: 100, values: 100_000 }).ok().filter(is_kind)
}
