//! SIGKILL at seeded moments, while several writers are at work.
//!
//! Each writer counts upwards. After a kill its value must be the last that was acknowledged, or the
//! one that was under way.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::*;

const SETTINGS: &str = "local: { slots: 3 }\nscheduler: { save_every: 100ms }\n\
                        prewarm: { count: 0 } # mine\ninference: { queue_limit: 100 }";
const STORE: &str = "if (input.n) await env.S.put('n', `${input.n}`.padEnd(input.n % 7 * 9000));
                     return Number(await env.S.get('n'))";

#[derive(Clone, Copy, Debug)]
enum Writer {
    Deploy(&'static str),
    Kv,
    Config,
}

const WRITERS: [Writer; 5] =
    [Writer::Deploy("a"), Writer::Deploy("b"), Writer::Deploy("c"), Writer::Kv, Writer::Config];

impl Writer {
    /// False once the server is dead.
    async fn write(self, owner: &Caller, n: u64) -> bool {
        let request = match self {
            Self::Deploy(name) => {
                let execute = format!("return {n} // {}", "x".repeat(n as usize % 5 * 9000));
                let deploy = json!({ "name": name, "execute": execute });
                owner.request(Method::POST, "/_api/deploy").json(&deploy)
            }
            Self::Kv => owner.request(Method::POST, "/run/store").json(&json!({ "n": n })),
            Self::Config => {
                let edit = json!({ "set": { "inference.queue_limit": 100 + n } });
                owner.request(Method::PATCH, "/_api/config").json(&edit)
            }
        };
        let Ok(response) = request.send().await else { return false };
        assert!(response.status().is_success(), "{self:?}: {:?}", response.text().await);
        true
    }

    async fn read(self, owner: &Caller) -> u64 {
        let value = match self {
            Self::Deploy(name) => owner.call(name).await.expect(200),
            Self::Kv => owner.call("store").await.expect(200),
            Self::Config => {
                let config = owner.get("/_api/config").await.expect(200);
                let limit = config["effective"]["inference"]["queue_limit"].as_u64().unwrap();
                let whole =
                    config_text(&SETTINGS.replace("limit: 100", &format!("limit: {limit}")));
                assert_eq!(config["text"], whole);
                json!(limit - 100)
            }
        };
        value.as_u64().unwrap()
    }
}

/// Returns what each writer had had acknowledged when the server died.
async fn write_until_killed(server: Server, from: [u64; 5], wait: u64) -> Vec<u64> {
    let (busy, mut all_busy) = mpsc::channel::<()>(1);
    let mut writers = JoinSet::new();
    for (index, writer) in WRITERS.into_iter().enumerate() {
        let (owner, mut busy, mut n) = (server.owner.clone(), Some(busy.clone()), from[index]);
        writers.spawn(async move {
            while writer.write(&owner, n + 1).await {
                n += 1;
                drop(busy.take());
            }
            (index, n)
        });
    }
    let owner = server.owner.clone();
    let evicting = tokio::spawn(async move {
        let evict = || owner.request(Method::POST, "/_api/evict");
        while evict().json(&json!({ "capability": "store" })).send().await.is_ok() {}
    });
    drop(busy);
    soon("every writer has written", all_busy.recv()).await;
    tokio::time::sleep(millis(wait)).await;
    let sandbox = server.owner.sandbox_pid().await;
    server.kill().await;
    evicting.await.unwrap();
    eventually("the sandbox dies", async || !is_alive(sandbox)).await;
    let mut acknowledged = writers.join_all().await;
    acknowledged.sort();
    acknowledged.into_iter().map(|(_, n)| n).collect()
}

async fn survive(kills: u32, seed: u64) {
    let (sigil, mut random) = (Program::new(SETTINGS), StdRng::seed_from_u64(seed));
    let (mut values, mut drafts, mut in_flight) = ([0; 5], 0, 0);
    let has_draft = || names_in(&sigil.path("")).iter().any(|name| name.starts_with('.'));
    let mut server = sigil.serve().await;
    let store = json!({ "name": "store", "bindings": ["KV:S"], "execute": STORE });
    server.owner.deploy(store).await.expect(201);

    for kill in 1..=kills {
        let acknowledged = write_until_killed(server, values, random.random_range(0..150)).await;
        drafts += u32::from(has_draft());
        // Every fourth start is killed too, while it recovers.
        if kill % 4 == 0 {
            let mut starting = sigil.spawn(SERVE);
            tokio::time::sleep(millis(random.random_range(0..80))).await;
            starting.kill().await.unwrap();
        }
        server = sigil.serve().await;
        assert!(!has_draft(), "kill {kill}: {:?}", names_in(&sigil.path("")));
        for (index, writer) in WRITERS.into_iter().enumerate() {
            let (found, last) = (writer.read(&server.owner).await, acknowledged[index]);
            assert!(found == last || found == last + 1, "kill {kill}: {writer:?} {found} {last}");
            (values[index], in_flight) = (found, in_flight + found - last);
        }
        let database = sigil.path("sigil.db");
        assert_eq!(ask_database(&database, "PRAGMA integrity_check").await, ["ok"]);
        assert!(ask_database(&database, "PRAGMA foreign_key_check").await.is_empty());
    }
    let evictions = &server.owner.get("/_health").await.json["eviction_count"];
    println!(
        "{kills} kills; {} writes, {in_flight} of them done but not acknowledged; {evictions} \
         evictions; {drafts} kills left a draft",
        values.iter().sum::<u64>()
    );
}

#[tokio::test]
async fn a_few_kills_lose_no_acknowledged_write() {
    survive(6, 1).await;
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn two_hundred_kills_lose_no_acknowledged_write() {
    survive(200, 2).await;
}

#[cfg(unix)]
#[tokio::test]
async fn the_drafts_that_a_kill_leaves_go_at_the_next_start_and_nothing_else_does() {
    let sigil = Program::new("");
    for folder in ["agents", "backups", "dotfiles"] {
        fs::create_dir(sigil.path(folder)).unwrap();
        sigil.write(&format!("{folder}/.sigil-draft1a2b3c"), "half");
    }
    sigil.write("dotfiles/.draft", "the owner's");
    fs::rename(sigil.path("config.yaml"), sigil.path("dotfiles/sigil.yaml")).unwrap();
    std::os::unix::fs::symlink("dotfiles/sigil.yaml", sigil.path("config.yaml")).unwrap();

    let _server = sigil.serve().await;
    assert_eq!(names_in(&sigil.path("dotfiles")), [".draft", "sigil.yaml"]);
    assert!(["agents", "backups"].iter().all(|folder| names_in(&sigil.path(folder)).is_empty()));
}
