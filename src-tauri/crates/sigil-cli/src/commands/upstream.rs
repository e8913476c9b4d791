mod add;
mod describe;
mod edit;
pub mod local;
mod privacy;

use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::wire::{Removed, TestOptions, UpstreamTest, UpstreamView, Upstreams};

use super::route;
use crate::client::{Client, receive};
use crate::failure::{Exit, Failure};
use crate::output::Output;

#[derive(Subcommand)]
pub enum Upstream {
    /// List the upstreams, with their state, queue and latency (the default)
    List,
    /// Test a model server and, if it answers, add it to a pool
    ///
    /// A key is never an argument, so that it stays out of the shell's history.
    #[command(after_help = add::EXAMPLES)]
    Add(add::Add),
    /// Change an upstream's URL, APIs, models or key, all in one step
    Edit(edit::Edit),
    /// Show all that is known of one upstream
    Show { name: String },
    /// Ask an upstream for its models
    Test {
        name: String,
        /// Also ask this model for a few tokens, which may cost money
        #[arg(long)]
        model: Option<String>,
    },
    /// Remove an upstream, the key that was added with it, and any pool that is left empty
    Remove { name: String },
    /// List the model servers that `add` knows by name
    Presets,
}

impl Upstream {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        match self {
            Self::List => {
                let all: Upstreams = client.get(&["upstreams"]).await?;
                output.print(&all, describe::list)?;
                if all.items.is_empty() && !output.json {
                    local::mention(&client.get(&local::ROUTE).await?);
                }
                Ok(())
            }
            Self::Add(add) => add.run(client, output).await,
            Self::Edit(edit) => edit.run(client, output).await,
            Self::Show { name } => output.print(&find(client, &name).await?, describe::one),
            Self::Test { name, model } => {
                let test: UpstreamTest = client
                    .post(&["upstreams", &name, "test"], &TestOptions { model, change: None })
                    .await?;
                output.print(&test, describe::test)?;
                if test.ok { Ok(()) } else { Err(Failure::quiet(Exit::Failed)) }
            }
            Self::Remove { name } => remove(client, &["upstreams", &name], output).await,
            Self::Presets => output.print(&client.get(&["presets"]).await?, describe::presets),
        }
    }
}

async fn find(client: &Client, name: &str) -> Result<UpstreamView, Failure> {
    let all: Upstreams = client.get(&["upstreams"]).await?;
    all.items.into_iter().find(|upstream| upstream.name == name).ok_or_else(|| {
        let sentence = format!("There is no upstream {name:?}. See `sigil upstream list`.");
        Failure::new(Exit::NotFound, "not_found", sentence)
    })
}

/// Removes an upstream or a pool, and names the pools and routes that went with it.
pub async fn remove(client: &Client, path: &[&str; 2], output: Output) -> Result<(), Failure> {
    let before: Upstreams = client.get(&["upstreams"]).await?;
    let removed: Removed = receive(client.api(Method::DELETE, path)).await?;
    let after: Upstreams = client.get(&["upstreams"]).await?;
    let is_gone = |name: &str| after.pools.iter().all(|pool| pool.name != name);
    let emptied = (before.pools.iter())
        .filter(|pool| is_gone(&pool.name) && *path != ["pools", pool.name.as_str()])
        .map(|pool| format!("\nRemoved the pool {}, which was left empty.", pool.name));
    let routes = (before.routes.iter())
        .filter(|it| it.pool.as_deref().is_some_and(is_gone))
        .map(|it| format!("\nRemoved the route for {}.", route::takes(it)));
    let exposed = (privacy::hosted_only(&after))
        .filter(|(pool, _)| privacy::hosted_only(&before).all(|(earlier, _)| earlier != *pool))
        .map(|(pool, first)| {
            format!("\n! The pool {pool} has none of your own servers left, so {first} is now sent the prompts of any model.")
        });
    let with_it: String = emptied.chain(routes).chain(exposed).collect();
    output.print(&removed, |Removed { removed }| format!("Removed {removed}.{with_it}"))
}
