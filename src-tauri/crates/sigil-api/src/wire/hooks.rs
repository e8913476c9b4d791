use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A URL that calls one capability, with no token.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Hook {
    pub capability: String,
    pub created_at: i64,
    /// As in `/hook/KEY`. Only its hash is kept, so it is given once, when the hook is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// That path on the local port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HookRequest {
    pub capability: String,
    /// Replace the URL that it has. The old one stops working.
    #[serde(default)]
    pub rotate: bool,
}
