//! SIGKILL at seeded moments, while several writers are at work.
//!
//! Each writer counts upwards. After a kill its value must be the last that was acknowledged, or the
//! one that was under way. The KV writers share commits, and also add to one count that they all update.
//! `SIGIL_PROGRAM` names another `sigil` to kill, in place of the one that is built with the tests.

mod family;
mod writers;

use std::sync::Arc;
use std::time::Instant;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use writers::{Outside, furnish, sql, writers};

use super::*;

const SETTINGS: &str = "local: { slots: 5 }\nscheduler: { save_every: 100ms }\n\
                        prewarm: { count: 0 } # mine\ninference: { queue_limit: 100 }\n\
                        schedules: { min_interval: 1s, wake_delay: 0 }\n\
                        inbox: { per_minute: 1000, items: 50 }";
const COUNT: &str =
    "const n = Number(await env.S.get('count')) + 1; await env.S.put('count', `${n}`); return n";
const COUNTERS: u64 = 4;

/// Returns what each writer had had acknowledged when the server died, and the calls that had counted.
async fn write_until_killed(
    server: Server,
    outside: &Arc<Outside>,
    from: &[u64],
    random: &mut StdRng,
) -> (Vec<u64>, u64) {
    let (busy, mut all_busy) = mpsc::channel::<()>(1);
    let (mut writing, mut counting, began) = (JoinSet::new(), JoinSet::new(), Instant::now());
    for (index, writer) in writers().enumerate() {
        let (owner, mut busy, mut n) = (server.owner.clone(), Some(busy.clone()), from[index]);
        let (outside, last) = (outside.clone(), n.saturating_add(writer.most_in_one_life()));
        writing.spawn(async move {
            while n < last && writer.write(&owner, &outside, n + 1).await {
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
    // With a share of the slowest write's time, so that the kill can fall anywhere in its next one.
    let share = began.elapsed().mul_f64(random.random_range(0.0..1.0));
    tokio::time::sleep(share + millis(random.random_range(0..150))).await;
    let sandbox = server.owner.sandbox_pid().await;
    let children = family::descendants(server.process.id().unwrap());
    assert!(children.contains(&sandbox));
    server.kill().await;
    evicting.await.unwrap();
    eventually("every child dies", async || !children.iter().any(|pid| is_alive(*pid))).await;
    let mut acknowledged = writing.join_all().await;
    acknowledged.sort();
    let counted = counting.join_all().await.into_iter().sum();
    (acknowledged.into_iter().map(|(_, n)| n).collect(), counted)
}

async fn survive(kills: u32, seed: u64) {
    let (npm, folder) = (Npm::start().await, tempfile::tempdir().unwrap());
    let settings = format!("{SETTINGS}\n{}\n{}", npm.setting(""), family::server_setting());
    let (sigil, mut random) = (Program::new(&settings), StdRng::seed_from_u64(seed));
    let outside = Arc::new(Outside { npm, folder, settings });
    fs::create_dir(sigil.path(USER)).unwrap();
    let (mut values, mut count) = (vec![0; writers().count()], 0);
    let (mut drafts, mut in_flight) = (0, 0);
    let has_draft = || names_in(&sigil.path("")).iter().any(|name| name.starts_with('.'));
    let mut server = sigil.serve().await;
    furnish(&server.owner, &outside).await;
    let tool = json!({ "name": "count", "bindings": ["KV:S"], "execute": COUNT });
    server.owner.deploy(tool).await.expect(201);

    for kill in 1..=kills {
        // Those take seconds to end, and macOS cannot tell whose an orphan is.
        let is_unruly = kill % 10 == 2 && !cfg!(target_os = "macos");
        let helpers = family::start_server(&server.owner, is_unruly).await;
        let (acknowledged, counted) =
            write_until_killed(server, &outside, &values, &mut random).await;
        eventually("the MCP server dies", async || !helpers.iter().any(|pid| is_alive(*pid))).await;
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
            let (found, last) = (writer.read(&server.owner, &outside).await, acknowledged[index]);
            assert!(found == last || found == last + 1, "kill {kill}: {writer:?} {found} {last}");
            (values[index], in_flight) = (found, in_flight + found - last);
        }
        let found = server.owner.call("store?key=count").await.expect(200).as_u64().unwrap();
        let least = count + counted;
        assert!((least..=least + COUNTERS).contains(&found), "kill {kill}: count {found} {least}");
        (count, in_flight) = (found, in_flight + found - least);
        let repeated = "SELECT due FROM ticks GROUP BY due HAVING count(*) > 1";
        assert_eq!(sql(&server.owner, repeated).await, json!([]), "kill {kill}: a run came twice");
        assert_eq!(sql(&server.owner, "PRAGMA quick_check").await, json!([["ok"]]));
        let database = sigil.path("sigil.db");
        let miscounted = "SELECT agent FROM kv_usage WHERE bytes != (SELECT sum(bytes) FROM kv)";
        assert!(ask_database(&database, miscounted).await.is_empty());
        assert_eq!(ask_database(&database, "PRAGMA integrity_check").await, ["ok"]);
        assert!(ask_database(&database, "PRAGMA foreign_key_check").await.is_empty());
    }
    let evictions = &server.owner.get("/_health").await.json["eviction_count"];
    let runs = &sql(&server.owner, "SELECT count(*) FROM ticks").await[0][0];
    println!(
        "{kills} kills of {}; {} writes, {in_flight} of them done but not acknowledged; {evictions} \
         evictions; {runs} scheduled runs; {drafts} kills left a draft in the home, and {} in the \
         granted folder",
        sigil.file.display(),
        values.iter().sum::<u64>() + count,
        names_in(outside.folder.path()).len() - 2,
    );
    println!("{:?}", writers().zip(values).collect::<Vec<_>>());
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
