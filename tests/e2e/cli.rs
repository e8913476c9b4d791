use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::*;

#[tokio::test]
async fn every_command_has_help_and_json() {
    let sigil = Program::new("");
    let commands = "serve status open deploy invoke list inspect evict warm remove versions restore trash logs breaker agent grant secret";
    for command in commands.split(' ') {
        let help = sigil.run(&format!("{command} --help")).await;
        assert!(
            help.exits(0).contains(&format!("Usage: sigil {command}"))
                && help.stdout.contains("--json")
        );
    }
}

#[tokio::test]
async fn the_main_job_from_the_command_line() {
    let sigil = Program::new("local: { slots: 1 }");
    let _server = sigil.serve().await;
    sigil.write(
        "hello.js",
        &handler("return new Response(`${request.method} ${new URL(request.url).pathname}`)"),
    );
    sigil.write("sum.json", r#"{ "schema": { "properties": { "b": { "type": "number" } } }, "execute": "return input.a + input.b" }"#);

    assert!(
        sigil
            .run("deploy hello.js --type persistent")
            .await
            .exits(0)
            .starts_with("Deployed owner--hello version 1.")
    );
    assert_eq!(
        sigil.run("deploy sum.json --tag maths --json").await.json(0)["evicted"],
        "owner--hello"
    );
    assert_eq!(sigil.run("invoke hello -X PUT --path /a%20b/c?d=1").await.exits(0), "PUT /a%20b/c");
    let sum = sigil.pipe(r#"{"a": 1}"#, "invoke sum - -q b=2 --json").await.json(0);
    assert_eq!((&sum["body"], &sum["headers"]["x-sigil-cold-start"]), (&json!(3), &json!("true")));

    assert_eq!(sigil.run("list --json").await.json(0)["total"], 2);
    assert!(!sigil.run("list maths").await.exits(0).contains("hello"));
    assert!(sigil.run("inspect sum").await.exits(0).ends_with("return input.a + input.b\n"));
    assert_eq!(sigil.run("evict sum").await.exits(0), "Evicted owner--sum.\n");
    assert_eq!(sigil.run("warm hello --json").await.json(0)["changed"], true);
    assert_eq!(sigil.run("status --json").await.json(0)["used_slots"], 1);

    sigil.run("remove hello").await.exits(0);
    assert!(sigil.run("trash").await.exits(0).contains("owner--hello"));
    sigil.run("restore hello").await.exits(0);
    assert_eq!(column(&sigil.run("versions hello --json").await.json(0), "version"), [2, 1]);
}

#[tokio::test]
async fn exit_codes_tell_failures_apart() {
    let mut sigil = Program::new("breaker: { consecutive_failures: 1, open_for: 5m }");
    assert_eq!(sigil.run("list --json").await.json(3)["code"], "not_running");
    let _server = sigil.serve().await;
    sigil.pipe("throw new Error('no')", "deploy - --execute --name throws").await.exits(0);
    sigil
        .pipe("return new Response('gone', { status: 404 })", "deploy - --execute --name denies")
        .await
        .exits(0);
    let token = sigil.run("agent add alice").await.exits(0).trim().to_owned();

    assert_eq!(sigil.run("invoke denies").await.exits(1), "gone");
    assert_eq!(sigil.pipe("\n(", "deploy - --name broken --json").await.json(2)["line"], 2);
    let cases = [
        ("invoke throws", 1),
        ("deploy absent.js", 2),
        ("evict", 2),
        ("inspect absent", 4),
        ("agent add alice", 6),
        ("invoke throws", 7),
    ];
    for (command, code) in cases {
        let run = sigil.run(command).await;
        assert_eq!(run.exits(code), "", "{command}");
        assert!(run.stderr.starts_with("error: "), "{command}");
    }
    assert!(sigil.run("status").await.exits(0).contains("The breaker of owner--throws is open"));

    assert_eq!(
        column(&sigil.run("breaker reset throws --json").await.json(0), "state"),
        ["closed"]
    );
    assert_eq!(sigil.run("evict --json").await.json(2)["code"], "invalid_arguments");

    sigil.env.push(("SIGIL_TOKEN", String::new()));
    sigil.run("list").await.exits(2);
    sigil.env.push(("SIGIL_TOKEN", token));
    assert_eq!(
        sigil.pipe("return 1", "deploy - --execute --name own --json").await.json(0)["capability"],
        "alice--own"
    );
    sigil.run("agent list").await.exits(5);
}

#[tokio::test]
async fn no_token_is_sent_to_whatever_took_the_port_after_a_crash() {
    let (sigil, squatter) = (Program::new(""), Mock::start().await);
    let server = sigil.serve().await;
    let instance = std::fs::read_to_string(sigil.path("instance.json"))
        .unwrap()
        .replace(&server.owner.url, &squatter.url(""));
    server.kill().await;
    sigil.write("instance.json", &instance);

    assert!(
        sigil.run("list --json").await.json(3)["error"]
            .as_str()
            .unwrap()
            .contains("another program")
    );
    let [only] = &squatter.requests()[..] else { panic!("one request was expected") };
    assert_eq!(only["headers"].get("authorization"), None);
}

#[tokio::test]
async fn the_owner_approves_a_grant_and_changes_its_secret() {
    let sigil = Program::new("");
    let _server = sigil.serve().await;
    sigil.run("agent add alice").await.exits(0);
    let deploy = sigil
        .pipe("return env.KEY", "deploy - --execute --name tool --agent alice --binding SECRET:KEY")
        .await;
    assert!(deploy.exits(5).contains("sigil grant approve alice--tool"));
    assert!(sigil.run("grant").await.exits(0).contains("discloses its value to alice"));

    sigil.run("grant approve alice--tool").await.exits(2);
    let approved = sigil.pipe("first\n", "grant approve alice--tool --yes").await;
    assert!(
        approved.exits(0).starts_with("Deployed") && approved.stderr.contains("not in a keychain")
    );
    assert_eq!(sigil.run("invoke alice--tool").await.exits(0), "first");
    sigil.pipe("second\r\n", "secret set KEY").await.exits(0);
    assert_eq!(sigil.run("invoke alice--tool").await.exits(0), "second");

    sigil.run("secret remove KEY").await.exits(6);
    sigil.run("grant revoke alice--tool SECRET:KEY").await.exits(0);
    sigil.run("invoke alice--tool").await.exits(5);
    sigil.run("secret remove KEY").await.exits(0);
}

#[tokio::test]
async fn logs_follow_and_cannot_steer_the_terminal() {
    let sigil = Program::new("");
    let server = sigil.serve().await;
    server.owner.define("tool", "console.warn(input.say + '\\x1b[2J')").await;
    server.owner.call("tool?say=before").await.ok();

    let mut following = sigil.spawn("logs tool --follow");
    let mut lines = BufReader::new(following.stdout.take().unwrap()).lines();
    assert!(lines.next_line().await.unwrap().unwrap().ends_with("warn  v1 before\u{fffd}[2J"));
    server.owner.call("tool?say=after").await.ok();
    assert!(lines.next_line().await.unwrap().unwrap().contains("after"));
}

#[tokio::test]
async fn the_owner_reads_a_diff_and_can_approve_for_later_code_or_for_a_whole_agent() {
    let sigil = Program::new("");
    let _server = sigil.serve().await;
    sigil.run("agent add alice").await.exits(0);
    sigil.pipe("hush", "secret set KEY").await.exits(0);
    let deploy = async |name: &str, binding: &str, source: &str| {
        let arguments =
            format!("deploy - --execute --name {name} --agent alice --binding {binding}");
        sigil.pipe(source, &arguments).await.code
    };
    assert_eq!(deploy("tool", "SECRET:KEY", "return env.KEY.length").await, 5);
    sigil.run("grant approve alice--tool --yes --all-capabilities").await.exits(2);
    sigil.run("grant approve alice--tool --yes").await.exits(0);
    assert_has(sigil.run("grant").await.exits(0), "approved code");

    assert_eq!(deploy("tool", "SECRET:KEY", "// Off:\u{2028}return env.KEY").await, 5);
    let approved = sigil.run("grant approve alice--tool --yes --trust-later-versions").await;
    assert_has(&approved.stderr, "-return env.KEY.length\n+// Off:\n+return env.KEY\n");
    assert_eq!(deploy("tool", "SECRET:KEY", "return 1").await, 0);

    let sealed = "SECRET:KEY@api.example.test";
    assert_eq!(deploy("first", sealed, "return 1").await, 5);
    sigil.run("grant approve alice--first --yes --all-capabilities").await.exits(0);
    assert_eq!(deploy("second", sealed, "return 2").await, 0);
    assert_has(sigil.run("grant").await.exits(0), "alice--*");
    sigil.run(&format!("grant revoke --all-capabilities alice {sealed}")).await.exits(0);
    sigil.run("invoke alice--second").await.exits(5);
}
