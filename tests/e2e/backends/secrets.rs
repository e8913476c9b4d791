//! Secrets on Cloudflare, which cannot keep one sealed or apart from the code beside it.

use super::publishing::{ask, follow};
use super::site::*;
use crate::support::*;

const VALUE: &str = "sk-never-uploaded-unasked";

fn sealed(execute: &str) -> Value {
    json!({ "name": "tool", "bindings": ["SECRET:KEY@api.example.test"], "execute": execute })
}

/// On `local`, with a capability of alice's that holds a sealed secret.
async fn with_sealed_tool() -> (Site, Caller) {
    let site = Site::on("local", "").await;
    let alice = site.world.agent("alice").await;
    let waiting = alice.deploy(sealed("return env.KEY")).await.expect(202);
    site.world.owner.approve(&waiting, json!({ "KEY": VALUE })).await.expect(200);
    (site, alice)
}

#[tokio::test]
async fn a_switch_asks_for_the_readable_grant_and_later_code_asks_again() {
    for backend in REMOTE {
        let (Site { world, cf: _cf }, alice) = with_sealed_tool().await;
        let owner = &world.owner;
        let plan =
            async || owner.get(&format!("/_api/backends/plan?backend={backend}")).await.expect(200);
        let switch = async |plan: Value| {
            let request = json!({ "backend": backend, "fingerprint": plan["fingerprint"] });
            owner.post("/_api/backends/switch", request).await
        };
        let shown = plan().await;
        assert_eq!(shown["needs"][0]["grant"], "SECRET:KEY");
        assert_has(
            shown["needs"][0]["prompt"].as_str().unwrap(),
            "cannot keep the secret KEY sealed",
        );
        alice.deploy(sealed("return `${env.KEY}!`")).await.expect(201);
        switch(shown).await.refused(409, "outdated");

        switch(plan().await).await.expect(202);
        assert_eq!(owner.switch_result().await["state"], "done");
        assert_eq!(alice.call("tool").await.ok(), format!("{VALUE}!"), "{backend}");
        alice.deploy(sealed("return env.KEY.length")).await.expect(202);

        // Back here, it is sealed again and waits for nothing.
        owner.switch_to("local").await;
        assert_eq!(alice.inspect("tool").await.json["version"], 3);
        assert_ne!(alice.call("tool").await.ok(), VALUE.len().to_string());
    }
}

#[tokio::test]
async fn a_switch_that_was_not_approved_uploads_no_sealed_secret_and_asks_afterwards() {
    for is_stopped in [false, true] {
        let (Site { mut world, cf }, alice) = with_sealed_tool().await;
        if is_stopped {
            world.app.shutdown().await;
            let file = world.home.path().join("config.yaml");
            let text = std::fs::read_to_string(&file).unwrap().replace("  backend: local\n", "");
            std::fs::write(file, text.replace("sigil:\n", "sigil:\n  backend: worker-pool\n"))
                .unwrap();
            world = World::open(world.home, world.clock).await;
        } else {
            world.owner.switch_to("worker-pool").await;
        }
        let (owner, alice) = (&world.owner, Caller::new(&world.owner.url, &alice.token));
        eventually("it asks", async || alice.inspect("tool").await.json["status"] == "waiting")
            .await;
        alice.call("tool").await.refused(403, "grant_missing");
        assert!(!cf.state().await.to_string().contains(VALUE));

        let request = owner.get("/_api/grants").await.json["requests"][0].take();
        owner.approve(&request, json!({})).await.expect(200);
        assert_eq!(alice.call("tool").await.ok(), VALUE);

        let revocation = json!({ "capability": "alice--tool", "grant": "SECRET:KEY" });
        owner.post("/_api/grants/revoke", revocation).await.expect(200);
        cf.until_scripts(&[]).await;
        assert_eq!(alice.inspect("tool").await.json["status"], "refused");
    }
}

#[tokio::test]
async fn publishing_asks_for_the_readable_grant_and_following_does_not_pass_it_on() {
    let (Site { world, cf }, alice) = with_sealed_tool().await;
    let owner = &world.owner;
    assert_has(owner.publish("alice--tool").await.refused(403, "grant_missing"), "sealed");
    assert_eq!(cf.count("upload").await, 0);

    let mut request = follow("alice--tool");
    request["fingerprint"] =
        owner.get("/_api/publish/plan/alice--tool").await.json["fingerprint"].take();
    let published = owner.post("/_api/publish", request).await.expect(200);
    assert_eq!(ask(&published, &published["key"]).await.ok(), VALUE);
    assert!(alice.call("tool").await.ok().starts_with("sigil_sealed_"));

    let deployed = alice.deploy(sealed("return 'new'")).await.expect(201);
    assert_has(deployed["message"].as_str().unwrap(), "goes on serving version 1");
    owner.set_secret("KEY", "changed").await.expect(200);
    eventually("the published version gets the new value", async || {
        ask(&published, &published["key"]).await.text == "changed"
    })
    .await;

    let stop = json!({ "capability": "alice--tool", "follow": false });
    let stopped = owner.post("/_api/publish", stop).await.expect(200);
    assert_eq!(
        json!([stopped["version"], stopped["follow"], stopped["outdated"]]),
        json!([1, false, true])
    );

    let mut request = follow("alice--tool");
    request["trust_later_versions"] = true.into();
    request["fingerprint"] =
        owner.get("/_api/publish/plan/alice--tool").await.json["fingerprint"].take();
    owner.post("/_api/publish", request).await.expect(200);
    alice.deploy(sealed("return 'trusted'")).await.expect(201);
    eventually("it follows", async || ask(&published, &published["key"]).await.text == "trusted")
        .await;
}

#[tokio::test]
async fn code_that_would_share_a_worker_with_a_secret_waits_for_approval() {
    let Site { world, cf: _cf } = Site::on("worker-pool", "").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let keyed = json!({ "name": "keyed", "bindings": ["SECRET:KEY"], "execute": "return env.KEY.trim().length" });
    owner
        .approve(&alice.deploy(keyed).await.expect(202), json!({ "KEY": "hush" }))
        .await
        .expect(200);

    let caller =
        json!({ "name": "caller", "requires": ["keyed"], "execute": "return deps.keyed()" });
    let waiting = alice.deploy(caller).await.expect(202);
    assert_has(waiting["needs"][0]["prompt"].as_str().unwrap(), "together with alice--caller");
    owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(alice.call("caller").await.ok(), "4");
}

#[tokio::test]
async fn a_secret_that_a_new_version_drops_is_deleted_from_its_worker() {
    for backend in ["worker-pool", "platform"] {
        let Site { world, cf } = Site::on(backend, "").await;
        let owner = &world.owner;
        owner.set_secret("OLD", VALUE).await.expect(200);
        owner.set_secret("KEPT", "kept").await.expect(200);
        let tool = |bindings| json!({ "name": "tool", "bindings": bindings, "execute": "return env.KEPT" });
        owner.deploy(tool(json!(["SECRET:OLD", "SECRET:KEPT"]))).await.expect(201);
        owner.post("/_api/publish", follow("tool")).await.expect(200);
        assert_eq!(cf.state().await.to_string().matches(VALUE).count(), 2);

        // The new code is not uploaded beside it, even for a moment.
        let uploads = async || cf.count("upload").await + cf.count("ns_upload").await;
        let (before, first) = (uploads().await, cf.hold(json!({ "on": "secret_delete" })).await);
        let second = cf.hold(json!({ "on": "secret_delete" })).await;
        let (deployer, next) = (owner.clone(), tool(json!(["SECRET:KEPT"])));
        let deploy = tokio::spawn(async move { deployer.deploy(next).await });
        first.reached().await;
        second.reached().await;
        assert_eq!(uploads().await, before);

        // A deletion that fails is made up for.
        cf.inject(json!({ "on": "secret_delete", "fault": "server_error", "times": 5 })).await;
        first.discard().await;
        second.discard().await;
        deploy.await.unwrap().expect(201);
        eventually("it is deleted", async || !cf.state().await.to_string().contains(VALUE)).await;
        assert_eq!(owner.call("tool").await.ok(), "kept");
    }
}

#[tokio::test]
async fn a_refusal_neither_hides_the_request_of_what_serves_nor_outlasts_its_backend() {
    let (Site { world, cf: _cf }, alice) = with_sealed_tool().await;
    let owner = &world.owner;
    let mut later = sealed("return 2");
    later["bindings"] = json!(["SECRET:KEY@other.example.test"]);
    alice.deploy(later).await.expect(202);
    owner.act("grants/refuse", "alice--tool").await.expect(200);
    owner.switch_to("worker-pool").await;
    let request = owner.get("/_api/grants").await.json["requests"][0].take();
    assert_eq!(json!([request["version"], request["refused"]]), json!([1, false]));

    owner.act("grants/refuse", "alice--tool").await.expect(200);
    owner.switch_to("local").await;
    assert_eq!(alice.inspect("tool").await.json["status"], "serving");
    assert_eq!(owner.get("/_api/grants").await.json["requests"], json!([]));
}
