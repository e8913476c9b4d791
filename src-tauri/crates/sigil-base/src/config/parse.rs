//! From the text of `config.yaml` to a [`Config`], or to a problem with its line, key and remedy.
//!
//! The YAML is first read as plain data, noting the line of every key. Whatever goes wrong later
//! has a key, and so a line.

use std::collections::HashMap;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::{Spanned, UserMessageFormatter};
use sigil_api::json::{self, FieldError};
use sigil_api::wire::ConfigProblem;

use super::{Config, routing};

pub(super) const ROOT: &str = "sigil";
const KEYS_ADVICE: &str =
    "Put each of its keys on a line below, indented, with a colon and a space after it.";
const WORKER_POOL: &str = "worker_pool";
/// The sections that may also stand under `worker_pool`.
const MOVABLE: [&str; 3] = ["eviction", "agents", "ephemeral"];

pub fn parse(text: &str) -> Result<Config, ConfigProblem> {
    parse_strictly(text).map_err(|problem| find_false_space(text).unwrap_or(problem))
}

fn parse_strictly(text: &str) -> Result<Config, ConfigProblem> {
    let (value, lines) = read_plainly(text)?;
    read(value).map_err(|field_error| locate(field_error, &lines))
}

/// The file as plain data, and the line of each key and item.
pub(super) fn read_plainly(text: &str) -> Result<(Value, HashMap<String, u32>), ConfigProblem> {
    let tree: Option<Node> =
        serde_saphyr::from_str(text).map_err(|error| not_yaml(text, &error))?;
    let mut lines = HashMap::new();
    let value = tree.map_or(Value::Null, |tree| tree.into_value("", &mut lines));
    Ok((value, lines))
}

/// Text pasted from a web page can hold spaces that YAML does not take for spaces.
fn find_false_space(text: &str) -> Option<ConfigProblem> {
    let is_false_space = |c: char| c.is_whitespace() && !c.is_ascii() || c == '\u{200b}';
    let find = |line: &str| line.split('#').next()?.chars().find(|c| is_false_space(*c));
    let (space, line) = text.lines().zip(1..).find_map(|(text, line)| Some((find(text)?, line)))?;
    Some(ConfigProblem {
        message: format!("it holds the invisible character U+{:04X}", u32::from(space)),
        line: Some(line),
        key: None,
        suggestion: Some("Type that line's spaces again.".into()),
    })
}

fn read(file: Value) -> Result<Config, FieldError> {
    let mut settings = match file {
        Value::Null => Map::new(),
        Value::Object(mut file) => {
            let settings = file.remove(ROOT);
            if let Some(stray) = file.keys().next() {
                let advice = "Every setting belongs under `sigil:`, indented.";
                return Err(field_error(stray, "there is no such key at the top", advice));
            }
            section(settings, ROOT)?
        }
        _ => {
            return Err(field_error(
                "",
                "expected keys with values",
                "Begin the file with `sigil:`.",
            ));
        }
    };
    let pool = section(settings.remove(WORKER_POOL), "sigil.worker_pool")?;
    let (moved, pool): (Map<_, _>, _) =
        pool.into_iter().partition(|(key, _)| MOVABLE.contains(&&**key));
    settings.insert(WORKER_POOL.into(), Value::Object(pool));
    for (key, value) in moved {
        let path = format!("{ROOT}.{WORKER_POOL}.{key}");
        if settings.insert(key.clone(), value).is_some() {
            return Err(field_error(
                &path,
                &format!("`{key}` is set under `sigil` too"),
                "Keep one of the two.",
            ));
        }
    }
    let defaults = serde_json::to_value(Config::default()).unwrap_or_default();
    // serde would fill a section's keys from a list, in order.
    if let Some((key, _)) =
        settings.iter().find(|(key, value)| value.is_array() && defaults[key].is_object())
    {
        return Err(field_error(
            &format!("{ROOT}.{key}"),
            "expected keys with values",
            KEYS_ADVICE,
        ));
    }
    let mut settings = Value::Object(settings);
    drop_blanks(&mut settings, &defaults);
    routing::fill_in(&mut settings);
    let mut config: Config = json::from_value(settings.clone()).map_err(|field_error| {
        FieldError { path: format!("{ROOT}.{}", field_error.path), ..field_error }
    })?;

    if !config.worker_pool.leaves_a_slot() {
        let advice =
            "Raise total_quota, or lower system_reserved, user_reserved and safety_margin.";
        return Err(field_error("sigil.worker_pool", "its reserves leave no slot", advice));
    }
    let Config { local, ephemeral, breaker, .. } = &mut config;
    for (section, key, ceiling_key, value, ceiling) in [
        ("local", "timeout", "max_timeout", &mut local.timeout.0, &mut local.max_timeout.0),
        (
            "ephemeral",
            "default_ttl",
            "max_ttl",
            &mut ephemeral.default_ttl.0,
            &mut ephemeral.max_ttl.0,
        ),
        (
            "breaker",
            "open_for",
            "max_open_for",
            &mut breaker.open_for.0,
            &mut breaker.max_open_for.0,
        ),
    ] {
        // Of a value and its ceiling, the one that was left at its default gives way.
        match [key, ceiling_key].map(|key| settings[section].get(key).is_some()) {
            _ if value <= ceiling => {}
            [_, false] => *ceiling = *value,
            [false, true] => *value = *ceiling,
            [true, true] => {
                let problem = format!("it is above `{ceiling_key}`");
                let advice = format!("Lower it, or raise `{ceiling_key}`.");
                return Err(field_error(&format!("{ROOT}.{section}.{key}"), &problem, &advice));
            }
        }
    }
    super::connection::check(&config)?;
    super::mcp::check(&config.mcp)?;
    super::spending::check(&config)?;
    routing::check(&config).map(|()| config)
}

/// A known key with nothing after it, such as a section whose lines are all commented out, is absent.
fn drop_blanks(settings: &mut Value, defaults: &Value) {
    if let Value::Object(keys) = settings {
        keys.retain(|key, value| !value.is_null() || defaults.get(key).is_none());
        keys.iter_mut().for_each(|(key, value)| drop_blanks(value, &defaults[key]));
    }
}

fn section(value: Option<Value>, path: &str) -> Result<Map<String, Value>, FieldError> {
    match value {
        None | Some(Value::Null) => Ok(Map::new()),
        Some(Value::Object(keys)) => Ok(keys),
        Some(_) => Err(field_error(path, "expected keys with values", KEYS_ADVICE)),
    }
}

pub(super) fn field_error(path: &str, problem: &str, suggestion: &str) -> FieldError {
    let suggestion = Some(suggestion.into());
    FieldError { path: path.into(), problem: problem.into(), suggestion, is_unknown_key: false }
}

fn locate(field_error: FieldError, lines: &HashMap<String, u32>) -> ConfigProblem {
    let moved = field_error.path.replacen(ROOT, "sigil.worker_pool", 1);
    let key = if lines.contains_key(&moved) { moved } else { field_error.path.clone() };
    // A key that is missing has the line of what holds it.
    let holders =
        std::iter::successors(Some(key.as_str()), |key| Some(&key[..key.rfind(['.', '['])?]));
    let line = holders.filter_map(|key| lines.get(key).copied()).next();
    let key = key
        .rsplit_once('[')
        .filter(|_| key.ends_with(']'))
        .map_or(&*key, |(list, _)| list)
        .to_owned();
    let suggestion = field_error.suggestion.or_else(|| default_advice(&field_error.path));
    ConfigProblem {
        message: field_error.problem,
        line,
        key: Some(key).filter(|key| !key.is_empty()),
        suggestion,
    }
}

fn default_advice(path: &str) -> Option<String> {
    let defaults = serde_json::to_value(Config::default()).ok()?;
    let default = defaults.pointer(&path.strip_prefix(ROOT)?.replace('.', "/"))?;
    Some(match default {
        Value::Null => return None,
        Value::String(text) if text.is_empty() => return None,
        Value::Object(_) => KEYS_ADVICE.to_owned(),
        Value::Array(items) if items.is_empty() => {
            "Begin each of its items with a dash.".to_owned()
        }
        _ => format!("Leave it out for the default, {}.", default.to_string().replace('"', "")),
    })
}

fn not_yaml(text: &str, error: &serde_saphyr::Error) -> ConfigProblem {
    let line = error.location().and_then(|location| u32::try_from(location.line()).ok());
    let message = error.without_snippet().render_with_formatter(&UserMessageFormatter);
    let (message, _) = message.split_once(" at line ").unwrap_or((&message, ""));
    let faulty = line.and_then(|line| text.lines().nth(line.checked_sub(1)? as usize));
    let faulty = faulty.unwrap_or_default();
    let suggestion = if text.lines().any(|line| line.trim_start_matches(' ').starts_with('\t')) {
        "Indent with spaces: YAML allows no tabs there."
    } else if text.contains('\0') {
        "It holds zero bytes, as UTF-16 does, or a save that was cut off. Save it again, as UTF-8."
    } else if faulty.starts_with("```") {
        "Take out the lines of ```."
    } else if faulty.contains('"') && faulty.contains('\\') {
        "Put a Windows path in single quotes: within double ones, a backslash begins an escape."
    } else if faulty.contains(": *") {
        "Put a value that begins with * in quotes."
    } else if matches!(error.without_snippet(), serde_saphyr::Error::DuplicateMappingKey { .. }) {
        "Put what the two hold under one of them."
    } else {
        "Check the indentation, colons, brackets and quotes on that line and the one before."
    };
    ConfigProblem {
        message: message.to_owned(),
        line,
        key: None,
        suggestion: Some(suggestion.into()),
    }
}

/// YAML as plain data, whose keys know their lines.
enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Keys(Vec<(Spanned<String>, Node)>),
}

impl Node {
    fn into_value(self, path: &str, lines: &mut HashMap<String, u32>) -> Value {
        match self {
            Self::Scalar(value) => value,
            Self::List(items) => {
                let items = items.into_iter().enumerate().map(|(index, item)| {
                    let path = format!("{path}[{index}]");
                    lines.insert(path.clone(), item.referenced.line() as u32);
                    item.value.into_value(&path, lines)
                });
                items.collect()
            }
            Self::Keys(entries) => {
                let entries = entries.into_iter().map(|(key, node)| {
                    let path = format!("{path}.{}", key.value).trim_start_matches('.').to_owned();
                    lines.insert(path.clone(), key.referenced.line() as u32);
                    (key.value, node.into_value(&path, lines))
                });
                Value::Object(entries.collect())
            }
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain value, a list, or keys with values")
    }

    scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut keys: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| keys.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Keys)
    }
}
