//! Ordering pools and routing models, as edits of the config file.

use serde_json::json;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{
    ModelRoute, Pick, PoolChange, PoolUse, PoolView, Removed, RouteMove, RouteView, Upstreams,
};
use sigil_base::capability::Resource;
use sigil_base::config::{Change, Config, RouteConfig, check_name};
use wildmatch::WildMatch;

use super::Console;
use super::upstreams::invalid;

impl Console {
    /// The proxy's view, with the capabilities among each pool's uses.
    pub fn upstreams(&self) -> Upstreams {
        let mut view = self.proxy.overview();
        let mut holders = self.catalog.all(self.clock.wall());
        holders.retain(|it| !it.grants.is_empty());
        holders.sort_by(|a, b| a.id.cmp(&b.id));
        for version in holders.iter().flat_map(|it| &it.serving) {
            for resource in version.manifest.resources() {
                let is_it = |pool: &&mut PoolView| matches!(&resource, Resource::Model(name) if *name == pool.name);
                if let Some(pool) = view.pools.iter_mut().find(is_it) {
                    pool.uses.push(PoolUse::Capability { capability: version.id.to_string() });
                }
            }
        }
        view
    }

    pub fn set_pool(&self, name: &str, change: &PoolChange) -> ApiResult<PoolView> {
        check_name(name).map_err(|problem| invalid("name", problem))?;
        self.change_config(|config| {
            let earlier = config.pools.get(name);
            if earlier.is_none() && change.upstreams.is_none() {
                return Err(no_such_pool(name));
            }
            let present = earlier.map_or(&[][..], |pool| &pool.upstreams);
            if let Some(base) = change.base_upstreams.as_ref().filter(|base| *base != present) {
                return Err(match base.is_empty() {
                    true => ErrorCode::AlreadyExists
                        .says(format!("There is a pool {name} already."))
                        .about("name"),
                    false => ErrorCode::Outdated.says(format!(
                        "The pool {name} has changed, so nothing was saved. Look at it again."
                    )),
                });
            }
            let key = |key: &str| format!("pools.{name}.{key}");
            let members =
                change.upstreams.clone().map(|members| Change::set(key("upstreams"), members));
            let pick = change.pick.map(|pick| Change::set(key("pick"), json!(pick)));
            let stops_hashing = change.pick.is_some_and(|pick| pick != Pick::Hash)
                && earlier.is_some_and(|pool| pool.hash_header.is_some());
            Ok([members, pick, stops_hashing.then(|| Change::remove(key("hash_header")))]
                .into_iter()
                .flatten()
                .collect())
        })?;
        self.upstreams()
            .pools
            .into_iter()
            .find(|pool| pool.name == name)
            .ok_or_else(|| no_such_pool(name))
    }

    pub fn remove_pool(&self, name: String) -> ApiResult<Removed> {
        self.change_config(|config| match config.pools.contains_key(&name) {
            true => without_pools(config, &[&name]),
            false => Err(no_such_pool(&name)),
        })?;
        Ok(Removed { removed: name })
    }

    pub fn set_route(&self, route: &ModelRoute) -> ApiResult<Vec<RouteView>> {
        let model = route.model.trim();
        if model.is_empty() || model.len() > 200 || model.contains(char::is_control) {
            return Err(invalid("model", "write a model's name or a glob, as in claude-*".into()));
        }
        self.change_config(|config| {
            let globs = || config.routes.iter().map(glob_alone);
            let change = match (globs().position(|glob| glob == Some(model)), &route.pool) {
                (Some(place), _) if route.create => {
                    let pool = config.routes[place].pool.as_deref().unwrap_or_default();
                    let sentence =
                        format!("There is a route for {model:?} already, to the pool {pool}.");
                    return Err(ErrorCode::AlreadyExists.says(sentence).about("model"));
                }
                (Some(place), Some(pool)) => {
                    Change::set(format!("routes[{place}].pool"), pool.as_str())
                }
                (Some(place), None) => Change::remove(format!("routes[{place}]")),
                (None, Some(pool)) => {
                    let shadow = globs().position(|glob| {
                        glob.is_some_and(|glob| WildMatch::new(glob).matches(model))
                    });
                    Change::insert(
                        "routes",
                        shadow.unwrap_or(config.routes.len()),
                        json!({ "model": model, "pool": pool }),
                    )
                }
                (None, None) => {
                    return Err(ErrorCode::NotFound
                        .says(format!("There is no route for {model:?}."))
                        .advising("See `sigil route list`.", None));
                }
            };
            Ok(vec![change])
        })?;
        Ok(self.proxy.overview().routes)
    }

    pub fn move_route(
        &self,
        RouteMove { from, to, route }: &RouteMove,
    ) -> ApiResult<Vec<RouteView>> {
        self.change_config(|config| {
            let found = config.routes.get(*from).map(RouteConfig::view);
            if route.is_some() && *route != found {
                return Err(ErrorCode::Outdated
                    .says("The routes have changed, so none was moved. Look at them again."));
            }
            let count = config.routes.len();
            match [("from", from), ("to", to)].into_iter().find(|(_, place)| **place >= count) {
                Some((field, _)) => {
                    Err(invalid(field, format!("there is no such place among {count} routes")))
                }
                None => Ok(vec![Change::move_item("routes", *from, *to)]),
            }
        })?;
        Ok(self.proxy.overview().routes)
    }
}

/// The routes go from the last to the first, so that each is still at its place.
pub(super) fn without_pools(config: &Config, pools: &[&str]) -> ApiResult<Vec<Change>> {
    let goes =
        |place: usize| config.routes[place].pool.as_deref().is_some_and(|it| pools.contains(&it));
    for pool in pools {
        for usage in config.uses_of_pool(pool) {
            if let PoolUse::Fallback { route } = usage
                && !goes(route)
            {
                return Err(ErrorCode::InUse.says(format!(
                    "Route {} falls back to the pool {pool}, which would be gone. Take that `fallback` out of config.yaml first.",
                    route + 1
                )));
            }
        }
    }
    let routes = (0..config.routes.len()).rev().filter(|place| goes(*place));
    let keys = pools.iter().map(|pool| format!("pools.{pool}"));
    Ok(keys.chain(routes.map(|place| format!("routes[{place}]"))).map(Change::remove).collect())
}

fn glob_alone(route: &RouteConfig) -> Option<&str> {
    route.model.as_deref().filter(|_| route.path.is_none() && route.script.is_none())
}

fn no_such_pool(name: &str) -> ApiError {
    ErrorCode::NotFound
        .says(format!("There is no pool {:?}.", shorten(name, 50)))
        .advising("See `sigil pool list`.", None)
}
