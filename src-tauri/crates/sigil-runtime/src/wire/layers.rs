use serde::{Deserialize, Serialize};
use sigil_core::BreakerState;
use utoipa::{IntoParams, ToSchema};

use super::Layer;

/// One thing that a layer watches for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    HandshakeFailures,
    ConnectionLimit,
    IdleConnections,
    Flood,
    HealthProbes,
    Draining,
    ClientCertificates,
    FramingErrors,
    PayloadHeaders,
    PayloadSchema,
    Deadline,
    CapabilityBreaker,
    UpstreamBreaker,
    RateLimit,
    TokenBudget,
    Overflow,
    Silence,
    Demotion,
    GpuMemory,
    Batching,
    Cache,
    Fallback,
    ContentGuard,
}

/// How a rule stands.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RuleView {
    pub layer: Layer,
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
    /// The state that it entered. Absent for an incident, such as one answer that was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<BreakerState>,
    pub message: String,
    /// Incidents of one kind within a minute share an entry.
    pub count: u64,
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
