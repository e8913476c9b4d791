//! What an agent is told of its schedule, its runs, and its calls that failed.

use sigil_api::error::ApiResult;
use sigil_api::text::shorten;
use sigil_api::wire::{CallOutcome, Run, RunOutcome, Trigger};
use sigil_base::clock::rfc3339;
use sigil_core::Timestamp;

use super::{Reply, ToolCall};

const SHOWN: usize = 5;
const OUTPUT_BYTES: usize = 400;

impl ToolCall {
    pub(super) async fn run_schedule(self, name: String) -> ApiResult<Reply> {
        let run = self
            .change(|it| async move { it.console.run_now(&it.caller, &name, it.request_id).await })
            .await?;
        let output =
            if run.output.is_empty() { "It ran, and returned nothing." } else { &run.output };
        Ok(Reply::text(output).failed(run.outcome != RunOutcome::Ok))
    }

    /// `None` if it has neither a schedule nor any runs, or is another's.
    pub(super) async fn runs_in_words(&self, name: &str) -> Option<String> {
        let runs = self.console.runs(&self.caller, name).await.ok()?;
        let mut lines = Vec::new();
        if let Some(view) = &runs.schedule {
            let next =
                runs.next_at.map(|at| format!("Its next run is at {}.", rfc3339(Timestamp(at))));
            let running = view.running.then(|| "It is running now.".to_owned());
            let sentences = [view.reason.clone(), next, running].into_iter().flatten();
            lines.push(format!(
                "Its schedule: {}. {}",
                view.words,
                Vec::from_iter(sentences).join(" ")
            ));
        }
        if !runs.items.is_empty() {
            lines.push("Its latest runs, the newest first:".into());
        }
        lines.extend(runs.items.iter().take(SHOWN).map(run_line));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// A call that is refused, or answers with an error status, need not have logged anything.
    pub(super) async fn failures_in_words(&self, name: &str) -> Option<String> {
        let capability = self.console.controlled(&self.caller, name).ok()?;
        let failed = self.console.layers.traffic.select(SHOWN, |it| {
            it.capability.as_ref() == Some(&capability.id)
                && it.version.is_some_and(|number| number >= capability.first_version)
                && it.at >= capability.created_at
                && it.agent == Some(capability.id.agent())
                && it.trigger != Some(Trigger::Schedule)
                && it.outcome() != CallOutcome::Ok
        });
        // Only the code, since a sentence that was stored has been masked as for the owner.
        let lines = failed.traces.iter().map(|it| {
            let code =
                it.code().map(|code| format!(" {}", serde_json::json!(code))).unwrap_or_default();
            let hook = if it.trigger == Some(Trigger::Hook) { ", through its hook" } else { "" };
            format!("\n{} {}{code}{hook}", rfc3339(it.at), it.status())
        });
        let lines: String = lines.collect();
        (!lines.is_empty())
            .then(|| format!("Its latest calls that failed, the newest first:{lines}"))
    }
}

fn run_line(run: &Run) -> String {
    let outcome = match run.outcome {
        RunOutcome::Ok => "ok".to_owned(),
        RunOutcome::Failed => format!("failed with {}", run.status),
        RunOutcome::Interrupted => "interrupted".to_owned(),
    };
    let (at, manual) = (rfc3339(Timestamp(run.due_at)), if run.manual { " (manual)" } else { "" });
    let output = shorten(&run.output, OUTPUT_BYTES).replace('\n', " ");
    format!("{at}{manual} v{} {outcome}, in {:.0} ms: {output}", run.version, run.duration_ms)
}
