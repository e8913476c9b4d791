//! The truth about what exists, in SQLite. No other module holds SQL.
//!
//! Every commit is synced before it returns, so what has been acknowledged survives a power cut.
//! One connection writes, which spares writers from ever meeting SQLite's busy lock.

mod agents;
mod audit;
mod capabilities;
mod cloudflare;
mod copies;
mod kv;
mod secrets;
mod sharing;
mod statistics;
mod usage;
mod vectors;
mod versions;
mod words;

use std::path::Path;

use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{SqliteExecutor, SqlitePool};

use crate::error::{ApiError, ErrorCode};
use crate::files::write_atomically;
pub(crate) use capabilities::NewVersion;
pub(crate) use cloudflare::{PublicationRecord, StoreRecord};
pub(crate) use kv::{KvEntry, KvStore};
pub(crate) use secrets::SealedSecret;
pub(crate) use statistics::Statistics;
pub(crate) use vectors::{TextDigest, VectorFile};
pub(crate) use words::{FIELDS, Term, WordIndex};

#[derive(Clone)]
pub(crate) struct Registry {
    writer: SqlitePool,
    readers: SqlitePool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum RegistryError {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error("a newer version of Sigil Console has written it; install that version again")]
    FromTheFuture,
    #[error(transparent)]
    Migration(MigrateError),
    #[error("it holds a record that cannot be read ({0})")]
    Unreadable(String),
}

type Result<T> = std::result::Result<T, RegistryError>;

impl Registry {
    pub async fn open(file: &Path) -> Result<Self> {
        // SQLite would let every user of the machine read a file that it makes.
        if !file.exists() {
            write_atomically(file, b"").map_err(sqlx::Error::from)?;
        }
        let options = SqliteConnectOptions::new()
            .filename(file)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // On macOS a plain sync stops at the drive's cache.
            .pragma("fullfsync", "on")
            .pragma("journal_size_limit", "16777216");
        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false)
                .idle_timeout(None)
                .max_lifetime(None)
        };
        let writer = pool(1).connect_with(options.clone()).await?;
        sqlx::migrate!().run(&writer).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => RegistryError::FromTheFuture,
            other => RegistryError::Migration(other),
        })?;
        Ok(Self { writer, readers: pool(2).connect_lazy_with(options.pragma("query_only", "on")) })
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    async fn meta(&self, key: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT value FROM meta WHERE key = ?").bind(key);
        Ok(query.fetch_optional(&self.readers).await?)
    }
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

impl From<RegistryError> for ApiError {
    fn from(error: RegistryError) -> Self {
        tracing::error!(%error, "the database failed");
        ErrorCode::StorageFailed.says(format!(
            "The database failed, and nothing was changed: {error}. Check the disk that holds SIGIL_HOME."
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_database_from_a_newer_version_is_refused_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("sigil.db");
        let registry = Registry::open(&file).await.unwrap();
        let later = "INSERT INTO _sqlx_migrations VALUES (9999, 'later', 0, TRUE, x'', 0)";
        sqlx::query(later).execute(&registry.writer).await.unwrap();
        registry.close().await;

        let before = std::fs::read(&file).unwrap();
        assert!(matches!(Registry::open(&file).await, Err(RegistryError::FromTheFuture)));
        assert_eq!(std::fs::read(&file).unwrap(), before);
    }
}
