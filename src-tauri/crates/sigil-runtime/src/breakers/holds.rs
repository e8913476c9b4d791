use std::collections::{HashMap, HashSet};

use sigil_core::{AgentName, CapabilityId};

/// What the owner holds open. It is kept by name, apart from the breakers, so that it also covers
/// other versions, agents added later, and the same name deployed again.
#[derive(Default)]
pub(super) struct Holds(HashMap<CapabilityId, Hold>);

#[derive(Default)]
struct Hold {
    for_everyone: bool,
    /// The callers for whom the opposite is true.
    exceptions: HashSet<AgentName>,
}

impl Holds {
    pub fn covers(&self, id: &CapabilityId, caller: &AgentName) -> bool {
        self.0.get(id).is_some_and(|hold| hold.for_everyone != hold.exceptions.contains(caller))
    }

    /// With no `caller`, for all of them.
    pub fn set(&mut self, id: &CapabilityId, caller: Option<&AgentName>, held: bool) {
        let mut hold = self.0.remove(id).unwrap_or_default();
        match caller {
            None => hold = Hold { for_everyone: held, exceptions: HashSet::new() },
            Some(caller) if held == hold.for_everyone => _ = hold.exceptions.remove(caller),
            Some(caller) => _ = hold.exceptions.insert(caller.clone()),
        }
        if hold.for_everyone || !hold.exceptions.is_empty() {
            self.0.insert(id.clone(), hold);
        }
    }
}
