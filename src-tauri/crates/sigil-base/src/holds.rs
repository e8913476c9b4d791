//! The breakers that the owner holds open.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use sigil_core::{AgentName, CapabilityId};

/// What the owner holds open, as the registry has it. It is kept by name, apart from the breakers, so
/// that it also covers other versions, agents added later, and the same name set up again.
#[derive(Clone, Default)]
pub struct Holds(Arc<Mutex<HashMap<HoldTarget, Hold>>>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum HoldTarget {
    Capability(CapabilityId),
    Upstream(String),
}

/// A hold, or the end of one.
pub struct HoldChange {
    pub target: HoldTarget,
    /// `None` for all of them.
    pub caller: Option<AgentName>,
    pub held: bool,
}

#[derive(Default)]
struct Hold {
    for_everyone: bool,
    /// The callers for whom the opposite is true.
    exceptions: HashSet<AgentName>,
}

impl Holds {
    pub fn new(stored: &[HoldChange]) -> Self {
        let holds = Self::default();
        stored.iter().for_each(|change| holds.apply(change));
        holds
    }

    /// Whether it is held for any caller.
    pub fn names(&self, target: &HoldTarget) -> bool {
        self.0.lock().contains_key(target)
    }

    pub fn covers_upstream(&self, name: &str) -> bool {
        self.names(&HoldTarget::Upstream(name.to_owned()))
    }

    pub fn capabilities(&self) -> Vec<CapabilityId> {
        let capability = |target: &HoldTarget| match target {
            HoldTarget::Capability(id) => Some(id.clone()),
            HoldTarget::Upstream(_) => None,
        };
        self.0.lock().keys().filter_map(capability).collect()
    }

    pub fn covers(&self, id: &CapabilityId, caller: &AgentName) -> bool {
        let holds = self.0.lock();
        let hold = holds.get(&HoldTarget::Capability(id.clone()));
        hold.is_some_and(|hold| hold.for_everyone != hold.exceptions.contains(caller))
    }

    /// The callers whose breakers show that a capability is held, even before any call.
    pub fn shown_for(&self, id: &CapabilityId) -> Vec<AgentName> {
        match self.0.lock().get(&HoldTarget::Capability(id.clone())) {
            None => Vec::new(),
            Some(Hold { for_everyone: false, exceptions }) => exceptions.iter().cloned().collect(),
            Some(Hold { exceptions, .. }) => {
                let author = id.server_name().is_none().then(|| id.agent());
                author
                    .into_iter()
                    .chain([AgentName::owner()])
                    .find(|it| !exceptions.contains(it))
                    .into_iter()
                    .collect()
            }
        }
    }

    pub fn apply(&self, HoldChange { target, caller, held }: &HoldChange) {
        let mut holds = self.0.lock();
        let mut hold = holds.remove(target).unwrap_or_default();
        match caller {
            None => hold = Hold { for_everyone: *held, exceptions: HashSet::new() },
            Some(caller) if *held == hold.for_everyone => _ = hold.exceptions.remove(caller),
            Some(caller) => _ = hold.exceptions.insert(caller.clone()),
        }
        if hold.for_everyone || !hold.exceptions.is_empty() {
            holds.insert(target.clone(), hold);
        }
    }
}
