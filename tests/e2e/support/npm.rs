use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};
use tokio::sync::watch;

/// An npm registry, on loopback.
#[derive(Clone)]
pub struct Npm {
    pub url: String,
    state: Arc<Mutex<Shelves>>,
    /// While it is true, tarballs wait.
    held: watch::Sender<bool>,
}

#[derive(Default)]
struct Shelves {
    documents: BTreeMap<String, Value>,
    tarballs: BTreeMap<String, Vec<u8>>,
    /// Each with its `Authorization`.
    asked: Vec<(String, Option<String>)>,
    is_down: bool,
}

impl Npm {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let npm = Self { url, state: Default::default(), held: Default::default() };
        tokio::spawn(
            axum::serve(listener, Router::new().fallback(answer).with_state(npm.clone()))
                .into_future(),
        );
        npm
    }

    /// The line of the config that points here. `more` adds keys to it.
    pub fn setting(&self, more: &str) -> String {
        format!("packages: {{ registry: \"{}\", {more} }}", self.url).replace(",  }", " }")
    }

    /// `label` is as in `yaml@2.0.0`, and `manifest` has the rest of `package.json`. It becomes `latest`.
    pub fn publish(&self, label: &str, mut manifest: Value, files: &[(&str, &str)]) {
        let (name, version) = label.rsplit_once('@').unwrap();
        (manifest["name"], manifest["version"]) = (name.into(), version.into());
        let files =
            files.iter().map(|(path, text)| (format!("package/{path}"), text.as_bytes().to_vec()));
        let own = ("package/package.json".to_owned(), manifest.to_string().into_bytes());
        self.shelve(manifest, Self::pack(files.chain([own])));
    }

    /// A real package, as npm has installed it.
    pub fn publish_folder(&self, folder: &Path) {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
        tar.append_dir_all("package", folder).unwrap();
        let manifest = serde_json::from_slice(&std::fs::read(folder.join("package.json")).unwrap());
        self.shelve(manifest.unwrap(), tar.into_inner().unwrap().finish().unwrap());
    }

    pub fn shelve(&self, mut manifest: Value, tarball: Vec<u8>) {
        let text = |field: &str| manifest[field].as_str().unwrap().to_owned();
        let (name, version) = (text("name"), text("version"));
        let path = format!("/{name}/-/{version}.tgz");
        let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&tarball)));
        manifest["dist"] =
            json!({ "tarball": format!("{}{path}", self.url), "integrity": integrity });
        let mut state = self.state.lock().unwrap();
        let document = state.documents.entry(format!("/{}", name.replace('/', "%2f"))).or_default();
        document["dist-tags"]["latest"] = version.clone().into();
        document["versions"][version] = manifest;
        state.tarballs.insert(path, tarball);
    }

    /// The paths are written as they are. Content that begins with `->` makes a link.
    pub fn pack(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, mut bytes) in files {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            if let Some(target) = bytes.strip_prefix(b"->") {
                header.set_entry_type(tar::EntryType::Symlink);
                header.set_link_name_literal(target).unwrap();
                bytes.clear();
            }
            header.set_size(bytes.len() as u64);
            header.set_cksum();
            tar.append(&header, bytes.as_slice()).unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap()
    }

    /// Serves other bytes under the same hash.
    pub fn tamper_with(&self, label: &str, tarball: Vec<u8>) {
        let (name, version) = label.rsplit_once('@').unwrap();
        self.state.lock().unwrap().tarballs.insert(format!("/{name}/-/{version}.tgz"), tarball);
    }

    pub fn set_down(&self, is_down: bool) {
        self.state.lock().unwrap().is_down = is_down;
    }

    pub fn hold_tarballs(&self, are_held: bool) {
        self.held.send_replace(are_held);
    }

    /// The paths since it was last asked, each with its `Authorization`.
    pub fn take_requests(&self) -> Vec<(String, Option<String>)> {
        std::mem::take(&mut self.state.lock().unwrap().asked)
    }
}

async fn answer(State(npm): State<Npm>, request: Request) -> Response {
    let path = request.uri().path().to_owned();
    let token = request.headers().get("authorization").map(|it| it.to_str().unwrap().to_owned());
    if path.ends_with(".tgz") {
        npm.held.subscribe().wait_for(|held| !held).await.unwrap();
    }
    let mut state = npm.state.lock().unwrap();
    state.asked.push((path.clone(), token));
    match (state.documents.get(&path), state.tarballs.get(&path)) {
        _ if state.is_down => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        (Some(document), _) => axum::Json(document.clone()).into_response(),
        (_, Some(tarball)) => tarball.clone().into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
