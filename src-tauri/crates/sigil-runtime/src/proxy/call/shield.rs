//! The cache before a route's pool, the fallback behind it, and the guard on whatever answers.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use http::{Request, StatusCode};
use serde_json::Value;
use sigil_core::{AgentName, BreakerState};

use super::miss::Refusal;
use super::report::Report;
use super::{Call, Entry, guard};
use crate::body::weigh;
use crate::cache::{Filling, Found, KeyMaker, Lookup};
use crate::config::RouteConfig;
use crate::error::ApiResult;
use crate::fallback::{Fallback, plain_answer};
use crate::gateway::stand_in_for_route;
use crate::proxy::protocol::{Endpoint, canned};
use crate::wire::CacheSettings;

impl Call {
    pub(super) async fn run_shielded(self) -> Result<Response, Refusal> {
        let table = self.table.clone();
        let route = self.route.and_then(|place| table.config.routes.get(place));
        match route.filter(|route| {
            route.cache.is_some() || route.fallback.is_some() || route.guard.is_some()
        }) {
            Some(route) => Box::pin(self.shielded_by(route)).await,
            None => self.run().await,
        }
    }

    async fn shielded_by(self, route: &RouteConfig) -> Result<Response, Refusal> {
        let console = self.report.console.clone();
        // On a server's own paths, a call that changes something must reach it every time.
        let is_repeatable =
            self.endpoint != Endpoint::Other || self.is_inference() || self.method.is_safe();
        let filling = match route.cache.filter(|_| is_repeatable) {
            None => None,
            Some(settings) => match self.look_up(settings).await? {
                Found::Nothing(filling) => Some(filling),
                Found::Answer(response, refresh) => {
                    if let Some(filling) = refresh {
                        tokio::spawn(self.refresh(route.clone(), filling));
                    }
                    return Ok(response);
                }
            },
        };
        if route.guard.as_ref().is_some_and(|guard| guard.toxicity) && self.generates_text() {
            console.toxicity.check()?;
        }
        filling.iter().for_each(|filling| self.report.tell_of_breaks(&filling.spoiled));

        let (source, mut result) = (self.source(), self.run().await);
        let status = result.as_ref().map_or_else(|refusal| refusal.status, Response::status);
        let has_failed = result
            .as_ref()
            .map_or_else(|refusal| refusal.is_the_pools, |_| status.is_server_error());
        match route.fallback.as_ref().and_then(|it| Fallback::read(it, &AgentName::owner()).ok()) {
            Some(fallback) if has_failed => {
                let (answer, trace) = (self.fall_back(&fallback).await, &self.report.trace);
                let answer = console.fallbacks.label(&fallback, answer, &source, status, trace);
                if let Some(answer) = answer {
                    match &result {
                        Err(refusal) => trace.met(&refusal.error),
                        Ok(_) if matches!(fallback, Fallback::Pool(_)) => {}
                        // The upstream whose error this was is no longer the one that answers.
                        Ok(_) => trace.edit(|it| it.upstream = None),
                    }
                    result = Ok(answer);
                }
            }
            Some(_) if status.is_success() => console.fallbacks.note_success(&source),
            _ => {}
        }
        let result = match result {
            Ok(response) => guard::watch(&self, route, response).await,
            refusal => refusal,
        };
        match (filling, result) {
            (Some(filling), Ok(response)) if !has_failed => Ok(filling.pass(response)),
            (filling, result) => {
                // The pool's own status may be a 200 whose answer the guard has refused.
                let refused = result.as_ref().err().map(|refusal| refusal.status);
                let status = refused.filter(|_| !has_failed).unwrap_or(status);
                filling.into_iter().for_each(|filling| drop(filling.pass(status.into_response())));
                result
            }
        }
    }

    /// As the owner reads it.
    pub(super) fn source(&self) -> String {
        format!("pool {}", self.pool.name)
    }

    async fn look_up(&self, settings: CacheSettings) -> ApiResult<Found> {
        let console = &self.report.console;
        let mut key = KeyMaker::new(&self.report.agent, &self.method, &self.headers);
        key.add(self.table.fingerprint(self.route, &self.pool))
            .add(&self.path)
            .add(self.query.as_deref().unwrap_or_default());
        let body = self.body.clone();
        let key = weigh(body.len() as u64 / 4, move || {
            key.add(body);
            Ok(key.finish())
        });
        let allowed = self.pool.recipients(self.prompt()).allowed;
        let states = allowed.iter().map(|(upstream, _)| upstream).filter(|it| self.is_in(it));
        let states: Vec<_> = states.map(|upstream| upstream.standing.breaker_state()).collect();
        let breaker = [BreakerState::Closed, BreakerState::HalfOpen]
            .into_iter()
            .find(|best| states.contains(best));
        let (source, breaker) = (self.source().into(), breaker.unwrap_or(BreakerState::Open));
        let lookup = Lookup { key: key.await?, source, settings, breaker, headers: &self.headers };
        let found = console.cache.look_up(lookup);
        self.report.trace.looked_up(&found);
        Ok(found)
    }

    /// A call of its own, charged to the same agent.
    async fn refresh(self, route: RouteConfig, filling: Filling) {
        let Report { console, agent, request_id, .. } = &*self.report;
        let id = format!("{request_id}.refresh").into();
        let asked = (&self.method, self.path.as_str());
        let Ok(report) = Report::begin(console.clone(), agent.clone(), id, asked) else { return };
        report.asks_for(self.peek.model.as_deref());
        report.goes_to(&self.pool.name);
        report.tell_of_breaks(&filling.spoiled);
        let call = Self { report, ..self };
        let result = match call.run().await {
            Ok(response) => guard::watch(&call, &route, response).await,
            refusal => refusal,
        };
        let response = call.report.trace.answered(result.unwrap_or_else(|refusal| {
            call.report.trace.met(&refusal.error);
            refusal.status.into_response()
        }));
        drop(call);
        filling.absorb(response).await;
    }

    async fn fall_back(&self, fallback: &Fallback<'_>) -> ApiResult<Response> {
        match fallback {
            Fallback::Answer(status, answer) => Ok(self.fixed_answer(*status, answer)),
            Fallback::Pool(name) => {
                let pool = super::bound_pool(&self.table, name, Endpoint::Chat)?;
                if self.embeds() && !self.pool.embeds_like(&pool, self.peek.model.as_deref()) {
                    return Ok(StatusCode::BAD_GATEWAY.into_response());
                }
                let call = Self { pool, is_fallback: true, ..self.clone() };
                call.run().await.map_err(|refusal| refusal.error)
            }
            Fallback::Capability(id) => {
                let mut request = Request::new(self.body.clone());
                (*request.method_mut(), *request.headers_mut()) =
                    (self.method.clone(), self.headers.clone());
                request.headers_mut().remove(http::header::VIA);
                *request.uri_mut() = self.path.parse().unwrap_or_default();
                let Report { console, agent, request_id, .. } = &*self.report;
                let entry = Entry {
                    agent: agent.clone(),
                    request_id: request_id.clone(),
                    pool: None,
                    is_fallback: false,
                };
                stand_in_for_route(Arc::clone(console), entry, id, request).await
            }
        }
    }

    fn fixed_answer(&self, status: StatusCode, answer: &Value) -> Response {
        let (model, id) = (self.peek.model.as_deref().unwrap_or_default(), &self.report.request_id);
        let seconds = self.report.console.clock.wall().0 / 1000;
        let words = answer.as_str().filter(|_| status.is_success());
        let spoken = words
            .and_then(|words| canned(words, self.endpoint, self.streams(), model, id, seconds));
        spoken
            .map_or_else(|| plain_answer(status, answer), |spoken| (status, spoken).into_response())
    }
}
