//! The owner's "Test": real requests that show in an upstream's state, and leave breakers and counts alone.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method, StatusCode};
use serde_json::json;
use sigil_api::wire::{ModelApi, TestStep, UpstreamTest};
use sigil_base::clock::milliseconds;
use sigil_base::config::UpstreamConfig;
use sigil_llm::{Endpoint, Format, Verdict, error_message, false_success};

use super::upstream::{ApiKey, Check, read_list};
use super::{Proxy, Upstream};
use crate::error::UpstreamError;

/// Enough for a laptop to load a model, and short enough to wait for at a button.
const ANSWER_PATIENCE: Duration = Duration::from_secs(120);
const PROMPT: &str = "Say OK.";
const LIST_PATIENCE: Duration = Duration::from_secs(15);

impl Proxy {
    /// For settings that are not saved. With no `key`, it is sent the one that they name.
    pub async fn test_draft(
        &self,
        config: &UpstreamConfig,
        key: Option<&str>,
        model: Option<&str>,
    ) -> UpstreamTest {
        let upstream = Upstream::new("draft", config, &self.services);
        let key = match key {
            Some(key) => Ok(ApiKey::new(key)),
            None => upstream.key().await,
        };
        self.run_test(&upstream, key, model).await.0
    }

    pub async fn test(&self, upstream: &Upstream, model: Option<&str>) -> UpstreamTest {
        let (test, fault) = self.run_test(upstream, upstream.key().await, model).await;
        let check = if model.is_some() { Check::Chat } else { Check::List };
        if let Some(fault) = fault {
            upstream.health.checked(check, Err(&fault));
        } else if test.ok {
            upstream.health.checked(check, Ok(()));
            upstream.health.probed(Ok(()));
        }
        test
    }

    /// Also returns the first failure that any call would have met.
    async fn run_test(
        &self,
        upstream: &Upstream,
        key: Result<ApiKey, UpstreamError>,
        model: Option<&str>,
    ) -> (UpstreamTest, Option<UpstreamError>) {
        let apis = upstream.config.apis();
        let mut models = Vec::new();
        let api = upstream.config.main_api();
        let list = |status, body: &[u8]| {
            let listed = read_list(status, body, &self.table.load().config)?;
            models
                .extend(listed.iter().filter_map(|model| model["id"].as_str().map(str::to_owned)));
            Ok(match (&upstream.config.model, models.len()) {
                (Some(own), _) if !models.contains(own) => {
                    format!("It answers, but does not list {own}")
                }
                (_, 1) => "It lists 1 model".to_owned(),
                (_, count) => format!("It lists {count} models"),
            })
        };
        let mut steps = vec![self.step(upstream, &key, api, None, list).await];
        for api in apis.iter().filter(|_| model.is_some()) {
            let model = upstream.model_for(model);
            let judge = |status: StatusCode, body: &[u8]| match false_success(
                Format::of(*api).endpoint(),
                body,
            ) {
                None if status.is_success() => Ok(format!("{model} answered")),
                _ => {
                    Err(UpstreamError::Status { status, error_message: Some(error_message(body)) })
                }
            };
            steps.push(self.step(upstream, &key, *api, Some(model), judge).await);
        }
        let (steps, faults): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
        let ok = steps.iter().all(|step| step.ok);
        (
            UpstreamTest { ok, hosted: upstream.is_hosted, steps, models },
            faults.into_iter().flatten().next(),
        )
    }

    /// With a `model` a short chat, and without one the list of models.
    async fn step(
        &self,
        upstream: &Upstream,
        key: &Result<ApiKey, UpstreamError>,
        api: ModelApi,
        model: Option<&str>,
        judge: impl FnOnce(StatusCode, &[u8]) -> Result<String, UpstreamError>,
    ) -> (TestStep, Option<UpstreamError>) {
        let url = &upstream.config.url;
        let began = self.services.clock.now();
        let endpoint = if model.is_some() { Format::of(api).endpoint() } else { Endpoint::Models };
        let mut is_fault = true;
        let exchange = async {
            let key = key.as_ref().map_err(|why| (why.clone(), ""))?;
            let mut request =
                upstream.own_request(endpoint, api, model, key).map_err(|why| (why, ""))?;
            if let Some(model) = model {
                // OpenAI's newer models take only the newer name, and other servers only the older.
                let limit = if url.authority() == "api.openai.com" {
                    "max_completion_tokens"
                } else {
                    "max_tokens"
                };
                let chat = match api {
                    ModelApi::Gemini => {
                        json!({ "contents": [{ "parts": [{ "text": PROMPT }] }], "generationConfig": { "maxOutputTokens": 16 } })
                    }
                    _ => {
                        json!({ "model": model, limit: 16, "messages": [{ "role": "user", "content": PROMPT }] })
                    }
                };
                request.method = Method::POST;
                request.body = chat.to_string().into();
                request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            }
            let probe_timeout = if model.is_some() { ANSWER_PATIENCE } else { LIST_PATIENCE };
            let answer = upstream.connections.fetch(&request, probe_timeout).await;
            let (status, body) =
                answer.map_err(|why| (why, " Check that it is running, and the URL."))?;
            let verdict = Verdict::of(status, &body);
            is_fault = verdict.is_failure() && !status.is_success();
            let advice = match verdict {
                Verdict::Account => " Check the key, and the account's credit.",
                Verdict::NoModel | Verdict::NotHere | Verdict::NoEndpoint if model.is_some() => {
                    " Check the model's name, and that it speaks this API."
                }
                Verdict::NotHere | Verdict::NoEndpoint => " Check the URL's path.",
                _ => "",
            };
            judge(status, &key.mask(body)).map_err(|why| (why, advice))
        };
        let result = exchange.await;
        let fault = result.as_ref().err().filter(|_| is_fault).map(|(why, _)| why.clone());
        let step = TestStep {
            ok: result.is_ok(),
            url: [url.origin(), &upstream.target(endpoint, model.unwrap_or_default(), None)]
                .concat(),
            message: match result {
                Ok(finding) => format!("{finding}{}.", upstream.connections.describe_route()),
                Err((why, advice)) => {
                    format!("Failed: {}.{advice}", why.to_string().trim_end_matches([':', ' ']))
                }
            },
            duration_ms: milliseconds(self.services.clock.now() - began),
        };
        (step, fault)
    }
}
