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

/// The targets that `/_api/layers` shows as tripped under the capabilities' breakers.
async fn tripped(world: &World) -> Vec<Value> {
    let rules = world.owner.get("/_api/layers").await.expect(200);
    let rule = find(&rules["items"], "rule", "capability_breaker");
    column(&json!({ "items": rule["tripped"] }), "target")
}

#[tokio::test]
async fn calls_that_fail_after_their_version_is_replaced_open_nothing() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let (world, mock) = (World::start("").await, Mock::start().await);
    let owner = &world.owner;
    let execute = format!("await fetch('{}'); throw 1", mock.url("/gate/g"));
    owner
        .deploy(json!({ "name": "tool", "hosts": [mock.host], "execute": execute }))
        .await
        .expect(201);
    let running: Vec<_> = (0..5).map(|_| owner.start_call("tool")).collect();
    mock.until_asked("/gate/g", 5).await;
    // These have their version by the time that they are asked for their bodies.
    let mut arriving = Vec::new();
    for _ in 0..5 {
        let mut stream =
            tokio::net::TcpStream::connect(&owner.url["http://".len()..]).await.unwrap();
        let head = format!(
            "POST /run/tool HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n\
             content-length: 2\r\nexpect: 100-continue\r\nconnection: close\r\n\r\n",
            owner.token
        );
        stream.write_all(head.as_bytes()).await.unwrap();
        stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();
        arriving.push(stream);
    }
    let mended = json!({ "name": "tool", "hosts": [mock.host], "execute": "return 2" });
    owner.deploy(mended).await.expect(201);
    mock.open("g");
    for (call, mut stream) in running.into_iter().zip(arriving) {
        call.await.unwrap().expect(500);
        let mut answer = String::new();
        stream.write_all(b"{}").await.unwrap();
        stream.read_to_string(&mut answer).await.unwrap();
        assert_has(&answer, "capability_error");
    }
    owner.call("tool").await.ok();
    assert_eq!(states(&world).await, ["owner--tool owner closed"]);
    assert!(tripped(&world).await.is_empty() && owner.alerts().await.is_empty());
}

#[tokio::test]
async fn the_layers_show_a_caller_as_tripped_while_any_version_is_open_for_it() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let shared = |execute: &str| json!({ "name": "tool", "public": true, "execute": execute });
    alice.deploy(shared("throw 1")).await.expect(201);
    let execute = "return deps['alice--tool']().catch(() => 0)";
    bob.deploy(json!({ "name": "user", "requires": ["alice--tool"], "execute": execute }))
        .await
        .expect(201);
    alice.deploy(shared(MOODY)).await.expect(201);
    for _ in 0..5 {
        bob.call("user").await.ok();
    }
    trip(&bob, "alice--tool").await;
    world.pass(seconds(10));
    bob.call("alice--tool").await.ok();
    assert_eq!(tripped(&world).await, ["alice--tool for bob"]);

    world.owner.post("/_api/breakers/hold", json!({ "target": "alice--tool" })).await.expect(200);
    alice.act("remove", "tool").await;
    world.owner.delete("/_api/agents/alice?force=true").await.expect(200);
    assert!(tripped(&world).await.is_empty());
}

#[tokio::test]
async fn holds_and_their_exceptions_outlast_a_restart_and_move_with_an_export() {
    let rig = Rig::start(json!({})).await;
    let bob = rig.world.agent("bob").await;
    for name in ["all", "one", "freed"] {
        let tool = json!({ "name": name, "public": true, "execute": "return 1" });
        rig.alice.deploy(tool).await.expect(201);
    }
    for (action, target, caller) in [
        ("hold", "alice--all", None),
        ("reset", "alice--all", Some("bob")),
        ("hold", "alice--one", Some("bob")),
        ("hold", "alice--freed", Some("bob")),
        ("reset", "alice--freed", None),
        ("hold", "a", None),
        ("hold", "b", None),
        ("reset", "b", None),
    ] {
        let target = json!({ "target": target, "caller": caller });
        rig.owner.post(&format!("/_api/breakers/{action}"), target).await.expect(200);
    }
    let tokens = [rig.alice.token.clone(), bob.token];
    let check = async |world: &World| {
        let breakers = world.owner.get("/_api/breakers").await.expect(200);
        assert_eq!(column(&breakers, "target"), ["alice--all", "alice--one", "a", "b"]);
        assert_eq!(column(&breakers, "held"), [true, true, true, false]);
        assert_eq!(tripped(world).await, ["alice--all", "alice--one for bob"]);
        let mut statuses = Vec::new();
        for token in &tokens {
            let agent = Caller::new(&world.owner.url, token);
            for name in ["alice--all", "alice--one", "alice--freed"] {
                statuses.push(agent.call(name).await.status);
            }
            assert_eq!(agent.chat().answerer().await, "b");
        }
        assert_eq!(statuses, [503, 200, 200, 200, 503, 200]);
    };
    let rig = rig.restart().await;
    check(&rig.world).await;

    let file =
        json!({ "file": rig.world.home.path().join("moved.age"), "passphrase": "long enough" });
    rig.owner.post("/_api/data/export", file.clone()).await.expect(201);
    let other = World::start("").await;
    other.owner.post("/_api/data/import", file).await.expect(202);
    eventually("the import is in force", async || {
        other.in_process(Method::GET, "/_api/data", Value::Null).await["last_import"].is_object()
    })
    .await;
    let owner = Caller::new(&other.app.url().unwrap(), &other.owner.token);
    check(&World { owner, ..other }).await;

    rig.owner.post("/_api/breakers/reset", json!({ "target": "a" })).await.expect(200);
    assert_eq!(rig.restart().await.answerers(1).await, "a");
}

#[tokio::test]
async fn the_audit_log_has_the_end_of_a_pause_and_the_owners_acts_as_such() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner.define("moody", MOODY).await;
    trip(owner, "moody").await;
    let entries = async || {
        let items =
            owner.get("/_api/audit?rule=capability_breaker").await.expect(200)["items"].take();
        let describe = |it: &Value| format!("{} {}", it["state"].as_str().unwrap(), it["by_owner"]);
        Vec::from_iter(items.as_array().unwrap().iter().rev().map(describe))
    };
    world.pass(seconds(10));
    eventually("the pause ends with no call", async || entries().await.len() == 2).await;
    let rule = find(&owner.get("/_api/layers").await.json["items"], "rule", "capability_breaker");
    assert_eq!(rule["state"], "half_open");
    assert_eq!(owner.call("moody?fail=1").await.status, 500);

    for act in ["hold", "hold", "reset"] {
        owner
            .post(&format!("/_api/breakers/{act}"), json!({ "target": "moody" }))
            .await
            .expect(200);
    }
    assert_eq!(
        entries().await,
        ["open false", "half_open false", "open false", "open true", "closed true"]
    );
    assert_has(
        &owner.get("/_api/audit").await.text,
        "The owner has reset the breaker of owner--moody.",
    );
}
