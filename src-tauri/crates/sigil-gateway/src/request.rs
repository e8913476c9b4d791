//! Turns a caller's request into the one that the capability sees.

use std::sync::{Arc, OnceLock};

use axum::body::Body;
use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderValue};
use http::request::Parts;
use http::{Method, Request, StatusCode, Uri};
use http_body::Body as _;
use http_body_util::BodyExt;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::json;
use sigil_api::media::BodyKind;
use sigil_api::wire::{AuditSubject, Trigger};
use sigil_backends::backend::{CallBody, Redirect};
use sigil_base::body::{BodyLimit, offload};
use sigil_base::capability::{Form, Manifest, Strictness};
use sigil_base::headers::{REQUEST_ID_HEADER, drop_credentials, drop_reserved_headers};
use sigil_layers::payload::{self, FromInput, Inspection};
use sigil_sandbox::SCHEDULED_HEADER;

use super::Call;

/// A capability sees itself at the root of a host of its own, as a Worker does, so that its routing
/// does not depend on its name or on our port.
pub(super) const HOST: &str = "capability.localhost";
const CALLER_HEADER: &str = "x-sigil-caller";
/// A body of up to this length is read first, and travels to the sandbox with the head.
const SMALL_BODY: u64 = 64 << 10;
/// The body of a call that is answered later has to be held until then.
const DEFERRED_BODY: u64 = 4 << 20;

/// Set if the caller's body fails while the capability is reading it.
pub(super) type BodyFault = Arc<OnceLock<ApiError>>;

/// Marks a request whose sender could follow a redirect to a Worker.
#[derive(Clone)]
pub struct Redirectable;

/// Marks a run of the schedule, with the value of [`SCHEDULED_HEADER`].
#[derive(Clone)]
pub struct Scheduled(pub HeaderValue);

/// A request's body, which a call with a fallback has read before it is prepared.
pub(super) enum Sent {
    Arriving(Body),
    /// It is within the limits, and counts against the budget for bodies already.
    Held(Bytes),
}

pub(super) struct Prepared {
    pub request: Request<CallBody>,
    pub body_fault: BodyFault,
    pub redirect: Option<Redirect>,
}

pub(super) async fn prepare(
    call: &Call,
    path: &str,
    request: Request<Sent>,
    is_deferred: bool,
) -> ApiResult<Prepared> {
    let (mut head, body) = request.into_parts();
    let limit = body_limit(call, is_deferred);
    let manifest = &call.version.manifest;
    head.uri = inner_uri(path, head.uri.query())?;
    let is_checked = payload::applies(manifest.payload.as_deref(), &head.headers);
    let from_input = head.extensions.get::<FromInput>().map(|mark| mark.0);
    // A cache or a fallback has to see the answer.
    let is_watched = manifest.cache.is_some() || manifest.fallback.is_some();
    let is_redirectable =
        head.extensions.get::<Redirectable>().is_some() && !is_deferred && !is_watched;
    let scheduled = std::mem::take(&mut head.extensions).remove::<Scheduled>();
    // A hook takes no token, so its sender's `Authorization` is for the code.
    let credentials = match call.context.trigger() {
        Some(Trigger::Hook) => Vec::new(),
        _ => drop_credentials(&mut head.headers),
    };
    let status = match head.method {
        Method::GET | Method::HEAD => StatusCode::FOUND,
        _ => StatusCode::TEMPORARY_REDIRECT,
    };
    let redirect = (is_redirectable && !is_checked).then_some(Redirect { status, credentials });
    drop_reserved_headers(&mut head.headers);
    add_caller_headers(call, &mut head.headers);
    if let Some(Scheduled(due)) = scheduled.filter(|_| call.depth == 0) {
        head.headers.insert(SCHEDULED_HEADER, due);
    }

    if body.is_small()
        || is_deferred
        || is_checked
        || manifest.cache.is_some()
        || carries_input(manifest, &head)
    {
        let body = body.read(call, limit).await?;
        inspect(call, &head, &body, from_input.is_some()).await?;
        let strictness = from_input.unwrap_or(Strictness::Exact);
        return Ok(Prepared { redirect, ..whole(call, head, body, strictness).await? });
    }
    let body_fault = BodyFault::default();
    let fault = body_fault.clone();
    let body = limit
        .apply(body.into_stream())?
        .map_err(move |error| fault.get_or_init(|| limit.explain(&*error)).clone().into());
    Ok(Prepared {
        request: Request::from_parts(head, CallBody::Streamed(body.boxed_unsync())),
        body_fault,
        redirect,
    })
}

/// The whole request, to be made more than once. Its URL is what follows the capability's name.
pub(super) async fn hold(
    call: &Call,
    path: &str,
    request: Request<Sent>,
    is_deferred: bool,
) -> ApiResult<Request<Bytes>> {
    let (mut head, body) = request.into_parts();
    head.uri = inner_uri(path, head.uri.query())?;
    let mut marks = std::mem::take(&mut head.extensions);
    if let Some(mark) = marks.remove::<FromInput>() {
        head.extensions.insert(mark);
    }
    if let Some(mark) = marks.remove::<Scheduled>() {
        head.extensions.insert(mark);
    }
    Ok(Request::from_parts(head, body.read(call, body_limit(call, is_deferred)).await?))
}

impl Sent {
    fn is_small(&self) -> bool {
        match self {
            Self::Arriving(body) => body.size_hint().upper().is_some_and(|it| it <= SMALL_BODY),
            Self::Held(bytes) => bytes.len() as u64 <= SMALL_BODY,
        }
    }

    async fn read(self, call: &Call, limit: BodyLimit) -> ApiResult<Bytes> {
        let layers = &call.context.layers;
        match self {
            Self::Arriving(body) => limit.read(body, &layers.bodies, &layers.clock).await,
            Self::Held(bytes) => Ok(bytes),
        }
    }

    fn into_stream(self) -> Body {
        match self {
            Self::Arriving(body) => body,
            Self::Held(bytes) => bytes.into(),
        }
    }
}

fn body_limit(call: &Call, is_deferred: bool) -> BodyLimit {
    let limit = BodyLimit::of(&call.context.layers.settings.load());
    if is_deferred { limit.at_most(DEFERRED_BODY, "for Prefer: respond-async") } else { limit }
}

/// The request that `deps[name](input)` makes.
pub(super) async fn for_dependency(call: &Call, input: Bytes) -> ApiResult<Prepared> {
    let (mut head, ()) = Request::new(()).into_parts();
    head.uri = inner_uri("", None)?;
    as_json_post(&mut head);
    add_caller_headers(call, &mut head.headers);
    inspect(call, &head, &input, true).await?;
    whole(call, head, input, Strictness::Exact).await
}

async fn inspect(call: &Call, head: &Parts, body: &Bytes, is_from_input: bool) -> ApiResult<()> {
    let version = &call.version;
    let rule = version.manifest.payload.as_deref();
    let is_execute = version.manifest.form == Form::Execute;
    // To an `execute` body, a call by any method is a POST, and the query is part of its input.
    let method = if is_execute && rule.is_some() { &Method::POST } else { &head.method };
    if is_execute && head.uri.query().is_some() && rule.is_some_and(|rule| rule.schema.is_some()) {
        let sentence = format!(
            "{} checks its input against a schema. Send all of it in the body, with no query.",
            version.id
        );
        return Err(ErrorCode::PayloadMismatch
            .says(sentence)
            .in_layer(sigil_api::wire::Layer::Protocol));
    }
    if !payload::applies(rule, &head.headers) {
        return Ok(());
    }
    let target = AuditSubject::capability(&version.id);
    Inspection { target, rule, method, headers: &head.headers, is_from_input }
        .run(&call.context.layers, body)
        .await
}

/// A module's schema is for the JSON that is posted to its root. Its other requests are its own to read.
fn carries_input(manifest: &Manifest, head: &Parts) -> bool {
    manifest.form == Form::Execute
        || manifest.schema.is_some()
            && head.method == Method::POST
            && head.uri.path() == "/"
            && BodyKind::of(&head.headers) == BodyKind::Json
}

async fn whole(
    call: &Call,
    mut head: Parts,
    mut body: Bytes,
    strictness: Strictness,
) -> ApiResult<Prepared> {
    let version = &call.version;
    if carries_input(&version.manifest, &head) {
        let is_execute = version.manifest.form == Form::Execute;
        let limits = call.context.layers.settings.load().json_limits();
        let length = (1 + body.len() + head.uri.query().map_or(0, str::len)) as u64;
        let weight =
            version.input_weight().map_or(u64::MAX, |weight| weight.saturating_mul(length));
        let version = version.clone();
        let uri = head.uri.clone();
        // A module may check a signature, so it gets the very bytes unless they have to change.
        let kept = (!is_execute).then(|| body.clone());
        let input = offload(weight, move || {
            let sent =
                (!body.trim_ascii().is_empty()).then(|| json::parse(&body, limits)).transpose()?;
            if is_execute {
                return Ok(Some(
                    version.input(sent, uri.query().unwrap_or_default(), strictness)?.to_string(),
                ));
            }
            let input = version.input(sent.clone(), "", strictness)?;
            Ok((sent.as_ref() != Some(&input)).then(|| input.to_string()))
        });
        body = match input.await? {
            Some(input) => {
                drop(kept);
                as_json_post(&mut head);
                call.context.layers.bodies.hold(input.into())?
            }
            None => kept.unwrap_or_default(),
        };
    }
    Ok(Prepared {
        request: Request::from_parts(head, CallBody::Whole(body)),
        body_fault: BodyFault::default(),
        redirect: None,
    })
}

fn as_json_post(head: &mut Parts) {
    head.method = Method::POST;
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
}

fn inner_uri(path: &str, query: Option<&str>) -> ApiResult<Uri> {
    let path = if path.is_empty() { "/" } else { path };
    let mark = if query.is_some() { "?" } else { "" };
    ["http://", HOST, path, mark, query.unwrap_or_default()].concat().try_into().map_err(|error| {
        ErrorCode::InvalidRequest
            .says(format!("The URL cannot be passed on: {error}. Shorten or encode it."))
    })
}

fn add_caller_headers(call: &Call, headers: &mut HeaderMap) {
    headers.insert(header::HOST, HeaderValue::from_static(HOST));
    for (name, text) in [
        (CALLER_HEADER, call.context.sender().as_str()),
        (REQUEST_ID_HEADER, &call.context.request_id),
    ] {
        if let Ok(value) = HeaderValue::from_str(text) {
            headers.insert(name, value);
        }
    }
}
