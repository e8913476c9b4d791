//! MCP servers that cannot start. None is started to find out.

use sigil_base::config::Config;
use sigil_mcp::Environment;

use super::Finding;
use crate::Options;

pub(super) async fn servers(
    options: &Options,
    config: &Config,
    secrets: &[String],
) -> Vec<Finding> {
    let environment = Environment::new(&options.sigil_program, &options.user);
    let mut findings = Vec::new();
    for (name, server) in &config.mcp.servers {
        for reference in server.references() {
            if let Some(secret) =
                reference.stored_name().filter(|it| secrets.iter().all(|known| known != it))
            {
                let message =
                    format!("The MCP server {name} needs the secret {secret}, which has no value.");
                findings.push(Finding::problem(
                    "servers",
                    message,
                    format!("Run `sigil secret set {secret}`."),
                ));
            }
        }
        if !environment.has_program(server).await {
            findings.push(Finding::problem(
                "servers",
                format!("The program of the MCP server {name} is not found: {}", server.target()),
                format!("Install it, or give its full path under mcp.servers.{name}.command."),
            ));
        }
    }
    if findings.is_empty() && !config.mcp.servers.is_empty() {
        let count = config.mcp.servers.len();
        findings.push(Finding::ok(
            "servers",
            format!("MCP servers: {count}. Each has its program and its secrets."),
        ));
    }
    findings
}
