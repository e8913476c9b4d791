//! The tarballs that have been downloaded, kept by their hashes within a bound.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use futures_util::{StreamExt, TryStreamExt, stream};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::DeployStep;
use sigil_base::config::PackagesConfig;
use sigil_base::files::create_private_folder;
use tempfile::TempDir;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use crate::job::Tarball;
use crate::lock::{Lock, Locked};
use crate::registry::Registry;
use crate::resolve::REQUESTS_AT_ONCE;
use crate::{Progress, failed, integrity, too_large};

pub struct Tarballs {
    kept: PathBuf,
    work: PathBuf,
    /// Set once the work that a crash left has been deleted.
    swept: OnceCell<()>,
}

impl Tarballs {
    pub fn new(folder: PathBuf) -> Self {
        Self { kept: folder.join("tarballs"), work: folder.join("work"), swept: OnceCell::new() }
    }

    pub async fn new_work_folder(&self) -> ApiResult<TempDir> {
        self.swept.get_or_init(async || drop(tokio::fs::remove_dir_all(&self.work).await)).await;
        create_private_folder(&self.kept)
            .and_then(|()| create_private_folder(&self.work))
            .map_err(failed)?;
        tempfile::tempdir_in(&self.work).map_err(failed)
    }

    /// Puts a checked copy of each package's tarball into `work`.
    pub async fn gather(
        self: &Arc<Self>,
        lock: &Lock,
        registry: &Registry,
        work: &Path,
        config: &PackagesConfig,
        progress: Progress<'_>,
    ) -> ApiResult<Vec<Tarball>> {
        let distinct: BTreeMap<_, _> =
            lock.packages.values().map(|it| (file_name(it), it.clone())).collect();
        let (total, limit) = (distinct.len(), config.unpacked_mb.megabytes());
        let (done, bytes) = (&AtomicUsize::new(0), &AtomicU64::new(0));
        progress(DeployStep::Downloading, 0, total);
        let fetch = |(name, package): (String, Locked)| async move {
            let tarball = self.fetch(package, registry, limit).await?;
            if bytes.fetch_add(tarball.len() as u64, Ordering::Relaxed) + tarball.len() as u64
                > limit
            {
                return Err(too_large("its packages are", limit, "packages.unpacked_mb"));
            }
            tokio::fs::write(work.join(name), tarball).await.map_err(failed)?;
            progress(DeployStep::Downloading, done.fetch_add(1, Ordering::Relaxed) + 1, total);
            Ok(())
        };
        let fetched =
            stream::iter(distinct).map(fetch).buffered(REQUESTS_AT_ONCE).try_collect::<()>().await;
        let (kept, most) = (self.kept.clone(), config.cache_mb.megabytes());
        spawn_blocking(move || sigil_sandbox::prune_cache(&kept, most, Duration::MAX)).await?;
        fetched?;

        let tarball = |(path, package): (&String, &Locked)| Tarball {
            file: file_name(package),
            path: path.clone(),
            label: package.label(),
            is_imported: lock
                .imports
                .values()
                .any(|it| path.strip_prefix("node_modules/") == Some(it)),
        };
        Ok(lock.packages.iter().map(tarball).collect())
    }

    /// One that is kept is checked again, so a damaged or half-written file is only a miss.
    async fn fetch(&self, package: Locked, registry: &Registry, limit: u64) -> ApiResult<Vec<u8>> {
        let file = self.kept.join(file_name(&package));
        let (path, hash) = (file.clone(), package.integrity.clone());
        let read = move || {
            let bytes = fs::read(&path).ok().filter(|bytes| integrity::matches(&hash, bytes))?;
            let _ = fs::File::options()
                .append(true)
                .open(path)
                .and_then(|it| it.set_modified(SystemTime::now()));
            Some(bytes)
        };
        if let Some(bytes) = spawn_blocking(read).await? {
            return Ok(bytes);
        }
        let bytes = registry.tarball(&package.name, &package.version, limit).await?;
        let check = move || {
            if !integrity::matches(&package.integrity, &bytes) {
                return Err(ErrorCode::RegistryUnavailable.says(format!(
                    "what the registry sent for {} does not match its integrity hash, so it was \
                     damaged or tampered with",
                    package.label()
                )));
            }
            // Without room to keep it, the deploy can still succeed.
            let _ = fs::write(file, &bytes);
            Ok(bytes)
        };
        spawn_blocking(check).await?
    }
}

fn file_name(package: &Locked) -> String {
    format!("{}.tgz", integrity::sha256_hex(package.integrity.as_bytes()))
}
