//! A disk that takes no writes, and a database that is damaged or moved.

use super::*;

const PAGE: usize = 4096;
#[cfg(target_os = "linux")]
const COUNT: &str =
    "const n = Number(await env.N.get('n')) + 1; await env.N.put('n', `${n}`); return n";

/// The start must be refused, with the database's files as they were. Returns the message.
pub(super) async fn refusal(sigil: &Program) -> String {
    let read = || ["sigil.db", "sigil.db-wal"].map(|name| fs::read(sigil.path(name)).ok());
    let before = read();
    let run = soon("the refusal", sigil.run(SERVE)).await;
    run.exits(1);
    assert!(read() == before, "the database has changed");
    run.stderr
}

/// With all of its data in `sigil.db`, and the app not running.
async fn used_home() -> Program {
    let sigil = Program::new("scheduler: { save_every: 100ms }");
    let server = sigil.serve().await;
    server.owner.define("small", "return 'sound'").await;
    server.owner.define("large", &format!("return 1 // {}", "lost".repeat(20_000))).await;
    server.owner.set_secret("KEY", "the-value").await.expect(200);
    let deploy = json!({ "name": "tell", "bindings": ["SECRET:KEY"], "execute": "return env.KEY" });
    server.owner.deploy(deploy).await.expect(201);
    server.kill().await;
    ask_database(&sigil.path("sigil.db"), "PRAGMA quick_check").await;
    assert!(!sigil.path("sigil.db-wal").exists());
    sigil
}

/// A limit on the size of files stands in for the disk, and binds root too.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn while_nothing_can_be_written_calls_go_on_and_afterwards_all_recovers_unaided() {
    let sigil = Program::new("local: { slots: 1 }\nscheduler: { save_every: 100ms }");
    let Server { process, owner } = sigil.serve().await;
    let limit = |bytes| {
        let (pid, size) = (process.id().unwrap() as i32, rlimit::Resource::FSIZE);
        rlimit::prlimit(pid, size, Some((bytes, rlimit::INFINITY)), None).unwrap();
    };
    let count = json!({ "name": "count", "bindings": ["KV:N"], "execute": COUNT });
    owner.deploy(count).await.expect(201);
    assert_eq!(owner.call("count").await.ok(), "1");
    owner.define("paged-out", "return 'in again'").await;
    owner.define("tool", "return 'first'").await;
    let config = fs::read(sigil.path("config.yaml")).unwrap();
    let second = json!({ "name": "tool", "execute": "return 'second'" });
    let edit = json!({ "set": { "local.slots": 2 } });

    limit(0);
    for refused in [
        owner.deploy(second.clone()).await,
        owner.act("remove", "tool").await,
        owner.post("/_api/agents", json!({ "name": "alice" })).await,
        owner.set_secret("KEY", "a-value").await,
        owner.send(Method::PATCH, "/_api/config", edit.clone()).await,
    ] {
        assert_has(refused.refused(503, "storage_failed"), "Check the disk");
    }
    assert_eq!(owner.call("tool").await.ok(), "first");
    assert_eq!(owner.call("paged-out").await.ok(), "in again");
    assert_has(&owner.call("count").await.text, "disk is full");
    eventually("the alert", async || alert(&owner, "save_failed").await.is_some()).await;
    assert_eq!(fs::read(sigil.path("config.yaml")).unwrap(), config);
    assert!(!names_in(&sigil.path("")).iter().any(|name| name.starts_with('.')));

    limit(rlimit::INFINITY);
    eventually("the alert ends", async || alert(&owner, "save_failed").await.is_none()).await;
    assert_eq!(owner.deploy(second).await.expect(201)["version"], 2);
    owner.add_agent("alice").await;
    owner.send(Method::PATCH, "/_api/config", edit).await.expect(200);
    assert_eq!(owner.call("count").await.ok(), "2");
    Server { process, owner }.kill().await;
    let server = sigil.serve().await;
    assert_eq!(server.owner.inspect("paged-out").await.json["access_count"], 1);
}

#[tokio::test]
async fn an_address_that_could_not_be_written_down_is_written_once_it_can_be() {
    let sigil = Program::new("scheduler: { save_every: 100ms }");
    fs::create_dir(sigil.path("instance.json")).unwrap();
    let _server = sigil.serve().await;
    fs::remove_dir(sigil.path("instance.json")).unwrap();
    eventually("the address is written", async || sigil.path("instance.json").exists()).await;
    sigil.run("status").await.exits(0);
}

#[tokio::test]
async fn a_damaged_header_or_a_cut_file_is_refused_with_the_next_step() {
    let sigil = used_home().await;
    let sound = fs::read(sigil.path("sigil.db")).unwrap();
    for damaged in [[&[0; 100], &sound[100..]].concat(), sound[..sound.len() / 2].to_vec()] {
        fs::write(sigil.path("sigil.db"), damaged).unwrap();
        let message = refusal(&sigil).await;
        assert_has(&message, "it is damaged");
        assert_has(&message, "`sigil import` your last export");
    }
}

#[tokio::test]
async fn damage_in_the_middle_ends_all_writing_and_what_is_sound_is_served() {
    let sigil = used_home().await;
    let mut bytes = fs::read(sigil.path("sigil.db")).unwrap();
    let of_large =
        bytes.chunks_mut(PAGE).filter(|page| page[8..20].iter().all(|b| b"lost".contains(b)));
    assert_eq!(of_large.skip(3).take(2).map(|page| page.fill(0xFF)).count(), 2);
    fs::write(sigil.path("sigil.db"), &bytes).unwrap();

    let server = sigil.serve().await;
    let owner = &server.owner;
    let refused = owner.deploy(json!({ "execute": "return 1" })).await;
    assert_has(refused.refused(503, "storage_failed"), "it is damaged");
    eventually("the alert", async || alert(owner, "database_damaged").await.is_some()).await;
    assert_eq!(owner.call("small").await.ok(), "sound");
    assert_eq!(owner.call("tell").await.ok(), "the-value");
    assert_has(owner.call("large").await.refused(503, "storage_failed"), "`.dump`");
    assert_has(sigil.run("doctor").await.exits(1), "it is damaged");
    server.kill().await;
    assert!(fs::read(sigil.path("sigil.db")).unwrap() == bytes);
    assert_eq!(fs::read(sigil.path("sigil.db-wal")).unwrap_or_default().len(), 0);
}

#[tokio::test]
async fn a_log_whose_database_has_gone_is_not_thrown_away() {
    let sigil = Program::new("");
    let server = sigil.serve().await;
    server.owner.define("tool", "return 1").await;
    server.kill().await;
    fs::rename(sigil.path("sigil.db"), sigil.path("moved.db")).unwrap();
    assert_has(&refusal(&sigil).await, "sigil.db-wal is not");

    fs::rename(sigil.path("moved.db"), sigil.path("sigil.db")).unwrap();
    sigil.serve().await.owner.call("tool").await.ok();
}

#[tokio::test]
async fn a_fresh_start_keeps_the_key_of_a_database_that_was_moved_away() {
    let sigil = used_home().await;
    fs::rename(sigil.path("sigil.db"), sigil.path("moved.db")).unwrap();
    let server = sigil.serve().await;
    server.owner.set_secret("OTHER", "another-value").await.expect(200);
    server.kill().await;

    for name in ["sigil.db-wal", "sigil.db-shm"] {
        fs::remove_file(sigil.path(name)).unwrap();
    }
    fs::rename(sigil.path("moved.db"), sigil.path("sigil.db")).unwrap();
    assert_eq!(sigil.serve().await.owner.call("tell").await.ok(), "the-value");
}
