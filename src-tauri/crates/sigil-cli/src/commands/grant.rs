use std::collections::{BTreeMap, BTreeSet};

use clap::{Args, Subcommand};
use sigil_core::{AgentName, CapabilityId};
use sigil_runtime::wire::{Approval, GrantRequest, Grants, Named, Need, Revocation, SecretAccess};

use super::review::{list_needs, show_changes};
use super::{deploy, secret};
use crate::client::Client;
use crate::failure::{Exit, Failure};
use crate::output::{Output, one_line, relative, table};
use crate::prompt::{confirm, is_interactive, tell};

#[derive(Subcommand)]
pub enum Grant {
    /// Show what is asked for, and what is granted (the default)
    List,
    /// Grant what a capability asks for
    ///
    /// This shows the request, and as a diff any code that could read a secret. At a terminal it
    /// then asks, and prompts for each secret that is new. Elsewhere it needs --yes, and reads one
    /// new secret's value from standard input.
    Approve(Approve),
    /// Refuse what a capability asks for
    Refuse { capability: String },
    /// Take a grant back
    Revoke {
        capability: String,
        /// SECRET:NAME@HOST, SECRET:NAME, MODEL:POOL or HOST:host:port
        grant: String,
        /// The first argument is an agent, and the grant is one to all its capabilities
        #[arg(long)]
        all_capabilities: bool,
    },
}

#[derive(Args)]
pub struct Approve {
    capability: String,
    /// Let later code, of it and its dependencies, read its readable secrets without asking
    #[arg(long)]
    trust_later_versions: bool,
    /// Let all of this agent's capabilities use the sealed secrets, without asking
    #[arg(long)]
    all_capabilities: bool,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

impl Grant {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        match self {
            Self::List => output.print(&client.get(&["grants"]).await?, list),
            Self::Approve(arguments) => approve(client, arguments, output).await,
            Self::Refuse { capability } => {
                let done = format!("Refused the request of {capability}.");
                output.print(
                    &client.post(&["grants", "refuse"], &Named { capability }).await?,
                    |_: &Grants| done,
                )
            }
            Self::Revoke { capability: holder, grant, all_capabilities } => {
                let done = format!("Revoked {grant} from {holder}.");
                let revocation = match all_capabilities {
                    true => Revocation { capability: None, agent: Some(holder), grant },
                    false => Revocation { capability: Some(holder), agent: None, grant },
                };
                output
                    .print(&client.post(&["grants", "revoke"], &revocation).await?, |_: &Grants| {
                        done
                    })
            }
        }
    }
}

async fn approve(client: &Client, arguments: Approve, output: Output) -> Result<(), Failure> {
    let Approve { capability, trust_later_versions, all_capabilities, yes } = arguments;
    let id = CapabilityId::resolve(&capability, &AgentName::owner())
        .map_err(|error| Failure::usage(error.to_string()))?;
    let grants: Grants = client.get(&["grants"]).await?;
    let request = grants.requests.into_iter().find(|request| request.capability == id.as_str());
    let request = request.ok_or_else(|| {
        Failure::new(
            Exit::NotFound,
            "not_found",
            format!("{id} is not waiting for a grant. See `sigil grant list`."),
        )
    })?;
    let reads = |need: &Need| {
        need.capability == id.as_str() && need.secret_access == Some(SecretAccess::Readable)
    };
    if trust_later_versions && !request.needs.iter().any(reads) {
        return Err(Failure::usage(format!(
            "{id} asks for no readable secret of its own, so leave out --trust-later-versions."
        )));
    }
    let is_sealed = |need: &Need| need.secret_access == Some(SecretAccess::Sealed);
    if all_capabilities && !request.needs.iter().any(is_sealed) {
        return Err(Failure::usage(format!(
            "{id} asks for no sealed secret, so leave out --all-capabilities."
        )));
    }
    show_changes(client, &request.changes).await?;
    tell(&describe(&request));

    if !yes {
        confirm("Approve?", "Nothing was granted.")?;
    }
    let new_secrets: BTreeSet<_> =
        request.needs.iter().filter_map(|need| need.new_secret.clone()).collect();
    if !is_interactive() && new_secrets.len() > 1 {
        return Err(Failure::usage(
            "Several secrets are new. Set each with `sigil secret set NAME` first.",
        ));
    }
    let ask = |name: String| secret::ask_for_value(&name).map(|value| (name, value));
    let approval = Approval {
        secrets: new_secrets.into_iter().map(ask).collect::<Result<BTreeMap<_, _>, _>>()?,
        capability: request.capability,
        version: request.version,
        fingerprint: Some(request.fingerprint),
        trust_later_versions,
        all_capabilities,
    };
    deploy::report(&client.post(&["grants", "approve"], &approval).await?, output)?;
    if !approval.secrets.is_empty() {
        secret::pass_on_notice(&client.get(&["secrets"]).await?);
    }
    Ok(())
}

fn describe(request: &GrantRequest) -> String {
    let refused = if request.refused { " (refused)" } else { "" };
    let purpose = Some(one_line(&request.description, 200)).filter(|text| !text.is_empty());
    let purpose = purpose.map(|text| format!("\n  Its author says: {text:?}")).unwrap_or_default();
    let needs = list_needs(&request.needs);
    format!("{} version {} asks{refused}:{needs}{purpose}", request.capability, request.version)
}

fn list(grants: &Grants) -> String {
    let requests: String =
        grants.requests.iter().map(|request| describe(request) + "\n\n").collect();
    let of_agents = grants.granted_to_agents.iter().map(|grant| {
        let holder = format!("{}--*", grant.agent);
        (holder, &grant.grant, false, true, grant.granted_at)
    });
    let of_capabilities = grants.granted.iter().map(|grant| {
        (
            grant.capability.clone(),
            &grant.grant,
            grant.public,
            grant.later_versions,
            grant.granted_at,
        )
    });
    let rows = of_agents.chain(of_capabilities).map(|(holder, grant, public, later, at)| {
        let callers = if public { "any agent" } else { "its author" };
        let code = if later { "any version" } else { "approved code" };
        [holder, grant.clone(), callers.to_owned(), code.to_owned(), relative(at)]
    });
    let heads = ["CAPABILITY", "GRANT", "FOR CALLS BY", "COVERS", "GRANTED"];
    requests + &table(heads, rows, "Nothing is granted.")
}
