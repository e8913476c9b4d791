//! Carries out the runs that the agenda calls for.
//!
//! A due time is spent on disk before its run begins. A crash can then cost a run, and never repeat one.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::body::Body;
use http::header::{CONTENT_TYPE, HeaderValue};
use http::{Method, Request};
use http_body_util::BodyExt;
use sigil_api::error::{ApiError, ApiResult, ERROR_HEADER, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{AlertCode, CallKind, Event, Run, RunOutcome, Schedule, Trigger};
use sigil_base::access::Caller;
use sigil_base::body::read_error;
use sigil_base::capability::{Capability, Strictness, Version, timetable_of};
use sigil_base::clock::milliseconds;
use sigil_base::headers::new_request_id;
use sigil_core::{AgendaPolicy, CapabilityId, Tick, Timestamp};
use sigil_gateway::Scheduled;
use sigil_layers::CallContext;
use sigil_layers::fallback::DEGRADED_HEADER;
use sigil_layers::payload::FromInput;
use sigil_store::capability_log::LogWriter;
use sigil_store::registry::{RegistryError, RunId};

use super::Console;
use super::schedules::no_schedule;

/// How soon a sleep, a change of the clock or a journey is noticed.
const LOOK_EVERY: Duration = Duration::from_secs(1);
const OUTPUT_BYTES: usize = 4 << 10;
/// More is read than is kept, so that a secret is masked before a cut can split it.
const READ_BYTES: usize = 80 << 10;
const INTERRUPTED: u16 = 499;

/// A run that is about to begin.
struct Job {
    capability: Arc<Capability>,
    version: Arc<Version>,
    /// As it reads until it has ended.
    run: Run,
}

impl Console {
    /// Brings the schedules up at once, and returns the loop that runs them.
    pub(super) fn keep_schedules(self: &Arc<Self>) -> impl Future<Output = ()> + use<> {
        let this = self.clone();
        let mut looked = (self.clock.now(), self.clock.wall());
        self.review_schedules();
        async move {
            loop {
                let has_slept = this.clock.has_paused_since(looked);
                looked = (this.clock.now(), this.clock.wall());
                let has_any = this.review_schedules();
                this.start_due_runs(looked.1, has_slept).await;
                let next =
                    this.schedules.table.lock().agenda.next().filter(|next| *next > looked.1);
                let rest = next.map_or(LOOK_EVERY, |next| next.since(looked.1).min(LOOK_EVERY));
                tokio::select! {
                    () = this.schedules.changed.notified() => {}
                    () = this.clock.sleep_until(looked.0 + rest), if has_any => {}
                }
            }
        }
    }

    /// Runs it to its end, whether or not it is paused. That spends no due time.
    pub async fn run_now(
        &self,
        caller: &Caller,
        name: &str,
        request_id: Arc<str>,
    ) -> ApiResult<Run> {
        let capability = self.controlled(caller, name)?;
        let id = &capability.id;
        self.serving(&capability)?;
        self.author_of(id)?;
        let job =
            self.job(id, self.clock.wall(), Some(request_id)).ok_or_else(|| {
                match &capability.pending {
                    Some(pending) if pending.version.manifest.schedule.is_some() => {
                        self.why_waiting(&capability)
                    }
                    _ => no_schedule(id),
                }
            })?;
        if !self.schedules.table.lock().agenda.begin_manually(id) {
            let sentence =
                format!("A run of {id} has not ended yet, and runs never overlap. Wait for it.");
            return Err(ErrorCode::InUse.says(sentence));
        }
        let rows = self.registry.begin_runs(&[], &[(id.clone(), job.run.clone())]).await;
        let row = rows.map_err(ApiError::from).and_then(|mut rows| {
            rows.pop().flatten().ok_or_else(|| ApiError::no_such_capability(id))
        });
        let row = row.inspect_err(|_| self.free(id))?;
        self.events.publish(Event::Schedules);
        Ok(self.carry_out(job, row).await)
    }

    pub(super) async fn save_schedules(&self) -> Result<(), RegistryError> {
        self.save_progress(&[]).await?;
        if self.schedules.has_new_runs.swap(false, Ordering::Relaxed) {
            self.trim_runs().await?;
        }
        Ok(())
    }

    pub(super) async fn trim_runs(&self) -> Result<(), RegistryError> {
        self.registry.trim_runs(&self.settings.load_full().history, self.clock.wall()).await
    }

    async fn start_due_runs(self: &Arc<Self>, now: Timestamp, has_slept: bool) {
        // What has been spent is run, even if the app begins to quit meanwhile.
        let Ok(_work) = self.work.begin() else { return };
        let config = self.settings.load().schedules.clone();
        let policy = AgendaPolicy {
            most_running: config.max_running.get(),
            wake_delay: config.wake_delay.0,
        };
        let Tick { starts, skipped } = {
            let agenda = &mut self.schedules.table.lock().agenda;
            if has_slept {
                agenda.wake(now);
            }
            agenda.tick(now, policy)
        };
        if !(starts.is_empty() && skipped.is_empty()) {
            self.events.publish(Event::Schedules);
        }
        skipped.iter().for_each(|(id, due_at)| self.log_skip(id, *due_at).unwrap_or(()));

        let jobs: Vec<_> = starts.iter().map(|it| self.job(&it.id, it.due_at, None)).collect();
        let runs = jobs.iter().flatten().map(|it| (it.capability.id.clone(), it.run.clone()));
        let mut rows = match self.save_progress(&runs.collect::<Vec<_>>()).await {
            Ok(rows) => rows.into_iter(),
            Err(_) if starts.is_empty() => return,
            Err(error) => {
                let message = format!(
                    "Scheduled runs wait, since they cannot be recorded: {error}. {}",
                    error.remedy()
                );
                self.events.set_alert(AlertCode::SaveFailed, Some(message), now);
                let agenda = &mut self.schedules.table.lock().agenda;
                return starts.into_iter().for_each(|start| agenda.undo(start));
            }
        };
        for (start, job) in starts.iter().zip(jobs) {
            let Some((job, row)) = job.and_then(|job| Some((job, rows.next()??))) else {
                self.free(&start.id);
                continue;
            };
            let (this, work) = (self.clone(), self.work.token());
            self.work.background.spawn(async move {
                this.carry_out(job, row).await;
                drop(work);
            });
        }
    }

    pub(super) async fn save_progress(
        &self,
        runs: &[(CapabilityId, Run)],
    ) -> Result<Vec<Option<RunId>>, RegistryError> {
        let _saving = self.schedules.saving.lock().await;
        let progress = self.schedules.table.lock().take_unsaved();
        if progress.is_empty() && runs.is_empty() {
            return Ok(Vec::new());
        }
        let owed = scopeguard::guard(progress, |progress| {
            self.schedules.table.lock().agenda.mark_unsaved(progress.into_iter().map(|it| it.id));
        });
        let rows = self.registry.begin_runs(&owed, runs).await?;
        scopeguard::ScopeGuard::into_inner(owed);
        Ok(rows)
    }

    /// A manual run has the id of the request for it.
    fn job(&self, id: &CapabilityId, due_at: Timestamp, asked_by: Option<Arc<str>>) -> Option<Job> {
        let now = self.clock.wall();
        let capability = self.catalog.get(id, now)?;
        let version = capability.serving.clone().filter(|it| it.manifest.schedule.is_some())?;
        let run = Run {
            due_at: due_at.0,
            started_at: now.0,
            manual: asked_by.is_some(),
            version: version.number,
            outcome: RunOutcome::Interrupted,
            status: INTERRUPTED,
            duration_ms: 0.0,
            output: "Sigil Console ended before this run did. It is not run again.".into(),
            request_id: asked_by.unwrap_or_else(new_request_id).to_string(),
        };
        Some(Job { capability, version, run })
    }

    async fn carry_out(&self, job: Job, row: RunId) -> Run {
        let (id, began) = (&job.capability.id, self.clock.now());
        let _running = scopeguard::guard((), |()| self.free(id));
        // Nobody is there to hang up on a stream that never ends.
        let deadline = began + self.settings.load().local.max_timeout.0;
        let answer = self.clock.until(deadline, self.call(&job)).await.unwrap_or_else(|| {
            Err(ErrorCode::Timeout.says("The answer did not end within local.max_timeout."))
        });
        let (outcome, status, output) =
            answer.unwrap_or_else(|it| (RunOutcome::Failed, it.code.status().as_u16(), it.error));
        let duration_ms = milliseconds(self.clock.now() - began);
        let own_secrets = LogWriter::new(self.capability_logs.clone(), job.version.clone(), None);
        let output = own_secrets.on(self.backends.active()).mask(output);
        let output =
            shorten(&self.mask_for_authors().await.head(output, false), OUTPUT_BYTES).into();
        let run = Run { outcome, status, duration_ms, output, ..job.run };

        let failures = {
            let failures = &mut self.schedules.table.lock().failures;
            let count = failures.entry(id.clone()).or_default();
            *count = if outcome == RunOutcome::Ok {
                0
            } else {
                count.saturating_add((!run.manual).into())
            };
            *count
        };
        // The registry has logged any failure, and the run then reads as interrupted.
        let _ = self
            .registry
            .end_run((id, row), &run, failures, self.settings.load().history.runs.0)
            .await;
        self.schedules.has_new_runs.store(true, Ordering::Relaxed);
        run
    }

    async fn call(&self, job: &Job) -> ApiResult<(RunOutcome, u16, String)> {
        let Job { capability, version, run } = job;
        let schedule =
            version.manifest.schedule.as_ref().ok_or_else(|| no_schedule(&version.id))?;
        let request = request_for(schedule, run.due_at);
        let (agent, request_id) = (version.id.agent(), run.request_id.as_str().into());
        let context = CallContext::new(
            &self.layers,
            CallKind::Capability,
            agent,
            request_id,
            (request.method(), ""),
        );
        context.set_trigger(Trigger::Schedule);
        let found = (capability.clone(), version.clone());
        let (head, mut body) =
            self.gateway.run(context, found, false, "", request).await?.into_parts();

        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            let data = frame.map_err(|error| read_error(&error))?.into_data().unwrap_or_default();
            bytes.extend_from_slice(&data[..data.len().min(READ_BYTES - bytes.len())]);
        }
        if head.headers.contains_key(ERROR_HEADER)
            && let Ok(ours) = serde_json::from_slice::<ApiError>(&bytes)
        {
            return Err(ours);
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = if text.contains('\0') { "Its answer is not text." } else { &text };
        let (is_ok, output) = match head.headers.contains_key(DEGRADED_HEADER) {
            true => (false, format!("It failed, and its fallback answered: {text}")),
            false => (head.status.as_u16() < 400, text.to_owned()),
        };
        Ok((if is_ok { RunOutcome::Ok } else { RunOutcome::Failed }, head.status.as_u16(), output))
    }

    fn free(&self, id: &CapabilityId) {
        self.schedules.table.lock().agenda.finish(id, self.clock.wall());
        self.review_schedule(id);
        self.schedules.changed.notify_one();
        self.events.publish(Event::Schedules);
    }

    fn log_skip(&self, id: &CapabilityId, due_at: Timestamp) -> Option<()> {
        let version = self.catalog.get(id, self.clock.wall())?.serving.clone()?;
        let time =
            timetable_of(version.manifest.schedule.as_ref()?, &self.clock).ok()?.show(due_at);
        self.log_for_author(
            &version,
            format!("The run at {time} was missed, and its schedule skips missed runs."),
        );
        Some(())
    }
}

/// As MCP's `invoke` would make it: a POST if there is input, and otherwise a GET.
fn request_for(schedule: &Schedule, due_at: i64) -> Request<Body> {
    let mut request = Request::new(Body::empty());
    if let Some(input) = &schedule.input {
        *request.body_mut() = input.to_string().into();
        *request.method_mut() = Method::POST;
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        request.extensions_mut().insert(FromInput(Strictness::Exact));
    }
    if let Ok(value) = format!("{due_at} {}", schedule.cron).try_into() {
        request.extensions_mut().insert(Scheduled(value));
    }
    request
}
