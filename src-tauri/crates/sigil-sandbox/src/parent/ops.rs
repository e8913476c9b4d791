//! Carries out what a script asks of its [`Host`], each operation in a task of its own.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use http_body_util::{BodyExt, Full};
use tokio::sync::oneshot;

use super::incoming::{self, Origin};
use super::outgoing::Source;
use super::resident::Resident;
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

impl Resident {
    pub fn begin_op(self: &Arc<Self>, call: Id, op: Id, request: Op) -> Result<(), Violation> {
        let (cancel, cancelled) = oneshot::channel();
        let admitted = match self.admit_op(call, op, cancel)? {
            Ok(admitted) => self.prepare(request)?.map(|job| (admitted, job)),
            Err(refusal) => Err(refusal.to_owned()),
        };
        let ((host, open), job) = match admitted {
            Ok(admitted) => admitted,
            Err(message) => {
                self.tables.lock().work.ops.remove(&op);
                return self.refuse(op, message);
            }
        };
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

    #[expect(clippy::type_complexity, reason = "a violation, a refusal, or what the task holds")]
    fn admit_op(
        &self,
        call: Id,
        op: Id,
        cancel: oneshot::Sender<()>,
    ) -> Result<Result<(Arc<dyn Host>, Arc<()>), &'static str>, Violation> {
        let tables = &mut *self.tables.lock();
        let Some(call) = tables.calls.get_mut(&call) else { return Ok(Err("The call has ended.")) };
        let open = call.open_ops.get_or_insert_default();
        if Arc::strong_count(open) > MAX_OPEN_PER_CALL || tables.work.len() >= MAX_OPEN_PER_INSTANCE
        {
            return Ok(Err(TOO_MANY));
        }
        match tables.work.ops.entry(op) {
            Entry::Occupied(_) => return Err(Violation("it used an operation's id twice")),
            Entry::Vacant(entry) => entry.insert(cancel),
        };
        Ok(Ok((call.host.clone(), open.clone())))
    }

    fn prepare(self: &Arc<Self>, request: Op) -> Result<Result<Job, String>, Violation> {
        let mut request = match request {
            Op::Kv { binding, request } => return Ok(Ok(Job::Kv(binding, request))),
            Op::Dependency { name, input } => return Ok(Ok(Job::Dependency(name, input))),
            Op::Fetch(request) => request,
        };
        let body = match std::mem::replace(&mut request.body, Payload::Empty) {
            Payload::Empty => Body::default(),
            Payload::Whole(bytes) => {
                Full::new(bytes).map_err(|never| match never {}).boxed_unsync()
            }
            Payload::Stream { stream, length } => {
                let (feed, body) = incoming::open(self, stream, length, Origin::Upload);
                if self.tables.lock().work.uploads.insert(stream, feed).is_some() {
                    return Err(Violation("it used a stream's id twice"));
                }
                body
            }
        };
        Ok(head::request(&request, body).map(|request| Job::Fetch(Box::new(request))))
    }

    /// A refusal cannot wait for room, so a child that asks without reading must not get one.
    fn refuse(&self, op: Id, message: String) -> Result<(), Violation> {
        if self.outbox.is_swamped() {
            return Err(Violation("it kept asking, and did not read the answers"));
        }
        self.outbox.send(&ToChild::Instance(self.id, Command::Reply { op, result: Err(message) }));
        Ok(())
    }

    async fn reply(self: Arc<Self>, op: Id, result: Result<Done, String>, open: Arc<()>) {
        let mut pump = None;
        {
            let mut tables = self.tables.lock();
            if tables.work.ops.remove(&op).is_none() {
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
            let reply = |result| ToChild::Instance(self.id, Command::Reply { op, result });
            if let Err(error) = self.outbox.try_send(&reply(result)) {
                self.outbox.send(&reply(Err(error.to_string())));
            }
        }
        if let Some(pump) = pump {
            pump.run(self).await;
        }
    }
}

enum Done {
    Reply(Reply),
    Fetched(ResponseHead, Source),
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
