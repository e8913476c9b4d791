use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::wire::{
    DeployRequest, Items, Missed, Run, RunOutcome, Runs, Schedule as Settings, ScheduleChange,
    ScheduleRequest, ScheduleView,
};

use super::{change, parse_word};
use crate::client::{Client, receive};
use crate::failure::{Exit, Failure};
use crate::output::{Output, one_line, relative, table, word};

#[derive(Default, Subcommand)]
pub enum Schedule {
    /// List the schedules, each with its next run and its last (the default)
    #[default]
    List,
    /// Give a capability a schedule, or change the one that it has
    Set {
        capability: String,
        /// As in '0 8 * * 1-5', in quotes
        cron: String,
        /// What a shell makes of an expression without its quotes.
        #[arg(hide = true)]
        unquoted: Vec<String>,
        /// As in Europe/Berlin; by default, or with '', wherever this machine is
        #[arg(long)]
        timezone: Option<String>,
        /// What each run is called with
        #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<serde_json::Value>(text))]
        input: Option<serde_json::Value>,
        /// once or skip: what becomes of a run that was due while the machine slept
        #[arg(long, value_parser = parse_word::<Missed>)]
        missed: Option<Missed>,
    },
    /// Take a capability's schedule away
    Remove { capability: String },
    /// Show how a capability's runs went
    Runs { capability: String },
    /// Run it now, and print its output
    Run { capability: String },
    /// Keep it from running until it is resumed
    Pause { capability: String },
    /// Let it run again; what was due meanwhile is not made up for
    Resume { capability: String },
}

impl Schedule {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let set = async |capability: &str, schedule| {
            let request = DeployRequest { schedule: Some(schedule), ..DeployRequest::default() };
            change::send(client, capability, request, output).await
        };
        let pause = async |capability: &str, paused| {
            let request = client.api(Method::PATCH, &["schedules", capability]);
            output.print(&receive(request.json(&ScheduleChange { paused })).await?, describe)
        };
        match self {
            Self::List => output.print(&client.get(&["schedules"]).await?, list),
            Self::Set { unquoted, .. } if !unquoted.is_empty() => {
                Err(Failure::usage("Put the cron expression in quotes, as in '0 8 * * 1-5'."))
            }
            Self::Set { capability, cron, timezone, input, missed, .. } => {
                let mut settings = Settings { cron, timezone, input, missed };
                let runs: Runs = client.get(&["runs", &capability]).await?;
                if let Some(ScheduleView { schedule: earlier, .. }) = runs.schedule {
                    settings.timezone = settings.timezone.or(earlier.timezone);
                    settings.input = settings.input.or(earlier.input);
                    settings.missed = settings.missed.or(earlier.missed);
                }
                set(&capability, ScheduleRequest::Full(settings)).await
            }
            Self::Remove { capability } => {
                set(&capability, ScheduleRequest::Cron(ScheduleRequest::OFF.into())).await
            }
            Self::Runs { capability } => {
                output.print(&client.get(&["runs", &capability]).await?, runs)
            }
            Self::Run { capability } => {
                let run: Run = receive(client.api(Method::POST, &["runs", &capability])).await?;
                output.print(&run, |run| {
                    format!("{}, in {:.0} ms.\n{}", outcome(run), run.duration_ms, run.output)
                })?;
                if run.outcome == RunOutcome::Ok {
                    Ok(())
                } else {
                    Err(Failure::quiet(Exit::Failed))
                }
            }
            Self::Pause { capability } => pause(&capability, true).await,
            Self::Resume { capability } => pause(&capability, false).await,
        }
    }
}

fn describe(view: &ScheduleView) -> String {
    let next = view.next_at.map(|at| format!("Its next run is {}.", relative(at)));
    let rest: Vec<_> = view.reason.clone().into_iter().chain(next).collect();
    format!("{}: {}. {}", view.capability, view.words, rest.join(" "))
}

fn list(schedules: &Items<ScheduleView>) -> String {
    let rows = schedules.items.iter().map(|it| {
        let state = if it.running { "running".to_owned() } else { word(&it.state) };
        let last = it
            .last_run
            .as_ref()
            .map(|run| format!("{}, {}", outcome(run), relative(run.started_at)));
        let next = it.next_at.map(relative).unwrap_or_default();
        [it.capability.clone(), it.words.clone(), state, next, last.unwrap_or_default()]
    });
    table(
        ["CAPABILITY", "WHEN", "STATE", "NEXT", "LAST"],
        rows,
        "Nothing has a schedule. `sigil schedule set NAME '0 8 * * *'` gives a capability one.",
    )
}

fn runs(runs: &Runs) -> String {
    let rows = runs.items.iter().map(|run| {
        let due = relative(run.due_at) + if run.manual { " (manual)" } else { "" };
        let took = format!("{:.0} ms", run.duration_ms);
        [due, outcome(run), took, run.request_id.clone(), one_line(&run.output, 120)]
    });
    let table =
        table(["DUE", "OUTCOME", "TOOK", "REQUEST", "OUTPUT"], rows, "No run is on record.");
    runs.schedule.iter().map(describe).chain([table]).collect::<Vec<_>>().join("\n\n")
}

fn outcome(run: &Run) -> String {
    match run.outcome {
        RunOutcome::Failed => format!("failed ({})", run.status),
        other => word(&other),
    }
}
