//! The decisions of Sigil Console: names, the scheduler, breakers, quotas and when schedules run.
//!
//! Nothing here does I/O or reads a clock. Each type is told the time and returns a decision, and
//! a driver in another crate acts on it.

mod agenda;
mod breaker;
mod connection;
mod cooldown;
mod flow;
mod freshness;
mod heat;
mod inference;
mod kv_locks;
mod names;
mod scheduler;
mod thrash;
mod time;
mod timetable;
mod words;

pub use agenda::{Agenda, AgendaPolicy, Missed, Progress, Start, Tick};
pub use breaker::{
    Breaker, BreakerFigures, BreakerPermit, BreakerPolicy, BreakerState, OpenReason, Outcome,
    Rejected,
};
pub use connection::{
    ConnectionLimit, ConnectionLimits, ConnectionVerdict, Flood, FloodPolicy, FloodState, Framing,
    FramingPolicy, HandshakePolicy, Source,
};
pub use cooldown::Cooldown;
pub use flow::{StreamRange, Window};
pub use freshness::{CachePolicy, CacheState, CacheUse, SourceHealth};
pub use heat::Heat;
pub use inference::{
    AdaptiveBatch, Arrival, BatchPolicy, Demotion, DemotionCause, DemotionPolicy, InferenceQueue,
    Isolation, IsolationPolicy, LatencyFigures, LatencyWindow, Priority, QueueLimits, Vitals,
};
pub use kv_locks::{KvAccess, KvLockPolicy, KvLocks, KvRequestId, KvTurnId, KvVerdict};
pub use names::{AgentName, CapabilityId, NameError, check_server_name, server_name_like};
pub use scheduler::{
    Action, Admission, CapabilityType, Eviction, EvictionCause, Occupancy, PageInCause, Policy,
    Profile, Scheduler, SlotState, SlotView, VictimClass, WaiterId,
};
pub use thrash::{ThrashDetector, ThrashPolicy, Thrashing};
pub use time::Timestamp;
pub use timetable::{TimeZone, Timetable, TimetableError};
pub use words::{WordList, WordSearch};
