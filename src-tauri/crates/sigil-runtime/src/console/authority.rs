//! Which grants a version lacks, and how that is put to the owner.
//!
//! A grant that other agents' calls will use is a larger one than a grant for the author alone. That
//! holds as much for a private capability behind a public one as for a public one itself.

use sha2::{Digest, Sha256};
use sigil_core::CapabilityId;

use super::Console;
use crate::capability::{Capability, Grant, Manifest, Resource};
use crate::wire::{GrantRequest, Need};

/// A grant that is missing.
pub(super) struct Want {
    pub holder: CapabilityId,
    pub resource: Resource,
    pub public: bool,
}

impl Console {
    pub(super) fn wants(&self, capability: &Capability, manifest: &Manifest) -> Vec<Want> {
        let public = self.is_exposed(&capability.id, manifest);
        let wants_of = |holder: &Capability, manifest: &Manifest| {
            let want = |resource| Want { holder: holder.id.clone(), resource, public };
            holder.ungranted(manifest, public).into_iter().map(want).collect::<Vec<_>>()
        };
        let mut wants = wants_of(capability, manifest);
        if public {
            for dependency in self.own_dependencies(&capability.id, manifest) {
                wants.extend(
                    dependency
                        .serving
                        .iter()
                        .flat_map(|version| wants_of(&dependency, &version.manifest)),
                );
            }
        }
        wants
    }

    /// The owner's own code needs no prompt to the owner, except for a secret that has no value yet.
    pub(super) fn grant_to_owners_own(&self, capability: &mut Capability, manifest: &Manifest) {
        if !capability.id.agent().is_owner() {
            return;
        }
        for want in self.wants(capability, manifest) {
            if want.holder == capability.id && self.new_secret(&want.resource).is_none() {
                capability.grants.insert(
                    want.resource,
                    Grant { public: want.public, granted_at: self.clock.wall() },
                );
            }
        }
    }

    pub(super) fn grant_request(&self, capability: &Capability) -> Option<GrantRequest> {
        let pending = capability.pending.as_ref()?;
        let version = &pending.version;
        let needs: Vec<_> =
            self.wants(capability, &version.manifest).iter().map(|want| self.need(want)).collect();
        let asked = needs
            .iter()
            .map(|need| format!("{} {} {}\n", need.capability, need.grant, need.public));
        let fingerprint =
            asked.fold(Sha256::new_with_prefix(&version.digest), Digest::chain_update).finalize();
        Some(GrantRequest {
            capability: capability.id.to_string(),
            version: version.number,
            description: version.manifest.description.clone(),
            requested_at: version.created_at.0,
            refused: pending.refused,
            fingerprint: hex::encode(&fingerprint[..12]),
            needs,
        })
    }

    /// For the agent.
    pub(super) fn why_waiting(&self, capability: &Capability) -> String {
        let id = &capability.id;
        let request = self.grant_request(capability);
        let grants: Vec<_> =
            request.iter().flat_map(|it| &it.needs).map(|need| need.grant.as_str()).collect();
        let grants = if grants.is_empty() { "it".to_owned() } else { grants.join(", ") };
        if request.as_ref().is_some_and(|request| request.refused) {
            return format!(
                "The owner has refused {grants} for {id}. Deploy a version that does without."
            );
        }
        let needs_value = request.iter().flat_map(|it| &it.needs).any(|it| it.new_secret.is_some());
        let caution =
            if needs_value { " They type a secret's value there, never in a chat." } else { "" };
        format!(
            "{id} waits for the owner to approve {grants}. Ask them to do so in the window or with \
             `sigil grant approve {id}`.{caution}"
        )
    }

    fn is_exposed(&self, id: &CapabilityId, manifest: &Manifest) -> bool {
        manifest.public || self.own_dependents(id).iter().any(|dependent| dependent.is_public())
    }

    fn new_secret(&self, resource: &Resource) -> Option<String> {
        match resource {
            Resource::Secret(name) if !self.vault.contains(name) => Some(name.clone()),
            _ => None,
        }
    }

    fn need(&self, want: &Want) -> Need {
        let (holder, agent) = (&want.holder, want.holder.agent());
        let meaning = match &want.resource {
            Resource::D1(name) => format!(
                "{holder} may read, change and delete all that is in the D1 database {name}."
            ),
            Resource::R2(name) => {
                format!("{holder} may read, change and delete all that is in the R2 bucket {name}.")
            }
            Resource::Secret(name) => format!(
                "{holder} may read the secret {name}. That discloses its value to {agent}, whose code can \
                 return it or send it anywhere."
            ),
            Resource::Model(pool) => format!(
                "{holder} may call the models of the pool {pool}. Its tokens count as {agent}'s, and a \
                 hosted upstream charges you for them."
            ),
            Resource::Host(host) => {
                format!("{holder} may send any request to {host}, and read the answers.")
            }
        };
        let reach = if want.public {
            " It is open to other agents, so their calls will use this too."
        } else {
            ""
        };
        Need {
            capability: holder.to_string(),
            grant: want.resource.to_string(),
            public: want.public,
            new_secret: self.new_secret(&want.resource),
            prompt: meaning + reach,
        }
    }
}
