//! Connecting MCP clients: an agent, its token file, an entry in the client's settings, and its models.

use std::io;

use serde_json::json;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{
    ClientChange, ClientConnection, ClientDisconnection, ClientKind, ClientView, Event,
    ServerImport, TokenStep,
};
use sigil_base::files::{create_private_folder, write_atomically};
use sigil_core::AgentName;
use tokio::task::spawn_blocking;

use super::Console;
use super::client_models::ModelChoice;
use crate::desktop::clients::{Clients, Connection, Edit, Reading, next_step};

impl Console {
    pub async fn client_views(&self) -> ApiResult<Vec<ClientView>> {
        let agents = self.access.agents();
        let url = self.url_for_clients();
        self.with_clients(move |clients| Ok(clients.views(&agents, url.as_deref()))).await
    }

    /// Everything that can be refused is, before the agent or the file is touched.
    pub async fn connect_client(
        &self,
        name: &str,
        request: ClientConnection,
    ) -> ApiResult<ClientChange> {
        let client = client_named(name)?;
        let asked = request.agent.as_deref().map(AgentName::parse).transpose();
        let asked = asked.map_err(|error| ApiError::from(error).about("agent"))?;
        // Upstreams may be asked for their lists, so this comes before the lock.
        let earlier = self.with_clients(move |clients| clients.read(client)).await?;
        let earlier = earlier.and_then(|mut reading| reading.present_models());
        let ModelChoice { models, offered, notes: on_models } =
            self.choose_models(client, &request, earlier).await?;
        let _changing = self.changes.lock().await;
        let reading = self.with_clients(move |clients| clients.read(client)).await?;
        let agent = match asked.or_else(|| reading.as_ref()?.agent()) {
            Some(agent) => agent,
            None => AgentName::parse(client.name())?,
        };
        let known = self.access.agent(&agent);
        let step = self.clients.token_step(&agent, known.as_ref());
        let record = known.map_or_else(|| self.new_agent(agent.clone(), false), Ok)?;

        let mut change = ClientChange {
            agent: Some(agent.to_string()),
            token: Some(step),
            token_file: Some(self.home.agent_token_file(&agent).display().to_string()),
            models: models.clone(),
            offered_models: offered,
            notes: [notes(client, reading.as_ref(), &agent, step), on_models].concat(),
            ..describe(client, reading.as_ref(), next_step(client))
        };
        if record.invoke_only {
            change.notes.push(format!("{agent} is limited to invoking, so it cannot deploy."));
        }
        let edit = match reading {
            Some(reading) => {
                let connection = Connection {
                    agent: agent.clone(),
                    keeps_token: step == TokenStep::Keep,
                    approve_tools: request.approve_tools,
                    models,
                };
                let edit = move |clients: &Clients| clients.connecting(reading, connection);
                Some(self.with_clients(edit).await?)
            }
            None => {
                let entry = self.clients.entry(client, &agent, None)?;
                change.entry = Some(json!({ "mcpServers": { "sigil": entry } }));
                None
            }
        };
        show(edit.as_ref(), request.revision.as_deref(), &mut change)?;
        if request.dry_run {
            return Ok(change);
        }
        if step == TokenStep::Rotate && !request.rotate {
            let sentence = format!(
                "Nothing was changed: {agent} has a token that is in no file, and a new one would lock \
                 out whoever uses it. Choose another agent, or allow that with `rotate`."
            );
            return Err(ErrorCode::InUse.says(sentence).about("rotate"));
        }

        // The file comes first, since it is likelier to fail, and a rotation cannot be undone.
        change.backup = self.write_settings(edit).await?;
        if step != TokenStep::Keep {
            let issued = self.issue_token(record).await?;
            self.write_token_file(&agent, &issued.token).map_err(|error| {
                ErrorCode::StorageFailed.says(format!(
                    "The token file of {agent} cannot be written: {error}. Check the disk, and connect again."
                ))
            })?;
            self.clients.renew_token(&agent, &issued.token)?;
        }
        tracing::info!(client = client.name(), %agent, "client connected");
        self.events.publish(Event::Agents);
        Ok(change)
    }

    /// The agent stays, with all that it has made.
    pub async fn disconnect_client(
        &self,
        name: &str,
        request: ClientDisconnection,
    ) -> ApiResult<ClientChange> {
        let client = client_named(name)?;
        let _changing = self.changes.lock().await;
        let read = async || self.with_clients(move |clients| clients.read(client)).await;
        let reading = read().await?.ok_or_else(|| {
            ErrorCode::Unsupported
                .says("Remove the entry from that client yourself, or revoke its agent's token.")
        })?;
        let agent = reading.agent().map(|agent| agent.to_string());
        let stays =
            |agent| format!("The agent {agent} stays, with its token and its capabilities.");
        let next_step = format!("Restart {} for it to drop the tools.", client.title());
        let mut change = ClientChange {
            notes: agent.iter().map(stays).collect(),
            agent,
            ..describe(client, Some(&reading), next_step)
        };
        let edit = spawn_blocking(|| reading.disconnecting()).await??;
        show(Some(&edit), request.revision.as_deref(), &mut change)?;
        // Without our entry it would have lost the servers that were moved here.
        let undo = ServerImport { dry_run: request.dry_run, ..ServerImport::default() };
        let returned = self.put_servers_back(client, &undo).await?;
        let names: Vec<_> = returned.items.iter().map(|it| it.entry.as_str()).collect();
        change.notes.extend(
            (!names.is_empty()).then(|| {
                format!("Its own servers go back into its settings: {}.", names.join(", "))
            }),
        );
        change.other_files.extend(returned.file);
        if !request.dry_run {
            let edit = read().await?.map(Reading::disconnecting).transpose()?;
            change.backup = self.write_settings(edit).await?;
            tracing::info!(client = client.name(), "client disconnected");
            self.events.publish(Event::Agents);
        }
        Ok(change)
    }

    /// Keeps a token file, where there is one, in step with its agent, and so too a client that
    /// holds the token itself. A revoked agent's file is left empty, so that its next token goes there too.
    pub(super) fn follow_token(&self, agent: &AgentName, token: &str) {
        if self.home.agent_token_file(agent).exists()
            && let Err(error) = self.write_token_file(agent, token)
        {
            tracing::warn!(%agent, %error, "the token file is out of date");
        }
        if !token.is_empty()
            && let Err(refusal) = self.clients.renew_token(agent, token)
        {
            tracing::warn!(%agent, "a client keeps the old token: {}", refusal.error);
        }
    }

    fn write_token_file(&self, agent: &AgentName, token: &str) -> io::Result<()> {
        let file = self.home.agent_token_file(agent);
        file.parent().map_or(Ok(()), create_private_folder)?;
        write_atomically(&file, format!("{token}\n").trim_start().as_bytes())
    }

    async fn write_settings(&self, edit: Option<Edit>) -> ApiResult<Option<String>> {
        let Some(edit) = edit else { return Ok(None) };
        let backup = self.with_clients(move |clients| clients.write(&edit)).await?;
        Ok(backup.map(|backup| backup.display().to_string()))
    }

    pub(super) async fn with_clients<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Clients) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let clients = self.clients.clone();
        spawn_blocking(move || work(&clients)).await?
    }
}

pub(super) fn client_named(name: &str) -> ApiResult<ClientKind> {
    ClientKind::ALL.into_iter().find(|client| client.name() == name).ok_or_else(|| {
        let names = ClientKind::ALL.map(ClientKind::name).join(", ");
        ErrorCode::NotFound
            .says(format!("There is no client {:?}. Use one of {names}.", shorten(name, 40)))
    })
}

fn describe(client: ClientKind, reading: Option<&Reading>, next_step: String) -> ClientChange {
    ClientChange {
        client,
        title: client.title().into(),
        file: reading.map(|reading| reading.path().display().to_string()),
        diff: String::new(),
        other_files: Vec::new(),
        revision: String::new(),
        agent: None,
        token: None,
        token_file: None,
        entry: None,
        models: None,
        offered_models: Vec::new(),
        approves_tools: None,
        notes: Vec::new(),
        backup: None,
        next_step,
    }
}

/// Refuses an edit other than the one that the owner has seen.
fn show(edit: Option<&Edit>, seen: Option<&str>, change: &mut ClientChange) -> ApiResult<()> {
    let Some(Edit { files, revision, approves_tools, notes, .. }) = edit else { return Ok(()) };
    if seen.is_some_and(|seen| seen != revision) {
        return Err(ErrorCode::Outdated.says(format!(
            "What we set in the settings of {} has changed since it was shown, so nothing was written. \
             Look at the change again.",
            change.title
        )));
    }
    for edited in files {
        if change.file.as_ref() == Some(&edited.file) {
            change.diff = edited.diff.clone();
        } else {
            change.other_files.push(edited.clone());
        }
    }
    change.notes.extend(notes.iter().cloned());
    change.approves_tools = *approves_tools;
    change.revision = revision.clone();
    Ok(())
}

fn notes(
    client: ClientKind,
    reading: Option<&Reading>,
    agent: &AgentName,
    step: TokenStep,
) -> Vec<String> {
    let absent = reading.filter(|reading| !reading.is_found()).map(|_| {
        format!("{} has no settings on this machine yet, so the file is a new one.", client.title())
    });
    let foreign =
        reading.and_then(Reading::why_foreign).map(|why| format!("{why} It is replaced."));
    let token = match step {
        TokenStep::Renew => Some(format!("The token of {agent} is revoked. This lets it back in.")),
        TokenStep::Rotate => Some(format!(
            "Only the hash of the token of {agent} is known, so it gets a new one. Whatever uses the \
             present token is locked out. To avoid that, choose another agent."
        )),
        TokenStep::NewAgent | TokenStep::Keep => None,
    };
    [absent, foreign, token].into_iter().flatten().collect()
}
