//! D1 on this machine: one SQLite file for each agent and name.
//!
//! An agent's transactions run one at a time, on a blocking thread. So none meets a lock, the quota
//! is exact, and an agent's slow query holds up nobody else.

mod connection;
mod id;
mod maths;
mod param;
mod transaction;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use parking_lot::Mutex;
use rusqlite::Connection;
use sigil_base::config::Settings;
use sigil_base::files::create_private_folder;
use sigil_base::keyed_mutex::KeyedMutex;
use sigil_core::AgentName;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

pub use id::DatabaseId;
use transaction::Bounds;
pub use transaction::{Client, SqlError, Statement};

const KEPT_OPEN: usize = 16;
const MOST_PER_AGENT: usize = 100;

pub struct Databases {
    folder: PathBuf,
    settings: Settings,
    turns: KeyedMutex<AgentName>,
    /// In bytes, of each that exists.
    sizes: Mutex<BTreeMap<DatabaseId, u64>>,
    /// The least recently used first.
    idle: Mutex<Vec<(DatabaseId, Connection)>>,
}

impl Databases {
    pub fn open(folder: PathBuf, settings: Settings) -> Arc<Self> {
        let sizes = Mutex::new(stored(&folder));
        Arc::new(Self {
            folder,
            settings,
            sizes,
            turns: KeyedMutex::default(),
            idle: Mutex::default(),
        })
    }

    /// Each with its size.
    pub fn list(&self) -> BTreeMap<DatabaseId, u64> {
        self.sizes.lock().clone()
    }

    pub fn of_agent(&self, agent: &AgentName) -> Vec<DatabaseId> {
        self.sizes.lock().keys().filter(|id| id.agent == *agent).cloned().collect()
    }

    /// Runs them as one transaction, which is on disk when this returns. Gives the JSON of a table for
    /// each. If the future is dropped or `limit` passes, the statement stops and nothing is changed.
    pub async fn run(
        self: &Arc<Self>,
        id: DatabaseId,
        statements: Vec<Statement>,
        client: Client,
        limit: Duration,
    ) -> Result<Vec<u8>, SqlError> {
        let stop = CancellationToken::new();
        let _stop_when_dropped = stop.drop_guard_ref();
        let bounds = Bounds { client, stop: stop.clone(), bytes: 0 };
        let running = self.with_connection(id.clone(), move |this, connection| {
            let quota = this.settings.load().agents.d1_quota_mb.megabytes();
            let bounds = Bounds { bytes: quota.saturating_sub(this.used_beside(&id)), ..bounds };
            let tables = transaction::run(connection, &statements, bounds);
            this.sizes.lock().insert(id, connection::size(connection)?);
            tables
        });
        let mut running = std::pin::pin!(running);
        if let Ok(finished) = tokio::time::timeout(limit, &mut running).await {
            return finished;
        }
        // It may be committing just now, and then the caller has to hear that it did.
        stop.cancel();
        running.await
    }

    /// Makes a consistent copy of each, in `folder`.
    pub async fn copy_all(self: &Arc<Self>, folder: &Path) -> Result<(), SqlError> {
        create_private_folder(folder)?;
        for id in self.list().into_keys() {
            let copy = folder.join(id.file_name());
            self.with_connection(id, move |_, connection| connection::copy(connection, &copy))
                .await?;
        }
        Ok(())
    }

    pub async fn delete(self: &Arc<Self>, id: DatabaseId) -> io::Result<()> {
        let turn = self.turns.lock(&id.agent).await;
        let this = self.clone();
        let delete = move || {
            let _turn = turn;
            drop(this.take_idle(&id));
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
            let connection = self.take_idle(&id);
            let _ = spawn_blocking(|| drop(connection)).await;
        }
    }

    async fn with_connection<T: Send + 'static>(
        self: &Arc<Self>,
        id: DatabaseId,
        work: impl FnOnce(&Self, &mut Connection) -> Result<T, SqlError> + Send + 'static,
    ) -> Result<T, SqlError> {
        let turn = self.turns.lock(&id.agent).await;
        let this = self.clone();
        let work = move || {
            let _turn = turn;
            let mut connection = this.take_idle(&id).map_or_else(|| this.connect(&id), Ok)?;
            let result = work(&this, &mut connection);
            let mut idle = this.idle.lock();
            idle.push((id, connection));
            let oldest = (idle.len() > KEPT_OPEN).then(|| idle.remove(0));
            drop(idle);
            drop(oldest);
            result
        };
        spawn_blocking(work).await.map_err(io::Error::from)?
    }

    fn take_idle(&self, id: &DatabaseId) -> Option<Connection> {
        let mut idle = self.idle.lock();
        let place = idle.iter().position(|(open, _)| open == id)?;
        Some(idle.remove(place).1)
    }

    fn connect(&self, id: &DatabaseId) -> Result<Connection, SqlError> {
        let existing = self.of_agent(&id.agent);
        if existing.len() >= MOST_PER_AGENT && !existing.contains(id) {
            return Err(SqlError::TooMany(MOST_PER_AGENT));
        }
        create_private_folder(&self.folder)?;
        connection::open(&self.folder.join(id.file_name()))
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

/// The databases in a folder, with their sizes. After a crash, a log counts until its database is used.
pub fn stored(folder: &Path) -> BTreeMap<DatabaseId, u64> {
    let size = |name: String| fs::metadata(folder.join(name)).map_or(0, |it| it.len());
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| DatabaseId::from_file_name(entry.file_name().to_str()?));
    ids.map(|id| (size(id.file_name()) + size(id.file_name() + "-wal"), id))
        .map(|(size, id)| (id, size))
        .collect()
}
