//! `setTimeout` and `setInterval`.

use std::time::{Duration, Instant};

use super::tasks::{Kind, Task};
use super::{Callback, Signal, State, Wakeup};
use crate::wire::Id;

/// For one call, as in workerd.
const MAX_TIMERS: usize = 10_000;

pub struct Timer {
    /// Where it stands in the order of firing. Timers set in one turn are ranked from one moment,
    /// so that their order depends on their delays alone and not on how the thread was scheduled.
    pub rank: Instant,
    due: Instant,
    interval: Option<Duration>,
    callback: Callback,
}

impl State {
    /// Gives nothing if the call has as many timers as it may.
    pub fn set_timer(&mut self, callback: Callback, delay: Duration, repeats: bool) -> Option<Id> {
        self.calls.get(&self.current).filter(|call| call.timers < MAX_TIMERS)?;
        let now = Instant::now();
        let rank = *self.turn_time.get_or_insert(now) + delay;
        let timer = Timer { rank, due: now + delay, interval: repeats.then_some(delay), callback };
        let id = self.new_id();
        self.add_task(self.current, id, Kind::Timer(timer));
        Some(id)
    }

    /// The id comes from the script, and may be anything.
    pub fn clear_timer(&mut self, id: Id) {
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
        if let Some(interval) = timer.interval {
            timer.due = Instant::now() + interval;
            timer.rank = timer.due;
            self.attach(id, task);
        }
        true
    }
}
