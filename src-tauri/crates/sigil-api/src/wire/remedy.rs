use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The advice in a message, for a client that would rather show a button.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Remedy {
    /// The part of the message that is meant for an agent or a terminal. The rest stands without it.
    pub words: String,
    /// Absent if the window shows what those words point to already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
}

/// Something that the owner can do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// Look at the requests for grants.
    ReviewGrants,
    SetSecret {
        name: String,
    },
    ShowAgents,
    ConnectClient,
    SharePort,
    ShowBreakers,
    AddUpstream,
    ShowRoutes,
    /// Its page has its settings, and the button to sign in.
    ShowServer {
        name: String,
    },
    /// The words are the end of that log.
    ShowServerLog {
        name: String,
    },
    ConnectCloudflare,
    CleanUpCloudflare,
    Publish {
        capability: String,
    },
    Unpublish {
        capability: String,
    },
}
