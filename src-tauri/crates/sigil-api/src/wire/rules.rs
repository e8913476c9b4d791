use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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
    SpendingCap,
    Overflow,
    Silence,
    Demotion,
    GpuMemory,
    Batching,
    Cache,
    Fallback,
    ContentGuard,
}

impl Rule {
    pub const ALL: [Self; 24] = [
        Self::HandshakeFailures,
        Self::ConnectionLimit,
        Self::IdleConnections,
        Self::Flood,
        Self::HealthProbes,
        Self::Draining,
        Self::ClientCertificates,
        Self::FramingErrors,
        Self::PayloadHeaders,
        Self::PayloadSchema,
        Self::Deadline,
        Self::CapabilityBreaker,
        Self::UpstreamBreaker,
        Self::RateLimit,
        Self::TokenBudget,
        Self::SpendingCap,
        Self::Overflow,
        Self::Silence,
        Self::Demotion,
        Self::GpuMemory,
        Self::Batching,
        Self::Cache,
        Self::Fallback,
        Self::ContentGuard,
    ];

    pub fn layer(self) -> Layer {
        use Rule::*;
        match self {
            HandshakeFailures | ConnectionLimit | IdleConnections | Flood | HealthProbes
            | Draining | ClientCertificates => Layer::Connection,
            FramingErrors | PayloadHeaders | PayloadSchema | Deadline => Layer::Protocol,
            CapabilityBreaker => Layer::Capability,
            UpstreamBreaker | RateLimit | TokenBudget | SpendingCap | Overflow | Silence
            | Demotion | GpuMemory | Batching => Layer::Inference,
            Cache => Layer::Cache,
            Fallback => Layer::Degradation,
            ContentGuard => Layer::Guard,
        }
    }

    /// These have an alert with a code of its own, or are the owner's own doing, or are a day's work.
    pub fn has_own_alert(self) -> bool {
        use Rule::*;
        matches!(
            self,
            HealthProbes | Silence | GpuMemory | Draining | TokenBudget | SpendingCap | RateLimit
        )
    }
}
