use futures_util::future::join_all;

use crate::support::*;

const TYPES: [&str; 3] = ["ephemeral", "normal", "persistent"];

async fn deploy_as(owner: &Caller, name: &str, kind: &str) -> Value {
    owner
        .deploy(json!({ "name": name, "type": kind, "execute": format!("return '{name}'") }))
        .await
        .expect(201)
}

/// One slot, which a call to `x` holds until the gate `x` is opened. `y` is paged out.
async fn one_busy_slot(settings: &str) -> (World, Mock, tokio::task::JoinHandle<Reply>) {
    let (world, mock) =
        (World::start(&format!("local: {{ slots: 1 }}\n{settings}")).await, Mock::start().await);
    world.owner.define("y", "return 'y'").await;
    world.owner.deploy(mock.gated("x")).await.expect(201);
    let running = world.owner.start_call("x?gate=x");
    mock.until_asked("/gate/x", 1).await;
    (world, mock, running)
}

#[tokio::test]
async fn the_fourth_deploy_evicts_the_right_victim_for_every_mix_of_types() {
    let world = World::start("local: { slots: 3 }").await;
    let owner = &world.owner;
    for mix in 0..81_usize {
        let ranks = [mix % 3, mix / 3 % 3, mix / 9 % 3, mix / 27];
        let names = ["a", "b", "c", "d"];
        for (name, rank) in names.into_iter().zip(ranks).take(3) {
            assert_eq!(deploy_as(owner, name, TYPES[rank]).await["cold_start"], false);
        }
        assert!(!owner.call("a").await.was_cold());
        // The call has made the order of use b, c, a.
        let victim = names[[1, 2, 0].into_iter().min_by_key(|index| ranks[*index]).unwrap()];

        let fourth = deploy_as(owner, "d", TYPES[ranks[3]]).await;
        assert_eq!(
            (&fourth["cold_start"], &fourth["evicted"]),
            (&json!(true), &json!(format!("owner--{victim}"))),
            "{ranks:?}"
        );
        assert_eq!(owner.inspect(victim).await.json["deployed"], false);

        let back = owner.call(victim).await;
        assert!(back.was_cold());
        assert_eq!(back.ok(), victim);
        assert!(!owner.call(victim).await.was_cold());
        assert_eq!(owner.get("/_health").await.json["used_slots"], 3);
        for name in names {
            owner.act("remove", name).await.expect(200);
        }
    }
    assert_eq!(owner.get("/_health").await.json["eviction_count"], 2 * 81);
}

#[tokio::test]
async fn every_page_in_and_eviction_is_recorded_with_its_cause() {
    let world = World::start("local: { slots: 2 }").await;
    let owner = &world.owner;
    for name in ["a", "b", "c"] {
        deploy_as(owner, name, "normal").await;
    }
    assert_eq!(owner.act("evict", "b").await.expect(200)["changed"], true);
    assert_eq!(owner.act("evict", "b").await.expect(200)["changed"], false);
    assert_eq!(owner.act("warm", "a").await.expect(200)["changed"], true);
    owner.call("b").await.ok();
    world.set("local.slots", json!(1)).await;
    world.until_idle().await;
    owner.act("remove", "b").await.expect(200);

    assert_eq!(
        world.paging("page_in").await,
        ["a deploy", "b deploy", "c deploy", "a warm", "b call"]
    );
    assert_eq!(
        world.paging("eviction").await,
        ["a capacity", "b manual", "c capacity", "a resized", "b removed"]
    );
    assert_eq!(
        owner.get("/_api/paging?kind=eviction").await.json["items"][4]["successor"],
        "owner--c"
    );
}

#[tokio::test]
async fn the_victim_order_is_a_setting() {
    let world = World::start("local: { slots: 2 }\neviction: { priority: [persistent, normal, ephemeral, ephemeral_expired] }").await;
    deploy_as(&world.owner, "a", "ephemeral").await;
    deploy_as(&world.owner, "b", "persistent").await;
    assert_eq!(deploy_as(&world.owner, "c", "normal").await["evicted"], "owner--b");
}

#[tokio::test]
async fn an_ephemeral_is_gone_the_moment_it_expires_and_is_the_first_victim() {
    let world = World::start("local: { slots: 2 }").await;
    let owner = &world.owner;
    assert_eq!(
        deploy_as(owner, "long", "ephemeral").await["expires_at"],
        "2027-01-15T09:00:00.000Z"
    );
    owner.define("cold", "return 1").await;
    owner.act("evict", "cold").await.expect(200);
    owner
        .deploy(json!({ "name": "short", "type": "ephemeral", "ttl": 2, "execute": "return 1" }))
        .await
        .expect(201);

    // Only the wall clock moves, as when the laptop sleeps, so no sweep runs.
    world.clock.suspend_for(seconds(1));
    owner.call("short").await.ok();
    world.clock.suspend_for(seconds(1));
    owner.call("short").await.refused(404, "not_found");
    owner.inspect("short").await.refused(404, "not_found");
    owner.call("cold").await.ok();
    assert_eq!(owner.residents().await, ["long", "cold"]);

    world.pass(seconds(3600));
    eventually("the sweep", async || owner.residents().await == ["cold"]).await;
    assert_eq!(world.paging("eviction").await, ["cold manual", "short expired", "long expired"]);
    assert_eq!(owner.get("/_api/trash").await.json["items"], json!([]));
}

#[tokio::test]
async fn an_agent_has_a_limited_number_of_live_ephemerals() {
    let world = World::start("ephemeral: { max_per_agent: 2, default_ttl: 60 }").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let ephemeral = |name: &str, result: u8| json!({ "name": name, "type": "ephemeral", "execute": format!("return {result}") });
    for (name, result) in [("a", 1), ("b", 1), ("b", 2)] {
        alice.deploy(ephemeral(name, result)).await.expect(201);
    }
    let third = alice.deploy(ephemeral("c", 1)).await;
    third.refused(429, "quota_exceeded");
    assert_eq!(third.header("retry-after"), Some("60"));
    bob.deploy(ephemeral("c", 1)).await.expect(201);

    world.pass(seconds(60));
    alice.deploy(ephemeral("c", 1)).await.expect(201);
}

#[tokio::test]
async fn fifty_calls_to_a_cold_capability_share_one_page_in() {
    let world = World::start("").await;
    let code = format!("let calls = 0; {}", handler("return Response.json(++calls)"));
    world.owner.deploy(json!({ "name": "count", "code": code })).await.expect(201);
    world.owner.act("evict", "count").await.expect(200);

    let replies = join_all((0..50).map(|_| world.owner.call("count"))).await;
    let mut counts: Vec<_> =
        replies.into_iter().map(|reply| reply.expect(200).as_u64().unwrap()).collect();
    counts.sort();
    assert_eq!(counts, Vec::from_iter(1..=50));
    assert_eq!(world.paging("page_in").await, ["count deploy", "count call"]);
}

#[tokio::test]
async fn with_one_slot_the_running_call_finishes_and_then_the_next_runs() {
    let (world, mock, x) = one_busy_slot("").await;
    let y = world.owner.start_call("y");
    world.until_queued(1).await;
    assert_eq!(world.owner.residents().await, ["x"]);
    assert_eq!(
        world.owner.define("z", "return 'z'").await["deployed"],
        false,
        "a deploy does not queue"
    );

    mock.open("x");
    assert_eq!(x.await.unwrap().ok(), "x");
    assert_eq!(y.await.unwrap().ok(), "y");
    assert_eq!(world.owner.call("z").await.ok(), "z");
}

#[tokio::test]
async fn the_queue_has_a_bound_and_a_deadline_and_blames_no_capability() {
    let (world, mock, x) =
        one_busy_slot("scheduler: { queue_limit: 1 }\nbreaker: { consecutive_failures: 1 }").await;
    let waiting = world.owner.start_call("y");
    world.until_queued(1).await;
    let full = world.owner.call("y").await;
    full.refused(503, "queue_full");
    assert_eq!((full.header("retry-after"), &full.json["layer"]), (Some("1"), &json!("scheduler")));

    world.pass(seconds(30));
    waiting.await.unwrap().refused(503, "queue_timeout");
    mock.open("x");
    x.await.unwrap().ok();
    world.owner.call("y").await.ok();
}

#[tokio::test]
async fn a_caller_that_hangs_up_gives_up_its_place_and_its_slot() {
    let (world, _mock, x) = one_busy_slot("").await;
    let y = world.owner.start_call("y");
    world.until_queued(1).await;
    y.abort();
    world.until_queued(0).await;
    x.abort();
    world.until_idle().await;
    assert_eq!(world.owner.residents().await, ["x"]);
}

#[tokio::test]
async fn a_running_call_outlives_a_new_version_and_a_removal() {
    let (world, mock, old) = one_busy_slot("").await;
    world.owner.define("x", "return 'new'").await;
    assert_eq!(world.owner.call("x").await.ok(), "new");
    world.owner.act("remove", "x").await.expect(200);
    assert_eq!(world.owner.residents().await, ["x"]);

    mock.open("x");
    assert_eq!(old.await.unwrap().ok(), "x");
    eventually("the slot is free", async || world.owner.residents().await.is_empty()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn under_churn_every_call_gets_its_own_capabilitys_answer_and_thrashing_is_reported() {
    let world = World::start("local: { slots: 3 }").await;
    for number in 0..10 {
        deploy_as(&world.owner, &format!("c{number}"), TYPES[number % 3]).await;
    }
    let callers = (0..16).map(async |caller| {
        for round in 0..25 {
            let name = format!("c{}", (caller * 7 + round * 3) % 10);
            assert_eq!(world.owner.call(&name).await.ok(), name);
            assert!(world.owner.get("/_health").await.json["used_slots"].as_u64().unwrap() <= 3);
        }
    });
    join_all(callers).await;

    let alerts = async || world.owner.get("/_api/status").await.json["alerts"].clone();
    assert!(alerts().await[0]["message"].as_str().unwrap().contains("Raise local.slots from 3"));
    world.pass(seconds(60));
    eventually("the alert ends", async || alerts().await == json!([])).await;
}

#[tokio::test]
async fn raising_the_slots_ends_the_thrashing_alert() {
    let world = World::start("local: { slots: 1 }\nscheduler: { thrash_returns: 1 }").await;
    for name in ["a", "b"] {
        deploy_as(&world.owner, name, "normal").await;
    }
    world.owner.call("a").await.ok();
    let alerts = async || world.owner.get("/_api/status").await.json["alerts"].clone();
    assert_eq!(alerts().await[0]["code"], "thrashing");
    world.set("local.slots", json!(2)).await;
    assert_eq!(alerts().await, json!([]));
}

#[tokio::test]
async fn prewarming_brings_in_the_most_called_but_never_at_the_cost_of_hotter_ones() {
    let world = World::start("local: { slots: 2 }").await;
    for (name, calls) in [("warm", 3), ("tepid", 2), ("cool", 1), ("hot", 9)] {
        world.owner.define(name, "return 1").await;
        for _ in 0..calls {
            world.owner.call(name).await.ok();
        }
    }
    assert_eq!(world.owner.residents().await, ["cool", "hot"]);
    world.pass(seconds(3600));
    eventually("the hourly prewarm", async || world.owner.residents().await == ["hot", "warm"])
        .await;

    world.until_idle().await;
    let slot = world.owner.get("/_api/slots").await.json["items"][1].take();
    assert!(slot["prewarmed_at"].as_i64().unwrap() > slot["last_access"].as_i64().unwrap());
    world.owner.act("evict", "hot").await.expect(200);
    let world = world.restart().await;
    world.until_idle().await;
    assert!(!world.owner.call("hot").await.was_cold());
    let prewarmed: Vec<_> =
        world.paging("page_in").await.into_iter().filter(|it| it.ends_with("prewarm")).collect();
    assert_eq!(prewarmed, ["warm prewarm", "hot prewarm"]);
}

#[tokio::test]
async fn the_memory_budget_evicts_in_the_same_order() {
    let world = World::start("local: { total_memory_mb: 50 }").await;
    let code = format!(
        "globalThis.held = new Uint8Array(14 << 20).fill(1); {}",
        handler("return new Response('')")
    );
    for (name, kind) in [("a", "persistent"), ("b", "normal"), ("c", "normal")] {
        world.owner.deploy(json!({ "name": name, "type": kind, "code": code })).await.expect(201);
    }
    assert_eq!(
        world.owner.deploy(json!({ "name": "d", "code": code })).await.json["evicted"],
        "owner--b"
    );

    world.owner.define("grows", "globalThis.held = new Uint8Array(14 << 20).fill(1)").await;
    world.owner.call("grows").await.ok();
    eventually("growth evicts", async || {
        world.paging("eviction").await == ["b memory", "c memory"]
    })
    .await;
    assert!(
        world.owner.get("/_api/slots").await.json["memory_bytes"].as_u64().unwrap() <= 50 << 20
    );
}
