use std::sync::Arc;

use futures_util::TryStreamExt;
use parking_lot::Mutex;
use sigil_base::capability::{Capability, Code, Hook, Pending, Usage, Version};
use sigil_core::{AgentName, CapabilityId, Heat, Timestamp};
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

use super::versions::{self, read_version};
use super::{Registry, Result, grants, unreadable};

pub struct NewVersion<'a> {
    pub version: &'a Version,
    pub source: &'a str,
    pub code: &'a Code,
    /// That of its packages.
    pub lock: Option<&'a str>,
    pub deployed_by: &'a AgentName,
    /// How many of the newest to keep.
    pub keep_last: usize,
    /// Older ones that are still in use.
    pub keep_also: Vec<u32>,
}

pub struct Trashed {
    pub id: CapabilityId,
    pub version: u32,
    pub removed_at: Timestamp,
}

impl Registry {
    /// All that are not in the trash.
    pub async fn capabilities(&self) -> Result<Vec<Capability>> {
        // One row for each version that serves or waits.
        let rows = sqlx::query(
            "SELECT c.created_at AS first_created_at, serving_version, pending_version, refused,
                    expires_at, last_access, access_count, heat, heat_as_of, first_version,
                    paused, hook_hash, hook_created_at, capability, version, v.created_at, digest, same_code_as, manifest
             FROM capabilities c
             JOIN versions v ON capability = name AND version IN (serving_version, pending_version)
             WHERE removed_at IS NULL ORDER BY name",
        );
        // Held all at once, the rows would take twice the memory of what is made of them.
        let mut rows = rows.fetch(&self.readers);
        let mut capabilities: Vec<Capability> = Vec::new();
        while let Some(row) = rows.try_next().await? {
            let version = Arc::new(read_version(&row)?);
            let mut capability = match capabilities.pop_if(|last| last.id == version.id) {
                Some(same) => same,
                None => read_capability(&row, version.id.clone())?,
            };
            if row.try_get::<Option<u32>, _>("serving_version")? == Some(version.number) {
                capability.serving = Some(version.clone());
            }
            if row.try_get::<Option<u32>, _>("pending_version")? == Some(version.number) {
                capability.pending = Some(Pending { version, refused: row.try_get("refused")? });
            }
            capabilities.push(capability);
        }
        drop(rows);
        for (id, resource, grant) in self.capability_grants().await? {
            if let Ok(place) = capabilities.binary_search_by_key(&id.as_str(), |it| it.id.as_str())
            {
                capabilities[place].grants.insert(resource, grant);
            }
        }
        Ok(capabilities)
    }

    /// Stores them all or none. One that was in the trash comes out.
    pub async fn save_capabilities(
        &self,
        capabilities: &[Capability],
        new: Option<NewVersion<'_>>,
    ) -> Result<()> {
        let mut transaction = self.begin().await?;
        for capability in capabilities {
            write_capability(&mut transaction, capability).await?;
        }
        if let Some(new) = new {
            versions::insert(&mut transaction, new).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Its grants, its hook and its history end here, so that whatever takes the name next has to ask again.
    pub async fn move_to_trash(&self, capability: &Capability, now: Timestamp) -> Result<()> {
        let id = &capability.id;
        let mut transaction = self.begin().await?;
        // For its usage, which the background save may not have reached.
        write_capability(&mut transaction, capability).await?;
        let trash = sqlx::query(
            "UPDATE capabilities SET removed_at = ?, hook_hash = NULL, hook_created_at = NULL WHERE name = ?",
        );
        trash.bind(now.0).bind(id.as_str()).execute(&mut *transaction).await?;
        grants::delete(&mut transaction, id).await?;
        for statement in [
            "DELETE FROM schedules WHERE capability = ?",
            "DELETE FROM runs WHERE capability = ?",
            "DELETE FROM logs WHERE capability = ?",
        ] {
            sqlx::query(statement).bind(id.as_str()).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Those removed after `since`, the latest first.
    pub async fn trash(&self, since: Timestamp) -> Result<Vec<Trashed>> {
        let query = sqlx::query_as(
            "SELECT name, coalesce(serving_version, pending_version), removed_at FROM capabilities
             WHERE removed_at > ? ORDER BY removed_at DESC",
        );
        let rows: Vec<(String, u32, i64)> = query.bind(since.0).fetch_all(&self.readers).await?;
        let read = |(id, version, removed_at): (String, u32, i64)| {
            Ok(Trashed {
                id: id.parse().map_err(unreadable)?,
                version,
                removed_at: Timestamp(removed_at),
            })
        };
        rows.into_iter().map(read).collect()
    }

    /// Its age and usage, with no version and no expiry.
    pub async fn trashed_capability(&self, id: &CapabilityId) -> Result<Option<Capability>> {
        let query = sqlx::query(
            "SELECT created_at AS first_created_at, NULL AS expires_at, last_access, access_count,
                    heat, heat_as_of, first_version, paused, hook_hash, hook_created_at
             FROM capabilities WHERE name = ? AND removed_at IS NOT NULL",
        );
        let row = query.bind(id.as_str()).fetch_optional(&self.readers).await?;
        row.map(|row| read_capability(&row, id.clone())).transpose()
    }

    pub async fn empty_trash(&self, removed_by: Timestamp) -> Result<()> {
        let query = sqlx::query("DELETE FROM capabilities WHERE removed_at <= ?");
        query.bind(removed_by.0).execute(&mut *self.write().await?).await?;
        Ok(())
    }

    /// With all its versions.
    pub async fn delete_capability(&self, id: &CapabilityId) -> Result<()> {
        let query = sqlx::query("DELETE FROM capabilities WHERE name = ?");
        query.bind(id.as_str()).execute(&mut *self.write().await?).await?;
        Ok(())
    }
}

fn read_capability(row: &SqliteRow, id: CapabilityId) -> Result<Capability> {
    let usage = Usage {
        last_access: Timestamp(row.try_get("last_access")?),
        access_count: row.try_get("access_count")?,
        heat: Heat { value: row.try_get("heat")?, as_of: Timestamp(row.try_get("heat_as_of")?) },
        unsaved: false,
    };
    let hook = match row.try_get::<Option<&[u8]>, _>("hook_hash")? {
        Some(hash) => Some(Box::new(Hook {
            key_hash: hash.try_into().map_err(unreadable)?,
            created_at: Timestamp(row.try_get("hook_created_at")?),
        })),
        None => None,
    };
    Ok(Capability {
        is_paused: row.try_get("paused")?,
        hook,
        expires_at: row.try_get::<Option<i64>, _>("expires_at")?.map(Timestamp),
        usage: Arc::new(Mutex::new(usage)),
        ..Capability::new(
            id,
            row.try_get("first_version")?,
            Timestamp(row.try_get("first_created_at")?),
        )
    })
}

pub(super) async fn write_capability(
    connection: &mut SqliteConnection,
    capability: &Capability,
) -> Result<()> {
    let usage = *capability.usage.lock();
    // Not REPLACE, which would delete the versions along with the row.
    sqlx::query(
        "INSERT INTO capabilities VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
         ON CONFLICT (name) DO UPDATE SET
             created_at = ?2, serving_version = ?3, pending_version = ?4, refused = ?5, expires_at = ?6,
             removed_at = NULL, last_access = ?7, access_count = ?8, heat = ?9, heat_as_of = ?10,
             first_version = ?11, paused = ?12, hook_hash = ?13, hook_created_at = ?14",
    )
    .bind(capability.id.as_str())
    .bind(capability.created_at.0)
    .bind(capability.serving.as_ref().map(|version| version.number))
    .bind(capability.pending.as_ref().map(|pending| pending.version.number))
    .bind(capability.pending.as_ref().is_some_and(|pending| pending.refused))
    .bind(capability.expires_at.map(|end| end.0))
    .bind(usage.last_access.0)
    .bind(usage.access_count as i64)
    .bind(usage.heat.value)
    .bind(usage.heat.as_of.0)
    .bind(capability.first_version)
    .bind(capability.is_paused)
    .bind(capability.hook.as_ref().map(|hook| hook.key_hash.as_slice()))
    .bind(capability.hook.as_ref().map(|hook| hook.created_at.0))
    .execute(&mut *connection)
    .await?;

    grants::replace(connection, capability).await
}
