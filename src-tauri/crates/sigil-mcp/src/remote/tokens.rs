//! A server's OAuth tokens, kept as one secret in the vault.

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, CredentialStore, OAuthClientConfig,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use sigil_base::clock::Clock;
use sigil_base::config::oauth_secret;
use sigil_store::secrets::Vault;
use url::Url;

use crate::{Server, Services};

/// It is stored as this JSON.
#[derive(Serialize, Deserialize)]
struct Saved {
    /// No other is sent these tokens, whatever the server's name comes to stand for.
    url: String,
    issuer: Issuer,
    credentials: StoredCredentials,
}

/// What a refresh needs beside the tokens. It goes where they came from, whatever the server says later.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Issuer {
    pub metadata: AuthorizationMetadata,
    pub client_secret: Option<String>,
}

#[derive(Clone)]
pub(super) struct Tokens {
    vault: Arc<Vault>,
    clock: Clock,
    secret: String,
    url: Url,
}

struct Store(Tokens, Issuer);

impl Tokens {
    pub fn new(server: &Server, url: &Url, services: &Services) -> Self {
        let (vault, clock) = (services.vault.clone(), services.clock.clone());
        Self { vault, clock, secret: oauth_secret(&server.name), url: url.clone() }
    }

    /// One that has no tokens.
    pub async fn new_manager(&self) -> Result<AuthorizationManager, AuthError> {
        // The owner chose the server, and a company's sign-in is often at a private address.
        AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await
    }

    /// One that uses and refreshes the tokens, if any are stored.
    pub async fn manager(&self) -> Result<AuthorizationManager, AuthError> {
        let mut manager = self.new_manager().await?;
        let Some(Saved { issuer, credentials, .. }) = self.saved().await? else {
            return Ok(manager);
        };
        let mut client = OAuthClientConfig::new(credentials.client_id, self.url.as_str());
        client.client_secret.clone_from(&issuer.client_secret);
        manager.set_metadata(issuer.metadata.clone());
        manager.configure_client(client)?;
        self.keep_for(&mut manager, issuer);
        Ok(manager)
    }

    pub fn keep_for(&self, manager: &mut AuthorizationManager, issuer: Issuer) {
        manager.set_credential_store(Store(self.clone(), issuer));
    }

    pub async fn scopes(&self) -> Vec<String> {
        self.saved()
            .await
            .ok()
            .flatten()
            .map(|it| it.credentials.granted_scopes)
            .unwrap_or_default()
    }

    async fn saved(&self) -> Result<Option<Saved>, AuthError> {
        if !self.vault.contains(&self.secret) {
            return Ok(None);
        }
        let json = self
            .vault
            .reveal(&self.secret)
            .await
            .map_err(|it| AuthError::CredentialStoreError(it.error))?;
        Ok(serde_json::from_str(&json).ok().filter(|saved: &Saved| saved.url == self.url.as_str()))
    }
}

#[async_trait]
impl CredentialStore for Store {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.0.saved().await?.map(|saved| saved.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let Self(Tokens { vault, clock, secret, url }, issuer) = self;
        let json =
            serde_json::json!(Saved { url: url.to_string(), issuer: issuer.clone(), credentials })
                .to_string();
        vault
            .set(secret, &json, clock.wall())
            .await
            .map_err(|it| AuthError::CredentialStoreError(it.error))
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.0
            .vault
            .delete(&self.0.secret)
            .await
            .map_err(|it| AuthError::CredentialStoreError(it.error))
    }
}
