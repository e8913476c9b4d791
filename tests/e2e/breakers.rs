use crate::support::*;

const MOODY: &str = "if (input.fail) throw new Error('boom'); return 'fine'";

/// Each breaker as `target caller state`.
async fn states(world: &World) -> Vec<String> {
    let breakers = world.owner.get("/_api/breakers").await.expect(200);
    let describe = |it: &Value| {
        ["target", "caller", "state"].map(|field| it[field].as_str().unwrap()).join(" ")
    };
    breakers["items"].as_array().unwrap().iter().map(describe).collect()
}

async fn trip(caller: &Caller, name: &str) {
    for _ in 0..5 {
        assert_eq!(caller.call(&format!("{name}?fail=1")).await.status, 500);
    }
}

#[tokio::test]
async fn five_throws_open_its_own_breaker_and_no_other() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    alice.deploy(json!({ "name": "moody", "public": true, "execute": MOODY })).await.expect(201);
    alice.define("other", MOODY).await;
    trip(&alice, "moody").await;

    let refused = alice.call("moody").await;
    assert!(refused.refused(503, "breaker_open").contains("5 failures in a row"));
    assert_eq!(
        (refused.header("retry-after"), &refused.json["layer"]),
        (Some("10"), &json!("capability"))
    );
    assert_eq!(alice.inspect("moody").await.json["access_count"], 5);
    alice.call("other").await.ok();
    bob.call("alice--moody").await.ok();
    assert_eq!(
        states(&world).await,
        ["alice--moody alice open", "alice--moody bob closed", "alice--other alice closed"]
    );
    assert!(
        world.owner.get("/_api/breakers").await.json["items"][0]["last_error"]
            .as_str()
            .unwrap()
            .contains("boom")
    );
}

#[tokio::test]
async fn it_recovers_through_one_probe_and_a_cancelled_probe_frees_the_next() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let owner = &world.owner;
    let mut tool = mock.gated("tool");
    tool["execute"] =
        format!("if (input.fail) throw 1; {}", tool["execute"].as_str().unwrap()).into();
    owner.deploy(tool).await.expect(201);
    trip(owner, "tool").await;

    world.pass(seconds(10));
    assert_eq!(states(&world).await, ["owner--tool owner half_open"]);
    owner.call("tool?fail=1").await.expect(500);
    assert_eq!(owner.call("tool").await.header("retry-after"), Some("20"));

    world.pass(seconds(20));
    let cancelled = owner.start_call("tool?gate=never");
    mock.until_asked("/gate/never", 1).await;
    cancelled.abort();
    world.until_idle().await;

    let probe = owner.start_call("tool?gate=probe");
    mock.until_asked("/gate/probe", 1).await;
    owner.call("tool").await.refused(503, "breaker_open");
    mock.open("probe");
    probe.await.unwrap().ok();
    assert_eq!(states(&world).await, ["owner--tool owner closed"]);
}

#[tokio::test]
async fn a_mended_deploy_works_at_once() {
    let world = World::start("").await;
    world.owner.define("tool", MOODY).await;
    trip(&world.owner, "tool").await;
    world.owner.define("tool", "return 'mended'").await;
    assert_eq!(world.owner.call("tool?fail=1").await.ok(), "mended");
}

#[tokio::test]
async fn its_own_5xx_counts_but_a_callers_mistake_does_not() {
    let world = World::start("").await;
    let schema = json!({ "properties": { "status": { "type": "integer" } } });
    let execute = "return new Response('', { status: input.status })";
    world
        .owner
        .deploy(json!({ "name": "tool", "schema": schema, "execute": execute }))
        .await
        .expect(201);
    for _ in 0..6 {
        world.owner.call("tool?status=x").await.expect(400);
        world.owner.call("tool?status=404").await.expect(404);
    }
    for _ in 0..5 {
        world.owner.call("tool?status=502").await.expect(502);
    }
    world.owner.call("tool?status=200").await.refused(503, "breaker_open");
}

#[tokio::test]
async fn failing_half_the_time_opens_it() {
    let world = World::start("").await;
    world.owner.define("tool", MOODY).await;
    for _ in 0..5 {
        world.owner.call("tool").await.ok();
        world.owner.call("tool?fail=1").await.expect(500);
    }
    assert!(
        world.owner.call("tool").await.refused(503, "breaker_open").contains("5 of the last 10")
    );
}

#[tokio::test]
async fn a_stream_that_breaks_off_is_a_failure() {
    let (world, mock) =
        (World::start("breaker: { consecutive_failures: 1 }").await, Mock::start().await);
    let code = handler(&format!(
        "return new Response(new ReadableStream({{
           start: (stream) => stream.enqueue(new TextEncoder().encode('first')),
           pull: () => fetch('{}').then(() => {{ throw new Error('half way') }}),
         }}))",
        mock.url("/gate/a")
    ));
    world
        .owner
        .deploy(json!({ "name": "tool", "code": code, "hosts": [mock.host] }))
        .await
        .expect(201);
    let response = world.owner.request(Method::GET, "/run/tool").send().await.unwrap();
    mock.open("a");
    assert!(response.text().await.is_err(), "a cut stream must not look whole");
    world.owner.call("tool").await.refused(503, "breaker_open");
    assert!(world.owner.log("tool").await.contains("half way"));
}

#[tokio::test]
async fn the_owners_hold_outlasts_time_and_redeploys_until_it_is_reset() {
    let world = World::start("").await;
    let (alice, target) = (world.agent("alice").await, json!({ "target": "alice--tool" }));
    alice.define("tool", "return 1").await;
    world.owner.post("/_api/breakers/hold", target.clone()).await.expect(200);
    world.pass(seconds(3600));
    alice.define("tool", "return 2").await;
    assert!(alice.call("tool").await.refused(503, "breaker_open").contains("owner holds it"));

    world.owner.post("/_api/breakers/reset", target).await.expect(200);
    assert_eq!(alice.call("tool").await.ok(), "2");
}

#[tokio::test]
async fn waking_from_sleep_probes_at_once() {
    let world = World::start("breaker: { open_for: 5m }").await;
    world.owner.define("tool", MOODY).await;
    trip(&world.owner, "tool").await;
    world.clock.suspend_for(seconds(3600));
    world.pass(seconds(5));
    eventually("the probe", async || world.owner.call("tool").await.status == 200).await;
}

#[tokio::test]
async fn a_hold_covers_pinned_versions_later_agents_and_a_return_from_the_trash() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let shared = |result: u8| json!({ "name": "tool", "public": true, "execute": format!("return {result}") });
    alice.deploy(shared(1)).await.expect(201);
    bob.deploy(json!({ "name": "user", "requires": ["alice--tool"], "execute": "return deps['alice--tool']()" })).await.expect(201);
    alice.deploy(shared(2)).await.expect(201);
    world.owner.post("/_api/breakers/hold", json!({ "target": "alice--tool" })).await.expect(200);

    assert!(bob.call("user").await.refused(500, "capability_error").contains("holds it open"));
    world.agent("carol").await.call("alice--tool").await.refused(503, "breaker_open");
    alice.act("remove", "tool").await.expect(200);
    alice.act("restore", "tool").await.expect(201);
    world
        .owner
        .post("/_api/breakers/reset", json!({ "target": "alice--tool", "caller": "bob" }))
        .await
        .expect(200);
    alice.call("tool").await.refused(503, "breaker_open");
    assert_eq!(bob.call("user").await.ok(), "1");
}

#[tokio::test]
async fn the_status_counts_the_open_ones_however_they_come_and_go() {
    let world = World::start("agents: { deploy_cooldown: 0 }").await;
    let (owner, alice, bob) = (&world.owner, world.agent("alice").await, world.agent("bob").await);
    let check = async |count: usize| {
        let listed = states(&world).await.iter().filter(|it| !it.ends_with("closed")).count();
        let counted = owner.get("/_api/status").await.json["open_breakers"].take();
        assert_eq!((listed, counted), (count, json!(count)));
    };
    let deploy = async |description: &str| {
        let tool =
            json!({ "name": "tool", "public": true, "execute": MOODY, "description": description });
        alice.deploy(tool).await.expect(201);
    };
    deploy("first").await;
    trip(&alice, "tool").await;
    trip(&bob, "alice--tool").await;
    check(2).await;
    world.pass(seconds(10));
    check(2).await;
    alice.call("tool").await.ok();
    check(1).await;
    owner.delete("/_api/agents/bob").await.expect(200);
    check(0).await;

    trip(&alice, "tool").await;
    deploy("second").await;
    check(0).await;
    owner.post("/_api/breakers/hold", json!({ "target": "alice--tool" })).await.expect(200);
    check(1).await;
    deploy("third").await;
    check(1).await;
    alice.act("remove", "tool").await.expect(200);
    check(0).await;
}
