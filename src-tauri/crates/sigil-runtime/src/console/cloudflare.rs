//! The owner's Cloudflare account: connecting, cleaning up, and the loops that look after it.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{FutureExt, Stream, StreamExt};
use serde_json::{Value, json};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{
    AlertCode, BackendKind, CleanupItem, CleanupReport, CloudflareView, ConfigEdit, ConnectRequest,
    Event, SwitchState,
};
use sigil_backends::cloudflare::Upkeep;
use sigil_base::config::{Config, TOKEN_SECRET};

use super::Console;

/// How often to look for a call that took a slot of the old backend just as it was left.
const VACATE_EVERY: Duration = Duration::from_secs(5);
/// Of a switch that config.yaml asks for.
const RETRY_SWITCH_EVERY: Duration = Duration::from_secs(300);

impl Console {
    pub async fn connect(self: &Arc<Self>, request: ConnectRequest) -> ApiResult<CloudflareView> {
        let account_id = self.cloud.try_account(&request).await?;
        let mut set = BTreeMap::from([
            ("cloudflare.account_id".into(), json!(account_id)),
            ("cloudflare.plan".into(), json!(request.plan)),
        ]);
        let mut made = None;
        if let Some(token) = &request.token {
            let config = self.settings.load_full();
            let present =
                own_secret(&config).filter(|_| config.cloudflare.account_id.get().is_some());
            let name = present.map_or_else(|| self.free_secret_name(TOKEN_SECRET), str::to_owned);
            self.store_secret(&name, token.trim()).await?;
            set.insert("cloudflare.token".into(), json!(format!("secret:{name}")));
            made = present.is_none().then_some(name);
        }
        let saved = self.set_config(set).await;
        if let (Err(_), Some(name)) = (&saved, made) {
            // Nothing marks it as ours now, so it could be granted.
            let _ = self.delete_secret(&name).await;
        }
        saved?;
        tracing::info!("Cloudflare connected");
        self.cloud.refresh().await
    }

    /// The entry Workers and KV data stay on the account, and are found if it is connected again.
    pub async fn disconnect(self: &Arc<Self>) -> ApiResult<CloudflareView> {
        let _switching = self.lock_switching().await?;
        let active = self.backends.active();
        if active != BackendKind::Local {
            return Err(
                ErrorCode::InUse.says(format!("`{active}` serves. Switch to `local` first."))
            );
        }
        self.cloud.require_nothing_left().await?;
        let was_connected = self.cloud.require_connected().is_ok();
        self.set_config([("cloudflare.account_id".into(), json!(""))].into()).await?;
        let config = self.settings.load_full();
        // An upstream may have the same token for its key.
        if let Some(name) = own_secret(&config).filter(|_| was_connected)
            && config.use_of_secret(name).is_none()
        {
            self.vault.delete(name).await?;
            self.events.publish(Event::Secrets);
        }
        self.events.publish(Event::Backend);
        Ok(self.cloud.view())
    }

    pub async fn cleanup_items(&self) -> ApiResult<Vec<CleanupItem>> {
        Ok(self.cloud.session().await?.cleanup_items(self.backends.active()).await?)
    }

    pub async fn clean_up(&self, ids: &[String]) -> ApiResult<CleanupReport> {
        let _switching = self.lock_switching().await?;
        Ok(self.cloud.session().await?.clean_up(self.backends.active(), ids).await?)
    }

    pub(super) async fn set_config(
        self: &Arc<Self>,
        set: BTreeMap<String, Value>,
    ) -> ApiResult<()> {
        let this = self.clone();
        let edit = ConfigEdit { set, revision: None };
        tokio::task::spawn_blocking(move || this.edit_config(&edit, false)).await?.map(drop)
    }

    /// Three loops, so that none waits for another's network.
    pub(super) async fn maintain_backends(self: Arc<Self>) {
        tokio::join!(self.follow_backend_setting(), self.maintain_account(), self.refresh_copies());
    }

    async fn follow_backend_setting(self: &Arc<Self>) {
        let is_cause =
            |event: &Event| matches!(event, Event::Sync | Event::Config | Event::Secrets);
        let mut changes = pin!(self.changes_that(is_cause));
        let mut failed_at: Option<Instant> = None;
        // The backend may have been changed in the file while the app was stopped.
        self.revise_requests().await;
        loop {
            let has_changed = tokio::time::timeout(VACATE_EVERY, changes.next()).await.is_ok();
            let is_astray = || self.settings.load().backend != self.backends.active();
            let is_due =
                has_changed || failed_at.is_none_or(|at| at.elapsed() >= RETRY_SWITCH_EVERY);
            if is_astray() && is_due {
                let _switching = self.backends.switching.lock().await;
                let configured = self.settings.load().backend;
                if configured != self.backends.active() {
                    failed_at = (!self.switch(configured).await).then(Instant::now);
                }
            } else if !is_astray() && failed_at.take().is_some() {
                self.events.set_alert(AlertCode::SwitchFailed, None, self.clock.wall());
                if self
                    .backends
                    .latest_switch
                    .lock()
                    .take_if(|it| it.state == SwitchState::Failed)
                    .is_some()
                {
                    self.events.publish(Event::Backend);
                }
                // The registry has logged any failure, and a stale record only repeats the switch.
                let _ = self.registry.set_unfinished_switch(None).await;
            } else if self.backends.has_residents_elsewhere()
                && let Ok(_switching) = self.backends.switching.try_lock()
            {
                self.backends.vacate_others();
            }
        }
    }

    async fn maintain_account(&self) {
        let mut changes = pin!(self.changes_that(affects_copies));
        let mut upkeep = Upkeep::new(self.cloud.clone());
        loop {
            while changes.next().now_or_never().flatten().is_some() {}
            let (least, most) = upkeep.round(self.backends.active() != BackendKind::Local).await;
            tokio::time::sleep(least).await;
            tokio::select! {
                () = self.cloud.changed.notified() => {}
                _ = changes.next() => {}
                () = tokio::time::sleep(most.saturating_sub(least)) => {}
            }
        }
    }

    async fn refresh_copies(&self) {
        let refresh = async {
            let mut changes = pin!(self.changes_that(affects_copies));
            while changes.next().await.is_some() {
                while changes.next().now_or_never().flatten().is_some() {}
                let slots = self.backends.slots();
                slots.backend().refresh(&slots.observer).await;
            }
        };
        let resize = async {
            loop {
                self.cloud.recounted.notified().await;
                self.backends.of(BackendKind::WorkerPool).apply_settings();
            }
        };
        tokio::join!(refresh, resize);
    }

    fn changes_that(&self, matter: fn(&Event) -> bool) -> impl Stream<Item = Event> + use<> {
        self.events.subscribe().filter(move |event| std::future::ready(matter(event)))
    }
}

/// The secret that holds the token, if connecting made it. One that the owner has named stays theirs.
fn own_secret(config: &Config) -> Option<&str> {
    let name = config.cloudflare.token.stored_name()?;
    let number = name.strip_prefix(TOKEN_SECRET)?;
    matches!(number.as_bytes(), [] | [b'_', b'2'..=b'9']).then_some(name)
}

fn affects_copies(event: &Event) -> bool {
    use Event::*;
    matches!(event, Sync | Capability { .. } | Grants | Secrets | Config | Agents)
}
