//! Makes a checked draft a version that serves or waits. All of it needs the lock on changes.

use std::sync::Arc;

use sigil_api::error::{ApiResult, ErrorCode, whole_seconds};
use sigil_api::wire::{CapabilityChange, DeployStatus, Event};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Draft, Origin, Pending, Version};
use sigil_core::Cooldown;
use sigil_sandbox::LogLevel;
use sigil_store::capability_log::LogWriter;
use sigil_store::registry::NewVersion;

use super::Console;

/// Of one agent's capabilities, so that it cannot bury the owner in prompts.
const WAITING_LIMIT: usize = 20;

impl Console {
    pub(super) async fn commit(
        &self,
        caller: &Caller,
        mut draft: Draft,
        cooldown: &mut Cooldown,
    ) -> ApiResult<(Arc<Capability>, DeployStatus)> {
        if !draft.id.agent().is_owner() {
            self.agent(draft.id.agent().as_str())?;
        }
        self.sweep_expired().await?;
        let is_relabelled = draft.origin == Origin::Relabelled;
        if !is_relabelled {
            self.pin_requirements(&draft.id, &mut draft.manifest)?;
            self.check_requirements(&draft.id, &draft.manifest).await?;
            self.check_fallback(&draft.id, &draft.manifest)?;
        }

        let now = self.clock.wall();
        let earlier = self.catalog.get(&draft.id, now);
        let number = self.registry.next_version_number(&draft.id).await?;
        let existing = match earlier.as_deref() {
            None if draft.origin == Origin::Restored => {
                self.registry.trashed_capability(&draft.id).await?
            }
            earlier => earlier.cloned(),
        };
        let mut capability =
            existing.unwrap_or_else(|| Capability::new(draft.id.clone(), number, now));
        let digest = draft.manifest.digest(&draft.source);
        let known = capability.versions().find(|version| version.digest == digest).cloned();
        let is_new = known.is_none();
        let version = match known {
            Some(known) => known,
            None => {
                let same =
                    capability.versions().find(|it| it.has_code(&draft.manifest, &draft.source));
                let same_code_as = match same {
                    Some(same) => Some(same.code_id().into()),
                    None => self.registry.same_code_as(&draft.id, &digest).await?.map(Into::into),
                };
                let mut version = Version::new(draft.id, number, digest, now, draft.manifest);
                version.same_code_as = same_code_as;
                Arc::new(version)
            }
        };
        // A change of labels neither gives back what the owner has revoked, nor waits for it.
        let serving = capability.serving.clone().filter(|_| is_relabelled);
        let revoked: Vec<_> = serving.iter().flat_map(|it| capability.revoked_from(it)).collect();
        self.grant_unprompted(&mut capability, &version);
        capability.grants.retain(|resource, _| !revoked.contains(resource));
        let missing = self.missing_grants(&capability, &version);
        let is_stranded = !missing.is_empty()
            && serving.is_some_and(|serving| serving.code_id() == version.code_id())
            && missing.iter().all(|it| it.holder == version.id && revoked.contains(&it.resource));
        let is_waiting = !missing.is_empty() && !is_stranded;
        if let Some(earlier) = earlier.as_ref().filter(|_| !is_new) {
            match &earlier.pending {
                None if !is_waiting => return Ok((earlier.clone(), DeployStatus::Unchanged)),
                Some(Pending { version: waiting, refused })
                    if is_waiting && waiting.number == version.number =>
                {
                    // Asking again is no way round a refusal.
                    if *refused {
                        return Err(self.why_waiting(earlier));
                    }
                    return Ok((earlier.clone(), DeployStatus::Waiting));
                }
                _ => {}
            }
        }
        self.check_cooldown(caller, cooldown)?;

        if is_waiting {
            self.hold(&mut capability, &version)?;
        } else {
            let expires_at = capability.expires_at.filter(|_| is_relabelled);
            self.promote(&mut capability, &version)?;
            capability.expires_at = expires_at.or(capability.expires_at);
            capability.pending =
                is_stranded.then(|| Pending { version: version.clone(), refused: true });
        }
        let new = is_new.then(|| NewVersion {
            version: &version,
            source: &draft.source,
            code: &draft.code,
            lock: draft.lock.as_deref(),
            deployed_by: &caller.name,
            keep_last: self.settings.load().history.versions.get(),
            keep_also: self.versions_in_use(&capability),
        });
        self.registry.save_capabilities(std::slice::from_ref(&capability), new).await?;
        cooldown.start(&caller.name, self.clock.now());
        let (capability, status) = self.apply_to_catalog(capability, earlier.as_deref());
        Ok((capability, if is_stranded { DeployStatus::Deployed } else { status }))
    }

    /// Starts each waiting version that no longer lacks anything, as when its dependency has given up a
    /// secret. One that cannot start goes on waiting, and approving it says why.
    pub(super) async fn promote_satisfied(&self) {
        for earlier in self.catalog.pending(self.clock.wall()) {
            if let Err(error) = self.promote_if_satisfied(&earlier).await {
                tracing::debug!(capability = %earlier.id, %error, "a waiting version cannot start");
            }
        }
    }

    async fn promote_if_satisfied(&self, earlier: &Capability) -> ApiResult<()> {
        let Some(Pending { version, refused }) = &earlier.pending else { return Ok(()) };
        // A version that was refused stays so. One that served goes on once it has its grants again.
        if *refused && !earlier.is_stranded() {
            return Ok(());
        }
        let mut capability = earlier.clone();
        // The owner's own would take back a grant that was just revoked.
        if !(*refused && capability.id.agent().is_owner()) {
            self.grant_unprompted(&mut capability, version);
        }
        if self.missing_grants(&capability, version).is_empty() {
            self.check_requirements(&capability.id, &version.manifest).await?;
            self.promote(&mut capability, version)?;
            self.registry.save_capabilities(std::slice::from_ref(&capability), None).await?;
            self.apply_to_catalog(capability, Some(earlier));
        }
        Ok(())
    }

    fn check_cooldown(&self, caller: &Caller, cooldown: &Cooldown) -> ApiResult<()> {
        let pause = self.settings.load().agents.deploy_cooldown.0;
        let Some(wait) = cooldown.remaining(&caller.name, pause, self.clock.now()) else {
            return Ok(());
        };
        let sentence = format!(
            "{} has just deployed, and waits {} between deploys. Try again in {} s.",
            caller.name,
            humantime::format_duration(pause),
            whole_seconds(wait)
        );
        Err(ErrorCode::DeployCooldown.says(sentence).retry_in(wait))
    }

    fn hold(&self, capability: &mut Capability, version: &Arc<Version>) -> ApiResult<()> {
        let waiting = self.catalog.pending(self.clock.wall());
        if siblings(capability, &waiting).filter(|it| !it.is_stranded()).count() >= WAITING_LIMIT {
            let sentence = format!(
                "{WAITING_LIMIT} capabilities of this agent lack a grant already. Remove one, or wait for the owner."
            );
            return Err(ErrorCode::QuotaExceeded.says(sentence));
        }
        capability.pending = Some(Pending { version: version.clone(), refused: false });
        Ok(())
    }

    /// Makes it the version that serves. An ephemeral's time starts here.
    pub(super) fn promote(
        &self,
        capability: &mut Capability,
        version: &Arc<Version>,
    ) -> ApiResult<()> {
        capability.pending = None;
        if capability.serving.as_ref().is_some_and(|serving| serving.number == version.number) {
            return Ok(());
        }
        let config = self.settings.load();
        let now = self.clock.wall();
        let ttl = version.manifest.ttl(&config);
        let limit = config.ephemeral.max_per_agent.get();
        let live = self.catalog.ephemerals(now);
        if ttl.is_some()
            && capability.expires_at.is_none()
            && siblings(capability, &live).count() >= limit
        {
            let error = ErrorCode::QuotaExceeded.says(format!(
                "{} has {limit} live ephemeral capabilities, the limit (ephemeral.max_per_agent). Remove \
                 one, or wait for one to expire.",
                capability.id.agent()
            ));
            let first_end = siblings(capability, &live).filter_map(|other| other.expires_at).min();
            return Err(first_end
                .into_iter()
                .fold(error, |error, end| error.retry_in(end.since(now))));
        }
        capability.serving = Some(version.clone());
        capability.drop_grants_unused_by(version);
        capability.expires_at = ttl.map(|ttl| now + ttl);
        Ok(())
    }

    /// Lets calls and windows see what has been committed.
    pub(super) fn apply_to_catalog(
        &self,
        capability: Capability,
        earlier: Option<&Capability>,
    ) -> (Arc<Capability>, DeployStatus) {
        let capability = self.catalog.put(capability);
        let id = &capability.id;
        if capability.pending.is_some()
            || !capability.grants.is_empty()
            || earlier.is_some_and(|it| it.pending.is_some())
        {
            self.events.publish(Event::Grants);
        }
        if let Some(pending) = &capability.pending {
            self.log_for_author(&pending.version, self.why_waiting(&capability).error);
            self.announce(id, CapabilityChange::Waiting);
            return (capability, DeployStatus::Waiting);
        }
        let now = self.clock.wall();
        self.catalog.record_use(&capability, |usage| usage.last_access = now);
        if let Some(version) = &capability.serving {
            self.breakers.supersede(version);
        }
        self.own_dependents(id)
            .iter()
            .for_each(|dependent| self.breakers.clear_failures(&dependent.id));
        self.announce(id, CapabilityChange::Deployed);
        (capability, DeployStatus::Deployed)
    }

    pub(super) fn log_for_author(&self, version: &Arc<Version>, message: String) {
        LogWriter::new(self.capability_logs.clone(), version.clone(), None)
            .write(LogLevel::Warn, message);
    }
}

fn siblings<'a>(
    capability: &'a Capability,
    among: &'a [Arc<Capability>],
) -> impl Iterator<Item = &'a Arc<Capability>> {
    among
        .iter()
        .filter(|other| other.id.shares_agent_with(&capability.id) && other.id != capability.id)
}
