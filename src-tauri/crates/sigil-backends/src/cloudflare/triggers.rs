//! A published capability's schedule, as a Cron Trigger. While it may have one, nothing runs here.

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_base::capability::{Version, timetable_of};
use sigil_core::CapabilityId;
use sigil_workers::Schedule;

use super::{Cloud, CloudError, Record, Role, Session};

impl Cloud {
    /// On any account, since a Worker outlasts a change of the settings.
    pub fn may_trigger(&self, id: &CapabilityId) -> bool {
        let key = Role::Published.of(id);
        let has_one = |record: &Record| record.held && record.trigger.is_some();
        self.accounts.lock().values().any(|it| it.ledger.lock().record(&key).is_some_and(has_one))
    }

    /// Refuses a schedule that Cloudflare cannot keep.
    pub fn portable_schedule(&self, version: &Version) -> ApiResult<Option<Schedule>> {
        let Some(schedule) = &version.manifest.schedule else { return Ok(None) };
        let refuse = |problem: &str| {
            let sentence =
                format!("The schedule of {} cannot run on Cloudflare: {problem}.", version.id);
            ErrorCode::Unsupported.says(sentence).about("schedule")
        };
        let timetable =
            timetable_of(schedule, &self.clock).map_err(|it| refuse(&it.to_string()))?;
        let minutes = timetable.to_the_minute();
        let timezone = timetable.zone_name().map(str::to_owned);
        Ok(Some(Schedule {
            cron: schedule.cron.clone(),
            minutes: minutes.ok_or_else(|| refuse("a Cron Trigger fires at most once a minute"))?,
            timezone: timezone.ok_or_else(|| {
                refuse("this machine's time zone has no name. Give it a `timezone`")
            })?,
            input: schedule.input.clone(),
            trigger: timetable.cover_in_utc(self.clock.wall()),
        }))
    }

    /// A pause, a lost grant or a revoked token takes the trigger away, and leaves the Worker up.
    pub(super) fn schedule_to_upload(&self, version: &Version) -> Option<Schedule> {
        let capability = self.catalog.get(&version.id, self.clock.wall())?;
        let agent = version.id.agent();
        let has_author = agent.is_owner() || self.access.caller(&agent).is_some();
        let may_run =
            has_author && !capability.is_paused && capability.ungranted_schedule(version).is_none();
        self.portable_schedule(version).ok().flatten().filter(|_| may_run)
    }
}

impl Session {
    /// After an upload. `record` says that it may have a trigger, and is left saying what is known.
    pub(super) async fn set_trigger(
        &self,
        wanted: &Option<String>,
        before: &Record,
        record: &mut Record,
    ) -> Result<(), CloudError> {
        let is_known = before.build.is_some() && before.trigger == *wanted;
        if record.trigger.is_none() || is_known {
            return Ok(());
        }
        let unanswered = self.api.unanswered();
        let result = self.api.set_trigger(&record.name, wanted.as_deref()).await;
        match &result {
            Ok(()) => record.trigger.clone_from(wanted),
            Err(_) if self.api.unanswered() == unanswered => {
                record.trigger.clone_from(&before.trigger)
            }
            Err(_) => {}
        }
        result
    }
}
