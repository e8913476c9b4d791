use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Grants {
    /// A capability has two if one version waits and the one that serves has lost a grant.
    pub requests: Vec<GrantRequest>,
    pub granted: Vec<GrantView>,
    pub granted_to_agents: Vec<AgentGrant>,
    /// Requests, refusals and grants of MCP servers' tools.
    #[serde(default)]
    pub tools: Vec<super::ToolGrant>,
}

/// What one version of a capability asks the owner for.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GrantRequest {
    pub capability: String,
    pub version: u32,
    pub description: String,
    pub requested_at: i64,
    /// The owner said no. It can still be approved.
    pub refused: bool,
    /// This version serves already, and lacks a grant since a revocation or a switch of backend. Such
    /// a request cannot be dismissed.
    pub serving: bool,
    pub needs: Vec<Need>,
    /// The code that could read a secret, and that the owner has not approved for it.
    pub changes: Vec<CodeChange>,
    /// Names these needs and this code, for the approval to quote.
    pub fingerprint: String,
}

/// A version for the owner to read. `inspect` gives its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CodeChange {
    pub capability: String,
    pub version: u32,
    /// The version that was approved or published before, to compare it with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SecretAccess {
    /// The code gets a placeholder, and only the named host gets the value.
    Sealed,
    /// The code gets the value.
    Readable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Need {
    /// Who would hold the grant: the capability itself, a dependency that it makes public, or one
    /// whose secret its code could see.
    pub capability: String,
    /// `SECRET:NAME@HOST`, `SECRET:NAME`, `MODEL:POOL`, `HOST:host:port`, `READ:FOLDER`, `WRITE:FOLDER`, `SCHEDULE:CRON` or `MCP:SERVER`.
    pub grant: String,
    /// Other agents' calls would use it too.
    pub public: bool,
    /// The name of a secret that has no value yet. The approval must bring one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_secret: Option<String>,
    /// Absent unless the grant is of a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_access: Option<SecretAccess>,
    /// What approving means, in words for the owner.
    pub prompt: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GrantView {
    pub capability: String,
    pub grant: String,
    pub public: bool,
    pub granted_at: i64,
    /// Absent unless the grant is of a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_access: Option<SecretAccess>,
    /// It carries over to new code. A readable secret does so only if the owner has chosen that.
    pub later_versions: bool,
}

/// A sealed secret that each of an agent's capabilities gets without asking, for that agent's own calls.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentGrant {
    pub agent: String,
    pub grant: String,
    pub granted_at: i64,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    pub capability: String,
    /// The version that the owner looked at. If the agent has deployed another since, nothing is granted.
    pub version: u32,
    /// The request's `fingerprint`. If given, nothing is granted when the needs have changed since.
    pub fingerprint: Option<String>,
    /// Values for the secrets that are new, by name.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
    /// Later code, of this capability and its dependencies, may read its readable secrets without asking.
    #[serde(default)]
    pub trust_later_versions: bool,
    /// All of this agent's capabilities may use the sealed secrets, without asking.
    #[serde(default)]
    pub all_capabilities: bool,
}

/// Names a request for grants.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedRequest {
    pub capability: String,
    /// The version that the owner looked at. If given, nothing is done once another waits.
    pub version: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Revocation {
    pub capability: Option<String>,
    /// In place of `capability`, for a grant to all of this agent's capabilities. Each of them loses it.
    pub agent: Option<String>,
    pub grant: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Secrets {
    /// Where the key that encrypts them is. Absent until the first secret is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_store: Option<KeyStore>,
    /// What the owner should know about that place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    pub items: Vec<SecretView>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyStore {
    Keychain,
    File,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SecretView {
    pub name: String,
    pub updated_at: i64,
    /// Capabilities by their names, and all of an agent's as `AGENT--*`.
    pub granted_to: Vec<String>,
    /// What the app itself uses it for. It can then be neither granted nor deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used_as: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretValue {
    pub value: String,
}
