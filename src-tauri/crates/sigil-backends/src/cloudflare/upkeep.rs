//! Keeps the account in line with the registry: at start, after changes, and until it has succeeded.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use sigil_api::error::ErrorCode;
use sigil_api::wire::{AlertCode, CloudflareState, Event};

use super::account::Account;
use super::error::{self, tolerate};
use super::link::DELETES_AT_ONCE;
use super::{Cloud, CloudError, Record, Role, ScriptKey, Session, system_time};

const RECONCILE_EVERY: Duration = Duration::from_secs(3600);
/// While an upload that got no answer may still land.
const WATCH_EVERY: Duration = Duration::from_secs(30);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
/// Calls that keep breaking off must not spend the budget on checks.
const CHECK_EVERY: Duration = Duration::from_secs(5);

pub struct Upkeep {
    cloud: Arc<Cloud>,
    /// Which account was last reconciled, and when.
    reconciled: Option<(String, Instant)>,
    retry: Duration,
    /// How many namespaces of removed agents could not be deleted at the last try.
    stores_in_use: usize,
}

impl Upkeep {
    pub fn new(cloud: Arc<Cloud>) -> Self {
        Self { cloud, reconciled: None, retry: FIRST_RETRY, stores_in_use: 0 }
    }

    /// One round. It asks Cloudflare nothing unless there is cause. Returns how long to rest, at
    /// least and at most.
    pub async fn round(&mut self, is_serving: bool) -> (Duration, Duration) {
        let account = match self.cloud.require_account() {
            Ok(account) => account,
            Err(error) => {
                self.cloud.link.set_health(
                    CloudflareState::Idle,
                    is_serving.then(|| error.cause().to_owned()),
                );
                let now = self.cloud.clock.wall();
                self.cloud.events.replace_alerts(
                    AlertCode::StillPublished,
                    Default::default(),
                    now,
                );
                return (Duration::ZERO, RECONCILE_EVERY);
            }
        };
        let outcome = self.maintain(&account, is_serving).await;
        // The registry has logged any failure, and the next round looks again.
        let _ = self.cloud.warn_of_lingering(&account).await;
        match outcome {
            Ok(true) => {
                self.retry = FIRST_RETRY;
                (Duration::ZERO, WATCH_EVERY)
            }
            unfinished => {
                if let Err(CloudError { api: error, .. }) = unfinished {
                    tracing::debug!(%error, "the upkeep of Cloudflare will be tried again");
                    if matches!(error.code, ErrorCode::NotConnected | ErrorCode::SecretsLocked) {
                        self.cloud
                            .link
                            .set_health(CloudflareState::Refused, Some(error.cause().to_owned()));
                    }
                }
                let pause = self.retry;
                self.retry = (pause * 2).min(SLOWEST_RETRY);
                (FIRST_RETRY, pause)
            }
        }
    }

    async fn maintain(&mut self, account: &Account, is_serving: bool) -> Result<bool, CloudError> {
        let cloud = &self.cloud;
        let may_be_replaced = |(key, record): (&ScriptKey, &Record)| {
            key.role == Role::Published && record.unsure_until > system_time()
        };
        let is_unsure =
            !cloud.unsure(account).is_empty() || account.ledger.lock().held().any(may_be_replaced);
        let stores = cloud.registry.stores(&account.id).await?;
        let retired = stores.iter().filter(|store| store.agent.is_none()).count();
        let is_in_use = is_serving || is_unsure || account.ledger.lock().held().next().is_some();
        let age = self
            .reconciled
            .as_ref()
            .filter(|(id, _)| *id == account.id)
            .map(|(_, at)| at.elapsed());
        let every = if is_unsure { WATCH_EVERY } else { RECONCILE_EVERY };
        let is_due = age.is_none_or(|age| age >= every);
        let is_doubtful = cloud.link.is_unhealthy() && age.is_none_or(|age| age >= CHECK_EVERY);
        if is_in_use && is_due || is_doubtful {
            if age.is_some_and(|age| age >= RECONCILE_EVERY) {
                // The plan may have been upgraded.
                account.ledger.lock().found_quota = None;
            }
            cloud.session().await?.reconcile().await?;
            self.reconciled = Some((account.id.clone(), Instant::now()));
        }
        // First, since it is what claims the published Workers.
        let mut is_done = cloud.sync_publications().await?;

        let unwanted = cloud.unwanted(account);
        if !unwanted.is_empty() {
            let session = &cloud.session().await?;
            let deletes =
                stream::iter(unwanted).map(|key| async move { session.uninstall(&key).await });
            let mut deletes = deletes.buffer_unordered(DELETES_AT_ONCE);
            while let Some(result) = deletes.next().await {
                is_done &= result.is_ok();
            }
            cloud.events.publish(Event::Backend);
        }
        if retired > 0 && (retired != self.stores_in_use || is_in_use && is_due) {
            self.stores_in_use = cloud.session().await?.drop_retired_stores().await?;
        }
        cloud.forget_names(account).await?;
        Ok(is_done && !cloud.link.is_unhealthy())
    }
}

impl Cloud {
    pub(super) fn unwanted(&self, account: &Account) -> Vec<ScriptKey> {
        let ledger = account.ledger.lock();
        ledger.held().map(|(key, _)| key).filter(|key| !self.is_wanted(key)).cloned().collect()
    }

    /// The scripts that have been deleted, and that a late upload may bring back.
    fn unsure(&self, account: &Account) -> Vec<ScriptKey> {
        let ledger = account.ledger.lock();
        let now = system_time();
        let unsure =
            ledger.entries.iter().filter(|(_, it)| !it.record.held && it.record.unsure_until > now);
        unsure.map(|(key, _)| key.clone()).collect()
    }

    /// A name is kept only as long as its capability, which bounds the records.
    async fn forget_names(&self, account: &Account) -> Result<(), CloudError> {
        let is_spent = |key: &ScriptKey| {
            let is_gone = |id| self.catalog.get(id, self.clock.wall()).is_none();
            key.capability.as_ref().is_some_and(is_gone)
                && account
                    .ledger
                    .lock()
                    .entries
                    .get(key)
                    .is_some_and(|it| it.is_spent(system_time()))
        };
        let keys: Vec<_> = account.ledger.lock().entries.keys().cloned().collect();
        for key in keys.iter().filter(|key| is_spent(key)) {
            let _turn = account.locks.lock(key).await;
            if is_spent(key) {
                self.registry.delete_script(&account.id, key).await?;
                account.ledger.lock().entries.remove(key);
            }
        }
        Ok(())
    }
}

impl Session {
    /// Reads the account afresh, and corrects the records by it.
    pub async fn reconcile(&self) -> Result<(), CloudError> {
        self.cloud.link.suspect.store(false, Ordering::Relaxed);
        self.survey().await?;
        self.read_subdomain().await?;
        self.cloud.publisher.is_probe_due.store(true, Ordering::Relaxed);
        let mut members = self.cloud.unsure(&self.account);
        members.retain(|key| key.role == Role::Member);
        if !members.is_empty() {
            let listed = self.api.scripts(Some(&self.cloud.tag)).await;
            let listed = tolerate(listed, &[error::NO_SUCH_NAMESPACE])?.unwrap_or_default();
            let mut ledger = self.account.ledger.lock();
            for key in &members {
                if let Some(entry) = ledger.entries.get_mut(key) {
                    entry.record.held |= listed.iter().any(|it| it.name == entry.record.name);
                }
            }
        }
        Ok(())
    }
}
