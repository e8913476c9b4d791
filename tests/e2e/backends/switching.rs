//! Changing the backend while it serves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::site::*;
use crate::support::*;

fn config_file(world: &World) -> String {
    std::fs::read_to_string(world.home.path().join("config.yaml")).unwrap()
}

#[tokio::test]
async fn no_call_fails_while_the_backend_goes_round_all_four() {
    let Site { world, cf } = Site::on("local", "").await;
    cf.set(json!({ "propagation": 2 })).await;
    let alice = world.agent("alice").await;
    alice.define("tool", "return 'here'").await;
    let is_over = Arc::new(AtomicBool::new(false));
    let caller = tokio::spawn({
        let is_over = is_over.clone();
        async move {
            while !is_over.load(SeqCst) {
                assert_eq!(alice.call("tool").await.ok(), "here");
            }
        }
    });
    for backend in ["worker-pool", "dynamic", "platform", "worker-pool", "local"] {
        world.owner.switch_to(backend).await;
        assert_eq!(world.owner.health().await["backend"], backend);
        assert!(config_file(&world).replace('"', "").contains(&format!("backend: {backend}\n")));
        assert!(!world.owner.call("alice--tool").await.was_cold());
    }
    is_over.store(true, SeqCst);
    caller.await.unwrap();
    eventually("only the two entry Workers are left", async || {
        let state = cf.state().await;
        state["scripts"].as_array().unwrap().len() == 2
            && state["namespaces"][0]["scripts"] == json!([])
    })
    .await;
    assert_eq!(world.owner.health().await["eviction_count"], 0);
}

#[tokio::test]
async fn progress_shows_and_a_running_call_ends_on_the_backend_that_it_began_on() {
    let Site { world, cf } = Site::on("local", "").await;
    let owner = &world.owner;
    for name in ["a", "b"] {
        owner.define(name, &format!("return '{name}'")).await;
    }
    let upload = cf.hold(json!({ "on": "upload" })).await;
    owner.begin_switch("worker-pool").await;
    upload.reached().await;
    eventually("one has moved", async || {
        owner.get("/_api/backends").await.json["switch"]["done"] == 1
    })
    .await;
    let backends = owner.get("/_api/backends").await.json;
    assert_eq!((&backends["active"], &backends["switch"]["total"]), (&json!("local"), &json!(2)));
    owner
        .post("/_api/backends/switch", json!({ "backend": "dynamic" }))
        .await
        .refused(409, "in_use");
    owner.define("a", "return 'a2'").await;
    upload.release().await;
    assert_eq!(owner.switch_result().await["done"], 2);
    assert_eq!(owner.call("a").await.ok(), "a2");

    let call = cf.hold(json!({ "on": "call" })).await;
    let running = owner.start_call("b");
    call.reached().await;
    owner.switch_to("local").await;
    cf.until_scripts(&[worker_name("owner--b")]).await;
    call.release().await;
    assert_eq!(running.await.unwrap().ok(), "b");
    cf.until_scripts(&[]).await;
}

#[tokio::test]
async fn a_failed_switch_leaves_the_old_backend_serving_and_nothing_behind() {
    let Site { world, cf } = Site::on("local", "").await;
    let owner = &world.owner;
    for name in ["a", "b"] {
        owner.define(name, "return 'here'").await;
    }
    cf.set(json!({ "plan": "free", "platforms": false })).await;
    cf.inject(json!({ "on": "upload", "fault": 10015, "script": worker_name("owner--a") })).await;
    for (backend, words) in [
        ("dynamic", "Workers Paid"),
        ("platform", "Workers for Platforms"),
        ("worker-pool", "may not use Workers"),
    ] {
        owner.begin_switch(backend).await;
        let switch = owner.switch_result().await;
        assert!(
            switch["state"] == "failed" && switch["message"].as_str().unwrap().contains(words),
            "{switch}"
        );
        assert_eq!(owner.health().await["backend"], "local");
        assert_eq!(owner.call("a").await.ok(), "here");
        assert!(!config_file(&world).contains(backend));
    }
    world.until_idle().await;
    cf.until_scripts(&[]).await;
}

#[tokio::test]
async fn the_config_file_switches_too_and_a_restart_does_not_finish_a_failed_switch() {
    let Site { world, cf } = Site::on("local", "").await;
    world.owner.define("tool", "return 'here'").await;
    cf.set(json!({ "platforms": false })).await;
    world.set("backend", json!("platform")).await;
    eventually("the owner is told", async || world.owner.alert_codes().await == ["switch_failed"])
        .await;

    let world = world.restart().await;
    assert_eq!(world.owner.health().await["backend"], "local");
    assert_eq!(world.owner.call("tool").await.ok(), "here");

    world.set("backend", json!("dynamic")).await;
    eventually("it has switched", async || {
        world.owner.health().await["backend"] == "dynamic"
            && world.owner.alert_codes().await.is_empty()
    })
    .await;
    let world = world.restart().await;
    assert_eq!(world.owner.health().await["backend"], "dynamic");
    assert_eq!(world.owner.call("tool").await.ok(), "here");
}

#[tokio::test]
async fn the_plan_names_what_is_uploaded_and_what_stays_behind() {
    let Site { world, cf: _cf } = Site::on("local", "").await;
    let owner = &world.owner;
    owner.set_secret("KEY", "hush-hush").await.expect(200);
    let count = "const n = Number(await env.NOTES.get('n')) + 1; await env.NOTES.put('n', `${n}`); return n";
    owner
        .deploy(
            json!({ "name": "count", "bindings": ["KV:NOTES", "SECRET:KEY"], "execute": count }),
        )
        .await
        .expect(201);
    owner
        .deploy(json!({ "name": "near", "hosts": ["127.0.0.1:9"], "execute": "return 'near'" }))
        .await
        .expect(201);
    for expected in ["1", "2"] {
        assert_eq!(owner.call("count").await.ok(), expected);
    }
    let plan = owner.get("/_api/backends/plan?backend=worker-pool").await.expect(200);
    assert_eq!(plan["uploads"], json!(["owner--count"]));
    assert_eq!(
        (&plan["secrets"], &plan["kv_left_behind"]),
        (&json!(["KEY"]), &json!(["owner/NOTES"]))
    );
    assert_eq!(plan["stranded"][0]["capability"], "owner--near");

    owner.switch_to("worker-pool").await;
    assert_eq!(owner.call("count").await.ok(), "1");
    assert!(owner.call("near").await.refused(409, "wrong_backend").contains("127.0.0.1:9"));
    owner.switch_to("dynamic").await;
    assert_eq!(owner.call("count").await.ok(), "2");
    owner.switch_to("local").await;
    assert_eq!(owner.call("count").await.ok(), "3");
    assert_eq!(owner.call("near").await.ok(), "near");
}

#[tokio::test]
async fn code_that_cloudflare_refuses_stops_a_switch_only_if_nothing_else_starts() {
    let Site { world, cf } = Site::on("local", "").await;
    let owner = &world.owner;
    owner.set_secret("LONG", &"x".repeat(6000)).await.expect(200);
    owner
        .deploy(json!({ "name": "big", "bindings": ["SECRET:LONG"], "execute": "return 1" }))
        .await
        .expect(201);
    owner.begin_switch("worker-pool").await;
    assert_eq!(owner.switch_result().await["state"], "failed");

    owner.define("small", "return 1").await;
    owner.switch_to("worker-pool").await;
    assert!(owner.switch_result().await["message"].as_str().unwrap().contains("owner--big"));
    for _ in 0..5 {
        assert!(owner.call("big").await.refused(500, "capability_error").contains("over 5 kB"));
    }
    let uploads = cf.count("upload").await;
    owner.call("big").await.refused(503, "breaker_open");
    assert_eq!(cf.count("upload").await, uploads);
}

#[tokio::test]
async fn a_switch_fails_as_often_as_nothing_answers() {
    for backend in REMOTE {
        let Site { world, cf } = Site::on("local", "").await;
        world.owner.define("tool", "return 'here'").await;
        world.set("cloudflare.propagation", json!("1s")).await;
        cf.inject(json!({ "on": "call", "fault": 1042, "times": 1000 })).await;
        for _ in 0..2 {
            world.owner.begin_switch(backend).await;
            let switch = world.owner.switch_result().await;
            assert_eq!(switch["state"], "failed", "{switch}");
            assert_has(&switch.to_string(), "does not answer");
        }
        assert_eq!(world.owner.call("tool").await.ok(), "here");
    }
}

#[tokio::test]
async fn code_that_the_gateway_cannot_start_is_reported_by_a_switch_and_by_a_deploy() {
    let Site { world, cf: _cf } = Site::on("local", "").await;
    let owner = &world.owner;
    let top = "if (globalThis.WebSocketPair) throw new Error('not on workerd');";
    let code = format!("{top}\n{}", handler("return new Response('here')"));
    owner.deploy(json!({ "name": "odd", "code": code })).await.expect(201);
    owner.begin_switch("dynamic").await;
    let switch = owner.switch_result().await;
    assert_eq!(switch["state"], "failed", "{switch}");
    assert_has(&owner.log("odd").await, "not on workerd");

    owner.define("plain", "return 1").await;
    owner.switch_to("dynamic").await;
    assert_has(&owner.switch_result().await.to_string(), "owner--odd");
    let deployed = owner.deploy(json!({ "name": "other", "code": code })).await.expect(201);
    assert_has(deployed["message"].as_str().unwrap(), "not on workerd");
}

#[tokio::test]
async fn a_backend_that_cannot_apply_is_shown_as_not_in_force_until_it_is_taken_back() {
    let world = World::start("").await;
    let owner = &world.owner;
    let set = async |backend: &str| {
        let edit = json!({ "set": { "backend": backend } });
        owner.send(Method::PATCH, "/_api/config", edit).await.expect(200)["not_in_force"].take()
    };
    let reason = "Connect a Cloudflare account first.";
    assert_eq!(
        set("dynamic").await,
        json!([{ "key": "backend", "in_force": "local", "reason": reason, "pending": false }])
    );
    eventually("it has failed", async || {
        owner.get("/_api/backends").await.json["switch"]["state"] == "failed"
    })
    .await;
    assert_eq!(set("local").await, json!([]));
    eventually("that is forgotten", async || {
        owner.get("/_api/backends").await.json["switch"].is_null()
    })
    .await;
    assert_eq!(owner.alert_codes().await, [""; 0]);
}
