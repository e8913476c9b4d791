//! Deploying and restoring. Nothing changes until every check has passed.

use std::sync::Arc;
use std::time::Duration;

use sigil_core::{AgentName, CapabilityId, Cooldown, PageInCause};
use sigil_sandbox::{Failure, LogLevel};

use super::Console;
use crate::access::Caller;
use crate::backend::InvokeError;
use crate::capability::{Capability, Draft, Form, Pending, Version};
use crate::clock::rfc3339;
use crate::error::{ApiError, ApiResult, ErrorCode, whole_seconds};
use crate::gateway::placed;
use crate::journal::Scribe;
use crate::outbound::is_local_port;
use crate::registry::NewVersion;
use crate::text::shorten;
use crate::wire::{CapabilityChange, DeployRequest, DeployStatus, Deployed, Event, RestoreRequest};

/// Of one agent's capabilities, so that it cannot bury the owner in prompts.
const WAITING_LIMIT: usize = 20;

impl Console {
    pub async fn deploy(&self, caller: &Caller, request: DeployRequest) -> ApiResult<Deployed> {
        caller.require_full_token()?;
        let id = self.name_for(caller, &request)?;
        let config = self.settings.load_full();
        let draft = tokio::task::spawn_blocking(move || Draft::new(id, request, &config)).await??;
        self.submit(caller, draft).await
    }

    /// Deploys an earlier version again, as a new one.
    pub async fn restore(&self, caller: &Caller, request: RestoreRequest) -> ApiResult<Deployed> {
        caller.require_full_token()?;
        let id = CapabilityId::resolve(&request.capability, &caller.name)?;
        let trashed =
            self.trash(caller).await?.into_iter().find(|item| item.capability == id.as_str());
        let number = match (trashed, request.version) {
            (Some(trashed), version) => version.unwrap_or(trashed.version),
            (None, version) => {
                self.controlled(caller, id.as_str())?;
                let sentence =
                    format!("{id} is not in the trash. Name the `version` to go back to.");
                version.ok_or_else(|| ErrorCode::InvalidRequest.says(sentence).about("version"))?
            }
        };
        let version = self.stored_version(&id, number).await?;
        let source = self.source_of(&version).await?.into();
        self.submit(caller, Draft { id, manifest: version.manifest, source }).await
    }

    fn name_for(&self, caller: &Caller, request: &DeployRequest) -> ApiResult<CapabilityId> {
        let agent =
            request.agent.as_deref().map_or_else(|| Ok(caller.name.clone()), AgentName::parse);
        let agent = agent.map_err(|error| ApiError::from(error).about("agent"))?;
        if agent != caller.name && !caller.name.is_owner() {
            let sentence = format!("{} cannot deploy for {agent}. Leave `agent` out.", caller.name);
            return Err(ErrorCode::Forbidden.says(sentence).about("agent"));
        }
        let Some(name) = &request.name else {
            loop {
                let id = CapabilityId::new(
                    &agent,
                    &format!("t-{}", hex::encode(rand::random::<[u8; 3]>())),
                )?;
                if self.catalog.get(&id, self.clock.wall()).is_none() {
                    return Ok(id);
                }
            }
        };
        // Agents often send back the full name that they were given.
        let name = name.strip_prefix(&format!("{agent}--")).unwrap_or(name);
        CapabilityId::new(&agent, name).map_err(|error| ApiError::from(error).about("name"))
    }

    async fn submit(&self, caller: &Caller, draft: Draft) -> ApiResult<Deployed> {
        self.check_draft(&draft).await?;
        let mut cooldown = self.changes.lock().await;
        let (capability, status) = self.commit(caller, draft, &mut cooldown).await?;
        drop(cooldown);
        Ok(self.report(&capability, status).await)
    }

    async fn check_draft(&self, draft: &Draft) -> ApiResult<()> {
        let is_ours = |host: &&_| self.port.number().is_some_and(|port| is_local_port(host, port));
        if let Some(host) = draft.manifest.hosts.iter().find(is_ours) {
            let sentence = format!(
                "`hosts`: {host} is Sigil Console's own port. Use `requires` to call a capability."
            );
            return Err(ErrorCode::InvalidRequest.says(sentence).about("hosts"));
        }
        let _turn = self.checks.acquire().await;
        let field = if draft.manifest.form == Form::Module { "code" } else { "execute" };
        let refuse = |problem: String| {
            let sentence = format!(
                "The code of {} does not start: {problem}. Nothing was changed; mend it and deploy again.",
                draft.id
            );
            ErrorCode::InvalidCode.says(sentence).about(field)
        };
        self.backend.check(draft).await.map_err(|error| match error {
            InvokeError::Refused(refusal) => refusal,
            InvokeError::Failed(Failure::Script(script)) => {
                let error = refuse(placed(&script, &shorten(&script.message, 2000)));
                ApiError { line: script.line, column: script.column, ..error }
            }
            InvokeError::Failed(other) => refuse(other.to_string()),
        })
    }

    /// With the lock on changes held.
    async fn commit(
        &self,
        caller: &Caller,
        mut draft: Draft,
        cooldown: &mut Cooldown,
    ) -> ApiResult<(Arc<Capability>, DeployStatus)> {
        if !draft.id.agent().is_owner() {
            self.agent(draft.id.agent().as_str())?;
        }
        self.sweep_expired().await?;
        self.pin_requirements(&draft.id, &mut draft.manifest)?;
        self.check_requirements(&draft.id, &draft.manifest).await?;

        let now = self.clock.wall();
        let earlier = self.catalog.get(&draft.id, now);
        let mut capability =
            earlier.as_deref().cloned().unwrap_or_else(|| Capability::new(draft.id.clone(), now));
        let digest = draft.manifest.digest(&draft.source);
        let known = capability.versions().find(|version| version.digest == digest).cloned();
        // The owner's own code needs no prompt to the owner.
        if draft.id.agent().is_owner() {
            self.grant_what_exists(&mut capability, &draft.manifest);
        }
        let is_waiting = !self.wants(&capability, &draft.manifest).is_empty();
        if let (Some(earlier), Some(known)) = (&earlier, &known) {
            match &earlier.pending {
                None if !is_waiting => return Ok((earlier.clone(), DeployStatus::Unchanged)),
                Some(Pending { version, refused: false })
                    if is_waiting && version.number == known.number =>
                {
                    return Ok((earlier.clone(), DeployStatus::Waiting));
                }
                _ => {}
            }
        }
        self.require_rested(caller, cooldown)?;

        let is_new = known.is_none();
        let version = match known {
            Some(version) => version,
            None => {
                let number = self.registry.next_version_number(&draft.id).await?;
                Arc::new(Version::new(draft.id, number, digest, now, draft.manifest))
            }
        };
        if is_waiting {
            self.hold(&mut capability, &version)?;
        } else {
            self.promote(&mut capability, &version)?;
        }
        let new = is_new.then(|| NewVersion {
            version: &version,
            source: &draft.source,
            deployed_by: &caller.name,
            keep_last: self.settings.load().history.versions.get(),
            keep_also: self.versions_in_use(&capability),
        });
        self.registry.save_capabilities(std::slice::from_ref(&capability), new).await?;
        cooldown.start(&caller.name, self.clock.now());
        Ok(self.publish(capability, earlier.as_deref()))
    }

    fn require_rested(&self, caller: &Caller, cooldown: &Cooldown) -> ApiResult<()> {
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
        if siblings(capability, &waiting).count() >= WAITING_LIMIT {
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
        let (config, now) = (self.settings.load(), self.clock.wall());
        let (ttl, limit) = (version.manifest.ttl(&config), config.ephemeral.max_per_agent.get());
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
        capability.expires_at = ttl.map(|ttl| now + ttl);
        Ok(())
    }

    /// Lets calls and windows see what has been committed.
    pub(super) fn publish(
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
            self.tell_author(&pending.version, self.why_waiting(&capability));
            self.announce(id, CapabilityChange::Waiting);
            return (capability, DeployStatus::Waiting);
        }
        let now = self.clock.wall();
        self.catalog.record_use(&capability, |usage| usage.last_access = now);
        capability.serving.iter().for_each(|version| self.breakers.supersede(version));
        self.own_dependents(id).iter().for_each(|dependent| self.breakers.forgive(&dependent.id));
        self.announce(id, CapabilityChange::Deployed);
        (capability, DeployStatus::Deployed)
    }

    /// Pages a new version in, and says how things stand.
    pub(super) async fn report(&self, capability: &Capability, status: DeployStatus) -> Deployed {
        let evicted = match status {
            DeployStatus::Deployed => self.seat(capability).await,
            DeployStatus::Unchanged | DeployStatus::Waiting => None,
        };
        let request = self.grant_request(capability);
        Deployed {
            capability: capability.id.to_string(),
            url: self.url_of(&capability.id),
            version: capability.versions().last().map_or(0, |version| version.number),
            status,
            cold_start: evicted.is_some(),
            deployed: self.slots.is_resident(&capability.id),
            evicted: evicted.map(|id| id.to_string()),
            expires_at: capability.expires_at.map(rfc3339),
            message: request.as_ref().map(|_| self.why_waiting(capability)),
            needs: request.map(|request| request.needs).unwrap_or_default(),
        }
    }

    /// The deploy has succeeded whatever happens here, so it does not queue behind running calls.
    /// Returns who was evicted.
    async fn seat(&self, capability: &Capability) -> Option<CapabilityId> {
        let version = capability.serving.as_ref()?;
        let lease =
            self.slots.acquire(capability, PageInCause::Deploy, Duration::ZERO).await.ok()?;
        if let Err(error) = self.backend.deploy(version, &self.slots.observer).await {
            tracing::warn!(capability = %capability.id, ?error, "a new version did not start; its next call tries again");
        }
        lease.evicted.clone()
    }

    pub(super) fn tell_author(&self, version: &Arc<Version>, message: String) {
        Scribe::new(self.journal.clone(), version.clone(), None).write(LogLevel::Warn, message);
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
