//! What happens by the clock: saving, sweeping, prewarming, and noticing that the laptop has slept.

use std::sync::Arc;
use std::time::Duration;

use sigil_api::error::ApiResult;
use sigil_api::wire::AlertCode;
use sigil_backends::slots::History;
use sigil_core::CapabilityId;
use sigil_store::registry::{RegistryError, Statistics};

use super::Console;

const LONGEST_TICK: Duration = Duration::from_secs(5);
const PRUNE_EVERY: Duration = Duration::from_secs(3600);

impl Console {
    /// Prewarms at once, and returns the loop that does the rest.
    pub(super) fn housekeeping(self: &Arc<Self>) -> impl Future<Output = ()> + use<> {
        let this = self.clone();
        let mut ticked = self.clock.now();
        let mut ticked_wall = self.clock.wall();
        let mut saved = ticked;
        let mut prewarmed = ticked;
        let mut tidied = None;
        self.backends.slots().prewarm();
        async move {
            loop {
                let tick = this.settings.load().scheduler.save_every.0.min(LONGEST_TICK);
                this.clock.sleep_until(ticked + tick).await;
                let config = this.settings.load_full();
                let now = this.clock.now();
                let wall = this.clock.wall();
                let has_slept = this.clock.has_paused_since((ticked, ticked_wall));
                this.proxy.prune(has_slept);
                if has_slept {
                    tracing::info!("the machine has slept, or the app was paused");
                    this.breakers.wake();
                }
                ticked = now;
                ticked_wall = wall;

                this.gateway.deferred.prune(wall);
                this.mcp_replies.prune(wall);
                this.prune_layers();
                // The allocator gives memory back only as it is used, so a burst's would stay for good.
                mimalloc::collect(true);
                this.backends.slots().history.review_thrashing();
                if this.port.has_problem() {
                    this.apply_settings();
                }
                this.port.announce_if_pending();
                let prune_every = PRUNE_EVERY.min(config.history.trash.0);
                let prune = tidied.is_none_or(|tidied| now - tidied >= prune_every);
                // The registry has logged any failure, and the next tick tries again.
                if this.sweep(prune).await.is_ok() && prune {
                    tidied = Some(now);
                }
                if now - prewarmed >= config.prewarm.every.0 {
                    prewarmed = now;
                    this.backends.slots().prewarm();
                }
                if now - saved >= config.scheduler.save_every.0 {
                    saved = now;
                    this.save_statistics().await;
                }
            }
        }
    }

    /// Returns the check, which holds up writes and nothing else.
    pub(super) async fn check_database(
        &self,
    ) -> Result<impl Future<Output = ()> + Send + use<>, RegistryError> {
        let check = self.registry.check_integrity().await?;
        let events = self.events.clone();
        let clock = self.clock.clone();
        Ok(async move {
            match check.await {
                Err(error @ RegistryError::Damaged(_)) => {
                    let message = format!(
                        "The database takes no more changes, since {error}. What can still be read is served. {}",
                        error.remedy()
                    );
                    events.set_alert(AlertCode::DatabaseDamaged, Some(message), clock.wall());
                }
                Err(error) => tracing::warn!(%error, "the database could not be checked"),
                Ok(()) => {}
            }
        })
    }

    pub(super) async fn save_statistics(&self) {
        // That has an alert of its own.
        if self.registry.is_damaged() {
            return;
        }
        let result =
            self.save_paging().await.and(self.save_usage().await).and(self.save_audit().await);
        let result = result.and(self.save_history().await).and(self.save_schedules().await);
        let message = result.err().map(|error| {
            format!(
                "Call counts and history cannot be saved in the database: {error}. {}",
                error.remedy()
            )
        });
        self.events.set_alert(AlertCode::SaveFailed, message, self.clock.wall());
    }

    async fn save_paging(&self) -> Result<(), RegistryError> {
        let history = &self.backends.slots().history;
        let paging = history.take_unsaved();
        let used = self.catalog.take_unsaved();
        if paging.is_none() && used.is_empty() {
            return Ok(());
        }
        // Until the save is through, all of it is still owed: it can fail, or be cut off by a quit.
        let owed = scopeguard::guard((), |()| {
            history.note_reordering();
            used.iter().for_each(|capability| self.catalog.record_use(capability, |_| {}));
        });
        let statistics = Statistics {
            residents: self.backends.slots().look(|scheduler| scheduler.residents()),
            eviction_count: history.eviction_count(),
            paging: paging.unwrap_or_default(),
        };
        self.registry.save_statistics(&statistics, &used, History::LENGTH).await?;
        scopeguard::ScopeGuard::into_inner(owed);
        history.mark_saved(&statistics.paging);
        Ok(())
    }

    async fn sweep(&self, also_prune: bool) -> ApiResult<()> {
        if self.registry.is_damaged() {
            return Ok(());
        }
        let _changing = self.changes.lock().await;
        self.sweep_expired().await?;
        if also_prune {
            let exists = |id: &CapabilityId| match id.server_name() {
                Some(name) => self.servers.named(name).is_ok(),
                None => self.catalog.get(id, self.clock.wall()).is_some(),
            };
            self.breakers.forget_strays(exists);
            // A file that cannot be read names no server.
            if self.config_file.lock().problem().is_none() {
                self.servers.forget_absent().await?;
            }
            self.trim_runs().await?;
            self.registry.empty_trash(self.trash_horizon()).await?;
            self.registry.kv_delete_expired(self.clock.wall()).await?;
        }
        Ok(self.registry.release_space().await?)
    }
}
