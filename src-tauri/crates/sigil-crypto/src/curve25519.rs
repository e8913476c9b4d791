//! Ed25519 and X25519, whose keys are 32 bytes in the wrappings of RFC 8410.

use ed25519_dalek::{Signature, Signer, SigningKey, Verifier, VerifyingKey};
use p256::pkcs8::der::asn1::{BitStringRef, OctetStringRef};
use p256::pkcs8::der::{Decode, Encode};
use p256::pkcs8::{
    AlgorithmIdentifierRef, ObjectIdentifier, PrivateKeyInfoRef, SubjectPublicKeyInfoRef,
};
use x25519_dalek::StaticSecret;

use crate::{Family, Parts, Scheme};

type Key = [u8; 32];

#[derive(Clone, Copy)]
pub enum Curve25519 {
    Ed25519,
    X25519,
}

pub use Curve25519::{Ed25519, X25519};

impl Curve25519 {
    fn algorithm(self) -> AlgorithmIdentifierRef<'static> {
        let oid = match self {
            Ed25519 => const { ObjectIdentifier::new_unwrap("1.3.101.112") },
            X25519 => const { ObjectIdentifier::new_unwrap("1.3.101.110") },
        };
        AlgorithmIdentifierRef { oid, parameters: None }
    }

    fn point(self, public: &[u8]) -> Option<Key> {
        let info = SubjectPublicKeyInfoRef::from_der(public).ok()?;
        info.algorithm.assert_algorithm_oid(self.algorithm().oid).ok()?;
        info.subject_public_key.as_bytes()?.try_into().ok()
    }

    fn secret(self, private: &[u8]) -> Option<Key> {
        let info = PrivateKeyInfoRef::from_der(private).ok()?;
        info.algorithm.assert_algorithm_oid(self.algorithm().oid).ok()?;
        <&OctetStringRef>::from_der(info.private_key.as_bytes()).ok()?.as_bytes().try_into().ok()
    }
}

fn only_key(parts: &[Vec<u8>]) -> Option<&Key> {
    parts.first()?.as_slice().try_into().ok()
}

impl Family for Curve25519 {
    fn public_parts(&self, public: &[u8]) -> Option<Parts> {
        Some(vec![self.point(public)?.into()])
    }

    fn private_parts(&self, private: &[u8]) -> Option<Parts> {
        Some(vec![self.secret(private)?.into()])
    }

    fn public_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>> {
        let subject_public_key = BitStringRef::from_bytes(only_key(parts)?).ok()?;
        SubjectPublicKeyInfoRef { algorithm: self.algorithm(), subject_public_key }.to_der().ok()
    }

    fn private_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>> {
        let inner = OctetStringRef::new(only_key(parts)?).ok()?.to_der().ok()?;
        PrivateKeyInfoRef::new(self.algorithm(), OctetStringRef::new(&inner).ok()?).to_der().ok()
    }

    fn public_of(&self, private: &[u8]) -> Option<Vec<u8>> {
        let secret = self.secret(private)?;
        let point = match self {
            Ed25519 => SigningKey::from_bytes(&secret).verifying_key().to_bytes(),
            X25519 => x25519_dalek::PublicKey::from(&StaticSecret::from(secret)).to_bytes(),
        };
        self.public_from(&[point.into()])
    }

    fn generate(&self) -> Option<Vec<u8>> {
        self.private_from(&[crate::random(size_of::<Key>())?])
    }

    fn sign(&self, private: &[u8], _: Scheme, data: &[u8]) -> Option<Vec<u8>> {
        Some(SigningKey::from_bytes(&Ed25519.secret(private)?).sign(data).to_bytes().into())
    }

    fn verify(&self, public: &[u8], _: Scheme, data: &[u8], signature: &[u8]) -> Option<()> {
        let key = VerifyingKey::from_bytes(&Ed25519.point(public)?).ok()?;
        key.verify(data, &Signature::from_slice(signature).ok()?).ok()
    }

    fn agree(&self, private: &[u8], public: &[u8]) -> Option<Vec<u8>> {
        let ours = StaticSecret::from(X25519.secret(private)?);
        let shared = ours.diffie_hellman(&X25519.point(public)?.into());
        shared.was_contributory().then(|| shared.to_bytes().into())
    }
}
