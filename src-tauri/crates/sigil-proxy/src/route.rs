//! From a request's path, model and script to a pool. The first route that matches decides.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{ModelApi, RouteMatch};
use sigil_base::config::{RouteConfig, is_ours};
use sigil_base::fallback::Fallback;
use sigil_core::AgentName;
use sigil_llm::{Endpoint, Format};
use wildmatch::WildMatch;

use super::pool::Pool;
use super::script::Script;
use super::table::Table;

pub(super) struct Route {
    pub config: RouteConfig,
    pub script: Option<Arc<Script>>,
    pub fallback: Option<Fallback>,
    model: Option<WildMatch>,
    /// Its pool has an upstream of Gemini's API.
    has_gemini: bool,
    /// Of its settings.
    digest: [u8; 32],
}

/// A path as one route reads it.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub endpoint: Endpoint,
    /// What the upstream is asked for.
    pub path: &'a str,
}

impl<'a> Reading<'a> {
    pub fn of(path: &'a str) -> Self {
        Self { endpoint: Endpoint::of(path), path }
    }
}

impl Route {
    pub fn new(
        config: &RouteConfig,
        script: Option<Arc<Script>>,
        pool: Option<&Arc<Pool>>,
    ) -> Self {
        let digest = Sha256::digest(serde_json::to_vec(config).unwrap_or_default()).into();
        Self {
            digest,
            has_gemini: pool.is_some_and(|pool| {
                pool.members.iter().any(|it| it.config.apis().contains(&ModelApi::Gemini))
            }),
            model: config.model.as_deref().map(WildMatch::new),
            fallback: config
                .fallback
                .as_ref()
                .and_then(|it| Fallback::read(it, &AgentName::owner()).ok()),
            config: config.clone(),
            script,
        }
    }

    /// `None` if the route is not for this path. An upstream's key opens far more than its models,
    /// such as files and billing, so any other call needs a route that names its path.
    pub fn read<'a>(&self, path: &'a str) -> Option<Reading<'a>> {
        let Some(prefix) = &self.config.path else {
            return Some(Reading::of(path)).filter(|it| it.endpoint != Endpoint::Other);
        };
        let rest = path.strip_prefix(prefix.trim_end_matches('/'))?;
        if !rest.is_empty() && !rest.starts_with('/') {
            return None;
        }
        let below = self.read_own(if rest.is_empty() { "/" } else { rest });
        let is_versioned = rest.starts_with("/v1/") || rest.starts_with("/v1beta/");
        let is_base_url = is_versioned && below.endpoint != Endpoint::Other;
        Some(if self.config.strip || is_base_url { below } else { self.read_own(path) })
    }

    /// A `path` route is how an owner opens all that a server has, so it leaves the server's stored
    /// responses to the server, and Google's paths too unless its pool is set up for them.
    fn read_own<'a>(&self, path: &'a str) -> Reading<'a> {
        let endpoint = Endpoint::of(path);
        let is_left =
            is_servers_own(path) && (endpoint == Endpoint::StoredResponse || !self.has_gemini);
        Reading { endpoint: if is_left { Endpoint::Other } else { endpoint }, path }
    }

    pub fn takes(&self, model: &str) -> bool {
        self.model.as_ref().is_none_or(|glob| glob.matches(model))
    }
}

/// Whether a `path` route may pass it on unread, though it is a call that we know.
fn is_servers_own(path: &str) -> bool {
    let endpoint = Endpoint::of(path);
    endpoint == Endpoint::StoredResponse
        || endpoint.format() == Some(Format::Gemini)
        || Endpoint::is_geminis(path)
}

impl Table {
    pub fn claims(&self, path: &str) -> bool {
        !is_ours(path)
            && (path.starts_with("/v1/")
                || path.starts_with("/v1beta/")
                || self.read(path).endpoint != Endpoint::Other
                || self.routes.iter().any(|route| route.read(path).is_some()))
    }

    /// As the first route for it reads it, which is all that is known before the body.
    pub fn read<'a>(&self, path: &'a str) -> Reading<'a> {
        let first = self.readings(path).next();
        first.map_or_else(|| Reading::of(path), |(.., reading)| reading)
    }

    /// The routes for this path, each with its number. What a `path` route leaves to its server is
    /// not taken from it by a route for models that stands before it.
    fn readings<'a>(&self, path: &'a str) -> impl Iterator<Item = (usize, &Route, Reading<'a>)> {
        let is_left = |route: &Route| {
            route.config.path.is_some()
                && route.read(path).is_some_and(|it| it.endpoint == Endpoint::Other)
        };
        let is_left = self.routes.iter().any(is_left) && is_servers_own(path);
        let routes =
            (1..).zip(&self.routes).filter(move |(_, it)| !is_left || it.config.path.is_some());
        routes.filter_map(move |(number, route)| Some((number, route, route.read(path)?)))
    }

    /// Also returns the place of the route. `describe` gives what a script is shown.
    pub async fn route<'a>(
        &self,
        path: &'a str,
        model: Option<&str>,
        describe: impl Fn() -> serde_json::Value,
    ) -> ApiResult<(Option<usize>, Arc<Pool>, Reading<'a>)> {
        for (number, route, reading) in self.readings(path) {
            if !route.takes(model.unwrap_or_default()) {
                continue;
            }
            let failed = |problem: String| {
                ErrorCode::RouteFailed.says(format!(
                    "The script of route {number} failed: {problem}. The owner has to mend it."
                ))
            };
            let name = match &route.script {
                None => route.config.pool.clone(),
                Some(script) => {
                    let choice =
                        script.choose(describe(), route.config.pool.as_deref(), &self.config);
                    Box::pin(choice).await.map_err(failed)?
                }
            };
            let Some(name) = name else { continue };
            let pool = self.pools.get(&name);
            let pool =
                pool.ok_or_else(|| failed(format!("there is no pool {:?}", shorten(&name, 50))))?;
            return Ok((Some(number - 1), pool.clone(), reading));
        }
        Err(self.no_route(path, model))
    }

    /// What [`Table::route`] would do with a chat call, as far as that is known without running a script.
    pub fn match_route(&self, model: &str) -> RouteMatch {
        let mut scripts = Vec::new();
        for (number, route, _) in
            self.readings("/v1/chat/completions").filter(|(_, it, _)| it.takes(model))
        {
            if route.script.is_none() {
                return RouteMatch {
                    route: Some(number - 1),
                    pool: route.config.pool.clone(),
                    scripts,
                };
            }
            scripts.push(number - 1);
        }
        RouteMatch { scripts, ..RouteMatch::default() }
    }

    /// Changes with whatever makes this route's answers: its guard, its pool's servers and their models.
    pub fn fingerprint(&self, route: Option<usize>, pool: &Pool) -> Vec<u8> {
        let servers = pool.all_upstreams().map(|upstream| &upstream.config);
        let servers = servers.map(|it| (&it.url, it.apis(), &it.model, &it.models));
        // An answer that passed the guard under one threshold may not pass under the next.
        let settings = (servers.collect::<Vec<_>>(), &self.config.toxicity);
        let mut print = serde_json::to_vec(&settings).unwrap_or_default();
        print.extend(
            route.and_then(|place| self.routes.get(place)).iter().flat_map(|route| route.digest),
        );
        print
    }

    pub fn no_route(&self, path: &str, model: Option<&str>) -> ApiError {
        let is_known = self.read(path).endpoint != Endpoint::Other;
        let path = shorten(path, 100);
        ErrorCode::NoRoute.says(match model {
            _ if self.upstreams.is_empty() => {
                "No model server is set up. The owner can add one in the window, or with `sigil upstream add`.".into()
            }
            Some(model) if is_known => format!(
                "No route takes the model {:?}. See /v1/models, or ask the owner to add a route.",
                shorten(model, 100)
            ),
            None if is_known => format!("No route takes {path} without a `model`. Name one."),
            _ => format!("No route takes {path}. The owner can add one with `path:` under `routes`."),
        })
    }
}
