//! Settings in TOML.

use serde_json::Value;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, TomlError};

use super::document::{Found, Input, names_in};
use super::{Object, ParseError};

pub(super) fn get(text: &str, key: &str) -> Result<Option<Found>, ParseError> {
    let mut document = parse(text)?;
    let (parent, name) = parent_of(&mut document, key)?;
    Ok(parent.get(&name).map(|item| Found { value: value_of(item), source: source_of(item) }))
}

pub(super) fn put(text: &str, key: &str, wanted: Option<Input>) -> Result<String, ParseError> {
    let mut document = parse(text)?;
    let (parent, name) = parent_of(&mut document, key)?;
    let name = name.as_str();
    match wanted {
        Some(Input::Value(Value::Object(fields))) => {
            if !parent.get(name).is_some_and(Item::is_table_like) {
                // As the clients' manuals write them: `[servers.name]`, and what is in that inline.
                let empty = match key.matches('.').count() {
                    0 | 1 => Item::Table(Table::new()),
                    _ => Item::Value(InlineTable::new().into()),
                };
                parent.insert(name, empty);
            }
            if let Some(table) = parent.get_mut(name).and_then(Item::as_table_like_mut) {
                update(table, fields);
            }
        }
        Some(Input::Value(value)) => replace(parent, name, input(value)),
        Some(Input::Source(source)) => {
            replace(parent, name, source.parse::<toml_edit::Value>().map_err(ParseError::new)?)
        }
        None => {
            if let Some(Item::Table(removed)) = parent.remove(name) {
                keep_comments(&removed, &mut document);
            }
        }
    }
    Ok(document.to_string())
}

pub(super) fn whole(text: &str) -> Result<Value, ParseError> {
    Ok(value_of(parse(text)?.as_item()))
}

fn parse(text: &str) -> Result<DocumentMut, ParseError> {
    text.parse().map_err(|error: TomlError| ParseError {
        what: format!("it is not valid TOML ({})", error.message().trim().replace('\n', "; ")),
        line: error.span().and_then(|span| Some(text.get(..span.start)?.matches('\n').count() + 1)),
    })
}

/// The table that holds `key`, made in the tree if it is not there, and the key's last name.
fn parent_of<'a>(
    document: &'a mut DocumentMut,
    key: &str,
) -> Result<(&'a mut dyn TableLike, String), ParseError> {
    let mut parent: &mut dyn TableLike = document.as_table_mut();
    let (names, last) = names_in(key);
    for name in &names {
        if !parent.contains_key(name) {
            let mut unwritten = Table::new();
            unwritten.set_implicit(true);
            parent.insert(name, Item::Table(unwritten));
        }
        let inner = parent.get_mut(name).and_then(Item::as_table_like_mut);
        parent = inner.ok_or_else(|| ParseError::new(format!("`{name}` is not a table")))?;
    }
    Ok((parent, last))
}

/// Rewrites only the values that differ, so that comments inside the entry stay.
fn update(table: &mut dyn TableLike, wanted: &Object) {
    let names: Vec<_> = table.iter().map(|(name, _)| name.to_owned()).collect();
    for name in names.iter().filter(|name| !wanted.contains_key(*name)) {
        table.remove(name);
    }
    for (name, value) in wanted {
        if table.get(name).is_some_and(|old| value_of(old) == *value) {
            continue;
        }
        match (table.get_mut(name).and_then(Item::as_table_like_mut), value.as_object()) {
            (Some(old), Some(inner)) => update(old, inner),
            _ => replace(table, name, input(value)),
        }
    }
}

/// The comments around the old value stay.
fn replace(table: &mut dyn TableLike, name: &str, mut new: toml_edit::Value) {
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => drop(table.insert(name, Item::Value(new))),
    }
}

/// The comments above a header go with its table, though they may be about what came before it.
fn keep_comments(removed: &Table, document: &mut DocumentMut) {
    let above = prefix_of(removed);
    let Some(position) = removed.position().filter(|_| above.contains('#')) else { return };
    let mut positions = Vec::new();
    Tables(|table: &mut Table| positions.extend(table.position())).visit_document_mut(document);
    let Some(next) = positions.into_iter().filter(|it| *it > position).min() else {
        let trailing = document.trailing().as_str().unwrap_or_default();
        return document.set_trailing(format!("{above}{trailing}"));
    };
    let hand_over = |table: &mut Table| {
        if table.position() == Some(next) {
            let both = format!("{above}{}", prefix_of(table));
            table.decor_mut().set_prefix(both);
        }
    };
    Tables(hand_over).visit_document_mut(document);
}

fn prefix_of(table: &Table) -> &str {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
}

/// Visits each table that has a header.
struct Tables<F>(F);

impl<F: FnMut(&mut Table)> VisitMut for Tables<F> {
    fn visit_table_mut(&mut self, table: &mut Table) {
        if !table.is_implicit() && !table.is_dotted() {
            self.0(table);
        }
        visit_table_mut(self, table);
    }
}

/// We write no dates, so one is just carried along, as null.
fn value_of(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(name, item)| (name, value_of(item))).collect();
    }
    match item.as_value() {
        Some(toml_edit::Value::Array(items)) => {
            items.iter().map(|it| value_of(&Item::Value(it.clone()))).collect()
        }
        Some(toml_edit::Value::Integer(number)) => (*number.value()).into(),
        Some(toml_edit::Value::Float(number)) => (*number.value()).into(),
        Some(toml_edit::Value::Boolean(flag)) => (*flag.value()).into(),
        _ => item.as_str().into(),
    }
}

/// Without the space and the comment around it. A table is given in its inline form.
fn source_of(item: &Item) -> String {
    item.clone().into_value().map(|value| value.decorated("", "").to_string()).unwrap_or_default()
}

fn input(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(input).collect::<toml_edit::Array>().into(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, it)| (name.as_str(), input(it)))
            .collect::<InlineTable>()
            .into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().unwrap_or_default().into(),
        },
        Value::Bool(flag) => (*flag).into(),
        other => other.as_str().unwrap_or_default().into(),
    }
}
