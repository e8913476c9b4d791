//! The owner's sign-in: a URL for their browser, and a port on this machine for it to come back to.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use http::{StatusCode, Uri};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest,
    AuthorizationSession, WWWAuthenticateParams,
};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_sandbox::LogLevel;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::tokens::{Issuer, Tokens};
use crate::keys::Keys;
use crate::{Server, Servers};

const CLIENT_NAME: &str = "Sigil Console";
const PATH: &str = "/callback";
const FOR_THE_OWNER: Duration = Duration::from_secs(600);
const FOR_THE_SERVER: Duration = Duration::from_secs(30);

impl Servers {
    /// Returns the URL for the owner to open, and calls `done` once their tokens are stored. An earlier
    /// sign-in that is not finished is given up.
    pub async fn sign_in(
        &self,
        server: Arc<Server>,
        done: impl FnOnce() + Send + 'static,
    ) -> ApiResult<String> {
        let (name, services) = (server.name.clone(), &self.directory.services);
        if server.config.url.is_none() || server.has_own_authorization() {
            let sentence = format!(
                "{name} has no sign-in, since it has a command or an Authorization header."
            );
            return Err(ErrorCode::InvalidRequest.says(sentence));
        }
        let earlier = server.remote.sign_in.lock().take();
        if let Some(earlier) = earlier {
            earlier.abort();
            let _ = earlier.await;
        }
        let keys = Keys::of(&server, &self.directory).await?;
        let port = server
            .config
            .oauth
            .as_ref()
            .and_then(|it| it.callback_port)
            .map_or(0, |it| it.0 as u16);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let (address, listener) =
            listener.and_then(|it| Ok((it.local_addr()?, it))).map_err(|error| {
                ErrorCode::InUse
                    .says(format!("The port {port} cannot be opened for the sign-in: {error}."))
            })?;
        let url = server.url(&keys)?;
        let (tokens, http) =
            (Tokens::new(&server, &url, services), super::http_client(&url, services).await?);
        let session =
            begin(&server, (&url, &keys), (&tokens, &http), format!("http://{address}{PATH}"));
        let session = services.clock.within(FOR_THE_SERVER, session).await;
        let session =
            session.ok_or_else(|| server.failure("did not say in time where to sign in."))?;
        let session = Arc::new(session.map_err(|error| match error {
            AuthError::RegistrationFailed(problem) => server.failure(&format!(
                "did not register us ({}). If it has to know its clients beforehand, give it `oauth.client_id`.",
                keys.mask(problem, false)
            )),
            error => server.explain("offers no sign-in", &error, &keys),
        })?);
        let link = session.get_authorization_url().to_owned();
        // The owner's system opens whatever it is given.
        if !Url::parse(&link).is_ok_and(|it| matches!(it.scheme(), "http" | "https")) {
            return Err(server.failure("names a sign-in that is not a web page."));
        }

        let signed_in = CancellationToken::new();
        let (log, has_signed_in) = (server.log.clone(), signed_in.clone());
        let callback = async move |uri: Uri| match session
            .handle_callback_url(&format!("http://{address}{uri}"))
            .await
        {
            Ok(_) => {
                has_signed_in.cancel();
                (StatusCode::OK, format!("You are signed in to {name}. You can close this page."))
            }
            Err(error) => {
                let sentence = format!("The sign-in to {name} did not work: {error}.");
                log.write(LogLevel::Error, sentence.clone());
                (StatusCode::BAD_REQUEST, sentence + " Start it again from Sigil Console.")
            }
        };
        let serve = axum::serve(listener, Router::new().route(PATH, get(callback)));
        let clock = services.clock.clone();
        let wait = async move {
            let both = async {
                tokio::select! { _ = serve => {}, () = signed_in.cancelled() => done() }
            };
            clock.within(FOR_THE_OWNER, both).await;
        };
        *server.remote.sign_in.lock() = Some(AbortOnDropHandle::new(services.runtime.spawn(wait)));
        Ok(link)
    }
}

async fn begin(
    server: &Server,
    (url, keys): (&Url, &Keys),
    (tokens, http): (&Tokens, &reqwest::Client),
    redirect: String,
) -> Result<AuthorizationSession, AuthError> {
    let mut manager = tokens.new_manager().await?;
    let challenge = server.remote.challenge.lock().clone();
    let metadata = discover(&manager, challenge.as_deref(), url, http).await?;
    manager.set_metadata(metadata.clone());

    let settings = server.config.oauth.clone().unwrap_or_default();
    let mut scopes = match settings.scopes {
        scopes if scopes.is_empty() => manager.select_initial_scopes(&[]).await,
        scopes => scopes,
    };
    // A tool that needs one more scope must not cost the others theirs.
    if let Some(challenge) = challenge.map(|it| WWWAuthenticateParams::parse(&it, url)) {
        let more = challenge.scope.iter().filter(|_| challenge.is_insufficient_scope());
        let more: Vec<_> = more.flat_map(|it| it.split_whitespace()).map(String::from).collect();
        if !more.is_empty() {
            scopes.extend(more.into_iter().chain(tokens.scopes().await));
            scopes.sort();
            scopes.dedup();
        }
    }

    // A session could register us itself, but would keep the secret that a refresh needs to itself.
    let (client_id, client_secret) = match &settings.client_id {
        Some(id) => (keys.fill(id), settings.client_secret.map(|it| keys.value(&it))),
        None => {
            let names: Vec<_> = scopes.iter().map(String::as_str).collect();
            let client = manager.register_client(CLIENT_NAME, &redirect, &names).await?;
            (client.client_id, client.client_secret)
        }
    };
    let mut request = AuthorizationRequest::new(redirect).with_initial_scope_selection();
    request = request.with_scopes(scopes).with_preregistered_client(client_id);
    request.client_secret.clone_from(&client_secret);
    tokens.keep_for(&mut manager, Issuer { metadata, client_secret });
    AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)
}

/// In revision 2025-03-26, a server's own metadata may name an issuer at any path of its origin.
async fn discover(
    manager: &AuthorizationManager,
    challenge: Option<&str>,
    url: &Url,
    http: &reqwest::Client,
) -> Result<AuthorizationMetadata, AuthError> {
    let is_its_own = |issuer: &str| Url::parse(issuer).is_ok_and(|it| it.origin() == url.origin());
    match manager.resolve_metadata_from_challenge(challenge).await {
        Err(AuthError::AuthorizationServerMismatch { expected_issuer, received_issuer })
            if is_its_own(&expected_issuer) && is_its_own(&received_issuer) =>
        {
            let answer =
                http.get(url.join("/.well-known/oauth-authorization-server")?).send().await?;
            let metadata: AuthorizationMetadata = answer.error_for_status()?.json().await?;
            match metadata.issuer.as_ref() == Some(&received_issuer) {
                true => Ok(metadata),
                false => {
                    Err(AuthError::AuthorizationServerMismatch { expected_issuer, received_issuer })
                }
            }
        }
        resolved => Ok(resolved?.metadata),
    }
}
