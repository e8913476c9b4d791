//! A client for npm's registry protocol, for the length of one deploy.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use flate2::read::GzDecoder;
use http::StatusCode;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING};
use nodejs_semver::{Range, Version};
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::{decode_text, shorten};
use sigil_base::config::BaseUrl;
use sigil_base::http_client::root_cause;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;
use url::Url;

use crate::npmrc::{Npmrc, is_npm};
use crate::{failed, too_large};

/// The short form of a package's document, where the registry has one.
const ABBREVIATED: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8";
const DOCUMENT_BYTES: u64 = 100 << 20;
const ALL_DOCUMENTS_BYTES: u64 = 600 << 20;
const SILENCE: Duration = Duration::from_secs(30);
const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(200);

pub struct Registry {
    npmrc: Npmrc,
    /// Made at the first request, since that reads the system's certificates. The second has no proxy.
    clients: [OnceCell<Client>; 2],
    documents: Mutex<HashMap<String, Arc<Fetched>>>,
    document_bytes: AtomicU64,
}

type Fetched = OnceCell<ApiResult<Arc<Document>>>;

/// All that the registry says of a package. Only the releases that are wanted are parsed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Document {
    #[serde(rename = "dist-tags")]
    tags: BTreeMap<String, String>,
    versions: BTreeMap<String, Box<RawValue>>,
}

impl Document {
    /// As npm chooses: a tag, or else `latest` if that fits, or else the highest that does.
    pub fn choose(&self, range: &str) -> Option<&str> {
        let tagged = |tag: &str| self.tags.get(tag).filter(|it| self.versions.contains_key(*it));
        let range = if range.trim().is_empty() { "*" } else { range.trim() };
        if let Some(version) = tagged(if range == "*" { "latest" } else { range }) {
            return Some(version);
        }
        let range = Range::parse(range).ok()?;
        let fitting = |text: &String| Version::parse(text).ok().filter(|it| range.satisfies(it));
        let highest = || {
            self.versions.keys().filter_map(|it| Some((fitting(it)?, it))).max().map(|(_, it)| it)
        };
        tagged("latest").filter(|it| fitting(it).is_some()).or_else(highest).map(String::as_str)
    }

    pub fn latest(&self) -> Option<&str> {
        self.choose("")
    }

    /// Its `package.json`, with `dist`. Old ones have fields of every shape, so it is left untyped.
    pub fn release(&self, version: &str) -> Value {
        self.versions
            .get(version)
            .and_then(|it| serde_json::from_str(it.get()).ok())
            .unwrap_or_default()
    }
}

impl Registry {
    pub async fn new(chosen: Option<&BaseUrl>, user_home: &Path) -> Self {
        let bytes = tokio::fs::read(user_home.join(".npmrc")).await.unwrap_or_default();
        let text = decode_text(&bytes).unwrap_or_default();
        let mut npmrc = Npmrc::parse(&text, |name| std::env::var(name).ok());
        if let Some(chosen) = chosen {
            npmrc.set_registry(chosen.url());
        }
        Self {
            npmrc,
            document_bytes: AtomicU64::new(0),
            clients: Default::default(),
            documents: Mutex::default(),
        }
    }

    /// The code of the error is `MissingDependency` if there is no such package.
    pub async fn document(&self, name: &str) -> ApiResult<Arc<Document>> {
        let cell = {
            let mut documents = self.documents.lock().unwrap_or_else(PoisonError::into_inner);
            documents.entry(name.to_owned()).or_default().clone()
        };
        cell.get_or_init(|| self.fetch_document(name)).await.clone()
    }

    pub async fn tarball(&self, name: &str, version: &str, limit: u64) -> ApiResult<Vec<u8>> {
        let label = format!("{name}@{version}");
        let release = self.document(name).await?.release(version);
        let gone =
            || ErrorCode::MissingDependency.says(format!("the registry no longer has {label}"));
        let listed = release["dist"]["tarball"].as_str().ok_or_else(gone)?;
        // As npm does, since some mirrors leave npm's own address in what they serve.
        let url = match listed.parse().map_err(|_| gone())? {
            url if is_npm(&url) => self.url(name, url.path().trim_start_matches('/'))?,
            url => url,
        };
        let oversize = || too_large(&format!("{label} is"), limit, "packages.unpacked_mb");
        let answer = self.get(&url, |request| request, limit, oversize).await?;
        Ok(answer.ok_or_else(gone)?.0)
    }

    async fn fetch_document(&self, name: &str) -> ApiResult<Arc<Document>> {
        if self.document_bytes.load(Ordering::Relaxed) > ALL_DOCUMENTS_BYTES {
            return Err(ErrorCode::TooLarge
                .says("the registry's lists of its packages' versions are too long to hold"));
        }
        let url = self.url(name, &name.replace('/', "%2f"))?;
        let prepare = |request: RequestBuilder| {
            request.header(ACCEPT, ABBREVIATED).header(ACCEPT_ENCODING, "gzip")
        };
        let unreadable = || unavailable(&url, &format!("what it says of {name} cannot be read"));
        let Some((bytes, is_gzip)) = self.get(&url, prepare, DOCUMENT_BYTES, unreadable).await?
        else {
            let problem = format!("the registry has no package named {name:?}. Check its spelling");
            return Err(ErrorCode::MissingDependency.says(problem));
        };
        let parse = move || {
            let mut plain = Vec::new();
            if is_gzip {
                GzDecoder::new(&*bytes).take(DOCUMENT_BYTES).read_to_end(&mut plain).ok()?;
            }
            serde_json::from_slice(if is_gzip { &plain } else { &bytes }).ok()
        };
        let document: Document = spawn_blocking(parse).await?.ok_or_else(unreadable)?;
        let bytes = document.versions.values().map(|it| it.get().len() as u64).sum();
        self.document_bytes.fetch_add(bytes, Ordering::Relaxed);
        Ok(Arc::new(document))
    }

    fn url(&self, package: &str, path: &str) -> ApiResult<Url> {
        let base = self.npmrc.registry_of(package);
        format!("{}/{path}", base.trim_end_matches('/')).parse().map_err(|_| {
            let problem = "the `registry` of the owner's npm settings is not a URL. They can mend it, or set packages.registry";
            ErrorCode::RegistryUnavailable.says(problem)
        })
    }

    /// The body, and whether it is gzipped. `None` for a 404.
    async fn get(
        &self,
        url: &Url,
        prepare: impl Fn(RequestBuilder) -> RequestBuilder,
        limit: u64,
        oversize: impl Fn() -> ApiError,
    ) -> ApiResult<Option<(Vec<u8>, bool)>> {
        let client = self.client(url).await?;
        let mut problem = String::new();
        for attempt in 0..ATTEMPTS {
            tokio::time::sleep(PAUSE * attempt).await;
            let mut request = prepare(client.get(url.clone()));
            if let Some(header) = self.npmrc.authorization(url) {
                request = request.header(AUTHORIZATION, header);
            }
            problem = match request.send().await {
                Ok(response) if response.status() == StatusCode::NOT_FOUND => return Ok(None),
                Ok(response) if response.status().is_success() => {
                    let is_gzip =
                        response.headers().get(CONTENT_ENCODING).is_some_and(|it| it == "gzip");
                    match read(response, limit).await {
                        Ok(bytes) => return Ok(Some((bytes.ok_or_else(&oversize)?, is_gzip))),
                        Err(error) => root_cause(error),
                    }
                }
                Ok(response) => {
                    format!("it answered {} for {}", response.status(), shorten(url.path(), 200))
                }
                Err(error) if error.is_timeout() => {
                    return Err(unavailable(url, "it gave no answer"));
                }
                Err(error) => root_cause(error),
            };
        }
        Err(unavailable(url, &problem))
    }

    async fn client(&self, url: &Url) -> ApiResult<&Client> {
        let is_local =
            BaseUrl::try_from(url.origin().ascii_serialization()).is_ok_and(|it| it.is_loopback());
        let build = move || {
            let builder =
                Client::builder().no_gzip().connect_timeout(SILENCE).read_timeout(SILENCE);
            let builder = builder.user_agent(concat!("sigil-console/", env!("CARGO_PKG_VERSION")));
            if is_local { builder.no_proxy() } else { builder }.build()
        };
        let made = self.clients[usize::from(is_local)].get_or_try_init(|| async {
            spawn_blocking(build).await?.map_err(|error| failed(root_cause(error)))
        });
        made.await
    }
}

/// `None` if it is longer than `limit`.
async fn read(mut response: reqwest::Response, limit: u64) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if (bytes.len() + chunk.len()) as u64 > limit {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

fn unavailable(url: &Url, problem: &str) -> ApiError {
    let host = &url[url::Position::BeforeHost..url::Position::BeforePath];
    ErrorCode::RegistryUnavailable
        .says(format!("the registry at {host} is not available ({problem}). Try again later"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_version_is_chosen_as_npm_would() {
        let versions = ["1.0.0", "1.10.0", "1.9.0", "2.0.0", "2.1.0", "3.0.0-beta.1"];
        let versions: serde_json::Map<_, _> =
            versions.iter().map(|it| (it.to_string(), json!({}))).collect();
        let document = json!({ "dist-tags": { "latest": "2.0.0", "next": "3.0.0-beta.1" }, "versions": versions });
        let document: Document = serde_json::from_str(&document.to_string()).unwrap();
        for (range, chosen) in [
            ("", Some("2.0.0")),
            (">=1", Some("2.0.0")),
            ("1", Some("1.10.0")),
            ("~2.1", Some("2.1.0")),
            ("next", Some("3.0.0-beta.1")),
            ("3", None),
            ("newest", None),
        ] {
            assert_eq!(document.choose(range), chosen, "{range}");
        }
    }
}
