//! The user's own folders, in which other programs keep their settings.

use std::path::PathBuf;

/// Nothing else in the runtime asks the OS for them, so a test or a demo can keep out of the real ones.
#[derive(Clone, Debug)]
pub struct UserFolders {
    pub home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub config: PathBuf,
    /// `~/.local/share`, `~/Library/Application Support` or `%LOCALAPPDATA%`.
    pub local: PathBuf,
    pub downloads: PathBuf,
    /// `CLAUDE_CONFIG_DIR`.
    pub claude: Option<PathBuf>,
    /// `CODEX_HOME`.
    pub codex: Option<PathBuf>,
    /// `GEMINI_CLI_HOME`, which stands in for the home and so holds `.gemini`.
    pub gemini: Option<PathBuf>,
    /// `XDG_CONFIG_HOME`, which some programs follow on every OS.
    pub xdg_config: Option<PathBuf>,
    /// `SHELL`, whose start-up files say where the user's programs are.
    pub shell: Option<PathBuf>,
}

impl UserFolders {
    /// Those under `SIGIL_USER_HOME`, or else the OS's. `None` for a user who has none.
    pub fn locate() -> Option<Self> {
        let shell = folder_in("SHELL").filter(|_| cfg!(unix));
        if let Some(home) = folder_in("SIGIL_USER_HOME") {
            return Some(Self { shell, ..Self::under(home) });
        }
        let base = directories::BaseDirs::new()?;
        let usual = Self::under(base.home_dir());
        let downloads = directories::UserDirs::new().and_then(|it| Some(it.download_dir()?.into()));
        Some(Self {
            config: base.config_dir().into(),
            local: base.data_local_dir().into(),
            downloads: downloads.unwrap_or(usual.downloads),
            claude: folder_in("CLAUDE_CONFIG_DIR"),
            codex: folder_in("CODEX_HOME"),
            gemini: folder_in("GEMINI_CLI_HOME"),
            xdg_config: folder_in("XDG_CONFIG_HOME"),
            shell,
            home: usual.home,
        })
    }

    /// Laid out as this OS would lay them out, whatever the environment says.
    pub fn under(home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        let (config, local) = if cfg!(target_os = "macos") {
            ("Library/Application Support", "Library/Application Support")
        } else if cfg!(windows) {
            (r"AppData\Roaming", r"AppData\Local")
        } else {
            (".config", ".local/share")
        };
        Self {
            config: home.join(config),
            local: home.join(local),
            downloads: home.join("Downloads"),
            claude: None,
            codex: None,
            gemini: None,
            xdg_config: None,
            shell: None,
            home,
        }
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}
