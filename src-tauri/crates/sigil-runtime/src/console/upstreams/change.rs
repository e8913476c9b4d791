//! Changing an upstream in one step.
//!
//! A new key that comes with other changes is stored under a name that nothing uses yet. One write of
//! the file then moves to all of them together, so no server is ever sent another's key.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use sigil_api::error::ApiResult;
use sigil_api::json;
use sigil_api::wire::{TestOptions, UpstreamChange, UpstreamTest, UpstreamView};
use sigil_base::config::{Change, SecretRef, UpstreamConfig};
use tokio::task::spawn_blocking;

use super::{check_key, check_names, invalid, no_such_upstream, written_apis};
use crate::console::Console;

impl Console {
    pub async fn change_upstream(
        self: &Arc<Self>,
        name: String,
        change: UpstreamChange,
    ) -> ApiResult<UpstreamView> {
        let _changing = self.upstream_changes.lock().await;
        let before = self.upstream(&name)?.config.clone();
        let mut entry = differences(&before, &change)?;
        let mut made = None;
        match change.key.as_ref().map(|key| key.as_deref().map(str::trim)) {
            None => {}
            Some(None) => drop(entry.insert("key".into(), Value::Null)),
            Some(Some("")) => return Err(invalid("key", "it is empty; null takes it away".into())),
            Some(Some(key)) => {
                check_key(key)?;
                match self.sole_secret(&before).filter(|_| entry.is_empty()) {
                    Some(secret) => self.store_secret(secret, key).await?,
                    None => {
                        let secret = self.name_for_key(&name);
                        self.store_secret(&secret, key).await?;
                        entry.insert("key".into(), format!("secret:{secret}").into());
                        made = Some(SecretRef::Stored(secret));
                    }
                }
            }
        }
        if !entry.is_empty() {
            let replaced = before.key.as_ref().filter(|_| entry.contains_key("key"));
            let this = self.clone();
            let changed = name.clone();
            let result = spawn_blocking(move || this.write_upstream(&changed, entry)).await?;
            self.release_key(if result.is_ok() { replaced } else { made.as_ref() }).await;
            result?;
        }
        Ok(self.proxy.upstream_view(&*self.upstream(&name)?))
    }

    pub async fn test_upstream(&self, name: &str, options: TestOptions) -> ApiResult<UpstreamTest> {
        let upstream = self.upstream(name)?;
        let model = options.model.as_deref();
        let Some(change) = options.change else {
            return Ok(self.proxy.test(&upstream, model).await);
        };
        let key = change.key.as_ref().and_then(|key| key.as_deref()).map(str::trim);
        key.map(check_key).transpose()?;
        let mut entry = json!(upstream.config);
        for (name, value) in differences(&upstream.config, &change)? {
            entry[name] = value;
        }
        if let Some(keys) = entry.as_object_mut() {
            keys.retain(|name, value| !value.is_null() && (name != "key" || change.key.is_none()));
        }
        let config = json::from_value(entry).map_err(|it| invalid(&it.path, it.problem))?;
        Ok(self.proxy.test_draft(&config, key, model).await)
    }

    fn write_upstream(&self, name: &str, entry: Map<String, Value>) -> ApiResult<()> {
        self.change_config(|config| {
            config.upstreams.get(name).ok_or_else(|| no_such_upstream(name))?;
            let set = |(key, value)| Change::set(format!("upstreams.{name}.{key}"), value);
            Ok(entry.into_iter().map(set).collect())
        })
    }

    /// The secret that holds its key, if nothing else uses that.
    fn sole_secret<'a>(&self, upstream: &'a UpstreamConfig) -> Option<&'a str> {
        let secret = upstream.key.as_ref()?.stored_name()?;
        let config = self.settings.load();
        let uses = config.uses_of_secret(secret).count();
        (uses == 1).then_some(secret)
    }
}

/// The keys of its entry that change, but for `key`, each checked.
fn differences(before: &UpstreamConfig, change: &UpstreamChange) -> ApiResult<Map<String, Value>> {
    let url = change.url.as_deref().map(str::trim);
    let model =
        change.model.as_ref().map(|it| it.as_deref().map(str::trim).filter(|it| !it.is_empty()));
    let api = change.apis.as_deref().map(written_apis);
    let draft = json!({
        "url": url.map_or(json!(before.url), Value::from),
        "api": api,
        "serves": change.serves.as_ref().unwrap_or(&before.serves),
        "models": change.models.as_ref().unwrap_or(&before.models),
    });
    let after: UpstreamConfig = json::from_value(draft).map_err(|field_error| {
        invalid(
            if field_error.path == "api" { "apis" } else { &field_error.path },
            field_error.problem,
        )
    })?;
    check_names(&after)?;
    let serves = json!(Some(&after.serves).filter(|it| !it.is_empty()));
    let models = json!(Some(&after.models).filter(|it| !it.is_empty()));
    let changed = [
        ("hosted", change.hosted.filter(|hosted| *hosted != before.hosted).map(Value::from)),
        ("serves", (after.serves != before.serves).then_some(serves)),
        ("models", (after.models != before.models).then_some(models)),
        ("url", url.filter(|_| after.url != before.url).map(Value::from)),
        ("api", api.filter(|_| after.apis() != before.apis())),
        ("model", model.filter(|model| *model != before.model.as_deref()).map(Value::from)),
    ];
    Ok(changed.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect())
}
