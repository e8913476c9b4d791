//! Carries out what a script asks of its [`Host`], each operation in a task of its own.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use tokio::sync::oneshot;

use super::incoming::{self, Origin};
use super::outgoing::Source;
use super::resident::Resident;
use super::tables::OpenOp;
use super::{Violation, head};
use crate::wire::{Command, Id, Op, Payload, Reply, ResponseHead, ToChild};
use crate::{Body, Host, KvRequest};

/// A fetch stays open, and holds a connection, until its response has been passed on whole.
const MAX_OPEN_PER_CALL: usize = 256;
const MAX_OPEN_PER_INSTANCE: usize = 16_384;

const TOO_MANY: &str = "Too many requests are open at once. Read or cancel each response's body.";

enum Job {
    Fetch(Box<Request<Body>>),
    Kv(String, KvRequest),
    Dependency(String, Bytes),
}

enum Done {
    Reply(Reply),
    Fetched(ResponseHead, Source),
}

enum Denial {
    /// Thrown in the script.
    Refused(String),
    Violation(&'static str),
}

impl Resident {
    pub fn begin_op(self: &Arc<Self>, call: Id, op: Id, request: Op) -> Result<(), Violation> {
        match self.spawn_op(call, op, request) {
            Ok(()) => Ok(()),
            Err(Denial::Violation(what)) => Err(Violation(what)),
            // A refusal cannot wait for room, so a child that asks without reading gets none.
            Err(Denial::Refused(_)) if self.outbox.is_swamped() => {
                Err(Violation("it kept asking, and did not read the answers"))
            }
            Err(Denial::Refused(message)) => {
                self.tables.lock().work.remove_op(op);
                self.outbox.send(&self.reply_to(op, Err(message)));
                Ok(())
            }
        }
    }

    fn spawn_op(self: &Arc<Self>, call: Id, op: Id, request: Op) -> Result<(), Denial> {
        let (cancel, cancelled) = oneshot::channel();
        let (host, open) =
            self.admit(call, op, OpenOp { size: request.size(), _cancel: cancel })?;
        let job = self.prepare(request)?;
        let resident = self.clone();
        tokio::spawn(async move {
            let done = async {
                let result = perform(host, job).await;
                resident.outbox.room().await;
                result
            };
            let result = tokio::select! {
                result = done => result,
                _ = cancelled => return,
            };
            resident.reply(op, result, open).await;
        });
        Ok(())
    }

    fn admit(&self, call: Id, id: Id, op: OpenOp) -> Result<(Arc<dyn Host>, Arc<()>), Denial> {
        let tables = &mut *self.tables.lock();
        let call = tables.calls.get_mut(&call);
        let call = call.ok_or_else(|| Denial::Refused("The call has ended.".to_owned()))?;
        let open = call.open_ops.get_or_insert_default();
        if Arc::strong_count(open) > MAX_OPEN_PER_CALL
            || tables.work.len() >= MAX_OPEN_PER_INSTANCE
            || (tables.work.op_bytes() + op.size) as u64 > tables.memory_limit
        {
            return Err(Denial::Refused(TOO_MANY.to_owned()));
        }
        if !tables.work.insert_op(id, op) {
            return Err(Denial::Violation("it used an operation's id twice"));
        }
        Ok((call.host.clone(), open.clone()))
    }

    fn prepare(self: &Arc<Self>, request: Op) -> Result<Job, Denial> {
        let mut request = match request {
            Op::Kv { binding, request } => return Ok(Job::Kv(binding, request)),
            Op::Dependency { name, input } => return Ok(Job::Dependency(name, input)),
            Op::Fetch(request) => request,
        };
        let body = match std::mem::replace(&mut request.body, Payload::Empty) {
            Payload::Empty => Body::default(),
            Payload::Whole(bytes) => incoming::whole(bytes),
            Payload::Stream { stream, length } => {
                let (feed, body) = incoming::open(self, stream, length, Origin::Upload);
                if self.tables.lock().work.uploads.insert(stream, feed).is_some() {
                    return Err(Denial::Violation("it used a stream's id twice"));
                }
                body
            }
        };
        Ok(Job::Fetch(Box::new(head::request(&request, body).map_err(Denial::Refused)?)))
    }

    async fn reply(self: Arc<Self>, op: Id, result: Result<Done, String>, open: Arc<()>) {
        let mut pump = None;
        {
            let mut tables = self.tables.lock();
            if !tables.work.remove_op(op) {
                return;
            }
            let result = result.map(|done| match done {
                Done::Reply(reply) => reply,
                Done::Fetched(head, body) => {
                    let payload;
                    (payload, pump) = body.announce(&mut tables, Some(open));
                    Reply::Fetch(head, payload)
                }
            });
            if let Err(error) = self.outbox.try_send(&self.reply_to(op, result)) {
                self.outbox.send(
                    &self.reply_to(op, Err(format!("The answer cannot be passed on: {error}."))),
                );
            }
        }
        if let Some(pump) = pump {
            pump.run(self).await;
        }
    }

    fn reply_to(&self, op: Id, result: Result<Reply, String>) -> ToChild {
        ToChild::Instance(self.id, Command::Reply { op, result })
    }
}

/// Takes the host by value, so that it is let go of before the script can hear the result.
async fn perform(host: Arc<dyn Host>, job: Job) -> Result<Done, String> {
    Ok(match job {
        Job::Kv(binding, request) => Done::Reply(Reply::Kv(host.kv(binding, request).await?)),
        Job::Dependency(name, input) => {
            Done::Reply(Reply::Dependency(host.call_dependency(name, input).await?))
        }
        Job::Fetch(request) => {
            let (parts, body) = host.fetch(*request).await?.into_parts();
            let headers = head::flatten(&parts.headers);
            Done::Fetched(ResponseHead { status: parts.status.as_u16(), headers }, Source::of(body))
        }
    })
}
