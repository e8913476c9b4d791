//! Starts the app for a bridge that finds it down. The app outlives the bridge.

use std::env::consts::EXE_SUFFIX;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;
use sigil_runtime::Home;
use tokio::sync::Mutex;

use super::detach::{self, Detached};
use super::environment::Environment;

/// Between two starts. It doubles each time.
const FIRST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(4);

pub(super) struct Launcher {
    home: Home,
    /// Asked for at once: after an update has replaced it, Linux gives a path that does not exist.
    sigil: io::Result<PathBuf>,
    attempt: Mutex<Attempt>,
}

#[derive(Default)]
struct Attempt {
    process: Option<Detached>,
    /// The window's program has ended once, so `sigil serve` is used.
    is_window_spent: bool,
    is_window: bool,
    /// The last process ended because another has the home.
    is_home_taken: bool,
    rest: Duration,
    not_before: Option<Instant>,
}

impl Launcher {
    pub fn new(home: Home) -> Self {
        Self { home, sigil: std::env::current_exe(), attempt: Mutex::default() }
    }

    /// Does nothing while the process that it started last is alive, or soon after. An error is a
    /// sentence for a model.
    pub async fn launch(&self) -> Result<(), String> {
        let mut attempt = self.attempt.lock().await;
        if attempt.process.as_ref().is_some_and(Detached::is_alive) {
            return Ok(());
        }
        if let Some(ended) = attempt.process.take() {
            let (has_failed, printed) = ended.outcome().await;
            // `sigil --json serve` prints its error.
            let report: Value = serde_json::from_slice(&printed).unwrap_or_default();
            attempt.is_window_spent |= attempt.is_window && has_failed;
            // Whoever has the home may be starting or quitting, so another try can settle it.
            attempt.is_home_taken = report["code"] == "already_running";
            if let Some(why) = report["error"].as_str().filter(|_| !attempt.is_home_taken) {
                return Err(format!("Sigil Console cannot start. Tell the user: {why}"));
            }
        }
        if attempt.not_before.is_some_and(|time| Instant::now() < time) {
            return Ok(());
        }
        attempt.rest = (attempt.rest * 2).clamp(FIRST_REST, LONGEST_REST);
        attempt.not_before = Some(Instant::now() + attempt.rest);
        self.spawn(&mut attempt).map_err(|error| {
            format!("Sigil Console could not be started: {error}. Ask the user to open it.")
        })
    }

    /// The app has answered, so what went wrong before says nothing of the next time.
    pub async fn settle(&self) {
        let mut attempt = self.attempt.lock().await;
        attempt.process.take_if(|process| !process.is_alive());
        attempt.is_home_taken = false;
        attempt.rest = Duration::ZERO;
        attempt.not_before = None;
    }

    pub async fn is_home_taken(&self) -> bool {
        self.attempt.lock().await.is_home_taken
    }

    fn spawn(&self, attempt: &mut Attempt) -> io::Result<()> {
        let sigil = self.sigil.as_deref().map_err(|error| io::Error::other(error.to_string()))?;
        let window = sigil.with_file_name(format!("sigil-console{EXE_SUFFIX}"));
        let environment = Environment::for_app(&self.home);
        attempt.is_window =
            !attempt.is_window_spent && environment.has_desktop() && window.is_file();
        let (program, arguments, output): (&Path, &[&str], _) = if attempt.is_window {
            (&window, &["--hidden"], Stdio::null())
        } else {
            (sigil, &["--json", "serve"], Stdio::piped())
        };
        attempt.process =
            Some(detach::spawn(program, arguments, output, &self.home, &environment)?);
        Ok(())
    }
}
