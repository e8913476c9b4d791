//! The life of a call: waiting for its answer, streaming it, and being extended or cancelled.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::ending::CANCELLED;
use super::{Callback, Signal, State, Wakeup};
use crate::child::engine::exception;
use crate::wire::{Id, LogBudget, Outcome, Report, ResponseHead};
use crate::{Limits, LogLevel, ScriptError};

pub struct Call {
    pub limits: Limits,
    pub cpu_time: Duration,
    pub logs: LogBudget,
    pub phase: Phase,
    pub tasks: BTreeSet<Id>,
    pub timers: usize,
    pub ops_begun: u32,
    pub ops_uncounted: u32,
    pub ops_running: u32,
    pub ops_queued: VecDeque<Id>,
    pub cohort: Id,
    /// Its caller left before the end of the response.
    abandoned: bool,
    /// It has taken over requests that a call which ran to its end did not wait for.
    pub has_background_work: bool,
    /// Saves looking through its tasks after every turn.
    pub has_tasks_to_cancel: bool,
    /// How often it has had tasks cancelled.
    pub cancellations: u32,
    on_cancel: Option<Callback>,
    /// Called once nothing else is left of it, with `true` if it failed or was cut short.
    pub at_end: Option<Callback>,
    pub has_failed: bool,
    /// Held until the turn is over, so that one frame can say both this and that the call has ended.
    pub outcome: Option<Outcome>,
    /// Promises given to `waitUntil` that have not settled.
    pub extensions: u64,
    pub lingers_until: Option<Instant>,
    /// It has lingered for as long as it may.
    pub is_out_of_time: bool,
}

impl Call {
    /// Whether its caller or its `waitUntil` is still waiting.
    pub fn is_open(&self) -> bool {
        self.phase != Phase::Answered || self.extensions > 0
    }

    pub fn wants_its_requests(&self) -> bool {
        !self.abandoned || self.has_background_work
    }

    /// Whether what it asks for has to wait for the end of the turn, when it may be cancelled unsent.
    pub fn is_cancelled(&self) -> bool {
        self.is_out_of_time || !self.wants_its_requests()
    }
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
            ops_uncounted: 0,
            ops_running: 0,
            ops_queued: VecDeque::new(),
            cohort: id,
            abandoned: false,
            has_background_work: false,
            has_tasks_to_cancel: false,
            cancellations: 0,
            on_cancel: None,
            at_end: None,
            has_failed: false,
            outcome: None,
            extensions: 0,
            lingers_until: None,
            is_out_of_time: false,
        };
        self.calls.insert(id, call);
    }

    pub fn on_cancel(&mut self, id: Id, callback: Callback) {
        if let Some(call) = self.calls.get_mut(&id) {
            call.on_cancel = Some(callback);
        }
    }

    /// For the call whose turn it is.
    pub fn at_end(&mut self, callback: Callback) {
        if let Some(call) = self.calls.get_mut(&self.current) {
            call.at_end = Some(callback);
        }
    }

    /// Returns false if the call has had its answer, or its caller has gone.
    pub fn answer(&mut self, id: Id, outcome: Outcome) -> bool {
        self.note_progress(id);
        self.close_call(id, Some(outcome))
    }

    pub fn fail(&mut self, id: Id, error: ScriptError) {
        if self.calls.get(&id).is_some_and(|call| call.phase != Phase::Answered) {
            self.answer(id, Outcome::Failed(error));
        } else if !error.message.contains(CANCELLED) {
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
        call.phase = Phase::Streaming;
        self.note_progress(id);
        self.governor.report(Report::Head { call: id, head, length });
        self.open_response(id, length.is_some(), on_change);
        true
    }

    pub fn cancel(&mut self, id: Id) {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.phase != Phase::Answered)
        else {
            return;
        };
        call.abandoned = true;
        call.has_tasks_to_cancel = true;
        if let Some(callback) = call.on_cancel.take() {
            self.wakeups.push_back(Wakeup { call: id, callback, signal: Signal::Ready });
        }
        self.close_outflow(id);
        self.close_call(id, None);
    }

    pub fn extend(&mut self, id: Id) {
        if let Some(call) = self.calls.get_mut(&id).filter(|call| !call.is_out_of_time) {
            call.extensions += 1;
        }
    }

    pub fn release(&mut self, id: Id) {
        if let Some(call) = self.calls.get_mut(&id) {
            call.extensions = call.extensions.saturating_sub(1);
            if call.extensions == 0 {
                self.changed.push_back(id);
            }
        }
    }

    fn close_call(&mut self, id: Id, outcome: Option<Outcome>) -> bool {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.phase != Phase::Answered)
        else {
            return false;
        };
        call.phase = Phase::Answered;
        call.has_failed = matches!(outcome, None | Some(Outcome::Failed(_)));
        call.outcome = outcome;
        self.changed.push_back(id);
        // A streamed response has its call's id.
        self.remove_task(id);
        true
    }
}
