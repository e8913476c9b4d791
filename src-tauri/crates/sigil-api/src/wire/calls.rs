use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::json;
use crate::media::BodyKind;

/// A call made with `Prefer: respond-async`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AsyncCall {
    pub status: AsyncStatus,
    pub capability: String,
    pub call: String,
    /// The path to ask again.
    pub callback: String,
    /// While it is warming.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eta_seconds: Option<u64>,
    /// Once it is done: the capability's answer, or our error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<CallResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AsyncStatus {
    Warming,
    Running,
    Done,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CallResult {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    /// Parsed if it is JSON, else a string.
    pub body: Value,
    /// The body is not text, so `body` holds it in base64.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub base64: bool,
}

impl CallResult {
    pub fn new(status: StatusCode, headers: &HeaderMap, bytes: &[u8]) -> Self {
        // Shallow enough that the answer which wraps it stays within what common parsers take.
        let limits = json::JsonLimits { depth: 100, values: 100_000 };
        let parsed = (BodyKind::of(headers) == BodyKind::Json)
            .then(|| json::parse(bytes, limits).ok())
            .flatten();
        let (body, base64) = match (parsed, str::from_utf8(bytes)) {
            (Some(value), _) => (value, false),
            (None, Ok(text)) => (text.into(), false),
            (None, Err(_)) => (BASE64_STANDARD.encode(bytes).into(), true),
        };
        let headers = headers.keys().map(|name| {
            let values =
                headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
            (name.to_string(), values.collect::<Vec<_>>().join(", "))
        });
        Self { status: status.as_u16(), headers: headers.collect(), body, base64 }
    }
}

/// How a recent call went.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CallTrace {
    pub request_id: String,
    pub at: i64,
    /// Absent for a call to a model, as is `version`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    pub caller: String,
    /// 499 if its caller hung up before any answer.
    pub status: u16,
    /// Our error's code, if the answer was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<crate::error::ErrorCode>,
    pub cold_start: bool,
    /// Until the head of the answer.
    pub duration_ms: f64,
    /// What it logged. Only its agent and the owner see this.
    pub logs: Vec<LogEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_call: Option<ModelTrace>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ModelTrace {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// Whose answer the caller got.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    /// What happened on the way, in order: queues, and each upstream that did not answer.
    pub steps: Vec<String>,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// The `cursor` of the answer before. Absent, the newest entries.
    pub after: Option<u64>,
    /// An entry's id: only older ones are given.
    pub before: Option<u64>,
    /// 200 unless given.
    pub limit: Option<usize>,
    pub request_id: Option<String>,
    /// Seconds to wait for an entry when there is none, at most 60.
    pub wait: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LogPage {
    /// Oldest first.
    pub items: Vec<LogEntry>,
    pub cursor: u64,
    /// How many older entries were left out for the `limit`.
    pub earlier: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LogEntry {
    pub id: u64,
    pub at: i64,
    pub level: LogLevel,
    pub version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}
