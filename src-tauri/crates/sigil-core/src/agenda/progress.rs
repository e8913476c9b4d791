//! How far one schedule has got.
//!
//! The last due time alone would not do. After a clock that was years ahead had been put right, the
//! schedule would be silent for those years. So what has run is kept apart from where it stands.

use serde::{Deserialize, Serialize};

use crate::{Timestamp, Timetable};

const MOST_STRETCHES: usize = 16;

/// It is stored as this JSON. Its times are [`Timetable::mark`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    timetable: String,
    /// Due times up to here need nothing more. `None` while it is not active.
    cursor: Option<i64>,
    /// The first and last due time of each unbroken stretch of runs, in order.
    ran: Vec<(i64, i64)>,
}

impl Progress {
    pub(super) fn is_for(&self, timetable: &Timetable) -> bool {
        self.timetable == timetable.name()
    }

    /// Returns whether it has changed.
    pub(super) fn resume(&mut self, timetable: &Timetable, now: Timestamp) -> bool {
        if !self.is_for(timetable) {
            *self = Self { timetable: timetable.name().to_owned(), ..Self::default() };
        }
        let was_suspended = self.cursor.is_none();
        self.cursor.get_or_insert(timetable.mark(now));
        was_suspended
    }

    /// Returns whether it has changed.
    pub(super) fn suspend(&mut self) -> bool {
        self.cursor.take().is_some()
    }

    pub(super) fn move_to(&mut self, timetable: &Timetable, time: Timestamp) {
        self.cursor = Some(timetable.mark(time));
    }

    pub(super) fn handled_until(&self, timetable: &Timetable) -> Option<Timestamp> {
        self.cursor.map(|cursor| timetable.time_of(cursor))
    }

    pub(super) fn has_run(&self, timetable: &Timetable, due: Timestamp) -> bool {
        self.end_of_stretch(timetable.mark(due)).is_some()
    }

    /// The first due time after `time` that has not run.
    pub(super) fn next_after(&self, timetable: &Timetable, time: Timestamp) -> Option<Timestamp> {
        let mut next = timetable.after(time)?;
        while let Some(end) = self.end_of_stretch(timetable.mark(next)) {
            next = timetable.after(next.max(timetable.time_of(end)))?;
        }
        Some(next)
    }

    /// `is_next` says that no due time lies between the cursor and this one.
    pub(super) fn record_run(&mut self, timetable: &Timetable, due: Timestamp, is_next: bool) {
        let (mark, cursor) = (timetable.mark(due), self.cursor);
        match self.ran.iter_mut().find(|(_, last)| is_next && Some(*last) == cursor) {
            Some((_, last)) => *last = mark.max(*last),
            None => self.ran.push((mark, mark)),
        }
        self.ran.sort_unstable();
        // The shortest gap then counts as run, which errs on the safe side.
        let gap_before = |place: &usize| self.ran[*place].0.saturating_sub(self.ran[place - 1].1);
        let place = (1..self.ran.len()).min_by_key(gap_before);
        if let Some(place) = place.filter(|_| self.ran.len() > MOST_STRETCHES) {
            let (_, last) = self.ran.remove(place);
            self.ran[place - 1].1 = last.max(self.ran[place - 1].1);
        }
        self.cursor = Some(mark);
    }

    fn end_of_stretch(&self, mark: i64) -> Option<i64> {
        self.ran.iter().find(|(first, last)| (*first..=*last).contains(&mark)).map(|it| it.1)
    }
}
