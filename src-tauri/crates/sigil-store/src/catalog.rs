//! The registry's capabilities, in memory, so that a call reads nothing from disk.
//!
//! Changes come here after the registry has committed them. Usage goes the other way: it is counted
//! here and saved in the background.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use sigil_base::capability::{Capability, Resource, Usage};
use sigil_core::{AgentName, CapabilityId, Timestamp};

use crate::registry::AgentGrantChange;

#[derive(Default)]
pub struct Catalog {
    index: RwLock<Index>,
    unsaved: Mutex<Vec<CapabilityId>>,
    /// The tools of the owner's MCP servers, which are only searched for here.
    tools: Mutex<Vec<Arc<Capability>>>,
    /// What each of an agent's capabilities is granted when it asks, and since when.
    agent_grants: Mutex<BTreeMap<(AgentName, Resource), Timestamp>>,
}

/// The side tables spare a deploy from scanning.
#[derive(Default)]
struct Index {
    all: HashMap<CapabilityId, Arc<Capability>>,
    expiring: BTreeSet<CapabilityId>,
    pending: BTreeSet<CapabilityId>,
    scheduled: BTreeSet<CapabilityId>,
    /// By the hash of the key.
    hooks: HashMap<[u8; 32], CapabilityId>,
    /// Who names each capability in `requires`, in a version that serves or waits.
    dependents: HashMap<CapabilityId, BTreeSet<CapabilityId>>,
}

impl Catalog {
    /// An expired capability is gone, whether or not it has been swept.
    pub fn get(&self, id: &CapabilityId, now: Timestamp) -> Option<Arc<Capability>> {
        self.index.read().all.get(id).filter(|capability| !capability.has_expired(now)).cloned()
    }

    pub fn all(&self, now: Timestamp) -> Vec<Arc<Capability>> {
        let index = self.index.read();
        index.live(index.all.keys(), now)
    }

    pub fn all_with_tools(&self, now: Timestamp) -> Vec<Arc<Capability>> {
        let mut all = self.all(now);
        all.extend_from_slice(&self.tools.lock());
        all
    }

    /// `list` runs under a lock, so that an earlier list cannot land after a later one.
    pub fn set_tools(&self, list: impl FnOnce() -> Vec<Arc<Capability>>) {
        let mut tools = self.tools.lock();
        *tools = list();
    }

    pub fn count(&self, now: Timestamp) -> usize {
        let total = self.index.read().all.len();
        total.saturating_sub(self.expired(now).len())
    }

    pub fn ephemerals(&self, now: Timestamp) -> Vec<Arc<Capability>> {
        let index = self.index.read();
        index.live(index.expiring.iter(), now)
    }

    pub fn expired(&self, now: Timestamp) -> Vec<Arc<Capability>> {
        let index = self.index.read();
        let expiring = index.expiring.iter().filter_map(|id| index.all.get(id));
        expiring.filter(|capability| capability.has_expired(now)).cloned().collect()
    }

    pub fn pending(&self, now: Timestamp) -> Vec<Arc<Capability>> {
        let index = self.index.read();
        index.live(index.pending.iter(), now)
    }

    /// Those with a schedule in a version that serves or waits.
    pub fn scheduled(&self, now: Timestamp) -> Vec<Arc<Capability>> {
        let index = self.index.read();
        index.live(index.scheduled.iter(), now)
    }

    pub fn hooked(&self, now: Timestamp) -> Vec<Arc<Capability>> {
        let index = self.index.read();
        index.live(index.hooks.values(), now)
    }

    pub fn by_hook(&self, key_hash: &[u8; 32], now: Timestamp) -> Option<Arc<Capability>> {
        let index = self.index.read();
        index.live(index.hooks.get(key_hash).into_iter(), now).pop()
    }

    pub fn dependents(&self, id: &CapabilityId, now: Timestamp) -> Vec<Arc<Capability>> {
        let index = self.index.read();
        index.live(index.dependents.get(id).into_iter().flatten(), now)
    }

    pub fn put(&self, capability: Capability) -> Arc<Capability> {
        let capability = Arc::new(capability);
        let id = &capability.id;
        let mut index = self.index.write();
        index.remove(id);
        if capability.expires_at.is_some() {
            index.expiring.insert(id.clone());
        }
        if capability.pending.is_some() {
            index.pending.insert(id.clone());
        }
        if capability.versions().any(|version| version.manifest.schedule.is_some()) {
            index.scheduled.insert(id.clone());
        }
        index.hooks.extend(capability.hook.as_ref().map(|hook| (hook.key_hash, id.clone())));
        for required in required(&capability) {
            index.dependents.entry(required.clone()).or_default().insert(id.clone());
        }
        index.all.insert(id.clone(), capability.clone());
        capability
    }

    pub fn remove(&self, id: &CapabilityId) -> Option<Arc<Capability>> {
        self.index.write().remove(id)
    }

    pub fn agent_holds(&self, agent: &AgentName, resource: &Resource) -> bool {
        self.agent_grants.lock().contains_key(&(agent.clone(), resource.clone()))
    }

    pub fn agent_grants(&self) -> BTreeMap<(AgentName, Resource), Timestamp> {
        self.agent_grants.lock().clone()
    }

    pub fn change_agent_grants(&self, changes: Vec<AgentGrantChange>) {
        let mut grants = self.agent_grants.lock();
        for change in changes {
            match change {
                AgentGrantChange::Give(agent, resource, at) => grants.insert((agent, resource), at),
                AgentGrantChange::Revoke(agent, resource) => grants.remove(&(agent, resource)),
            };
        }
    }

    pub fn forget_agent(&self, name: &AgentName) {
        self.agent_grants.lock().retain(|(agent, _), _| agent != name);
    }

    /// Changes the usage, and notes that it has to be saved.
    pub fn record_use(&self, capability: &Capability, change: impl FnOnce(&mut Usage)) {
        let mut usage = capability.usage.lock();
        change(&mut usage);
        if !std::mem::replace(&mut usage.unsaved, true) {
            self.unsaved.lock().push(capability.id.clone());
        }
    }

    pub fn take_unsaved(&self) -> Vec<Arc<Capability>> {
        let ids = std::mem::take(&mut *self.unsaved.lock());
        let index = self.index.read();
        let capabilities = ids.iter().filter_map(|id| index.all.get(id).cloned());
        capabilities.inspect(|capability| capability.usage.lock().unsaved = false).collect()
    }
}

impl Index {
    fn live<'a>(
        &self,
        ids: impl Iterator<Item = &'a CapabilityId>,
        now: Timestamp,
    ) -> Vec<Arc<Capability>> {
        ids.filter_map(|id| self.all.get(id)).filter(|it| !it.has_expired(now)).cloned().collect()
    }

    fn remove(&mut self, id: &CapabilityId) -> Option<Arc<Capability>> {
        let capability = self.all.remove(id)?;
        self.expiring.remove(id);
        self.pending.remove(id);
        self.scheduled.remove(id);
        if let Some(hook) = &capability.hook {
            self.hooks.remove(&hook.key_hash);
        }
        for required in required(&capability) {
            if let Some(dependents) = self.dependents.get_mut(required) {
                dependents.remove(id);
                if dependents.is_empty() {
                    self.dependents.remove(required);
                }
            }
        }
        Some(capability)
    }
}

fn required(capability: &Capability) -> impl Iterator<Item = &CapabilityId> {
    capability
        .versions()
        .flat_map(|version| &version.manifest.requires)
        .map(|required| &required.id)
}
