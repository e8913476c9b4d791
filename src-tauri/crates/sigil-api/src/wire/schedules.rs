use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
pub use sigil_core::Missed;
use utoipa::ToSchema;

/// When a capability runs by itself. It is stored as this JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Five fields with Sunday as 0 or 7, or six with seconds first.
    pub cron: String,
    /// As in `Europe/Berlin`. Absent, it is wherever the owner's machine is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// What each run is called with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<Missed>,
}

/// A cron expression, or an object that has one. `"off"` and null are no schedule.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub enum ScheduleRequest {
    Cron(String),
    Full(Schedule),
}

impl ScheduleRequest {
    pub const OFF: &str = "off";

    pub fn into_schedule(self) -> Option<Schedule> {
        let schedule = match self {
            Self::Cron(cron) => Schedule { cron, ..Schedule::default() },
            Self::Full(schedule) => schedule,
        };
        Some(schedule).filter(|it| !it.cron.trim().eq_ignore_ascii_case(Self::OFF))
    }

    /// For a field where null means something other than absence.
    pub(super) fn given<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Self>, D::Error> {
        Self::deserialize(field).map(Some)
    }
}

/// Derived, it could not say which key of the object is wrong.
impl<'de> Deserialize<'de> for ScheduleRequest {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        match Value::deserialize(field)? {
            Value::Null | Value::Bool(false) => Ok(Self::Cron(Self::OFF.into())),
            Value::String(cron) => Ok(Self::Cron(cron)),
            object @ Value::Object(_) => {
                Schedule::deserialize(object).map(Self::Full).map_err(de::Error::custom)
            }
            _ => Err(de::Error::custom("expected one cron expression, as in \"0 8 * * *\"")),
        }
    }
}

/// The schedule of the version that serves or, if that has none, of the one that waits.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ScheduleView {
    pub capability: String,
    pub schedule: Schedule,
    /// As in "At 08:00, on Monday (Europe/Berlin)".
    pub words: String,
    pub state: ScheduleState,
    /// Why it does not run here, unless it is `active`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<super::Remedy>,
    /// Whether the owner has paused it, whatever else keeps it from running.
    pub paused: bool,
    /// Absent unless it is `active` or `published`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_at: Option<i64>,
    pub running: bool,
    /// The latest runs that failed, in a row.
    pub failures: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<Run>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleState {
    Active,
    Paused,
    /// It runs on Cloudflare, and not here.
    Published,
    /// It lacks a grant.
    Waiting,
    /// Its agent's token is revoked, or the settings do not allow it.
    Blocked,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Runs {
    /// Null while it will not run by itself.
    #[schema(required)]
    pub next_at: Option<i64>,
    /// Absent if it has no schedule now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<ScheduleView>,
    /// The runs that have ended, the newest first.
    pub items: Vec<Run>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    /// For a manual run, when it was asked for.
    pub due_at: i64,
    pub started_at: i64,
    pub manual: bool,
    pub version: u32,
    pub outcome: RunOutcome,
    /// That of its answer, or 499 if it was interrupted.
    pub status: u16,
    pub duration_ms: f64,
    /// The beginning of its answer, or the sentence of its error.
    pub output: String,
    pub request_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    Ok,
    /// It was answered with a 4xx or a 5xx, or by its fallback.
    Failed,
    /// The app ended under it. It is not run again.
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleChange {
    pub paused: bool,
}
