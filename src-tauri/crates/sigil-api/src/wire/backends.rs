use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{CodeChange, Need};

/// Where capabilities run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BackendKind {
    Local,
    WorkerPool,
    Platform,
    Dynamic,
}

impl BackendKind {
    pub const ALL: [Self; 4] = [Self::Local, Self::WorkerPool, Self::Platform, Self::Dynamic];

    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::WorkerPool => "worker-pool",
            Self::Platform => "platform",
            Self::Dynamic => "dynamic",
        }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Backends {
    /// The one that serves.
    pub active: BackendKind,
    /// The latest switch since the app started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switch: Option<Switch>,
    pub items: Vec<BackendOffer>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BackendOffer {
    pub backend: BackendKind,
    /// A sentence on where the code runs.
    pub summary: String,
    /// The fixed fee in US dollars, as an estimate.
    pub monthly_usd: u32,
    /// A sentence on what the fee includes, and what comes on top of it.
    pub price: String,
    /// Null when unlimited.
    #[schema(required)]
    pub total_slots: Option<usize>,
    /// The one that suits the connected account's plan.
    pub suggested: bool,
    /// Why it cannot be chosen now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct BackendChoice {
    #[param(inline)]
    pub backend: BackendKind,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SwitchRequest {
    pub backend: BackendKind,
    /// The plan's `fingerprint`, which grants its `needs`. Without it, they become requests after the switch.
    pub fingerprint: Option<String>,
}

/// What a switch would do.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SwitchPlan {
    pub from: BackendKind,
    pub to: BackendKind,
    /// The capabilities whose code goes to Cloudflare, each by its first call at the latest.
    pub uploads: Vec<String>,
    /// The secrets that go with them.
    pub secrets: Vec<String>,
    /// The capabilities that cannot run there. They are kept, and refuse calls until a switch back.
    pub stranded: Vec<Stranded>,
    /// The KV stores whose data does not follow, as `agent/NAME`.
    pub kv_left_behind: Vec<String>,
    /// Sentences to show before the owner confirms.
    pub notes: Vec<String>,
    /// The readable grants that are needed there, since Cloudflare cannot keep a secret sealed.
    pub needs: Vec<Need>,
    /// The code that could then read those secrets.
    pub changes: Vec<CodeChange>,
    /// Names those needs and that code.
    pub fingerprint: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Stranded {
    pub capability: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Switch {
    pub from: BackendKind,
    pub to: BackendKind,
    pub state: SwitchState,
    /// A sentence on what is being done, or how it ended.
    pub message: String,
    /// Of the capabilities that are moved ahead of their next call.
    pub done: usize,
    pub total: usize,
    /// Once it is done, those that were tried there and did not start.
    pub unstarted: Vec<Stranded>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SwitchState {
    Running,
    Done,
    /// The backend in `from` still serves.
    Failed,
}
