//! The loops over bytes in `Buffer` that the engine has no built-in for.

use std::slice;

use memchr::memmem;
use rquickjs::{ArrayBuffer, Ctx, Error, Result, String as JsString, Value, qjs};

use crate::child::engine::Shared;
use crate::child::engine::native::Natives;
use crate::child::engine::values::Data;
use crate::child::governor::Charge;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    define_encoders(natives)?;
    define_decoders(natives)?;
    natives.add("isUtf8", |bytes: Data<'js>| bytes.with(|bytes| str::from_utf8(bytes).is_ok()))?;
    natives.add("isAscii", |bytes: Data<'js>| bytes.with(<[u8]>::is_ascii))?;
    natives.add("compare", |left: Data<'js>, right: Data<'js>| {
        left.with(|left| right.with(|right| left.cmp(right) as i32))
    })?;
    natives.add("find", |bytes: Data<'js>, wanted: Data<'js>, from: usize| {
        bytes.with(|bytes| wanted.with(|it| Some(from + memmem::find(bytes.get(from..)?, it)?)))
    })?;
    natives.add("findLast", |bytes: Data<'js>, wanted: Data<'js>, from: usize| {
        bytes.with(|bytes| {
            wanted.with(|it| memmem::rfind(&bytes[..bytes.len().min(from + it.len())], it))
        })
    })?;
    natives.add_with("swapped", |shared| {
        move |ctx: Ctx<'js>, bytes: Data<'js>, width: usize| {
            bytes.with(|bytes| {
                let _charge = reserve(&shared, bytes.len())?;
                let mut copy = bytes.to_vec();
                copy.chunks_exact_mut(width.max(1)).for_each(<[u8]>::reverse);
                ArrayBuffer::new_copy(ctx, copy)
            })
        }
    })
}

fn define_encoders<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("utf8Length", |text: Data<'js>| text.with(<[u8]>::len))?;
    natives.add("encodeUtf8", |ctx: Ctx<'js>, text: Data<'js>| {
        text.with(|bytes| ArrayBuffer::new_copy(ctx, bytes))
    })?;
    // In the machine's byte order, which is little-endian wherever the app runs.
    natives.add("encodeUtf16", |ctx: Ctx<'js>, text: JsString<'js>| {
        with_units(&text, |units| ArrayBuffer::new_copy(ctx, units))
    })?;
    natives.add_with("encodeLatin1", |shared| {
        move |ctx: Ctx<'js>, text: JsString<'js>| {
            with_units(&text, |units| {
                let _charge = reserve(&shared, units.len())?;
                ArrayBuffer::new_copy(ctx, Vec::from_iter(units.iter().map(|unit| *unit as u8)))
            })
        }
    })
}

fn define_decoders<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("decodeUtf8", |shared| {
        move |ctx: Ctx<'js>, bytes: Data<'js>| {
            bytes.with(|bytes| match str::from_utf8(bytes) {
                Ok(text) => JsString::from_str(ctx, text),
                Err(_) => {
                    let mended = |chunk: std::str::Utf8Chunk<'_>| chunk.valid().len() + 3;
                    let _charge = reserve(&shared, bytes.utf8_chunks().map(mended).sum())?;
                    JsString::from_str(ctx, &String::from_utf8_lossy(bytes))
                }
            })
        }
    })?;
    natives.add_with("decodeLatin1", |shared| {
        move |ctx: Ctx<'js>, bytes: Data<'js>| {
            bytes.with(|bytes| {
                let _charge = reserve(&shared, if bytes.is_ascii() { 0 } else { 2 * bytes.len() })?;
                JsString::from_str(ctx, &encoding_rs::mem::decode_latin1(bytes))
            })
        }
    })?;
    natives.add_with("decodeAscii", |shared| {
        move |ctx: Ctx<'js>, bytes: Data<'js>| {
            bytes.with(|bytes| {
                let _charge = reserve(&shared, bytes.len())?;
                let low = Vec::from_iter(bytes.iter().map(|byte| byte & 0x7f));
                JsString::from_str(ctx, &String::from_utf8_lossy(&low))
            })
        }
    })?;
    natives.add_with("decodeUtf16", |shared| {
        move |ctx: Ctx<'js>, bytes: Data<'js>| {
            bytes.with(|bytes| {
                let _charge = reserve(&shared, bytes.len())?;
                let units = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
                string_of(ctx, &Vec::from_iter(units))
            })
        }
    })
}

/// Counts a copy that is about to be made, and fails if there is no room for it.
pub(super) fn reserve(shared: &Shared, bytes: usize) -> Result<Charge> {
    let charge = Charge::new(&shared.governor, bytes);
    if shared.governor.is_halted() { Err(Error::Allocation) } else { Ok(charge) }
}

/// A string's code units, halves of surrogate pairs included.
#[allow(unsafe_code)]
fn with_units<T>(text: &JsString<'_>, read: impl FnOnce(&[u16]) -> Result<T>) -> Result<T> {
    let raw = text.ctx().as_raw().as_ptr();
    let mut length = 0;
    // SAFETY: the context and the string are alive. The engine gives `length` units or null, and they
    // stay as they are until they are freed here.
    unsafe {
        let units = qjs::JS_ToCStringLenUTF16(raw, &mut length, text.as_raw());
        if units.is_null() {
            return Err(Error::Exception);
        }
        let result = read(slice::from_raw_parts(units, length as usize));
        qjs::JS_FreeCStringUTF16(raw, units);
        result
    }
}

#[allow(unsafe_code)]
fn string_of<'js>(ctx: Ctx<'js>, units: &[u16]) -> Result<Value<'js>> {
    // SAFETY: `ctx` is alive, the engine copies the units, and the new value is ours to own.
    let text = unsafe {
        let text = qjs::JS_NewStringUTF16(ctx.as_raw().as_ptr(), units.as_ptr(), units.len() as _);
        Value::from_raw(ctx, text)
    };
    if text.is_exception() { Err(Error::Exception) } else { Ok(text) }
}
