//! Reads JSON, and says in a person's words why it does not fit a type.

mod spelling;
mod syntax;

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{ApiError, ApiResult, ErrorCode};
use crate::text::{decode_text, nearest, shorten};
pub(crate) use syntax::refusal;

/// Of the values in one body that are respelled, since each costs a reading of the whole.
const MOST_MENDED: usize = 32;

/// What parsing may cost, in stack and in memory.
#[derive(Clone, Copy)]
pub(crate) struct JsonLimits {
    pub depth: usize,
    pub values: usize,
}

/// Parses a request's body, whatever its content type claims: curl's default is a form.
pub(crate) fn parse(bytes: &[u8], limits: JsonLimits) -> ApiResult<Value> {
    let text = text_of(bytes)?;
    if text.trim_ascii().is_empty() {
        return Err(ErrorCode::InvalidJson.says("The body is empty. Send JSON."));
    }
    admit(&text, limits)?;
    parse_trusted(&text).map_err(|error| refusal(text.as_bytes(), &error))
}

pub(crate) fn text_of(body: &[u8]) -> ApiResult<Cow<'_, str>> {
    decode_text(body).ok_or_else(|| {
        ErrorCode::InvalidJson.says("The body is not UTF-8 text. Send JSON, saved as UTF-8.")
    })
}

/// Refuses a text that would cost too much to parse.
pub(crate) fn admit(text: &str, limits: JsonLimits) -> ApiResult<()> {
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
pub(crate) fn parse_trusted<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let value = Deserialize::deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(value)
}

pub(crate) fn nests_deeper_than(text: &str, limit: usize) -> bool {
    measure(text).depth > limit
}

fn measure(text: &str) -> JsonLimits {
    let mut needs = JsonLimits { depth: 0, values: 1 };
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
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

pub(crate) fn is_declared(headers: &http::HeaderMap) -> bool {
    let content_type =
        headers.get(http::header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let essence = content_type.and_then(|text| text.split(';').next()).unwrap_or_default();
    let essence = essence.trim().to_ascii_lowercase();
    essence == "application/json" || essence.ends_with("+json")
}

/// Why a value does not fit a type.
#[derive(Debug)]
pub(crate) struct Misfit {
    /// As in `local.slots`; empty for the whole value.
    pub path: String,
    pub problem: String,
    pub suggestion: Option<String>,
}

impl Misfit {
    /// `whole` names the value, as in "body".
    pub fn refusal(self, whole: &str) -> ApiError {
        let Self { path, problem, suggestion } = self;
        let advice = suggestion.map(|suggestion| format!(" {suggestion}")).unwrap_or_default();
        if path.is_empty() {
            return ErrorCode::InvalidRequest
                .says(format!("The {whole} cannot be used: {problem}.{advice}"));
        }
        ErrorCode::InvalidRequest.says(format!("`{path}`: {problem}.{advice}")).about(path)
    }
}

pub(crate) fn fit<T: DeserializeOwned>(mut value: Value) -> Result<T, Misfit> {
    let mut mended = 0;
    loop {
        let error = match serde_path_to_error::deserialize(&value) {
            Ok(fitted) => return Ok(fitted),
            Err(error) => error,
        };
        let message = error.inner().to_string();
        mended += 1;
        if mended > MOST_MENDED || spelling::mend(&mut value, error.path(), &message).is_none() {
            let path = shorten(error.path().to_string().trim_matches('.'), 120).into_owned();
            let (problem, suggestion) = explain(&message);
            return Err(Misfit { path, problem, suggestion });
        }
    }
}

/// serde puts names in backticks: first the one it met, then those it knows.
fn explain(message: &str) -> (String, Option<String>) {
    let mut names = message.split('`').skip(1).step_by(2);
    let problem = match names.next() {
        Some(_) if message.starts_with("unknown field") => "there is no such key".to_owned(),
        Some(met) if message.starts_with("unknown variant") => {
            format!("there is no such value as `{}`", shorten(met, 60))
        }
        _ => return explain_type(message),
    };
    let met = message.split('`').nth(1).unwrap_or_default();
    let known: Vec<&str> = names.take(40).collect();
    let suggestion = match nearest(met, known.iter().copied()) {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("Use one of: {}.", shorten(&known.join(", "), 300)),
    };
    (problem, Some(suggestion))
}

/// Rust's names for types mean nothing to whoever wrote the JSON.
fn explain_type(message: &str) -> (String, Option<String>) {
    let Some((start, expected)) = message.rsplit_once(", expected ") else {
        return (shorten(message, 300).into_owned(), None);
    };
    let is_bare = ["integer", "floating point", "boolean"]
        .iter()
        .any(|kind| start.strip_prefix("invalid type: ").is_some_and(|it| it.starts_with(kind)));
    let suggestion = (is_bare && expected == "a string").then(|| "Put it in quotes.".to_owned());
    let expected = match expected {
        "a boolean" => "true or false",
        "a sequence" => "a list",
        _ if expected == "a map" || expected.starts_with("struct") => "keys with values",
        _ if spelling::INTEGERS.contains(&expected) => "a whole number in range",
        _ => expected,
    };
    (format!("{}, expected {}", shorten(start, 200), shorten(expected, 200)), suggestion)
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
