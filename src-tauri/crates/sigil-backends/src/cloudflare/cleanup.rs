//! Finds what this installation has made on the account, and removes what the owner confirms.
//!
//! A script is ours by its tag, and a namespace by the installation's id in its name.

use std::sync::atomic::Ordering;

use sigil_api::wire::{BackendKind, CleanupItem, CleanupKind, CleanupReport, Event};
use sigil_base::capability::Binding;
use sigil_core::CapabilityId;
use sigil_store::registry::PublicationRecord;

use super::error::tolerate;
use super::{CloudError, Role, ScriptKey, Session};

/// The account has no Workers for Platforms, or the token may not see that kind of thing.
const OUT_OF_SIGHT: [u32; 3] = [10121, 10000, 10023];

struct Found {
    item: CleanupItem,
    target: CleanupTarget,
}

enum CleanupTarget {
    Recorded(ScriptKey),
    Unrecorded { is_member: bool },
    Namespace,
    Store { id: String },
}

impl Session {
    /// In an order in which they can be deleted.
    pub async fn cleanup_items(&self, active: BackendKind) -> Result<Vec<CleanupItem>, CloudError> {
        Ok(self.find_all(active).await?.into_iter().map(|found| found.item).collect())
    }

    /// Only what is ours now is removed, whatever `ids` names.
    pub async fn clean_up(
        &self,
        active: BackendKind,
        ids: &[String],
    ) -> Result<CleanupReport, CloudError> {
        let mut report = CleanupReport::default();
        let found = self.find_all(active).await?;
        for Found { mut item, target } in found.into_iter().filter(|it| ids.contains(&it.item.id)) {
            if item.kept_because.is_none() {
                item.kept_because =
                    self.remove(&item.name, target).await.err().map(|it| it.api.error);
            }
            if item.kept_because.is_none() { &mut report.removed } else { &mut report.kept }
                .push(item);
        }
        // The counts in the view follow; the report is true without them.
        let _ = self.survey().await;
        self.cloud.events.publish(Event::Backend);
        Ok(report)
    }

    async fn remove(&self, name: &str, target: CleanupTarget) -> Result<(), CloudError> {
        let tag = &self.cloud.tag;
        match target {
            CleanupTarget::Recorded(key) if key.capability.is_some() => self.uninstall(&key).await,
            CleanupTarget::Recorded(key) => {
                let _turn = self.account.locks.lock(&key).await;
                self.delete(&key).await
            }
            CleanupTarget::Unrecorded { is_member } => {
                self.api.delete_script(is_member.then_some(tag), name).await
            }
            CleanupTarget::Namespace => {
                if !self.api.scripts(Some(tag)).await?.is_empty() {
                    return Err(sigil_api::error::ErrorCode::InUse
                        .says("It still holds scripts. Delete those first.")
                        .into());
                }
                self.account.has_namespace.store(false, Ordering::Relaxed);
                self.api.delete_namespace(name).await
            }
            CleanupTarget::Store { id } => {
                let _storing = self.account.storing.lock().await;
                self.api.delete_kv_namespace(&id).await?;
                self.account.stores_revision.fetch_add(1, Ordering::Relaxed);
                Ok(self.cloud.registry.delete_store(name).await?)
            }
        }
    }

    /// Each store, as `agent/NAME`, that a published Worker binds, with that Worker's capability.
    async fn published_stores(
        &self,
        published: &[PublicationRecord],
    ) -> Result<Vec<(String, CapabilityId)>, CloudError> {
        let mut stores = Vec::new();
        for id in published.iter().map(|record| &record.capability) {
            let versions = self.cloud.published_versions(id).await?;
            for binding in versions.iter().flat_map(|it| &it.manifest.bindings) {
                if let Binding::Kv(name) = binding {
                    stores.push((format!("{}/{name}", id.agent()), id.clone()));
                }
            }
        }
        Ok(stores)
    }

    async fn find_all(&self, active: BackendKind) -> Result<Vec<Found>, CloudError> {
        let tag = &self.cloud.tag;
        let serving =
            |kind| (active == kind).then(|| format!("`{kind}` uses it. Switch to `local` first."));
        let has_namespace =
            tolerate(self.api.has_namespace(tag).await, &OUT_OF_SIGHT)? == Some(true);
        let members = if has_namespace { self.api.scripts(Some(tag)).await? } else { Vec::new() };
        let stores = tolerate(self.api.kv_namespaces().await, &OUT_OF_SIGHT)?.unwrap_or_default();
        self.survey().await?;
        let published = self.cloud.publication_records().await?;

        let mut found = Vec::new();
        let mut add = |kind, place: &str, name: &str, about: String, kept_because, target| {
            let id = format!("{place}/{name}");
            let name = name.to_owned();
            found.push(Found { item: CleanupItem { id, kind, name, about, kept_because }, target });
        };
        {
            let ledger = self.account.ledger.lock();
            let mut held: Vec<_> = ledger.held().collect();
            held.sort_by_key(|(_, record)| &record.name);
            for (key, record) in &held {
                let subject = key.subject();
                let (about, kept_because) = match key.role {
                    Role::Pool => {
                        (format!("The Worker of {subject}."), serving(BackendKind::WorkerPool))
                    }
                    Role::Member => {
                        (format!("The Worker of {subject}."), serving(BackendKind::Platform))
                    }
                    Role::Dispatcher => {
                        ("The entry to `platform`.".into(), serving(BackendKind::Platform))
                    }
                    Role::Gateway => {
                        ("The entry to `dynamic`.".into(), serving(BackendKind::Dynamic))
                    }
                    Role::Published => (
                        format!("The published Worker of {subject}."),
                        (published.iter().find(|it| it.capability.as_str() == subject))
                            .map(|_| "It is published. Unpublish it first.".to_owned()),
                    ),
                };
                let is_finishing = key.capability.is_some() && self.cloud.is_wanted(key);
                let kept_because = kept_because.or_else(|| {
                    is_finishing.then(|| "It goes by itself when its last call has ended.".into())
                });
                let place = if key.role == Role::Member { "member" } else { "script" };
                add(
                    CleanupKind::Script,
                    place,
                    &record.name,
                    about,
                    kept_because,
                    CleanupTarget::Recorded((*key).clone()),
                );
            }
            let is_unrecorded = |name: &&str| held.iter().all(|(_, record)| record.name != *name);
            let members =
                members.iter().filter(|it| it.tags.contains(tag)).map(|it| it.name.as_str());
            let mut unrecorded: Vec<_> =
                ledger.unrecorded().into_iter().map(|name| (false, name)).collect();
            unrecorded.extend(members.filter(is_unrecorded).map(|name| (true, name)));
            unrecorded.sort_unstable();
            for (is_member, name) in unrecorded {
                let about = "It has this installation's tag and is not in its records. A copy of this home may be using it.";
                let place = if is_member { "member" } else { "script" };
                add(
                    CleanupKind::Script,
                    place,
                    name,
                    about.into(),
                    None,
                    CleanupTarget::Unrecorded { is_member },
                );
            }
        }
        if has_namespace {
            let about = "Holds the Workers of `platform`.".into();
            let kept_because = serving(BackendKind::Platform);
            add(
                CleanupKind::DispatchNamespace,
                "namespace",
                tag,
                about,
                kept_because,
                CleanupTarget::Namespace,
            );
        }
        let records = self.stores().await?;
        let bound = self.published_stores(&published).await?;
        for store in stores.into_iter().filter(|it| it.title.starts_with(&format!("{tag}-"))) {
            let record = records.iter().find(|record| record.title == store.title);
            let owner = record.and_then(|record| record.full_name());
            let binder = bound.iter().find(|(it, _)| Some(it) == owner.as_ref()).map(|(_, id)| id);
            let kept_because = serving(active)
                .filter(|_| active != BackendKind::Local && owner.is_some())
                .or(binder.map(|id| format!("{id} is published with it. Unpublish that first.")));
            let about = format!(
                "The KV store {}. Its data is deleted with it.",
                owner.as_deref().unwrap_or("of nobody known")
            );
            add(
                CleanupKind::KvNamespace,
                "kv",
                &store.title,
                about,
                kept_because,
                CleanupTarget::Store { id: store.id },
            );
        }
        Ok(found)
    }
}
