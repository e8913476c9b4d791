//! Between strings and bytes.

use std::cell::RefCell;
use std::rc::Rc;

use encoding_rs::{CoderResult, Decoder, DecoderResult, Encoding};
use memchr::memmem;
use rquickjs::{Ctx, Error, Function, Result, TypedArray};

use super::Natives;
use crate::child::engine::Shared;
use crate::child::engine::values::{Data, Text};
use crate::child::governor::Charge;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Output grows by this much at a time, and is counted as it does.
const STEP: usize = 64 << 10;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("encode", encode)?;
    natives.add("encodingName", |Text(label)| {
        Some(Encoding::for_label_no_replacement(label.as_bytes())?.name().to_ascii_lowercase())
    })?;
    natives.add_with("decoder", |shared| {
        move |ctx: Ctx<'js>, name: String, fatal: bool, ignore_bom: bool| {
            let encoding = Encoding::for_label(name.as_bytes()).ok_or(Error::Unknown)?;
            // Taken out at the last piece, after which a decoder must not be used.
            let slot = RefCell::new(Some(if ignore_bom {
                encoding.new_decoder_without_bom_handling()
            } else {
                encoding.new_decoder_with_bom_removal()
            }));
            let shared = shared.clone();
            Function::new(ctx, move |data: Data<'js>, last: bool| {
                let mut decoder = slot.take()?;
                let text = data.with(|bytes| decode(&shared, &mut decoder, bytes, fatal, last))?;
                slot.replace((!last).then_some(decoder));
                Some(text)
            })
        }
    })
}

pub fn define_utf8(natives: &Natives<'_>) -> Result<()> {
    natives.add("encode", encode)?;
    natives.add_with("decode", utf8_decoder)
}

pub fn define_forms<'js>(natives: &Natives<'js>) -> Result<()> {
    define_utf8(natives)?;
    natives.add("find", |bytes: Data<'js>, wanted: Data<'js>, from: usize| {
        let found =
            bytes.with(|bytes| wanted.with(|wanted| memmem::find(bytes.get(from..)?, wanted)));
        found.map(|offset| from + offset)
    })
}

pub fn encode<'js>(ctx: Ctx<'js>, text: Data<'js>) -> Result<TypedArray<'js, u8>> {
    text.with(|bytes| TypedArray::new_copy(ctx, bytes))
}

/// The function that reads a whole body as text.
pub(in crate::child::engine) fn utf8_decoder<'js>(
    shared: Rc<Shared>,
) -> impl Fn(Ctx<'js>, Data<'js>) -> Result<rquickjs::String<'js>> {
    move |ctx, data| {
        data.with(|bytes| match str::from_utf8(bytes.strip_prefix(BOM).unwrap_or(bytes)) {
            Ok(text) => rquickjs::String::from_str(ctx, text),
            Err(_) => {
                let mut decoder = encoding_rs::UTF_8.new_decoder_with_bom_removal();
                let text = decode(&shared, &mut decoder, bytes, false, true).unwrap_or_default();
                rquickjs::String::from_str(ctx, &text)
            }
        })
    }
}

/// Gives nothing for malformed input where that is fatal, or if the instance runs out of memory.
fn decode(
    shared: &Shared,
    decoder: &mut Decoder,
    mut input: &[u8],
    fatal: bool,
    last: bool,
) -> Option<String> {
    let mut text = String::new();
    let mut piece =
        String::with_capacity(decoder.max_utf8_buffer_length(input.len().min(STEP))?.max(4));
    let mut charge = Charge::new(&shared.governor, 0);
    while !shared.governor.is_halted() {
        let (done, read) = if fatal {
            match decoder.decode_to_string_without_replacement(input, &mut piece, last) {
                (DecoderResult::Malformed(..), _) => return None,
                (result, read) => (result == DecoderResult::InputEmpty, read),
            }
        } else {
            let (result, read, _) = decoder.decode_to_string(input, &mut piece, last);
            (result == CoderResult::InputEmpty, read)
        };
        text.push_str(&piece);
        if done {
            return Some(text);
        }
        piece.clear();
        charge.set(text.len());
        input = &input[read..];
    }
    None
}
