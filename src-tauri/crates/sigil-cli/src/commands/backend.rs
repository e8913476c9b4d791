use std::time::Duration;

use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::wire::{
    BackendChoice, BackendKind, Backends, Stranded, Switch, SwitchPlan, SwitchRequest, SwitchState,
};

use super::parse_word;
use super::review::{list_needs, show_changes};
use crate::client::{Client, receive};
use crate::failure::{Exit, Failure};
use crate::output::{Output, facts, some_of, table};
use crate::prompt::{confirm, tell};

const POLL: Duration = Duration::from_millis(200);

#[derive(Default, Subcommand)]
pub enum Backend {
    /// Show the four backends, with their slots and prices (the default)
    #[default]
    List,
    /// Move to another backend while serving
    ///
    /// This shows what will be uploaded and what will not follow, and asks. Agents keep their URLs
    /// and tokens, and if the switch fails, the present backend goes on serving.
    Switch {
        /// local, worker-pool, platform or dynamic
        #[arg(value_parser = parse_word::<BackendKind>)]
        backend: BackendKind,
        /// Only show what it would do
        #[arg(long, conflicts_with = "yes")]
        dry_run: bool,
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
}

impl Backend {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let backends: Backends = client.get(&["backends"]).await?;
        let Self::Switch { backend, dry_run, yes } = self else {
            return output.print(&backends, list);
        };
        let choice = BackendChoice { backend };
        let plan: SwitchPlan =
            receive(client.api(Method::GET, &["backends", "plan"]).query(&choice)).await?;
        if dry_run {
            return output.print(&plan, describe);
        }
        // The app says why one cannot be chosen, and nobody should be asked to confirm that.
        let is_offered =
            backends.items.iter().any(|it| it.backend == backend && it.unavailable.is_none());
        let is_shown = plan.from != plan.to && is_offered;
        if is_shown {
            show_changes(client, &plan.changes).await?;
            tell(&describe(&plan));
            if !yes {
                confirm("Switch?", &format!("Nothing was changed: {} still serves.", plan.from))?;
            }
        }
        let request = SwitchRequest { backend, fingerprint: is_shown.then_some(plan.fingerprint) };
        let after = follow(client, client.post(&["backends", "switch"], &request).await?).await?;
        match &after.switch {
            Some(switch) if after.active != backend => {
                Err(Failure::new(Exit::Failed, "switch_failed", &switch.message))
            }
            _ => output.print(&after, |after| match &after.switch {
                Some(switch) if switch.to == backend => switch.message.clone(),
                _ => format!("{backend} serves."),
            }),
        }
    }
}

/// Shows each step, until the switch is over.
async fn follow(client: &Client, mut backends: Backends) -> Result<Backends, Failure> {
    let mut shown = String::new();
    while let Some(switch) = backends.switch.as_ref().filter(|it| it.state == SwitchState::Running)
    {
        if shown != progress(switch) {
            shown = progress(switch);
            tell(&shown);
        }
        tokio::time::sleep(POLL).await;
        backends = client.get(&["backends"]).await?;
    }
    Ok(backends)
}

fn progress(Switch { message, done, total, .. }: &Switch) -> String {
    if *total == 0 { message.clone() } else { format!("{message} ({done} of {total})") }
}

pub fn list(backends: &Backends) -> String {
    let rows = backends.items.iter().map(|offer| {
        let standing = match offer.backend == backends.active {
            true => "serving",
            false if offer.unavailable.is_some() => "unavailable",
            false if offer.suggested => "suggested",
            false => "",
        };
        let sentences = [&offer.summary, &offer.price].into_iter().chain(&offer.unavailable);
        [
            offer.backend.to_string(),
            standing.to_owned(),
            offer.total_slots.map_or("unlimited".to_owned(), |slots| slots.to_string()),
            format!("${}", offer.monthly_usd),
            sentences.map(String::as_str).collect::<Vec<_>>().join("\n"),
        ]
    });
    let note = backends.switch.iter().filter_map(|switch| match switch.state {
        SwitchState::Running => {
            Some(format!("\n\nSwitching to {}: {}", switch.to, progress(switch)))
        }
        SwitchState::Failed => Some(format!("\n\n! {}", switch.message)),
        SwitchState::Done => None,
    });
    table(["BACKEND", "STATE", "SLOTS", "A MONTH", "ABOUT"], rows, "") + &note.collect::<String>()
}

fn describe(plan: &SwitchPlan) -> String {
    let stranded = plan.stranded.iter().map(|Stranded { capability, reason }| {
        format!("{capability} {}", reason.trim_start_matches(&format!("{capability} ")))
    });
    let summary = facts([
        ("Switch", format!("from {} to {}", plan.from, plan.to)),
        ("Code to upload", some_of(&plan.uploads)),
        ("Secrets to upload", plan.secrets.join(", ")),
        ("KV data left behind", plan.kv_left_behind.join(", ")),
        ("Will not run there", stranded.collect::<Vec<_>>().join("\n")),
    ]);
    let notes: String = plan.notes.iter().map(|note| format!("\n- {note}")).collect();
    let needs = match &*plan.needs {
        [] => String::new(),
        needs => format!("\n\nSwitching also grants this:{}", list_needs(needs)),
    };
    format!("{summary}\n{notes}{needs}")
}
