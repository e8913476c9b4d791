//! Reading, saving and applying the configuration.

use std::sync::Arc;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{
    ConfigEdit, ConfigProblem, ConfigSave, ConfigVerdict, ConfigView, Event, ListenerStatus,
    NotInForce, SwitchState,
};
use sigil_base::config::{self, Change, Config, ConfigFile, ConfigWatcher};

use super::Console;

impl Console {
    pub fn config(&self) -> ConfigView {
        self.with_fresh_file(|file| self.view_of(file))
    }

    pub fn check_config(text: &str) -> ConfigVerdict {
        ConfigVerdict { problem: config::parse(text).err() }
    }

    pub fn save_config(&self, save: &ConfigSave, from_window: bool) -> ApiResult<ConfigView> {
        self.with_fresh_file(|file| {
            file.require_revision(&save.revision)?;
            self.write_config(file, &save.text, from_window)
        })
    }

    pub fn edit_config(&self, edit: &ConfigEdit, from_window: bool) -> ApiResult<ConfigView> {
        self.with_fresh_file(|file| {
            edit.revision.iter().try_for_each(|revision| file.require_revision(revision))?;
            let text = config::edit(&file.text(), &edit.set).map_err(unchanged)?;
            self.write_edited(file, &text, from_window)
        })
    }

    /// `plan` is shown the settings of the file as it is now.
    pub(super) fn change_config(
        &self,
        plan: impl FnOnce(&Config) -> ApiResult<Vec<Change>>,
    ) -> ApiResult<()> {
        self.change_config_as(false, plan)
    }

    /// `may_run` says that it may set a command.
    pub(super) fn change_config_as(
        &self,
        may_run: bool,
        plan: impl FnOnce(&Config) -> ApiResult<Vec<Change>>,
    ) -> ApiResult<()> {
        self.with_fresh_file(|file| {
            let text = file.text();
            let edited = config::apply(&text, plan(&config::parse(&text)?)?).map_err(unchanged)?;
            self.write_edited(file, &edited, may_run).map(drop)
        })
    }

    pub(super) async fn follow_config_file(self: Arc<Self>, watcher: ConfigWatcher) {
        loop {
            watcher.touched().await;
            self.with_fresh_file(|_| {});
        }
    }

    /// Most settings are read where they are used. These have to be told.
    pub(super) fn apply_settings(&self) {
        self.backends.iter().for_each(|slots| slots.apply_settings());
        self.proxy.apply_settings();
        self.restart_servers(|_| false);
        self.toxicity.model.apply_settings();
        self.search.meaning.model.apply_settings();
        self.audit.apply_settings();
        self.layers.schemas.apply_settings();
        self.layers.traffic.apply_settings(&self.settings.load());
        self.connections.apply_settings();
        self.apply_sharing();
        if self.serving && !self.work.draining.is_cancelled() {
            // A refusal is kept by the port, and shown in the status.
            let _ =
                self.port.listen_on(self.listen_override.unwrap_or(self.settings.load().listen).0);
        }
    }

    fn view_of(&self, file: &ConfigFile) -> ConfigView {
        let config = self.settings.load();
        let unapplied = [
            self.unapplied_backend(&config),
            self.unapplied_listen(&config),
            self.unapplied_sharing(),
        ];
        ConfigView {
            path: self.home.config_file().display().to_string(),
            text: file.text(),
            revision: file.revision(),
            effective: serde_json::to_value(&**config).unwrap_or_default(),
            not_in_force: unapplied.into_iter().flatten().collect(),
            url: self.port.status().url,
            problem: file.problem().cloned(),
        }
    }

    fn unapplied_backend(&self, config: &Config) -> Option<NotInForce> {
        let active = Some(self.backends.active()).filter(|it| *it != config.backend)?;
        let switch = self.backends.latest_switch.lock().clone();
        let failure =
            switch.filter(|it| it.to == config.backend && it.state == SwitchState::Failed);
        let obstacle = self.why_unavailable(config.backend).or(failure.map(|it| it.message));
        Some(NotInForce {
            key: "backend".into(),
            in_force: Some(active.to_string()),
            pending: obstacle.is_none(),
            reason: obstacle.unwrap_or_else(|| {
                format!("The switch to `{}` has not ended yet.", config.backend)
            }),
        })
    }

    fn unapplied_listen(&self, config: &Config) -> Option<NotInForce> {
        let ListenerStatus { url, problem, .. } = self.port.status();
        // Whoever starts it with --listen and leaves the setting alone expects nothing of that.
        let is_overridden = config.listen != Config::default().listen
            && self.listen_override.is_some_and(|it| it != config.listen);
        let overridden =
            is_overridden.then(|| "The app was started with --listen, which goes first.".into());
        let in_force = url.map(|url| url.trim_start_matches("http://").to_owned());
        Some(NotInForce {
            key: "listen".into(),
            in_force,
            reason: problem.or(overridden)?,
            pending: false,
        })
    }

    fn unapplied_sharing(&self) -> Option<NotInForce> {
        let reason = self.sharing.status().problem?;
        Some(NotInForce { key: "sharing.listen".into(), in_force: None, reason, pending: false })
    }

    fn with_fresh_file<T>(&self, work: impl FnOnce(&mut ConfigFile) -> T) -> T {
        let mut file = self.config_file.lock();
        if file.reload() {
            self.config_changed(&file);
        }
        work(&mut file)
    }

    /// A line of a text that was never saved would send the owner looking for a fault in their file.
    fn write_edited(
        &self,
        file: &mut ConfigFile,
        text: &str,
        from_window: bool,
    ) -> ApiResult<ConfigView> {
        file.require_decoded()?;
        if let (Err(ConfigProblem { message, key: Some(key), suggestion, .. }), None) =
            (config::parse(text), file.problem())
        {
            let sentence = format!(
                "Nothing was changed. {key}: {message}. {}",
                suggestion.unwrap_or_default()
            );
            return Err(ErrorCode::InvalidConfig.says(sentence.trim_end()).about(key));
        }
        self.write_config(file, text, from_window)
    }

    fn write_config(
        &self,
        file: &mut ConfigFile,
        text: &str,
        from_window: bool,
    ) -> ApiResult<ConfigView> {
        let config = config::parse(text)?;
        if !from_window {
            refuse_new_commands(&self.settings.load(), &config)?;
        }
        let listen = config.listen;
        if self.listen_override.is_none() && listen != self.settings.load().listen {
            let refuse =
                |problem| ErrorCode::InvalidConfig.says(format!("{problem}")).about("sigil.listen");
            self.port.check(listen.0).map_err(refuse)?;
        }
        file.save(text)?;
        self.config_changed(file);
        Ok(self.view_of(file))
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

/// A token must not be enough to run a program, even the owner's.
pub(super) fn refuse_new_commands(old: &Config, new: &Config) -> ApiResult<()> {
    for (name, server) in new.mcp.servers.iter().filter(|(_, it)| it.needs_permit()) {
        // A variable or a folder can change what runs as much as an argument can.
        if old.mcp.servers.get(name).is_none_or(|old| old.launch_digest() != server.launch_digest())
        {
            return Err(command_refusal(name));
        }
    }
    let mut commands = new.upstreams.iter().filter(|(_, it)| !it.restart_command.is_empty());
    let changed = commands.find(|(name, upstream)| {
        old.upstreams.get(*name).is_none_or(|old| old.restart_command != upstream.restart_command)
    });
    changed.map_or(Ok(()), |(name, _)| {
        Err(ErrorCode::Forbidden
            .says("`restart_command` runs a program, so it cannot be set over the port. Set it in the window, or in config.yaml.")
            .about(format!("sigil.upstreams.{name}.restart_command")))
    })
}

pub(super) fn command_refusal(server: &str) -> ApiError {
    ErrorCode::Forbidden
        .says("A server's `command` runs a program, so it, its `env` and `cwd`, and any `env:` reference cannot be set over the port. Use the window, `sigil server`, or config.yaml.")
        .about(format!("sigil.mcp.servers.{server}.command"))
}

fn unchanged(problem: String) -> ApiError {
    ErrorCode::InvalidConfig
        .says(format!("config.yaml was not changed: {problem}. Edit its text instead."))
}
