//! Every way out of the sandbox, for one call.
//!
//! The sandbox names what it wants, and is believed in nothing else: whose store, which grants and
//! which dependencies all come from the version that we chose to run.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use sigil_core::KvTurnId;
use sigil_sandbox::{Body, Host, KvIntent, KvReply, KvRequest, KvTicket, LogLevel, Returned};

use super::{Origin, Target, dependency};
use crate::capability::{Binding, HostPort, Resource};
use crate::kv;
use crate::outbound::Reach;
use crate::proxy::{self, Entry};
use crate::registry::KvStore;
use crate::slots::Lease;

/// The slot that a call and its dependencies run in. It is held until the last of them is over.
pub(super) struct Tenancy {
    pub lease: Lease,
    pub origin: Arc<Origin>,
}

pub(super) struct CallHost {
    pub tenancy: Arc<Tenancy>,
    pub target: Target,
    kv_turn: OnceLock<KvTurnId>,
}

impl CallHost {
    pub fn begin(tenancy: Arc<Tenancy>, target: Target) -> Arc<Self> {
        let console = &tenancy.origin.console;
        let (now, half_life) = (console.clock.wall(), console.settings.load().prewarm.half_life.0);
        console.catalog.record_use(&target.capability, |usage| {
            usage.last_access = now;
            usage.access_count += 1;
            // A dependency needs no slot of its own, so it is not worth prewarming.
            if target.depth == 0 {
                usage.heat.count_call(now, half_life);
            }
        });
        console.traffic.stir();
        Arc::new(Self { tenancy, target, kv_turn: OnceLock::new() })
    }
}

impl Origin {
    pub(super) async fn send(
        &self,
        request: Request<Body>,
        is_granted: impl FnOnce(&HostPort) -> bool,
    ) -> Result<Response<Body>, String> {
        self.console.outbound.send(request, |host| self.reach(host, is_granted(host))).await
    }

    /// A grant opens a private address, but never our own port.
    pub(super) fn reach(&self, host: &HostPort, is_granted: bool) -> Reach {
        Reach::of(is_granted, Some(host.port) == self.console.port.number())
    }
}

impl Target {
    /// Asks the catalog afresh, so that a revocation also stops a call that is running.
    pub(super) fn is_granted(&self, origin: &Origin, host: &HostPort) -> bool {
        self.version.manifest.hosts.contains(host)
            && self.holds(origin, &Resource::Host(host.clone()))
    }

    pub(super) fn holds(&self, origin: &Origin, resource: &Resource) -> bool {
        let now = origin.console.catalog.get(&self.version.id, origin.console.clock.wall());
        now.is_some_and(|now| !now.ungranted(&self.version, self.exposed).contains(resource))
    }
}

impl CallHost {
    /// A capability runs as its author, so that is who is charged.
    async fn call_model(
        &self,
        pool: &str,
        request: Request<Body>,
    ) -> Result<Response<Body>, String> {
        let (origin, id) = (&self.tenancy.origin, &self.target.version.id);
        if !self.target.holds(origin, &Resource::Model(pool.to_owned())) {
            return Err(format!("{id} lacks the grant MODEL:{pool}."));
        }
        let entry = Entry {
            agent: id.agent(),
            request_id: origin.request_id.clone(),
            pool: Some(pool),
            is_fallback: false,
        };
        let response =
            proxy::serve(origin.console.clone(), entry, request.map(axum::body::Body::new)).await;
        Ok(response.map(crate::body::boxed))
    }
}

#[async_trait]
impl Host for CallHost {
    fn log(&self, level: LogLevel, message: String) {
        self.target.scribe.write(level, message);
    }

    fn finished(&self, cpu_time: Duration) {
        let local = &self.tenancy.origin.console.settings.load().local;
        if cpu_time >= local.slow_call.0 && cpu_time < local.cpu_time.0 {
            let (used, limit) = (cpu_time.as_millis(), local.cpu_time.0.as_millis());
            self.log(
                LogLevel::Warn,
                format!("A slow call: it used {used} ms of CPU time, and the limit is {limit} ms."),
            );
        }
    }

    async fn fetch(&self, request: Request<Body>) -> Result<Response<Body>, String> {
        let is_asked = |pool: &&str| request.uri().host() == Some(&Binding::model_host(pool));
        if let Some(pool) = self.target.version.manifest.pools().find(is_asked) {
            return Box::pin(self.call_model(pool, request)).await;
        }
        let origin = &self.tenancy.origin;
        if self.target.version.manifest.sealed_secrets().next().is_some() {
            return Box::pin(self.target.fetch_sealed(origin, request)).await;
        }
        origin.send(request, |host| self.target.is_granted(origin, host)).await
    }

    fn kv_ticket(&self, request: KvIntent<'_>) -> Option<Arc<dyn KvTicket>> {
        let (agent, turn) =
            (self.target.version.id.agent(), self.kv_turn.get_or_init(kv::new_turn));
        Some(self.tenancy.origin.console.kv.ticket(&agent, *turn, request))
    }

    async fn kv(&self, binding: String, request: KvRequest) -> Result<KvReply, String> {
        let (console, version) = (&self.tenancy.origin.console, &self.target.version);
        if !version.manifest.bindings.contains(&Binding::Kv(binding.clone())) {
            return Err(format!("{} has no such KV binding.", version.id));
        }
        let store = KvStore { agent: &version.id.agent(), name: &binding };
        console.kv.serve(store, request).await
    }

    async fn call_dependency(&self, name: String, input: Bytes) -> Result<Returned, String> {
        dependency::call(self, &name, input).await.map_err(|error| error.error)
    }
}

impl Drop for CallHost {
    fn drop(&mut self) {
        let console = &self.tenancy.origin.console;
        let now = console.clock.wall();
        console.catalog.record_use(&self.target.capability, |usage| usage.last_access = now);
        console.traffic.stir();
    }
}
