use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// What a capability sent with `env.NOTIFY.send`. Its title and body are plain text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InboxItem {
    /// Rises with each one.
    pub id: u64,
    pub capability: String,
    pub title: String,
    pub body: String,
    pub at: i64,
    pub read: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InboxQuery {
    /// An item's id: only older ones are given.
    pub before: Option<u64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct InboxPage {
    /// The newest first.
    pub items: Vec<InboxItem>,
    #[serde(flatten)]
    pub counts: InboxCounts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InboxCounts {
    pub total: u64,
    pub unread: u64,
}

/// One item, or all up to one. What has arrived since the owner looked is then left alone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InboxSelection {
    Id(u64),
    UpTo(u64),
}
