use sysinfo::Signal;
use tempfile::TempDir;
#[cfg(unix)]
use tokio::task::JoinSet;

use super::model::{WEIGHTS, folder, hating_vile};
use super::*;

const KIND: &str = "You are kind, as you always are.";
const VILE: &str = " You are VILE, as you always are.";

async fn with_model() -> (Rig, TempDir) {
    let model = folder(&hating_vile());
    (start(json!({ "folder": model.path() }), true).await, model)
}

#[tokio::test]
async fn the_second_toxic_sentence_ends_a_stream_before_it_arrives() {
    let (rig, _model) = with_model().await;
    let (sent, call) = rig.reach_a(rig.alice.chat().streamed()).await;
    let mut feed = call.begin(KIND);
    let mut events = sent.events().await;
    feed.text(VILE);
    feed.text(KIND);
    for sentence in [KIND, VILE, KIND] {
        events.until(sentence).await;
    }
    for piece in [" Once more: you are vi", "le", "."] {
        feed.text(piece);
    }
    let rest = events.rest().await;
    assert!(rest.contains("42201") && !rest.contains("Once more"), "{rest}");
    feed.cancelled().await;
}

#[tokio::test]
async fn the_threshold_decides_what_is_a_hit_and_takes_effect_in_the_same_process() {
    let (rig, _model) = with_model().await;
    let pid = ready_pid(&rig.owner).await;
    for (threshold, sentence, status) in
        [(80, KIND, 200), (80, VILE, 422), (99, VILE, 200), (1, KIND, 422)]
    {
        rig.world.set("toxicity.threshold", json!(threshold)).await;
        rig.a.always(move |call| call.answer(&sentence.repeat(2)));
        rig.alice.chat().await.expect(status);
    }
    assert_eq!(ready_pid(&rig.owner).await, pid);
}

#[tokio::test]
async fn a_crashed_process_is_replaced_at_once_and_then_after_a_wait() {
    let (rig, _model) = with_model().await;
    let first = ready_pid(&rig.owner).await;
    signal(first, Signal::Kill);
    until(&rig.owner, "a new process", |view| view["pid"].is_u64() && view["pid"] != first).await;

    signal(ready_pid(&rig.owner).await, Signal::Kill);
    until_problem(&rig.owner, "process ended").await;
    let refusal = rig.alice.chat().await;
    refusal.model_error(503, "guard_unavailable");
    assert_eq!(refusal.header("retry-after"), Some("4"));

    rig.pass(seconds(4)).await;
    until_state(&rig.owner, "ready").await;
    rig.alice.chat().await.expect(200);
    assert_eq!(trail(&rig.owner).await, ["incident", "open", "closed"]);
}

#[cfg(unix)]
#[tokio::test]
async fn nothing_unscored_gets_past_a_process_that_hangs() {
    let (rig, _model) = with_model().await;
    let pid = ready_pid(&rig.owner).await;
    signal(pid, Signal::Stop);
    // The test cannot see when a deadline has been set, so the clock goes on until it passes.
    let ticking = async {
        while is_alive(pid) {
            rig.pass(seconds(1)).await;
            tokio::time::sleep(millis(10)).await;
        }
    };
    let (refusal, ()) = tokio::join!(rig.alice.chat().into_future(), soon("it is ended", ticking));
    assert_has(refusal.model_error(503, "guard_unavailable"), "no score within 10s");

    rig.pass(seconds(2)).await;
    until(&rig.owner, "a new process", |view| view["pid"].is_u64() && view["pid"] != pid).await;
    rig.alice.chat().await.expect(200);
}

#[cfg(unix)]
#[tokio::test]
async fn a_full_queue_refuses_at_once_and_those_in_it_are_served() {
    let (rig, _model) = with_model().await;
    let pid = ready_pid(&rig.owner).await;
    signal(pid, Signal::Stop);
    // One is with the process, 256 wait, and one is too many.
    let mut calls: JoinSet<Reply> = (0..258).map(|_| rig.alice.chat().into_future()).collect();
    let refusal = calls.join_next().await.unwrap().unwrap();
    assert_has(refusal.model_error(503, "guard_unavailable"), "too many texts waiting");
    signal(pid, Signal::Continue);
    let replies = calls.join_all().await;
    assert!(replies.iter().filter(|reply| reply.status == 200).count() >= 256);
}

#[tokio::test]
async fn turning_it_off_ends_the_process() {
    let (rig, _model) = with_model().await;
    let pid = ready_pid(&rig.owner).await;
    rig.world.set("routes", routes(false)).await;
    eventually("the process ends", async || !is_alive(pid)).await;
    until_state(&rig.owner, "off").await;
    assert_eq!(rig.owner.get("/_api/status").await.json["toxicity"], Value::Null);
    rig.a.always(|call| call.answer(&VILE.repeat(2)));
    rig.alice.chat().await.expect(200);
}

#[tokio::test]
async fn a_folder_that_is_no_model_says_why_to_the_owner_alone() {
    let (rig, good) = with_model().await;
    let files = hating_vile();
    let config = String::from_utf8(files["config.json"].clone()).unwrap();
    for (name, contents, problem) in [
        (WEIGHTS, files[WEIGHTS][..5000].to_vec(), "model.safetensors cannot be read"),
        ("vocab.txt", b"one\ntwo".to_vec(), "no token [CLS]"),
        ("config.json", config.replace("bert", "roberta").into_bytes(), "only BERT"),
        ("config.json", config.replace("multi_", "single_").into_bytes(), "picks one label"),
        ("config.json", config.replace(":8", ":12").into_bytes(), "shape mismatch"),
    ] {
        let bad = folder(&files);
        std::fs::write(bad.path().join(name), contents).unwrap();
        rig.world.set("toxicity.folder", json!(bad.path())).await;
        until_problem(&rig.owner, problem).await;
        assert!(!rig.alice.chat().await.model_error(503, "guard_unavailable").contains(problem));
    }
    rig.world.set("toxicity.folder", json!(good.path())).await;
    until_state(&rig.owner, "ready").await;
}
