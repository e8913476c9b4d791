//! The recent calls, each decision on their way, and the series of them.

mod bodies;
mod keeping;
mod privacy;
mod series;
mod steps;

use crate::support::*;

const MOODY: &str = "if (input.fail) throw new Error('boom'); return 'fine'";

async fn calls(owner: &Caller, query: &str) -> Value {
    owner.get(&format!("/_api/traffic?{query}")).await.expect(200)
}

/// In full, the latest call that fits the query, once there is one.
async fn latest(owner: &Caller, query: &str) -> Value {
    eventually("the call is recorded", async || calls(owner, query).await["total"] != 0).await;
    let id = calls(owner, query).await["items"][0]["id"].take();
    owner.get(&format!("/_api/traffic/{id}")).await.expect(200)
}

/// Each as `kind target`, with a `!` if it failed.
fn steps(call: &Value) -> Vec<String> {
    let describe = |step: &Value| {
        let [kind, target] = ["kind", "target"].map(|it| step[it].as_str().unwrap_or_default());
        format!("{kind} {target}").trim().to_owned() + if step["failed"] == true { "!" } else { "" }
    };
    call["steps"].as_array().unwrap().iter().map(describe).collect()
}

#[tokio::test]
async fn calls_of_both_kinds_are_listed_and_each_filter_narrows_them() {
    let rig = Rig::start(json!({})).await;
    let (owner, alice) = (&rig.owner, &rig.alice);
    alice.define("moody", MOODY).await;
    let named = |caller: &Caller, id: &str, path: &str| {
        Reply::to(caller.request(Method::GET, path).header("x-request-id", id))
    };
    named(alice, "good", "/run/moody/deep?hush=1").await.ok();
    named(owner, "thrown", "/run/alice--moody?fail=1").await.expect(500);
    named(alice, "typo", "/run/mody").await.expect(404);
    let stranger = Caller { token: "sgl_wrong".into(), ..alice.clone() };
    named(&stranger, "stranger", "/run/alice--moody").await.expect(401);
    rig.a.fails_with(500);
    alice.chat().header("x-request-id", "chat").await.ok();

    for (query, wanted) in [
        ("", &["chat", "stranger", "typo", "thrown", "good"][..]),
        ("failures=true", &["stranger", "typo", "thrown"]),
        ("kind=model", &["chat"]),
        ("agent=alice&kind=capability", &["typo", "good"]),
        ("target=alice--moody", &["thrown", "good"]),
        ("target=a", &["chat"]),
        ("request_id=typo", &["typo"]),
        ("q=mody", &["typo"]),
        ("q=401", &["stranger"]),
        ("limit=2", &["chat", "stranger"]),
    ] {
        assert_eq!(column(&calls(owner, query).await, "request_id"), wanted, "{query}");
    }
    let all = calls(owner, "").await;
    assert_eq!(column(&all, "outcome"), ["ok", "rejected", "rejected", "failed", "ok"]);
    assert_eq!((&all["items"][4]["path"], all["items"][1].get("agent")), (&json!("/deep"), None));
    let middle = &all["items"][2]["id"];
    assert_eq!(calls(owner, &format!("before={middle}&limit=1")).await["total"], 2);
    assert_eq!(column(&calls(owner, &format!("after={middle}")).await, "status"), [200, 401]);
    assert_eq!(owner.get("/_api/status").await.json["totals"]["calls"], 2);

    owner.get("/_api/traffic?kind=other").await.refused(400, "invalid_request");
    assert_eq!(owner.delete("/_api/traffic").await.expect(200)["total"], 0);
    assert_has(
        owner.get(&format!("/_api/traffic/{middle}")).await.refused(404, "not_found"),
        "1000",
    );
}

#[tokio::test]
async fn the_program_lists_calls_explains_one_and_follows_the_rest() {
    use tokio::io::{AsyncBufReadExt, BufReader};

    let sigil = Program::new("");
    let server = sigil.serve().await;
    assert_has(sigil.run("traffic").await.exits(0), "no such call");
    server.owner.define("moody", &format!("console.log('\\x1b[2Jhello'); {MOODY}")).await;
    server.owner.call("moody").await.ok();
    let failed = server.owner.call("moody?fail=1").await;
    let id = failed.header("x-request-id").unwrap();

    let list = sigil.run("traffic --failures").await;
    assert_eq!(list.exits(0).lines().count(), 2);
    [id, "owner--moody", "500 capability_error"].iter().for_each(|it| assert_has(&list.stdout, it));
    let story = sigil.run(&format!("traffic {id}")).await;
    ["Error: boom", "ran, and failed", "hello"]
        .iter()
        .for_each(|it| assert_has(story.exits(0), it));
    assert!(!story.stdout.contains('\x1b'));
    assert_eq!(sigil.run("traffic nobody --json").await.json(4)["code"], "not_found");

    let mut following = sigil.spawn("traffic --follow -n 1 --json");
    let mut lines = BufReader::new(following.stdout.take().unwrap()).lines();
    let mut next_status = async || {
        let line = soon("a line", lines.next_line()).await.unwrap().unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["status"].take()
    };
    assert_eq!(next_status().await, 500);
    server.owner.call("missing").await.expect(404);
    assert_eq!(next_status().await, 404);
}

#[tokio::test]
async fn the_program_lists_the_other_calls_that_have_the_same_request_id() {
    let sigil = Program::new("");
    let server = sigil.serve().await;
    for path in ["/run/earlier", "/run/later"] {
        let request = server.owner.request(Method::GET, path).header("x-request-id", "shared");
        Reply::to(request).await.expect(404);
    }
    let story = sigil.run("traffic shared").await;
    let (told, related) = story.exits(0).split_once("Related: ").unwrap();
    assert_has(told, "owner--later");
    assert_has(related, "owner--earlier 404");
}
