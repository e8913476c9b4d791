//! Where capabilities run. The registry is the truth, and a backend holds copies.

mod local;
mod portability;
mod remote;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderName, Request, Response, StatusCode};
use sigil_api::error::{ApiError, ApiResult};
use sigil_base::capability::{Draft, Version};
use sigil_base::config::Config;
use sigil_core::{CapabilityId, Outcome};
use sigil_sandbox::{Body, Failure, Host};

pub use local::{Buffer, LocalBackend};
pub use portability::Obstacle;
pub use remote::{BackendServices, Dynamic, Platform, Pool, Remote};

/// The scheduler decides what is resident, and never asks which kind of backend it has.
#[async_trait]
pub trait Backend: Send + Sync {
    fn capacity(&self, config: &Config) -> Capacity;

    fn status(&self) -> BackendStatus;

    /// Makes sure, before a switch to it, that it can serve.
    async fn prepare(&self) -> ApiResult<()> {
        Ok(())
    }

    /// Who is resident at start, the least recently used first. `saved` may be seconds out of date.
    fn adopt(&self, saved: Vec<CapabilityId>) -> Vec<CapabilityId> {
        saved
    }

    /// Whether the code parses and starts. It takes no slot and leaves nothing behind.
    async fn check(&self, draft: &Draft) -> Result<(), InvokeError>;

    /// Whether it can be paged in on nobody's request, as by prewarming, without prompting the owner.
    fn starts_without_prompt(&self, version: &Version) -> bool;

    /// Puts this version into the capability's slot, in place of any other. Returns the slot's memory.
    async fn deploy(
        &self,
        version: &Arc<Version>,
        observer: &Arc<dyn SlotObserver>,
    ) -> Result<u64, InvokeError>;

    /// Whether a version that has just been deployed starts, where `check` and `deploy` cannot tell.
    async fn confirm_start(&self, _: &CapabilityId) -> Result<(), InvokeError> {
        Ok(())
    }

    /// Waits, before a switch to this backend, until the resident answers there.
    async fn await_answer(&self, _: &CapabilityId) -> Result<(), InvokeError> {
        Ok(())
    }

    /// Code, secrets or grants have changed, and copies that are kept elsewhere should not wait for a call.
    async fn refresh(&self, _: &Arc<dyn SlotObserver>) {}

    /// Runs a call in a slot that the caller has leased.
    async fn invoke(&self, call: Invocation<'_>) -> Result<Answer, InvokeError>;

    /// Ends the calls in a slot and frees its memory, for a backend that has a memory budget.
    fn stop(&self, _: &CapabilityId) {}

    /// Counts what this process gathers for a slot's calls towards its memory, for such a backend.
    /// The buffers of a slot may together hold `limit` bytes.
    fn buffer(&self, _: &CapabilityId, _limit: u64) -> Option<Buffer> {
        None
    }

    /// Empties the capability's slot. It is tried again until it succeeds.
    async fn remove(&self, id: &CapabilityId) -> ApiResult<()>;

    async fn shutdown(&self);
}

pub struct Capacity {
    pub slots: usize,
    pub safety_margin: usize,
    pub memory_budget: Option<u64>,
}

impl Capacity {
    /// As `slots`, for a backend that never evicts.
    pub const UNLIMITED: usize = usize::MAX;

    pub fn limit(&self) -> Option<usize> {
        (self.slots != Self::UNLIMITED).then_some(self.slots)
    }
}

pub struct BackendStatus {
    pub name: &'static str,
    pub process_id: Option<u32>,
}

/// Hears what happens in a slot without the scheduler's doing.
#[async_trait]
pub trait SlotObserver: Send + Sync {
    /// Waits until the slot may take `bytes` more. Returns false if it may not.
    async fn make_room(&self, slot: &CapabilityId, bytes: u64) -> bool;

    fn resized(&self, slot: &CapabilityId, memory_bytes: u64);

    fn stopped(&self, slot: &CapabilityId);
}

pub struct Invocation<'a> {
    /// A dependency runs in the slot of the capability that was called, so it never waits for one.
    pub slot: &'a CapabilityId,
    pub version: &'a Arc<Version>,
    pub request: Request<CallBody>,
    pub host: Arc<dyn Host>,
    pub observer: &'a Arc<dyn SlotObserver>,
    /// The call comes from an agent other than the author.
    pub exposed: bool,
    /// Set if the caller could be told to make the call elsewhere.
    pub redirect: Option<Redirect>,
}

pub struct Redirect {
    pub status: StatusCode,
    /// The headers that hold the caller's token, which it may well send again.
    pub credentials: Vec<HeaderName>,
}

pub enum CallBody {
    /// A call with such a body can be sent again if it never began.
    Whole(Bytes),
    Streamed(Body),
}

pub struct Answer {
    pub response: Response<Body>,
    /// The code had to be started for this call.
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub enum InvokeError {
    /// The code ran, and failed.
    Failed(Failure),
    /// The code ran, and Cloudflare ended it.
    Stopped(ApiError),
    /// It never got to run, or we cannot tell.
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
                Failure::MemoryBudget(_) | Failure::NotRunning | Failure::Interrupted => {
                    Outcome::Neutral
                }
            },
            Self::Stopped(_) => Outcome::Failure,
            Self::Refused(_) => Outcome::Neutral,
        }
    }
}

impl From<ApiError> for InvokeError {
    fn from(error: ApiError) -> Self {
        Self::Refused(error)
    }
}
