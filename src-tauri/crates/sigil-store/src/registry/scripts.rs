//! What is recorded of each script that this installation has on Cloudflare.

use sha2::{Digest, Sha256};
use sigil_core::{CapabilityId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Pool,
    /// In the dispatch namespace, and so outside the quota.
    Member,
    Published,
    Dispatcher,
    Gateway,
}

impl Role {
    pub const ALL: [Self; 5] =
        [Self::Pool, Self::Member, Self::Published, Self::Dispatcher, Self::Gateway];

    /// As the registry stores it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pool => "pool",
            Self::Member => "member",
            Self::Published => "published",
            Self::Dispatcher => "dispatcher",
            Self::Gateway => "gateway",
        }
    }

    pub fn of(self, capability: &CapabilityId) -> ScriptKey {
        ScriptKey { role: self, capability: Some(capability.clone()) }
    }

    pub fn alone(self) -> ScriptKey {
        ScriptKey { role: self, capability: None }
    }
}

/// What a script is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptKey {
    pub role: Role,
    pub capability: Option<CapabilityId>,
}

impl ScriptKey {
    pub fn subject(&self) -> &str {
        self.capability.as_ref().map_or("", CapabilityId::as_str)
    }

    /// The names that it may have, the shortest first.
    pub fn names(&self, tag: &str) -> impl Iterator<Item = String> + use<> {
        let (prefix, seed) = match self.role {
            Role::Pool => ("s".into(), self.subject()),
            Role::Member => ("m".into(), self.subject()),
            Role::Published => ("p".into(), self.subject()),
            role => (format!("sigil-{}", role.name()), tag),
        };
        let digits = hex::encode(Sha256::digest(seed));
        (6..=36).step_by(2).map(move |length| format!("{prefix}-{}", &digits[..length]))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub name: String,
    /// It is on the account, or may be.
    pub held: bool,
    /// What is there, if that is known.
    pub build: Option<String>,
    /// An upload that got no answer may land until then, even after the script has been deleted.
    pub unsure_until: Timestamp,
    /// The Cron Trigger that it has, or may have.
    pub trigger: Option<String>,
}
