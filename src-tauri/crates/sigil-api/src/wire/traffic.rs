use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Layer, LogEntry};
use crate::error::ErrorCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    Capability,
    Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Ok,
    /// Its target could not answer, and a fallback or the cache stood in.
    Degraded,
    /// It was answered with a 4xx, or with a tool's error.
    Rejected,
    /// It was answered with a 5xx, or its answer broke off.
    Failed,
    /// Its caller hung up before any answer.
    Cancelled,
}

/// What made a call, where that was not its agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Schedule,
    Hook,
}

/// A decision on a call's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    CacheHit,
    CacheStale,
    CacheMiss,
    /// A breaker, or another of the layers, kept it from its capability or from an upstream.
    Breaker,
    /// An upstream that is rate-limiting its model was passed over.
    RateLimit,
    /// A spent cap kept it from an upstream.
    Cap,
    /// It was the one call that a half open breaker lets through.
    Probe,
    /// It waited for a slot, or for room on an upstream.
    Queue,
    /// It left a long queue for the pool's `light` upstream.
    Overflow,
    PageIn,
    Dependency,
    /// The capability or an upstream was asked, and failed or refused.
    Attempt,
    /// It was put into the API of an upstream that lacks its own.
    Translation,
    /// It went on to the pool's next upstream.
    Failover,
    Fallback,
    /// The answer had begun, and could not be finished.
    BrokeOff,
    /// Its caller left after the answer had begun.
    HungUp,
    /// An MCP server's tool answered with `isError`.
    ToolError,
}

/// One recent call, as a row.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrafficCall {
    /// Rises with each call.
    pub id: u64,
    pub request_id: String,
    /// When it was recorded: at the head of a capability's answer, or at the end of a model's.
    pub at: i64,
    pub kind: CallKind,
    /// Absent if its token was not accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    pub method: String,
    /// Without the query. For a capability, what follows its name.
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// Whose answer the caller got.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    /// 499 if its caller hung up before any answer.
    pub status: u16,
    pub outcome: CallOutcome,
    /// Of our own error, if it met one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<ErrorCode>,
    /// What went wrong, in a word or two, as in `rate limited`. Absent if its outcome is `ok`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Until the head of the answer.
    pub duration_ms: f64,
    /// The kinds of its steps, each once, in order.
    pub decisions: Vec<StepKind>,
}

/// All that is known of one call.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrafficDetail {
    #[serde(flatten)]
    pub call: TrafficCall,
    /// The sentence of our own error. A degraded call's caller did not see it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<super::Remedy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<Layer>,
    /// For a model call: until the end of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    pub steps: Vec<CallStep>,
    /// Those beyond the most that are kept of one call.
    pub steps_left_out: u32,
    /// What it, its dependencies and its fallbacks logged, oldest first.
    pub logs: Vec<CallLogEntry>,
    /// Other calls with its request id, such as those that it made through a `MODEL:` binding.
    pub related: Vec<TrafficCall>,
    /// Present only if `traffic.record_bodies` was on, as is `response_body`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_body: Option<BodyHead>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response_body: Option<BodyHead>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CallStep {
    pub kind: StepKind,
    /// When it began, from the start of the call.
    pub start_ms: f64,
    /// For a step that takes time, once it is over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    /// The capability or upstream that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Who left to make room for a page-in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evicted: Option<String>,
    pub failed: bool,
    pub message: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CallLogEntry {
    pub capability: String,
    #[serde(flatten)]
    pub entry: LogEntry,
}

/// The beginning of a body, with credentials and secrets masked.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BodyHead {
    /// Absent if it is not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// There was more.
    pub truncated: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TrafficQuery {
    /// Only calls whose outcome is not `ok`.
    pub failures: Option<bool>,
    #[param(inline)]
    pub kind: Option<CallKind>,
    pub agent: Option<String>,
    /// A capability's full name, a model, a pool or an upstream, also one that only a step names.
    pub target: Option<String>,
    pub request_id: Option<String>,
    /// Words in any case. Each must be the status, or part of a name, a path or a word of the row.
    pub q: Option<String>,
    /// A call's id: only older ones are given.
    pub before: Option<u64>,
    /// The `cursor` of an earlier answer: only newer ones are given.
    pub after: Option<u64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrafficPage {
    /// The newest first.
    pub items: Vec<TrafficCall>,
    /// How many of the calls that are kept fit the query.
    pub total: usize,
    /// The id of the latest call, whether or not it fits.
    pub cursor: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum SeriesRange {
    /// In steps of 5 seconds.
    #[default]
    #[serde(rename = "15m")]
    Minutes,
    /// In steps of 10 minutes.
    #[serde(rename = "24h")]
    Day,
    /// In steps of an hour.
    #[serde(rename = "7d")]
    Week,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SeriesQuery {
    /// `15m` unless given.
    #[param(inline)]
    pub range: Option<SeriesRange>,
    /// Absent, both kinds.
    #[param(inline)]
    pub kind: Option<CallKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrafficSeries {
    /// Where the range begins.
    pub from: i64,
    /// The present.
    pub to: i64,
    pub step_ms: i64,
    /// Oldest first, and none from before the first start. The last is still filling.
    pub points: Vec<SeriesPoint>,
    /// The whole range as one point.
    pub total: SeriesPoint,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SeriesPoint {
    /// Where its step begins.
    pub at: i64,
    pub calls: u64,
    /// Those whose outcome is `failed`.
    pub failed: u64,
    pub rejected: u64,
    pub degraded: u64,
    /// Those that found their capability running.
    pub hits: u64,
    /// Those that had to page it in.
    pub cold_starts: u64,
    /// Those that the cache answered.
    pub cached: u64,
    /// Until the head of the answer, to within 7%. Calls that were turned away are not timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p50_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p95_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99_ms: Option<f64>,
}
