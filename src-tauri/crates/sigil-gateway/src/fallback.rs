//! Calls that are made in the place of one that has failed: a capability's, or a model route's.

use std::sync::Arc;

use async_trait::async_trait;
use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::Request;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::CallKind;
use sigil_base::capability::Resource;
use sigil_base::fallback::Fallback;
use sigil_core::{AgentName, CapabilityId};
use sigil_layers::fallback::plain_answer;
use sigil_layers::{CallContext, stack};
use sigil_proxy::{Dispatch, Entry};

use super::request::Sent;
use super::source::CapabilitySource;
use super::{Call, Gateway, response, trace};

const LONGEST_CHAIN: usize = 8;

impl Call {
    /// Boxed, since a fallback may have a fallback.
    pub(super) fn call_fallback<'a>(
        &'a self,
        to: &'a Fallback,
        request: Request<Bytes>,
    ) -> BoxFuture<'a, ApiResult<Response>> {
        Box::pin(async move {
            match to {
                Fallback::Answer(status, answer) => Ok(plain_answer(*status, answer)),
                Fallback::Capability(id) => {
                    self.gateway.call_instead(&self.context, Some(self), id, request).await
                }
                Fallback::Pool(pool) => self.call_pool_instead(pool, request).await,
            }
        })
    }

    /// As through a `MODEL:` binding, but the caller pays, since it is the caller's body that goes.
    /// A call with no path of its own is taken for a chat.
    async fn call_pool_instead(
        &self,
        pool: &str,
        mut request: Request<Bytes>,
    ) -> ApiResult<Response> {
        let id = &self.version.id;
        if !self.holds(&Resource::Model(pool.to_owned())) {
            return Err(ErrorCode::GrantMissing.says(format!("{id} lacks the grant MODEL:{pool}.")));
        }
        if request.uri().path() == "/" {
            *request.uri_mut() = http::Uri::from_static("/v1/chat/completions");
        }
        let entry = Entry {
            caller: self.context.caller.clone(),
            on_behalf_of: None,
            request_id: self.context.request_id.clone(),
            dispatch: self.gateway.clone(),
            pool: Some(pool),
            is_fallback: true,
        };
        Ok(self.gateway.proxy.serve(entry, request.map(Body::from)).await)
    }
}

impl Gateway {
    /// Calls `id` in the place of `failed`, whose author must be able to reach it. With none, in the
    /// place of a route, which is the owner's.
    async fn call_instead(
        self: &Arc<Self>,
        context: &Arc<CallContext>,
        failed: Option<&Call>,
        id: &CapabilityId,
        request: Request<Bytes>,
    ) -> ApiResult<Response> {
        let depth = failed.map_or(1, |failed| failed.depth + 1);
        if depth > LONGEST_CHAIN {
            return Err(ErrorCode::DependencyTooDeep
                .says(format!("More than {LONGEST_CHAIN} fallbacks in a row have failed.")));
        }
        let failed_id = failed.map(|failed| &failed.version.id);
        let (capability, version) = self.fallback_of(failed_id.unwrap_or(id), id)?;
        let exposed = match failed {
            Some(failed) => failed.exposed || !id.shares_agent_with(&failed.version.id),
            None => !context.caller.is_owner() && !id.belongs_to(&context.caller),
        };
        let call = Arc::new(Call {
            gateway: self.clone(),
            context: context.clone(),
            log_writer: self.log_writer(context, &version),
            capability,
            version,
            exposed,
            depth,
            callers: Vec::new(),
        });
        call.authorize()?;
        let path = request.uri().path().to_owned();
        let source = CapabilitySource::read(&call, &path, request.map(Sent::Held), false).await?;
        let response = stack::serve(source).await?;
        Ok(match self.is_known_to(&context.caller, id) {
            true => response,
            false => response::hide_fallback_name(response, id, failed_id),
        })
    }

    fn is_known_to(&self, caller: &AgentName, id: &CapabilityId) -> bool {
        let is_public = || self.catalog.get(id, self.clock.wall()).is_some_and(|it| it.is_public());
        caller.is_owner() || id.belongs_to(caller) || is_public()
    }
}

#[async_trait]
impl Dispatch for Gateway {
    async fn call_capability(
        self: Arc<Self>,
        failed: &CallContext,
        id: &CapabilityId,
        request: Request<Bytes>,
    ) -> ApiResult<Response> {
        // Before there is a trace, since the route's own already tells of the refusal.
        failed.layers.work.check_open()?;
        let context = CallContext::new(
            &failed.layers,
            CallKind::Capability,
            failed.caller.clone(),
            failed.request_id.clone(),
            (request.method(), request.uri().path()),
        );
        let is_hidden = !self.is_known_to(&context.caller, id);
        context.trace.edit(|trace| {
            trace.capability = Some(id.clone());
            trace.is_hidden_from_caller = is_hidden;
        });
        let answer = self.call_instead(&context, None, id, request).await;
        let response = answer.inspect_err(|error| context.trace.refused(error))?;
        Ok(trace::finish(&context, response))
    }
}
