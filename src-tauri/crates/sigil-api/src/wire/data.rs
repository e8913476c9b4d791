use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a home or an export holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Contents {
    #[schema(required)]
    pub agents: u64,
    /// Those in the trash too.
    #[schema(required)]
    pub capabilities: u64,
    #[schema(required)]
    pub secrets: u64,
    #[schema(required)]
    pub grants: u64,
    #[schema(required)]
    pub kv_keys: u64,
    #[schema(required)]
    pub databases: u64,
    #[schema(required)]
    pub certificates: u64,
    #[schema(required)]
    pub schedules: u64,
    #[schema(required)]
    pub upstreams: u64,
    /// MCP servers.
    #[schema(required)]
    pub servers: u64,
}

/// Where the owner's data is.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DataView {
    pub home: String,
    pub contents: Contents,
    /// The keys to this home's secrets, and to those of its backups.
    pub keychain: Vec<KeychainEntry>,
    /// Where an export goes unless another file is named.
    pub suggested_file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_export: Option<ExportFile>,
    /// Present once that import is in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_import: Option<Imported>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KeychainEntry {
    pub service: String,
    pub account: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ExportFile {
    pub file: String,
    pub bytes: u64,
    /// When it was written.
    pub at: i64,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportRequest {
    /// An absolute path on the app's machine, or one from `~`, that ends in `.age` and is not taken.
    pub file: Option<String>,
    /// At least 8 characters.
    pub passphrase: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Exported {
    #[serde(flatten)]
    pub written: ExportFile,
    pub contents: Contents,
    /// What is not in it.
    pub notes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportRequest {
    /// An absolute path on the app's machine, or one from `~`.
    pub file: String,
    pub passphrase: String,
    /// Needed if this home is in use.
    #[serde(default)]
    pub replace: bool,
    /// Only check the file, and say what would happen.
    #[serde(default)]
    pub dry_run: bool,
}

/// What an import did, or would do. It is also stored in the home as this JSON.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub file: String,
    pub at: i64,
    pub exported_at: i64,
    /// The version of Sigil Console that wrote the file.
    pub exported_by: String,
    pub contents: Contents,
    /// What this home held, if it was in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Contents>,
    /// The folder, itself a home, to which this home's data is moved. No two imports share one.
    pub backup: String,
    /// What the owner should know before agreeing.
    pub notes: Vec<String>,
}
