//! What is under way in one instance: its calls, and the operations and streams that they began.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::Response;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::time::Instant;

use super::incoming::Feed;
use super::kv::KvTickets;
use super::memory::Held;
use super::outgoing::PumpHandle;
use crate::wire::{Id, LogBudget};
use crate::{Body, Failure, Host, Limits};

/// Added to a call's own limits before the parent stops waiting for the child to finish it.
const GRACE: Duration = Duration::from_secs(5);

pub type Answer = Result<Response<Body>, Failure>;

#[derive(Default)]
pub struct Tables {
    pub calls: HashMap<Id, Call>,
    pub work: Work,
    /// That of the latest call.
    pub memory_limit: u64,
    /// Whether the observer listens, which it does from a successful start until the end.
    pub observed: bool,
    pub may_write_kv: bool,
    pub awaits_file: bool,
    pub stopped: Option<Failure>,
    last_id: Id,
}

impl Tables {
    pub fn stopped_by(cause: Failure) -> Self {
        Self { stopped: Some(cause), ..Self::default() }
    }

    pub fn next_id(&mut self) -> Id {
        self.last_id += 2;
        self.last_id
    }
}

/// Kept by instance and not by call, because the child may pass it from one call to another.
/// Removing an entry cancels it.
#[derive(Default)]
pub struct Work {
    pub outgoing: HashMap<Id, PumpHandle>,
    pub uploads: HashMap<Id, Feed>,
    /// By operation, the large replies that the child has been sent and the script has not taken.
    pub replies: HashMap<Id, Held>,
    pub kv: KvTickets,
    ops: HashMap<Id, OpenOp>,
    op_bytes: usize,
}

pub struct OpenOp {
    pub size: usize,
    pub _cancel: oneshot::Sender<()>,
}

impl Work {
    pub fn len(&self) -> usize {
        self.ops.len().max(self.kv.len()) + self.outgoing.len() + self.uploads.len()
    }

    /// What the requests of the open operations take up.
    pub fn op_bytes(&self) -> usize {
        self.op_bytes
    }

    /// Returns false if the id was in use.
    pub fn insert_op(&mut self, id: Id, op: OpenOp) -> bool {
        self.op_bytes += op.size;
        self.ops.insert(id, op).is_none()
    }

    /// Returns false if it was not open.
    pub fn remove_op(&mut self, id: Id) -> bool {
        self.ops.remove(&id).map(|op| self.op_bytes -= op.size).is_some()
    }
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
    /// Answered or gone, since then. Only the work that it began keeps the call open.
    Done(Instant),
}

impl Call {
    pub fn new(
        host: Arc<dyn Host>,
        limits: Limits,
        place: OwnedSemaphorePermit,
    ) -> (Self, oneshot::Receiver<Answer>) {
        let (sender, answer) = oneshot::channel();
        let caller = Caller::Waiting(sender);
        let logs = LogBudget::default();
        (Self { host, limits, is_head: false, caller, logs, open_ops: None, _place: place }, answer)
    }

    pub fn take_caller(&mut self) -> Caller {
        let since = if let Caller::Done(since) = self.caller { since } else { Instant::now() };
        std::mem::replace(&mut self.caller, Caller::Done(since))
    }

    /// Tells the host and drops it. Returns whoever was still waiting.
    pub fn finish(self, cpu_time: Duration) -> Caller {
        self.host.finished(cpu_time.min(self.limits.cpu_time));
        self.caller
    }

    pub fn is_overdue(&self, now: Instant) -> bool {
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
