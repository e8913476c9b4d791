use std::time::Duration;

use serde_json::{Value, json};
use sigil_core::Timestamp;
use sigil_runtime::{App, Home, ManualClock, Options, UserFolders};
use tempfile::TempDir;

use super::{Caller, Method, SIGIL, USER, config_text, eventually};

/// 2027-01-15T08:00:00Z, a Friday.
pub const DAWN: Timestamp = Timestamp(1_800_000_000_000);

/// The app in this process, in a temporary home, on a clock that stands still until it is moved.
pub struct World {
    pub app: App,
    pub clock: ManualClock,
    pub owner: Caller,
    pub home: TempDir,
}

impl World {
    pub async fn start(settings: &str) -> Self {
        Self::with_file(&config_text(&format!("listen: 127.0.0.1:0\n{settings}"))).await
    }

    pub async fn with_file(text: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.yaml"), text).unwrap();
        Self::open(home, ManualClock::starting_at(DAWN)).await
    }

    pub async fn open(home: TempDir, clock: ManualClock) -> Self {
        let mut options = Options::new(Home::at(home.path()), SIGIL.into());
        options.clock = clock.clock();
        options.use_keychain = false;
        options.user = UserFolders::under(home.path().join(USER));
        options.local_addresses.clear();
        let app = App::start(options).await.unwrap();
        let token = Home::at(home.path()).owner_token().unwrap().unwrap();
        Self { owner: Caller::new(&app.url().unwrap_or_default(), &token), app, clock, home }
    }

    pub async fn restart(self) -> Self {
        self.app.shutdown().await;
        Self::open(self.home, self.clock).await
    }

    /// As after a SIGKILL at this moment: another app, on a copy of the database's files as they are.
    pub async fn after_a_crash(&self) -> Self {
        let home = tempfile::tempdir().unwrap();
        for name in ["config.yaml", "sigil.db", "sigil.db-wal"] {
            std::fs::copy(self.home.path().join(name), home.path().join(name)).unwrap();
        }
        Self::open(home, ManualClock::starting_at(self.clock.clock().wall())).await
    }

    /// Whether any of the database's files has this text in it.
    pub fn has_on_disk(&self, text: &str) -> bool {
        let read = |name| std::fs::read(self.home.path().join(name)).unwrap_or_default();
        ["sigil.db", "sigil.db-wal"]
            .map(read)
            .iter()
            .any(|it| String::from_utf8_lossy(it).contains(text))
    }

    pub async fn agent(&self, name: &str) -> Caller {
        self.owner.add_agent(name).await
    }

    pub fn pass(&self, span: Duration) {
        self.clock.advance(span);
    }

    pub async fn set(&self, key: &str, value: Value) {
        self.owner
            .send(Method::PATCH, "/_api/config", json!({ "set": { key: value } }))
            .await
            .expect(200);
    }

    /// The window's way in, which needs no port.
    pub async fn in_process(&self, method: Method, path: &str, body: Value) -> Value {
        let request =
            axum::http::Request::builder().method(method).uri(path).body(body.to_string().into());
        let body = self.app.as_owner(request.unwrap()).await.into_body();
        serde_json::from_slice(&axum::body::to_bytes(body, usize::MAX).await.unwrap()).unwrap()
    }

    /// Page-ins or evictions as `name cause`, oldest first.
    pub async fn paging(&self, kind: &str) -> Vec<String> {
        let records =
            self.owner.get(&format!("/_api/paging?kind={kind}&limit=2000")).await.expect(200);
        let describe = |record: &Value| {
            let name = record["capability"].as_str().unwrap().rsplit("--").next().unwrap();
            format!("{name} {}", record["cause"].as_str().unwrap())
        };
        records["items"].as_array().unwrap().iter().rev().map(describe).collect()
    }

    pub async fn until_queued(&self, calls: u64) {
        eventually("calls queue", async || {
            self.owner.get("/_api/slots").await.json["queued"] == calls
        })
        .await;
    }

    /// Until no call holds a slot, and no slot is between two residents.
    pub async fn until_idle(&self) {
        eventually("the slots are idle", async || {
            let slots = self.owner.get("/_api/slots").await.json;
            slots["items"]
                .as_array()
                .unwrap()
                .iter()
                .all(|slot| slot["in_flight"] == 0 && slot["state"] == "resident")
        })
        .await;
    }
}
