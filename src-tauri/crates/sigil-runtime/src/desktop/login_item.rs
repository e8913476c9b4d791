//! Starts the desktop app, hidden, when the owner logs in.
//!
//! The OS's own entry is the only record, so what the owner does to it elsewhere is never
//! contradicted. Each home has an entry of its own.

#[cfg(any(target_os = "macos", test))]
mod launch_agent;

use std::path::{Path, PathBuf};

use auto_launch::{AutoLaunch, AutoLaunchBuilder, WindowsEnableMode};
use sha2::{Digest, Sha256};
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::wire::LoginItemView;
use sigil_base::home::Home;
use sigil_base::user::UserFolders;

const WINDOW: &str = "sigil-console";

/// It needs no running app. Every method touches the disk or the Windows registry.
#[derive(Clone, Debug)]
pub struct LoginItem {
    /// `None` for the usual home, which the app finds unaided.
    other_home: Option<PathBuf>,
    window: PathBuf,
}

impl LoginItem {
    /// The desktop app lies beside `sigil_program`, if it is installed.
    pub fn new(home: &Home, sigil_program: &Path) -> Self {
        // A login need not have the shell's XDG_DATA_HOME, so a home that it has moved is named.
        let plain = std::env::home_dir().map(|user| UserFolders::under(user).local);
        let is_usual = plain.as_deref() == home.path().parent()
            && Home::usual().is_some_and(|usual| usual.path() == home.path());
        let sigil = sigil_program.canonicalize().unwrap_or_else(|_| sigil_program.to_owned());
        Self {
            other_home: (!is_usual).then(|| home.path().components().collect()),
            window: sigil.with_file_name(format!("{WINDOW}{}", std::env::consts::EXE_SUFFIX)),
        }
    }

    /// What the OS lists it as.
    pub fn name(&self) -> String {
        let Some(home) = &self.other_home else { return WINDOW.to_owned() };
        let hash = Sha256::digest(home.as_os_str().as_encoded_bytes());
        format!("{WINDOW}-{}", hex::encode(&hash[..4]))
    }

    pub fn is_enabled(&self) -> bool {
        self.entry(&[]).and_then(|entry| entry.is_enabled()).unwrap_or(false)
    }

    pub fn view(&self) -> LoginItemView {
        let problem = self.command().err();
        LoginItemView { enabled: self.is_enabled(), available: problem.is_none(), problem }
    }

    pub fn enable(&self) -> Result<(), ApiError> {
        let command = self.command().map_err(|problem| ErrorCode::Unsupported.says(problem))?;
        #[cfg(target_os = "macos")]
        let added = launch_agent::add(&self.name(), &command).map_err(auto_launch::Error::from);
        #[cfg(not(target_os = "macos"))]
        let added = self.entry(&command).and_then(|entry| entry.enable());
        added.map_err(|error| failed("added", &error))
    }

    /// Works whether or not there is an entry, and after the desktop app has been deleted.
    pub fn disable(&self) -> Result<(), ApiError> {
        self.entry(&[]).and_then(|entry| entry.disable()).map_err(|error| failed("removed", &error))
    }

    /// The words that the entry runs, or why there can be none.
    fn command(&self) -> Result<Vec<String>, String> {
        if !self.window.is_file() {
            return Err(format!(
                "Starting at login needs the desktop app, and {} is not there. Install it, or have \
                 your service manager run `sigil serve`.",
                self.window.display()
            ));
        }
        let mut words = vec![word(&self.window)?, "--hidden".to_owned()];
        if let Some(home) = &self.other_home {
            words.extend(["--home".to_owned(), word(home)?]);
        }
        Ok(words)
    }

    fn entry(&self, command: &[String]) -> auto_launch::Result<AutoLaunch> {
        AutoLaunchBuilder::new()
            .set_app_name(&self.name())
            .set_app_path(command.first().map_or("", String::as_str))
            .set_args(command.get(1..).unwrap_or_default())
            .set_windows_enable_mode(WindowsEnableMode::CurrentUser)
            .build()
    }
}

/// auto-launch writes each word as it is given: into a command line, or the `Exec` of a desktop entry.
fn word(path: &Path) -> Result<String, String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
        format!(
            "A login item cannot name the path {path:?}. Move it to one of ordinary characters."
        )
    })?;
    Ok(if cfg!(target_os = "macos") {
        text.to_owned()
    } else if cfg!(windows) {
        format!("\"{}\"", text.trim_start_matches(r"\\?\").trim_end_matches('\\'))
    } else {
        // The file's own escapes are undone before the quoting is, so each backslash is doubled.
        let escapes =
            [("\\", r"\\\\"), ("\"", r#"\\""#), ("`", r"\\`"), ("$", r"\\$"), ("%", "%%")];
        let escaped =
            escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        format!("\"{escaped}\"")
    })
}

fn failed(done: &str, error: &auto_launch::Error) -> ApiError {
    ErrorCode::StorageFailed.says(format!(
        "The login item could not be {done}: {error}. Check that you may change your start-up \
         programs."
    ))
}
