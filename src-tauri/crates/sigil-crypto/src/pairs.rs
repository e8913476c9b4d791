//! What the kinds of key pair have in common.

use crate::{Hash, curve25519, nist, rsa};

/// A key's numbers, as JSON Web Keys list them.
///
/// | | Public | Private |
/// |---|---|---|
/// | RSA | n, e | n, e, d, p, q, dp, dq, qi |
/// | A curve | the point, in the `raw` format | d |
pub type Parts = Vec<Vec<u8>>;

#[derive(Clone, Copy)]
pub struct Scheme {
    /// Ed25519 has its own.
    pub hash: Option<Hash>,
    /// With one, RSA signs by PSS, and otherwise by PKCS #1 v1.5.
    pub salt_length: Option<usize>,
}

/// RSA, or one curve. A private key is PKCS #8 and a public key is SPKI, both in DER.
pub trait Family {
    fn public_parts(&self, public: &[u8]) -> Option<Parts>;

    fn private_parts(&self, private: &[u8]) -> Option<Parts>;

    fn public_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>>;

    fn private_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>>;

    fn public_of(&self, private: &[u8]) -> Option<Vec<u8>>;

    /// A new private key. RSA needs to be told more: see [`rsa::generate`].
    fn generate(&self) -> Option<Vec<u8>> {
        None
    }

    fn sign(&self, _private: &[u8], _: Scheme, _data: &[u8]) -> Option<Vec<u8>> {
        None
    }

    fn verify(&self, _public: &[u8], _: Scheme, _data: &[u8], _signature: &[u8]) -> Option<()> {
        None
    }

    /// The secret that the owners of the two keys share.
    fn agree(&self, _private: &[u8], _public: &[u8]) -> Option<Vec<u8>> {
        None
    }
}

pub fn family(name: &str) -> Option<&'static dyn Family> {
    Some(match name {
        "RSA" => &rsa::Rsa,
        "P-256" => &nist::P256,
        "P-384" => &nist::P384,
        "P-521" => &nist::P521,
        "Ed25519" => &curve25519::Ed25519,
        "X25519" => &curve25519::X25519,
        _ => return None,
    })
}
