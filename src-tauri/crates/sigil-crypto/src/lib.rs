//! The algorithms of Web Crypto, as functions of bytes, over the RustCrypto crates.
//!
//! Nothing here is generic to its callers, so the arithmetic is compiled once, and optimised even in
//! a development build. A failure is `None`: Web Crypto tells a script no more than that.
//!
//! Work that is not bounded by the size of its input takes a [`Halted`] and asks it as it goes. The
//! tests are the `crypto-*` subjects of `tests/cloudflare/parity`, which compare with workerd.

pub mod aes;
mod curve25519;
mod hash;
mod nist;
mod pairs;
pub mod rsa;

use subtle::ConstantTimeEq;

pub use self::hash::{Hash, Hasher};
pub use self::pairs::{Family, Parts, Scheme, family};

/// Whether nobody waits for the result any more.
pub type Halted<'a> = &'a dyn Fn() -> bool;

pub fn random(length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).ok()?;
    Some(bytes)
}

/// In a time that depends only on the lengths.
pub fn equal(left: &[u8], right: &[u8]) -> bool {
    left.ct_eq(right).into()
}
