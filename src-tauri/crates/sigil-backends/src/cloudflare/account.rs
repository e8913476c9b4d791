//! What is known of one account, and how that is learnt.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use http::StatusCode;
use parking_lot::Mutex;
use sigil_api::wire::{AlertCode, Event};
use sigil_base::keyed_mutex::KeyedMutex;
use tokio::sync::Notify;

use super::endpoints::Listed;
use super::error::{CloudError, NO_SUBDOMAIN};
use super::ledger::{Ledger, ScriptKey, ScriptList};
use super::{Session, system_time};

/// An eviction and the page-in that it makes room for begin together, and can share one listing.
const GATHERING: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Account {
    pub id: String,
    pub ledger: Mutex<Ledger>,
    /// Held across each change to a script.
    pub locks: KeyedMutex<ScriptKey>,
    /// A script has been deleted.
    pub vacated: Notify,
    /// It is stored, so that resident Workers can be called while the API cannot.
    pub subdomain: Mutex<Option<String>>,
    pub has_namespace: AtomicBool,
    /// Held across a change to the KV namespaces.
    pub storing: tokio::sync::Mutex<()>,
    /// Rises when a KV namespace is lost, so that what was bound to it is bundled again.
    pub stores_revision: AtomicU64,
    /// When the latest listing was begun, and how it ended.
    listing: tokio::sync::Mutex<Option<(Instant, Result<(), CloudError>)>>,
}

impl Account {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }
}

impl Session {
    /// Lists the account's scripts afresh. Those who ask at the same time share one listing.
    pub async fn survey(&self) -> Result<(), CloudError> {
        let asked_at = Instant::now();
        let mut listing = self.account.listing.lock().await;
        if let Some((_, result)) = listing.as_ref().filter(|(begun_at, _)| *begun_at >= asked_at) {
            return result.clone();
        }
        tokio::time::sleep(GATHERING).await;
        let begun_at = Instant::now();
        let result = self.api.scripts(None).await.map(|scripts| self.absorb(scripts, begun_at));
        // A failure also answers those who began to wait during it.
        *listing = Some((if result.is_ok() { begun_at } else { Instant::now() }, result.clone()));
        result
    }

    pub(super) async fn subdomain(&self) -> Result<String, CloudError> {
        let known = self.account.subdomain.lock().clone();
        let subdomain = if known.is_some() { known } else { self.read_subdomain().await? };
        subdomain.ok_or_else(|| CloudError::refusal(StatusCode::FORBIDDEN, Some(NO_SUBDOMAIN), ""))
    }

    pub(super) async fn read_subdomain(&self) -> Result<Option<String>, CloudError> {
        let subdomain = self.api.subdomain().await?;
        let before = std::mem::replace(&mut *self.account.subdomain.lock(), subdomain.clone());
        if let Some(label) = subdomain.as_ref().filter(|_| before != subdomain) {
            self.cloud.registry.save_subdomain(&self.account.id, label).await?;
        }
        Ok(subdomain)
    }

    /// Makes sure that scripts can be put on the account and reached there, and changes nothing.
    pub async fn check_access(&self) -> Result<(), CloudError> {
        self.survey().await?;
        // No call tells a token's permissions, but deleting what is not there needs the one to write.
        let nothing = format!("{}-{}", self.cloud.tag, hex::encode(rand::random::<[u8; 8]>()));
        self.api.delete_script(None, &nothing).await?;
        self.subdomain().await.map(drop)
    }

    /// The name of the dispatch namespace.
    pub fn namespace(&self) -> &str {
        &self.cloud.tag
    }

    pub async fn make_namespace(&self) -> Result<(), CloudError> {
        let name = self.namespace();
        if !self.account.has_namespace.load(Ordering::Relaxed) {
            if !self.api.has_namespace(name).await? {
                self.api.create_namespace(name).await?;
            }
            self.account.has_namespace.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    fn absorb(&self, scripts: Vec<Listed>, begun_at: Instant) {
        let cloud = &self.cloud;
        let (tagged, foreign): (Vec<_>, _) =
            scripts.into_iter().partition(|script| script.tags.contains(&cloud.tag));
        let names = |scripts: Vec<Listed>| scripts.into_iter().map(|script| script.name).collect();
        let survey = ScriptList { begun_at, tagged: names(tagged), foreign: names(foreign) };

        let mut ledger = self.account.ledger.lock();
        let before = ledger.survey.is_some().then(|| ledger.count_scripts().1);
        let has_landed = ledger.absorb(survey, system_time());
        let others = ledger.count_scripts().1;
        let unrecorded = ledger.unrecorded().len();
        drop(ledger);
        if has_landed || before != Some(others) {
            cloud.notify();
            cloud.events.publish(Event::Backend);
        }
        let message = (unrecorded > 0).then(|| {
            format!(
                "{unrecorded} of the scripts on Cloudflare carry this installation's tag and are not \
                 in its records, as when its home has been copied. They are left alone; \
                 a cleanup of the account lists them."
            )
        });
        cloud.events.set_alert(AlertCode::UnrecordedScripts, message, cloud.clock.wall());
    }
}
