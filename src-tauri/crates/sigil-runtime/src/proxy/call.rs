//! One call to a model: from the request to a pool. `failover` takes it from there.

mod admission;
mod attempt;
mod failover;
mod framing;
mod guard;
mod head;
mod line;
mod miss;
mod outgoing;
mod read_ahead;
mod refused;
mod relay;
mod report;
mod shield;
mod turn;
mod withheld;

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, Method, Request};
use sigil_core::{AgentName, Priority};

use super::pool::Pool;
use super::protocol::{Endpoint, Peek, dialect_of, refusal};
use super::route::Reading;
use super::table::Table;
use crate::body::BodyLimit;
use crate::console::Console;
use crate::error::{ApiResult, ErrorCode};
use crate::payload::{self, Inspection};
use miss::Refusal;
use report::Report;

const GENERATING: [&str; 7] =
    ["chat", "generat", "completion", "embed", "rerank", "infill", "speech"];

/// Who is calling, and by which door.
pub(crate) struct Entry<'a> {
    pub agent: AgentName,
    pub request_id: Arc<str>,
    /// A `MODEL:` binding's pool, which takes the place of the routes.
    pub pool: Option<&'a str>,
    /// That pool is a capability's `fallback`, and the call was not meant for it.
    pub is_fallback: bool,
}

/// A request that has been read and routed.
#[derive(Clone)]
struct Call {
    report: Arc<Report>,
    table: Arc<Table>,
    /// Its place among the routes. A `MODEL:` binding has none.
    route: Option<usize>,
    pool: Arc<Pool>,
    /// The pool is the `fallback` of its route, or of a capability.
    is_fallback: bool,
    endpoint: Endpoint,
    /// What the upstream is asked for.
    path: String,
    method: Method,
    query: Option<String>,
    /// As they go to every upstream, but for its key.
    headers: HeaderMap,
    hash_key: Bytes,
    priority: Priority,
    body: Bytes,
    peek: Peek,
}

/// Answers a request on a model route, with the upstream's response or our refusal.
pub(crate) async fn serve(
    console: Arc<Console>,
    entry: Entry<'_>,
    request: Request<Body>,
) -> Response {
    let (mut head, body) = request.into_parts();
    let table = console.proxy.table.load_full();
    let path = head.uri.path();
    let endpoint =
        if entry.pool.is_some() { Endpoint::of(path) } else { table.read(path).endpoint };
    let dialect = dialect_of(endpoint, &head.headers);
    let report = match Report::begin(console, entry.agent, entry.request_id, (&head.method, path)) {
        Ok(report) => report,
        Err(error) => return refusal(&error, error.code.status(), dialect),
    };
    let body = report.trace.request_body(body);
    let answer =
        answer(&report, &table, (entry.pool, entry.is_fallback), endpoint, &mut head, body).await;
    report.trace.answered(answer.unwrap_or_else(|Refusal { error, status, .. }| {
        report.trace.met(&error);
        refusal(&error, status, dialect)
    }))
}

async fn answer(
    report: &Arc<Report>,
    table: &Arc<Table>,
    (bound, is_fallback): (Option<&str>, bool),
    endpoint: Endpoint,
    head: &mut Parts,
    body: Body,
) -> Result<Response, Refusal> {
    let console = &report.console;
    let Parts { method, uri, headers, .. } = head;
    let path = uri.path();
    head::check(method, path, headers, endpoint, &console.proxy.services.via)?;
    let priority = head::priority(headers)?;
    let bound = bound.map(|name| bound_pool(table, name, endpoint)).transpose()?;
    if endpoint == Endpoint::Models {
        let api = dialect_of(endpoint, headers);
        return Ok(Box::pin(console.proxy.list_models(table, bound, path, api)).await?);
    }
    if bound.is_none() && !table.routes.iter().any(|route| route.read(path).is_some()) {
        return Err(table.no_route(path, None).into());
    }

    let limit = BodyLimit::of(&table.config);
    let body = limit.read(body, &console.bodies, &console.clock).await?;
    let peek = Peek::read(body.clone(), headers, endpoint, limit, &console.bodies).await?;
    report.asks_for(peek.model.as_deref());
    let query = head::query_without_token(uri.query(), headers);
    crate::headers::drop_credentials(headers);
    let describe =
        || head::describe(method, path, headers, &report.agent, endpoint, &peek, body.len());
    let (route, pool, reading) = match bound {
        Some(pool) => (None, pool, Reading::of(path)),
        None => table.route(path, peek.model.as_deref(), describe).await?,
    };
    report.goes_to(&pool.name);
    let rule = route.and_then(|place| table.routes.get(place)?.config.payload.as_ref());
    if payload::applies(rule, headers) {
        let target = &format!("pool {}", pool.name);
        Inspection { target, rule, method, headers, is_from_input: false }
            .run(console, &body)
            .await?;
    }

    let hashed = pool.config.hash_header.as_ref().and_then(|header| headers.get(&header.0));
    let hash_key =
        Bytes::copy_from_slice(hashed.map_or(report.agent.as_str().as_bytes(), |it| it.as_bytes()));
    let headers = head::for_upstream(
        std::mem::take(headers),
        &report.request_id,
        &console.proxy.services.via,
    );
    let call = Call {
        report: report.clone(),
        table: table.clone(),
        route,
        pool,
        is_fallback,
        endpoint: reading.endpoint,
        path: reading.path.to_owned(),
        method: method.clone(),
        query,
        headers,
        hash_key,
        priority,
        body,
        peek,
    };
    call.check_cap()?;
    call.run_shielded().await
}

fn bound_pool(table: &Table, name: &str, endpoint: Endpoint) -> ApiResult<Arc<Pool>> {
    if endpoint == Endpoint::Other {
        let sentence =
            "A MODEL binding takes only the model APIs' paths, such as /v1/chat/completions.";
        return Err(ErrorCode::NoRoute.says(sentence));
    }
    let pool = table.pools.get(name).cloned();
    pool.ok_or_else(|| {
        ErrorCode::NoRoute.says(format!("There is no pool {name}. Ask the owner to add it."))
    })
}

impl Call {
    /// Only such a call is queued, timed and charged.
    fn is_inference(&self) -> bool {
        match self.endpoint {
            Endpoint::CountTokens | Endpoint::Models => false,
            // A server's own API also names models where it pulls or deletes them.
            Endpoint::Other => {
                let verb = self.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
                !self.method.is_safe() && GENERATING.iter().any(|start| verb.starts_with(start))
            }
            _ => true,
        }
    }

    fn generates_text(&self) -> bool {
        // A server's own paths go by many names, so any that takes a body might.
        let may_generate =
            self.is_inference() || self.endpoint == Endpoint::Other && !self.method.is_safe();
        may_generate && !self.embeds()
    }

    fn embeds(&self) -> bool {
        self.is_inference() && self.path.rsplit('/').take(2).any(|it| it.starts_with("embed"))
    }

    /// A server's own API may stream unasked, as Ollama's does.
    fn streams(&self) -> bool {
        self.peek.stream.unwrap_or(self.endpoint == Endpoint::Other)
    }
}
