//! Finds the keys in a server's entry, so that they go to the vault and not to `config.yaml`.

use sigil_base::config::{ServerConfig, Template, secret_prefix};
use sigil_base::masking::{KEY_PREFIXES, names_a_key};

/// A secret's name has at most 64, and may need a number.
const NAME_BYTES: usize = 60;
const SHORTEST_RANDOM: usize = 24;

/// The settings with references in the place of keys, and each new secret's name and value.
pub(crate) fn take_keys(
    server: &str,
    config: &ServerConfig,
    is_taken: impl Fn(&str) -> bool,
) -> (ServerConfig, Vec<(String, String)>) {
    let mut secrets = Vec::<(String, String)>::new();
    let config = config.map_texts(|name, template| {
        if template.references().next().is_some() || template.0.contains("${") {
            return template.clone();
        }
        let mut text = template.0.clone();
        // From the end, so that the places of the others stay.
        for (label, key) in keys_in(name, &template.0).into_iter().rev() {
            let label = label.trim_start_matches('-').to_ascii_uppercase();
            let mut base =
                secret_prefix(server) + &label.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            base.truncate(NAME_BYTES);
            let mut names =
                [base.clone()].into_iter().chain((2..).map(|number| format!("{base}_{number}")));
            let secret = names
                .find(|it| !is_taken(it) && secrets.iter().all(|(known, _)| known != it))
                .unwrap_or_default();
            let start = key.as_ptr().addr() - template.0.as_ptr().addr();
            let reference = if key == template.0 {
                format!("secret:{secret}")
            } else {
                format!("${{secret:{secret}}}")
            };
            text.replace_range(start..start + key.len(), &reference);
            secrets.push((secret, key.to_owned()));
        }
        Template(text)
    });
    (config, secrets)
}

/// Slices of `text`, in order, each with a word for it. `name` is that of its variable, header or flag.
fn keys_in<'a>(name: &'a str, text: &'a str) -> Vec<(&'a str, &'a str)> {
    let is_setting = text.is_empty()
        || ["true", "false", "0", "1"].contains(&text)
        || text.starts_with(['-', '~']) && name.starts_with('-')
        || name.starts_with("--no-");
    let is_path = text.starts_with('/') && text.contains('.') || text.starts_with("~/");
    let is_name = |it: &str| {
        !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let assigned = text
        .split_once(['=', ':'])
        .filter(|(name, value)| is_name(name) && !value.starts_with("//") && value.len() > 2);
    let label = if name.is_empty() { "key" } else { name };
    match text.split_once("://").filter(|(scheme, _)| !scheme.contains(['=', ' ', '"'])) {
        _ if name == "-c" => keys_within(text),
        Some((_, rest)) if rest.contains(';') => keys_within(text),
        Some((_, rest)) => keys_in_url(rest),
        None if names_a_key(name) && !is_setting && !is_path => {
            Vec::from_iter(Some((name, without_scheme(text))).filter(|(_, key)| !key.is_empty()))
        }
        None if is_random(text) => vec![(label, text)],
        None if text.contains([';', '{']) => keys_within(text),
        None => match assigned.map(|(name, value)| keys_in(name, value.trim_start())) {
            Some(keys) if !keys.is_empty() => keys,
            _ => keys_within(text),
        },
    }
}

/// `rest` follows the scheme.
fn keys_in_url(rest: &str) -> Vec<(&str, &str)> {
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    let user = authority.rsplit_once('@').map(|(user, _)| user);
    let password =
        user.and_then(|it| it.split_once(':').map(|it| it.1).or(is_random(it).then_some(it)));
    let segments = path.split('/').filter(|it| is_random(it) || is_uuid(it)).map(|it| ("key", it));
    let fields = query
        .split('&')
        .filter_map(|it| it.split_once('='))
        .filter(|(name, value)| names_a_key(name) || is_random(value));
    let all = password.map(|it| ("password", it)).into_iter().chain(segments).chain(fields);
    all.filter(|(_, key)| !key.is_empty()).collect()
}

/// The values of `name=value` and `name: value`, as in a script, in JSON or in a connection string.
fn keys_within(text: &str) -> Vec<(&str, &str)> {
    const QUOTES: [char; 2] = ['"', '\''];
    let (mut keys, mut read) = (Vec::new(), 0);
    for (at, _) in text.match_indices(['=', ':']) {
        let Some(before) = text.get(read..at) else { continue };
        let before = before.trim_end_matches(['"', '\'', ' ']);
        let name = before
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))
            .next()
            .unwrap_or_default();
        let after = text[at + 1..].trim_start();
        let quote = after.chars().next().filter(|it| QUOTES.contains(it));
        let after = without_scheme(after.strip_prefix(QUOTES).unwrap_or(after));
        let ends = |c: char| quote.map_or(c.is_whitespace() || ";\"'}".contains(c), |it| it == c);
        let value = after.split(ends).next().unwrap_or_default();
        let found = match value.strip_prefix("//") {
            Some(rest) => keys_in_url(rest),
            None if value.is_empty() || value.starts_with(['$', '{', '[']) => Vec::new(),
            None if names_a_key(name) => keys_in(name, value),
            None => Vec::from_iter(
                is_random(value).then_some(("key", value)).filter(|_| name != "sha256"),
            ),
        };
        if !found.is_empty() {
            read = text.len() - after.len() + value.len();
        }
        keys.extend(found);
    }
    keys
}

fn without_scheme(value: &str) -> &str {
    ["Bearer ", "Basic ", "token "].iter().find_map(|it| value.strip_prefix(it)).unwrap_or(value)
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// A long run of letters and digits, or a well-known kind of key. The id of a folder or a project has hyphens.
fn is_random(text: &str) -> bool {
    let is_mixed = |run: &str| {
        run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    let has_run =
        text.split(['-', '_', '.', '%']).any(|run| run.len() >= SHORTEST_RANDOM && is_mixed(run));
    let is_known = text.len() >= 16 && KEY_PREFIXES.iter().any(|it| text.starts_with(it));
    (has_run || is_known)
        && text
            .trim_end_matches('=')
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.%".contains(c))
}
