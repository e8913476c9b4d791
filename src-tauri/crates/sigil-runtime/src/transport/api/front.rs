//! Where every request comes in, from the ports and from the window.
//!
//! Calls to capabilities and models are nearly all of the traffic, and their paths need no router, so
//! they go straight to their handlers. That spares each the boxed layers and the extensions.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use futures_util::future::BoxFuture;
use http::Method;
use http::header::{CONTENT_LENGTH, HeaderName, HeaderValue};
use http_body::Body as _;
use sigil_base::headers::REQUEST_ID_HEADER;
use sigil_base::instance::PROOF_HEADER;
use sigil_listen::server::{Connection, Handler};
use tower::ServiceExt;

use super::auth::{self, Channel, RequestId};
use super::{calls, hooks, models};
use crate::console::Console;

const REQUEST_ID: HeaderName = HeaderName::from_static(REQUEST_ID_HEADER);

#[derive(Clone)]
pub(crate) struct Front {
    console: Arc<Console>,
    router: Router,
}

impl Front {
    pub fn new(console: Arc<Console>) -> Self {
        Self { router: super::router(console.clone()), console }
    }

    pub async fn serve(&self, channel: &Channel, mut request: Request) -> Response {
        let console = &self.console;
        let id = auth::request_id(request.headers());
        let header = HeaderValue::from_str(&id);
        let is_head = request.method() == Method::HEAD;
        let proof = auth::proof_for_refusal(console, channel, request.headers());
        let hook = hooks::split_path(console, request.uri().path());
        let hook = hook.map(|(key, rest)| (key.to_owned(), rest.to_owned()));
        let verdict = auth::admit(console, channel, &mut request, hook.is_some());
        let path = request.uri().path();
        let is_capability = sigil_gateway::split_path(path).is_some();
        // The root leads to the console, whatever the routes say.
        let is_model =
            !is_capability && hook.is_none() && path != "/" && console.proxy.claims(path);
        let mut response = match (verdict, hook) {
            (Err(refusal), _) if is_model => {
                console.proxy.refuse(&refusal, path, request.headers())
            }
            (Err(refusal), _) => refusal.into_response(),
            (Ok(()), _) if is_capability => calls::run(console, channel, id, request).await,
            (Ok(()), Some((key, rest))) => {
                Box::pin(console.call_hook((&key, &rest), id, request)).await
            }
            (Ok(()), None) if is_model => models::serve(console, channel, id, request).await,
            (Ok(()), None) => {
                request.extensions_mut().insert(channel.clone());
                request.extensions_mut().insert(RequestId(id));
                let Ok(response) = self.router.clone().oneshot(request).await;
                response
            }
        };
        if is_head
            && let Some(length) = std::mem::take::<Body>(response.body_mut()).size_hint().exact()
        {
            response.headers_mut().entry(CONTENT_LENGTH).or_insert(length.into());
        }
        if let Ok(header) = header {
            response.headers_mut().insert(REQUEST_ID, header);
        }
        if let Some(proof) = proof {
            response.headers_mut().insert(PROOF_HEADER, proof);
        }
        response
    }
}

impl Handler for Front {
    fn handle<'a>(
        &'a self,
        connection: &'a Connection,
        request: Request,
    ) -> BoxFuture<'a, Response> {
        Box::pin(async move { self.serve(&Channel::Port(connection.clone()), request).await })
    }
}
