//! Sends a server's requests with its OAuth token, and refreshes that one time however many need it.
//!
//! rmcp's own client refreshes once for each request that was refused, and within that request. The
//! first can withdraw the token that another is about to use, and a hang-up would lose the new ones.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use http::{HeaderName, HeaderValue};
use parking_lot::Mutex;
use rmcp::model::ClientJsonRpcMessage;
use rmcp::transport::auth::{AuthError, AuthorizationManager};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};

/// A call that is running may have been sent with an earlier one.
const TOKENS_MASKED: usize = 3;

type Headers = HashMap<HeaderName, HeaderValue>;
type Sent<T> = Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub(crate) struct Authorized {
    http: reqwest::Client,
    manager: Arc<tokio::sync::Mutex<AuthorizationManager>>,
    /// The newest first.
    used: Arc<Mutex<VecDeque<String>>>,
}

impl Authorized {
    pub fn new(http: reqwest::Client, manager: AuthorizationManager) -> Self {
        Self { http, manager: Arc::new(manager.into()), used: Arc::default() }
    }

    pub fn used_tokens(&self) -> Vec<String> {
        self.used.lock().iter().cloned().collect()
    }

    /// One other than the one that was `refused`. `None` if only a sign-in would give one.
    async fn token(&self, refused: Option<String>) -> Sent<Option<String>> {
        let manager = self.manager.clone();
        let fetch = tokio::spawn(async move {
            let manager = manager.lock().await;
            let token = manager.get_access_token().await?;
            if refused != Some(token.clone()) {
                return Ok(token);
            }
            manager.refresh_token().await?;
            manager.get_access_token().await
        });
        let token = match fetch.await? {
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => {
                return Ok(None);
            }
            // The issuer has forgotten our registration.
            Err(AuthError::TokenRefreshFailed(why)) if why.contains("invalid_client") => {
                return Ok(None);
            }
            other => other?,
        };
        let mut used = self.used.lock();
        if !used.contains(&token) {
            used.truncate(TOKENS_MASKED - 1);
            used.push_front(token.clone());
        }
        Ok(Some(token))
    }

    async fn send<T, F: Future<Output = Sent<T>>>(
        &self,
        request: impl Fn(Option<String>) -> F,
    ) -> Sent<T> {
        let token = self.token(None).await?;
        let challenge = match request(token.clone()).await {
            Err(StreamableHttpError::AuthRequired(challenge)) if token.is_some() => challenge,
            other => return other,
        };
        match self.token(token).await? {
            Some(token) => request(Some(token)).await,
            None => Err(StreamableHttpError::AuthRequired(challenge)),
        }
    }
}

impl StreamableHttpClient for Authorized {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Sent<StreamableHttpPostResponse> {
        self.send(|token| {
            self.http.post_message(
                uri.clone(),
                message.clone(),
                session.clone(),
                token,
                headers.clone(),
            )
        })
        .await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Sent<()> {
        self.send(|token| {
            self.http.delete_session(uri.clone(), session.clone(), token, headers.clone())
        })
        .await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Sent<BoxedSseResponse> {
        self.send(|token| {
            self.http.get_stream(
                uri.clone(),
                session.clone(),
                last_event.clone(),
                token,
                headers.clone(),
            )
        })
        .await
    }
}
