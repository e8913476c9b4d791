//! D1 on this machine: one SQLite file for each agent and name.
//!
//! An agent's transactions run one at a time, so none meets a lock and the quota is exact. They run in
//! a process for that file, since nothing else bounds all that a statement can take of time and memory.

mod child;
mod connection;
mod id;
mod maths;
mod param;
mod process;
mod transaction;
mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use bytes::Bytes;
use parking_lot::Mutex;
use sigil_base::config::Settings;
use sigil_base::files::create_private_folder;
use sigil_base::keyed_mutex::KeyedMutex;
use sigil_core::AgentName;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

pub use child::run_database;
pub use id::DatabaseId;
use process::Process;
pub use wire::{Client, SqlError};
use wire::{Reply, Request};

/// The hidden subcommand that makes the `sigil` program a database's process.
pub const DATABASE_MODE: &str = "__database";

const KEPT_OPEN: usize = 8;
const MOST_PER_AGENT: usize = 100;

pub struct Databases {
    /// The `sigil` program.
    program: PathBuf,
    folder: PathBuf,
    settings: Settings,
    turns: KeyedMutex<AgentName>,
    /// In bytes, of each that exists.
    sizes: Mutex<BTreeMap<DatabaseId, u64>>,
    /// The least recently used first.
    idle: Mutex<Vec<(DatabaseId, Process)>>,
}

impl Databases {
    pub fn open(program: PathBuf, folder: PathBuf, settings: Settings) -> Arc<Self> {
        let sizes = Mutex::new(stored(&folder));
        let (turns, idle) = Default::default();
        Arc::new(Self { program, folder, settings, turns, sizes, idle })
    }

    /// Each with its size.
    pub fn list(&self) -> BTreeMap<DatabaseId, u64> {
        self.sizes.lock().clone()
    }

    pub fn of_agent(&self, agent: &AgentName) -> Vec<DatabaseId> {
        self.sizes.lock().keys().filter(|id| id.agent == *agent).cloned().collect()
    }

    /// Runs a JSON list of `{sql, params}` as one transaction, which is on disk when this returns.
    /// Gives the JSON of a table for each. If the future is dropped or `limit` passes, the statement
    /// stops and nothing is changed.
    pub async fn run(
        self: &Arc<Self>,
        id: DatabaseId,
        statements: Bytes,
        client: Client,
        limit: Duration,
    ) -> Result<Bytes, SqlError> {
        let dropped = CancellationToken::new();
        let _guard = dropped.clone().drop_guard();
        let this = self.clone();
        // In a task, so that the turn is held until a stopped process has ended or a commit is over.
        let transaction = tokio::spawn(async move {
            let mut stop =
                pin!(async { _ = tokio::time::timeout(limit, dropped.cancelled()).await });
            let _turn = tokio::select! {
                biased;
                () = &mut stop => return Err(SqlError::Stopped),
                turn = this.turns.lock(&id.agent) => turn,
            };
            let quota = this.settings.load().agents.d1_quota_mb.megabytes();
            let most_bytes = quota.saturating_sub(this.used_beside(&id));
            this.ask(id, Request::Run { client, most_bytes, statements }, stop).await
        });
        transaction.await.map_err(io::Error::from)?
    }

    /// Makes a consistent copy of each, in `folder`.
    pub async fn copy_all(&self, folder: &Path) -> Result<(), SqlError> {
        create_private_folder(folder)?;
        for id in self.list().into_keys() {
            let _turn = self.turns.lock(&id.agent).await;
            if self.sizes.lock().contains_key(&id) {
                let name = id.file_name();
                self.ask(id, Request::Checkpoint, std::future::pending()).await?;
                tokio::fs::copy(self.folder.join(&name), folder.join(&name)).await?;
            }
        }
        Ok(())
    }

    pub async fn delete(self: &Arc<Self>, id: DatabaseId) -> io::Result<()> {
        let turn = self.turns.lock(&id.agent).await;
        self.close_idle(&id).await;
        let this = self.clone();
        let delete = move || {
            let _turn = turn;
            // The log first, or a new database of that name would take it for its own.
            for ending in ["-wal", "-shm", ""] {
                match fs::remove_file(this.folder.join(id.file_name() + ending)) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
            this.sizes.lock().remove(&id);
            Ok(())
        };
        spawn_blocking(delete).await?
    }

    /// Waits for the transactions that have begun, and leaves each database as one file.
    pub async fn close(&self) {
        for id in self.list().into_keys() {
            let _turn = self.turns.lock(&id.agent).await;
            self.close_idle(&id).await;
        }
    }

    /// The caller holds the agent's turn. Once the commit has begun, `stop` has no effect.
    async fn ask(
        &self,
        id: DatabaseId,
        request: Request,
        stop: impl Future<Output = ()>,
    ) -> Result<Bytes, SqlError> {
        let mut process = self.take_idle(&id).map_or_else(|| self.start(&id), Ok)?;
        let answered = async {
            let reply = tokio::select! {
                reply = process.ask(&request) => reply?,
                () = stop => return Err(SqlError::Stopped),
            };
            if !reply.awaits_commit {
                return Ok(reply);
            }
            let commit = process.ask(&Request::Commit).await?;
            Ok(Reply { tables: commit.tables.and(reply.tables), ..commit })
        };
        let reply = match answered.await {
            Ok(reply) => reply,
            Err(error) => {
                process.kill().await;
                // The log may have grown large, and no quota counts it.
                if let Ok(mut next) = self.start(&id) {
                    let _ = next.ask(&Request::Checkpoint).await;
                    next.close().await;
                }
                return Err(error);
            }
        };
        self.sizes.lock().extend(reply.size.map(|size| (id.clone(), size)));
        let oldest = {
            let mut idle = self.idle.lock();
            idle.push((id, process));
            (idle.len() > KEPT_OPEN).then(|| idle.remove(0))
        };
        if let Some((_, process)) = oldest {
            process.close().await;
        }
        reply.tables
    }

    fn take_idle(&self, id: &DatabaseId) -> Option<Process> {
        let mut idle = self.idle.lock();
        let place = idle.iter().position(|(open, _)| open == id)?;
        let mut process = idle.remove(place).1;
        process.is_alive().then_some(process)
    }

    async fn close_idle(&self, id: &DatabaseId) {
        if let Some(process) = self.take_idle(id) {
            process.close().await;
        }
    }

    fn start(&self, id: &DatabaseId) -> Result<Process, SqlError> {
        let existing = self.of_agent(&id.agent);
        if existing.len() >= MOST_PER_AGENT && !existing.contains(id) {
            return Err(SqlError::TooMany(MOST_PER_AGENT));
        }
        create_private_folder(&self.folder)?;
        let process = Process::start(&self.program, &self.folder, &id.file_name())?;
        self.sizes.lock().entry(id.clone()).or_default();
        Ok(process)
    }

    fn used_beside(&self, id: &DatabaseId) -> u64 {
        let sizes = self.sizes.lock();
        sizes
            .iter()
            .filter(|(other, _)| other.agent == id.agent && *other != id)
            .map(|(_, size)| size)
            .sum()
    }
}

/// The databases in a folder, with their sizes. After a crash, one may be larger once it is used.
pub fn stored(folder: &Path) -> BTreeMap<DatabaseId, u64> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let describe = |entry: fs::DirEntry| {
        let id = DatabaseId::from_file_name(entry.file_name().to_str()?)?;
        Some((id, entry.metadata().map_or(0, |it| it.len())))
    };
    entries.filter_map(describe).collect()
}
