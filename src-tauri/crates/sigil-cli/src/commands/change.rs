use clap::{ArgGroup, Args};
use sigil_runtime::wire::DeployRequest;

use crate::client::Client;
use crate::failure::Failure;
use crate::output::Output;

#[derive(Args)]
#[command(group(ArgGroup::new("changes").required(true).multiple(true).args(["description", "tags", "public", "private"])))]
pub struct Change {
    /// Its full name, or a short one for your own
    capability: String,
    /// What it does, for those who search
    #[arg(long)]
    description: Option<String>,
    /// A word to find it by, in place of those that it has; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Let other agents find and call it
    #[arg(long, conflicts_with = "private")]
    public: bool,
    /// Keep it to its own agent
    #[arg(long)]
    private: bool,
}

impl Change {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let request = DeployRequest {
            description: self.description,
            tags: Some(self.tags).filter(|tags| !tags.is_empty()),
            public: (self.public || self.private).then_some(self.public),
            ..DeployRequest::default()
        };
        send(client, &self.capability, request, output).await
    }
}

/// Deploys a request that has no code.
pub(super) async fn send(
    client: &Client,
    capability: &str,
    request: DeployRequest,
    output: Output,
) -> Result<(), Failure> {
    let agent = capability.split_once("--").map(|(agent, _)| agent.to_owned());
    let request = DeployRequest { name: Some(capability.to_owned()), agent, ..request };
    super::deploy::report(&client.post(&["deploy"], &request).await?, output)
}
