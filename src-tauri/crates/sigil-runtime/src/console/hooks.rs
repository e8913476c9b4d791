//! Hooks: URLs that each call one capability, for senders that have no token.

use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::Request;
use http::header::{self, HeaderMap, HeaderValue};
use sigil_api::error::{ApiError, ApiResult, ERROR_HEADER, ErrorCode};
use sigil_api::wire::{self, CallKind, Event, HookRequest, Removed, Trigger};
use sigil_base::access::{Caller, TOKEN_PREFIX, hash};
use sigil_base::capability::{Capability, Hook};
use sigil_layers::CallContext;

use super::Console;

/// It begins as a token does, so that it is masked wherever one is.
pub(crate) const HOOK_KEY_PREFIX: &str = "sgl_hook_";
/// Its pages come from the console's own origin, whose storage holds the owner's sign-in.
const PAGE_POLICY: &str = "sandbox allow-scripts allow-forms";

impl Console {
    pub fn hooks(&self) -> Vec<wire::Hook> {
        let mut hooks: Vec<_> =
            self.catalog.hooked(self.clock.wall()).iter().filter_map(|it| view(it)).collect();
        hooks.sort_by(|a, b| a.capability.cmp(&b.capability));
        hooks
    }

    pub async fn add_hook(&self, request: &HookRequest) -> ApiResult<wire::Hook> {
        let _changing = self.changes.lock().await;
        let capability = self.visible(&Caller::owner(), &request.capability)?;
        let id = &capability.id;
        if capability.hook.is_some() && !request.rotate {
            return Err(ErrorCode::AlreadyExists
                .says(format!("{id} has a hook already, whose URL was shown once."))
                .advising(format!("`sigil hook {id} --rotate` replaces it."), None));
        }
        let key = format!("{HOOK_KEY_PREFIX}{}", hex::encode(rand::random::<[u8; 24]>()));
        let created_at = self.clock.wall();
        self.store_hook(&capability, Some(Hook { key_hash: hash(&key), created_at })).await?;
        let path = format!("/hook/{key}");
        let url = self.port.status().url.map(|base| base + &path);
        Ok(wire::Hook {
            capability: id.to_string(),
            created_at: created_at.0,
            path: Some(path),
            url,
        })
    }

    pub async fn revoke_hook(&self, name: &str) -> ApiResult<Removed> {
        let _changing = self.changes.lock().await;
        let capability = self.visible(&Caller::owner(), name)?;
        if capability.hook.is_none() {
            let sentence = format!("{} has no hook. Nothing was changed.", capability.id);
            return Err(ErrorCode::NotFound.says(sentence));
        }
        self.store_hook(&capability, None).await?;
        Ok(Removed { removed: capability.id.to_string() })
    }

    /// Answers `/hook/{key}`, as the capability's author. `path` is what follows the key.
    pub async fn call_hook(
        &self,
        (key, path): (&str, &str),
        request_id: Arc<str>,
        mut request: Request<Body>,
    ) -> Response {
        let asked = (request.method(), path);
        let Some(capability) = self.catalog.by_hook(&hash(key), self.clock.wall()) else {
            // It is not traced, or any web page could push the real refusals out of the history.
            let sentence = "There is no such hook. It may have been revoked or replaced.";
            return ErrorCode::NotFound.says(sentence).into_response();
        };
        let id = capability.id.clone();
        let context =
            CallContext::new(&self.layers, CallKind::Capability, id.agent(), request_id, asked);
        context.set_trigger(Trigger::Hook);
        context.trace.edit(|it| it.capability = Some(id.clone()));
        drop_our_keys(request.headers_mut());
        // It has no token to fetch a deferred result with.
        request.headers_mut().remove("prefer");
        let answer = async {
            let version =
                context.admit().and(self.author_of(&id)).and_then(|_| self.serving(&capability));
            let version = version.inspect_err(|refusal| context.trace.refused(refusal))?;
            self.gateway.run(context, (capability, version), false, path, request).await
        };
        let mut response = for_a_stranger(answer.await.into_response()).await;

        let headers = response.headers_mut();
        let location = headers.get(header::LOCATION).and_then(|it| it.to_str().ok());
        let inner = location.and_then(|it| it.strip_prefix(&format!("/run/{id}/")));
        if let Some(Ok(location)) = inner.map(|inner| format!("/hook/{key}/{inner}").try_into()) {
            headers.insert(header::LOCATION, location);
        }
        headers.append(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(PAGE_POLICY));
        headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
        for name in ["service-worker-allowed", "clear-site-data"] {
            headers.remove(name);
        }
        response
    }

    async fn store_hook(&self, earlier: &Capability, hook: Option<Hook>) -> ApiResult<()> {
        let capability = Capability { hook: hook.map(Box::new), ..earlier.clone() };
        self.registry.save_capabilities(std::slice::from_ref(&capability), None).await?;
        tracing::info!(capability = %capability.id, has_hook = capability.hook.is_some(), "hook changed");
        self.catalog.put(capability);
        self.events.publish(Event::Hooks);
        Ok(())
    }
}

pub(super) fn view(capability: &Capability) -> Option<wire::Hook> {
    let created_at = capability.hook.as_ref()?.created_at.0;
    Some(wire::Hook { capability: capability.id.to_string(), created_at, path: None, url: None })
}

/// A tunnel may repeat the URL in a header, and the owner may try it with their token.
fn drop_our_keys(headers: &mut HeaderMap) {
    let is_ours =
        |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).contains(TOKEN_PREFIX);
    let names: Vec<_> =
        headers.iter().filter(|(_, it)| is_ours(it)).map(|(name, _)| name.clone()).collect();
    for name in names {
        headers.remove(name);
    }
}

/// Our errors quote exceptions, grants, folders and schemas. The sender learns only the kind of fault.
async fn for_a_stranger(response: Response) -> Response {
    if !response.headers().contains_key(ERROR_HEADER) {
        return response;
    }
    let bytes = axum::body::to_bytes(response.into_body(), 1 << 20).await.unwrap_or_default();
    let ours = serde_json::from_slice::<ApiError>(&bytes).ok();
    let (code, retry_after) =
        ours.map_or((ErrorCode::Internal, None), |it| (it.code, it.retry_after));
    let error = code.says("The hook could not answer. Its owner can see why under Traffic.");
    ApiError { retry_after, ..error }.into_response()
}
