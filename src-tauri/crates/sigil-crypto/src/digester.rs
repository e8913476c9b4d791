//! The digests and HMACs of `node:crypto`, whose data comes in pieces.
//!
//! They are more than Web Crypto's. As a [`Hash`](crate::Hash), each would cost its own copy of RSA's code.

use hmac::digest::Digest;
use hmac::digest::common::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};

pub struct Digester(Box<dyn State>);

impl Digester {
    /// With a key, it is an HMAC. `name` is OpenSSL's.
    pub fn new(name: &str, key: Option<&[u8]>) -> Option<Self> {
        let begin = match name {
            "md5" => begin::<md5::Md5>,
            "sha1" => begin::<sha1::Sha1>,
            "sha224" => begin::<sha2::Sha224>,
            "sha256" => begin::<sha2::Sha256>,
            "sha384" => begin::<sha2::Sha384>,
            "sha512" => begin::<sha2::Sha512>,
            "sha512-224" => begin::<sha2::Sha512_224>,
            "sha512-256" => begin::<sha2::Sha512_256>,
            "sha3-224" => begin::<sha3::Sha3_224>,
            "sha3-256" => begin::<sha3::Sha3_256>,
            "sha3-384" => begin::<sha3::Sha3_384>,
            "sha3-512" => begin::<sha3::Sha3_512>,
            _ => return None,
        };
        begin(key).map(Self)
    }

    pub fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    /// Of the data so far.
    pub fn digest(&self) -> Vec<u8> {
        self.0.digest()
    }
}

impl Clone for Digester {
    fn clone(&self) -> Self {
        Self(self.0.copy())
    }
}

trait State {
    fn update(&mut self, data: &[u8]);
    fn digest(&self) -> Vec<u8>;
    fn copy(&self) -> Box<dyn State>;
}

#[derive(Clone)]
enum Running<D: Digest + BlockSizeUser> {
    Plain(D),
    Keyed(SimpleHmac<D>),
}

fn begin<D>(key: Option<&[u8]>) -> Option<Box<dyn State>>
where
    D: Digest + BlockSizeUser + Clone + 'static,
{
    Some(Box::new(match key {
        Some(key) => Running::Keyed(SimpleHmac::<D>::new_from_slice(key).ok()?),
        None => Running::Plain(D::new()),
    }))
}

impl<D: Digest + BlockSizeUser + Clone + 'static> State for Running<D> {
    fn update(&mut self, data: &[u8]) {
        match self {
            Self::Plain(digest) => Digest::update(digest, data),
            Self::Keyed(mac) => Mac::update(mac, data),
        }
    }

    fn digest(&self) -> Vec<u8> {
        match self.clone() {
            Self::Plain(digest) => digest.finalize().to_vec(),
            Self::Keyed(mac) => mac.finalize().into_bytes().to_vec(),
        }
    }

    fn copy(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}
