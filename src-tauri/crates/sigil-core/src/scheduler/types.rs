//! What the scheduler is told, and what it answers.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CapabilityId, Timestamp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CapabilityType {
    Persistent,
    #[default]
    Normal,
    Ephemeral,
}

/// The groups that victims are taken from, one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VictimClass {
    EphemeralExpired,
    Ephemeral,
    Normal,
    Persistent,
}

impl VictimClass {
    pub const DEFAULT_ORDER: [Self; 4] =
        [Self::EphemeralExpired, Self::Ephemeral, Self::Normal, Self::Persistent];
}

/// What victim choice needs to know of a capability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub kind: CapabilityType,
    pub expires_at: Option<Timestamp>,
}

impl Profile {
    pub fn class(self, now: Timestamp) -> VictimClass {
        match self.kind {
            _ if self.expires_at.is_some_and(|end| end <= now) => VictimClass::EphemeralExpired,
            CapabilityType::Ephemeral => VictimClass::Ephemeral,
            CapabilityType::Normal => VictimClass::Normal,
            CapabilityType::Persistent => VictimClass::Persistent,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    pub slots: usize,
    /// How many newcomers may go in before their victims are out. With none, eviction comes first.
    pub safety_margin: usize,
    pub memory_budget: Option<u64>,
    /// Whether running calls are ended to keep within that budget. If not, it is passed until they end.
    pub stops_calls: bool,
    pub victim_order: [VictimClass; 4],
    /// How many calls may wait for a slot.
    pub queue_limit: usize,
    /// How long the queue stands still before a resident that is never idle has to make way.
    pub yield_after: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PageInCause {
    Call,
    Deploy,
    /// Somebody asked for it.
    Warm,
    /// It is among the most called.
    Prewarm,
    /// It was resident when the app last stopped.
    Restore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvictionCause {
    /// Another capability needed the slot.
    Capacity,
    /// The residents together were over the memory budget.
    Memory,
    /// The number of slots was lowered.
    Resized,
    Manual,
    Expired,
    Removed,
    /// It passed a limit, or lost its process.
    Stopped,
    /// Another backend has taken over.
    Switched,
    /// A server had not been called for a while.
    Idle,
    /// A server's settings have changed.
    Changed,
}

impl EvictionCause {
    /// A call that comes before the eviction starts it afresh, and so it keeps its slot.
    pub(super) fn is_undone_by_a_call(self) -> bool {
        matches!(self, Self::Stopped | Self::Changed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaiterId(pub(super) u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// The caller holds a lease.
    Hit,
    /// An [`Action::Grant`] or a failed load will name this waiter, unless it gives up first.
    Wait(WaiterId),
    QueueFull,
}

/// Work for the runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Answer with `loaded` or `load_failed`.
    Load { id: CapabilityId, cause: PageInCause, evicted: Option<CapabilityId> },
    /// Answer with `unloaded`, however many tries it takes.
    Unload { id: CapabilityId, cause: EvictionCause, successor: Option<CapabilityId> },
    /// The waiter now holds a lease.
    Grant { waiter: WaiterId, id: CapabilityId, paged_in: bool, evicted: Option<CapabilityId> },
    /// The answer to a request for memory. An instance that is refused has to stop.
    Grow { waiter: WaiterId, granted: bool },
    /// Its calls are to be ended at once, since the memory budget has no room for them.
    Stop { id: CapabilityId },
}

/// The answer to a request to evict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eviction {
    Begun,
    /// It is out, or on its way out.
    NotResident,
    /// A call is using it, or about to.
    Busy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SlotState {
    Loading,
    Resident,
    Evicting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotView {
    pub id: CapabilityId,
    pub kind: CapabilityType,
    pub state: SlotState,
    pub in_flight: usize,
    pub memory_bytes: u64,
    pub prewarmed_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Occupancy {
    /// Slots that have a resident, or are promised to one.
    pub used: usize,
    /// What the backend holds: those loading, those resident, and those not yet out.
    pub held: usize,
    /// Calls that wait for a slot.
    pub queued: usize,
    pub leases: usize,
    pub memory_bytes: u64,
}
