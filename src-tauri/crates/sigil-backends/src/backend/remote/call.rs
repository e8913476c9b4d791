//! One call to a copy on Cloudflare.
//!
//! It is sent again only while the answer shows that the code did not run, and never runs on another
//! build than the one that it was signed for.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CACHE_CONTROL, LOCATION};
use http::request::Parts;
use http::{HeaderValue, Method, Response};
use http_body::Body as _;
use http_body_util::BodyExt;
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::wire::BackendKind;
use sigil_base::body::whole_body;
use sigil_base::capability::Version;
use sigil_base::headers::REQUEST_ID_HEADER;
use sigil_sandbox::{Body, Failure, Host};
use sigil_store::capability_log::LogWriter;

use super::retries::Retries;
use super::{Placement, Remote, RemoteCopy, dynamic};
use crate::backend::{Answer, CallBody, Invocation, InvokeError, Redirect};
use crate::cloudflare::{CloudError, EdgeRequest, ForwardedCall, Listener, Reply, read_answer};

/// A body of up to this length is read first, so that it can be sent again.
const REPEATABLE_BODY: u64 = 1 << 20;
/// Nobody tells us of a link that leads nowhere, so a Worker is probed if it has not been for so long.
const LINKS_UNPROBED: Duration = Duration::from_secs(30);

impl<P: Placement> Remote<P> {
    pub(super) async fn call(&self, call: Invocation<'_>) -> Result<Answer, InvokeError> {
        let Invocation { version, request, host, exposed, redirect, .. } = call;
        let (cloud, (head, body)) = (&self.services.cloud, request.into_parts());
        let config = cloud.settings.load_full();
        let redirect = redirect.zip(P::link_lifetime(&config));
        let timeout = version.manifest.timeout(&config);
        let mut body = match redirect {
            Some(_) => None,
            None => Some(make_repeatable(body, timeout).await?),
        };
        let mut retries = Retries::new(cloud);
        let mut cold = false;
        let mut is_ready = false;
        let mut is_unloaded = false;
        loop {
            let (copy, uploaded) = self.copy_for(version, exposed).await?;
            cold |= uploaded;
            if let Some((redirect, lifetime)) = &redirect
                && (is_ready || self.answered_recently(&copy))
            {
                let response = self.forward(&copy, &head, redirect, *lifetime, host).await?;
                return Ok(Answer { response, cold });
            }
            let is_streamed = matches!(body, Some(CallBody::Streamed(_)));
            let this_body = match &body {
                // A new script may answer 522, after which a call cannot be sent again. A probe can.
                _ if !is_ready && self.is_unproven(&copy) => None,
                Some(CallBody::Whole(bytes)) => Some(CallBody::Whole(bytes.clone())),
                // A stream has one chance. Only `dynamic` needs no probe, as its code goes with it.
                _ if is_ready || P::KIND == BackendKind::Dynamic => body.take(),
                _ => None,
            };
            let package = self.package(&copy, is_unloaded || is_streamed).await?;
            let is_call = this_body.is_some();
            let is_last_chance = is_call && body.is_none();
            let edge_request = this_body.map_or(EdgeRequest::Probe(None), |body| {
                EdgeRequest::Call(ForwardedCall { head: &head, body, package })
            });
            let listener = self.listener(&copy, &head, host.clone());
            let attempt = async {
                match cloud.send(&copy.placed.address, edge_request).await {
                    Ok(Reply::Ran(frames)) => {
                        read_answer(frames, listener, timeout, head.method == Method::HEAD)
                            .await
                            .map(Ok)
                    }
                    Ok(other) => Ok(Err(other)),
                    Err(InvokeError::Stopped(error)) => Err(InvokeError::Stopped(ApiError {
                        error: listener.mask(error.error),
                        ..error
                    })),
                    Err(other) => Err(other),
                }
            };
            match tokio::time::timeout(timeout, attempt).await.unwrap_or_else(|_| {
                cloud.suspect();
                Err(overdue(version, timeout))
            })? {
                Ok(response) => return Ok(Answer { response, cold }),
                Err(Reply::Ready) if !is_ready => {
                    *copy.answered_at.lock() = Some(cloud.clock.wall());
                    copy.has_answered.store(true, Ordering::Relaxed);
                    is_ready = true;
                }
                Err(Reply::Unloaded) if !is_unloaded && !is_last_chance => is_unloaded = true,
                Err(Reply::Unreached) if is_call => {
                    return Err(copy.placed.address.unreached().into());
                }
                Err(_) if is_last_chance => return Err(copy.placed.address.silence().into()),
                Err(miss) => {
                    let is_unreached = matches!(miss, Reply::Unreached);
                    cold |= self.wait_to_retry(&mut retries, &copy, is_unreached).await?;
                }
            }
        }
    }

    /// Whether its own script has just been uploaded, and has not answered yet.
    fn is_unproven(&self, copy: &RemoteCopy) -> bool {
        P::ROLE.is_some()
            && !copy.has_answered.load(Ordering::Relaxed)
            && copy.placed.scripts.iter().any(|script| self.services.cloud.is_settling(script))
    }

    fn answered_recently(&self, copy: &RemoteCopy) -> bool {
        let cloud = &self.services.cloud;
        let answered_at = *copy.answered_at.lock();
        answered_at.is_some_and(|at| cloud.clock.wall().since(at) < LINKS_UNPROBED)
            && copy.is_held(cloud)
    }

    /// Only the newest version is on Cloudflare. It takes a call that was prepared for an earlier one
    /// if both read their input alike.
    async fn copy_for(
        &self,
        version: &Version,
        exposed: bool,
    ) -> Result<(Arc<RemoteCopy>, bool), CloudError> {
        let cloud = &self.services.cloud;
        let current = self.state.callable_copy(cloud, &cloud.spec(&version.id, P::KIND)?);
        let (copy, uploaded) = match current {
            Some(copy) => (copy, false),
            None => self.copy(&version.id).await?,
        };
        let theirs = &copy.spec.root;
        let ours = &version.manifest;
        if theirs.serial != version.serial
            && (theirs.manifest.form, &theirs.manifest.schema) != (ours.form, &ours.schema)
        {
            let sentence =
                format!("{} was deployed again before this call began. Try again.", version.id);
            return Err(CloudError::passing(sentence, Duration::ZERO));
        }
        if exposed {
            cloud.require_shared(&copy.spec)?;
        }
        Ok((copy, uploaded))
    }

    pub(super) async fn package(
        &self,
        copy: &RemoteCopy,
        is_needed: bool,
    ) -> Result<Option<Bytes>, CloudError> {
        if copy.placed.package.is_some() || !is_needed || P::KIND != BackendKind::Dynamic {
            return Ok(copy.placed.package.clone());
        }
        let program = self.services.cloud.session().await?.bundle(&copy.spec).await?;
        Ok(Some(dynamic::package(&program)?.bytes.into()))
    }

    fn listener(&self, copy: &RemoteCopy, head: &Parts, host: Arc<dyn Host>) -> Listener {
        let request_id = head.headers.get(REQUEST_ID_HEADER).and_then(|id| id.to_str().ok());
        let root = LogWriter::new(
            self.services.capability_logs.clone(),
            copy.spec.root.clone(),
            request_id.map(Arc::from),
        );
        // They share one isolate, so each has to mask the secrets of all.
        let all =
            copy.spec.dependencies.iter().fold(root, |all, it| all.for_dependency(it.clone()));
        let log_writers =
            copy.spec.versions().map(|version| all.for_dependency(version.clone())).collect();
        Listener { cloud: self.services.cloud.clone(), log_writers, _host: host }
    }

    async fn forward(
        &self,
        copy: &RemoteCopy,
        head: &Parts,
        redirect: &Redirect,
        lifetime: Duration,
        host: Arc<dyn Host>,
    ) -> Result<Response<Body>, ApiError> {
        let cloud = &self.services.cloud;
        let link =
            cloud.link_to(&copy.placed.address, head, &redirect.credentials, lifetime).await?;
        let link = HeaderValue::try_from(link).map_err(|_| {
            ErrorCode::InvalidRequest.says("The URL cannot be passed on. Encode it.")
        })?;
        let mut response = Response::new(whole_body(Bytes::new()));
        *response.status_mut() = redirect.status;
        response.headers_mut().insert(LOCATION, link);
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));

        let clock = cloud.clock.clone();
        let draining = self.services.draining.clone();
        let expiry = clock.now() + lifetime;
        tokio::spawn(async move {
            // The host holds the slot, so that the Worker is there for as long as the link is good.
            let _host = host;
            draining.run_until_cancelled(clock.sleep_until(expiry)).await;
        });
        Ok(response)
    }
}

async fn make_repeatable(body: CallBody, timeout: Duration) -> Result<CallBody, InvokeError> {
    match body {
        CallBody::Streamed(body)
            if body.size_hint().exact().is_some_and(|it| it <= REPEATABLE_BODY) =>
        {
            match tokio::time::timeout(timeout, body.collect()).await {
                Ok(Ok(whole)) => Ok(CallBody::Whole(whole.to_bytes())),
                // The gateway has the cause, and tells the caller.
                Ok(Err(_)) => Err(InvokeError::Failed(Failure::Interrupted)),
                Err(_) => Err(ErrorCode::BodyTimeout
                    .says("The request's body stopped arriving. Send it again.")
                    .into()),
            }
        }
        other => Ok(other),
    }
}

/// From here, slow code and a slow network look alike.
fn overdue(version: &Version, timeout: Duration) -> InvokeError {
    let sentence = format!(
        "{} gave no answer from Cloudflare for {timeout:?}. Try again if that is safe; if it needs \
         longer, it has to be deployed with a `timeout`.",
        version.id
    );
    InvokeError::Stopped(ErrorCode::Timeout.says(sentence).retry_in(Duration::from_secs(1)))
}
