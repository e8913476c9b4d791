//! Random bytes, digests and HMAC.

use hmac::digest::Digest;
use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};
use rquickjs::{Ctx, Exception, Result, TypedArray};
use subtle::ConstantTimeEq;

use super::Natives;
use crate::child::engine::values::Data;

const MAX_RANDOM: usize = 64 << 10;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("random", |ctx: Ctx<'js>, length: usize| {
        let mut bytes = vec![0; length.min(MAX_RANDOM)];
        getrandom::fill(&mut bytes)
            .map_err(|error| Exception::throw_message(&ctx, &error.to_string()))?;
        TypedArray::<u8>::new_copy(ctx, bytes)
    })?;
    natives.add("digest", |ctx: Ctx<'js>, name: String, data: Data<'js>| {
        let digest = data.with(|data| hash(&name, None, data));
        to_js(ctx, digest)
    })?;
    natives.add("hmac", |ctx: Ctx<'js>, name: String, key: Data<'js>, data: Data<'js>| {
        let tag = key.with(|key| data.with(|data| hash(&name, Some(key), data)));
        to_js(ctx, tag)
    })?;
    natives.add("equal", |left: Data<'js>, right: Data<'js>| {
        left.with(|left| right.with(|right| bool::from(left.ct_eq(right))))
    })
}

fn to_js(ctx: Ctx<'_>, hashed: Option<Vec<u8>>) -> Result<TypedArray<'_, u8>> {
    let bytes = hashed.ok_or_else(|| Exception::throw_type(&ctx, "Unknown hash."))?;
    TypedArray::new_copy(ctx, bytes)
}

/// With a key, the HMAC.
fn hash(name: &str, key: Option<&[u8]>, data: &[u8]) -> Option<Vec<u8>> {
    match name {
        "MD5" => hash_with::<md5::Md5>(key, data),
        "SHA-1" => hash_with::<sha1::Sha1>(key, data),
        "SHA-256" => hash_with::<sha2::Sha256>(key, data),
        "SHA-384" => hash_with::<sha2::Sha384>(key, data),
        "SHA-512" => hash_with::<sha2::Sha512>(key, data),
        _ => None,
    }
}

fn hash_with<D: Digest + BlockSizeUser>(key: Option<&[u8]>, data: &[u8]) -> Option<Vec<u8>> {
    let Some(key) = key else { return Some(D::digest(data).to_vec()) };
    let mac = SimpleHmac::<D>::new_from_slice(key).ok()?;
    Some(mac.chain_update(data).finalize().into_bytes().to_vec())
}
