use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How things stand with the owner's Cloudflare account.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CloudflareView {
    pub state: CloudflareState,
    /// While offline or refused: the cause and the next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account_id: Option<String>,
    pub plan: WorkersPlan,
    /// What a token needs, in the dashboard's words.
    pub permissions: Vec<String>,
    /// Where to make one.
    pub token_page: String,
    /// As last seen. Absent until the account has been read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<AccountView>,
    /// Scripts of ours that wait to be deleted.
    pub pending_deletes: usize,
    /// Of `cloudflare.api_budget`.
    pub api_calls_left: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CloudflareState {
    NotConnected,
    /// Connected, and not yet asked for anything in this run.
    Idle,
    Online,
    /// Cloudflare cannot be reached.
    Offline,
    /// It does not accept the token, or the token cannot be read.
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkersPlan {
    Free,
    Paid,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AccountView {
    /// The label in `NAME.LABEL.workers.dev`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subdomain: Option<String>,
    /// The scripts that this installation did not make.
    pub foreign_scripts: Vec<String>,
    pub own_scripts: usize,
    /// Scripts that carry our tag and are not in the registry. Only a cleanup deletes them.
    pub unrecorded_scripts: usize,
    /// How many scripts the account may hold.
    pub quota: usize,
    /// What that leaves for `worker-pool`.
    pub pool_slots: usize,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenCheck {
    pub token: String,
    /// Needed for an account token that cannot list its account.
    pub account_id: Option<String>,
}

/// The token is good.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenVerdict {
    pub kind: TokenKind,
    /// Those that it can list. With none, the owner has to type the id.
    pub accounts: Vec<AccountChoice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    User,
    Account,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AccountChoice {
    pub id: String,
    pub name: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectRequest {
    /// Left out, the one that `cloudflare.token` names is used.
    pub token: Option<String>,
    pub account_id: String,
    pub plan: WorkersPlan,
    /// A workers.dev label to register, if the account has none.
    pub subdomain: Option<String>,
}

/// Something on the account that this installation made.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CleanupItem {
    /// What a cleanup takes.
    pub id: String,
    pub kind: CleanupKind,
    pub name: String,
    /// A sentence on what it is, and what is lost with it.
    pub about: String,
    /// Why a cleanup leaves it, and how to change that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_because: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CleanupKind {
    Script,
    DispatchNamespace,
    KvNamespace,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CleanupRequest {
    /// The items that the owner has seen and confirmed.
    pub ids: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct CleanupReport {
    pub removed: Vec<CleanupItem>,
    /// Each says why in `kept_because`.
    pub kept: Vec<CleanupItem>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PublishRequest {
    pub capability: String,
    /// Replaces the key of one that is published already. Without a `fingerprint`, its version stays.
    #[serde(default)]
    pub rotate_key: bool,
    /// Whether later versions are published without asking. Absent, that stays as it is: at first, no.
    /// With `false` and no `fingerprint`, the published version stays.
    pub follow: Option<bool>,
    /// The plan's `needs` are granted to later code too. Without that, code that needs them is not followed.
    #[serde(default)]
    pub trust_later_versions: bool,
    /// The plan's `fingerprint`. It grants the plan's `needs`, and nothing is published if the plan has changed.
    pub fingerprint: Option<String>,
}

/// What publishing a capability now would put on the internet.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PublishPlan {
    /// In words, the schedule that would run on Cloudflare, and no longer here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    pub capability: String,
    pub version: u32,
    /// The capabilities that go into its Worker with it.
    pub dependencies: Vec<String>,
    /// The secrets that are uploaded.
    pub secrets: Vec<String>,
    /// The readable grants that are needed there, since Cloudflare cannot keep a secret sealed.
    pub needs: Vec<super::Need>,
    /// The code that could then read those secrets, and what has changed since it was last published.
    pub changes: Vec<super::CodeChange>,
    /// Names these versions and needs.
    pub fingerprint: String,
}

/// A capability that answers on the internet, also while the app is stopped.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Publication {
    pub capability: String,
    pub url: String,
    /// The version that is on the internet.
    pub version: u32,
    /// It, or a dependency, has been deployed again since.
    pub outdated: bool,
    /// Later versions are published without asking.
    pub follow: bool,
    /// When its key was made.
    pub published_at: i64,
    /// Shown once, when it is made. It goes in `Authorization: Bearer`, `X-Sigil-Key` or `?sigil_key=`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub state: PublicationState,
    /// Why the Worker is not that version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PublicationState {
    Serving,
    /// It may no longer run as it is, and still answers until Cloudflare has deleted it.
    TakingDown,
    /// Publishing it again puts up the version that serves.
    TakenDown,
}
