//! The owner API of a `sigil serve` that has the same home, over its port.
//!
//! That program can end, move or restart at any time, and another can take its port. So nothing is
//! remembered: before each request the port is looked up again, and has to prove that it is ours.

use std::future::ready;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::header::AUTHORIZATION;
use http::{Method, Request, Response, StatusCode};
use serde::de::DeserializeOwned;
use sigil_runtime::wire::PERMIT_HEADER;
use sigil_runtime::{Home, Instance, PortHolder, root_cause};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use crate::link::Chunks;

const LONGEST_EVENT: usize = 1 << 20;
const ENDED: &str = "`sigil serve` does not answer.";

#[derive(Clone)]
pub struct Attachment {
    home: Home,
    http: reqwest::Client,
}

pub enum AttachError {
    /// It is quitting, and the home will be free.
    Draining,
    /// A sentence.
    Other(String),
}

impl Attachment {
    pub async fn to(home: Home) -> Result<Self, AttachError> {
        // Only plain HTTP is spoken, so the system's certificates need not be read.
        let http = sigil_runtime::client_builder().tls_certs_only([]).build();
        let this = Self { home, http: http.map_err(|error| AttachError::Other(broken(error)))? };
        for path in ["/_health", "/_api/status"] {
            match this.get(path).await.map_err(AttachError::Other)?.status() {
                StatusCode::OK => {}
                StatusCode::SERVICE_UNAVAILABLE => return Err(AttachError::Draining),
                status => {
                    return Err(AttachError::Other(format!("It answers {status} to owner.token.")));
                }
            }
        }
        Ok(this)
    }

    pub async fn send(&self, request: Request<Bytes>) -> Result<Response<Chunks>, String> {
        let instance = Instance::of(&self.home).ok().flatten().ok_or(ENDED)?;
        match instance.challenge(&self.http).await {
            PortHolder::Instance => {}
            PortHolder::Nobody => return Err(ENDED.to_owned()),
            PortHolder::Stranger => {
                return Err(format!("What answers at {} is not Sigil Console.", instance.url));
            }
        }
        let token = self.home.owner_token().ok().flatten();
        let token =
            token.ok_or("owner.token cannot be read. Restart `sigil serve` for a new one.")?;

        let (mut head, body) = request.into_parts();
        head.headers.remove(AUTHORIZATION);
        // Only a path can follow the port without changing whom the token goes to.
        let path = head.uri.path_and_query().map(|path| path.as_str());
        let path = path.filter(|path| path.starts_with('/')).ok_or("That request has no path.")?;
        // A token is not enough to set an MCP server's command or a secret in it, and the window may.
        let may_add = head.method == Method::POST && path.starts_with("/_api/server")
            || head.method == Method::PUT && path.starts_with("/_api/secrets/");
        let permit = may_add.then(|| self.home.issue_permit().ok()).flatten();
        let request = self.http.request(head.method, format!("{}{path}", instance.url));
        let request =
            permit.iter().fold(request, |request, (_, name)| request.header(PERMIT_HEADER, name));
        let request = request.headers(head.headers).bearer_auth(token).body(body);
        let answer = request.send().await.map_err(broken)?;

        let status = answer.status();
        let headers = answer.headers().clone();
        let mut response = Response::new(answer.bytes_stream().map_err(broken).boxed());
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    /// The runtime's server-sent events, each of which is one line of JSON. Those that only a newer
    /// version knows are left out.
    pub async fn listen<T>(&self, path: &str) -> Result<BoxStream<'static, T>, String>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let response = self.get(path).await?;
        if !response.status().is_success() {
            return Err(format!("`sigil serve` answers {} to {path}.", response.status()));
        }
        let bytes = StreamReader::new(response.into_body().map_err(std::io::Error::other));
        let lines = FramedRead::new(bytes, LinesCodec::new_with_max_length(LONGEST_EVENT));
        let event = |line: String| serde_json::from_str(line.strip_prefix("data:")?).ok();
        Ok(lines
            .take_while(|line| ready(line.is_ok()))
            .filter_map(move |line| ready(line.ok().and_then(event)))
            .boxed())
    }

    async fn get(&self, path: &str) -> Result<Response<Chunks>, String> {
        self.send(Request::get(path).body(Bytes::new()).map_err(|error| error.to_string())?).await
    }
}

fn broken(error: reqwest::Error) -> String {
    format!("The connection to `sigil serve` broke: {}.", root_cause(error))
}
