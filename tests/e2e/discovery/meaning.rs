//! With a model written by hand, for which the words of one group mean the same.

use sha2::{Digest, Sha256};
#[cfg(unix)]
use sysinfo::Signal;

use super::*;
use crate::toxicity::hub::{Hub, Mood};
use crate::toxicity::model::{self, Files};

const WEATHER: &[&str] = &["rain", "umbrella", "forecast", "storm"];
const MONEY: &[&str] = &["euro", "dollar", "cash"];

fn sensible() -> Files {
    model::of_synonyms([WEATHER, MONEY])
}

async fn start(search: Value) -> World {
    let world = World::start(&format!("search: {search}")).await;
    describe(&world.owner, &[("forecast", "rain storm"), ("euro", "dollar dollar")]).await;
    world
}

fn from(folder: &tempfile::TempDir) -> Value {
    json!({ "meaning": true, "folder": folder.path(), "min_similarity": 50 })
}

async fn until(owner: &Caller, state: &str) -> Value {
    let mut view = Value::Null;
    eventually(state, async || {
        view = owner.get("/_api/search").await.expect(200);
        let is_read = state != "ready" || view["indexed"] == view["capabilities"];
        view["meaning"]["state"] == state && is_read
    })
    .await;
    view["meaning"].take()
}

#[tokio::test]
async fn it_joins_the_words_once_it_is_turned_on_and_downloaded_and_no_deploy_waits() {
    let hub = Hub::start(sensible(), Mood::Holding).await;
    let world = start(json!({ "hub": hub.url, "min_similarity": 50 })).await;
    let owner = &world.owner;
    until(owner, "off").await;
    assert_eq!((found(owner, "umbrella").await.len(), hub.requests()), (0, 0));

    world.set("search.meaning", true.into()).await;
    let progress = json!({ "bytes": hub.bytes_when_held(), "total_bytes": hub.total_bytes() });
    eventually("progress shows", async || {
        until(owner, "downloading").await["download"] == progress
    })
    .await;
    describe(owner, &[("cash", "euro euro")]).await;
    assert_eq!(search(owner, "rain", "").await["by_meaning"], false);

    hub.set(Mood::Willing);
    let pid = until(owner, "ready").await["pid"].as_u64().unwrap() as u32;
    let page = search(owner, "umbrella", "").await;
    assert_eq!((names(&page), &page["by_meaning"]), (vec!["forecast".to_owned()], &true.into()));
    // Both mean it, and one says it.
    assert_eq!(found(owner, "dollar").await, ["euro", "cash"]);
    assert_eq!(search(owner, "天气", "").await["by_meaning"], false);

    world.set("search.meaning", false.into()).await;
    eventually("its process ends", async || !is_alive(pid)).await;
    assert!(found(owner, "umbrella").await.is_empty());
}

#[tokio::test]
async fn it_follows_changes_and_keeps_to_what_the_caller_may_see() {
    let folder = model::folder(&sensible());
    let world = start(from(&folder)).await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    describe(&alice, &[("storm", "rain rain")]).await;
    until(&world.owner, "ready").await;
    assert_eq!(found(&alice, "umbrella").await, ["storm"]);
    assert_eq!(search(&bob, "umbrella", "mode=explore").await["total"], 0);

    describe(&alice, &[("storm", "cash cash cash cash")]).await;
    until(&world.owner, "ready").await;
    assert!(found(&alice, "umbrella").await.is_empty());
    assert_eq!(found(&alice, "euro").await, ["storm"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_model_that_hangs_or_dies_holds_up_no_search_and_no_deploy() {
    let folder = model::folder(&sensible());
    let world = start(from(&folder)).await;
    let owner = world.owner.clone();
    let pid = until(&owner, "ready").await["pid"].as_u64().unwrap() as u32;
    signal(pid, Signal::Stop);
    describe(&owner, &[("storm", "rain")]).await;
    let asking = tokio::spawn(async move { search(&owner, "rain", "").await });
    eventually("the search gives up on the model", async || {
        world.pass(millis(10));
        asking.is_finished()
    })
    .await;
    let page = asking.await.unwrap();
    assert_eq!((&page["total"], &page["by_meaning"]), (&2.into(), &false.into()));

    signal(pid, Signal::Kill);
    eventually("it is replaced", async || until(&world.owner, "ready").await["pid"] != pid).await;
    assert_eq!(found(&world.owner, "umbrella").await.len(), 2);
}

#[tokio::test]
async fn stored_vectors_serve_only_the_model_that_made_them_and_a_damaged_file_is_replaced() {
    let folder = model::folder(&sensible());
    let world = start(from(&folder)).await;
    until(&world.owner, "ready").await;
    let file = world.home.path().join("search.db");
    let holds_vectors = || {
        let (stored, digest) =
            (std::fs::read(&file).unwrap(), Sha256::digest("forecast. rain storm"));
        stored.windows(32).any(|bytes| bytes == &digest[..])
    };
    eventually("they are stored", async || holds_vectors()).await;

    // Under the old vectors, the new model's "umbrella" would point at money.
    for (name, contents) in model::of_synonyms([MONEY, WEATHER]) {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    let world = world.restart().await;
    until(&world.owner, "ready").await;
    assert_eq!(found(&world.owner, "umbrella").await, ["forecast"]);

    world.app.shutdown().await;
    std::fs::write(&file, "not a database").unwrap();
    let world = World::open(world.home, world.clock).await;
    until(&world.owner, "ready").await;
    assert_eq!(found(&world.owner, "umbrella").await, ["forecast"]);
    assert!(std::fs::read(&file).unwrap().starts_with(b"SQLite"));
}

#[tokio::test]
async fn the_owner_turns_it_on_sees_why_it_failed_and_tries_again() {
    let folder = tempfile::tempdir().unwrap();
    let sigil = Program::new(&format!("search: {}", json!({ "folder": folder.path() })));
    let server = sigil.serve().await;
    describe(&server.owner, &[("forecast", "rain")]).await;
    assert_has(sigil.run("meaning").await.exits(0), "Off");
    sigil.run("meaning --on").await.exits(0);
    until(&server.owner, "failed").await;
    assert_has(sigil.run("meaning").await.exits(0), "config.json cannot be read");
    assert_eq!(found(&server.owner, "rain").await, ["forecast"]);

    for (name, contents) in sensible() {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    sigil.run("meaning --retry").await.exits(0);
    until(&server.owner, "ready").await;
    assert_has(sigil.run("meaning").await.exits(0), "1 of 1");
    assert_has(sigil.run("list umbrella").await.exits(0), "owner--forecast");
}
