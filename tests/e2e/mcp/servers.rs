//! The owner's MCP servers, in slots.

mod access;
mod faults;
mod imports;
mod official;
mod paging;
mod processes;
mod remote;

use std::path::Path;

use super::*;

fn script(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("mcp_servers").join(name).display().to_string()
}

/// The settings of `unruly.py` for all agents, with `more` keys.
fn unruly(start: &str, more: Value) -> Value {
    let mut settings =
        json!({ "command": [python_program(), "-I", script("unruly.py"), start], "agents": ["*"] });
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    settings
}

impl World {
    /// As the window does. It does not wait for the server.
    async fn set_server(&self, name: &str, settings: Value) {
        std::fs::create_dir_all(self.home.path().join(USER)).unwrap();
        let edit = json!({ "set": { format!("mcp.servers.{name}"): settings } });
        let answer = self.in_process(Method::PATCH, "/_api/config", edit).await;
        assert!(answer.get("error").is_none(), "{answer}");
    }

    /// Returns it once it has listed its tools, or failed to.
    async fn add_server(&self, name: &str, settings: Value) -> Value {
        self.set_server(name, settings).await;
        self.owner.settled(name).await
    }

    /// Moves the clock until `what` has happened, since a timer may not have been set yet.
    async fn pass_until(&self, step: u64, what: &str, mut has_happened: impl AsyncFnMut() -> bool) {
        eventually(what, async || {
            has_happened().await || {
                self.pass(seconds(step));
                false
            }
        })
        .await;
    }

    async fn decide(&self, agent: &str, tool: &str, decision: &str) -> Reply {
        self.owner
            .post(
                "/_api/grants/tools",
                json!({ "agent": agent, "tool": tool, "decision": decision }),
            )
            .await
    }
}

impl Caller {
    async fn server(&self, name: &str) -> Value {
        self.get(&format!("/_api/servers/{name}")).await.expect(200)
    }

    async fn settled(&self, name: &str) -> Value {
        eventually("it has started", async || self.server(name).await["state"] != "starting").await;
        self.server(name).await
    }

    async fn run(&self, tool: &str, arguments: Value) -> Reply {
        self.post(&format!("/run/{tool}"), arguments).await
    }

    /// What a tool of `unruly.py` answers.
    async fn answer(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(Told(self.run(tool, arguments).await.expect(200)).text()).unwrap()
    }

    async fn pid_of(&self, server: &str) -> u32 {
        self.answer(&format!("{server}.pid"), json!({})).await.as_u64().unwrap() as u32
    }

    async fn until_held(&self, server: &str, count: u64) {
        eventually("it holds the call", async || {
            self.answer(&format!("{server}.held"), json!({})).await["held"] == count
        })
        .await;
    }

    async fn invoke(&self, tool: &str, input: Value) -> Told {
        let mut told =
            use_tool(self, "invoke", json!({ "capability": tool, "input": input })).await;
        told.0.as_object_mut().unwrap().entry("isError").or_insert(false.into());
        told
    }
}
