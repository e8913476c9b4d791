//! Digests, and what is built on them: HMAC, HKDF and PBKDF2.

use crc::{CRC_32_ISCSI, CRC_32_ISO_HDLC, CRC_64_NVME, Crc};
use hkdf::Hkdf;
use hmac::digest::{Digest, DynDigest};
use hmac::{Hmac, KeyInit, Mac};

use crate::Halted;

#[derive(Clone, Copy)]
pub enum Hash {
    Md5,
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

/// Evaluates `$body` with `$digest` as the type of this hash.
macro_rules! with_digest {
    ($hash:expr, $digest:ident => $body:expr) => {
        match $hash {
            Hash::Md5 => with_digest!(@ $digest = md5::Md5, $body),
            Hash::Sha1 => with_digest!(@ $digest = sha1::Sha1, $body),
            Hash::Sha256 => with_digest!(@ $digest = sha2::Sha256, $body),
            Hash::Sha384 => with_digest!(@ $digest = sha2::Sha384, $body),
            Hash::Sha512 => with_digest!(@ $digest = sha2::Sha512, $body),
        }
    };
    (@ $digest:ident = $type:ty, $body:expr) => {{
        type $digest = $type;
        $body
    }};
}
pub(crate) use with_digest;

impl Hash {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "MD5" => Self::Md5,
            "SHA-1" => Self::Sha1,
            "SHA-256" => Self::Sha256,
            "SHA-384" => Self::Sha384,
            "SHA-512" => Self::Sha512,
            _ => return None,
        })
    }

    pub fn digest(self, data: &[u8]) -> Vec<u8> {
        with_digest!(self, D => D::digest(data).to_vec())
    }

    pub fn hmac(self, key: &[u8], data: &[u8]) -> Option<Vec<u8>> {
        with_digest!(self, D => {
            let mac = Hmac::<D>::new_from_slice(key).ok()?;
            Some(mac.chain_update(data).finalize().into_bytes().to_vec())
        })
    }

    pub fn hkdf(self, key: &[u8], salt: &[u8], info: &[u8], output: &mut [u8]) -> Option<()> {
        with_digest!(self, D => Hkdf::<D>::new(Some(salt), key).expand(info, output).ok())
    }

    /// RFC 8018, section 5.2. The `pbkdf2` crate cannot be stopped once it has begun.
    pub fn pbkdf2(
        self,
        password: &[u8],
        salt: &[u8],
        iterations: u32,
        output: &mut [u8],
        halted: Halted<'_>,
    ) -> Option<()> {
        output.fill(0);
        with_digest!(self, D => {
            let keyed = Hmac::<D>::new_from_slice(password).ok()?;
            for (block, number) in output.chunks_mut(<D as Digest>::output_size()).zip(1_u32..) {
                let mut mac = keyed.clone().chain_update(salt).chain_update(number.to_be_bytes());
                for _ in 0..iterations {
                    if halted() {
                        return None;
                    }
                    let round = mac.finalize().into_bytes();
                    block.iter_mut().zip(&round).for_each(|(sum, byte)| *sum ^= byte);
                    mac = keyed.clone().chain_update(round);
                }
            }
        });
        Some(())
    }
}

/// A digest of data that comes in pieces. The checksums are Cloudflare's additions.
pub enum Hasher {
    Hash(Box<dyn DynDigest>),
    Crc32(crc::Digest<'static, u32>),
    Crc64(crc::Digest<'static, u64>),
}

impl Hasher {
    pub fn named(name: &str) -> Option<Self> {
        static CRC32: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
        static CRC32C: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);
        static CRC64: Crc<u64> = Crc::<u64>::new(&CRC_64_NVME);
        Some(match name {
            "crc32" => Self::Crc32(CRC32.digest()),
            "crc32c" => Self::Crc32(CRC32C.digest()),
            "crc64nvme" => Self::Crc64(CRC64.digest()),
            _ => with_digest!(Hash::named(name)?, D => Self::Hash(Box::new(D::new()))),
        })
    }

    pub fn update(&mut self, data: &[u8]) {
        match self {
            Self::Hash(digest) => digest.update(data),
            Self::Crc32(digest) => digest.update(data),
            Self::Crc64(digest) => digest.update(data),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        match self {
            Self::Hash(digest) => digest.finalize().into(),
            Self::Crc32(digest) => digest.finalize().to_be_bytes().into(),
            Self::Crc64(digest) => digest.finalize().to_be_bytes().into(),
        }
    }
}
