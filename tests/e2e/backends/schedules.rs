//! Schedules, with Cloudflare. The app's clock starts on Friday, 15 January 2027, at 08:00 UTC.

use super::site::*;
use crate::support::cloudflare::Double;
use crate::support::*;

/// Each run tells `outside.example` its due time and its input.
fn reporter(name: &str, schedule: Value) -> Value {
    let code = "export default { scheduled({ scheduledTime, cron, input }, env, ctx) {
        if (input.here) return cron;
        const due = new Date(scheduledTime).toISOString().slice(0, 16);
        ctx.waitUntil(fetch(`http://outside.example/${due}`, { method: 'POST', body: JSON.stringify(input) }));
    } }";
    json!({ "name": name, "code": code, "schedule": schedule })
}

async fn triggers(cf: &Double) -> Vec<Value> {
    let scripts = column(&json!({ "items": cf.state().await["scripts"] }), "crons");
    scripts.iter().flat_map(|crons| crons.as_array().unwrap().clone()).collect()
}

async fn until_state(owner: &Caller, name: &str, state: &str) {
    eventually(state, async || owner.runs(name).await["schedule"]["state"] == state).await;
}

#[tokio::test]
async fn a_published_one_runs_there_on_its_own_weekday_in_both_seasons_and_not_here() {
    let (Site { world, cf }, mock) = (Site::on("local", "").await, Mock::start().await);
    cf.set(json!({ "outbound": { "outside.example": mock.host } })).await;
    let monday =
        json!({ "cron": "0 8 * * 1", "timezone": "Pacific/Auckland", "input": { "n": 1 } });
    world.owner.deploy(reporter("digest", monday)).await.expect(201);
    let plan = world.owner.get("/_api/publish/plan/digest").await.expect(200);
    assert_eq!(plan["schedule"], "At 08:00, on Monday (Pacific/Auckland)");
    world.owner.publish("digest").await.expect(200);
    assert_eq!(triggers(&cf).await, ["0 19,20 * * SUN"]);

    for day in ["01-16", "01-17", "01-18", "07-03", "07-04", "07-05"] {
        for hour in [8, 19, 20] {
            let fired = cf.tick(&format!("2027-{day}T{hour:02}:00")).await;
            assert!(fired == json!([]) || fired == json!(["ok"]), "{fired}");
        }
    }
    let seen: Vec<_> = mock.requests().iter().map(|it| json!([it["path"], it["body"]])).collect();
    assert_eq!(
        json!(seen),
        json!([["/2027-01-17T19:00", r#"{"n":1}"#], ["/2027-07-04T20:00", r#"{"n":1}"#]])
    );

    let world = world.restart().await;
    world
        .owner
        .deploy(json!({ "name": "witness", "execute": "return 1", "schedule": "@hourly" }))
        .await
        .expect(201);
    world.pass(hours(59));
    world.owner.until_runs("witness", 1).await;
    let runs = world.owner.runs("digest").await;
    assert_eq!(json!([runs["schedule"]["state"], runs["items"]]), json!(["published", []]));

    // What Cloudflare has run is not made up for here.
    world.owner.act("unpublish", "digest").await.expect(200);
    let runs = world.owner.runs("digest").await;
    assert_eq!(
        json!([runs["schedule"]["state"], runs["next_at"]]),
        json!(["active", (DAWN + hours(59 + 168)).0])
    );
}

#[tokio::test]
async fn a_pause_or_other_times_take_the_trigger_away_and_leave_the_worker_up() {
    let Site { world, cf } = Site::on("local", "").await;
    let owner = &world.owner;
    owner
        .deploy(
            json!({ "name": "job", "execute": "throw new Error('no')", "schedule": "0 9 * * 7" }),
        )
        .await
        .expect(201);
    owner.publish("job").await.expect(200);
    assert_eq!(cf.tick("2027-01-17T09:00").await, json!(["exception"]));

    owner.pause("job", true).await;
    until_state(owner, "job", "paused").await;
    assert_eq!((triggers(&cf).await.len(), cf.script_names().await.len()), (0, 1));
    owner.pause("job", false).await;
    eventually("the trigger is back", async || triggers(&cf).await == ["0 9 * * SUN"]).await;

    owner.deploy(json!({ "name": "job", "schedule": "0 10 * * 1" })).await.expect(201);
    until_state(owner, "job", "active").await;
    assert!(triggers(&cf).await.is_empty());
    owner.publish("job").await.expect(200);
    assert_eq!(triggers(&cf).await, ["0 10 * * MON"]);
}

#[tokio::test]
async fn one_trigger_too_many_is_refused_in_a_sentence_and_goes_on_running_here() {
    let Site { world, cf } = Site::on("local", "schedules: { min_interval: 1s }").await;
    cf.set(json!({ "plan": "free" })).await;
    let owner = &world.owner;
    for number in 1..=6 {
        let request = json!({ "name": format!("job-{number}"), "execute": "return 1", "schedule": "0 9 * * *" });
        owner.deploy(request).await.expect(201);
    }
    for number in 1..=5 {
        owner.publish(&format!("job-{number}")).await.expect(200);
    }
    let refusal = owner.publish("job-6").await;
    assert_has(
        refusal.refused(502, "cloudflare_refused"),
        "all the Cron Triggers that it may have: 5 on the Free plan",
    );
    eventually("its Worker goes", async || cf.script_names().await.len() == 5).await;
    until_state(owner, "job-6", "active").await;
    world.pass(hours(1));
    owner.until_runs("job-6", 1).await;

    owner.deploy(json!({ "name": "job-6", "schedule": "*/10 * * * * *" })).await.expect(201);
    assert_has(owner.publish("job-6").await.refused(400, "unsupported"), "at most once a minute");
    owner
        .deploy(json!({ "name": "tells", "execute": "return 1", "bindings": ["NOTIFY"] }))
        .await
        .expect(201);
    assert_has(owner.publish("tells").await.refused(409, "wrong_backend"), "NOTIFY");
}

#[tokio::test]
async fn one_that_is_not_published_runs_from_here_on_every_backend() {
    for backend in REMOTE {
        let Site { world, cf } = Site::on(backend, "").await;
        let schedule = json!({ "cron": "0 9 * * *", "input": { "here": true } });
        world.owner.deploy(reporter("job", schedule)).await.expect(201);
        world.pass(hours(1));
        assert_eq!(world.owner.until_runs("job", 1).await[0]["output"], "0 9 * * *", "{backend}");
        assert!(triggers(&cf).await.is_empty());
    }
}

#[tokio::test]
async fn a_revoked_token_takes_its_agents_trigger_away() {
    let Site { world, cf } = Site::on("local", "").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let waiting = alice.deploy(reporter("job", json!("0 9 * * 1"))).await.expect(202);
    owner.approve(&waiting, json!({})).await.expect(200);
    owner.publish("alice--job").await.expect(200);
    assert_eq!(triggers(&cf).await.len(), 1);
    owner.post("/_api/agents/alice/revoke", json!({})).await.expect(200);
    until_state(owner, "alice--job", "blocked").await;
    assert!(triggers(&cf).await.is_empty());
}
