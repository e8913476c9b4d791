use std::num::NonZeroUsize;

use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::wire::{
    Items, ModelRoute, RouteMatch, RouteMove, RouteQuery, RouteView, Upstreams,
};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, table};

#[derive(Subcommand)]
pub enum Route {
    /// List the routes, in the order in which they are tried (the default)
    List,
    /// Send the models that match a glob to a pool
    ///
    /// Routes by path or by script are written in config.yaml.
    Set {
        /// In quotes, so that the shell leaves it alone: 'claude-*'
        glob: String,
        pool: String,
    },
    /// Remove the route for a glob
    Remove { glob: String },
    /// Move a route to another place in the order, by the numbers that `list` shows
    Move { from: NonZeroUsize, to: NonZeroUsize },
    /// Show which route would take a model's calls
    Match { model: String },
}

impl Route {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let put = async |model: String, pool: Option<String>| {
            receive(client.api(Method::PUT, &["routes"]).json(&ModelRoute {
                model,
                pool,
                create: false,
            }))
            .await
        };
        let routes: Items<RouteView> = match self {
            Self::List => Items { items: client.get::<Upstreams>(&["upstreams"]).await?.routes },
            Self::Set { glob, pool } => put(glob, Some(pool)).await?,
            Self::Remove { glob } => put(glob, None).await?,
            Self::Move { from, to } => {
                let request = RouteMove { from: from.get() - 1, to: to.get() - 1, route: None };
                client.post(&["routes", "move"], &request).await?
            }
            Self::Match { model } => {
                let request =
                    client.api(Method::GET, &["routes", "match"]).query(&RouteQuery { model });
                return output.print(&receive(request).await?, describe_match);
            }
        };
        output.print(&routes, |routes| {
            let rows = routes.items.iter().zip(1_usize..).map(|(route, number)| {
                let pool = route.pool.clone().unwrap_or_else(|| "as the script says".into());
                [takes(route), pool, number.to_string()]
            });
            table(
                ["TAKES", "POOL", "NUMBER"],
                rows,
                "No routes. Add one with `sigil route set '*' POOL`.",
            )
        })
    }
}

fn describe_match(found: &RouteMatch) -> String {
    let scripts = found
        .scripts
        .iter()
        .map(|place| format!("The script of route {} is asked first.\n", place + 1));
    let outcome = match (found.route, &found.pool) {
        (Some(place), Some(pool)) => format!("Route {} sends it to the pool {pool}.", place + 1),
        _ if found.scripts.is_empty() => "No route takes it.".to_owned(),
        _ => "No other route takes it.".to_owned(),
    };
    scripts.chain([outcome]).collect()
}

/// The calls that it matches, as in `model claude-*`.
pub fn takes(route: &RouteView) -> String {
    let model = route.model.as_deref().map(|glob| match glob {
        "*" => "every model (*)".to_owned(),
        glob => format!("model {glob}"),
    });
    let path = route.path.as_ref().map(|path| format!("path {path}"));
    let script = route.script.then(|| "what a script picks".to_owned());
    [model, path, script].into_iter().flatten().collect::<Vec<_>>().join(" and ")
}
