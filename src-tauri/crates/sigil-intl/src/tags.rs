//! Language tags. Each function gives nothing for one that is not well formed.

use icu_locale::{
    LanguageIdentifier, Locale, LocaleCanonicalizer, LocaleDirectionality, LocaleExpander, langid,
};

/// Far more than any real tag. Parsing takes quadratic time in the number of subtags.
const MAX_TAG: usize = 1024;

pub fn canonicalize(tag: &str) -> Option<String> {
    changed(tag, |locale| _ = LocaleCanonicalizer::new_extended().canonicalize(locale))
}

pub fn maximize(tag: &str) -> Option<String> {
    changed(tag, |locale| _ = LocaleExpander::new_extended().maximize(known(locale)))
}

pub fn minimize(tag: &str) -> Option<String> {
    changed(tag, |locale| _ = LocaleExpander::new_extended().minimize(known(locale)))
}

pub fn is_right_to_left(tag: &str) -> Option<bool> {
    Some(LocaleDirectionality::new_extended().is_right_to_left(&parse(tag)?.id))
}

pub(crate) fn parse(tag: &str) -> Option<Locale> {
    (tag.len() <= MAX_TAG).then(|| tag.parse().ok())?
}

/// ICU takes `und` by itself for English, and ICU4X leaves it.
fn known(locale: &mut Locale) -> &mut LanguageIdentifier {
    if locale.id.is_unknown() {
        locale.id = langid!("en");
    }
    &mut locale.id
}

fn changed(tag: &str, change: impl FnOnce(&mut Locale)) -> Option<String> {
    let mut locale = parse(tag)?;
    change(&mut locale);
    Some(locale.to_string())
}
