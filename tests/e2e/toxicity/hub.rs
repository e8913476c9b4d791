//! A model hub on loopback. Like Hugging Face, it describes the weights in a redirect to a store.

use std::io;
use std::sync::Arc;

use aws_lc_rs::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use axum::Router;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use tokio::sync::watch;

use super::model::{Files, WEIGHTS};

/// How much of the weights a transfer sends before it heeds `Holding` or `Cutting`.
pub const FIRST_PART: usize = 4000;

#[derive(Clone, Copy, PartialEq)]
pub enum Mood {
    Willing,
    Holding,
    Cutting,
    IgnoringRanges,
    Corrupting,
    Refusing(u16),
}

#[derive(Clone)]
pub struct Hub {
    pub url: String,
    pub files: Arc<Files>,
    /// A transfer listens to it for as long as it is held.
    mood: watch::Sender<Mood>,
    asked: watch::Sender<usize>,
    starts: watch::Sender<Vec<usize>>,
}

impl Hub {
    pub async fn start(files: Files, mood: Mood) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let hub = Self {
            url: format!("http://{}/mirror", listener.local_addr().unwrap()),
            files: files.into(),
            mood: watch::Sender::new(mood),
            asked: Default::default(),
            starts: Default::default(),
        };
        let routes = Router::new()
            .route("/mirror/{maker}/{model}/resolve/main/{name}", get(resolve))
            .route("/store", get(store));
        tokio::spawn(axum::serve(listener, routes.with_state(hub.clone())).into_future());
        hub
    }

    pub fn set(&self, mood: Mood) {
        self.mood.send_replace(mood);
    }

    pub fn requests(&self) -> usize {
        *self.asked.borrow()
    }

    /// The byte from which each transfer of the weights was asked to start.
    pub fn starts(&self) -> Vec<usize> {
        self.starts.borrow().clone()
    }

    pub fn is_holding_a_transfer(&self) -> bool {
        self.mood.receiver_count() > 0
    }

    pub fn total_bytes(&self) -> usize {
        self.files.values().map(Vec::len).sum()
    }

    /// The small files, and the first part of the weights.
    pub fn bytes_when_held(&self) -> usize {
        self.total_bytes() - self.files[WEIGHTS].len() + FIRST_PART
    }
}

async fn resolve(State(hub): State<Hub>, Path([.., name]): Path<[String; 3]>) -> Response {
    hub.asked.send_modify(|count| *count += 1);
    if let Mood::Refusing(status) = *hub.mood.borrow() {
        return StatusCode::from_u16(status).unwrap().into_response();
    }
    let Some(file) = hub.files.get(name.as_str()) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if name != WEIGHTS {
        let blob = [format!("blob {}\0", file.len()).as_bytes(), file].concat();
        return ([("etag", etag(&SHA1_FOR_LEGACY_USE_ONLY, &blob))], file.clone()).into_response();
    }
    let headers = [
        ("location", "/store".to_owned()),
        ("x-linked-etag", etag(&SHA256, file)),
        ("x-linked-size", file.len().to_string()),
    ];
    (StatusCode::FOUND, headers).into_response()
}

async fn store(State(hub): State<Hub>, headers: HeaderMap) -> Response {
    let range = headers.get("range").map_or("bytes=0-", |range| range.to_str().unwrap());
    let start: usize = range["bytes=".len()..].trim_end_matches('-').parse().unwrap();
    hub.starts.send_modify(|starts| starts.push(start));
    let (mut mood, mut file) = (hub.mood.subscribe(), hub.files[WEIGHTS].clone());
    let start = if *mood.borrow() == Mood::IgnoringRanges { 0 } else { start };
    if *mood.borrow() == Mood::Corrupting {
        *file.last_mut().unwrap() ^= 1;
    }
    let (first, rest) = (file[start..FIRST_PART].to_vec(), file[FIRST_PART..].to_vec());
    let rest = stream::once(async move {
        let is_cut = *mood.wait_for(|it| *it != Mood::Holding).await.unwrap() == Mood::Cutting;
        if is_cut { Err(io::Error::other("cut")) } else { Ok(rest) }
    });
    let status = if start > 0 { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    (status, Body::from_stream(stream::iter([Ok(first)]).chain(rest))).into_response()
}

fn etag(algorithm: &'static Algorithm, bytes: &[u8]) -> String {
    let hex: String =
        digest(algorithm, bytes).as_ref().iter().map(|it| format!("{it:02x}")).collect();
    format!("\"{hex}\"")
}
