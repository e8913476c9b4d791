//! What each release wrote, in `tests/fixtures/releases`, must open whole in every later one.
//!
//! Beside a home and an export of it lie the answers that its own release gave. An answer may gain
//! fields, and must keep those that it had. `user` is what `~` stood for, with the granted folders.
//! The registry, the model server and the MCP server's program are gone, so all comes from what is stored.

mod first;
mod rows;

use std::path::PathBuf;

use futures_util::StreamExt;
use serde::Deserialize;
use sigil_core::Timestamp;
use sigil_runtime::wire::Event;
use sigil_runtime::{App, Home, ManualClock, Options, UserFolders};
use tempfile::TempDir;

use super::*;

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/releases");
/// What only Cloudflare could be asked about. Losing it would orphan the owner's Workers and their data.
const ON_CLOUDFLARE: &str = "SELECT value FROM meta WHERE key = 'cloudflare_identity'
    UNION SELECT name FROM cloudflare_scripts UNION SELECT namespace_id FROM cloudflare_stores
    UNION SELECT key_hash FROM publications ORDER BY 1";

#[derive(Deserialize)]
struct Record {
    written_at: i64,
    passphrase: String,
    answers: Vec<Answer>,
    on_cloudflare: Vec<String>,
}

#[derive(Deserialize)]
struct Answer {
    /// The owner's when there is none.
    token: Option<String>,
    path: String,
    status: u16,
    /// Its JSON or else its text, with `ORIGIN` for the app's own address.
    body: Value,
}

struct Release {
    folder: PathBuf,
    record: Record,
    /// Outside the home, since no folder in that can be granted.
    user: TempDir,
}

impl Release {
    fn all() -> Vec<Self> {
        let names = names_in(Path::new(RELEASES));
        assert!(!names.is_empty());
        names.iter().map(|name| Self::read(name)).collect()
    }

    fn read(version: &str) -> Self {
        let (folder, user) = (Path::new(RELEASES).join(version), tempfile::tempdir().unwrap());
        let record = fs::read(folder.join("answers.json")).unwrap();
        if folder.join("user").exists() {
            copy(&folder.join("user"), user.path());
        }
        Self { record: serde_json::from_slice(&record).unwrap(), folder, user }
    }

    fn copy_home(&self) -> TempDir {
        let home = tempfile::tempdir().unwrap();
        copy(&self.folder.join("home"), home.path());
        home
    }

    /// At the time of its writing, so that neither the trash nor the usage has run out.
    async fn open(&self, home: TempDir) -> World {
        let clock = ManualClock::starting_at(Timestamp(self.record.written_at));
        let mut options = Options::new(Home::at(home.path()), SIGIL.into());
        (options.clock, options.use_keychain) = (clock.clock(), false);
        options.user = UserFolders::under(self.user.path());
        options.local_addresses.clear();
        let app = App::start(options).await.unwrap();
        let token = Home::at(home.path()).owner_token().unwrap().unwrap();
        World { owner: Caller::new(&app.url().unwrap(), &token), app, clock, home }
    }

    async fn compare(&self, world: &World) {
        let (url, database) = (world.app.url().unwrap(), world.home.path().join("sigil.db"));
        assert_eq!(ask_database(&database, ON_CLOUDFLARE).await, self.record.on_cloudflare);
        rows::assert_kept(&self.copy_home().path().join("sigil.db"), &database).await;
        for Answer { token, path, status, body } in &self.record.answers {
            let caller = Caller::new(&url, token.as_ref().unwrap_or(&world.owner.token));
            let reply = caller.get(path).await;
            let place = format!("{} {path}", self.folder.display());
            assert_eq!(reply.status, *status, "{place}: {}", reply.text);
            let text = reply.text.replace(&url, "ORIGIN");
            let now = serde_json::from_str(&text).unwrap_or_else(|_| json!(text));
            assert_kept(body, &now, &place);
        }
    }
}

fn assert_kept(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(fields), Value::Object(_)) => {
            for (name, field) in fields {
                assert_kept(field, &now[name], &format!("{place} .{name}"));
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_kept(then, now, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for name in names_in(from) {
        match (from.join(&name), to.join(name)) {
            (from, to) if from.is_dir() => copy(&from, &to),
            (from, to) => _ = fs::copy(from, to).unwrap(),
        }
    }
}

#[test]
fn this_version_has_its_fixture() {
    let folder = Path::new(RELEASES).join(env!("CARGO_PKG_VERSION"));
    assert!(folder.exists(), "run scripts/reliability fixture, which writes {}", folder.display());
}

#[tokio::test]
async fn the_home_of_every_release_opens_whole() {
    for release in Release::all() {
        let world = release.open(release.copy_home()).await;
        release.compare(&world).await;
        assert!(world.owner.get("/_api/data").await.expect(200)["last_export"].is_object());

        world.owner.define("new", "return 1").await;
        assert_eq!(alert(&world.owner, "database_damaged").await, None);
        let read = |folder: &Path, name| fs::read(folder.join(name)).unwrap();
        for name in ["owner.token", "secrets.key", "sharing.key", "config.yaml"] {
            let then = read(&release.folder.join("home"), name);
            assert_eq!(read(world.home.path(), name), then, "{name}");
        }
    }
}

/// The first start tidies and saves what it has read, which could lose what it still had in memory.
#[tokio::test]
async fn the_home_of_every_release_is_still_whole_at_the_second_start() {
    for release in Release::all() {
        let first = release.open(release.copy_home()).await;
        first.app.shutdown().await;
        release.compare(&release.open(first.home).await).await;
    }
}

#[tokio::test]
async fn the_export_of_every_release_imports_whole() {
    for release in Release::all() {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("config.yaml"), config_text("listen: 127.0.0.1:0")).unwrap();
        let world = release.open(home).await;
        let mut events = Box::pin(world.app.events().skip(1));
        let file = release.folder.join("export.tar.age");
        let request = json!({ "file": file, "passphrase": release.record.passphrase });
        // As the window does, since an MCP server's command cannot come in over the port.
        let answer = world.in_process(Method::POST, "/_api/data/import", request).await;
        assert!(answer.get("error").is_none(), "{answer}");
        soon("the restart", async { while events.next().await.unwrap() != Event::Sync {} }).await;
        release.compare(&world).await;
    }
}
