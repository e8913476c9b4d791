//! Export and import, `sigil uninstall`, `sigil doctor` and completions.

mod commands;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use sigil_runtime::wire::Event;

use crate::clients::read;
use crate::support::*;

const PASSPHRASE: &str = "correct horse";

impl World {
    pub async fn export(&self) -> PathBuf {
        let file = self.home.path().join("all.tar.age");
        let request = json!({ "file": file, "passphrase": PASSPHRASE });
        self.owner.post("/_api/data/export", request).await.expect(201);
        file
    }

    async fn import(&self, file: &Path, more: Value) -> Reply {
        let mut request = json!({ "file": file, "passphrase": PASSPHRASE });
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.owner.post("/_api/data/import", request).await
    }

    /// Imports, and waits for the restart.
    pub async fn take_over(&mut self, file: &Path, more: Value) -> Value {
        let mut events = Box::pin(self.app.events().skip(1));
        let staged = self.import(file, more).await.expect(202);
        soon("the restart", async { while events.next().await.unwrap() != Event::Sync {} }).await;
        self.owner = Caller::new(&self.app.url().unwrap(), &self.owner.token);
        assert_eq!(self.owner.get("/_api/data").await.expect(200)["last_import"], staged);
        staged
    }
}

#[tokio::test]
async fn everything_moves_to_another_home_which_serves_it_without_a_restart_by_hand() {
    let old = World::start("sharing: { listen: \"127.0.0.1:0\" } # for the desktop").await;
    old.link("cursor", json!({ "agent": "alice" })).await.expect(200);
    let (alice, bob) = (old.holder_of_file("alice"), old.agent("bob").await);
    let execute = "const n = Number(await env.N.get('n')) + 1; await env.N.put('n', `${n}`); return `${env.KEY} ${n}`";
    let request =
        json!({ "name": "count", "bindings": ["KV:N", "SECRET:KEY"], "execute": execute });
    let waiting = alice.deploy(request).await.json;
    old.owner.approve(&waiting, json!({ "KEY": "a-secret-value" })).await.expect(200);
    assert_eq!(alice.call("count").await.ok(), "a-secret-value 1");
    old.owner.post("/_api/sharing/certificates", json!({ "agent": "bob" })).await.expect(201);
    fs::create_dir_all(old.home.path().join("schemas/order")).unwrap();
    fs::write(old.home.path().join("schemas/order/1.json"), r#"{"type": "object"}"#).unwrap();
    let file = old.export().await;
    assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("a-secret-value"));

    let mut new = World::start("").await;
    let link = new.app.sign_in_link().unwrap();
    let code = Caller::new(&new.owner.url, link.split_once("#code=").unwrap().1);
    let browser = code.post("/_api/sign-in", json!({})).await.expect(200);
    let imported = new.take_over(&file, json!({})).await;
    assert_eq!(imported["contents"], old.owner.get("/_api/data").await.json["contents"]);

    let at_new = |token: &str| Caller::new(&new.owner.url, token);
    assert_eq!(new.holder_of_file("alice").call("count").await.ok(), "a-secret-value 2");
    at_new(&bob.token).get("/_api/query").await.expect(200);
    at_new(browser["token"].as_str().unwrap()).get("/_api/status").await.expect(200);
    at_new(&old.owner.token).get("/_api/status").await.refused(401, "unauthorized");
    let both = |name: &str| [&old, &new].map(|world| read(&world.home.path().join(name)));
    for name in ["config.yaml", "sharing.key", "schemas/order/1.json"] {
        let [before, after] = both(name);
        assert_eq!(before, after, "{name}");
    }
    let [old_key, new_key] = both("secrets.key");
    assert_ne!(old_key, new_key);
    assert_eq!(imported["contents"]["certificates"], 1);
    assert_eq!(
        new.restart().await.holder_of_file("alice").call("count").await.ok(),
        "a-secret-value 3"
    );
}

#[tokio::test]
async fn grants_move_with_their_hosts_their_agent_and_the_code_that_they_cover() {
    let (old, api) = (World::start("").await, Mock::start().await);
    let alice = old.agent("alice").await;
    let sealed = |name: &str| {
        let execute = format!("await fetch('{}' + env.KEY); return 1", api.url("/"));
        json!({ "name": name, "bindings": [format!("SECRET:KEY@{}", api.host)], "hosts": [api.host], "execute": execute })
    };
    let readable =
        |execute| json!({ "name": "read", "bindings": ["SECRET:KEY"], "execute": execute });
    alice.deploy(sealed("send")).await.expect(202);
    let approval = json!({ "capability": "alice--send", "version": 1, "secrets": { "KEY": "hush" }, "all_capabilities": true });
    old.owner.post("/_api/grants/approve", approval).await.expect(200);
    old.owner
        .approve(&alice.deploy(readable("return env.KEY.length")).await.json, json!({}))
        .await
        .expect(200);

    let mut new = World::start("").await;
    new.take_over(&old.export().await, json!({})).await;
    let alice = Caller::new(&new.owner.url, &alice.token);
    alice.call("send").await.ok();
    assert_eq!(api.requests()[0]["path"], "/hush");
    assert_eq!(alice.call("read").await.ok(), "4");
    alice.deploy(readable("return env.KEY")).await.expect(202);
    let needs = alice.deploy(sealed("another")).await.expect(202)["needs"].take();
    assert_eq!(column(&json!({ "items": needs }), "grant"), [format!("HOST:{}", api.host)]);
}

#[tokio::test]
async fn typescript_moves_as_it_was_written_and_still_runs() {
    let execute = "enum Unit { Metre = 'm' }\nreturn Unit.Metre as string";
    let old = World::start("").await;
    old.owner.define("typed", execute).await;
    let mut new = World::start("").await;
    new.take_over(&old.export().await, json!({})).await;
    assert_eq!(new.owner.call("typed").await.ok(), "m");
    assert_eq!(new.owner.inspect("typed").await.json["execute"], execute);
}

#[tokio::test]
async fn a_home_in_use_is_replaced_only_on_request_and_its_backup_is_a_working_home() {
    let source = World::start("").await;
    source.owner.define("theirs", "return 1").await;
    let file = source.export().await;
    let mut world = World::start("").await;
    world.owner.set_secret("KEY", "mine").await.expect(200);
    let request =
        json!({ "name": "mine", "bindings": ["SECRET:KEY"], "execute": "return env.KEY" });
    world.owner.deploy(request).await.expect(201);

    let plan = world.import(&file, json!({ "dry_run": true })).await.expect(200);
    assert_eq!(plan["replaces"]["secrets"], 1);
    assert_has(&plan["notes"].to_string(), "Revoke again");
    world.import(&file, json!({})).await.refused(409, "in_use");
    world.owner.call("mine").await.ok();

    let imported = world.take_over(&file, json!({ "replace": true })).await;
    world.owner.call("theirs").await.ok();
    world.owner.call("mine").await.refused(404, "not_found");

    let backup = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(imported["backup"].as_str().unwrap()).unwrap().map(Result::unwrap) {
        fs::rename(entry.path(), backup.path().join(entry.file_name())).unwrap();
    }
    let revived = World::open(backup, world.clock.clone()).await;
    assert_eq!(revived.owner.call("mine").await.ok(), "mine");
}

#[cfg(unix)]
#[tokio::test]
async fn a_linked_config_still_opens_from_the_backup_and_the_owners_own_folders_stay() {
    let source = World::start("").await;
    let mut world = World::start("").await;
    let (config, own) = (world.home.path().join("config.yaml"), world.home.path().join("scratch"));
    fs::create_dir(&own).unwrap();
    fs::rename(&config, own.join("sigil.yaml")).unwrap();
    std::os::unix::fs::symlink("scratch/sigil.yaml", &config).unwrap();
    let text = read(&config);

    let imported = world.take_over(&source.export().await, json!({})).await;
    assert_eq!(read(&Path::new(imported["backup"].as_str().unwrap()).join("config.yaml")), text);
}

#[tokio::test]
async fn only_the_last_three_backups_are_kept_and_the_plan_names_those_that_go() {
    let source = World::start("").await;
    let file = source.export().await;
    let mut world = World::start("").await;
    let backups = world.home.path().join("backups");
    let backup = |name: &str| backups.join(format!("before-import-{name}"));
    // Today is 15 January, so February's were made by a clock that was ahead.
    let going = ["2026-12-31", "2027-01-15-9", "2027-02-01-8"];
    let staying = ["2027-02-01-9", "2027-02-01-10"];
    let (served, renamed) = ("2027-01-01", "2026-01-01-for-good");
    for name in going.into_iter().chain(staying).chain([served, renamed]) {
        fs::create_dir_all(backup(name).join("agents")).unwrap();
    }
    let lock = fs::File::create(backup(served).join("lock")).unwrap();
    lock.lock().unwrap();

    let plan = world.import(&file, json!({ "dry_run": true })).await.expect(200);
    for name in going {
        assert_has(&plan["notes"].to_string(), &format!("before-import-{name},"));
        assert!(backup(name).exists());
    }
    let imported = world.take_over(&file, json!({})).await;
    assert_eq!(imported["backup"], json!(backup("2027-01-15-10")));
    assert!(backup("2027-01-15-10").join("sigil.db").exists());
    assert_eq!(going.map(|name| backup(name).exists()), [false; 3]);
    assert!(staying.into_iter().chain([served, renamed]).all(|name| backup(name).exists()));
}

#[tokio::test]
async fn a_swap_that_was_cut_off_is_finished_by_the_next_start() {
    let source = World::start("").await;
    source.owner.define("theirs", "return 1").await;
    let file = source.export().await;
    let mut world = World::start("").await;
    world.owner.define("mine", "return 1").await;
    let imported = world.take_over(&file, json!({ "replace": true })).await;
    world.app.shutdown().await;

    // Back to the moment when the old database had left, and the old config had not.
    let (home, backup) = (world.home.path(), Path::new(imported["backup"].as_str().unwrap()));
    fs::create_dir(home.join("import.staged")).unwrap();
    for name in ["sigil.db", "config.yaml", "config.last-good.yaml", "imported.json"] {
        fs::rename(home.join(name), home.join("import.staged").join(name)).unwrap();
    }
    fs::rename(backup.join("config.yaml"), home.join("config.yaml")).unwrap();
    let old_database = fs::read(backup.join("sigil.db")).unwrap();

    let world = World::open(world.home, world.clock).await;
    world.owner.call("theirs").await.ok();
    assert!(backup.join("config.yaml").exists());
    assert_eq!(fs::read(backup.join("sigil.db")).unwrap(), old_database);
    assert!(
        world
            .home
            .path()
            .read_dir()
            .unwrap()
            .all(|entry| { !entry.unwrap().file_name().to_string_lossy().starts_with("import.") })
    );
}

#[tokio::test]
async fn an_export_goes_to_downloads_and_never_over_another_file() {
    let world = World::start("").await;
    let downloads = world.home.path().join(USER).join("Downloads");
    fs::create_dir_all(&downloads).unwrap();
    let export = async |file: Value, passphrase: &str| {
        world
            .owner
            .post("/_api/data/export", json!({ "file": file, "passphrase": passphrase }))
            .await
    };
    let first = downloads.join("sigil-2027-01-15.tar.age");
    assert_eq!(export(Value::Null, PASSPHRASE).await.expect(201)["file"], json!(first));
    assert_eq!(column(&world.owner.get("/_api/data/exports").await.json, "file"), [json!(first)]);
    let suggested = &world.owner.get("/_api/data").await.json["suggested_file"];
    assert_eq!(*suggested, json!(downloads.join("sigil-2027-01-15-2.tar.age")));

    export(json!("~/Downloads/sigil-2027-01-15.tar.age"), PASSPHRASE)
        .await
        .refused(409, "already_exists");
    export(json!("here.age"), PASSPHRASE).await.refused(400, "invalid_request");
    export(json!("~/.profile"), PASSPHRASE).await.refused(400, "invalid_request");
    export(json!("~/nowhere/a.age"), PASSPHRASE).await.refused(503, "storage_failed");
    assert_has(export(Value::Null, "short").await.refused(400, "invalid_request"), "8 characters");
    assert_eq!(fs::read_dir(&downloads).unwrap().count(), 1);
}

#[tokio::test]
async fn databases_and_bundles_travel_in_an_export() {
    let npm = Npm::start().await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    let old = World::start(&npm.setting("")).await;
    let alice = old.agent("alice").await;
    alice.evaluate("return require('leaf')").await;
    alice.deploy_sql().await;
    alice.sql(&["CREATE TABLE t (a)", "INSERT INTO t VALUES ('kept')"]).await.expect(200);
    let file = old.export().await;
    npm.set_down(true);

    let mut new = World::start("").await;
    new.owner.deploy_sql().await;
    new.owner.sql(&["CREATE TABLE replaced (a)"]).await.expect(200);
    let imported = new.take_over(&file, json!({ "replace": true })).await;
    assert_eq!(imported["contents"]["databases"], 1);
    let alice = Caller::new(&new.owner.url, &alice.token);
    assert_eq!(alice.call("tool").await.ok(), "leaf@1.0.0");
    assert_eq!(
        alice.sql(&["INSERT INTO t VALUES ('new')", "SELECT * FROM t"]).await.json,
        json!([{ "a": "kept" }, { "a": "new" }])
    );
    assert_eq!(column(&new.owner.get("/_api/databases").await.json, "agent"), ["alice"]);
    assert!(
        Path::new(imported["backup"].as_str().unwrap()).join("databases/owner--DB.3.db").is_file()
    );
}

#[tokio::test]
async fn schedules_hooks_the_inbox_and_history_move_too_and_no_run_is_repeated() {
    let old = World::start("").await;
    let execute = "console.log('ran'); await env.NOTIFY.send({ title: 'Digest' }); return 'sent'";
    let request =
        json!({ "name": "job", "execute": execute, "bindings": ["NOTIFY"], "schedule": "@hourly" });
    old.owner.deploy(request).await.expect(201);
    let hook = old.owner.post("/_api/hooks", json!({ "capability": "job" })).await.expect(201);
    old.pass(hours(1));
    old.owner.until_runs("job", 1).await;
    let file = old.export().await;

    let mut new = World::start("").await;
    new.clock.suspend_for(seconds(9000));
    let staged = new.take_over(&file, json!({})).await;
    assert_has(&staged["notes"].to_string(), "pause them there");
    let runs = new.owner.runs("job").await;
    assert_eq!(
        json!([column(&runs, "output"), runs["next_at"]]),
        json!([["sent"], (DAWN + hours(3)).0])
    );
    assert_eq!(new.owner.log("job").await, "ran\n");
    assert_eq!(
        Caller::new(&new.owner.url, "").get(hook["path"].as_str().unwrap()).await.ok(),
        "sent"
    );
    assert_eq!(new.owner.get("/_api/inbox").await.json["unread"], 2);
}
