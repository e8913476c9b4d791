//! No due time runs twice, wherever the app is killed.

use std::time::UNIX_EPOCH;

use super::*;

/// A real process has the real clock, so this gives `name` one due time a day, a moment from now.
async fn schedule_soon(owner: &Caller, mock: &Mock, name: &str) -> i64 {
    for lead in [2, 4, 8, 16, 32] {
        let due = UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 + lead;
        let cron = format!("{} {} {} * * *", due % 60, due / 60 % 60, due / 3600 % 24);
        let mut request = mock.gated(name);
        request["schedule"] = json!({ "cron": cron, "timezone": "UTC", "input": { "gate": name } });
        owner.deploy(request).await.expect(201);
        let runs = owner.runs(name).await;
        if runs["next_at"] == due * 1000
            || runs["schedule"]["running"] == true
            || runs["items"] != json!([])
        {
            return due * 1000;
        }
    }
    panic!("no deploy was done in time");
}

#[tokio::test]
async fn a_sigkill_before_during_or_after_a_run_never_repeats_it() {
    let (program, mock) = (Program::new("schedules: { wake_delay: 0 }"), Mock::start().await);
    let mut server = program.serve().await;
    for moment in ["before", "during", "after"] {
        let gate = format!("/gate/{moment}");
        if moment != "during" {
            mock.open(moment);
        }
        let due = schedule_soon(&server.owner, &mock, moment).await;
        match moment {
            "during" => drop(mock.until_asked(&gate, 1).await),
            "after" => drop(server.owner.until_runs(moment, 1).await),
            _ => {}
        }
        server.kill().await;
        let is_past = async || UNIX_EPOCH.elapsed().unwrap().as_millis() as i64 > due;
        eventually("the due time passes", is_past).await;

        server = program.serve().await;
        let run = server.owner.until_runs(moment, 1).await.remove(0);
        assert_eq!(run["due_at"], due);
        assert_eq!(server.owner.runs(moment).await["next_at"], due + 86_400_000);
        let calls = mock.requests().iter().filter(|it| it["path"] == gate).count();
        match moment {
            "during" => assert_eq!(
                json!([run["outcome"], run["status"], calls]),
                json!(["interrupted", 499, 1])
            ),
            "after" => assert_eq!(json!([run["outcome"], calls]), json!(["ok", 1])),
            // On a busy machine the kill can come late.
            _ => assert!(calls == 1 || calls == 0 && run["outcome"] == "interrupted", "{run}"),
        }
    }
}

#[tokio::test]
async fn what_is_on_disk_at_each_moment_gives_one_run_even_if_the_clock_then_goes_back() {
    let (world, mock) = (World::start("schedules: { wake_delay: 0 }").await, Mock::start().await);
    let mut request = mock.gated("job");
    request["schedule"] = json!({ "cron": "0 9 * * *", "input": { "gate": "a" } });
    world.owner.deploy(request).await.expect(201);
    let before = world.after_a_crash().await;
    world.pass(hours(1));
    mock.until_asked("/gate/a", 1).await;
    let during = world.after_a_crash().await;
    mock.open("a");
    world.owner.until_runs("job", 1).await;
    let after = world.after_a_crash().await;

    for (world, outcome) in [(during, "interrupted"), (after, "ok")] {
        world.clock.set_back(seconds(600));
        let world = world.restart().await;
        let runs = world.owner.runs("job").await;
        assert_eq!(
            json!([column(&runs, "outcome"), runs["next_at"]]),
            json!([[outcome], after_dawn(hours(25))])
        );
    }
    before.app.shutdown().await;
    before.clock.suspend_for(hours(2));
    let before = before.restart().await;
    assert_eq!(before.owner.until_runs("job", 1).await[0]["due_at"], after_dawn(hours(1)));
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn quitting_lets_a_run_end_and_records_it() {
    let (world, mock) = (World::start("").await, Mock::start().await);
    let mut request = mock.gated("job");
    request["schedule"] = json!({ "cron": "0 9 * * *", "input": { "gate": "a" } });
    world.owner.deploy(request).await.expect(201);
    world.pass(hours(1));
    mock.until_asked("/gate/a", 1).await;
    let open_once_quitting = async {
        eventually("it quits", async || world.owner.call("job").await.status == 503).await;
        mock.open("a");
    };
    tokio::join!(world.app.shutdown(), open_once_quitting);
    assert_eq!(world.restart().await.owner.until_runs("job", 1).await[0]["outcome"], "ok");
}
