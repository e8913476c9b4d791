use std::collections::BTreeMap;

use serde_json::Value;
use yaml_edit::YamlFile;
use yaml_edit::path::YamlPath;

use super::parse::ROOT;

/// Sets single keys in the text of a config file, and leaves its comments and order as they are.
pub(crate) fn edit(text: &str, changes: &BTreeMap<String, Value>) -> Result<String, String> {
    let has_root =
        text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(ROOT));
    let text = if has_root { text.to_owned() } else { format!("{}\n{ROOT}:\n", text.trim_end()) };
    let file: YamlFile =
        text.parse().map_err(|error| format!("the file is not valid YAML ({error})"))?;
    let document = file.document().ok_or("the file holds no settings")?;
    for (key, value) in changes {
        let moved = key.split('.').next().map(|section| format!("{ROOT}.worker_pool.{section}"));
        let path = match moved.filter(|moved| document.try_get_path(moved).is_ok()) {
            Some(_) => format!("{ROOT}.worker_pool.{key}"),
            None => format!("{ROOT}.{key}"),
        };
        let result = match (value, value.as_i64(), value.as_f64()) {
            (Value::String(text), ..) => document.try_set_path(&path, text.as_str()),
            (Value::Bool(flag), ..) => document.try_set_path(&path, *flag),
            (_, Some(whole), _) => document.try_set_path(&path, whole),
            (_, _, Some(number)) => document.try_set_path(&path, number),
            _ => return Err(format!("{key} must be set to a string, a number or a boolean")),
        };
        result.map_err(|error| format!("{key} cannot be set ({error})"))?;
    }
    Ok(file.to_string())
}
