use clap::Args;
use reqwest::Method;
use sigil_runtime::wire::{self, HookRequest, Items, Removed};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, relative, table};

#[derive(Args)]
pub struct Hook {
    /// Without it, the hooks are listed
    capability: Option<String>,
    /// Replace its URL; the old one stops working
    #[arg(long, requires = "capability", conflicts_with = "revoke")]
    rotate: bool,
    /// Take its URL away
    #[arg(long, requires = "capability")]
    revoke: bool,
}

impl Hook {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let Some(capability) = self.capability else {
            return output.print(&client.get(&["hooks"]).await?, |hooks: &Items<wire::Hook>| {
                let rows =
                    hooks.items.iter().map(|it| [it.capability.clone(), relative(it.created_at)]);
                table(
                    ["CAPABILITY", "MADE"],
                    rows,
                    "There are no hooks. `sigil hook NAME` makes one.",
                )
            });
        };
        if self.revoke {
            let removed = receive(client.api(Method::DELETE, &["hooks", &capability])).await?;
            return output.print(&removed, |Removed { removed }| {
                format!("The hook of {removed} is revoked.")
            });
        }
        let hook =
            client.post(&["hooks"], &HookRequest { capability, rotate: self.rotate }).await?;
        output.print(&hook, |wire::Hook { capability, url, path, .. }| {
            format!(
                "Whoever has this URL can call {capability}, with all its grants. It is shown only now. \
                 Through a tunnel, keep the path and change the host.\n{}",
                url.as_ref().or(path.as_ref()).map_or("", String::as_str)
            )
        })
    }
}
