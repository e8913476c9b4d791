//! Makes the `input` of an `execute` capability: the JSON body, overlaid by the query parameters
//! coerced to the schema's types, with defaults filled in, then validated.

use std::collections::BTreeMap;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::{Map, Value};

use crate::error::{ApiError, ApiResult, ErrorCode};
use crate::json::nests_deeper_than;
use crate::text::shorten;

/// Compiling recurses with large frames.
const SCHEMA_DEPTH: usize = 48;
/// How many `$ref`s and branches are followed when looking for a type or a default.
const HOPS: usize = 3;

#[derive(Debug)]
pub(super) struct InputSchema {
    schema: Value,
    validator: Option<Validator>,
}

impl InputSchema {
    pub fn compile(schema: Option<&Value>) -> ApiResult<Self> {
        let Some(schema) = schema else {
            return Ok(Self { schema: Value::Null, validator: None });
        };
        let refuse = |problem: &str| {
            let sentence =
                format!("`schema` is not a usable JSON Schema: {}.", shorten(problem, 300));
            ErrorCode::InvalidSchema.says(sentence).about("schema")
        };
        if nests_deeper_than(&schema.to_string(), SCHEMA_DEPTH) {
            return Err(refuse(&format!("it is nested more than {SCHEMA_DEPTH} levels deep")));
        }
        // Offline, or a `$ref` could make us read a file or call an address on an agent's word.
        let validator =
            jsonschema::options().offline().build(schema).map_err(|error| {
                match error.instance_path().as_str() {
                    "" => refuse(&error.to_string()),
                    place => refuse(&format!("at {place}, {error}")),
                }
            })?;
        Ok(Self { schema: schema.clone(), validator: Some(validator) })
    }

    pub fn prepare(&self, body: Option<Value>, query: &str) -> ApiResult<Value> {
        let mut input = body.unwrap_or_else(|| Map::new().into());
        let mut parameters: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, text) in url::form_urlencoded::parse(query.as_bytes()) {
            parameters.entry(name).or_default().push(text.into_owned());
        }
        for (name, texts) in parameters {
            let Value::Object(fields) = &mut input else {
                return Err(ErrorCode::InvalidInput
                    .says("Query parameters can only be added to a body that is a JSON object."));
            };
            let property = self
                .forms(&self.schema)
                .into_iter()
                .find_map(|form| form["properties"].get(&*name));
            fields.insert(name.into_owned(), self.coerce(texts, property.unwrap_or(&Value::Null)));
        }
        self.fill_defaults(&mut input, &self.schema);
        match self.validator.as_ref().and_then(|validator| validator.validate(&input).err()) {
            Some(error) => Err(rejection(&error)),
            None => Ok(input),
        }
    }

    /// Text that fits none of the types stays text, and validation then names the field.
    fn coerce(&self, mut texts: Vec<String>, schema: &Value) -> Value {
        let forms = self.forms(schema);
        let allows = |wanted: &str| forms.iter().any(|form| allows_type(form, wanted));
        let literal = match texts.as_slice() {
            [text] if !allows("string") && !nests_deeper_than(text, SCHEMA_DEPTH) => {
                parse_literal(text)
            }
            _ => None,
        };
        match literal {
            Some(value) if allows(type_name(&value)) => value,
            _ if texts.len() > 1 || allows("array") && !allows("string") => {
                let items = forms.iter().find_map(|form| form.get("items")).unwrap_or(&Value::Null);
                let coerce_item = |text: String| match parse_literal(&text) {
                    Some(value) if self.wants_literal(items, &value) => value,
                    _ => text.into(),
                };
                texts.into_iter().map(coerce_item).collect()
            }
            _ => texts.pop().unwrap_or_default().into(),
        }
    }

    fn wants_literal(&self, schema: &Value, value: &Value) -> bool {
        let forms = self.forms(schema);
        let allows = |wanted: &str| forms.iter().any(|form| allows_type(form, wanted));
        allows(type_name(value)) && !allows("string")
    }

    fn fill_defaults(&self, value: &mut Value, schema: &Value) {
        let schema = self.target(schema).unwrap_or(schema);
        match value {
            Value::Object(fields) => {
                for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                    let default =
                        property.get("default").or_else(|| self.target(property)?.get("default"));
                    match (fields.get_mut(name), default) {
                        (Some(field), _) => self.fill_defaults(field, property),
                        (None, Some(default)) => drop(fields.insert(name.clone(), default.clone())),
                        (None, None) => {}
                    }
                }
            }
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.fill_defaults(item, &schema["items"]))
            }
            _ => {}
        }
    }

    /// A schema, and those that it refers to or offers as branches.
    fn forms<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        let mut forms = vec![schema];
        let mut done = 0;
        for _ in 0..HOPS {
            let next = forms[done..].iter().flat_map(|form| {
                let branches = ["anyOf", "oneOf", "allOf"].map(|key| form[key].as_array());
                self.target(form).into_iter().chain(branches.into_iter().flatten().flatten())
            });
            let next: Vec<_> = next.take(64).collect();
            done = forms.len();
            forms.extend(next);
        }
        forms
    }

    fn target(&self, schema: &Value) -> Option<&Value> {
        self.schema.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
    }
}

fn allows_type(schema: &Value, wanted: &str) -> bool {
    let is_wanted = |name: &Value| name == wanted || wanted == "number" && name == "integer";
    let mut choices = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    is_wanted(&schema["type"])
        || schema["type"].as_array().is_some_and(|names| names.iter().any(is_wanted))
        || choices.any(|choice| type_name(choice) == wanted)
}

/// JSON, and the numbers that people write but JSON forbids, such as `007` and `.5`.
fn parse_literal(text: &str) -> Option<Value> {
    let text = text.trim();
    let whole = || text.parse::<i64>().ok().map(Value::from);
    let fraction = || serde_json::Number::from_f64(text.parse().ok()?).map(Value::Number);
    serde_json::from_str(text).ok().or_else(whole).or_else(fraction)
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn rejection(error: &ValidationError<'_>) -> ApiError {
    let culprit = match error.kind() {
        ValidationErrorKind::Required { property } => property.as_str(),
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            unexpected.first().map(String::as_str)
        }
        _ => None,
    };
    let steps = error.instance_path().as_str().split('/').skip(1);
    let steps = steps.map(|step| step.replace("~1", "/").replace("~0", "~"));
    let field = steps.chain(culprit.map(str::to_owned)).collect::<Vec<_>>().join(".");
    let (field, problem) = (shorten(&field, 120), error.to_string());
    let problem = if problem.len() > 200 { error.masked().to_string() } else { problem };
    let place = if field.is_empty() { "The input".to_owned() } else { format!("Input `{field}`") };
    let sentence =
        format!("{place} does not fit the capability's schema: {}.", shorten(&problem, 300));
    let rejection = ErrorCode::InvalidInput.says(sentence);
    if field.is_empty() { rejection } else { rejection.about(field) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn prepare(body: Option<Value>, query: &str) -> ApiResult<Value> {
        let schema = json!({
            "$defs": { "count": { "type": "integer" } },
            "properties": {
                "x": { "type": "number" },
                "i": { "$ref": "#/$defs/count" },
                "a-b": { "type": "string" },
                "on": { "type": "boolean" },
                "maybe": { "anyOf": [{ "type": "integer" }, { "type": "null" }] },
                "size": { "enum": [1, 2] },
                "ids": { "type": "array", "items": { "type": "integer" } },
                "page": { "type": "object", "required": ["at"], "properties": { "per": { "default": 10 } } },
            },
        });
        InputSchema::compile(Some(&schema))?.prepare(body, query)
    }

    #[test]
    fn query_parameters_take_the_schemas_types() {
        let cases = [
            ("x=1.5&i=2&on=true", json!({ "x": 1.5, "i": 2, "on": true })),
            ("x=.5&i=007", json!({ "x": 0.5, "i": 7 })),
            ("a-b=12&other=12", json!({ "a-b": "12", "other": "12" })),
            ("maybe=3&size=2", json!({ "maybe": 3, "size": 2 })),
            ("ids=1", json!({ "ids": [1] })),
            ("ids=1&ids=2", json!({ "ids": [1, 2] })),
            ("ids=[1,2]", json!({ "ids": [1, 2] })),
        ];
        for (query, expected) in cases {
            assert_eq!(prepare(None, query), Ok(expected), "{query}");
        }
    }

    #[test]
    fn the_query_overlays_the_body_and_defaults_fill_the_gaps() {
        let input = prepare(Some(json!({ "x": 1, "i": 1, "page": { "at": 0 } })), "x=2");
        assert_eq!(input, Ok(json!({ "x": 2, "i": 1, "page": { "at": 0, "per": 10 } })));
    }

    #[test]
    fn invalid_input_names_the_field() {
        let cases = [
            ("x=abc", "x"),
            ("x=", "x"),
            ("x=NaN", "x"),
            ("x=1&x=2", "x"),
            ("i=2.5", "i"),
            ("ids=1&ids=b", "ids.1"),
            ("page={}", "page.at"),
        ];
        for (query, field) in cases {
            assert_eq!(prepare(None, query).unwrap_err().field.as_deref(), Some(field), "{query}");
        }
    }

    #[test]
    fn a_schema_cannot_refer_outside_itself() {
        for schema in
            [json!({ "$ref": "file:///schema.json" }), json!({ "type": "strin" }), json!(3)]
        {
            assert_eq!(
                InputSchema::compile(Some(&schema)).unwrap_err().code,
                ErrorCode::InvalidSchema
            );
        }
    }

    #[test]
    fn a_schema_that_is_only_itself_ends() {
        let schema = InputSchema::compile(Some(&json!({ "anyOf": [{ "$ref": "#" }] }))).unwrap();
        assert_eq!(schema.prepare(None, "a=1"), Ok(json!({ "a": "1" })));
    }
}
