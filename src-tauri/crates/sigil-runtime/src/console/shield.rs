//! What a capability's cache and fallback need to know of the others.

use std::collections::BTreeSet;
use std::sync::Arc;

use sigil_core::CapabilityId;

use super::Console;
use crate::cache::KeyMaker;
use crate::capability::{Capability, Manifest, Version};
use crate::error::{ApiResult, ErrorCode};
use crate::fallback::Fallback;

impl Console {
    /// Adds all that its answers are made with: its code, its dependencies' at any depth, and what
    /// each has been given. When one of them changes, the old answers are no longer found.
    pub fn fingerprint(&self, version: &Arc<Version>, key: &mut KeyMaker) {
        let (now, mut seen) = (self.clock.wall(), BTreeSet::new());
        let mut rest = vec![(version.id.clone(), Some(version.clone()))];
        while let Some((id, version)) = rest.pop() {
            let capability = self.catalog.get(&id, now);
            let version = version.or_else(|| capability.as_ref()?.serving.clone());
            key.add(id.as_str());
            let (Some(capability), Some(version)) = (capability, version) else { continue };
            key.add(&version.digest)
                .add(version.created_at.0.to_le_bytes())
                .add(version.number.to_le_bytes());
            key.add(self.vault.revision(version.manifest.secrets()).to_le_bytes());
            capability.grants.keys().for_each(|grant| _ = key.add(grant.to_string()));
            let unseen = version
                .manifest
                .requires
                .iter()
                .filter(|required| seen.insert(required.id.clone()));
            rest.extend(unseen.map(|required| (required.id.clone(), None)));
        }
    }

    /// A private one and a missing one give the same answer.
    pub fn fallback_of(
        &self,
        author: &CapabilityId,
        id: &CapabilityId,
    ) -> ApiResult<(Arc<Capability>, Arc<Version>)> {
        self.reachable(author, id).ok_or_else(|| {
            let sentence = format!(
                "The fallback {id} is missing. It has to be deployed, not waiting for a grant, and public if it is another agent's."
            );
            ErrorCode::MissingDependency.says(sentence).about("fallback")
        })
    }

    /// Refuses a fallback that is missing, that leads back, or that other agents' calls could not use.
    pub(super) fn check_fallback(&self, id: &CapabilityId, manifest: &Manifest) -> ApiResult<()> {
        let next = |id: &CapabilityId, manifest: &Manifest| match Fallback::read(
            manifest.fallback.as_ref()?,
            &id.agent(),
        ) {
            Ok(Fallback::Capability(next)) => Some(next),
            _ => None,
        };
        let (mut chain, mut link) = (vec![id.clone()], next(id, manifest));
        while let Some(to) = link {
            if to == *id {
                let own: Vec<_> = chain
                    .iter()
                    .chain([id])
                    .map(|link| if link.shares_agent_with(id) { link.as_str() } else { "…" })
                    .collect();
                let sentence = format!(
                    "`fallback` goes round in a circle: {}. Take one of them out.",
                    own.join(" → ")
                );
                return Err(ErrorCode::DependencyCycle.says(sentence).about("fallback"));
            }
            let (capability, version) = match self.fallback_of(&chain[chain.len() - 1], &to) {
                Ok(found) if !chain.contains(&to) => found,
                Err(missing) if chain.len() == 1 => return Err(missing),
                _ => break,
            };
            if chain.len() == 1
                && manifest.public
                && !capability.ungranted(&version, true).is_empty()
            {
                let sentence = format!(
                    "The fallback {to} has grants for your own calls only. Make it public too, so that the owner is asked."
                );
                return Err(ErrorCode::GrantMissing.says(sentence).about("fallback"));
            }
            link = next(&to, &version.manifest);
            chain.push(to);
        }
        Ok(())
    }
}
