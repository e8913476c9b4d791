//! Reads and checks a capability's schedule.

use sigil_api::error::ApiResult;
use sigil_api::wire::Schedule;
use sigil_core::{Missed, Timetable, TimetableError};

use super::draft::invalid;
use super::{Form, InputSchema, Manifest, Strictness};
use crate::clock::Clock;
use crate::config::Config;

pub fn timetable_of(schedule: &Schedule, clock: &Clock) -> Result<Timetable, TimetableError> {
    Timetable::new(&schedule.cron, schedule.timezone.as_deref(), &clock.time_zone())
}

/// Asked of one that is stored too, since the owner can raise the limit.
pub fn check_interval(timetable: &Timetable, config: &Config) -> Result<(), String> {
    let (shortest, least) = (timetable.shortest_interval(), config.schedules.min_interval.0);
    if shortest >= least {
        return Ok(());
    }
    let [shortest, least] = [shortest, least].map(humantime::format_duration);
    Err(format!(
        "its runs would be {shortest} apart, and the least is {least} (schedules.min_interval)"
    ))
}

/// Spells it the one way, so that the same schedule is the same grant.
pub(super) fn normalize(mut schedule: Schedule) -> Schedule {
    schedule.cron = schedule.cron.split_whitespace().collect::<Vec<_>>().join(" ");
    schedule.timezone =
        schedule.timezone.map(|it| it.trim().into()).filter(|it: &String| !it.is_empty());
    schedule.missed.take_if(|missed| *missed == Missed::default());
    schedule
}

/// Nobody is there when a run fails, so whatever can be known is refused now.
pub(super) fn check(manifest: &Manifest, config: &Config) -> ApiResult<()> {
    let Some(schedule) = &manifest.schedule else { return Ok(()) };
    let clock = Clock::default();
    let timetable = timetable_of(schedule, &clock).map_err(|error| match error {
        TimetableError::Zone => invalid("schedule", error).about("schedule.timezone"),
        TimetableError::Expression(_) => invalid("schedule", error),
    })?;
    timetable
        .after(clock.wall())
        .ok_or_else(|| invalid("schedule", "it names a day that never comes"))?;
    check_interval(&timetable, config).map_err(|problem| invalid("schedule", problem))?;
    if manifest.form == Form::Execute || schedule.input.is_some() {
        let schema = InputSchema::compile(manifest.schema.as_ref());
        let input = schema.and_then(|it| it.prepare(schedule.input.clone(), "", Strictness::Exact));
        input.map_err(|error| {
            let problem = format!(
                "each run would be refused. {} Give the schedule an `input` that fits, as in \
                 {{\"cron\": {:?}, \"input\": {{…}}}}",
                error.error, schedule.cron
            );
            invalid("schedule", problem).about("schedule.input")
        })?;
    }
    Ok(())
}
