//! Adding and importing servers, which both show the change before they make it.

use clap::Args;
use serde_json::{Map, Value, json};
use sigil_runtime::wire::{
    ClientKind, ClientServers, Items, ServerAction, ServerAddition, ServerChanges, ServerImport,
    ServerState,
};

use super::{Settings, settled, trouble};
use crate::client::Client;
use crate::commands::connect::{Consent, clients};
use crate::commands::read_text;
use crate::failure::{Exit, Failure};
use crate::output::{Output, one_line, table, word};
use crate::owner::Owner;
use crate::prompt::{is_interactive, tell};

#[derive(Args)]
pub struct Add {
    /// Its name, and then its URL or an entry as JSON. Either can be left out
    #[arg(value_name = "NAME URL|ENTRY", num_args = 0..=2)]
    words: Vec<String>,
    /// Its command
    #[arg(last = true)]
    command: Vec<String>,
    /// A variable for its command; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair('='), requires = "command")]
    env: Vec<(String, Value)>,
    /// A header for its URL; may be repeated
    #[arg(short = 'H', long, value_name = "NAME: VALUE", value_parser = pair(':'), conflicts_with = "command")]
    header: Vec<(String, Value)>,
    #[command(flatten)]
    settings: Settings,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Import {
    #[arg(value_parser = clients(&ClientKind::ALL[..ClientKind::ALL.len() - 1]))]
    client: Option<ClientKind>,
    /// Only these of its servers, with commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "client")]
    only: Option<Vec<String>>,
    /// Put back all that was moved from it
    #[arg(long, requires = "client", conflicts_with = "only")]
    undo: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Add {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let is_entry = |word: &String| word.contains(['{', '[', ':', ' ']);
        let (mut entries, mut names): (Vec<_>, Vec<_>) = self.words.into_iter().partition(is_entry);
        if names.len() > 1 || entries.len() + usize::from(!self.command.is_empty()) > 1 {
            return Err(Failure::usage(
                "Give a name, and then a URL, or -- and a command, as in `sigil server add time -- uvx mcp-server-time`.",
            ));
        }
        let entry = match entries.pop() {
            Some(url) if !self.header.is_empty() => {
                json!({ "url": url, "headers": Map::from_iter(self.header) }).to_string()
            }
            Some(entry) => entry,
            None if !self.command.is_empty() => {
                // It will not run in this folder.
                let is_relative = |word: &str| matches!(word.split('/').next(), Some("." | ".."));
                let cwd = self
                    .command
                    .iter()
                    .any(|word| is_relative(word))
                    .then(std::env::current_dir)
                    .transpose()?;
                json!({ "command": self.command, "env": Map::from_iter(self.env), "cwd": cwd })
                    .to_string()
            }
            None => {
                if is_interactive() {
                    tell("Paste the entry, and end it with Ctrl-D on a line of its own.");
                }
                read_text("-".as_ref())?
            }
        };
        let name = names.pop().filter(|name| name != "-");
        let request =
            ServerAddition { entry, name, settings: self.settings.into(), dry_run: self.dry_run };
        let changes = Owner::posts_with_permit(&["servers"], &request).await?;
        output.print(&changes, describe)?;
        if self.dry_run { Ok(()) } else { report_first_starts(&changes).await }
    }
}

impl Import {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let Some(client) = self.client else {
            return output.print(
                &Owner::with(async |owner| owner.get(&["server-imports"]).await).await?,
                list,
            );
        };
        let route = ["server-imports", client.name(), "undo"];
        let route = &route[..2 + usize::from(self.undo)];
        let request = ServerImport { only: self.only, dry_run: true, revision: None };
        let plan: ServerChanges = Owner::posts(route, &request).await?;
        if self.consent.dry_run || plan.items.iter().all(|it| it.action == ServerAction::Left) {
            return output.print(&plan, describe);
        }
        tell(&describe(&plan));
        self.consent.ask(if self.undo { "Put them back?" } else { "Move them here?" })?;
        let request = ServerImport { dry_run: false, revision: Some(plan.revision), ..request };
        let done: ServerChanges = Owner::posts_with_permit(route, &request).await?;
        let (title, name) = (client.title(), client.name());
        output.print(&done, |_| match self.undo {
            true => format!("They are back. Restart {title}."),
            false => format!(
                "Moved. Restart {title}. `sigil server import {name} --undo` puts them back."
            ),
        })?;
        report_first_starts(&done).await
    }
}

/// Says whether each new server works, if the app is running to try them.
async fn report_first_starts(changes: &ServerChanges) -> Result<(), Failure> {
    let added = changes.items.iter().filter(|it| it.action == ServerAction::Added);
    let names: Vec<_> = added.filter_map(|it| it.name.as_deref()).collect();
    let Ok(client) = Client::connect().await else {
        if !names.is_empty() {
            tell("Sigil Console is not running. It will list their tools when it starts.");
        }
        return Ok(());
    };
    let mut has_failed = false;
    for name in names {
        let server = settled(&client, name).await?.server;
        has_failed |= server.state == ServerState::Failed;
        tell(&trouble(&server).unwrap_or_else(|| {
            format!("{name} works. Tools: {}.", server.tool_count.unwrap_or_default())
        }));
    }
    if has_failed {
        tell(
            "`sigil server edit` changes a server that has failed, and `sigil server remove` takes it out.",
        );
        return Err(Failure::quiet(Exit::Failed));
    }
    Ok(())
}

fn pair(separator: char) -> impl Fn(&str) -> Result<(String, Value), String> + Clone {
    move |text| {
        let (name, value) = text.split_once(separator).ok_or(format!("it has no `{separator}`"))?;
        Ok((name.trim().to_owned(), value.trim_start().into()))
    }
}

fn describe(ServerChanges { items, file, notes, .. }: &ServerChanges) -> String {
    let rows = items.iter().map(|it| {
        [
            one_line(&it.entry, 40),
            match it.action {
                ServerAction::Shared => "returned, and stays here for others".into(),
                action => word(&action),
            },
            it.name.clone().unwrap_or_default(),
            one_line(&it.about, 2000),
        ]
    });
    let secrets: Vec<_> = items.iter().flat_map(|it| it.secrets.clone()).collect();
    let mut parts =
        vec![table(["ENTRY", "RESULT", "NAME HERE", "ABOUT"], rows, "There is nothing to move.")];
    parts.extend(file.iter().map(|it| format!("\n{}\n{}", it.file, it.diff)));
    parts.extend(
        (!secrets.is_empty())
            .then(|| format!("note: Keys become the secrets {}.", secrets.join(", "))),
    );
    parts.extend(notes.iter().map(|note| format!("note: {note}")));
    parts.join("\n")
}

fn list(clients: &Items<ClientServers>) -> String {
    let rows = clients.items.iter().map(|it| {
        let connected = if it.connected { "yes" } else { "no" };
        [
            it.client.name().to_owned(),
            connected.into(),
            it.entries.join(", "),
            it.imported.join(", "),
        ]
    });
    table(
        ["CLIENT", "CONNECTED", "ITS OWN SERVERS", "MOVED HERE"],
        rows,
        "No client has MCP servers of its own.",
    )
}
