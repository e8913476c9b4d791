//! Adding MCP servers, moving them here from a client's settings, and moving them back.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{
    Action, ClientKind, ClientServers, ServerAction, ServerAddition, ServerChange, ServerChanges,
    ServerEdit, ServerImport,
};
use sigil_base::config::{Change, ServerConfig, Template};
use sigil_core::{AgentName, check_server_name, server_name_like};

use super::Console;
use super::clients::client_named;
use super::settings::command_refusal;
use crate::desktop::clients::{self, Moved, Reading};
use crate::desktop::server_entries::{name_for, pasted, read, take_keys};

/// The servers as they would be, and the secrets that they would need.
struct Plan {
    before: BTreeMap<String, ServerConfig>,
    servers: BTreeMap<String, ServerConfig>,
    secrets: Vec<(String, String)>,
    items: Vec<ServerChange>,
}

impl Console {
    pub async fn importable_servers(&self) -> ApiResult<Vec<ClientServers>> {
        self.with_clients(|clients| Ok(clients.server_views())).await
    }

    /// `may_run` says that the request may set a command.
    pub async fn add_servers(
        &self,
        request: ServerAddition,
        may_run: bool,
    ) -> ApiResult<ServerChanges> {
        let entries = pasted(&request.entry)?;
        if request.name.is_some() && entries.len() > 1 {
            let sentence = "The entry holds several servers, so leave out the name.";
            return Err(ErrorCode::InvalidRequest.says(sentence).about("name"));
        }
        let _changing = self.changes.lock().await;
        self.check_agents(&request.settings)?;
        let mut plan = self.new_plan();
        if let Some(name) = &request.name {
            check_server_name(name)
                .map_err(|error| sigil_api::error::ApiError::from(error).about("name"))?;
            if plan.servers.contains_key(name) {
                let sentence = format!(
                    "There is a server {name} already. Choose another name, or remove that one first."
                );
                return Err(ErrorCode::AlreadyExists.says(sentence).about("name"));
            }
        }
        for (label, entry) in entries {
            match (read(&entry, None), &request.name) {
                (Ok(config), Some(name)) => {
                    plan.add(name, name.clone(), config, &request.settings, self)
                }
                (Ok(config), None) => {
                    self.place(&mut plan, label.as_deref(), config, &request.settings).await?
                }
                (Err(why), _) => plan.leave(label.unwrap_or_default(), why),
            }
        }
        if let [ServerChange { action: ServerAction::Left, about, .. }] = &*plan.items {
            return Err(ErrorCode::InvalidRequest
                .says(format!("Nothing was added. {about}"))
                .about("entry"));
        }
        let mut notes = plan.notes();
        if request.settings.agents.iter().flatten().next().is_none() {
            notes.push("No agent is named, so only you can see it.".into());
        }
        if !request.dry_run {
            self.save_plan(&plan, may_run).await?;
        }
        Ok(ServerChanges { items: plan.items, notes, ..ServerChanges::default() })
    }

    pub async fn import_servers(
        &self,
        client: &str,
        request: ServerImport,
        may_run: bool,
    ) -> ApiResult<ServerChanges> {
        let client = client_named(client)?;
        let _changing = self.changes.lock().await;
        let mut reading = self.client_settings(client).await?;
        let agent = reading.connected_as().ok_or_else(|| {
            let (title, name) = (client.title(), client.name());
            ErrorCode::NotConnected
                .says(format!("{title} would lose its servers, since it is not connected."))
                .advising(format!("Run `sigil connect {name}` first."), Action::ConnectClient)
        })?;
        let mut entries = reading.servers()?;
        if let Some(unknown) = request
            .only
            .iter()
            .flatten()
            .find(|name| entries.iter().all(|(known, _)| known != *name))
        {
            let sentence = format!(
                "{} has no server {unknown:?} in {}.",
                client.title(),
                reading.path().display()
            );
            return Err(ErrorCode::NotFound.says(sentence).about("only"));
        }
        entries.retain(|(name, _)| request.only.as_ref().is_none_or(|only| only.contains(name)));
        let mut plan = self.new_plan();
        let settings =
            ServerEdit { agents: Some(vec![agent.to_string()]), ..ServerEdit::default() };
        for (name, entry) in entries {
            match read(&entry, Some(client)) {
                Ok(config) => self.place(&mut plan, Some(&name), config, &settings).await?,
                Err(why) => plan.leave(name, why),
            }
        }
        let earlier = self
            .with_clients(|clients| Ok(ClientKind::ALL.map(|it| clients.moved_from(it)).concat()))
            .await?;
        let moved = plan.moved(&agent, &earlier);
        let edit = self.with_clients(move |clients| clients.taking_out(reading, moved)).await?;
        let mut changes = shown(&edit, plan.items.clone(), &request)?;
        if edit.moved.is_empty() {
            return Ok(changes);
        }
        changes.notes = plan.notes();
        changes.notes.push(format!(
            "Restart {} afterwards. It then finds these tools through `search`. Each that is not marked read-only asks \
             you once. A server's prompts and resources are not passed on.",
            client.title()
        ));
        if !request.dry_run {
            self.save_plan(&plan, may_run).await?;
            let moved = edit.moved.clone();
            if let Err(refusal) =
                self.with_clients(move |clients| clients.write_servers(&edit)).await
            {
                self.give_back(&moved).await?;
                return Err(refusal);
            }
        }
        Ok(changes)
    }

    pub async fn undo_import(
        &self,
        client: &str,
        request: ServerImport,
    ) -> ApiResult<ServerChanges> {
        if request.only.is_some() {
            let sentence = "Undoing puts back all of a client's servers. Leave out `only`.";
            return Err(ErrorCode::InvalidRequest.says(sentence).about("only"));
        }
        let _changing = self.changes.lock().await;
        self.put_servers_back(client_named(client)?, &request).await
    }

    /// It needs the lock on changes.
    pub(super) async fn put_servers_back(
        &self,
        client: ClientKind,
        request: &ServerImport,
    ) -> ApiResult<ServerChanges> {
        let reading = self.client_settings(client).await?;
        let edit = self.with_clients(move |clients| clients.putting_back(reading)).await?;
        let config = self.settings.load_full();
        let item = |moved: &Moved| {
            let server = config.mcp.servers.get(&moved.server);
            let stays =
                server.is_some_and(|it| agents_left(it, &moved.server, &edit.moved).is_some());
            ServerChange {
                entry: moved.entry.clone(),
                action: if stays { ServerAction::Shared } else { ServerAction::Returned },
                name: Some(moved.server.clone()),
                about: server.map(ServerConfig::target).unwrap_or_default(),
                secrets: Vec::new(),
                sets_command: false,
            }
        };
        let changes = shown(&edit, edit.moved.iter().map(item).collect(), request)?;
        if !request.dry_run && !edit.moved.is_empty() {
            let moved = edit.moved.clone();
            self.with_clients(move |clients| clients.write_servers(&edit)).await?;
            self.give_back(&moved).await?;
        }
        Ok(changes)
    }

    async fn client_settings(&self, client: ClientKind) -> ApiResult<Reading> {
        let reading = self.with_clients(move |clients| clients.read(client)).await?;
        reading.ok_or_else(|| {
            ErrorCode::Unsupported
                .says("That client's settings are not known.")
                .advising("Paste its entries into `sigil server add`.", None)
        })
    }

    fn new_plan(&self) -> Plan {
        let servers = self.settings.load().mcp.servers.clone();
        Plan { before: servers.clone(), servers, secrets: Vec::new(), items: Vec::new() }
    }

    /// Merges it with an equal server, or adds it under a free name.
    async fn place(
        &self,
        plan: &mut Plan,
        label: Option<&str>,
        config: ServerConfig,
        settings: &ServerEdit,
    ) -> ApiResult<()> {
        let name = name_for(label, &config);
        let label = label.unwrap_or(&name);
        let is_alike = |it: &ServerConfig| {
            (it.command.first(), it.command.len()) == (config.command.first(), config.command.len())
        };
        let ours = self.with_keys(&config, plan).await?.launch_digest();
        for (known, server) in plan.servers.clone().into_iter().filter(|(_, it)| is_alike(it)) {
            if self.with_keys(&server, plan).await?.launch_digest() == ours {
                plan.merge(label, known, server, settings);
                return Ok(());
            }
        }
        let stem = server_name_like(&name[..name.len().min(36)]).unwrap_or_default();
        let mut names =
            [name.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let name = names.find(|it| !plan.servers.contains_key(it)).unwrap_or_default();
        plan.add(label, name, config, settings, self);
        Ok(())
    }

    /// With the values of its secrets, to compare it with another.
    async fn with_keys(&self, config: &ServerConfig, plan: &Plan) -> ApiResult<ServerConfig> {
        let mut values: HashMap<_, _> = plan.secrets.iter().cloned().collect();
        for name in config
            .references()
            .filter_map(|it| it.stored_name().map(String::from))
            .filter(|it| self.vault.contains(it))
        {
            values.insert(name.clone(), self.vault.reveal(&name).await?);
        }
        let value_of = |it: &sigil_base::config::SecretRef| {
            it.stored_name()
                .and_then(|name| values.get(name).cloned())
                .unwrap_or(format!("${{{it}}}"))
        };
        Ok(config.map_texts(|_, text| Template(text.fill(value_of))))
    }

    async fn save_plan(&self, plan: &Plan, may_run: bool) -> ApiResult<()> {
        if let Some(item) = plan.items.iter().find(|it| it.sets_command && !may_run) {
            return Err(command_refusal(item.name.as_deref().unwrap_or_default()));
        }
        let mut changes = Vec::new();
        for (name, server) in &plan.servers {
            let before = json!(plan.before.get(name).cloned().unwrap_or_default());
            let fields = json!(server).as_object().cloned().unwrap_or_default().into_iter();
            let changed = fields.filter(|(key, value): &(String, Value)| before[key] != *value);
            changes.extend(
                changed.map(|(key, value)| Change::set(format!("mcp.servers.{name}.{key}"), value)),
            );
        }
        let store = async {
            for (name, value) in &plan.secrets {
                self.store_secret(name, value).await?;
            }
            self.change_config_as(may_run, |_| Ok(changes))
        };
        let outcome = store.await;
        for (name, _) in plan.secrets.iter().filter(|_| outcome.is_err()) {
            self.vault.delete(name).await?;
        }
        outcome
    }

    /// Takes each server from the agent that it was moved here for, and away if that was the last.
    async fn give_back(&self, moved: &[Moved]) -> ApiResult<()> {
        let servers = self.settings.load().mcp.servers.clone();
        for (name, server) in
            servers.iter().filter(|(name, _)| moved.iter().any(|it| it.server == **name))
        {
            match agents_left(server, name, moved) {
                Some(agents) if agents == server.agents => {}
                Some(agents) => self.change_config(|_| {
                    Ok(vec![Change::set(format!("mcp.servers.{name}.agents"), agents)])
                })?,
                None => {
                    let sources: String = moved.iter().map(|it| it.source.as_str()).collect();
                    // A key that was changed here is in no client's file, so it stays.
                    self.drop_server(name, |key| sources.contains(key)).await?;
                }
            }
        }
        Ok(())
    }
}

impl Plan {
    fn add(
        &mut self,
        label: &str,
        name: String,
        config: ServerConfig,
        settings: &ServerEdit,
        console: &Console,
    ) {
        let is_taken = |secret: &str| {
            console.vault.contains(secret) || self.secrets.iter().any(|(it, _)| it == secret)
        };
        let (mut config, secrets) = take_keys(&name, &config, is_taken);
        config.mode = settings.mode.unwrap_or(config.mode);
        config.kind = settings.kind.unwrap_or(config.kind);
        let names = secrets.iter().map(|(name, _)| name.clone()).collect();
        self.secrets.extend(secrets);
        self.put(label, name, config, settings, (ServerAction::Added, names));
    }

    fn merge(&mut self, label: &str, name: String, config: ServerConfig, settings: &ServerEdit) {
        self.put(label, name, config, settings, (ServerAction::Merged, Vec::new()));
    }

    fn put(
        &mut self,
        label: &str,
        name: String,
        mut config: ServerConfig,
        settings: &ServerEdit,
        (action, secrets): (ServerAction, Vec<String>),
    ) {
        for (list, more) in
            [(&mut config.agents, &settings.agents), (&mut config.allow, &settings.allow)]
        {
            for item in more.iter().flatten() {
                if !list.iter().any(|it| it == item || it == "*") {
                    list.push(item.clone());
                }
            }
        }
        self.items.push(ServerChange {
            entry: label.into(),
            action,
            name: Some(name.clone()),
            about: config.target(),
            secrets,
            sets_command: !self.before.contains_key(&name) && config.needs_permit(),
        });
        self.servers.insert(name, config);
    }

    fn leave(&mut self, entry: String, about: String) {
        self.items.push(ServerChange {
            entry,
            action: ServerAction::Left,
            name: None,
            about,
            secrets: Vec::new(),
            sets_command: false,
        });
    }

    /// `earlier` are those of all clients' imports.
    fn moved(&self, agent: &AgentName, earlier: &[Moved]) -> Vec<Moved> {
        let moved = |item: &ServerChange| {
            let server = item.name.clone()?;
            let before = self.before.get(&server);
            Some(Moved {
                entry: item.entry.clone(),
                agent: before.is_none_or(|it| !it.is_open_to(agent)).then(|| agent.to_string()),
                is_made: before.is_none()
                    || earlier.iter().any(|it| it.server == server && it.is_made),
                source: String::new(),
                server,
            })
        };
        self.items.iter().filter_map(moved).collect()
    }

    fn notes(&self) -> Vec<String> {
        let has_command = self
            .servers
            .iter()
            .any(|(name, it)| !self.before.contains_key(name) && it.url.is_none());
        Vec::from_iter(
            has_command
                .then(|| "A command runs as you, with no sandbox, in your home folder.".into()),
        )
    }
}

/// Who keeps a server once `moved` are back where they came from. `None` if it goes.
fn agents_left(server: &ServerConfig, name: &str, moved: &[Moved]) -> Option<Vec<String>> {
    let moved = || moved.iter().filter(|it| it.server == name);
    let mut agents = server.agents.clone();
    agents.retain(|agent| moved().all(|it| it.agent.as_ref() != Some(agent)));
    (!agents.is_empty() || !moved().any(|it| it.is_made)).then_some(agents)
}

/// Refuses an edit other than the one that the owner has seen.
fn shown(
    edit: &clients::ServerEdit,
    items: Vec<ServerChange>,
    request: &ServerImport,
) -> ApiResult<ServerChanges> {
    let revision = edit.revision();
    if request.revision.iter().any(|seen| *seen != revision) {
        let sentence = "The client's servers have changed since they were shown, so nothing was moved. Look at them again.";
        return Err(ErrorCode::Outdated.says(sentence));
    }
    Ok(ServerChanges { items, file: edit.file(), revision, notes: Vec::new() })
}
