use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::wire::{
    AgentChange, AgentRemoval, AgentToken, AgentView, Items, NewAgent, Removed,
};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, relative, table};

#[derive(Subcommand)]
pub enum Agent {
    /// List the agents (the default)
    List,
    /// Add an agent and print its token, which is shown this once
    Add {
        name: String,
        /// Its token may find and call capabilities, and change nothing
        #[arg(long)]
        invoke_only: bool,
    },
    /// Print a new token for an agent; the old one stops working
    Rotate { name: String },
    /// End an agent's token; its capabilities stay
    Revoke { name: String },
    /// Limit an agent's token to finding and calling capabilities
    Limit {
        name: String,
        /// Lift the limit
        #[arg(long)]
        off: bool,
    },
    /// Remove an agent
    Remove {
        name: String,
        /// Also delete its capabilities, KV data and databases, for good
        #[arg(long)]
        force: bool,
    },
}

impl Agent {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        match self {
            Self::List => output.print(&client.get(&["agents"]).await?, list),
            Self::Add { name, invoke_only } => show_token(
                &client.post(&["agents"], &NewAgent { name, invoke_only }).await?,
                output,
            ),
            Self::Rotate { name } => {
                show_token(&client.post(&["agents", &name, "rotate"], &()).await?, output)
            }
            Self::Revoke { name } => {
                let agent: AgentView = client.post(&["agents", &name, "revoke"], &()).await?;
                output.print(&agent, |_| {
                    format!(
                        "Revoked the token of {name}. `sigil agent rotate {name}` gives a new one."
                    )
                })
            }
            Self::Limit { name, off } => {
                let request = client
                    .api(Method::PATCH, &["agents", &name])
                    .json(&AgentChange { invoke_only: !off });
                output.print(&receive(request).await?, |agent| {
                    format!("The token of {name} is now: {}.", token_state(agent))
                })
            }
            Self::Remove { name, force } => {
                let request = client
                    .api(Method::DELETE, &["agents", &name])
                    .query(&AgentRemoval { force: Some(force) });
                output.print(&receive(request).await?, |Removed { removed }| {
                    format!("Removed the agent {removed}.")
                })
            }
        }
    }
}

/// Only the token goes to standard output, so that `TOKEN=$(sigil agent add NAME)` works.
fn show_token(issued: &AgentToken, output: Output) -> Result<(), Failure> {
    if !output.json {
        eprintln!("The token of {}, shown this once:", issued.agent);
    }
    output.print(issued, |issued| issued.token.clone())
}

fn list(agents: &Items<AgentView>) -> String {
    let rows = (agents.items.iter()).map(|agent| {
        [
            agent.agent.clone(),
            token_state(agent).to_owned(),
            agent.capabilities.to_string(),
            relative(agent.created_at),
        ]
    });
    table(
        ["AGENT", "TOKEN", "CAPABILITIES", "ADDED"],
        rows,
        "No agents yet. Add one with `sigil agent add NAME`.",
    )
}

fn token_state(agent: &AgentView) -> &'static str {
    match (agent.revoked, agent.invoke_only) {
        (true, _) => "revoked",
        (false, true) => "invoke only",
        (false, false) => "full",
    }
}
