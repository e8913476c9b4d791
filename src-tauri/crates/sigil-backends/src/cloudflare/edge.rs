//! One request to a Worker of ours, and what its answer means.
//!
//! Our guard stamps what it says. An answer without a stamp is Cloudflare's own, and most often means
//! only that an upload has not arrived everywhere.

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{ACCEPT, CONTENT_LENGTH};
use http::request::Parts;
use http::{HeaderMap, HeaderName, Method, StatusCode};
use http_body::Body as _;
use http_body_util::{BodyExt, Limited};
use serde_json::{Value, json};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_base::capability::Version;
use sigil_base::http_client::root_cause;
use sigil_sandbox::Body;

use super::identity::{Claims, encode};
use super::rest::{offline, retry_after, text};
use super::{Cloud, CloudError, Installed, system_time};
use crate::backend::{CallBody, InvokeError};

/// Long enough for a clock that is a little off.
const PASS_LIFETIME: Duration = Duration::from_secs(120);
const PAGE_BYTES: usize = 256 << 10;
/// Of probes. One alone may have met an isolate that a call had brought down.
const CRASHES_TO_BE_SURE: u32 = 3;

/// Where one build of a capability answers.
pub struct Address {
    /// Without a slash at the end.
    pub url: String,
    name: String,
    version: u32,
    build: String,
    /// Its script in the dispatch namespace.
    script: Option<String>,
}

pub enum EdgeRequest<'a> {
    /// With the code, for the gateway. The guard answers it, once the module has started.
    Probe(Option<Bytes>),
    Call(ForwardedCall<'a>),
}

pub struct ForwardedCall<'a> {
    pub head: &'a Parts,
    pub body: CallBody,
    /// The code, for the gateway.
    pub package: Option<Bytes>,
}

pub enum Reply {
    /// To a probe.
    Ready,
    /// The code is running, and these are its frames.
    Ran(reqwest::Body),
    /// The gateway wants the package.
    Unloaded,
    /// The code did not run: another build answered.
    Stale,
    /// The code did not run: nothing of this capability's answered.
    NotThere,
    /// A 522 or 530. A new script gives these for a while, but so can a call that has run.
    Unreached,
}

impl Address {
    pub fn new(url: String, version: &Version, build: &str) -> Self {
        let name = version.id.to_string();
        let build = build.to_owned();
        Self { url, name, version: version.number, build, script: None }
    }

    pub fn in_namespace(self, script: &Installed) -> Self {
        Self { script: Some(script.name.clone()), ..self }
    }

    pub(super) fn of_front(url: String, front: &Installed) -> Self {
        Self { url, name: String::new(), version: 0, build: front.build.clone(), script: None }
    }

    /// The error once the wait for it is over.
    pub fn silence(&self) -> CloudError {
        let what = if self.name.is_empty() { "Our entry Worker" } else { &self.name };
        let sentence = format!(
            "{what} is on Cloudflare and does not answer there yet, so nothing was run. A new \
             workers.dev subdomain can take some minutes; try again."
        );
        CloudError::passing(sentence, Duration::from_secs(2))
    }

    /// The error for a call that got [`Reply::Unreached`].
    pub fn unreached(&self) -> CloudError {
        let sentence = format!(
            "Cloudflare lost its way to {}. The call may have run; try again if that is safe.",
            self.name
        );
        CloudError::passing(sentence, Duration::from_secs(1))
    }

    fn claims<'a>(&'a self, purpose: &'a str) -> Claims<'a> {
        let Self { name, version, build, script, .. } = self;
        Claims {
            purpose,
            name,
            version: *version,
            build,
            script: script.as_deref(),
            ..Claims::default()
        }
    }
}

impl Cloud {
    pub async fn send(
        &self,
        to: &Address,
        edge_request: EdgeRequest<'_>,
    ) -> Result<Reply, InvokeError> {
        let pass =
            to.claims(if matches!(edge_request, EdgeRequest::Call(_)) { "call" } else { "probe" });
        let request = self.link.request(Method::POST, &format!("{}/", to.url)).await?;
        let request = request
            .header("x-sigil-pass", self.signer().await?.sign(pass, PASS_LIFETIME))
            .header(ACCEPT, "application/json");
        let probe_timeout = self.settings.load().cloudflare.api_timeout.0;
        let request = match edge_request {
            EdgeRequest::Call(call) => load(request, call),
            EdgeRequest::Probe(None) => request.timeout(probe_timeout),
            EdgeRequest::Probe(Some(package)) => request
                .timeout(probe_timeout)
                .header("x-sigil-package", package.len())
                .body(package),
        };
        let response = request.send().await.map_err(|error| {
            self.suspect();
            if error.is_connect() {
                return offline(&root_cause(error));
            }
            let sentence = format!(
                "The connection to Cloudflare broke: {}. The call may have run; try again if that is safe.",
                root_cause(error)
            );
            CloudError::passing(sentence, Duration::from_secs(1))
        })?;
        let (head, body) = http::Response::from(response).into_parts();
        let stamp = text(&head.headers, "x-sigil-stamp");
        if stamp == Some("ran") {
            return Ok(Reply::Ran(body));
        }
        let page = Limited::new(body, PAGE_BYTES).collect().await;
        let page =
            page.map(|it| String::from_utf8_lossy(&it.to_bytes()).into_owned()).unwrap_or_default();
        match stamp {
            Some("ready") => Ok(Reply::Ready),
            Some("unloaded") => Ok(Reply::Unloaded),
            Some("crashed") => Err(crash(&to.name, &page)),
            Some("expired") => Err(ErrorCode::CloudflareRefused
                .says("This machine's clock is minutes behind Cloudflare's, so its calls arrive expired. The owner has to set it.")
                .into()),
            Some("unusable") => Err(ErrorCode::InvalidRequest
                .says("A Worker cannot take this request's method, URL or headers, so nothing was run. Use a standard method, and plain headers.")
                .into()),
            Some("stale") => Ok(Reply::Stale),
            Some(_) => Ok(Reply::NotThere),
            None => judge_unstamped(&to.name, head.status, &head.headers, &page),
        }
    }

    /// Waits until the guard of this very build answers.
    pub async fn await_ready(&self, address: &Address) -> Result<(), CloudError> {
        self.await_start(address, None).await.map_err(|error| match error {
            InvokeError::Refused(error) | InvokeError::Stopped(error) => error.into(),
            InvokeError::Failed(_) => address.silence(),
        })
    }

    /// The same, telling code that does not start ([`InvokeError::Stopped`]) from other faults.
    pub async fn await_start(
        &self,
        address: &Address,
        package: Option<Bytes>,
    ) -> Result<(), InvokeError> {
        let mut pace = self.pace();
        let mut failures = 0;
        let mut crashes = 0;
        loop {
            match self.send(address, EdgeRequest::Probe(package.clone())).await {
                Ok(Reply::Ready) => return Ok(()),
                Ok(_) | Err(InvokeError::Failed(_)) => {}
                Err(InvokeError::Refused(error)) => {
                    failures += 1;
                    let is_lasting = error.retry_after.is_none_or(|wait| wait > 30);
                    if is_lasting || failures > 3 && self.link.health().1.is_some() {
                        return Err(error.into());
                    }
                }
                Err(crash @ InvokeError::Stopped(_)) => {
                    crashes += 1;
                    if crashes == CRASHES_TO_BE_SURE {
                        return Err(crash);
                    }
                }
            }
            if !pace.pause().await {
                return Err(address.silence().into());
            }
        }
    }

    pub fn pace(&self) -> Pace {
        let deadline = Instant::now() + self.settings.load().cloudflare.propagation.0;
        Pace { deadline, pause: Duration::from_millis(25) }
    }

    /// A URL at which the caller can make this call itself, for `lifetime`.
    pub async fn link_to(
        &self,
        to: &Address,
        head: &Parts,
        dropped: &[HeaderName],
        lifetime: Duration,
    ) -> ApiResult<String> {
        let claims = Claims {
            caller: text(&head.headers, "x-sigil-caller"),
            request_id: text(&head.headers, "x-request-id"),
            drop: dropped.iter().map(HeaderName::as_str).collect(),
            ..to.claims("link")
        };
        let query = head.uri.query().map(|query| format!("{query}&")).unwrap_or_default();
        let pass = self.signer().await?.sign(claims, lifetime);
        Ok(format!("{}{}?{query}sigil_pass={pass}", to.url, head.uri.path()))
    }
}

/// The waits for an upload to arrive, within `cloudflare.propagation`.
pub struct Pace {
    deadline: Instant,
    pause: Duration,
}

impl Pace {
    /// Returns false, at once, if the time is up.
    pub async fn pause(&mut self) -> bool {
        if Instant::now() >= self.deadline {
            return false;
        }
        tokio::time::sleep(self.pause).await;
        self.pause = (self.pause * 2).min(Duration::from_secs(1));
        true
    }
}

fn load(request: reqwest::RequestBuilder, call: ForwardedCall<'_>) -> reqwest::RequestBuilder {
    let headers = call.head.headers.iter();
    let headers: Vec<_> = headers
        .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())))
        .collect();
    let inner = json!({ "method": call.head.method.as_str(), "url": call.head.uri.to_string(), "headers": headers });
    let mut request = request.header("x-sigil-request", encode(&inner));
    if let Some(package) = &call.package {
        request = request.header("x-sigil-package", package.len());
    }
    let package = call.package.unwrap_or_default();
    let body: Body = match call.body {
        CallBody::Whole(bytes) => sigil_base::body::whole_body(bytes),
        CallBody::Streamed(body) => body,
    };
    if let Some(length) = body.size_hint().exact() {
        request = request.header(CONTENT_LENGTH, length + package.len() as u64);
    }
    request.body(reqwest::Body::wrap_stream(
        stream::iter([Ok(package)]).chain(body.into_data_stream()),
    ))
}

/// The dispatcher or the gateway has caught what stopped the code.
fn crash(name: &str, page: &str) -> InvokeError {
    let report: Value = serde_json::from_str(page).unwrap_or_default();
    InvokeError::Stopped(match report["code"].as_str() {
        Some("cpu_limit") => over_a_limit(name),
        Some("memory_limit") => ErrorCode::MemoryLimit
            .says(format!("{name} was stopped: it used more than a Worker's 128 MB of memory.")),
        _ => {
            let message =
                shorten(report["error"].as_str().unwrap_or_default().trim_end_matches('.'), 2000);
            ErrorCode::CapabilityError.says(format!("{name} failed on Cloudflare: {message}."))
        }
    })
}

fn over_a_limit(name: &str) -> ApiError {
    ErrorCode::CpuLimit.says(format!(
        "Cloudflare stopped {name} at a Worker's limit of CPU time (10 ms on the Free plan, 30 s on \
         Paid) or of memory (128 MB). Have it do less, or ask the owner for Paid or for `local`."
    ))
}

fn judge_unstamped(
    name: &str,
    status: StatusCode,
    headers: &HeaderMap,
    page: &str,
) -> Result<Reply, InvokeError> {
    let passing = |sentence: &str, wait| Err(CloudError::passing(sentence, wait).into());
    match (error_code(page), status.as_u16()) {
        (Some(1102), _) => Err(InvokeError::Stopped(over_a_limit(name))),
        (Some(1101), _) => Err(InvokeError::Stopped(ErrorCode::CapabilityError.says(format!(
            "{name} failed on Cloudflare: it threw outside its handler, or can never answer."
        )))),
        (Some(1027), _) => passing(
            "The Cloudflare account has had the Free plan's 100,000 requests for today. Try again \
             after midnight UTC, or ask the owner for Paid or for `local`.",
            Duration::from_secs((86_400 - system_time().0 / 1000 % 86_400).unsigned_abs()),
        ),
        (Some(1103), _) => Err(ErrorCode::CloudflareRefused
            .says(format!(
                "Cloudflare did not run {name} (error 1103), most likely because the account has reached \
                 its spending limit for Workers. The owner can look under Billing > Spend Management \
                 there, or switch to `local`."
            ))
            .into()),
        (Some(1015), _) | (_, 429) => passing(
            "Cloudflare is limiting the rate of calls, and did not run this one. Try again.",
            retry_after(headers).unwrap_or(Duration::from_secs(30)),
        ),
        (Some(1042 | 1104), _) | (_, 404) => Ok(Reply::NotThere),
        (_, 522 | 530) => Ok(Reply::Unreached),
        (_, 413 | 414 | 431) => Err(ErrorCode::TooLarge
            .says("The request is too large for Cloudflare, which takes 100 MB of body and 128 kB of headers. Send less.")
            .into()),
        (_, 500..) => passing(
            &format!("Cloudflare answered {status} in place of {name}. The call may have run; try again if that is safe."),
            Duration::from_secs(1),
        ),
        (code, _) => {
            let code = code.map(|code| format!(", error {code}")).unwrap_or_default();
            Err(ErrorCode::CloudflareRefused
                .says(format!(
                    "Something answered in place of our Worker ({status}{code}). The owner can check the \
                     network, cloudflare.workers_url, and any Access rule on workers.dev."
                ))
                .into())
        }
    }
}

/// Cloudflare gives its code as JSON, as a line of text, or in a page.
fn error_code(page: &str) -> Option<u32> {
    const CODES: [u32; 8] = [1010, 1015, 1027, 1042, 1101, 1102, 1103, 1104];
    if let Ok(problem) = serde_json::from_str::<Value>(page) {
        return problem["error_code"].as_u64()?.try_into().ok();
    }
    let words = page.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter_map(|word| word.parse().ok()).find(|code| CODES.contains(code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_is_found_in_each_of_its_forms() {
        assert_eq!(error_code("error code: 1042"), Some(1042));
        assert_eq!(error_code("error code: 1103"), Some(1103));
        assert_eq!(error_code(r#"{"status":503,"error_code":1102}"#), Some(1102));
        assert_eq!(error_code(r#"<p style="width:1101px">Error <span>1027</span>"#), Some(1027));
        assert_eq!(error_code("There is nothing here yet"), None);
    }
}
