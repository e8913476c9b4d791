//! Removing what this installation has made, and nothing else.

use super::site::*;
use crate::support::*;

#[tokio::test]
async fn a_cleanup_removes_only_what_is_ours_confirmed_and_unused() {
    let Site { world, cf } = Site::on("platform", "").await;
    let owner = &world.owner;
    cf.add_foreign("blog", &[]).await;
    cf.add_foreign("s-abcdef", &["sigil-000000000000"]).await;
    let kv = format!("/client/v4/accounts/{}/storage/kv/namespaces", cloudflare::ACCOUNT_ID);
    cf.client.post(&kv, json!({ "title": "sigil-000000000000-owner-NOTES" })).await.expect(200);
    owner
        .deploy(json!({ "name": "tool", "bindings": ["KV:NOTES"], "execute": "return 'here'" }))
        .await
        .expect(201);
    owner.publish("tool").await.expect(200);

    let report = owner.clean_up().await;
    assert_eq!(
        (report["removed"].as_array().unwrap().len(), report["kept"].as_array().unwrap().len()),
        (0, 5)
    );
    assert_eq!(owner.call("tool").await.ok(), "here");

    owner.switch_to("local").await;
    let report = owner.clean_up().await;
    let kept = report["kept"].as_array().unwrap();
    assert!(
        kept.len() == 2
            && kept.iter().all(|it| it["kept_because"].to_string().contains("Unpublish")),
        "{report}"
    );
    owner.act("unpublish", "tool").await.expect(200);
    let forged =
        json!({ "ids": ["script/blog", "script/s-abcdef", "kv/sigil-000000000000-owner-NOTES"] });
    assert_eq!(
        owner.post("/_api/cloudflare/cleanup", forged).await.expect(200),
        json!({ "removed": [], "kept": [] })
    );
    assert_eq!(owner.clean_up().await["kept"], json!([]));
    let state = cf.state().await;
    assert_eq!(cf.script_names().await, ["blog", "s-abcdef"]);
    assert_eq!((&state["namespaces"], &state["foreign_touched"]), (&json!([]), &json!([])));
    assert_eq!(state["kv"].as_array().unwrap().len(), 1);

    owner.switch_to("platform").await;
    assert_eq!(owner.call("tool").await.ok(), "here");
}

#[tokio::test]
async fn scripts_of_a_copied_home_wait_for_the_owners_word() {
    let Site { world, cf } = Site::on("worker-pool", "").await;
    world.owner.define("tool", "return 'here'").await;
    let ours = worker_name("owner--tool");
    let tag = cf.script(&ours).await["tags"][0].as_str().unwrap().to_owned();
    cf.add_foreign("s-ffffff", &[&tag]).await;

    let world = world.restart().await;
    eventually("the owner is told", async || {
        world.owner.alert_codes().await == ["unrecorded_scripts"]
    })
    .await;
    assert_eq!(world.owner.refresh().await["account"]["unrecorded_scripts"], 1);
    assert_eq!(cf.script_names().await.len(), 2);

    assert_eq!(world.owner.clean_up().await["removed"][0]["name"], "s-ffffff");
    assert_eq!(cf.script_names().await, [ours]);
    assert!(world.owner.alert_codes().await.is_empty());
}
