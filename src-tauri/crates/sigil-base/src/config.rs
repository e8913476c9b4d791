//! The settings, as an immutable snapshot. `config/defaults.yaml` explains each one.

/// Declares a section of the file, with each key's default beside it.
macro_rules! section {
    ($name:ident { $($key:ident: $type:ty = $default:expr),* $(,)? }) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $(pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }

        impl $crate::config::shape::Shaped for $name {
            fn shape() -> $crate::config::shape::Shape {
                use $crate::config::shape::*;
                Shape::Section(vec![$(SettingKey {
                    name: stringify!($key),
                    shape: Of::<$type>::shape(),
                    read: normalize::<$type>,
                },)*])
            }
        }
    };
}

mod base_url;
mod cloudflare;
mod comments;
mod connection;
mod discovery;
mod edit;
mod file;
mod form;
mod inference;
mod mcp;
mod outline;
mod parse;

mod layers;
mod protocol;
mod routing;
mod secret_ref;
mod shape;
mod spending;
mod template;
#[cfg(test)]
mod tests;
mod toxicity;
mod upstream;
mod watch;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use serde::{Deserialize, Serialize};
use sigil_api::dollars::Dollars;
use sigil_api::json::JsonLimits;
use sigil_api::values::{Count, Span, Tokens};
use sigil_api::wire::{BackendKind, Layer};
use sigil_core::{BreakerPolicy, ThrashPolicy, VictimClass};

pub use base_url::BaseUrl;
pub use cloudflare::*;
pub use connection::{ConnectionConfig, MachineName, SharingConfig};
use discovery::SearchConfig;
pub use edit::{Change, apply, edit};
pub use file::ConfigFile;
pub use form::{schema, values_in};
pub use inference::*;
pub use layers::{CacheConfig, GuardConfig};
pub use mcp::{McpConfig, OAuthConfig, ServerConfig, oauth_secret, secret_prefix};
pub use parse::parse;
pub use protocol::SchemasConfig;
use protocol::{ResumeConfig, SocketConfig};
pub use routing::{PoolConfig, RouteConfig, check_name, is_ours};
pub use secret_ref::SecretRef;
pub use spending::Prices;
pub use template::Template;
pub use toxicity::{ModelName, ToxicityConfig};
pub use upstream::UpstreamConfig;
pub use watch::ConfigWatcher;

/// The snapshot in force. Reading it takes no lock.
pub type Settings = Arc<ArcSwap<Config>>;

/// What the editor shows while there is no file.
const TEMPLATE: &str = include_str!("config/defaults.yaml");

section!(Config {
    backend: BackendKind = BackendKind::Local,
    listen: ListenAddress = ListenAddress((Ipv4Addr::LOCALHOST, 7445).into()),
    allowed_hosts: Vec<MachineName> = vec![MachineName("host.docker.internal".into())],
    drain_timeout: Span<0> = Span::seconds(30),
    connection: ConnectionConfig = Default::default(),
    sharing: SharingConfig = Default::default(),
    local: LocalConfig = Default::default(),
    packages: PackagesConfig = Default::default(),
    worker_pool: WorkerPoolConfig = Default::default(),
    dynamic: DynamicConfig = Default::default(),
    cloudflare: CloudflareConfig = Default::default(),
    eviction: EvictionConfig = Default::default(),
    scheduler: SchedulerConfig = Default::default(),
    prewarm: PrewarmConfig = Default::default(),
    agents: AgentsConfig = Default::default(),
    ephemeral: EphemeralConfig = Default::default(),
    schedules: SchedulesConfig = Default::default(),
    inbox: InboxConfig = Default::default(),
    search: SearchConfig = Default::default(),
    mcp: McpConfig = Default::default(),
    breaker: BreakerConfig = Default::default(),
    limits: LimitsConfig = Default::default(),
    socket: SocketConfig = Default::default(),
    resume: ResumeConfig = Default::default(),
    schemas: SchemasConfig = Default::default(),
    history: HistoryConfig = Default::default(),
    traffic: TrafficConfig = Default::default(),
    cache: CacheConfig = Default::default(),
    alerts: AlertsConfig = Default::default(),
    upstreams: BTreeMap<String, UpstreamConfig> = Default::default(),
    pools: BTreeMap<String, PoolConfig> = Default::default(),
    routes: Vec<RouteConfig> = Default::default(),
    proxy: ProxyConfig = Default::default(),
    health: HealthConfig = Default::default(),
    timeouts: TimeoutsConfig = Default::default(),
    inference: InferenceConfig = Default::default(),
    demotion: DemotionConfig = Default::default(),
    isolation: IsolationConfig = Default::default(),
    batching: BatchingConfig = Default::default(),
    toxicity: ToxicityConfig = Default::default(),
});

section!(LocalConfig {
    slots: Count = Count(440),
    total_memory_mb: Count = Count(1024),
    memory_wait: Span<0> = Span::seconds(5),
    memory_mb: Count = Count(128),
    max_memory_mb: Count = Count(512),
    cpu_time: Span = Span::seconds(2),
    max_cpu_time: Span = Span::seconds(60),
    slow_call: Span = Span::millis(300),
    timeout: Span = Span::seconds(30),
    max_timeout: Span = Span::seconds(600),
});

impl LocalConfig {
    /// No capability has to ask for less than it would get unasked.
    pub fn most_cpu_time(&self) -> Duration {
        self.max_cpu_time.0.max(self.cpu_time.0)
    }

    pub fn most_memory_mb(&self) -> u64 {
        self.max_memory_mb.0.max(self.memory_mb.0)
    }
}

section!(PackagesConfig {
    enabled: bool = true,
    registry: Option<BaseUrl> = None,
    timeout: Span = Span::seconds(120),
    max_count: Count<1, 10_000> = Count(500),
    unpacked_mb: Count = Count(500),
    bundle_mb: Count<1, 20> = Count(16),
    cache_mb: Count<0> = Count(300),
});

section!(EvictionConfig { priority: VictimOrder = VictimOrder(VictimClass::DEFAULT_ORDER) });

section!(SchedulerConfig {
    queue_limit: Count<0> = Count(1024),
    queue_timeout: Span = Span::seconds(30),
    yield_after: Span<0> = Span::seconds(1),
    save_every: Span<100> = Span::seconds(5),
    thrash_returns: Count<1, 1000> = Count(20),
    thrash_window: Span = Span::seconds(60),
});

section!(PrewarmConfig {
    count: Count<0> = Count(20),
    every: Span<1000> = Span::seconds(3600),
    half_life: Span = Span::seconds(86_400),
});

section!(AgentsConfig {
    max_agents: Count<0> = Count(8),
    deploy_cooldown: Span<0> = Span::seconds(5),
    kv_quota_mb: Count = Count(100),
    d1_quota_mb: Count = Count(500),
    kv_lock_time: Span = Span::seconds(3),
    kv_gate_time: Span = Span::millis(250),
    daily_tokens: Tokens = Count(0),
    daily_tokens_for: BTreeMap<String, Tokens> = Default::default(),
    daily_usd: Dollars = Dollars(0),
    daily_usd_for: BTreeMap<String, Dollars> = Default::default(),
    monthly_usd: Dollars = Dollars(0),
    monthly_usd_for: BTreeMap<String, Dollars> = Default::default(),
    upstreams_for: BTreeMap<String, Vec<String>> = Default::default(),
});

section!(EphemeralConfig {
    max_per_agent: Count<0> = Count(20),
    default_ttl: Span<1000> = Span::seconds(3600),
    max_ttl: Span<1000> = Span::seconds(86_400),
});

section!(SchedulesConfig {
    min_interval: Span<1000> = Span::seconds(60),
    max_running: Count<1, 1000> = Count(16),
    wake_delay: Span<0> = Span::seconds(10),
    alert_after: Count = Count(3),
});

section!(InboxConfig { per_minute: Count<1, 1000> = Count(10), items: Count<10, 10_000> = Count(1000) });

section!(BreakerConfig {
    consecutive_failures: Count = Count(5),
    failure_percent: Count<1, 100> = Count(50),
    min_calls: Count = Count(10),
    window: Span = Span::seconds(60),
    open_for: Span = Span::seconds(10),
    max_open_for: Span = Span::seconds(300),
});

section!(LimitsConfig {
    code_mb: Count<1, 32> = Count(10),
    body_mb: Count = Count(100),
    all_bodies_mb: Count = Count(512),
    json_depth: Count<8, 256> = Count(128),
    json_values: Count<1000> = Count(1_000_000),
    dependency_depth: Count<1, 64> = Count(16),
    batch_calls: Count<1, 1000> = Count(100),
    stall: Span = Span::seconds(60),
});

section!(AlertsConfig {
    layers: Vec<Layer> = vec![Layer::Connection, Layer::Inference, Layer::Cache, Layer::Degradation, Layer::Guard],
    desktop: bool = true,
    webhook: Option<Webhook> = None,
    quiet_for: Span<0> = Span::seconds(900),
});

/// A chat service's URL is a credential, so it can be kept as one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", untagged)]
pub enum Webhook {
    Url(BaseUrl),
    Kept(SecretRef),
}

impl TryFrom<String> for Webhook {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        SecretRef::try_from(serde_json::Value::from(text.as_str()))
            .map(Self::Kept)
            .or_else(|_| text.try_into().map(Self::Url))
    }
}

section!(HistoryConfig {
    versions: Count = Count(20),
    audit_entries: Count<100, 100_000> = Count(5000),
    trash: Span<0> = Span::seconds(7 * 86_400),
    keep: Span<60_000> = Span::seconds(7 * 86_400),
    size_mb: Count<1, 256> = Count(32),
    runs: Count<1, 1000> = Count(50),
});

impl HistoryConfig {
    /// Logs, failed calls and runs each have a share of the room, so that none pushes out another.
    pub fn log_bytes(&self) -> u64 {
        self.size_mb.megabytes() / 2
    }

    pub fn call_bytes(&self) -> u64 {
        self.size_mb.megabytes() / 4
    }

    pub fn run_bytes(&self) -> u64 {
        self.size_mb.megabytes() / 4
    }
}

section!(TrafficConfig {
    calls: Count<10, 5000> = Count(1000),
    record_bodies: bool = false,
    body_kb: Count<1, 16> = Count(4),
});

impl Config {
    /// The advice to an owner who is short of slots, and needs `more`.
    pub fn more_slots(&self, more: usize) -> String {
        let (key, slots) = match self.backend {
            BackendKind::WorkerPool => {
                return format!(
                    "lower worker_pool.user_reserved by {more}, or switch to `dynamic`"
                );
            }
            BackendKind::Dynamic => ("dynamic", self.dynamic.slots.get()),
            BackendKind::Local | BackendKind::Platform => ("local", self.local.slots.get()),
        };
        format!("raise {key}.slots from {slots} to {}", slots + more)
    }

    pub fn json_limits(&self) -> JsonLimits {
        JsonLimits { depth: self.limits.json_depth.get(), values: self.limits.json_values.get() }
    }

    /// What the app itself uses this secret for. Such a one is never granted to a capability.
    pub fn use_of_secret(&self, name: &str) -> Option<String> {
        self.uses_of_secret(name).next()
    }

    pub fn uses_of_secret<'a>(&'a self, name: &'a str) -> impl Iterator<Item = String> + 'a {
        let CloudflareConfig { account_id, token, .. } = &self.cloudflare;
        let is_token = account_id.get().is_some() && token.stored_name() == Some(name);
        let is_webhook = self.kept_webhook().and_then(SecretRef::stored_name) == Some(name);
        let token = is_token.then(|| "the Cloudflare token".to_owned());
        let webhook = is_webhook.then(|| "the URL of the alerts' webhook".to_owned());
        let upstreams = self.upstreams.iter().filter(move |(_, it)| it.uses_secret(name));
        let keys = upstreams.map(|(upstream, _)| format!("the key of the upstream {upstream}"));
        let servers = self.mcp.servers.iter();
        let servers = servers
            .filter(move |(server, it)| it.uses_secret(name) || oauth_secret(server) == name);
        let of_servers = servers.map(|(server, _)| format!("a key of the MCP server {server}"));
        token.into_iter().chain(webhook).chain(keys).chain(of_servers)
    }

    /// Where the URL of the alerts' webhook is, unless it is in the file.
    pub fn kept_webhook(&self) -> Option<&SecretRef> {
        match self.alerts.webhook.as_ref()? {
            Webhook::Kept(kept) => Some(kept),
            Webhook::Url(_) => None,
        }
    }

    pub fn thrash_policy(&self) -> ThrashPolicy {
        ThrashPolicy {
            returns: self.scheduler.thrash_returns.get(),
            window: self.scheduler.thrash_window.0,
        }
    }

    /// A probe is an ordinary call, so it is overdue only once that would have timed out.
    pub fn breaker_policy(&self, call_timeout: Duration) -> BreakerPolicy {
        let breaker = &self.breaker;
        BreakerPolicy {
            consecutive_failures: breaker.consecutive_failures.0 as u32,
            failure_rate: breaker.failure_percent.share(),
            min_calls: breaker.min_calls.0 as u32,
            window: breaker.window.0,
            open_for: breaker.open_for.0,
            max_open_for: breaker.max_open_for.0,
            probe_deadline: self.scheduler.queue_timeout.0 + call_timeout,
        }
    }
}

/// A loopback address and a port. Port 0 picks a free one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct ListenAddress(pub SocketAddr);

impl ListenAddress {
    /// As in `http://127.0.0.1:7445`. `None` if the port is picked at each start.
    pub fn fixed_url(self) -> Option<String> {
        (self.0.port() != 0).then(|| format!("http://{}", self.0))
    }
}

impl FromStr for ListenAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let bare_port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
        let address =
            bare_port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
        match address {
            Ok::<SocketAddr, _>(address) if address.ip().is_loopback() => Ok(Self(address)),
            Ok(address) => Err(format!(
                "{address} can be reached from other machines, and tokens would travel in the \
                 clear; use a loopback address such as 127.0.0.1:{}",
                address.port()
            )),
            Err(_) => Err(format!("expected an address such as 127.0.0.1:7445, found {text:?}")),
        }
    }
}

impl TryFrom<serde_json::Value> for ListenAddress {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

/// Every class, once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<VictimClass>")]
pub struct VictimOrder(pub [VictimClass; 4]);

impl TryFrom<Vec<VictimClass>> for VictimOrder {
    type Error = &'static str;

    fn try_from(order: Vec<VictimClass>) -> Result<Self, Self::Error> {
        let is_complete = VictimClass::DEFAULT_ORDER.iter().all(|class| order.contains(class));
        let order = order.try_into().ok().filter(|_| is_complete);
        order
            .map(Self)
            .ok_or("expected ephemeral_expired, ephemeral, normal and persistent, once each")
    }
}
