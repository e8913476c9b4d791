use clap::Args;
use reqwest::Method;
use sigil_core::BreakerState;
use sigil_runtime::wire::{AlertCode, BreakerView, Health, Items, SignInLink, Status};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, facts, relative, word};

#[derive(Args)]
pub struct Open {
    /// Only print the link
    #[arg(long)]
    print: bool,
}

impl Open {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let link: SignInLink = client.post(&["sign-in", "link"], &()).await?;
        output.print(&link, |link| link.url.clone())?;
        if !self.print && !output.json && open::that_detached(&link.url).is_err() {
            eprintln!("No browser could be opened. The link works once, within five minutes.");
        }
        Ok(())
    }
}

pub async fn status(client: &Client, output: Output) -> Result<(), Failure> {
    if client.is_delegated {
        let health: Health = receive(client.request(Method::GET, client.url(&["_health"]))).await?;
        return output.print(&health, |health| {
            facts([("Backend", health.backend.clone()), ("Slots", slots(health))])
        });
    }
    let status: Status = client.get(&["status"]).await?;
    let breakers: Items<BreakerView> = client.get(&["breakers"]).await?;
    output.print(&status, |status| {
        let totals = status.totals;
        let summary = facts([
            ("Listening on", status.listener.url.clone().unwrap_or_default()),
            ("Version", format!("{}, started {}", status.version, relative(status.started_at))),
            ("Home", status.home.clone()),
            ("Backend", status.health.backend.clone()),
            ("Slots", slots(&status.health)),
            ("Capabilities", status.capabilities.to_string()),
            ("Schedules", status.schedules.to_string()),
            ("Inbox", format!("{} unread", status.unread)),
            ("Agents", status.health.agents.to_string()),
            (
                "Calls",
                format!(
                    "{}, of which {} cold and {} failed",
                    totals.calls, totals.cold_starts, totals.failures
                ),
            ),
            ("Upstreams", status.upstreams.to_string()),
            (
                "Model calls",
                format!("{}, of which {} failed", totals.model_calls, totals.model_failures),
            ),
            (
                "Toxicity model",
                status
                    .toxicity
                    .as_ref()
                    .map(|it| super::toxicity::describe(it, "toxicity"))
                    .unwrap_or_default(),
            ),
        ]);
        let warnings = warnings(status, &breakers.items).map(|warning| format!("\n! {warning}"));
        format!("{summary}\n{}", warnings.collect::<String>())
    })
}

fn slots(health: &Health) -> String {
    let total = health.total_slots.map_or("unlimited".to_owned(), |total| total.to_string());
    format!("{} of {total} in use, {} evicted so far", health.used_slots, health.eviction_count)
}

pub fn warnings(status: &Status, breakers: &[BreakerView]) -> impl Iterator<Item = String> {
    let config = status
        .config_problem
        .iter()
        .map(|problem| format!("{problem} The last good settings are in force."));
    let alerts = status.alerts.iter().map(|alert| alert.message.clone());
    let grants = (status.grant_requests > 0).then(|| {
        format!("Waiting for your approval: {}. See `sigil grant`.", status.grant_requests)
    });
    let has_alert = |breaker: &BreakerView| {
        status.alerts.iter().any(|alert| {
            matches!(
                alert.code,
                AlertCode::UpstreamDown | AlertCode::GpuMemory | AlertCode::Tripped
            ) && breaker.caller.is_none()
                && alert.subject.as_ref() == Some(&breaker.target)
        })
    };
    let open = breakers
        .iter()
        .filter(move |it| it.state != BreakerState::Closed && !has_alert(it))
        .map(|breaker| {
            let target = &breaker.target;
            let state = word(&breaker.state);
            let reason = breaker.reason.as_deref().unwrap_or_default().trim_end_matches('.');
            match &breaker.caller {
                Some(caller) => {
                    format!("The breaker of {target} is {state} for {caller}: {reason}.")
                }
                None => format!("The breaker of the upstream {target} is {state}: {reason}."),
            }
        });
    config.chain(status.listener.problem.clone()).chain(alerts).chain(grants).chain(open)
}
