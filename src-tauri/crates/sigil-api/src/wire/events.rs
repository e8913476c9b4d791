use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Alert, AuditEntry, BreakerView, PagingRecord, Totals};

/// Something changed. Single calls are not events: `activity` sums them up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// Events may have been missed, so read everything again. Every stream opens with this.
    Sync,
    Capability {
        capability: String,
        change: CapabilityChange,
    },
    Paging {
        record: PagingRecord,
    },
    Breaker {
        breaker: BreakerView,
    },
    Alert {
        alert: Alert,
    },
    /// A layer changed state, or met an incident.
    Audit {
        entry: AuditEntry,
    },
    /// Calls began or ended. At most two a second.
    Activity {
        totals: Totals,
    },
    Agents,
    /// The backend, a switch, the Cloudflare account, or what is published.
    Backend,
    Config,
    Grants,
    Hooks,
    /// With `added`, a capability has sent something. Without it, items were read or deleted.
    Inbox {
        #[serde(skip_serializing_if = "Option::is_none")]
        added: Option<super::InboxItem>,
    },
    /// A schedule changed its state, or runs began or ended.
    Schedules,
    /// The search model changed state, or its download or its index went forward.
    Search,
    Secrets,
    /// An MCP server changed its state, its tools or its memory.
    Servers,
    /// The toxicity model changed state, or its download gained a percent.
    Toxicity {
        toxicity: super::LocalModel,
    },
    /// An upstream's state changed.
    Upstreams,
    /// The listener changed, an alert ended, or a deploy went forward.
    Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CapabilityChange {
    Deployed,
    Waiting,
    Refused,
    Removed,
    Expired,
}
