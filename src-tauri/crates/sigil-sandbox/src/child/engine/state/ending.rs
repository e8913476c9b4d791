//! The end of a call: what it has begun is finished, and what cannot be is settled.
//!
//! A call that has had its answer lingers for its `waitUntil` and for requests that it did not await,
//! for at most its timeout. If its caller left, it still finishes with KV, and its other requests are
//! cancelled. Whatever is cancelled rejects, since a script may have kept the promise for later calls.

use std::time::Instant;

use super::calls::{Call, Phase};
use super::tasks::{Kind, Task};
use super::{Signal, State, Wakeup};
use crate::wire::{Breach, Id, Report, START};
use crate::{LogLevel, ScriptError};

pub const CANCELLED: &str = "The request was cancelled, because its call has ended.";

const OUT_OF_TIME: &str = "Work that the call had not awaited did not finish within the time \
    limit, and was cancelled. Await it, or deploy with a longer `timeout`.";

/// A script that tries again at each rejection would otherwise spin until its instance is stopped.
const MAX_CANCELLATIONS: u32 = 1000;

impl Call {
    /// Whether to cancel one of its tasks, now that it has had its answer.
    pub(super) fn gives_up(&self, task: &Task) -> bool {
        match &task.kind {
            Kind::Timer(_) => false,
            _ if self.is_out_of_time => true,
            Kind::Op(op) if op.is_kv => false,
            _ => task.is_unwanted || !self.wants_its_requests(),
        }
    }
}

impl State {
    /// Tells the parent of one call that has changed, if there is one. No wakeup may be waiting.
    pub fn conclude(&mut self) -> bool {
        self.changed.pop_front().map(|id| self.conclude_call(id)).is_some()
    }

    /// With no timer, operation or stream left to wake the instance, no promise in it can settle.
    pub fn fail_hopeless_calls(&mut self) {
        if self.calls.is_empty() || self.tasks.values().any(|task| task.is_awaited()) {
            return;
        }
        let unanswered = self.calls.iter().find(|(_, call)| call.phase != Phase::Answered);
        if let Some((&id, _)) = unanswered {
            if self.resume_timers(id, None) {
                return;
            }
            if self.has_lost_callbacks {
                // The promise may be one that every later call will wait for too.
                return self.governor.give_up(Breach::Deadlock);
            }
        }
        let hopeless: Vec<_> = self.calls.iter().map(|(id, call)| (*id, call.phase)).collect();
        for (id, phase) in hopeless {
            self.current = id;
            let subject = match phase {
                Phase::Waiting if id == START => Some("The module will never finish starting"),
                Phase::Waiting => Some("The handler will never answer"),
                Phase::Streaming => Some("The response's stream will never end"),
                Phase::Answered => None,
            };
            if let Some(subject) = subject {
                let message =
                    format!("{subject}: it waits for a promise that nothing is left to settle.");
                self.fail(id, ScriptError { message, line: None, column: None, stack: None });
            }
            self.give_up_extensions(id, "can never settle");
        }
    }

    pub(super) fn stop_lingering(&mut self, now: Instant) -> bool {
        let Some(&(until, id)) = self.lingering.first().filter(|(until, _)| *until <= now) else {
            return false;
        };
        self.lingering.remove(&(until, id));
        let Some(call) = self.calls.get_mut(&id) else { return true };
        call.is_out_of_time = true;
        call.has_tasks_to_cancel = true;
        if call.extensions == 0 {
            self.log_for(id, LogLevel::Warn, OUT_OF_TIME.to_owned());
        }
        self.give_up_extensions(id, "did not settle within the time limit");
        self.changed.push_back(id);
        true
    }

    fn give_up_extensions(&mut self, id: Id, reason: &str) {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.extensions > 0) else { return };
        call.extensions = 0;
        self.changed.push_back(id);
        let message = format!("A promise given to waitUntil() {reason}, and was dropped.");
        self.log_for(id, LogLevel::Warn, message);
    }

    fn conclude_call(&mut self, id: Id) {
        let Some(call) = self.calls.get(&id).filter(|call| call.phase == Phase::Answered) else {
            return;
        };
        if call.extensions == 0 && !call.tasks.is_empty() {
            self.wind_down(id);
        }
        self.run_queued_ops(id);
        let Some(call) = self.calls.get_mut(&id) else { return };
        // A script has yet to hear of what was cancelled, and may then begin something else.
        let is_settled = self.wakeups.is_empty();
        if !is_settled {
            self.changed.push_back(id);
        }
        let is_over = is_settled && call.extensions == 0 && call.tasks.is_empty();
        // An answer that has not gone yet waits for this, so that its caller finds the work done.
        if let Some(callback) = call.at_end.take_if(|_| is_over) {
            let is_cut_short = call.has_failed || call.is_out_of_time;
            let signal = if is_cut_short { Signal::Closed } else { Signal::Ready };
            self.wakeups.push_back(Wakeup { call: id, callback, signal });
            return self.changed.push_back(id);
        }
        let outcome = call.outcome.take();
        let finished = is_over.then_some(call.cpu_time);
        if is_over {
            if let Some(until) = call.lingers_until {
                self.lingering.remove(&(until, id));
            }
            self.calls.remove(&id);
            self.pressure.note_progress();
        } else if call.lingers_until.is_none() {
            call.lingers_until = Instant::now().checked_add(call.limits.timeout);
            self.lingering.extend(call.lingers_until.map(|until| (until, id)));
        }
        match (outcome, finished) {
            (Some(outcome), _) => {
                self.governor.report(Report::Answered { call: id, outcome, finished })
            }
            (None, Some(cpu_time)) => self.governor.report(Report::Finished { call: id, cpu_time }),
            (None, None) => {}
        }
    }

    /// Takes from a call every task that it should not linger for.
    fn wind_down(&mut self, id: Id) {
        // Work that it will finish anyway stays its own, or the heir's end would cut a pause in it short.
        let will_finish = self.calls.get(&id).is_some_and(|call| !call.is_cancelled());
        if !(will_finish && self.has_work(id)) {
            self.hand_over(id);
        }
        let Some(call) = self.calls.get_mut(&id) else { return };
        if std::mem::take(&mut call.has_tasks_to_cancel) {
            self.cancel_tasks(id, Call::gives_up);
        }
        if self.wakeups.is_empty() && !self.has_work(id) {
            self.cancel_tasks(id, |_, task| !matches!(task.kind, Kind::Timer(_)));
            if self.wakeups.is_empty() {
                self.suspend_timers(id);
            }
        }
    }

    fn has_work(&self, id: Id) -> bool {
        let Some(call) = self.calls.get(&id) else { return false };
        self.tasks_of(call).any(|task| match &task.kind {
            Kind::Timer(timer) => timer.holds(call),
            _ => task.is_awaited(),
        })
    }

    fn cancel_tasks(&mut self, owner: Id, is_chosen: impl Fn(&Call, &Task) -> bool) {
        let Some(call) = self.calls.get_mut(&owner) else { return };
        let is_chosen = |id: &Id| self.tasks.get(id).is_some_and(|task| is_chosen(call, task));
        let chosen: Vec<Id> = call.tasks.iter().copied().filter(is_chosen).collect();
        call.cancellations += u32::from(!chosen.is_empty());
        let is_told = call.cancellations <= MAX_CANCELLATIONS;
        for id in chosen {
            let cancelled = || Signal::Reply(Err(CANCELLED.to_owned()));
            let waiting = match self.cancel_task(id).map(|task| task.kind) {
                Some(Kind::Op(op)) => Some((op.on_reply, cancelled())),
                // Its next read throws.
                Some(Kind::Inflow(inflow)) => inflow.reader.map(|it| (it, Signal::Ready)),
                Some(Kind::Outflow(outflow)) => Some((outflow.on_change, Signal::Closed)),
                Some(Kind::Timer(_)) | None => None,
            };
            match waiting {
                Some((callback, signal)) if is_told => {
                    self.wakeups.push_back(Wakeup { call: owner, callback, signal });
                }
                Some(_) => self.has_lost_callbacks = true,
                None => {}
            }
        }
    }
}
