//! The cache before a capability, and the fallback behind it.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::Request;
use sigil_core::CapabilityId;
use sigil_sandbox::LogLevel;

use super::request::{self, Prepared, Sent};
use super::{Attempt, Origin, Target, response};
use crate::backend::CallBody;
use crate::body::weigh;
use crate::breakers::Permit;
use crate::cache::{Filling, Found, KeyMaker, Lookup};
use crate::capability::Resource;
use crate::console::Console;
use crate::error::{ApiResult, ErrorCode};
use crate::fallback::{Fallback, plain_answer};
use crate::journal::Scribe;
use crate::proxy::{self, Entry};
use crate::traffic::Tracer;
use crate::wire::{CacheSettings, CallKind, Layer};

/// Of a capability's own 5xx, which is held in case the fallback fails too.
const FAILURE_BYTES: usize = 1 << 20;
/// For the rest of it.
const FAILURE_WAIT: Duration = Duration::from_secs(1);
const LONGEST_CHAIN: usize = 8;

/// What stands round one call.
#[derive(Default)]
pub(super) struct Shield {
    filling: Option<Filling>,
    /// The request as it came, for a fallback.
    spare: Option<Request<Bytes>>,
}

/// A call's way, once it has been read.
pub(super) enum Way {
    Cached(Response),
    Onward(Box<(Prepared, Shield)>),
}

impl Origin {
    /// Reads the request, and looks in the cache.
    pub(super) async fn approach(
        self: &Arc<Self>,
        target: &Target,
        path: &str,
        request: Request<Sent>,
        is_deferred: bool,
    ) -> ApiResult<Way> {
        let (request, spare) = match target.version.manifest.fallback {
            Some(_) => {
                let held = request::hold(self, path, request, is_deferred).await?;
                (held.clone().map(Sent::Held), Some(held))
            }
            None => (request, None),
        };
        let prepared = request::prepare(self, &target.version, path, request, is_deferred).await?;
        let found = match (target.version.manifest.cache, prepared.request.body()) {
            (Some(settings), CallBody::Whole(body)) => {
                Some((settings, body.clone(), head_of(&prepared.request)))
            }
            _ => None,
        };
        let found = match found {
            Some((settings, body, head)) => {
                Some(Box::pin(self.look_up(target, settings, head, body)).await?)
            }
            None => None,
        };
        found.iter().for_each(|found| self.trace.looked_up(found));
        Ok(match found {
            Some(Found::Answer(response, refresh)) => {
                if let Some(filling) = refresh {
                    tokio::spawn(self.behind_the_scenes().refresh(
                        target.clone(),
                        prepared,
                        filling,
                    ));
                }
                Way::Cached(response)
            }
            Some(Found::Nothing(filling)) => {
                Way::Onward(Box::new((prepared, Shield { filling: Some(filling), spare })))
            }
            None => Way::Onward(Box::new((prepared, Shield { filling: None, spare }))),
        })
    }

    /// Runs the call if its breaker gave leave, and gives whatever answers.
    pub(super) async fn complete(
        self: &Arc<Self>,
        target: &Target,
        (prepared, shield): (Prepared, Shield),
        permit: ApiResult<Permit>,
        seated: impl FnOnce(),
    ) -> Response {
        let attempt: Attempt = match permit {
            Ok(permit) => self.call(target, prepared, permit, seated).await,
            Err(refusal) => (Err(refusal), None),
        };
        let mut response = self.conclude(target, attempt);
        if let Some(filling) = shield.filling {
            response = filling.pass(response);
        }
        match shield.spare {
            Some(spare) if response.status().is_server_error() => {
                self.fall_back(target, spare, response).await
            }
            Some(_) => {
                self.console.fallbacks.note_success(target.version.id.as_str());
                response
            }
            None => response,
        }
    }

    async fn look_up(
        &self,
        target: &Target,
        settings: CacheSettings,
        request: Request<()>,
        body: Bytes,
    ) -> ApiResult<Found> {
        let (console, version) = (&self.console, &target.version);
        let mut key = KeyMaker::new(&self.caller, request.method(), request.headers());
        console.fingerprint(version, &mut key);
        key.add(request.uri().to_string());
        let key = weigh(body.len() as u64 / 4, move || {
            key.add(body);
            Ok(key.finish())
        });
        let source = crate::breakers::subject(&version.id, &self.caller).into();
        let (key, breaker) = (key.await?, console.breakers.state(version, &self.caller));
        Ok(console.cache.look_up(Lookup {
            key,
            source,
            settings,
            breaker,
            headers: request.headers(),
        }))
    }

    /// For work that goes on after the caller has its answer, and is no part of its trace.
    fn behind_the_scenes(&self) -> Arc<Self> {
        Arc::new(Self {
            console: self.console.clone(),
            caller: self.caller.clone(),
            request_id: self.request_id.clone(),
            trace: Tracer::silent(&self.console),
            _work: self._work.clone(),
        })
    }

    async fn refresh(self: Arc<Self>, target: Target, prepared: Prepared, filling: Filling) {
        let console = &self.console;
        let Ok(permit) = self.admit(&target) else { return };
        let refresh = async {
            let (result, _) = self.call(&target, prepared, permit, || {}).await;
            filling.absorb(result.map(|response| response.map(Body::new)).into_response()).await;
        };
        // Nobody is there to hang up on a stream that never ends.
        console.clock.within(console.settings.load().local.max_timeout.0, refresh).await;
    }

    /// Boxed, since a fallback may have a fallback.
    fn fall_back<'a>(
        self: &'a Arc<Self>,
        target: &'a Target,
        request: Request<Bytes>,
        failure: Response,
    ) -> BoxFuture<'a, Response> {
        Box::pin(async move {
            let (console, id) = (&self.console, &target.version.id);
            let settings = target.version.manifest.fallback.as_ref();
            let Some(Ok(fallback)) = settings.map(|settings| Fallback::read(settings, &id.agent()))
            else {
                return failure;
            };
            // Reading it to its end, or dropping it, frees its slot, which the fallback may need.
            let (head, body) = failure.into_parts();
            let wait = if matches!(fallback, Fallback::Answer(..)) {
                Duration::ZERO
            } else {
                FAILURE_WAIT
            };
            let body =
                console.clock.within(wait, response::collect(body, FAILURE_BYTES, "is kept")).await;

            let answer = match &fallback {
                Fallback::Answer(status, answer) => Ok(plain_answer(*status, answer)),
                Fallback::Capability(other) => self.stand_in(Some(target), other, request).await,
                Fallback::Pool(pool) => self.ask_pool(target, pool, request).await,
            };
            let answer = answer.inspect_err(|error| {
                target
                    .scribe
                    .write(LogLevel::Warn, format!("Its fallback could not be used: {error}"));
            });
            let labelled =
                console.fallbacks.label(&fallback, answer, id.as_str(), head.status, &self.trace);
            labelled.unwrap_or_else(|| match body {
                Some(Ok(body)) => Response::from_parts(head, body.into()),
                _ => {
                    let sentence = format!(
                        "{id} answered {}, and its fallback failed too. Its log has more.",
                        head.status
                    );
                    ErrorCode::CapabilityError
                        .says(sentence)
                        .in_layer(Layer::Degradation)
                        .into_response()
                }
            })
        })
    }

    /// Calls `id` in the place of `failed`, whose author must be able to reach it. With none, in the
    /// place of a route, which is the owner's.
    async fn stand_in(
        self: &Arc<Self>,
        failed: Option<&Target>,
        id: &CapabilityId,
        request: Request<Bytes>,
    ) -> ApiResult<Response> {
        let console = &self.console;
        let depth = failed.map_or(1, |failed| failed.depth + 1);
        if depth > LONGEST_CHAIN {
            return Err(ErrorCode::DependencyTooDeep
                .says(format!("More than {LONGEST_CHAIN} fallbacks in a row have failed.")));
        }
        let (capability, version) =
            console.fallback_of(failed.map_or(id, |failed| &failed.version.id), id)?;
        let exposed = match failed {
            Some(failed) => failed.exposed || !id.shares_agent_with(&failed.version.id),
            None => !self.caller.is_owner() && !id.belongs_to(&self.caller),
        };
        let scribe =
            Scribe::new(console.journal.clone(), version.clone(), Some(self.request_id.clone()));
        let target = Target { capability, version, exposed, depth, scribe };
        target.authorize(console)?;
        let path = request.uri().path().to_owned();
        let response = match self.approach(&target, &path, request.map(Sent::Held), false).await? {
            Way::Cached(response) => response,
            Way::Onward(onward) => {
                self.complete(&target, *onward, self.admit(&target), || {}).await
            }
        };
        Ok(match self.may_know_of(id) {
            true => response,
            false => response::conceal(response, id, failed.map(|failed| &failed.version.id)),
        })
    }

    fn may_know_of(&self, id: &CapabilityId) -> bool {
        let capability = || self.console.catalog.get(id, self.console.clock.wall());
        self.caller.is_owner()
            || id.belongs_to(&self.caller)
            || capability().is_some_and(|it| it.is_public())
    }

    /// As through a `MODEL:` binding, but the caller pays, since it is the caller's body that goes.
    /// A call with no path of its own is taken for a chat.
    async fn ask_pool(
        &self,
        target: &Target,
        pool: &str,
        mut request: Request<Bytes>,
    ) -> ApiResult<Response> {
        let id = &target.version.id;
        if !target.holds(self, &Resource::Model(pool.to_owned())) {
            return Err(ErrorCode::GrantMissing.says(format!("{id} lacks the grant MODEL:{pool}.")));
        }
        if request.uri().path() == "/" {
            *request.uri_mut() = http::Uri::from_static("/v1/chat/completions");
        }
        let entry = Entry {
            agent: self.caller.clone(),
            request_id: self.request_id.clone(),
            pool: Some(pool),
            is_fallback: true,
        };
        Ok(proxy::serve(self.console.clone(), entry, request.map(Body::from)).await)
    }
}

fn head_of<B>(request: &Request<B>) -> Request<()> {
    let mut head = Request::new(());
    (*head.method_mut(), *head.uri_mut()) = (request.method().clone(), request.uri().clone());
    *head.headers_mut() = request.headers().clone();
    head
}

/// For a model route whose fallback is a capability.
pub(crate) async fn stand_in_for_route(
    console: Arc<Console>,
    entry: Entry<'_>,
    id: &CapabilityId,
    request: Request<Bytes>,
) -> ApiResult<Response> {
    let _work = console.begin_work()?;
    let Entry { agent: caller, request_id, .. } = entry;
    let asked = (request.method(), request.uri().path());
    let trace = Tracer::begin(&console, CallKind::Capability, Some(&caller), &request_id, asked);
    let origin = Arc::new(Origin { console, caller, request_id, trace, _work });
    let is_hidden = !origin.may_know_of(id);
    origin
        .trace
        .edit(|it| (it.capability, it.is_hidden_from_caller) = (Some(id.clone()), is_hidden));
    let answer = origin.stand_in(None, id, request).await;
    answer
        .map(|response| origin.finish(response))
        .inspect_err(|error| origin.trace.refused(error, error.code.status()))
}
