//! Layer 1 on the local port. The thresholds are lowered, so a few connections trip each rule.

use super::line::*;
use crate::support::*;

async fn world_with(connection: &str) -> World {
    World::start(&format!("connection: {{ {connection} }}")).await
}

/// A call whose answer goes on for as long as the test does.
async fn streaming(world: &World) -> Line {
    let mut line = Line::to(world).await;
    line.ask("/_api/events", &bearer(&world.owner)).await;
    line.until_it_says("sync").await;
    line
}

#[tokio::test]
async fn at_the_limit_new_ones_get_a_503_and_the_idlest_go_until_it_is_down_to_resume_at() {
    let world = world_with("limit: 5, resume_at: 3").await;
    let busy = streaming(&world).await;
    let mut lines = Vec::new();
    for _ in 0..4 {
        lines.push(Line::served(&world).await);
        world.pass(millis(10));
    }
    lines[0].get("/_health").await.unwrap();

    let mut refused = Line::to(&world).await;
    let (status, error) = refused.get("/_health").await.unwrap();
    assert_eq!((status, &error["code"]), (503, &json!("too_many_connections")));
    assert_eq!((&error["layer"], &error["retry_after"]), (&json!("connection"), &json!(1)));
    assert_eq!(refused.rest().await, "");
    assert_eq!(lines.remove(1).rest().await, "");
    until_metric(&world, "connections", 4).await;

    // Below the limit, but not yet where it resumes. A model client is told in its API's shape.
    let (status, error) = Line::to(&world).await.get("/v1/models").await.unwrap();
    assert_eq!(status, 503);
    assert_has(error["error"]["message"].as_str().unwrap(), "limit of 5 open connections");
    assert_eq!(lines[0].get("/_health").await.unwrap().0, 200);
    assert_eq!(look(&world, "/_api/status").await["alerts"][0]["code"], "tripped");
    let rules = look(&world, "/_api/layers").await;
    let rule =
        rules["items"].as_array().unwrap().iter().find(|it| it["rule"] == "connection_limit");
    assert_eq!(
        rule.unwrap()["figure"],
        json!({ "value": 4.0, "limit": 5.0, "unit": "connections" })
    );

    drop(busy);
    until_states(&world, "connection_limit", &["open", "closed"]).await;
    Line::served(&world).await;
    assert_eq!(look(&world, "/_api/status").await["alerts"], json!([]));
}

#[tokio::test]
async fn past_the_hard_limit_it_closes_on_accept_and_the_window_can_still_raise_the_limit() {
    let world = world_with("limit: 1, hard_limit: 3").await;
    let _busy = streaming(&world).await;
    let silent = [Line::to(&world).await, Line::to(&world).await];
    assert_eq!(Line::to(&world).await.get("/_health").await, None);
    until_metric(&world, "connections_dropped_total", 1).await;

    world.pass(seconds(10));
    for line in silent {
        assert_eq!(line.rest().await, "");
    }
    until_metric(&world, "connections_refusing", 0).await;
    assert_eq!(Line::to(&world).await.get("/_health").await.unwrap().0, 503);

    set(&world, "connection.hard_limit", Value::Null).await;
    set(&world, "connection.limit", json!(10)).await;
    Line::served(&world).await;
    until_states(&world, "connection_limit", &["open", "closed"]).await;
}

#[tokio::test]
async fn limits_that_contradict_each_other_are_refused() {
    let world = world_with("limit: 100").await;
    for (key, value) in [("connection.resume_at", 100), ("connection.hard_limit", 100)] {
        let reply =
            world.owner.send(Method::PATCH, "/_api/config", json!({ "set": { key: value } })).await;
        assert_has(reply.refused(400, "invalid_config"), key);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_limit_that_the_open_files_cannot_hold_is_lowered_and_the_owner_is_told() {
    let world = world_with("limit: 1000000000").await;
    let alert = &look(&world, "/_api/status").await["alerts"][0];
    assert_eq!(alert["code"], "open_files");
    assert_has(alert["message"].as_str().unwrap(), "lower connection.limit");
    Line::served(&world).await;
    set(&world, "connection.limit", json!(10)).await;
    assert_eq!(look(&world, "/_api/status").await["alerts"], json!([]));
}

#[tokio::test]
async fn the_sweep_closes_what_has_been_idle_for_a_minute_and_never_a_stream() {
    let world = world_with("").await;
    let (idle, silent) = (Line::served(&world).await, Line::to(&world).await);
    let (mut used, mut stream) = (Line::served(&world).await, streaming(&world).await);
    world.pass(seconds(29));
    used.get("/_health").await.unwrap();
    world.pass(seconds(31));
    assert_eq!((idle.rest().await, silent.rest().await), (String::new(), String::new()));
    assert_eq!(entries(&world, "idle_connections").await[0]["count"], 2);
    assert_eq!(used.get("/_health").await.unwrap().0, 200);

    world.pass(seconds(3600));
    assert_eq!(used.rest().await, "");
    in_window(&world, Method::POST, "/_api/agents", json!({ "name": "alice" })).await;
    stream.until_it_says("agents").await;
    assert_eq!(look(&world, "/_api/status").await["alerts"], json!([]));
}

#[tokio::test]
async fn headers_that_trickle_in_get_a_408_and_a_pause_between_requests_does_not() {
    let world = world_with("idle_timeout: 1000d").await;
    let (mut slow, mut resting) = (Line::served(&world).await, Line::served(&world).await);
    slow.send("GET /_health HTTP/1.1\r\nx-slow: ").await;
    eventually("the headers are late", async || {
        slow.send("x").await;
        world.pass(seconds(4));
        !entries(&world, "idle_connections").await.is_empty()
    })
    .await;
    let (status, error) = slow.answer().await.unwrap();
    assert_eq!((status, &error["code"]), (408, &json!("header_timeout")));
    assert_eq!(error["layer"], "connection");
    assert_eq!(slow.rest().await, "");
    assert_eq!(resting.get("/_health").await.unwrap().0, 200);
}

#[tokio::test]
async fn a_busy_local_client_and_port_checks_trip_nothing() {
    let world = world_with("throttle_at: 3, ban_at: 6").await;
    for _ in 0..20 {
        drop(Line::to(&world).await);
        Line::served(&world).await;
    }
    until_metric(&world, "connections", 0).await;
    assert_eq!(look(&world, "/_api/audit").await["items"], json!([]));
}

#[tokio::test]
async fn a_burst_throttles_its_address_until_a_calm_second_has_passed() {
    let world = world_with("exempt_loopback: false, throttle_at: 3").await;
    for _ in 0..2 {
        Line::served(&world).await;
    }
    let mut late = Line::to(&world).await;
    let answer = tokio::spawn(async move { late.get("/_health").await });
    until_states(&world, "flood", &["half_open"]).await;
    until_metric(&world, "addresses_throttled", 1).await;
    world.pass(millis(999));
    assert_eq!(look(&world, "/_health").await["agents"], 0);
    assert!(!answer.is_finished());

    world.pass(seconds(1));
    assert_eq!(answer.await.unwrap().unwrap().0, 200);
    until_states(&world, "flood", &["half_open", "closed"]).await;
    Line::served(&world).await;
}

/// Only Linux has all of 127.0.0.0/8 without being asked.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_flood_bans_that_address_alone_for_a_minute() {
    let world = world_with("exempt_loopback: false, ban_at: 5").await;
    let from = async |host| Line::over(dial(&world.owner.url, host).await).get("/_health").await;
    for _ in 0..4 {
        assert!(from(2).await.is_some());
        world.pass(millis(200));
    }
    assert_eq!(from(2).await, None);
    assert_eq!(entries(&world, "flood").await[0]["target"], "127.0.0.2");
    until_metric(&world, "addresses_banned", 1).await;
    assert!(from(3).await.is_some());

    world.pass(seconds(59));
    assert_eq!(from(2).await, None);
    world.pass(seconds(2));
    until_states(&world, "flood", &["open", "closed"]).await;
    assert!(from(2).await.is_some());
}

#[tokio::test]
async fn an_upgraded_connection_counts_and_draining_closes_it_and_is_on_record() {
    let world = world_with("limit: 1, shed_percent: 0").await;
    let mut socket = Line::to(&world).await;
    socket.upgrade(&bearer(&world.owner)).await;
    assert_eq!(Line::to(&world).await.get("/_health").await.unwrap().0, 503);

    let (world, _) = tokio::join!(world.restart(), socket.rest());
    until_states(&world, "draining", &["open", "closed"]).await;
    until_states(&world, "connection_limit", &["open", "closed"]).await;
}

#[tokio::test]
async fn three_broken_frames_slow_that_connection_alone_until_it_has_been_clean() {
    let world = world_with("idle_timeout: 1h").await;
    let mut socket = Line::to(&world).await;
    socket.upgrade(&bearer(&world.owner)).await;
    // A text frame of one byte, which is not JSON, under a mask of zeros.
    socket.send(b"\x81\x81\0\0\0\0{".repeat(3)).await;
    until_states(&world, "framing_errors", &["open"]).await;
    let mut other = Line::served(&world).await;
    assert_eq!(other.get("/_health").await.unwrap().0, 200);
    world.pass(seconds(30));
    until_states(&world, "framing_errors", &["open", "closed"]).await;
}

#[tokio::test]
async fn a_head_that_is_too_large_or_not_http_is_refused_in_a_sentence() {
    let world = World::start("").await;
    let (long, many) = ("x".repeat(200_000), "x-one: more\r\n".repeat(101));
    let too_large = (431, "headers_too_large");
    let cases = [
        (format!("/run/tool?q={long}"), String::new(), too_large, "URL is too long"),
        ("/run/tool".into(), format!("x-note: {long}\r\n"), too_large, "headers are over"),
        ("/v1/models".into(), many, too_large, "100 of them"),
        ("/run/tool?q=two words".into(), String::new(), (400, "invalid_request"), "spaces"),
    ];
    for (path, headers, (status, code), words) in cases {
        for mut line in [Line::to(&world).await, Line::served(&world).await] {
            line.ask(&path, &headers).await;
            let (got, error) = line.answer().await.unwrap();
            assert_eq!((got, &error["code"]), (status, &json!(code)), "{error}");
            assert_has(error["error"].as_str().unwrap(), words);
            assert_eq!(line.rest().await, "");
        }
    }
}
