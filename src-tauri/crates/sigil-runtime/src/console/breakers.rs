//! The owner's hand on the breakers.

use std::pin::pin;
use std::sync::Arc;

use futures_util::StreamExt;
use sigil_api::error::ApiResult;
use sigil_api::wire::{BreakerTarget, BreakerView, Event};
use sigil_base::access::Caller;
use sigil_base::holds::{HoldChange, HoldTarget};
use sigil_core::{AgentName, BreakerState, Timestamp};
use sigil_proxy::Upstream;

use super::Console;

impl Console {
    /// Those that are not closed first.
    pub fn breaker_views(&self) -> Vec<BreakerView> {
        let mut views = [self.breakers.views(None), self.proxy.breaker_views()].concat();
        views.sort_by_key(|view| view.state == BreakerState::Closed);
        views
    }

    pub async fn reset_breakers(&self, target: &BreakerTarget) -> ApiResult<Vec<BreakerView>> {
        let _changing = self.changes.lock().await;
        if let Some(upstream) = self.named_upstream(target) {
            self.set_hold(HoldTarget::Upstream(target.target.clone()), None, false).await?;
            // A reload may have replaced it during the write.
            let upstream = self.named_upstream(target).unwrap_or(upstream);
            upstream.health.reset();
            return Ok(vec![upstream.health.breaker_view()]);
        }
        let id = &match self.server_named(&Caller::owner(), &target.target)? {
            Some((_, server)) => server.version.id.clone(),
            None => self.visible(&Caller::owner(), &target.target)?.id.clone(),
        };
        let caller = self.named_caller(target)?;
        self.set_hold(HoldTarget::Capability(id.clone()), caller.clone(), false).await?;
        self.breakers.reset(id, caller.as_ref());
        Ok(self.breakers.views(Some(id)))
    }

    pub async fn hold_breakers(&self, target: &BreakerTarget) -> ApiResult<Vec<BreakerView>> {
        let _changing = self.changes.lock().await;
        if let Some(upstream) = self.named_upstream(target) {
            self.set_hold(HoldTarget::Upstream(target.target.clone()), None, true).await?;
            let upstream = self.named_upstream(target).unwrap_or(upstream);
            upstream.health.hold_open();
            return Ok(vec![upstream.health.breaker_view()]);
        }
        let version = match self.server_named(&Caller::owner(), &target.target)? {
            Some((_, server)) => server.version.clone(),
            None => self.serving(&*self.visible(&Caller::owner(), &target.target)?)?,
        };
        let caller = self.named_caller(target)?;
        self.set_hold(HoldTarget::Capability(version.id.clone()), caller.clone(), true).await?;
        self.breakers.hold_open(&version, caller.as_ref());
        Ok(self.breakers.views(Some(&version.id)))
    }

    /// A breaker becomes half open by the clock alone, and every screen must hear of it then.
    pub(super) async fn follow_pauses(self: Arc<Self>) {
        let mut events = pin!(self.events.subscribe());
        let mut due: Option<i64> = None;
        loop {
            let now = self.clock.now();
            let wall = self.clock.wall();
            if due.is_some_and(|at| at <= wall.0) {
                let upstreams = self.proxy.breaker_views().into_iter().filter_map(|it| it.retry_at);
                due = upstreams
                    .chain(self.breakers.review_pauses())
                    .min()
                    .map(|at| at.max(wall.0 + 1));
            }
            let event = match due {
                Some(at) => self.clock.until(now + Timestamp(at).since(wall), events.next()).await,
                None => Some(events.next().await),
            };
            let next = match event {
                Some(Some(Event::Breaker { breaker })) => breaker.retry_at,
                Some(Some(Event::Sync)) | None => Some(i64::MIN),
                Some(Some(_)) => None,
                Some(None) => return,
            };
            due = due.into_iter().chain(next).min();
        }
    }

    /// At a start, when no call has made a breaker yet.
    pub(super) fn show_holds(&self) {
        let serving = |id| self.catalog.get(&id, self.clock.wall())?.serving.clone();
        let held = self.holds.capabilities().into_iter().filter_map(serving);
        held.for_each(|version| self.breakers.show_holds(&version));
    }

    pub(super) async fn set_hold(
        &self,
        target: HoldTarget,
        caller: Option<AgentName>,
        held: bool,
    ) -> ApiResult<()> {
        // The reset of a breaker that has only tripped needs no disk, and so works when that is full.
        if held || self.holds.names(&target) {
            let change = HoldChange { target, caller, held };
            self.registry.save_hold(&change).await?;
            self.holds.apply(&change);
        }
        Ok(())
    }

    /// Only a capability has a breaker for each caller.
    fn named_upstream(&self, target: &BreakerTarget) -> Option<Arc<Upstream>> {
        self.proxy.upstream(&target.target).filter(|_| target.caller.is_none())
    }

    fn named_caller(&self, target: &BreakerTarget) -> ApiResult<Option<AgentName>> {
        let known = |name: &str| match AgentName::parse_caller(name)? {
            caller if caller.is_owner() || caller == AgentName::hook() => Ok(caller),
            _ => self.agent(name).map(|agent| agent.name),
        };
        target.caller.as_deref().map(known).transpose()
    }
}
