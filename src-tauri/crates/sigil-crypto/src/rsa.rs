//! RSASSA-PKCS1-v1_5, RSA-PSS and RSA-OAEP, with a modulus of 1024 to 8192 bits.

use std::fmt;

use getrandom::SysRng;
use rsa::pkcs1::der::Decode;
use rsa::pkcs1::{EncodeRsaPrivateKey, RsaPrivateKeyRef};
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use rsa::rand_core::{TryCryptoRng, TryRng};
use rsa::traits::PublicKeyParts;
use rsa::{BoxedUint, Oaep, Pkcs1v15Encrypt, Pkcs1v15Sign, PrivateKey, Pss, PublicKey};

use crate::hash::with_digest;
use crate::{Family, Halted, Hash, Parts, Scheme};

const MAX_BYTES: usize = PublicKey::MAX_SIZE / 8;

/// Above the length of the largest private key, which the `rsa` crate does not bound.
const MAX_DER: usize = 5 * MAX_BYTES;

pub(crate) struct Rsa;

/// A new private key. `halted` is asked before the search for each prime, which at 4096 bits takes
/// a second or so, and grows with the fourth power: hence no larger key.
pub fn generate(bits: usize, exponent: u32, halted: Halted<'_>) -> Option<Vec<u8>> {
    if bits > 4096 || exponent < 3 || exponent.is_multiple_of(2) {
        return None;
    }
    let key = PrivateKey::new_with_exp(&mut UntilHalted(halted), bits, exponent.into()).ok()?;
    Some(key.to_pkcs8_der().ok()?.as_bytes().to_vec())
}

pub fn encrypt(public: &[u8], hash: Hash, label: &[u8], data: &[u8]) -> Option<Vec<u8>> {
    let key = public_key(public)?;
    with_digest!(hash, D => key.encrypt(&mut SysRng, Oaep::<D>::new_with_label(label), data).ok())
}

/// There is no way back here, since the time that decrypting takes would give the key away.
pub fn encrypt_pkcs1(public: &[u8], data: &[u8]) -> Option<Vec<u8>> {
    public_key(public)?.encrypt(&mut SysRng, Pkcs1v15Encrypt, data).ok()
}

pub fn decrypt(private: &[u8], hash: Hash, label: &[u8], data: &[u8]) -> Option<Vec<u8>> {
    let key = private_key(private)?;
    with_digest!(hash, D => key.decrypt(Oaep::<D>::new_with_label(label), data).ok())
}

fn public_key(der: &[u8]) -> Option<PublicKey> {
    PublicKey::from_public_key_der(der).ok()
}

fn private_key(der: &[u8]) -> Option<PrivateKey> {
    (der.len() <= MAX_DER).then(|| PrivateKey::from_pkcs8_der(der).ok())?
}

fn number(bytes: &[u8]) -> Option<BoxedUint> {
    let digits = &bytes[bytes.iter().position(|byte| *byte != 0)?..];
    (digits.len() <= MAX_BYTES).then(|| BoxedUint::from_be_slice_vartime(digits))
}

impl Family for Rsa {
    fn public_parts(&self, public: &[u8]) -> Option<Parts> {
        let key = public_key(public)?;
        Some(vec![key.n_bytes().into(), key.e_bytes().into()])
    }

    fn private_parts(&self, private: &[u8]) -> Option<Parts> {
        let der = private_key(private)?.to_pkcs1_der().ok()?;
        let key = RsaPrivateKeyRef::from_der(der.as_bytes()).ok()?;
        let numbers = [
            key.modulus,
            key.public_exponent,
            key.private_exponent,
            key.prime1,
            key.prime2,
            key.exponent1,
            key.exponent2,
            key.coefficient,
        ];
        Some(numbers.iter().map(|number| number.as_bytes().to_vec()).collect())
    }

    fn public_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>> {
        let [n, e] = parts else { return None };
        Some(PublicKey::new(number(n)?, number(e)?).ok()?.to_public_key_der().ok()?.into_vec())
    }

    /// The primes may be left out, and what follows them is worked out afresh.
    fn private_from(&self, parts: &[Vec<u8>]) -> Option<Vec<u8>> {
        let [n, e, d, rest @ ..] = parts else { return None };
        let public = PublicKey::new(number(n)?, number(e)?).ok()?;
        let primes = rest.iter().take(2).map(|prime| number(prime)).collect::<Option<_>>()?;
        let key = PrivateKey::from_components(number(n)?, public.e().clone(), number(d)?, primes);
        Some(key.ok()?.to_pkcs8_der().ok()?.as_bytes().to_vec())
    }

    fn public_of(&self, private: &[u8]) -> Option<Vec<u8>> {
        Some(private_key(private)?.as_public_key().to_public_key_der().ok()?.into_vec())
    }

    fn sign(&self, private: &[u8], scheme: Scheme, data: &[u8]) -> Option<Vec<u8>> {
        let key = private_key(private)?;
        let hash = scheme.hash?;
        let digest = hash.digest(data);
        with_digest!(hash, D => match scheme.salt_length {
            Some(length) if length > key.size() => None,
            Some(length) => key.sign(Pss::<D>::new_with_salt(length), &digest).ok(),
            None => key.sign(Pkcs1v15Sign::new::<D>(), &digest).ok(),
        })
    }

    fn verify(&self, public: &[u8], scheme: Scheme, data: &[u8], signature: &[u8]) -> Option<()> {
        let key = public_key(public)?;
        let hash = scheme.hash?;
        let digest = hash.digest(data);
        with_digest!(hash, D => match scheme.salt_length {
            Some(length) if length > key.size() => None,
            Some(length) => key.verify(Pss::<D>::new_with_salt(length), &digest, signature).ok(),
            None => key.verify(Pkcs1v15Sign::new::<D>(), &digest, signature).ok(),
        })
    }
}

/// The system's random numbers, for as long as the key is wanted.
struct UntilHalted<'a>(Halted<'a>);

impl TryRng for UntilHalted<'_> {
    type Error = fmt::Error;

    fn try_next_u32(&mut self) -> Result<u32, fmt::Error> {
        self.try_next_u64().map(|number| number as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, fmt::Error> {
        let mut bytes = [0; 8];
        self.try_fill_bytes(&mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), fmt::Error> {
        if self.0() { Err(fmt::Error) } else { getrandom::fill(bytes).map_err(|_| fmt::Error) }
    }
}

impl TryCryptoRng for UntilHalted<'_> {}
