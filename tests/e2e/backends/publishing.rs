//! Capabilities that answer by themselves.

use super::site::*;
use crate::support::*;

pub fn follow(name: &str) -> Value {
    json!({ "capability": name, "follow": true })
}

pub async fn ask(publication: &Value, key: &Value) -> Reply {
    let url = format!("{}/?n=1", publication["url"].as_str().unwrap());
    Reply::to(stranger(&url).bearer_auth(key.as_str().unwrap())).await
}

#[tokio::test]
async fn a_published_capability_answers_with_its_key_while_the_app_is_stopped() {
    for backend in ["local", "worker-pool", "platform", "dynamic"] {
        let Site { world, cf } = Site::on(backend, "").await;
        cf.set(json!({ "propagation": 2 })).await;
        let owner = &world.owner;
        owner.define("double", "return input.n * 2").await;
        let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" } } });
        let execute = "return await deps.double({ n: input.n + 1 })";
        owner.deploy(json!({ "name": "hook", "schema": schema, "requires": ["double"], "execute": execute })).await.expect(201);
        let published = owner.publish("hook").await.expect(200);
        world.app.shutdown().await;

        let (url, key) = (published["url"].as_str().unwrap(), published["key"].as_str().unwrap());
        assert_eq!(ask(&published, &published["key"]).await.ok(), "4", "{backend}");
        assert_eq!(Reply::to(stranger(&format!("{url}/?n=2&sigil_key={key}"))).await.ok(), "6");
        assert_eq!(Reply::to(stranger(&format!("{url}/?n=2"))).await.status, 401);
        assert_eq!(ask(&published, &json!(owner.token)).await.status, 401);
    }
}

#[tokio::test]
async fn it_is_never_evicted_can_follow_new_versions_and_its_key_can_be_replaced() {
    let Site { world, cf } = Site::on("worker-pool", &pool_of(2, 0)).await;
    world.owner.define("hook", "return 'one'").await;
    let first = world.owner.publish("hook").await.expect(200);
    let following = world.owner.post("/_api/publish", follow("hook")).await.expect(200);
    assert_eq!((&following["key"], &following["follow"]), (&Value::Null, &json!(true)));
    for name in ["a", "b"] {
        world.owner.define(name, "return 1").await;
    }
    let world = world.restart().await;
    world.owner.refresh().await;
    assert_eq!(ask(&first, &first["key"]).await.ok(), "one");
    assert_eq!(cf.state().await["peak_scripts"], 2);

    world.owner.define("hook", "return 'two'").await;
    eventually("the new version answers", async || ask(&first, &first["key"]).await.text == "two")
        .await;

    let rotate = json!({ "capability": "hook", "rotate_key": true });
    let second = world.owner.post("/_api/publish", rotate).await.expect(200);
    assert_eq!(second["url"], first["url"]);
    assert_eq!(ask(&first, &first["key"]).await.status, 401);
    assert_eq!(ask(&first, &second["key"]).await.ok(), "two");
    assert_eq!(column(&world.owner.get("/_api/published").await.expect(200), "key"), [Value::Null]);

    world.owner.act("unpublish", "hook").await.expect(200);
    assert_eq!(ask(&first, &second["key"]).await.status, 404);
    world.owner.act("unpublish", "hook").await.refused(404, "not_found");
}

#[tokio::test]
async fn it_comes_down_with_its_grant_or_its_capability() {
    let Site { world, cf } = Site::on("local", "").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let request =
        json!({ "name": "hook", "bindings": ["SECRET:KEY"], "execute": "return env.KEY.length" });
    let waiting = alice.deploy(request).await.json;
    owner.publish("alice--hook").await.refused(403, "grant_missing");
    owner.approve(&waiting, json!({ "KEY": "hush" })).await.expect(200);
    alice.publish("hook").await.refused(403, "forbidden");
    let published = owner.publish("alice--hook").await.expect(200);
    assert_eq!(ask(&published, &published["key"]).await.ok(), "4");

    cf.set(json!({ "offline": true })).await;
    owner
        .post("/_api/grants/revoke", json!({ "capability": "alice--hook", "grant": "SECRET:KEY" }))
        .await
        .expect(200);
    let state = async || owner.get("/_api/published").await.json["items"][0]["state"].take();
    let is_warned = async || owner.alert_codes().await.contains(&"still_published".into());
    assert_eq!(state().await, "taking_down");
    eventually("the owner is warned", is_warned).await;
    cf.set(json!({ "offline": false })).await;
    cf.until_scripts(&[]).await;
    eventually("the warning ends", async || !is_warned().await).await;
    assert_eq!(state().await, "taken_down");
    assert!(owner.get("/_api/published").await.text.contains("taken down"));
    owner.approve(&waiting, json!({})).await.expect(200);
    eventually("it is back", async || ask(&published, &published["key"]).await.text == "4").await;

    // A new capability of the same name is not published by the old one's leave.
    alice.act("remove", "hook").await.expect(200);
    alice.define("hook", "return 'another'").await;
    cf.until_scripts(&[]).await;
    assert_eq!(owner.get("/_api/published").await.json["items"], json!([]));

    owner
        .deploy(json!({ "name": "brief", "type": "ephemeral", "execute": "return 1" }))
        .await
        .expect(201);
    owner.publish("brief").await.refused(400, "unsupported");
}

#[tokio::test]
async fn offline_the_old_key_stays_good_and_an_unpublish_is_finished_later() {
    let Site { world, cf } = Site::on("local", "").await;
    let owner = &world.owner;
    owner.define("hook", "return 'here'").await;
    let published = owner.publish("hook").await.expect(200);
    cf.inject(json!({ "on": "upload", "fault": "server_error", "after": true, "times": 5 })).await;
    let rotate = json!({ "capability": "hook", "rotate_key": true });
    owner.post("/_api/publish", rotate).await.refused(503, "cloudflare_unavailable");
    eventually("the old key is put back", async || {
        ask(&published, &published["key"]).await.text == "here"
    })
    .await;

    cf.set(json!({ "offline": true })).await;
    assert!(
        owner
            .act("unpublish", "hook")
            .await
            .refused(503, "cloudflare_unavailable")
            .contains("still answers")
    );
    cf.set(json!({ "offline": false })).await;
    cf.until_scripts(&[]).await;
}

#[tokio::test]
async fn an_upload_that_lands_late_does_not_bring_a_replaced_key_back_for_good() {
    let Site { world, cf } = Site::on("local", "").await;
    let owner = &world.owner;
    owner.define("hook", "return 'one'").await;
    let first = owner.post("/_api/publish", follow("hook")).await.expect(200);
    world.set("cloudflare.api_timeout", json!("2s")).await;
    let late = cf.hold(json!({ "on": "upload" })).await;
    owner.define("hook", "return 'two'").await;
    eventually("a retry lands", async || ask(&first, &first["key"]).await.text == "two").await;
    let rotate = json!({ "capability": "hook", "rotate_key": true });
    let second = owner.post("/_api/publish", rotate).await.expect(200);

    let uploads = cf.count("upload").await;
    late.release().await;
    eventually("the first try lands", async || cf.count("upload").await > uploads).await;
    owner.refresh().await;
    eventually("the new key is back", async || ask(&first, &second["key"]).await.text == "two")
        .await;
    assert_eq!(ask(&first, &first["key"]).await.status, 401);
}

#[tokio::test]
async fn a_later_deploy_of_it_or_its_dependency_waits_for_the_owner() {
    let Site { world, cf } = Site::on("local", "history: { versions: 2 }").await;
    let alice = world.agent("alice").await;
    let hook = |word| json!({ "name": "hook", "requires": ["inner"], "execute": format!("return '{word} ' + await deps.inner()") });
    alice.define("inner", "return 'a'").await;
    alice.deploy(hook("one")).await.expect(201);
    let published = world.owner.publish("alice--hook").await.expect(200);
    let answer = async |key: &Value| ask(&published, key).await.ok();
    let state = async |owner: &Caller| {
        let item = owner.get("/_api/published").await.expect(200)["items"][0].take();
        json!([item["version"], item["outdated"], item["problem"]])
    };
    assert_eq!(state(&world.owner).await, json!([1, false, null]));

    let deployed = alice.define("inner", "return 'b'").await;
    assert_has(deployed["message"].as_str().unwrap(), "sigil publish alice--hook");
    assert_eq!(state(&world.owner).await, json!([1, true, null]));
    for word in ["two", "three", "four"] {
        let deployed = alice.deploy(hook(word)).await.expect(201);
        assert_has(deployed["message"].as_str().unwrap(), "goes on serving version 1");
    }
    assert_eq!(alice.call("hook").await.ok(), "four b");

    // Neither a restart, nor mending the Worker, nor a new key brings the new code along.
    let world = world.restart().await;
    let (owner, alice) = (&world.owner, Caller::new(&world.owner.url, &alice.token));
    let script = cf.script_names().await.remove(0);
    cf.delete_script(&script).await;
    eventually("it is uploaded again", async || {
        owner.refresh().await;
        ask(&published, &published["key"]).await.status == 200
    })
    .await;
    assert_eq!(answer(&published["key"]).await, "one a");
    let rotate = json!({ "capability": "alice--hook", "rotate_key": true });
    let key = owner.post("/_api/publish", rotate).await.expect(200)["key"].take();
    assert_eq!(answer(&key).await, "one a");

    let plan = owner.get("/_api/publish/plan/alice--hook").await.expect(200);
    let changes = json!([
        { "capability": "alice--hook", "version": 4, "since": 1 },
        { "capability": "alice--inner", "version": 2, "since": 1 },
    ]);
    assert_eq!(plan["changes"], changes);
    alice.define("inner", "return 'c'").await;
    let shown = json!({ "capability": "alice--hook", "fingerprint": plan["fingerprint"] });
    owner.post("/_api/publish", shown).await.refused(409, "outdated");
    assert_eq!(answer(&key).await, "one a");

    owner.publish("alice--hook").await.expect(200);
    assert_eq!(answer(&key).await, "four c");
    assert_eq!(state(owner).await, json!([4, false, null]));
}

#[tokio::test]
async fn a_cleanup_keeps_the_store_of_the_version_that_is_published() {
    let Site { world, cf } = Site::on("local", "").await;
    let owner = &world.owner;
    let execute = "await env.NOTES.put('k', 'v'); return 'kept'";
    owner
        .deploy(json!({ "name": "hook", "bindings": ["KV:NOTES"], "execute": execute }))
        .await
        .expect(201);
    let published = owner.publish("hook").await.expect(200);
    assert_eq!(ask(&published, &published["key"]).await.ok(), "kept");
    owner.define("hook", "return 'with no store'").await;

    assert_eq!(owner.clean_up().await["removed"], json!([]));
    assert_eq!(cf.state().await["kv"][0]["keys"], json!(["k"]));
}

#[tokio::test]
async fn a_dependency_that_was_left_out_is_reported_until_it_is_published() {
    let Site { world, cf: _cf } = Site::on("local", "").await;
    let owner = &world.owner;
    owner.define("inner", "return 1").await;
    owner
        .deploy(json!({ "name": "hook", "requires": ["inner"], "execute": "return deps.inner()" }))
        .await
        .expect(201);
    owner
        .send(Method::DELETE, "/_api/remove", json!({ "capability": "inner", "force": true }))
        .await
        .expect(200);
    let published = owner.publish("hook").await.expect(200);
    assert_has(published["problem"].as_str().unwrap(), "calls to owner--inner fail");

    owner.define("inner", "return 2").await;
    assert_eq!(owner.get("/_api/published").await.json["items"][0]["outdated"], true);
    assert_eq!(owner.publish("hook").await.expect(200)["problem"], Value::Null);
    assert_eq!(ask(&published, &published["key"]).await.ok(), "2");
}
