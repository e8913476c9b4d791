//! The record of what this installation has on Cloudflare.

use sigil_api::wire::BackendKind;
use sigil_core::{AgentName, Timestamp};

use super::{Record, Registry, Result, Role, ScriptKey, set_meta, unreadable};

const IDENTITY: &str = "cloudflare_identity";
const SUBDOMAIN: &str = "workers_subdomain:";
const UNFINISHED_SWITCH: &str = "unfinished_switch";

/// The KV namespace of one agent's store.
#[derive(Clone)]
pub struct StoreRecord {
    pub title: String,
    /// `None` once the agent has been removed.
    pub agent: Option<String>,
    pub name: String,
    pub namespace_id: Option<String>,
}

impl StoreRecord {
    pub fn full_name(&self) -> Option<String> {
        Some(format!("{}/{}", self.agent.as_ref()?, self.name))
    }
}

impl Registry {
    /// The stored identity, which is `fresh` if there was none.
    pub async fn cloudflare_identity(&self, fresh: String) -> Result<String> {
        if let Some(stored) = self.meta(IDENTITY).await? {
            return Ok(stored);
        }
        set_meta(&mut *self.write().await?, IDENTITY, &fresh).await.map(|()| fresh)
    }

    /// From which backend to which, if a switch was begun and has not succeeded.
    pub async fn unfinished_switch(&self) -> Result<Option<(BackendKind, BackendKind)>> {
        let text = self.meta(UNFINISHED_SWITCH).await?;
        text.map_or(Ok(None), |text| serde_json::from_str(&text).map_err(unreadable))
    }

    pub async fn set_unfinished_switch(
        &self,
        switch: Option<(BackendKind, BackendKind)>,
    ) -> Result<()> {
        let text = serde_json::to_string(&switch).map_err(unreadable)?;
        set_meta(&mut *self.write().await?, UNFINISHED_SWITCH, &text).await
    }

    pub async fn subdomain(&self, account: &str) -> Result<Option<String>> {
        self.meta(&format!("{SUBDOMAIN}{account}")).await
    }

    pub async fn save_subdomain(&self, account: &str, label: &str) -> Result<()> {
        set_meta(&mut *self.write().await?, &format!("{SUBDOMAIN}{account}"), label).await
    }

    /// Each with its account.
    pub async fn scripts(&self) -> Result<Vec<(String, ScriptKey, Record)>> {
        type Row = (String, String, String, String, bool, Option<String>, i64, Option<String>);
        let query = sqlx::query_as(
            "SELECT account, role, capability, name, held, build, unsure_until, cron FROM cloudflare_scripts",
        );
        let rows: Vec<Row> = query.fetch_all(&self.readers).await?;
        let read = |(account, role, capability, name, held, build, unsure_until, trigger): Row| {
            let role = Role::ALL
                .into_iter()
                .find(|it| it.name() == role)
                .ok_or_else(|| unreadable(&role))?;
            let capability = (!capability.is_empty()).then(|| capability.parse()).transpose();
            let key = ScriptKey { role, capability: capability.map_err(unreadable)? };
            Ok((
                account,
                key,
                Record { name, held, build, unsure_until: Timestamp(unsure_until), trigger },
            ))
        };
        rows.into_iter().map(read).collect()
    }

    pub async fn save_script(&self, account: &str, key: &ScriptKey, record: &Record) -> Result<()> {
        sqlx::query("INSERT OR REPLACE INTO cloudflare_scripts VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(account)
            .bind(key.role.name())
            .bind(key.subject())
            .bind(&record.name)
            .bind(record.held)
            .bind(&record.build)
            .bind(record.unsure_until.0)
            .bind(&record.trigger)
            .execute(&mut *self.write().await?)
            .await?;
        Ok(())
    }

    pub async fn delete_script(&self, account: &str, key: &ScriptKey) -> Result<()> {
        sqlx::query(
            "DELETE FROM cloudflare_scripts WHERE account = ? AND role = ? AND capability = ?",
        )
        .bind(account)
        .bind(key.role.name())
        .bind(key.subject())
        .execute(&mut *self.write().await?)
        .await?;
        Ok(())
    }

    pub async fn stores(&self, account: &str) -> Result<Vec<StoreRecord>> {
        let query = sqlx::query_as(
            "SELECT title, agent, name, namespace_id FROM cloudflare_stores WHERE account = ? ORDER BY title",
        );
        let rows: Vec<(String, Option<String>, String, Option<String>)> =
            query.bind(account).fetch_all(&self.readers).await?;
        let read =
            |(title, agent, name, namespace_id)| StoreRecord { title, agent, name, namespace_id };
        Ok(rows.into_iter().map(read).collect())
    }

    /// A store whose agent has been removed meanwhile stays removed.
    pub async fn save_store(&self, account: &str, store: &StoreRecord) -> Result<()> {
        sqlx::query(
            "INSERT INTO cloudflare_stores VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (title) DO UPDATE SET namespace_id = excluded.namespace_id",
        )
        .bind(&store.title)
        .bind(account)
        .bind(&store.agent)
        .bind(&store.name)
        .bind(&store.namespace_id)
        .execute(&mut *self.write().await?)
        .await?;
        Ok(())
    }

    pub async fn delete_store(&self, title: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM cloudflare_stores WHERE title = ?");
        query.bind(title).execute(&mut *self.write().await?).await?;
        Ok(())
    }

    pub async fn has_cloudflare_stores(&self, agent: &AgentName) -> Result<bool> {
        let query =
            sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM cloudflare_stores WHERE agent = ?)");
        Ok(query.bind(agent.as_str()).fetch_one(&self.readers).await?)
    }

    /// The stores on this machine that hold anything, as `agent/NAME`.
    pub async fn local_stores(&self) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT DISTINCT agent || '/' || store FROM kv ORDER BY 1");
        Ok(query.fetch_all(&self.readers).await?)
    }
}
