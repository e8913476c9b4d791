//! Every way out of the sandbox, for one call.
//!
//! The sandbox names what it wants, and is believed in nothing else: whose store, which grants and
//! which dependencies all come from the version that we chose to run.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use sigil_backends::outbound::{Reach, parse_url};
use sigil_backends::slots::Lease;
use sigil_base::capability::{Binding, HostPort, Resource};
use sigil_core::KvTurnId;
use sigil_proxy::Entry;
use sigil_sandbox::{
    Body, FileError, FileReply, FileRequest, Host, KvIntent, KvReply, KvRequest, KvTicket,
    LogLevel, Returned,
};
use sigil_store::databases::{Client, DatabaseId};
use sigil_store::kv;
use sigil_store::registry::KvStore;

use super::{Call, Gateway, dependency};

pub(super) struct CallHost {
    /// The slot that a call and its dependencies run in. It is held until the last of them is over.
    pub lease: Arc<Lease>,
    pub call: Arc<Call>,
    kv_turn: OnceLock<KvTurnId>,
}

impl CallHost {
    pub fn begin(lease: Arc<Lease>, call: Arc<Call>) -> Arc<Self> {
        let gateway = &call.gateway;
        let now = gateway.clock.wall();
        let half_life = gateway.settings.load().prewarm.half_life.0;
        gateway.catalog.record_use(&call.capability, |usage| {
            usage.last_access = now;
            usage.access_count += 1;
            // A dependency needs no slot of its own, so it is not worth prewarming.
            if call.depth == 0 {
                usage.heat.count_call(now, half_life);
            }
        });
        call.context.layers.traffic.notify();
        Arc::new(Self { lease, call, kv_turn: OnceLock::new() })
    }
}

impl Gateway {
    pub(super) async fn send(
        &self,
        request: Request<Body>,
        is_granted: impl FnOnce(&HostPort) -> bool,
    ) -> Result<Response<Body>, String> {
        self.outbound.send(request, |host| self.reach(host, is_granted(host))).await
    }

    /// A grant opens a private address, but never our own port.
    pub(super) fn reach(&self, host: &HostPort, is_granted: bool) -> Reach {
        Reach::of(is_granted, Some(host.port) == (self.own_port)())
    }
}

impl CallHost {
    /// A capability runs as its author, so that is who is charged.
    async fn call_model(
        &self,
        pool: &str,
        request: Request<Body>,
    ) -> Result<Response<Body>, String> {
        let Call { gateway, context, version, .. } = &*self.call;
        let id = &version.id;
        if !self.call.holds(&Resource::Model(pool.to_owned())) {
            return Err(format!("{id} lacks the grant MODEL:{pool}."));
        }
        self.call.check_pool(pool).await?;
        let entry = Entry {
            caller: id.agent(),
            on_behalf_of: Some(context.caller.clone()),
            request_id: context.request_id.clone(),
            dispatch: gateway.clone(),
            pool: Some(pool),
            is_fallback: false,
        };
        let response = gateway.proxy.serve(entry, request.map(axum::body::Body::new)).await;
        Ok(response.map(sigil_base::body::boxed))
    }
}

#[async_trait]
impl Host for CallHost {
    fn log(&self, level: LogLevel, message: String) {
        self.call.log_writer.write(level, message);
    }

    fn finished(&self, cpu_time: Duration) {
        let config = self.call.gateway.settings.load();
        let limit = self.call.version.manifest.cpu_time(&config);
        if cpu_time >= config.local.slow_call.0 && cpu_time < limit {
            let (used, limit) = (cpu_time.as_millis(), limit.as_millis());
            self.log(
                LogLevel::Warn,
                format!("A slow call: it used {used} ms of CPU time, and the limit is {limit} ms."),
            );
        }
    }

    async fn fetch(&self, request: Request<Body>) -> Result<Response<Body>, String> {
        let is_asked = |pool: &&str| request.uri().host() == Some(&Binding::model_host(pool));
        if let Some(pool) = self.call.version.manifest.pools().find(is_asked) {
            return Box::pin(self.call_model(pool, request)).await;
        }
        if self.call.may_be_confined() {
            Box::pin(self.call.check_host(parse_url(&request.uri().to_string())?.1)).await?;
        }
        if self.call.version.manifest.sealed_secrets().next().is_some() {
            return Box::pin(self.call.fetch_sealed(request)).await;
        }
        self.call.gateway.send(request, |host| self.call.is_granted(host)).await
    }

    fn kv_ticket(&self, request: KvIntent<'_>) -> Option<Arc<dyn KvTicket>> {
        let agent = self.call.version.id.agent();
        let turn = self.kv_turn.get_or_init(kv::new_turn);
        Some(self.call.gateway.kv.ticket(&agent, *turn, request))
    }

    async fn kv(&self, binding: String, request: KvRequest) -> Result<KvReply, String> {
        let gateway = &self.call.gateway;
        let version = &self.call.version;
        let bound = Binding::Kv(binding.clone());
        if !version.manifest.bindings.contains(&bound) {
            return Err(format!("{} has no such KV binding.", version.id));
        }
        if matches!(request, KvRequest::Put { .. } | KvRequest::Delete { .. }) {
            self.call.check_store(&bound)?;
        }
        let store = KvStore { agent: &version.id.agent(), name: &binding };
        gateway.kv.serve(store, request).await
    }

    async fn call_dependency(&self, name: String, input: Bytes) -> Result<Returned, String> {
        dependency::call(self, &name, input).await.map_err(|error| error.error)
    }

    async fn sql(&self, binding: String, statements: Bytes) -> Result<Bytes, String> {
        let Call { gateway, version, .. } = &*self.call;
        let id = DatabaseId::new(version.id.agent(), &binding)?;
        let bound = Binding::D1(binding);
        if !version.manifest.bindings.contains(&bound) {
            return Err(format!("{} has no such D1 binding.", version.id));
        }
        self.call.check_store(&bound)?;
        let limit = version.manifest.timeout(&gateway.settings.load());
        let tables = gateway.databases.run(id, statements, Client::Capability, limit).await;
        tables.map_err(|error| error.to_string())
    }

    async fn call_tool(
        &self,
        binding: String,
        tool: String,
        arguments: Bytes,
    ) -> Result<Bytes, String> {
        self.call.call_tool(&binding, &tool, arguments).await
    }

    async fn notify(&self, title: String, body: String) -> Result<(), String> {
        let Call { gateway, version, log_writer, .. } = &*self.call;
        if !version.manifest.bindings.contains(&Binding::Notify) {
            return Err(format!("{} has no NOTIFY binding.", version.id));
        }
        gateway.inbox.send(&version.id, &log_writer.mask(title), &log_writer.mask(body)).await
    }

    async fn file(&self, request: FileRequest) -> Result<FileReply, FileError> {
        self.call.file(request).await
    }
}

impl Drop for CallHost {
    fn drop(&mut self) {
        let gateway = &self.call.gateway;
        let now = gateway.clock.wall();
        gateway.catalog.record_use(&self.call.capability, |usage| usage.last_access = now);
        self.call.context.layers.traffic.notify();
    }
}
