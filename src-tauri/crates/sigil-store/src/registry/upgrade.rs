//! Brings an earlier release's database up to this one, after copying it.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use sigil_base::files::{create_private_folder, draft_in, put_in_place};
use sqlx::SqlSafeStr;
use sqlx::SqlitePool;
use sqlx::migrate::Migrator;
use sqlx::migrate::{Migration, MigrationType};

use super::{Registry, RegistryError, Result};

/// `sqlx::migrate!` would find the files itself, at the price of building SQLite and sqlx twice.
macro_rules! migrations {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../migrations/", $name, ".sql")))),*]
    };
}

/// Each one's number is its position, from 1.
const FILES: &[(&str, &str)] = &migrations![
    "0001_initial",
    "0002_cloudflare",
    "0003_audit",
    "0004_certificates",
    "0005_typescript",
    "0006_approvals",
    "0007_model_lists",
    "0008_holds",
    "0009_audit_subjects",
    "0010_spending",
    "0011_stored_responses",
    "0012_packages",
    "0013_schedules",
    "0014_servers",
];

static MIGRATIONS: LazyLock<Migrator> = LazyLock::new(|| {
    let migrations = (1..).zip(FILES).map(|(version, (name, sql))| {
        let description = name.split('_').skip(1).collect::<Vec<_>>().join(" ").into();
        Migration::new(version, description, MigrationType::Simple, sql.into_sql_str(), false)
    });
    Migrator::with_migrations(migrations.collect())
});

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
        let draft = draft_in(folder)?;
        let file = folder.join(backup_name(version));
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

#[cfg(test)]
mod tests {
    use serde_json::json;
    use sigil_api::wire::{AuditEntry, AuditSubject, Rule};
    use sqlx::{Connection, SqliteConnection};

    use super::*;

    #[tokio::test]
    async fn earlier_audit_entries_get_their_subjects() {
        let alice = |caller: Option<&str>| AuditSubject::Capability {
            name: "alice--a".into(),
            caller: caller.map(Into::into),
        };
        let cases = [
            (Rule::UpstreamBreaker, "gpu", Some(AuditSubject::upstream("gpu"))),
            (Rule::HealthProbes, "gpu--1", Some(AuditSubject::upstream("gpu--1"))),
            (Rule::Cache, "pool a--b", Some(AuditSubject::pool("a--b"))),
            (Rule::Fallback, "alice--a", Some(alice(None))),
            (Rule::CapabilityBreaker, "alice--a for bob", Some(alice(Some("bob")))),
            (Rule::Flood, "10.0.0.1", None),
        ];
        let mut database = SqliteConnection::connect("sqlite::memory:").await.unwrap();
        sqlx::raw_sql(FILES[2].1).execute(&mut database).await.unwrap();
        for (rule, target, _) in &cases {
            let entry = json!({ "id": 1, "at": 0, "layer": rule.layer(), "rule": rule, "target": target, "message": "", "count": 1 });
            let insert =
                sqlx::query("INSERT INTO audit (entry) VALUES (?)").bind(entry.to_string());
            insert.execute(&mut database).await.unwrap();
        }
        sqlx::raw_sql(FILES[8].1).execute(&mut database).await.unwrap();

        let rows = sqlx::query_scalar::<_, String>("SELECT entry FROM audit ORDER BY id");
        let rows = rows.fetch_all(&mut database).await.unwrap();
        let subjects =
            rows.iter().map(|row| serde_json::from_str::<AuditEntry>(row).unwrap().subject);
        assert_eq!(subjects.collect::<Vec<_>>(), cases.map(|(.., subject)| subject));
    }

    #[tokio::test]
    async fn the_list_of_migrations_is_what_sqlx_finds_in_their_folder() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("migrations");
        let facts = |migrator: &Migrator| -> Vec<_> {
            migrator
                .iter()
                .map(|it| (it.version, it.description.clone(), it.checksum.clone(), it.no_tx))
                .collect()
        };
        assert_eq!(facts(&MIGRATIONS), facts(&Migrator::new(folder).await.unwrap()));
    }
}
