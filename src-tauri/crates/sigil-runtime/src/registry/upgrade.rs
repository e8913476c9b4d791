//! Brings an earlier release's database up to this one, after copying it.

use std::fs;
use std::path::Path;

use sqlx::SqlitePool;
use sqlx::migrate::Migrator;

use super::{Registry, RegistryError, Result};
use crate::files::{create_private_folder, draft_in, put_in_place};

static MIGRATIONS: Migrator = sqlx::migrate!();

/// The number of the copy's last migration follows.
const BACKUP_PREFIX: &str = "before-upgrade-";
const BACKUPS_KEPT: usize = 3;

impl Registry {
    pub(super) async fn upgrade(&self, backups: Option<&Path>) -> Result<()> {
        let applied = applied_migrations(&self.writer).await?;
        let is_behind = MIGRATIONS.iter().any(|it| !applied.contains(&it.version));
        if let Some((folder, last)) = backups.zip(applied.last()).filter(|_| is_behind) {
            // A damaged database must be neither migrated, nor copied over a sound backup.
            self.check().await?;
            let copy = self.back_up(folder, *last).await;
            copy.map_err(|cause| RegistryError::NoBackup(cause.into()))?;
        }
        Ok(MIGRATIONS.run(&self.writer).await?)
    }

    async fn back_up(&self, folder: &Path, version: i64) -> Result<()> {
        create_private_folder(folder)?;
        let (draft, file) = (draft_in(folder)?, folder.join(backup_name(version)));
        self.snapshot(draft.path()).await?;
        put_in_place(draft, &file)?;
        tracing::info!("the database is being upgraded; {} is how it was", file.display());

        let earlier = (0..version).rev().map(|version| folder.join(backup_name(version)));
        for old in earlier.filter(|file| file.exists()).skip(BACKUPS_KEPT - 1) {
            fs::remove_file(old)?;
        }
        Ok(())
    }
}

fn backup_name(version: i64) -> String {
    format!("{BACKUP_PREFIX}{version:04}.db")
}

/// In order. It only reads, so that a newer version's database is refused untouched.
pub(super) async fn applied_migrations(database: &SqlitePool) -> Result<Vec<i64>> {
    let has_table = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations')";
    if !sqlx::query_scalar::<_, bool>(has_table).fetch_one(database).await? {
        return Ok(Vec::new());
    }
    let versions = sqlx::query_scalar("SELECT version FROM _sqlx_migrations ORDER BY version");
    let versions: Vec<i64> = versions.fetch_all(database).await?;
    match versions.iter().all(|version| MIGRATIONS.version_exists(*version)) {
        true => Ok(versions),
        false => Err(RegistryError::FromTheFuture),
    }
}
