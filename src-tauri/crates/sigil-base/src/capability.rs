//! A capability as the runtime holds it: everything but its source, which stays in the registry
//! until a page-in needs it.

mod code;
mod draft;
mod folder;
mod grant;
mod input;
mod labels;
mod resource;
mod schedule;
mod undeclared;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use sigil_api::error::ApiResult;
use sigil_api::error::ErrorCode;
use sigil_api::wire::{BackendKind, CacheSettings, FallbackSettings, PayloadRule, Schedule};
use sigil_core::{CapabilityId, CapabilityType, Heat, Profile, Timestamp};

use crate::config::Config;
use crate::fallback::Fallback;
pub use code::{Bundle, Code, Packages};
pub use draft::{Draft, Origin};
pub use folder::Folder;
pub use grant::Grant;
pub use input::{InputSchema, Strictness};
pub use labels::Labels;
pub use resource::{Binding, HostPort, Resource, SecretHost, check_binding_name};
pub use schedule::{check_interval, timetable_of};

/// A snapshot. A change makes a new one, and calls in flight keep the old.
#[derive(Clone, Debug)]
pub struct Capability {
    pub id: CapabilityId,
    pub created_at: Timestamp,
    /// Versions before this belong to an earlier capability of the same name, which was removed.
    pub first_version: u32,
    pub serving: Option<Arc<Version>>,
    /// A version that lacks a grant. The one that serves goes on serving meanwhile.
    pub pending: Option<Pending>,
    pub expires_at: Option<Timestamp>,
    pub grants: BTreeMap<Resource, Grant>,
    /// The owner has paused its schedule. That holds for any later one too.
    pub is_paused: bool,
    pub hook: Option<Box<Hook>>,
    /// Shared between snapshots.
    pub usage: Arc<Mutex<Usage>>,
}

/// The key in the URL that calls it with no token.
#[derive(Clone, Debug)]
pub struct Hook {
    pub key_hash: [u8; 32],
    pub created_at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Pending {
    pub version: Arc<Version>,
    pub refused: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub last_access: Timestamp,
    pub access_count: u64,
    pub heat: Heat,
    pub unsaved: bool,
}

/// Every capability has one in memory, so what few of them use is boxed, here and in the manifest.
#[derive(Debug)]
pub struct Version {
    pub id: CapabilityId,
    pub number: u32,
    /// Of the manifest and the source.
    pub digest: String,
    /// The digest of an earlier version, if only labels and limits have changed since that one.
    pub same_code_as: Option<Box<str>>,
    pub created_at: Timestamp,
    pub manifest: Manifest,
    /// Tells which of two came later, where the clock can be set back and numbers can start over.
    pub serial: u64,
    input_schema: OnceLock<Box<ApiResult<InputSchema>>>,
    fallback: OnceLock<Option<Box<Fallback>>>,
}

/// All that a deploy says, apart from the source. It is stored as this JSON, so a field may be
/// added, with a default, but never renamed or dropped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    #[serde(rename = "type")]
    pub kind: CapabilityType,
    pub ttl_seconds: Option<u64>,
    pub form: Form,
    pub schema: Option<Value>,
    pub requires: Vec<Requirement>,
    pub bindings: Vec<Binding>,
    pub hosts: Vec<HostPort>,
    pub timeout_ms: Option<u64>,
    pub public: bool,
    pub description: String,
    pub tags: Vec<String>,
    pub examples: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<CacheSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Box<FallbackSettings>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Box<PayloadRule>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub folders: Box<[Folder]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_time_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_mb: Option<u64>,
    /// Its source imports something, or uses a global of Node's. Other code runs without them, as
    /// all did in 0.1.0.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub node: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packages: Option<Box<Packages>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Box<Schedule>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    Module,
    Execute,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requirement {
    /// As the author wrote it.
    pub alias: String,
    pub id: CapabilityId,
    /// Set for another agent's capability.
    pub pin: Option<Pin>,
}

/// The digest guards against a name that was deleted and used again, whose numbers start over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pin {
    pub version: u32,
    pub digest: String,
    /// That version, once it has had to be read from the registry.
    #[serde(skip)]
    pub found: OnceLock<Arc<Version>>,
}

impl Capability {
    pub fn new(id: CapabilityId, first_version: u32, now: Timestamp) -> Self {
        Self {
            id,
            created_at: now,
            first_version,
            serving: None,
            pending: None,
            expires_at: None,
            grants: BTreeMap::new(),
            is_paused: false,
            hook: None,
            usage: Arc::new(Mutex::new(Usage { last_access: now, ..Usage::default() })),
        }
    }

    /// The version that serves or, if none does yet, the one that waits.
    pub fn shown(&self) -> Option<&Arc<Version>> {
        self.versions().next()
    }

    pub fn versions(&self) -> impl Iterator<Item = &Arc<Version>> {
        self.serving.iter().chain(self.pending.iter().map(|pending| &pending.version))
    }

    /// Of the versions that serve and wait.
    pub fn latest_number(&self) -> u32 {
        self.versions().map(|version| version.number).max().unwrap_or_default()
    }

    pub fn is_public(&self) -> bool {
        self.serving.as_ref().is_some_and(|version| version.manifest.public)
    }

    /// Whether a version serves, with all that its author's calls need.
    pub fn is_callable(&self) -> bool {
        self.serving.as_ref().is_some_and(|it| self.ungranted(it, false).is_empty())
    }

    /// Whether the version that serves is itself the one that waits, as after a revocation.
    pub fn is_stranded(&self) -> bool {
        let both = self.pending.as_ref().zip(self.serving.as_ref());
        both.is_some_and(|(pending, serving)| pending.version.number == serving.number)
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }

    pub fn profile(&self) -> Profile {
        let kind = self.shown().map(|version| version.manifest.kind).unwrap_or_default();
        Profile { kind, expires_at: self.expires_at }
    }

    /// What `version` uses without leave. `exposed` says that other agents' calls can reach it.
    pub fn ungranted(&self, version: &Version, exposed: bool) -> Vec<Resource> {
        let is_granted = |resource: &Resource| {
            self.grant(resource, exposed).is_some_and(|grant| grant.covers(version))
        };
        let manifest = &version.manifest;
        // Its author could call a server's tools without it. Others could not.
        let lent = manifest.servers().filter(|_| exposed && manifest.folders.is_empty());
        let needed = manifest.resources().chain(lent.map(|name| Resource::Server(name.into())));
        needed.filter(|resource| !is_granted(resource)).collect()
    }

    /// The grant that `version` lacks to run by itself. Calls to it do without that.
    pub fn ungranted_schedule(&self, version: &Version) -> Option<Resource> {
        version.manifest.schedule_grant().filter(|it| !self.holds(it, false))
    }

    /// What a version that has served no longer has leave for.
    pub fn revoked_from(&self, version: &Version) -> Vec<Resource> {
        self.ungranted(version, false).into_iter().chain(self.ungranted_schedule(version)).collect()
    }

    /// Whether it holds what `version` needs on Cloudflare, apart from readable secrets.
    pub fn may_run_remotely(&self, version: &Version, exposed: bool) -> bool {
        let mut databases = version.manifest.remote_resources();
        self.ungranted(version, exposed).is_empty() && databases.all(|it| self.holds(&it, exposed))
    }

    pub fn holds(&self, resource: &Resource, exposed: bool) -> bool {
        self.grant(resource, exposed).is_some()
    }

    fn grant(&self, resource: &Resource, exposed: bool) -> Option<&Grant> {
        self.grants.get(resource).filter(|grant| grant.public || !exposed)
    }

    /// Where there are folders, folders, hosts, pools and servers count only as the owner saw them together. So
    /// none is kept for a later version that would join it to another. Nor is the grant of a schedule that
    /// has been replaced.
    pub fn drop_grants_unused_by(&mut self, version: &Version) {
        if let Some(schedule) = version.manifest.schedule_grant() {
            self.grants.retain(|it, _| !matches!(it, Resource::Schedule(_)) || *it == schedule);
        }
        let is_folder = |resource: &Resource| matches!(resource, Resource::Folder { .. });
        if self.grants.keys().any(is_folder) || !version.manifest.folders.is_empty() {
            let used: Vec<_> = version.manifest.resources().collect();
            self.grants.retain(|it, _| {
                used.contains(it)
                    || !(is_folder(it)
                        || matches!(
                            it,
                            Resource::Host(_) | Resource::Model(_) | Resource::Server(_)
                        ))
            });
        }
    }

    /// Whether `reader`, which may be another capability's, may see a secret that this one binds.
    pub fn may_disclose(&self, secret: &str, reader: &Version) -> bool {
        self.grants.get(&Resource::Secret(secret.to_owned())).is_some_and(|it| it.covers(reader))
    }
}

impl Version {
    pub fn new(
        id: CapabilityId,
        number: u32,
        digest: String,
        created_at: Timestamp,
        manifest: Manifest,
    ) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            number,
            digest,
            same_code_as: None,
            created_at,
            manifest,
            serial,
            input_schema: OnceLock::new(),
            fallback: OnceLock::new(),
        }
    }

    pub fn fallback(&self) -> Option<&Fallback> {
        let settings = self.manifest.fallback.as_ref()?;
        let read = || Fallback::read(settings, &self.id.agent()).ok().map(Box::new);
        self.fallback.get_or_init(read).as_deref()
    }

    /// What the grant of a readable secret is tied to.
    pub fn code_id(&self) -> &str {
        self.same_code_as.as_deref().unwrap_or(&self.digest)
    }

    /// Whether a version with this manifest and source would do the same with what it is given.
    pub fn has_code(&self, manifest: &Manifest, source: &str) -> bool {
        let Manifest { form, schema, requires, bindings, payload, node, packages, .. } =
            manifest.clone();
        let relabelled = Manifest {
            form,
            schema,
            requires,
            bindings,
            payload,
            node,
            packages,
            ..self.manifest.clone()
        };
        relabelled.digest(source) == self.digest
    }

    /// How many times dearer than parsing an input [`Version::input`] can be. Unknown before its first use.
    pub fn input_weight(&self) -> Option<u64> {
        match (&self.manifest.schema, self.input_schema.get()) {
            (None, _) => Some(1),
            (Some(_), compiled) => (**compiled?).as_ref().ok().map(InputSchema::weight),
        }
    }

    /// Its input, from a call's JSON body and its query string.
    pub fn input(
        &self,
        body: Option<Value>,
        query: &str,
        strictness: Strictness,
    ) -> ApiResult<Value> {
        let compile = || Box::new(InputSchema::compile(self.manifest.schema.as_ref()));
        let schema = (**self.input_schema.get_or_init(compile)).as_ref().map_err(Clone::clone)?;
        schema.prepare(body, query, strictness)
    }
}

impl Manifest {
    /// Asked at each call too, since a secret can become the app's own after it was granted.
    pub fn check_secrets(&self, config: &Config) -> ApiResult<()> {
        let is_ours = |name: &&str| config.use_of_secret(name).is_some();
        self.secrets().find(is_ours).map_or(Ok(()), |name| {
            let sentence = format!(
                "The secret {name} is one of Sigil Console's own, and cannot be granted. To call a model, bind MODEL:POOL."
            );
            Err(ErrorCode::Forbidden.says(sentence).about("bindings"))
        })
    }

    pub fn digest(&self, source: &str) -> String {
        let manifest = serde_json::to_vec(self).unwrap_or_default();
        hex::encode(Sha256::new().chain_update(manifest).chain_update(source).finalize())
    }

    /// Readable or sealed.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.readable_secrets().chain(self.sealed_secrets().map(|(name, _)| name))
    }

    pub fn readable_secrets(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().filter_map(|binding| match binding {
            Binding::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn sealed_secrets(&self) -> impl Iterator<Item = (&str, &[SecretHost])> {
        self.bindings.iter().filter_map(|binding| match binding {
            Binding::SealedSecret(name, hosts) => Some((name.as_str(), &**hosts)),
            _ => None,
        })
    }

    /// Those whose value its code gets. Only our own sandbox can keep one sealed.
    pub fn secrets_disclosed_on(&self, backend: BackendKind) -> impl Iterator<Item = &str> {
        let unsealed = self.sealed_secrets().filter(move |_| backend != BackendKind::Local);
        self.readable_secrets().chain(unsealed.map(|(name, _)| name))
    }

    pub fn pools(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().filter_map(|binding| match binding {
            Binding::Model(pool) => Some(pool.as_str()),
            _ => None,
        })
    }

    pub fn servers(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().filter_map(|binding| match binding {
            Binding::Server(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn names(&self, dependency: &CapabilityId) -> bool {
        self.requires.iter().any(|required| required.id == *dependency)
    }

    /// Each key of `deps` in the capability `id`. Its agent's own go by both of their names.
    pub fn dependencies<'a>(
        &'a self,
        id: &'a CapabilityId,
    ) -> impl Iterator<Item = (&'a str, &'a Requirement)> {
        self.requires.iter().flat_map(move |required| {
            let short = required.id.shares_agent_with(id).then(|| required.id.short_name());
            short.into_iter().chain([required.id.as_str()]).map(move |key| (key, required))
        })
    }

    /// As in `yaml@2.8.1`.
    pub fn package_versions(&self) -> &[String] {
        self.packages.as_ref().map_or(&[], |packages| &packages.versions)
    }

    /// What it needs a grant for only on Cloudflare, where the databases are the owner's own.
    pub fn remote_resources(&self) -> impl Iterator<Item = Resource> {
        self.bindings.iter().filter_map(|binding| match binding {
            Binding::D1(name) => Some(Resource::D1(name.clone())),
            _ => None,
        })
    }

    fn schedule_grant(&self) -> Option<Resource> {
        let Schedule { cron, timezone, .. } = self.schedule.as_deref()?;
        let zone = timezone.as_ref().map(|zone| format!(" {zone}")).unwrap_or_default();
        Some(Resource::Schedule(format!("{cron}{zone}")))
    }

    /// What its calls need a grant for, on any backend.
    pub fn resources(&self) -> impl Iterator<Item = Resource> {
        let secrets = self.bindings.iter().flat_map(Binding::secret_grants);
        let fallback = self.fallback.as_ref().and_then(|fallback| fallback.pool.as_deref());
        let fallback = fallback.filter(|pool| self.pools().all(|bound| bound != *pool));
        let pools = self.pools().chain(fallback).map(|pool| Resource::Model(pool.to_owned()));
        let storage = self.bindings.iter().filter_map(|binding| match binding {
            Binding::R2(name) => Some(Resource::R2(name.clone())),
            _ => None,
        });
        let hosts = self.hosts.iter().cloned().map(Resource::Host);
        // A server is one more way out for a folder's content.
        let servers = self.servers().filter(|_| !self.folders.is_empty());
        secrets
            .chain(pools)
            .chain(servers.map(|name| Resource::Server(name.into())))
            .chain(storage)
            .chain(self.folders.iter().map(Folder::resource))
            .chain(hosts)
    }

    /// The owner's ceiling also binds what was deployed before it was lowered.
    pub fn timeout(&self, config: &Config) -> Duration {
        // The usual wait must not cut short the CPU time that it has asked for.
        let usual = config.local.timeout.0 + Duration::from_millis(self.cpu_time_ms.unwrap_or(0));
        self.timeout_ms.map_or(usual, Duration::from_millis).min(config.local.max_timeout.0)
    }

    pub fn cpu_time(&self, config: &Config) -> Duration {
        let asked = self.cpu_time_ms.map_or(config.local.cpu_time.0, Duration::from_millis);
        asked.min(config.local.most_cpu_time())
    }

    pub fn memory_bytes(&self, config: &Config) -> u64 {
        self.memory_mb.unwrap_or(config.local.memory_mb.0).min(config.local.most_memory_mb()) << 20
    }

    pub fn ttl(&self, config: &Config) -> Option<Duration> {
        let ephemeral = &config.ephemeral;
        let asked = self.ttl_seconds.map_or(ephemeral.default_ttl.0, Duration::from_secs);
        (self.kind == CapabilityType::Ephemeral).then(|| asked.min(ephemeral.max_ttl.0))
    }
}
