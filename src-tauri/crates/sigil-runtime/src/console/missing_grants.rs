//! Which grants a version lacks, and giving them.
//!
//! A grant that other agents' calls will use is a larger one than a grant for the author alone. That
//! holds as much for a private capability behind a public one as for a public one itself.

use std::sync::Arc;

use sigil_base::capability::{Capability, Grant, Manifest, Resource, Version};
use sigil_core::CapabilityId;

use super::Console;

/// A grant that is missing, or that does not cover all the code that would use it.
pub(super) struct MissingGrant {
    pub holder: CapabilityId,
    /// The holder's version that needs it.
    pub version: Arc<Version>,
    pub resource: Resource,
    pub public: bool,
    /// For a readable secret, all the code that would see it.
    pub readers: Vec<Arc<Version>>,
    /// The binding is a sealed one, which Cloudflare cannot honour.
    pub unseals: bool,
}

impl MissingGrant {
    /// One grant is asked for once, however many reasons there are for it.
    pub fn add_to(self, missing_grants: &mut Vec<Self>) {
        let is_same = |it: &&mut Self| (&it.holder, &it.resource) == (&self.holder, &self.resource);
        let Some(same) = missing_grants.iter_mut().find(is_same) else {
            return missing_grants.push(self);
        };
        same.public |= self.public;
        for reader in self.readers {
            if same.readers.iter().all(|known| known.id != reader.id) {
                same.readers.push(reader);
            }
        }
    }
}

impl Console {
    /// On the backend that serves.
    pub(super) fn missing_grants(
        &self,
        capability: &Capability,
        version: &Arc<Version>,
    ) -> Vec<MissingGrant> {
        let public = self.is_exposed(&capability.id, &version.manifest);
        let mut missing_grants = Vec::new();
        let mut add_ungranted = |holder: &Capability, version: &Arc<Version>| {
            for resource in holder.ungranted(version, public) {
                let is_readable = matches!(resource, Resource::Secret(_));
                let readers = if is_readable { self.tree(version, None) } else { Vec::new() };
                let holder = holder.id.clone();
                missing_grants.push(MissingGrant {
                    holder,
                    version: version.clone(),
                    resource,
                    public,
                    readers,
                    unseals: false,
                });
            }
        };
        add_ungranted(capability, version);
        if public {
            for dependency in self.own_dependencies(&capability.id, &version.manifest) {
                if let Some(serving) = &dependency.serving {
                    add_ungranted(&dependency, serving);
                }
            }
        }
        // A run is its author's call, whoever else may call it.
        missing_grants.extend(capability.ungranted_schedule(version).map(|resource| {
            MissingGrant {
                holder: capability.id.clone(),
                version: version.clone(),
                resource,
                public: false,
                readers: Vec::new(),
                unseals: false,
            }
        }));
        for missing in self.missing_reader_grants(capability, version, self.backends.active()) {
            missing.add_to(&mut missing_grants);
        }
        missing_grants
    }

    /// Gives the grants that need no prompt: the owner's own code's, and those that the agent holds
    /// for all its capabilities.
    pub(super) fn grant_unprompted(&self, capability: &mut Capability, version: &Arc<Version>) {
        let agent = capability.id.agent();
        for missing in self.missing_grants(capability, version) {
            let is_allowed = if agent.is_owner() {
                !missing.unseals && self.new_secret(&missing.resource).is_none()
            } else {
                !missing.public && self.catalog.agent_holds(&agent, &missing.resource)
            };
            if missing.holder == capability.id && is_allowed {
                let grant = Grant::for_any_code(missing.public, self.clock.wall());
                capability.grants.insert(missing.resource, grant);
            }
        }
    }

    /// Adds each grant to its holder, which is taken from the catalog if `holders` lacks it.
    /// `is_trusted` says whose readable secrets any later code may see.
    pub(super) fn grant(
        &self,
        missing_grants: Vec<MissingGrant>,
        is_trusted: impl Fn(&CapabilityId) -> bool,
        holders: &mut Vec<Capability>,
    ) {
        let now = self.clock.wall();
        for missing in missing_grants {
            if holders.iter().all(|holder| holder.id != missing.holder) {
                holders.extend(self.catalog.get(&missing.holder, now).as_deref().cloned());
            }
            let Some(holder) = holders.iter_mut().find(|it| it.id == missing.holder) else {
                continue;
            };
            let grant = if missing.readers.is_empty()
                || is_trusted(&holder.id)
                || holder.id.agent().is_owner()
            {
                Grant::for_any_code(missing.public, now)
            } else {
                Grant::for_code(
                    &missing.readers,
                    holder.grants.get(&missing.resource),
                    missing.public,
                    now,
                )
            };
            holder.grants.insert(missing.resource, grant);
        }
    }

    pub(super) fn is_exposed(&self, id: &CapabilityId, manifest: &Manifest) -> bool {
        manifest.public || self.own_dependents(id).iter().any(|dependent| dependent.is_public())
    }

    pub(super) fn new_secret(&self, resource: &Resource) -> Option<String> {
        resource.secret().filter(|name| !self.vault.contains(name)).map(str::to_owned)
    }
}
