//! The settings of MCP clients, of which we change one entry and, if asked, their other servers and
//! where model calls go.
//!
//! The entry starts the stdio bridge, so it holds neither a token nor a port.

mod diff;
mod document;
mod dotenv;
mod entry;
mod file;
mod imports;
mod json;
mod offers;
mod places;
mod recipes;
mod state;
mod surrogates;
mod takeover;
mod toml;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{ClientKind, ClientModels, FileChange, TokenStep};
use sigil_base::access::{Agent, TOKEN_PREFIX, hash};
use sigil_base::home::Home;
use sigil_base::user::UserFolders;
use sigil_core::AgentName;

use crate::Options;
use document::Documents;
use entry::Bridge;
pub(crate) use imports::{Moved, ServerEdit};
pub(crate) use offers::{Offers, is_writable};
use places::SettingsLocation;
pub use places::settings_file;
pub(crate) use places::{next_step, why_no_models};
pub(crate) use recipes::is_native;
use takeover::Takeover;

/// Of our entry, among the client's servers.
const NAME: &str = "sigil";

type Object = Map<String, Value>;

/// Every method reads the disk.
#[derive(Clone)]
pub(crate) struct Clients {
    home: Home,
    program: PathBuf,
    pub user: UserFolders,
}

/// One client's settings, as they were just now.
pub(crate) struct Reading {
    client: ClientKind,
    place: SettingsLocation,
    documents: Documents,
    entry: Option<Value>,
    /// The entry, if it starts the bridge to this home.
    bridge: Option<Bridge>,
    /// Present if its model calls have been sent here.
    takeover: Option<Takeover>,
}

/// How a client is to be connected.
pub(crate) struct Connection {
    pub agent: AgentName,
    /// Whether the agent's token file is right already. If not, [`Clients::renew_token`] comes next.
    pub keeps_token: bool,
    pub approve_tools: Option<bool>,
    /// With none, its model settings are its own.
    pub models: Option<ClientModels>,
}

/// A change that is ready to be written.
pub(crate) struct Edit {
    reading: Reading,
    takeover: Option<Takeover>,
    pub files: Vec<FileChange>,
    pub revision: String,
    pub approves_tools: Option<bool>,
    pub notes: Vec<String>,
}

/// Why a file is left alone.
struct ParseError {
    what: String,
    line: Option<usize>,
}

impl Clients {
    pub fn new(Options { home, sigil_program, user, .. }: &Options) -> Self {
        Self { home: home.clone(), program: sigil_program.clone(), user: user.clone() }
    }

    /// `None` for a client whose settings we do not know.
    pub fn read(&self, client: ClientKind) -> ApiResult<Option<Reading>> {
        let Some(place) = SettingsLocation::of(client, &self.user) else { return Ok(None) };
        let mut documents = Documents::default();
        let entry = documents.open(&place.file)?.value(&place.entry_key())?;
        let bridge = entry.as_ref().and_then(Bridge::of).filter(|it| self.is_ours(it));
        let takeover = takeover::load(&self.takeover_file(client, &place)).or_else(|| {
            self.recover_takeover(client, &place, &bridge.as_ref()?.agent, &mut documents)
        });
        Ok(Some(Reading { client, place, documents, entry, bridge, takeover }))
    }

    /// Whatever the owner has added to an entry of ours stays in it.
    pub fn connecting(&self, mut reading: Reading, connection: Connection) -> ApiResult<Edit> {
        let Connection { agent, keeps_token, approve_tools, models } = connection;
        let client = reading.client;
        let earlier = reading.entry.as_ref().filter(|_| reading.bridge.is_some());
        let mut entry = self.entry(client, &agent, earlier)?;
        reading.entry.iter().for_each(|earlier| entry::keep_approval(&mut entry, earlier));
        let approves_tools =
            (client == ClientKind::Codex).then(|| entry::set_approval(&mut entry, approve_tools));
        let did_approve = earlier.is_some_and(entry::approves_tools);
        let mut notes = Vec::from_iter(reading.why_not_loaded(&entry));
        if approves_tools == Some(true) && !did_approve {
            notes.push(
                "Codex will call these tools without asking, since `codex exec` has nobody to ask \
                 and would refuse `invoke`. Their code can reach the internet; secrets and local \
                 hosts still need your grant. `--ask-first` keeps the questions."
                    .into(),
            );
        }

        let takeover = match models {
            Some(models) => {
                let settings = self.model_settings(client, &reading.place, &agent, &models)?;
                let token = if keeps_token { self.token(&agent) } else { TOKEN_PREFIX.into() };
                let side_effect =
                    recipes::side_effect(client).filter(|_| reading.takeover.is_none());
                notes.extend(side_effect.map(String::from));
                let mut takeover = reading.takeover.clone().unwrap_or_default();
                takeover.apply(settings, &token, &mut reading.documents)?;
                takeover.agent = agent.to_string();
                takeover.models = models;
                Some(takeover)
            }
            None => {
                notes.extend(reading.put_models_back()?);
                None
            }
        };
        reading.set_entry(Some(entry.into()))?;
        Ok(Edit { takeover, approves_tools, ..reading.into_edit(notes) })
    }

    pub fn token_step(&self, name: &AgentName, agent: Option<&Agent>) -> TokenStep {
        match agent.map(|agent| agent.token_hash) {
            None => TokenStep::NewAgent,
            Some(None) => TokenStep::Renew,
            Some(Some(known)) if known == hash(&self.token(name)) => TokenStep::Keep,
            Some(Some(_)) => TokenStep::Rotate,
        }
    }

    /// Returns where a file as it was is kept, if there was one.
    pub fn write(&self, Edit { reading, takeover, .. }: &Edit) -> ApiResult<Option<PathBuf>> {
        let record = self.takeover_file(reading.client, &reading.place);
        let save = |takeover: Option<&Takeover>| {
            takeover::save(&record, takeover).map_err(|error| {
                let record = record.display();
                ErrorCode::StorageFailed.says(format!("{record} cannot be written: {error}."))
            })
        };
        // What is replaced is on record before it goes, and until it is back.
        if takeover.is_some() {
            save(takeover.as_ref())?;
        }
        let written = reading.documents.write(Some(&self.backup_folder(reading.client)));
        match (&written, takeover) {
            (Ok(_), None) => save(None)?,
            (Err(_), Some(_)) => save(reading.takeover.as_ref())?,
            _ => {}
        }
        written
    }

    /// Gives an agent's new token to the clients whose own files have to hold it.
    pub fn renew_token(&self, agent: &AgentName, token: &str) -> ApiResult<()> {
        for client in ClientKind::ALL {
            let place = SettingsLocation::of(client, &self.user);
            let takeover: Option<Takeover> =
                place.and_then(|it| takeover::load(&self.takeover_file(client, &it)));
            if let Some(takeover) = takeover.filter(|it| it.agent == agent.as_str()) {
                let mut documents = Documents::default();
                takeover.renew_token(token, &mut documents)?;
                documents.write(None)?;
            }
        }
        Ok(())
    }

    fn backup_folder(&self, client: ClientKind) -> PathBuf {
        self.home.backup_folder().join("clients").join(client.name())
    }

    /// Empty if it is in no file.
    fn token(&self, agent: &AgentName) -> String {
        self.home.agent_token(agent).ok().flatten().unwrap_or_default()
    }
}

impl Reading {
    pub fn path(&self) -> &Path {
        &self.place.file.path
    }

    pub fn is_found(&self) -> bool {
        self.place.is_found()
    }

    /// Who an entry of ours acts as, or else its model calls.
    pub fn agent(&self) -> Option<AgentName> {
        let in_entry = self.bridge.as_ref().map(|bridge| bridge.agent.clone());
        in_entry.or_else(|| AgentName::parse(&self.takeover.as_ref()?.agent).ok())
    }

    /// `None` unless there is an entry that is not ours.
    pub fn why_foreign(&self) -> Option<String> {
        let entry = self.entry.as_ref().filter(|_| self.bridge.is_none())?;
        Some(match Bridge::of(entry) {
            Some(Bridge { home: Some(home), .. }) => {
                format!("Its `{NAME}` entry is for another home, {}.", home.display())
            }
            Some(_) => format!("Its `{NAME}` entry is for another home, the usual one."),
            None => format!("It has a `{NAME}` entry that Sigil Console did not write."),
        })
    }

    pub fn disconnecting(mut self) -> ApiResult<Edit> {
        let mut notes = Vec::new();
        match self.why_foreign() {
            Some(why) if self.takeover.is_some() => notes.push(format!("{why} That stays.")),
            Some(why) => {
                let sentence = format!("{why} Remove it yourself, from {}.", self.path().display());
                return Err(ErrorCode::InUse.says(sentence));
            }
            None => self.set_entry(None)?,
        }
        notes.extend(self.put_models_back()?);
        Ok(self.into_edit(notes))
    }

    fn set_entry(&mut self, entry: Option<Value>) -> ApiResult<()> {
        let ours = [&entry, &self.entry].into_iter().flatten().filter_map(Bridge::of);
        self.documents.shown.extend(ours.flat_map(|bridge| bridge.words()));
        self.documents.open(&self.place.file)?.set(&self.place.entry_key(), entry.as_ref())
    }

    /// Returns a note for the owner, if there were any of ours.
    fn put_models_back(&mut self) -> ApiResult<Option<String>> {
        let Some(takeover) = &self.takeover else { return Ok(None) };
        let kept = takeover.put_back(&mut self.documents)?;
        let but = match kept.join("`, `") {
            none if none.is_empty() => none,
            keys => format!(", but for what has been changed since: `{keys}`"),
        };
        Ok(Some(format!("Its model settings go back to what they were{but}.")))
    }

    fn into_edit(self, notes: Vec<String>) -> Edit {
        let files = self.documents.changes();
        let revision = self.documents.revision();
        Edit { reading: self, takeover: None, files, revision, approves_tools: None, notes }
    }
}

/// A pasted piece of some client's settings.
pub(super) fn read_settings(text: &str, is_toml: bool) -> Result<Value, String> {
    let data = if is_toml { toml::whole(text) } else { json::whole(text) };
    data.map_err(|ParseError { what, line }| {
        line.map(|line| format!("at line {line}, ")).unwrap_or_default() + &what
    })
}

impl ParseError {
    fn new(what: impl ToString) -> Self {
        Self { what: what.to_string(), line: None }
    }

    fn refusal(self, file: &Path) -> ApiError {
        let at = self.line.map(|line| format!("at line {line}, ")).unwrap_or_default();
        let sentence = format!(
            "{} is left alone: {at}{}. Mend that, and try again.",
            file.display(),
            self.what.trim_end_matches('.')
        );
        let line = self.line.and_then(|line| line.try_into().ok());
        ApiError { line, ..ErrorCode::InvalidConfig.says(sentence) }
    }
}
