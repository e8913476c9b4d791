//! How far each schedule has got, and how its runs went.

use sigil_api::wire::Run;
use sigil_base::config::HistoryConfig;
use sigil_core::{CapabilityId, Progress, Timestamp};

use super::{Registry, Result, unreadable};

/// Or a monthly job would have no last run for most of the month.
const RUNS_OF_ANY_AGE: i64 = 3;

pub struct ScheduleRecord {
    pub id: CapabilityId,
    pub progress: Progress,
    pub failures: u32,
}

#[derive(Clone, Copy)]
pub struct RunId(i64);

impl Registry {
    pub async fn schedules(&self) -> Result<Vec<ScheduleRecord>> {
        let query = sqlx::query_as("SELECT capability, progress, failures FROM schedules");
        let read = |(id, progress, failures): (String, String, u32)| {
            let progress = serde_json::from_str(&progress).map_err(unreadable)?;
            Ok(ScheduleRecord { id: id.parse().map_err(unreadable)?, progress, failures })
        };
        query.fetch_all(&self.readers).await?.into_iter().map(read).collect()
    }

    /// In one transaction, so that no run is on record without its due time being spent. Each is
    /// given as it should read if it never ends. One whose capability has gone gets no id.
    pub async fn begin_runs(
        &self,
        schedules: &[ScheduleRecord],
        runs: &[(CapabilityId, Run)],
    ) -> Result<Vec<Option<RunId>>> {
        let mut transaction = self.begin().await?;
        for ScheduleRecord { id, progress, failures } in schedules {
            sqlx::query(
                "INSERT INTO schedules (capability, progress, failures)
                 SELECT name, ?2, ?3 FROM capabilities WHERE name = ?1 AND removed_at IS NULL
                 ON CONFLICT (capability) DO UPDATE SET progress = ?2, failures = ?3",
            )
            .bind(id.as_str())
            .bind(serde_json::to_string(progress).map_err(unreadable)?)
            .bind(failures)
            .execute(&mut *transaction)
            .await?;
        }
        let mut ids = Vec::new();
        for (id, run) in runs {
            let insert = sqlx::query_scalar(
                "INSERT INTO runs (capability, started_at, running, run)
                 SELECT name, ?2, 1, ?3 FROM capabilities WHERE name = ?1 AND removed_at IS NULL
                 RETURNING id",
            );
            let json = serde_json::to_string(run).map_err(unreadable)?;
            let insert = insert.bind(id.as_str()).bind(run.started_at).bind(json);
            ids.push(insert.fetch_optional(&mut *transaction).await?.map(RunId));
        }
        transaction.commit().await?;
        Ok(ids)
    }

    /// Of this capability's runs, the newest `keep` stay.
    pub async fn end_run(
        &self,
        (id, RunId(row)): (&CapabilityId, RunId),
        run: &Run,
        failures: u32,
        keep: u64,
    ) -> Result<()> {
        let mut transaction = self.begin().await?;
        let json = serde_json::to_string(run).map_err(unreadable)?;
        let update = sqlx::query("UPDATE runs SET running = 0, run = ? WHERE id = ?");
        update.bind(json).bind(row).execute(&mut *transaction).await?;
        let count = sqlx::query("UPDATE schedules SET failures = ? WHERE capability = ?");
        count.bind(failures).bind(id.as_str()).execute(&mut *transaction).await?;
        let trim = sqlx::query(
            "DELETE FROM runs WHERE capability = ?1 AND id <=
             (SELECT id FROM runs WHERE capability = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
        );
        trim.bind(id.as_str()).bind(keep as i64).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The newest first. `is_running` leaves out the newest if it has not ended.
    pub async fn runs(&self, id: &CapabilityId, limit: u64, is_running: bool) -> Result<Vec<Run>> {
        let query = sqlx::query_as(
            "SELECT running, run FROM runs WHERE capability = ? ORDER BY id DESC LIMIT ? + 1",
        );
        let rows: Vec<(bool, String)> =
            query.bind(id.as_str()).bind(limit as i64).fetch_all(&self.readers).await?;
        let skipped = usize::from(is_running && rows.first().is_some_and(|(running, _)| *running));
        let rows = rows.iter().skip(skipped).take(limit as usize);
        Ok(rows.filter_map(|(_, json)| serde_json::from_str(json).ok()).collect())
    }

    /// Where room is short, each schedule keeps its newest, so a busy one costs a rare one nothing.
    pub async fn trim_runs(&self, config: &HistoryConfig, now: Timestamp) -> Result<()> {
        let trim = sqlx::query(
            "WITH ranked AS (
                 SELECT id, started_at, octet_length(run) AS bytes,
                        row_number() OVER (PARTITION BY capability ORDER BY id DESC) AS place
                 FROM runs
             ), summed AS (SELECT *, sum(bytes) OVER (ORDER BY place, id DESC) AS total FROM ranked)
             DELETE FROM runs
             WHERE id IN (SELECT id FROM summed WHERE place > ?4 AND started_at < ?1 OR total > ?2 OR place > ?3)",
        );
        let trim = trim.bind((now - config.keep.0).0).bind(config.run_bytes() as i64);
        trim.bind(config.runs.0 as i64)
            .bind(RUNS_OF_ANY_AGE)
            .execute(&mut *self.write().await?)
            .await?;
        Ok(())
    }

    /// For a copy, which cannot know what has run since it was made. Nothing is then made up for.
    pub async fn suspend_schedules(&self) -> Result<()> {
        let query =
            sqlx::query("UPDATE schedules SET progress = json_remove(progress, '$.cursor')");
        query.execute(&mut *self.write().await?).await?;
        Ok(())
    }
}
