use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::wire::{
    Items, Lineup, ModelApi, Pick, PoolChange, PoolView, RouteView, Upstreams,
};

use super::{parse_word, route, upstream};
use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, facts, word};

#[derive(Subcommand)]
pub enum Pool {
    /// List the pools, with who answers and who falls back for each API (the default)
    List,
    /// Make a pool, or change its upstreams, their order, or how it picks
    Set {
        name: String,
        /// All of its upstreams, the first choice first
        #[arg(required_unless_present = "pick")]
        upstreams: Vec<String>,
        /// failover, round_robin, least_busy or hash
        #[arg(long, value_parser = parse_pick)]
        pick: Option<Pick>,
    },
    /// Remove a pool and the routes that lead to it; its upstreams stay
    Remove { name: String },
}

impl Pool {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        match self {
            Self::List => {
                let Upstreams { pools, routes, .. } = client.get(&["upstreams"]).await?;
                output.print(&Items { items: pools }, |pools| list(&pools.items, &routes))
            }
            Self::Set { name, upstreams, pick } => {
                let upstreams = Some(upstreams).filter(|names| !names.is_empty());
                let request = client.api(Method::PUT, &["pools", &name]);
                let pool: PoolView =
                    receive(request.json(&PoolChange { upstreams, pick, base_upstreams: None }))
                        .await?;
                let Upstreams { routes, .. } = client.get(&["upstreams"]).await?;
                output.print(&pool, |pool| describe(pool, &routes))
            }
            Self::Remove { name } => upstream::remove(client, &["pools", &name], output).await,
        }
    }
}

fn parse_pick(text: &str) -> Result<Pick, serde_json::Error> {
    parse_word(&text.replace('-', "_"))
}

fn list(pools: &[PoolView], routes: &[RouteView]) -> String {
    if pools.is_empty() {
        return "No pools yet. `sigil upstream add` makes the first.".to_owned();
    }
    pools.iter().map(|pool| describe(pool, routes)).collect::<Vec<_>>().join("\n\n")
}

pub fn describe(pool: &PoolView, routes: &[RouteView]) -> String {
    let leading = routes.iter().filter(|it| it.pool.as_ref() == Some(&pool.name));
    let takes = match leading.map(route::takes).collect::<Vec<_>>() {
        none if none.is_empty() => {
            format!("no route names it; add one with `sigil route set GLOB {}`", pool.name)
        }
        some => some.join(", "),
    };
    let calls = |api: ModelApi| {
        pool.lineups.iter().find(|it| it.api == api).map(lineup).unwrap_or_default()
    };
    facts([
        ("Pool", format!("{} ({})", pool.name, word(&pool.pick))),
        ("Takes", takes),
        ("Upstreams", pool.upstreams.join(", ")),
        ("Overflow to", pool.light.clone().unwrap_or_default()),
        ("OpenAI calls", calls(ModelApi::Openai)),
        ("Anthropic calls", calls(ModelApi::Anthropic)),
        ("Gemini calls", calls(ModelApi::Gemini)),
    ])
}

fn lineup(Lineup { answers, falls_back_to, out, restricted, translated, .. }: &Lineup) -> String {
    let label = |name: &String| match (translated.contains(name), restricted.contains(name)) {
        (true, true) => format!("{name} (translated, for its own models)"),
        (true, false) => format!("{name} (translated)"),
        (false, true) => format!("{name} (for its own models)"),
        (false, false) => name.clone(),
    };
    let answers: Vec<_> = answers.iter().map(label).collect();
    let first = match answers.as_slice() {
        [] if out.is_empty() => "no upstream takes this API".to_owned(),
        [] => "nobody answers".to_owned(),
        [only] => format!("{only} answers"),
        several => format!("{} share them", several.join(", ")),
    };
    let then: String = falls_back_to.iter().map(|name| format!(", then {}", label(name))).collect();
    let out = if out.is_empty() { String::new() } else { format!("; out: {}", out.join(", ")) };
    format!("{first}{then}{out}")
}
