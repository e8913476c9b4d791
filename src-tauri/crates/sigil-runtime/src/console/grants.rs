//! What is granted and asked for, and the owner's approval.

use std::sync::Arc;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{
    AgentGrant, Approval, BackendKind, DeployStatus, Deployed, Event, GrantView, Grants,
    SecretAccess,
};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Pending, Version};
use sigil_store::registry::AgentGrantChange;

use super::Console;
use super::grant_requests::access_of;
use super::missing_grants::MissingGrant;

impl Console {
    /// An agent sees its own.
    pub fn grants(&self, caller: &Caller) -> Grants {
        let mut capabilities = self.catalog.all(self.clock.wall());
        capabilities.retain(|it| {
            caller.controls(&it.id) && (it.pending.is_some() || !it.grants.is_empty())
        });
        capabilities.sort_by(|a, b| a.id.cmp(&b.id));
        let granted = capabilities.iter().flat_map(|capability| {
            let own = capability.grants.iter().filter(|(resource, grant)| {
                grant.public || !self.catalog.agent_holds(&capability.id.agent(), resource)
            });
            own.map(|(resource, grant)| GrantView {
                capability: capability.id.to_string(),
                grant: resource.to_string(),
                public: grant.public,
                granted_at: grant.granted_at.0,
                secret_access: access_of(resource),
                later_versions: grant.code.is_none(),
            })
        });
        let agent_grants = self.catalog.agent_grants().into_iter();
        let agent_grants =
            agent_grants.filter(|((agent, _), _)| caller.name.is_owner() || *agent == caller.name);
        Grants {
            requests: capabilities
                .iter()
                .flat_map(|it| {
                    self.lacking_grants(it).into_iter().map(|pending| self.request_of(it, &pending))
                })
                .collect(),
            granted: granted.collect(),
            tools: self.servers.grants(&caller.name),
            granted_to_agents: agent_grants
                .map(|((agent, resource), at)| AgentGrant {
                    agent: agent.to_string(),
                    grant: resource.to_string(),
                    granted_at: at.0,
                })
                .collect(),
        }
    }

    pub async fn approve(&self, approval: Approval) -> ApiResult<Deployed> {
        // Outside the lock, since the keychain can take its time.
        for name in self.review(&approval)?.new_secrets {
            let value = approval.secrets.get(&name).ok_or_else(|| no_value(&name))?;
            self.store_secret(&name, value).await?;
        }
        let changing = self.changes.lock().await;
        let Reviewed { capability: earlier, version, new_secrets } = self.review(&approval)?;
        new_secrets.first().map_or(Ok(()), |name| Err(no_value(name)))?;
        self.check_requirements(&earlier.id, &version.manifest).await?;

        let agent = earlier.id.agent();
        let missing_grants = self.missing_grants(&earlier, &version);
        let is_for_all = |missing: &&MissingGrant| {
            approval.all_capabilities
                && !agent.is_owner()
                && access_of(&missing.resource) == Some(SecretAccess::Sealed)
        };
        let now = self.clock.wall();
        let give = |missing: &MissingGrant| {
            AgentGrantChange::Give(agent.clone(), missing.resource.clone(), now)
        };
        let for_all: Vec<_> = missing_grants.iter().filter(is_for_all).map(give).collect();
        let mut holders = vec![Capability::clone(&earlier)];
        self.promote(&mut holders[0], &version)?;
        // Giving back what the serving version has lost says nothing of a later one.
        let is_later = |it: &Pending| it.version.number != version.number;
        holders[0].pending = earlier.pending.clone().filter(is_later);
        // Trust in a dependency is no trust in the capability whose secret it could see.
        let is_trusted = |holder: &_| approval.trust_later_versions && *holder == earlier.id;
        self.grant(missing_grants, is_trusted, &mut holders);
        self.registry.save_grants(&holders, &for_all).await?;
        self.catalog.change_agent_grants(for_all);
        let capability = holders.remove(0);
        for other in holders {
            self.catalog.put(other);
        }
        let approved = match capability.pending {
            None => self.apply_to_catalog(capability, Some(&earlier)).0,
            Some(_) => self.catalog.put(capability),
        };
        self.events.publish(Event::Grants);
        // A later version that lacked only the same grants starts now.
        self.promote_satisfied().await;
        let now = self.catalog.get(&approved.id, self.clock.wall()).unwrap_or(approved);
        drop(changing);
        // The answer is about the version that serves.
        let serving = Capability { pending: None, ..Capability::clone(&now) };
        Ok(self.report(&Caller::owner(), &serving, DeployStatus::Deployed).await)
    }

    /// Gives what a plan to switch or to publish asked for. It needs the lock on changes.
    pub(super) async fn save_grants(
        &self,
        missing_grants: Vec<MissingGrant>,
        trust_later: bool,
    ) -> ApiResult<()> {
        if missing_grants.is_empty() {
            return Ok(());
        }
        let mut holders = Vec::new();
        self.grant(missing_grants, |_| trust_later, &mut holders);
        self.store_grants(holders, Vec::new()).await?;
        self.promote_satisfied().await;
        Ok(())
    }

    /// Brings the requests in line with the backend that serves, since Cloudflare needs readable
    /// grants that `local` does not.
    pub(super) async fn revise_requests(&self) {
        let _changing = self.changes.lock().await;
        self.promote_satisfied().await;
        self.request_for_backend().await;
    }

    /// A version that serves and lacks a grant comes before a later one that was refused.
    pub(super) async fn request_for_backend(&self) {
        let backend = self.backends.active();
        if backend == BackendKind::Local {
            return;
        }
        let lacks_a_grant = |version: &Arc<Version>| {
            !self.missing_grants_in_tree(&self.tree(version, None), None, backend).is_empty()
        };
        let is_free = |it: &&Arc<Capability>| {
            it.pending.as_ref().is_none_or(|pending| pending.refused && !it.is_stranded())
        };
        let all = self.catalog.all(self.clock.wall());
        let asking = all.iter().filter(is_free).filter_map(|capability| {
            let version = capability.serving.clone().filter(lacks_a_grant)?;
            let pending = Some(Pending { version, refused: false });
            Some(Capability { pending, ..Capability::clone(capability) })
        });
        let asking: Vec<_> = asking.collect();
        if asking.is_empty() {
            return;
        }
        // The registry has logged a failure, and the calls name the grant that they lack.
        if self.registry.save_capabilities(&asking, None).await.is_ok() {
            for capability in asking {
                self.apply_to_catalog(capability, None);
            }
        }
    }

    pub(super) async fn store_grants(
        &self,
        holders: Vec<Capability>,
        changes: Vec<AgentGrantChange>,
    ) -> ApiResult<Vec<Arc<Capability>>> {
        self.registry.save_grants(&holders, &changes).await?;
        self.catalog.change_agent_grants(changes);
        let holders = holders.into_iter().map(|holder| self.catalog.put(holder)).collect();
        self.events.publish(Event::Grants);
        Ok(holders)
    }

    /// Makes sure that the request is still the one that the owner looked at.
    fn review(&self, approval: &Approval) -> ApiResult<Reviewed> {
        let capability = self.visible(&Caller::owner(), &approval.capability)?;
        waiting_version(&capability)?;
        let outdated = || changed_request(&capability, "granted");
        let mut lacking = self.lacking_grants(&capability).into_iter();
        let pending =
            lacking.find(|it| it.version.number == approval.version).ok_or_else(outdated)?;
        let request = self.request_of(&capability, &pending);
        let version = pending.version;
        version.manifest.check_secrets(&self.settings.load())?;
        if approval.fingerprint.as_ref().is_some_and(|it| *it != request.fingerprint) {
            return Err(outdated());
        }
        let mut new_secrets: Vec<_> =
            request.needs.into_iter().filter_map(|need| need.new_secret).collect();
        new_secrets.sort();
        new_secrets.dedup();
        match new_secrets.iter().find(|name| !approval.secrets.contains_key(*name)) {
            Some(name) => Err(no_value(name)),
            None => Ok(Reviewed { capability, version, new_secrets }),
        }
    }
}

struct Reviewed {
    capability: Arc<Capability>,
    version: Arc<Version>,
    new_secrets: Vec<String>,
}

pub(super) fn waiting_version(capability: &Capability) -> ApiResult<Arc<Version>> {
    let version = capability.pending.as_ref().map(|pending| pending.version.clone());
    version.ok_or_else(|| {
        ErrorCode::NotFound
            .says(format!("{} is not waiting for a grant.", capability.id))
            .advising("See `sigil grant list`.", None)
    })
}

pub(super) fn changed_request(capability: &Capability, undone: &str) -> ApiError {
    let id = &capability.id;
    ErrorCode::Outdated.says(format!(
        "The request of {id} has changed, so nothing was {undone}. Look at it again."
    ))
}

fn no_value(name: &str) -> ApiError {
    ErrorCode::InvalidRequest
        .says(format!("The secret {name} has no value yet. Give one with the approval."))
        .about("secrets")
}
