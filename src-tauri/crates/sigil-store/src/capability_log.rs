//! Each capability's log: its `console` output, its exceptions, and what we have to tell its author.
//!
//! It lives in memory, so that logging never costs a call a disk write. The database has a copy,
//! which follows in the background.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use sigil_api::text::shorten;
use sigil_api::wire::{BackendKind, LogEntry, LogLevel, LogPage, LogQuery};
use sigil_base::capability::Version;
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_core::{CapabilityId, Timestamp};
use sigil_sandbox::LogLevel as ScriptLevel;
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use crate::registry::{Registry, RegistryError};
use crate::secrets::Vault;

const MESSAGE_BYTES: usize = 8 << 10;
const LOG_BYTES: usize = 256 << 10;
/// What an entry costs beyond its message.
const ENTRY_OVERHEAD: usize = 200;
const DEFAULT_PAGE: usize = 200;

pub struct CapabilityLogs {
    clock: Clock,
    settings: Settings,
    vault: Arc<Vault>,
    logs: Mutex<Logs>,
    written: Notify,
}

#[derive(Default)]
struct Logs {
    by_capability: HashMap<CapabilityId, Log>,
    bytes: usize,
    /// Each change takes an id, whether or not it is a new entry.
    last_id: u64,
    /// The logs that differ from their copies, each with the id of its latest change.
    unsaved: HashMap<CapabilityId, u64>,
    saved_id: u64,
}

/// How one log differs from its copy.
pub struct LogChange {
    pub id: CapabilityId,
    pub oldest_kept: u64,
    pub added: Vec<LogEntry>,
}

#[derive(Default)]
struct Log {
    entries: VecDeque<LogEntry>,
    bytes: usize,
}

/// Writes to one version's log, with its secrets masked.
#[derive(Clone)]
pub struct LogWriter {
    capability_logs: Arc<CapabilityLogs>,
    version: Arc<Version>,
    request_id: Option<Arc<str>>,
    /// The same agent's capabilities that called it, and may have passed their secrets along.
    callers: Vec<Arc<Version>>,
    /// The code can know its sealed secrets. Where it cannot, masking them would let it test guesses.
    masks_sealed: bool,
}

impl CapabilityLogs {
    pub async fn open(
        registry: &Registry,
        clock: Clock,
        settings: Settings,
        vault: Arc<Vault>,
    ) -> Result<Self, RegistryError> {
        let mut logs = Logs::default();
        let mut newest = 0;
        let restore = |id, entry: LogEntry| {
            newest = entry.id;
            logs.bytes += cost(&entry);
            logs.by_capability.entry(id).or_default().push(entry);
        };
        registry.read_logs(restore).await?;
        // Ids start from the time, so that a cursor from before a crash still lies in the past.
        logs.last_id = newest.max(clock.wall().0.unsigned_abs() * 1000);
        logs.saved_id = logs.last_id;
        Ok(Self { clock, settings, vault, logs: Mutex::new(logs), written: Notify::new() })
    }

    pub fn read(&self, id: &CapabilityId, query: &LogQuery) -> LogPage {
        let logs = self.logs.lock();
        let limit = query.limit.unwrap_or(DEFAULT_PAGE).max(1);
        let entries = logs.by_capability.get(id).into_iter().flat_map(|log| &log.entries);
        let entries: Vec<_> = entries
            .filter(|entry| query.after.is_none_or(|after| entry.id > after))
            .filter(|entry| query.before.is_none_or(|before| entry.id < before))
            .filter(|entry| query.request_id.is_none() || entry.request_id == query.request_id)
            .collect();
        let skipped = if query.after.is_some() { 0 } else { entries.len().saturating_sub(limit) };
        let items: Vec<LogEntry> = entries.into_iter().skip(skipped).take(limit).cloned().collect();
        LogPage {
            cursor: items.last().map_or(logs.last_id, |entry| entry.id),
            items,
            earlier: skipped,
        }
    }

    /// Completes at the next entry in any log.
    pub fn written(&self) -> Notified<'_> {
        self.written.notified()
    }

    pub fn forget(&self, id: &CapabilityId) {
        self.logs.lock().delete(id);
    }

    pub fn forget_before(&self, horizon: Timestamp) {
        let mut logs = self.logs.lock();
        let is_old = |entry: &LogEntry| entry.at < horizon.0;
        let aged =
            logs.by_capability.iter().filter(|(_, log)| log.entries.front().is_some_and(is_old));
        for id in aged.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            logs.change(&id, |log| log.drop_oldest_while(|_, oldest| is_old(oldest)));
        }
    }

    /// Also returns what to tell [`CapabilityLogs::mark_saved`].
    pub fn unsaved(&self) -> (Vec<LogChange>, u64) {
        let logs = self.logs.lock();
        let change = |id: &CapabilityId| {
            let mut entries =
                logs.by_capability.get(id).into_iter().flat_map(|it| &it.entries).peekable();
            LogChange {
                id: id.clone(),
                oldest_kept: entries.peek().map_or(logs.last_id + 1, |oldest| oldest.id),
                added: entries.filter(|entry| entry.id > logs.saved_id).cloned().collect(),
            }
        };
        (logs.unsaved.keys().map(change).collect(), logs.last_id)
    }

    pub fn mark_saved(&self, up_to: u64) {
        let mut logs = self.logs.lock();
        logs.saved_id = up_to;
        logs.unsaved.retain(|_, changed| *changed > up_to);
    }

    fn append(&self, id: &CapabilityId, mut entry: LogEntry) {
        let mut logs = self.logs.lock();
        entry.id = logs.last_id + 1;
        logs.change(id, |log| {
            log.push(entry);
            log.drop_oldest_while(|bytes, _| bytes > LOG_BYTES);
        });
        let limit = self.settings.load().history.log_bytes() as usize;
        if logs.bytes > limit {
            logs.drop_quietest(limit);
        }
        self.written.notify_waiters();
    }
}

impl Log {
    fn push(&mut self, entry: LogEntry) {
        self.bytes += cost(&entry);
        self.entries.push_back(entry);
    }

    /// `goes` is told the size of the whole log.
    fn drop_oldest_while(&mut self, goes: impl Fn(usize, &LogEntry) -> bool) {
        while let Some(oldest) = self.entries.pop_front_if(|oldest| goes(self.bytes, oldest)) {
            self.bytes -= cost(&oldest);
        }
    }
}

impl Logs {
    fn change(&mut self, id: &CapabilityId, change: impl FnOnce(&mut Log)) {
        let mut log = self.by_capability.remove(id).unwrap_or_default();
        self.bytes -= log.bytes;
        change(&mut log);
        self.bytes += log.bytes;
        if !log.entries.is_empty() {
            self.by_capability.insert(id.clone(), log);
        }
        self.last_id += 1;
        self.unsaved.insert(id.clone(), self.last_id);
    }

    fn delete(&mut self, id: &CapabilityId) {
        if self.by_capability.contains_key(id) {
            self.change(id, |log| *log = Log::default());
        }
    }

    /// Frees a quarter at a time, so that the scan is rare.
    fn drop_quietest(&mut self, limit: usize) {
        let last_written =
            |(id, log): (&CapabilityId, &Log)| (log.entries.back().map(|it| it.id), id.clone());
        let mut order: Vec<_> = self.by_capability.iter().map(last_written).collect();
        order.sort_unstable();
        for (_, id) in order {
            if self.bytes <= limit / 4 * 3 {
                break;
            }
            self.delete(&id);
        }
    }
}

fn cost(entry: &LogEntry) -> usize {
    ENTRY_OVERHEAD + entry.message.len()
}

impl LogWriter {
    pub fn new(
        capability_logs: Arc<CapabilityLogs>,
        version: Arc<Version>,
        request_id: Option<Arc<str>>,
    ) -> Self {
        Self { capability_logs, version, request_id, callers: Vec::new(), masks_sealed: true }
    }

    pub fn on(self, backend: BackendKind) -> Self {
        Self { masks_sealed: backend != BackendKind::Local, ..self }
    }

    pub fn callers(&self) -> &[Arc<Version>] {
        &self.callers
    }

    pub fn for_dependency(&self, version: Arc<Version>) -> Self {
        let callers = self.callers.iter().chain([&self.version]);
        let callers =
            callers.filter(|caller| caller.id.shares_agent_with(&version.id)).cloned().collect();
        Self {
            capability_logs: self.capability_logs.clone(),
            version,
            request_id: self.request_id.clone(),
            callers,
            masks_sealed: self.masks_sealed,
        }
    }

    pub fn capability(&self) -> &CapabilityId {
        &self.version.id
    }

    pub fn mask(&self, text: String) -> String {
        let versions = self.callers.iter().chain([&self.version]).map(Arc::as_ref);
        let known = versions.flat_map(|Version { manifest, .. }| {
            let sealed = manifest.sealed_secrets().filter(|_| self.masks_sealed);
            manifest.readable_secrets().chain(sealed.map(|(name, _)| name))
        });
        self.capability_logs.vault.mask(text, known)
    }

    pub fn write(&self, level: ScriptLevel, message: String) {
        let entry = LogEntry {
            id: 0,
            at: self.capability_logs.clock.wall().0,
            level: match level {
                ScriptLevel::Debug => LogLevel::Debug,
                ScriptLevel::Info => LogLevel::Info,
                ScriptLevel::Warn => LogLevel::Warn,
                ScriptLevel::Error => LogLevel::Error,
            },
            version: self.version.number,
            request_id: self.request_id.as_deref().map(str::to_owned),
            message: shorten(&self.mask(message), MESSAGE_BYTES).into_owned(),
        };
        self.capability_logs.append(&self.version.id, entry);
    }
}
