//! `config.yaml` on disk, and the last good settings, which stay in force whatever happens to it.

use std::sync::Arc;

use arc_swap::ArcSwap;
use sha2::{Digest, Sha256};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::text::decode_text;
use sigil_api::wire::ConfigProblem;

use super::{Config, Settings, TEMPLATE, parse};
use crate::files::{read_if_present, write_atomically};
use crate::home::Home;

pub struct ConfigFile {
    home: Home,
    settings: Settings,
    /// `None` while the defaults are in force because there has never been a file.
    last_good: Option<String>,
    /// As last read. Empty when there was no file.
    on_disk: Vec<u8>,
    problem: Option<ConfigProblem>,
}

impl ConfigFile {
    pub fn open(home: &Home) -> Self {
        let mut file = Self {
            home: home.clone(),
            settings: Arc::new(ArcSwap::from_pointee(Config::default())),
            last_good: None,
            on_disk: Vec::new(),
            problem: None,
        };
        file.reload();
        if file.problem.is_some()
            && let Ok(text) = std::fs::read_to_string(home.last_good_config_file())
            && let Ok(config) = parse(&text)
        {
            file.adopt(text, config);
        }
        file
    }

    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    pub fn problem(&self) -> Option<&ConfigProblem> {
        self.problem.as_ref()
    }

    /// Reads the file again. Returns whether it had changed.
    pub fn reload(&mut self) -> bool {
        let before = (std::mem::take(&mut self.on_disk), self.problem.take());
        self.problem = self.read().err();
        (&before.0, &before.1) != (&self.on_disk, &self.problem)
    }

    pub fn text(&self) -> String {
        match decode_text(&self.on_disk) {
            Some(text) if text.trim().is_empty() => {
                self.last_good.as_deref().unwrap_or(TEMPLATE).into()
            }
            Some(text) => text.into_owned(),
            None => String::from_utf8_lossy(&self.on_disk).into_owned(),
        }
    }

    pub fn require_revision(&self, revision: &str) -> ApiResult<()> {
        if revision == self.revision() {
            return Ok(());
        }
        Err(ErrorCode::Outdated.says(
            "config.yaml has changed since it was read, so nothing was saved. Read it again and \
             make the change there.",
        ))
    }

    /// An edit of a text that was guessed at would save the guesses.
    pub fn require_decoded(&self) -> ApiResult<()> {
        let problem = self.problem.clone().filter(|_| decode_text(&self.on_disk).is_none());
        problem.map_or(Ok(()), |problem| Err(problem.into()))
    }

    pub fn save(&mut self, text: &str) -> ApiResult<()> {
        // An empty file would be taken for a save in progress, and change nothing.
        let text = if text.trim().is_empty() { TEMPLATE } else { text };
        write_atomically(&self.home.config_file(), text.as_bytes()).map_err(|error| {
            ErrorCode::StorageFailed.says(format!(
                "config.yaml cannot be written: {error}. Check the disk and the file's permissions."
            ))
        })?;
        self.reload();
        Ok(())
    }

    fn read(&mut self) -> Result<(), ConfigProblem> {
        let problem = |message: &str, suggestion: &str| ConfigProblem {
            message: message.into(),
            line: None,
            key: None,
            suggestion: Some(suggestion.into()),
        };
        self.on_disk = read_if_present(&self.home.config_file())
            .map_err(|error| {
                problem(&format!("it cannot be read ({error})"), "Check its permissions.")
            })?
            .unwrap_or_default();
        let text = decode_text(&self.on_disk)
            .ok_or_else(|| problem("it is neither UTF-8 nor UTF-16", "Save it as UTF-8."))?
            .into_owned();
        match (text.trim().is_empty(), &self.last_good) {
            (true, None) => {}
            // Editors truncate or rename while they save.
            (true, Some(_)) => {
                let advice = "Save it again, or restart the app for the defaults.";
                return Err(problem("it is empty or gone", advice));
            }
            (false, Some(last_good)) if *last_good == text => {}
            (false, _) => {
                let config = parse(&text)?;
                self.keep_copy(&text);
                self.adopt(text, config);
            }
        }
        Ok(())
    }

    fn adopt(&mut self, text: String, config: Config) {
        self.last_good = Some(text);
        self.settings.store(Arc::new(config));
    }

    /// The copy is what the window starts with if the file is invalid by then.
    fn keep_copy(&self, text: &str) {
        let path = self.home.last_good_config_file();
        if std::fs::read(&path).ok().as_deref() != Some(text.as_bytes())
            && let Err(error) = write_atomically(&path, text.as_bytes())
        {
            tracing::warn!(%error, "no copy of the last good config could be kept");
        }
    }

    pub fn revision(&self) -> String {
        hex::encode(&Sha256::digest(&self.on_disk)[..12])
    }
}
