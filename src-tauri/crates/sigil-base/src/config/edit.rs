//! Changes single keys in the text of a config file, and leaves its comments and order as they are.

use std::collections::BTreeMap;
use std::error::Error;

use serde_json::{Map, Value};
use yaml_edit::path::YamlPath;
use yaml_edit::{Document, Mapping, YamlFile, YamlValue};

use super::comments::Comments;
use super::outline::{Outline, indent, places};
use super::parse::{ROOT, parse};

const LONGEST_KEY: usize = 200;

/// A key is written as in `local.slots` or `routes[0].pool`.
pub struct Change {
    key: String,
    operation: Operation,
}

enum Operation {
    Set(Value),
    Remove,
    /// The key names a list, as it does for `Move`.
    Insert {
        place: usize,
        item: Value,
    },
    Move {
        from: usize,
        to: usize,
    },
}

impl Change {
    /// A null removes the key.
    pub fn set(key: impl Into<String>, value: impl Into<Value>) -> Self {
        match value.into() {
            Value::Null => Self::remove(key),
            value => Self { key: key.into(), operation: Operation::Set(value) },
        }
    }

    pub fn remove(key: impl Into<String>) -> Self {
        Self { key: key.into(), operation: Operation::Remove }
    }

    pub fn insert(list: &str, place: usize, item: Value) -> Self {
        Self { key: list.into(), operation: Operation::Insert { place, item } }
    }

    pub fn move_item(list: &str, from: usize, to: usize) -> Self {
        Self { key: list.into(), operation: Operation::Move { from, to } }
    }
}

/// A null removes its key.
pub fn edit(text: &str, changes: &BTreeMap<String, Value>) -> Result<String, String> {
    apply(text, changes.iter().map(|(key, value)| Change::set(key, value.clone())))
}

pub fn apply(text: &str, changes: impl IntoIterator<Item = Change>) -> Result<String, String> {
    let has_root =
        text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(ROOT));
    let text = if has_root { text.to_owned() } else { format!("{}\n{ROOT}:\n", text.trim_end()) };
    changes.into_iter().try_fold(text, |text, change| change.apply(&text))
}

impl Change {
    fn apply(&self, text: &str) -> Result<String, String> {
        let edited = self.edit(text)?;
        let comments = |text: &str| text.matches('#').count();
        if !matches!(self.operation, Operation::Remove)
            || self.key.ends_with(']')
            || comments(&edited) == comments(text)
        {
            return Ok(edited);
        }
        // A setting that is cleared stays as a null, so that its comments have it to describe.
        let blanked =
            Self { key: self.key.clone(), operation: Operation::Set(Value::Null) }.edit(text);
        let meaning = |text: &str| parse(text).map_err(|problem| (problem.key, problem.message));
        let is_better =
            |it: &String| comments(it) > comments(&edited) && meaning(it) == meaning(&edited);
        Ok(blanked.ok().filter(is_better).unwrap_or(edited))
    }

    fn edit(&self, text: &str) -> Result<String, String> {
        let key = &self.key;
        if key.len() > LONGEST_KEY {
            return Err(format!("no key is longer than {LONGEST_KEY} characters"));
        }
        let not_yaml = || "the file is not valid YAML".to_owned();
        let comments = Comments::take_from(text).ok_or_else(not_yaml)?;
        let outline = Outline::of(&comments.bare).ok_or_else(not_yaml)?;
        let section = key.split('.').next().unwrap_or_default();
        let path = match outline.start(&format!("{ROOT}.worker_pool.{section}")) {
            Some(_) => format!("{ROOT}.worker_pool.{key}"),
            None => format!("{ROOT}.{key}"),
        };

        // YAML has many ways to say a thing, anchors among them, and an edit must not change another.
        let spills = || format!("{key} cannot be set without changing something else");
        let data = |text: &str| serde_saphyr::from_str::<Value>(text).ok();
        let before = data(text).ok_or_else(spills)?;
        let expected = self.made_in(before.clone(), &path).ok_or_else(spills)?;
        let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
        let value = expected.pointer(&pointer).unwrap_or(&Value::Null);
        let relisted = before.pointer(&pointer).and_then(|old| relist(&outline, &path, old, value));
        let data_wanted = Some(without_blanks(expected.clone()));
        let finish = |edited: String| {
            comments.put_into(&edited).filter(|it| data(it).map(without_blanks) == data_wanted)
        };
        match (relisted.map(finish), &self.operation) {
            (Some(Some(edited)), _) => return Ok(edited),
            // As when an item would come before an anchor that it uses.
            (Some(None), Operation::Move { .. }) => return Err(spills()),
            _ => {}
        }
        let edited = self.write(&comments.bare, &path, value);
        let edited = edited.map_err(|error| format!("{key} cannot be set ({error})"))?;
        finish(edited).ok_or_else(spills)
    }

    /// `value` is what the path is to hold.
    fn write(&self, text: &str, path: &str, value: &Value) -> Result<String, Box<dyn Error>> {
        let file: YamlFile = text.parse()?;
        let document = file.document().ok_or("the file holds no settings")?;
        self.unfold_section(&document);
        let present = document.try_get_path(path).ok();
        let list = present.as_ref().and_then(|node| node.as_sequence()).filter(|it| !it.is_empty());
        let keys = present.as_ref().and_then(|node| node.as_mapping()).filter(|it| !it.is_empty());
        let (above, last) = path.rsplit_once(['.', '[']).unwrap_or_default();
        let holder = document.try_get_path(above).ok();
        match (&self.operation, value, list, keys) {
            (Operation::Remove, ..) if present.is_none() => {}
            (Operation::Remove, ..) => match holder.as_ref().and_then(|node| node.as_sequence()) {
                Some(items) => drop(items.remove(last.trim_end_matches(']').parse()?)),
                None => drop(document.try_remove_path(path)?),
            },
            (Operation::Insert { place, item }, _, Some(list), _) => {
                list.insert(*place, written(item)?)
            }
            (_, Value::Object(new), _, Some(keys)) if !new.is_empty() && !keys.is_flow_style() => {
                set_keys(keys, new)?
            }
            (_, Value::Array(items), ..) if !items.iter().any(|item| item.is_object()) => {
                // A list of names reads best on one line.
                let line = yaml_edit::Sequence::new_flow();
                items.iter().try_for_each(|item| written(item).map(|item| line.push(item)))?;
                document.try_set_path(path, line)?;
            }
            _ => document.try_set_path(path, written(value)?)?,
        }
        Ok(file.to_string())
    }

    /// What is added to `{}` would stay on its one line, however long that gets.
    fn unfold_section(&self, document: &Document) {
        let is_removal = matches!(self.operation, Operation::Remove);
        let Some((section, _)) = self.key.split_once('.').filter(|_| !is_removal) else {
            return;
        };
        let path = format!("{ROOT}.{section}");
        if document
            .try_get_path(&path)
            .is_ok_and(|node| node.as_mapping().is_some_and(|it| it.is_empty()))
        {
            let _ = document.try_set_path(&path, Mapping::new_pending_block());
        }
    }

    /// The same change, in plain data.
    fn made_in(&self, mut data: Value, path: &str) -> Option<Value> {
        let steps: Vec<_> = path.split(['.', '[']).collect();
        let is_removal = matches!(self.operation, Operation::Remove);
        let mut target = &mut data;
        for (step, is_last) in steps.iter().zip((1..).map(|count| count == steps.len())) {
            target = match (step.strip_suffix(']'), target) {
                (Some(index), Value::Array(items)) if is_last && is_removal => {
                    let index = index.parse().ok().filter(|index| *index < items.len())?;
                    items.remove(index);
                    return Some(data);
                }
                (Some(index), list) => list.get_mut(index.parse::<usize>().ok()?)?,
                (None, keys @ (Value::Null | Value::Object(_))) => &mut keys[step],
                (None, _) => return None,
            };
        }
        match (&self.operation, target) {
            (Operation::Set(value), target) => *target = value.clone(),
            (Operation::Remove, target) => *target = Value::Null,
            (Operation::Insert { place, item }, Value::Array(items)) if *place <= items.len() => {
                items.insert(*place, item.clone())
            }
            (Operation::Insert { item, .. }, list) => *list = Value::Array(vec![item.clone()]),
            (&Operation::Move { from, to }, Value::Array(items)) if from.max(to) < items.len() => {
                let item = items.remove(from);
                items.insert(to, item);
            }
            (Operation::Move { .. }, _) => return None,
        }
        Some(data)
    }
}

/// A list with each item on a line of its own stays so. Behind dashes, the items that it keeps stay as
/// they were typed.
fn relist(outline: &Outline, path: &str, old: &Value, new: &Value) -> Option<String> {
    let (old, new) = (old.as_array()?, new.as_array().filter(|it| !it.is_empty())?);
    let first_line = outline.lines[outline.start(&format!("{path}[0]"))?];
    let has_dashes = first_line.trim_start().starts_with('-');
    let lines_of = |index| {
        let item = format!("{path}[{index}]");
        let start = outline.start(&item).filter(|it| outline.paths[it] == item)?;
        Some(start..if has_dashes { outline.end(&item)? } else { start + 1 })
    };
    let items: Vec<_> = (0..old.len()).map(lines_of).collect::<Option<_>>()?;
    let (start, end) = (items.first()?.start, items.last()?.end);
    let margin = " ".repeat(indent(first_line));
    let places = places(old, new);
    let item = |(place, value): (usize, &Value)| {
        let kept = places.iter().position(|it| *it == Some(place));
        match kept.filter(|index| old[*index] == *value) {
            _ if !has_dashes => format!("{margin}{},\n", spelled(value)),
            Some(index) => outline.lines[items[index].clone()].concat(),
            None => format!("{margin}- {}\n", spelled(value)),
        }
    };
    let items: String = new.iter().enumerate().map(item).collect();
    Some([outline.lines[..start].concat(), items, outline.lines[end..].concat()].concat())
}

/// Keys that stand on lines of their own go on doing so.
fn set_keys(keys: &Mapping, new: &Map<String, Value>) -> Result<(), Box<dyn Error>> {
    for (key, value) in new {
        keys.set(key.as_str(), written(value)?);
    }
    let names: Vec<_> = keys.keys().filter_map(|key| Some(key.as_scalar()?.as_string())).collect();
    for gone in names.iter().filter(|name| !new.contains_key(*name)) {
        keys.remove(gone.as_str());
    }
    Ok(())
}

fn written(value: &Value) -> yaml_edit::YamlResult<YamlValue> {
    YamlValue::parse_raw(&spelled(value))
}

/// JSON is YAML. A word or a duration goes without its quotes, as a person would write it.
fn spelled(value: &Value) -> String {
    let is_plain = |text: &&str| {
        let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        (is_word || humantime::parse_duration(text).is_ok())
            && serde_saphyr::from_str::<Value>(text).is_ok_and(|read| read == *value)
    };
    value.as_str().filter(is_plain).map_or(value.to_string(), str::to_owned)
}

/// A key with nothing after it means the same as no key.
fn without_blanks(value: Value) -> Value {
    let is_blank = |value: &Value| match value {
        Value::Object(keys) => keys.is_empty(),
        Value::Array(items) => items.is_empty(),
        other => other.is_null(),
    };
    match value {
        Value::Object(keys) => {
            let keys = keys.into_iter().map(|(key, value)| (key, without_blanks(value)));
            Value::Object(keys.filter(|(_, value)| !is_blank(value)).collect())
        }
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        other => other,
    }
}
