//! The tools of the owner's MCP servers, as a model is told of them and of their results.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value, json};
use sigil_api::error::ApiResult;
use sigil_api::text::shorten;
use sigil_api::wire::ServerState;
use sigil_base::capability::Version;
use sigil_mcp::{Server, Tool};

use super::invoke::picture_type;
use super::{Reply, ToolCall};

impl ToolCall {
    /// `None` unless the name is that of a tool or a server that the caller sees, and of no capability.
    pub(super) fn inspect_tool(&self, name: &str) -> Option<ApiResult<Reply>> {
        let servers = &self.console.servers;
        if let Some((server, tool)) = self.console.tool_named(&self.caller, name) {
            return Some(servers.tool(&server, tool).map(|tool| self.describe(&server, &tool)));
        }
        self.console.visible(&self.caller, name).err()?;
        let server =
            servers.visible(name.strip_prefix("mcp:").unwrap_or(name), &self.caller.name)?;
        let Some(listing) = servers.listing(&server) else {
            return Some(Ok(Reply::text(self.why_unlisted(&server))));
        };
        let line = |tool: &Tool| {
            format!(
                "{}: {}",
                tool.id,
                shorten(tool.description().trim().lines().next().unwrap_or_default(), 160)
            )
        };
        let lines: Vec<_> = listing.tools.iter().map(|tool| line(tool)).collect();
        let advice = listing
            .instructions()
            .map(|it| format!("\n\nIt says of itself:\n{it}"))
            .unwrap_or_default();
        Some(Ok(Reply::text(format!(
            "{} is an MCP server, with these tools.\n{}{advice}",
            server.name,
            lines.join("\n")
        ))))
    }

    /// A search cannot find the tools of these.
    pub(super) fn unlisted_servers(&self) -> impl Iterator<Item = String> {
        let servers = self.console.servers.visible_to(&self.caller.name).into_iter();
        servers
            .filter(|it| self.console.servers.listing(it).is_none())
            .map(|it| self.why_unlisted(&it))
    }

    /// A model that calls a server from code is apt to leave out the binding.
    pub(super) fn unbound_servers(&self, version: &Version, source: &str) -> Option<String> {
        let is_used = |name: &str| {
            let ways = [
                format!("env.{}", name.replace('-', "_")),
                format!("env[\"{name}\"]"),
                format!("env['{name}']"),
            ];
            ways.iter()
                .any(|it| source.contains(&format!("{it}.")) || source.contains(&format!("{it}[")))
        };
        let servers = self.console.servers.visible_to(&self.caller.name);
        let names = servers.iter().map(|it| &it.name).filter(|name| is_used(name));
        let unbound = names
            .filter(|name| version.manifest.bindings.iter().all(|bound| bound.name() != *name));
        let bindings: Vec<_> = unbound.map(|name| format!("MCP:{name}")).collect();
        (!bindings.is_empty()).then(|| {
            format!(
                "Its code calls a server that it does not bind. Add {} to `bindings`.",
                json!(bindings)
            )
        })
    }

    fn why_unlisted(&self, server: &Server) -> String {
        let why = match self.console.servers.view(server).state {
            ServerState::SignIn => "the user has to sign in to it",
            ServerState::Failed => "it does not start. The user can see why with `sigil server`",
            _ => "it is still starting",
        };
        format!("The tools of the MCP server {} are not known yet: {why}.", server.name)
    }

    fn describe(&self, server: &Server, tool: &Tool) -> Reply {
        let definition = &tool.definition;
        let mut facts = json!({ "capability": tool.id, "description": tool.description(), "schema": definition.input_schema });
        let optional = [
            ("output_schema", json!(definition.output_schema)),
            ("marks", json!(definition.annotations)),
        ];
        optional
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(key, value)| facts[key] = value);

        let required =
            definition.input_schema.get("required").and_then(Value::as_array).into_iter().flatten();
        let arguments: Map<_, _> =
            required.filter_map(|name| Some((name.as_str()?.to_owned(), "…".into()))).collect();
        let arguments =
            Value::Object(arguments).to_string().replace("\"…\"", " …").replace(",\"", ", \"");
        let fields = match definition.output_schema {
            Some(_) => {
                "`result.structuredContent` fits the output_schema, and `result.text` is its text"
            }
            None => {
                "`result.text` is its text, and `result.json()` that text parsed, if it is JSON"
            }
        };
        let approval = (!self.console.servers.may_call(server, tool, &self.caller.name))
            .then(|| "It is not marked read-only, so its first call is refused and asks the user to approve it.".into());
        Reply::text(format!(
            "{facts}\n\nIt is a tool of the MCP server {name}. To call it once, use `invoke`. To keep a job of several \
             tools, `deploy` code with the bindings [\"MCP:{name}\"]:\n\
             const result = await env{}{}({arguments});\n\
             {fields}. A tool's error is thrown. To show its pictures, return the whole `result`.",
            member(&server.name),
            member(tool.name()),
            name = server.name,
        ))
        .noting(approval)
    }
}

/// As code names a member.
fn member(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_ascii_digit());
    if is_plain { format!(".{name}") } else { format!("[{}]", json!(name)) }
}

/// A capability's answer counts as a tool's result only if it has a picture to show.
pub(super) fn as_result(json: &str, is_of_tool: bool) -> Option<Reply> {
    let may_be_one =
        is_of_tool || json.starts_with("{\"content\":[") && json.contains("\"type\":\"image\"");
    let result: CallToolResult = may_be_one.then(|| serde_json::from_str(json).ok())??;
    let mut blocks: Vec<_> = result.content.into_iter().map(checked).collect();
    if blocks.is_empty() {
        let text = result
            .structured_content
            .as_ref()
            .map_or("It returned nothing.".into(), Value::to_string);
        blocks.push(ContentBlock::text(text));
    }
    Some(Reply::blocks(blocks, result.structured_content).failed(result.is_error == Some(true)))
}

fn checked(block: ContentBlock) -> ContentBlock {
    let ContentBlock::Image(mut image) = block else { return block };
    match BASE64_STANDARD.decode(&image.data).ok().and_then(|bytes| picture_type(&bytes)) {
        Some(media_type) => {
            image.mime_type = media_type.into();
            ContentBlock::Image(image)
        }
        None => ContentBlock::text(format!(
            "A picture ({}) is left out, since models take only PNG, JPEG, GIF and WebP, of up to 3 MB and 8,000 pixels a side.",
            shorten(&image.mime_type, 80)
        )),
    }
}
