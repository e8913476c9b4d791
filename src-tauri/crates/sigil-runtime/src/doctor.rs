//! What can be told of a home from its files, whether or not the app is running. Nothing is changed.

mod schedules;
mod servers;
mod spending;

use serde::Serialize;
use sigil_api::text::decode_text;
use sigil_api::wire::ClientState;
use sigil_base::access::Agent;
use sigil_base::config::{self, Config, SecretRef};
use sigil_base::files::read_if_present;
use sigil_base::home::{Home, HomeError};
use sigil_base::instance::Instance;
use sigil_listen::port::{PortProblem, bind};
use sigil_store::registry::{Registry, RegistryError};
use sigil_store::secrets::from_environment;
use sigil_store::secrets::{KeyPlace, KeyStore, Vault};
use sigil_store::transfer::backups;

use crate::Options;
use crate::desktop::clients::Clients;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub verdict: Verdict,
    pub message: String,
    /// Present unless the verdict is `ok`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    /// It works, though perhaps not as the owner expects.
    Warning,
    /// Something does not work.
    Problem,
}

impl Finding {
    pub fn ok(check: &'static str, message: impl ToString) -> Self {
        Self { check, verdict: Verdict::Ok, message: message.to_string(), remedy: None }
    }

    pub fn warning(check: &'static str, message: impl ToString, remedy: impl ToString) -> Self {
        let remedy = Some(remedy.to_string());
        Self { check, verdict: Verdict::Warning, message: message.to_string(), remedy }
    }

    pub fn problem(check: &'static str, message: impl ToString, remedy: impl ToString) -> Self {
        Self { verdict: Verdict::Problem, ..Self::warning(check, message, remedy) }
    }
}

/// `answers` is whether the app has been reached on its port.
pub async fn diagnose(options: &Options, answers: bool) -> Vec<Finding> {
    let home = &options.home;
    let mut findings = vec![folder(home)];
    let config = settings(home, &mut findings);
    if !answers {
        findings.push(port(home, config.as_ref()));
    }
    let stored = database(options, &mut findings).await;
    if let Some((agents, secrets)) = &stored {
        findings.extend(config.iter().flat_map(|config| upstreams(home, config, secrets)));
        let running = Instance::of(home).ok().flatten().filter(|_| answers);
        let url = running.map(|it| it.url).or_else(|| config.as_ref()?.listen.fixed_url());
        findings.extend(clients(options, agents, url.as_deref()));
        findings.extend(config.iter().flat_map(|config| spending::spending(config, agents)));
        if let Some(config) = &config {
            findings.extend(servers::servers(options, config, secrets).await);
            findings.extend(schedules::schedules(options, config, answers).await);
        }
    }
    findings.extend(proxy_variables());
    for backup in backups::all(home) {
        let folder = backup.path().display();
        findings.push(Finding::ok("backups", format!("{folder} holds what an import replaced.")));
    }
    findings
}

fn folder(home: &Home) -> Finding {
    let shown = home.path().display();
    if !home.path().exists() {
        return Finding::ok("home", format!("{shown} will be made when it is first needed."));
    }
    if let Err(error) = tempfile::tempfile_in(home.path()) {
        let remedy = "Check its permissions and the disk, or set SIGIL_HOME to another folder.";
        return Finding::problem("home", format!("{shown} cannot be written: {error}."), remedy);
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let is_open = |path: &std::path::Path, bits: u32| {
            path.metadata().is_ok_and(|it| it.permissions().mode() & bits != 0)
        };
        let private = ["owner.token", "secrets.key", "sharing.key", "sigil.db"];
        let exposed = private.into_iter().find(|name| is_open(&home.path().join(name), 0o044));
        if let Some(name) = exposed.filter(|_| is_open(home.path(), 0o011)) {
            let message = format!("Other users of this machine can read {name} in {shown}.");
            return Finding::problem("home", message, format!("Run `chmod -R go= '{shown}'`."));
        }
    }
    Finding::ok("home", shown)
}

fn settings(home: &Home, findings: &mut Vec<Finding>) -> Option<Config> {
    let file = home.config_file();
    let parsed = match read_if_present(&file).map(Option::unwrap_or_default) {
        Err(error) => Err(format!("config.yaml cannot be read: {error}.")),
        Ok(bytes) => match decode_text(&bytes) {
            None => Err("config.yaml is neither UTF-8 nor UTF-16.".into()),
            Some(text) if text.trim().is_empty() => Ok(Config::default()),
            Some(text) => config::parse(&text).map_err(|problem| problem.to_string()),
        },
    };
    findings.push(match &parsed {
        Ok(_) if file.exists() => Finding::ok("config", "config.yaml is valid."),
        Ok(_) => Finding::ok("config", "There is no config.yaml, so the defaults apply."),
        Err(problem) => Finding::problem(
            "config",
            problem,
            format!("Mend {}. Until then, `sigil serve` does not start.", file.display()),
        ),
    });
    parsed.ok()
}

/// Why the app did not answer.
fn port(home: &Home, config: Option<&Config>) -> Finding {
    let is_running = home.path().join("lock").exists()
        && matches!(home.lock(), Err(HomeError::AlreadyRunning { .. }));
    let taken = config.and_then(|config| {
        bind(config.listen.0).err().map(|error| PortProblem::new(config.listen.0, &error))
    });
    match taken {
        Some(problem) => {
            let remedy = "Set `listen` in the window's Settings, or in config.yaml.";
            Finding::problem("app", problem, remedy)
        }
        None if is_running => Finding::problem(
            "app",
            "Sigil Console is running, but does not answer on its port.",
            format!("Look at its window, or in {}, and restart it.", home.log_folder().display()),
        ),
        None => Finding::warning(
            "app",
            "Sigil Console is not running.",
            "Open the app, or run `sigil serve`. A connected MCP client starts it by itself.",
        ),
    }
}

/// The agents, and the names of the secrets.
async fn database(
    Options { home, use_keychain, .. }: &Options,
    findings: &mut Vec<Finding>,
) -> Option<(Vec<Agent>, Vec<String>)> {
    let file = home.database_file();
    if !file.exists() {
        findings.push(Finding::ok("database", "There is none yet."));
        return Some(Default::default());
    }
    let read = async {
        let registry = Registry::inspect(&file).await?;
        let look = async {
            registry.check().await?;
            let keeper = KeyStore::new(home.secret_key_file(), *use_keychain);
            Ok((registry.agents().await?, Vault::open(registry.clone(), keeper).await?))
        };
        let seen: Result<_, RegistryError> = look.await;
        registry.close().await;
        seen
    };
    let (agents, vault) = match read.await {
        Ok(read) => read,
        Err(error) => {
            let message = format!("{} cannot be used: {error}.", file.display());
            findings.push(Finding::problem("database", message, error.remedy()));
            return None;
        }
    };
    findings.push(Finding::ok("database", "It passes SQLite's check."));
    let names: Vec<_> = vault.list().into_iter().map(|(name, _)| name).collect();
    findings.push(secrets(&vault, &names, home).await);
    Some((agents, names))
}

async fn secrets(vault: &Vault, names: &[String], home: &Home) -> Finding {
    for name in names {
        if let Err(error) = vault.reveal(name).await {
            let remedy = "Restore the key, or `sigil secret remove` each secret and set it again.";
            return Finding::problem("secrets", error, remedy);
        }
    }
    match vault.place().filter(|_| !names.is_empty()) {
        None => Finding::ok("secrets", "There are none."),
        Some(KeyPlace::Keychain { .. }) => {
            Finding::ok("secrets", "They open with the key in the keychain.")
        }
        Some(KeyPlace::File) => Finding::warning(
            "secrets",
            format!("They open, but their key is a file: {}.", home.secret_key_file().display()),
            "Where there is a keychain, an export and an import move the key into it.",
        ),
    }
}

fn upstreams(home: &Home, config: &Config, secrets: &[String]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, upstream) in &config.upstreams {
        match &upstream.key {
            Some(SecretRef::Stored(secret)) if !secrets.contains(secret) => {
                let message = format!("The key of {name}, the secret {secret}, has no value.");
                let remedy = format!("Run `sigil secret set {secret}`.");
                findings.push(Finding::problem("upstreams", message, remedy));
            }
            Some(SecretRef::Environment(variable)) if from_environment(variable).is_err() => {
                let message = format!("The key of {name} is in {variable}, which is not set here.");
                let remedy = "Set it where the app starts, or use `secret:NAME`.";
                findings.push(Finding::warning("upstreams", message, remedy));
            }
            _ => {}
        }
        let is_own = |name: &String| config.upstreams.get(name).is_some_and(|it| !it.is_hosted());
        let mut pools = config.pools.values().filter(|pool| pool.names(name));
        if upstream.is_hosted() && pools.any(|pool| pool.upstreams.iter().any(is_own)) {
            let globs = upstream.serves.iter().chain(upstream.models.keys());
            let gets = match upstream.model {
                Some(_) => "every model".to_owned(),
                None => {
                    globs.fold("the models that it lists".to_owned(), |all, it| all + ", " + it)
                }
            };
            let message = format!("{name} is hosted, and can be sent the prompts for {gets}.");
            findings.push(Finding::ok("upstreams", message));
        }
        let file = upstream.ca_file.as_ref().map(|file| home.path().join(file));
        if let Some(file) = file.filter(|file| !file.is_file()) {
            let message = format!("The `ca_file` of {name}, {}, is not there.", file.display());
            findings.push(Finding::problem(
                "upstreams",
                message,
                "Put it there, or change the path.",
            ));
        }
    }
    findings
}

fn clients(options: &Options, agents: &[Agent], url: Option<&str>) -> Vec<Finding> {
    let judge = |view: sigil_api::wire::ClientView| {
        let connect = format!("`sigil connect {}`", view.client.name());
        let message = format!("{}: {}", view.title, view.problem.unwrap_or_default());
        Some(match view.state {
            ClientState::NotFound => return None,
            ClientState::Found => Finding::ok(
                "clients",
                format!("{} is not connected. {connect} connects it.", view.title),
            ),
            ClientState::Connected => {
                let models = view.models.map(|it| format!(", and calls {} through us", it.model));
                let models = models.unwrap_or_default();
                let message = format!("{} is connected as {}{models}.", view.title, view.agent?);
                Finding::ok("clients", message)
            }
            ClientState::Stale => Finding::problem("clients", message, format!("Run {connect}.")),
            ClientState::Foreign => {
                Finding::warning("clients", message, format!("{connect} replaces it."))
            }
            ClientState::Unreadable => {
                Finding::warning("clients", message, format!("Edit {}.", view.file))
            }
        })
    };
    Clients::new(options).views(agents, url).into_iter().filter_map(judge).collect()
}

/// Our own commands ignore a proxy. curl and the model SDKs would send it their calls, and their tokens.
fn proxy_variables() -> Option<Finding> {
    let set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let proxy = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].into_iter().find(set)?;
    let exempt = ["no_proxy", "NO_PROXY"].map(|name| std::env::var(name).unwrap_or_default());
    let is_exempt = exempt.iter().any(|list| list.contains("127.0.0.1") || list.trim() == "*");
    (!is_exempt).then(|| {
        Finding::warning(
            "proxy",
            format!("{proxy} is set, so other programs may send their calls for 127.0.0.1 there."),
            "Add 127.0.0.1 and localhost to NO_PROXY.",
        )
    })
}
