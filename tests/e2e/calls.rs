//! What a capability sees of a call, and the caller of its answer.

use bytes::Bytes;
use futures_util::stream;
use tokio::sync::mpsc;

use crate::support::*;

/// A request body that the test writes by hand.
pub fn open_body() -> (mpsc::UnboundedSender<Bytes>, reqwest::Body) {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let chunks = stream::poll_fn(move |context| {
        receiver.poll_recv(context).map(|chunk| chunk.map(Ok::<_, std::io::Error>))
    });
    (sender, reqwest::Body::wrap_stream(chunks))
}

#[tokio::test]
async fn a_capability_gets_the_request_but_never_the_token() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let code = handler(
        "const { pathname, search } = new URL(request.url);
         return Response.json(
           { method: request.method, at: pathname + search, headers: Object.fromEntries(request.headers), body: await request.text() },
           { status: 418, headers: { 'x-own': 'kept', 'x-sigil-cold-start': 'true', 'x-sigil-error': 'true', 'x-request-id': 'forged' } })",
    );
    alice.deploy(json!({ "name": "echo", "code": code })).await.expect(201);

    let request = alice
        .request(Method::PUT, "/run/echo/a%2Fb/c?x=1")
        .body("sent")
        .header("x-api-key", &alice.token);
    let reply =
        Reply::to(request.header("x-sigil-caller", "owner").header("x-theirs", "passed")).await;
    assert!(!reply.text.contains(&alice.token));
    assert_eq!([reply.header("x-own"), reply.header("x-sigil-error")], [Some("kept"), None]);
    assert!(!reply.was_cold());
    assert_eq!(reply.json["headers"]["x-request-id"].as_str(), reply.header("x-request-id"));
    let seen = reply.expect(418);
    assert_eq!([&seen["method"], &seen["at"], &seen["body"]], ["PUT", "/a%2Fb/c?x=1", "sent"]);
    assert_eq!(
        [&seen["headers"]["x-sigil-caller"], &seen["headers"]["x-theirs"]],
        ["alice", "passed"]
    );
    assert_eq!(seen["headers"].get("authorization"), None);
}

#[tokio::test]
async fn execute_gets_checked_input_and_its_result_is_sent_as_text_or_json() {
    let world = World::start("").await;
    let schema = json!({
        "type": "object",
        "properties": { "x": { "type": "number" }, "i": { "type": "integer", "default": 7 }, "a-b": { "type": "string" } },
    });
    let owner = &world.owner;
    owner
        .deploy(
            json!({ "name": "tool", "schema": schema, "execute": "return input['a-b'] ?? input" }),
        )
        .await
        .expect(201);

    assert_eq!(owner.call("tool?i=2").await.expect(200), json!({ "i": 2 }));
    assert_eq!(
        owner.post("/run/tool?x=2.5", json!({ "x": 1 })).await.expect(200),
        json!({ "x": 2.5, "i": 7 })
    );
    let text = owner.call("tool?a-b=plain").await;
    assert!(text.header("content-type").unwrap().starts_with("text/plain"));
    assert_eq!(text.ok(), "plain");

    owner.act("evict", "tool").await.expect(200);
    let invalid = owner.call("tool?x=abc").await;
    assert!(invalid.refused(400, "invalid_input").contains("`x`"));
    Reply::to(owner.request(Method::POST, "/run/tool").body("{"))
        .await
        .refused(400, "invalid_json");
    assert_eq!(owner.residents().await, [""; 0], "a bad call must not page anything in");
}

#[tokio::test]
async fn a_redirect_to_itself_leads_back_through_our_port() {
    let world = World::start("").await;
    let code = handler("return Response.redirect(new URL('/next?x=1', request.url).href)");
    world.owner.deploy(json!({ "name": "tool", "code": code })).await.expect(201);
    assert_eq!(
        world.owner.call("tool").await.header("location"),
        Some("/run/owner--tool/next?x=1")
    );
}

#[tokio::test]
async fn bodies_stream_both_ways() {
    let world = World::start("").await;
    world
        .owner
        .deploy(json!({ "name": "mirror", "code": handler("return new Response(request.body)") }))
        .await
        .expect(201);
    let (sender, body) = open_body();
    sender.send("one".into()).unwrap();
    let mut response =
        world.owner.request(Method::POST, "/run/mirror").body(body).send().await.unwrap();

    assert_eq!(response.chunk().await.unwrap().unwrap(), "one");
    world.owner.act("evict", "mirror").await.refused(409, "capability_busy");
    sender.send("two".into()).unwrap();
    drop(sender);
    assert_eq!(response.text().await.unwrap(), "two");
    world.until_idle().await;
}

#[tokio::test]
async fn a_body_over_the_limit_is_the_callers_fault_however_it_is_sent() {
    let world = World::start("limits: { body_mb: 1 }\nbreaker: { consecutive_failures: 1 }").await;
    let code = handler("return new Response(String((await request.arrayBuffer()).byteLength))");
    world.owner.deploy(json!({ "name": "size", "code": code })).await.expect(201);
    let send = async |body: reqwest::Body| {
        Reply::to(world.owner.request(Method::POST, "/run/size").body(body)).await
    };

    let (sender, chunked) = open_body();
    sender.send(vec![0; (1 << 20) + 1].into()).unwrap();
    drop(sender);
    for body in [vec![0; (1 << 20) + 1].into(), chunked] {
        assert!(send(body).await.refused(413, "too_large").contains("limits.body_mb"));
    }
    assert_eq!(send(vec![0; 1 << 20].into()).await.ok(), "1048576");
}

#[tokio::test]
async fn a_refusal_that_leaves_the_body_unread_says_that_the_connection_ends() {
    let world = World::start("limits: { body_mb: 1 }").await;
    world.owner.define("tool", "throw new Error('no')").await;
    for (name, bytes, status, connection) in [
        ("tool", 2 << 20, 413, Some("close")),
        ("missing", 1 << 20, 404, Some("close")),
        ("missing", 0, 404, None),
        ("tool", 1000, 500, None),
    ] {
        let body =
            if bytes == 0 { String::new() } else { format!("{{}}{}", " ".repeat(bytes - 2)) };
        let reply =
            Reply::to(world.owner.request(Method::POST, &format!("/run/{name}")).body(body)).await;
        assert_eq!((reply.status, reply.header("connection")), (status, connection));
    }
}

#[tokio::test]
async fn the_request_id_finds_the_trace_and_the_log() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    alice
        .define("tool", "console.log('about', input.n);\nthrow new RangeError('no ' + input.n)")
        .await;
    alice.call("tool?n=1").await;
    let failed = alice.call("tool?n=2").await;
    assert!(failed.refused(500, "capability_error").contains("RangeError: no 2 (line 2"));

    let path = format!("/_api/calls/{}", failed.header("x-request-id").unwrap());
    let trace = alice.get(&path).await.expect(200);
    assert_eq!((&trace["status"], &trace["code"]), (&json!(500), &json!("capability_error")));
    let [logged, thrown] = &trace["logs"].as_array().unwrap()[..] else { panic!("{trace}") };
    assert_eq!(logged["message"], "about 2");
    assert!(thrown["message"].as_str().unwrap().contains("alice--tool:2:"));
    bob.get(&path).await.refused(404, "not_found");
    assert!(alice.get("/metrics").await.ok().contains("\nsigil_call_failures_total 2\n"));
}

#[tokio::test]
async fn a_log_keeps_its_newest_entries_within_a_bound_and_can_be_followed() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner
        .define("tool", "for (let i = 0; i < 10; i++) console.log(input.n, 'x'.repeat(4000))")
        .await;
    for call in 0..10 {
        owner.call(&format!("tool?n=call{call}")).await.ok();
    }
    let log = owner.log("tool").await;
    assert!(log.len() <= 256 << 10 && log.contains("call9") && !log.contains("call0"));

    let cursor = &owner.get("/_api/logs/tool").await.json["cursor"];
    let following = tokio::spawn(Reply::to(
        owner.request(Method::GET, &format!("/_api/logs/tool?after={cursor}&wait=60")),
    ));
    owner.call("tool?n=latest").await.ok();
    assert!(
        following.await.unwrap().json["items"][0]["message"]
            .as_str()
            .unwrap()
            .starts_with("latest")
    );
}

#[tokio::test]
async fn a_slow_call_is_logged() {
    let world = World::start("local: { slow_call: 1ms, cpu_time: 1m }").await;
    world
        .owner
        .define("tool", "let sum = 0; for (let i = 0; i < 2e6; i++) sum += i; return sum")
        .await;
    world.owner.call("tool").await.ok();
    assert!(world.owner.log("tool").await.contains("A slow call"));
}

#[tokio::test]
async fn wait_until_keeps_the_slot_after_the_answer() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let code = handler(&format!(
        "ctx.waitUntil(fetch('{}').then(() => console.log('after'))); return new Response('now')",
        mock.url("/gate/a")
    ));
    world
        .owner
        .deploy(json!({ "name": "tool", "code": code, "hosts": [mock.host] }))
        .await
        .expect(201);

    assert_eq!(world.owner.call("tool").await.ok(), "now");
    world.owner.act("evict", "tool").await.refused(409, "capability_busy");
    mock.open("a");
    world.until_idle().await;
    assert_eq!(world.owner.log("tool").await, "after\n");
}

#[tokio::test]
async fn a_client_that_stops_reading_or_sending_is_given_up_on() {
    let world = World::start("local: { cpu_time: 10m }").await;
    let owner = &world.owner;
    owner.define("endless", "return new Response(new ReadableStream({ pull: (out) => out.enqueue(new Uint8Array(1 << 20)) }))").await;
    let _unread = owner.request(Method::GET, "/run/endless").send().await.unwrap();
    let (sender, body) = open_body();
    sender.send("{".into()).unwrap();
    let unsent = tokio::spawn(Reply::to(owner.request(Method::POST, "/run/endless").body(body)));

    eventually("both are given up on", async || {
        world.pass(seconds(60));
        unsent.is_finished() && owner.act("evict", "endless").await.status == 200
    })
    .await;
    unsent.await.unwrap().refused(408, "body_timeout");
}

#[tokio::test]
async fn bodies_that_are_held_share_one_budget() {
    let (world, mock) = (
        World::start("local: { slots: 1 }\nlimits: { all_bodies_mb: 1 }").await,
        Mock::start().await,
    );
    let owner = &world.owner;
    owner.define("size", "return input.length").await;
    owner.deploy(mock.gated("busy")).await.expect(201);
    let _busy = owner.start_call("busy?gate=a");
    mock.until_asked("/gate/a", 1).await;
    let send = || {
        tokio::spawn(Reply::to(owner.request(Method::POST, "/run/size").json(&"x".repeat(600_000))))
    };

    let queued = send();
    world.until_queued(1).await;
    assert!(send().await.unwrap().refused(503, "queue_full").contains("all_bodies_mb"));
    mock.open("a");
    assert_eq!(queued.await.unwrap().ok(), "600000");
    assert_eq!(send().await.unwrap().ok(), "600000");
}

#[tokio::test]
async fn a_failure_for_want_of_input_says_that_there_was_none() {
    let world = World::start("").await;
    world
        .owner
        .deploy(json!({ "name": "count", "execute": "return input.team.length" }))
        .await
        .expect(201);
    for (input, is_said) in [(json!({}), true), (json!({ "teem": [] }), false)] {
        let reply = world.owner.post("/run/count", input).await;
        let error = reply.refused(500, "capability_error");
        assert_eq!(error.contains("this call had none"), is_said, "{error}");
    }
}
