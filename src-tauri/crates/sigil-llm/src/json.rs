//! Taking JSON apart and putting it together, by moving its strings and never by copying them.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use sigil_api::json::without_lone_surrogates;

/// An object without the fields that are null. Unlike `json!`, it moves its values.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::object_of([$(($key, serde_json::Value::from($value))),*])
    };
}
pub(crate) use object;

pub(crate) fn object_of<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let mut object = Map::with_capacity(N);
    for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
        object.insert(key.to_owned(), value);
    }
    object.into()
}

/// A field that is absent, or of another type, reads as empty. One that is taken leaves null behind.
pub(crate) trait Fields {
    fn take_field(&mut self, key: &str) -> Value;
    fn str_at(&self, key: &str) -> &str;
    fn set(&mut self, key: &str, value: impl Into<Value>);

    fn take_text(&mut self, key: &str) -> String {
        match self.take_field(key) {
            Value::String(text) => text,
            _ => String::new(),
        }
    }

    fn take_texts(&mut self, key: &str) -> Vec<String> {
        self.take_list(key).iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// One value stands for a list of one.
    fn take_list(&mut self, key: &str) -> Vec<Value> {
        list_of(self.take_field(key))
    }
}

impl Fields for Value {
    fn take_field(&mut self, key: &str) -> Value {
        self.get_mut(key).map(Value::take).unwrap_or_default()
    }

    fn str_at(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(object) = self.as_object_mut() {
            object.insert(key.to_owned(), value.into());
        }
    }
}

pub(crate) fn list_of(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

/// `None` for an empty list, which several servers refuse.
pub(crate) fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

pub(crate) fn parse(json: &[u8]) -> serde_json::Result<Value> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    serde_json::from_slice(json).or_else(|_| serde_json::from_slice(&without_lone_surrogates(json)))
}

pub(crate) fn is_whole_object(text: &str) -> bool {
    let text = text.trim();
    text.starts_with('{') && text.ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// A tool's arguments, for an API in which they have to be an object. Text that is not one stays
/// visible, so that the tool refuses it and does not run with no arguments.
pub(crate) fn arguments_object(text: &str) -> Value {
    match parse(text.as_bytes()) {
        Ok(object @ Value::Object(_)) => object,
        _ if text.trim().is_empty() => Map::new().into(),
        _ => object! { "INVALID_JSON": text },
    }
}

/// Servers give arguments as text or, against their API, as an object.
pub(crate) fn arguments_text(arguments: Value) -> String {
    match arguments {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
