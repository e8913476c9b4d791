//! Deploying and restoring. Nothing changes until every check has passed.

use std::time::Duration;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{DeployRequest, DeployStatus, Deployed, Layer, RestoreRequest};
use sigil_backends::backend::InvokeError;
use sigil_backends::outbound::is_local_port;
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Draft, Labels, Origin, Version};
use sigil_base::clock::rfc3339;
use sigil_core::{AgentName, CapabilityId, PageInCause};

use super::Console;
use super::views::no_such_version;

/// Of one agent, running or waiting.
const MOST_CHECKS: usize = 128;

impl Console {
    pub async fn deploy(&self, caller: &Caller, mut request: DeployRequest) -> ApiResult<Deployed> {
        caller.require_full_token()?;
        let id = self.name_for(caller, &request)?;
        let base = request.base_version.take();
        // Also before the slow checks, whose errors would be beside the point.
        self.require_base(&id, base)?;
        if let Some(labels) = Labels::alone_in(&request)? {
            return self.relabel(caller, &id, labels, base).await;
        }
        // Mending the code must not stop what runs.
        let serving = self.catalog.get(&id, self.clock.wall()).and_then(|it| it.serving.clone());
        let left_out = serving.as_deref().and_then(|it| left_out(it, &request));
        let kept = serving.and_then(|it| it.manifest.schedule.clone());
        let kept = kept.filter(|_| request.schedule.is_none());
        let config = self.settings.load_full();
        let draft = tokio::task::spawn_blocking(move || {
            let mut draft = Draft::new(id, request, &config)?;
            if let Some(schedule) = kept {
                Labels::keeping(schedule).apply(&mut draft.manifest, &config).map_err(|error| {
                    let advice = "That is its present schedule: give another, or \"off\".";
                    ApiError { error: format!("{} {advice}", error.error), ..error }
                })?;
            }
            ApiResult::Ok(draft)
        });
        Ok(noting(self.submit(caller, draft.await??, base).await?, left_out.as_deref()))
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
        let mut draft = self.draft_of(&version, Origin::Restored).await?;
        // Going back mends the code. It must not share what has been hidden, or stop what runs.
        let serving = self.catalog.get(&id, self.clock.wall()).and_then(|it| it.serving.clone());
        let is_hidden = draft.manifest.public && serving.iter().any(|it| !it.manifest.public);
        if let Some(serving) = serving {
            Labels::kept_from(&serving.manifest)
                .apply(&mut draft.manifest, &self.settings.load())?;
        }
        let deployed = self.submit(caller, draft, request.base_version).await?;
        Ok(noting(
            deployed,
            is_hidden.then_some("It stays private, though that version was public."),
        ))
    }

    /// With the code that was made of it then.
    pub(super) async fn draft_of(&self, version: &Version, origin: Origin) -> ApiResult<Draft> {
        let (id, manifest) = (version.id.clone(), version.manifest.clone());
        let source = self.source_of(version).await?.into();
        let code = self.registry.code(version).await?;
        let code = code.ok_or_else(|| no_such_version(&id, version.number))?;
        let lock = self.registry.bundle(&manifest).await?.map(|bundle| bundle.lock);
        Ok(Draft { id, manifest, source, code, lock, lack: None, origin })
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
        let misjoined =
            name.strip_prefix(agent.as_str()).and_then(|it| it.strip_prefix(['/', ':']));
        if let Some(meant) = misjoined.and_then(|short| CapabilityId::new(&agent, short).ok()) {
            let sentence = format!(
                "{name:?} cannot name a capability. Give only {:?}, whose full name is {meant}.",
                meant.short_name()
            );
            return Err(ErrorCode::InvalidName.says(sentence).about("name"));
        }
        CapabilityId::new(&agent, name).map_err(|error| ApiError::from(error).about("name"))
    }

    async fn submit(
        &self,
        caller: &Caller,
        mut draft: Draft,
        base: Option<u32>,
    ) -> ApiResult<Deployed> {
        draft.manifest.check_secrets(&self.settings.load())?;
        sigil_layers::payload::check_deploy(&self.layers, draft.manifest.payload.as_deref())
            .await?;
        let turn =
            self.checks.lock_unless_crowded(&caller.name, MOST_CHECKS).await.ok_or_else(|| {
                let agent = &caller.name;
                let sentence = format!(
                    "{MOST_CHECKS} deploys of {agent} are being checked already. Try again."
                );
                ErrorCode::QuotaExceeded.says(sentence).retry_in(Duration::from_secs(1))
            })?;
        self.check_draft(&mut draft).await?;
        drop(turn);
        let mut cooldown = self.changes.lock().await;
        self.require_base(&draft.id, base)?;
        let (capability, status) = self.commit(caller, draft, &mut cooldown).await?;
        self.promote_satisfied().await;
        drop(cooldown);
        Ok(self.report(caller, &capability, status).await)
    }

    /// Refuses a change that would replace a version which its sender has not seen.
    pub(super) fn require_base(&self, id: &CapabilityId, base: Option<u32>) -> ApiResult<()> {
        let Some(base) = base else { return Ok(()) };
        let latest = self.catalog.get(id, self.clock.wall()).map_or(0, |it| it.latest_number());
        let (code, cause) = match (base, latest) {
            _ if base == latest => return Ok(()),
            (0, _) => (ErrorCode::AlreadyExists, format!("There is a capability {id} already")),
            (_, 0) => (ErrorCode::Outdated, format!("{id} has been removed, or has expired")),
            _ => (
                ErrorCode::Outdated,
                format!(
                    "The latest version of {id} is {latest}, and this change started from {base}"
                ),
            ),
        };
        Err(code.says(format!("{cause}, so nothing was deployed.")).about("base_version"))
    }

    async fn check_draft(&self, draft: &mut Draft) -> ApiResult<()> {
        let is_ours = |host: &&_| self.port.number().is_some_and(|port| is_local_port(host, port));
        if let Some(host) = draft.manifest.hosts.iter().find(is_ours) {
            let sentence = format!(
                "`hosts`: {host} is Sigil Console's own port. Use `requires` to call a capability."
            );
            return Err(ErrorCode::InvalidRequest.says(sentence).about("hosts"));
        }
        self.pin_folders(draft).await?;
        self.check_code(draft).await
    }

    async fn pin_folders(&self, draft: &mut Draft) -> ApiResult<()> {
        if draft.manifest.folders.is_empty() {
            return Ok(());
        }
        let (disk, mut folders) = (self.gateway.folders.clone(), draft.manifest.folders.clone());
        let pin = move || folders.iter_mut().try_for_each(|it| disk.pin(it)).map(|()| folders);
        draft.manifest.folders = tokio::task::spawn_blocking(pin).await?.map_err(|problem| {
            ErrorCode::InvalidRequest.says(format!("`folders`: {problem}.")).about("folders")
        })?;
        Ok(())
    }

    /// Pages a new version in, and says how things stand.
    pub(super) async fn report(
        &self,
        caller: &Caller,
        capability: &Capability,
        status: DeployStatus,
    ) -> Deployed {
        // So that a schedule counts from now, even after a crash. A failure is tried again.
        let _ = self.save_progress(&[]).await;
        let (evicted, retry_error) = match status {
            DeployStatus::Deployed => self.page_in_deployed(capability).await,
            DeployStatus::Unchanged | DeployStatus::Waiting => (None, None),
        };
        let request = self.grant_request(capability);
        let (message, remedy) = match (&request, retry_error, &capability.serving) {
            (Some(_), ..) => {
                let ApiError { error, remedy, .. } = self.why_waiting(capability);
                (Some(error), remedy.map(|it| *it))
            }
            (None, None, Some(serving)) => self.still_published(serving).await.unzip(),
            (None, retry_error, _) => (retry_error, None),
        };
        let latest = capability.versions().last();
        let missing_pools = self.missing_pools(latest).await;
        let message = [
            missing_pools,
            latest.and_then(|it| self.missing_servers(it)),
            message,
            self.schedule_in_words(capability),
        ]
        .into_iter()
        .flatten()
        .reduce(|a, b| format!("{a} {b}"));
        Deployed {
            packages: latest.map(|it| it.manifest.package_versions().to_vec()).unwrap_or_default(),
            capability: capability.id.to_string(),
            url: self.url_of(&capability.id),
            version: latest.map_or(0, |version| version.number),
            status,
            cold_start: evicted.is_some(),
            deployed: self.backends.slots().is_resident(&capability.id),
            evicted: self.name_victim(caller, evicted.as_ref()),
            expires_at: capability.expires_at.map(rfc3339),
            message,
            remedy,
            needs: request.map(|request| request.needs).unwrap_or_default(),
        }
    }

    /// The deploy has succeeded whatever happens here, so it does not queue behind running calls.
    /// Returns who was evicted, and what kept it from Cloudflare.
    async fn page_in_deployed(
        &self,
        capability: &Capability,
    ) -> (Option<CapabilityId>, Option<String>) {
        let serving = capability.serving.as_ref().filter(|_| capability.is_callable());
        let Some(version) = serving else { return (None, None) };
        let (evicted, result) = match self
            .backends
            .slots()
            .acquire(capability, PageInCause::Deploy, Duration::ZERO)
            .await
        {
            Ok(lease) => {
                let start = async {
                    lease.slots.backend().deploy(version, &lease.slots.observer).await?;
                    lease.slots.backend().confirm_start(&version.id).await
                };
                (lease.evicted.clone(), start.await)
            }
            Err(error) => (None, Err(error)),
        };
        let retry_error = match result {
            Ok(()) => None,
            Err(InvokeError::Refused(error)) if error.layer == Some(Layer::Scheduler) => None,
            Err(InvokeError::Refused(error) | InvokeError::Stopped(error)) => {
                Some(format!("It is stored, and its next call tries again to start it. {error}"))
            }
            Err(InvokeError::Failed(failure)) => {
                tracing::warn!(capability = %capability.id, %failure, "a new version did not start; its next call tries again");
                None
            }
        };
        (evicted, retry_error)
    }
}

/// A deploy with code replaces the whole request, which somebody who mends one line may not expect.
fn left_out(serving: &Version, request: &DeployRequest) -> Option<String> {
    let had = &serving.manifest;
    let lost = |field: &str, is_given: bool, items: Vec<String>| {
        (!is_given && !items.is_empty()).then(|| format!("`{field}` ({})", items.join(", ")))
    };
    let fields = [
        lost("bindings", request.bindings.is_some(), texts(&had.bindings)),
        lost(
            "requires",
            request.requires.is_some(),
            texts(had.requires.iter().map(|it| &it.alias)),
        ),
        lost("hosts", request.hosts.is_some(), texts(&had.hosts)),
        lost("folders", request.folders.is_some(), texts(had.folders.iter().map(|it| &it.path))),
    ];
    let lost = fields.into_iter().flatten().reduce(|a, b| format!("{a} and {b}"))?;
    Some(format!(
        "This deploy left out what version {} had: {lost}. If the code needs them, deploy it again with them.",
        serving.number
    ))
}

fn texts(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|it| it.to_string()).collect()
}

fn noting(deployed: Deployed, note: Option<&str>) -> Deployed {
    let sentences = deployed.message.into_iter().chain(note.map(String::from));
    Deployed { message: sentences.reduce(|a, b| format!("{a} {b}")), ..deployed }
}
