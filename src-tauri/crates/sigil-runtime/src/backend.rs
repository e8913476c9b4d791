//! Where capabilities run. The registry is the truth, and a backend holds copies.

mod local;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use sigil_core::{CapabilityId, Outcome};
use sigil_sandbox::{Body, Failure, Host};

use crate::capability::{Draft, Version};
use crate::config::Config;
use crate::error::{ApiError, ApiResult};
pub(crate) use local::LocalBackend;
pub use local::SANDBOX_MODE;

/// The scheduler decides what is resident, and never asks which kind of backend it has.
#[async_trait]
pub(crate) trait Backend: Send + Sync {
    fn capacity(&self, config: &Config) -> Capacity;

    fn status(&self) -> BackendStatus;

    /// Whether the code parses and starts. It takes no slot and leaves nothing behind.
    async fn check(&self, draft: &Draft) -> Result<(), InvokeError>;

    /// Whether it can be paged in on nobody's request, as by prewarming, without prompting the owner.
    fn starts_quietly(&self, version: &Version) -> bool;

    /// Puts this version into the capability's slot, in place of any other. Returns the slot's memory.
    async fn deploy(
        &self,
        version: &Arc<Version>,
        observer: &Arc<dyn SlotObserver>,
    ) -> Result<u64, InvokeError>;

    /// Runs a call in a slot that the caller has leased.
    async fn invoke(&self, call: Invocation<'_>) -> Result<Answer, InvokeError>;

    /// Empties the capability's slot. It is tried again until it succeeds.
    async fn remove(&self, id: &CapabilityId) -> ApiResult<()>;

    async fn shutdown(&self);
}

pub(crate) struct Capacity {
    pub slots: usize,
    pub safety_margin: usize,
    pub memory_budget: Option<u64>,
}

pub(crate) struct BackendStatus {
    pub name: &'static str,
    pub process_id: Option<u32>,
}

/// Hears what happens in a slot without the scheduler's doing.
pub(crate) trait SlotObserver: Send + Sync {
    fn resized(&self, slot: &CapabilityId, memory_bytes: u64);

    fn stopped(&self, slot: &CapabilityId);
}

pub(crate) struct Invocation<'a> {
    /// A dependency runs in the slot of the capability that was called, so it never waits for one.
    pub slot: &'a CapabilityId,
    pub version: &'a Arc<Version>,
    pub request: Request<CallBody>,
    pub host: Arc<dyn Host>,
    pub observer: &'a Arc<dyn SlotObserver>,
}

pub(crate) enum CallBody {
    /// A call with such a body can be sent again if it never began.
    Whole(Bytes),
    Streamed(Body),
}

pub(crate) struct Answer {
    pub response: Response<Body>,
    /// The code had to be started for this call.
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum InvokeError {
    /// The code ran, and failed.
    Failed(Failure),
    /// It never got to run.
    Refused(ApiError),
}

impl InvokeError {
    /// What the capability's breaker makes of it.
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Failed(failure) => match failure {
                Failure::Script(_)
                | Failure::CpuLimit(_)
                | Failure::MemoryLimit(_)
                | Failure::TimedOut(_)
                | Failure::Process(_) => Outcome::Failure,
                Failure::NotRunning | Failure::Interrupted => Outcome::Neutral,
            },
            Self::Refused(_) => Outcome::Neutral,
        }
    }
}

impl From<ApiError> for InvokeError {
    fn from(error: ApiError) -> Self {
        Self::Refused(error)
    }
}
