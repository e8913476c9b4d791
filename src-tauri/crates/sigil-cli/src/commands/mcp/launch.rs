//! Starts the app for a bridge that finds it down. The app outlives the bridge.

use std::env::consts::EXE_SUFFIX;
use std::io;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use sigil_runtime::Home;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

pub(super) struct Launcher {
    home: Home,
    attempt: Mutex<Attempt>,
}

#[derive(Default)]
struct Attempt {
    process: Option<Child>,
    /// The window's program has ended once, so `sigil serve` is used.
    is_window_spent: bool,
    is_window: bool,
}

impl Launcher {
    pub fn new(home: Home) -> Self {
        Self { home, attempt: Mutex::default() }
    }

    /// Does nothing while the process that it started last is alive. An error is a sentence for a model.
    pub async fn launch(&self) -> Result<(), String> {
        let mut attempt = self.attempt.lock().await;
        if attempt.process.as_mut().is_some_and(|it| matches!(it.try_wait(), Ok(None))) {
            return Ok(());
        }
        if let Some(ended) = attempt.process.take() {
            let (has_failed, report) = farewell(ended).await;
            attempt.is_window_spent |= attempt.is_window && has_failed;
            // Whoever has the home is starting or quitting, so another try will settle it.
            if let Some(why) =
                report["error"].as_str().filter(|_| report["code"] != "already_running")
            {
                return Err(format!("Sigil Console cannot start. Tell the user: {why}"));
            }
        }
        self.spawn(&mut attempt).map_err(|error| {
            format!("Sigil Console could not be started: {error}. Ask the user to open it.")
        })
    }

    fn spawn(&self, attempt: &mut Attempt) -> io::Result<()> {
        let sigil = std::env::current_exe()?;
        let window = sigil.with_file_name(format!("sigil-console{EXE_SUFFIX}"));
        attempt.is_window = !attempt.is_window_spent && has_desktop() && window.is_file();
        let (program, arguments, output): (&Path, &[&str], _) = if attempt.is_window {
            (&window, &["--hidden"], Stdio::null())
        } else {
            (&sigil, &["--json", "serve"], Stdio::piped())
        };
        let mut command = Command::new(program);
        // In the client's folder, it would keep a project's disk from being ejected.
        command.args(arguments).current_dir(self.home.path()).env("SIGIL_HOME", self.home.path());
        command.stdin(Stdio::null()).stdout(output).stderr(Stdio::null());
        // Clients end the bridge's whole process group.
        sigil_sandbox::detach(&mut command);
        attempt.process = Some(command.spawn()?);
        Ok(())
    }
}

/// Whether it failed, and the error that `sigil --json serve` printed.
async fn farewell(ended: Child) -> (bool, Value) {
    let Ok(output) = ended.wait_with_output().await else { return (true, Value::Null) };
    (!output.status.success(), serde_json::from_slice(&output.stdout).unwrap_or_default())
}

fn has_desktop() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
