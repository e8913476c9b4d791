//! The life of a call: waiting for its answer, streaming it, then lingering for `waitUntil`.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::{Callback, Signal, State, Wakeup};
use crate::child::engine::exception;
use crate::wire::{Id, LogBudget, Outcome, Report, ResponseHead, START};
use crate::{Limits, LogLevel, ScriptError};

pub struct Call {
    pub limits: Limits,
    pub cpu_time: Duration,
    pub logs: LogBudget,
    pub phase: Phase,
    pub tasks: BTreeSet<Id>,
    pub timers: usize,
    pub ops_begun: u32,
    pub ops_running: u32,
    pub ops_queued: VecDeque<Id>,
    /// It was answered in another call's turn, so what its stream waits for may be that call's.
    pub entangled: bool,
    /// Its caller left before the end of the response.
    pub abandoned: bool,
    on_cancel: Option<Callback>,
    /// Held until the turn is over, so that one frame can say both this and that the call has ended.
    outcome: Option<Outcome>,
    /// Promises given to `waitUntil` that have not settled.
    extensions: u64,
    lingers_until: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Waiting,
    Streaming,
    Answered,
}

impl State {
    pub fn begin_call(&mut self, id: Id, limits: Limits) {
        self.governor.set_memory_limit(limits.memory_bytes);
        let call = Call {
            limits,
            cpu_time: Duration::ZERO,
            logs: LogBudget::default(),
            phase: Phase::Waiting,
            tasks: BTreeSet::new(),
            timers: 0,
            ops_begun: 0,
            ops_running: 0,
            ops_queued: VecDeque::new(),
            entangled: false,
            abandoned: false,
            on_cancel: None,
            outcome: None,
            extensions: 0,
            lingers_until: None,
        };
        self.calls.insert(id, call);
    }

    pub fn on_cancel(&mut self, id: Id, callback: Callback) {
        if let Some(call) = self.calls.get_mut(&id) {
            call.on_cancel = Some(callback);
        }
    }

    /// Returns false if the call has had its answer, or its caller has gone.
    pub fn answer(&mut self, id: Id, outcome: Outcome) -> bool {
        self.close_call(id, Some(outcome))
    }

    pub fn fail(&mut self, id: Id, error: ScriptError) {
        if self.calls.get(&id).is_some_and(|call| call.phase != Phase::Answered) {
            self.answer(id, Outcome::Failed(error));
        } else {
            self.log(LogLevel::Error, exception::log_line("Uncaught", &error));
        }
    }

    /// Returns false if nobody waits for the response.
    pub fn begin_response(
        &mut self,
        id: Id,
        head: ResponseHead,
        length: Option<u64>,
        on_change: Callback,
    ) -> bool {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.phase == Phase::Waiting) else {
            return false;
        };
        (call.phase, call.entangled) = (Phase::Streaming, id != self.current);
        self.governor.report(Report::Head { call: id, head, length });
        self.open_response(id, on_change);
        true
    }

    pub fn cancel(&mut self, id: Id) {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.phase != Phase::Answered)
        else {
            return;
        };
        call.abandoned = true;
        if let Some(callback) = call.on_cancel.take() {
            self.wakeups.push_back(Wakeup { call: id, callback, signal: Signal::Ready });
        }
        self.close_outflow(id);
        self.close_call(id, None);
    }

    pub fn extend(&mut self, id: Id) {
        if let Some(call) = self.calls.get_mut(&id) {
            call.extensions += 1;
        }
    }

    pub fn release(&mut self, id: Id) {
        if let Some(call) = self.calls.get_mut(&id) {
            call.extensions = call.extensions.saturating_sub(1);
            if call.extensions == 0 {
                self.changed.push(id);
            }
        }
    }

    /// Tells the parent of the calls that have changed. Returns whether there were any.
    pub fn conclude(&mut self) -> bool {
        let changed = std::mem::take(&mut self.changed);
        for &id in &changed {
            self.conclude_call(id);
        }
        !changed.is_empty()
    }

    /// With no timer, operation or stream left to wake the instance, no promise in it can settle.
    pub fn fail_hopeless_calls(&mut self) {
        if self.calls.is_empty() || self.tasks.values().any(|task| task.is_awaited()) {
            return;
        }
        let hopeless: Vec<_> = self.calls.iter().map(|(id, call)| (*id, call.phase)).collect();
        for (id, phase) in hopeless {
            let subject = match phase {
                Phase::Waiting if id == START => "The module will never finish starting",
                Phase::Waiting => "The handler will never answer",
                Phase::Streaming => "The response's stream will never end",
                Phase::Answered => {
                    self.give_up_extensions(id, "can never settle");
                    continue;
                }
            };
            let message =
                format!("{subject}: it waits for a promise that nothing is left to settle.");
            self.fail(id, ScriptError { message, line: None, column: None, stack: None });
            self.give_up_extensions(id, "can never settle");
        }
    }

    pub(super) fn stop_lingering(&mut self, now: Instant) -> bool {
        let Some(&(until, id)) = self.lingering.first().filter(|(until, _)| *until <= now) else {
            return false;
        };
        self.lingering.remove(&(until, id));
        self.give_up_extensions(id, "did not settle within the time limit");
        true
    }

    fn give_up_extensions(&mut self, id: Id, reason: &str) {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.extensions > 0) else { return };
        call.extensions = 0;
        self.changed.push(id);
        self.current = id;
        self.log(
            LogLevel::Warn,
            format!("A promise given to waitUntil() {reason}, and was dropped."),
        );
    }

    fn close_call(&mut self, id: Id, outcome: Option<Outcome>) -> bool {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.phase != Phase::Answered)
        else {
            return false;
        };
        (call.phase, call.outcome) = (Phase::Answered, outcome);
        self.changed.push(id);
        // A streamed response has its call's id.
        self.remove_task(id);
        true
    }

    fn conclude_call(&mut self, id: Id) {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.phase == Phase::Answered)
        else {
            return;
        };
        let outcome = call.outcome.take();
        let finished = (call.extensions == 0).then_some(call.cpu_time);
        if finished.is_some() {
            if let Some(until) = call.lingers_until {
                self.lingering.remove(&(until, id));
            }
            self.settle_estate(id);
            self.calls.remove(&id);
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
}
