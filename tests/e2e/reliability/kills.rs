//! SIGKILL at seeded moments, while several writers are at work.
//!
//! Each writer counts upwards. After a kill its value must be the last that was acknowledged, or the
//! one that was under way. The KV writers share commits, and also add to one count that they all update.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::*;

const SETTINGS: &str = "local: { slots: 3 }\nscheduler: { save_every: 100ms }\n\
                        prewarm: { count: 0 } # mine\ninference: { queue_limit: 100 }";
const STORE: &str =
    "if (input.n) await env.S.put(input.key, `${input.n}`.padEnd(input.n % 7 * 9000));
                     return Number(await env.S.get(input.key))";
const COUNT: &str =
    "const n = Number(await env.S.get('count')) + 1; await env.S.put('count', `${n}`); return n";
const KV_WRITERS: u8 = 16;
const COUNTERS: u64 = 4;

#[derive(Clone, Copy, Debug)]
enum Writer {
    Deploy(&'static str),
    Kv(u8),
    Config,
}

fn writers() -> impl Iterator<Item = Writer> {
    let deploys = ["a", "b", "c"].map(Writer::Deploy);
    deploys.into_iter().chain([Writer::Config]).chain((0..KV_WRITERS).map(Writer::Kv))
}

impl Writer {
    /// False once the server is dead.
    async fn write(self, owner: &Caller, n: u64) -> bool {
        let request = match self {
            Self::Deploy(name) => {
                let execute = format!("return {n} // {}", "x".repeat(n as usize % 5 * 9000));
                let deploy = json!({ "name": name, "execute": execute });
                owner.request(Method::POST, "/_api/deploy").json(&deploy)
            }
            Self::Kv(key) => owner
                .request(Method::POST, "/run/store")
                .json(&json!({ "key": format!("k{key}"), "n": n })),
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
            Self::Kv(key) => owner.call(&format!("store?key=k{key}")).await.expect(200),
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

/// Returns what each writer had had acknowledged when the server died, and the calls that had counted.
async fn write_until_killed(server: Server, from: &[u64], wait: u64) -> (Vec<u64>, u64) {
    let (busy, mut all_busy) = mpsc::channel::<()>(1);
    let (mut writing, mut counting) = (JoinSet::new(), JoinSet::new());
    for (index, writer) in writers().enumerate() {
        let (owner, mut busy, mut n) = (server.owner.clone(), Some(busy.clone()), from[index]);
        writing.spawn(async move {
            while writer.write(&owner, n + 1).await {
                n += 1;
                drop(busy.take());
            }
            (index, n)
        });
    }
    for _ in 0..COUNTERS {
        let (owner, mut busy, mut calls) = (server.owner.clone(), Some(busy.clone()), 0);
        counting.spawn(async move {
            while let Ok(response) = owner.request(Method::POST, "/run/count").send().await {
                assert!(response.status().is_success(), "{:?}", response.text().await);
                calls += 1;
                drop(busy.take());
            }
            calls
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
    let mut acknowledged = writing.join_all().await;
    acknowledged.sort();
    let counted = counting.join_all().await.into_iter().sum();
    (acknowledged.into_iter().map(|(_, n)| n).collect(), counted)
}

async fn survive(kills: u32, seed: u64) {
    let (sigil, mut random) = (Program::new(SETTINGS), StdRng::seed_from_u64(seed));
    let (mut values, mut count) = (vec![0; writers().count()], 0);
    let (mut drafts, mut in_flight) = (0, 0);
    let has_draft = || names_in(&sigil.path("")).iter().any(|name| name.starts_with('.'));
    let mut server = sigil.serve().await;
    for (name, execute) in [("store", STORE), ("count", COUNT)] {
        let tool = json!({ "name": name, "bindings": ["KV:S"], "execute": execute });
        server.owner.deploy(tool).await.expect(201);
    }

    for kill in 1..=kills {
        let (acknowledged, counted) =
            write_until_killed(server, &values, random.random_range(0..150)).await;
        drafts += u32::from(has_draft());
        // Every fourth start is killed too, while it recovers.
        if kill % 4 == 0 {
            let mut starting = sigil.spawn(SERVE);
            tokio::time::sleep(millis(random.random_range(0..80))).await;
            starting.kill().await.unwrap();
        }
        server = sigil.serve().await;
        assert!(!has_draft(), "kill {kill}: {:?}", names_in(&sigil.path("")));
        for (index, writer) in writers().enumerate() {
            let (found, last) = (writer.read(&server.owner).await, acknowledged[index]);
            assert!(found == last || found == last + 1, "kill {kill}: {writer:?} {found} {last}");
            (values[index], in_flight) = (found, in_flight + found - last);
        }
        let found = server.owner.call("store?key=count").await.expect(200).as_u64().unwrap();
        let least = count + counted;
        assert!((least..=least + COUNTERS).contains(&found), "kill {kill}: count {found} {least}");
        (count, in_flight) = (found, in_flight + found - least);
        let database = sigil.path("sigil.db");
        let miscounted = "SELECT agent FROM kv_usage WHERE bytes != (SELECT sum(bytes) FROM kv)";
        assert!(ask_database(&database, miscounted).await.is_empty());
        assert_eq!(ask_database(&database, "PRAGMA integrity_check").await, ["ok"]);
        assert!(ask_database(&database, "PRAGMA foreign_key_check").await.is_empty());
    }
    let evictions = &server.owner.get("/_health").await.json["eviction_count"];
    println!(
        "{kills} kills; {} writes, {in_flight} of them done but not acknowledged; {evictions} \
         evictions; {drafts} kills left a draft",
        values.iter().sum::<u64>() + count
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

/// As a child holds it that the app was starting when it was killed.
#[tokio::test]
async fn a_start_outwaits_a_lock_that_outlives_the_app() {
    let sigil = Program::new("");
    let server = sigil.serve().await;
    let address = server.owner.url["http://".len()..].to_owned();
    server.kill().await;
    let lock = fs::File::open(sigil.path("lock")).unwrap();
    eventually("the lock is free", async || lock.try_lock().is_ok()).await;
    // Only a start that has found the lock taken asks who is at the last address.
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let instance = fs::read_to_string(sigil.path("instance.json")).unwrap();
    sigil.write(
        "instance.json",
        &instance.replace(&address, &listener.local_addr().unwrap().to_string()),
    );
    let release = async {
        soon("the start asks", listener.accept()).await.unwrap();
        lock.unlock().unwrap();
    };
    let (server, ()) = tokio::join!(sigil.serve(), release);
    server.owner.get("/_health").await.ok();
}
