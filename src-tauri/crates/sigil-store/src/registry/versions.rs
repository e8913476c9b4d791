use std::sync::Arc;

use sigil_api::json::parse_trusted;
use sigil_base::capability::{Bundle, Code, Manifest, Version};
use sigil_core::{CapabilityId, Timestamp};
use sigil_sandbox::Imports;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

use super::{NewVersion, Registry, Result, unreadable};

pub struct VersionRecord {
    pub version: Version,
    pub deployed_by: String,
    pub source_bytes: u64,
}

impl Registry {
    pub async fn version(&self, id: &CapabilityId, number: u32) -> Result<Option<Version>> {
        let query = sqlx::query(
            "SELECT capability, version, created_at, digest, same_code_as, manifest FROM versions
             WHERE capability = ? AND version = ?",
        );
        let row = query.bind(id.as_str()).bind(number).fetch_optional(&self.readers).await?;
        row.as_ref().map(read_version).transpose()
    }

    /// The newest first.
    pub async fn versions(&self, id: &CapabilityId) -> Result<Vec<VersionRecord>> {
        let query = sqlx::query(
            "SELECT capability, version, created_at, digest, same_code_as, manifest, deployed_by,
                    octet_length(source) AS source_bytes
             FROM versions WHERE capability = ? ORDER BY version DESC",
        );
        let read = |row: &SqliteRow| {
            Ok(VersionRecord {
                version: read_version(row)?,
                deployed_by: row.try_get("deployed_by")?,
                source_bytes: row.try_get("source_bytes")?,
            })
        };
        query.bind(id.as_str()).fetch_all(&self.readers).await?.iter().map(read).collect()
    }

    pub async fn source(&self, version: &Version) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "SELECT source FROM versions WHERE capability = ? AND version = ? AND digest = ?",
        );
        let query = query.bind(version.id.as_str()).bind(version.number).bind(&version.digest);
        Ok(query.fetch_optional(&self.readers).await?)
    }

    pub async fn code(&self, version: &Version) -> Result<Option<Code>> {
        let query = sqlx::query(
            "SELECT coalesce(javascript, source), imports, code
             FROM versions LEFT JOIN bundles ON bundle = bundles.digest
             WHERE capability = ? AND version = ? AND versions.digest = ?",
        );
        let query = query.bind(version.id.as_str()).bind(version.number).bind(&version.digest);
        let Some(row) = query.fetch_optional(&self.readers).await? else { return Ok(None) };
        let text = |column| row.try_get::<Option<&str>, usize>(column).map(|it| it.map(Arc::from));
        let bundle = text(2)?;
        let imports = text(1)?.map(|statements| Imports { statements, bundle });
        Ok(text(0)?.map(|javascript| Code { javascript, imports }))
    }

    pub async fn bundle(&self, manifest: &Manifest) -> Result<Option<Bundle>> {
        let Some(packages) = &manifest.packages else { return Ok(None) };
        let query = sqlx::query_as("SELECT lock, code FROM bundles WHERE digest = ?");
        let row: Option<(String, String)> =
            query.bind(&packages.bundle).fetch_optional(&self.readers).await?;
        Ok(row.map(|(lock, code)| Bundle { lock, code: code.into() }))
    }

    /// What the latest version with this digest has recorded, for one that goes back to it.
    pub async fn same_code_as(&self, id: &CapabilityId, digest: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "SELECT same_code_as FROM versions WHERE capability = ? AND digest = ? ORDER BY version DESC",
        );
        Ok(query.bind(id.as_str()).bind(digest).fetch_optional(&self.readers).await?.flatten())
    }

    /// Numbers go on from where they were when a name comes back from the trash.
    pub async fn next_version_number(&self, id: &CapabilityId) -> Result<u32> {
        let query = sqlx::query_scalar(
            "SELECT coalesce(max(version), 0) + 1 FROM versions WHERE capability = ?",
        );
        Ok(query.bind(id.as_str()).fetch_one(&self.writer).await?)
    }
}

pub(super) fn read_version(row: &SqliteRow) -> Result<Version> {
    let mut version = Version::new(
        row.try_get::<&str, _>("capability")?.parse().map_err(unreadable)?,
        row.try_get("version")?,
        row.try_get("digest")?,
        Timestamp(row.try_get("created_at")?),
        parse_trusted(row.try_get("manifest")?).map_err(unreadable)?,
    );
    version.same_code_as = row.try_get::<Option<&str>, _>("same_code_as")?.map(Into::into);
    Ok(version)
}

pub(super) async fn insert(connection: &mut SqliteConnection, new: NewVersion<'_>) -> Result<()> {
    let version = new.version;
    let imports = new.code.imports.as_ref();
    let bundle = version.manifest.packages.as_ref().map(|packages| &packages.bundle);
    if let Some(digest) = bundle {
        sqlx::query("INSERT INTO bundles VALUES (?, ?, ?) ON CONFLICT DO NOTHING")
            .bind(digest)
            .bind(new.lock)
            .bind(imports.and_then(|imports| imports.bundle.as_deref()))
            .execute(&mut *connection)
            .await?;
    }
    sqlx::query("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .bind(version.id.as_str())
        .bind(version.number)
        .bind(version.created_at.0)
        .bind(new.deployed_by.as_str())
        .bind(&version.digest)
        .bind(serde_json::to_string(&version.manifest).map_err(unreadable)?)
        .bind(new.source)
        .bind(Some(&*new.code.javascript).filter(|it| *it != new.source))
        .bind(version.same_code_as.as_deref())
        .bind(imports.map(|imports| &*imports.statements))
        .bind(bundle)
        .execute(&mut *connection)
        .await?;
    // Changes of labels must not push out the only copy of some code.
    sqlx::query(
        "DELETE FROM versions WHERE capability = ?1 AND version <= ?2
         AND version NOT IN (SELECT max(version) AS last FROM versions WHERE capability = ?1
                             GROUP BY coalesce(same_code_as, digest) ORDER BY last DESC LIMIT ?4)
         AND version NOT IN (SELECT value FROM json_each(?3))
         AND version NOT IN (SELECT version FROM published_versions WHERE capability = ?1)",
    )
    .bind(version.id.as_str())
    .bind(i64::from(version.number) - new.keep_last as i64)
    .bind(serde_json::to_string(&new.keep_also).map_err(unreadable)?)
    .bind(new.keep_last as i64)
    .execute(connection)
    .await?;
    Ok(())
}
