use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use sigil_runtime::wire::{Contents, DataView, ExportRequest, Exported, ImportRequest, Imported};

use super::connect::Consent;
use super::read_text;
use crate::failure::{Exit, Failure};
use crate::output::{Output, count, facts, relative};
use crate::owner::{Owner, POLL};
use crate::prompt::{is_interactive, tell};

/// Running calls have `drain_timeout` to end first.
const RESTART_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Args)]
pub struct Export {
    /// A new file whose name ends in .age [default: sigil-DATE.tar.age in Downloads]
    file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Import {
    /// What `sigil export` wrote
    file: PathBuf,
    #[command(flatten)]
    consent: Consent,
}

impl Export {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let file = self.file.as_deref().map(full_path).transpose()?;
        let passphrase = ask_for_passphrase("Passphrase for the export: ")?;
        if is_interactive() && ask_for_passphrase("The same again: ")? != passphrase {
            return Err(Failure::usage("The two passphrases differ, so nothing was written."));
        }
        let exported =
            Owner::posts(&["data", "export"], &ExportRequest { file, passphrase }).await?;
        output.print(&exported, |Exported { written, contents, notes }| {
            format!(
                "Exported {} to {}.\nWithout the passphrase it cannot be opened.{}",
                describe(contents),
                written.file,
                noted(notes)
            )
        })
    }
}

impl Import {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let file = full_path(&self.file)?;
        let route = ["data", "import"];
        let passphrase = ask_for_passphrase("Passphrase of the export: ")?;
        let request = ImportRequest { file, passphrase, replace: false, dry_run: true };
        let plan: Imported = Owner::posts(&route, &request).await?;
        if self.consent.dry_run {
            return output.print(&plan, preview);
        }
        tell(&preview(&plan));
        let replace = plan.replaces.is_some();
        if replace {
            self.consent.ask("Replace what this home holds?")?;
        }
        let request = ImportRequest { replace, dry_run: false, ..request };
        let staged: Imported = Owner::posts(&route, &request).await?;
        until_in_force(&staged).await?;
        output.print(&staged, |done| {
            let backup = replace.then(|| format!("\nWhat this home held is in {}.", done.backup));
            format!(
                "Imported {}.{}\n`sigil connect` lists the clients to connect on this machine.",
                describe(&done.contents),
                backup.unwrap_or_default()
            )
        })
    }
}

async fn until_in_force(staged: &Imported) -> Result<(), Failure> {
    let began = Instant::now();
    loop {
        let data = Owner::with(async |owner| owner.get::<DataView>(&["data"]).await).await;
        let why = match data.map(|data| data.last_import) {
            Ok(Some(last)) if last.backup == staged.backup => return Ok(()),
            Ok(_) => "Calls are still running.".to_owned(),
            Err(failure) => failure.sentence().to_owned(),
        };
        if began.elapsed() > RESTART_PATIENCE {
            let sentence = format!("The import takes effect when the app next starts. {why}");
            return Err(Failure::new(Exit::Failed, "import_pending", sentence));
        }
        tokio::time::sleep(POLL).await;
    }
}

/// The app has a working folder of its own.
fn full_path(path: &Path) -> Result<String, Failure> {
    let full = std::path::absolute(path)?.into_os_string().into_string();
    full.map_err(|path| Failure::usage(format!("{path:?} is not Unicode. Choose another path.")))
}

fn ask_for_passphrase(prompt: &str) -> Result<String, Failure> {
    if is_interactive() {
        return Ok(rpassword::prompt_password(prompt)?);
    }
    Ok(read_text(Path::new("-"))?.trim_end_matches(['\r', '\n']).to_owned())
}

fn preview(plan: &Imported) -> String {
    let summary = facts([
        ("Exported", format!("{}, by version {}", relative(plan.exported_at), plan.exported_by)),
        ("Holds", describe(&plan.contents)),
        ("Replaces", plan.replaces.as_ref().map(describe).unwrap_or_default()),
        ("Backup", plan.replaces.map(|_| plan.backup.clone()).unwrap_or_default()),
    ]);
    summary + &noted(&plan.notes)
}

fn noted(notes: &[String]) -> String {
    notes.iter().map(|note| format!("\nnote: {note}")).collect()
}

fn describe(contents: &Contents) -> String {
    let parts = [
        (contents.capabilities, "capability", "capabilities"),
        (contents.agents, "agent", "agents"),
        (contents.secrets, "secret", "secrets"),
        (contents.grants, "grant", "grants"),
        (contents.schedules, "schedule", "schedules"),
        (contents.kv_keys, "KV key", "KV keys"),
        (contents.databases, "database", "databases"),
        (contents.certificates, "certificate", "certificates"),
        (contents.upstreams, "upstream", "upstreams"),
        (contents.servers, "MCP server", "MCP servers"),
    ];
    let parts: Vec<_> = (parts.into_iter().filter(|(number, ..)| *number > 0))
        .map(|(number, one, many)| {
            format!("{} {}", count(number), if number == 1 { one } else { many })
        })
        .collect();
    if parts.is_empty() { "the settings alone".into() } else { parts.join(", ") }
}
