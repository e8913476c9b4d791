//! Secrets, encrypted in the registry under one key that is kept elsewhere.
//!
//! The key is fetched at first use, never at start-up: a keychain may prompt, or hang.

mod key;

use std::collections::{BTreeMap, VecDeque};

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use hmac::{Hmac, Mac};
use parking_lot::RwLock;
use sha2::{Digest, Sha256};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::Action;
use sigil_base::capability::check_binding_name;
use sigil_base::config::{Config, SecretRef};
use sigil_base::masking::mask_values;
use sigil_core::{AgentName, Timestamp};

use crate::registry::{EncryptedSecret, Registry, RegistryError};
pub use key::{KeyPlace, KeyStore};

const VALUE_BYTES: usize = 64 << 10;
const SECRET_LIMIT: usize = 1000;
/// Calls that began before a change still hold the old value, which must stay masked.
const VALUES_MASKED: usize = 3;
const NONCE_BYTES: usize = 24;

pub struct Vault {
    registry: Registry,
    keeper: KeyStore,
    placeholder_key: String,
    state: RwLock<State>,
    /// Held across a change, so that a key is never replaced while a secret is encrypted with it.
    changing: tokio::sync::Mutex<()>,
}

struct State {
    place: Option<KeyPlace>,
    secrets: BTreeMap<String, Entry>,
    changes: u64,
}

struct Entry {
    secret: EncryptedSecret,
    revision: u64,
    /// The values that have been handed to a capability, newest first.
    revealed: VecDeque<String>,
}

impl Vault {
    pub async fn open(registry: Registry, keeper: KeyStore) -> Result<Self, RegistryError> {
        let entry = |secret: EncryptedSecret| {
            (secret.name.clone(), Entry { secret, revision: 0, revealed: [].into() })
        };
        let secrets = registry.secrets().await?.into_iter().map(entry).collect();
        let state = State { place: registry.key_place().await?, secrets, changes: 0 };
        Ok(Self {
            placeholder_key: registry.placeholder_key().await?,
            state: RwLock::new(state),
            changing: Default::default(),
            registry,
            keeper,
        })
    }

    /// What an agent's code gets for a sealed secret. It is the same in a URL, a header or JSON. It
    /// cannot be guessed, or a caller could put it in the input and have it filled in.
    pub fn placeholder(&self, agent: &AgentName, name: &str) -> String {
        let hash = Sha256::digest(format!("{} {agent} {name}", self.placeholder_key));
        format!("sigil_sealed_{name}_{}", hex::encode(&hash[..12]))
    }

    pub fn place(&self) -> Option<KeyPlace> {
        self.state.read().place.clone()
    }

    /// Each name, with when it was last set.
    pub fn list(&self) -> Vec<(String, Timestamp)> {
        self.state
            .read()
            .secrets
            .iter()
            .map(|(name, entry)| (name.clone(), entry.secret.updated_at))
            .collect()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.state.read().secrets.contains_key(name)
    }

    /// Whether revealing a secret is sure to show the owner no prompt.
    pub fn is_unlocked(&self) -> bool {
        self.place().is_some_and(|place| self.keeper.is_unlocked(&place))
    }

    /// Rises when any of these secrets changes.
    pub fn revision<'a>(&self, names: impl Iterator<Item = &'a str>) -> u64 {
        names
            .filter_map(|name| Some(self.state.read().secrets.get(name)?.revision))
            .max()
            .unwrap_or(0)
    }

    pub async fn set(&self, name: &str, value: &str, now: Timestamp) -> ApiResult<()> {
        check_binding_name(name)
            .map_err(|problem| ErrorCode::InvalidName.says(format!("{problem}.")))?;
        if value.is_empty() || value.len() > VALUE_BYTES {
            let sentence =
                format!("The value of {name} must be 1 byte to {} kB long.", VALUE_BYTES >> 10);
            return Err(ErrorCode::InvalidRequest.says(sentence).about("value"));
        }
        let _changing = self.changing.lock().await;
        let count = self.state.read().secrets.len();
        if count >= SECRET_LIMIT && !self.contains(name) {
            let sentence = format!("There are {SECRET_LIMIT} secrets already. Delete one first.");
            return Err(ErrorCode::QuotaExceeded.says(sentence));
        }
        let place = match self.place() {
            Some(place) if count > 0 => place,
            earlier => self.keeper.make_key(earlier).await?,
        };
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload { msg: value.as_bytes(), aad: name.as_bytes() };
        let encrypted = self.cipher(&place).await?.encrypt(&XNonce::from(nonce), payload);
        let encrypted = encrypted
            .map_err(|_| ErrorCode::Internal.says("The secret could not be encrypted."))?;
        let secret = EncryptedSecret {
            name: name.to_owned(),
            updated_at: now,
            ciphertext: [&nonce, &*encrypted].concat(),
        };
        self.registry.save_secret(&secret, &place).await?;

        let mut state = self.state.write();
        state.place = Some(place);
        state.changes += 1;
        let revealed = state.secrets.remove(name).map(|entry| entry.revealed).unwrap_or_default();
        let entry = Entry { secret, revision: state.changes, revealed };
        state.secrets.insert(name.to_owned(), entry);
        Ok(())
    }

    /// A key of the app's own, which is stored nowhere and so is as safe as the secrets. It lasts as
    /// long as their key does.
    pub async fn derive_key(&self, purpose: &str) -> ApiResult<[u8; 32]> {
        let _changing = self.changing.lock().await;
        // One that cannot be read just now is not replaced, as it is for a first secret.
        let place = match self.place() {
            Some(place) => place,
            None => {
                let place = self.keeper.make_key(None).await?;
                self.registry.save_key_place(&place).await?;
                self.state.write().place.insert(place).clone()
            }
        };
        let mac = Hmac::<Sha256>::new_from_slice(&self.keeper.key(&place).await?)
            .map_err(|_| ErrorCode::Internal.says("No key could be derived."))?;
        Ok(mac.chain_update(purpose).finalize().into_bytes().into())
    }

    pub async fn delete(&self, name: &str) -> ApiResult<()> {
        let _changing = self.changing.lock().await;
        self.registry.delete_secret(name).await?;
        self.state.write().secrets.remove(name);
        Ok(())
    }

    /// For a capability that has been granted it. No interface shows the result.
    pub async fn reveal(&self, name: &str) -> ApiResult<String> {
        let ciphertext =
            self.state.read().secrets.get(name).map(|entry| entry.secret.ciphertext.clone());
        let (Some(ciphertext), Some(place)) = (ciphertext, self.place()) else {
            return Err(ErrorCode::GrantMissing
                .says(format!("The secret {name} has no value."))
                .advising(
                    format!("The owner can set one with `sigil secret set {name}`."),
                    Action::SetSecret { name: name.to_owned() },
                ));
        };
        let cipher = self.cipher(&place).await?;
        let open = |(nonce, msg): (&[u8; NONCE_BYTES], &[u8])| {
            let value =
                cipher.decrypt(&XNonce::from(*nonce), Payload { msg, aad: name.as_bytes() });
            String::from_utf8(value.ok()?).ok()
        };
        let value = ciphertext.split_first_chunk().and_then(open).ok_or_else(|| {
            ErrorCode::SecretsLocked
                .says(format!("The secret {name} does not open with the stored key."))
                .advising(
                    "The owner has to set it again.",
                    Action::SetSecret { name: name.to_owned() },
                )
        })?;
        if let Some(entry) = self.state.write().secrets.get_mut(name)
            && !entry.revealed.contains(&value)
        {
            entry.revealed.truncate(VALUES_MASKED - 1);
            entry.revealed.push_front(value.clone());
        }
        Ok(value)
    }

    /// One of the app's own credentials, wherever the settings say that it is.
    pub async fn resolve(&self, reference: &SecretRef) -> ApiResult<String> {
        match reference {
            SecretRef::Stored(name) => self.reveal(name).await,
            SecretRef::Environment(name) => from_environment(name),
        }
    }

    /// The names and values to mask: those that have been revealed, and the app's own in its environment.
    pub fn known_values(&self, config: &Config) -> Vec<(String, String)> {
        let keys = config.upstreams.values().filter_map(|upstream| upstream.key.as_ref());
        let keys = keys.chain([&config.cloudflare.token]).chain(config.kept_webhook());
        let variables = keys.filter_map(SecretRef::variable);
        let set = variables.filter_map(|name| Some((name.into(), from_environment(name).ok()?)));
        self.opened().into_iter().chain(set).collect()
    }

    /// Hides the named secrets, as they are and as they look inside JSON or a URL. Hiding any others
    /// would let a capability test guesses at them.
    pub fn mask<'a>(&self, text: String, names: impl Iterator<Item = &'a str>) -> String {
        let state = self.state.read();
        let entries = names.filter_map(|name| state.secrets.get_key_value(name));
        mask_values(text, entries.flat_map(values_of), false)
    }

    /// Each name with each of its values that has been revealed, to mask them for the owner.
    pub fn opened(&self) -> Vec<(String, String)> {
        let state = self.state.read();
        let values = state.secrets.iter().flat_map(values_of);
        values.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    /// Makes every secret known to [`Vault::opened`], unless that would prompt the owner.
    pub async fn open_all_unlocked(&self) {
        if self.is_unlocked() {
            for (name, _) in self.list() {
                // One that cannot be opened stays as unknown as it was.
                let _ = self.reveal(&name).await;
            }
        }
    }

    async fn cipher(&self, place: &KeyPlace) -> ApiResult<XChaCha20Poly1305> {
        Ok(XChaCha20Poly1305::new(&self.keeper.key(place).await?.into()))
    }
}

pub fn from_environment(name: &str) -> ApiResult<String> {
    std::env::var(name).map_err(|_| {
        ErrorCode::GrantMissing
            .says(format!("The app was started without the environment variable {name}."))
    })
}

fn values_of<'a>(
    (name, entry): (&'a String, &'a Entry),
) -> impl Iterator<Item = (&'a str, &'a str)> {
    entry.revealed.iter().map(move |value| (name.as_str(), value.as_str()))
}
