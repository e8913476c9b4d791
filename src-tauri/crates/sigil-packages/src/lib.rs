//! Turns a source's imports into one module of npm packages, and the statements that reach into it.
//!
//! The app resolves versions, downloads and checks them. A confined child unpacks and bundles them,
//! since that is where a stranger's bytes are parsed. `docs/developers.md` explains the design.

mod bundler;
#[cfg(feature = "engine")]
mod child;
mod integrity;
mod job;
mod link;
mod lock;
mod npmrc;
mod registry;
mod resolve;
mod specifier;
mod tarballs;

use std::path::PathBuf;
use std::sync::Arc;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::megabytes;
use sigil_api::wire::DeployStep;
use sigil_base::capability::{Bundle, Packages};
use sigil_base::config::PackagesConfig;
use sigil_sandbox::{Import, Imports};
use tokio::sync::Semaphore;

#[cfg(feature = "engine")]
pub use child::run_bundler;
use job::Job;
use link::Linker;
use lock::Lock;
use registry::Registry;
use tarballs::Tarballs;

/// The hidden subcommand that makes the `sigil` program the bundler.
pub const BUNDLER_MODE: &str = "__bundler";

/// Each takes a core or more, and may unpack hundreds of megabytes.
const AT_ONCE: usize = 2;

/// Told the step, and how many of how many packages it has dealt with.
pub type Progress<'a> = &'a (dyn Fn(DeployStep, usize, usize) + Send + Sync);

pub struct Installer {
    /// The `sigil` program.
    program: PathBuf,
    /// The owner's home folder, which may hold an `.npmrc`.
    user_home: PathBuf,
    tarballs: Arc<Tarballs>,
    turns: Semaphore,
}

/// What a source's imports come to.
pub struct Linked {
    pub imports: Imports,
    /// If any is of a package: what the manifest says of them, and their lock.
    pub packages: Option<(Packages, String)>,
}

impl Installer {
    /// `folder` is where downloads are kept.
    pub fn new(program: PathBuf, user_home: PathBuf, folder: PathBuf) -> Self {
        let tarballs = Arc::new(Tarballs::new(folder));
        Self { program, user_home, tarballs, turns: Semaphore::new(AT_ONCE) }
    }

    /// Versions stay as `earlier` has them, wherever the same range is asked for.
    pub async fn link(
        &self,
        imports: &[Import],
        earlier: Option<Bundle>,
        config: &PackagesConfig,
        progress: Progress<'_>,
    ) -> ApiResult<Linked> {
        let linker = Linker::new(imports)?;
        let Some(first) = linker.requests().next() else {
            let imports = Imports { statements: linker.statements(false).into(), bundle: None };
            return Ok(Linked { imports, packages: None });
        };
        if !config.enabled {
            let problem = "the owner has turned packages off (packages.enabled)";
            return Err(placed(ErrorCode::Forbidden.says(problem), first.import));
        }
        let install = self.install(&linker, earlier, config, progress);
        let (lock, code) =
            tokio::time::timeout(config.timeout.0, install).await.map_err(|_| {
                ErrorCode::Timeout.says(format!(
                    "its packages were not ready within {:?} (packages.timeout). Those that were \
                 downloaded are kept, so try again",
                    config.timeout.0
                ))
            })??;
        let text = serde_json::to_string(&lock).map_err(failed)?;
        let packages = Packages { bundle: Bundle::digest(&text, &code), versions: lock.imported() };
        let imports = Imports { statements: linker.statements(true).into(), bundle: Some(code) };
        Ok(Linked { imports, packages: Some((packages, text)) })
    }

    async fn install(
        &self,
        linker: &Linker<'_>,
        earlier: Option<Bundle>,
        config: &PackagesConfig,
        progress: Progress<'_>,
    ) -> ApiResult<(Lock, Arc<str>)> {
        let earlier = earlier.and_then(|it| Some((serde_json::from_str(&it.lock).ok()?, it.code)));
        let (earlier, earlier_code): (Lock, _) =
            earlier.map_or_else(Default::default, |(lock, code)| (lock, Some(code)));
        let _turn = self.turns.acquire().await;

        let registry = Registry::new(config.registry.as_ref(), &self.user_home).await;
        let mut lock = resolve::resolve(linker, &earlier, &registry, config, progress).await?;
        let entry = linker.entry(&lock);
        lock.entry = integrity::sha256_hex(entry.as_bytes());
        if let Some(code) = earlier_code.filter(|_| lock == earlier) {
            return Ok((lock, code));
        }

        let work = self.tarballs.new_work_folder().await?;
        let packages =
            self.tarballs.gather(&lock, &registry, work.path(), config, progress).await?;
        progress(DeployStep::Bundling, packages.len(), packages.len());
        let optional_lines = linker.optional_lines();
        let job =
            Job { packages, entry, optional_lines, unpacked_bytes: config.unpacked_mb.megabytes() };
        let bundled = bundler::run(&self.program, work, &job, config.bundle_mb.megabytes()).await?;
        let code = bundled.map_err(|failure| linker.blame(failure, &lock))?;
        Ok((lock, code.into()))
    }
}

/// Errors from this crate are the part of a sentence that follows a colon.
fn placed(error: ApiError, import: &Import) -> ApiError {
    let Import { line, column, .. } = *import;
    let text = format!("{} (line {line}, column {column})", error.error);
    ApiError { error: text, line: Some(line), column: Some(column), ..error }
}

fn too_large(what: &str, limit: u64, key: &str) -> ApiError {
    ErrorCode::TooLarge.says(format!("{what} over {}, the limit ({key})", megabytes(limit)))
}

fn failed(error: impl std::fmt::Display) -> ApiError {
    ErrorCode::StorageFailed.says(format!("its packages could not be prepared ({error})"))
}
