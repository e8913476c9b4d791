//! The calls of Cloudflare's API that we make.

use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sigil_api::error::ErrorCode;
use sigil_api::wire::AccountChoice;
use sigil_workers::{MODULE_TYPE, Script};

use super::error::{self, CloudError, tolerate};
use super::rest::Api;

const PAGE: usize = 50;
const MOST_PAGES: usize = 40;
const NOT_THERE: [u32; 3] =
    [error::NO_SUCH_SCRIPT[0], error::NO_SUCH_SCRIPT[1], error::NO_SUCH_NAMESPACE];
const NOT_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');

/// Among the account's ordinary scripts, or in a dispatch namespace.
pub(super) type Namespace<'a> = Option<&'a str>;

pub(super) struct Listed {
    pub name: String,
    pub tags: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct KvNamespace {
    pub id: String,
    pub title: String,
}

impl Api {
    /// `owner` is `/user` or an account. Returns the token's status, as in `active`.
    pub async fn verify(&self, owner: &str) -> Result<String, CloudError> {
        let result: Value = self.get(&format!("{owner}/tokens/verify")).await?;
        Ok(result["status"].as_str().unwrap_or("of unknown status").to_owned())
    }

    pub async fn accounts(&self) -> Result<Vec<AccountChoice>, CloudError> {
        self.pages("/accounts").await
    }

    pub async fn subdomain(&self) -> Result<Option<String>, CloudError> {
        let result = self.get::<Value>(&format!("{}/workers/subdomain", self.account)).await;
        let result = tolerate(result, &error::NO_SUCH_SCRIPT)?;
        Ok(result
            .and_then(|it| it["subdomain"].as_str().filter(|it| !it.is_empty()).map(Into::into)))
    }

    pub async fn register_subdomain(&self, label: &str) -> Result<(), CloudError> {
        let path = format!("{}/workers/subdomain", self.account);
        self.json::<Value>(Method::PUT, &path, json!({ "subdomain": label })).await.map(drop)
    }

    pub async fn scripts(&self, place: Namespace<'_>) -> Result<Vec<Listed>, CloudError> {
        let items: Vec<Value> = self.list(&self.scripts_path(place)).await?;
        let read = |item: &Value| {
            // A namespace's list comes flat or nested.
            let script = item.get("script").unwrap_or(item);
            let tags = script["tags"].as_array().into_iter().flatten();
            let tags = tags.filter_map(|tag| Some(tag.as_str()?.to_owned())).collect();
            Some(Listed { name: script["id"].as_str()?.to_owned(), tags })
        };
        Ok(items.iter().filter_map(read).collect())
    }

    pub async fn upload(
        &self,
        place: Namespace<'_>,
        name: &str,
        script: &Script,
        tag: &str,
    ) -> Result<(), CloudError> {
        let metadata = script.metadata(&[tag.to_owned()]).to_string();
        let form = || {
            let metadata = Part::text(metadata.clone()).mime_str("application/json")?;
            let form = Form::new().percent_encode_noop().part("metadata", metadata);
            script.modules.iter().try_fold(form, |form, module| {
                let part = Part::text(module.text.clone()).file_name(module.name.clone());
                Ok(form.part(module.name.clone(), part.mime_str(MODULE_TYPE)?))
            })
        };
        let fill = |request: reqwest::RequestBuilder| {
            let unsendable = |error: reqwest::Error| {
                ErrorCode::Internal.says(format!("The upload cannot be put together: {error}."))
            };
            Ok(request.multipart(form().map_err(unsendable)?))
        };
        let bytes = script.modules.iter().map(|module| module.text.len()).sum();
        let path = format!("{}/{name}", self.scripts_path(place));
        self.send::<Value>(Method::PUT, &path, bytes, fill).await.map(drop)
    }

    /// The names of a script's secrets. One that is not there has none.
    pub async fn secrets(
        &self,
        place: Namespace<'_>,
        name: &str,
    ) -> Result<Vec<String>, CloudError> {
        let listed =
            self.list::<Value>(&format!("{}/{name}/secrets", self.scripts_path(place))).await;
        let listed = tolerate(listed, &NOT_THERE)?.unwrap_or_default();
        Ok(listed.iter().filter_map(|secret| Some(secret["name"].as_str()?.to_owned())).collect())
    }

    pub async fn delete_secret(
        &self,
        place: Namespace<'_>,
        name: &str,
        secret: &str,
    ) -> Result<(), CloudError> {
        let secret = utf8_percent_encode(secret, NOT_IN_A_NAME);
        let result =
            self.delete(&format!("{}/{name}/secrets/{secret}", self.scripts_path(place))).await;
        tolerate(result, &[error::NO_SUCH_BINDING]).map(drop)
    }

    /// Opens the script's workers.dev URL, and no preview URLs.
    pub async fn enable(&self, name: &str) -> Result<(), CloudError> {
        let path = format!("{}/{name}/subdomain", self.scripts_path(None));
        let body = json!({ "enabled": true, "previews_enabled": false });
        self.json::<Value>(Method::POST, &path, body).await.map(drop)
    }

    /// Replaces all of the script's Cron Triggers.
    pub async fn set_trigger(&self, name: &str, cron: Option<&str>) -> Result<(), CloudError> {
        let path = format!("{}/{name}/schedules", self.scripts_path(None));
        let body = cron.iter().map(|cron| json!({ "cron": cron })).collect();
        self.json::<Value>(Method::PUT, &path, body).await.map(drop)
    }

    /// One that is not there is as good as deleted.
    pub async fn delete_script(&self, place: Namespace<'_>, name: &str) -> Result<(), CloudError> {
        let result = self.delete(&format!("{}/{name}", self.scripts_path(place))).await;
        tolerate(result, &NOT_THERE).map(drop)
    }

    pub async fn has_namespace(&self, name: &str) -> Result<bool, CloudError> {
        let all: Vec<Value> = self.list(&self.namespaces_path()).await?;
        Ok(all.iter().any(|namespace| namespace["namespace_name"] == name))
    }

    pub async fn create_namespace(&self, name: &str) -> Result<(), CloudError> {
        let body = json!({ "name": name });
        let result = self.json::<Value>(Method::POST, &self.namespaces_path(), body).await;
        tolerate(result, &[error::NAMESPACE_EXISTS]).map(drop)
    }

    pub async fn delete_namespace(&self, name: &str) -> Result<(), CloudError> {
        let result = self.delete(&format!("{}/{name}", self.namespaces_path())).await;
        tolerate(result, &[error::NO_SUCH_NAMESPACE]).map(drop)
    }

    pub async fn kv_namespaces(&self) -> Result<Vec<KvNamespace>, CloudError> {
        self.pages(&self.kv_path()).await
    }

    pub async fn create_kv_namespace(&self, title: &str) -> Result<KvNamespace, CloudError> {
        self.json(Method::POST, &self.kv_path(), json!({ "title": title })).await
    }

    pub async fn delete_kv_namespace(&self, id: &str) -> Result<(), CloudError> {
        let result = self.delete(&format!("{}/{id}", self.kv_path())).await;
        tolerate(result, &[error::NO_SUCH_STORE]).map(drop)
    }

    /// An empty one can come as `null`.
    async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, CloudError> {
        self.get::<Option<Vec<T>>>(path).await.map(Option::unwrap_or_default)
    }

    async fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, CloudError> {
        let mut all = Vec::new();
        for page in 1..=MOST_PAGES {
            let items: Vec<T> = self.list(&format!("{path}?page={page}&per_page={PAGE}")).await?;
            let is_last = items.len() < PAGE;
            all.extend(items);
            if is_last {
                break;
            }
        }
        Ok(all)
    }

    fn scripts_path(&self, place: Namespace<'_>) -> String {
        match place {
            Some(namespace) => format!("{}/{namespace}/scripts", self.namespaces_path()),
            None => format!("{}/workers/scripts", self.account),
        }
    }

    fn namespaces_path(&self) -> String {
        format!("{}/workers/dispatch/namespaces", self.account)
    }

    fn kv_path(&self) -> String {
        format!("{}/storage/kv/namespaces", self.account)
    }
}
