use serde::{Deserialize, Serialize};
use serde_json::Value;
use sigil_core::CapabilityType;
use utoipa::ToSchema;

use super::{Need, ScheduleRequest};
use crate::values::{Count, Span};

/// A capability to deploy. Give `code` or `execute`. Either may import npm packages and `node:` modules.
/// With neither, only `public`, `description`, `tags` and `schedule` may be given, and the rest stays.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeployRequest {
    /// Lower-case letters, digits and single hyphens, at most 40. Absent, a name is made up.
    pub name: Option<String>,
    /// Whose capability it is. Only the owner may name someone else.
    pub agent: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<CapabilityType>,
    /// Seconds to live, for an ephemeral capability only.
    #[schema(value_type = Option<u64>)]
    pub ttl: Option<Count>,
    /// An ES module, in JavaScript or TypeScript: `export default { fetch(request, env, ctx) }`.
    pub code: Option<String>,
    /// The JSON Schema of `input`; for a module, of the JSON that is posted to its root.
    pub schema: Option<Value>,
    /// The body of `async (input, deps, env)`, in JavaScript or TypeScript.
    pub execute: Option<String>,
    /// Capabilities that it calls, as `await deps["name"](input)`.
    pub requires: Option<Vec<String>>,
    /// `KV:NAME`, `SECRET:NAME@HOST[,HOST]`, `SECRET:NAME`, `MODEL:POOL`, `MCP:SERVER`, `D1:NAME` or `R2:NAME`, each seen as `env.NAME`; or `NOTIFY`.
    pub bindings: Option<Vec<String>>,
    /// The private `host:port` pairs that its `fetch` needs; with `folders`, the public ones too.
    pub hosts: Option<Vec<String>>,
    /// The folders that `node:fs` may reach.
    pub folders: Option<Vec<FolderRequest>>,
    /// The longest wait for its answer.
    pub timeout: Option<Span>,
    /// The CPU time of one call, up to `local.max_cpu_time`.
    pub cpu_time: Option<Span>,
    /// Its memory, up to `local.max_memory_mb`.
    #[schema(value_type = Option<u64>)]
    pub memory_mb: Option<Count>,
    /// Whether other agents may find and call it.
    pub public: Option<bool>,
    pub description: Option<String>,
    pub tags: Option<Vec<String>>,
    pub examples: Option<Vec<Value>>,
    pub cache: Option<super::CacheSettings>,
    pub fallback: Option<super::FallbackSettings>,
    pub payload: Option<super::PayloadRule>,
    /// Without this field, the capability keeps the schedule that it has.
    #[serde(
        default,
        deserialize_with = "ScheduleRequest::given",
        skip_serializing_if = "Option::is_none"
    )]
    pub schedule: Option<ScheduleRequest>,
    /// The version that this change started from, or 0 for a name that must be free. Unless it is
    /// the latest, a waiting one included, nothing is changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_version: Option<u32>,
}

/// A full path, or one from `~`. Alone, it is only for reading.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a path, or {\"path\": …, \"write\": true}")]
pub enum FolderRequest {
    Path(String),
    Access(FolderAccess),
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FolderAccess {
    pub path: String,
    /// Whether it may also make, change and delete files there.
    #[serde(default)]
    #[schema(required)]
    pub write: bool,
}

/// A deploy whose packages are being prepared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DeployProgress {
    pub capability: String,
    pub step: DeployStep,
    /// Packages that this step has dealt with.
    pub done: usize,
    /// Packages in all. It grows while they are being resolved.
    pub total: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeployStep {
    Resolving,
    Downloading,
    Bundling,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Deployed {
    pub capability: String,
    pub url: String,
    pub version: u32,
    pub status: DeployStatus,
    /// Whether it had to evict.
    pub cold_start: bool,
    /// Whether it is in a slot now. It is not when every slot was busy; its first call pages it in.
    pub deployed: bool,
    /// Who was evicted, unless that is another agent's private capability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evicted: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
    /// The npm packages that it imports, as in `yaml@2.8.1`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<String>,
    /// What the owner has to approve, while `status` is `waiting`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Need>,
    /// The next step, while `status` is `waiting`; why the backend could not take it just now; that a pool which it binds does not exist; or what the last version had and this one lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<super::Remedy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeployStatus {
    /// The new version is serving.
    Deployed,
    /// The same version was serving already.
    Unchanged,
    /// The new version is stored, and serves once the owner approves its grants.
    Waiting,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreRequest {
    pub capability: String,
    /// The version to deploy again. Absent, the capability comes back from the trash as it was.
    pub version: Option<u32>,
    /// The version that this change started from, or 0 for a name that must be free. Unless it is
    /// the latest, a waiting one included, nothing is changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_version: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveRequest {
    pub capability: String,
    /// Remove it although others of the same agent require it.
    #[serde(default)]
    pub force: bool,
}
