//! AES in the modes of Web Crypto and `node:crypto`, with keys of 128, 192 or 256 bits.

use aes::cipher::block_padding::{NoPadding, Pkcs7};
use aes::cipher::consts::U16;
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    KeyInit, StreamCipher, StreamCipherSeek,
};
use aes::{Aes128, Aes192, Aes256, Block};
use aes_kw::AesKw;
use ctr::{Ctr32BE, Ctr128BE, CtrCore};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

const BLOCK: usize = 16;

pub enum Mode<'a> {
    Cbc {
        iv: &'a [u8],
    },
    Ctr {
        counter: &'a [u8],
        counter_bits: u32,
    },
    Gcm {
        iv: &'a [u8],
        additional: &'a [u8],
        tag_length: usize,
    },
    Kw,
    /// Whole blocks with no padding, each by itself.
    Ecb,
    /// The rest are for a message that comes in parts. This is CBC over whole blocks, with no padding.
    CbcPart {
        iv: &'a [u8],
    },
    CtrPart {
        counter: &'a [u8],
        offset: u64,
    },
    /// It neither makes nor checks a tag, which takes [`Mode::Gcm`] over the whole message.
    GcmPart {
        iv: &'a [u8],
        offset: u64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Encrypt,
    Decrypt,
}

pub fn apply(key: &[u8], mode: &Mode<'_>, direction: Direction, data: &[u8]) -> Option<Vec<u8>> {
    match key.len() {
        16 => apply_with::<Aes128>(key, mode, direction, data),
        24 => apply_with::<Aes192>(key, mode, direction, data),
        _ => apply_with::<Aes256>(key, mode, direction, data),
    }
}

fn apply_with<C>(key: &[u8], mode: &Mode<'_>, direction: Direction, data: &[u8]) -> Option<Vec<u8>>
where
    C: KeyInit + Clone + BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt,
{
    let cipher = C::new_from_slice(key).ok()?;
    // No mode adds more than a block.
    let mut output = vec![0; data.len() + BLOCK];
    let length = match (mode, direction) {
        (Mode::Cbc { iv }, Direction::Encrypt) => {
            let cbc = cbc::Encryptor::inner_iv_slice_init(cipher, iv).ok()?;
            cbc.encrypt_padded_b2b::<Pkcs7>(data, &mut output).ok()?.len()
        }
        (Mode::Cbc { iv }, Direction::Decrypt) => {
            let cbc = cbc::Decryptor::inner_iv_slice_init(cipher, iv).ok()?;
            cbc.decrypt_padded_b2b::<Pkcs7>(data, &mut output).ok()?.len()
        }
        (Mode::Ctr { counter, counter_bits }, _) => {
            let counter = u128::from_be_bytes((*counter).try_into().ok()?);
            output[..data.len()].copy_from_slice(data);
            count(cipher, counter, *counter_bits, &mut output[..data.len()])?;
            data.len()
        }
        (Mode::Gcm { iv, additional, tag_length }, _) => {
            Gcm::new(cipher, iv)?.apply(additional, *tag_length, direction, data, &mut output)?
        }
        (Mode::Ecb, _) => {
            output[..data.len()].copy_from_slice(data);
            let (blocks, rest) = Block::slice_as_chunks_mut(&mut output[..data.len()]);
            match direction {
                Direction::Encrypt => cipher.encrypt_blocks(blocks),
                Direction::Decrypt => cipher.decrypt_blocks(blocks),
            }
            rest.is_empty().then_some(data.len())?
        }
        (Mode::CbcPart { .. }, _) if !data.len().is_multiple_of(BLOCK) => return None,
        (Mode::CbcPart { iv }, Direction::Encrypt) => {
            let cbc = cbc::Encryptor::inner_iv_slice_init(cipher, iv).ok()?;
            cbc.encrypt_padded_b2b::<NoPadding>(data, &mut output).ok()?.len()
        }
        (Mode::CbcPart { iv }, Direction::Decrypt) => {
            let cbc = cbc::Decryptor::inner_iv_slice_init(cipher, iv).ok()?;
            cbc.decrypt_padded_b2b::<NoPadding>(data, &mut output).ok()?.len()
        }
        (Mode::CtrPart { counter, offset }, _) => {
            let core = CtrCore::inner_iv_slice_init(cipher, counter).ok()?;
            apply_from(Ctr128BE::from_core(core), *offset, data, &mut output)?
        }
        // The first block of the keystream masks the tag.
        (Mode::GcmPart { iv, offset }, _) => {
            let offset = offset.checked_add(BLOCK as u64)?;
            apply_from(Gcm::new(cipher, iv)?.keystream, offset, data, &mut output)?
        }
        (Mode::Kw, Direction::Encrypt) => {
            AesKw::<C>::new_from_slice(key).ok()?.wrap_key(data, &mut output).ok()?.len()
        }
        (Mode::Kw, Direction::Decrypt) => {
            AesKw::<C>::new_from_slice(key).ok()?.unwrap_key(data, &mut output).ok()?.len()
        }
    };
    output.truncate(length);
    Some(output)
}

fn apply_from(
    mut keystream: impl StreamCipher + StreamCipherSeek,
    offset: u64,
    data: &[u8],
    output: &mut [u8],
) -> Option<usize> {
    output[..data.len()].copy_from_slice(data);
    keystream.try_seek(offset).ok()?;
    keystream.try_apply_keystream(&mut output[..data.len()]).ok()?;
    Some(data.len())
}

/// Only the last `bits` of the counter count. They wrap round to zero, but must not repeat.
fn count<C>(cipher: C, counter: u128, bits: u32, data: &mut [u8]) -> Option<()>
where
    C: Clone + BlockCipherEncrypt<BlockSize = U16>,
{
    let mask = u128::MAX.checked_shr(128_u32.checked_sub(bits)?)?;
    if data.len().div_ceil(BLOCK) as u128 > mask.saturating_add(1) {
        return None;
    }
    let before_wrap = (mask - (counter & mask)).saturating_add(1).saturating_mul(BLOCK as u128);
    let (first, rest) = data.split_at_mut(before_wrap.min(data.len() as u128) as usize);
    for (start, data) in [(counter, first), (counter & !mask, rest)] {
        let core = CtrCore::inner_iv_init(cipher.clone(), &start.to_be_bytes().into());
        Ctr128BE::from_core(core).try_apply_keystream(data).ok()?;
    }
    Some(())
}

/// NIST SP 800-38D. The `aes-gcm` crate fixes the lengths of the IV and the tag when it is
/// compiled, and a script may choose both.
struct Gcm<C: BlockCipherEncrypt<BlockSize = U16>> {
    ghash: GHash,
    keystream: Ctr32BE<C>,
}

impl<C: BlockCipherEncrypt<BlockSize = U16>> Gcm<C> {
    fn new(cipher: C, iv: &[u8]) -> Option<Self> {
        let mut subkey = Block::default();
        cipher.encrypt_block(&mut subkey);
        let ghash = GHash::new(&subkey);
        let first = match iv.len() {
            0 => return None,
            12 => Block::try_from(&[iv, &[0, 0, 0, 1]].concat()[..]).ok()?,
            _ => digest(ghash.clone(), &[], iv),
        };
        Some(Self { ghash, keystream: Ctr32BE::from_core(CtrCore::inner_iv_init(cipher, &first)) })
    }

    /// Returns how much of `output` it has filled.
    fn apply(
        mut self,
        additional: &[u8],
        tag_length: usize,
        direction: Direction,
        data: &[u8],
        output: &mut [u8],
    ) -> Option<usize> {
        let mut mask = Block::default();
        self.keystream.try_apply_keystream(&mut mask).ok()?;
        let tag_of = |sealed: &[u8]| {
            let mut tag = digest(self.ghash.clone(), additional, sealed);
            tag.iter_mut().zip(&mask).for_each(|(byte, mask)| *byte ^= mask);
            tag.get(..tag_length).map(<[u8]>::to_vec)
        };
        let text = match direction {
            Direction::Encrypt => data,
            Direction::Decrypt => {
                let (sealed, tag) = data.split_at(data.len().checked_sub(tag_length)?);
                crate::equal(&tag_of(sealed)?, tag).then_some(sealed)?
            }
        };
        let (turned, rest) = output.split_at_mut(text.len());
        turned.copy_from_slice(text);
        self.keystream.try_apply_keystream(turned).ok()?;
        if direction == Direction::Decrypt {
            return Some(text.len());
        }
        rest.get_mut(..tag_length)?.copy_from_slice(&tag_of(turned)?);
        Some(text.len() + tag_length)
    }
}

/// GHASH of two strings, each padded to whole blocks, and then of their lengths in bits.
fn digest(mut ghash: GHash, first: &[u8], second: &[u8]) -> Block {
    ghash.update_padded(first);
    ghash.update_padded(second);
    ghash.update_padded(
        [first, second].map(|part| (part.len() as u64 * 8).to_be_bytes()).as_flattened(),
    );
    ghash.finalize()
}
