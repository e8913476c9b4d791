//! Takes the values of secrets out of a text.

use crate::access::TOKEN_PREFIX;

/// Of our own tokens, and of well-known services' keys. `eyJ` begins a JSON Web Token.
pub const KEY_PREFIXES: [&str; 10] =
    [TOKEN_PREFIX, "sk-", "sk_", "ghp_", "github_pat_", "hf_", "xox", "AKIA", "AIza", "eyJ"];

/// Puts each secret's name in the place of its value. A text that `is_cut` may end half way through one.
pub fn mask_values<'a>(
    mut text: String,
    secrets: impl Iterator<Item = (&'a str, &'a str)>,
    is_cut: bool,
) -> String {
    let secrets = secrets.filter(|(_, value)| !value.is_empty());
    let mut spellings: Vec<_> =
        secrets.flat_map(|(name, value)| spellings(value).map(|it| (it, name))).collect();
    // Longest first, or a secret that holds another would be left half shown.
    spellings.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));
    spellings.dedup();
    for (spelling, name) in &spellings {
        if text.contains(spelling) {
            text = text.replace(spelling, &format!("[secret {name}]"));
        }
    }
    if is_cut {
        let beginnings =
            spellings.iter().flat_map(|(it, _)| it.char_indices().map(|(at, _)| &it[..at]));
        let begun = beginnings.filter(|it| text.ends_with(*it)).map(str::len).max();
        text.truncate(text.len() - begun.unwrap_or(0));
    }
    text
}

/// As it is, in JSON, in a URL and in a form.
pub fn spellings(value: &str) -> [String; 4] {
    let json = serde_json::Value::from(value).to_string();
    let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    [value.to_owned(), json[1..json.len() - 1].to_owned(), form.replace('+', "%20"), form]
}

/// Whether a variable, a header or a flag of this name is likely to hold a credential.
pub fn names_a_key(name: &str) -> bool {
    const WORDS: [&str; 7] = ["auth", "bearer", "cookie", "dsn", "jwt", "pass", "pat"];
    const ENDINGS: [&str; 10] = [
        "authorization",
        "credential",
        "credentials",
        "key",
        "passphrase",
        "passwd",
        "password",
        "pwd",
        "secret",
        "token",
    ];
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_about_one =
        ["dir", "file", "mode", "path", "type", "url"].iter().any(|it| words.last() == Some(it));
    let is_key = |word: &&str| WORDS.contains(word) || ENDINGS.iter().any(|it| word.ends_with(it));
    !is_about_one && name != "pwd" && words.iter().any(is_key)
}
