//! The stdio bridge. It answers the protocol itself, and passes each tool call to the app's `/mcp`.
//!
//! The port and the token are looked up for every call, so neither a restart nor a new token needs
//! anything of the client.

mod detach;
mod environment;
mod launch;
pub mod token;

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use futures_util::TryStreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, Response};
use serde_json::{Value, json};
use sigil_core::AgentName;
use sigil_mcp::{Progress, ProgressSender};
use sigil_runtime::{
    ApiError, ERROR_HEADER, ErrorCode, Home, McpTools, WAITED_HEADER, serve_mcp_stdio,
};
use tokio::io::AsyncBufReadExt;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::io::StreamReader;

use crate::client::Client;
use crate::failure::Failure;
use launch::Launcher;

/// For the app to start or to come back. Clients give a tool call about a minute.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(100);
/// An app that takes a connection and says nothing for this long has hung. It is less than the
/// challenge's own timeout, which cannot be told from a closed port.
const SILENCE: Duration = Duration::from_secs(8);

const EVENT_STREAM: &str = "text/event-stream";
const HUNG: &str = "Sigil Console is running but does not answer. Ask the user to quit it and open \
                    it again.";

#[derive(Args)]
pub struct Mcp {
    /// The agent to act as, whose token `sigil connect` has stored
    #[arg(long, value_name = "NAME", value_parser = AgentName::parse)]
    agent: AgentName,
    /// Never start Sigil Console
    #[arg(long)]
    no_start: bool,
}

#[derive(Clone)]
struct Bridge {
    home: Home,
    agent: AgentName,
    launcher: Option<Arc<Launcher>>,
}

impl Mcp {
    pub async fn run(self) -> Result<(), Failure> {
        let home = Home::locate()?;
        let launcher = (!self.no_start).then(|| Arc::new(Launcher::new(home.clone())));
        Ok(serve_mcp_stdio(Bridge { home, agent: self.agent, launcher }).await?)
    }
}

impl McpTools for Bridge {
    async fn call(
        &self,
        mut params: Value,
        progress: Option<ProgressSender>,
    ) -> Result<Value, String> {
        if progress.is_some() {
            params["_meta"] = json!({ "progressToken": 1 });
        }
        let message =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let began = Instant::now();
        let deadline = began + PATIENCE;
        loop {
            let client = self.reach(deadline).await?;
            let request = client.request(Method::POST, client.url(&["mcp"]));
            let request = request.header("mcp-protocol-version", "2025-11-25").json(&message);
            let request = request.header(ACCEPT, format!("application/json, {EVENT_STREAM}"));
            let sent = tokio::select! {
                sent = request.header(WAITED_HEADER, began.elapsed().as_secs()).send() => sent,
                () = self.until_hung() => {
                    return Err(format!("{HUNG} The call may or may not have run."));
                }
            };
            // It is sent again only if the app cannot have acted on it.
            let refusal = match sent {
                Ok(response) if response.headers().contains_key(ERROR_HEADER) => {
                    let refusal: ApiError = response.json().await.map_err(broke_off)?;
                    match refusal.code {
                        ErrorCode::Draining => refusal.error,
                        ErrorCode::Unauthorized => {
                            return Err(self.ask_to_connect("is no longer valid"));
                        }
                        _ => return Err(refusal.error),
                    }
                }
                Ok(response)
                    if response
                        .headers()
                        .get(CONTENT_TYPE)
                        .is_some_and(|it| it == EVENT_STREAM) =>
                {
                    return tokio::select! {
                        message = last_event(response, progress) => result_of(message?),
                        () = self.until_hung() => Err(format!("{HUNG} The call may or may not have run.")),
                    };
                }
                Ok(response) => return result_of(response.json().await.map_err(broke_off)?),
                Err(error) if error.is_connect() => broke_off(error),
                Err(error) => return Err(broke_off(error)),
            };
            if Instant::now() >= deadline {
                return Err(refusal);
            }
            sleep(PAUSE).await;
        }
    }

    fn listed(&self) {
        let bridge = self.clone();
        // If it fails, the first call says why.
        tokio::spawn(async move { bridge.reach(Instant::now() + PATIENCE).await.map(drop) });
    }
}

impl Bridge {
    /// Starts the app if it is not running.
    async fn reach(&self, deadline: Instant) -> Result<Client, String> {
        let token = self.home.agent_token(&self.agent).ok().flatten();
        let token = token.ok_or_else(|| self.ask_to_connect("is missing or revoked"))?;
        loop {
            let failure =
                match timeout(SILENCE, Client::connect_with(&self.home, token.clone())).await {
                    Ok(Ok(client)) => {
                        if let Some(launcher) = &self.launcher {
                            launcher.settle().await;
                        }
                        return Ok(client);
                    }
                    Ok(Err(failure)) => failure.sentence().to_owned(),
                    Err(_) => HUNG.to_owned(),
                };
            let Some(launcher) = &self.launcher else { return Err(failure) };
            if Instant::now() >= deadline {
                let late = "Sigil Console did not start in time. Ask the user to open it, or to run \
                            `sigil doctor`.";
                let is_running = failure == HUNG || launcher.is_home_taken().await;
                return Err(if is_running { HUNG } else { late }.to_owned());
            }
            launcher.launch().await?;
            sleep(PAUSE).await;
        }
    }

    /// A closed port does not count: an app that is quitting still finishes its calls.
    async fn until_hung(&self) {
        loop {
            sleep(SILENCE).await;
            if timeout(SILENCE, Client::connect_with(&self.home, String::new())).await.is_err() {
                return;
            }
        }
    }

    fn ask_to_connect(&self, problem: &str) -> String {
        let agent = &self.agent;
        format!(
            "The token of the agent {agent} {problem}. Ask the user to connect this client again, in \
             Sigil Console or with `sigil connect`."
        )
    }
}

/// Passes on the progress that comes before the answer. Each of the app's events has one line of data.
async fn last_event(response: Response, progress: Option<ProgressSender>) -> Result<Value, String> {
    let mut lines =
        StreamReader::new(response.bytes_stream().map_err(std::io::Error::other)).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        let Some(message) =
            line.strip_prefix("data:").and_then(|it| serde_json::from_str::<Value>(it).ok())
        else {
            continue;
        };
        if message.get("id").is_some() {
            return Ok(message);
        }
        let report = &message["params"];
        if let Some((ProgressSender(sender), done)) =
            progress.as_ref().zip(report["progress"].as_f64())
        {
            let message = report["message"].as_str().map(String::from);
            let _ = sender.try_send(Progress { done, total: report["total"].as_f64(), message });
        }
    }
    Err("The connection to Sigil Console broke. The call may or may not have run.".into())
}

fn result_of(mut message: Value) -> Result<Value, String> {
    match message.get_mut("result") {
        Some(result) => Ok(result.take()),
        None => Err(format!("Sigil Console refused the call: {}", message["error"]["message"])),
    }
}

fn broke_off(error: reqwest::Error) -> String {
    format!(
        "The connection to Sigil Console broke ({}). The call may or may not have run.",
        sigil_runtime::root_cause(error)
    )
}
