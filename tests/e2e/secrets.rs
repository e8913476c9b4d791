use std::fs;

use crate::support::*;

async fn deploy_reader(owner: &Caller, execute: &str) {
    owner.set_secret("KEY", "a \"b\"/c").await.expect(200);
    owner
        .deploy(json!({ "name": "reader", "bindings": ["SECRET:KEY"], "execute": execute }))
        .await
        .expect(201);
}

#[tokio::test]
async fn a_changed_secret_applies_without_a_redeploy_and_closes_the_breaker() {
    let world = World::start("breaker: { consecutive_failures: 1 }").await;
    let owner = &world.owner;
    deploy_reader(owner, "if (env.KEY !== 'right') throw new Error('wrong key'); return env.KEY")
        .await;
    owner
        .deploy(
            json!({ "name": "parent", "requires": ["reader"], "execute": "return deps.reader()" }),
        )
        .await
        .expect(201);
    owner.call("parent").await.expect(500);
    owner.call("reader").await.refused(503, "breaker_open");

    assert!(!owner.set_secret("KEY", "right").await.ok().contains("right"));
    assert_eq!(owner.call("parent").await.ok(), "right");
    assert_eq!(owner.call("reader").await.ok(), "right");
    assert_eq!(owner.inspect("reader").await.json["version"], 1);
}

#[tokio::test]
async fn logs_and_errors_mask_a_secret_in_its_usual_spellings() {
    let world = World::start("").await;
    let execute = "console.log(env.KEY, JSON.stringify(env.KEY), encodeURIComponent(env.KEY)); throw new Error(env.KEY)";
    deploy_reader(&world.owner, execute).await;
    assert!(
        world
            .owner
            .call("reader")
            .await
            .refused(500, "capability_error")
            .contains("Error: [secret KEY]")
    );
    let log = world.owner.log("reader").await;
    assert!(
        log.starts_with("[secret KEY] \"[secret KEY]\" [secret KEY]\nUncaught Error: [secret KEY]"),
        "{log}"
    );
}

#[tokio::test]
async fn a_secret_stays_masked_in_the_dependency_that_it_is_passed_to() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner.set_secret("KEY", "hush").await.expect(200);
    owner.define("helper", "console.log(input.key)").await;
    owner.deploy(json!({ "name": "tool", "requires": ["helper"], "bindings": ["SECRET:KEY"], "execute": "await deps.helper({ key: env.KEY })" })).await.expect(201);
    owner.call("tool").await.ok();
    assert_eq!(owner.log("helper").await, "[secret KEY]\n");
}

#[tokio::test]
async fn a_key_that_cannot_be_read_is_never_replaced() {
    let world = World::start("").await;
    deploy_reader(&world.owner, "return env.KEY.length").await;
    let (key, aside) = (world.home.path().join("secrets.key"), world.home.path().join("aside"));
    fs::rename(&key, &aside).unwrap();

    let world = world.restart().await;
    world.owner.call("reader").await.refused(503, "secrets_locked");
    world.owner.set_secret("OTHER", "value").await.refused(503, "secrets_locked");
    assert!(!key.exists());
    fs::rename(&aside, &key).unwrap();
    assert_eq!(world.owner.call("reader").await.ok(), "7");
}

#[cfg(target_os = "linux")]
mod keychain {
    use std::process::Stdio;

    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::process::{Child, Command};

    use super::*;

    const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

    fn on_bus(mut sigil: Program, address: &str) -> Program {
        sigil.env = vec![("SIGIL_SECRET_STORE", String::new()), (BUS, address.into())];
        sigil
    }

    fn without_keychain(sigil: Program) -> Program {
        let nowhere = format!("unix:path={}", sigil.path("no-bus").display());
        on_bus(sigil, &nowhere)
    }

    /// A session bus of the test's own, on which nothing starts by itself, and an unlocked keyring.
    async fn start_keychain(sigil: &Program) -> (String, [Child; 2]) {
        let address = format!("unix:path={}", sigil.path("bus").display());
        let policy = r#"<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>"#;
        sigil.write("bus.conf", &format!(r#"<busconfig><listen>{address}</listen><policy context="default">{policy}</policy></busconfig>"#));
        let command = |program: &str| {
            let mut command = Command::new(program);
            command.env_clear().env("PATH", std::env::var("PATH").unwrap()).env(BUS, &address);
            command
                .env("HOME", sigil.path(""))
                .env("XDG_RUNTIME_DIR", sigil.path(""))
                .current_dir(sigil.path(""));
            command
                .kill_on_drop(true)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null());
            command
        };
        let needs = "scripts/test installs D-Bus and gnome-keyring";
        let mut bus = command("dbus-daemon")
            .args(["--config-file=bus.conf", "--nofork", "--print-address"])
            .spawn()
            .expect(needs);
        BufReader::new(bus.stdout.as_mut().unwrap()).read_line(&mut String::new()).await.unwrap();
        let mut keyring = command("gnome-keyring-daemon")
            .args(["--foreground", "--unlock", "--components=secrets"])
            .spawn()
            .expect(needs);
        keyring.stdin.take().unwrap().write_all(b"password").await.unwrap();
        eventually("the keyring is on the bus", async || {
            let question = [
                "--session",
                "--print-reply",
                "--dest=org.freedesktop.secrets",
                "/org/freedesktop/secrets",
            ];
            let alias = ["org.freedesktop.Secret.Service.ReadAlias", "string:default"];
            let answer = command("dbus-send").args(question).args(alias).output().await.unwrap();
            String::from_utf8_lossy(&answer.stdout).contains("collection")
        })
        .await;
        (address, [keyring, bus])
    }

    #[tokio::test]
    async fn the_key_lives_in_the_keychain_and_an_absent_keychain_is_not_taken_for_an_empty_one() {
        let sigil = Program::new("");
        let (address, _daemons) = start_keychain(&sigil).await;
        let sigil = on_bus(sigil, &address);
        let server = sigil.serve().await;
        deploy_reader(&server.owner, "return env.KEY.length").await;
        assert_eq!(server.owner.get("/_api/secrets").await.json["key_store"], "keychain");
        server.kill().await;

        let sigil = without_keychain(sigil);
        let server = sigil.serve().await;
        assert!(
            server.owner.call("reader").await.refused(503, "secrets_locked").contains("keychain")
        );
        server.owner.set_secret("OTHER", "value").await.refused(503, "secrets_locked");
        assert!(!sigil.path("secrets.key").exists());
        server.kill().await;

        let sigil = on_bus(sigil, &address);
        assert_eq!(sigil.serve().await.owner.call("reader").await.ok(), "7");
    }

    #[tokio::test]
    async fn an_import_puts_a_new_key_in_the_keychain_and_leaves_the_backups_key_there() {
        let sigil = Program::new("");
        let (address, _daemons) = start_keychain(&sigil).await;
        let sigil = on_bus(sigil, &address);
        let server = sigil.serve().await;
        deploy_reader(&server.owner, "return env.KEY.length").await;
        server.kill().await;
        sigil.pipe("passphrase", "export all.age").await.exits(0);
        let imported = sigil.pipe("passphrase", "import all.age --yes --json").await.json(0);

        let keys = sigil.run("uninstall --dry-run --json").await.json(0)["keychain"].clone();
        assert!(keys[1].is_object() && keys[0] != keys[1], "{keys}");
        assert!(!sigil.path("secrets.key").exists());
        assert_eq!(sigil.serve().await.owner.call("reader").await.ok(), "7");

        let mut backup = sigil;
        backup.env.push(("SIGIL_HOME", imported["backup"].as_str().unwrap().into()));
        assert_has(backup.pipe("passphrase", "export earlier.age").await.exits(0), "1 secret");
    }

    #[tokio::test]
    async fn a_copy_of_the_home_that_starts_its_secrets_afresh_leaves_the_key_alone() {
        let sigil = Program::new("");
        let (address, _daemons) = start_keychain(&sigil).await;
        let sigil = on_bus(sigil, &address);
        let server = sigil.serve().await;
        deploy_reader(&server.owner, "return env.KEY.length").await;
        server.kill().await;

        let copy = on_bus(Program::new(""), &address);
        for name in ["sigil.db", "sigil.db-wal"] {
            fs::copy(sigil.path(name), copy.path(name)).unwrap();
        }
        let server = copy.serve().await;
        let grant = json!({ "capability": "owner--reader", "grant": "SECRET:KEY" });
        server.owner.post("/_api/grants/revoke", grant).await.expect(200);
        server.owner.send(Method::DELETE, "/_api/secrets/KEY", json!({})).await.expect(200);
        server.owner.set_secret("OTHER", "value").await.expect(200);
        assert_eq!(sigil.serve().await.owner.call("reader").await.ok(), "7");
    }

    #[tokio::test]
    async fn with_no_keychain_the_key_is_a_file_and_the_owner_is_told() {
        let sigil = without_keychain(Program::new(""));
        let secrets = sigil.serve().await.owner.set_secret("KEY", "value").await.expect(200);
        assert_eq!(secrets["key_store"], "file");
        assert!(secrets["notice"].as_str().unwrap().contains("secrets.key"));
    }

    #[tokio::test]
    async fn a_keychain_that_hangs_holds_up_nothing_else() {
        let sigil = Program::new("");
        let silent = tokio::net::UnixListener::bind(sigil.path("bus")).unwrap();
        let address = format!("unix:path={}", sigil.path("bus").display());
        let sigil = on_bus(sigil, &address);
        let server = sigil.serve().await;

        let owner = server.owner.clone();
        let _setting = tokio::spawn(async move { owner.set_secret("KEY", "value").await });
        let _held = silent.accept().await.unwrap();
        server.owner.define("tool", "return 1").await;
        server.owner.call("tool").await.ok();
    }
}
