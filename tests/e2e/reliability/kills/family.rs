//! The processes that must end with the app: the sandbox, the bundler, databases' and MCP servers'.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::*;

/// The line of the config that adds the MCP server `helper`.
pub fn server_setting() -> String {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("mcp_servers").join("unruly.py");
    let helper = json!({ "command": [python_program(), "-I", script, "well"] });
    format!("mcp: {}", json!({ "servers": { "helper": helper } }))
}

/// Starts `helper`, and returns its id. An unruly one also starts processes that ignore SIGTERM.
pub async fn start_server(owner: &Caller, is_unruly: bool) -> Vec<u32> {
    let tool = if is_unruly { "spawn" } else { "pid" };
    let result = owner.post(&format!("/run/helper.{tool}"), json!({})).await.expect(200);
    let text = result["content"][0]["text"].as_str().unwrap();
    serde_json::from_str(text).unwrap_or_else(|_| vec![text.parse().unwrap()])
}

pub fn descendants(pid: u32) -> Vec<u32> {
    let mut system = System::new().unwrap();
    let wanted = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let (mut found, mut parents) = (Vec::new(), vec![Pid::from_u32(pid)]);
    while let Some(parent) = parents.pop() {
        for child in system.processes().values().filter(|it| it.parent() == Some(parent)) {
            found.push(child.pid().as_u32());
            parents.push(child.pid());
        }
    }
    found
}
