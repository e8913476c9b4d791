//! A route's `route(request)` function, run in the sandbox with no way out of it.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use serde_json::Value;
use sigil_api::text::shorten;
use sigil_base::body::whole_body;
use sigil_base::config::Config;
use sigil_sandbox::{
    Body, Failure, Host, Instance, KvReply, KvRequest, Limits, LogLevel, Observer, Program,
    Returned, Sandbox, Source,
};

/// After the owner's text, so that errors keep their lines.
const HANDLER: &str = "\nexport default { fetch: async (it) => Response.json((await route(await it.json())) ?? null) }";
const NO_IO: &str = "A route's script can only look at the request.";
const LONGEST_ANSWER: usize = 1024;

pub(super) struct Script {
    pub source: String,
    pub sandbox: Sandbox,
    /// Started by the first call, and again if it has been stopped.
    instance: tokio::sync::Mutex<Option<Arc<Instance>>>,
}

impl Script {
    pub fn new(source: &str, sandbox: Sandbox) -> Self {
        Self { source: source.to_owned(), sandbox, instance: Default::default() }
    }

    /// The pool's name, or `None` for the next route. `true` means the route's `own` pool.
    pub async fn choose(
        &self,
        request: Value,
        own: Option<&str>,
        config: &Config,
    ) -> Result<Option<String>, String> {
        let limits = Limits {
            memory_bytes: config.local.memory_mb.megabytes(),
            cpu_time: config.local.cpu_time.0,
            timeout: config.local.timeout.0,
        };
        let request = Bytes::from(request.to_string());
        let response = match self.call(request.clone(), limits).await {
            // It has no effects, so it can be asked again.
            Err(Failure::NotRunning | Failure::Interrupted | Failure::Process(_)) => {
                self.call(request, limits).await
            }
            other => other,
        };
        let response = response.map_err(|failure| match failure {
            Failure::Script(script) => script.placed(&shorten(&script.message, 300)),
            other => other.to_string(),
        })?;
        let answer =
            axum::body::to_bytes(axum::body::Body::new(response.into_body()), LONGEST_ANSWER)
                .await
                .ok();
        match answer.and_then(|answer| serde_json::from_slice(&answer).ok()) {
            Some(Value::String(pool)) => Ok(Some(pool)),
            Some(Value::Null | Value::Bool(false)) => Ok(None),
            Some(Value::Bool(true)) if own.is_some() => Ok(own.map(str::to_owned)),
            Some(Value::Bool(true)) => Err("it returned true, but the route has no `pool`".into()),
            _ => Err("it must return a pool's name, true, false or null".into()),
        }
    }

    async fn call(&self, input: Bytes, limits: Limits) -> Result<Response<Body>, Failure> {
        let mut request = Request::new(whole_body(input));
        *request.method_mut() = http::Method::POST;
        *request.uri_mut() = http::Uri::from_static("http://route.localhost/");
        self.instance(limits).await?.call(request, limits, Arc::new(Closed)).await
    }

    async fn instance(&self, limits: Limits) -> Result<Arc<Instance>, Failure> {
        let mut current = self.instance.lock().await;
        if let Some(instance) = current.as_ref().filter(|instance| instance.is_running()) {
            return Ok(instance.clone());
        }
        let text: Arc<str> = [&self.source, HANDLER].concat().into();
        let javascript = match self.sandbox.read(Source::Module(text.clone())).await {
            Err(failure @ Failure::Script(_)) => return Err(failure),
            // A route's script has no imports, and the engine says so.
            read => read.ok().filter(|it| it.imports.is_empty()).and_then(|it| it.javascript),
        };
        let program = Program::new("route".into(), Source::Module(javascript.unwrap_or(text)));
        let instance =
            self.sandbox.load(program, limits, Arc::new(Closed), Arc::new(Closed)).await?;
        Ok(current.insert(Arc::new(instance)).clone())
    }
}

struct Closed;

#[async_trait]
impl Host for Closed {
    fn log(&self, _: LogLevel, message: String) {
        tracing::info!(message = ?shorten(&message, 1000), "a route's script logged");
    }

    fn finished(&self, _: Duration) {}

    async fn fetch(&self, _: Request<Body>) -> Result<Response<Body>, String> {
        Err(NO_IO.into())
    }

    async fn kv(&self, _: String, _: KvRequest) -> Result<KvReply, String> {
        Err(NO_IO.into())
    }

    async fn call_dependency(&self, _: String, _: Bytes) -> Result<Returned, String> {
        Err(NO_IO.into())
    }
}

impl Observer for Closed {
    fn resized(&self, _: u64) {}

    fn stopped(&self, _: &Failure) {}
}
