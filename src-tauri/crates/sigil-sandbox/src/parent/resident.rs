//! The parent's side of one instance: beginning its calls, and ending them.
//!
//! Hosts, observers and bodies are other people's code, and dropping a host may well drop this very
//! instance. So none of them is called or dropped while the tables are locked.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::memory::Memory;
use super::outbox::Outbox;
use super::tables::{Answer, Call, Caller, Tables};
use crate::wire::{Command, Id, InstanceId, ToChild};
use crate::{Failure, Host, Limits, Observer};

/// Further calls wait their turn, within their timeout.
const MAX_CALLS: usize = 4096;

pub struct Resident {
    pub id: InstanceId,
    pub outbox: Arc<Outbox>,
    pub tables: Mutex<Tables>,
    pub memory: Memory,
    pub observer: Arc<dyn Observer>,
    pub stopped: CancellationToken,
    places: Arc<Semaphore>,
}

impl Resident {
    pub fn new(id: InstanceId, outbox: Arc<Outbox>, observer: Arc<dyn Observer>) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(MAX_CALLS));
        let (tables, memory, stopped) = Default::default();
        Arc::new(Self { id, outbox, tables, memory, observer, stopped, places })
    }

    pub fn is_running(&self) -> bool {
        !self.places.is_closed()
    }

    pub fn cause(&self) -> Failure {
        self.tables.lock().stopped.clone().unwrap_or(Failure::Interrupted)
    }

    /// Waits until there is room for one more call.
    pub async fn reserve(
        &self,
        host: Arc<dyn Host>,
        limits: Limits,
    ) -> Result<(Call, oneshot::Receiver<Answer>), Failure> {
        let place = self.places.clone().acquire_owned().await.map_err(|_| Failure::NotRunning)?;
        self.outbox.room().await;
        Ok(Call::new(host, limits, place))
    }

    /// Sends the command that begins `call`. It is numbered and sent under one lock, so that the
    /// child sees calls in the order of their ids.
    pub fn begin(
        &self,
        call: Call,
        command: impl FnOnce(&mut Tables) -> (Id, Command),
    ) -> Result<Id, Failure> {
        let mut tables = self.tables.lock();
        if tables.stopped.is_some() {
            return Err(Failure::NotRunning);
        }
        let (id, command) = command(&mut tables);
        self.outbox
            .try_send(&ToChild::Instance(self.id, command))
            .map_err(|error| Failure::Process(error.to_string()))?;
        tables.memory_limit = call.limits.memory_bytes;
        tables.calls.insert(id, call);
        Ok(id)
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
        self.report_held();
        Some(call.finish(cpu_time))
    }

    /// The child bounds lingering itself; this is for a child that does not.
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

    /// Stops an instance that the child still takes to be running.
    pub fn end(&self, cause: &Failure) {
        self.outbox.send(&ToChild::Unload(self.id));
        self.stop(cause);
    }

    pub fn retire(&self, cause: &Failure) {
        let observed = self.tables.lock().observed;
        if observed {
            self.observer.retiring(cause);
        }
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
        let stopped = Tables::stopped_by(cause.clone());
        let Tables { calls, work, observed, .. } =
            std::mem::replace(&mut *self.tables.lock(), stopped);
        self.places.close();
        self.stopped.cancel();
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
