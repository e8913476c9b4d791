//! The few variables that a server gets, and where its program is.
//!
//! An app that is started from the desktop lacks the `PATH` that the owner's shell builds, and with
//! it `npx` and `uvx`. So the login shell is asked.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use sigil_base::config::ServerConfig;
use sigil_base::paths::expand;
use sigil_base::user::UserFolders;
use tokio::io::AsyncReadExt;
use tokio::sync::Mutex;

/// None of these can hold a key.
const INHERITED: &str = "DISPLAY HOME LANG LC_ALL LC_CTYPE LOGNAME SHELL TERM TMPDIR TZ USER WAYLAND_DISPLAY \
    XAUTHORITY XDG_RUNTIME_DIR APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE \
    PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";
const SHELL_PATIENCE: Duration = Duration::from_secs(10);
const SHELL_BYTES: u64 = 1 << 20;
/// Sets the variables apart from what the shell's start-up files print.
const MARK: &str = "--sigil-environment--";

type Variables = BTreeMap<OsString, OsString>;

pub struct Environment {
    /// Runs as the login shell's keeper.
    sigil_program: PathBuf,
    user: UserFolders,
    /// The login shell's variables, once they have been asked for.
    login: Mutex<Option<HashMap<String, String>>>,
}

impl Environment {
    pub fn new(sigil_program: &Path, user: &UserFolders) -> Self {
        Self { sigil_program: sigil_program.into(), user: user.clone(), login: Mutex::default() }
    }

    /// Whether the server's program would be found. A key in its name or its `PATH` is not looked up.
    pub async fn has_program(&self, server: &ServerConfig) -> bool {
        let Some(name) = server.command.first() else { return true };
        let path = server.env.get("PATH");
        if path.into_iter().chain([name]).any(|it| it.references().next().is_some()) {
            return true;
        }
        let own = path.map(|it| ("PATH".into(), it.0.clone().into())).into_iter().collect();
        let name = expand(Path::new(&name.0), &self.user.home);
        self.for_program(name.as_os_str(), &self.folder_of(server), own).await.is_some()
    }

    /// Where the server runs.
    pub(crate) fn folder_of(&self, server: &ServerConfig) -> PathBuf {
        self.user
            .home
            .join(expand(server.cwd.as_deref().unwrap_or(Path::new("~")), &self.user.home))
    }

    /// The app's own, or else the login shell's.
    pub async fn variable(&self, name: &str) -> Option<String> {
        if let Ok(value) = std::env::var(name) {
            return Some(value);
        }
        self.ask(|login| login.get(name).cloned()).await
    }

    /// The program's full path, and all its variables, of which `own` are those of its settings.
    pub async fn for_program(
        &self,
        name: &OsStr,
        folder: &Path,
        own: Variables,
    ) -> Option<(PathBuf, Variables)> {
        self.ask(|login| {
            let inherited = INHERITED
                .split(' ')
                .filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
            let mut variables: Variables = inherited.collect();
            let paths = [login.get("PATH").map(OsString::from), std::env::var_os("PATH")];
            let path = std::env::join_paths(paths.iter().flatten().flat_map(std::env::split_paths))
                .ok()?;
            variables.extend([("PATH".into(), path)].into_iter().chain(own.clone()));
            let program = which::which_in(name, variables.get(OsStr::new("PATH")), folder).ok()?;
            Some((program, variables))
        })
        .await
    }

    /// With no answer from what is known, it asks the shell again: the owner may have installed something.
    async fn ask<T>(&self, question: impl Fn(&HashMap<String, String>) -> Option<T>) -> Option<T> {
        let mut known = self.login.lock().await;
        if let Some(answer) = known.as_ref().and_then(&question) {
            return Some(answer);
        }
        question(known.insert(login_variables(self).await.unwrap_or_default()))
    }
}

async fn login_variables(environment: &Environment) -> Option<HashMap<String, String>> {
    let mut shell = super::kept(&environment.sigil_program, environment.user.shell.clone()?.into());
    shell
        .args(["-l", "-i", "-c", &format!("echo {MARK}; /usr/bin/env; echo {MARK}")])
        .stderr(Stdio::null());
    let mut shell = shell.spawn().ok()?;
    let mut printed = Vec::new();
    let mut output = shell.stdout.take()?.take(SHELL_BYTES);
    let _ = tokio::time::timeout(SHELL_PATIENCE, output.read_to_end(&mut printed)).await;
    let printed = String::from_utf8_lossy(&printed);
    let lines = printed.split(MARK).nth(1)?.lines().filter_map(|line| line.split_once('='));
    Some(lines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}
