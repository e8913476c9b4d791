use std::time::Duration;

use clap::Args;
use reqwest::Method;
use sigil_runtime::wire::{
    BodyHead, CallKind, CallOutcome, TrafficCall, TrafficDetail, TrafficPage, TrafficQuery,
};

use super::{logs, parse_word};
use crate::client::{Client, receive};
use crate::failure::{Exit, Failure};
use crate::output::{Output, facts, one_line, relative, table, time, word};

const FOLLOW_EVERY: Duration = Duration::from_millis(500);
/// The most that the API gives at once.
const PAGE: u16 = 1000;

#[derive(Args)]
pub struct Traffic {
    /// Tell how the call with this X-Request-Id went: its error, its steps and its logs
    #[arg(value_name = "REQUEST_ID", conflicts_with_all = ["follow", "limit"])]
    request_id: Option<String>,
    /// Only calls that did not go well
    #[arg(long)]
    failures: bool,
    /// Only this agent's calls
    #[arg(long)]
    agent: Option<String>,
    /// Only calls that met this capability (by its full name), model, pool or upstream
    #[arg(long)]
    target: Option<String>,
    /// capability or model
    #[arg(long, value_parser = parse_word::<CallKind>)]
    kind: Option<CallKind>,
    /// Go on printing calls as they come; with --json, one a line
    #[arg(short, long)]
    follow: bool,
    /// How many of the latest calls to show
    #[arg(short = 'n', long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(..=i64::from(PAGE)))]
    limit: u16,
}

impl Traffic {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let mut query = TrafficQuery {
            failures: self.failures.then_some(true),
            kind: self.kind,
            agent: self.agent,
            target: self.target,
            request_id: self.request_id,
            limit: Some(self.limit.into()),
            ..TrafficQuery::default()
        };
        let mut page = read(client, &query).await?;
        if query.request_id.is_some() {
            return explain(client, &page, output).await;
        }
        if !self.follow {
            return output.print(&page, list);
        }
        loop {
            page.items.iter().rev().try_for_each(|call| output.print_next(call, line))?;
            tokio::time::sleep(FOLLOW_EVERY).await;
            query.after = Some(page.cursor);
            query.limit = Some(PAGE.into());
            page = read(client, &query).await?;
            if page.items.len() == usize::from(PAGE) {
                eprintln!("note: calls come faster than they are shown, so some are left out.");
            }
        }
    }
}

async fn read(client: &Client, query: &TrafficQuery) -> Result<TrafficPage, Failure> {
    receive(client.api(Method::GET, &["traffic"]).query(query)).await
}

/// Of the calls that share a request id, the latest is told in full, and the others are listed.
async fn explain(client: &Client, page: &TrafficPage, output: Output) -> Result<(), Failure> {
    let call = page.items.first().ok_or_else(|| {
        let sentence =
            "No recent call has that request id. `sigil traffic` lists those that are kept.";
        Failure::new(Exit::NotFound, "not_found", sentence)
    })?;
    output.print(&client.get(&["traffic", &call.id.to_string()]).await?, story)
}

fn list(page: &TrafficPage) -> String {
    let rows = page.items.iter().rev().map(|call| {
        let at = relative(call.at);
        let id = call.request_id.clone();
        [at, id, agent(call), target(call), status(call), took(call), way(call)]
    });
    let headings = ["WHEN", "REQUEST ID", "AGENT", "TARGET", "STATUS", "TOOK", "ON THE WAY"];
    table(headings, rows, "There is no such call among those that are kept.")
}

fn line(call: &TrafficCall) -> String {
    let at = humantime::format_rfc3339_millis(time(call.at));
    let id = &call.request_id;
    let target = target(call);
    let status = status(call);
    format!("{at} {id} {} {target} {status} {} {}", agent(call), took(call), way(call))
}

fn story(detail: &TrafficDetail) -> String {
    let call = &detail.call;
    let tokens = detail.input_tokens.zip(detail.output_tokens);
    let head = facts([
        ("Call", format!("{} {}", call.method, target(call))),
        ("Path", one_line(&call.path, 200)),
        ("Agent", agent(call)),
        ("When", relative(call.at)),
        ("Status", status(call)),
        ("Took", took(call)),
        ("Tokens", tokens.map(|(sent, got)| format!("{sent} in, {got} out")).unwrap_or_default()),
        ("Error", one_line(detail.error.as_deref().unwrap_or_default(), 2000)),
    ]);
    let steps = detail.steps.iter().map(|step| {
        let took = step.duration_ms.map(milliseconds).unwrap_or_default();
        [milliseconds(step.start_ms), word(&step.kind), took, one_line(&step.message, 600)]
    });
    let logs = detail.logs.iter().map(|it| format!("{} {}", it.capability, logs::line(&it.entry)));
    let body = |name: &str, head: &Option<BodyHead>| match head {
        None => String::new(),
        Some(BodyHead { text: None, .. }) => format!("{name}: not text"),
        Some(BodyHead { text: Some(text), truncated }) => {
            let more = if *truncated { "…" } else { "" };
            format!("{name}:\n    {}{more}", text.replace('\n', "\n    "))
        }
    };
    let related = detail.related.iter().rev().map(|call| format!("Related: {}", line(call)));
    let parts = [
        head,
        table(["AT", "STEP", "TOOK", "WHAT HAPPENED"], steps, ""),
        logs.collect::<Vec<_>>().join("\n"),
        body("Request body", &detail.request_body),
        body("Response body", &detail.response_body),
        related.collect::<Vec<_>>().join("\n"),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn agent(call: &TrafficCall) -> String {
    let trigger = call.trigger.map(|it| format!(" ({})", crate::output::word(&it)));
    format!("{}{}", call.agent.as_deref().unwrap_or("-"), trigger.unwrap_or_default())
}

fn target(call: &TrafficCall) -> String {
    let asked = call.capability.as_ref().or(call.model.as_ref()).unwrap_or(&call.path);
    match &call.upstream {
        Some(upstream) => format!("{} on {upstream}", one_line(asked, 64)),
        None => one_line(asked, 64),
    }
}

fn status(call: &TrafficCall) -> String {
    match (call.outcome, call.code) {
        (CallOutcome::Ok, _) => call.status.to_string(),
        (CallOutcome::Rejected | CallOutcome::Failed, Some(code)) => {
            format!("{} {}", call.status, word(&code))
        }
        (outcome, _) => format!("{} {}", call.status, word(&outcome)),
    }
}

fn took(call: &TrafficCall) -> String {
    milliseconds(call.duration_ms)
}

fn way(call: &TrafficCall) -> String {
    call.decisions.iter().map(word).collect::<Vec<_>>().join(", ")
}

fn milliseconds(span: f64) -> String {
    if span < 10.0 { format!("{span:.1}ms") } else { format!("{span:.0}ms") }
}
