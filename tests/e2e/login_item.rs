//! Starting at login. Each test gives the app a `HOME` of its own, which is all it takes on Linux.
#![cfg(target_os = "linux")]

use std::path::PathBuf;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::support::*;

const ROUTE: &str = "/_api/login-item";

/// A user's folder, with `sigil` and a stand-in for the desktop app installed in it.
struct User(TempDir);

impl User {
    fn new() -> Self {
        // Beside the build, so that the program can be linked and need not be copied.
        let user = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        std::fs::create_dir(user.path("my apps")).unwrap();
        std::fs::hard_link(SIGIL, user.path("my apps/sigil")).unwrap();
        std::fs::write(user.path("my apps/sigil-console"), "").unwrap();
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    async fn serve(&self, home: Option<&str>) -> Server {
        let mut process = Command::new(self.path("my apps/sigil"))
            .args(["serve", "--listen", "127.0.0.1:0"])
            .env_clear()
            .env("HOME", self.path(""))
            .env("SIGIL_SECRET_STORE", "file")
            .envs(home.map(|home| ("SIGIL_HOME", self.path(home))))
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).await.unwrap();
        let token = self.path(home.unwrap_or(".local/share/sigil-console")).join("owner.token");
        let url = line.trim().strip_prefix("listening on ").unwrap();
        Server { owner: Caller::new(url, &std::fs::read_to_string(token).unwrap()), process }
    }

    /// What its desktop would run at login, the shortest first.
    fn commands(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(".config/autostart")).into_iter().flatten();
        let texts = entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
        let folder = self.0.path().canonicalize().unwrap().display().to_string();
        let exec = |text: String| {
            text.lines().find_map(|line| line.strip_prefix("Exec=")).unwrap().replace(&folder, "~")
        };
        let mut commands: Vec<_> = texts.map(exec).collect();
        commands.sort_by_key(String::len);
        commands
    }
}

async fn set(server: &Server, enabled: bool) -> Reply {
    server.owner.send(Method::PUT, ROUTE, json!({ "enabled": enabled })).await
}

#[tokio::test]
async fn each_home_has_an_entry_of_its_own_that_starts_the_app_hidden() {
    let user = User::new();
    let (usual, other) = (user.serve(None).await, user.serve(Some(r#"50% "$off"\x"#)).await);
    assert_eq!(usual.owner.get(ROUTE).await.json, json!({ "enabled": false, "available": true }));

    assert_eq!(set(&usual, true).await.expect(200)["enabled"], true);
    assert_eq!(other.owner.get(ROUTE).await.json["enabled"], false);
    set(&other, true).await.expect(200);
    let plain = r#""~/my apps/sigil-console" --hidden"#;
    let quoted = format!(r#"{plain} --home "~/50%% \\"\\$off\\"\\\\x""#);
    assert_eq!(user.commands(), [plain, &quoted]);

    for _ in 0..2 {
        assert_eq!(set(&other, false).await.expect(200)["enabled"], false);
    }
    assert_eq!(user.commands(), [plain]);

    std::fs::remove_file(user.path(".config/autostart/sigil-console.desktop")).unwrap();
    assert_eq!(usual.owner.get(ROUTE).await.json["enabled"], false);
}

#[tokio::test]
async fn without_the_desktop_app_it_can_be_turned_off_but_not_on() {
    let user = User::new();
    let server = user.serve(None).await;
    set(&server, true).await.expect(200);
    std::fs::remove_file(user.path("my apps/sigil-console")).unwrap();

    let view = set(&server, false).await.expect(200);
    assert_eq!((&view["enabled"], &view["available"]), (&json!(false), &json!(false)));
    assert!(set(&server, true).await.refused(400, "unsupported").contains("sigil serve"));
    assert!(user.commands().is_empty());
}

#[tokio::test]
async fn an_entry_that_cannot_be_written_is_an_error() {
    let user = User::new();
    std::fs::write(user.path(".config"), "").unwrap();
    let server = user.serve(None).await;
    set(&server, true).await.refused(503, "storage_failed");
    assert_eq!(server.owner.get(ROUTE).await.json["enabled"], false);
}
