//! Reading, saving and applying the configuration.

use std::sync::Arc;

use super::Console;
use crate::config::{self, ConfigFile, ConfigWatcher};
use crate::error::{ApiResult, ErrorCode};
use crate::wire::{ConfigEdit, ConfigSave, ConfigVerdict, ConfigView, Event};

impl Console {
    pub fn config(&self) -> ConfigView {
        self.with_fresh_file(|file| file.view())
    }

    pub fn check_config(text: &str) -> ConfigVerdict {
        ConfigVerdict { problem: config::parse(text).err() }
    }

    pub fn save_config(&self, save: &ConfigSave) -> ApiResult<ConfigView> {
        self.with_fresh_file(|file| {
            file.require_revision(&save.revision)?;
            self.write_config(file, &save.text)
        })
    }

    pub fn edit_config(&self, edit: &ConfigEdit) -> ApiResult<ConfigView> {
        self.with_fresh_file(|file| {
            edit.revision.iter().try_for_each(|revision| file.require_revision(revision))?;
            let text = config::edit(&file.text(), &edit.set).map_err(|problem| {
                ErrorCode::InvalidConfig
                    .says(format!("config.yaml was not changed: {problem}. Edit its text instead."))
            })?;
            self.write_config(file, &text)
        })
    }

    pub(super) async fn follow_config_file(self: Arc<Self>, watcher: ConfigWatcher) {
        loop {
            watcher.touched().await;
            self.with_fresh_file(|_| {});
        }
    }

    /// Most settings are read where they are used. These two have to be told.
    pub(super) fn apply_settings(&self) {
        self.slots.apply_settings();
        if !self.draining.is_cancelled() {
            // A refusal is kept by the port, and shown in the status.
            let _ =
                self.port.listen_on(self.listen_override.unwrap_or(self.settings.load().listen).0);
        }
    }

    fn with_fresh_file<T>(&self, work: impl FnOnce(&mut ConfigFile) -> T) -> T {
        let mut file = self.config_file.lock();
        if file.reload() {
            self.config_changed(&file);
        }
        work(&mut file)
    }

    fn write_config(&self, file: &mut ConfigFile, text: &str) -> ApiResult<ConfigView> {
        let listen = config::parse(text)?.listen;
        if self.listen_override.is_none() && listen != self.settings.load().listen {
            let refuse =
                |problem| ErrorCode::InvalidConfig.says(format!("{problem}")).about("sigil.listen");
            self.port.check(listen.0).map_err(refuse)?;
        }
        file.save(text)?;
        self.config_changed(file);
        Ok(file.view())
    }

    fn config_changed(&self, file: &ConfigFile) {
        match file.problem() {
            Some(problem) => tracing::warn!("{problem} The last good settings stay in force."),
            None => tracing::info!("settings applied"),
        }
        self.apply_settings();
        self.events.publish(Event::Config);
    }
}
