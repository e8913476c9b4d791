//! A laptop's clock. `sigil-core` has the finer cases.

use sigil_core::TimeZone;

use super::*;

fn travel(world: &World, zone: &str) {
    world.clock.travel_to(TimeZone::get(zone).unwrap());
}

/// Awake until its next due time, whatever that is.
async fn pass_to_next_run(world: &World, count: usize) -> Vec<Value> {
    let next = world.owner.runs("job").await["next_at"].as_i64().unwrap();
    world.pass(millis((next - world.clock.clock().wall().0) as u64));
    world.owner.until_runs("job", count).await
}

#[tokio::test]
async fn it_runs_once_on_each_night_that_the_clocks_change() {
    for (days, expected) in [
        (70, ["2027-03-27T01:30", "2027-03-28T01:00", "2027-03-29T00:30"]),
        (287, ["2027-10-30T00:30", "2027-10-31T00:30", "2027-11-01T01:30"]),
    ] {
        let world = World::start("").await;
        travel(&world, "Europe/Berlin");
        world.clock.suspend_for(hours(24 * days));
        world.owner.deploy(job("job", json!("30 2 * * *"))).await.expect(201);
        pass_to_next_run(&world, 1).await;
        pass_to_next_run(&world, 2).await;
        assert_eq!(outputs(&pass_to_next_run(&world, 3).await), expected);
    }
}

#[tokio::test]
async fn it_travels_with_the_owner_unless_it_names_a_zone() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner.deploy(job("job", json!("0 9 * * *"))).await.expect(201);
    owner
        .deploy(job("home", json!({ "cron": "0 10 * * *", "timezone": "europe/london" })))
        .await
        .expect(201);
    pass_to_next_run(&world, 1).await;
    travel(&world, "America/New_York");
    assert_eq!(owner.runs("home").await["next_at"], after_dawn(hours(2)));
    assert_eq!(
        outputs(&pass_to_next_run(&world, 2).await),
        ["2027-01-15T09:00", "2027-01-16T14:00"]
    );
    let words = column(&owner.get("/_api/schedules").await.expect(200), "words");
    assert_eq!(
        words,
        ["At 10:00, every day (Europe/London)", "At 09:00, every day (America/New_York)"]
    );
}

#[tokio::test]
async fn a_clock_that_is_set_back_repeats_nothing_even_after_a_restart() {
    let world = World::start("").await;
    world.owner.deploy(job("job", json!("0 * * * *"))).await.expect(201);
    pass_to_next_run(&world, 1).await;
    pass_to_next_run(&world, 2).await;
    world.clock.set_back(seconds(5400));
    let world = world.restart().await;
    let runs = pass_to_next_run(&world, 3).await;
    assert_eq!(outputs(&runs), ["2027-01-15T09:00", "2027-01-15T10:00", "2027-01-15T11:00"]);
}

#[tokio::test]
async fn a_weeks_sleep_is_made_up_for_once_or_skipped() {
    let world = World::start("").await;
    let owner = &world.owner;
    owner.deploy(job("job", json!("0 7 * * *"))).await.expect(201);
    owner.deploy(job("skips", json!({ "cron": "0 7 * * *", "missed": "skip" }))).await.expect(201);
    world.clock.suspend_for(hours(7 * 24));
    world.pass(seconds(1));
    eventually("the skip is logged", async || {
        owner.log("skips").await.contains("2027-01-22 07:00 UTC was missed")
    })
    .await;
    assert_eq!(owner.runs("job").await["items"], json!([]));
    world.pass(seconds(10));
    assert_eq!(outputs(&owner.until_runs("job", 1).await), ["2027-01-22T07:00"]);
    let skips = owner.runs("skips").await;
    assert_eq!(
        json!([skips["items"], skips["next_at"]]),
        json!([[], after_dawn(hours(8 * 24 - 1))])
    );
}

#[tokio::test]
async fn a_run_longer_than_its_interval_never_overlaps_the_next() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let mut request = mock.gated("job");
    request["schedule"] = json!({ "cron": "* * * * *", "input": { "gate": "slow" } });
    world.owner.deploy(request).await.expect(201);
    world.pass(seconds(60));
    mock.until_asked("/gate/slow", 1).await;
    // Its run shows that the agenda has looked at the later time.
    world.owner.deploy(job("witness", json!("* * * * *"))).await.expect(201);
    world.pass(seconds(180));
    world.owner.until_runs("witness", 1).await;
    world.owner.post("/_api/runs/job", json!({})).await.refused(409, "in_use");
    let runs = world.owner.runs("job").await;
    assert_eq!(
        json!([runs["schedule"]["running"], runs["items"], mock.requests().len()]),
        json!([true, [], 1])
    );

    mock.open("slow");
    let runs = world.owner.until_runs("job", 2).await;
    let due: Vec<_> = runs.iter().map(|run| run["due_at"].clone()).collect();
    assert_eq!(due, [after_dawn(seconds(60)), after_dawn(seconds(240))]);
    assert_eq!(runs[0]["duration_ms"], 180_000.0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_thousand_that_are_due_at_once_each_run_once_through_a_few_slots() {
    let world = World::start("local: { slots: 8 }").await;
    let owner = &world.owner;
    let deploy = async |number| {
        let schedule = json!({ "cron": "0 9 * * *", "missed": "skip" });
        owner.deploy(job(&format!("job-{number}"), schedule)).await.expect(201);
    };
    futures_util::stream::iter(0..1000).for_each_concurrent(4, deploy).await;
    world.pass(hours(1));
    let calls = async || owner.get("/_api/status").await.json["totals"]["calls"].take();
    eventually("all have been called", async || calls().await.as_u64() >= Some(1000)).await;
    eventually("all have run", async || {
        let last = column(&owner.get("/_api/schedules").await.json, "last_run");
        last.len() == 1000 && last.iter().all(|run| run["output"] == "2027-01-15T09:00")
    })
    .await;
    assert_eq!(calls().await, 1000);
}
