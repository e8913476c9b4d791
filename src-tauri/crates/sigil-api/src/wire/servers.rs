use serde::{Deserialize, Serialize};
use serde_json::Value;
use sigil_core::CapabilityType;
use utoipa::ToSchema;

use super::{ClientKind, Slots};

/// A request with this header may set a command. It names a file that its sender has made in the
/// home, where it could have edited `config.yaml` too.
pub const PERMIT_HEADER: &str = "x-sigil-permit";

/// The owner's MCP servers.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Servers {
    pub items: Vec<ServerView>,
    /// Their own slots. Each resident is named `mcp:SERVER`, or `mcp:SERVER:AGENT` for one agent's copy.
    pub slots: Slots,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerView {
    pub name: String,
    /// Its command line or its URL, as `config.yaml` has it. That names its keys, and holds none.
    pub target: String,
    /// It is reached by URL.
    pub remote: bool,
    /// Who may see it, beside the owner. `*` is every agent.
    pub agents: Vec<String>,
    /// Globs of the tools that need no grant, though they are not marked read-only.
    pub allow: Vec<String>,
    pub mode: ServerMode,
    #[serde(rename = "type")]
    pub kind: CapabilityType,
    pub state: ServerState,
    /// Why it has `failed`, with the end of its standard error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Whether the owner's OAuth tokens for it are kept.
    pub signed_in: bool,
    /// Absent until it has listed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_count: Option<usize>,
    /// The revision of the protocol that it spoke last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// How many copies are in slots.
    pub copies: usize,
    /// Of all their processes.
    pub memory_bytes: u64,
    pub in_flight: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServerMode {
    /// One copy serves every agent.
    #[default]
    Shared,
    PerAgent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServerState {
    /// Its next call starts it.
    Stopped,
    Starting,
    Running,
    /// It did not start, or it ended by itself. Its next call tries again.
    Failed,
    /// It waits for the owner to sign in, or to sign in again.
    SignIn,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerDetail {
    #[serde(flatten)]
    pub server: ServerView,
    pub tools: Vec<ToolView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ToolView {
    /// `SERVER.TOOL`.
    pub tool: String,
    pub description: String,
    pub schema: Value,
    pub access: ToolAccess,
    /// Names its description, schema and marks, for a grant to quote.
    pub fingerprint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolAccess {
    /// Its server marks it so, and it needs no grant.
    ReadOnly,
    /// The server's `allow` covers it.
    Allowed,
    NeedsGrant,
}

/// One agent's leave to call one tool, or its wish for that.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ToolGrant {
    pub agent: String,
    /// `SERVER.TOOL`.
    pub tool: String,
    pub state: ToolGrantState,
    pub at: i64,
    /// The server's own words.
    pub description: String,
    /// What granting it means, in words for the owner.
    pub prompt: String,
    pub fingerprint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolGrantState {
    Requested,
    /// It was granted, and then the tool changed. It is a request again.
    Lapsed,
    Refused,
    Granted,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolDecision {
    pub agent: String,
    pub tool: String,
    pub decision: Decision,
    /// If given, nothing is granted when the tool has changed since.
    pub fingerprint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approve,
    /// The agent's calls make no new request.
    Refuse,
    /// Forgets the grant or the refusal. The agent's next call asks again.
    Revoke,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerEdit {
    pub agents: Option<Vec<String>>,
    pub allow: Option<Vec<String>>,
    pub mode: Option<ServerMode>,
    #[serde(rename = "type")]
    pub kind: Option<CapabilityType>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerAddition {
    /// A command line, a URL, or entries as any client's settings have them, in JSON or TOML.
    pub entry: String,
    /// For a single server. Absent, it is the entry's own, or one made from the command or the URL.
    pub name: Option<String>,
    #[serde(default)]
    pub settings: ServerEdit,
    /// Only say what would be done.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerImport {
    /// Only the entries of these names. Absent, all.
    pub only: Option<Vec<String>>,
    /// Only say what would be done.
    #[serde(default)]
    pub dry_run: bool,
    /// That of the change that was shown. If given, no other change is made.
    pub revision: Option<String>,
}

/// What adding, importing or undoing an import does.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ServerChanges {
    pub items: Vec<ServerChange>,
    /// The client's file, if it changes. Values are hidden in its `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<super::FileChange>,
    pub revision: String,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerChange {
    /// What the entry is called where it comes from.
    pub entry: String,
    pub action: ServerAction,
    /// Its name here. Absent if it is `left`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its command line or URL, with no key in it; or why it is `left`.
    pub about: String,
    /// The secrets that its keys become.
    pub secrets: Vec<String>,
    /// It sets a command or an `env:` reference, which cannot be done over the port.
    pub sets_command: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServerAction {
    Added,
    /// An equal server is here already, and gains the agents.
    Merged,
    /// It cannot run here, and stays where it is.
    Left,
    /// It goes back into the client's file, and is no longer here.
    Returned,
    /// It goes back into the client's file, and stays here for others.
    Shared,
}

/// The servers in one client's settings, and those that were moved from there.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ClientServers {
    pub client: ClientKind,
    pub title: String,
    /// Its servers can be imported only while it is.
    pub connected: bool,
    /// The names of its own entries.
    pub entries: Vec<String>,
    /// How many of them an import could move.
    pub movable: usize,
    /// The names of those that undoing would put back.
    pub imported: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerSignIn {
    /// For the owner to open in a browser on this machine, within ten minutes.
    pub url: String,
}
