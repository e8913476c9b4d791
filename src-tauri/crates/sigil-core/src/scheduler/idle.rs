use std::collections::{BTreeMap, BTreeSet};

use super::{CapabilityType, Profile, VictimClass};
use crate::{CapabilityId, Timestamp};

/// The residents that may be evicted, in order of use within each class.
///
/// A busy resident is simply absent, so victim choice never steps over one.
#[derive(Debug, Default)]
pub(super) struct Idle {
    /// By class, then by the turn of last use, which no two residents share.
    classes: [BTreeMap<u64, CapabilityId>; 4],
    /// The ephemerals not yet seen to expire.
    expiries: BTreeSet<(Timestamp, u64)>,
}

impl Idle {
    pub fn insert(&mut self, id: CapabilityId, profile: Profile, last_use: u64) {
        self.classes[unexpired_class(profile)].insert(last_use, id);
        if let Some(end) = profile.expires_at {
            self.expiries.insert((end, last_use));
        }
    }

    pub fn remove(&mut self, profile: Profile, last_use: u64) {
        self.classes[unexpired_class(profile)].remove(&last_use);
        if let Some(end) = profile.expires_at {
            self.expiries.remove(&(end, last_use));
            self.classes[VictimClass::EphemeralExpired as usize].remove(&last_use);
        }
    }

    /// The next victim first.
    pub fn in_order(
        &mut self,
        order: [VictimClass; 4],
        now: Timestamp,
    ) -> impl Iterator<Item = &CapabilityId> {
        while let Some(&(end, last_use)) = self.expiries.first()
            && end <= now
        {
            self.expiries.pop_first();
            if let Some(id) = self.classes[VictimClass::Ephemeral as usize].remove(&last_use) {
                self.classes[VictimClass::EphemeralExpired as usize].insert(last_use, id);
            }
        }
        let classes = &self.classes;
        order.into_iter().flat_map(|class| classes[class as usize].values())
    }
}

fn unexpired_class(profile: Profile) -> usize {
    let class = match profile.kind {
        CapabilityType::Ephemeral => VictimClass::Ephemeral,
        CapabilityType::Normal => VictimClass::Normal,
        CapabilityType::Persistent => VictimClass::Persistent,
    };
    class as usize
}
