use clap::Args;
use reqwest::Method;
use serde_json::json;
use sigil_runtime::wire::{ModelState, SearchView};

use super::toxicity::describe;
use crate::client::{Client, send};
use crate::failure::Failure;
use crate::output::Output;

#[derive(Args)]
#[group(multiple = false)]
pub struct Meaning {
    /// Turn it on, which downloads a model of 90 MB
    #[arg(long)]
    on: bool,
    /// Turn it off
    #[arg(long)]
    off: bool,
    /// If its model has failed, try it again now
    #[arg(long)]
    retry: bool,
}

impl Meaning {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        if self.on || self.off {
            let edit = json!({ "set": { "search.meaning": self.on } });
            send(client.api(Method::PATCH, &["config"]).json(&edit)).await?;
        }
        let view: SearchView = if self.retry {
            client.post(&["search", "retry"], &()).await?
        } else {
            client.get(&["search"]).await?
        };
        output.print(&view, |SearchView { meaning, indexed, capabilities }| match meaning.state {
            ModelState::Off => {
                "Off: search goes by words. `sigil meaning --on` turns it on.".into()
            }
            ModelState::Ready => {
                format!(
                    "{}: ready. It has read {indexed} of {capabilities} capabilities.",
                    meaning.model
                )
            }
            _ => describe(meaning, "meaning"),
        })
    }
}
