//! Reads JSON, and says in a person's words why it does not fit a type.

mod lenient;
mod syntax;

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{ApiResult, ErrorCode};
use crate::text::decode_text;
pub use lenient::{FieldError, from_value};
pub use syntax::refusal;

/// What parsing may cost, in stack and in memory.
#[derive(Clone, Copy)]
pub struct JsonLimits {
    pub depth: usize,
    pub values: usize,
}

/// Parses a request's body, whatever its content type claims: curl's default is a form.
pub fn parse(bytes: &[u8], limits: JsonLimits) -> ApiResult<Value> {
    let text = text_of(bytes)?;
    if text.trim_ascii().is_empty() {
        return Err(ErrorCode::InvalidJson.says("The body is empty. Send JSON."));
    }
    admit(&text, limits)?;
    parse_trusted(&text).map_err(|error| refusal(text.as_bytes(), &error))
}

pub fn text_of(body: &[u8]) -> ApiResult<Cow<'_, str>> {
    decode_text(body).ok_or_else(|| {
        ErrorCode::InvalidJson.says("The body is not UTF-8 text. Send JSON, saved as UTF-8.")
    })
}

/// Refuses a text that would cost too much to parse.
pub fn admit(text: &str, limits: JsonLimits) -> ApiResult<()> {
    let needs = measure(text);
    if needs.depth > limits.depth {
        return Err(ErrorCode::InvalidJson.says(format!(
            "The JSON is nested more than {} levels deep, the limit (limits.json_depth). Flatten it.",
            limits.depth
        )));
    }
    if needs.values > limits.values {
        return Err(ErrorCode::TooLarge.says(format!(
            "The JSON holds more than {} values, the limit (limits.json_values). Send less at once.",
            limits.values
        )));
    }
    Ok(())
}

/// For text whose depth has been checked, now or before it was stored.
pub fn parse_trusted<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let value = Deserialize::deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(value)
}

pub fn nests_deeper_than(text: &str, limit: usize) -> bool {
    measure(text).depth > limit
}

fn measure(text: &str) -> JsonLimits {
    let mut needs = JsonLimits { depth: 0, values: 1 };
    let mut depth = 0usize;
    let mut in_string = false;
    let mut escaped = false;
    for byte in text.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => {
                depth += 1;
                needs = JsonLimits { depth: needs.depth.max(depth), values: needs.values + 1 };
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => needs.values += 1,
            _ => {}
        }
    }
    needs
}

/// JavaScript that shortens a text can cut an emoji in two. The half becomes U+FFFD.
pub fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    let unit_at = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = json.to_vec();
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                mended[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_allowed_up_to_the_limit() {
        let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        let limits = JsonLimits { depth: 128, values: 1000 };
        assert!(parse(nested(128).as_bytes(), limits).is_ok());
        assert!(parse(nested(129).as_bytes(), limits).unwrap_err().error.contains("json_depth"));
    }

    #[test]
    fn punctuation_inside_strings_does_not_count() {
        let limits = JsonLimits { depth: 1, values: 4 };
        assert!(parse(br#"["[[\"[[", "\\", "{{,,"]"#, limits).is_ok());
        assert!(parse(b"[1,2,3,4]", limits).unwrap_err().error.contains("json_values"));
    }
}
