use clap::{Args, Subcommand};
use sigil_runtime::wire::{BreakerTarget, BreakerView, Items};

use crate::client::Client;
use crate::failure::Failure;
use crate::output::{Output, relative, table, word};

#[derive(Subcommand)]
pub enum Breaker {
    /// List the breakers, the open ones first (the default)
    List,
    /// Close a capability's breakers, and forget their failures
    Reset(Target),
    /// Refuse a capability's calls until it is reset, or the app quits
    Hold(Target),
}

#[derive(Args)]
pub struct Target {
    capability: String,
    /// Only for this agent's calls
    #[arg(long, value_name = "AGENT")]
    caller: Option<String>,
}

impl Breaker {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let act = async |action, Target { capability, caller }| {
            client.post(&["breakers", action], &BreakerTarget { target: capability, caller }).await
        };
        let breakers: Items<BreakerView> = match self {
            Self::List => client.get(&["breakers"]).await?,
            Self::Reset(target) => act("reset", target).await?,
            Self::Hold(target) => act("hold", target).await?,
        };
        output.print(&breakers, |breakers| {
            let rows = breakers.items.iter().map(|it| {
                let (reason, probe) = (
                    it.reason.clone().unwrap_or_default(),
                    it.retry_at.map(relative).unwrap_or_default(),
                );
                [it.target.clone(), it.caller.clone(), word(&it.state), reason, probe]
            });
            table(
                ["TARGET", "CALLER", "STATE", "REASON", "PROBE"],
                rows,
                "No breaker has seen a call.",
            )
        })
    }
}
