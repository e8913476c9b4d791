//! Whatever a call has under way: timers, host operations and streams. They end with their call.
//!
//! The engine cannot say which call a promise belongs to, so a task goes to the call whose turn made
//! it. When calls share a promise, as with a cached token or a queue, one goes on in another's turn,
//! and its tasks are put down to that other. So an ending call leaves its tasks to another call if
//! there is a sign of that on either side, and they are cancelled only when there is none.

use super::State;
use super::calls::{Call, Phase};
use super::inflow::Inflow;
use super::ops::Operation;
use super::outflow::Outflow;
use super::timers::Timer;
use crate::wire::{Flow, Id, Report};

pub struct Task {
    pub owner: Id,
    pub kind: Kind,
    /// Set once the task has outlived its first owner. Calls newer than this never inherit it, so
    /// that steady traffic cannot keep it alive for ever.
    last_heir: Option<Id>,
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
    fn is_awaited_io(&self) -> bool {
        self.is_awaited() && !matches!(self.kind, Kind::Timer(_))
    }
}

impl State {
    pub(super) fn add_task(&mut self, owner: Id, id: Id, kind: Kind) {
        self.attach(id, Task { owner, kind, last_heir: None });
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

    /// Hands on or cancels the tasks of a call that is ending.
    pub(super) fn settle_estate(&mut self, ending: Id) {
        let Some(call) = self.calls.get(&ending).filter(|call| !call.tasks.is_empty()) else {
            return;
        };
        let (estate, depended_on) = (call.tasks.clone(), self.may_work_for_others(call));
        let newest = self.calls.keys().next_back().copied().unwrap_or(ending);
        let heir = (self.calls.iter())
            .find(|(id, call)| **id != ending && (depended_on || self.may_depend_on_others(call)))
            .map(|(id, _)| *id);
        for id in estate {
            let last_heir = self.tasks.get(&id).and_then(|task| task.last_heir).unwrap_or(newest);
            match heir.filter(|heir| *heir <= last_heir) {
                None => drop(self.cancel_task(id)),
                Some(owner) => {
                    if let Some(task) = self.remove_task(id) {
                        self.attach(
                            id,
                            Task { owner, kind: task.kind, last_heir: Some(last_heir) },
                        );
                    }
                }
            }
        }
        if let Some(heir) = heir {
            self.run_queued_ops(heir);
        }
    }

    /// A call that ran to its end has had what it waited for, so whoever still waits is likely to be
    /// another. One whose caller left was itself still waiting, and its own requests must stop.
    fn may_work_for_others(&self, ending: &Call) -> bool {
        self.tasks_of(ending)
            .any(|task| task.is_awaited_io() && (!ending.abandoned || task.last_heir.is_some()))
    }

    fn may_depend_on_others(&self, call: &Call) -> bool {
        let waits_for_its_own = |task: &Task| task.last_heir.is_none() && task.is_awaited_io();
        match call.phase {
            Phase::Waiting => !self.tasks_of(call).any(waits_for_its_own),
            Phase::Streaming => call.entangled,
            Phase::Answered => false,
        }
    }

    fn tasks_of(&self, call: &Call) -> impl Iterator<Item = &Task> {
        call.tasks.iter().filter_map(|id| self.tasks.get(id))
    }

    pub(super) fn attach(&mut self, id: Id, task: Task) {
        let Some(call) = self.calls.get_mut(&task.owner) else { return };
        call.tasks.insert(id);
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
