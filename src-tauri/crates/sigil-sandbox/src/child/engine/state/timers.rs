//! `setTimeout` and `setInterval`.
//!
//! A timer ends with its call. But a timer has no way to reject, and a script may have kept a promise
//! that only this timer can settle. So the last few are suspended, and go on in a later call that
//! turns out to be waiting for them.

use std::time::{Duration, Instant};

use super::calls::Call;
use super::tasks::{Kind, Task};
use super::{Callback, Signal, State, Wakeup};
use crate::LogLevel;
use crate::wire::Id;

/// For one call, as in workerd.
const MAX_TIMERS: usize = 10_000;

const MAX_SUSPENDED: usize = 256;

/// A callback keeps alive whatever it can see. So above this part of the memory limit only the last
/// call's timers are kept, and above the next none.
const KEEP_ALL_BELOW: usize = 8;
const KEEP_LAST_BELOW: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum TimerKind {
    Timeout,
    Interval,
    /// Node's `setImmediate`. It is the next step of some work, and so is finished as a request is.
    Immediate,
    /// That of `AbortSignal.timeout`, which a script cannot clear and does not miss.
    Deadline,
}

pub struct Timer {
    /// Where it stands in the order of firing. Timers set in one turn are ranked from one moment,
    /// so that their order depends on their delays alone and not on how the thread was scheduled.
    pub rank: Instant,
    due: Instant,
    delay: Duration,
    kind: TimerKind,
    /// Set by work that went on after the answer, as the pause before a retry is.
    is_background: bool,
    is_logged: bool,
    callback: Callback,
}

pub struct Suspended {
    cohort: Id,
    timer: Timer,
}

impl Timer {
    /// Whether a call that has had its answer lingers for it.
    pub fn holds(&self, call: &Call) -> bool {
        self.is_background
            && call.wants_its_requests()
            && !call.is_out_of_time
            && call.lingers_until.is_none_or(|until| self.due <= until)
    }
}

impl State {
    /// Gives nothing if the call has as many timers as it may.
    pub fn set_timer(
        &mut self,
        callback: Callback,
        delay: Duration,
        kind: TimerKind,
    ) -> Option<Id> {
        let call = self.calls.get(&self.current).filter(|call| call.timers < MAX_TIMERS)?;
        let is_background = kind == TimerKind::Immediate
            || kind == TimerKind::Timeout && !call.is_open() && call.lingers_until.is_some();
        let now = Instant::now();
        let rank = *self.turn_time.get_or_insert(now) + delay;
        let due = now + delay;
        let timer = Timer { rank, due, delay, kind, is_background, is_logged: false, callback };
        let id = self.new_id();
        self.add_task(self.current, id, Kind::Timer(timer));
        Some(id)
    }

    /// The id comes from the script, and may be anything.
    pub fn clear_timer(&mut self, id: Id) {
        self.suspended.remove(&id);
        if matches!(self.tasks.get(&id), Some(Task { kind: Kind::Timer(_), .. })) {
            self.remove_task(id);
        }
    }

    pub(super) fn next_timer(&self) -> Option<(Instant, Id)> {
        let &(_, id) = self.timers.first()?;
        let Kind::Timer(timer) = &self.tasks.get(&id)?.kind else { return None };
        Some((timer.due, id))
    }

    /// Only a timer due before `now` fires, so one that keeps setting itself lets the mail through.
    pub(super) fn fire_timer(&mut self, now: Instant) -> bool {
        let Some((_, id)) = self.next_timer().filter(|(due, _)| *due < now) else { return false };
        let Some(mut task) = self.remove_task(id) else { return false };
        let Kind::Timer(timer) = &mut task.kind else { return false };
        let callback = timer.callback.clone();
        self.wakeups.push_back(Wakeup { call: task.owner, callback, signal: Signal::Ready });
        if timer.kind == TimerKind::Interval {
            timer.due = Instant::now() + timer.delay;
            timer.rank = timer.due;
            self.attach(id, task);
        }
        true
    }

    /// Takes the timers of a call that has nothing else left, and says so in its log.
    pub(super) fn suspend_timers(&mut self, owner: Id) {
        let ids = self.calls.get(&owner).map(|call| call.tasks.clone());
        let Some(ids) = ids.filter(|ids| !ids.is_empty()) else { return };
        let cohort = self.cohort_of(owner);
        let mut dropped = None;
        if self.governor.memory_used() > self.governor.memory_limit() / KEEP_ALL_BELOW {
            self.discard_suspended();
        }
        for id in ids {
            let Some(Task { kind: Kind::Timer(mut timer), .. }) = self.remove_task(id) else {
                continue;
            };
            if timer.kind == TimerKind::Deadline {
                self.has_lost_callbacks = true;
                continue;
            }
            if !std::mem::replace(&mut timer.is_logged, true) {
                dropped.get_or_insert((timer.kind, timer.delay, 0)).2 += 1;
            }
            timer.is_background = false;
            self.suspended.insert(id, Suspended { cohort, timer });
        }
        if self.governor.memory_used() > self.governor.memory_limit() / KEEP_LAST_BELOW {
            self.discard_suspended();
        }
        while self.suspended.len() > MAX_SUSPENDED {
            self.suspended.pop_first();
            self.has_lost_callbacks = true;
        }
        if let Some((kind, delay, count)) = dropped {
            self.log_for(owner, LogLevel::Warn, dropped_notice(kind, delay, count));
        }
    }

    /// Gives the call the suspended timers that are due within its timeout: those of one cohort, or
    /// else all. Returns whether there were any.
    pub(super) fn resume_timers(&mut self, call: Id, cohort: Option<Id>) -> bool {
        let Some(timeout) = self.calls.get(&call).map(|call| call.limits.timeout) else {
            return false;
        };
        let now = Instant::now();
        let is_wanted = |_: &Id, it: &mut Suspended| {
            cohort.is_none_or(|cohort| self.cohorts.resolve(it.cohort) == cohort)
                && it.timer.due.duration_since(now) <= timeout
        };
        let timers: Vec<_> = self.suspended.extract_if(.., is_wanted).collect();
        let is_any = !timers.is_empty();
        for (id, Suspended { cohort, timer }) in timers {
            self.join(call, cohort);
            self.add_task(call, id, Kind::Timer(timer));
        }
        is_any
    }

    fn discard_suspended(&mut self) {
        self.has_lost_callbacks |= !std::mem::take(&mut self.suspended).is_empty();
    }
}

fn dropped_notice(kind: TimerKind, delay: Duration, count: usize) -> String {
    let function = match kind {
        TimerKind::Interval => "setInterval",
        TimerKind::Immediate => "setImmediate",
        TimerKind::Timeout | TimerKind::Deadline => "setTimeout",
    };
    let others = if count > 1 { format!(", as were {} more", count - 1) } else { String::new() };
    format!(
        "A timer ({function}, {} ms) was dropped when its call ended{others}. Await the work before \
         returning or, in a module, give its promise to ctx.waitUntil(). Clear a timer that is no \
         longer needed.",
        delay.as_millis()
    )
}
