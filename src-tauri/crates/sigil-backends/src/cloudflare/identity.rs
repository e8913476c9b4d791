//! What marks a script as this installation's, and the key that signs its calls.

use std::time::Duration;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Serialize;
use sha2::{Digest, Sha256};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_store::registry::{Registry, RegistryError};
use sigil_store::secrets::Vault;

use super::system_time;

/// Signs the passes that Workers let through.
pub(super) struct Signer {
    pub public_key: [u8; 32],
    pair: Ed25519KeyPair,
}

/// What a guard is asked to let through.
#[derive(Default, Serialize)]
pub(super) struct Claims<'a> {
    #[serde(rename = "use")]
    pub purpose: &'a str,
    pub name: &'a str,
    pub version: u32,
    pub build: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drop: Vec<&'a str>,
}

#[derive(Serialize)]
struct Expiring<'a> {
    #[serde(flatten)]
    claims: Claims<'a>,
    exp: i64,
}

/// `sigil-` and the installation's id: the tag on its scripts, and how its other names begin.
///
/// The stored identity signs nothing. Tags are on the account for good, so how it gives one cannot change.
pub(super) async fn load_tag(registry: &Registry) -> Result<String, RegistryError> {
    let identity = registry.cloudflare_identity(hex::encode(rand::random::<[u8; 32]>())).await?;
    let pair = hex::decode(identity).ok().and_then(|seed| Signer::from_seed(&seed));
    let pair = pair.ok_or_else(|| RegistryError::Unreadable("the installation's id".into()))?;
    Ok(format!("sigil-{}", hex::encode(&Sha256::digest(pair.public_key)[..6])))
}

impl Signer {
    /// It may show the keychain's prompt. The public key is part of each build, so after the vault's
    /// key has changed, as in an import, the Workers are uploaded again.
    pub async fn load(vault: &Vault) -> ApiResult<Self> {
        Self::from_seed(&vault.derive_key("signing passes to Workers").await?).ok_or_else(|| {
            ErrorCode::Internal.says("No key could be made to sign calls to Workers.")
        })
    }

    fn from_seed(seed: &[u8]) -> Option<Self> {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).ok()?;
        Some(Self { public_key: pair.public_key().as_ref().try_into().ok()?, pair })
    }

    pub fn sign(&self, claims: Claims<'_>, lifetime: Duration) -> String {
        let exp = (system_time() + lifetime).0 / 1000;
        let claims = encode(&Expiring { claims, exp });
        let signature = URL_SAFE_NO_PAD.encode(self.pair.sign(claims.as_bytes()));
        format!("{claims}.{signature}")
    }
}

/// JSON that can travel in a header or a URL.
pub(super) fn encode(value: &impl Serialize) -> String {
    URL_SAFE_NO_PAD.encode(serde_json::to_vec(value).unwrap_or_default())
}
