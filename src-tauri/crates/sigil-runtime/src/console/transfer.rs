//! Export and import.

use std::io;
use std::path::Path;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{
    Contents, DataView, Event, ExportFile, ExportRequest, Exported, ImportRequest, Imported,
};
use sigil_base::config::{Config, SecretRef};
use sigil_base::files::write_atomically;
use sigil_base::home::Home;
use sigil_store::registry::Registry;
use sigil_store::secrets::KeyPlace;
use sigil_store::transfer::archive::{self, Manifest, Parts, Refusal};
use sigil_store::transfer::{self, EXPORTED, EXTENSION, IMPORTED, Secret, Secrets, backups, swap};
use tokio::task::spawn_blocking;

use super::Console;
use super::settings::refuse_new_commands;

const SHORTEST_PASSPHRASE: usize = 8;
const SCHEDULED: &str = "Its schedules run here from now on. If they still run on another machine, \
                         pause them there, or each runs twice.";
const REVIVED: &str = "Tokens, certificates, grants and published keys will be as they were at the \
                       export. Revoke again any that you have revoked since.";

impl Console {
    pub async fn data(&self) -> ApiResult<DataView> {
        let mut places: Vec<_> = self.vault.place().into_iter().collect();
        for backup in backups::all(&self.home) {
            if let Ok(registry) = Registry::inspect(&backup.database_file()).await {
                places.extend(registry.key_place().await.ok().flatten());
                registry.close().await;
            }
        }
        let suggested = transfer::suggested_export(&self.clients.user, self.clock.wall());
        Ok(DataView {
            home: self.home.path().display().to_string(),
            contents: self.contents().await?,
            keychain: places.into_iter().filter_map(KeyPlace::in_keychain).collect(),
            suggested_file: suggested.display().to_string(),
            last_export: transfer::record(self.home.path(), EXPORTED),
            last_import: transfer::record(self.home.path(), IMPORTED),
        })
    }

    pub async fn exports(&self) -> ApiResult<Vec<ExportFile>> {
        let user = self.clients.user.clone();
        Ok(spawn_blocking(move || transfer::exports(&user)).await?)
    }

    /// Calls go on meanwhile. Changes wait only while the database is copied.
    pub async fn export(&self, request: ExportRequest) -> ApiResult<Exported> {
        let _turn = self.transfers.turn.lock().await;
        let user = &self.clients.user;
        let now = self.clock.wall();
        let file = request.file.map_or_else(
            || Ok(transfer::suggested_export(user, now)),
            |it| transfer::resolve_path(user, &it),
        )?;
        check_export(&file, &request.passphrase)?;
        let failed = |error: io::Error| {
            let sentence = format!(
                "{} was not written: {error}. Check that its folder exists and has room.",
                file.display()
            );
            ErrorCode::StorageFailed.says(sentence).about("file")
        };

        let secrets = self.reveal_all().await?;
        let scratch = transfer::scratch(&self.home).map_err(failed)?;
        let copies = Home::at(scratch.path());
        self.save_statistics().await;
        let contents = {
            let _changing = self.changes.lock().await;
            self.registry.snapshot(&copies.database_file()).await?;
            self.contents().await?
        };
        let copied = self.gateway.databases.copy_all(&copies.database_folder()).await;
        copied.map_err(|error| failed(io::Error::other(error)))?;
        let (config, mut notes) = self.config_in_force();
        notes.extend(left_behind(&self.settings.load()));
        let version = env!("CARGO_PKG_VERSION").into();
        let manifest = Manifest { format: archive::FORMAT, version, exported_at: now.0 };
        let home = self.home.clone();
        let target = file.clone();
        let write = move || {
            let parts =
                Parts { manifest, secrets, config, copies: copies.path(), home: home.path() };
            archive::write(&target, &request.passphrase, &parts)
        };
        let bytes = spawn_blocking(write).await?.map_err(failed)?;

        let written = ExportFile { file: file.display().to_string(), bytes, at: now.0 };
        if let Err(error) = keep_record(self.home.path(), EXPORTED, &written) {
            tracing::warn!(%error, "the export could not be recorded");
        }
        tracing::info!(file = written.file, "exported");
        self.events.publish(Event::Status);
        Ok(Exported { written, contents, notes })
    }

    /// Returns once the import is sure to happen. The app then restarts on it.
    pub async fn import(&self, request: ImportRequest, from_window: bool) -> ApiResult<Imported> {
        let ImportRequest { file, passphrase, replace, dry_run } = request;
        let _turn = self.transfers.turn.lock().await;
        if self.transfers.staged.is_cancelled() {
            return Err(ApiError::draining());
        }
        let file = transfer::resolve_path(&self.clients.user, &file)?;
        let unchanged = |code: ErrorCode, why: &dyn std::fmt::Display| {
            code.says(format!(
                "{} was not imported, and nothing was changed: {why}.",
                file.display()
            ))
        };
        let refuse = |refusal: Refusal| match refusal {
            Refusal::Disk(_) => unchanged(ErrorCode::StorageFailed, &refusal),
            Refusal::Newer(_) => unchanged(ErrorCode::Unsupported, &refusal).about("file"),
            Refusal::WrongPassphrase => {
                unchanged(ErrorCode::InvalidRequest, &refusal).about("passphrase")
            }
            _ => unchanged(ErrorCode::InvalidRequest, &refusal).about("file"),
        };
        let no_room = |error| refuse(Refusal::Disk(error));

        let scratch = transfer::scratch(&self.home).map_err(no_room)?;
        let source = file.clone();
        let folder = scratch.path().to_owned();
        let read = spawn_blocking(move || archive::read(&source, &passphrase, &folder));
        let (manifest, secrets) = read.await?.map_err(refuse)?;
        let unpacked = Home::at(scratch.path());
        let exported_by = shorten(&manifest.version, 40);
        let (config, contents) = transfer::check(&unpacked).await.map_err(|why| {
            let why = format!("{why}. Version {exported_by} wrote it");
            unchanged(ErrorCode::Unsupported, &why).about("file")
        })?;
        self.check_imported(&config, from_window).map_err(|(code, why)| unchanged(code, &why))?;

        let now = self.clock.wall();
        let held = self.contents().await?;
        let backup = backups::next(&self.home, now);
        let mut notes = import_notes(&self.settings.load(), &config);
        if contents.schedules > 0 {
            notes.push(SCHEDULED.into());
        }
        if held != Contents::default() {
            notes.push(REVIVED.into());
        }
        notes.extend(backups::displaced_by(&self.home, &backup).into_iter().map(|old| {
            format!(
                "This deletes {}, since only the last {} backups are kept. One that you have \
                 renamed stays.",
                old.display(),
                backups::KEPT
            )
        }));
        let imported = Imported {
            file: file.display().to_string(),
            at: now.0,
            exported_at: manifest.exported_at,
            exported_by: exported_by.into(),
            contents,
            replaces: Some(held).filter(|held| *held != Contents::default()),
            backup: backup.display().to_string(),
            notes,
        };
        if dry_run {
            return Ok(imported);
        }
        if imported.replaces.is_some() && !replace {
            let why = "this home is in use. With `replace`, its data is moved to a backup first";
            return Err(unchanged(ErrorCode::InUse, &why).about("replace"));
        }
        transfer::reseal(&unpacked, secrets, self.use_keychain).await?;
        keep_record(unpacked.path(), IMPORTED, &imported).map_err(no_room)?;
        swap::stage(unpacked.path(), &self.home).map_err(no_room)?;
        tracing::info!(file = imported.file, "import staged");
        self.transfers.staged.cancel();
        Ok(imported)
    }

    /// What saving these settings would be refused for.
    fn check_imported(
        &self,
        config: &Config,
        from_window: bool,
    ) -> Result<(), (ErrorCode, String)> {
        let present = self.settings.load();
        // The export's secrets replace ours.
        let fills_a_command =
            config.mcp.servers.values().any(|it| it.secrets_of_command().next().is_some());
        if !from_window && (fills_a_command || refuse_new_commands(&present, config).is_err()) {
            let why = "its settings have a `restart_command` or an MCP server's `command`, which cannot be set over \
                       the port. Import it in the window, or with `sigil import` while the app is not running";
            return Err((ErrorCode::Forbidden, why.into()));
        }
        if self.serving
            && self.listen_override.is_none()
            && config.listen != present.listen
            && self.port.check(config.listen.0).is_err()
        {
            let why = format!(
                "it listens on {}, which is taken. Free that, or use `sigil import` while the app is \
                 not running and then change `listen`",
                config.listen.0
            );
            return Err((ErrorCode::InUse, why));
        }
        Ok(())
    }

    async fn contents(&self) -> ApiResult<Contents> {
        let upstreams = self.settings.load().upstreams.len() as u64;
        let servers = self.settings.load().mcp.servers.len() as u64;
        let databases = self.gateway.databases.list().len() as u64;
        Ok(Contents { upstreams, servers, databases, ..self.registry.contents().await? })
    }

    async fn reveal_all(&self) -> ApiResult<Secrets> {
        let mut secrets = Secrets::new();
        for (name, updated_at) in self.vault.list() {
            let value = self.vault.reveal(&name).await?;
            secrets.insert(name, Secret { value, updated_at: updated_at.0 });
        }
        Ok(secrets)
    }

    /// The text, if there is a file, and a note if it is not that file's.
    fn config_in_force(&self) -> (Option<String>, Vec<String>) {
        let view = self.config();
        if view.problem.is_none() {
            return (self.home.config_file().exists().then_some(view.text), Vec::new());
        }
        let note = "config.yaml has a mistake in it, so the last good settings went in its place.";
        (std::fs::read_to_string(self.home.last_good_config_file()).ok(), vec![note.into()])
    }
}

fn check_export(file: &Path, passphrase: &str) -> ApiResult<()> {
    if passphrase.chars().count() < SHORTEST_PASSPHRASE {
        let sentence = format!(
            "The passphrase guards every secret, so it needs at least {SHORTEST_PASSPHRASE} characters."
        );
        return Err(ErrorCode::InvalidRequest.says(sentence).about("passphrase"));
    }
    let shown = file.display();
    if file.extension().is_none_or(|extension| extension != EXTENSION) {
        let sentence = format!("{shown} does not end in .{EXTENSION}. Name a file that does.");
        return Err(ErrorCode::InvalidRequest.says(sentence).about("file"));
    }
    if file.symlink_metadata().is_ok() {
        let sentence = format!("{shown} exists already. Choose another name, or delete it.");
        return Err(ErrorCode::AlreadyExists.says(sentence).about("file"));
    }
    Ok(())
}

fn keep_record(folder: &Path, name: &str, record: &impl serde::Serialize) -> io::Result<()> {
    write_atomically(&folder.join(name), &serde_json::to_vec_pretty(record)?)
}

/// What these settings name that no export holds.
fn left_behind(config: &Config) -> Vec<String> {
    let mut notes = Vec::new();
    for (name, upstream) in &config.upstreams {
        if let Some(file) = &upstream.ca_file {
            notes.push(format!(
                "The upstream {name} needs {}, which you copy yourself.",
                file.display()
            ));
        }
        if let Some(SecretRef::Environment(variable)) = &upstream.key {
            notes.push(format!("The upstream {name} needs the variable {variable} to be set."));
        }
    }
    notes
}

fn import_notes(present: &Config, imported: &Config) -> Vec<String> {
    let mut notes = left_behind(imported);
    for (name, upstream) in imported.upstreams.iter().filter(|it| !it.1.restart_command.is_empty())
    {
        let command = upstream.restart_command.join(" ");
        notes.push(format!("When the upstream {name} is stuck, `{command}` is run."));
    }
    for (name, server) in imported.mcp.servers.iter().filter(|it| it.1.url.is_none()) {
        notes.push(format!("For the MCP server {name}, `{}` is run.", server.target()));
    }
    if present.listen != imported.listen {
        notes.push(format!(
            "Its `listen` is {}, where this home's is {}.",
            imported.listen.0, present.listen.0
        ));
    }
    if imported.cloudflare.account_id.get().is_some() {
        notes.push(
            "This machine takes over the export's Workers on Cloudflare. Stop Sigil Console on the \
             other one, or each will undo what the other does."
                .into(),
        );
    }
    if present.cloudflare.account_id.get().is_some() {
        notes.push(
            "Unless the export was made from it, this home's Workers stay on Cloudflare with nobody \
             to look after them. To remove them, unpublish and clean the account up beforehand."
                .into(),
        );
    }
    notes
}
