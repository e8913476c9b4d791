//! ECDSA and ECDH on the NIST curves.

use getrandom::SysRng;
use p256::ecdsa::signature::hazmat::{PrehashVerifier, RandomizedPrehashSigner};
use p256::elliptic_curve::Generate;
use p256::elliptic_curve::sec1::ToSec1Point;
use p256::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};

use crate::{Family, Parts, Scheme};

/// A macro, since the bounds of a generic version would be longer than the code.
macro_rules! curve {
    ($name:ident, $curve:ident) => {
        pub struct $name;

        impl Family for $name {
            fn public_parts(&self, public: &[u8]) -> Option<Parts> {
                let key = $curve::PublicKey::from_public_key_der(public).ok()?;
                Some(vec![key.to_sec1_point(false).as_bytes().to_vec()])
            }

            fn private_parts(&self, private: &[u8]) -> Option<Parts> {
                Some(vec![$curve::SecretKey::from_pkcs8_der(private).ok()?.to_bytes().to_vec()])
            }

            fn public_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>> {
                let key = $curve::PublicKey::from_sec1_bytes(parts.first()?).ok()?;
                Some(key.to_public_key_der().ok()?.into_vec())
            }

            fn private_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>> {
                let key = $curve::SecretKey::from_slice(parts.first()?).ok()?;
                Some(key.to_pkcs8_der().ok()?.as_bytes().to_vec())
            }

            fn public_of(&self, private: &[u8]) -> Option<Vec<u8>> {
                let key = $curve::SecretKey::from_pkcs8_der(private).ok()?;
                Some(key.public_key().to_public_key_der().ok()?.into_vec())
            }

            fn generate(&self) -> Option<Vec<u8>> {
                let key = $curve::SecretKey::try_generate_from_rng(&mut SysRng).ok()?;
                self.private_from(&[key.to_bytes().to_vec()])
            }

            fn sign(&self, private: &[u8], scheme: Scheme, data: &[u8]) -> Option<Vec<u8>> {
                let key = $curve::ecdsa::SigningKey::from_pkcs8_der(private).ok()?;
                let signature: $curve::ecdsa::Signature =
                    key.sign_prehash_with_rng(&mut SysRng, &scheme.hash?.digest(data)).ok()?;
                Some(signature.to_bytes().to_vec())
            }

            fn verify(
                &self,
                public: &[u8],
                scheme: Scheme,
                data: &[u8],
                signature: &[u8],
            ) -> Option<()> {
                let key = $curve::ecdsa::VerifyingKey::from_public_key_der(public).ok()?;
                let signature = $curve::ecdsa::Signature::from_slice(signature).ok()?;
                key.verify_prehash(&scheme.hash?.digest(data), &signature).ok()
            }

            fn agree(&self, private: &[u8], public: &[u8]) -> Option<Vec<u8>> {
                let ours = $curve::SecretKey::from_pkcs8_der(private).ok()?;
                let theirs = $curve::PublicKey::from_public_key_der(public).ok()?;
                Some(ours.diffie_hellman(&theirs).raw_secret_bytes().to_vec())
            }
        }
    };
}

curve!(P256, p256);
curve!(P384, p384);
curve!(P521, p521);
