//! A capability, as the stack of layers sees it.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use http::Request;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::AuditSubject;
use sigil_backends::backend::CallBody;
use sigil_base::fallback::Fallback;
use sigil_layers::CallContext;
use sigil_layers::cache::{CacheControl, CacheKeyBuilder, CacheQuery, CacheWriter};
use sigil_layers::stack::{self, Source, SourceResult};
use sigil_sandbox::LogLevel;

use super::Call;
use super::breakers::Permit;
use super::request::{self, Prepared, Sent};

pub(super) struct CapabilitySource {
    pub call: Arc<Call>,
    /// For a call that is answered later: what its breaker said, and whom to tell when it has a slot.
    pub permit: Option<ApiResult<Permit>>,
    pub on_slot: Option<Box<dyn FnOnce() + Send + Sync>>,
    /// `None` once it has been sent. A body that streams cannot be shared between threads.
    prepared: parking_lot::Mutex<Option<Prepared>>,
    /// The request as it came, if there is a fallback to send it to.
    original: Option<Box<Request<Bytes>>>,
}

impl CapabilitySource {
    /// Reads the request, and checks it.
    pub async fn read(
        call: &Arc<Call>,
        path: &str,
        mut request: Request<Sent>,
        is_deferred: bool,
    ) -> ApiResult<Self> {
        let mut original = None;
        if call.version.fallback().is_some() {
            let held = request::hold(call, path, request, is_deferred).await?;
            request = held.clone().map(Sent::Held);
            original = Some(Box::new(held));
        }
        let prepared = Some(request::prepare(call, path, request, is_deferred).await?).into();
        Ok(Self { call: call.clone(), permit: None, on_slot: None, prepared, original })
    }

    /// All of the cache's key but the body, which comes with it. `None` if that is not held whole.
    fn cache_key(&self) -> Option<(CacheKeyBuilder, Bytes, CacheControl)> {
        let prepared = self.prepared.lock();
        let request = &prepared.as_ref()?.request;
        let CallBody::Whole(body) = request.body() else { return None };
        let mut key =
            CacheKeyBuilder::new(&self.call.context.caller, request.method(), request.headers());
        self.call.gateway.fingerprint(&self.call.version, &mut key);
        key.add(request.uri().to_string());
        Some((key, body.clone(), CacheControl::of(request.headers())))
    }
}

impl Source for CapabilitySource {
    fn context(&self) -> &Arc<CallContext> {
        &self.call.context
    }

    fn subject(&self) -> AuditSubject {
        AuditSubject::capability(&self.call.version.id)
    }

    async fn cache_query(&self) -> ApiResult<Option<CacheQuery>> {
        let Call { gateway, context, version, .. } = &*self.call;
        // A run or a webhook is made for what it does, which a kept answer would not do.
        let settings = version.manifest.cache.filter(|_| context.trigger().is_none());
        let Some(settings) = settings else { return Ok(None) };
        let Some((key, body, control)) = self.cache_key() else { return Ok(None) };
        Ok(Some(CacheQuery {
            key: key.finish(body).await?,
            source: AuditSubject::capability_for(&version.id, &context.caller),
            settings,
            breaker: gateway.breakers.state(version, &context.caller),
            control,
        }))
    }

    async fn call(&mut self) -> SourceResult {
        let permit = self.permit.take().unwrap_or_else(|| self.call.admit());
        let on_slot = self.on_slot.take();
        let on_slot = || on_slot.map_or((), |tell| tell());
        let result = match (permit, self.prepared.get_mut().take()) {
            (Ok(permit), Some(prepared)) => self.call.run(prepared, permit, on_slot).await,
            (Ok(_), None) => (Err(ErrorCode::Internal.says("The call was made twice.")), None),
            (Err(refusal), _) => (Err(refusal), None),
        };
        let is_refused = result.0.is_err();
        match self.call.conclude(result) {
            response if response.status().is_server_error() => SourceResult::Failed(response),
            response if is_refused => SourceResult::Refused(response),
            response => SourceResult::Answered(response),
        }
    }

    fn fallback(&self) -> Option<&Fallback> {
        self.call.version.fallback()
    }

    async fn call_fallback(&self, to: &Fallback) -> ApiResult<Response> {
        let request = self.original.as_deref().cloned();
        self.call.call_fallback(to, request.unwrap_or_default()).await.inspect_err(|error| {
            self.call
                .log_writer
                .write(LogLevel::Warn, format!("Its fallback could not be used: {error}"));
        })
    }

    fn spawn_refresh(self, writer: CacheWriter) {
        let call = Arc::new(Call { context: self.call.context.untraced(), ..(*self.call).clone() });
        let clock = call.gateway.clock.clone();
        // Nobody is there to hang up on a stream that never ends.
        let limit = call.gateway.settings.load().local.max_timeout.0;
        let refresh = stack::refresh(Self { call, ..self }, writer);
        tokio::spawn(async move { clock.within(limit, refresh).await });
    }
}
