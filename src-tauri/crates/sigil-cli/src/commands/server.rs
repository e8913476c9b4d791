mod moves;

use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::json;
use sigil_core::{CapabilityType, check_server_name};
use sigil_runtime::wire::{
    Paged, Removed, ServerDetail, ServerEdit, ServerMode, ServerSignIn, ServerState, ServerView,
    Servers,
};

use super::connect::Consent;
use super::parse_word;
use crate::client::{Client, receive};
use crate::failure::{Exit, Failure};
use crate::output::{Output, facts, one_line, table, word};
use crate::owner::{Owner, POLL};
use crate::prompt::tell;

/// As long as the app waits for the browser.
const SIGN_IN_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Default, Subcommand)]
pub enum Server {
    /// List the servers (the default)
    #[default]
    List,
    /// Show a server and its tools. `sigil logs mcp:NAME` shows what it wrote
    Show(Named),
    /// Add a server by its command or its URL, or paste entries from any client's settings
    ///
    /// sigil server add files --agents '*' -- npx -y @modelcontextprotocol/server-filesystem ~/notes
    ///
    /// sigil server add tracker https://tracker.example/mcp
    ///
    /// With neither, it reads entries from standard input. Keys in them become secrets.
    Add(Box<moves::Add>),
    /// Move a client's own servers here; with no client, list those that have any
    Import(moves::Import),
    /// Change who may see a server, which tools need no grant, and how it is paged
    Edit {
        #[command(flatten)]
        server: Named,
        #[command(flatten)]
        settings: Settings,
    },
    /// Remove a server, with its grants and the keys that were stored for it
    Remove {
        #[command(flatten)]
        server: Named,
        #[command(flatten)]
        consent: Consent,
    },
    /// Start it now, and read its tools again
    Start(Named),
    /// Stop it; its next call starts it again
    Stop(Named),
    /// Sign in to a remote server, in your browser
    SignIn {
        #[command(flatten)]
        server: Named,
        /// Only print the link
        #[arg(long)]
        print: bool,
    },
    /// Delete a remote server's tokens
    SignOut(Named),
}

#[derive(Args)]
pub struct Named {
    #[arg(value_parser = |name: &str| check_server_name(name).map(|()| name.to_owned()))]
    name: String,
}

#[derive(Args)]
pub struct Settings {
    /// All the agents that may see it, with commas; '*' is all, and '' none
    #[arg(long, alias = "agent", value_name = "NAMES", value_delimiter = ',')]
    agents: Option<Vec<String>>,
    /// Tools that need no grant, as globs with commas, such as 'create_*'
    #[arg(long, value_name = "GLOBS", value_delimiter = ',')]
    allow: Option<Vec<String>>,
    /// shared, or per_agent for a copy for each agent
    #[arg(long, value_parser = parse_word::<ServerMode>)]
    mode: Option<ServerMode>,
    /// normal, or persistent for one that holds state and is not evicted for idleness
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_word::<CapabilityType>)]
    kind: Option<CapabilityType>,
}

impl From<Settings> for ServerEdit {
    fn from(Settings { agents, allow, mode, kind }: Settings) -> Self {
        let tidy = |list: Vec<String>| {
            list.iter().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect()
        };
        Self { agents: agents.map(tidy), allow: allow.map(tidy), mode, kind }
    }
}

impl Server {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let ask = async |method, route: &[&str], body: String| {
            output.print(
                &Owner::with(async |owner| owner.ask(method, route, body).await).await?,
                describe,
            )
        };
        let page = async |action, name: &str| -> Result<Paged, Failure> {
            Client::connect()
                .await?
                .post(&[action], &json!({ "capability": format!("mcp:{name}") }))
                .await
        };
        match self {
            Self::List => {
                output.print(&Owner::with(async |owner| owner.get(&["servers"]).await).await?, list)
            }
            Self::Show(Named { name }) => {
                ask(Method::GET, &["servers", &name], String::new()).await
            }
            Self::Add(add) => add.run(output).await,
            Self::Import(import) => import.run(output).await,
            Self::Edit { server, settings } => {
                ask(
                    Method::PATCH,
                    &["servers", &server.name],
                    json!(ServerEdit::from(settings)).to_string(),
                )
                .await
            }
            Self::Remove { server: Named { name }, consent } => {
                let route = ["servers", &name];
                let found: ServerDetail =
                    Owner::with(async |owner| owner.get(&route).await).await?;
                if consent.dry_run {
                    return output.print(&found, describe);
                }
                consent.ask(&format!(
                    "Remove {name} ({}), with its grants and keys?",
                    one_line(&found.server.target, 100)
                ))?;
                let removed = Owner::with(async |owner| {
                    owner.ask(Method::DELETE, &route, String::new()).await
                });
                output.print(&removed.await?, |Removed { removed }| format!("Removed {removed}."))
            }
            Self::Start(Named { name }) => {
                page("warm", &name).await?;
                ask(Method::GET, &["servers", &name], String::new()).await
            }
            Self::Stop(Named { name }) => output.print(&page("evict", &name).await?, |paged| {
                format!("{name} {}.", if paged.changed { "is stopped" } else { "was not running" })
            }),
            Self::SignIn { server, print } => sign_in(&server.name, print, output).await,
            Self::SignOut(Named { name }) => {
                ask(Method::DELETE, &["servers", &name, "sign-in"], String::new()).await
            }
        }
    }
}

async fn sign_in(name: &str, only_prints: bool, output: Output) -> Result<(), Failure> {
    let client = Client::connect().await?;
    let stored_at = async || -> Result<_, Failure> {
        let secrets: sigil_runtime::wire::Secrets = client.get(&["secrets"]).await?;
        let secret =
            secrets.items.into_iter().find(|it| it.name == sigil_runtime::oauth_secret(name));
        Ok(secret.map(|it| it.updated_at))
    };
    let before = stored_at().await?;
    let link: ServerSignIn =
        receive(client.api(Method::POST, &["servers", name, "sign-in"])).await?;
    if only_prints {
        return output.print(&link, |link| link.url.clone());
    }
    tell(&format!("Sign in to {name} in your browser, at:\n{}", link.url));
    // The link is on the screen for a machine that has no browser to open.
    let _ = open::that_detached(&link.url);
    let began = Instant::now();
    while stored_at().await? == before {
        if began.elapsed() > SIGN_IN_PATIENCE {
            let sentence =
                format!("The sign-in was not finished. `sigil logs mcp:{name}` may say why.");
            return Err(Failure::new(Exit::Failed, "timeout", sentence));
        }
        tokio::time::sleep(5 * POLL).await;
    }
    output.print(&settled(&client, name).await?, describe)
}

/// Waits until it is no longer starting.
async fn settled(client: &Client, name: &str) -> Result<ServerDetail, Failure> {
    loop {
        let detail: ServerDetail = client.get(&["servers", name]).await?;
        if detail.server.state != ServerState::Starting {
            return Ok(detail);
        }
        tokio::time::sleep(POLL).await;
    }
}

fn list(Servers { items, slots }: &Servers) -> String {
    let rows = items.iter().map(|it| {
        let tools = it.tool_count.map(|count| count.to_string()).unwrap_or_default();
        [
            it.name.clone(),
            state(it),
            memory(it.memory_bytes),
            tools,
            agents(it),
            one_line(&it.target, 60),
        ]
    });
    let empty = "There are no MCP servers. `sigil server import` moves your clients' here, and `sigil server add` adds one.";
    let mut parts =
        vec![table(["SERVER", "STATE", "MEMORY", "TOOLS", "AGENTS", "RUNS"], rows, empty)];
    let (total, budget) =
        (slots.total_slots.unwrap_or_default(), slots.memory_budget_bytes.unwrap_or_default());
    let usage = format!(
        "{} of {total} slots, and {} of {} MB.",
        slots.used_slots,
        slots.memory_bytes.div_ceil(1 << 20),
        budget >> 20
    );
    parts.extend(
        (!items.is_empty()).then_some(usage).into_iter().chain(items.iter().filter_map(trouble)),
    );
    parts.join("\n\n")
}

fn describe(ServerDetail { server, tools }: &ServerDetail) -> String {
    let facts = facts([
        ("Server", server.name.clone()),
        ("Runs", server.target.clone()),
        ("State", format!("{} {}", state(server), memory(server.memory_bytes))),
        ("Agents", agents(server)),
        ("Paging", format!("{}, {}", word(&server.mode), word(&server.kind))),
    ]);
    let rows = tools.iter().map(|it| {
        [it.tool.clone(), word(&it.access).replace('_', " "), one_line(&it.description, 80)]
    });
    let tools = table(["TOOL", "ACCESS", "DESCRIPTION"], rows, "It has listed no tools.");
    [Some(facts), trouble(server), Some(tools)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn trouble(server: &ServerView) -> Option<String> {
    let name = &server.name;
    let sign_in = (server.state == ServerState::SignIn)
        .then(|| format!("{name} waits for `sigil server sign-in {name}`."));
    sign_in.or(server.problem.clone())
}

fn state(server: &ServerView) -> String {
    match server.state {
        ServerState::SignIn if server.signed_in => "sign in again".into(),
        ServerState::SignIn => "sign in".into(),
        ServerState::Running if server.copies > 1 => format!("running ({} copies)", server.copies),
        other => word(&other),
    }
}

fn memory(bytes: u64) -> String {
    if bytes == 0 { String::new() } else { format!("{} MB", bytes.div_ceil(1 << 20)) }
}

fn agents(server: &ServerView) -> String {
    match &*server.agents {
        [] => "only you".into(),
        names if names.iter().any(|it| it == "*") => "all".into(),
        names => names.join(", "),
    }
}
