use std::io::IsTerminal;
use std::path::Path;

use clap::Subcommand;
use reqwest::Method;
use sigil_runtime::Home;
use sigil_runtime::wire::{PERMIT_HEADER, Removed, SecretValue, Secrets};

use super::read_text;
use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, relative, table};

#[derive(Subcommand)]
pub enum Secret {
    /// List the secrets' names (the default)
    List,
    /// Set a secret, from a hidden prompt or from standard input
    ///
    /// The value is never an argument, so that it stays out of the shell's history.
    Set { name: String },
    /// Delete a secret that is not in use
    Remove { name: String },
}

impl Secret {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        match self {
            Self::List => output.print(&client.get(&["secrets"]).await?, |secrets| {
                pass_on_notice(secrets);
                let rows = secrets.items.iter().map(|it| {
                    let users = it.used_as.clone().unwrap_or_else(|| it.granted_to.join(", "));
                    [it.name.clone(), relative(it.updated_at), users]
                });
                table(["SECRET", "SET", "USED BY"], rows, "No secrets yet.")
            }),
            Self::Set { name } => {
                let value = SecretValue { value: ask_for_value(&name)? };
                let request = client.api(Method::PUT, &["secrets", &name]).json(&value);
                // Only a secret in an MCP server's command needs one, and the app says so if it is missing.
                let permit = Home::locate().ok().and_then(|home| home.issue_permit().ok());
                let request = permit
                    .iter()
                    .fold(request, |request, (_, name)| request.header(PERMIT_HEADER, name));
                output.print(&receive(request).await?, |secrets| {
                    pass_on_notice(secrets);
                    format!("Set {name}.")
                })
            }
            Self::Remove { name } => {
                let request = client.api(Method::DELETE, &["secrets", &name]);
                output.print(&receive(request).await?, |Removed { removed }| {
                    format!("Deleted {removed}.")
                })
            }
        }
    }
}

pub fn ask_for_value(name: &str) -> Result<String, Failure> {
    if std::io::stdin().is_terminal() {
        return Ok(rpassword::prompt_password(format!("Value of {name}: "))?);
    }
    // `echo` and editors end a value with a newline that is no part of it.
    Ok(read_text(Path::new("-"))?.trim_end_matches(['\r', '\n']).to_owned())
}

pub fn pass_on_notice(secrets: &Secrets) {
    if let Some(notice) = &secrets.notice {
        eprintln!("note: {notice}");
    }
}
