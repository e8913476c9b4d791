//! The path of a call to a capability.
//!
//! The steps run from the cheapest refusal to the dearest, and everything that can be the caller's
//! mistake comes before the scheduler, so that a bad call never costs anybody their slot:
//! visibility, grants, input, cache, breaker, slot, and only then the code.

mod batch;
mod deferred;
mod dependency;
mod failure;
mod host;
mod request;
mod response;
mod sealed;
mod shield;
mod telling;

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use http::Request;
use sigil_core::{AgentName, CapabilityId};
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::access::Caller;
use crate::backend::{Answer, Invocation};
use crate::breakers::Permit;
use crate::capability::{Capability, Version};
use crate::console::Console;
use crate::error::{ApiError, ApiResult, ErrorCode};
use crate::journal::Scribe;
use crate::traffic::Tracer;
use crate::wire::CallKind;
pub(crate) use batch::{NDJSON, run_batch};
pub(crate) use deferred::Deferred;
pub(crate) use failure::placed;
use host::{CallHost, Tenancy};
pub(crate) use request::Redirectable;
use request::{Prepared, Sent};
pub(crate) use response::collect;
use shield::Way;
pub(crate) use shield::stand_in_for_route;

/// A call from outside, and whatever it calls in turn.
struct Origin {
    console: Arc<Console>,
    caller: AgentName,
    request_id: Arc<str>,
    trace: Tracer,
    /// Draining waits for this.
    _work: TaskTrackerToken,
}

/// A version that is about to be run.
#[derive(Clone)]
struct Target {
    capability: Arc<Capability>,
    version: Arc<Version>,
    /// The call comes from, or through, an agent other than the author.
    exposed: bool,
    /// How many dependency calls and fallbacks lie between it and the caller.
    depth: usize,
    scribe: Scribe,
}

/// The name in a path under `/run/`, and what follows it, with the escapes that were sent.
pub(crate) fn split_path(path: &str) -> Option<(&str, &str)> {
    let rest = path.strip_prefix("/run/")?;
    Some(rest.split_at(rest.find('/').unwrap_or(rest.len()))).filter(|(name, _)| !name.is_empty())
}

/// Answers `/run/{name}`. `path` is what follows the name, as it was sent.
pub(crate) async fn run(
    console: Arc<Console>,
    caller: Caller,
    name: &str,
    path: &str,
    request_id: Arc<str>,
    request: Request<Body>,
) -> ApiResult<Response> {
    let (kind, asked) = (CallKind::Capability, (request.method(), path));
    let trace = Tracer::begin(&console, kind, Some(&caller.name), &request_id, asked);
    let found = console.begin_work().and_then(|work| {
        let capability = console.visible(&caller, name)?;
        Ok((work, console.serving(&capability)?, capability))
    });
    let (work, version, capability) = match found {
        Ok(found) => found,
        Err(refusal) => {
            trace.edit(|it| it.capability = CapabilityId::resolve(name, &caller.name).ok());
            trace.refuse(&refusal);
            return Err(refusal);
        }
    };
    trace.edit(|it| (it.capability, it.version) = (Some(version.id.clone()), Some(version.number)));
    let request = request.map(|body| Sent::Arriving(trace.request_body(body)));
    let scribe = Scribe::new(console.journal.clone(), version.clone(), Some(request_id.clone()))
        .on(console.stages.active());
    let exposed = !caller.controls(&capability.id);
    let target = Target { capability, version, exposed, depth: 0, scribe };
    let origin = Arc::new(Origin { console, caller: caller.name, request_id, trace, _work: work });

    let admission = async {
        target.authorize(&origin.console)?;
        let deferral = deferred::Deferral::wanted(&origin, &target, request.headers())?;
        let way = origin.approach(&target, path, request, deferral.is_some()).await?;
        Ok((deferral, way))
    };
    let response = match admission.await {
        Ok((deferral, Way::Onward(onward))) => match (deferral, origin.admit(&target)) {
            (Some(deferral), Ok(permit)) => {
                let started = deferral.start(origin.clone(), target, *onward, permit);
                return started.inspect_err(|it| origin.trace.refused(it, it.code.status()));
            }
            (_, permit) => origin.complete(&target, *onward, permit, || {}).await,
        },
        Ok((_, Way::Cached(response))) => response,
        Err(refusal) => origin.conclude(&target, (Err(refusal), None)),
    };
    Ok(origin.finish(response))
}

/// A response or our refusal, and, if the code ran, whether it had to be paged in.
type Attempt = (ApiResult<Response<sigil_sandbox::Body>>, Option<bool>);

impl Origin {
    /// Asks the breaker. The version may have been replaced while the call's body was arriving.
    fn admit(&self, target: &Target) -> ApiResult<Permit> {
        let (console, version) = (&self.console, &target.version);
        let now = console.catalog.get(&version.id, console.clock.wall());
        match now.and_then(|now| Some(now.serving.as_ref()?.number)) == Some(version.number) {
            true => console.breakers.admit(version, &self.caller),
            false => console.breakers.admit_outdated(version, &self.caller),
        }
    }

    /// Takes a slot, tells `seated`, and runs the code.
    async fn call(
        self: &Arc<Self>,
        target: &Target,
        prepared: Prepared,
        mut permit: Permit,
        seated: impl FnOnce(),
    ) -> Attempt {
        let lease = match self.take_slot(target, &permit).await {
            Ok(lease) => lease,
            Err(error) => return (Err(target.fail(&mut permit, &error)), None),
        };
        seated();
        let paged_in = lease.paged_in;
        let tenancy = Arc::new(Tenancy { origin: self.clone(), lease });
        match execute(&tenancy, target, prepared, permit).await {
            Ok(Answer { response, cold }) => (Ok(response), Some(paged_in || cold)),
            Err(error) => (Err(error), Some(paged_in)),
        }
    }
}

impl Target {
    /// Asks the catalog afresh, since grants and `public` can be taken back while a call waits.
    fn authorize(&self, console: &Console) -> ApiResult<()> {
        let id = &self.version.id;
        let is_open = |now: &Arc<Capability>| !self.exposed || self.depth > 0 || now.is_public();
        let now = console.catalog.get(id, console.clock.wall()).filter(is_open);
        let now = now.ok_or_else(|| ApiError::no_such_capability(id))?;
        console.check_secrets(&self.version.manifest)?;
        let Some(missing) = now.ungranted(&self.version, self.exposed).pop() else {
            return self.authorize_as_reader(console);
        };
        let is_pinned = now.serving.as_ref().is_some_and(|it| it.number != self.version.number);
        Err(ErrorCode::GrantMissing.says(if self.exposed && self.depth > 0 && is_pinned {
            format!("Version {} of {id} has lost a grant. Deploy what requires it again, to take the present one.", self.version.number)
        } else if self.exposed {
            format!("{id} lacks a grant that it needs to serve other agents. Ask the owner to approve it.")
        } else {
            format!("{id} lacks the grant {missing}. Ask the owner to approve it with `sigil grant approve {id}`.")
        }))
    }

    /// A deploy waits for this already. But a call can outlast the version that it runs, and that
    /// version's dependencies can then be replaced with no prompt.
    fn authorize_as_reader(&self, console: &Console) -> ApiResult<()> {
        let now = console.clock.wall();
        let is_approved_by = |caller: &&Arc<Version>| {
            caller.manifest.readable_secrets().all(|name| {
                let holder = console.catalog.get(&caller.id, now);
                holder.is_some_and(|holder| holder.may_disclose(name, &self.version))
            })
        };
        match self.scribe.callers().iter().find(|caller| !is_approved_by(caller)) {
            Some(caller) => Err(ErrorCode::GrantMissing.says(format!(
                "{} is not approved to run with the secrets of version {} of its caller. If that \
                 version is pinned, deploy what requires it again.",
                self.version.id, caller.number
            ))),
            None => Ok(()),
        }
    }
}

/// Runs a capability, or a dependency, in the slot that `tenancy` holds.
async fn execute(
    tenancy: &Arc<Tenancy>,
    target: &Target,
    prepared: Prepared,
    mut permit: Permit,
) -> ApiResult<Answer> {
    let console = &tenancy.origin.console;
    target.authorize(console)?;
    let invocation = Invocation {
        slot: &tenancy.lease.id,
        version: &target.version,
        request: prepared.request,
        host: CallHost::begin(tenancy.clone(), target.clone()),
        observer: &tenancy.lease.slots.observer,
        exposed: target.exposed,
        redirect: prepared.redirect,
    };
    let answer = tenancy.lease.slots.backend.invoke(invocation).await;
    // Whatever the code made of a body that was too long or broke off, the fault is the caller's.
    if let Some(fault) = prepared.body_fault.get() {
        return Err(fault.clone());
    }
    match answer {
        Ok(answer) => {
            let response = response::relay(answer.response, target, permit, prepared.body_fault);
            Ok(Answer { response, ..answer })
        }
        Err(error) => {
            let refusal = target.fail(&mut permit, &error);
            Err(Box::pin(target.name_undeclared(console, refusal)).await)
        }
    }
}
