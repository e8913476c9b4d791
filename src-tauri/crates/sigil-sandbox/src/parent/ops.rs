//! Carries out what a script asks of its [`Host`], each operation in a task of its own.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use tokio::sync::oneshot;

use super::incoming::{self, Origin};
use super::kv::Ticket;
use super::memory::Held;
use super::outgoing::{Pump, Source};
use super::resident::Resident;
use super::tables::OpenOp;
use super::{Violation, head};
use crate::wire::{Command, Id, Op, Payload, Reply, ResponseHead, SMALL_REPLY, ToChild};
use crate::{Body, Host, KvRequest, Returned};

/// A fetch stays open, and holds a connection, until its response has been passed on whole.
const MAX_OPEN_PER_CALL: usize = 256;
const MAX_OPEN_PER_INSTANCE: usize = 16_384;

const TOO_MANY: &str = "Too many requests are open at once. Read or cancel each response's body.";

const NO_ROOM: &str =
    "The answers that wait for this capability would pass its memory limit. Ask for fewer at once.";

enum Job {
    Fetch(Box<Request<Body>>),
    Kv(String, KvRequest),
    Dependency(String, Bytes),
    Sql(String, Bytes),
    Notify(String, String),
    Tool(String, String, Bytes),
}

impl Job {
    fn is_write(&self) -> bool {
        matches!(
            self,
            Self::Kv(_, KvRequest::Put { .. } | KvRequest::Delete { .. }) | Self::Notify(..)
        )
    }

    /// The same job, if doing it twice does no harm.
    fn repeat(&self) -> Option<Self> {
        match self {
            Self::Kv(binding, read @ (KvRequest::Get { .. } | KvRequest::List { .. })) => {
                Some(Self::Kv(binding.clone(), read.clone()))
            }
            _ => None,
        }
    }
}

type Performed = Result<Done, String>;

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
        let ticket = match &job {
            Job::Kv(store, request) => self.tables.lock().kv_ticket(op, &*host, store, request),
            _ => Ticket::default(),
        };
        let resident = self.clone();
        tokio::spawn(async move {
            // A write that has got this far is finished, whatever becomes of the script.
            let is_cancellable = !job.is_write();
            let outcome = tokio::select! {
                outcome = ticket.in_turn(resident.carry_out(host, job)) => {
                    Some(outcome.unwrap_or_else(|refusal| (Err(refusal), None)))
                }
                _ = cancelled, if is_cancellable => None,
            };
            let pump = outcome.and_then(|(result, held)| resident.reply(op, result, held, open));
            resident.report_held();
            if let Some(pump) = pump {
                pump.run(resident).await;
            }
        });
        Ok(())
    }

    /// Returns once the reply may be sent.
    async fn carry_out(&self, host: Arc<dyn Host>, job: Job) -> (Performed, Option<Held>) {
        let again = job.repeat().map(|job| (host.clone(), job));
        let result = perform(host, job).await;
        let outcome = match size_of_reply(&result) {
            ..=SMALL_REPLY => {
                drop(again);
                (result, None)
            }
            _ => self.wait_for_window(result, again).await,
        };
        self.outbox.room().await;
        outcome
    }

    /// The size of a reply is known only once it is in memory. A read that has to wait is therefore
    /// dropped and made again in its turn: pausing it would hold up the database, and limiting the
    /// reads that run would let those that wait for a key keep out the one that has it.
    async fn wait_for_window(
        &self,
        mut result: Performed,
        again: Option<(Arc<dyn Host>, Job)>,
    ) -> (Performed, Option<Held>) {
        let size = size_of_reply(&result);
        let mut place = self.try_place(size);
        match (&place, again) {
            (None, Some((host, job))) => {
                drop(result);
                place = self.place(size).await;
                result = perform(host, job).await;
            }
            (None, None) if !self.can_hold(size) => return (Err(NO_ROOM.to_owned()), None),
            _ => {}
        }
        let size = size_of_reply(&result);
        if size <= SMALL_REPLY {
            return (result, None);
        }
        let mut held = self.hold(size);
        held.place = if place.is_some() { place } else { self.place(size).await };
        (result, Some(held))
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
            Op::Sql { binding, statements } => return Ok(Job::Sql(binding, statements)),
            Op::Tool { binding, tool, arguments } => {
                return Ok(Job::Tool(binding, tool, arguments));
            }
            Op::Notify { title, body } => return Ok(Job::Notify(title, body)),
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

    /// Gives the pump of a fetched body.
    fn reply(&self, op: Id, result: Performed, held: Option<Held>, open: Arc<()>) -> Option<Pump> {
        let mut tables = self.tables.lock();
        if !tables.work.remove_op(op) {
            return None;
        }
        let mut pump = None;
        let result = result.map(|done| match done {
            Done::Reply(reply) => reply,
            Done::Fetched(head, body) => {
                let payload;
                (payload, pump) = body.announce(&mut tables, Some(open));
                Reply::Fetch(head, payload)
            }
        });
        match self.outbox.try_send(&self.reply_to(op, result)) {
            Ok(()) => tables.work.replies.extend(held.map(|held| (op, held))),
            Err(error) => self
                .outbox
                .send(&self.reply_to(op, Err(format!("The answer cannot be passed on: {error}.")))),
        }
        pump
    }

    fn reply_to(&self, op: Id, result: Result<Reply, String>) -> ToChild {
        ToChild::Instance(self.id, Command::Reply { op, result })
    }
}

fn size_of_reply(result: &Performed) -> usize {
    if let Ok(Done::Reply(reply)) = result { reply.size() } else { 0 }
}

/// Takes the host by value, so that it is let go of before the script can hear the result.
async fn perform(host: Arc<dyn Host>, job: Job) -> Performed {
    Ok(match job {
        Job::Kv(binding, request) => Done::Reply(Reply::Kv(host.kv(binding, request).await?)),
        Job::Dependency(name, input) => {
            Done::Reply(Reply::Returned(host.call_dependency(name, input).await?))
        }
        Job::Sql(binding, statements) => {
            Done::Reply(Reply::Returned(Returned::Json(host.sql(binding, statements).await?)))
        }
        Job::Tool(binding, tool, arguments) => Done::Reply(Reply::Returned(Returned::Json(
            host.call_tool(binding, tool, arguments).await?,
        ))),
        Job::Notify(title, body) => {
            host.notify(title, body).await.map(|()| Done::Reply(Reply::Done))?
        }
        Job::Fetch(request) => {
            let (parts, body) = host.fetch(*request).await?.into_parts();
            let headers = head::flatten(&parts.headers);
            Done::Fetched(ResponseHead { status: parts.status.as_u16(), headers }, Source::of(body))
        }
    })
}
