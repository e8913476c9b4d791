//! The copies of logs, failed calls, totals and charts. What cannot be read of them is left out.

use futures_util::TryStreamExt;
use sigil_api::wire::LogEntry;
use sigil_base::history::{SavedBucket, SavedCall, SavedTraffic};
use sigil_core::CapabilityId;

use super::{Registry, Result, set_meta, unreadable};
use crate::capability_log::LogChange;

const TOTALS: &str = "totals";

impl Registry {
    /// Oldest first.
    pub async fn read_logs(&self, mut take: impl FnMut(CapabilityId, LogEntry)) -> Result<()> {
        let query =
            sqlx::query_as::<_, (String, String)>("SELECT capability, entry FROM logs ORDER BY id");
        let mut rows = query.fetch(&self.readers);
        while let Some((id, entry)) = rows.try_next().await? {
            if let (Ok(id), Ok(entry)) = (id.try_into(), serde_json::from_str(&entry)) {
                take(id, entry);
            }
        }
        Ok(())
    }

    /// One transaction for each few logs, so that no other write waits long.
    pub async fn save_logs(&self, changes: &[LogChange]) -> Result<()> {
        const ENTRIES_AT_ONCE: usize = 2000;
        let mut changes = changes.iter().peekable();
        while changes.peek().is_some() {
            let (mut transaction, mut entries) = (self.begin().await?, 0);
            while let Some(change) = changes.next_if(|_| entries < ENTRIES_AT_ONCE) {
                entries += 1 + change.added.len();
                let trim = sqlx::query("DELETE FROM logs WHERE capability = ? AND id < ?");
                let trim = trim.bind(change.id.as_str()).bind(change.oldest_kept as i64);
                trim.execute(&mut *transaction).await?;
                sqlx::query(
                    "INSERT OR REPLACE INTO logs SELECT value ->> 'id', ?2, value FROM json_each(?1)
                     WHERE ?3 OR EXISTS (SELECT 1 FROM capabilities WHERE name = ?2 AND removed_at IS NULL)",
                )
                .bind(serde_json::to_string(&change.added).map_err(unreadable)?)
                .bind(change.id.as_str())
                .bind(change.id.server_name().is_some())
                .execute(&mut *transaction)
                .await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    pub async fn traffic(&self) -> Result<SavedTraffic> {
        let calls = sqlx::query_as("SELECT id, category, call FROM failed_calls ORDER BY id");
        let calls = calls.fetch_all(&self.readers).await?.into_iter();
        let buckets = sqlx::query_as("SELECT step_ms, place, bucket FROM chart_buckets");
        let buckets = buckets.fetch_all(&self.readers).await?.into_iter();
        Ok(SavedTraffic {
            totals: self.meta(TOTALS).await?.unwrap_or_default(),
            calls: calls.map(|(id, category, json)| SavedCall { id, category, json }).collect(),
            oldest_kept: Vec::new(),
            buckets: buckets
                .map(|(step_ms, place, json)| SavedBucket { step_ms, place, json })
                .collect(),
        })
    }

    /// Each category of calls keeps the newest that fit in its share of `call_bytes`.
    pub async fn save_traffic(&self, traffic: &SavedTraffic, call_bytes: u64) -> Result<()> {
        let mut transaction = self.begin().await?;
        set_meta(&mut *transaction, TOTALS, &traffic.totals).await?;
        for SavedBucket { step_ms, place, json } in &traffic.buckets {
            let put = sqlx::query("INSERT OR REPLACE INTO chart_buckets VALUES (?, ?, ?)");
            put.bind(step_ms).bind(place).bind(json).execute(&mut *transaction).await?;
        }
        for SavedCall { id, category, json } in &traffic.calls {
            let put = sqlx::query("INSERT OR REPLACE INTO failed_calls VALUES (?, ?, ?)");
            put.bind(*id as i64).bind(category).bind(json).execute(&mut *transaction).await?;
        }
        for (category, oldest) in &traffic.oldest_kept {
            let trim = sqlx::query(
                "DELETE FROM failed_calls WHERE id IN (
                     SELECT id FROM (
                         SELECT id, sum(octet_length(call)) OVER (ORDER BY id DESC) AS total
                         FROM failed_calls WHERE category = ?
                     ) WHERE id < ? OR total > ?
                 )",
            );
            let share = call_bytes / traffic.oldest_kept.len() as u64;
            let trim = trim.bind(category).bind(*oldest as i64).bind(share as i64);
            trim.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
