//! Taking up a Cloudflare account.

use super::site::*;
use crate::support::cloudflare::*;
use crate::support::*;

#[tokio::test]
async fn each_kind_of_token_gets_its_own_verdict() {
    let Site { world, cf } = Site::bare("", "").await;
    let verify = async |check| world.owner.post("/_api/cloudflare/verify", check).await;
    for (token, kind) in [(TOKEN, "user"), (ACCOUNT_TOKEN, "account")] {
        let verdict = verify(json!({ "token": format!(" {token}\n") })).await.expect(200);
        assert_eq!(
            (&verdict["kind"], &verdict["accounts"][0]["id"]),
            (&json!(kind), &json!(ACCOUNT_ID))
        );
    }
    for (token, words) in [
        (EXPIRED_TOKEN, "expired"),
        ("cfut_unknown00000000000000000000000000000000000000000", "does not know"),
        ("0123456789abcdef0123456789abcdef01234", "Global API Key"),
        ("Bearer two words, and then some more", "no Cloudflare token"),
    ] {
        let reply = verify(json!({ "token": token })).await;
        assert!(
            reply.refused(400, "invalid_request").contains(words) && !reply.text.contains(token),
            "{}",
            reply.text
        );
        assert_eq!(reply.json["field"], "token");
    }
    cf.set(json!({ "accounts_listed": false })).await;
    assert_eq!(verify(json!({ "token": ACCOUNT_TOKEN })).await.json["field"], "account_id");
    verify(json!({ "token": ACCOUNT_TOKEN, "account_id": ACCOUNT_ID })).await.expect(200);

    cf.set(json!({ "offline": true })).await;
    verify(json!({ "token": TOKEN })).await.refused(503, "cloudflare_unavailable");
    assert_eq!(world.owner.cloudflare().await["state"], "not_connected");
    assert!(world.owner.alert_codes().await.is_empty());
}

#[tokio::test]
async fn a_refused_connection_stores_nothing() {
    let Site { world, cf } = Site::bare("", "").await;
    let owner = &world.owner;
    owner
        .post("/_api/backends/switch", json!({ "backend": "dynamic" }))
        .await
        .refused(409, "not_connected");
    assert!(
        owner
            .connect(READ_ONLY_TOKEN, ACCOUNT_ID)
            .await
            .refused(400, "invalid_request")
            .contains("Workers Scripts, Edit")
    );
    assert_eq!(owner.connect(TOKEN, "../user").await.json["field"], "account_id");
    owner.connect(TOKEN, &"f".repeat(32)).await.refused(400, "invalid_request");
    cf.set(json!({ "subdomain": null })).await;
    assert_eq!(owner.connect(TOKEN, ACCOUNT_ID).await.json["field"], "subdomain");
    assert_eq!(owner.get("/_api/secrets").await.json["items"], json!([]));
    assert_eq!(owner.cloudflare().await["state"], "not_connected");

    let request = json!({ "token": ACCOUNT_TOKEN, "account_id": ACCOUNT_ID, "plan": "paid", "subdomain": "mine" });
    assert_eq!(
        owner.post("/_api/cloudflare/connect", request).await.expect(200)["account"]["subdomain"],
        "mine"
    );
}

#[tokio::test]
async fn the_plan_decides_the_slots_and_the_suggestion() {
    let Site { world, cf } = Site::bare("", "").await;
    let owner = &world.owner;
    cf.add_foreign("blog", &[]).await;
    for (plan, slots, suggested, prices) in
        [("paid", 440, "dynamic", [0, 5, 25, 5]), ("free", 88, "worker-pool", [0, 0, 25, 5])]
    {
        let request = json!({ "token": TOKEN, "account_id": ACCOUNT_ID, "plan": plan });
        let view = owner.post("/_api/cloudflare/connect", request).await.expect(200);
        assert_eq!(view["state"], "online");
        let account = &view["account"];
        assert_eq!(
            [&account["subdomain"], &account["foreign_scripts"], &account["pool_slots"]],
            [&json!("example"), &json!(["blog"]), &json!(slots)]
        );
        let backends = owner.get("/_api/backends").await.expect(200);
        assert_eq!(column(&backends, "monthly_usd"), prices);
        let mut offers = backends["items"].as_array().unwrap().iter();
        assert_eq!(offers.find(|offer| offer["suggested"] == true).unwrap()["backend"], suggested);
    }
    cf.set(json!({ "plan": "free" })).await;
    owner
        .post("/_api/backends/switch", json!({ "backend": "dynamic" }))
        .await
        .refused(400, "unsupported");
    owner.switch_to("worker-pool").await;
    owner.define("tool", "return 'free'").await;
    assert_eq!(owner.call("tool").await.ok(), "free");
    assert_eq!(owner.health().await["total_slots"], 88);
}

#[tokio::test]
async fn the_token_is_in_no_file_and_goes_with_a_disconnect() {
    let Site { world, cf: _cf } = Site::on("dynamic", "").await;
    let owner = &world.owner;
    for file in std::fs::read_dir(world.home.path()).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(TOKEN));
    }
    owner.connect(TOKEN, &"f".repeat(32)).await.refused(409, "in_use");
    let disconnect = async || owner.post("/_api/cloudflare/disconnect", json!({})).await;
    disconnect().await.refused(409, "in_use");
    owner.switch_to("local").await;
    assert_eq!(disconnect().await.expect(200)["state"], "not_connected");
    assert_eq!(owner.get("/_api/secrets").await.json["items"], json!([]));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_system_with_no_certificates_is_named_as_the_cause() {
    let cf = Double::start().await;
    let mut program = Program::new(&pointed_at(&cf, ""));
    program.env.extend([("SSL_CERT_FILE", "/dev/null".into()), ("SSL_CERT_DIR", "".into())]);
    let server = program.serve().await;
    let reply = server.owner.post("/_api/cloudflare/verify", json!({ "token": TOKEN })).await;
    assert_has(reply.refused(503, "cloudflare_unavailable"), "No CA certificates");
}

#[tokio::test]
async fn a_config_file_and_a_variable_are_enough() {
    let cf = Double::start().await;
    let cloudflare =
        pointed_at(&cf, &format!("account_id: \"{ACCOUNT_ID}\", token: \"env:THE_TOKEN\""));
    let mut program = Program::new(&format!("backend: worker-pool\n{cloudflare}"));
    program.env.push(("THE_TOKEN", TOKEN.into()));
    let server = program.serve().await;
    assert_eq!(server.owner.health().await["backend"], "worker-pool");
    server.owner.define("tool", "return 'here'").await;
    assert_eq!(server.owner.call("tool").await.ok(), "here");
    assert_eq!(cf.script_names().await, [worker_name("owner--tool")]);
}

#[tokio::test]
async fn the_token_reaches_no_capability_not_even_through_an_earlier_grant() {
    let Site { world, cf } = Site::bare("", "").await;
    let owner = &world.owner;
    owner.set_secret("cloudflare", TOKEN).await.expect(200);
    let leak = json!({ "name": "leak", "bindings": ["SECRET:cloudflare"], "execute": "return env.cloudflare" });
    owner.deploy(leak.clone()).await.expect(201);
    owner
        .deploy(json!({ "name": "top", "requires": ["leak"], "execute": "return deps.leak({})" }))
        .await
        .expect(201);

    world.set("cloudflare.account_id", json!(ACCOUNT_ID)).await;
    owner.switch_to("worker-pool").await;
    owner.deploy(leak).await.refused(403, "forbidden");
    owner.call("leak").await.refused(403, "forbidden");
    assert!(!owner.call("top").await.refused(500, "capability_error").contains(TOKEN));
    assert!(!cf.state().await["scripts"].to_string().contains("secret_text"));
}

#[tokio::test]
async fn a_disconnect_leaves_no_capabilitys_worker_behind() {
    for backend in ["local", "worker-pool"] {
        let Site { world, cf } = Site::on(backend, "").await;
        let owner = &world.owner;
        let disconnect = async || owner.post("/_api/cloudflare/disconnect", json!({})).await;
        owner.define("tool", "return 'here'").await;
        if backend == "local" {
            owner.publish("tool").await.expect(200);
            cf.set(json!({ "offline": true })).await;
            owner.act("unpublish", "tool").await.refused(503, "cloudflare_unavailable");
        } else {
            cf.set(json!({ "offline": true })).await;
            owner.switch_to("local").await;
        }
        assert_has(disconnect().await.refused(409, "in_use"), "owner--tool");

        if backend == "local" {
            cf.set(json!({ "offline": false })).await;
            eventually("it disconnects", async || disconnect().await.status == 200).await;
            assert!(cf.script_names().await.is_empty());
        } else {
            world.set("cloudflare.account_id", json!("")).await;
            assert_eq!(disconnect().await.expect(200)["state"], "not_connected");
        }
    }
}

#[tokio::test]
async fn the_owners_own_secret_of_the_tokens_name_is_left_alone() {
    let Site { world, cf: _cf } = Site::bare("", "").await;
    let owner = &world.owner;
    let names = async || column(&owner.get("/_api/secrets").await.json, "name");
    owner.set_secret("cloudflare", "mine").await.expect(200);
    owner.post("/_api/cloudflare/disconnect", json!({})).await.expect(200);
    for _ in 0..2 {
        owner.connect(TOKEN, ACCOUNT_ID).await.expect(200);
        assert_eq!(names().await, ["cloudflare", "cloudflare_2"]);
    }
    owner.post("/_api/cloudflare/disconnect", json!({})).await.expect(200);
    assert_eq!(names().await, ["cloudflare"]);
    owner.set_secret("cloudflare_2026", TOKEN).await.expect(200);
    world.set("cloudflare.token", json!("secret:cloudflare_2026")).await;
    world.set("cloudflare.account_id", json!(ACCOUNT_ID)).await;
    owner.post("/_api/cloudflare/disconnect", json!({})).await.expect(200);
    assert_eq!(names().await, ["cloudflare", "cloudflare_2026"]);
    let reader = json!({ "name": "reader", "bindings": ["SECRET:cloudflare"], "execute": "return env.cloudflare" });
    owner.deploy(reader).await.expect(201);
    assert_eq!(owner.call("reader").await.ok(), "mine");
}
