//! The database as a whole: copying it, and looking at one that no app has open.

use std::path::Path;

use sigil_api::wire::Contents;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{ConnectOptions, Connection};

use super::secrets::KEY_PLACE;
use super::upgrade::applied_migrations;
use super::upkeep::check_pages;
use super::{Registry, Result};

impl Registry {
    /// For reading only. Nothing is made or migrated.
    pub async fn inspect(file: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new().filename(file).pragma("query_only", "on");
        let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await?;
        Ok(Self { writer: pool.clone(), readers: pool, damage: Default::default() })
    }

    /// Reads every page.
    pub async fn check(&self) -> Result<()> {
        applied_migrations(&self.readers).await?;
        check_pages(&self.readers).await
    }

    /// One consistent copy, made on a connection of its own so that no write waits for it.
    pub async fn snapshot(&self, file: &Path) -> Result<()> {
        let options = (*self.readers.connect_options()).clone().pragma("query_only", "off");
        let mut connection = options.connect().await?;
        let copy = sqlx::query("VACUUM INTO ?").bind(file.to_string_lossy().into_owned());
        copy.execute(&mut connection).await?;
        Ok(connection.close().await?)
    }

    /// Without the upstreams and the D1 databases, which are kept elsewhere.
    pub async fn contents(&self) -> Result<Contents> {
        let query = sqlx::query_as(
            "SELECT (SELECT count(*) FROM agents), (SELECT count(*) FROM capabilities),
                    (SELECT count(*) FROM secrets), (SELECT count(*) FROM grants),
                    (SELECT count(*) FROM kv), (SELECT count(*) FROM certificates),
                    (SELECT count(*) FROM capabilities JOIN versions ON capability = name AND version = serving_version
                     WHERE removed_at IS NULL AND manifest ->> 'schedule' IS NOT NULL)",
        );
        let (agents, capabilities, secrets, grants, kv_keys, certificates, schedules) =
            query.fetch_one(&self.readers).await?;
        Ok(Contents {
            agents,
            capabilities,
            secrets,
            grants,
            kv_keys,
            certificates,
            schedules,
            ..Contents::default()
        })
    }

    /// With the record of their key, so that the next secret gets a new one.
    pub async fn forget_secrets(&self) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::query("DELETE FROM secrets").execute(&mut *transaction).await?;
        let place = sqlx::query("DELETE FROM meta WHERE key = ?").bind(KEY_PLACE);
        place.execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
