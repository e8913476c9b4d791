//! The words of a capability and of a query.
//!
//! Chinese and Japanese put no spaces between words. So each of their characters is indexed as a word,
//! and a query asks for each pair of neighbours as a phrase, which finds words of any length.

use std::collections::BTreeSet;

use serde_json::Value;
use sigil_base::capability::Version;
use sigil_store::registry::{FIELDS, Term};

const MOST_TERMS: usize = 32;
/// Examples are data, and may be long.
const EXAMPLE_BYTES: usize = 1000;
const FILLER: &str = "a about an and any are as at be by can do does for from has have how i if in \
                      into is it its me my need of on or our please some something that the these \
                      this to tool us want was we what when where which who will with would you your";

/// The name, tags, description, and the words of its examples.
pub(super) fn fields(version: &Version) -> [String; FIELDS] {
    let manifest = &version.manifest;
    let mut rest = String::new();
    manifest.examples.iter().for_each(|example| add_words(example, &mut rest));
    rest.truncate(rest.floor_char_boundary(EXAMPLE_BYTES));
    [version.id.short_name(), &manifest.tags.join(" "), &manifest.description, &rest]
        .map(|field| with_camel_parts(&spaced(field)))
}

/// What the model reads.
pub(super) fn summary(version: &Version) -> String {
    let manifest = &version.manifest;
    let mut examples = String::new();
    manifest.examples.iter().for_each(|example| add_words(example, &mut examples));
    examples.truncate(examples.floor_char_boundary(EXAMPLE_BYTES / 5));
    let name = version.id.short_name().replace(['-', '_', '.'], " ");
    let tags = manifest.tags.join(", ");
    let parts =
        [&name, &manifest.description, &tags, &examples].map(|it| it.trim_matches([' ', '.']));
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(". ")
}

pub(super) fn vocabulary(version: &Version) -> BTreeSet<String> {
    let [name, tags, description, _] = fields(version);
    let text = [name, tags, description].join(" ").to_lowercase();
    words(&text).filter(|word| !is_filler(word)).map(str::to_owned).collect()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Filler is left out, unless there is nothing else. The last word may still be being typed.
pub(super) fn of_query(query: &str) -> Vec<Term> {
    let query = with_camel_parts(query).to_lowercase();
    let mut phrases = Vec::new();
    for word in words(&query) {
        let characters: Vec<_> = word.chars().collect();
        for run in characters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            match run {
                [first, _, ..] if is_unspaced(*first) => {
                    phrases.extend(run.windows(2).map(|pair| format!("{} {}", pair[0], pair[1])));
                }
                _ => phrases.push(run.iter().collect()),
            }
        }
    }
    let last = phrases.last().filter(|last| !last.starts_with(is_unspaced)).cloned();
    if !phrases.iter().all(|phrase| is_filler(phrase)) {
        phrases.retain(|phrase| !is_filler(phrase));
    }
    let mut seen = BTreeSet::new();
    let phrases = phrases.into_iter().filter(|phrase| seen.insert(phrase.clone()));
    let term = |phrase: String| Term { may_go_on: last.as_ref() == Some(&phrase), phrase };
    phrases.take(MOST_TERMS).map(term).collect()
}

fn is_filler(word: &str) -> bool {
    FILLER.split(' ').any(|filler| filler == word)
}

/// Kana, ideographs, and Korean, whose particles are joined to their words.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unspaced(character) {
            spaced.extend([' ', character, ' ']);
        } else {
            spaced.push(character);
        }
    }
    spaced
}

/// Puts its parts before each word in camel case, so that "parse HTML Table" and "parseHTMLTable"
/// find each other, and "github" still finds "GitHub".
fn with_camel_parts(text: &str) -> String {
    let mut whole = String::with_capacity(text.len());
    for word in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let mut starts = word.char_indices().map(|(at, _)| at).filter(|at| starts_part(word, *at));
        if let Some(second) = starts.next() {
            let mut from = 0;
            for to in [second].into_iter().chain(starts).chain([word.len()]) {
                whole.extend([&word[from..to], " "]);
                from = to;
            }
        }
        whole.push_str(word);
    }
    whole
}

/// After capitals it takes two small letters, since "URLs" is one word.
fn starts_part(word: &str, at: usize) -> bool {
    let before = &word[..at];
    let mut after = word[at..].chars();
    after.next().is_some_and(char::is_uppercase)
        && (before.ends_with(char::is_lowercase)
            || (!before.is_empty() && after.take(2).filter(|c| c.is_lowercase()).count() == 2))
}

fn add_words(value: &Value, text: &mut String) {
    if text.len() >= EXAMPLE_BYTES {
        return;
    }
    match value {
        Value::String(string) => text.extend([" ", string]),
        Value::Array(items) => items.iter().for_each(|item| add_words(item, text)),
        Value::Object(entries) => entries.iter().for_each(|(key, item)| {
            text.extend([" ", key]);
            add_words(item, text);
        }),
        _ => {}
    }
}
