//! Makes a capability's input: the JSON body, overlaid by the query parameters
//! coerced to the schema's types, with defaults filled in, then validated.

mod cost;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::{Map, Value};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::json::nests_deeper_than;
use sigil_api::text::{decode_text, shorten};

use cost::Cost;

/// Compiling recurses with large frames.
const SCHEMA_DEPTH: usize = 48;
/// How many `$ref`s and branches are followed when looking for a type or a default.
const HOPS: usize = 3;
/// The most steps that checking one input may take.
const STEP_LIMIT: u64 = 100_000_000;
/// Beyond this, saying where the input is wrong would take too much memory.
const EXPLAINED_STEP_LIMIT: u64 = 1_000_000;
/// The most that defaults may add to one input.
const DEFAULT_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Exact,
    /// For a model, which may put a number in quotes, or null for what it means to leave out. An input
    /// that fits is taken as it is.
    Lenient,
}

#[derive(Debug)]
pub struct InputSchema {
    schema: Value,
    validator: Option<Validator>,
    cost: Cost,
}

impl InputSchema {
    pub fn compile(schema: Option<&Value>) -> ApiResult<Self> {
        let fits = |compiled: Self| compiled.invalid_default().map_or(Ok(compiled), Err);
        Self::build(schema).and_then(fits).map_err(|problem| {
            let sentence =
                format!("`schema` is not a usable JSON Schema: {}.", shorten(&problem, 300));
            ErrorCode::InvalidSchema.says(sentence).about("schema")
        })
    }

    /// One of the owner's, which only ever checks a body.
    pub fn from_file(bytes: &[u8]) -> Result<Self, String> {
        let text = decode_text(bytes).ok_or("it is not UTF-8 text")?;
        Self::build(Some(&serde_json::from_str(&text).map_err(|error| error.to_string())?))
    }

    fn build(schema: Option<&Value>) -> Result<Self, String> {
        if schema.is_some_and(|schema| nests_deeper_than(&schema.to_string(), SCHEMA_DEPTH)) {
            return Err(format!("it is nested more than {SCHEMA_DEPTH} levels deep"));
        }
        let cost = Cost::measure(schema.unwrap_or(&Value::Null))?;
        // Offline, or a `$ref` could make us read a file or call an address on an agent's word.
        let validator =
            schema.map(|schema| jsonschema::options().offline().build(schema)).transpose();
        let validator = validator.map_err(|error| match error.instance_path().as_str() {
            "" => error.to_string(),
            place => format!("at {place}, {error}"),
        })?;
        Ok(Self { schema: schema.cloned().unwrap_or_default(), validator, cost })
    }

    /// The field at which `value`, just as it is, does not fit, and why.
    pub fn field_error(&self, value: &Value) -> Option<(String, String)> {
        let validator = self.validator.as_ref()?;
        let whole = |problem: &str| (String::new(), problem.to_owned());
        let Ok(steps) = self.steps_for(value) else {
            return Some(whole("it is too large or too deep to check; send less at once"));
        };
        if validator.is_valid(value) {
            return None;
        }
        let error =
            (steps <= EXPLAINED_STEP_LIMIT).then(|| validator.validate(value).err()).flatten();
        Some(error.as_ref().map_or_else(|| whole("send a part of it to learn where"), locate))
    }

    /// How many times dearer than parsing an input it can be to check it.
    pub fn weight(&self) -> u64 {
        self.cost.greatest().div_ceil(4)
    }

    pub fn prepare(
        &self,
        body: Option<Value>,
        query: &str,
        strictness: Strictness,
    ) -> ApiResult<Value> {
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
        let Some(validator) = &self.validator else { return Ok(input) };
        let mut steps = self.complete(&mut input)?;
        if validator.is_valid(&input) {
            return Ok(input);
        }
        if strictness == Strictness::Lenient && steps <= EXPLAINED_STEP_LIMIT {
            self.read_as_meant(&mut input, &self.schema);
            steps = self.complete(&mut input)?;
            if validator.is_valid(&input) {
                return Ok(input);
            }
        }
        let error =
            (steps <= EXPLAINED_STEP_LIMIT).then(|| validator.validate(&input).err()).flatten();
        Err(error.as_ref().map(rejection).unwrap_or_else(|| {
            ErrorCode::InvalidInput.says(
                "The input does not fit the capability's schema. Send a part of it to learn where.",
            )
        }))
    }

    /// Fills in the defaults, and returns the steps that checking the result takes.
    fn complete(&self, input: &mut Value) -> ApiResult<u64> {
        self.steps_for(input)?;
        self.fill_defaults(input, &self.schema, &mut { DEFAULT_BYTES }).ok_or_else(too_complex)?;
        self.steps_for(input)
    }

    /// Gives each value the type that the schema wants, where it spells one, and drops unwanted nulls.
    fn read_as_meant(&self, value: &mut Value, schema: &Value) {
        let forms = self.forms(schema);
        match value {
            Value::String(text) => {
                if let Some(meant) = literal_for(&forms, text) {
                    *value = meant;
                }
            }
            Value::Number(_) | Value::Bool(_)
                if allows(&forms, "string") && !allows(&forms, type_name(value)) =>
            {
                *value = value.to_string().into();
            }
            Value::Array(items) => {
                let schema =
                    forms.iter().find_map(|form| form.get("items")).unwrap_or(&Value::Null);
                items.iter_mut().for_each(|item| self.read_as_meant(item, schema));
            }
            Value::Object(fields) => fields.retain(|name, field| {
                let Some(property) = forms.iter().find_map(|form| form["properties"].get(name))
                else {
                    return true;
                };
                self.read_as_meant(field, property);
                let forms = self.forms(property);
                let is_typed =
                    forms.iter().any(|form| form.get("type").or(form.get("enum")).is_some());
                !field.is_null() || !is_typed || allows(&forms, "null")
            }),
            _ => {}
        }
    }

    fn steps_for(&self, input: &Value) -> ApiResult<u64> {
        self.cost.of(input).filter(|steps| *steps <= STEP_LIMIT).ok_or_else(too_complex)
    }

    /// A default that the schema itself refuses would be blamed on every caller.
    fn invalid_default(&self) -> Option<String> {
        let mut input = Value::Object(Map::new());
        self.fill_defaults(&mut input, &self.schema, &mut { DEFAULT_BYTES })?;
        self.steps_for(&input).ok().filter(|steps| *steps <= EXPLAINED_STEP_LIMIT)?;
        let mut errors = self.validator.as_ref()?.iter_errors(&input);
        let error = errors.find(|error| !error.instance_path().as_str().is_empty())?;
        Some(format!("the default of {} does not fit: {error}", error.instance_path()))
    }

    /// Text that fits none of the types stays text, and validation then names the field.
    fn coerce(&self, mut texts: Vec<String>, schema: &Value) -> Value {
        let forms = self.forms(schema);
        if let [text] = texts.as_slice()
            && let Some(value) = literal_for(&forms, text)
        {
            return value;
        }
        if texts.len() == 1 && (allows(&forms, "string") || !allows(&forms, "array")) {
            return texts.remove(0).into();
        }
        let items =
            self.forms(forms.iter().find_map(|form| form.get("items")).unwrap_or(&Value::Null));
        texts.into_iter().map(|text| literal_for(&items, &text).unwrap_or(text.into())).collect()
    }

    /// `None` once `room`, in bytes, is spent.
    fn fill_defaults(&self, value: &mut Value, schema: &Value, room: &mut usize) -> Option<()> {
        for also in
            self.target(schema).into_iter().chain(schema["allOf"].as_array().into_iter().flatten())
        {
            self.fill_defaults(value, also, room)?;
        }
        if let Value::Object(fields) = value {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                let default =
                    property.get("default").or_else(|| self.target(property)?.get("default"));
                match (fields.get_mut(name), default) {
                    (Some(field), _) => self.fill_defaults(field, property, room)?,
                    (None, Some(default)) => {
                        *room = room.checked_sub(name.len() + default.to_string().len())?;
                        fields.insert(name.clone(), default.clone());
                    }
                    (None, None) => {}
                }
            }
        } else if let (Value::Array(items), Some(schema)) = (value, schema.get("items")) {
            items.iter_mut().try_for_each(|item| self.fill_defaults(item, schema, room))?;
        }
        Some(())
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
        cost::follow(&self.schema, schema["$ref"].as_str()?)
    }
}

/// What `text` spells, if a schema of these forms wants that and would not take it as text.
fn literal_for(forms: &[&Value], text: &str) -> Option<Value> {
    if allows(forms, "string") || nests_deeper_than(text, SCHEMA_DEPTH) {
        return None;
    }
    parse_literal(text).filter(|value| allows(forms, type_name(value)))
}

fn allows(forms: &[&Value], wanted: &str) -> bool {
    forms.iter().any(|form| allows_type(form, wanted))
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

fn too_complex() -> ApiError {
    ErrorCode::InvalidInput.says("The input is too large or too deep for this capability's schema to check. Send less at once.")
}

/// The field at fault, and what is wrong with it.
fn locate(error: &ValidationError<'_>) -> (String, String) {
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
    let field = shorten(&field, 120).into_owned();
    let problem = error.to_string();
    (field, if problem.len() > 200 { error.masked().to_string() } else { problem })
}

fn rejection(error: &ValidationError<'_>) -> ApiError {
    let (field, problem) = locate(error);
    let place = if field.is_empty() { "The input".to_owned() } else { format!("Input `{field}`") };
    let sentence =
        format!("{place} does not fit the capability's schema: {}.", shorten(&problem, 300));
    let rejection = ErrorCode::InvalidInput.says(sentence);
    if field.is_empty() { rejection } else { rejection.about(field) }
}
