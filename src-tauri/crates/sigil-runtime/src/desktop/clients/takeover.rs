//! The model settings that we have taken over in a client's files, and what they were before.
//!
//! A setting that the owner has changed since is theirs again, and is not put back.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use sigil_api::error::ApiResult;
use sigil_api::wire::{ClientKind, ClientModels};
use sigil_base::files::{create_private_folder, write_atomically};
use sigil_core::AgentName;

use super::document::{ClientFile, Documents};
use super::places::SettingsLocation;
use super::recipes::{Role, Setting, Wanted, details_in, model_in};
use super::{Clients, NAME};

/// Kept in the home, since what was there before may be a key.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Takeover {
    pub agent: String,
    pub models: ClientModels,
    replaced: Vec<Replaced>,
    /// The objects that were made to hold our settings, the outer ones first.
    made_keys: Vec<(ClientFile, String)>,
    made_files: Vec<ClientFile>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Replaced {
    setting: Setting,
    /// As the file spelled it.
    before: Option<String>,
}

impl Takeover {
    /// Moves on to these `settings`. What was there before the first takeover stays on record.
    pub fn apply(
        &mut self,
        settings: Vec<Setting>,
        token: &str,
        documents: &mut Documents,
    ) -> ApiResult<()> {
        let mut earlier = std::mem::take(&mut self.replaced);
        for setting in settings {
            let Setting { file, key, wanted, .. } = &setting;
            let is_same = |it: &Replaced| it.setting.file == *file && it.setting.key == *key;
            let last = earlier.iter().position(is_same).map(|index| earlier.remove(index));
            documents
                .shown
                .extend(last.iter().map(|it| &it.setting).chain([&setting]).flat_map(words));
            let document = documents.open(file)?;
            let found = document.get(key)?;
            let value = found.as_ref().map(|it| &it.value);
            let mut others = value.and_then(Value::as_object).cloned().unwrap_or_default();
            if let Some(Wanted::Entries(ours)) = last.as_ref().map(|it| &it.setting.wanted) {
                others.retain(|key, _| !ours.contains_key(key));
            }
            // A model that the owner has picked in the client is one of ours too.
            let before = match last {
                Some(last) if setting.role == Role::Model || last.is_still_ours(value) => {
                    last.before
                }
                _ => found.map(|found| found.source),
            };
            if !document.file.exists() && !self.made_files.contains(file) {
                self.made_files.push(file.clone());
            }
            for (end, _) in key.match_indices('.') {
                let parent = (file.clone(), key[..end].to_owned());
                if document.get(&parent.1)?.is_none() && !self.made_keys.contains(&parent) {
                    self.made_keys.push(parent);
                }
            }
            match wanted {
                Wanted::Value(value) => document.set(key, Some(value))?,
                Wanted::Entries(ours) => {
                    others.extend(ours.clone());
                    document.set(key, Some(&others.into()))?;
                }
                Wanted::Absent => document.set(key, None)?,
                Wanted::Token => {
                    document.file.make_private();
                    document.set(key, Some(&token.into()))?;
                }
            }
            self.replaced.push(Replaced { setting, before });
        }
        for dropped in earlier {
            dropped.put_back(documents)?;
        }
        self.remove_empty_objects(documents)
    }

    /// Returns the keys that stay, since the owner has changed them.
    pub fn put_back(&self, documents: &mut Documents) -> ApiResult<Vec<String>> {
        let mut kept = Vec::new();
        for replaced in &self.replaced {
            if !replaced.put_back(documents)? {
                kept.push(replaced.setting.key.clone());
            }
        }
        // What the owner has added to our provider is of no use alone, and Codex would refuse it.
        let is_provider = |(_, key): &&(_, String)| key.rsplit('.').next() == Some(NAME);
        for (file, provider) in self.made_keys.iter().filter(is_provider) {
            documents.open(file)?.set(provider, None)?;
            kept.retain(|key| !key.starts_with(provider));
        }
        self.remove_empty_objects(documents)?;
        // An empty `.env` would go on hiding the one that Gemini CLI read before.
        for file in &self.made_files {
            documents.open(file)?.remove_if_empty();
        }
        Ok(kept)
    }

    /// Gives the agent's new token to the settings that hold its old one.
    pub fn renew_token(&self, token: &str, documents: &mut Documents) -> ApiResult<()> {
        for Setting { file, key, wanted, .. } in self.settings() {
            if *wanted == Wanted::Token {
                let document = documents.open(file)?;
                if wanted.is_met_by(document.value(key)?.as_ref()) {
                    document.file.make_private();
                    document.set(key, Some(&token.into()))?;
                }
            }
        }
        Ok(())
    }

    /// Why the client's model calls do not get through, going by its files. `token` is the agent's.
    pub fn fault(
        &self,
        client: ClientKind,
        token: &str,
        documents: &mut Documents,
    ) -> ApiResult<Option<String>> {
        for Setting { file, key, wanted, role } in self.settings() {
            let found = documents.open(file)?.value(key)?;
            let text = found.as_ref().and_then(Value::as_str).unwrap_or_default();
            let is_right = match role {
                _ if *wanted == Wanted::Token => text == token,
                Role::Address | Role::Access | Role::Helper => wanted.is_met_by(found.as_ref()),
                Role::Model => model_in(client, text).is_some(),
                Role::Detail => true,
            };
            if !is_right {
                let file = file.path.display();
                return Ok(Some(format!(
                    "`{key}` in {file} has changed, so its model calls no longer get through here."
                )));
            }
        }
        Ok(None)
    }

    /// The one that its files name now, which the owner can change in the client.
    pub fn present_model(&self, client: ClientKind, documents: &mut Documents) -> Option<String> {
        let value = self.present(Role::Model, documents)?;
        model_in(client, value.as_str()?).map(str::to_owned)
    }

    fn present(&self, role: Role, documents: &mut Documents) -> Option<Value> {
        let Setting { file, key, .. } = self.settings().find(|it| it.role == role)?;
        documents.open(file).ok()?.value(key).ok()?
    }

    fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.replaced.iter().map(|replaced| &replaced.setting)
    }

    fn remove_empty_objects(&self, documents: &mut Documents) -> ApiResult<()> {
        for (file, key) in self.made_keys.iter().rev() {
            let document = documents.open(file)?;
            if document.value(key)?.is_some_and(|it| it.as_object().is_some_and(|it| it.is_empty()))
            {
                document.set(key, None)?;
            }
        }
        Ok(())
    }
}

impl Replaced {
    fn is_still_ours(&self, found: Option<&Value>) -> bool {
        found.is_none() || self.setting.wanted.is_met_by(found)
    }

    /// False if the owner has given it another value, which stays.
    fn put_back(&self, documents: &mut Documents) -> ApiResult<bool> {
        let Setting { file, key, .. } = &self.setting;
        documents.shown.extend(words(&self.setting));
        let document = documents.open(file)?;
        if !self.is_still_ours(document.value(key)?.as_ref()) {
            return Ok(false);
        }
        match self.before.as_ref().filter(|_| document.file.exists()) {
            Some(source) => document.restore(key, source)?,
            None => document.set(key, None)?,
        }
        Ok(true)
    }
}

impl Clients {
    /// One for each folder, since a variable can move a client's settings.
    pub(super) fn takeover_file(&self, client: ClientKind, place: &SettingsLocation) -> PathBuf {
        let folder = Sha256::digest(place.folder.as_os_str().as_encoded_bytes());
        let name = format!("{}-{}.json", client.name(), hex::encode(&folder[..4]));
        self.home.path().join("clients").join(name)
    }

    /// For settings of ours whose record is lost, as when the home was deleted. They can be taken
    /// out, though nothing can be put back.
    pub(super) fn recover_takeover(
        &self,
        client: ClientKind,
        place: &SettingsLocation,
        agent: &AgentName,
        documents: &mut Documents,
    ) -> Option<Takeover> {
        let fullest = ClientModels { context_window: Some(0), ..ClientModels::default() };
        let mut takeover = Takeover { agent: agent.to_string(), ..Takeover::default() };
        for mut setting in self.model_settings(client, place, agent, &fullest).ok()? {
            let found = documents.open(&setting.file).ok()?.value(&setting.key).ok()?;
            match (setting.role, found) {
                (Role::Access, found) if !setting.wanted.is_met_by(found.as_ref()) => return None,
                (Role::Access, _) => {}
                // The program may have moved since.
                (Role::Helper, found) if !found.as_ref().is_some_and(is_token_helper) => {
                    return None;
                }
                (_, Some(value)) if setting.wanted != Wanted::Absent => {
                    setting.wanted = Wanted::Value(value);
                }
                _ => continue,
            }
            for (end, _) in setting.key.match_indices('.') {
                takeover.made_keys.push((setting.file.clone(), setting.key[..end].to_owned()));
            }
            takeover.replaced.push(Replaced { setting, before: None });
        }
        let address = takeover.present(Role::Address, documents)?;
        let model = takeover.present_model(client, documents)?;
        let url = address.as_str()?.trim_end_matches("/v1").to_owned();
        let found = |key: &str| match takeover.settings().find(|it| it.key == key) {
            Some(Setting { wanted: Wanted::Value(value), .. }) => value.clone(),
            _ => Value::Null,
        };
        let (small_model, context_window) = details_in(client, &model, found);
        let small_model = small_model.unwrap_or_else(|| model.clone());
        takeover.models = ClientModels { url, model, small_model, context_window };
        Some(takeover)
    }
}

fn is_token_helper(command: &Value) -> bool {
    let command = command.to_string();
    ["token", "--agent", "--home"].iter().all(|word| command.contains(word))
}

pub(super) fn load<T: serde::de::DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}

/// With no `takeover`, the record is removed.
pub(super) fn save(file: &Path, takeover: Option<&impl Serialize>) -> io::Result<()> {
    match takeover {
        Some(takeover) => {
            file.parent().map_or(Ok(()), create_private_folder)?;
            write_atomically(file, &serde_json::to_vec_pretty(takeover)?)
        }
        None if file.exists() => std::fs::remove_file(file),
        None => Ok(()),
    }
}

/// The values in a setting of ours, as a diff meets them.
fn words(setting: &Setting) -> Vec<String> {
    fn within(value: &Value) -> Vec<String> {
        match value {
            Value::Object(fields) => fields.values().flat_map(within).collect(),
            Value::Array(items) => items.iter().flat_map(within).collect(),
            Value::String(text) => vec![text.clone()],
            other => vec![other.to_string()],
        }
    }
    match &setting.wanted {
        Wanted::Value(value) => within(value),
        Wanted::Entries(ours) => ours.values().flat_map(within).collect(),
        Wanted::Absent | Wanted::Token => Vec::new(),
    }
}
