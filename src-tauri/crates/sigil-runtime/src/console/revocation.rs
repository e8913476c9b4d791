//! The owner's no: refusing or dismissing a request, and revoking a grant.

use std::sync::Arc;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{Action, CapabilityChange, NamedRequest, Revocation};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Pending, Resource, Version};
use sigil_core::AgentName;
use sigil_store::registry::AgentGrantChange;

use super::Console;
use super::grants::{changed_request, waiting_version};

impl Console {
    pub async fn refuse(&self, named: &NamedRequest) -> ApiResult<()> {
        let _changing = self.changes.lock().await;
        let (mut capability, version) = self.named_request(named, "refused")?;
        capability.pending = Some(Pending { version, refused: true });
        self.store_refusals(vec![capability], Vec::new()).await?;
        self.request_for_backend().await;
        Ok(())
    }

    /// Drops the version that waits. With no other version, the capability goes to the trash.
    pub async fn dismiss(&self, named: &NamedRequest) -> ApiResult<()> {
        let _changing = self.changes.lock().await;
        let (mut capability, version) = self.named_request(named, "dismissed")?;
        let id = capability.id.clone();
        if capability.is_stranded() {
            return Err(ErrorCode::InUse.says(format!(
                "Version {} of {id} is the one that serves. Give it the grant, or remove it.",
                version.number
            )));
        }
        if capability.serving.is_none() {
            self.registry.move_to_trash(&capability, self.clock.wall()).await?;
            self.forget(&id, CapabilityChange::Removed).await;
            return Ok(());
        }
        capability.pending = self.lacking_grants(&capability).into_iter().nth(1);
        self.store_grants(vec![capability], Vec::new()).await?;
        self.log_for_author(
            &version,
            format!("The owner has dismissed the request of version {}.", version.number),
        );
        self.announce(&id, CapabilityChange::Refused);
        self.request_for_backend().await;
        Ok(())
    }

    fn named_request(
        &self,
        named: &NamedRequest,
        act: &str,
    ) -> ApiResult<(Capability, Arc<Version>)> {
        let capability = self.visible(&Caller::owner(), &named.capability)?;
        let version = waiting_version(&capability)?;
        if named.version.is_some_and(|seen| seen != version.number) {
            return Err(changed_request(&capability, act));
        }
        Ok((Capability::clone(&capability), version))
    }

    /// Calls that need it are refused from now on, and each request is there to approve again.
    pub async fn revoke(&self, revocation: &Revocation) -> ApiResult<()> {
        let resources = Resource::parse_all(&revocation.grant).map_err(|problem| {
            ErrorCode::InvalidRequest.says(format!("{problem}.")).about("grant")
        })?;
        let _changing = self.changes.lock().await;
        let (mut holders, changes) = match (&revocation.capability, &revocation.agent) {
            (Some(name), None) => (vec![self.holder_to_revoke(name, &resources)?], Vec::new()),
            (None, Some(agent)) => self.agent_to_revoke(&AgentName::parse(agent)?, &resources)?,
            _ => {
                let sentence = "Name either the `capability` or the `agent` that holds the grant.";
                return Err(ErrorCode::InvalidRequest.says(sentence).about("capability"));
            }
        };
        for holder in &mut holders {
            holder.grants.retain(|resource, _| !resources.contains(resource));
            let stranded =
                holder.serving.clone().filter(|it| !self.missing_grants(holder, it).is_empty());
            let refusal = stranded.map(|version| Pending { version, refused: true });
            holder.pending = holder.pending.take().or(refusal);
        }
        self.store_refusals(holders, changes).await
    }

    fn holder_to_revoke(&self, name: &str, resources: &[Resource]) -> ApiResult<Capability> {
        let capability = self.visible(&Caller::owner(), name)?;
        let id = &capability.id;
        let agent = capability.id.agent();
        for resource in resources {
            let grant = capability.grants.get(resource).ok_or_else(|| not_granted(id, resource))?;
            // Its next deploy would take it back.
            if !grant.public && self.catalog.agent_holds(&agent, resource) {
                let advice = format!(
                    "Revoke that, with `sigil grant revoke --all-capabilities {agent} {resource}`."
                );
                return Err(ErrorCode::InUse
                    .says(format!("{resource} is granted to all of {agent}'s capabilities."))
                    .advising(advice, Action::ReviewGrants));
            }
        }
        Ok(Capability::clone(&capability))
    }

    fn agent_to_revoke(
        &self,
        agent: &AgentName,
        resources: &[Resource],
    ) -> ApiResult<(Vec<Capability>, Vec<AgentGrantChange>)> {
        if let Some(lacking) = resources.iter().find(|it| !self.catalog.agent_holds(agent, it)) {
            return Err(not_granted(agent, lacking));
        }
        let all = self.catalog.all(self.clock.wall());
        let holders = all.iter().filter(|it| {
            it.id.belongs_to(agent) && resources.iter().any(|grant| it.grants.contains_key(grant))
        });
        let changes =
            resources.iter().map(|it| AgentGrantChange::Revoke(agent.clone(), it.clone()));
        Ok((holders.map(|it| Capability::clone(it)).collect(), changes.collect()))
    }

    async fn store_refusals(
        &self,
        holders: Vec<Capability>,
        changes: Vec<AgentGrantChange>,
    ) -> ApiResult<()> {
        for capability in self.store_grants(holders, changes).await? {
            if let Some(pending) = capability.pending.as_ref().filter(|pending| pending.refused) {
                self.log_for_author(&pending.version, self.why_waiting(&capability).error);
                self.announce(&capability.id, CapabilityChange::Refused);
            }
        }
        Ok(())
    }
}

fn not_granted(holder: &impl std::fmt::Display, resource: &Resource) -> ApiError {
    ErrorCode::NotFound
        .says(format!("{holder} has no grant {resource}."))
        .advising("See `sigil grant list`.", None)
}
