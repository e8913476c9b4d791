//! Changing the backend while serving. The old one serves until the new one has proved itself.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{
    AlertCode, BackendKind, Backends, Event, Stranded, Switch, SwitchPlan, SwitchRequest,
    SwitchState,
};
use sigil_backends::backend::{InvokeError, Obstacle};
use sigil_backends::slots::Slots;
use sigil_base::capability::Capability;
use sigil_core::PageInCause;

use super::Console;
use super::grant_requests::fingerprint;
use super::missing_grants::MissingGrant;

const MOVES_AT_ONCE: usize = 4;

impl Console {
    pub async fn switch_plan(&self, to: BackendKind) -> ApiResult<SwitchPlan> {
        let from = self.backends.active();
        let mut all = self.catalog.all(self.clock.wall());
        all.sort_by(|a, b| a.id.cmp(&b.id));
        let mut uploads = Vec::new();
        let mut secrets = BTreeSet::new();
        let mut stranded = Vec::new();
        for capability in all.iter().filter(|it| it.is_callable()) {
            let name = capability.id.to_string();
            match self.obstacle(capability, to) {
                Some(reason) => stranded.push(Stranded { capability: name, reason }),
                None if to == BackendKind::Local => {}
                None => {
                    uploads.push(name);
                    secrets.extend(capability.serving.iter().flat_map(|it| it.manifest.secrets()));
                }
            }
        }
        let mut notes = Vec::new();
        let kv_left_behind = match (from, to) {
            _ if from == to => Vec::new(),
            (BackendKind::Local, _) => self.registry.local_stores().await?,
            (_, BackendKind::Local) => self.cloud.store_names().await?,
            _ => Vec::new(),
        };
        let databases = self.gateway.databases.list().len();
        if from == BackendKind::Local && to != from && databases > 0 {
            notes.push(format!(
                "The SQL databases on this machine ({databases}) stay here, and are used again after a switch back. \
                 On Cloudflare, a D1: binding names a database of your account."
            ));
        }
        if (from == BackendKind::Local) != (to == BackendKind::Local) {
            notes.push(
                "KV data stays with its backend: this machine has its own, and Cloudflare has its own. \
                 Nothing is deleted, and a switch back finds it again."
                    .into(),
            );
        }
        if to != BackendKind::Local {
            notes.push(
                "Calls will pass through Cloudflare, and fail while this machine is offline."
                    .into(),
            );
        }
        if from != to && from != BackendKind::Local {
            notes.push(format!(
                "The capabilities' Workers on `{from}` are deleted. A cleanup of the account removes the rest."
            ));
        }
        let missing_grants = self.missing_grants_for_switch(to);
        Ok(SwitchPlan {
            secrets: secrets.into_iter().map(Into::into).collect(),
            needs: self.needs(&missing_grants),
            changes: self.unapproved_code(&missing_grants, &[]),
            fingerprint: fingerprint(&[], &missing_grants),
            from,
            to,
            uploads,
            stranded,
            kv_left_behind,
            notes,
        })
    }

    /// The readable grants that the capabilities lack there. A refusal is not asked about again.
    fn missing_grants_for_switch(&self, to: BackendKind) -> Vec<MissingGrant> {
        let mut missing_grants = Vec::new();
        if to == BackendKind::Local {
            return missing_grants;
        }
        let mut all = self.catalog.all(self.clock.wall());
        all.retain(|it| !(it.is_stranded() && it.pending.iter().any(|pending| pending.refused)));
        all.sort_by(|a, b| a.id.cmp(&b.id));
        for tree in all.iter().filter_map(|it| self.cloud.portable_versions(&it.id, to).ok()) {
            for missing in self.missing_grants_in_tree(&tree, None, to) {
                missing.add_to(&mut missing_grants);
            }
        }
        missing_grants
    }

    async fn approve_switch(&self, to: BackendKind, quoted: &str) -> ApiResult<()> {
        let _changing = self.changes.lock().await;
        let missing_grants = self.missing_grants_for_switch(to);
        if quoted != fingerprint(&[], &missing_grants) {
            let sentence =
                "The plan has changed, so nothing was granted or switched. Look at it again.";
            return Err(ErrorCode::Outdated.says(sentence));
        }
        self.save_grants(missing_grants, false).await
    }

    /// Returns once it has begun.
    pub async fn begin_switch(self: &Arc<Self>, request: SwitchRequest) -> ApiResult<Backends> {
        let to = request.backend;
        if to != BackendKind::Local {
            self.cloud.require_connected()?;
        }
        if let Some(reason) = self.why_unavailable(to) {
            return Err(ErrorCode::Unsupported.says(reason).about("backend"));
        }
        let switching = self.lock_switching().await?;
        if let Some(quoted) = &request.fingerprint {
            self.approve_switch(to, quoted).await?;
        }
        self.show_new_switch(to);
        let this = self.clone();
        let answer = self.backends();
        tokio::spawn(self.work.draining.clone().run_until_cancelled_owned(async move {
            let _switching = switching;
            this.switch(to).await;
        }));
        Ok(answer)
    }

    /// Stops showing a switch that has ended.
    pub fn dismiss_switch(&self) {
        if self
            .backends
            .latest_switch
            .lock()
            .take_if(|it| it.state != SwitchState::Running)
            .is_some()
        {
            self.events.publish(Event::Backend);
        }
    }

    /// A switch reads as ended a moment before it lets go, so this waits a little.
    pub(super) async fn lock_switching(&self) -> ApiResult<tokio::sync::OwnedMutexGuard<()>> {
        let lock = self.backends.switching.clone().lock_owned();
        tokio::time::timeout(Duration::from_secs(1), lock).await.map_err(|_| {
            let sentence =
                "A switch of backend, or a cleanup, is under way. Try again when it has ended.";
            ErrorCode::InUse.says(sentence).retry_in(Duration::from_secs(1))
        })
    }

    /// With the lock on switching held. Returns whether `to` serves.
    pub(super) async fn switch(self: &Arc<Self>, to: BackendKind) -> bool {
        let from = self.backends.active();
        self.show_new_switch(to);
        let (state, message, unstarted) = match self.move_to(from, to).await {
            Ok(unstarted) if unstarted.is_empty() => {
                (SwitchState::Done, format!("`{to}` serves."), unstarted)
            }
            Ok(unstarted) => {
                let names: Vec<_> = unstarted.iter().map(|it| it.capability.as_str()).collect();
                let message = format!(
                    "`{to}` serves. These did not start there, and their logs say why: {}.",
                    names.join(", ")
                );
                (SwitchState::Done, message, unstarted)
            }
            Err(error) => {
                let message = format!(
                    "The switch to `{to}` failed, and `{from}` goes on serving. {}",
                    error.cause()
                );
                (SwitchState::Failed, message, Vec::new())
            }
        };
        self.backends.vacate_others();
        let is_astray = state == SwitchState::Failed && self.settings.load().backend != from;
        self.events.set_alert(
            AlertCode::SwitchFailed,
            is_astray.then(|| message.clone()),
            self.clock.wall(),
        );
        if let Some(switch) = &mut *self.backends.latest_switch.lock() {
            (switch.state, switch.message, switch.unstarted) = (state, message, unstarted);
        }
        self.events.publish(Event::Backend);
        self.cloud.notify();
        self.backends.active() == to
    }

    /// Returns the capabilities that were tried there and did not start.
    async fn move_to(
        self: &Arc<Self>,
        from: BackendKind,
        to: BackendKind,
    ) -> ApiResult<Vec<Stranded>> {
        let configured = self.settings.load().backend;
        let mut unstarted = Vec::new();
        if from != to {
            // If config.yaml says `to` already, a restart must not take that for a switch that worked.
            self.registry.set_unfinished_switch((configured == to).then_some((from, to))).await?;
            let slots = self.backends.of(to);
            slots.backend().prepare().await?;
            slots.apply_settings();
            unstarted = self.move_ahead(slots, to).await?;
        }
        if configured != to {
            self.set_config([("backend".into(), json!(to))].into()).await?;
        }
        self.registry.set_unfinished_switch(None).await?;
        self.backends.activate(to);
        self.revise_requests().await;
        self.backends.slots().history.forget_thrashing();
        tracing::info!(%from, %to, "backend switched");
        Ok(unstarted)
    }

    /// Pages in the most recently used. All of them could spend the API's whole budget.
    async fn move_ahead(&self, slots: &Arc<Slots>, to: BackendKind) -> ApiResult<Vec<Stranded>> {
        let config = self.settings.load_full();
        let mut movers = self.catalog.all(self.clock.wall());
        let is_granted =
            |it: &Capability| to == BackendKind::Local || self.cloud.spec(&it.id, to).is_ok();
        movers.retain(|it| it.is_callable() && self.obstacle(it, to).is_none() && is_granted(it));
        movers.sort_by_cached_key(|it| {
            (std::cmp::Reverse(it.usage.lock().last_access), it.id.clone())
        });
        movers.truncate(config.prewarm.count.get().max(1).min(slots.total().unwrap_or(usize::MAX)));
        let total = movers.len();
        let advance = |moved: usize| {
            if let Some(switch) = &mut *self.backends.latest_switch.lock() {
                switch.done += moved;
                switch.total = total;
                switch.message = format!("Moving the capabilities that were used last to `{to}`.");
            }
            self.events.publish(Event::Backend);
        };
        advance(0);
        let patience = config.scheduler.queue_timeout.0;
        let moves = stream::iter(movers.into_iter().rev()).map(|capability| async move {
            let start = async {
                let _lease = slots.acquire(&capability, PageInCause::Warm, patience).await?;
                slots.backend().await_answer(&capability.id).await
            };
            let failure = match start.await {
                Err(InvokeError::Refused(error)) if is_about_cloudflare(error.code) => {
                    return Err(error);
                }
                Err(InvokeError::Stopped(error)) => Some((capability.id.to_string(), error)),
                Err(InvokeError::Refused(error)) if error.code == ErrorCode::QuotaExceeded => {
                    Some((capability.id.to_string(), error))
                }
                _ => None,
            };
            advance(1);
            Ok(failure)
        });
        let results: Vec<_> = moves.buffer_unordered(MOVES_AT_ONCE).try_collect().await?;
        let failures: Vec<_> = results.into_iter().flatten().collect();
        match failures.first() {
            // One that does not start is its author's affair, but if none does, it is the backend's.
            Some((name, error)) if failures.len() == total => {
                Err(error.code.says(format!("{name}: {error}")))
            }
            _ => Ok(failures
                .into_iter()
                .map(|(capability, error)| Stranded {
                    capability,
                    reason: error.cause().to_owned(),
                })
                .collect()),
        }
    }

    fn obstacle(&self, capability: &Capability, backend: BackendKind) -> Option<String> {
        let version = capability.serving.as_ref()?;
        let error = match backend {
            BackendKind::Local => {
                Obstacle::find(&version.id, &version.manifest, backend, &self.settings.load())
                    .map_err(Obstacle::at_call)
                    .err()
            }
            _ => self.cloud.portable_versions(&version.id, backend).err(),
        };
        error.map(|error| error.error)
    }

    fn show_new_switch(&self, to: BackendKind) {
        *self.backends.latest_switch.lock() = Some(Switch {
            from: self.backends.active(),
            to,
            state: SwitchState::Running,
            message: format!("Preparing `{to}`."),
            done: 0,
            total: 0,
            unstarted: Vec::new(),
        });
        self.events.publish(Event::Backend);
    }
}

fn is_about_cloudflare(code: ErrorCode) -> bool {
    matches!(
        code,
        ErrorCode::CloudflareRefused | ErrorCode::CloudflareUnavailable | ErrorCode::NotConnected
    )
}
