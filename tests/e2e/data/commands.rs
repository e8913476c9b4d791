use super::*;
use crate::clients::install;
use crate::support::cloudflare::{Double, TOKEN};

#[tokio::test]
async fn export_and_import_work_with_the_app_down_and_with_it_up() {
    let old = Program::new("");
    let server = old.serve().await;
    server.owner.define("tool", "return 'moved'").await;
    server.kill().await;
    assert_has(old.pipe(PASSPHRASE, "export all.age").await.exits(0), "1 capability");
    let import = format!("import {}", old.path("all.age").display());

    let new = Program::new("");
    new.pipe("wrong horse", &import).await.exits(2);
    new.pipe(&format!("{PASSPHRASE}\n"), &import).await.exits(0);
    let server = new.serve().await;
    assert_eq!(server.owner.call("tool").await.ok(), "moved");

    server.owner.define("later", "return 1").await;
    new.pipe(PASSPHRASE, &import).await.exits(2);
    server.owner.call("later").await.ok();
    assert_has(new.pipe(PASSPHRASE, &format!("{import} --yes")).await.exits(0), "before-import");
    let owner = Caller::new(&server.owner.url, &server.owner.token);
    owner.call("later").await.refused(404, "not_found");
    owner.call("tool").await.ok();
}

/// Stopped, with a published capability and a pool Worker on the account.
async fn on_cloudflare(double: &Double) -> Program {
    let (api, workers) = (double.api_base(), double.workers_url());
    let sigil =
        Program::new(&format!("cloudflare: {{ api_base: '{api}', workers_url: '{workers}' }}"));
    let server = sigil.serve().await;
    sigil.pipe(TOKEN, "cloudflare connect --plan paid").await.exits(0);
    server.owner.switch_to("worker-pool").await;
    server.owner.define("tool", "return 1").await;
    server.owner.publish("tool").await.expect(200);
    server.kill().await;
    sigil
}

#[tokio::test]
async fn uninstall_lists_and_then_undoes_what_is_outside_the_home() {
    let double = Double::start().await;
    double.add_foreign("my-blog", &[]).await;
    let sigil = on_cloudflare(&double).await;
    let settings = "{\n  \"mcpServers\": {\n    \"git\": {}\n  }\n}\n";
    let cursor = install(&sigil.path(""), "cursor", settings);
    sigil.run("connect cursor --yes").await.exits(0);

    let listed = sigil.run("uninstall --dry-run --json").await.json(0);
    assert_eq!(column(&listed, "kind"), ["client", "cloudflare", "cloudflare"]);
    sigil.run("uninstall").await.exits(2);
    assert_eq!(double.script_names().await.len(), 3);

    let run = sigil.run("uninstall --yes").await;
    assert_has(run.exits(0), "Removed 3 of 3");
    assert_has(&run.stdout, listed["home"].as_str().unwrap());
    assert_eq!(double.script_names().await, ["my-blog"]);
    assert_eq!(read(&cursor), settings);
    assert_has(sigil.run("uninstall").await.exits(0), "nothing to remove");
    sigil.serve().await.owner.call("tool").await.ok();
}

#[tokio::test]
async fn the_workers_move_with_an_export_so_uninstalling_either_home_spares_them() {
    let double = Double::start().await;
    let (old, new) = (on_cloudflare(&double).await, Program::new(""));
    let scripts = double.script_names().await;
    old.pipe(PASSPHRASE, "export all.age").await.exits(0);
    assert_has(old.run("uninstall --yes").await.exits(0), "--cloudflare remove");
    assert_eq!(double.script_names().await, scripts);

    new.pipe(PASSPHRASE, &format!("import {}", old.path("all.age").display())).await.exits(0);
    let server = new.serve().await;
    server.owner.call("tool").await.ok();
    assert_eq!(server.owner.refresh().await["account"]["own_scripts"], 2);
    assert_has(new.run("uninstall --yes").await.exits(0), "was imported");
    assert_eq!(double.script_names().await, scripts);
    new.run("uninstall --yes --cloudflare remove").await.exits(0);
    assert!(double.script_names().await.is_empty());
}

#[tokio::test]
async fn uninstall_after_the_home_was_deleted_removes_the_entry_and_makes_no_new_home() {
    let mut sigil = Program::new("");
    let home = sigil.path("home");
    sigil.env.push(("SIGIL_HOME", home.display().to_string()));
    sigil.run("connect cursor --yes").await.exits(0);
    fs::remove_dir_all(&home).unwrap();
    assert_has(sigil.run("uninstall --yes").await.exits(0), "Removed 1 of 1");
    assert!(!home.exists());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn uninstall_removes_the_login_item() {
    let sigil = Program::new("");
    let with_a_slash = sigil_runtime::Home::at(sigil.path(""));
    let name = sigil_runtime::LoginItem::new(&with_a_slash, SIGIL.as_ref()).name();
    let item = sigil.path(&format!("{USER}/.config/autostart/{name}.desktop"));
    fs::create_dir_all(item.parent().unwrap()).unwrap();
    fs::write(&item, "[Desktop Entry]\n").unwrap();
    assert_has(sigil.run("uninstall --yes").await.exits(0), "Removed 1 of 1");
    assert!(!item.exists());
}

/// Each finding that is not `ok`, as `verdict check`.
async fn findings(sigil: &Program, exit: i32) -> Vec<String> {
    let report = sigil.run("doctor --json").await.json(exit);
    let bad = report["items"].as_array().unwrap().iter().filter(|it| it["verdict"] != "ok");
    let describe = |it: &Value| {
        assert!(it["remedy"].is_string(), "{it}");
        format!("{} {}", it["verdict"].as_str().unwrap(), it["check"].as_str().unwrap())
    };
    bad.map(describe).collect()
}

#[tokio::test]
async fn the_doctor_finds_each_fault_with_the_app_up_or_down() {
    let mut sigil = Program::new("listen: 127.0.0.1:0");
    sigil.env.push(("NO_PROXY", "127.0.0.1".into()));
    assert_eq!(findings(&sigil, 0).await, ["warning app"]);
    assert!(!sigil.path("sigil.db").exists());

    let server = sigil.serve().await;
    sigil.run("connect cursor --yes").await.exits(0);
    assert_has(sigil.run("doctor").await.exits(0), "All is well");
    server.owner.set_secret("KEY", "value").await.expect(200);
    fs::remove_file(sigil.path("agents/cursor.token")).unwrap();
    assert_eq!(findings(&sigil, 1).await, ["warning secrets", "problem clients"]);

    server.kill().await;
    fs::remove_file(sigil.path("secrets.key")).unwrap();
    let holder = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let upstream = "upstreams: { hosted: { url: 'http://127.0.0.1:9', key: 'secret:UNSET' } }";
    let taken = holder.local_addr().unwrap();
    sigil.write("config.yaml", &config_text(&format!("listen: {taken}\n{upstream}")));
    let faults = ["problem app", "problem secrets", "problem upstreams", "problem clients"];
    assert_eq!(findings(&sigil, 1).await, faults);

    sigil.write("config.yaml", "sigil: { slotz: 1 }");
    sigil.write("sigil.db", "not a database, though long enough to be read as one");
    assert_eq!(findings(&sigil, 1).await, ["problem config", "warning app", "problem database"]);
}

#[tokio::test]
async fn each_shell_gets_completions() {
    let sigil = Program::new("");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_has(sigil.run(&format!("completions {shell}")).await.exits(0), "uninstall");
    }
    assert_has(&sigil.run("completions bash").await.stdout, "claude-desktop");
    sigil.run("completions csh").await.exits(2);
}
