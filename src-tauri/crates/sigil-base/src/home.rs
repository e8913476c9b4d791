//! The folder that holds one installation's state.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sigil_api::text::decode_text;
use sigil_core::AgentName;

use crate::access::new_token;
use crate::files::{create_private_folder, read_if_present, remove_drafts, write_atomically};
use crate::http_client::client_builder;
use crate::instance::{Instance, PortHolder};
use crate::paths::real;

const PERMITS: &str = "permits";
const PERMIT_LENGTH: usize = 40;
/// How long a start waits for a lock whose holder does not answer as the app.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
const LOCK_POLL: Duration = Duration::from_millis(25);

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

/// Keeps other instances out of a home. The OS lets go of it when the process dies.
#[derive(Debug)]
pub struct HomeLock {
    file: File,
}

impl Drop for HomeLock {
    /// Closing is not enough: a child that is just being started holds a copy of the descriptor.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

/// Each is a sentence for the owner.
#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error(
        "This user has no data folder. Set SIGIL_HOME to the folder that should hold the app's state."
    )]
    NoFolder,
    #[error("{} cannot be used: {source}. Check its permissions and the disk, or set SIGIL_HOME.", home.display())]
    Unusable { home: PathBuf, source: io::Error },
    #[error(
        "Sigil Console is already running for {}. Use that one (`sigil open` shows it), or set \
         SIGIL_HOME for a second.",
        home.display()
    )]
    AlreadyRunning { home: PathBuf },
}

impl Home {
    pub const USUAL_NAME: &str = "sigil-console";

    /// `SIGIL_HOME`, or the OS's per-user data folder.
    pub fn locate() -> Result<Self, HomeError> {
        let chosen = std::env::var_os("SIGIL_HOME").filter(|path| !path.is_empty());
        chosen.map(Self::at).or_else(Self::usual).ok_or(HomeError::NoFolder)
    }

    /// The one that a program finds with no `SIGIL_HOME`.
    pub fn usual() -> Option<Self> {
        Some(Self::at(directories::BaseDirs::new()?.data_local_dir().join(Self::USUAL_NAME)))
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self(std::path::absolute(&path).unwrap_or(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// `None` until the app has run once.
    pub fn owner_token(&self) -> io::Result<Option<String>> {
        read_token(&self.owner_token_file())
    }

    /// `None` unless a client has been connected as this agent.
    pub fn agent_token(&self, agent: &AgentName) -> io::Result<Option<String>> {
        read_token(&self.agent_token_file(agent))
    }

    pub fn agent_token_file(&self, agent: &AgentName) -> PathBuf {
        self.0.join("agents").join(format!("{agent}.token"))
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.yaml")
    }

    /// Where our own files really are. The home and `config.yaml` may each be a link to another place.
    pub fn real_places(&self) -> [PathBuf; 2] {
        [real(self.path()), real(&self.config_file())]
    }

    pub fn last_good_config_file(&self) -> PathBuf {
        self.0.join("config.last-good.yaml")
    }

    pub fn database_file(&self) -> PathBuf {
        self.0.join("sigil.db")
    }

    pub fn vector_file(&self) -> PathBuf {
        self.0.join("search.db")
    }

    pub fn instance_file(&self) -> PathBuf {
        self.0.join("instance.json")
    }

    pub fn secret_key_file(&self) -> PathBuf {
        self.0.join("secrets.key")
    }

    pub fn sharing_key_file(&self) -> PathBuf {
        self.0.join("sharing.key")
    }

    pub fn schema_folder(&self) -> PathBuf {
        self.0.join("schemas")
    }

    pub fn database_folder(&self) -> PathBuf {
        self.0.join("databases")
    }

    pub fn bytecode_folder(&self) -> PathBuf {
        self.0.join("bytecode")
    }

    pub fn package_folder(&self) -> PathBuf {
        self.0.join("packages")
    }

    /// A file, and its name, which shows the app that a request's sender could edit `config.yaml` too.
    pub fn issue_permit(&self) -> io::Result<(tempfile::TempPath, String)> {
        let folder = self.path().join(PERMITS);
        create_private_folder(&folder)?;
        let file =
            tempfile::Builder::new().prefix("").rand_bytes(PERMIT_LENGTH).tempfile_in(folder)?;
        let name = file.path().file_name().unwrap_or_default().display().to_string();
        Ok((file.into_temp_path(), name))
    }

    /// Whether there was such a permit. It works once.
    pub fn redeem_permit(&self, name: &str) -> bool {
        name.len() == PERMIT_LENGTH
            && name.bytes().all(|b| b.is_ascii_alphanumeric())
            && std::fs::remove_file(self.path().join(PERMITS).join(name)).is_ok()
    }

    pub fn backup_folder(&self) -> PathBuf {
        self.0.join("backups")
    }

    pub fn log_folder(&self) -> PathBuf {
        self.0.join("logs")
    }

    pub fn create(&self) -> io::Result<()> {
        create_private_folder(&self.0)
    }

    pub fn lock(&self) -> Result<HomeLock, HomeError> {
        let open =
            || File::options().create(true).write(true).truncate(false).open(self.0.join("lock"));
        let file = self.create().and_then(|()| open()).map_err(|error| self.unusable(error))?;
        match file.try_lock() {
            Ok(()) => Ok(HomeLock { file }),
            Err(TryLockError::WouldBlock) => {
                Err(HomeError::AlreadyRunning { home: self.0.clone() })
            }
            Err(TryLockError::Error(error)) => Err(self.unusable(error)),
        }
    }

    /// A lock can outlive a killed app for a moment. It belongs to the open file, and a child that was
    /// being started, as one is for each deploy, shares that file until it runs its own program.
    pub async fn lock_when_free(&self) -> Result<HomeLock, HomeError> {
        let is_taken = |result: &_| matches!(result, Err(HomeError::AlreadyRunning { .. }));
        let freed = async {
            loop {
                let result = self.lock();
                if !is_taken(&result) {
                    return result;
                }
                tokio::time::sleep(LOCK_POLL).await;
            }
        };
        tokio::select! {
            biased;
            result = freed => result,
            true = self.app_answers() => self.lock(),
            () = tokio::time::sleep(LOCK_PATIENCE) => self.lock(),
        }
    }

    async fn app_answers(&self) -> bool {
        let http = client_builder().tls_certs_only([]).build();
        let (Ok(Some(instance)), Ok(http)) = (Instance::of(self), http) else { return false };
        instance.challenge(&http).await == PortHolder::Instance
    }

    /// What a crash has left half written. Only with the home locked.
    pub fn remove_drafts(&self) {
        // A `config.yaml` that is a link has its drafts beside its target.
        let config = self.config_file().canonicalize().ok();
        let dotfiles = config.and_then(|file| Some(file.parent()?.to_owned()));
        let own = [self.0.clone(), self.0.join("agents"), self.backup_folder()];
        own.into_iter().chain(dotfiles).for_each(|folder| remove_drafts(&folder));
    }

    pub fn ensure_owner_token(&self) -> io::Result<String> {
        if let Some(token) = self.owner_token()? {
            return Ok(token);
        }
        let token = new_token();
        write_atomically(&self.owner_token_file(), token.as_bytes())?;
        Ok(token)
    }

    pub fn unusable(&self, source: io::Error) -> HomeError {
        HomeError::Unusable { home: self.0.clone(), source }
    }

    fn owner_token_file(&self) -> PathBuf {
        self.0.join("owner.token")
    }
}

fn read_token(file: &Path) -> io::Result<Option<String>> {
    let bytes = read_if_present(file)?.unwrap_or_default();
    let token = decode_text(&bytes).unwrap_or_default().trim().to_owned();
    Ok(Some(token).filter(|token| !token.is_empty()))
}
