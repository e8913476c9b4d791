//! The path of a call to a capability, or to a tool of an MCP server. It must not know the transport that brought the call, nor how
//! capabilities are deployed.
//!
//! The steps run from the cheapest refusal to the dearest, and everything that can be the caller's
//! mistake comes before the scheduler, so that a bad call never costs anybody their slot:
//! visibility, grants, input, cache, breaker, slot, and only then the code.

mod authorize;
mod breakers;
pub mod call_results;
mod deferred;
mod dependency;
mod failure;
mod fallback;
mod folders;
mod host;
mod request;
mod resolve;
mod response;
mod sealed;
mod source;
mod tool;
mod trace;

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use futures_util::future::BoxFuture;
use http::Request;
use sigil_api::error::ApiResult;
use sigil_backends::backend::{Answer, CallBody, Invocation};
use sigil_backends::backends::Backends;
use sigil_backends::outbound::Outbound;
use sigil_backends::slots::Lease;
use sigil_base::capability::{Capability, Form, Version};
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_layers::CallContext;
use sigil_mcp::Servers;
use sigil_proxy::Proxy;
use sigil_store::capability_log::{CapabilityLogs, LogWriter};
use sigil_store::catalog::Catalog;
use sigil_store::databases::Databases;
use sigil_store::folders::Folders;
use sigil_store::inbox::Inbox;
use sigil_store::kv::Kv;
use sigil_store::registry::Registry;
use sigil_store::secrets::Vault;

pub use breakers::Breakers;
use breakers::Permit;
use deferred::Deferral;
pub use deferred::Deferred;
pub use failure::{FAILURE_PREFIXES, advice_on_limit};
use host::CallHost;
use request::{Prepared, Sent};
pub use request::{Redirectable, Scheduled};
pub use resolve::{describe_chain, missing};
use source::CapabilitySource;

/// All that a call can reach.
pub struct Gateway {
    pub clock: Clock,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub registry: Registry,
    pub vault: Arc<Vault>,
    pub kv: Arc<Kv>,
    pub inbox: Inbox,
    pub databases: Arc<Databases>,
    pub folders: Arc<Folders>,
    pub capability_logs: Arc<CapabilityLogs>,
    pub backends: Arc<Backends>,
    pub breakers: Arc<Breakers>,
    pub proxy: Arc<Proxy>,
    pub servers: Arc<Servers>,
    /// The local port's number, which can change. No capability may fetch from it.
    pub own_port: Box<dyn Fn() -> Option<u16> + Send + Sync>,
    pub outbound: Outbound,
    pub deferred: Deferred,
}

/// A version that is about to be run: for the caller, as a dependency, or as a fallback.
#[derive(Clone)]
struct Call {
    gateway: Arc<Gateway>,
    context: Arc<CallContext>,
    capability: Arc<Capability>,
    version: Arc<Version>,
    /// The call comes from, or through, an agent other than the author.
    exposed: bool,
    /// How many dependency calls and fallbacks lie between it and the caller.
    depth: usize,
    /// The capabilities whose dependency it is, the outermost first.
    callers: Vec<Arc<Version>>,
    log_writer: LogWriter,
}

/// A response or our refusal, and, if the code ran, whether it had to be paged in.
type RunResult = (ApiResult<Response<sigil_sandbox::Body>>, Option<bool>);

/// The name in a path under `/run/`, and what follows it, with the escapes that were sent.
pub fn split_path(path: &str) -> Option<(&str, &str)> {
    let rest = path.strip_prefix("/run/")?;
    Some(rest.split_at(rest.find('/').unwrap_or(rest.len()))).filter(|(name, _)| !name.is_empty())
}

impl Gateway {
    /// Answers a call from outside. `path` is what follows the capability's name, as it was sent.
    ///
    /// Boxed, so that the call's code is compiled and optimised here, and not in each crate that awaits it.
    pub fn run<'a>(
        self: &'a Arc<Self>,
        context: Arc<CallContext>,
        found: (Arc<Capability>, Arc<Version>),
        exposed: bool,
        path: &'a str,
        request: Request<Body>,
    ) -> BoxFuture<'a, ApiResult<Response>> {
        Box::pin(self.answer(context, found, exposed, path, request))
    }

    async fn answer(
        self: &Arc<Self>,
        context: Arc<CallContext>,
        (capability, version): (Arc<Capability>, Arc<Version>),
        exposed: bool,
        path: &str,
        request: Request<Body>,
    ) -> ApiResult<Response> {
        context.trace.edit(|trace| {
            trace.capability = Some(version.id.clone());
            trace.version = Some(version.number);
        });
        let request = request.map(|body| Sent::Arriving(context.trace.request_body(body)));
        let log_writer = self.log_writer(&context, &version).on(self.backends.active());
        let gateway = self.clone();
        let call = Arc::new(Call {
            gateway,
            context,
            capability,
            version,
            exposed,
            depth: 0,
            callers: Vec::new(),
            log_writer,
        });

        let read = async {
            call.authorize()?;
            let deferral = Deferral::wanted(&call, request.headers())?;
            let source = CapabilitySource::read(&call, path, request, deferral.is_some()).await?;
            Ok((deferral, source))
        };
        let answer = match read.await {
            Ok((None, source)) => sigil_layers::stack::serve(source).await,
            Ok((Some(deferral), source)) => return Box::pin(deferral.serve(source)).await,
            Err(refusal) => Err(refusal),
        };
        let response = answer.unwrap_or_else(|refusal| call.conclude((Err(refusal), None)));
        Ok(trace::finish(&call.context, response))
    }

    fn log_writer(&self, context: &CallContext, version: &Arc<Version>) -> LogWriter {
        LogWriter::new(
            self.capability_logs.clone(),
            version.clone(),
            Some(context.request_id.clone()),
        )
    }
}

impl Call {
    /// Asks the breaker. The version may have been replaced while the call's body was arriving.
    fn admit(&self) -> ApiResult<Permit> {
        let Gateway { catalog, clock, breakers, .. } = &*self.gateway;
        let now = catalog.get(&self.version.id, clock.wall());
        match now.and_then(|now| Some(now.serving.as_ref()?.number)) == Some(self.version.number) {
            true => breakers.admit(&self.version, self.context.sender()),
            false => breakers.admit_outdated(&self.version, self.context.sender()),
        }
    }

    /// Takes a slot, tells `on_slot`, and runs the code.
    async fn run(
        self: &Arc<Self>,
        prepared: Prepared,
        mut permit: Permit,
        on_slot: impl FnOnce(),
    ) -> RunResult {
        let slots = self.gateway.backends.slots();
        let resident = (&self.version.id, self.capability.profile());
        let lease = match self.gateway.take_slot(&self.context, slots, resident, &permit).await {
            Ok(lease) => lease,
            Err(error) => return (Err(self.fail(&mut permit, &error)), None),
        };
        on_slot();
        let paged_in = lease.paged_in;
        match self.execute(&Arc::new(lease), prepared, permit).await {
            Ok(Answer { response, cold }) => (Ok(response), Some(paged_in || cold)),
            Err(error) => (Err(error), Some(paged_in)),
        }
    }

    /// Runs the code in the slot that `lease` holds, which for a dependency is its parent's.
    async fn execute(
        self: &Arc<Self>,
        lease: &Arc<Lease>,
        prepared: Prepared,
        mut permit: Permit,
    ) -> ApiResult<Answer> {
        self.authorize()?;
        let lacks_input = self.version.manifest.form == Form::Execute
            && matches!(prepared.request.body(), CallBody::Whole(input) if input == "{}");
        let invocation = Invocation {
            slot: &lease.id,
            version: &self.version,
            request: prepared.request,
            host: CallHost::begin(lease.clone(), self.clone()),
            observer: &lease.slots.observer,
            exposed: self.exposed,
            redirect: prepared.redirect,
        };
        let answer = lease.slots.backend().invoke(invocation).await;
        // Whatever the code made of a body that was too long or broke off, the fault is the caller's.
        if let Some(fault) = prepared.body_fault.get() {
            return Err(fault.clone());
        }
        match answer {
            Ok(answer) => {
                let response = response::relay(answer.response, self, permit, prepared.body_fault);
                Ok(Answer { response, ..answer })
            }
            Err(error) => {
                let refusal = self.fail(&mut permit, &error);
                Err(Box::pin(self.name_undefined(&error, lacks_input, refusal)).await)
            }
        }
    }
}
