use clap::Args;
use sigil_runtime::wire::{LocalModel, ModelState};

use crate::client::Client;
use crate::failure::Failure;
use crate::output::{Output, relative, word};

#[derive(Args)]
pub struct Toxicity {
    /// If it has failed, try it again now
    #[arg(long)]
    retry: bool,
}

impl Toxicity {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let view: LocalModel = if self.retry {
            client.post(&["toxicity", "retry"], &()).await?
        } else {
            client.get(&["toxicity"]).await?
        };
        output.print(&view, |view| match view.state {
            ModelState::Off => "Off. `guard: { toxicity: true }` on a route turns it on.".into(),
            _ => describe(view, "toxicity"),
        })
    }
}

/// `command` is the one that can try it again.
pub fn describe(view: &LocalModel, command: &str) -> String {
    let mut text = format!("{}: {}", view.model, word(&view.state));
    if let Some(progress) = view.download {
        text += &format!(
            " at {}% of {} MB",
            progress.percent(),
            (progress.total_bytes + (1 << 19)) >> 20
        );
    }
    match (&view.problem, view.retry_at) {
        (None, _) => text,
        (Some(problem), Some(time)) => {
            format!("{text}. {problem} It tries again {}.", relative(time))
        }
        (Some(problem), None) => format!("{text}. {problem} Then run `sigil {command} --retry`."),
    }
}
