use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{BackendKind, ConfigProblem};

/// Every key of the config file, in the order of its template.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SettingsSchema {
    pub sections: Vec<SettingSection>,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SettingSection {
    /// As in `local` or `timeouts.hosted`.
    pub key: String,
    pub help: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Setting {
    /// Below `sigil`, as in `local.slots`.
    pub key: String,
    /// Empty for a key at the top.
    pub section: String,
    pub kind: SettingKind,
    pub help: String,
    /// As it is written in the file. Null for one that is unset.
    pub default: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<u64>,
    /// What a choice, or each item of a list, can be. Empty where anything goes.
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SettingKind {
    Switch,
    Integer,
    Dollars,
    Duration,
    Choice,
    Text,
    /// Of plain values.
    List,
    /// It has keys or entries of its own, such as `upstreams`.
    Nested,
}

/// The text of a config file that has not been saved.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigDraft {
    pub text: String,
    /// Changes to make in it first, as in `{"local.slots": 3}`. A null removes its key.
    pub set: Option<BTreeMap<String, Value>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConfigPreview {
    /// With the changes made, and its comments and order kept.
    pub text: String,
    /// Absent when the text is valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<ConfigProblem>,
    /// The settings that it gives a value. Absent if it is not YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<SettingValue>>,
    /// Absent unless the text is valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<SlotForecast>,
    /// The address that the port would move to, if a save would move it. Port 0 stands for any free one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves_to: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SettingValue {
    pub key: String,
    /// As it is written.
    pub value: Value,
    pub line: u32,
    /// It means the same as the default, however it is spelled.
    pub is_default: bool,
    /// What is wrong with this value by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// The slots that there would be, if a draft were saved.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SlotForecast {
    /// The one that the draft names.
    pub backend: BackendKind,
    /// On that backend. Null when unlimited.
    #[schema(required)]
    pub slots: Option<usize>,
    /// Those in use now.
    pub used: usize,
    pub worker_pool: PoolArithmetic,
}

/// `slots` is `quota` less the other three, as the account's plan and its other scripts leave them.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PoolArithmetic {
    pub quota: usize,
    pub system_reserved: usize,
    pub user_reserved: usize,
    pub safety_margin: usize,
    pub slots: usize,
}
