mod ask;
mod caller;
pub mod cloudflare;
mod dialect;
mod exchange;
pub mod labelled;
mod mock;
mod model_server;
mod npm;
mod program;
mod python;
mod rig;
pub mod workerd;
mod world;

use std::time::Duration;

pub use ask::{Ask, Events, Sent};
pub use caller::{Caller, Reply};
pub use dialect::{Api, INPUT_TOKENS, OUTPUT_TOKENS, named};
pub use exchange::{Call, EVENT_STREAM, Feed, JSON, Seen};
pub use mock::Mock;
pub use model_server::{ModelServer, unused_port};
pub use npm::Npm;
pub use program::{Program, Server, is_alive, look_up, signal};
pub use python::{python, python_program};
pub use reqwest::Method;
pub use rig::{Rig, find};
pub use serde_json::{Value, json};
pub use world::{DAWN, World};

pub const SIGIL: &str = env!("CARGO_BIN_EXE_sigil-under-test");

/// The folder, within a test's home, that stands in for the user's own.
pub const USER: &str = "user";

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub fn hours(count: u64) -> Duration {
    seconds(count * 3600)
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Waits for something that must happen. The limit only keeps a failure from hanging the run.
pub async fn soon<T>(what: &str, wait: impl Future<Output = T>) -> T {
    let waited = tokio::time::timeout(seconds(90), wait).await;
    waited.unwrap_or_else(|_| panic!("never happened: {what}"))
}

/// The same, for something that has to be asked about.
pub async fn eventually(what: &str, mut has_happened: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !has_happened().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    soon(what, wait).await;
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// The values of one field across a list's `items`.
pub fn column(list: &Value, field: &str) -> Vec<Value> {
    list["items"].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// A module whose handler has this body.
pub fn handler(body: &str) -> String {
    format!("export default {{ async fetch(request, env, ctx) {{ {body} }} }}")
}

/// A config file with these lines under `sigil:`. Unless they speak of agents, there is no cooldown.
pub fn config_text(lines: &str) -> String {
    let cooldown = if lines.contains("agents:") { "" } else { "agents: { deploy_cooldown: 0 }" };
    // Or a jump of the clock would close a pooled connection just as the test reuses it.
    let sweep = if lines.contains("connection:") { "" } else { "connection: { idle_timeout: 9y }" };
    let lines: String =
        lines.lines().chain([cooldown, sweep]).map(|line| format!("  {}\n", line.trim())).collect();
    format!("sigil:\n{lines}")
}
