//! What outlasts a restart, for how long, and in how much room.

use crate::support::*;

async fn failing(world: &World) {
    world
        .owner
        .define(
            "job",
            "console.log(input.say ?? 'hello'); if (input.fail) throw new Error('down'); return 1",
        )
        .await;
}

async fn figures(owner: &Caller) -> Value {
    let status = owner.get("/_api/status").await.expect(200);
    let mut figures = vec![status["totals"].clone(), status["totals_since"].clone()];
    for range in ["15m", "24h", "7d"] {
        figures.push(owner.get(&format!("/_api/traffic/series?range={range}")).await.expect(200));
    }
    figures.into()
}

#[tokio::test]
async fn logs_failed_calls_totals_and_charts_read_the_same_after_a_crash() {
    let world = World::start("local: { slots: 1 }\ntraffic: { record_bodies: true }").await;
    failing(&world).await;
    world.owner.define("other", "return 1").await;
    world
        .owner
        .post("/run/job", json!({ "fail": true, "prompt": "a recorded body" }))
        .await
        .expect(500);
    world.owner.call("job?say=last-words").await.expect(200);
    world.owner.call("missing").await.expect(404);
    assert!(!world.has_on_disk("last-words"), "a call wrote to disk");
    let failures = world.owner.get("/_api/traffic?failures=true").await.expect(200);
    let path = format!("/_api/traffic/{}", failures["items"][1]["id"]);
    let mut detail = world.owner.get(&path).await.expect(200);
    detail.as_object_mut().unwrap().retain(|key, _| !key.ends_with("_body"));

    world.pass(seconds(5));
    eventually("it is saved", async || world.has_on_disk("last_id")).await;
    // A write of its own, which comes after that save's commit.
    world.owner.define("later", "return 1").await;
    let after = world.after_a_crash().await;
    assert_eq!(after.owner.log("job").await, world.owner.log("job").await);
    assert_eq!(after.owner.get("/_api/traffic").await.expect(200)["items"], failures["items"]);
    assert_eq!(after.owner.get(&path).await.expect(200), detail);
    assert_eq!(figures(&after.owner).await, figures(&world.owner).await);
    assert!(!world.has_on_disk("a recorded body"));

    after.owner.call("job?say=new").await.expect(200);
    assert!(after.owner.log("job").await.ends_with("last-words\nnew\n"));
    assert_eq!(after.owner.get("/_api/status").await.json["totals"]["calls"], 3);
}

#[tokio::test]
async fn it_goes_after_seven_days_or_when_it_is_cleared_or_its_capability_is_removed() {
    let world = World::start("").await;
    failing(&world).await;
    world.owner.deploy(json!({ "name": "job", "schedule": "0 0 1 1 *" })).await.expect(201);
    let act = async |world: &World, say: &str| {
        world.owner.call(&format!("job?fail=1&say={say}")).await.expect(500);
        for _ in 0..2 {
            world.owner.post("/_api/runs/job", json!({})).await.expect(200);
        }
    };
    let counts = async |owner: &Caller| {
        let failures = owner.get("/_api/traffic?failures=true").await.json["total"].take();
        json!([
            owner.log("job").await.matches("said").count(),
            failures,
            column(&owner.runs("job").await, "status").len()
        ])
    };
    act(&world, "said-first").await;
    world.clock.suspend_for(hours(4 * 24));
    act(&world, "said-second").await;
    let world = world.restart().await;
    assert_eq!(counts(&world.owner).await, json!([2, 2, 4]));
    world.pass(hours(4 * 24));
    // The last three runs stay, however old.
    eventually("the first are gone", async || counts(&world.owner).await == json!([1, 1, 3])).await;

    world.owner.delete("/_api/traffic").await.expect(200);
    assert_eq!(counts(&world.after_a_crash().await.owner).await, json!([1, 0, 3]));
    world.owner.act("remove", "job").await.expect(200);
    failing(&world).await;
    assert_eq!(counts(&world.after_a_crash().await.owner).await, json!([0, 0, 0]));
}

#[tokio::test]
async fn no_secret_is_written_and_an_agent_learns_nothing_of_one_from_a_restored_call() {
    let rig = Rig::start(json!({})).await;
    let (long, short) = ("a-secret-that-is-long-enough", "hunter2");
    rig.owner.set_secret("LONG", long).await;
    rig.owner.set_secret("SHORT", short).await;
    let holder =
        json!({ "name": "holder", "execute": "return env.LONG", "bindings": ["SECRET:LONG"] });
    rig.owner.deploy(holder).await.expect(201);
    let execute = "const key = await deps.holder(); console.log(key); return key";
    let job =
        json!({ "name": "job", "execute": execute, "requires": ["holder"], "schedule": "@yearly" });
    rig.owner.deploy(job).await.expect(201);
    assert_eq!(
        rig.owner.post("/_api/runs/job", json!({})).await.expect(200)["output"],
        "[secret value]"
    );
    let guess =
        rig.alice.request(Method::POST, &format!("/v1/{short}")).header("x-request-id", "guess");
    assert_eq!(Reply::to(guess.json(&json!({ "model": long }))).await.status, 404);

    let rig = rig.restart().await;
    assert!(!rig.world.has_on_disk(long) && !rig.world.has_on_disk(short));
    assert_eq!(rig.owner.get("/_api/traffic").await.json["items"][0]["path"], "/v1/[secret SHORT]");
    let seen = rig.alice.get("/_api/calls/guess").await;
    assert!(!seen.text.contains("secret") && seen.expect(200)["status"] == 404);
}

#[tokio::test]
async fn it_stays_within_its_size_and_a_busy_schedule_leaves_a_rare_ones_runs() {
    let world = World::start("history: { size_mb: 1, runs: 1000 }\nbreaker: { consecutive_failures: 9999, min_calls: 9999 }").await;
    let owner = &world.owner;
    owner
        .deploy(json!({ "name": "rare", "execute": "return 'kept'", "schedule": "@yearly" }))
        .await
        .expect(201);
    owner.post("/_api/runs/rare", json!({})).await.expect(200);
    for name in ["a", "b", "c", "d"] {
        let execute = "console.log('x'.repeat(8000)); throw new Error('y'.repeat(1900))";
        owner
            .deploy(json!({ "name": name, "execute": execute, "schedule": "@yearly" }))
            .await
            .expect(201);
        for _ in 0..50 {
            owner.post(&format!("/_api/runs/{name}"), json!({})).await.expect(200);
        }
    }
    let world = world.restart().await;
    let owner = &world.owner;
    let (mut logs, mut runs) = (0, 0);
    for name in ["a", "b", "c", "d"] {
        logs += owner.log(name).await.len();
        runs += owner.runs(name).await["items"].to_string().len();
    }
    let calls = owner.get("/_api/traffic").await.json["total"].as_u64().unwrap();
    assert!(
        (100_000..512 << 10).contains(&logs) && (200_000..257 << 10).contains(&runs),
        "{logs} {runs}"
    );
    assert!((30..65).contains(&calls), "{calls}");
    assert_eq!(column(&owner.runs("rare").await, "output"), ["kept"]);
}

#[tokio::test]
async fn a_long_log_says_how_much_is_earlier_and_pages_back() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner.define("talker", "for (let n = 1; n <= 301; n++) console.log(n); return 1").await;
    owner.call("talker").await.ok();
    let page = owner.get("/_api/logs/talker").await.expect(200);
    assert_eq!(json!([page["earlier"], page["items"][0]["message"]]), json!([101, "102"]));
    let page = owner
        .get(&format!("/_api/logs/talker?before={}", page["items"][0]["id"]))
        .await
        .expect(200);
    assert_eq!(
        json!([page["earlier"], page["items"][0]["message"], page["items"][100]["message"]]),
        json!([0, "1", "101"])
    );
}
