//! A capability with its dependencies, secrets and stores, as one Worker has to hold them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{Action, BackendKind};
use sigil_base::capability::{Binding, Code, Form, Version};
use sigil_base::config::Config;
use sigil_core::CapabilityId;
use sigil_sandbox::BUNDLE;
use sigil_workers::{Imports, Program, Schedule, Source, Unit};

use super::{Cloud, CloudError, Session};
use crate::backend::Obstacle;

/// All that a bundle is made from, by reference. Each call makes one, without I/O, to see whether
/// the copy on Cloudflare is still the capability as it is now.
#[derive(Clone)]
pub struct BundleSpec {
    pub root: Arc<Version>,
    pub dependencies: Vec<Arc<Version>>,
    /// Each with what calling it throws.
    unavailable: Vec<(CapabilityId, String)>,
    /// Of the secrets, and of the KV namespaces.
    revisions: (u64, u64),
    /// Only a published Worker runs by itself.
    schedule: Option<Schedule>,
    config: Arc<Config>,
}

impl BundleSpec {
    pub fn versions(&self) -> impl Iterator<Item = &Arc<Version>> {
        [&self.root].into_iter().chain(&self.dependencies)
    }

    /// For the owner, if a dependency is left out.
    pub fn gap(&self) -> Option<String> {
        let (id, why) = self.unavailable.first()?;
        Some(format!("Its calls to {id} fail there. {why}"))
    }

    fn includes(&self, id: &CapabilityId) -> bool {
        self.versions().any(|it| it.id == *id) || self.unavailable.iter().any(|(it, _)| it == id)
    }
}

impl PartialEq for BundleSpec {
    fn eq(&self, other: &Self) -> bool {
        let ours = self.versions();
        let theirs = other.versions();
        ours.map(|it| (&it.id, it.number, &it.digest))
            .eq(theirs.map(|it| (&it.id, it.number, &it.digest)))
            && (&self.unavailable, self.revisions) == (&other.unavailable, other.revisions)
            && self.schedule == other.schedule
            && (Arc::ptr_eq(&self.config, &other.config)
                || self.config.cloudflare == other.config.cloudflare)
    }
}

impl Cloud {
    /// Of the versions that serve now.
    pub fn spec(&self, id: &CapabilityId, backend: BackendKind) -> ApiResult<BundleSpec> {
        self.disclosable(self.gather(id, backend, None)?, backend)
    }

    /// Of these versions and no others, for a published Worker.
    pub(super) fn pinned_spec(
        &self,
        id: &CapabilityId,
        pins: &[Arc<Version>],
    ) -> ApiResult<BundleSpec> {
        // It is an ordinary script, as the pool's are.
        let backend = BackendKind::WorkerPool;
        let spec = self.disclosable(self.gather(id, backend, Some(pins))?, backend)?;
        Ok(BundleSpec { schedule: self.schedule_to_upload(&spec.root), ..spec })
    }

    /// What its Worker would hold, the capability first, once the readable grants are given.
    pub fn portable_versions(
        &self,
        id: &CapabilityId,
        backend: BackendKind,
    ) -> ApiResult<Vec<Arc<Version>>> {
        Ok(self.gather(id, backend, None)?.versions().cloned().collect())
    }

    /// All the code in a Worker can get at every secret in it, and its databases are the owner's.
    fn disclosable(&self, spec: BundleSpec, backend: BackendKind) -> ApiResult<BundleSpec> {
        for version in spec.versions() {
            let holder = self.catalog.get(&version.id, self.clock.wall());
            let is_lacking = |grant: &_| !holder.as_ref().is_some_and(|it| it.holds(grant, false));
            if let Some(grant) = version.manifest.remote_resources().find(is_lacking) {
                let id = &version.id;
                return Err(ApiError::ungranted(
                    id,
                    None,
                    format!("{id} lacks the grant {grant}, which it needs on Cloudflare."),
                ));
            }
            for name in version.manifest.secrets_disclosed_on(backend) {
                if !holder
                    .as_ref()
                    .is_some_and(|it| spec.versions().all(|code| it.may_disclose(name, code)))
                {
                    return Err(ErrorCode::GrantMissing.says(format!(
                        "{} lacks a grant, since on Cloudflare its code could read a secret. The owner \
                         has to approve that.",
                        spec.root.id
                    )));
                }
            }
        }
        Ok(spec)
    }

    fn gather(
        &self,
        id: &CapabilityId,
        backend: BackendKind,
        pins: Option<&[Arc<Version>]>,
    ) -> ApiResult<BundleSpec> {
        let config = self.settings.load_full();
        let root = self.runnable(id, pins)?;
        let mut frontier = vec![root.clone()];
        let (dependencies, unavailable) = Default::default();
        let mut spec = BundleSpec {
            root,
            dependencies,
            unavailable,
            revisions: (0, 0),
            schedule: None,
            config,
        };
        while let Some(version) = frontier.pop() {
            Obstacle::find(&version.id, &version.manifest, backend, &spec.config)
                .map_err(Obstacle::at_call)?;
            for required in &version.manifest.requires {
                if spec.includes(&required.id) {
                    continue;
                }
                match self.runnable(&required.id, pins) {
                    Ok(dependency) => {
                        frontier.push(dependency.clone());
                        spec.dependencies.push(dependency);
                    }
                    Err(error) => spec.unavailable.push((required.id.clone(), error.error)),
                }
            }
        }
        let secrets = self.vault.revision(spec.versions().flat_map(|it| it.manifest.secrets()));
        let stores = self.account().map_or(0, |it| it.stores_revision.load(Ordering::Relaxed));
        Ok(BundleSpec { revisions: (secrets, stores), ..spec })
    }

    /// A Worker cannot ask at each dependency call, so another agent's call needs every grant first.
    pub fn require_shared(&self, spec: &BundleSpec) -> ApiResult<()> {
        let is_shared = |version: &Arc<Version>| {
            let capability = self.catalog.get(&version.id, self.clock.wall());
            capability.is_some_and(|it| it.may_run_remotely(version, true))
        };
        if !spec.root.manifest.public {
            return Err(ApiError::no_such_capability(&spec.root.id));
        }
        if spec.versions().all(is_shared) {
            return Ok(());
        }
        let cause = format!("{} lacks a grant that it needs to serve other agents.", spec.root.id);
        Err(ErrorCode::GrantMissing
            .says(cause)
            .advising("Ask the owner to approve it.", Action::ReviewGrants))
    }

    fn runnable(
        &self,
        id: &CapabilityId,
        pins: Option<&[Arc<Version>]>,
    ) -> ApiResult<Arc<Version>> {
        let capability = self.catalog.get(id, self.clock.wall());
        let capability = capability.ok_or_else(|| ApiError::no_such_capability(id))?;
        let version = match pins {
            Some(pins) => {
                let is_it =
                    |pin: &&Arc<Version>| pin.id == *id && pin.number >= capability.first_version;
                let left_out = || {
                    ErrorCode::NotFound.says(format!("No version of {id} is published with it."))
                };
                Some(pins.iter().find(is_it).ok_or_else(left_out)?)
            }
            None => capability.serving.as_ref(),
        };
        // A secret can become the app's own after it was granted.
        let config = self.settings.load();
        let is_allowed = |version: &Arc<Version>| {
            capability.ungranted(version, false).is_empty()
                && version.manifest.secrets().all(|name| config.use_of_secret(name).is_none())
        };
        version.cloned().filter(is_allowed).ok_or_else(|| {
            match version.filter(|_| capability.pending.is_none()) {
                Some(version) => ErrorCode::GrantMissing
                    .says(format!("Version {} of {id} lacks a grant.", version.number)),
                None => ApiError::ungranted(id, None, format!("{id} lacks a grant.")),
            }
        })
    }
}

impl Session {
    pub async fn bundle(&self, spec: &BundleSpec) -> Result<Program, CloudError> {
        let mut units = Vec::new();
        for version in spec.versions() {
            units.push(self.unit(version, &spec.config).await?);
        }
        units.extend(spec.unavailable.iter().map(|(id, sentence)| Unit {
            name: id.to_string(),
            version: 0,
            source: Source::Execute(
                format!("throw new Error({})", serde_json::json!(sentence)).into(),
            ),
            imports: None,
            node: false,
            schema: None,
            bindings: Vec::new(),
            requires: Vec::new(),
        }));
        Ok(Program {
            public_key: self.public_key().await?,
            units,
            published_key_hash: None,
            schedule: spec.schedule.clone(),
        })
    }

    async fn unit(&self, version: &Version, config: &Config) -> Result<Unit, CloudError> {
        use sigil_workers::Binding as Bound;
        let id = &version.id;
        let manifest = &version.manifest;
        let code = self.cloud.registry.code(version).await?;
        let Code { javascript: source, imports } =
            code.ok_or_else(|| ApiError::no_such_capability(id))?;
        let mut bindings = Vec::new();
        for binding in &manifest.bindings {
            let name = binding.name().to_owned();
            bindings.extend(match binding {
                Binding::Kv(_) => {
                    Some(Bound::Kv { namespace_id: self.store(&id.agent(), &name).await?, name })
                }
                // Its spec holds the readable grant of one that is sealed.
                Binding::Secret(_) | Binding::SealedSecret(..) => {
                    Some(Bound::Secret { value: self.cloud.vault.reveal(&name).await?, name })
                }
                Binding::Model(_) | Binding::Notify | Binding::Server(_) => None,
                Binding::D1(_) => (config.cloudflare.d1.get(&name).cloned())
                    .map(|database_id| Bound::D1 { name, database_id }),
                Binding::R2(_) => config
                    .cloudflare
                    .r2
                    .get(&name)
                    .cloned()
                    .map(|bucket| Bound::R2 { name, bucket }),
            });
        }
        Ok(Unit {
            name: id.to_string(),
            version: version.number,
            source: match manifest.form {
                Form::Module => Source::Module(source),
                Form::Execute => Source::Execute(source),
            },
            imports: imports.map(|it| Imports {
                statements: it.statements,
                bundle: it.bundle.map(|code| (BUNDLE, code)),
            }),
            node: manifest.node,
            schema: manifest.schema.clone(),
            bindings,
            requires: manifest
                .dependencies(&version.id)
                .map(|(key, it)| (key.to_owned(), it.id.to_string()))
                .collect(),
        })
    }
}
