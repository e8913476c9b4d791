//! The app is stopped with calls in flight, as by Ctrl-Z, for longer than their time limits.

use sysinfo::Signal;

use super::*;

const LIMIT: u64 = 10;

#[tokio::test]
async fn a_pause_ends_no_call_and_what_it_breaks_is_nobodys_failure() {
    let (sigil, mock, upstream) = (Program::new(""), Mock::start().await, ModelServer::start("a"));
    let settings = json!({ "upstreams.b": null, "pools.chat.upstreams": ["a"],
        "breaker.consecutive_failures": 1, "upstreams.a.profile": "realtime", "timeouts.realtime.total": LIMIT });
    sigil.write("config.yaml", &Rig::config(settings).replace("$a", &upstream.url));
    let server = sigil.serve().await;
    let (owner, pid) = (&server.owner, server.process.id().unwrap());
    let mut tool = mock.gated("tool");
    tool["timeout"] = LIMIT.into();
    let execute = tool["execute"].as_str().unwrap();
    tool["execute"] = execute.replace("return", "if (input.fail) throw 1; return").into();
    owner.deploy(tool).await.expect(201);

    upstream.by_hand();
    let calls = ["tool?gate=g", "tool?gate=g&fail=1"].map(|it| owner.start_call(it));
    let (answered, answering) = (owner.chat().start(), upstream.next().await);
    let (failed, failing) = (owner.chat().start(), upstream.next().await);
    mock.until_asked("/gate/g", 2).await;
    signal(pid, Signal::Stop);
    tokio::time::sleep(seconds(LIMIT + 1)).await;
    signal(pid, Signal::Continue);
    owner.get("/_health").await.ok();

    mock.open("g");
    answering.answer("late");
    drop(failing);
    let [good, bad] = calls;
    assert_eq!([good.await.unwrap().status, bad.await.unwrap().status], [200, 500]);
    assert_eq!([answered.reply().await.status, failed.reply().await.status], [200, 502]);
    let breakers = owner.get("/_api/breakers").await.expect(200);
    assert_eq!(column(&breakers, "state"), ["closed", "closed"]);
    assert_eq!(column(&breakers, "window_failures"), [0, 0]);
}
