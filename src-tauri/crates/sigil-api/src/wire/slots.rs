use serde::{Deserialize, Serialize};
use sigil_core::{CapabilityType, EvictionCause, PageInCause, SlotState};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Slots {
    /// Null when unlimited.
    #[schema(required)]
    pub total_slots: Option<usize>,
    pub used_slots: usize,
    pub memory_bytes: u64,
    /// Null when unlimited.
    #[schema(required)]
    pub memory_budget_bytes: Option<u64>,
    /// Calls that wait for a slot.
    pub queued: usize,
    /// Who would be evicted next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_victim: Option<String>,
    /// In the order in which they would be evicted; the busy ones come last.
    pub items: Vec<Slot>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Slot {
    pub capability: String,
    #[serde(rename = "type")]
    pub kind: CapabilityType,
    pub state: SlotState,
    pub in_flight: usize,
    pub memory_bytes: u64,
    pub last_access: i64,
    /// Present if it was paged in ahead of a call, and has had none since. Eviction then goes by this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prewarmed_at: Option<i64>,
}

/// Where a capability stands after `evict` or `warm`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Paged {
    pub capability: String,
    /// Whether it is in a slot now.
    pub deployed: bool,
    /// False when it was there, or out, already.
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evicted: Option<String>,
}

/// One page-in or eviction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PagingRecord {
    /// Rises with time.
    pub id: i64,
    pub at: i64,
    pub capability: String,
    pub duration_ms: f64,
    #[serde(flatten)]
    pub movement: Movement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Movement {
    PageIn {
        cause: PageInCause,
        /// Who left to make room.
        #[serde(skip_serializing_if = "Option::is_none")]
        evicted: Option<String>,
    },
    Eviction {
        cause: EvictionCause,
        /// Who took the slot.
        #[serde(skip_serializing_if = "Option::is_none")]
        successor: Option<String>,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PagingQuery {
    #[param(inline)]
    pub kind: Option<PagingKind>,
    /// Only records with a smaller `id`.
    pub before: Option<i64>,
    /// 100 unless given.
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PagingKind {
    PageIn,
    Eviction,
}
