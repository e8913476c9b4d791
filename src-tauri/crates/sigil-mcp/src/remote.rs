//! A server that is reached by its URL, over Streamable HTTP.

mod authorized;
mod sign_in;
mod tokens;

use std::collections::HashMap;
use std::error::Error;

use http::{HeaderName, HeaderValue};
use parking_lot::Mutex;
use reqwest::redirect::Policy;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::AuthError;
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, InsufficientScopeError, StreamableHttpClientTransportConfig,
};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_base::http_client::root_cause;
use tokio_util::task::AbortOnDropHandle;
use url::{Host, Url};

use crate::keys::Keys;
use crate::{Server, Services};
use authorized::Authorized;
use tokens::Tokens;

const MOST_REDIRECTS: usize = 5;
const MOST_REQUESTS: usize = 64;

/// What all connections to one server share.
#[derive(Default)]
pub(crate) struct Remote {
    /// There is one, so that one refresh of its tokens runs at a time.
    client: Mutex<Option<Authorized>>,
    connecting: tokio::sync::Mutex<()>,
    /// The `WWW-Authenticate` of its last refusal, which says where to sign in, and for what.
    challenge: Mutex<Option<String>>,
    sign_in: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Remote {
    pub fn cancel_sign_in(&self) {
        self.sign_in.lock().take();
    }

    /// The access tokens that its answers might repeat.
    pub fn used_tokens(&self) -> Vec<String> {
        self.client.lock().as_ref().map(Authorized::used_tokens).unwrap_or_default()
    }
}

impl Server {
    pub(crate) async fn transport(
        &self,
        keys: &Keys,
        services: &Services,
    ) -> ApiResult<StreamableHttpClientTransport<Authorized>> {
        let url = self.url(keys)?;
        let header = |(name, value): (&String, _)| {
            let header = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::try_from(keys.fill(value).trim()).ok());
            header.ok_or_else(|| {
                self.failure(&format!(
                    "cannot be sent its header {name}, whose value is not one line of text."
                ))
            })
        };
        let headers =
            self.config.headers.iter().map(header).collect::<ApiResult<HashMap<_, _>>>()?;
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        let config = config.custom_headers(headers).max_concurrent_requests(MOST_REQUESTS);
        let client = self.client(&url, keys, services).await?;
        Ok(StreamableHttpClientTransport::with_client(client, config))
    }

    /// `what` goes on from the server's name, as in `cannot be reached`.
    pub(crate) fn explain(
        &self,
        what: &str,
        error: &(dyn Error + 'static),
        keys: &Keys,
    ) -> ApiError {
        let causes: Vec<_> = std::iter::successors(Some(error), |&it| it.source()).collect();
        let challenge = causes.iter().find_map(|cause| {
            let required =
                cause.downcast_ref::<AuthRequiredError>().map(|it| &it.www_authenticate_header);
            required.or(cause
                .downcast_ref::<InsufficientScopeError>()
                .map(|it| &it.www_authenticate_header))
        });
        let has_lapsed = causes
            .iter()
            .any(|it| matches!(it.downcast_ref(), Some(AuthError::AuthorizationRequired)));
        if challenge.is_none() && !has_lapsed {
            let root = causes.last().unwrap_or(&error).to_string();
            // A key that the owner has written into the URL is no agent's to see.
            let url = self.url(keys).map(String::from).unwrap_or_else(|_| "\0".into());
            let root = keys.mask(root.replace(&url, "its URL"), false);
            let failure =
                self.failure(&format!("{what}: {}.", shorten(root.trim_end_matches('.'), 600)));
            // rmcp gives the status only as text.
            let code =
                if root.contains("HTTP 429") { ErrorCode::RateLimited } else { failure.code };
            return ApiError { code, ..failure };
        }
        let offers_sign_in =
            has_lapsed || challenge.is_some_and(|it| it.contains("resource_metadata"));
        let refused = self.config.headers.iter().find(|(name, value)| {
            name.eq_ignore_ascii_case("authorization")
                || !offers_sign_in && value.references().next().is_some()
        });
        if let Some((name, _)) = refused {
            return self
                .failure(&format!("refuses its {name} header."))
                .advising("The owner has to give it a new key.", self.page());
        }
        if challenge.is_some() {
            *self.remote.challenge.lock() = challenge.cloned();
        }
        let name = &self.name;
        ErrorCode::SignInRequired
            .says(format!("The MCP server {name} needs the owner to sign in."))
            .advising(
                format!("Ask them to do so in the window, or with `sigil server sign-in {name}`."),
                self.page(),
            )
    }

    fn has_own_authorization(&self) -> bool {
        self.config.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
    }

    fn url(&self, keys: &Keys) -> ApiResult<Url> {
        let url = self.config.url.as_ref().and_then(|url| keys.fill(url).trim().parse().ok());
        url.ok_or_else(|| self.failure("has no URL."))
    }

    async fn client(&self, url: &Url, keys: &Keys, services: &Services) -> ApiResult<Authorized> {
        let _connecting = self.remote.connecting.lock().await;
        if let Some(client) = self.remote.client.lock().clone() {
            return Ok(client);
        }
        let tokens = Tokens::new(self, url, services);
        let manager = if self.has_own_authorization() {
            tokens.new_manager().await
        } else {
            tokens.manager().await
        };
        let manager = manager.map_err(|error| self.explain("cannot be reached", &error, keys))?;
        let client = Authorized::new(http_client(url, services).await?, manager);
        Ok(self.remote.client.lock().insert(client).clone())
    }
}

async fn http_client(url: &Url, services: &Services) -> ApiResult<reqwest::Client> {
    let connect_timeout = services.settings.load().proxy.connect_timeout.0;
    let builder =
        reqwest::Client::builder().redirect(within_origin()).connect_timeout(connect_timeout);
    let builder = if is_loopback(url) { builder.no_proxy() } else { builder };
    // Building one reads the system's certificates from disk.
    let built = tokio::task::spawn_blocking(|| builder.build()).await?;
    built.map_err(|error| {
        ErrorCode::Internal.says(format!("No HTTP client can be made: {}.", root_cause(error)))
    })
}

/// Many servers redirect `/mcp` to `/mcp/`. Another host must not get the headers.
fn within_origin() -> Policy {
    Policy::custom(|attempt| {
        let is_near =
            attempt.previous().first().is_some_and(|it| it.origin() == attempt.url().origin());
        if is_near && attempt.previous().len() <= MOST_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
