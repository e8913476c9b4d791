//! What only a backend that fails can show.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use arc_swap::ArcSwap;
use async_trait::async_trait;
use sigil_base::capability::{Capability, Draft, Version};
use sigil_base::clock::ManualClock;
use sigil_base::events::Events;
use sigil_sandbox::Failure;

use super::*;
use crate::backend::{Answer, Backend, BackendStatus, Invocation, InvokeError};

const PATIENCE: Duration = Duration::from_secs(3600);

/// One slot. It cannot load `broken`, and refuses the given number of removals.
#[derive(Default)]
struct Scripted {
    held: Mutex<Vec<CapabilityId>>,
    refusals_left: AtomicUsize,
}

#[async_trait]
impl Backend for Scripted {
    fn capacity(&self, _: &Config) -> Capacity {
        Capacity { slots: 1, safety_margin: 0, memory_budget: None }
    }

    fn status(&self) -> BackendStatus {
        BackendStatus { name: "scripted", process_id: None }
    }

    async fn check(&self, _: &Draft) -> Result<(), InvokeError> {
        Ok(())
    }

    fn starts_without_prompt(&self, _: &Version) -> bool {
        true
    }

    async fn deploy(
        &self,
        version: &Arc<Version>,
        _: &Arc<dyn SlotObserver>,
    ) -> Result<u64, InvokeError> {
        self.held.lock().push(version.id.clone());
        match version.id.short_name() {
            "broken" => Err(InvokeError::Failed(Failure::MemoryLimit(1))),
            _ => Ok(1),
        }
    }

    async fn invoke(&self, _: Invocation<'_>) -> Result<Answer, InvokeError> {
        Err(InvokeError::Failed(Failure::NotRunning))
    }

    async fn remove(&self, id: &CapabilityId) -> ApiResult<()> {
        if self.refusals_left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
            return Err(ErrorCode::Internal.says("Not now."));
        }
        self.held.lock().retain(|other| other != id);
        Ok(())
    }

    async fn shutdown(&self) {}
}

fn start(backend: &Arc<Scripted>, clock: &ManualClock) -> Arc<Slots> {
    let settings = Arc::new(ArcSwap::from_pointee(Config::default()));
    let history = History::new(Vec::new(), 0, settings.clone(), clock.clock(), Events::new());
    let pager =
        Capabilities { backend: backend.clone(), catalog: Arc::default(), clock: clock.clock() };
    Slots::new(pager, settings, clock.clock(), history.into())
}

async fn lease(slots: Arc<Slots>, name: &str) -> Result<Lease, InvokeError> {
    let (id, now): (CapabilityId, _) = (format!("owner--{name}").parse().unwrap(), Timestamp(0));
    let version = Version::new(id.clone(), 1, String::new(), now, Default::default());
    let capability = slots
        .pager
        .catalog
        .put(Capability { serving: Some(version.into()), ..Capability::new(id, 1, now) });
    slots.acquire(&capability, PageInCause::Call, PATIENCE).await
}

#[tokio::test]
async fn a_failed_eviction_is_tried_again_and_the_quota_holds_meanwhile() {
    let backend = Arc::new(Scripted::default());
    let clock = ManualClock::starting_at(Timestamp(0));
    let slots = start(&backend, &clock);
    let victim = lease(slots.clone(), "victim").await.unwrap().id.clone();
    backend.refusals_left.store(3, SeqCst);

    let newcomer = tokio::spawn(lease(slots, "newcomer"));
    while !newcomer.is_finished() {
        assert!(backend.held.lock().len() <= 1);
        clock.advance(Duration::from_secs(1));
        tokio::task::yield_now().await;
    }
    assert_eq!(newcomer.await.unwrap().unwrap().evicted, Some(victim));
    assert_eq!(backend.refusals_left.load(SeqCst), 0);
}

#[tokio::test]
async fn a_failed_page_in_tells_every_waiter_and_leaves_nothing_behind() {
    let backend = Arc::new(Scripted::default());
    let clock = ManualClock::starting_at(Timestamp(0));
    let slots = start(&backend, &clock);
    let (first, second) =
        tokio::join!(lease(slots.clone(), "broken"), lease(slots.clone(), "broken"));
    for answer in [first, second] {
        assert!(matches!(answer, Err(InvokeError::Failed(Failure::MemoryLimit(_)))));
    }
    assert!(backend.held.lock().is_empty());
    assert_eq!(lease(slots, "next").await.unwrap().evicted, None);
}
