//! The times that a cron expression names, in one time zone.
//!
//! A *fixed* expression names times of day, as `30 2 * * *` does. It is due once on the night when
//! that time comes twice, and at the end of the gap on the night when it never comes. Any other
//! expression is an interval, which follows real time.

mod utc;

use std::time::Duration;

use croner::parser::{CronParser, FixedTimeRule, Year};
use croner::{Cron, JobType};
use jiff::ZonedDateTime;
use jiff::tz::Offset;
pub use jiff::tz::TimeZone;

use crate::Timestamp;

const LONGEST_EXPRESSION: usize = 200;
const DAY: u32 = 86_400;

#[derive(Clone, Debug)]
pub struct Timetable {
    cron: Cron,
    zone: TimeZone,
    /// The expression, and the zone if it names one. It stays the same when the owner travels.
    name: String,
    is_fixed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimetableError {
    #[error(
        "it is not a cron expression ({0}). Write minute, hour, day, month and weekday, as in \
         \"0 8 * * 1-5\" for 08:00 on weekdays"
    )]
    Expression(String),
    #[error(
        "its `timezone` is unknown. Give a name such as Europe/Berlin, America/New_York or UTC"
    )]
    Zone,
}

impl Timetable {
    /// With no `timezone`, it is in the `local` one.
    pub fn new(
        cron: &str,
        timezone: Option<&str>,
        local: &TimeZone,
    ) -> Result<Self, TimetableError> {
        if cron.len() > LONGEST_EXPRESSION {
            return Err(TimetableError::Expression("it is too long".into()));
        }
        let parser = CronParser::builder()
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            // `0/15` is how several other systems write it.
            .sloppy_ranges(true);
        if let Some(problem) = field_out_of_range(cron) {
            return Err(TimetableError::Expression(problem));
        }
        let parsed = parser.build().parse(cron).map_err(|error| {
            TimetableError::Expression(match cron.split_whitespace().count() {
                5 | 6 => error.to_string().trim_end_matches('.').to_owned(),
                _ => "it needs five fields, or six with seconds first".into(),
            })
        })?;
        let zone = timezone.map_or_else(|| Ok(local.clone()), TimeZone::get);
        Ok(Self {
            is_fixed: parsed.determine_job_type() == JobType::FixedTime,
            cron: parsed,
            zone: zone.map_err(|_| TimetableError::Zone)?,
            name: format!("{cron} {}", timezone.unwrap_or_default()),
        })
    }

    /// The first due time after `time`. `None` if there is none, as for the 30th of February.
    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        self.cron.find_next_occurrence(&self.whole_second(time), false).ok().map(timestamp)
    }

    /// The last due time that is not after `time`.
    pub fn latest(&self, time: Timestamp) -> Option<Timestamp> {
        self.cron.find_previous_occurrence(&self.whole_second(time), true).ok().map(timestamp)
    }

    /// The least time between two due times, apart from changes of the clock.
    pub fn shortest_interval(&self) -> Duration {
        let pattern = &self.cron.pattern;
        let (minutes, seconds) = (pattern.minutes.values(), pattern.seconds.values());
        let mut times = Vec::new();
        for hour in pattern.hours.values() {
            for minute in &minutes {
                let start = u32::from(hour * 60 + minute) * 60;
                times.extend(seconds.iter().map(|second| start + u32::from(*second)));
            }
        }
        if times.len() > 1 {
            times.push(times[0] + DAY);
            let gaps = times.windows(2).map(|pair| pair[1] - pair[0]);
            return Duration::from_secs(gaps.min().unwrap_or(DAY).into());
        }
        let sample =
            self.cron.iter_after(jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC));
        let days: Vec<_> = sample.take(16).map(timestamp).collect();
        days.windows(2).map(|pair| pair[1].since(pair[0])).min().unwrap_or(Duration::MAX)
    }

    /// As in `At 08:00, on Monday (Europe/Berlin)`.
    pub fn words(&self) -> String {
        let pattern = &self.cron.pattern;
        let words = self.cron.describe().replace("At every", "Every");
        let words =
            words.replace("Monday, Tuesday, Wednesday, Thursday, and Friday", "Monday to Friday");
        let is_daily = self.is_fixed
            && pattern.is_dom_wildcard()
            && pattern.is_dow_wildcard()
            && pattern.months.values().len() == 12;
        let days = if is_daily { ", every day" } else { "" };
        format!(
            "{}{days} ({})",
            words.trim_end_matches('.'),
            self.zone_name().unwrap_or("local time")
        )
    }

    /// `None` for a machine's own zone that has no name.
    pub fn zone_name(&self) -> Option<&str> {
        self.zone.iana_name()
    }

    /// What clocks in its zone read at that time, as in `Fri 2027-01-15 08:00 CET`.
    pub fn show(&self, time: Timestamp) -> String {
        let time = self.whole_second(time);
        let seconds = if time.second() == 0 { "" } else { ":%S" };
        time.strftime(&format!("%a %F %H:%M{seconds} %Z")).to_string()
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.zone == other.zone
    }

    /// What tells one due time from another. For a fixed expression that is the local date and time,
    /// so that 08:00 on Monday is one due time wherever the owner wakes up.
    pub(crate) fn mark(&self, time: Timestamp) -> i64 {
        if !self.is_fixed {
            return time.0;
        }
        let local = |time: i64| {
            let offset = self.zone.to_offset(instant(Timestamp(time))).seconds();
            time.saturating_add(i64::from(offset) * 1000)
        };
        // While an hour is repeated, all of it has been once already.
        let change = self.zone.preceding(instant(time + Duration::from_millis(1))).next();
        let before_change = change.map(|it| local(it.timestamp().as_millisecond() - 1));
        local(time.0).max(before_change.unwrap_or(i64::MIN))
    }

    /// When a [`Timetable::mark`] comes in this zone.
    pub(crate) fn time_of(&self, mark: i64) -> Timestamp {
        let local =
            || self.zone.to_timestamp(Offset::UTC.to_datetime(instant(Timestamp(mark)))).ok();
        Timestamp(self.is_fixed.then(local).flatten().map_or(mark, |it| it.as_millisecond()))
    }

    fn whole_second(&self, time: Timestamp) -> ZonedDateTime {
        instant(Timestamp(time.0 - time.0.rem_euclid(1000))).to_zoned_datetime(self.zone.clone())
    }
}

/// The parser does not say which field is wrong, and takes `*/90` minutes for every hour.
fn field_out_of_range(cron: &str) -> Option<String> {
    const FIELDS: [(&str, u32, u32); 6] = [
        ("weekday", 7, 7),
        ("month", 12, 12),
        ("day", 31, 31),
        ("hour", 23, 24),
        ("minute", 59, 60),
        ("second", 59, 60),
    ];
    let fields: Vec<_> = cron.split_whitespace().rev().collect();
    let fields = fields.iter().zip(FIELDS).filter(|_| matches!(fields.len(), 5 | 6));
    fields.into_iter().find_map(|(field, (name, last, count))| {
        field.split(',').find_map(|item| {
            let (range, step) = item.split_once('/').unwrap_or((item, ""));
            let is_above = |text: &str, most| text.parse().is_ok_and(|it: u32| it > most);
            if is_above(step, count) {
                return Some(format!("the {name} cannot go in steps of more than {count}"));
            }
            range
                .split('-')
                .any(|it| is_above(it, last))
                .then(|| format!("the {name} is at most {last}"))
        })
    })
}

fn instant(time: Timestamp) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(time.0).unwrap_or_default()
}

fn timestamp(time: ZonedDateTime) -> Timestamp {
    Timestamp(time.timestamp().as_millisecond())
}
