//! Calls that something other than the capability answers.

use std::time::Duration;

use super::site::*;
use crate::support::cloudflare::Double;
use crate::support::*;

pub async fn uploads(cf: &Double) -> usize {
    cf.count("upload").await + cf.count("ns_upload").await
}

/// With two capabilities, and after a restart, so that no upload is recent.
async fn settled(backend: &str, settings: &str) -> Site {
    let Site { world, cf } = Site::on(backend, settings).await;
    for name in ["a", "b"] {
        world.owner.define(name, &format!("return '{name}'")).await;
    }
    Site { world: world.restart().await, cf }
}

#[tokio::test]
async fn a_call_that_may_have_run_is_not_sent_again() {
    for backend in REMOTE {
        let Site { world, cf } = settled(backend, "").await;
        let before = uploads(&cf).await;
        for fault in [522, 530, 522] {
            let calls = cf.count("call").await;
            cf.inject(json!({ "on": "call", "fault": fault, "after": true })).await;
            let reply = world.owner.call("a").await;
            assert_has(reply.refused(503, "cloudflare_unavailable"), "may have run");
            assert_eq!(cf.count("call").await, calls + 1);
        }
        assert_eq!(world.owner.call("a").await.ok(), "a");
        assert_eq!(uploads(&cf).await, before);
    }
}

#[tokio::test]
async fn a_few_misses_upload_nothing_and_a_failed_upload_discards_nothing() {
    for backend in REMOTE {
        let Site { world, cf } = settled(backend, "").await;
        let (owner, before) = (&world.owner, uploads(&cf).await);
        cf.inject(json!({ "on": "call", "fault": 1042, "times": 3 })).await;
        assert_eq!(owner.call("a").await.ok(), "a");
        assert_eq!(uploads(&cf).await, before);

        // The ninth miss comes over three seconds after the first.
        cf.inject(json!({ "on": "api", "fault": 10015, "times": 1000 })).await;
        cf.inject(json!({ "on": "call", "fault": 1042, "times": 9 })).await;
        let reply = owner.call("a").await;
        assert!(reply.text == "a" || reply.json["code"] == "cloudflare_refused", "{reply:?}");
        eventually("it answers as it is", async || owner.call("a").await.text == "a").await;
        assert_eq!(owner.call("b").await.ok(), "b", "{backend}");
    }
}

#[tokio::test]
async fn a_request_that_no_worker_can_take_is_refused_at_once() {
    for backend in REMOTE {
        let Site { world, cf } = Site::on(backend, "").await;
        let request = json!({ "name": "tool", "code": handler("return new Response('here')") });
        world.owner.deploy(request).await.expect(201);
        // The first call after an upload follows a probe.
        world.owner.call("tool").await.ok();
        let calls = cf.count("call").await;
        let odd = world.owner.request(Method::from_bytes(b"FOO").unwrap(), "/run/tool");
        assert_has(Reply::to(odd).await.refused(400, "invalid_request"), "standard method");
        assert_eq!(cf.count("call").await, calls + 1);
    }
}

#[tokio::test]
async fn links_lead_to_a_deleted_worker_only_for_a_while() {
    let Site { world, cf } = settled("worker-pool", "worker_pool: { invoke: redirect }").await;
    let follow = async || {
        let reply = world.owner.call("a").await;
        Reply::to(stranger(reply.header("location").unwrap())).await.ok()
    };
    assert_eq!(follow().await, "a");
    cf.delete_script(&worker_name("owner--a")).await;
    world.pass(Duration::from_secs(30));
    assert_eq!(follow().await, "a");
}

#[tokio::test]
async fn just_after_an_upload_a_call_still_runs_at_most_once() {
    let count =
        "const n = Number(await env.N.get('n')) + 1; await env.N.put('n', `${n}`); return n";
    for backend in REMOTE {
        let Site { world, cf } = Site::on(backend, "").await;
        let owner = &world.owner;
        owner
            .deploy(json!({ "name": "count", "bindings": ["KV:N"], "execute": count }))
            .await
            .expect(201);
        // `dynamic` has uploaded nothing, so it has nothing to wait for.
        if backend != "dynamic" {
            cf.inject(json!({ "on": "call", "fault": 522, "after": true, "times": 2 })).await;
        }
        assert_eq!(owner.call("count").await.ok(), "1", "{backend}");

        for fault in [522, 530] {
            cf.inject(json!({ "on": "call", "fault": fault, "after": true })).await;
            assert_has(
                owner.call("count").await.refused(503, "cloudflare_unavailable"),
                "may have run",
            );
        }
        assert_eq!(owner.call("count").await.ok(), "4", "{backend}");
    }
}
