//! Says what lies behind a syntax error, for the ways in which JSON is usually broken.

use serde_json::Error;

use crate::error::{ApiError, ErrorCode};

const SHELL: &str = "Keys and strings need double quotes, which a shell may have removed: send a \
                     file instead, as with `curl -d @FILE`.";

pub(crate) fn refusal(body: &[u8], error: &Error) -> ApiError {
    let advice = advice(body, error);
    ErrorCode::InvalidJson.says(format!("The body is not valid JSON: {error}. {advice}"))
}

fn advice(text: &[u8], error: &Error) -> &'static str {
    let line = text.split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1));
    let at = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
    let said = error.to_string();
    match at.unwrap_or_default() {
        _ if text.iter().take(2).any(|byte| *byte == 0) => {
            "It looks like UTF-16 with no byte order mark: save it as UTF-8."
        }
        _ if error.is_eof() => "It ends early: close its brackets and quotes.",
        _ if said.starts_with("trailing comma") => "Take out the comma after the last item.",
        _ if said.starts_with("control character") => {
            "Inside a string, write a line break as \\n and a tab as \\t."
        }
        _ if said.starts_with("invalid escape") => "Inside a string, write a backslash as \\\\.",
        [b'`', ..] => "Take away the ``` around it.",
        [b'/' | b'#', ..] => "JSON has no comments: take it out.",
        [0xE2, 0x80, 0x98..=0x9F, ..] => "Use straight double quotes, not curly ones.",
        [0xC2, 0xA0, ..] => "That is a no-break space: type the space again.",
        [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => {
            "JSON has no NaN or Infinity: send null or a string."
        }
        [b'\'', ..] => SHELL,
        _ if said.starts_with("key must be a string") => SHELL,
        _ => "Mend it and send it again.",
    }
}
