//! Capabilities that run by themselves. The clock starts on a Friday at 08:00 UTC.

mod clock;
mod crashes;
mod permission;

use futures_util::{FutureExt, StreamExt};

use crate::support::*;

/// Its output is the due time that it was told.
fn job(name: &str, schedule: Value) -> Value {
    let code = "export default { scheduled: (it) => new Date(it.scheduledTime).toISOString().slice(0, 16) }";
    json!({ "name": name, "code": code, "schedule": schedule })
}

fn outputs(runs: &[Value]) -> Vec<&str> {
    runs.iter().map(|run| run["output"].as_str().unwrap()).collect()
}

fn after_dawn(span: std::time::Duration) -> i64 {
    (DAWN + span).0
}

async fn state(caller: &Caller, name: &str) -> Value {
    caller.runs(name).await["schedule"]["state"].take()
}

#[tokio::test]
async fn a_run_is_a_call_as_the_author_with_the_schedules_input_and_is_on_record() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let schema =
        json!({ "type": "object", "required": ["n"], "properties": { "by": { "default": 2 } } });
    let schedule = json!({ "cron": "0  9 * * 1-5", "input": { "n": 21 } });
    let execute = "console.log('ran'); return { n: input.n * input.by }";
    let request =
        json!({ "name": "job", "schema": schema, "execute": execute, "schedule": schedule });
    let waiting = alice.deploy(request).await.expect(202);
    assert_eq!(waiting["needs"][0]["grant"], "SCHEDULE:0 9 * * 1-5");
    assert_has(waiting["needs"][0]["prompt"].as_str().unwrap(), "At 09:00, on Monday to Friday");
    let approved = owner.approve(&waiting, json!({})).await.expect(200);
    assert_has(
        approved["message"].as_str().unwrap(),
        "Its next run is at Fri 2027-01-15 09:00 UTC.",
    );

    world.pass(hours(1));
    let run = alice.until_runs("job", 1).await.remove(0);
    assert_eq!(
        json!([run["due_at"], run["status"], run["outcome"], run["output"], run["duration_ms"]]),
        json!([after_dawn(hours(1)), 200, "ok", r#"{"n":42}"#, 0.0])
    );
    assert_eq!(alice.runs("job").await["next_at"], after_dawn(hours(73)));
    let trace = alice
        .get(&format!("/_api/calls/{}", run["request_id"].as_str().unwrap()))
        .await
        .expect(200);
    assert_eq!((&trace["caller"], &trace["logs"][0]["message"]), (&json!("alice"), &json!("ran")));
    assert_eq!(column(&owner.get("/_api/traffic").await.json, "trigger"), ["schedule"]);

    let bob = world.agent("bob").await;
    alice.deploy(json!({ "name": "job", "public": true })).await.expect(201);
    bob.get("/_api/runs/alice--job").await.refused(403, "forbidden");
    bob.post("/_api/runs/alice--job", json!({})).await.refused(403, "forbidden");
    assert_eq!(bob.get("/_api/schedules").await.expect(200)["items"], json!([]));
    assert_eq!(bob.inspect("alice--job").await.expect(200)["schedule"], Value::Null);
}

#[tokio::test]
async fn a_scheduled_handler_is_waited_for_and_no_caller_can_reach_it() {
    let world = World::start("").await;
    let owner = &world.owner;
    let code = "export default {
        fetch: () => new Response('fetched'),
        async scheduled({ cron, input }, env, ctx) {
            ctx.waitUntil((async () => {
                await env.S.put('cron', cron);
                if (input.fail) throw new Error('in waitUntil');
            })());
        } }";
    let mut request =
        json!({ "name": "both", "code": code, "bindings": ["KV:S"], "schedule": "@daily" });
    owner.deploy(request.clone()).await.expect(201);
    let forged = owner.request(Method::GET, "/run/both").header("x-sigil-scheduled", "1 * * * * *");
    assert_eq!(Reply::to(forged).await.ok(), "fetched");
    let run = owner.post("/_api/runs/both", json!({})).await.expect(200);
    assert_eq!(json!([run["outcome"], run["manual"], run["output"]]), json!(["ok", true, ""]));

    request["schedule"] = json!({ "cron": "@daily", "input": { "fail": true } });
    owner.deploy(request).await.expect(201);
    let run = owner.post("/_api/runs/both", json!({})).await.expect(200);
    assert_eq!((&run["outcome"], &run["status"]), (&json!("failed"), &json!(500)));
    assert_has(run["output"].as_str().unwrap(), "in waitUntil (line 6");
    assert_eq!(owner.runs("both").await["next_at"], after_dawn(hours(16)));

    owner.deploy(job("alone", json!("@daily"))).await.expect(201);
    let reply = owner.call("alone").await;
    assert_eq!(reply.status, 404);
    assert_has(&reply.text, "only a `scheduled` handler");
}

#[tokio::test]
async fn neither_the_cache_nor_a_fallback_hides_what_a_run_did() {
    let world = World::start("").await;
    let owner = &world.owner;
    let execute = "const n = Number(await env.S.get('n')) + 1; await env.S.put('n', `${n}`);
        if (n == 3) throw new Error('third'); return n";
    let layers = json!({ "name": "count", "execute": execute, "bindings": ["KV:S"], "schedule": "@hourly",
        "cache": { "ttl": "1d" }, "fallback": { "answer": "stand-in" } });
    owner.deploy(layers).await.expect(201);
    assert_eq!(owner.call("count").await.ok(), "1");
    for count in 1..=2 {
        world.pass(hours(1));
        owner.until_runs("count", count).await;
    }
    let runs = owner.until_runs("count", 2).await;
    assert_eq!(outputs(&runs), ["2", "It failed, and its fallback answered: stand-in"]);
    assert_eq!(runs[1]["outcome"], "failed");
}

#[tokio::test]
async fn one_that_keeps_failing_meets_its_breaker_raises_one_alert_and_recovers() {
    let settings = "breaker: { consecutive_failures: 2, open_for: 1h, max_open_for: 1h }";
    let world = World::start(settings).await;
    let request =
        json!({ "name": "job", "execute": "throw new Error('down')", "schedule": "* * * * *" });
    world.owner.deploy(request).await.expect(201);
    let mut shown = Box::pin(world.app.notifications());
    for count in 1..=5 {
        world.pass(seconds(60));
        world.owner.until_runs("job", count).await;
    }
    assert_eq!(column(&world.owner.runs("job").await, "status"), [503, 503, 503, 500, 500]);
    world.owner.until_alerts(&["schedule_failing owner--job"]).await;
    assert_has(&soon("a notification", shown.next()).await.unwrap().message, "keep failing");
    assert!(shown.next().now_or_never().is_none());

    let world = world.restart().await;
    assert_eq!(world.owner.alerts().await, ["schedule_failing owner--job"]);
    world.owner.deploy(job("job", json!("* * * * *"))).await.expect(201);
    world.pass(seconds(60));
    assert_eq!(world.owner.until_runs("job", 6).await[5]["output"], "2027-01-15T08:06");
    world.owner.until_alerts(&[]).await;
}

#[tokio::test]
async fn a_schedule_that_could_never_run_is_refused_by_its_cause() {
    let world = World::start("").await;
    for (schedule, field, cause) in [
        (json!("every day"), "schedule", "five fields"),
        (json!("61 8 * * *"), "schedule", "not a cron expression"),
        (json!("0 0 30 2 *"), "schedule", "never comes"),
        (json!("*/30 * * * * *"), "schedule", "30s apart, and the least is 1m"),
        (
            json!({ "cron": "0 8 * * *", "timezone": "Mars/Olympus" }),
            "schedule.timezone",
            "Europe/Berlin",
        ),
        (json!({ "cron": "0 8 * * *", "tz": "UTC" }), "schedule", "tz"),
        (json!(["0 8 * * *"]), "schedule", "one cron expression"),
        (json!("0 8 * * *"), "schedule.input", "Give the schedule an `input`"),
    ] {
        let request = json!({ "name": "a", "execute": "return 1", "schema": { "required": ["url"] }, "schedule": schedule });
        let reply = world.owner.deploy(request).await;
        assert_has(reply.refused(400, "invalid_request"), cause);
        assert_eq!(reply.json["field"], field);
    }
}

#[tokio::test]
async fn the_program_sets_runs_pauses_and_reports() {
    let program = Program::new("");
    let _server = program.serve().await;
    let code =
        "await env.NOTIFY.send({ title: 'Done', body: 'All of it' }); return 'ran ' + input.n";
    program.pipe(code, "deploy - --execute --name job --binding NOTIFY").await.exits(0);
    let set =
        program.run(r#"schedule set job @yearly --timezone Asia/Tokyo --input {"n":1}"#).await;
    assert_has(set.exits(0), "in January (Asia/Tokyo). Its next run is at");
    assert_has(&program.run("schedule set job 0 9 1 1 1").await.stderr, "in quotes");
    assert_has(program.run("schedule run job").await.exits(0), "ran 1");
    assert_has(program.run("schedule runs job").await.exits(0), "(manual)");
    assert_has(program.run("doctor").await.exits(0), "Schedules: 1.");
    assert_has(program.run("schedule pause job").await.exits(0), "paused");
    assert_eq!(program.run("--json schedule").await.json(0)["items"][0]["state"], "paused");
    assert_has(program.run("inbox --read").await.exits(0), "Done\n    All of it");
    assert_eq!(program.run("--json inbox").await.json(0)["unread"], 0);
    program.run("change job --public --description Reports").await.exits(0);
    program.run("schedule remove job").await.exits(0);
    let job = program.run("--json inspect job").await.json(0);
    assert_eq!(
        json!([job["public"], job["description"], job["schedule"]]),
        json!([true, "Reports", null])
    );

    let url = program.run("hook job").await.exits(0).lines().last().unwrap().to_owned();
    let call =
        async || Reply::to(Caller::new("", "").http.post(&url).json(&json!({ "n": 2 }))).await;
    assert_eq!(call().await.ok(), "ran 2");
    program.run("hook job").await.exits(6);
    program.run("hook job --revoke").await.exits(0);
    assert_eq!(call().await.status, 404);
}
