//! What differs from one client to the next.

use std::path::{Path, PathBuf};

use sigil_api::wire::ClientKind;
use sigil_base::user::UserFolders;

use super::NAME;
use super::document::{ClientFile, Syntax};

const MSIX_CLAUDE: &str = r"Packages\Claude_pzs8sxrjxfjjc\LocalCache\Roaming\Claude";

/// Where a client keeps the servers that it offers in every project.
pub(super) struct SettingsLocation {
    pub file: ClientFile,
    /// The client's own, which need not hold that file.
    pub folder: PathBuf,
    /// The top-level key that holds the servers.
    pub servers: &'static str,
}

impl SettingsLocation {
    pub fn of(client: ClientKind, user: &UserFolders) -> Option<Self> {
        let within = |folder: PathBuf, name: &str, syntax, servers| Self {
            file: ClientFile { path: folder.join(name), syntax },
            folder,
            servers,
        };
        let usual = |folder, name| within(folder, name, Syntax::Json, "mcpServers");
        Some(match client {
            ClientKind::ClaudeCode => {
                let folder = user.claude.clone().unwrap_or_else(|| user.home.join(".claude"));
                // While the file of its early versions exists, it reads no other.
                let mut place = usual(folder, ".config.json");
                if !place.file.path.exists() {
                    let holder = user.claude.as_ref().unwrap_or(&user.home);
                    place.file.path = holder.join(".claude.json");
                }
                place
            }
            ClientKind::ClaudeDesktop => {
                // An MSIX install reads its own copy, even where the obvious folder exists too.
                let obvious = user.config.join("Claude");
                let folders =
                    [user.local.join(MSIX_CLAUDE), obvious.clone(), user.config.join("claude")];
                let folder = folders.into_iter().find(|it| it.is_dir()).unwrap_or(obvious);
                usual(folder, "claude_desktop_config.json")
            }
            ClientKind::Cursor => usual(user.home.join(".cursor"), "mcp.json"),
            ClientKind::Vscode => {
                within(user.config.join("Code").join("User"), "mcp.json", Syntax::Json, "servers")
            }
            ClientKind::Codex => {
                let folder = user.codex.clone().unwrap_or_else(|| user.home.join(".codex"));
                within(folder, "config.toml", Syntax::Toml, "mcp_servers")
            }
            ClientKind::Gemini => {
                usual(user.gemini.as_ref().unwrap_or(&user.home).join(".gemini"), "settings.json")
            }
            ClientKind::Opencode => {
                let config = user.xdg_config.clone().unwrap_or_else(|| user.home.join(".config"));
                let folder = config.join("opencode");
                let name = opencode_file(&folder);
                within(folder, name, Syntax::Json, "mcp")
            }
            ClientKind::Other => return None,
        })
    }

    /// The client has run on this machine.
    pub fn is_found(&self) -> bool {
        self.folder.is_dir() || self.file.path.exists()
    }

    pub fn entry_key(&self) -> String {
        format!("{}.{NAME}", self.servers)
    }
}

/// It merges both, and the one with comments wins. One that has our entry stays the one that we edit.
fn opencode_file(folder: &Path) -> &'static str {
    const NAMES: [&str; 2] = ["opencode.jsonc", "opencode.json"];
    let present = || NAMES.into_iter().filter(|name| folder.join(name).is_file());
    let has_entry = |name: &&str| {
        let text = std::fs::read_to_string(folder.join(name));
        text.is_ok_and(|text| text.contains(&format!("\"{NAME}\"")))
    };
    present().find(has_entry).or_else(|| present().next()).unwrap_or(NAMES[1])
}

/// The file that gets this client's entry.
pub fn settings_file(client: ClientKind, user: &UserFolders) -> Option<PathBuf> {
    SettingsLocation::of(client, user).map(|place| place.file.path)
}

pub(super) fn entry_type(client: ClientKind) -> Option<&'static str> {
    match client {
        ClientKind::ClaudeCode | ClientKind::Vscode => Some("stdio"),
        ClientKind::Opencode => Some("local"),
        _ => None,
    }
}

/// `None` if its settings can send its model calls to our port.
pub(crate) fn why_no_models(client: ClientKind) -> Option<&'static str> {
    match client {
        ClientKind::ClaudeCode | ClientKind::Codex | ClientKind::Gemini | ClientKind::Opencode => {
            None
        }
        ClientKind::ClaudeDesktop => {
            Some("Claude Desktop takes a gateway only in its own window, in third-party mode.")
        }
        ClientKind::Cursor => Some(
            "Cursor calls a custom base URL from its own servers, which do not reach this machine.",
        ),
        ClientKind::Vscode => {
            Some("VS Code takes a custom endpoint only in its model picker, not from a file.")
        }
        ClientKind::Other => Some("The settings of another client are not known here."),
    }
}

/// After connecting.
pub(crate) fn next_step(client: ClientKind) -> String {
    match client {
        ClientKind::ClaudeCode | ClientKind::Codex => {
            format!("Start a new {} session. `/mcp` there lists sigil.", client.title())
        }
        ClientKind::Gemini => {
            "Start a new Gemini CLI session, and trust the folder: in one that is \
                               not trusted it loads none of this. `/mcp` there lists sigil."
                .into()
        }
        ClientKind::Opencode => "Start opencode again. `opencode mcp list` lists sigil.".into(),
        ClientKind::ClaudeDesktop => {
            "Quit Claude Desktop from its menu or tray icon, and open it again.".into()
        }
        ClientKind::Cursor => "Restart Cursor. Its MCP settings then list sigil.".into(),
        ClientKind::Vscode => "Restart VS Code, and trust the server sigil when it asks.".into(),
        ClientKind::Other => "Add the entry to the client's MCP servers, and restart it.".into(),
    }
}
