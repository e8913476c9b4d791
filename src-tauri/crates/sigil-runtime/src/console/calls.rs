//! The two ways in for calls, whichever transport has brought them.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use http::Request;
use percent_encoding::percent_decode_str;
use sigil_api::error::ApiResult;
use sigil_api::wire::CallKind;
use sigil_base::access::Caller;
use sigil_core::CapabilityId;
use sigil_layers::CallContext;
use sigil_proxy::Entry;

use super::Console;

impl Console {
    /// Answers `/run/{name}`, for a capability or a tool. `path` is what follows the name, as it was sent.
    pub async fn call_capability(
        &self,
        caller: Caller,
        name: &str,
        path: &str,
        request_id: Arc<str>,
        request: Request<Body>,
    ) -> ApiResult<Response> {
        let asked = (request.method(), path);
        let context = CallContext::new(
            &self.layers,
            CallKind::Capability,
            caller.name.clone(),
            request_id,
            asked,
        );
        if name.contains('.') {
            let name = percent_decode_str(name).decode_utf8_lossy();
            if let Some(tool) = self.tool_named(&caller, &name).filter(|_| matches!(path, "" | "/"))
            {
                context.admit()?;
                return Ok(self.gateway.run_tool(context, tool, request).await);
            }
        }
        let found = context.admit().and_then(|()| {
            let capability = self.visible(&caller, name)?;
            let version = self.serving(&capability)?;
            Ok((capability, version))
        });
        let found = found.inspect_err(|refusal| {
            context.trace.edit(|it| it.capability = CapabilityId::resolve(name, &caller.name).ok());
            context.trace.refused(refusal);
        })?;
        let exposed = !caller.controls(&found.0.id);
        self.gateway.run(context, found, exposed, path, request).await
    }

    /// Answers a path that the proxy claims.
    pub async fn call_model(
        &self,
        caller: Caller,
        request_id: Arc<str>,
        request: Request<Body>,
    ) -> Response {
        let dispatch = self.gateway.clone();
        let entry = Entry {
            caller: caller.name,
            on_behalf_of: None,
            request_id,
            dispatch,
            pool: None,
            is_fallback: false,
        };
        self.proxy.serve(entry, request).await
    }
}
