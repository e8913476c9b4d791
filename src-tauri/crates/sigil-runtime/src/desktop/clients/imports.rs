//! A client's own MCP servers: taking them out of its file, and putting them back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{ClientKind, ClientServers, FileChange};
use sigil_core::AgentName;

use super::document::escaped;
use super::entry::Bridge;
use super::places::SettingsLocation;
use super::{Clients, NAME, Reading, takeover};
use crate::desktop::server_entries;

/// One import. Those of a client are kept in the home, the latest last, since they hold its keys.
#[derive(Clone, Serialize, Deserialize)]
struct Import {
    moved: Vec<Moved>,
    /// The file before it, and the hash of what it became. If that is still so, undoing restores every byte.
    text: Option<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Moved {
    /// Its name in the client's file, and its name here.
    pub entry: String,
    pub server: String,
    /// The agent that was given it, unless that had it already.
    pub agent: Option<String>,
    /// An import made it, and not the owner.
    pub is_made: bool,
    /// As the file spelled it.
    pub source: String,
}

/// A change that is ready to be written.
pub(crate) struct ServerEdit {
    reading: Reading,
    /// On record before the change, and after it.
    earlier: Vec<Import>,
    later: Vec<Import>,
    pub moved: Vec<Moved>,
}

impl Reading {
    /// The agent of our entry.
    pub fn connected_as(&self) -> Option<AgentName> {
        self.bridge.as_ref().map(|bridge| bridge.agent.clone())
    }

    /// Without any that starts a bridge of ours, which would call itself.
    pub fn servers(&mut self) -> ApiResult<Vec<(String, Value)>> {
        let document = self.documents.open(&self.place.file)?;
        let all = document.value(self.place.servers)?;
        // Gemini CLI and opencode turn servers and tools off outside their entries.
        let [allowed, excluded, tools] = ["mcp.allowed", "mcp.excluded", "tools"]
            .map(|key| document.value(key).ok().flatten().unwrap_or_default());
        let marked = |name: &String, mut entry: Value| {
            let lists = |list: &Value| list.as_array().map(|it| it.contains(&name.as_str().into()));
            let mut switches = tools.as_object().into_iter().flatten();
            let is_off = lists(&allowed) == Some(false)
                || lists(&excluded) == Some(true)
                || switches.any(|(tool, is_on)| tool.starts_with(name) && is_on == false);
            if is_off && let Some(fields) = entry.as_object_mut() {
                fields.insert("disabled".into(), true.into());
            }
            entry
        };
        let all = all.as_ref().and_then(Value::as_object).into_iter().flatten();
        let theirs = all.filter(|(name, entry)| *name != NAME && Bridge::of(entry).is_none());
        Ok(theirs.map(|(name, entry)| (name.clone(), marked(name, entry.clone()))).collect())
    }

    fn key_of(&self, entry: &str) -> String {
        format!("{}.{}", self.place.servers, escaped(entry))
    }
}

impl ServerEdit {
    pub fn file(&self) -> Option<FileChange> {
        self.reading.documents.changes().pop()
    }

    /// Of the entries alone, so that it outlasts a change elsewhere in the file.
    pub fn revision(&self) -> String {
        hash(&serde_json::json!(self.moved).to_string())[..24].to_owned()
    }
}

impl Clients {
    /// A client whose file cannot be read has no entries.
    pub fn server_views(&self) -> Vec<ClientServers> {
        let view = |client: ClientKind| {
            let mut reading = self.read(client).ok().flatten();
            let entries = reading.as_mut().and_then(|it| it.servers().ok()).unwrap_or_default();
            ClientServers {
                client,
                title: client.title().into(),
                connected: reading.is_some_and(|it| it.connected_as().is_some()),
                movable: entries
                    .iter()
                    .filter(|(_, it)| server_entries::read(it, Some(client)).is_ok())
                    .count(),
                entries: entries.into_iter().map(|(name, _)| name).collect(),
                imported: self.moved_from(client).into_iter().map(|it| it.entry).collect(),
            }
        };
        let views = ClientKind::ALL.into_iter().map(view);
        views.filter(|it| !it.entries.is_empty() || !it.imported.is_empty()).collect()
    }

    pub fn moved_from(&self, client: ClientKind) -> Vec<Moved> {
        self.imports(client).into_iter().flat_map(|import| import.moved).collect()
    }

    /// Each of `moved` gets its `source` here.
    pub fn taking_out(&self, mut reading: Reading, mut moved: Vec<Moved>) -> ApiResult<ServerEdit> {
        let earlier = self.imports(reading.client);
        let keys: Vec<_> = moved.iter().map(|it| reading.key_of(&it.entry)).collect();
        let document = reading.documents.open(&reading.place.file)?;
        let before = document.text().to_owned();
        for (it, key) in moved.iter_mut().zip(keys) {
            it.source = document.get(&key)?.map(|found| found.source).unwrap_or_default();
            document.set(&key, None)?;
        }
        let mut later = earlier.clone();
        // Only an unbroken line of texts can lead back.
        if later.last().is_some_and(|last| last.text_before(&before).is_none()) {
            later.iter_mut().for_each(|import| import.text = None);
        }
        let text = Some((before, hash(document.text())));
        later.extend((!moved.is_empty()).then(|| Import { moved: moved.clone(), text }));
        Ok(ServerEdit { reading, earlier, later, moved })
    }

    /// Undoes all of a client's imports. An entry that the owner has added under the same name stays,
    /// and then so does the server here.
    pub fn putting_back(&self, mut reading: Reading) -> ApiResult<ServerEdit> {
        let earlier = self.imports(reading.client);
        let mut kept = Vec::new();
        for import in earlier.iter().rev() {
            let keys: Vec<_> = import.moved.iter().map(|it| reading.key_of(&it.entry)).collect();
            let document = reading.documents.open(&reading.place.file)?;
            if let Some(before) = import.text_before(document.text()) {
                document.restore_all(before)?;
                continue;
            }
            for (moved, key) in import.moved.iter().zip(keys) {
                match document.get(&key)? {
                    None => document.restore(&key, &moved.source)?,
                    Some(found) if found.source != moved.source => kept.push(&moved.source),
                    Some(_) => {}
                }
            }
        }
        let mut moved: Vec<_> = earlier.iter().flat_map(|import| import.moved.clone()).collect();
        for it in moved.iter_mut().filter(|it| kept.contains(&&it.source)) {
            (it.agent, it.is_made) = (None, false);
        }
        Ok(ServerEdit { reading, earlier, later: Vec::new(), moved })
    }

    /// An entry is on record before it goes, and until it is back.
    pub fn write_servers(&self, edit: &ServerEdit) -> ApiResult<()> {
        let client = edit.reading.client;
        let record = self.imports_file(client, &edit.reading.place);
        let save = |imports: &Vec<Import>| {
            takeover::save(&record, Some(imports).filter(|it| !it.is_empty())).map_err(|error| {
                ErrorCode::StorageFailed
                    .says(format!("{} cannot be written: {error}.", record.display()))
            })
        };
        if !edit.later.is_empty() {
            save(&edit.later)?;
        }
        let written = edit.reading.documents.write(Some(&self.backup_folder(client)));
        save(if written.is_ok() { &edit.later } else { &edit.earlier })?;
        written.map(drop)
    }

    fn imports(&self, client: ClientKind) -> Vec<Import> {
        let place = SettingsLocation::of(client, &self.user);
        place.and_then(|it| takeover::load(&self.imports_file(client, &it))).unwrap_or_default()
    }

    fn imports_file(&self, client: ClientKind, place: &SettingsLocation) -> PathBuf {
        self.takeover_file(client, place).with_extension("servers.json")
    }
}

impl Import {
    /// `None` unless the file is `now` as this import left it.
    fn text_before(&self, now: &str) -> Option<&str> {
        self.text
            .as_ref()
            .filter(|(_, after)| *after == hash(now))
            .map(|(before, _)| before.as_str())
    }
}

fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
