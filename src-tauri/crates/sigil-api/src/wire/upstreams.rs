use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{BreakerView, PoolView, RouteView};

/// Everything behind the model routes.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Upstreams {
    /// By name.
    pub items: Vec<UpstreamView>,
    pub pools: Vec<PoolView>,
    /// In the order in which they are tried.
    pub routes: Vec<RouteView>,
    /// The daily caps that calls are waiting at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cap_queues: Vec<CapQueue>,
}

/// Calls that wait because those in flight could use the rest of a cap.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CapQueue {
    /// Whose cap it is, as in `agent alice` or `upstream openai`.
    pub spender: String,
    pub waiting: usize,
    pub unit: super::CapUnit,
    /// By the calls in flight.
    pub reserved: f64,
    pub left: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UpstreamView {
    pub name: String,
    pub preset: Preset,
    /// As configured.
    pub url: String,
    /// For each API that it speaks, the URL that a chat call goes to.
    pub endpoints: Vec<ApiEndpoint>,
    /// The name that replaces the caller's model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// From a glob to the name that replaces the models which match it. It goes before `model`.
    pub models: BTreeMap<String, String>,
    /// What it is sent leaves the owner's machines.
    pub hosted: bool,
    /// Globs of models that it may be sent although it does not list them.
    pub serves: Vec<String>,
    /// Where its key is kept, as in `secret:NAME`. Never the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub profile: TimeoutProfile,
    /// It is not on this machine.
    pub remote: bool,
    pub pools: Vec<String>,
    pub state: UpstreamState,
    /// Why it is in that state, unless that is `up` or `unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub breaker: BreakerView,
    /// The models that it has answered with 429, and that are left alone for now.
    pub resting: Vec<RestingModel>,
    pub queue: QueueView,
    pub latency: LatencyView,
    /// Attempts since it was configured or the app started.
    pub calls: u64,
    pub failures: u64,
    /// Today, by UTC.
    pub tokens_today: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_tokens: Option<u64>,
    /// Present if it is configured with `gpu`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<GpuView>,
    /// Present once its Prometheus metrics have been asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<MetricsView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ApiEndpoint {
    pub api: ModelApi,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum UpstreamState {
    /// Neither called nor probed yet. It takes calls.
    Unknown,
    Up,
    /// Its latest call, probe or test failed. It still takes calls.
    Failing,
    /// Slow or failing by layer 3's figures, so it comes last in the pools that have `demote`.
    Demoted,
    /// Its breaker lets one call through.
    HalfOpen,
    /// Its breaker refuses calls.
    Open,
    /// Out of its pools until its health probes pass.
    Down,
    /// Out of its pools until its GPU has memory again.
    Isolated,
    /// Out of its pools until midnight UTC, having used its `daily_tokens`.
    Capped,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RestingModel {
    pub model: String,
    pub until: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct QueueView {
    pub in_flight: usize,
    /// At P0, P1 and P2.
    pub waiting: [usize; 3],
    /// The estimated cost of the calls in flight.
    pub tokens_in_flight: u64,
    /// `budget` times `weight`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_budget: Option<u64>,
    /// The calls that adaptive batching lets in together just now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<usize>,
}

/// Over `demotion.window`. Latency is the time to a stream's first output, or to a whole answer.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LatencyView {
    pub calls: u64,
    pub failures: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p50_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99_ms: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct GpuView {
    pub device: u32,
    /// Whether there is a reading, from NVML or a DCGM exporter.
    pub available: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_percent: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub use_percent: Option<f64>,
    /// Why there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// What the upstream says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MetricsView {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99_ms: Option<f64>,
    /// Why they could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ModelApi {
    Openai,
    /// OpenAI's, without Responses.
    Chat,
    Anthropic,
    Gemini,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TimeoutProfile {
    Realtime,
    Hosted,
    Local,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    Ollama,
    LmStudio,
    #[serde(alias = "llama.cpp")]
    LlamaCpp,
    Vllm,
    Triton,
    Openai,
    Anthropic,
    Openrouter,
    Deepseek,
    Groq,
    Gemini,
    #[default]
    Custom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MetricNames {
    Vllm,
    Triton,
    #[serde(alias = "llama.cpp")]
    LlamaCpp,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PresetView {
    pub preset: Preset,
    pub title: String,
    /// Where it listens as installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub apis: Vec<ModelApi>,
    pub needs_key: bool,
    /// It is a vendor's, whatever its URL.
    pub hosted: bool,
}

/// A model server that answers on this machine, and is no upstream yet.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LocalServer {
    pub preset: Preset,
    pub title: String,
    pub url: String,
    /// Those that it lists.
    pub models: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUpstream {
    /// Absent, the preset's.
    pub name: Option<String>,
    pub preset: Option<Preset>,
    /// Absent, the preset's.
    pub url: Option<String>,
    /// Absent, the preset's.
    pub apis: Option<Vec<ModelApi>>,
    /// The key itself. It goes to the secret store.
    pub key: Option<String>,
    /// Replaces the caller's model. A hosted upstream then stands in for every model.
    pub model: Option<String>,
    /// From a glob to the model that stands in for those which match it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<BTreeMap<String, String>>,
    /// Globs of models that it may be sent although it does not list them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serves: Option<Vec<String>>,
    /// Absent, it is hosted if its address is public or its preset is a vendor's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hosted: Option<bool>,
    /// The pool that it joins, last; a new one is made. Absent, the pool of the route for every
    /// model, and both are made if there is no such route.
    pub pool: Option<String>,
}

/// What is absent stays as it is.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpstreamChange {
    /// Unless `key` is given too, the present key is sent to the new address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apis: Option<Vec<ModelApi>>,
    /// Replaces the caller's model. Null stops that.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub model: Option<Option<String>>,
    /// Replaces all of its stand-ins by glob.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<BTreeMap<String, String>>,
    /// Replaces the whole list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serves: Option<Vec<String>>,
    /// Null leaves it to the address and the preset.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<bool>)]
    pub hosted: Option<Option<bool>>,
    /// The key itself. It goes to the secret store. Null takes the present one away.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub key: Option<Option<String>>,
}

/// Tells a null from a field that is absent.
fn given<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(from).map(Some)
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestOptions {
    /// Test it as it would be after this change, and save nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<UpstreamChange>,
    /// Also ask this model for a few tokens, through each API. That may cost money.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UpstreamTest {
    /// Every step passed.
    pub ok: bool,
    pub steps: Vec<TestStep>,
    /// What it is sent leaves the owner's machines.
    pub hosted: bool,
    /// Those that it lists.
    pub models: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TestStep {
    pub ok: bool,
    pub url: String,
    /// What happened and, if it failed, what to do.
    pub message: String,
    pub duration_ms: f64,
}
