//! The truth about what exists, in SQLite. No other module holds SQL of ours.
//!
//! Every commit is synced before it returns, so what has been acknowledged survives a power cut.
//! One connection writes, which spares writers from ever meeting SQLite's busy lock.

mod agents;
mod audit;
mod capabilities;
mod cloudflare;
mod copies;
mod failure;
mod grants;
mod history;
mod holds;
mod inbox;
mod kv;
mod kv_writes;
mod model_lists;
mod publications;
mod runs;
mod scripts;
mod secrets;
mod servers;
mod sharing;
mod statistics;
mod stored_responses;
mod upgrade;
mod upkeep;
mod usage;
mod vectors;
mod versions;
mod words;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use sigil_base::files::write_atomically;
use sqlx::pool::PoolConnection;
use sqlx::sqlite::{
    SqliteAutoVacuum, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous,
};
use sqlx::{ConnectOptions, Connection, Sqlite, SqliteExecutor, SqlitePool, Transaction};

pub use capabilities::NewVersion;
pub use cloudflare::StoreRecord;
pub use failure::RegistryError;
pub use grants::AgentGrantChange;
pub use kv::KvStore;
pub(crate) use kv_writes::{KvEntry, KvOutcome, KvWrite};
pub use model_lists::ModelListRecord;
pub use publications::PublicationRecord;
pub use runs::{RunId, ScheduleRecord};
pub use scripts::{Record, Role, ScriptKey};
pub(crate) use secrets::EncryptedSecret;
pub use servers::{ToolCaller, ToolGrantRecord};
pub use sharing::Certificate;
pub use statistics::Statistics;
pub use stored_responses::ResponseRecord;
pub use usage::{DAY_MILLIS, Tally, UsageRecord};
pub use vectors::{TextDigest, VectorFile};
pub use words::{FIELDS, Term, WordIndex};

#[derive(Clone)]
pub struct Registry {
    writer: SqlitePool,
    readers: SqlitePool,
    /// What is wrong with the file. Once that is known, nothing more is written to it.
    damage: Arc<OnceLock<String>>,
}

type Result<T> = std::result::Result<T, RegistryError>;

impl Registry {
    /// One from an earlier release is first copied to `backups`.
    pub async fn open(file: &Path, backups: Option<&Path>) -> Result<Self> {
        let is_empty = |file: &Path| match file.metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(true),
            metadata => metadata.map(|it| it.len() == 0),
        };
        let is_new = is_empty(file)?;
        if is_new {
            // SQLite would delete it, with the latest changes to a file that was moved or lost.
            if !is_empty(&file.with_extension("db-wal"))? {
                let what = "it is empty or gone, but sigil.db-wal is not";
                return Err(RegistryError::Damaged(what.into()));
            }
            // SQLite would let every user of the machine read a file that it makes.
            write_atomically(file, b"")?;
        }
        let options = SqliteConnectOptions::new()
            .filename(file)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // On macOS a plain sync stops at the drive's cache.
            .pragma("fullfsync", "on")
            // In KB, for each connection. The system caches the file too.
            .pragma("cache_size", "-512")
            .pragma("journal_size_limit", "16777216");
        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false)
                .idle_timeout(None)
                .max_lifetime(None)
        };
        let readers = pool(2).connect_lazy_with(options.clone().pragma("query_only", "on"));
        // It can be chosen only before the first table, and choosing it again would be a write.
        let options =
            if is_new { options.auto_vacuum(SqliteAutoVacuum::Incremental) } else { options };
        let writer = once_readable(file, pool(1).connect_with(options)).await?;
        let registry = Self { writer, readers, damage: Arc::default() };
        if let Err(error) = registry.upgrade(backups).await {
            registry.close().await;
            return Err(error);
        }
        Ok(registry)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    async fn write(&self) -> Result<PoolConnection<Sqlite>> {
        self.unless_damaged(self.writer.acquire().await?)
    }

    async fn begin(&self) -> Result<Transaction<'static, Sqlite>> {
        self.unless_damaged(self.writer.begin().await?)
    }

    /// With the writer in hand, since [`Registry::check_integrity`] holds it until it has its verdict.
    fn unless_damaged<T>(&self, writer: T) -> Result<T> {
        self.damage.get().map_or(Ok(writer), |what| Err(RegistryError::Damaged(what.clone())))
    }

    async fn meta(&self, key: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT value FROM meta WHERE key = ?").bind(key);
        Ok(query.fetch_optional(&self.readers).await?)
    }
}

/// Runs `connect` only if the schema can be read. When a connection's pragmas fail, sqlx closes it
/// in the background, and a start that is refused may exit first and leave SQLite's files behind.
async fn once_readable(
    file: &Path,
    connect: impl Future<Output = sqlx::Result<SqlitePool>>,
) -> Result<SqlitePool> {
    let mut probe = SqliteConnectOptions::new().filename(file).connect().await?;
    let pool = match sqlx::query("SELECT count(*) FROM sqlite_schema").execute(&mut probe).await {
        Ok(_) => connect.await,
        Err(error) => Err(error),
    };
    // Only now, since the last connection to close writes the log into a file not yet vetted.
    probe.close().await?;
    Ok(pool?)
}

async fn set_meta(executor: impl SqliteExecutor<'_>, key: &str, value: &str) -> Result<()> {
    sqlx::query("INSERT OR REPLACE INTO meta VALUES (?, ?)")
        .bind(key)
        .bind(value)
        .execute(executor)
        .await?;
    Ok(())
}

fn unreadable(error: impl std::fmt::Display) -> RegistryError {
    RegistryError::Unreadable(error.to_string())
}
