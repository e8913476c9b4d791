use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::error::{ApiError, ErrorCode};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConfigView {
    pub path: String,
    /// The file as it is on disk. With no file, a commented copy of the defaults.
    pub text: String,
    /// Names this state of the file. A save must quote it.
    pub revision: String,
    /// The last good settings, defaults included, in the file's own shape below `sigil`.
    pub effective: Value,
    /// Those of them that do not apply, or not yet. All others are in force.
    pub not_in_force: Vec<NotInForce>,
    /// Where the port is now, which a save can change. Absent while none is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// What is wrong with the file. The last good settings are in force meanwhile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<ConfigProblem>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NotInForce {
    /// `backend`, `listen` or `sharing.listen`.
    pub key: String,
    /// The value that applies in its place. Null if nothing does.
    #[schema(required)]
    pub in_force: Option<String>,
    pub reason: String,
    /// It is being put in force just now.
    pub pending: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ConfigProblem {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// As in `sigil.local.slots`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

/// Replaces the whole file.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigSave {
    pub text: String,
    pub revision: String,
}

/// Changes single settings, and keeps the file's comments and order.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigEdit {
    /// Keys below `sigil`, as in `{"local.slots": 3}`. A null removes its key.
    pub set: BTreeMap<String, Value>,
    /// When given, the edit is refused if the file has changed since.
    pub revision: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigText {
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConfigVerdict {
    /// Absent when the text is valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<ConfigProblem>,
}

impl fmt::Display for ConfigProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("config.yaml")?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some(key) = &self.key {
            write!(f, ", {key}")?;
        }
        write!(f, ": {}.", self.message)?;
        self.suggestion.iter().try_for_each(|suggestion| write!(f, " {suggestion}"))
    }
}

impl From<ConfigProblem> for ApiError {
    fn from(problem: ConfigProblem) -> Self {
        let error = ErrorCode::InvalidConfig.says(problem.to_string());
        Self { line: problem.line, field: problem.key, ..error }
    }
}
