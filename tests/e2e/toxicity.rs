//! The toxicity model, from a hub on loopback to a stream that it cuts.

mod downloading;
pub mod hub;
pub mod model;
mod running;
mod scoring;

use crate::support::*;

/// Its one route takes every model, and has the guard if `is_on`.
async fn start(toxicity: Value, is_on: bool) -> Rig {
    Rig::lone(json!({
        "toxicity": toxicity,
        "routes": routes(is_on),
        "connection.idle_timeout": "9y",
    }))
    .await
}

fn routes(is_on: bool) -> Value {
    let mut route = json!({ "model": "*", "pool": "chat" });
    if is_on {
        route["guard"] = json!({ "toxicity": true });
    }
    json!([route])
}

async fn until(owner: &Caller, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    let mut view = Value::Null;
    eventually(what, async || {
        view = owner.get("/_api/toxicity").await.expect(200);
        holds(&view)
    })
    .await;
    view
}

async fn until_state(owner: &Caller, state: &str) -> Value {
    until(owner, state, |view| view["state"] == state).await
}

async fn ready_pid(owner: &Caller) -> u32 {
    until_state(owner, "ready").await["pid"].as_u64().unwrap() as u32
}

async fn until_problem(owner: &Caller, part: &str) -> Value {
    until(owner, part, |view| view["problem"].as_str().is_some_and(|it| it.contains(part))).await
}

async fn retry(owner: &Caller) {
    owner.post("/_api/toxicity/retry", json!({})).await.expect(200);
}

/// The model's entries in the audit log, oldest first.
async fn trail(owner: &Caller) -> Vec<String> {
    let log = owner.get("/_api/audit?target=toxicity%20model").await.expect(200);
    let word = |state: &Value| state.as_str().unwrap_or("incident").to_owned();
    column(&log, "state").iter().rev().map(word).collect()
}
