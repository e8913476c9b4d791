//! Layer 5.

use super::shield_support::*;
use crate::support::*;

const MOODY: &str = "if (input.fail) throw new Error('boom'); return 'fine'";

fn falling_back(name: &str, fallback: Value) -> Value {
    json!({ "name": name, "execute": MOODY, "fallback": fallback })
}

#[tokio::test]
async fn a_fixed_answer_stands_in_for_a_failure_and_an_open_breaker_but_not_for_a_mistake() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice.deploy(falling_back("moody", json!({ "answer": { "known": false } }))).await.expect(201);
    assert_eq!(
        alice.inspect("moody").await.json["fallback"],
        json!({ "answer": { "known": false } })
    );
    for query in ["?fail=1"; 5].into_iter().chain([""]) {
        let reply = alice.call(&format!("moody{query}")).await;
        assert_eq!((labels(&reply), reply.json), ("answer".into(), json!({ "known": false })));
    }
    assert_eq!(alice.inspect("moody").await.json["access_count"], 5);
    Reply::to(alice.request(Method::POST, "/run/moody").body("{"))
        .await
        .refused(400, "invalid_json");
    assert_eq!(world.owner.alerts().await, ["tripped alice--moody"]);
    assert!(!world.owner.get("/_api/audit").await.text.contains("boom"));

    world.pass(seconds(10));
    let reply = alice.call("moody").await;
    assert_eq!((labels(&reply), reply.text), ("".into(), "fine".into()));
    assert_eq!(trail(&world.owner, "fallback").await, ["alice--moody open", "alice--moody closed"]);
}

#[tokio::test]
async fn a_chain_runs_in_one_slot_with_the_request_as_it_came_and_is_never_cached_as_fresh() {
    let world = World::start("local: { slots: 1 }").await;
    let alice = world.agent("alice").await;
    let echo = handler(
        "return Response.json([request.url, await request.text(), request.headers.get('authorization')])",
    );
    alice.deploy(json!({ "name": "last", "code": echo })).await.expect(201);
    let streamed_502 = handler(
        "return new Response(new ReadableStream({ start: (it) => it.close() }), { status: 502 })",
    );
    alice
        .deploy(
            json!({ "name": "middle", "code": streamed_502, "fallback": { "capability": "last" } }),
        )
        .await
        .expect(201);
    let mut first = falling_back("first", json!({ "capability": "middle" }));
    first["cache"] = json!({});
    alice.deploy(first).await.expect(201);

    for _ in 0..2 {
        let reply = alice.post("/run/first/a?fail=1", json!({ "n": 1 })).await;
        let seen = json!(["http://capability.localhost/a?fail=1", r#"{"n":1}"#, null]);
        assert_eq!((labels(&reply), reply.json), ("capability".into(), seen));
    }
}

#[tokio::test]
async fn loops_and_what_the_author_cannot_reach_are_refused_at_deploy() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    bob.define("private", MOODY).await;
    alice.define("one", MOODY).await;
    alice.deploy(falling_back("two", json!({ "capability": "one" }))).await.expect(201);
    for (fallback, code, words) in [
        (
            json!({ "capability": "two" }),
            "dependency_cycle",
            "alice--one → alice--two → alice--one",
        ),
        (json!({ "capability": "one" }), "dependency_cycle", "alice--one → alice--one"),
        (json!({ "capability": "bob--private" }), "missing_dependency", "is missing"),
        (json!({ "capability": "two", "answer": 1 }), "invalid_request", "one of"),
        (json!({ "answer": 1, "status": 101 }), "invalid_request", "status"),
    ] {
        assert!(
            alice.deploy(falling_back("one", fallback)).await.refused(400, code).contains(words),
            "{words}"
        );
    }
}

#[tokio::test]
async fn it_resolves_as_the_author_at_each_call_and_the_first_failure_stands_if_it_is_gone() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let shared =
        |public: bool| json!({ "name": "spare", "public": public, "execute": "return 'spare'" });
    bob.deploy(shared(true)).await.expect(201);
    alice.deploy(falling_back("moody", json!({ "capability": "bob--spare" }))).await.expect(201);
    assert_eq!(alice.call("moody?fail=1").await.ok(), "spare");
    bob.deploy(shared(false)).await.expect(201);
    assert!(alice.call("moody?fail=1").await.refused(500, "capability_error").contains("boom"));
    assert!(alice.log("moody").await.contains("Its fallback could not be used"));
}

#[tokio::test]
async fn a_capability_needs_a_grant_to_fall_back_to_a_pool() {
    let rig = Rig::start(json!({})).await;
    let waiting =
        rig.alice.deploy(falling_back("moody", json!({ "pool": "chat" }))).await.expect(202);
    assert_eq!(waiting["needs"][0]["grant"], "MODEL:chat");
    rig.owner.approve(&waiting, json!({})).await.expect(200);
    let reply = rig.alice.ask_at(Api::Chat, "/run/moody").with("fail", true).await;
    assert_eq!((labels(&reply), reply.answerer()), ("pool".into(), "a"));
    assert_eq!(
        (rig.a.last().target(), rig.a.last().header("authorization")),
        ("/v1/chat/completions", None)
    );
}

#[tokio::test]
async fn a_route_falls_back_to_another_pool_until_its_own_recovers() {
    let rig = routed(json!({ "fallback": { "pool": "spare" } }), json!({})).await;
    rig.a.fails_with(400);
    rig.alice.chat().await.expect(400);
    for status in [500, 429] {
        rig.a.fails_with(status);
        let reply = rig.alice.chat().streamed().await;
        assert_eq!((labels(&reply), reply.answerer()), ("pool".into(), "b"));
    }
    rig.b.fails_with(404);
    rig.alice.chat().await.model_error(429, "breaker_open");

    rig.a.behaves();
    rig.pass(seconds(10)).await;
    assert_eq!(labels(&rig.alice.chat().await), "");
    assert_eq!(
        trail(&rig.owner, "fallback").await,
        ["pool chat open", "pool chat 1", "pool chat closed"]
    );
    let looped = json!({ "set": { "routes[0].fallback.pool": "chat" } });
    rig.owner.send(Method::PATCH, "/_api/config", looped).await.refused(400, "invalid_config");
}

#[tokio::test]
async fn a_routes_fixed_text_comes_as_each_api_would_send_it_but_never_for_a_spent_cap() {
    let rig = routed(
        json!({ "fallback": { "answer": "Back \"soon\"." } }),
        json!({ "agents.daily_tokens": 1 }),
    )
    .await;
    let bob = rig.world.agent("bob").await;
    bob.chat().await.expect(200);
    rig.a.fails_with(500);
    bob.chat().await.model_error(429, "quota_exceeded");

    for (api, pointer, ending) in [
        (Api::Chat, "/choices/0/message/content", "[DONE]"),
        (Api::Completions, "/choices/0/text", "[DONE]"),
        (Api::Messages, "/content/0/text", "message_stop"),
        (Api::Responses, "/output/0/content/0/text", "response.completed"),
    ] {
        let whole = rig.alice.ask(api).await;
        assert_eq!(
            (labels(&whole), whole.json.pointer(pointer)),
            ("answer".into(), Some(&json!("Back \"soon\".")))
        );
        let stream = rig.alice.ask(api).streamed().await.ok();
        assert!(
            stream.contains(r#"Back \"soon\"."#)
                && stream.trim_end().lines().last().unwrap().contains(ending),
            "{stream}"
        );
    }
}

#[tokio::test]
async fn a_route_can_fall_back_to_a_capability_of_the_owners() {
    let rig = routed(json!({ "fallback": { "capability": "stand-in" } }), json!({})).await;
    rig.a.fails_with(500);
    rig.alice.chat().await.expect(500);
    rig.owner.define("stand-in", "return { asked: input.model }").await;
    let reply = rig.alice.chat().with("model", "big").await;
    assert_eq!((labels(&reply), reply.json), ("capability".into(), json!({ "asked": "big" })));
}

#[tokio::test]
async fn one_that_fails_now_and_then_trips_once_and_recovers_even_if_nobody_calls() {
    let world = World::start("").await;
    world.owner.deploy(falling_back("moody", json!({ "answer": "spare" }))).await.expect(201);
    for query in ["?fail=1", "", "", ""].repeat(4) {
        world.owner.call(&format!("moody{query}")).await.ok();
    }
    assert_eq!(trail(&world.owner, "fallback").await, ["owner--moody open"]);
    world.pass(seconds(300));
    world.owner.until_alerts(&[]).await;
}

#[tokio::test]
async fn whoever_calls_pays_for_the_pool_that_their_body_reaches() {
    let rig = Rig::start(json!({})).await;
    let mut shared = falling_back("moody", json!({ "pool": "chat" }));
    shared["public"] = true.into();
    rig.owner.deploy(shared).await.expect(201);
    rig.alice.ask_at(Api::Chat, "/run/owner--moody").with("fail", true).await.expect(200);
    assert_eq!(column(&rig.owner.get("/_api/usage").await.expect(200), "agent"), ["alice"]);
}

#[tokio::test]
async fn a_body_that_is_held_for_a_fallback_counts_once_against_the_budget() {
    let world = World::start("limits: { all_bodies_mb: 1 }").await;
    let owner = &world.owner;
    let length = handler("return new Response(`${(await request.arrayBuffer()).byteLength}`)");
    owner.deploy(json!({ "name": "last", "code": length, "cache": {} })).await.expect(201);
    let failing = handler("return new Response(null, { status: 502 })");
    let fallback = json!({ "capability": "last" });
    let first = json!({ "name": "first", "code": failing, "cache": {}, "fallback": fallback });
    owner.deploy(first).await.expect(201);
    let request = owner.request(Method::POST, "/run/first").body("x".repeat(600_000));
    assert_eq!(Reply::to(request).await.ok(), "600000");
}
