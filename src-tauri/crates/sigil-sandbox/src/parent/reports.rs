//! Acts on what the child reports about one instance.

use std::sync::Arc;
use std::time::Duration;

use super::incoming::{self, Origin};
use super::resident::Resident;
use super::tables::{Call, Caller};
use super::{Violation, head};
use crate::wire::{Breach, CHUNK, Flow, Id, Outcome, Report, ResponseHead, START};
use crate::{Body, Failure, LogLevel, ScriptError};

/// The child cuts an exception's text well short of this.
const MAX_ERROR: usize = 64 << 10;

const DEADLOCK: &str = "The handler will never answer: it waits for a promise that nothing is left to \
    settle. A timer that was dropped may have been meant to, so the next call starts the code afresh.";

impl Resident {
    pub fn receive(self: &Arc<Self>, report: Report) -> Result<(), Violation> {
        match report {
            Report::Head { call, head, length } => return self.begin_response(call, head, length),
            Report::Answered { call, outcome, finished } => {
                return self.answer(call, outcome, finished);
            }
            Report::Finished { call, cpu_time } => drop(self.finish(call, cpu_time)),
            Report::Log { call, level, message } => self.log(call, level, message),
            Report::Op { call, op, request } => return self.begin_op(call, op, request),
            Report::CancelOp { op } => {
                let work = &mut self.tables.lock().work;
                work.remove_op(op);
                work.kv.forget(op);
            }
            Report::Handling(op) => self.tables.lock().work.kv.handle(op),
            Report::Flow { stream, flow } => return self.flow(stream, flow),
            Report::Taken { op } => {
                self.tables.lock().work.replies.remove(&op);
                self.report_held();
            }
            Report::Grow(memory_bytes) => return self.grow(memory_bytes),
            Report::File { call, request } => return self.begin_file(call, request),
            Report::Resized(memory_bytes) => self.resize(memory_bytes),
            Report::Stopped { breach, culprit, last_begun } => {
                self.breached(breach, culprit, last_begun);
            }
        }
        Ok(())
    }

    fn begin_response(
        self: &Arc<Self>,
        id: Id,
        head: ResponseHead,
        length: Option<u64>,
    ) -> Result<(), Violation> {
        let mut tables = self.tables.lock();
        let Some(call) = tables.calls.get_mut(&id) else { return Ok(()) };
        let answer = match call.take_caller() {
            Caller::Waiting(answer) if id != START => answer,
            Caller::Done(_) => return Ok(()),
            _ => return Err(Violation("it sent a head that was not due")),
        };
        let origin = Origin::Response { timeout: call.limits.timeout };
        let (feed, body) = incoming::open(self, id, length, origin);
        call.caller = Caller::Reading(feed);
        let is_head = call.is_head;
        drop(tables);
        drop(answer.send(head::response(&head, body, is_head).map_err(script_failure)));
        Ok(())
    }

    fn answer(
        &self,
        id: Id,
        outcome: Outcome,
        finished: Option<Duration>,
    ) -> Result<(), Violation> {
        let (caller, is_head) = {
            let mut tables = self.tables.lock();
            let Some(call) = tables.calls.get_mut(&id) else { return Ok(()) };
            check_outcome(id, call, &outcome)?;
            let taken = (call.take_caller(), call.is_head);
            tables.observed |= matches!(outcome, Outcome::Started);
            taken
        };
        // The host goes first, so that its lease is free by the time the caller has the answer.
        if let Some(cpu_time) = finished {
            self.finish(id, cpu_time);
        }
        match (caller, outcome) {
            (caller, Outcome::Failed(error)) => caller.fail(Failure::Script(error)),
            (Caller::Reading(feed), _) => feed.end(Ok(())),
            (Caller::Waiting(answer), Outcome::Whole(head, bytes)) => {
                let body = incoming::whole(bytes);
                drop(answer.send(head::response(&head, body, is_head).map_err(script_failure)));
            }
            (Caller::Waiting(answer), _) => {
                drop(answer.send(Ok(http::Response::new(Body::default()))))
            }
            (Caller::Done(_), _) => {}
        }
        Ok(())
    }

    fn log(&self, call: Id, level: LogLevel, message: String) {
        let admitted = (self.tables.lock().calls.get_mut(&call))
            .and_then(|call| Some((call.logs.admit(message)?, call.host.clone())));
        if let Some((message, host)) = admitted {
            host.log(level, message);
        }
    }

    fn flow(&self, stream: Id, flow: Flow) -> Result<(), Violation> {
        let mut tables = self.tables.lock();
        match flow {
            Flow::Data(bytes) => {
                let feed = match tables.calls.get(&stream) {
                    Some(Call { caller: Caller::Reading(feed), .. }) => Some(feed),
                    _ => tables.work.uploads.get(&stream),
                };
                return feed.map_or(Ok(()), |feed| feed.push(bytes));
            }
            Flow::Credit(bytes) => {
                return tables
                    .work
                    .outgoing
                    .get(&stream)
                    .map_or(Ok(()), |pump_handle| pump_handle.grant(bytes));
            }
            Flow::Close => drop(tables.work.outgoing.remove(&stream)),
            Flow::End | Flow::Error(_) => {
                if let Some(feed) = tables.work.uploads.remove(&stream) {
                    feed.end(match flow {
                        Flow::Error(message) => Err(script_failure(message)),
                        _ => Ok(()),
                    });
                }
            }
        }
        Ok(())
    }

    fn breached(&self, breach: Breach, culprit: Option<(Id, Duration)>, last_begun: Id) {
        let cause = match breach {
            Breach::Cpu(limit) => Failure::CpuLimit(limit),
            Breach::Memory(limit) => Failure::MemoryLimit(limit),
            Breach::Deadlock => script_failure(DEADLOCK.to_owned()),
        };
        self.stop_with(&cause, |call| match culprit {
            Some((culprit, cpu_time)) if culprit == call => (cause.clone(), cpu_time),
            _ if call > last_begun => (Failure::NotRunning, Duration::ZERO),
            Some(_) => (Failure::Interrupted, Duration::ZERO),
            None => (cause.clone(), Duration::ZERO),
        });
    }
}

fn check_outcome(id: Id, call: &Call, outcome: &Outcome) -> Result<(), Violation> {
    let plausible = match (outcome, &call.caller) {
        (Outcome::Failed(ScriptError { message, stack, .. }), _) => {
            message.len() + stack.as_ref().map_or(0, String::len) <= MAX_ERROR
        }
        (Outcome::Started, Caller::Waiting(_)) => id == START,
        (Outcome::Whole(_, body), Caller::Waiting(_)) => id != START && body.len() <= CHUNK,
        (Outcome::StreamEnded, Caller::Reading(_)) => true,
        (Outcome::Whole(..) | Outcome::StreamEnded, Caller::Done(_)) => true,
        _ => false,
    };
    if plausible { Ok(()) } else { Err(Violation("it sent an answer that does not fit its call")) }
}

pub fn script_failure(mut message: String) -> Failure {
    message.truncate(message.floor_char_boundary(MAX_ERROR));
    Failure::Script(ScriptError { message, line: None, column: None, stack: None })
}
