//! One call to Cloudflare's REST API: the budget, the envelope, and the retries.
//!
//! Every call that we make can be repeated, so a failure of any passing kind is tried again.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use http::{HeaderMap, Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use reqwest::RequestBuilder;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sigil_api::wire::CloudflareState;
use sigil_base::http_client::root_cause;

use super::budget::exhausted_for;
use super::error::CloudError;
use super::link::Link;

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const ANSWER_BYTES: usize = 32 << 20;
/// The slowest uplink that an upload's timeout allows for.
const BYTES_PER_SECOND: usize = 50_000;

pub(super) struct Api {
    link: Arc<Link>,
    token: String,
    /// `/accounts/ID`.
    pub account: String,
    /// A token that the owner is only trying out says nothing about the connected account.
    is_trial: bool,
    unanswered: AtomicUsize,
}

enum RetryError {
    Unreachable(String),
    Throttled(Option<Duration>),
    Trouble(String),
}

impl Api {
    pub fn new(link: Arc<Link>, token: String, account: &str) -> Self {
        let account = format!("/accounts/{account}");
        Self { link, token, account, is_trial: false, unanswered: AtomicUsize::new(0) }
    }

    pub fn trial(link: Arc<Link>, token: &str, account: &str) -> Self {
        Self { is_trial: true, ..Self::new(link, token.to_owned(), account) }
    }

    /// How many requests have ended without saying whether they took effect.
    pub fn unanswered(&self) -> usize {
        self.unanswered.load(Ordering::Relaxed)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, CloudError> {
        self.send(Method::GET, path, 0, Ok).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value, CloudError> {
        self.send(Method::DELETE, path, 0, Ok).await
    }

    pub async fn json<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<T, CloudError> {
        self.send(method, path, 0, |request| Ok(request.json(&body))).await
    }

    /// `fill` gives each attempt its body, of about `bytes`. Returns the envelope's `result`.
    pub async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        bytes: usize,
        fill: impl Fn(RequestBuilder) -> Result<RequestBuilder, CloudError>,
    ) -> Result<T, CloudError> {
        let config = self.link.settings.load_full();
        let config = &config.cloudflare;
        let url = format!("{}{path}", config.api_base.0);
        let timeout = config.api_timeout.0 + Duration::from_secs((bytes / BYTES_PER_SECOND) as u64);
        let deadline = Instant::now() + config.patience.0;
        let was_offline = self.link.health().0 == CloudflareState::Offline;
        let mut attempt = 0;
        loop {
            self.draw(config.api_budget.get(), deadline).await?;
            let request = self.link.request(method.clone(), &url).await?;
            let retry_error = match self.attempt(fill(request)?.timeout(timeout), &method).await {
                Ok(verdict) => return self.conclude(verdict),
                Err(retry_error) => retry_error,
            };
            let pause = (FIRST_PAUSE * 2u32.pow(attempt)).mul_f64(rand::random_range(1.0..1.5));
            attempt += 1;
            if let RetryError::Throttled(wait) = retry_error {
                self.link.budget.lock().rest(wait.unwrap_or(pause * 10), Instant::now());
            } else {
                self.unanswered.fetch_add(1, Ordering::Relaxed);
            }
            let is_hopeless =
                was_offline && attempt > 1 && matches!(retry_error, RetryError::Unreachable(_));
            if attempt >= ATTEMPTS || is_hopeless || Instant::now() + pause > deadline {
                return Err(self.give_up(retry_error));
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn draw(&self, limit: usize, deadline: Instant) -> Result<(), CloudError> {
        loop {
            let now = Instant::now();
            let Err(wait) = self.link.budget.lock().spend(limit, now) else { return Ok(()) };
            if now + wait > deadline {
                return Err(throttled(wait));
            }
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        method: &Method,
    ) -> Result<Result<T, CloudError>, RetryError> {
        let _turn = self.link.calls.acquire().await;
        let response = request.bearer_auth(&self.token).send().await.map_err(|error| {
            if error.is_connect() {
                // Or an hour offline would leave no budget for the moment that the network is back.
                self.link.budget.lock().refund();
            } else if error.is_timeout() {
                return RetryError::Trouble("it did not answer in time".into());
            }
            RetryError::Unreachable(root_cause(error))
        })?;
        let (head, body) = http::Response::from(response).into_parts();
        if let Some(wait) = text(&head.headers, "ratelimit").and_then(exhausted_for) {
            self.link.budget.lock().rest(wait, Instant::now());
        }
        if head.status == StatusCode::TOO_MANY_REQUESTS {
            return Err(RetryError::Throttled(retry_after(&head.headers)));
        }
        let body = Limited::new(body, ANSWER_BYTES).collect().await;
        let body = body.map_err(|_| RetryError::Trouble("its answer broke off".into()))?.to_bytes();
        judge(method, head.status, &body)
    }

    fn conclude<T>(&self, verdict: Result<T, CloudError>) -> Result<T, CloudError> {
        match &verdict {
            _ if self.is_trial => {}
            Err(error) if error.is_about_the_token() => {
                self.link.set_health(CloudflareState::Refused, Some(error.api.cause().to_owned()));
            }
            _ => self.link.set_health(CloudflareState::Online, None),
        }
        verdict
    }

    fn give_up(&self, retry_error: RetryError) -> CloudError {
        match retry_error {
            RetryError::Throttled(wait) => throttled(wait.unwrap_or(Duration::from_secs(30))),
            RetryError::Trouble(what) => CloudError::passing(
                format!("Cloudflare's API is in trouble: {what}. Nothing is lost; try again."),
                Duration::from_secs(2),
            ),
            RetryError::Unreachable(cause) => {
                let error = offline(&cause);
                if !self.is_trial {
                    self.link.set_health(CloudflareState::Offline, Some(error.api.error.clone()));
                }
                error
            }
        }
    }
}

fn judge<T: DeserializeOwned>(
    method: &Method,
    status: StatusCode,
    body: &[u8],
) -> Result<Result<T, CloudError>, RetryError> {
    let mut envelope: Value = serde_json::from_slice(body).unwrap_or_default();
    let is_bare_delete = method == Method::DELETE && body.trim_ascii().is_empty();
    if status.is_success() && (envelope["success"] == true || is_bare_delete) {
        let result = envelope.get_mut("result").map(Value::take).unwrap_or_default();
        let unreadable =
            |error| RetryError::Trouble(format!("its answer cannot be read ({error})"));
        return serde_json::from_value(result).map(Ok).map_err(unreadable);
    }
    let error = &envelope["errors"][0];
    let code = error["code"].as_u64().and_then(|code| u32::try_from(code).ok());
    let is_passing = status.is_server_error()
        || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::CONFLICT);
    match code {
        Some(971) => Err(RetryError::Throttled(None)),
        _ if is_passing => Err(RetryError::Trouble(format!("it answered {status}"))),
        // A hotel's sign-in page, or a filter on the way.
        _ if !envelope.is_object() => Err(RetryError::Unreachable(format!(
            "something else answered in its place, with {status}"
        ))),
        _ => Ok(Err(CloudError::refusal(
            status,
            code,
            error["message"].as_str().unwrap_or_default(),
        ))),
    }
}

pub(super) fn offline(cause: &str) -> CloudError {
    let sentence = format!(
        "Cloudflare cannot be reached: {cause}. Nothing is lost. Try again when the network is \
         back; the `local` backend works without it."
    );
    CloudError::passing(sentence, Duration::from_secs(5))
}

fn throttled(wait: Duration) -> CloudError {
    let sentence = "No more calls to Cloudflare's API may be made just now (cloudflare.api_budget, or \
                    Cloudflare's own limit). Resident capabilities go on answering; try again later.";
    CloudError::passing(sentence, wait)
}

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    text(headers, "retry-after")?
        .trim()
        .parse()
        .ok()
        .map(|seconds: u32| Duration::from_secs(seconds.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(method: Method, status: u16, body: &str, expected: &str) {
        let verdict =
            judge::<Value>(&method, StatusCode::from_u16(status).unwrap(), body.as_bytes());
        let found = match verdict {
            Ok(Ok(result)) => result.to_string(),
            Ok(Err(error)) => format!("refused {:?}", error.code),
            Err(RetryError::Throttled(_)) => "throttled".into(),
            Err(RetryError::Trouble(_)) => "trouble".into(),
            Err(RetryError::Unreachable(_)) => "unreachable".into(),
        };
        assert_eq!(found, expected, "{status} {body}");
    }

    #[test]
    fn success_takes_both_the_status_and_the_envelope() {
        check(Method::GET, 200, r#"{"success":true,"result":[1]}"#, "[1]");
        check(Method::DELETE, 200, "", "null");
        check(Method::GET, 200, "", "unreachable");
        check(Method::GET, 200, "<html>Sign in to the Wi-Fi</html>", "unreachable");
        check(Method::GET, 200, r#"{"success":false,"errors":[{"code":7}]}"#, "refused Some(7)");
        check(Method::GET, 502, r#"{"success":true}"#, "trouble");
        check(Method::PUT, 409, r#"{"errors":[{"code":10035}]}"#, "trouble");
        check(Method::GET, 400, r#"{"errors":[{"code":971}]}"#, "throttled");
        check(Method::GET, 403, r#"{"success":false}"#, "refused Some(10000)");
        check(Method::GET, 400, r#"{"errors":"no"}"#, "refused None");
    }
}
