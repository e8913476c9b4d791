//! One child process, and the task that supervises it from its start to its exit.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bytes::BytesMut;
use parking_lot::Mutex;
use sigil_process::Spawned;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdout};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::outbox::Outbox;
use super::resident::Resident;
use super::spawn::Launcher;
use super::{OTHER_RELEASE, Violation};
use crate::wire::{self, InstanceId, ToChild, ToParent, frame};
use crate::{Failure, Observer};

const HEARTBEAT: Duration = Duration::from_secs(2);

/// Beats are counted instead of time, so that a laptop waking from sleep does not look like a hang.
const MAX_SILENT_BEATS: u32 = 5;

/// How long the calls in a process with a stuck thread have to finish.
const RETIREMENT: Duration = Duration::from_secs(60);

/// How long a child that has closed its pipe is given to exit, so that its status can be told.
const LAST_WORD: Duration = Duration::from_millis(100);

const STUCK: &str = "it was replaced, because a script was stuck in native code";

pub struct Process {
    id: Option<u32>,
    outbox: Arc<Outbox>,
    table: Mutex<Table>,
    silent_beats: AtomicU32,
    ending: CancellationToken,
    exited: CancellationToken,
}

#[derive(Default)]
struct Table {
    residents: HashMap<InstanceId, Arc<Resident>>,
    last_id: InstanceId,
    /// From when the process has taken no new instances.
    closed_at: Option<Instant>,
}

enum End {
    Asked,
    PipeClosed,
    Fault(String),
}

impl Process {
    /// Spawns a child, with its first resident in place before anything can go wrong with it.
    pub fn start(
        launcher: &Launcher,
        observer: &Arc<dyn Observer>,
    ) -> Result<(Arc<Self>, Arc<Resident>), Failure> {
        let Spawned { child, stdin, stdout } = launcher.spawn().map_err(|error| {
            Failure::Process(format!(
                "{} could not be started: {error}",
                launcher.program.display()
            ))
        })?;
        let process = Arc::new(Self {
            id: child.id(),
            outbox: Outbox::new(stdin),
            table: Mutex::default(),
            silent_beats: AtomicU32::new(0),
            ending: CancellationToken::new(),
            exited: CancellationToken::new(),
        });
        let resident = process.insert(&mut process.table.lock(), observer);
        tokio::spawn(Supervisor(process.clone()).run(child, stdout));
        Ok((process, resident))
    }

    pub fn id(&self) -> Option<u32> {
        self.id.filter(|_| self.is_admitting())
    }

    /// False once the process is on its way out.
    pub fn is_admitting(&self) -> bool {
        self.table.lock().closed_at.is_none()
    }

    /// Makes room for an instance, unless the process is on its way out.
    pub fn admit(&self, observer: &Arc<dyn Observer>) -> Option<Arc<Resident>> {
        let mut table = self.table.lock();
        table.closed_at.is_none().then(|| self.insert(&mut table, observer))
    }

    pub fn remove(&self, id: InstanceId) {
        let removed = self.table.lock().residents.remove(&id);
        if removed.is_some() {
            self.outbox.send(&ToChild::Unload(id));
        }
    }

    pub fn end(&self) {
        self.stop_admitting();
        self.ending.cancel();
    }

    pub fn has_exited(&self) -> bool {
        self.exited.is_cancelled()
    }

    pub async fn exited(&self) {
        self.exited.cancelled().await;
    }

    fn insert(&self, table: &mut Table, observer: &Arc<dyn Observer>) -> Arc<Resident> {
        table.last_id += 1;
        let resident = Resident::new(table.last_id, self.outbox.clone(), observer.clone());
        table.residents.insert(table.last_id, resident.clone());
        resident
    }

    fn stop_admitting(&self) {
        self.table.lock().closed_at.get_or_insert_with(Instant::now);
    }

    fn retire(&self) {
        let residents: Vec<_> = {
            let mut table = self.table.lock();
            if table.closed_at.is_some() {
                return;
            }
            table.closed_at = Some(Instant::now());
            table.residents.values().cloned().collect()
        };
        for resident in residents {
            resident.retire(&Failure::Process(STUCK.to_owned()));
        }
    }

    fn stop_residents(&self, cause: &Failure) {
        self.stop_admitting();
        self.outbox.close();
        let residents = std::mem::take(&mut self.table.lock().residents);
        for resident in residents.values() {
            resident.stop(cause);
        }
    }

    async fn read_from(&self, mut pipe: ChildStdout) -> End {
        let mut buffer = BytesMut::new();
        loop {
            buffer.reserve(wire::CHUNK);
            if !matches!(pipe.read_buf(&mut buffer).await, Ok(1..)) {
                return End::PipeClosed;
            }
            self.silent_beats.store(0, Ordering::Relaxed);
            while let Some(message) = frame::decode(&mut buffer).transpose() {
                match message.map(|message| self.receive(message)) {
                    Ok(Ok(())) => {}
                    Ok(Err(Violation(what))) => return End::Fault(what.to_owned()),
                    Err(error) => return End::Fault(error.to_string()),
                }
            }
        }
    }

    fn receive(&self, message: ToParent) -> Result<(), Violation> {
        match message {
            ToParent::Hello { version, .. } if version != wire::VERSION => {
                return Err(Violation(OTHER_RELEASE));
            }
            ToParent::Hello { confined, .. } => {
                tracing::debug!(process = self.id, confined, "the sandbox process started");
            }
            ToParent::Read(_) | ToParent::Compiled(_) => {
                return Err(Violation("it sent a reading that nobody asked for"));
            }
            ToParent::Pong => {}
            ToParent::Stuck => self.retire(),
            ToParent::Instance(id, report) => {
                let resident = self.table.lock().residents.get(&id).cloned();
                return resident.map_or(Ok(()), |resident| resident.receive(report));
            }
        }
        Ok(())
    }

    async fn watch(&self) -> End {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            if self.silent_beats.fetch_add(1, Ordering::Relaxed) >= MAX_SILENT_BEATS {
                return End::Fault("it stopped answering".to_owned());
            }
            self.outbox.send(&ToChild::Ping);

            let (residents, closed_at) = {
                let table = self.table.lock();
                (table.residents.values().cloned().collect::<Vec<_>>(), table.closed_at)
            };
            let now = Instant::now();
            for resident in &residents {
                resident.forget_overdue_calls(now);
            }
            if let Some(closed_at) = closed_at {
                let cause = Failure::Process(STUCK.to_owned());
                let busy = residents.iter().filter(|resident| !resident.stop_if_idle(&cause));
                if busy.count() == 0 || now >= closed_at + RETIREMENT {
                    return End::Fault(STUCK.to_owned());
                }
            }
        }
    }
}

/// Leaves nobody waiting, even if the runtime drops the task that it lives in.
struct Supervisor(Arc<Process>);

impl Supervisor {
    async fn run(self, mut child: Child, stdout: ChildStdout) {
        let process = &self.0;
        let end = tokio::select! {
            end = process.read_from(stdout) => end,
            never = process.outbox.write_stranded() => never,
            end = process.watch() => end,
            () = process.ending.cancelled() => End::Asked,
        };
        process.stop_admitting();
        let fault = match end {
            End::Asked => None,
            End::Fault(fault) => Some(fault),
            End::PipeClosed => Some(match tokio::time::timeout(LAST_WORD, child.wait()).await {
                Ok(Ok(status)) => format!("it ended unexpectedly ({status})"),
                _ => "it closed its pipe".to_owned(),
            }),
        };
        // These two fail only for a child that has already gone.
        let _ = child.start_kill();
        if let Some(fault) = &fault {
            tracing::warn!(process = process.id, fault, "the sandbox process failed");
        }
        process.stop_residents(&fault.map_or(Failure::Interrupted, Failure::Process));
        let _ = child.wait().await;
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.0.stop_residents(&Failure::Interrupted);
        self.0.exited.cancel();
    }
}
