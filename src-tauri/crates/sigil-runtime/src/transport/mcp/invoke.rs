//! The `invoke` tool: a call to a capability or to a server's tool, which goes on in the background if it is slow.

use std::collections::BTreeMap;

use axum::body::Body;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{CONTENT_TYPE, LOCATION};
use http::response::Parts;
use http::{HeaderName, HeaderValue, Method, Request, StatusCode};
use imagesize::ImageType;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rmcp::model::{ContentBlock, JsonObject};
use serde::Deserialize;
use serde_json::{Value, json};
use sigil_api::error::{ApiError, ApiResult, ERROR_HEADER, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{LogEntry, LogQuery};
use sigil_api::{json, media};
use sigil_base::capability::Strictness;
use sigil_gateway::FAILURE_PREFIXES;
use sigil_gateway::call_results::new_call_id;
use sigil_layers::payload::FromInput;

use super::lookup::log_line;
use super::{Reply, ToolCall, arguments, servers};

const RESULT_BYTES: usize = 8 << 20;
/// The most that models' APIs take of a picture.
const IMAGE_BYTES: usize = 3 << 20;
const IMAGE_SIDE: usize = 8000;
const NOT_IN_URLS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');
const IN_INPUT: &str = "A capability's own arguments go in `input`.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Invoke {
    #[serde(alias = "name")]
    capability: Option<String>,
    input: Option<Value>,
    method: Option<String>,
    path: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    scheduled: bool,
    call: Option<String>,
    #[serde(default)]
    offset: usize,
}

impl ToolCall {
    pub(super) async fn invoke(&self, arguments: JsonObject) -> ApiResult<Reply> {
        let invoke: Invoke = json::from_value(arguments.into()).map_err(|error| {
            let is_input_misplaced = error.is_unknown_key;
            let mut refusal = error.refusal("arguments");
            if is_input_misplaced {
                refusal.error = format!("{} {IN_INPUT}", refusal.error);
            }
            refusal
        })?;
        if let Some(call) = &invoke.call {
            return self.resume(call, invoke.offset).await;
        }
        if invoke.offset > 0 {
            return Err(ErrorCode::InvalidRequest.says(format!(
                "`offset` goes with `call`, the id that a cut result gives. Nothing was run. {IN_INPUT}"
            )));
        }
        let name = invoke.capability.clone().ok_or_else(|| {
            ErrorCode::InvalidRequest.says("`capability` is missing. Find its name with `search`.")
        })?;
        let console = self.console.clone();
        let request = (!invoke.scheduled).then(|| invoke.into_request()).transpose()?;
        let config = console.settings.load_full();
        let began = console.clock.now();
        let permit = console.mcp_replies.reserve(&self.caller.name)?;
        let mut running = Box::pin(self.clone().run(name, request));
        if let Some(reply) = console.clock.until(began + self.patience, &mut running).await {
            return Ok(reply);
        }

        let call = new_call_id();
        console.mcp_replies.add(&call, &self.caller.name, Reply::default(), None);
        let reply = still_running(&call);
        self.console.work.background.spawn(async move {
            let _permit = permit;
            // Nobody is there to hang up on a stream that never ends.
            let reply = console.clock.until(began + config.local.max_timeout.0, running).await;
            let sentence = "The answer did not end within local.max_timeout.";
            let reply = reply.unwrap_or_else(|| ErrorCode::Timeout.says(sentence).into());
            console.mcp_replies.update(&call, reply, Some(console.clock.wall()));
        });
        Ok(reply)
    }

    async fn resume(&self, call: &str, offset: usize) -> ApiResult<Reply> {
        let clock = &self.console.clock;
        let replies = &self.console.mcp_replies;
        let deadline = clock.now() + self.patience;
        loop {
            let changed = replies.changed();
            if let (true, reply) = replies.get(&self.caller, call, clock.wall())? {
                return reply.resumed(call, offset);
            }
            if clock.until(deadline, changed).await.is_none() {
                return Ok(still_running(call));
            }
        }
    }

    /// With no request, as its schedule would.
    async fn run(self, name: String, request: Option<Request<Body>>) -> Reply {
        let answer = async {
            let Some(mut request) = request else {
                return self.clone().run_schedule(name.clone()).await;
            };
            if let Some(progress) = self.progress.clone() {
                request.extensions_mut().insert(progress);
            }
            let path = request.uri().path().to_owned();
            let console = self.console.clone();
            let id = self.request_id.clone();
            let response = console.call_capability(self.caller.clone(), &name, &path, id, request);
            let (head, body) = response.await?.into_parts();
            let bytes =
                sigil_base::body::collect(body, RESULT_BYTES, "`invoke` can return").await?;
            Ok(read_answer(&head, &bytes, console.tool_named(&self.caller, &name).is_some()))
        };
        let reply = match answer.await {
            Ok(reply) => reply,
            Err(error) => self.with_suggestions(error, &name).await,
        };
        let note = if reply.is_error() {
            self.log_of_call(&name, reply.as_text()).await
        } else {
            self.lost_result(&name, reply.as_text()).await
        };
        reply.noting(note).noting(self.waiting_version(&name))
    }

    /// Its author may think that the version which it has just deployed is the one that answered.
    fn waiting_version(&self, name: &str) -> Option<String> {
        let capability = self.console.controlled(&self.caller, name).ok()?;
        let (serving, pending) = capability.serving.as_ref().zip(capability.pending.as_ref())?;
        let (old, new) = (serving.number, pending.version.number);
        let why = self.console.why_waiting(&capability).error;
        (old != new).then(|| {
            format!("This was version {old}, since version {new} does not serve yet. {why}")
        })
    }

    /// It saves the author a turn.
    async fn log_of_call(&self, name: &str, error: &str) -> Option<String> {
        let request_id = Some(self.request_id.to_string());
        let query = LogQuery { request_id, limit: Some(10), ..LogQuery::default() };
        let mut entries = self.console.logs(&self.caller, name, &query).await.ok()?.items;
        entries.pop_if(|last| only_repeats(last, error));
        let lines: Vec<_> = entries.iter().map(|entry| log_line(entry, 600)).collect();
        (!lines.is_empty()).then(|| format!("The end of this call's log:\n{}", lines.join("\n")))
    }

    /// For its author, the two ways in which an `execute` body loses its result without failing.
    async fn lost_result(&self, name: &str, answer: &str) -> Option<String> {
        if answer != "null" && !answer.contains("{}") {
            return None;
        }
        self.console.controlled(&self.caller, name).ok()?;
        let body = self.console.inspect(&self.caller, name, None).await.ok()?.execute?;
        if answer == "null" {
            let note = "It returned null or nothing. If that was not meant, `return` the result at \
                        the top level of `execute`.";
            return Some(note.into());
        }
        let note = "A Map or a Set becomes {} in JSON. Return Object.fromEntries(map) or [...set].";
        ["new Map", "new Set", "Map.groupBy"]
            .iter()
            .any(|it| body.contains(it))
            .then(|| note.into())
    }
}

/// A stack of one frame says no more than the error's line.
fn only_repeats(entry: &LogEntry, error: &str) -> bool {
    let mut lines = entry.message.lines();
    let first = lines.next().unwrap_or_default();
    let said = FAILURE_PREFIXES.iter().find_map(|it| first.strip_prefix(it));
    lines.count() <= 1 && said.is_some_and(|said| error.contains(said.trim_end_matches('.')))
}

impl Invoke {
    fn into_request(self) -> ApiResult<Request<Body>> {
        let invalid = |field: &str, text: &str| {
            ErrorCode::InvalidRequest
                .says(format!("`{field}` cannot hold {:?}.", shorten(text, 80)))
        };
        let method = match (&self.method, &self.input) {
            (Some(method), _) => Method::try_from(method.to_uppercase().as_str())
                .map_err(|_| invalid("method", method))?,
            (None, Some(_)) => Method::POST,
            (None, None) => Method::GET,
        };
        let is_typed = self.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type"));
        let quoted = self.input.as_ref().and_then(Value::as_str).filter(|_| !is_typed);
        let meant = quoted.map(|text| arguments::unquote("input", "object", text)).transpose()?;
        // Models fill in every argument, and a GET can have no body.
        let is_bodiless = matches!(method, Method::GET | Method::HEAD);
        let input =
            meant.flatten().or(self.input).filter(|input| !is_bodiless || *input != json!({}));
        let path = self.path.unwrap_or_default();
        let uri = format!("/{}", utf8_percent_encode(path.trim_start_matches('/'), NOT_IN_URLS));

        let has_input = input.is_some();
        let mut request = Request::new(match input {
            Some(Value::String(text)) if is_typed => Body::from(text),
            Some(input) => Body::from(input.to_string()),
            None => Body::empty(),
        });
        *request.method_mut() = method;
        *request.uri_mut() = uri.try_into().map_err(|_| invalid("path", &path))?;
        for (name, value) in &self.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) =
                header.ok_or_else(|| invalid("headers", &format!("{name}: {value}")))?;
            request.headers_mut().insert(name, value);
        }
        // These are the connection's and this tool's to decide.
        for name in ["content-length", "transfer-encoding", "prefer"] {
            request.headers_mut().remove(name);
        }
        if has_input && !is_typed {
            request
                .headers_mut()
                .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            request.extensions_mut().insert(FromInput(Strictness::Lenient));
        }
        Ok(request)
    }
}

fn still_running(call: &str) -> Reply {
    let again = json!({ "call": call });
    Reply::text(format!("It is still running. To wait for its result, use `invoke` with {again}."))
}

fn read_answer(head: &Parts, bytes: &[u8], is_of_tool: bool) -> Reply {
    let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok());
    if header(ERROR_HEADER).is_some()
        && let Ok(ours) = serde_json::from_slice::<ApiError>(bytes)
    {
        return ours.into();
    }
    let media_type = media::media_type(&head.headers);
    let media_type = media_type.as_ref().map_or("application/octet-stream", |it| it.essence_str());
    let picture = picture_type(bytes);
    let reply = match str::from_utf8(bytes) {
        Ok("") => Reply::text("It returned nothing."),
        Ok(text) => servers::as_result(text, is_of_tool).unwrap_or_else(|| Reply::text(text)),
        Err(_) if picture.is_some() => Reply::blocks(
            vec![ContentBlock::image(BASE64_STANDARD.encode(bytes), picture.unwrap_or_default())],
            None,
        ),
        Err(_) => Reply::base64(
            BASE64_STANDARD.encode(bytes),
            format!(
                "The answer is {} bytes of {}, in base64.",
                bytes.len(),
                shorten(media_type, 80)
            ),
        ),
    };
    let notes = [
        (head.status != StatusCode::OK).then(|| format!("Its status was {}.", head.status)),
        header(LOCATION.as_str()).map(|url| format!("Its Location was {}.", shorten(url, 2000))),
        header("x-sigil-degraded")
            .map(|by| format!("It could not answer, and this stands in: {by}.")),
        header("x-sigil-cache")
            .filter(|it| *it == "stale")
            .map(|_| "This is a stale answer, from the cache.".into()),
    ];
    let is_error = reply.is_error() || head.status.as_u16() >= 400;
    reply.noting(notes.into_iter().flatten()).failed(is_error)
}

/// By its bytes, if it is a picture that models take. Their APIs refuse one with the wrong label, and
/// then every later turn of the conversation too.
pub(super) fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    let size = imagesize::blob_size(bytes).ok().filter(|_| bytes.len() <= IMAGE_BYTES)?;
    let fits = [size.width, size.height].iter().all(|side| (1..=IMAGE_SIDE).contains(side));
    match imagesize::image_type(bytes).ok().filter(|_| fits)? {
        ImageType::Png => Some("image/png"),
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}
