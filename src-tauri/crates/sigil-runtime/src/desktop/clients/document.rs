//! A client's files while they are being edited, key by key and whatever their syntax.
//!
//! A key is names with dots between them, and [`escaped`] keeps a dot within a name. Nothing reaches the disk before [`Documents::write`].

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sigil_api::error::ApiResult;
use sigil_api::wire::FileChange;

use super::file::SettingsFile;
use super::{ParseError, diff, dotenv, json, toml};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Syntax {
    Json,
    Toml,
    Dotenv,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ClientFile {
    pub path: PathBuf,
    pub syntax: Syntax,
}

pub(super) struct Found {
    pub value: Value,
    /// As the file spells it.
    pub source: String,
}

#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    Value(&'a Value),
    /// An earlier [`Found::source`].
    Source(&'a str),
}

/// Each file is read when it is first needed.
#[derive(Default)]
pub(super) struct Documents {
    opened: Vec<Document>,
    /// The values that a diff may show.
    pub shown: Vec<String>,
}

pub(super) struct Document {
    place: ClientFile,
    pub file: SettingsFile,
    /// With the edits so far. `None` once the file is to go.
    text: Option<String>,
    /// Each key that was set, with what it held and what it got.
    touched: Vec<Value>,
}

const ESCAPED_DOT: &str = "\0";

pub(super) fn escaped(name: &str) -> String {
    name.replace('.', ESCAPED_DOT)
}

/// The names of the objects that hold a key, the outermost first, and its own.
pub(super) fn names_in(key: &str) -> (Vec<String>, String) {
    let mut names: Vec<_> = key.split('.').map(|name| name.replace(ESCAPED_DOT, ".")).collect();
    let last = names.pop().unwrap_or_default();
    (names, last)
}

impl Documents {
    pub fn open(&mut self, place: &ClientFile) -> ApiResult<&mut Document> {
        let index = match self.opened.iter().position(|it| it.place == *place) {
            Some(index) => index,
            None => {
                let file = SettingsFile::read(&place.path).map_err(|it| it.refusal(&place.path))?;
                let text = Some(file.text().to_owned());
                self.opened.push(Document { place: place.clone(), file, text, touched: vec![] });
                self.opened.len() - 1
            }
        };
        Ok(&mut self.opened[index])
    }

    /// Of our keys alone, so that it outlasts a change elsewhere in the files.
    pub fn revision(&self) -> String {
        let touched: Vec<_> = self.opened.iter().flat_map(|it| &it.touched).collect();
        hex::encode(&Sha256::digest(json!(touched).to_string())[..12])
    }

    pub fn changes(&self) -> Vec<FileChange> {
        let change = |it: &Document| FileChange {
            file: it.place.path.display().to_string(),
            diff: diff::unified(it.file.text(), it.text(), it.place.syntax, &self.shown),
        };
        self.changed().map(change).collect()
    }

    /// All of the files or none. Returns the first backup, if any was made.
    pub fn write(&self, backups: Option<&Path>) -> ApiResult<Option<PathBuf>> {
        let mut first = None;
        for (done, document) in self.changed().enumerate() {
            match document.file.replace(document.text.as_deref(), backups) {
                Ok(backup) => first = first.or(backup),
                Err(refusal) => {
                    self.changed().take(done).for_each(Document::revert);
                    return Err(refusal);
                }
            }
        }
        Ok(first)
    }

    fn changed(&self) -> impl Iterator<Item = &Document> {
        self.opened.iter().filter(|it| it.text() != it.file.text())
    }
}

impl Document {
    pub fn get(&self, key: &str) -> ApiResult<Option<Found>> {
        self.find_in(self.text(), key).map_err(|error| error.refusal(&self.place.path))
    }

    pub fn value(&self, key: &str) -> ApiResult<Option<Value>> {
        Ok(self.get(key)?.map(|found| found.value))
    }

    /// With no `wanted`, the key is removed.
    pub fn set(&mut self, key: &str, wanted: Option<&Value>) -> ApiResult<()> {
        let old = self.value(key)?;
        self.touched.push(json!([key, old, wanted]));
        if old.as_ref() == wanted {
            return Ok(());
        }
        let is_right = |written: Option<Value>| written.as_ref() == wanted;
        self.put(key, wanted.map(Input::Value), is_right)
    }

    /// Gives the key an earlier [`Found::source`] again.
    pub fn restore(&mut self, key: &str, source: &str) -> ApiResult<()> {
        let old = self.value(key)?;
        self.touched.push(json!([key, old, source]));
        self.put(key, Some(Input::Source(source)), |written| written.is_some())
    }

    /// Gives the whole file an earlier text again.
    pub fn restore_all(&mut self, text: &str) -> ApiResult<()> {
        self.file.require_writable().map_err(|error| error.refusal(&self.place.path))?;
        self.text = Some(text.to_owned());
        Ok(())
    }

    pub fn remove_if_empty(&mut self) {
        self.text.take_if(|text| text.chars().all(|c| c.is_whitespace() || "{}".contains(c)));
    }

    fn put(
        &mut self,
        key: &str,
        input: Option<Input>,
        is_right: impl Fn(Option<Value>) -> bool,
    ) -> ApiResult<()> {
        let refuse = |error: ParseError| error.refusal(&self.place.path);
        self.file.require_writable().map_err(refuse)?;
        let edited = match self.place.syntax {
            Syntax::Json => json::put(self.text(), key, input).map_err(refuse)?,
            Syntax::Toml => toml::put(self.text(), key, input).map_err(refuse)?,
            Syntax::Dotenv => dotenv::put(self.text(), key, input),
        };
        let text = diff::splice(self.file.text(), &edited);
        if !self.find_in(&text, key).is_ok_and(|found| is_right(found.map(|it| it.value))) {
            let problem = format!("`{key}` cannot be fitted into its layout");
            return Err(refuse(ParseError::new(problem)));
        }
        self.text = Some(text);
        Ok(())
    }

    fn find_in(&self, text: &str, key: &str) -> Result<Option<Found>, ParseError> {
        match self.place.syntax {
            Syntax::Json => json::get(text, key),
            Syntax::Toml => toml::get(text, key),
            Syntax::Dotenv => Ok(dotenv::get(text, key)),
        }
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    fn revert(&self) {
        if let Err(error) = self.file.revert() {
            tracing::warn!(file = %self.place.path.display(), %error, "a change was not undone");
        }
    }
}
