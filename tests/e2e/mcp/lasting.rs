//! An agent's tools on the day after: finding them, and reading how they did.

use super::*;

fn is_shown(told: &Told, name: &str) -> bool {
    let is_match = column(&told.json(), "capability").contains(&format!("owner--{name}").into());
    is_match || told.notes().lines().any(|line| line.starts_with(&format!("{name}: ")))
}

#[tokio::test]
async fn search_shows_the_right_capability_for_the_labelled_queries_within_its_bytes() {
    let world = World::start("").await;
    labelled::deploy(&world.owner).await;
    let mut shown = 0;
    for query in labelled::queries() {
        let told = use_tool(&world.owner, "search", json!({ "query": query["q"] })).await;
        let list = told.0["content"].as_array().unwrap().last().unwrap()["text"].as_str().unwrap();
        assert!(list.len() <= 6000 && !told.notes().contains("Write one"), "{list}");
        shown += usize::from(is_shown(&told, query["wanted"].as_str().unwrap()));
    }
    assert_eq!(shown, 50);
}

#[tokio::test]
async fn the_list_has_the_likeliest_first_and_nothing_that_is_anothers_and_private() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    for (caller, name, description, public) in [
        (&alice, "old", "Sums expenses\nSecond line", false),
        (&alice, "chart", "Draws a picture", false),
        (&alice, "chart-svg", "", false),
        (&alice, "new", "Reads a feed", false),
        (&bob, "open", "Shared by Bob", true),
        (&bob, "hidden", "A chart of Bob's", false),
    ] {
        world.pass(seconds(1));
        let request = json!({ "name": name, "description": description, "public": public, "execute": "return 1" });
        caller.deploy(request).await.expect(201);
    }
    let search =
        async || use_tool(&alice, "search", json!({ "query": "chart", "limit": 1 })).await.notes();
    let lines =
        ["chart-svg", "new: Reads a feed", "old: Sums expenses", "bob--open: Shared by Bob"];
    assert_eq!(search().await.lines().skip(1).collect::<Vec<_>>(), lines);

    for number in 0..40 {
        let request = json!({ "name": format!("filler-{number}"), "description": "é".repeat(300), "execute": "return 1" });
        alice.deploy(request).await.expect(201);
    }
    world.set("mcp.others_kb", json!(1)).await;
    let list = search().await;
    assert!(
        list.len() <= 1000 && list.contains("\nchart-svg\n") && list.contains("more did not fit"),
        "{list}"
    );
}

#[tokio::test]
async fn an_agent_sets_a_schedule_tries_it_and_reads_the_next_day_why_it_failed() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let execute = "if (await env.S.get('ran')) throw new Error('The feed is gone'); await env.S.put('ran', '1'); return 'sent'";
    use_tool(
        &alice,
        "deploy",
        json!({ "name": "digest", "execute": execute, "bindings": ["KV:S"],
        "schedule": { "cron": "", "timezone": "", "input": {}, "missed": "once" } }),
    )
    .await
    .ok();
    let filled = json!({ "name": "digest", "type": "normal", "execute": "", "tags": [], "schedule": { "cron": "0 7 * * *", "timezone": "" } });
    assert_has(use_tool(&alice, "deploy", filled).await.ok(), "approve SCHEDULE:0 7 * * *");
    world
        .owner
        .approve(&json!({ "capability": "alice--digest", "version": 2 }), json!({}))
        .await
        .expect(200);
    assert_eq!(
        use_tool(&alice, "invoke", json!({ "capability": "digest", "scheduled": true })).await.ok(),
        "sent"
    );
    world.pass(hours(23));
    alice.until_runs("digest", 2).await;
    alice.call("digest").await.expect(500);

    let world = world.restart().await;
    let alice = Caller::new(&world.owner.url, &alice.token);
    let logs = use_tool(&alice, "logs", json!({ "capability": "digest" })).await;
    assert_has(logs.ok(), "The feed is gone");
    for part in [
        "Its schedule: At 07:00, every day (UTC). Its next run is at 2027-01-17T07:00:00.000Z.",
        "2027-01-16T07:00:00.000Z v2 failed with 500, in 0 ms: alice--digest failed: Error: The feed is gone",
        "(manual) v2 ok",
        "calls that failed, the newest first:\n2027-01-16T07:00:00.000Z 500 \"capability_error\"",
    ] {
        assert_has(&logs.notes(), part);
    }
    assert_has(
        &use_tool(&alice, "inspect", json!({ "capability": "digest" })).await.notes(),
        "failed with 500",
    );
    let mended = use_tool(
        &alice,
        "deploy",
        json!({ "name": "digest", "execute": "return 1", "bindings": ["KV:S"] }),
    )
    .await;
    assert_has(mended.ok(), "At 07:00, every day");
}
