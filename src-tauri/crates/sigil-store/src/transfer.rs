//! Moving a home to another machine, in one encrypted file.
//!
//! An import is unpacked, checked and completed beside the data in use, which it does not touch.
//! Only then is it swapped in, while no console is open.

pub mod archive;
pub mod backups;
pub mod swap;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{Contents, ExportFile};
use sigil_base::config::{self, Config};
use sigil_base::files::{create_private_folder, read_if_present};
use sigil_base::home::Home;
use sigil_base::paths::expand;
use sigil_base::user::UserFolders;
use sigil_core::Timestamp;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::registry::{Registry, RegistryError};
use crate::secrets::{KeyStore, Vault};

pub const EXTENSION: &str = "age";
/// The records, in the home, of the last export and the last import.
pub const EXPORTED: &str = "exported.json";
pub const IMPORTED: &str = "imported.json";
const FILE_PREFIX: &str = "sigil-";
const MOST_LISTED: usize = 10;

#[derive(Default)]
pub struct Transfers {
    /// One at a time, since stretching a passphrase takes 256 MB.
    pub turn: tokio::sync::Mutex<()>,
    /// Cancelled when an import is ready to be swapped in.
    pub staged: CancellationToken,
}

/// In the archive in the clear, and never on disk so.
pub type Secrets = BTreeMap<String, Secret>;

#[derive(Serialize, Deserialize)]
pub struct Secret {
    pub value: String,
    pub updated_at: i64,
}

/// A folder on the home's disk, which goes when it is dropped or else at the next start.
pub fn scratch(home: &Home) -> io::Result<TempDir> {
    let folder = home.path().join(swap::SCRATCH);
    create_private_folder(&folder)?;
    tempfile::tempdir_in(folder)
}

pub fn record<T: DeserializeOwned>(folder: &Path, name: &str) -> Option<T> {
    serde_json::from_slice(&std::fs::read(folder.join(name)).ok()?).ok()
}

/// `stem` and `ending` in `folder`, with a number between them if that is taken.
fn unused_path(folder: &Path, stem: &str, ending: &str) -> PathBuf {
    let plain = folder.join(format!("{stem}{ending}"));
    let numbered = (2..10_000).map(|number| folder.join(format!("{stem}-{number}{ending}")));
    std::iter::once(plain.clone()).chain(numbered).find(|it| !it.exists()).unwrap_or(plain)
}

fn day(time: Timestamp) -> String {
    sigil_base::clock::rfc3339(time).chars().take_while(|c| *c != 'T').collect()
}

/// Makes sure that an unpacked export would start, and brings its database up to this version.
/// Its schedules will go on from the time of the import.
pub async fn check(unpacked: &Home) -> Result<(Config, Contents), String> {
    let text = read_if_present(&unpacked.config_file()).map_err(|error| error.to_string())?;
    let config = match text {
        Some(text) => config::parse(&String::from_utf8_lossy(&text))
            .map_err(|problem| format!("its settings are refused ({problem})"))?,
        None => Config::default(),
    };
    let unusable = |error: RegistryError| format!("its database cannot be opened, as {error}");
    let registry = Registry::open(&unpacked.database_file(), None).await.map_err(unusable)?;
    let read = async {
        registry.check().await?;
        registry.agents().await?;
        registry.capabilities().await?;
        registry.agent_grants().await?;
        registry.placeholder_key().await?;
        registry.statistics().await?;
        registry.audit_entries().await?;
        registry.scripts().await?;
        registry.schedules().await?;
        registry.suspend_schedules().await?;
        registry.contents().await
    };
    let contents = read.await;
    registry.close().await;
    let upstreams = config.upstreams.len() as u64;
    let databases = crate::databases::stored(&unpacked.database_folder()).len() as u64;
    let servers = config.mcp.servers.len() as u64;
    Ok((config, Contents { upstreams, servers, databases, ..contents.map_err(unusable)? }))
}

/// Seals the secrets under a new key of this machine's. The key in use stays, for the backup.
pub async fn reseal(unpacked: &Home, secrets: Secrets, use_keychain: bool) -> ApiResult<()> {
    let registry = Registry::open(&unpacked.database_file(), None).await?;
    let seal = async {
        registry.forget_secrets().await?;
        let keeper = KeyStore::new(unpacked.secret_key_file(), use_keychain);
        let vault = Vault::open(registry.clone(), keeper).await?;
        for (name, Secret { value, updated_at }) in secrets {
            vault.set(&name, &value, Timestamp(updated_at)).await?;
        }
        Ok::<_, ApiError>(())
    };
    let sealed = seal.await;
    registry.close().await;
    sealed
}

pub fn suggested_export(user: &UserFolders, now: Timestamp) -> PathBuf {
    let stem = format!("{FILE_PREFIX}{}", day(now));
    unused_path(export_folder(user), &stem, &format!(".tar.{EXTENSION}"))
}

/// Newest first.
pub fn exports(user: &UserFolders) -> Vec<ExportFile> {
    let describe = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_export = name.starts_with(FILE_PREFIX) && name.ends_with(EXTENSION);
        let metadata = is_export.then(|| entry.metadata().ok()).flatten()?;
        let age = metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        let file = entry.path().display().to_string();
        Some(ExportFile { file, bytes: metadata.len(), at: (Timestamp(0) + age).0 })
    };
    let entries = std::fs::read_dir(export_folder(user)).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries.filter_map(describe).collect();
    found.sort_by_key(|file| std::cmp::Reverse(file.at));
    found.truncate(MOST_LISTED);
    found
}

/// A path as the owner typed it. The app's working folder means nothing to them.
pub fn resolve_path(user: &UserFolders, typed: &str) -> ApiResult<PathBuf> {
    let path = expand(Path::new(typed.trim()), &user.home);
    if !path.is_absolute() {
        let sentence = format!(
            "{:?} is not a full path. Give one such as {}.",
            shorten(typed, 200),
            export_folder(user).join("sigil.tar.age").display()
        );
        return Err(ErrorCode::InvalidRequest.says(sentence).about("file"));
    }
    Ok(path)
}

fn export_folder(user: &UserFolders) -> &Path {
    if user.downloads.is_dir() { &user.downloads } else { &user.home }
}
