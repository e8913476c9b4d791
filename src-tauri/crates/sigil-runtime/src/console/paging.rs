//! Slots, as callers see and move them.

use std::time::Duration;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{Paged, Slot, Slots};
use sigil_backends::backend::InvokeError;
use sigil_backends::slots::{self, Pager};
use sigil_base::access::Caller;
use sigil_core::{CapabilityId, Eviction, EvictionCause, PageInCause, Timestamp};

use super::Console;

impl Console {
    pub fn slot_map(&self) -> Slots {
        let now = self.clock.wall();
        slot_map(self.backends.slots(), now, |id| {
            Some(self.catalog.get(id, now)?.usage.lock().last_access)
        })
    }

    pub async fn evict(&self, caller: &Caller, name: &str) -> ApiResult<Paged> {
        if let Some((id, server)) = self.server_named(caller, name)? {
            return self.evict_server(&id, &server).await;
        }
        let id = &self.controlled(caller, name)?.id;
        self.require_lru()?;
        let eviction = self.backends.slots().evict(id, EvictionCause::Manual).await;
        if eviction == Eviction::Busy {
            return Err(busy(id));
        }
        Ok(Paged {
            capability: id.to_string(),
            deployed: false,
            changed: eviction == Eviction::Begun,
            evicted: None,
        })
    }

    pub async fn warm(&self, caller: &Caller, name: &str) -> ApiResult<Paged> {
        if let Some((_, server)) = self.server_named(caller, name)? {
            return self.warm_server(&server).await;
        }
        let capability = self.controlled(caller, name)?;
        self.require_lru()?;
        let id = &capability.id;
        let version = self.serving(&capability)?;
        if let Some(missing) = capability.ungranted(&version, false).pop() {
            let number = Some(version.number).filter(|it| *it != capability.latest_number());
            return Err(ApiError::ungranted(
                id,
                number,
                format!("{id} lacks the grant {missing}."),
            ));
        }
        let patience = self.settings.load().scheduler.queue_timeout.0;
        let page_in = async {
            let lease =
                self.backends.slots().acquire(&capability, PageInCause::Warm, patience).await?;
            lease.slots.backend().deploy(&version, &lease.slots.observer).await.map(|_| lease)
        };
        let lease = page_in.await.map_err(|error| match error {
            InvokeError::Refused(refusal) | InvokeError::Stopped(refusal) => refusal,
            InvokeError::Failed(failure) => ErrorCode::CapabilityError
                .says(format!("{id} did not start: {failure}. Mend it and deploy again.")),
        })?;
        let now = self.clock.wall();
        self.catalog.record_use(&capability, |usage| usage.last_access = now);
        let evicted = self.name_victim(caller, lease.evicted.as_ref());
        Ok(Paged { capability: id.to_string(), deployed: true, changed: lease.paged_in, evicted })
    }

    fn require_lru(&self) -> ApiResult<()> {
        self.backends.slots().total().map(drop).ok_or_else(|| {
            let backend = self.backends.active();
            ErrorCode::NoLru.says(format!(
                "`{backend}` has room for every capability, so nothing is evicted or warmed. Just call it."
            ))
        })
    }
}

pub(super) fn slot_map<P: Pager>(
    slots: &slots::Slots<P>,
    now: Timestamp,
    last_use: impl Fn(&CapabilityId) -> Option<Timestamp>,
) -> Slots {
    let total_slots = slots.total();
    let (policy, occupancy, next_victim, slots) = slots.look(|scheduler| {
        (
            *scheduler.policy(),
            scheduler.occupancy(),
            scheduler.next_victim(now),
            scheduler.slots(now),
        )
    });
    let items = slots.into_iter().map(|slot| Slot {
        capability: slot.id.to_string(),
        kind: slot.kind,
        state: slot.state,
        in_flight: slot.in_flight,
        memory_bytes: slot.memory_bytes,
        last_access: last_use(&slot.id).unwrap_or(now).0,
        prewarmed_at: slot.prewarmed_at.map(|at| at.0),
    });
    Slots {
        total_slots,
        used_slots: occupancy.used,
        memory_bytes: occupancy.memory_bytes,
        memory_budget_bytes: policy.memory_budget,
        queued: occupancy.queued,
        next_victim: total_slots.and(next_victim).map(|id| id.to_string()),
        items: items.collect(),
    }
}

pub(super) fn busy(id: &CapabilityId) -> ApiError {
    let sentence = format!(
        "{id} is running a call, and is never evicted under one. Try again when it has ended."
    );
    ErrorCode::CapabilityBusy.says(sentence).retry_in(Duration::from_secs(1))
}
