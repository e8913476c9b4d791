//! One capability, looked at closely: its source, versions, log and calls.

use std::sync::Arc;
use std::time::Duration;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{
    CapabilityDetail, CapabilityItem, CapabilityStatus, LogPage, LogQuery, VersionItem,
};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Form, Resource, Version};
use sigil_base::clock::rfc3339;
use sigil_core::CapabilityId;

use super::Console;

const LONGEST_LOG_WAIT: Duration = Duration::from_secs(60);

impl Console {
    pub async fn inspect(
        &self,
        caller: &Caller,
        name: &str,
        number: Option<u32>,
    ) -> ApiResult<CapabilityDetail> {
        let capability = self.visible(caller, name)?;
        let id = &capability.id;
        let shown = capability.shown().ok_or_else(|| ApiError::no_such_capability(id))?;
        let older;
        let version = match number.filter(|number| *number != shown.number) {
            // Being public now says nothing about what earlier versions held.
            Some(number) => {
                older = self.stored_version(&self.controlled(caller, name)?.id, number).await?;
                &older
            }
            None => &**shown,
        };
        let manifest = &version.manifest;
        let source = self.source_of(version).await?;
        let (code, execute) =
            if manifest.form == Form::Module { (Some(source), None) } else { (None, Some(source)) };
        let dependents =
            self.direct_dependents(id).into_iter().filter(|dependent| caller.can_see(dependent));
        Ok(CapabilityDetail {
            item: self.item(&capability, version, true),
            url: self.url_of(id),
            updated_at: version.created_at.0,
            latest_version: caller.controls(id).then(|| capability.latest_number()),
            code,
            execute,
            requires: manifest.requires.iter().map(|required| required.alias.clone()).collect(),
            required_by: dependents.map(|dependent| dependent.id.to_string()).collect(),
            bindings: manifest.bindings.iter().map(ToString::to_string).collect(),
            hosts: manifest.hosts.iter().map(ToString::to_string).collect(),
            folders: manifest.folders.iter().map(Into::into).collect(),
            packages: manifest.package_versions().to_vec(),
            cpu_time: manifest.cpu_time_ms.map(|limit| limit as f64 / 1000.0),
            memory_mb: manifest.memory_mb,
            ttl: manifest.ttl_seconds,
            cache: manifest.cache,
            fallback: manifest.fallback.as_deref().cloned(),
            payload: manifest.payload.as_deref().cloned(),
            timeout: manifest.timeout_ms.map(|timeout| timeout as f64 / 1000.0),
            schedule: manifest.schedule.as_deref().filter(|_| caller.controls(id)).cloned(),
            hook: super::hooks::view(&capability).filter(|_| caller.controls(id)),
            grant_request: self.grant_request(&capability).filter(|_| caller.controls(id)),
        })
    }

    pub async fn versions(&self, caller: &Caller, name: &str) -> ApiResult<Vec<VersionItem>> {
        let capability = self.controlled(caller, name)?;
        let serving = capability.serving.as_ref().map(|version| version.number);
        let items =
            self.registry.versions(&capability.id).await?.into_iter().map(|record| VersionItem {
                version: record.version.number,
                created_at: record.version.created_at.0,
                deployed_by: record.deployed_by,
                serving: serving == Some(record.version.number),
                source_bytes: record.source_bytes,
                kind: record.version.manifest.kind,
                public: record.version.manifest.public,
                description: record.version.manifest.description,
            });
        Ok(items.collect())
    }

    pub async fn logs(&self, caller: &Caller, name: &str, query: &LogQuery) -> ApiResult<LogPage> {
        let id = &match self.server_named(caller, name)? {
            Some((_, server)) => server.version.id.clone(),
            None => self.controlled(caller, name)?.id.clone(),
        };
        let deadline =
            self.clock.now() + Duration::from_secs(query.wait.unwrap_or(0)).min(LONGEST_LOG_WAIT);
        loop {
            let written = self.capability_logs.written();
            let page = self.capability_logs.read(id, query);
            if !page.items.is_empty() {
                return Ok(page);
            }
            tokio::select! {
                biased;
                () = self.clock.sleep_until(deadline) => return Ok(page),
                () = self.work.draining.cancelled() => return Ok(page),
                () = written => {}
            }
        }
    }

    /// `in_full` adds the schema and the examples.
    pub(super) fn item(
        &self,
        capability: &Capability,
        version: &Version,
        in_full: bool,
    ) -> CapabilityItem {
        let manifest = &version.manifest;
        let usage = *capability.usage.lock();
        // The version that serves waits too when Cloudflare needs a grant that `local` did not.
        let holds_up_calls = |serving: &Arc<Version>| {
            let missing = self.missing_grants(capability, serving);
            missing.is_empty()
                || missing.iter().any(|it| !matches!(it.resource, Resource::Schedule(_)))
        };
        let is_stranded = capability.is_stranded() && capability.serving.iter().any(holds_up_calls);
        let is_callable = capability.is_callable() && !is_stranded;
        CapabilityItem {
            capability: capability.id.to_string(),
            agent: capability.id.agent().to_string(),
            kind: manifest.kind,
            status: match &capability.pending {
                Some(pending) if !is_callable && pending.refused => CapabilityStatus::Refused,
                Some(_) if !is_callable => CapabilityStatus::Waiting,
                _ => CapabilityStatus::Serving,
            },
            deployed: self.backends.slots().is_resident(&capability.id),
            public: manifest.public,
            version: version.number,
            description: manifest.description.clone(),
            tags: manifest.tags.clone(),
            access_count: usage.access_count,
            last_access: usage.last_access.0,
            created_at: capability.created_at.0,
            expires_at: capability.expires_at.map(rfc3339),
            examples: in_full.then(|| manifest.examples.clone()),
            schema: manifest.schema.clone().filter(|_| in_full),
            server: capability.id.as_tool().map(|(server, _)| server.to_owned()),
            score: None,
        }
    }

    pub(super) async fn stored_version(
        &self,
        id: &CapabilityId,
        number: u32,
    ) -> ApiResult<Version> {
        if let Some(version) = self.registry.version(id, number).await? {
            return Ok(version);
        }
        let kept = self.registry.versions(id).await?;
        let kept: Vec<_> = kept.iter().map(|record| record.version.number.to_string()).collect();
        let sentence =
            format!("{id} has no version {number}. Those that are kept are {}.", kept.join(", "));
        Err(ErrorCode::NotFound.says(sentence))
    }

    pub(super) async fn source_of(&self, version: &Version) -> ApiResult<String> {
        self.registry
            .source(version)
            .await?
            .ok_or_else(|| no_such_version(&version.id, version.number))
    }
}

pub(super) fn no_such_version(id: &CapabilityId, number: u32) -> ApiError {
    ErrorCode::NotFound
        .says(format!("{id} has no version {number}. Choose among the versions that are kept."))
}
