//! What a deploy can change without the code.

use sigil_api::error::ApiResult;
use sigil_api::wire::{DeployRequest, Schedule, ScheduleRequest};

use super::draft::within;
use super::{Manifest, schedule};
use crate::config::Config;

const DESCRIPTION_BYTES: usize = 4 << 10;
const TAGS_BYTES: usize = 2 << 10;
const SCHEDULE_BYTES: usize = 32 << 10;

/// Each is `None` if it is to stay as it is.
#[derive(Clone)]
pub struct Labels {
    public: Option<bool>,
    description: Option<String>,
    tags: Option<Vec<String>>,
    schedule: Option<Option<Box<Schedule>>>,
}

impl Labels {
    /// Takes them out of the request.
    pub(super) fn take(request: &mut DeployRequest) -> ApiResult<Self> {
        let schedule = request.schedule.take().map(ScheduleRequest::into_schedule);
        let schedule = schedule.map(|it| it.map(schedule::normalize).map(Box::new));
        Ok(Self {
            public: request.public.take(),
            description: within("description", request.description.take(), DESCRIPTION_BYTES)?,
            tags: within("tags", request.tags.take(), TAGS_BYTES)?,
            schedule: within("schedule", schedule, SCHEDULE_BYTES)?,
        })
    }

    /// `None` unless the request has a name, some of these, and nothing else.
    pub fn alone_in(request: &DeployRequest) -> ApiResult<Option<Self>> {
        if request.code.is_some() || request.execute.is_some() || request.name.is_none() {
            return Ok(None);
        }
        let given = |request: &DeployRequest| {
            let fields = serde_json::json!(request);
            fields.as_object().map_or(0, |it| it.values().filter(|value| !value.is_null()).count())
        };
        let mut rest = DeployRequest { name: None, agent: None, ..request.clone() };
        let has_any = given(&rest) > 0;
        let labels = Self::take(&mut rest)?;
        Ok((has_any && given(&rest) == 0).then_some(labels))
    }

    /// What going back to an earlier version leaves as it is.
    pub fn kept_from(serving: &Manifest) -> Self {
        let public = (!serving.public).then_some(false);
        Self { public, description: None, tags: None, schedule: serving.schedule.clone().map(Some) }
    }

    pub fn keeping(schedule: Box<Schedule>) -> Self {
        Self { public: None, description: None, tags: None, schedule: Some(Some(schedule)) }
    }

    pub fn apply(self, manifest: &mut Manifest, config: &Config) -> ApiResult<()> {
        manifest.public = self.public.unwrap_or(manifest.public);
        if let Some(description) = self.description {
            manifest.description = description;
        }
        if let Some(tags) = self.tags {
            manifest.tags = tags;
        }
        if let Some(schedule) = self.schedule {
            manifest.schedule = schedule;
            schedule::check(manifest, config)?;
        }
        Ok(())
    }
}
