//! Undoes what the app has put outside its home. The home itself is the owner's to delete.

use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};
use sigil_runtime::wire::{
    BackendKind, Backends, CleanupItem, CleanupReport, CleanupRequest, ClientKind, ClientServers,
    ClientState, ClientView, CloudflareState, CloudflareView, DataView, Items, KeychainEntry,
    LoginItemView, Publication, SwitchState,
};

use super::connect::Consent;
use crate::failure::{Exit, Failure};
use crate::output::{Output, relative, table};
use crate::owner::{Owner, POLL, options};
use crate::prompt::tell;

/// For Workers that are still finishing a call.
const WORKER_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Uninstall {
    /// What becomes of its Workers and their KV data [default: remove; keep, after an export or import]
    #[arg(long, value_enum, value_name = "FATE")]
    cloudflare: Option<Action>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Action {
    Remove,
    Keep,
}

#[derive(Serialize)]
struct Report {
    items: Vec<Item>,
    /// What could not be looked at, or undone.
    problems: Vec<String>,
    notes: Vec<String>,
    home: String,
    keychain: Vec<KeychainEntry>,
}

#[derive(Serialize)]
struct Item {
    #[serde(flatten)]
    what: Kind,
    name: String,
    about: String,
    removed: bool,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Kind {
    Client { client: ClientKind },
    Servers { client: ClientKind },
    LoginItem,
    Cloudflare { id: String },
}

impl Uninstall {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let report = self.work().await?;
        output.print(&report, |report| {
            let done = match report.items.iter().filter(|item| item.removed).count() {
                _ if self.consent.dry_run || report.items.is_empty() => list(report),
                removed => format!("Removed {removed} of {}.", report.items.len()),
            };
            let problems = report.problems.iter().map(|problem| format!("\n! {problem}"));
            format!("{done}{}\n\n{}", problems.collect::<String>(), what_is_left(report))
        })?;
        if report.problems.is_empty() { Ok(()) } else { Err(Failure::quiet(Exit::Failed)) }
    }

    async fn work(&self) -> Result<Report, Failure> {
        let mut report = visit(async |owner| self.survey(owner).await).await?;
        if self.consent.dry_run || report.items.is_empty() {
            return Ok(report);
        }
        tell(&list(&report));
        self.consent.ask("Remove all of these?")?;
        visit(async |owner| {
            undo(owner, &mut report).await;
            Ok(())
        })
        .await?;
        Ok(report)
    }

    async fn survey(&self, owner: &Owner) -> Result<Report, Failure> {
        let DataView { home, keychain, last_export, last_import, .. } =
            owner.get(&["data"]).await?;
        let mut items = Vec::new();
        let mut problems = Vec::new();
        let mut notes = Vec::new();
        let mut add = |what, name, about| items.push(Item { what, name, about, removed: false });

        let user = options()?.user;
        let imports = owner.get::<Items<ClientServers>>(&["server-imports"]).await?.items;
        for view in owner.get::<Items<ClientView>>(&["clients"]).await?.items {
            let here = sigil_runtime::settings_file(view.client, &user)
                .map(|file| file.display().to_string());
            if let Some(here) = here.filter(|here| *here != view.file) {
                notes.push(format!(
                    "From this shell {} reads {here}, which the running app does not know. To have \
                     that file looked at, quit the app and run this again.",
                    view.title
                ));
            }
            let moved =
                imports.iter().find(|it| it.client == view.client && !it.imported.is_empty());
            if let Some(moved) = moved {
                let about = format!("Those of {} go back into {}.", view.title, view.file);
                add(Kind::Servers { client: view.client }, moved.imported.join(", "), about);
            }
            match view.state {
                _ if view.models.is_some() => {
                    let about = format!("What we set in {}, and its model settings.", view.file);
                    add(Kind::Client { client: view.client }, view.title, about);
                }
                ClientState::Connected | ClientState::Stale => {
                    let about = format!("Our entry in {}.", view.file);
                    add(Kind::Client { client: view.client }, view.title, about);
                }
                ClientState::Unreadable => problems.extend(view.problem),
                ClientState::NotFound | ClientState::Found | ClientState::Foreign => {}
            }
        }
        if owner.get::<LoginItemView>(&["login-item"]).await?.enabled {
            add(Kind::LoginItem, "Login item".into(), "Starts the app when you log in.".into());
        }
        let account: CloudflareView = owner.get(&["cloudflare"]).await?;
        let exported = last_export.map(|export| format!("exported {}", relative(export.at)));
        let moved =
            exported.or(last_import.map(|import| format!("imported {}", relative(import.at))));
        match (self.cloudflare, moved) {
            _ if account.state == CloudflareState::NotConnected => {}
            (Some(Action::Keep), _) => notes.push("What is on Cloudflare stays there.".into()),
            (None, Some(moved)) => notes.push(format!(
                "What is on Cloudflare stays there: this home was {moved}, so another machine may use \
                 the same Workers. `--cloudflare remove` removes them."
            )),
            _ => match owner.get::<Items<CleanupItem>>(&["cloudflare", "cleanup"]).await {
                Ok(found) => found.items.into_iter().for_each(|it| {
                    add(Kind::Cloudflare { id: it.id }, it.name, format!("On Cloudflare. {}", it.about));
                }),
                Err(failure) => problems.push(failure.sentence().to_owned()),
            },
        }
        Ok(Report { items, problems, notes, home, keychain })
    }
}

/// An owner who has deleted the home first does not want it back.
async fn visit<T>(work: impl AsyncFnOnce(&Owner) -> Result<T, Failure>) -> Result<T, Failure> {
    let home = options()?.home;
    let mut is_own_making = !home.path().exists();
    let outcome = Owner::with(async |owner| {
        is_own_making &= matches!(owner, Owner::Here(_));
        Ok(work(owner).await)
    });
    let outcome = outcome.await?;
    if is_own_making {
        std::fs::remove_dir_all(home.path())?;
    }
    outcome
}

/// One failure does not stop the rest.
async fn undo(owner: &Owner, Report { items, problems, .. }: &mut Report) {
    let mut remote = Vec::new();
    for item in items.iter_mut() {
        let outcome: Result<Value, _> = match &item.what {
            Kind::Client { client } => {
                owner.post(&["clients", client.name(), "disconnect"], &json!({})).await
            }
            Kind::Servers { client } => {
                owner.post(&["server-imports", client.name(), "undo"], &json!({})).await
            }
            Kind::LoginItem => {
                owner
                    .ask(Method::PUT, &["login-item"], json!({ "enabled": false }).to_string())
                    .await
            }
            Kind::Cloudflare { id } => {
                remote.push(id.clone());
                continue;
            }
        };
        item.removed = outcome.is_ok();
        problems.extend(outcome.err().map(|failure| failure.sentence().to_owned()));
    }
    if remote.is_empty() {
        return;
    }
    let kept = match leave_cloudflare(owner, remote).await {
        Ok(kept) => kept,
        Err(failure) => return problems.push(failure.sentence().to_owned()),
    };
    for item in items.iter_mut() {
        let Kind::Cloudflare { id } = &item.what else { continue };
        let why = kept.iter().find(|it| it.id == *id).and_then(|it| it.kept_because.as_ref());
        item.removed = why.is_none();
        problems.extend(why.map(|why| format!("{}: {why}", item.name)));
    }
}

/// The cleanup removes only what is unused, so everything is first taken out of use.
async fn leave_cloudflare(owner: &Owner, ids: Vec<String>) -> Result<Vec<CleanupItem>, Failure> {
    for Publication { capability, .. } in owner.get::<Items<_>>(&["published"]).await?.items {
        owner.post::<Value>(&["unpublish"], &json!({ "capability": capability })).await?;
    }
    let mut backends: Backends = owner.get(&["backends"]).await?;
    if backends.active != BackendKind::Local {
        backends = owner.post(&["backends", "switch"], &json!({ "backend": "local" })).await?;
    }
    while backends.switch.as_ref().is_some_and(|switch| switch.state == SwitchState::Running) {
        tokio::time::sleep(POLL).await;
        backends = owner.get(&["backends"]).await?;
    }
    if let Some(switch) = backends.switch.filter(|_| backends.active != BackendKind::Local) {
        return Err(Failure::new(Exit::Failed, "switch_failed", switch.message));
    }
    let began = Instant::now();
    let request = CleanupRequest { ids };
    let mut pause = Duration::from_secs(1);
    loop {
        let CleanupReport { kept, .. } = owner.post(&["cloudflare", "cleanup"], &request).await?;
        if kept.is_empty() || began.elapsed() + pause > WORKER_PATIENCE {
            return Ok(kept);
        }
        tokio::time::sleep(pause).await;
        pause *= 2;
    }
}

fn list(Report { items, .. }: &Report) -> String {
    let rows = items.iter().map(|item| [item.name.clone(), item.about.clone()]);
    table(["TO REMOVE", "ABOUT"], rows, "There is nothing to remove outside the home.")
}

fn what_is_left(Report { notes, home, keychain, .. }: &Report) -> String {
    let mut lines: Vec<_> = notes.iter().map(|note| format!("note: {note}\n")).collect();
    if std::path::Path::new(home).exists() {
        lines.push(format!("Your data stays in {home}. `sigil export` saves it in one file."));
        lines.push("To delete it for good, quit the app and run:".into());
        lines.extend(keychain.iter().map(forget_key));
        lines.push(match cfg!(windows) {
            true => format!("  Remove-Item -Recurse -LiteralPath '{}'", home.replace('\'', "''")),
            false => format!("  rm -r '{}'", home.replace('\'', r"'\''")),
        });
    }
    lines.push(
        "The programs go as they came: by the package manager, or `cargo uninstall sigil-cli`."
            .into(),
    );
    lines.join("\n")
}

/// The command that takes the key to the secrets out of the keychain.
fn forget_key(KeychainEntry { service, account }: &KeychainEntry) -> String {
    if cfg!(target_os = "macos") {
        format!("  security delete-generic-password -s {service} -a {account}")
    } else if cfg!(windows) {
        format!("  cmdkey /delete:{account}.{service}")
    } else {
        format!("  secret-tool clear service {service} username {account}")
    }
}
