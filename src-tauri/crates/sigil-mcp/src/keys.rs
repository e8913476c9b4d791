//! The values that one server's settings name, and keeping them out of what it says.

use serde_json::Value;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_base::access::TOKEN_PREFIX;
use sigil_base::config::{SecretRef, Template};
use sigil_base::masking::{mask_values, names_a_key, spellings};

use crate::Server;
use crate::directory::Directory;

/// A shorter one could be an ordinary word of a result.
const SHORTEST_IN_RESULTS: usize = 12;
/// The same for one of both letters and digits.
const SHORTEST_MIXED: usize = 6;
const SHORTEST_IN_LOGS: usize = 4;
const TOKEN_DIGITS: usize = 48;

#[derive(Default)]
pub(crate) struct Keys {
    values: Vec<(SecretRef, String)>,
    /// Names and values. A key of several lines is logged line by line, so each of those counts too.
    hidden: Vec<(String, String)>,
}

impl Keys {
    pub async fn of(server: &Server, directory: &Directory) -> ApiResult<Self> {
        let mut keys = Self::default();
        for reference in server.config.references() {
            let (name, value) = match &reference {
                SecretRef::Stored(name) => (name, directory.services.vault.reveal(name).await?),
                SecretRef::Environment(name) => {
                    let value = directory.environment.variable(name).await;
                    let value = value.ok_or_else(|| {
                        ErrorCode::GrantMissing.says(format!(
                            "The MCP server {} needs the variable {name}, which neither the app nor the login shell has.",
                            server.name
                        ))
                    })?;
                    (name, value)
                }
            };
            if reference.stored_name().is_some() || names_a_key(name) {
                let lines = value
                    .lines()
                    .filter(|line| line.len() >= SHORTEST_IN_RESULTS && *line != value);
                keys.hidden.extend(lines.chain([&*value]).map(|it| (name.clone(), it.to_owned())));
            }
            keys.values.push((reference, value));
        }
        Ok(keys)
    }

    pub fn value(&self, reference: &SecretRef) -> String {
        self.values
            .iter()
            .find(|(known, _)| known == reference)
            .map(|it| it.1.clone())
            .unwrap_or_default()
    }

    pub fn fill(&self, template: &Template) -> String {
        template.fill(|reference| self.value(reference))
    }

    /// For a log or an error. A text that `is_cut` may end half way through a key.
    pub fn mask(&self, text: String, is_cut: bool) -> String {
        without_our_tokens(mask_values(text, self.at_least(SHORTEST_IN_LOGS), is_cut))
    }

    /// `tokens` are keys that change while the server runs.
    pub fn mask_json(&self, json: String, tokens: &[String]) -> String {
        let hidden = || {
            let tokens = tokens
                .iter()
                .filter(|it| it.len() >= SHORTEST_IN_RESULTS)
                .map(|it| ("token", &**it));
            self.at_least(SHORTEST_MIXED).filter(|(_, value)| is_no_word(value)).chain(tokens)
        };
        let as_in_json = hidden().flat_map(|(_, value)| spellings(value));
        let mut suspects = as_in_json.flat_map(|it| spellings(&it).into_iter().take(2));
        if !json.contains(TOKEN_PREFIX) && !suspects.any(|it| json.contains(&it)) {
            return json;
        }
        let mut value = serde_json::from_str(&json).unwrap_or_default();
        change_texts(&mut value, &|text| without_our_tokens(mask_values(text, hidden(), false)));
        value.to_string()
    }

    fn at_least(&self, bytes: usize) -> impl Iterator<Item = (&str, &str)> {
        self.hidden
            .iter()
            .filter(move |(_, value)| value.len() >= bytes)
            .map(|(name, value)| (&**name, &**value))
    }
}

fn is_no_word(key: &str) -> bool {
    key.len() >= SHORTEST_IN_RESULTS
        || key.contains(char::is_numeric) && key.contains(char::is_alphabetic)
}

/// A server that reads the owner's files could read the owner's token.
fn without_our_tokens(mut text: String) -> String {
    let starts: Vec<_> =
        text.match_indices(TOKEN_PREFIX).map(|(at, _)| at + TOKEN_PREFIX.len()).collect();
    for digits in starts.into_iter().map(|start| start..start + TOKEN_DIGITS) {
        if text.get(digits.clone()).is_some_and(|it| it.bytes().all(|b| b.is_ascii_hexdigit())) {
            text.replace_range(digits, &"*".repeat(TOKEN_DIGITS));
        }
    }
    text
}

fn change_texts(value: &mut Value, change: &dyn Fn(String) -> String) {
    match value {
        Value::String(text) => *text = change(std::mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| change_texts(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| change_texts(field, change)),
        _ => {}
    }
}
