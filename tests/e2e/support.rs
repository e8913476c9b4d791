mod caller;
mod mock;
mod program;
mod world;

use std::time::Duration;

pub use caller::{Caller, Reply};
pub use mock::Mock;
pub use program::{Program, Server, is_alive, look_up, signal};
pub use reqwest::Method;
pub use serde_json::{Value, json};
pub use world::World;

pub const SIGIL: &str = env!("CARGO_BIN_EXE_sigil-under-test");

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Waits for something that must happen. The limit only keeps a failure from hanging the run.
pub async fn eventually(what: &str, mut has_happened: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !has_happened().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(seconds(90), wait)
        .await
        .unwrap_or_else(|_| panic!("never happened: {what}"));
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
    let lines: String =
        lines.lines().chain([cooldown]).map(|line| format!("  {}\n", line.trim())).collect();
    format!("sigil:\n{lines}")
}
