//! Random bytes, digests and secret keys. A failure gives nothing, and the script's side words it.

use std::cell::RefCell;

use rquickjs::{Ctx, Function, Object, Result};
use sigil_crypto::aes::{self, Direction, Mode};
use sigil_crypto::{Hash, Hasher};

use super::Natives;
use crate::child::engine::Shared;
use crate::child::engine::values::{Binary, Data};
use crate::child::governor::Charge;

const MAX_RANDOM: usize = 64 << 10;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    define_random(natives)?;
    natives.add("digest", |hash: String, data: Data<'js>| {
        Hash::named(&hash).map(|hash| Binary(data.with(|data| hash.digest(data))))
    })?;
    define_equal(natives)?;
    natives.add("hasher", |ctx: Ctx<'js>, name: String| {
        let hasher = Hasher::named(&name).map(|hasher| RefCell::new(Some(hasher)));
        hasher.map(|slot| Function::new(ctx, move |piece| feed(&slot, piece))).transpose()
    })
}

pub fn define_secret_keys<'js>(natives: &Natives<'js>) -> Result<()> {
    define_random(natives)?;
    define_equal(natives)?;
    natives.add("hmac", |hash: String, key: Data<'js>, data: Data<'js>| {
        key.with(|key| data.with(|data| Hash::named(&hash)?.hmac(key, data))).map(Binary)
    })?;
    natives.add_with("hkdf", |shared| {
        move |hash: String, key: Data<'js>, salt: Data<'js>, info: Data<'js>, length: usize| {
            let hash = Hash::named(&hash)?;
            derive(&shared, length, |output| {
                key.with(|key| {
                    salt.with(|salt| info.with(|info| hash.hkdf(key, salt, info, output)))
                })
            })
        }
    })?;
    natives.add_with("pbkdf2", |shared| {
        move |hash: String, key: Data<'js>, salt: Data<'js>, iterations: u32, length: usize| {
            let hash = Hash::named(&hash)?;
            let halted = || shared.governor.is_halted();
            derive(&shared, length, |output| {
                key.with(|key| {
                    salt.with(|salt| hash.pbkdf2(key, salt, iterations, output, &halted))
                })
            })
        }
    })?;
    natives.add_with("aes", |shared| {
        move |key: Data<'js>, mode: Object<'js>, encrypt: bool, data: Data<'js>| {
            let (name, size): (String, u32) = (mode.get("name")?, mode.get("size")?);
            let (iv, additional): (Data, Data) = (mode.get("iv")?, mode.get("additional")?);
            let direction = if encrypt { Direction::Encrypt } else { Direction::Decrypt };
            let _charge = Charge::new(&shared.governor, data.with(<[u8]>::len));
            let apply = |iv: &[u8], additional: &[u8]| {
                let mode = match &*name {
                    "AES-CBC" => Mode::Cbc { iv },
                    "AES-CTR" => Mode::Ctr { counter: iv, counter_bits: size },
                    "AES-GCM" => Mode::Gcm { iv, additional, tag_length: size as usize / 8 },
                    _ => Mode::Kw,
                };
                key.with(|key| data.with(|data| aes::apply(key, &mode, direction, data)))
            };
            Result::Ok(iv.with(|iv| additional.with(|more| apply(iv, more))).map(Binary))
        }
    })
}

fn define_random(natives: &Natives<'_>) -> Result<()> {
    natives.add("random", |length: usize| {
        sigil_crypto::random(length.min(MAX_RANDOM)).map(Binary).ok_or(rquickjs::Error::Unknown)
    })
}

fn define_equal<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("equal", |left: Data<'js>, right: Data<'js>| {
        left.with(|left| right.with(|right| sigil_crypto::equal(left, right)))
    })
}

/// Takes the next piece or, without one, gives the digest.
fn feed(slot: &RefCell<Option<Hasher>>, piece: Option<Data<'_>>) -> Option<Binary> {
    let Some(piece) = piece else { return Some(Binary(slot.take()?.finish())) };
    piece.with(|bytes| slot.borrow_mut().as_mut().map(|hasher| hasher.update(bytes)));
    None
}

pub(super) fn derive(
    shared: &Shared,
    length: usize,
    fill: impl FnOnce(&mut [u8]) -> Option<()>,
) -> Option<Binary> {
    let _charge = Charge::new(&shared.governor, length);
    let mut output = (!shared.governor.is_halted()).then(|| vec![0; length])?;
    fill(&mut output).map(|()| Binary(output))
}
