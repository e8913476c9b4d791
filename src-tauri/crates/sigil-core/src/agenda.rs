//! Which schedules run now, on a machine that sleeps, travels and is switched off.
//!
//! It goes by the wall clock alone, and is asked often, since a timer would stand still during sleep.
//! Of several due times that have passed, only the latest runs.

mod progress;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CapabilityId, Timestamp, Timetable};
pub use progress::Progress;

/// A due time that is first noticed later than this has been missed, whatever the cause.
const GRACE: Duration = Duration::from_secs(60);

/// What becomes of a due time that passed during sleep, while the app was off, or during the run before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Missed {
    /// The latest of them runs.
    #[default]
    Once,
    Skip,
}

#[derive(Clone, Copy, Debug)]
pub struct AgendaPolicy {
    pub most_running: usize,
    /// How long after waking a missed run waits, since the network may not be up yet.
    pub wake_delay: Duration,
}

pub struct Agenda {
    progress: BTreeMap<CapabilityId, Progress>,
    active: BTreeMap<CapabilityId, Active>,
    running: BTreeSet<CapabilityId>,
    unsaved: BTreeSet<CapabilityId>,
    awake_since: Timestamp,
}

struct Active {
    timetable: Timetable,
    missed: Missed,
    /// All due times up to here have been dealt with.
    handled_until: Timestamp,
    next: Option<Timestamp>,
    /// When its last run ended.
    free_since: Timestamp,
    /// A due time that is to run, and the one after it, which would take its place.
    waiting: Option<(Timestamp, Option<Timestamp>)>,
}

#[derive(Debug, Default)]
pub struct Tick {
    /// They may begin once [`Agenda::take_unsaved`] is on disk.
    pub starts: Vec<Start>,
    /// Each with the latest due time that it missed.
    pub skipped: Vec<(CapabilityId, Timestamp)>,
}

#[derive(Debug)]
pub struct Start {
    pub id: CapabilityId,
    pub due_at: Timestamp,
    before: Progress,
}

impl Agenda {
    /// No schedule is active until it is [set](Agenda::set).
    pub fn new(progress: BTreeMap<CapabilityId, Progress>, now: Timestamp) -> Self {
        let (active, running, unsaved) = Default::default();
        Self { progress, active, running, unsaved, awake_since: now }
    }

    /// One that was not active, or had another expression, has missed nothing before `now`.
    pub fn set(
        &mut self,
        id: &CapabilityId,
        timetable: &Timetable,
        missed: Missed,
        now: Timestamp,
    ) {
        if let Some(same) = self.active.get_mut(id).filter(|it| it.timetable.is_same_as(timetable))
        {
            same.missed = missed;
            return;
        }
        let progress = self.progress.entry(id.clone()).or_default();
        if progress.resume(timetable, now) {
            self.unsaved.insert(id.clone());
        }
        let mut active = Active {
            timetable: timetable.clone(),
            missed,
            handled_until: now,
            next: None,
            free_since: Timestamp(i64::MIN),
            waiting: None,
        };
        active.follow(progress);
        self.active.insert(id.clone(), active);
    }

    /// It does not run, and what is due meanwhile is not made up for.
    pub fn hold(&mut self, id: &CapabilityId) {
        self.active.remove(id);
        if self.progress.get_mut(id).is_some_and(Progress::suspend) {
            self.unsaved.insert(id.clone());
        }
    }

    pub fn forget(&mut self, id: &CapabilityId) {
        self.active.remove(id);
        self.progress.remove(id);
    }

    /// The machine has slept until about now.
    pub fn wake(&mut self, now: Timestamp) {
        self.awake_since = now;
    }

    pub fn tick(&mut self, now: Timestamp, policy: AgendaPolicy) -> Tick {
        self.awake_since = self.awake_since.min(now);
        let is_settled = now.since(self.awake_since) >= policy.wake_delay;
        let (mut tick, mut ready) = (Tick::default(), Vec::new());
        for (id, active) in &mut self.active {
            let Some(progress) = self.progress.get_mut(id) else { continue };
            let mut pass_over = |active: &mut Active, progress: &mut Progress| {
                progress.move_to(&active.timetable, now);
                active.follow(progress);
                self.unsaved.insert(id.clone());
            };
            // The clock has been set back, or the owner has gone west.
            if active.handled_until > now {
                pass_over(active, progress);
            }
            active.free_since = active.free_since.min(now);
            let Some(first) = active.next.filter(|next| *next <= now) else { continue };
            if self.running.contains(id) {
                continue;
            }
            let due = match active.waiting {
                Some((due, after)) if due <= now && after.is_none_or(|after| now < after) => due,
                _ => {
                    let due = active.timetable.latest(now).map_or(first, |it| it.max(first));
                    let was_missed =
                        due < self.awake_since.max(active.free_since) || now.since(due) > GRACE;
                    if was_missed && active.missed == Missed::Skip {
                        tick.skipped.push((id.clone(), due));
                        pass_over(active, progress);
                        continue;
                    }
                    active.waiting = Some((due, active.timetable.after(due)));
                    due
                }
            };
            if progress.has_run(&active.timetable, due) {
                pass_over(active, progress);
            } else if is_settled || due >= self.awake_since {
                ready.push((first, due, id.clone()));
            }
        }
        ready.sort();
        ready.truncate(policy.most_running.saturating_sub(self.running.len()));
        tick.starts.extend(ready.into_iter().filter_map(|(_, due, id)| self.start(id, due)));
        tick
    }

    /// Takes back a start that could not be saved. It is due again.
    pub fn undo(&mut self, Start { id, before, .. }: Start) {
        self.running.remove(&id);
        if let Some((active, progress)) = self.active.get_mut(&id).zip(self.progress.get_mut(&id))
            && before.is_for(&active.timetable)
        {
            *progress = before;
            active.follow(progress);
            self.unsaved.insert(id);
        }
    }

    /// A run that somebody has asked for. False if it is running already.
    pub fn begin_manually(&mut self, id: &CapabilityId) -> bool {
        self.running.insert(id.clone())
    }

    pub fn finish(&mut self, id: &CapabilityId, now: Timestamp) {
        self.running.remove(id);
        if let Some(active) = self.active.get_mut(id) {
            active.free_since = now;
        }
    }

    /// It lies in the past while a run waits to begin.
    pub fn next_at(&self, id: &CapabilityId) -> Option<Timestamp> {
        let active = self.active.get(id)?;
        active.waiting.map(|(due, _)| due).or(active.next)
    }

    /// The earliest of all.
    pub fn next(&self) -> Option<Timestamp> {
        self.active.values().filter_map(|active| active.next).min()
    }

    pub fn is_running(&self, id: &CapabilityId) -> bool {
        self.running.contains(id)
    }

    /// Those that are active, or have been.
    pub fn known(&self) -> impl Iterator<Item = &CapabilityId> {
        self.progress.keys()
    }

    pub fn take_unsaved(&mut self) -> Vec<(CapabilityId, Progress)> {
        let ids = std::mem::take(&mut self.unsaved).into_iter();
        ids.filter_map(|id| self.progress.get(&id).cloned().map(|it| (id, it))).collect()
    }

    pub fn mark_unsaved(&mut self, ids: impl IntoIterator<Item = CapabilityId>) {
        self.unsaved.extend(ids);
    }

    fn start(&mut self, id: CapabilityId, due_at: Timestamp) -> Option<Start> {
        let (active, progress) = self.active.get_mut(&id).zip(self.progress.get_mut(&id))?;
        let before = progress.clone();
        progress.record_run(&active.timetable, due_at, active.next == Some(due_at));
        active.follow(progress);
        self.running.insert(id.clone());
        self.unsaved.insert(id.clone());
        Some(Start { id, due_at, before })
    }
}

impl Active {
    fn follow(&mut self, progress: &Progress) {
        self.handled_until = progress.handled_until(&self.timetable).unwrap_or(self.handled_until);
        self.next = progress.next_after(&self.timetable, self.handled_until);
        self.waiting = None;
    }
}
