//! Capabilities that answer on the internet by themselves, each behind a key of its own.
//!
//! A published Worker holds the versions that the owner published, or has chosen to follow. A changed
//! secret is uploaded, and one that can no longer run as it is, as after a revoked grant, is taken down.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{
    AlertCode, BackendKind, Event, Publication, PublicationState, PublishRequest,
};
use sigil_base::capability::{Capability, Version};
use sigil_core::CapabilityId;
use sigil_store::registry::PublicationRecord;

use super::account::Account;
use super::{
    Address, BundleSpec, Cloud, CloudError, EdgeRequest, Installed, Reply, Role, ScriptKey, Session,
};

/// Of an upload that Cloudflare has refused, unless the capability changes.
const RETRY_EVERY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Publisher {
    /// What each Worker was last made from, and how that ended. The lock is held across a change.
    uploaded: tokio::sync::Mutex<HashMap<CapabilityId, (BundleSpec, Upload)>>,
    problems: Mutex<HashMap<CapabilityId, String>>,
    /// Set by a reconcile: the next round asks each Worker which build it is.
    pub is_probe_due: AtomicBool,
}

enum Upload {
    Done(Installed),
    Refused(Instant),
}

impl Cloud {
    pub async fn publications(&self) -> ApiResult<Vec<Publication>> {
        let mut views = Vec::new();
        for record in self.publication_records().await? {
            if self.is_still_there(&record) {
                let pins = self.pins(&record).await?;
                views.push(self.view_of(record, &pins));
            }
        }
        Ok(views)
    }

    /// What its published Worker is made of. Empty if it has none.
    pub async fn published_versions(&self, id: &CapabilityId) -> ApiResult<Vec<Arc<Version>>> {
        match self.publication_of(id).await? {
            Some(record) => self.pins(&record).await,
            None => Ok(Vec::new()),
        }
    }

    /// The publications that hold another version of this capability, and will not take this one.
    pub async fn publications_behind(&self, version: &Version) -> ApiResult<Vec<Publication>> {
        let mut behind = Vec::new();
        for record in self.publication_records().await? {
            if record.capability.shares_agent_with(&version.id) && self.is_still_there(&record) {
                let pins = self.pins(&record).await?;
                if pins.iter().any(|pin| pin.id == version.id && pin.number != version.number)
                    && self.spec_to_follow(&record, &pins).is_none()
                {
                    behind.push(self.view_of(record, &pins));
                }
            }
        }
        Ok(behind)
    }

    /// The key is shown only if it is new.
    pub async fn publish(
        self: &Arc<Self>,
        capability: &Capability,
        versions: &[Arc<Version>],
        request: &PublishRequest,
    ) -> ApiResult<Publication> {
        let id = &capability.id;
        let session = self.session().await?;
        let mut uploaded = self.publisher.uploaded.lock().await;
        let spec = self.pinned_spec(id, versions)?;
        let earlier = self.publication_of(id).await?;
        let is_first = earlier.is_none();
        let follows = request.follow.unwrap_or(earlier.as_ref().is_some_and(|it| it.follows));
        let (mut record, key) = match earlier.filter(|_| !request.rotate_key) {
            Some(record) => (PublicationRecord { follows, ..record }, None),
            None => {
                let key = format!("sigil_key_{}", hex::encode(rand::random::<[u8; 24]>()));
                let record = PublicationRecord {
                    capability: id.clone(),
                    birth: birth(capability),
                    key_hash: hex::encode(sigil_base::access::hash(&key)),
                    published_at: self.clock.wall(),
                    url: String::new(),
                    follows,
                };
                (record, Some(key))
            }
        };
        // The key is recorded last. After a failure or a crash the old key and code, or nothing, are put back.
        uploaded.remove(id);
        let publish = async {
            let script = session.upload_publication(&spec, &record).await?;
            record.url = session.url_of(&script).await?;
            self.await_ready(&Address::new(record.url.clone(), &spec.root, &script.build)).await?;
            self.registry.save_publication(&session.account.id, &record, versions).await?;
            Ok::<_, CloudError>(script)
        };
        let result = publish.await;
        if result.is_err() && is_first {
            self.release(&Role::Published.of(id));
        }
        self.notify();
        let script = result?;
        self.note_problem(id, spec.gap());
        uploaded.insert(id.clone(), (spec, Upload::Done(script)));
        tracing::info!(capability = %id, "published");
        self.events.publish(Event::Backend);
        Ok(Publication { key, ..self.view_of(record, versions) })
    }

    pub async fn unpublish(self: &Arc<Self>, id: &CapabilityId) -> ApiResult<()> {
        let account = self.require_account()?;
        let key = Role::Published.of(id);
        let mut uploaded = self.publisher.uploaded.lock().await;
        if !self.may_hold(&key)
            && self.publication_records().await?.iter().all(|it| it.capability != *id)
        {
            return Err(
                ErrorCode::NotFound.says(format!("{id} is not published. Nothing was changed."))
            );
        }
        self.withdraw(&account.id, id).await?;
        uploaded.remove(id);
        drop(uploaded);
        let result = async { self.session().await?.uninstall(&key).await }.await;
        self.notify();
        result.map_err(|CloudError { api: mut error, .. }| {
            error.error = format!(
                "The Worker of {id} still answers to its key, and is deleted as soon as that can be done. {error}"
            );
            error
        })
    }

    /// Brings each published Worker in line with its record. Returns whether all are.
    pub(super) async fn sync_publications(self: &Arc<Self>) -> ApiResult<bool> {
        let account = self.require_account()?;
        let mut uploaded = self.publisher.uploaded.lock().await;
        let mut is_done = true;
        let is_probe_due = self.publisher.is_probe_due.swap(false, Ordering::Relaxed);
        for record in self.publication_records().await? {
            let id = &record.capability;
            if !self.is_still_there(&record) {
                uploaded.remove(id);
                self.withdraw(&account.id, id).await?;
                continue;
            }
            let mut pins = self.pins(&record).await?;
            if let Some(newer) = self.spec_to_follow(&record, &pins) {
                pins = newer.versions().cloned().collect();
                self.registry.save_publication(&account.id, &record, &pins).await?;
                self.events.publish(Event::Backend);
            }
            let spec = match self.pinned_spec(id, &pins) {
                Ok(spec) => spec,
                Err(error) => {
                    self.release(&Role::Published.of(id));
                    self.note_problem(id, Some(error.cause().to_owned()));
                    continue;
                }
            };
            let gap = spec.gap();
            self.claim(Role::Published.of(id));
            match uploaded.get(id).filter(|(last, _)| *last == spec) {
                Some((_, Upload::Refused(at))) if at.elapsed() < RETRY_EVERY => continue,
                Some((_, Upload::Done(script))) if self.still_holds(script) => {}
                _ => match async { self.session().await?.upload_publication(&spec, &record).await }
                    .await
                {
                    Ok(script) => drop(uploaded.insert(id.clone(), (spec, Upload::Done(script)))),
                    Err(CloudError { api: error, .. }) => {
                        self.note_problem(id, Some(format!("It may be out of date. {error}")));
                        match error.retry_after {
                            Some(_) => is_done = false,
                            None => drop(
                                uploaded
                                    .insert(id.clone(), (spec, Upload::Refused(Instant::now()))),
                            ),
                        }
                        continue;
                    }
                },
            }
            self.note_problem(id, gap);
            if is_probe_due && let Some((spec, Upload::Done(script))) = uploaded.get(id) {
                // An upload that was given up can land after a later one, and bring back an old key.
                let address = Address::new(record.url.clone(), &spec.root, &script.build);
                if matches!(self.send(&address, EdgeRequest::Probe(None)).await, Ok(Reply::Stale)) {
                    self.mark_replaced(script);
                    uploaded.remove(id);
                    is_done = false;
                }
            }
        }
        Ok(is_done)
    }

    /// Keeps an alert for each published Worker that should be gone, and is not.
    pub(super) async fn warn_of_lingering(&self, account: &Account) -> ApiResult<()> {
        // Not while one is being published, and has no record yet.
        let _uploaded = self.publisher.uploaded.lock().await;
        let is_published = |key: &&ScriptKey| key.role == Role::Published;
        let held: Vec<_> = account
            .ledger
            .lock()
            .held()
            .map(|(key, _)| key)
            .filter(is_published)
            .cloned()
            .collect();
        let mut alerts = BTreeMap::new();
        for id in held.into_iter().filter_map(|key| key.capability) {
            let pins = self.published_versions(&id).await?;
            if pins.is_empty() || self.pinned_spec(&id, &pins).is_err() {
                let message = format!(
                    "The published Worker of {id} should be gone, but Cloudflare has not deleted it yet. \
                     It still answers to its key, with the secrets that it had."
                );
                alerts.insert(id.to_string(), message);
            }
        }
        self.events.replace_alerts(AlertCode::StillPublished, alerts, self.clock.wall());
        Ok(())
    }

    pub(super) async fn publication_records(&self) -> ApiResult<Vec<PublicationRecord>> {
        let Some(account) = self.account() else { return Ok(Vec::new()) };
        Ok(self.registry.publications(&account.id).await?)
    }

    async fn withdraw(&self, account: &str, id: &CapabilityId) -> ApiResult<()> {
        self.registry.delete_publication(account, id).await?;
        self.release(&Role::Published.of(id));
        self.note_problem(id, None);
        tracing::info!(capability = %id, "unpublished");
        self.events.publish(Event::Backend);
        Ok(())
    }

    async fn publication_of(&self, id: &CapabilityId) -> ApiResult<Option<PublicationRecord>> {
        let records = self.publication_records().await?;
        Ok(records.into_iter().find(|it| it.capability == *id && self.is_still_there(it)))
    }

    async fn pins(&self, record: &PublicationRecord) -> ApiResult<Vec<Arc<Version>>> {
        let account = self.require_account()?;
        let pins = self.registry.published_versions(&account.id, &record.capability).await?;
        Ok(pins.into_iter().map(Arc::new).collect())
    }

    /// Versions that cannot run on Cloudflare, or lack a grant there, leave the published ones up.
    fn spec_to_follow(
        &self,
        record: &PublicationRecord,
        pins: &[Arc<Version>],
    ) -> Option<BundleSpec> {
        let capability = self.catalog.get(&record.capability, self.clock.wall())?;
        if !record.follows || capability.expires_at.is_some() {
            return None;
        }
        let spec = self.spec(&capability.id, BackendKind::WorkerPool).ok()?;
        let is_newer = !spec.versions().all(|version| is_among(version, pins));
        is_newer.then_some(spec)
    }

    fn is_still_there(&self, record: &PublicationRecord) -> bool {
        let capability = self.catalog.get(&record.capability, self.clock.wall());
        capability.is_some_and(|it| birth(&it) == record.birth)
    }

    fn note_problem(&self, id: &CapabilityId, problem: Option<String>) {
        let mut problems = self.publisher.problems.lock();
        if problems.remove(id) != problem {
            self.events.publish(Event::Backend);
        }
        problems.extend(problem.map(|problem| (id.clone(), problem)));
    }

    fn view_of(&self, record: PublicationRecord, pins: &[Arc<Version>]) -> Publication {
        let is_replaced = |pin: &Arc<Version>| {
            let serving =
                self.catalog.get(&pin.id, self.clock.wall()).and_then(|it| it.serving.clone());
            serving.is_some_and(|serving| serving.number != pin.number)
        };
        let now = self.portable_versions(&record.capability, BackendKind::WorkerPool);
        let has_gained = now.is_ok_and(|now| !now.iter().all(|version| is_among(version, pins)));
        let id = &record.capability;
        let (state, problem) = match self.pinned_spec(id, pins) {
            Ok(_) => (PublicationState::Serving, self.publisher.problems.lock().get(id).cloned()),
            Err(error) if self.may_hold(&Role::Published.of(id)) => (
                PublicationState::TakingDown,
                Some(format!(
                    "It still answers, with the secrets that it had, until Cloudflare has deleted it. {}",
                    error.cause()
                )),
            ),
            Err(error) => (
                PublicationState::TakenDown,
                Some(format!(
                    "It is taken down. {} Publishing it again puts up the version that serves.",
                    error.cause()
                )),
            ),
        };
        Publication {
            state,
            problem,
            version: pins.iter().find(|it| it.id == record.capability).map_or(0, |it| it.number),
            outdated: has_gained || pins.iter().any(is_replaced),
            follow: record.follows,
            capability: record.capability.to_string(),
            url: record.url,
            published_at: record.published_at.0,
            key: None,
        }
    }
}

impl Session {
    async fn upload_publication(
        &self,
        spec: &BundleSpec,
        record: &PublicationRecord,
    ) -> Result<Installed, CloudError> {
        let key = Role::Published.of(&record.capability);
        self.recreating_stores(|| async {
            let mut program = self.bundle(spec).await?;
            program.published_key_hash = Some(record.key_hash.clone());
            self.cloud.claim(key.clone());
            self.install(key.clone(), &program.script()).await
        })
        .await
    }
}

fn is_among(version: &Version, pins: &[Arc<Version>]) -> bool {
    pins.iter().any(|pin| (&pin.id, pin.number) == (&version.id, version.number))
}

fn birth(capability: &Capability) -> (sigil_core::Timestamp, u32) {
    (capability.created_at, capability.first_version)
}
