//! A timetable for a cron that knows only UTC and whole minutes, as Cloudflare's does.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::tz::Offset;

use super::{Timetable, instant};
use crate::Timestamp;

/// By name, since crons differ on whether Sunday is 0 or 1.
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const MINUTES_A_DAY: i32 = 1440;
const OVER_A_YEAR: Duration = Duration::from_secs(400 * 86_400);

impl Timetable {
    /// Its own expression in five fields, each run at the start of its minute. `None` if it is due
    /// more than once in a minute.
    pub fn to_the_minute(&self) -> Option<String> {
        let fields: Vec<_> = self.cron.as_str().split_whitespace().collect();
        let is_once = self.cron.pattern.seconds.values().len() == 1;
        is_once.then(|| fields[fields.len().saturating_sub(5)..].join(" "))
    }

    /// One expression in UTC that names every due minute, in summer and in winter. It can name other
    /// minutes too, so whoever it wakes has to check the time.
    pub fn cover_in_utc(&self, now: Timestamp) -> String {
        let pattern = &self.cron.pattern;
        let mut offsets = BTreeSet::from([self.zone.to_offset(instant(now))]);
        let mut times = Vec::new();
        for change in self.zone.following(instant(now)) {
            let at = Timestamp(change.timestamp().as_millisecond());
            if at > now + OVER_A_YEAR {
                break;
            }
            offsets.insert(change.offset());
            // A time that the change leaps over is due at the change, in whichever year it is named.
            let before = self.zone.to_offset(instant(Timestamp(at.0 - 1)));
            let [from, to] = [before, change.offset()].map(|it| minute_of_day(it, at));
            let leap = (change.offset().seconds() - before.seconds()) / 60;
            if self.is_fixed && self.minutes_of_day().any(|it| (from..from + leap).contains(&it)) {
                times.push(
                    to + if to < from { MINUTES_A_DAY } else { 0 } - change.offset().seconds() / 60,
                );
            }
        }
        for offset in offsets {
            times.extend(self.minutes_of_day().map(|it| it - offset.seconds() / 60));
        }
        let each = |part: fn(i32) -> i32| times.iter().copied().map(part).collect::<BTreeSet<_>>();
        let minutes = list(each(|it| it.rem_euclid(60)), 60);
        let hours = list(each(|it| it.rem_euclid(MINUTES_A_DAY) / 60), 24);
        let day_shifts = each(|it| it.div_euclid(MINUTES_A_DAY));

        let is_same_day = day_shifts.iter().all(|shift| *shift == 0);
        let whole = |values: Vec<u16>, all| list(values.into_iter().map(i32::from).collect(), all);
        let months = if is_same_day { whole(pattern.months.values(), 12) } else { "*".into() };
        let has_dates = is_same_day && pattern.is_dow_wildcard() && !pattern.days.has_modifiers();
        let days = if has_dates { whole(pattern.days.values(), 31) } else { "*".into() };
        let mut weekdays = "*".to_owned();
        if pattern.is_dom_wildcard() && !pattern.days_of_week.has_modifiers() {
            let shifted =
                |day| day_shifts.iter().map(move |by| (i32::from(day) + by).rem_euclid(7));
            let named: BTreeSet<_> =
                pattern.days_of_week.values().into_iter().flat_map(shifted).collect();
            if named.len() < WEEKDAYS.len() {
                weekdays =
                    named.iter().map(|day| WEEKDAYS[*day as usize]).collect::<Vec<_>>().join(",");
            }
        }
        [minutes, hours, days, months, weekdays].join(" ")
    }

    fn minutes_of_day(&self) -> impl Iterator<Item = i32> {
        let pattern = &self.cron.pattern;
        pattern.hours.values().into_iter().flat_map(|hour| {
            pattern.minutes.values().into_iter().map(move |minute| i32::from(hour * 60 + minute))
        })
    }
}

fn minute_of_day(offset: Offset, at: Timestamp) -> i32 {
    let time = offset.to_datetime(instant(at));
    i32::from(time.hour()) * 60 + i32::from(time.minute())
}

fn list(values: BTreeSet<i32>, all: usize) -> String {
    if values.len() == all {
        return "*".into();
    }
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}
