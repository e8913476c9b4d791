//! Adding, changing and removing upstreams. Each is an edit of the config file, which stays the one truth.

mod change;

use std::sync::Arc;

use serde_json::{Map, Value, json};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::json;
use sigil_api::text::shorten;
use sigil_api::wire::{ModelApi, Models, NewUpstream, Preset, Removed, UpstreamTest, UpstreamView};
use sigil_base::capability::Resource;
use sigil_base::config::{Change, Config, SecretRef, UpstreamConfig, check_name};
use sigil_proxy::Upstream;
use tokio::task::spawn_blocking;

use super::Console;
use super::pools::without_pools;

/// Marks the secrets that were made for an upstream, and that go with it.
const KEY_PREFIX: &str = "UPSTREAM_";
const FIRST_POOL: &str = "default";

impl Console {
    pub fn upstream(&self, name: &str) -> ApiResult<Arc<Upstream>> {
        self.proxy.upstream(name).ok_or_else(|| no_such_upstream(name))
    }

    pub async fn models(&self) -> Models {
        let capabilities = self.catalog.all(self.clock.wall());
        let grants = capabilities.iter().flat_map(|capability| capability.grants.keys());
        let bound = grants.filter_map(|grant| match grant {
            Resource::Model(pool) => Some(pool.clone()),
            _ => None,
        });
        let bound = bound.collect();
        self.proxy.models(&bound).await
    }

    pub async fn test_draft(&self, new: &NewUpstream) -> ApiResult<UpstreamTest> {
        Ok(self.proxy.test_draft(&read_draft(new)?.1, new.key.as_deref(), None).await)
    }

    pub async fn add_upstream(self: &Arc<Self>, new: NewUpstream) -> ApiResult<UpstreamView> {
        let (mut entry, _) = read_draft(&new)?;
        let preset_name = entry.get("preset").and_then(Value::as_str);
        let name = new.name.as_deref().or(preset_name).unwrap_or("custom").to_owned();
        check_name(&name).map_err(|problem| invalid("name", problem))?;
        new.pool
            .as_deref()
            .map(check_name)
            .transpose()
            .map_err(|problem| invalid("pool", problem))?;

        // One at a time, or two could choose the same secret.
        let _changing = self.upstream_changes.lock().await;
        let key = new.key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let secret = key.map(|key| (self.name_for_key(&name), key));
        // Before the key, so that a taken name does not make the keychain prompt for nothing.
        joining(&self.settings.load(), &name, &entry, None)?;
        if let Some((secret, key)) = &secret {
            self.store_secret(secret, key).await?;
            entry.insert("key".into(), format!("secret:{secret}").into());
        }
        let this = self.clone();
        let added = name.clone();
        let add = move || {
            this.change_config(|config| joining(config, &added, &entry, new.pool.as_deref()))
        };
        let result = spawn_blocking(add).await?;
        if let (Err(_), Some((secret, _))) = (&result, &secret) {
            let _ = self.delete_secret(secret).await;
        }
        result?;
        Ok(self.proxy.upstream_view(&*self.upstream(&name)?))
    }

    pub async fn remove_upstream(self: &Arc<Self>, name: String) -> ApiResult<Removed> {
        let _changing = self.upstream_changes.lock().await;
        let key = self.upstream(&name)?.config.key.clone();
        let this = self.clone();
        let removed = name.clone();
        spawn_blocking(move || this.change_config(|config| leaving(config, &removed))).await??;
        self.release_key(key.as_ref()).await;
        Ok(Removed { removed: name })
    }

    /// Deletes a secret that was made for an upstream which no longer uses it.
    async fn release_key(&self, key: Option<&SecretRef>) {
        let secret = key.and_then(SecretRef::stored_name).filter(|it| it.starts_with(KEY_PREFIX));
        if let Some(secret) = secret {
            // It is refused if something else uses it, and then it should stay.
            let _ = self.delete_secret(secret).await;
        }
    }

    fn name_for_key(&self, upstream: &str) -> String {
        self.free_secret_name(&format!("{KEY_PREFIX}{}", upstream.to_uppercase().replace('-', "_")))
    }
}

/// Its entry for the file, and what that means.
fn read_draft(new: &NewUpstream) -> ApiResult<(Map<String, Value>, UpstreamConfig)> {
    new.key.as_deref().map(check_key).transpose()?;
    let preset = new.preset.filter(|preset| *preset != Preset::Custom);
    let url = new
        .url
        .as_deref()
        .map(str::trim)
        .filter(|url| !url.is_empty())
        .or(preset.and_then(Preset::url));
    let url =
        url.ok_or_else(|| invalid("url", "give the server's base URL, or a `preset`".into()))?;
    let api = new.apis.as_deref().map_or(Value::Null, written_apis);
    let model = new.model.as_deref().map(str::trim).filter(|model| !model.is_empty());
    let keys = [
        ("preset", json!(preset)),
        ("url", json!(url)),
        ("api", api),
        ("hosted", json!(new.hosted)),
        ("serves", json!(new.serves.as_ref().filter(|it| !it.is_empty()))),
        ("model", json!(model)),
        ("models", json!(new.models.as_ref().filter(|it| !it.is_empty()))),
    ];
    let entry: Map<_, _> = keys
        .into_iter()
        .filter(|(_, it)| !it.is_null())
        .map(|(key, it)| (key.into(), it))
        .collect();
    let config: UpstreamConfig = json::from_value(entry.clone().into())
        .map_err(|field_error| invalid(&field_error.path, field_error.problem))?;
    check_names(&config)?;
    Ok((entry, config))
}

fn check_names(config: &UpstreamConfig) -> ApiResult<()> {
    config.blank_key().map_or(Ok(()), |key| Err(invalid(key, "a name in it is empty".into())))
}

fn check_key(key: &str) -> ApiResult<()> {
    if key.trim().bytes().all(|b| b == b' ' || b.is_ascii_graphic()) {
        return Ok(());
    }
    Err(invalid("key", "it holds a line break or another character that no key has".into()))
}

fn written_apis(apis: &[ModelApi]) -> Value {
    match apis {
        [one] => json!(one),
        several => json!(several),
    }
}

fn joining(
    config: &Config,
    name: &str,
    entry: &Map<String, Value>,
    pool: Option<&str>,
) -> ApiResult<Vec<Change>> {
    if config.upstreams.contains_key(name) {
        let sentence = format!("There is an upstream {name} already. Give this one another name.");
        return Err(ErrorCode::AlreadyExists.says(sentence).about("name"));
    }
    let for_all = config
        .routes
        .iter()
        .find(|route| route.takes_every_model())
        .and_then(|route| route.pool.as_deref());
    let target = pool.or(for_all).unwrap_or(FIRST_POOL);
    let mut members =
        config.pools.get(target).map(|pool| pool.upstreams.clone()).unwrap_or_default();
    members.push(name.to_owned());
    let mut changes = vec![
        Change::set(format!("upstreams.{name}"), entry.clone()),
        Change::set(format!("pools.{target}.upstreams"), members),
    ];
    // The first upstream must work at once, whatever its pool is called.
    if for_all.is_none() && (pool.is_none() || config.routes.is_empty()) {
        changes.push(Change::insert(
            "routes",
            config.routes.len(),
            json!({ "model": "*", "pool": target }),
        ));
    }
    Ok(changes)
}

fn leaving(config: &Config, name: &str) -> ApiResult<Vec<Change>> {
    if !config.upstreams.contains_key(name) {
        return Err(no_such_upstream(name));
    }
    let mut changes = vec![Change::remove(format!("upstreams.{name}"))];
    let mut emptied = Vec::new();
    for (pool, settings) in config.pools.iter().filter(|(_, pool)| pool.names(name)) {
        let members: Vec<_> = settings.upstreams.iter().filter(|it| *it != name).cloned().collect();
        if members.is_empty() {
            emptied.push(pool.as_str());
            continue;
        }
        if settings.light.as_deref() == Some(name) {
            changes.push(Change::remove(format!("pools.{pool}.light")));
        }
        changes.push(Change::set(format!("pools.{pool}.upstreams"), members));
    }
    changes.extend(without_pools(config, &emptied)?);
    // A list that is left empty stays, since without one the agent could use every upstream.
    for (agent, allowed) in &config.agents.upstreams_for {
        let rest: Vec<_> = allowed.iter().filter(|it| *it != name).cloned().collect();
        if rest.len() < allowed.len() {
            changes.push(Change::set(format!("agents.upstreams_for.{agent}"), rest));
        }
    }
    Ok(changes)
}

fn no_such_upstream(name: &str) -> ApiError {
    ErrorCode::NotFound
        .says(format!("There is no upstream {:?}.", shorten(name, 50)))
        .advising("See `sigil upstream list`.", None)
}

pub(super) fn invalid(field: &str, problem: String) -> ApiError {
    ErrorCode::InvalidRequest.says(format!("`{field}`: {problem}.")).about(field)
}
