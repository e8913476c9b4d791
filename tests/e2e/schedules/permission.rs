//! The owner's hand on a schedule.

use super::*;

/// Alice's hourly job, approved, beside the owner's, whose runs show that the agenda has looked.
async fn scene(more: Value) -> (World, Caller) {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let mut request = job("job", json!("0 * * * *"));
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let waiting = alice.deploy(request).await.expect(202);
    assert_eq!(state(&alice, "job").await, "waiting");
    world.owner.approve(&waiting, json!({})).await.expect(200);
    world.owner.deploy(job("witness", json!("0 * * * *"))).await.expect(201);
    (world, alice)
}

/// It misses 09:00, and then `mend` lets it run again from 10:00.
async fn misses_one_hour(world: &World, expected: &str, mend: impl Future) {
    let owner = &world.owner;
    assert_eq!(state(owner, "alice--job").await, expected);
    world.pass(hours(1));
    owner.until_runs("witness", 1).await;
    let runs = owner.runs("alice--job").await;
    assert_eq!(json!([runs["items"], runs["next_at"]]), json!([[], null]));
    mend.await;
    assert_eq!(owner.runs("alice--job").await["next_at"], after_dawn(hours(2)));
    world.pass(hours(1));
    assert_eq!(outputs(&owner.until_runs("alice--job", 1).await), ["2027-01-15T10:00"]);
}

#[tokio::test]
async fn a_revoked_grant_stops_its_runs_until_it_is_given_again() {
    for (grant, status) in [("SCHEDULE:0 * * * *", "serving"), ("HOST:10.0.0.1:80", "refused")] {
        let (world, alice) = scene(json!({ "hosts": ["10.0.0.1:80"] })).await;
        let revocation = json!({ "capability": "alice--job", "grant": grant });
        world.owner.post("/_api/grants/revoke", revocation).await.expect(200);
        assert_eq!(alice.inspect("job").await.json["status"], status);
        let request = json!({ "capability": "alice--job", "version": 1 });
        let approve = async { world.owner.approve(&request, json!({})).await.expect(200) };
        misses_one_hour(&world, "waiting", approve).await;
    }
}

#[tokio::test]
async fn a_pause_outlasts_a_restart_and_the_authors_deploys() {
    let (world, alice) = scene(json!({})).await;
    let by_alice =
        alice.send(Method::PATCH, "/_api/schedules/job", json!({ "paused": true })).await;
    by_alice.refused(403, "forbidden");
    world.owner.pause("alice--job", true).await;
    alice.deploy(json!({ "name": "job", "description": "Again" })).await.expect(201);
    let world = world.restart().await;
    misses_one_hour(&world, "paused", world.owner.pause("alice--job", false)).await;
}

#[tokio::test]
async fn nothing_runs_for_an_agent_whose_token_is_revoked() {
    let (world, _) = scene(json!({})).await;
    world.owner.post("/_api/agents/alice/revoke", json!({})).await.expect(200);
    misses_one_hour(&world, "blocked", world.owner.post("/_api/agents/alice/rotate", json!({})))
        .await;
}

#[tokio::test]
async fn a_raised_min_interval_binds_what_is_stored() {
    let (world, _) = scene(json!({})).await;
    world.set("schedules.min_interval", json!("2h")).await;
    let view = &world.owner.runs("alice--job").await["schedule"];
    assert_eq!(view["state"], "blocked");
    assert_has(view["reason"].as_str().unwrap(), "schedules.min_interval");
}

#[tokio::test]
async fn new_code_keeps_the_grant_and_new_times_wait_while_the_old_ones_run() {
    let (world, alice) = scene(json!({})).await;
    alice
        .deploy(json!({ "name": "job", "execute": "return 'new'", "schedule": "0 * * * *" }))
        .await
        .expect(201);
    let waiting =
        alice.deploy(json!({ "name": "job", "schedule": "30 * * * *" })).await.expect(202);
    world.pass(hours(1));
    assert_eq!(outputs(&alice.until_runs("job", 1).await), ["new"]);
    world.owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(alice.runs("job").await["next_at"], after_dawn(seconds(5400)));
    let granted = alice.get("/_api/grants").await.json["granted"].take();
    assert_eq!(column(&json!({ "items": granted }), "grant"), ["SCHEDULE:30 * * * *"]);

    alice.deploy(json!({ "name": "job", "schedule": null })).await.expect(201);
    let runs = alice.runs("job").await;
    assert_eq!(
        json!([runs["next_at"], runs["schedule"], column(&runs, "output")]),
        json!([null, null, ["new"]])
    );
    alice.post("/_api/runs/job", json!({})).await.refused(404, "not_found");
}

#[tokio::test]
async fn a_removed_one_stops_and_comes_back_with_no_past_and_no_grant() {
    let (world, alice) = scene(json!({})).await;
    alice.post("/_api/runs/job", json!({})).await.expect(200);
    alice.act("remove", "job").await.expect(200);
    let waiting = alice.post("/_api/restore", json!({ "capability": "job" })).await.expect(202);
    misses_one_hour(&world, "waiting", world.owner.approve(&waiting, json!({}))).await;
}

#[tokio::test]
async fn new_code_keeps_the_schedule_unless_it_no_longer_fits() {
    let (_world, alice) = scene(json!({})).await;
    alice.deploy(json!({ "name": "job", "execute": "return 2" })).await.expect(201);
    assert!(alice.get("/_api/runs/job").await.expect(200)["next_at"].is_i64());

    let stricter = json!({ "name": "job", "execute": "return 3", "schema": { "required": ["n"] } });
    assert_has(
        alice.deploy(stricter).await.refused(400, "invalid_request"),
        "its present schedule",
    );
}

#[tokio::test]
async fn a_schedule_that_was_turned_off_comes_back_unasked_and_another_zone_waits() {
    let (_world, alice) = scene(json!({})).await;
    alice
        .deploy(json!({ "name": "job", "execute": "return 2", "schedule": "off" }))
        .await
        .expect(201);
    assert_eq!(alice.get("/_api/runs/job").await.expect(200)["schedule"], Value::Null);
    alice.deploy(json!({ "name": "job", "schedule": "0 * * * *" })).await.expect(201);
    let moved =
        json!({ "name": "job", "schedule": { "cron": "0 * * * *", "timezone": "Asia/Kolkata" } });
    assert_eq!(
        alice.deploy(moved).await.expect(202)["needs"][0]["grant"],
        "SCHEDULE:0 * * * * Asia/Kolkata"
    );
}

#[tokio::test]
async fn a_rare_one_keeps_its_last_runs_and_a_new_one_inherits_no_failures() {
    let world = World::start("").await;
    world
        .owner
        .deploy(json!({ "name": "job", "execute": "throw 1", "schedule": "@yearly" }))
        .await
        .expect(201);
    for _ in 0..4 {
        world.owner.post("/_api/runs/job", json!({})).await.expect(200);
    }
    world.pass(hours(24 * 30));
    eventually("the trim", async || column(&world.owner.runs("job").await, "status").len() == 3)
        .await;
    world.pass(hours(24 * 330));
    eventually("a run", async || world.owner.runs("job").await["items"][0]["manual"] == false)
        .await;
    assert_ne!(world.owner.runs("job").await["schedule"]["failures"], 0);
    for schedule in ["off", "@daily"] {
        world.owner.deploy(json!({ "name": "job", "schedule": schedule })).await.expect(201);
    }
    let world = world.restart().await;
    assert_eq!(world.owner.runs("job").await["schedule"]["failures"], 0);
}
