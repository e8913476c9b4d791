use serde::{Deserialize, Serialize};
use serde_json::Value;
use sigil_core::CapabilityType;
use utoipa::{IntoParams, ToSchema};

use super::GrantRequest;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Query {
    /// Words to look for in names, descriptions, tags and examples.
    pub q: Option<String>,
    #[param(inline)]
    pub mode: Option<QueryMode>,
    /// At most 500.
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    pub agent: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<CapabilityType>,
    /// Only those that are in a slot, or only those that are not.
    pub deployed: Option<bool>,
    /// Also the tools of the MCP servers that the caller may see.
    pub tools: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum QueryMode {
    /// The best three matches, with their schemas and examples.
    Find,
    /// Twenty matches that differ from each other, without them.
    Explore,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct QueryPage {
    pub total: usize,
    pub items: Vec<CapabilityItem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// When `q` was given: whether its meaning counted, as well as its words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_meaning: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CapabilityItem {
    pub capability: String,
    pub agent: String,
    #[serde(rename = "type")]
    pub kind: CapabilityType,
    pub status: CapabilityStatus,
    /// Whether it is in a slot.
    pub deployed: bool,
    pub public: bool,
    pub version: u32,
    pub description: String,
    pub tags: Vec<String>,
    pub access_count: u64,
    /// Its last deploy or finished call.
    pub last_access: i64,
    pub created_at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub examples: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    /// Present if it is a tool of this MCP server. Its `agent` is then empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// From 0 to 1, when `q` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CapabilityStatus {
    Serving,
    /// Its only version waits for the owner's approval.
    Waiting,
    /// The owner refused what its only version asked for.
    Refused,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CapabilityDetail {
    #[serde(flatten)]
    pub item: CapabilityItem,
    pub url: String,
    /// When this version was deployed.
    pub updated_at: i64,
    /// What an edit gives as `base_version`. It is later than `version` while one waits. Absent for
    /// another agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_version: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execute: Option<String>,
    pub requires: Vec<String>,
    /// The capabilities that require it, of those that the caller may see.
    pub required_by: Vec<String>,
    pub bindings: Vec<String>,
    pub hosts: Vec<String>,
    pub folders: Vec<super::FolderAccess>,
    /// The npm packages that it imports, as in `yaml@2.8.1`.
    pub packages: Vec<String>,
    /// Seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_mb: Option<u64>,
    /// Seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl: Option<u64>,
    /// Seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<super::CacheSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<super::FallbackSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<super::PayloadRule>,
    /// Only its agent and the owner see this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<super::Schedule>,
    /// Without its URL. Only its agent and the owner see this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<super::Hook>,
    /// What it has asked the owner for and not been given. Only its agent and the owner see this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant_request: Option<GrantRequest>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionItem {
    pub version: u32,
    pub created_at: i64,
    pub deployed_by: String,
    pub serving: bool,
    pub source_bytes: u64,
    #[serde(rename = "type")]
    pub kind: CapabilityType,
    pub public: bool,
    pub description: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrashItem {
    pub capability: String,
    pub version: u32,
    pub removed_at: i64,
    /// When it is deleted for good.
    pub purge_at: i64,
}

/// Names a capability: in full, or by its short name if it is the caller's own.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    pub capability: String,
}
