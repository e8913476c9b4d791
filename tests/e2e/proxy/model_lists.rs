//! The list that says which models a hosted upstream may be sent.

use super::privacy::{asking, with_vendor};
use crate::support::*;

/// The owner's own server has none of the models that are asked for.
async fn listing(models: &[&str], changes: Value) -> Rig {
    let rig = with_vendor(changes).await;
    rig.a.fails_with(404);
    rig.b.lists(models);
    rig
}

#[tokio::test]
async fn an_alias_of_a_dated_name_counts_and_a_mere_prefix_does_not() {
    let listed = [
        "claude-sonnet-4-5-20250929",
        "claude-opus-4-20250514",
        "gpt-4o-2024-08-06",
        "models/gemini-pro",
        "deepseek-r1-0528",
        "llama3.2-90b",
    ];
    let rig = listing(&listed, json!({})).await;
    for (model, status) in [
        ("claude-sonnet-4-5", 200),
        ("claude-sonnet-4-5-latest", 200),
        ("claude-opus-4-0", 200),
        ("gpt-4o", 200),
        ("gemini-pro", 200),
        ("claude-sonnet-4", 404),
        ("gpt-4o-2024", 404),
        ("deepseek-r1", 404),
        ("llama3.2", 404),
    ] {
        assert_eq!(asking(&rig, model).await.status, status, "{model}");
    }
    assert_eq!(rig.b.calls().len(), 5);
}

#[tokio::test]
async fn it_is_fetched_once_with_the_key_and_outlasts_a_restart_but_not_a_new_address() {
    let rig = listing(&["m"], json!({ "upstreams.b.key": "secret:KEY" })).await;
    rig.owner.set_secret("KEY", "sk-hush").await.expect(200);
    for sent in Vec::from_iter((0..10).map(|_| rig.alice.chat().start())) {
        assert_eq!(sent.reply().await.answerer(), "b");
    }
    let visits = rig.b.visits("/v1/models");
    assert_eq!((visits.len(), visits[0].header("authorization")), (1, Some("Bearer sk-hush")));

    rig.b.set_page("/v1/models", 500, "Out of order");
    let rig = rig.restart().await;
    rig.pass(seconds(86_400)).await;
    assert_eq!(rig.answerers(2).await, "bb");

    rig.c.lists(&["other"]);
    rig.world.set("upstreams.b.url", json!(rig.c.url)).await;
    let rig = rig.restart().await;
    rig.alice.chat().await.model_error(404, "model_not_found");
    assert!(rig.c.calls().is_empty());
}

#[tokio::test]
async fn a_new_model_is_found_and_one_that_is_withdrawn_is_dropped() {
    let rig = listing(&["old"], json!({})).await;
    for _ in 0..3 {
        asking(&rig, "new").await.model_error(404, "model_not_found");
    }
    assert_eq!(rig.b.visits("/v1/models").len(), 1);
    rig.b.lists(&["old", "new"]);
    rig.pass(seconds(30)).await;
    assert_eq!(asking(&rig, "new").answerer().await, "b");

    rig.b.lists(&["new"]);
    rig.pass(seconds(3600)).await;
    eventually("the list is refreshed", async || asking(&rig, "old").await.status == 404).await;
}

#[tokio::test]
async fn with_no_list_nothing_is_sent_and_the_error_says_why() {
    let rig = listing(&[], json!({ "upstreams.b.key": "secret:KEY" })).await;
    rig.owner.set_secret("KEY", "sk-wrong").await.expect(200);
    rig.b.set_page("/v1/models", 401, "Bad key");
    let reply = rig.alice.chat().await;
    assert_has(reply.model_error(502, "upstream_failed"), "could not be fetched: it answered 401");
    assert!(rig.b.calls().is_empty());
    assert_eq!(rig.owner.get("/_api/models").await.json["problems"][0]["upstream"], "b");

    rig.b.lists(&["m"]);
    rig.owner.set_secret("KEY", "sk-right").await.expect(200);
    assert_eq!(rig.answerers(1).await, "b");
}

#[tokio::test]
async fn a_vendor_that_never_answers_does_not_delay_the_owners_own_server() {
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let rig = with_vendor(json!({ "upstreams.b.url": url })).await;
    assert_eq!(rig.alice.chat().streamed().answerer().await, "a");
    assert_eq!(rig.answerers(2).await, "aa");
}
