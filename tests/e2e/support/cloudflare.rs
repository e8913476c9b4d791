//! Starts and steers the Cloudflare double in `tests/cloudflare`, whose README lists its commands.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::workerd::built_folder;
use super::{Caller, seconds};

pub const ACCOUNT_ID: &str = "0123456789abcdef0123456789abcdef";
pub const TOKEN: &str = "cfut_double000000000000000000000000000000000000000000";
pub const ACCOUNT_TOKEN: &str = "cfat_double000000000000000000000000000000000000000000";
pub const READ_ONLY_TOKEN: &str = "cfut_readonly0000000000000000000000000000000000000000";
pub const EXPIRED_TOKEN: &str = "cfut_expired00000000000000000000000000000000000000000";

pub struct Double {
    /// Its token is [`TOKEN`].
    pub client: Caller,
    /// Never killed: it ends its workerd processes, and itself, when its standard input closes.
    _process: Child,
}

/// A request that the double has parked, or will.
pub struct Hold {
    client: Caller,
    id: Value,
}

impl Double {
    pub async fn start() -> Self {
        let mut command = Command::new("node");
        command.arg("dist/main.js").current_dir(built_folder());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).await.unwrap();
        let url = line.trim().strip_prefix("listening on ").expect("the double did not start");
        Self { client: Caller::new(url, TOKEN), _process: process }
    }

    pub fn api_base(&self) -> String {
        format!("{}/client/v4", self.client.url)
    }

    pub fn workers_url(&self) -> String {
        self.worker("{name}")
    }

    pub fn worker(&self, name: &str) -> String {
        format!("{}/w/{name}", self.client.url)
    }

    pub async fn set(&self, settings: Value) {
        command(&self.client, "set", settings).await;
    }

    pub async fn add_foreign(&self, name: &str, tags: &[&str]) {
        command(&self.client, "add_foreign", json!({ "name": name, "tags": tags })).await;
    }

    /// As from the dashboard.
    pub async fn delete_script(&self, name: &str) {
        command(&self.client, "delete_script", json!({ "name": name })).await;
    }

    pub async fn inject(&self, injection: Value) {
        command(&self.client, "inject", injection).await;
    }

    /// The next requests get the upload before the latest.
    pub async fn serve_old(&self, name: &str, times: u32) {
        command(&self.client, "serve_old", json!({ "name": name, "times": times })).await;
    }

    pub async fn hold(&self, selector: Value) -> Hold {
        Hold { client: self.client.clone(), id: command(&self.client, "hold", selector).await }
    }

    /// Fires the Cron Triggers of this minute, as in `2027-01-18T07:00`, and gives their outcomes.
    pub async fn tick(&self, minute: &str) -> Value {
        command(&self.client, "tick", json!({ "time": format!("{minute}:00Z") })).await
    }

    pub async fn state(&self) -> Value {
        command(&self.client, "state", json!({})).await
    }

    /// Of the ordinary scripts, sorted.
    pub async fn script_names(&self) -> Vec<String> {
        let state = self.state().await;
        let scripts = state["scripts"].as_array().unwrap();
        scripts.iter().map(|script| script["name"].as_str().unwrap().to_owned()).collect()
    }
}

impl Hold {
    pub async fn reached(&self) {
        let reached = command(&self.client, "reached", self.id.clone());
        tokio::time::timeout(seconds(90), reached).await.expect("no request reached the hold");
    }

    pub async fn release(self) {
        command(&self.client, "release", self.id).await;
    }

    /// Cuts the connection. A request that was parked before its effect has none.
    pub async fn discard(self) {
        command(&self.client, "discard", self.id).await;
    }
}

async fn command(client: &Caller, name: &str, body: Value) -> Value {
    client.post(&format!("/_double/{name}"), body).await.expect(200)
}
