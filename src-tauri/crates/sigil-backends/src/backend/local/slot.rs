use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;
use sigil_base::capability::Version;
use sigil_base::config::Settings;
use sigil_core::CapabilityId;
use sigil_sandbox::{Failure, Instance, LogLevel, Observer};
use sigil_store::capability_log::LogWriter;
use tokio::sync::OnceCell;

use super::memory::{Account, Buffer, Share};
use crate::backend::SlotObserver;

/// Own dependencies follow their newest version, but others' are pinned, and two paths can lead to
/// two versions of one capability.
const VERSIONS_OF_ANOTHERS: usize = 4;

/// The instances of one resident capability: its own, and its dependencies'.
pub(super) struct Slot {
    account: Arc<Account>,
    entries: Mutex<Vec<Arc<VersionInstance>>>,
    /// Those too that have been replaced, and live on for their calls.
    instances: Mutex<Vec<Weak<Instance>>>,
}

/// The place of one version, started at most once however many calls ask for it.
pub(super) struct VersionInstance {
    version: Arc<Version>,
    secrets_revision: u64,
    pub instance: OnceCell<Arc<Instance>>,
}

impl Slot {
    pub fn new(id: CapabilityId, observer: Arc<dyn SlotObserver>) -> Arc<Self> {
        let (entries, instances) = Default::default();
        Arc::new(Self { account: Account::new(id, observer), entries, instances })
    }

    pub fn id(&self) -> &CapabilityId {
        &self.account.id
    }

    /// What a new entry replaces lives on until its calls have ended.
    pub fn entry(&self, version: &Arc<Version>, secrets_revision: u64) -> Arc<VersionInstance> {
        // Unloading tells the scheduler, which may stop this slot. So these outlive the lock.
        let mut replaced = Vec::new();
        let id = &self.account.id;
        let mut entries = self.entries.lock();
        let is_same = |entry: &VersionInstance| {
            entry.version.id == version.id && entry.version.number == version.number
        };
        let is_usable = |entry: &VersionInstance| {
            entry.version.digest == version.digest
                && entry.secrets_revision >= secrets_revision
                && entry.instance.get().is_none_or(|instance| instance.is_running())
        };
        if let Some(entry) = entries.iter().find(|entry| is_same(entry) && is_usable(entry)) {
            return entry.clone();
        }
        let entry = Arc::new(VersionInstance {
            version: version.clone(),
            secrets_revision,
            instance: OnceCell::new(),
        });
        let is_sibling = |other: &VersionInstance| other.version.id == version.id;
        if !version.id.shares_agent_with(id) {
            let crowded =
                entries.iter().filter(|other| is_sibling(other)).count() >= VERSIONS_OF_ANOTHERS;
            replaced.extend(entries.extract_if(.., |it| is_same(it) || crowded && is_sibling(it)));
        } else if entries
            .iter()
            .any(|other| is_sibling(other) && other.version.serial > version.serial)
        {
            // A deploy has overtaken this call, which gets an instance to itself.
            return entry;
        } else if version.id == *id {
            replaced.append(&mut entries);
        } else {
            replaced.extend(entries.extract_if(.., |other| is_sibling(other)));
        }
        entries.push(entry.clone());
        entry
    }

    pub fn memory_bytes(&self) -> u64 {
        self.account.bytes()
    }

    pub fn buffer(&self, limit: u64) -> Buffer {
        Buffer::new(&self.account, limit)
    }

    pub fn observer_of(
        self: &Arc<Self>,
        entry: &Arc<VersionInstance>,
        log_writer: LogWriter,
        settings: Settings,
    ) -> Arc<InstanceObserver> {
        let slot = Arc::downgrade(self);
        let entry = Arc::downgrade(entry);
        let share = self.account.share();
        Arc::new(InstanceObserver {
            slot,
            entry,
            share,
            log_writer,
            settings,
            is_logged: false.into(),
        })
    }

    /// Fails if the slot was stopped while the instance was starting.
    pub fn started(
        &self,
        instance: &Arc<Instance>,
        observer: &InstanceObserver,
    ) -> Result<(), Failure> {
        let mut instances = self.instances.lock();
        instances.retain(|other| other.strong_count() > 0);
        instances.push(Arc::downgrade(instance));
        drop(instances);
        let is_counted = observer.share.set(instance.memory_bytes());
        is_counted.then_some(()).ok_or_else(|| over_budget(&observer.settings))
    }

    pub fn stop(&self, cause: &Failure) {
        self.account.write_off();
        let instances = std::mem::take(&mut *self.instances.lock());
        instances.iter().filter_map(Weak::upgrade).for_each(|instance| instance.stop(cause));
    }
}

pub(super) fn over_budget(settings: &Settings) -> Failure {
    Failure::MemoryBudget(settings.load().local.total_memory_mb.megabytes())
}

pub(super) struct InstanceObserver {
    slot: Weak<Slot>,
    entry: Weak<VersionInstance>,
    share: Share,
    log_writer: LogWriter,
    settings: Settings,
    is_logged: AtomicBool,
}

impl InstanceObserver {
    fn log_loss(&self, cause: &Failure) {
        if *cause != Failure::Interrupted && !self.is_logged.swap(true, Ordering::Relaxed) {
            let cause = cause.to_string();
            let message = format!(
                "Its global variables are lost, and its next call starts it afresh: {}.",
                cause.trim_end_matches('.')
            );
            self.log_writer.write(LogLevel::Warn, message);
        }
    }
}

#[async_trait]
impl Observer for InstanceObserver {
    fn resized(&self, memory_bytes: u64) {
        self.share.set(memory_bytes);
    }

    async fn make_room(&self, memory_bytes: u64) -> Result<(), Failure> {
        let is_granted = self.share.grow_to(memory_bytes).await;
        is_granted.then_some(()).ok_or_else(|| over_budget(&self.settings))
    }

    fn retiring(&self, cause: &Failure) {
        self.log_loss(cause);
    }

    fn stopped(&self, cause: &Failure) {
        self.log_loss(cause);
        self.share.set(0);
        let Some(slot) = self.slot.upgrade() else { return };
        let is_ours = |entry: &mut Arc<VersionInstance>| Arc::as_ptr(entry) == self.entry.as_ptr();
        let entry = slot.entries.lock().extract_if(.., is_ours).next();
        if entry.is_some_and(|entry| entry.version.id == slot.account.id) {
            slot.account.observer.stopped(&slot.account.id);
        }
    }
}

/// For an instance that is in no slot.
pub(super) struct Unobserved;

impl Observer for Unobserved {
    fn resized(&self, _: u64) {}

    fn stopped(&self, _: &Failure) {}
}
