use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ConfigProblem;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub backend: String,
    /// Null when unlimited.
    #[schema(required)]
    pub total_slots: Option<usize>,
    pub used_slots: usize,
    pub agents: usize,
    pub lru_enabled: bool,
    pub eviction_count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Status {
    #[serde(flatten)]
    pub health: Health,
    pub version: String,
    pub home: String,
    pub started_at: i64,
    /// This is the throwaway instance of `sigil demo`.
    pub demo: bool,
    pub listener: ListenerStatus,
    pub capabilities: usize,
    pub upstreams: usize,
    pub open_breakers: usize,
    /// Capabilities and tools that wait for the owner's approval.
    pub grant_requests: usize,
    /// Deploys whose packages are being prepared.
    pub deploys: Vec<super::DeployProgress>,
    pub schedules: usize,
    pub servers: ServerCounts,
    /// Items in the inbox that the owner has not read.
    pub unread: u64,
    pub totals: Totals,
    /// When the totals began to be counted.
    pub totals_since: i64,
    /// Absent until something runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox_pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_problem: Option<ConfigProblem>,
    /// Absent while it is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toxicity: Option<super::LocalModel>,
    pub alerts: Vec<Alert>,
}

/// Of the owner's MCP servers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerCounts {
    pub total: usize,
    pub running: usize,
    pub failed: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ListenerStatus {
    /// As in `http://127.0.0.1:7445`. Absent while no port is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Why the configured address is not the one in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// An address that was free just now, to offer as `listen`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

/// They go on across restarts. They are stored as this JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    /// Calls to capabilities, refused ones included.
    pub calls: u64,
    /// Those that found their capability running.
    pub hits: u64,
    /// Those that had to page it in.
    pub cold_starts: u64,
    /// Those that were answered with a 5xx, or broke off.
    pub failures: u64,
    /// Calls on the model routes that have ended, refused ones included.
    pub model_calls: u64,
    /// Those that were answered with a 5xx, or broke off.
    pub model_failures: u64,
}

/// Something that the owner should act on. It stays while its cause lasts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Alert {
    pub code: AlertCode,
    /// The upstream, agent or capability that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Only for the code `inbox`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub message: String,
    pub at: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertCode {
    /// Capabilities keep evicting one another.
    Thrashing,
    /// Cloudflare cannot be reached, or does not accept the token.
    Cloudflare,
    /// The backend in the config file is not the one that serves.
    SwitchFailed,
    /// Scripts on Cloudflare have our tag and no record.
    UnrecordedScripts,
    /// The subject's published Worker should be gone, and could not be deleted yet.
    StillPublished,
    /// Counts and history cannot be written to disk.
    SaveFailed,
    /// The database has failed its check, and is no longer written to.
    DatabaseDamaged,
    /// A stream was silent for longer than its upstream's `slow` timeout.
    UpstreamSlow,
    /// An upstream fails its health probes.
    UpstreamDown,
    /// An upstream is isolated, since its GPU's memory is nearly full.
    GpuMemory,
    /// Within the last hour, a call fell back to an upstream on another machine.
    RemoteFallback,
    /// An agent or an upstream has spent a cap on tokens or dollars, daily or monthly.
    DailyCap,
    /// A rule of one of `alerts.layers` has tripped for the subject.
    Tripped,
    /// The system allows too few open files for `connection.limit`.
    OpenFiles,
    /// Sharing is on, but nothing listens.
    Sharing,
    /// The last alert could not be posted to `alerts.webhook`.
    WebhookFailed,
    /// The subject's scheduled runs keep failing.
    ScheduleFailing,
    /// The subject is an MCP server that waits for the owner to sign in.
    ServerSignIn,
    /// The subject has sent the owner something. It is only ever a desktop notification.
    Inbox,
}
