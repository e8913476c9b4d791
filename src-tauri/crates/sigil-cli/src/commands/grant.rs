use std::collections::{BTreeMap, BTreeSet};

use clap::{Args, Subcommand};
use sigil_core::{AgentName, CapabilityId};
use sigil_runtime::wire::{
    Approval, Decision, GrantRequest, Grants, NamedRequest, Need, Revocation, SecretAccess,
    ToolDecision, ToolGrant, ToolGrantState,
};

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
    /// Grant what a capability asks for, or a server's tool to an agent
    ///
    /// This shows the request, and as a diff any code that could read a secret. At a terminal it
    /// then asks, and prompts for each secret that is new. Elsewhere it needs --yes, and reads one
    /// new secret's value from standard input.
    Approve(Approve),
    /// Refuse what a capability asks for, or a server's tool to an agent
    Refuse {
        capability: String,
        #[command(flatten)]
        tool: ForTool,
    },
    /// Drop a capability's waiting or refused version; with no other, it goes to the trash
    Dismiss { capability: String },
    /// Take a grant back
    Revoke {
        capability: String,
        /// As `sigil grant list` shows it, such as SECRET:NAME, READ:FOLDER or SCHEDULE:CRON; for SERVER.TOOL, none
        grant: Option<String>,
        #[command(flatten)]
        tool: ForTool,
        /// The first argument is an agent, and the grant is one to all its capabilities
        #[arg(long)]
        all_capabilities: bool,
    },
}

#[derive(Args)]
pub struct ForTool {
    /// With SERVER.TOOL in place of a capability: the agent [default: the only one that it can be]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

#[derive(Args)]
pub struct Approve {
    capability: String,
    #[command(flatten)]
    tool: ForTool,
    /// Of two versions that lack a grant, this one [default: the later]
    #[arg(long, value_name = "NUMBER")]
    version: Option<u32>,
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
            Self::Approve(Approve { capability, tool, yes, .. }) if capability.contains('.') => {
                tool.decide(client, capability, (Decision::Approve, yes), output).await
            }
            Self::Refuse { capability, tool } if capability.contains('.') => {
                tool.decide(client, capability, (Decision::Refuse, true), output).await
            }
            Self::Revoke { capability, tool, grant: None, .. } if capability.contains('.') => {
                tool.decide(client, capability, (Decision::Revoke, true), output).await
            }
            Self::Revoke { grant: None, .. } => {
                Err(Failure::usage("Name the grant too. `sigil grant list` shows them."))
            }
            Self::Approve(arguments) => approve(client, arguments, output).await,
            Self::Refuse { capability, .. } => {
                let done = format!("Refused the request of {capability}.");
                output.print(
                    &client
                        .post(&["grants", "refuse"], &NamedRequest { capability, version: None })
                        .await?,
                    |_: &Grants| done,
                )
            }
            Self::Dismiss { capability } => {
                let done = format!("Dismissed the request of {capability}.");
                let named = NamedRequest { capability, version: None };
                output.print(&client.post(&["grants", "dismiss"], &named).await?, |_: &Grants| done)
            }
            Self::Revoke { capability: holder, grant: Some(grant), all_capabilities, .. } => {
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

impl ForTool {
    async fn decide(
        self,
        client: &Client,
        tool: String,
        (decision, yes): (Decision, bool),
        output: Output,
    ) -> Result<(), Failure> {
        let mut known = client.get::<Grants>(&["grants"]).await?.tools;
        known.retain(|it| it.tool == tool && self.agent.iter().all(|agent| *agent == it.agent));
        known.retain(|it| {
            self.agent.is_some()
                || (it.state == ToolGrantState::Granted) == (decision == Decision::Revoke)
        });
        let agent = match (self.agent, &*known) {
            (Some(agent), _) => agent,
            (None, [only]) => only.agent.clone(),
            (None, _) => {
                return Err(Failure::usage(format!(
                    "Say with --agent whom that is for. `sigil grant list` shows who has or wants {tool}."
                )));
            }
        };
        if !yes {
            tell(&known.first().map_or(
                format!("{agent} and its capabilities may call {tool}, with any arguments."),
                describe_tool,
            ));
            confirm("Approve?", "Nothing was granted.")?;
        }
        let done = match decision {
            Decision::Approve => format!("Granted {tool} to {agent}."),
            Decision::Refuse => format!("Refused {tool} to {agent}."),
            Decision::Revoke => format!("Revoked {tool} from {agent}."),
        };
        let fingerprint = known.pop().map(|it| it.fingerprint);
        let grants = client
            .post(&["grants", "tools"], &ToolDecision { agent, tool, decision, fingerprint })
            .await?;
        output.print(&grants, |_: &Grants| done)
    }
}

fn describe_tool(request: &ToolGrant) -> String {
    let refused = if request.state == ToolGrantState::Refused { " (refused)" } else { "" };
    let ToolGrant { agent, tool, prompt, description, .. } = request;
    format!(
        "{agent} asks for {tool}{refused}:\n  {prompt}\n  Its server says: {:?}",
        one_line(description, 300)
    )
}

async fn approve(client: &Client, arguments: Approve, output: Output) -> Result<(), Failure> {
    let Approve { capability, version, trust_later_versions, all_capabilities, yes, .. } =
        arguments;
    let id = CapabilityId::resolve(&capability, &AgentName::owner())
        .map_err(|error| Failure::usage(error.to_string()))?;
    let grants: Grants = client.get(&["grants"]).await?;
    let request = grants.requests.into_iter().find(|it| {
        it.capability == id.as_str() && version.is_none_or(|wanted| wanted == it.version)
    });
    let request = request.ok_or_else(|| {
        let is_of_server = |it: &&ToolGrant| {
            it.state != ToolGrantState::Granted && it.tool.starts_with(&format!("{capability}."))
        };
        let sentence = match grants.tools.iter().find(is_of_server) {
            Some(ToolGrant { tool, .. }) => format!(
                "A server's tools are approved one by one, as in `sigil grant approve {tool}`."
            ),
            None => format!("{id} is not waiting for a grant. See `sigil grant list`."),
        };
        Failure::new(Exit::NotFound, "not_found", sentence)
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
    let (tools, wishes): (Vec<_>, Vec<_>) =
        grants.tools.iter().partition(|it| it.state == ToolGrantState::Granted);
    let requests =
        grants.requests.iter().map(describe).chain(wishes.into_iter().map(describe_tool));
    let requests: String = requests.map(|request| request + "\n\n").collect();
    let of_tools = tools.iter().map(|it| {
        [it.tool.clone(), "calls".into(), it.agent.clone(), "as it is now".into(), relative(it.at)]
    });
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
    requests + &table(heads, rows.chain(of_tools), "Nothing is granted.")
}
