//! What is particular to `platform` and `dynamic`, and what each backend refuses.

use super::site::*;
use crate::support::cloudflare::{ACCOUNT_ID, TOKEN};
use crate::support::*;

#[tokio::test]
async fn platform_keeps_everything_in_one_namespace_behind_one_worker() {
    let Site { world, cf } =
        Site::on("platform", &format!("local: {{ slots: 1 }}\n{}", pool_of(1, 0))).await;
    for name in ["a", "b", "c"] {
        world.owner.define(name, &format!("return '{name}'")).await;
    }
    let members = async || cf.state().await["namespaces"][0]["scripts"].as_array().unwrap().len();
    let scripts = cf.script_names().await;
    assert_eq!((scripts.len(), members().await), (1, 3));
    assert_eq!(Reply::to(stranger(&format!("{}/", cf.worker(&scripts[0])))).await.status, 401);

    let world = world.restart().await;
    assert!(!world.owner.call("a").await.was_cold());
    assert_eq!((cf.count("upload").await, cf.count("ns_upload").await), (1, 3));
    world.owner.act("remove", "b").await.expect(200);
    eventually("its script is deleted", async || members().await == 2).await;
    assert_eq!(world.owner.health().await["eviction_count"], 0);
}

#[tokio::test]
async fn dynamic_deploys_and_evicts_without_the_api_and_its_loader_ids_are_stable() {
    let Site { world, cf } = Site::on("dynamic", "dynamic: { slots: 1 }").await;
    let changes =
        async || cf.count("upload").await + cf.count("delete").await + cf.count("kv_value").await;
    let before = changes().await;
    world.owner.define("small", "return 'small'").await;
    assert_eq!(world.owner.call("small").await.ok(), "small");
    let large = format!("return '{}'.length", "x".repeat(300_000));
    assert_eq!(world.owner.define("large", &large).await["evicted"], "owner--small");

    let mut world = world;
    for _ in 0..2 {
        assert_eq!(world.owner.call("large").await.ok(), "300000");
        assert_eq!(world.owner.call("small").await.ok(), "small");
        world = world.restart().await;
    }
    assert_eq!(cf.state().await["loader_ids"].as_array().unwrap().len(), 2);
    assert_eq!(changes().await, before);
}

#[tokio::test]
async fn an_entry_worker_that_is_deleted_in_the_dashboard_is_put_back() {
    for backend in ["platform", "dynamic"] {
        let Site { world, cf } = Site::on(backend, "").await;
        world.owner.define("tool", "return 'here'").await;
        world.set("cloudflare.propagation", json!("2s")).await;
        cf.delete_script(&cf.script_names().await[0]).await;
        eventually("it answers again", async || world.owner.call("tool").await.text == "here")
            .await;
    }
}

#[tokio::test]
async fn what_cannot_follow_to_cloudflare_is_refused_at_deploy_by_name() {
    let models = "upstreams: { near: { url: \"http://127.0.0.1:9/v1\", api: openai } }\npools: { chat: { upstreams: [near] } }";
    let Site { world, cf: _cf } = Site::on("local", models).await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    alice
        .deploy(json!({ "name": "shared", "public": true, "execute": "return 1" }))
        .await
        .expect(201);
    owner
        .deploy(json!({ "name": "near", "hosts": ["127.0.0.1:9"], "execute": "return 1" }))
        .await
        .expect(201);
    for backend in REMOTE {
        owner.switch_to(backend).await;
        for (field, value, named) in [
            ("hosts", "127.0.0.1:9", "127.0.0.1:9"),
            ("requires", "alice--shared", "alice--shared"),
            ("requires", "near", "127.0.0.1:9"),
            ("bindings", "MODEL:chat", "MODEL:chat"),
            ("bindings", "D1:UNKNOWN", "D1:UNKNOWN"),
        ] {
            let reply = owner
                .deploy(json!({ "name": "tool", field: [value], "execute": "return 1" }))
                .await;
            assert!(reply.refused(400, "unsupported").contains(named), "{}", reply.text);
            assert_eq!(reply.json["field"], field);
        }
    }
}

#[tokio::test]
async fn d1_and_r2_need_a_grant_and_a_backend_that_can_pass_them() {
    let Site { world, cf } = Site::bare("d1: { DB: id-1 }, r2: { FILES: bucket-1 }", "").await;
    cf.set(json!({ "databases": { "main": "id-1" }, "buckets": ["bucket-1"] })).await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    owner.connect(TOKEN, ACCOUNT_ID).await.expect(200);
    let execute = "return [typeof env.DB.prepare, typeof env.FILES.put]";
    let request =
        json!({ "name": "stored", "bindings": ["D1:DB", "R2:FILES"], "execute": execute });
    assert!(alice.deploy(request.clone()).await.refused(400, "unsupported").contains("R2:FILES"));

    owner.switch_to("worker-pool").await;
    let waiting = alice.deploy(request.clone()).await.json;
    assert!(alice.call("stored").await.refused(403, "grant_missing").contains("R2:FILES, D1:DB"));
    owner.approve(&waiting, json!({})).await.expect(200);
    for backend in ["worker-pool", "platform"] {
        owner.switch_to(backend).await;
        assert_eq!(alice.call("stored").await.expect(200), json!(["function", "function"]));
    }
    for (backend, lacking) in [("dynamic", "D1:DB"), ("local", "R2:FILES")] {
        owner.switch_to(backend).await;
        assert!(alice.call("stored").await.refused(409, "wrong_backend").contains(lacking));
        alice.deploy(request.clone()).await.refused(400, "unsupported");
    }
}

#[tokio::test]
async fn top_level_code_that_only_cloudflare_would_refuse_never_replaces_a_version() {
    let Site { world, cf: _cf } = Site::on("worker-pool", "").await;
    let deploy = async |top: &str| {
        let code = format!(
            "const later = setTimeout.bind(globalThis);\n{top}\n{}",
            handler("return new Response(`${crypto.randomUUID().length}`)")
        );
        world.owner.deploy(json!({ "name": "tool", "code": code })).await
    };
    let allowed =
        "new Response(null); new Response(new ReadableStream()); new Request('https://a.test');";
    assert_eq!(deploy(allowed).await.expect(201)["deployed"], true);
    for top in [
        "const id = crypto.randomUUID();",
        "crypto.getRandomValues(new Uint8Array(1));",
        "later(() => {}, 1);",
        "await scheduler.wait(1);",
        "AbortSignal.timeout(5);",
        "await crypto.subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, true, ['sign']);",
        "new Response('x');",
        "Response.json({});",
        "Response.redirect('https://a.test/');",
        "new Request('https://a.test', { method: 'POST', body: 'x' });",
    ] {
        let reply = deploy(top).await;
        assert!(reply.refused(400, "invalid_code").contains("only inside the handler"));
        assert_eq!(reply.json["line"], 2, "{top}");
    }
    assert_eq!(world.owner.call("tool").await.ok(), "36");
}
