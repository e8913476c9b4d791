//! Which code can see a readable secret, and so has to be approved for it.
//!
//! That is more than the code that binds it. A capability can hand the value to its dependencies.
//! On Cloudflare a capability and its dependencies also share one isolate, where each can watch the
//! others, and no secret stays sealed.

use std::sync::Arc;

use sigil_api::wire::BackendKind;
use sigil_base::capability::{Capability, Resource, Version};

use super::Console;
use super::missing_grants::MissingGrant;

impl Console {
    /// The readable grants that `version` needs, of its own and of those whose secrets it could see.
    pub(super) fn missing_reader_grants(
        &self,
        capability: &Capability,
        version: &Arc<Version>,
        backend: BackendKind,
    ) -> Vec<MissingGrant> {
        let dependents = self.own_dependents(&capability.id);
        let callers = dependents.iter().filter(|it| it.is_callable()).flat_map(|it| &it.serving);
        let mut missing_grants = Vec::new();
        for root in [version].into_iter().chain(callers) {
            let tree = self.tree(root, Some(version));
            for missing in self.missing_grants_in_tree(&tree, Some(capability), backend) {
                missing.add_to(&mut missing_grants);
            }
        }
        missing_grants
    }

    /// The grants that a capability and its dependencies lack, to run together on `backend`: those of
    /// readable secrets and, on Cloudflare, of databases.
    /// `changed` stands in for the catalog's copy of that capability.
    pub(super) fn missing_grants_in_tree(
        &self,
        tree: &[Arc<Version>],
        changed: Option<&Capability>,
        backend: BackendKind,
    ) -> Vec<MissingGrant> {
        let holders = if backend == BackendKind::Local { &tree[..tree.len().min(1)] } else { tree };
        let mut missing_grants = Vec::new();
        for holder in holders {
            let stored = self.catalog.get(&holder.id, self.clock.wall());
            let capability = changed.filter(|it| it.id == holder.id).or(stored.as_deref());
            for resource in
                holder.manifest.remote_resources().filter(|_| backend != BackendKind::Local)
            {
                let public = self.is_exposed(&holder.id, &holder.manifest);
                if !capability.is_some_and(|it| it.holds(&resource, public)) {
                    let (version, holder) = (holder.clone(), holder.id.clone());
                    missing_grants.push(MissingGrant {
                        holder,
                        version,
                        resource,
                        public,
                        readers: Vec::new(),
                        unseals: false,
                    });
                }
            }
            for name in holder.manifest.secrets_disclosed_on(backend) {
                if capability.is_some_and(|it| tree.iter().all(|code| it.may_disclose(name, code)))
                {
                    continue;
                }
                let is_sealed = holder.manifest.readable_secrets().all(|it| it != name);
                missing_grants.push(MissingGrant {
                    holder: holder.id.clone(),
                    version: holder.clone(),
                    resource: Resource::Secret(name.to_owned()),
                    public: self.is_exposed(&holder.id, &holder.manifest),
                    readers: tree.to_vec(),
                    unseals: is_sealed,
                });
            }
        }
        missing_grants
    }

    /// `root`, and then what it can call of its own agent's, with `candidate` in place of the version
    /// of that capability which serves.
    pub(super) fn tree(
        &self,
        root: &Arc<Version>,
        candidate: Option<&Arc<Version>>,
    ) -> Vec<Arc<Version>> {
        let now = self.clock.wall();
        let mut tree = vec![root.clone()];
        let mut next = 0;
        while let Some(parent) = tree.get(next).cloned() {
            next += 1;
            for id in parent.manifest.requires.iter().map(|required| &required.id) {
                if !id.shares_agent_with(&root.id) || tree.iter().any(|it| it.id == *id) {
                    continue;
                }
                let serving = || self.catalog.get(id, now).filter(|it| it.is_callable());
                tree.extend(match candidate.filter(|it| it.id == *id) {
                    Some(candidate) => Some(candidate.clone()),
                    None => serving().and_then(|it| it.serving.clone()),
                });
            }
        }
        tree
    }
}
