//! Settings in JSON, which may have comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::document::{Found, Input, names_in};
use super::{Object, ParseError, surrogates};

/// What no client reads is a syntax error, though the parser could make sense of it.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn get(text: &str, key: &str) -> Result<Option<Found>, ParseError> {
    let root = parse(text)?;
    let (parent, name) = parent_of(&root, key)?;
    let Some(node) = only(&parent, &name)?.and_then(|property| property.value()) else {
        return Ok(None);
    };
    let source = surrogates::unmask(&node.to_string());
    Ok(node.to_serde_value().map(|value| Found { value, source }))
}

pub(super) fn put(text: &str, key: &str, wanted: Option<Input>) -> Result<String, ParseError> {
    let root = parse(text)?;
    let (parent, name) = parent_of(&root, key)?;
    let written = |wanted: Input| match wanted {
        Input::Value(value) => input(value),
        // A number is the one node that is written out as it is given.
        Input::Source(source) => CstInputValue::Number(surrogates::mask(source)),
    };
    match (only(&parent, &name)?, wanted) {
        (Some(old), Some(Input::Value(Value::Object(fields)))) => {
            update(&old.object_value_or_set(), fields)
        }
        (Some(old), Some(wanted)) => old.set_value(written(wanted)),
        (None, Some(wanted)) => drop(parent.append(&name, written(wanted))),
        (Some(old), None) => old.remove(),
        (None, None) => return Ok(text.into()),
    }
    Ok(surrogates::unmask(&root.to_string()))
}

pub(super) fn whole(text: &str) -> Result<Value, ParseError> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

fn parse(text: &str) -> Result<CstRootNode, ParseError> {
    CstRootNode::parse(&surrogates::mask(text), &DIALECT).map_err(|error| ParseError {
        what: format!("it is not valid JSON ({})", error.kind()),
        line: Some(error.line_display()),
    })
}

/// The object that holds `key`, made in the tree if it is not there, and the key's last name.
fn parent_of(root: &CstRootNode, key: &str) -> Result<(CstObject, String), ParseError> {
    let mut parent =
        root.object_value_or_create().ok_or_else(|| ParseError::new("it is not a JSON object"))?;
    let (names, last) = names_in(key);
    for name in &names {
        only(&parent, name)?;
        let inner = parent.object_value_or_create(name);
        parent = inner.ok_or_else(|| ParseError::new(format!("`{name}` is not an object")))?;
    }
    Ok((parent, last))
}

/// Of two with one name, we would edit the first and the client would read the last.
fn only(object: &CstObject, name: &str) -> Result<Option<CstObjectProp>, ParseError> {
    let mut named =
        object.properties().into_iter().filter(|it| it.decoded_name().as_deref() == Some(name));
    match (named.next(), named.next()) {
        (first, None) => Ok(first),
        _ => Err(ParseError::new(format!("it has `{name}` twice"))),
    }
}

/// Rewrites only the values that differ, so that comments inside the entry stay.
fn update(object: &CstObject, wanted: &Object) {
    for property in object.properties() {
        if !property.decoded_name().is_some_and(|name| wanted.contains_key(&name)) {
            property.remove();
        }
    }
    for (name, value) in wanted {
        let Some(old) = object.get(name) else {
            object.append(name, input(value));
            continue;
        };
        match value {
            _ if old.value().and_then(|it| it.to_serde_value()).as_ref() == Some(value) => {}
            Value::Object(inner) => update(&old.object_value_or_set(), inner),
            _ => old.set_value(input(value)),
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}
