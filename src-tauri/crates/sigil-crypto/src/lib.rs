//! The algorithms of Web Crypto and `node:crypto`, as functions of bytes, over the RustCrypto crates.
//!
//! Nothing here is generic to its callers, so the arithmetic is compiled once, and optimised even in
//! a development build. A failure is `None`: Web Crypto tells a script no more than that.
//!
//! Work that is not bounded by the size of its input takes a [`Halted`] and asks it as it goes. The
//! tests are the `crypto-*` subjects of `tests/cloudflare/parity`, which compare with workerd, and
//! the `crypto` subject of `sigil-sandbox`'s comparison with Node.js.

pub mod aes;
mod curve25519;
mod digester;
mod hash;
mod nist;
mod pairs;
pub mod rsa;

use subtle::ConstantTimeEq;

pub use self::digester::Digester;
pub use self::hash::{Hash, Hasher};
pub use self::pairs::{Family, Parts, Scheme, family};

/// Whether nobody waits for the result any more.
pub type Halted<'a> = &'a dyn Fn() -> bool;

pub fn random(length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).ok()?;
    Some(bytes)
}

/// It takes `128 * block_size * (2 ^ log_cost + parallel)` bytes of memory. It cannot be stopped once
/// it has begun, so it refuses more than four times the work that OWASP recommends for passwords.
pub fn scrypt(
    password: &[u8],
    salt: &[u8],
    (log_cost, block_size, parallel): (u8, u32, u32),
    output: &mut [u8],
) -> Option<()> {
    // Each block of the output hashes all of its memory, and each block of that hashes the salt.
    let rounds = (1 << log_cost.min(63)) + (output.len() + 4 * salt.len()) as u64 / 256;
    let work = (u64::from(block_size) * u64::from(parallel)).checked_mul(rounds)?;
    let params = scrypt::Params::new(log_cost, block_size, parallel).ok()?;
    (work <= 1 << 22).then(|| scrypt::scrypt(password, salt, &params, output).ok())?
}

/// In a time that depends only on the lengths.
pub fn equal(left: &[u8], right: &[u8]) -> bool {
    left.ct_eq(right).into()
}
