use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAgent {
    /// Lower-case letters, digits and single hyphens, at most 20.
    pub name: String,
    /// Its token may find and call capabilities, and change nothing.
    #[serde(default)]
    pub invoke_only: bool,
}

/// The only answer that ever holds the token.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentToken {
    pub agent: String,
    pub token: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentView {
    pub agent: String,
    pub created_at: i64,
    pub invoke_only: bool,
    /// It has no token until the owner rotates it.
    pub revoked: bool,
    pub capabilities: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentChange {
    pub invoke_only: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AgentRemoval {
    /// Also delete its capabilities, KV data and databases, for good. Its trash is emptied either way.
    pub force: Option<bool>,
}

/// A link that signs a browser in as the owner, once.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    pub url: String,
}

/// A token with the owner's rights that lasts until the app quits, or for a day.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BrowserToken {
    pub token: String,
}
