//! What the parent remembers of one instance: its calls, and the operations and streams they began.
//!
//! Hosts, observers and bodies are other people's code, and dropping a host may well drop this very
//! instance. So none of them is called or dropped while the tables are locked.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use http::Response;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::Instant;

use super::incoming::Feed;
use super::outbox::Outbox;
use super::outgoing::Valve;
use crate::wire::{Command, Id, InstanceId, LogBudget, ToChild};
use crate::{Body, Failure, Host, Limits, Observer};

/// Further calls wait their turn, within their timeout.
const MAX_CALLS: usize = 4096;

/// Added to a call's own limits before the parent stops waiting for the child to finish it.
const GRACE: Duration = Duration::from_secs(5);

pub type Answer = Result<Response<Body>, Failure>;

pub struct Resident {
    pub id: InstanceId,
    pub outbox: Arc<Outbox>,
    pub tables: Mutex<Tables>,
    observer: Arc<dyn Observer>,
    places: Arc<Semaphore>,
    memory_bytes: AtomicU64,
}

#[derive(Default)]
pub struct Tables {
    pub calls: HashMap<Id, Call>,
    pub work: Work,
    /// Whether the observer listens, which it does from a successful start until the end.
    pub observed: bool,
    stopped: Option<Failure>,
    last_id: Id,
}

/// Kept by instance and not by call, because the child may pass it from one call to another.
/// Removing an entry cancels it.
#[derive(Default)]
pub struct Work {
    pub ops: HashMap<Id, oneshot::Sender<()>>,
    pub outgoing: HashMap<Id, Valve>,
    pub uploads: HashMap<Id, Feed>,
}

pub struct Call {
    pub host: Arc<dyn Host>,
    pub limits: Limits,
    pub is_head: bool,
    pub caller: Caller,
    pub logs: LogBudget,
    /// Each open operation of the call holds a clone, which is how they are counted.
    pub open_ops: Option<Arc<()>>,
    _place: OwnedSemaphorePermit,
}

pub enum Caller {
    Waiting(oneshot::Sender<Answer>),
    Reading(Feed),
    /// Answered or gone, since then. Only `waitUntil` keeps the call open.
    Done(Instant),
}

impl Resident {
    pub fn new(id: InstanceId, outbox: Arc<Outbox>, observer: Arc<dyn Observer>) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(MAX_CALLS));
        let (tables, memory_bytes) = Default::default();
        Arc::new(Self { id, outbox, tables, observer, places, memory_bytes })
    }

    pub fn is_running(&self) -> bool {
        !self.places.is_closed()
    }

    pub fn cause(&self) -> Failure {
        self.tables.lock().stopped.clone().unwrap_or(Failure::Interrupted)
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes.load(Ordering::Relaxed)
    }

    pub fn resize(&self, memory_bytes: u64) {
        self.memory_bytes.store(memory_bytes, Ordering::Relaxed);
        let observed = self.tables.lock().observed;
        if observed {
            self.observer.resized(memory_bytes);
        }
    }

    /// Waits until there is room for one more call.
    pub async fn reserve(&self, host: Arc<dyn Host>, limits: Limits) -> Result<Call, Failure> {
        let place = self.places.clone().acquire_owned().await.map_err(|_| Failure::NotRunning)?;
        self.outbox.room().await;
        Ok(Call {
            host,
            limits,
            is_head: false,
            caller: Caller::Done(Instant::now()),
            logs: LogBudget::default(),
            open_ops: None,
            _place: place,
        })
    }

    /// Sends the command that begins `call`. It is numbered and sent under one lock, so that the
    /// child sees calls in the order of their ids.
    pub fn begin(
        &self,
        mut call: Call,
        command: impl FnOnce(&mut Tables) -> (Id, Command),
    ) -> Result<(Id, oneshot::Receiver<Answer>), Failure> {
        let (sender, receiver) = oneshot::channel();
        call.caller = Caller::Waiting(sender);
        let mut tables = self.tables.lock();
        if tables.stopped.is_some() {
            return Err(Failure::NotRunning);
        }
        let (id, command) = command(&mut tables);
        self.outbox
            .try_send(&ToChild::Instance(self.id, command))
            .map_err(|error| Failure::Process(error.to_string()))?;
        tables.calls.insert(id, call);
        Ok((id, receiver))
    }

    /// The caller has gone. The call stays until the child has finished it.
    pub fn cancel(&self, call: Id) {
        let caller = self.tables.lock().calls.get_mut(&call).map(Call::take_caller);
        if matches!(caller, Some(Caller::Waiting(_) | Caller::Reading(_))) {
            self.outbox.send(&ToChild::Instance(self.id, Command::Cancel { call }));
        }
    }

    /// Ends a call and drops its host. Returns whoever was still waiting on it.
    pub fn finish(&self, call: Id, cpu_time: Duration) -> Option<Caller> {
        let mut tables = self.tables.lock();
        let call = tables.calls.remove(&call)?;
        let leftovers = tables.calls.is_empty().then(|| std::mem::take(&mut tables.work));
        drop(tables);
        drop(leftovers);
        Some(call.finish(cpu_time))
    }

    /// The child bounds `waitUntil` itself; this is for a child that does not.
    pub fn forget_overdue_calls(&self, now: Instant) {
        let overdue: Vec<Id> = {
            let tables = self.tables.lock();
            tables
                .calls
                .iter()
                .filter(|(_, call)| call.is_overdue(now))
                .map(|(id, _)| *id)
                .collect()
        };
        for call in overdue {
            self.finish(call, Duration::ZERO);
        }
    }

    pub fn stop(&self, cause: &Failure) {
        self.stop_with(cause, |_| (cause.clone(), Duration::ZERO));
    }

    /// Returns whether the instance is now stopped.
    pub fn stop_if_idle(&self, cause: &Failure) -> bool {
        let mut tables = self.tables.lock();
        if !tables.calls.is_empty() {
            return false;
        }
        tables.stopped.get_or_insert_with(|| cause.clone());
        drop(tables);
        self.stop(cause);
        true
    }

    pub fn unload(&self) {
        self.tables.lock().observed = false;
        self.stop(&Failure::Interrupted);
    }

    /// `verdict` gives each call in flight its failure and its CPU time.
    pub fn stop_with(&self, cause: &Failure, verdict: impl Fn(Id) -> (Failure, Duration)) {
        let stopped = Tables { stopped: Some(cause.clone()), ..Tables::default() };
        let Tables { calls, work, observed, .. } =
            std::mem::replace(&mut *self.tables.lock(), stopped);
        self.places.close();
        if observed {
            self.observer.stopped(cause);
        }
        drop(work);
        for (id, call) in calls {
            let (failure, cpu_time) = verdict(id);
            call.finish(cpu_time).fail(failure);
        }
    }
}

impl Tables {
    pub fn next_id(&mut self) -> Id {
        self.last_id += 2;
        self.last_id
    }
}

impl Work {
    pub fn len(&self) -> usize {
        self.ops.len() + self.outgoing.len() + self.uploads.len()
    }
}

impl Call {
    pub fn take_caller(&mut self) -> Caller {
        let since = if let Caller::Done(since) = self.caller { since } else { Instant::now() };
        std::mem::replace(&mut self.caller, Caller::Done(since))
    }

    fn finish(self, cpu_time: Duration) -> Caller {
        self.host.finished(cpu_time);
        self.caller
    }

    fn is_overdue(&self, now: Instant) -> bool {
        let allowed =
            self.limits.timeout.saturating_add(self.limits.cpu_time).saturating_add(GRACE);
        matches!(self.caller, Caller::Done(since) if now.duration_since(since) > allowed)
    }
}

impl Caller {
    pub fn fail(self, failure: Failure) {
        match self {
            Self::Waiting(answer) => drop(answer.send(Err(failure))),
            Self::Reading(feed) => feed.end(Err(failure)),
            Self::Done(_) => {}
        }
    }
}
