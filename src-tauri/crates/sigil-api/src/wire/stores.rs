use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

/// A KV store on this machine that holds something.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KvStoreView {
    pub agent: String,
    pub store: String,
    pub keys: u64,
    /// What it counts against its agent's quota.
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct KvKeysQuery {
    pub agent: String,
    pub store: String,
    pub prefix: Option<String>,
    /// Only the keys that come after this one.
    pub after: Option<String>,
    /// 100 unless given, and at most 1000.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KvKeyView {
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct KvEntryQuery {
    pub agent: String,
    pub store: String,
    pub key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KvEntryView {
    pub key: String,
    /// The length of the whole value.
    pub bytes: usize,
    /// The value, or its first 64 KB. Absent unless it is UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The value goes on after `text`.
    pub truncated: bool,
    /// JSON text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<String>,
}

/// A D1 database on this machine.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DatabaseView {
    pub agent: String,
    pub database: String,
    /// What it counts against its agent's quota.
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DatabaseName {
    pub agent: String,
    pub database: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SqlQuery {
    pub agent: String,
    pub database: String,
    /// One statement or several, which are one transaction.
    pub sql: String,
    /// For its `?`s: null, a number, text, or a list of bytes.
    #[serde(default)]
    pub params: Vec<Value>,
    /// Without it, a statement that would change anything is refused, with the `field` `write`.
    #[serde(default)]
    pub write: bool,
}

/// What the last statement gave.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SqlAnswer {
    pub columns: Vec<String>,
    /// The first 1,000. A blob is a list of its bytes, and an integer beyond 2^53 is text.
    pub rows: Vec<Vec<Value>>,
    /// There are more rows.
    pub truncated: bool,
    /// Rows that were added, changed or deleted.
    pub changes: u64,
    pub duration_ms: f64,
}
