//! Text and bytes as they cross between scripts and Rust.

use std::borrow::Cow;

use rquickjs::{CString, Ctx, FromJs, IntoJs, Result, TypedArray, Value};

/// A script's string, with U+FFFD for each half of a surrogate pair that stands alone.
pub struct Text(pub String);

impl<'js> FromJs<'js> for Text {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let text = rquickjs::String::from_js(ctx, value)?.to_cstring()?;
        Ok(Self(mend(text.as_bytes()).into_owned()))
    }
}

/// A `Uint8Array`, or a string as UTF-8. Either is read where it lies.
pub enum Data<'js> {
    Text(CString<'js>),
    Bytes(TypedArray<'js, u8>),
}

impl<'js> FromJs<'js> for Data<'js> {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        match value.try_into_string() {
            Ok(text) => text.to_cstring().map(Self::Text),
            Err(value) => TypedArray::from_js(ctx, value).map(Self::Bytes),
        }
    }
}

impl Data<'_> {
    /// `read` must be done with the bytes before it does anything that could run a script.
    pub fn with<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        match self {
            Self::Text(text) => read(mend(text.as_bytes()).as_bytes()),
            // SAFETY: only a script can detach, resize or write to the buffer, and none runs while
            // `read` uses the slice. A buffer that is already detached reads as empty.
            #[allow(unsafe_code)]
            Self::Bytes(bytes) => read(unsafe { bytes.as_bytes() }.unwrap_or_default()),
        }
    }
}

/// Bytes that become a `Uint8Array` on the instance's own heap.
pub struct Binary(pub Vec<u8>);

impl<'js> IntoJs<'js> for Binary {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        TypedArray::<u8>::new_copy(ctx.clone(), self.0).map(TypedArray::into_value)
    }
}

/// The engine writes a lone surrogate as three bytes that begin with 0xED, which UTF-8 forbids.
fn mend(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        if chunk.invalid().first() == Some(&0xED) {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    Cow::Owned(text)
}
