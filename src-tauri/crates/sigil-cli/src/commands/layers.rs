use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::wire::{CacheView, Figure, Items, RuleView};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, count, facts, one_line, relative, table, word};

/// Of one rule's tripped targets. `--json` has them all.
const MOST_SHOWN: usize = 8;

#[derive(Subcommand, Default)]
pub enum Cache {
    /// Show what it holds, and how often it has answered (the default)
    #[default]
    Status,
    /// Forget every cached answer
    Clear,
}

pub async fn layers(client: &Client, output: Output) -> Result<(), Failure> {
    let rules: Items<RuleView> = client.get(&["layers"]).await?;
    output.print(&rules, |rules| {
        let rows = rules.items.iter().map(|it| {
            let figure = it.figure.as_ref().map(in_words).unwrap_or_default();
            [word(&it.layer), word(&it.rule), word(&it.state), count(it.count), figure]
        });
        let causes: String = rules.items.iter().flat_map(causes).collect();
        format!("{}\n{causes}", table(["LAYER", "RULE", "STATE", "TRIPS", "NOW"], rows, ""))
    })
}

fn causes(rule: &RuleView) -> impl Iterator<Item = String> {
    let shown = rule.tripped.iter().take(MOST_SHOWN);
    let more = rule.tripped.len().saturating_sub(MOST_SHOWN);
    shown
        .map(|entry| format!("\n! {} ({})", one_line(&entry.message, 600), relative(entry.at)))
        .chain((more > 0).then(|| format!("\n! And {more} more under {}.", word(&rule.rule))))
}

fn in_words(Figure { value, limit, unit, target }: &Figure) -> String {
    let whose = target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default();
    format!("{} of {limit} {unit}{whose}", (value * 10.0).round() / 10.0)
}

impl Cache {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        if let Self::Clear = self {
            let cache: CacheView = receive(client.api(Method::DELETE, &["cache"])).await?;
            return output.print(&cache, |_| "Every cached answer is forgotten.".to_owned());
        }
        output.print(&client.get(&["cache"]).await?, |cache: &CacheView| {
            let kilobytes = |bytes: u64| count(bytes.div_ceil(1024));
            facts([
                ("Answers", count(cache.entries as u64)),
                (
                    "Memory",
                    format!("{} of {} KB", kilobytes(cache.bytes), kilobytes(cache.limit_bytes)),
                ),
                ("Hits", count(cache.hits)),
                ("Stale", count(cache.stale)),
                ("Misses", count(cache.misses)),
            ])
        })
    }
}
