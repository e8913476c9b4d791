//! Operations that the parent carries out: `fetch`, KV, SQL and dependencies.
//!
//! A call runs a few at a time and the rest wait here, where their memory counts against the
//! instance that asked and not against the parent.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::tasks::{Kind, Task};
use super::{Callback, Signal, State, Wakeup};
use crate::KvRequest;
use crate::child::governor::Charge;
use crate::wire::{Flow, Id, Op, Payload, Reply, Report, WINDOW, WireRequest};

const MAX_RUNNING: u32 = 32;

/// In the life of one call, as on Cloudflare's paid plans.
const MAX_OPS: u32 = 10_000;

pub struct Operation {
    /// Until it is sent.
    request: Option<Op>,
    pub is_kv: bool,
    kv_access: Option<KvAccess>,
    pub on_reply: Callback,
    /// Kept until the reply, since the parent holds the request until then.
    _charge: Charge,
}

/// With a hash of the binding and the key.
#[derive(Clone, Copy, PartialEq)]
enum KvAccess {
    Read(u64),
    Write(u64),
}

impl Operation {
    pub fn is_running(&self) -> bool {
        self.request.is_none()
    }
}

impl State {
    pub fn begin_op(&mut self, request: Op, on_reply: Callback) -> Result<Id, String> {
        if upload_of(&request).is_some_and(|stream| !self.claim_upload(stream)) {
            return Err("The request's body cannot be read.".to_owned());
        }
        let call = self.calls.get_mut(&self.current).filter(|call| call.ops_begun < MAX_OPS);
        let call = call.ok_or_else(|| {
            format!(
                "Too many subrequests: one call may make {MAX_OPS} to fetch, KV, D1 and dependencies."
            )
        })?;
        match call.ops_uncounted.checked_sub(1) {
            Some(left) => call.ops_uncounted = left,
            None => call.ops_begun += 1,
        }
        let is_cancelled = call.is_cancelled();
        let is_kv = matches!(request, Op::Kv { .. });
        let charge = Charge::new(&self.governor, size_of::<Task>() + request.size());
        let kv_access = kv_access_of(&request);
        let is_update =
            self.key_just_read.is_some_and(|key| kv_access == Some(KvAccess::Write(key)));
        // It must not pass an earlier write of that key.
        let may_hasten = is_update && !self.has_queued(kv_access);
        let id = self.new_id();
        let op = Operation { request: Some(request), is_kv, kv_access, on_reply, _charge: charge };
        self.add_task(self.current, id, Kind::Op(op));
        if may_hasten {
            self.hasten_write();
        }
        if !is_cancelled {
            self.run_queued_ops(self.current);
        }
        Ok(id)
    }

    /// The next `count` operations are reads that the script asked for at once, and count as one.
    pub fn count_as_one(&mut self, count: u32) {
        if let Some(call) = self.calls.get_mut(&self.current) {
            call.ops_uncounted = count.saturating_sub(1);
        }
    }

    pub fn cancel_op(&mut self, id: Id) {
        if let Some(task) = self.cancel_task(id) {
            self.run_queued_ops(task.owner);
        }
    }

    pub fn complete_op(&mut self, id: Id, result: Result<Reply, String>) {
        let owner = self.tasks.get(&id).map(|task| task.owner);
        if let Ok(Reply::Fetch(_, Payload::Stream { stream, .. })) = result {
            match owner {
                Some(owner) => self.open_inflow(owner, stream),
                None => self.report_flow(stream, Flow::Close),
            }
        }
        self.deliver(id, result);
        if let Some(owner) = owner {
            self.run_queued_ops(owner);
        }
    }

    /// The parent keeps a KV key for the script until it has acted on the reply.
    pub fn begin_kv_reply(&mut self, id: Id, result: Result<Reply, String>) {
        self.key_just_read = match self.kv_access(id) {
            Some(KvAccess::Read(key)) if result.is_ok() => Some(key),
            _ => None,
        };
        self.complete_op(id, result);
        self.governor.report(Report::Handling(Some(id)));
    }

    pub fn end_kv_reply(&mut self) {
        self.key_just_read = None;
        self.governor.report(Report::Handling(None));
    }

    fn kv_access(&self, id: Id) -> Option<KvAccess> {
        let Kind::Op(op) = &self.tasks.get(&id)?.kind else { return None };
        op.kv_access
    }

    fn has_queued(&self, access: Option<KvAccess>) -> bool {
        let call = self.calls.get(&self.current);
        call.is_some_and(|call| call.ops_queued.iter().any(|id| self.kv_access(*id) == access))
    }

    /// The write of a key that has just been read does not queue, or the key would be let go before it.
    fn hasten_write(&mut self) {
        self.key_just_read = None;
        if let Some(call) = self.calls.get_mut(&self.current)
            && let Some(write) = call.ops_queued.pop_back()
        {
            call.ops_queued.push_front(write);
            let limit = call.ops_running.min(2 * MAX_RUNNING) + 1;
            self.run_ops_up_to(limit, self.current);
        }
    }

    pub(super) fn run_queued_ops(&mut self, owner: Id) {
        self.run_ops_up_to(MAX_RUNNING, owner);
    }

    fn run_ops_up_to(&mut self, limit: u32, owner: Id) {
        while !self.governor.is_halted()
            && let Some(call) = self.calls.get_mut(&owner).filter(|call| call.ops_running < limit)
            && let Some(id) = call.ops_queued.pop_front()
        {
            let task = self.tasks.get_mut(&id).filter(|task| task.owner == owner);
            let Some(Task { kind: Kind::Op(op), .. }) = task else { continue };
            let Some(request) = op.request.take() else { continue };
            call.ops_running += 1;
            let upload = upload_of(&request);
            match (self.governor.try_report(Report::Op { call: owner, op: id, request }), upload) {
                (Err(error), _) => self.deliver(id, Err(format!("This cannot be sent: {error}."))),
                (Ok(()), Some(stream)) => self.grant(stream, WINDOW),
                (Ok(()), None) => {}
            }
        }
    }

    fn deliver(&mut self, id: Id, result: Result<Reply, String>) {
        if let Some(Task { owner, kind: Kind::Op(op), .. }) = self.remove_task(id) {
            let signal = Signal::Reply(result);
            self.wakeups.push_back(Wakeup { call: owner, callback: op.on_reply, signal });
        }
    }
}

fn kv_access_of(request: &Op) -> Option<KvAccess> {
    let Op::Kv { binding, request } = request else { return None };
    let hash = |key| BuildHasherDefault::<DefaultHasher>::default().hash_one((binding, key));
    match request {
        KvRequest::Get { key } => Some(KvAccess::Read(hash(key))),
        KvRequest::Put { key, .. } | KvRequest::Delete { key } => Some(KvAccess::Write(hash(key))),
        KvRequest::List { .. } => None,
    }
}

fn upload_of(request: &Op) -> Option<Id> {
    match request {
        Op::Fetch(WireRequest { body: Payload::Stream { stream, .. }, .. }) => Some(*stream),
        _ => None,
    }
}
