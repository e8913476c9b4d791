//! A server's OAuth tokens, kept as one secret in the vault.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use parking_lot::Mutex;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use sigil_base::clock::Clock;
use sigil_base::config::oauth_secret;
use sigil_store::secrets::Vault;
use url::Url;

use crate::keys::Keys;
use crate::{Server, Services};

/// It is stored as this JSON.
#[derive(Serialize, Deserialize)]
struct Saved {
    /// No other is sent these tokens, whatever the server's name comes to stand for.
    url: String,
    client_secret: Option<String>,
    credentials: StoredCredentials,
}

pub(super) struct Tokens {
    vault: Arc<Vault>,
    clock: Clock,
    secret: String,
    url: Url,
    /// That of the settings, or the one that came with our registration.
    pub client_secret: Mutex<Option<String>>,
    are_set_aside: AtomicBool,
}

struct Store(Arc<Tokens>);

impl Tokens {
    pub fn new(server: &Server, url: &Url, keys: &Keys, services: &Services) -> Self {
        let client_secret = server.config.oauth.as_ref().and_then(|it| it.client_secret.as_ref());
        Self {
            vault: services.vault.clone(),
            clock: services.clock.clone(),
            secret: oauth_secret(&server.name),
            url: url.clone(),
            client_secret: Mutex::new(client_secret.map(|it| keys.value(it))),
            are_set_aside: AtomicBool::new(false),
        }
    }

    /// If it `resumes`, it uses and refreshes the tokens that are stored. If not, it has none.
    pub async fn manager(
        self: &Arc<Self>,
        resumes: bool,
    ) -> Result<AuthorizationManager, AuthError> {
        // The owner chose the server, and a company's sign-in is often at a private address.
        let mut manager =
            AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await?;
        let Some(saved) = self.saved().await?.filter(|_| resumes) else { return Ok(manager) };
        self.keep_for(&mut manager);
        let secret = self.client_secret.lock().clone().or(saved.client_secret);
        self.client_secret.lock().clone_from(&secret);
        if manager.initialize_from_store().await? {
            let mut client = OAuthClientConfig::new(saved.credentials.client_id, self.url.as_str());
            client.client_secret = secret;
            manager.configure_client(client)?;
        }
        Ok(manager)
    }

    pub fn keep_for(self: &Arc<Self>, manager: &mut AuthorizationManager) {
        manager.set_credential_store(Store(self.clone()));
    }

    pub fn are_set_aside(&self) -> bool {
        self.are_set_aside.load(Ordering::Relaxed)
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
        if !self.vault.contains(&self.secret) || self.are_set_aside() {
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
        let Tokens { vault, clock, secret, url, client_secret, .. } = &*self.0;
        let saved = Saved {
            url: url.to_string(),
            client_secret: client_secret.lock().clone(),
            credentials,
        };
        let json = serde_json::json!(saved).to_string();
        vault
            .set(secret, &json, clock.wall())
            .await
            .map_err(|it| AuthError::CredentialStoreError(it.error))
    }

    /// rmcp asks for this when the server names another issuer, which an outage can seem to do. So
    /// they are only not used, and the next sign-in replaces them.
    async fn clear(&self) -> Result<(), AuthError> {
        self.0.are_set_aside.store(true, Ordering::Relaxed);
        Ok(())
    }
}
