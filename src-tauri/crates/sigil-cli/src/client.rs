//! Finds the running app, and talks to it.

use reqwest::{Method, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sigil_runtime::{ApiError, ERROR_HEADER, Home, Instance, PortHolder};
use url::Url;

use crate::failure::{Exit, Failure};

pub struct Client {
    http: reqwest::Client,
    base: Url,
    token: String,
    /// The token is not the owner's file, so it may well be an agent's.
    pub is_delegated: bool,
}

impl Client {
    /// As the owner, or with `SIGIL_TOKEN`.
    pub async fn connect() -> Result<Self, Failure> {
        let home = Home::locate()?;
        let (http, base) = find(&home).await?;
        let delegated =
            std::env::var_os("SIGIL_TOKEN").map(|token| token.to_string_lossy().into_owned());
        // A variable that failed to expand must not turn an agent into the owner.
        if delegated.as_deref() == Some("") {
            return Err(Failure::usage(
                "SIGIL_TOKEN is empty. Give it a token, or unset it to act as the owner.",
            ));
        }
        let is_delegated = delegated.is_some();
        let token = delegated
            .map_or_else(|| home.owner_token(), |token| Ok(Some(token)))?
            .ok_or_else(|| {
                Failure::new(
                    Exit::NotAllowed,
                    "unauthorized",
                    "owner.token is missing. Restart the app for a new one.",
                )
            })?;
        Ok(Self { http, base, token, is_delegated })
    }

    pub async fn connect_with(home: &Home, token: String) -> Result<Self, Failure> {
        let (http, base) = find(home).await?;
        Ok(Self { http, base, token, is_delegated: true })
    }

    /// Each segment is escaped, so a name can never turn into another route.
    pub fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.extend(segments);
        }
        url
    }

    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.http.request(method, url).bearer_auth(&self.token)
    }

    /// A request to a route below `/_api`.
    pub fn api(&self, method: Method, route: &[&str]) -> RequestBuilder {
        self.request(method, self.url(&[&["_api"], route].concat()))
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &[&str]) -> Result<T, Failure> {
        receive(self.api(Method::GET, route)).await
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        route: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Failure> {
        receive(self.api(Method::POST, route).json(body)).await
    }
}

/// No token is sent until whatever is on the port has proved to be this home's app.
async fn find(home: &Home) -> Result<(reqwest::Client, Url), Failure> {
    let not_running = |detail: &str| {
        let sentence = format!(
            "Sigil Console is not running for {}{detail}. Open the app, or run `sigil serve`.",
            home.path().display()
        );
        Failure::new(Exit::NotRunning, "not_running", sentence)
    };
    let instance = Instance::of(home)?.ok_or_else(|| not_running(""))?;
    let base: Url = instance.url.parse().map_err(|_| not_running(""))?;
    // Only plain HTTP is spoken, so the system's certificates need not be read.
    let http = sigil_runtime::client_builder().tls_certs_only([]).build()?;

    match instance.challenge(&http).await {
        PortHolder::Instance => {}
        PortHolder::Nobody => return Err(not_running("")),
        PortHolder::Stranger => {
            return Err(not_running(&format!(", and another program has {}", instance.url)));
        }
    }
    Ok((http, base))
}

pub async fn receive<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Failure> {
    Ok(send(request).await?.json().await?)
}

/// Turns the app's own errors into failures. A capability's are its answer, and come back as they are.
pub async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await?;
    if response.headers().contains_key(ERROR_HEADER) {
        return Err(response.json::<ApiError>().await?.into());
    }
    Ok(response)
}
