//! Which schedules may run, and how they stand. `runs` carries them out.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{Action, AlertCode, Event, Runs, Schedule, ScheduleState, ScheduleView};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Version, check_interval, timetable_of};
use sigil_core::{Agenda, CapabilityId, TimeZone, Timestamp, Timetable};
use sigil_store::registry::ScheduleRecord;
use tokio::sync::Notify;

use super::Console;

pub(super) struct Schedules {
    pub table: Mutex<Table>,
    /// There is something new for the loop to look at.
    pub changed: Notify,
    /// Held from taking the agenda's changes until they are on disk.
    pub saving: tokio::sync::Mutex<()>,
    pub has_new_runs: AtomicBool,
}

pub(super) struct Table {
    pub agenda: Agenda,
    /// The latest runs that failed, in a row.
    pub failures: HashMap<CapabilityId, u32>,
    standings: HashMap<CapabilityId, Standing>,
}

struct Standing {
    /// What `timetable` and `problem` were made from: the version's serial, the owner's zone and
    /// `schedules.min_interval`.
    basis: (u64, TimeZone, Duration),
    timetable: Option<Timetable>,
    problem: Option<String>,
    state: ScheduleState,
    is_alerted: bool,
}

impl Schedules {
    pub fn new(records: Vec<ScheduleRecord>, now: Timestamp) -> Self {
        let failures = records.iter().map(|it| (it.id.clone(), it.failures)).collect();
        let agenda = Agenda::new(records.into_iter().map(|it| (it.id, it.progress)).collect(), now);
        let table = Mutex::new(Table { agenda, failures, standings: HashMap::new() });
        let (changed, saving, has_new_runs) = Default::default();
        Self { table, changed, saving, has_new_runs }
    }
}

impl Table {
    pub fn take_unsaved(&mut self) -> Vec<ScheduleRecord> {
        let record = |(id, progress)| ScheduleRecord {
            failures: self.failures.get(&id).copied().unwrap_or(0),
            id,
            progress,
        };
        self.agenda.take_unsaved().into_iter().map(record).collect()
    }
}

impl Console {
    /// An agent sees its own.
    pub async fn schedules(&self, caller: &Caller) -> ApiResult<Vec<ScheduleView>> {
        caller.require_full_token()?;
        let mut views = Vec::new();
        for capability in self.catalog.scheduled(self.clock.wall()) {
            if caller.controls(&capability.id) {
                views.extend(self.runs_of(&capability, 1).await?.schedule);
            }
        }
        Ok(views)
    }

    pub async fn runs(&self, caller: &Caller, name: &str) -> ApiResult<Runs> {
        self.runs_of(&*self.controlled(caller, name)?, self.settings.load().history.runs.0).await
    }

    pub async fn pause_schedule(&self, name: &str, is_paused: bool) -> ApiResult<ScheduleView> {
        let changing = self.changes.lock().await;
        let earlier = self.visible(&Caller::owner(), name)?;
        let id = &earlier.id;
        scheduled_version(&earlier).ok_or_else(|| no_schedule(id))?;
        let capability = Capability { is_paused, ..Capability::clone(&earlier) };
        self.registry.save_capabilities(std::slice::from_ref(&capability), None).await?;
        let capability = self.catalog.put(capability);
        self.review_schedule(id);
        drop(changing);
        self.save_progress(&[]).await?;
        tracing::info!(capability = %id, is_paused, "schedule changed");
        self.events.publish(Event::Schedules);
        // A published one has its trigger taken away, or put back.
        self.cloud.notify();
        self.runs_of(&capability, 1).await?.schedule.ok_or_else(|| no_schedule(id))
    }

    /// For the author of a deploy.
    pub(super) fn schedule_in_words(&self, capability: &Capability) -> Option<String> {
        capability.versions().last()?.manifest.schedule.as_ref()?;
        let view = self.schedule_view(capability).filter(|_| capability.pending.is_none())?;
        let next = view.reason.or_else(|| {
            let timetable = timetable_of(&view.schedule, &self.clock).ok()?;
            let next = Timestamp(view.next_at?);
            Some(match capability.has_expired(next) {
                true => "It expires before its first run, unless it gets the `type` normal.".into(),
                false => format!("Its next run is at {}.", timetable.show(next)),
            })
        });
        Some(format!("Its schedule: {}. {}", view.words, next.unwrap_or_default()))
    }

    /// At once, so that a schedule counts from the moment of its change.
    pub(super) fn review_schedule(&self, id: &CapabilityId) {
        if self.update_standing(&mut self.schedules.table.lock(), id, &self.clock.time_zone()) {
            self.events.publish(Event::Schedules);
            self.schedules.changed.notify_one();
        }
    }

    /// Catches what has no word with schedules, such as a revoked token or another time zone.
    /// Returns whether there are any.
    pub(super) fn review_schedules(&self) -> bool {
        let (scheduled, zone) = (self.catalog.scheduled(self.clock.wall()), self.clock.time_zone());
        let table = &mut *self.schedules.table.lock();
        let dormant = table.agenda.known().filter(|id| !table.standings.contains_key(id)).cloned();
        let ids: Vec<_> = dormant.chain(scheduled.iter().map(|it| it.id.clone())).collect();
        if ids.iter().filter(|id| self.update_standing(table, id, &zone)).count() > 0 {
            self.events.publish(Event::Schedules);
        }
        !scheduled.is_empty()
    }

    /// Returns whether its standing has changed.
    fn update_standing(&self, table: &mut Table, id: &CapabilityId, zone: &TimeZone) -> bool {
        let (now, config) = (self.clock.wall(), self.settings.load());
        let capability = self.catalog.get(id, now);
        let earlier = table.standings.remove(id);
        let before = earlier.as_ref().map(|it| (it.state, it.basis.clone()));
        let was_alerted = earlier.as_ref().is_some_and(|it| it.is_alerted);
        let Some((capability, (version, schedule))) =
            capability.as_deref().and_then(|it| Some((it, scheduled_version(it)?)))
        else {
            match capability {
                Some(_) => table.agenda.hold(id),
                None => table.agenda.forget(id),
            }
            table.agenda.mark_unsaved(table.failures.remove_entry(id).map(|(id, _)| id));
            if was_alerted {
                self.events.set_alert_about(
                    AlertCode::ScheduleFailing,
                    Some(id.as_str()),
                    None,
                    now,
                );
            }
            return before.is_some();
        };

        let basis = (version.serial, zone.clone(), config.schedules.min_interval.0);
        let mut standing = earlier.filter(|it| it.basis == basis).unwrap_or_else(|| {
            let timetable = timetable_of(schedule, &self.clock).map_err(|it| it.to_string());
            let problem = timetable.clone().and_then(|it| check_interval(&it, &config)).err();
            let state = ScheduleState::Active;
            Standing { basis, timetable: timetable.ok(), problem, state, is_alerted: false }
        });
        standing.state = if self.cloud.may_trigger(id) {
            ScheduleState::Published
        } else if !may_run(capability, version) {
            ScheduleState::Waiting
        } else if capability.is_paused {
            ScheduleState::Paused
        } else if standing.problem.is_some() || self.author_of(id).is_err() {
            ScheduleState::Blocked
        } else {
            ScheduleState::Active
        };
        let is_active = standing.state == ScheduleState::Active;
        match standing.timetable.as_ref().filter(|_| is_active) {
            Some(it) => table.agenda.set(id, it, schedule.missed.unwrap_or_default(), now),
            None => table.agenda.hold(id),
        }

        let failures = table.failures.get(id).copied().unwrap_or(0);
        standing.is_alerted = is_active && u64::from(failures) >= config.schedules.alert_after.0;
        if standing.is_alerted != was_alerted {
            let message = standing.is_alerted.then(|| {
                format!("The scheduled runs of {id} keep failing. Its list of runs says why.")
            });
            self.events.set_alert_about(
                AlertCode::ScheduleFailing,
                Some(id.as_str()),
                message,
                now,
            );
        }
        let has_changed =
            before.is_none_or(|it| (it.0, &it.1) != (standing.state, &standing.basis));
        table.standings.insert(id.clone(), standing);
        has_changed
    }

    /// Whom a run or a hook acts as. An agent that is locked out has nothing run in its name.
    pub(super) fn author_of(&self, id: &CapabilityId) -> ApiResult<Caller> {
        let agent = id.agent();
        let author =
            if agent.is_owner() { Some(Caller::owner()) } else { self.access.caller(&agent) };
        author.ok_or_else(|| {
            ErrorCode::Forbidden
                .says(format!("The token of {agent} is revoked, so nothing runs in its name."))
                .advising(
                    format!("`sigil agent rotate {agent}` lets it back in."),
                    Action::ShowAgents,
                )
        })
    }

    async fn runs_of(&self, capability: &Capability, limit: u64) -> ApiResult<Runs> {
        let id = &capability.id;
        let is_running = || self.schedules.table.lock().agenda.is_running(id);
        // A run may begin or end during the read.
        let mut was_running = is_running();
        let mut items = self.registry.runs(id, limit, was_running).await?;
        if !was_running && is_running() {
            was_running = true;
            items = self.registry.runs(id, limit, true).await?;
        }
        let mut schedule = self.schedule_view(capability);
        if let Some(view) = &mut schedule {
            (view.running, view.last_run) = (was_running, items.first().cloned());
        }
        Ok(Runs { next_at: schedule.as_ref().and_then(|it| it.next_at), schedule, items })
    }

    /// Without its runs.
    fn schedule_view(&self, capability: &Capability) -> Option<ScheduleView> {
        let (id, (_, schedule)) = (&capability.id, scheduled_version(capability)?);
        self.review_schedule(id);
        let table = self.schedules.table.lock();
        let Standing { timetable, problem, state, .. } = table.standings.get(id)?;
        let next_at = match state {
            ScheduleState::Published => {
                timetable.as_ref().and_then(|it| it.after(self.clock.wall()))
            }
            _ => table.agenda.next_at(id),
        };
        let refusal = match state {
            ScheduleState::Waiting => Some(self.why_waiting(capability)),
            ScheduleState::Blocked if problem.is_none() => self.author_of(id).err(),
            _ => None,
        };
        let reason = match state {
            ScheduleState::Active => None,
            ScheduleState::Paused => Some("The owner has paused it.".into()),
            ScheduleState::Published if capability.is_paused => {
                Some("It runs on Cloudflare until the pause has reached there.".into())
            }
            ScheduleState::Published => Some(
                "It runs on Cloudflare, as it was published. Those runs are not recorded here."
                    .into(),
            ),
            ScheduleState::Waiting | ScheduleState::Blocked => {
                match problem.as_ref().filter(|_| refusal.is_none()) {
                    Some(problem) => Some(format!("It does not run, since {problem}.")),
                    None => refusal.as_ref().map(|it| it.error.clone()),
                }
            }
        };
        Some(ScheduleView {
            capability: id.to_string(),
            words: timetable.as_ref().map_or_else(|| schedule.cron.clone(), Timetable::words),
            schedule: schedule.clone(),
            state: *state,
            reason,
            remedy: refusal.and_then(|it| it.remedy).map(|it| *it),
            paused: capability.is_paused,
            next_at: next_at.map(|it| it.0),
            running: false,
            failures: table.failures.get(id).copied().unwrap_or(0),
            last_run: None,
        })
    }
}

fn scheduled_version(capability: &Capability) -> Option<(&Arc<Version>, &Schedule)> {
    capability.versions().find_map(|it| Some((it, it.manifest.schedule.as_deref()?)))
}

fn may_run(capability: &Capability, version: &Arc<Version>) -> bool {
    capability.serving.as_ref().is_some_and(|serving| serving.number == version.number)
        && capability.is_callable()
        && capability.ungranted_schedule(version).is_none()
}

pub(super) fn no_schedule(id: &CapabilityId) -> ApiError {
    ErrorCode::NotFound
        .says(format!("{id} has no schedule. Deploy its name with a `schedule` to give it one (`sigil schedule set` on the command line)."))
}
