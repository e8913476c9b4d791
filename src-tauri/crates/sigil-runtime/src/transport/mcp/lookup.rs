//! The tools that only read: `search`, `inspect` and `logs`.

use serde::Deserialize;
use serde_json::{Value, json};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{LogEntry, LogQuery, Query, QueryMode};
use sigil_base::clock::rfc3339;
use sigil_core::{CapabilityId, Timestamp};

use super::deploy::in_the_trash;
use super::{Reply, ToolCall, others};

const LIST_PAGE: usize = 30;
const LOG_ENTRIES: usize = 50;
/// What the HTTP API says of a capability that no model needs.
const CLUTTER: [&str; 7] =
    ["agent", "deployed", "access_count", "last_access", "created_at", "updated_at", "url"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    #[serde(alias = "q")]
    query: Option<String>,
    mode: Option<QueryMode>,
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Inspect {
    #[serde(alias = "name")]
    capability: String,
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Logs {
    #[serde(alias = "name")]
    capability: String,
    limit: Option<usize>,
}

impl ToolCall {
    pub(super) async fn search(&self, search: Search) -> ApiResult<Reply> {
        let Search { query: q, mode, limit, cursor } = search;
        let q = q.filter(|words| !words.trim().is_empty());
        let limit = limit.or(q.is_none().then_some(LIST_PAGE));
        let query = Query { q, mode, limit, cursor, tools: Some(true), ..Query::default() };
        let is_first_page = query.cursor.is_none();
        let (page, others) = self.console.query_with_others(&self.caller, query).await?;
        let advice = match page.total {
            1.. => None,
            _ if others.rest.is_empty() => {
                Some("There are no capabilities yet. Write one with `deploy`.")
            }
            _ => Some("No capability has those words, though one may do it under others."),
        };
        let bytes = self.console.settings.load().mcp.others_kb.get() * 1000;
        let others =
            is_first_page.then(|| others::list(others, &self.caller.name, bytes)).flatten();
        let items: Vec<_> =
            page.items.iter().map(|item| without_empty_fields(json!(item))).collect();
        let mut found = json!({ "total": page.total, "items": items });
        if let Some(cursor) = page.next_cursor {
            found["next_cursor"] = cursor.into();
        }
        Ok(Reply::text(found.to_string())
            .noting(advice.map(Into::into))
            .noting(others)
            .noting(self.unlisted_servers()))
    }

    /// The source follows the JSON as plain text, so that it can be copied without unescaping.
    pub(super) async fn inspect(&self, inspect: Inspect) -> ApiResult<Reply> {
        let console = &self.console;
        let name = &inspect.capability;
        if let Some(reply) = self.inspect_tool(name) {
            return reply;
        }
        let mut detail = match console.inspect(&self.caller, name, inspect.version).await {
            Ok(detail) => detail,
            Err(error) => return Ok(self.with_suggestions(error, name).await),
        };
        let (field, source) = match (detail.code.take(), detail.execute.take()) {
            (Some(code), _) => ("code", code),
            (None, body) => ("execute", body.unwrap_or_default()),
        };
        let mut facts = without_empty_fields(json!(detail));
        if let Ok(versions) = console.versions(&self.caller, name).await {
            facts["versions"] = versions.iter().map(|it| it.version).collect();
        }
        Ok(Reply::text(format!("{facts}\n\n{field}:\n{source}"))
            .noting(self.runs_in_words(name).await))
    }

    pub(super) async fn logs(&self, logs: Logs) -> ApiResult<Reply> {
        let query = LogQuery { limit: logs.limit.or(Some(LOG_ENTRIES)), ..LogQuery::default() };
        let entries = match self.console.logs(&self.caller, &logs.capability, &query).await {
            Ok(page) => page.items,
            Err(error) => return Ok(self.with_suggestions(error, &logs.capability).await),
        };
        let name = &logs.capability;
        let more = [self.runs_in_words(name).await, self.failures_in_words(name).await];
        let more = more.into_iter().flatten();
        if entries.is_empty() {
            return Ok(Reply::text(
                "Its log is empty. It holds recent `console` output and exceptions.",
            )
            .noting(more));
        }
        let line = |entry: &LogEntry| {
            format!(
                "{} v{} {}",
                rfc3339(Timestamp(entry.at)),
                entry.version,
                log_line(entry, usize::MAX)
            )
        };
        // A cut would take the newest, which are what it is read for.
        let lines: Vec<_> = entries.iter().map(line).collect();
        let most = self.result_bytes();
        let mut bytes = 0;
        let newest_that_does_not_fit = lines.iter().rposition(|line| {
            bytes += line.len() + 1;
            bytes > most
        });
        let first = newest_that_does_not_fit.map_or(0, |place| (place + 1).min(lines.len() - 1));
        let note = (first > 0).then(|| format!("Earlier entries that did not fit: {first}."));
        Ok(Reply::text(lines[first..].join("\n")).noting(note).noting(more))
    }

    /// A short name means the caller's own, so another's capability is easily missed.
    pub(super) async fn with_suggestions(&self, error: ApiError, name: &str) -> Reply {
        let is_unknown = matches!(error.code, ErrorCode::NotFound | ErrorCode::InvalidName)
            && self.console.visible(&self.caller, name).is_err();
        if !is_unknown {
            return error.into();
        }
        let id = CapabilityId::resolve(name, &self.caller.name).ok();
        let trash = self.console.trash(&self.caller).await.unwrap_or_default();
        if let Some(item) = id.and_then(|id| trash.iter().find(|it| it.capability == id.as_str())) {
            return Reply::from(error).noting([in_the_trash(&item.capability, item.version)]);
        }
        let short = name.split_once("--").map_or(name, |(_, short)| short);
        let query = Query { q: Some(short.to_owned()), tools: Some(true), ..Query::default() };
        let page = self.console.query(&self.caller, query).await.ok();
        let items =
            page.filter(|page| page.by_meaning.is_some()).into_iter().flat_map(|it| it.items);
        let names: Vec<_> = items.map(|item| item.capability).collect();
        let note = (!names.is_empty()).then(|| format!("The nearest are: {}.", names.join(", ")));
        Reply::from(error).noting(note)
    }
}

pub(super) fn log_line(entry: &LogEntry, bytes: usize) -> String {
    let level = json!(entry.level);
    format!("{}: {}", level.as_str().unwrap_or_default(), shorten(&entry.message, bytes))
}

/// Leaves out what says nothing, since every field costs the model tokens.
fn without_empty_fields(mut item: Value) -> Value {
    if let Some(fields) = item.as_object_mut() {
        let is_tool = fields.contains_key("server");
        fields.retain(|name, value| {
            let is_usual = match name.as_str() {
                "status" => value == "serving",
                "version" => is_tool,
                "type" => value == "normal",
                _ => *value == json!([]) || value == "" || *value == false,
            };
            !is_usual && !CLUTTER.contains(&name.as_str())
        });
    }
    item
}
