use std::fmt;

use serde::{Deserialize, Serialize};
use sigil_core::{AgentName, BreakerState, CapabilityId};
use utoipa::{IntoParams, ToSchema};

use super::{Layer, Rule};

/// How a rule stands.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RuleView {
    pub layer: Layer,
    /// The layer's position on a request's path, from 1. Layers that share one are alternatives.
    pub step: u8,
    pub rule: Rule,
    /// The worst of its targets'.
    pub state: BreakerState,
    /// The entry that put each target where it is, for those that are not closed.
    pub tripped: Vec<AuditEntry>,
    /// Trips and incidents since the app started.
    pub count: u64,
    /// What it measures just now, where that is one number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figure: Option<Figure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Figure {
    pub value: f64,
    pub limit: f64,
    /// As in `connections`.
    pub unit: String,
    /// Of a rule that watches several targets, the one that is nearest to the limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: u64,
    pub at: i64,
    pub layer: Layer,
    pub rule: Rule,
    /// A capability, an upstream, a pool, an address or a listener.
    pub target: String,
    /// What `target` names, if it is a capability, an upstream or a pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<AuditSubject>,
    /// The state that it entered. Absent for an incident, such as one answer that was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<BreakerState>,
    pub message: String,
    /// The owner did this, as by holding a breaker open or resetting it.
    #[serde(default)]
    #[schema(required)]
    pub by_owner: bool,
    /// Incidents of one kind within a minute share an entry.
    pub count: u64,
}

/// Displayed, it is an entry's `target`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum AuditSubject {
    Capability {
        name: String,
        /// Given if the entry is about the calls of one agent other than the author.
        #[serde(skip_serializing_if = "Option::is_none")]
        caller: Option<String>,
    },
    Upstream {
        name: String,
    },
    Pool {
        name: String,
    },
}

impl AuditSubject {
    pub fn capability(id: &CapabilityId) -> Self {
        Self::Capability { name: id.to_string(), caller: None }
    }

    /// A capability as one caller meets it.
    pub fn capability_for(id: &CapabilityId, caller: &AgentName) -> Self {
        let caller = (!id.belongs_to(caller)).then(|| caller.to_string());
        Self::Capability { name: id.to_string(), caller }
    }

    pub fn upstream(name: &str) -> Self {
        Self::Upstream { name: name.to_owned() }
    }

    pub fn pool(name: &str) -> Self {
        Self::Pool { name: name.to_owned() }
    }
}

impl fmt::Display for AuditSubject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Capability { name, caller: Some(caller) } => write!(f, "{name} for {caller}"),
            Self::Capability { name, .. } | Self::Upstream { name } => f.write_str(name),
            Self::Pool { name } => write!(f, "pool {name}"),
        }
    }
}

impl AuditEntry {
    pub fn is_about(&self, target: &str) -> bool {
        let rest = self.target.strip_prefix(target);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" for "))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    #[param(inline)]
    pub layer: Option<Layer>,
    #[param(inline)]
    pub rule: Option<Rule>,
    /// A capability's name also finds its entries about each caller, as in `NAME for AGENT`.
    pub target: Option<String>,
    /// An entry's id: only older ones are given.
    pub before: Option<u64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<usize>,
}
