//! Whatever a call has under way: timers, host operations and streams.

use std::time::Instant;

use super::State;
use super::calls::Call;
use super::inflow::Inflow;
use super::ops::Operation;
use super::outflow::Outflow;
use super::timers::Timer;
use crate::wire::{Flow, Id, Report};

pub struct Task {
    pub owner: Id,
    pub kind: Kind,
    /// When it was first handed to another call.
    pub orphaned_at: Option<Instant>,
    /// Its caller left, and it was kept only in case another call was waiting for it.
    pub is_unwanted: bool,
}

pub enum Kind {
    Timer(Timer),
    Op(Operation),
    Inflow(Inflow),
    Outflow(Outflow),
}

impl Task {
    /// Whether a script is yet to be woken by it.
    pub fn is_awaited(&self) -> bool {
        match &self.kind {
            Kind::Timer(_) | Kind::Op(_) => true,
            Kind::Inflow(inflow) => inflow.is_awaited(),
            Kind::Outflow(outflow) => outflow.is_blocked(),
        }
    }

    /// A timer does not count, since it is often only a deadline that nobody cleared.
    pub fn is_awaited_io(&self) -> bool {
        self.is_awaited() && !matches!(self.kind, Kind::Timer(_))
    }
}

impl State {
    pub(super) fn add_task(&mut self, owner: Id, id: Id, kind: Kind) {
        self.attach(id, Task { owner, kind, orphaned_at: None, is_unwanted: false });
    }

    /// Forgets a task, without a word to the parent.
    pub(super) fn remove_task(&mut self, id: Id) -> Option<Task> {
        let task = self.tasks.remove(&id)?;
        if let Kind::Timer(timer) = &task.kind {
            self.timers.remove(&(timer.rank, id));
        }
        if let Some(call) = self.calls.get_mut(&task.owner) {
            call.tasks.remove(&id);
            match &task.kind {
                Kind::Timer(_) => call.timers -= 1,
                Kind::Op(op) if op.is_running() => call.ops_running -= 1,
                _ => {}
            }
        }
        Some(task)
    }

    /// Forgets a task, and has the parent drop its side of it.
    pub(super) fn cancel_task(&mut self, id: Id) -> Option<Task> {
        let task = self.remove_task(id)?;
        match &task.kind {
            Kind::Op(op) if op.is_running() => self.governor.report(Report::CancelOp { op: id }),
            Kind::Inflow(inflow) if inflow.is_open() => self.report_flow(id, Flow::Close),
            Kind::Outflow(_) => {
                self.report_flow(id, Flow::Error("The upload was abandoned.".into()))
            }
            _ => {}
        }
        Some(task)
    }

    pub(super) fn tasks_of(&self, call: &Call) -> impl Iterator<Item = &Task> {
        call.tasks.iter().filter_map(|id| self.tasks.get(id))
    }

    pub(super) fn attach(&mut self, id: Id, task: Task) {
        let Some(call) = self.calls.get_mut(&task.owner) else { return };
        call.tasks.insert(id);
        call.has_tasks_to_cancel |= call.gives_up(&task);
        match &task.kind {
            Kind::Timer(timer) => {
                call.timers += 1;
                self.timers.insert((timer.rank, id));
            }
            Kind::Op(op) if op.is_running() => call.ops_running += 1,
            Kind::Op(_) => call.ops_queued.push_back(id),
            _ => {}
        }
        self.tasks.insert(id, task);
    }
}
