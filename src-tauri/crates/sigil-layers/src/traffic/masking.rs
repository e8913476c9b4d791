//! Hides the secrets that we know and, for those that we do not, what looks like a credential.

use percent_encoding::percent_decode_str;
use sigil_base::access::TOKEN_PREFIX;
use sigil_base::masking::{KEY_PREFIXES, mask_values};

const MASK: &str = "[hidden]";
/// A field's name ends in one of these, once it is in lower case with only its letters.
const FIELD_ENDINGS: [&str; 13] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "authorization",
    "cookie",
    "credential",
    "credentials",
];

/// No shorter secret is masked for an agent, who could otherwise test guesses at it.
const UNGUESSABLE_BYTES: usize = 16;

/// Hides secrets in the text of a trace, for one reader.
pub struct Mask {
    /// Names and values.
    known: Vec<(String, String)>,
    /// Whether to drop what may begin a secret at a cut. That would tell an agent its letters one by one.
    trims_cuts: bool,
}

impl Mask {
    pub fn for_owner(known: Vec<(String, String)>) -> Self {
        Self { known, trims_cuts: true }
    }

    /// An agent does not learn the secrets' names.
    pub fn for_agent(known: Vec<(String, String)>) -> Self {
        let long = known.into_iter().filter(|(_, value)| value.len() >= UNGUESSABLE_BYTES);
        Self { known: long.map(|(_, value)| ("value".into(), value)).collect(), trims_cuts: false }
    }

    pub fn head(&self, text: String, is_cut: bool) -> String {
        let known = self.known.iter().map(|(name, value)| (&**name, value.trim()));
        let trims = is_cut && self.trims_cuts;
        let length = text.len();
        mask_values(text, known.filter(|(_, value)| trims || value.len() <= length), trims)
    }

    /// An ellipsis marks where something that the text quotes was cut.
    pub fn secrets(&self, text: &str) -> String {
        let masked = self.head(text.to_owned(), false);
        let piece = |piece: &str| match piece.strip_suffix('…') {
            Some(cut) => self.head(cut.to_owned(), true) + "…",
            None => piece.to_owned(),
        };
        masked.split_inclusive('…').map(piece).collect()
    }

    /// For a path, or a sentence that may quote one. Clients differ in which characters they escape.
    pub fn escaped(&self, text: &str) -> String {
        let masked = self.secrets(text);
        let decoded = percent_decode_str(&masked).decode_utf8_lossy();
        let hidden = (decoded != masked).then(|| self.secrets(&decoded));
        hidden.filter(|hidden| *hidden != decoded).unwrap_or(masked)
    }

    pub fn url_path(&self, path: &str) -> String {
        mask_credentials(&self.escaped(path))
    }
}

pub(super) fn mask_credentials(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(is_in_word) {
        masked += &rest[..start];
        let (word, after) = split_word(&rest[start..]);
        // In JSON, a line break before a key leaves its letter stuck to it.
        let is_escape = masked.ends_with('\\') && word.starts_with(['n', 'r', 't']);
        let (letter, word) = word.split_at(usize::from(is_escape));
        masked += letter;
        rest = after;
        if word.contains(TOKEN_PREFIX) || KEY_PREFIXES.iter().any(|it| word.starts_with(it)) {
            masked += MASK;
            continue;
        }
        masked += word;
        if let Some((start, end)) = credential_after(word, after) {
            masked += &after[..start];
            masked += MASK;
            rest = &after[end..];
        }
    }
    masked + rest
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))
}

/// Where in `after` the credential lies, if `word` announces one.
fn credential_after(word: &str, after: &str) -> Option<(usize, usize)> {
    let value = if word == "Bearer" {
        after.strip_prefix(' ')?
    } else {
        let name: String =
            word.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
        FIELD_ENDINGS.iter().find(|ending| name.ends_with(**ending))?;
        after.trim_start_matches(['\\', '"', '\'', ' ']).strip_prefix([':', '='])?.trim_start()
    };
    // The second is a string of the JSON that is itself in a string, as a tool's arguments are.
    let quote = ["\"", "\\\"", "'"].into_iter().find(|quote| value.starts_with(quote));
    let value = &value[quote.map_or(0, str::len)..];
    let length = match quote {
        Some(quote) => {
            let mut ends = value.match_indices(quote).map(|(place, _)| place);
            ends.find(|place| !value[..*place].ends_with('\\'))
        }
        None if value.starts_with(['{', '[']) => return None,
        None if word == "Bearer" => value.find([' ', '"', '\'', '\\', '\r', '\n']),
        None => value.find(['&', ',', '}', '"', '\\', '\r', '\n']),
    };
    let start = after.len() - value.len();
    Some((start, start + length.unwrap_or(value.len()))).filter(|(start, end)| start < end)
}
