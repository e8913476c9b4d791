//! One KV namespace for each store of each agent, made when a capability first binds it.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_base::capability::{Binding, Manifest};
use sigil_core::AgentName;
use sigil_store::registry::StoreRecord;
use tokio::sync::MutexGuard;

use super::error::{self, CloudError, tolerate};
use super::{Cloud, Session};

/// An account has 1,000 namespaces, which no agent may use up for the others.
const STORES_PER_AGENT: usize = 32;

impl Cloud {
    /// As `agent/NAME`.
    pub async fn store_names(&self) -> Result<Vec<String>, CloudError> {
        let Some(account) = self.account() else { return Ok(Vec::new()) };
        Ok(self
            .registry
            .stores(&account.id)
            .await?
            .iter()
            .filter_map(StoreRecord::full_name)
            .collect())
    }

    /// Refuses a deploy that binds more new stores than its agent may have.
    pub async fn require_stores(&self, agent: &AgentName, manifest: &Manifest) -> ApiResult<()> {
        let Some(account) = self.account() else { return Ok(()) };
        let stores = manifest.bindings.iter().filter(|it| matches!(it, Binding::Kv(_)));
        require_room(&self.registry.stores(&account.id).await?, agent, stores.map(Binding::name))
    }
}

fn require_room<'a>(
    stores: &'a [StoreRecord],
    agent: &AgentName,
    names: impl IntoIterator<Item = &'a str>,
) -> ApiResult<()> {
    let own = stores.iter().filter(|it| it.agent.as_deref() == Some(agent.as_str()));
    let mut own: BTreeSet<_> = own.map(|it| it.name.as_str()).collect();
    for name in names {
        if own.insert(name) && own.len() > STORES_PER_AGENT && !agent.is_owner() {
            let sentence = format!(
                "KV:{name} would pass the {STORES_PER_AGENT} stores that {agent} may have on \
                 Cloudflare. Bind one that it has, and tell the keys apart by a prefix."
            );
            return Err(ErrorCode::QuotaExceeded.says(sentence).about("bindings"));
        }
    }
    Ok(())
}

impl Session {
    /// The id of the store's namespace.
    pub(super) async fn store(&self, agent: &AgentName, name: &str) -> Result<String, CloudError> {
        let _storing = self.account.storing.lock().await;
        let is_it =
            |it: &StoreRecord| it.agent.as_deref() == Some(agent.as_str()) && it.name == name;
        let stores = self.stores().await?;
        require_room(&stores, agent, [name])?;
        let mut store = stores.into_iter().find(is_it).unwrap_or_else(|| {
            // The next agent of this name must not find this one's data.
            let nonce = hex::encode(rand::random::<[u8; 3]>());
            let title = format!("{}-{agent}-{name}-{nonce}", self.cloud.tag);
            StoreRecord {
                title,
                agent: Some(agent.to_string()),
                name: name.into(),
                namespace_id: None,
            }
        });
        if let Some(id) = store.namespace_id {
            return Ok(id);
        }
        self.save(&store).await?;
        let id = match self.api.create_kv_namespace(&store.title).await {
            Err(error) if error.is(&[error::STORE_EXISTS]) => {
                self.find(&store.title).await?.ok_or_else(|| error.retry_soon())?
            }
            other => other?.id,
        };
        store.namespace_id = Some(id.clone());
        self.save(&store).await.map(|()| id)
    }

    /// Those of the agents that there are, and a guard under which they do not change.
    pub async fn store_ids(&self) -> Result<(BTreeSet<String>, MutexGuard<'_, ()>), CloudError> {
        let storing = self.account.storing.lock().await;
        let stores = self.stores().await?.into_iter().filter(|store| store.agent.is_some());
        Ok((stores.filter_map(|store| store.namespace_id).collect(), storing))
    }

    /// Runs `upload`, and once more, with a new and empty namespace, if one that it binds has been
    /// deleted behind our back. The caller must hold no lock on the stores.
    pub async fn recreating_stores<T, Upload: Future<Output = Result<T, CloudError>>>(
        &self,
        upload: impl Fn() -> Upload,
    ) -> Result<T, CloudError> {
        let is_lost = |error: &CloudError| error.is(&[error::BOUND_STORE_MISSING]);
        match upload().await {
            Err(error) if is_lost(&error) => {}
            other => return other,
        }
        self.recount_stores().await?;
        upload().await.map_err(|error| if is_lost(&error) { error.retry_soon() } else { error })
    }

    /// Forgets the ids of the namespaces that are gone.
    async fn recount_stores(&self) -> Result<(), CloudError> {
        let _storing = self.account.storing.lock().await;
        let found = self.api.kv_namespaces().await?;
        for store in self.stores().await? {
            let namespace_id =
                found.iter().find(|it| it.title == store.title).map(|it| it.id.clone());
            if namespace_id != store.namespace_id {
                self.save(&StoreRecord { namespace_id, ..store }).await?;
            }
        }
        self.account.stores_revision.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Deletes the namespaces of removed agents. Returns how many a script still binds.
    pub(super) async fn drop_retired_stores(&self) -> Result<usize, CloudError> {
        let mut in_use = 0;
        let _storing = self.account.storing.lock().await;
        for store in self.stores().await?.into_iter().filter(|store| store.agent.is_none()) {
            let id = match store.namespace_id {
                None => self.find(&store.title).await?,
                known => known,
            };
            if let Some(id) = id
                && tolerate(self.api.delete_kv_namespace(&id).await, &[error::STORE_IN_USE])?
                    .is_none()
            {
                in_use += 1;
                continue;
            }
            self.cloud.registry.delete_store(&store.title).await?;
        }
        Ok(in_use)
    }

    pub(super) async fn stores(&self) -> Result<Vec<StoreRecord>, CloudError> {
        Ok(self.cloud.registry.stores(&self.account.id).await?)
    }

    async fn save(&self, store: &StoreRecord) -> Result<(), CloudError> {
        Ok(self.cloud.registry.save_store(&self.account.id, store).await?)
    }

    async fn find(&self, title: &str) -> Result<Option<String>, CloudError> {
        let all = self.api.kv_namespaces().await?;
        Ok(all.into_iter().find(|it| it.title == title).map(|it| it.id))
    }
}
