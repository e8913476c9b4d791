//! Pools and routes, and the checks that span them and the upstreams.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sigil_api::json::FieldError;
use sigil_api::text::{nearest, shorten};
use sigil_api::wire::{CacheSettings, FallbackSettings, Pick, PoolUse, Preset, RouteView};

use super::parse::{ROOT, field_error};
use super::upstream::Header;
use super::{Config, GuardConfig};

/// Of upstreams, of pools, and of routes.
const MOST: usize = 256;
/// The first segments of our own routes, beside those that begin with `_`.
const OUR_PATHS: [&str; 3] = ["run", "mcp", "metrics"];

section!(PoolConfig {
    upstreams: Vec<String> = Vec::new(),
    pick: Pick = Pick::Failover,
    hash_header: Option<Header> = None,
    light: Option<String> = None,
    shared_connections: bool = false,
    demote: bool = false,
});

section!(RouteConfig {
    model: Option<String> = None,
    path: Option<String> = None,
    strip: bool = false,
    script: Option<String> = None,
    pool: Option<String> = None,
    cache: Option<CacheSettings> = None,
    fallback: Option<FallbackSettings> = None,
    guard: Option<GuardConfig> = None,
    payload: Option<sigil_api::wire::PayloadRule> = None,
});

impl PoolConfig {
    pub fn names(&self, upstream: &str) -> bool {
        self.upstreams.iter().chain(&self.light).any(|name| name == upstream)
    }
}

impl RouteConfig {
    pub fn view(&self) -> RouteView {
        RouteView {
            model: self.model.clone(),
            path: self.path.clone(),
            script: self.script.is_some(),
            pool: self.pool.clone(),
        }
    }

    pub fn takes_every_model(&self) -> bool {
        self.model.as_deref() == Some("*") && self.path.is_none() && self.script.is_none()
    }
}

impl Config {
    /// How the routes use a pool.
    pub fn uses_of_pool<'a>(&'a self, pool: &'a str) -> impl Iterator<Item = PoolUse> + 'a {
        let is_quoted = move |script: &str| script.split(['"', '\'', '`']).any(|part| part == pool);
        self.routes.iter().enumerate().flat_map(move |(route, it)| {
            let fallback = it.fallback.as_ref().and_then(|it| it.pool.as_deref());
            let uses = [
                (it.pool.as_deref() == Some(pool)).then_some(PoolUse::Route { route }),
                (fallback == Some(pool)).then_some(PoolUse::Fallback { route }),
                it.script.as_deref().is_some_and(is_quoted).then_some(PoolUse::Script { route }),
            ];
            uses.into_iter().flatten()
        })
    }
}

/// Names end up in headers, metrics, config keys and `env`.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_plain = name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
    // YAML would read bare digits as a number.
    let is_plain = is_plain && !name.bytes().all(|b| b.is_ascii_digit());
    if is_plain && name.len() <= 40 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(format!(
        "{:?} cannot be a name: use up to 40 letters, digits, hyphens and underscores, and not digits alone",
        shorten(name, 50)
    ))
}

pub(super) fn is_path(text: &str) -> bool {
    text.starts_with('/')
        && text.parse::<http::uri::PathAndQuery>().is_ok_and(|it| it.path() == text)
}

/// Drops keys with nothing after them, and gives each upstream its preset's address if it has none.
pub(super) fn fill_in(settings: &mut Value) {
    for section in ["upstreams", "pools"] {
        let entries = settings.get_mut(section).and_then(Value::as_object_mut);
        for keys in
            entries.into_iter().flat_map(|it| it.values_mut()).filter_map(Value::as_object_mut)
        {
            keys.retain(|_, value| !value.is_null());
            let preset = keys.get("preset").and_then(|preset| Preset::deserialize(preset).ok());
            if let Some(url) = preset.and_then(Preset::url).filter(|_| section == "upstreams") {
                keys.entry("url").or_insert(url.into());
            }
        }
    }
}

pub(super) fn check(config: &Config) -> Result<(), FieldError> {
    let refuse = |path: &str, problem: &str, advice: &str| {
        Err(field_error(&format!("{ROOT}.{path}"), problem, advice))
    };
    let counts = [
        ("upstreams", config.upstreams.len()),
        ("pools", config.pools.len()),
        ("routes", config.routes.len()),
    ];
    if let Some((section, _)) = counts.into_iter().find(|(_, count)| *count > MOST) {
        return refuse(section, &format!("there are more than {MOST}"), "Remove some.");
    }
    let upstreams = config.upstreams.keys().map(|name| ("upstreams", name));
    for (section, name) in upstreams.chain(config.pools.keys().map(|name| ("pools", name))) {
        if let Err(problem) = check_name(name) {
            return refuse(&format!("{section}.{name}"), &problem, "Rename it.");
        }
    }
    for (name, upstream) in &config.upstreams {
        if upstream.metrics.is_some() && upstream.metrics_source().is_none() {
            let advice = "Add `names:` with vllm, triton or llama-cpp.";
            return refuse(&format!("upstreams.{name}.metrics"), "their names are unknown", advice);
        }
        if let Some(key) = upstream.blank_key() {
            let problem = if key == "model" { "it is empty" } else { "a name in it is empty" };
            return refuse(&format!("upstreams.{name}.{key}"), problem, "Leave it out.");
        }
    }
    for (name, pool) in &config.pools {
        let path = format!("pools.{name}.upstreams");
        if pool.upstreams.is_empty() {
            return refuse(&path, "the pool has no upstreams", "List at least one.");
        }
        for (index, member) in pool.upstreams.iter().enumerate() {
            require(&path, "upstream", member, config.upstreams.keys())?;
            if pool.upstreams[..index].contains(member) {
                return refuse(&path, &format!("`{member}` is listed twice"), "Keep one.");
            }
        }
        if let Some(light) = &pool.light {
            require(&format!("pools.{name}.light"), "upstream", light, config.upstreams.keys())?;
        }
        if pool.hash_header.is_some() && pool.pick != Pick::Hash {
            let advice = "Add `pick: hash`, or leave it out.";
            return refuse(&format!("pools.{name}.hash_header"), "it has no effect", advice);
        }
    }
    for (index, route) in config.routes.iter().enumerate() {
        let here = format!("routes[{index}]");
        match route {
            RouteConfig { model: None, path: None, script: None, .. } => {
                let advice =
                    "Give it `model`, `path` or `script`; `model: \"*\"` takes every call.";
                return refuse(&here, "the route matches nothing", advice);
            }
            RouteConfig { script: None, pool: None, .. } => {
                return refuse(&here, "the route names no pool", "Add `pool: NAME`.");
            }
            RouteConfig { path: None, strip: true, .. } => {
                return refuse(&format!("{here}.strip"), "there is no `path` to strip", "Add one.");
            }
            RouteConfig { path: Some(path), .. } if !is_path(path) || is_ours(path) => {
                let advice =
                    "Write a prefix such as /ollama. /run, /mcp, /metrics and /_… are taken.";
                return refuse(&format!("{here}.path"), "that path cannot be routed", advice);
            }
            _ => {}
        }
        if let Some(Err((key, problem))) = route.payload.as_ref().map(|rule| rule.check()) {
            return refuse(&format!("{here}.payload.{key}"), &problem, "See docs/protocol.md.");
        }
        if let Err((key, problem, advice)) = route.check_layers(config) {
            return refuse(&format!("{here}.{key}"), &problem, advice);
        }
        if let Some(pool) = &route.pool {
            require(&format!("{here}.pool"), "pool", pool, config.pools.keys())?;
        }
    }
    Ok(())
}

/// Whether this is, or could become, one of our own routes.
pub fn is_ours(path: &str) -> bool {
    let first = path.split('/').nth(1).unwrap_or_default();
    first.starts_with('_') || OUR_PATHS.contains(&first)
}

pub(super) fn require<'a>(
    path: &str,
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a String> + Clone,
) -> Result<(), FieldError> {
    if known.clone().any(|known| known == name) {
        return Ok(());
    }
    let advice = match nearest(name, known.map(String::as_str)) {
        Some(near) => format!("Did you mean `{near}`?"),
        None => format!("Add it under `{kind}s`."),
    };
    let problem = format!("there is no {kind} `{}`", shorten(name, 50));
    Err(field_error(&format!("{ROOT}.{path}"), &problem, &advice))
}
