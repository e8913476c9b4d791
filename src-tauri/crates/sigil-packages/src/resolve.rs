//! Chooses a version for each import and each dependency, and a place for it in `node_modules`.
//!
//! A package goes to the top, unless another version is in the way. Whatever the earlier lock can
//! answer is not asked of the registry.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use nodejs_semver::{Range, Version};
use serde_json::Value;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::DeployStep;
use sigil_base::config::PackagesConfig;

use crate::link::{Linker, Request, native_addon};
use crate::lock::{Lock, Locked};
use crate::registry::Registry;
use crate::specifier::is_package_name;
use crate::{Progress, integrity, placed};

pub const REQUESTS_AT_ONCE: usize = 8;

pub async fn resolve(
    linker: &Linker<'_>,
    earlier: &Lock,
    registry: &Registry,
    config: &PackagesConfig,
    progress: Progress<'_>,
) -> ApiResult<Lock> {
    progress(DeployStep::Resolving, 0, 0);
    let mut resolver = Resolver { lock: Lock::default(), earlier, registry };
    let mut requests: Vec<_> = linker.requests().collect();
    // An import without a range takes the version of one that has a range.
    requests.sort_by_key(|request| request.path.range.is_empty());
    let unlocked = requests.iter().filter(|it| earlier.import(&it.key()).is_none());
    resolver.prefetch(unlocked.map(|it| it.path.name.to_owned()).collect()).await;
    for request in &requests {
        match resolver.add_import(request).await {
            Err(error)
                if error.code == ErrorCode::MissingDependency && request.import.is_optional => {}
            added => added.map_err(|error| placed(error, request.import))?,
        }
    }

    let mut level: Vec<_> = resolver.lock.packages.keys().cloned().collect();
    while !level.is_empty() {
        let count = resolver.lock.packages.len();
        progress(DeployStep::Resolving, count - level.len(), count);
        let edges = resolver.edges(&level);
        let unlocked =
            edges.iter().filter(|it| resolver.locked(it).is_none() && !resolver.is_met(it));
        let names: BTreeSet<_> = unlocked.map(|it| it.name.clone()).collect();
        resolver.prefetch(names.into_iter().take(config.max_count.get()).collect()).await;
        level.clear();
        for edge in edges {
            level.extend(resolver.add_dependency(edge).await?);
            if resolver.lock.packages.len() > config.max_count.get() {
                let limit = config.max_count.get();
                let problem = format!(
                    "its imports need more than {limit} packages, the limit (packages.max_count)"
                );
                return Err(ErrorCode::TooLarge.says(problem));
            }
        }
    }
    Ok(resolver.lock)
}

struct Resolver<'a> {
    lock: Lock,
    earlier: &'a Lock,
    registry: &'a Registry,
}

/// The package at `from` needs `name`, and looks for it under `alias`.
struct Edge {
    from: String,
    alias: String,
    name: String,
    range: String,
}

impl Resolver<'_> {
    /// The registry keeps the answers, failures too, so that they can then be taken in a fixed order.
    async fn prefetch(&self, names: Vec<String>) {
        let fetch = |name: String| async move { drop(self.registry.document(&name).await) };
        stream::iter(names).for_each_concurrent(REQUESTS_AT_ONCE, fetch).await;
    }

    async fn add_import(&mut self, request: &Request<'_>) -> ApiResult<()> {
        let (name, range) = (request.path.name, request.path.range);
        let at_top = self.lock.packages.get(&format!("node_modules/{name}"));
        let locked = self.earlier.import(&request.key()).map(|(_, package)| package);
        let package = match at_top.filter(|_| range.is_empty()).or(locked) {
            Some(package) => package.clone(),
            None => {
                let (package, release) = self.choose(name, range).await?;
                if has_native_builds(&release) {
                    return Err(native_addon(&package.label()));
                }
                package
            }
        };
        let folder = match at_top {
            Some(other) if other.version != package.version => {
                format!("{name}+{}", package.version)
            }
            _ => name.to_owned(),
        };
        self.lock.packages.insert(format!("node_modules/{folder}"), package);
        self.lock.imports.insert(request.key(), folder);
        Ok(())
    }

    fn edges(&self, paths: &[String]) -> Vec<Edge> {
        let packages = paths.iter().filter_map(|path| self.lock.packages.get_key_value(path));
        let edges = packages.flat_map(|(from, package)| {
            package.dependencies.iter().filter_map(move |(alias, wanted)| {
                let (name, range) = read_dependency(alias, wanted)?;
                Some(Edge {
                    from: from.clone(),
                    alias: alias.clone(),
                    name: name.into(),
                    range: range.into(),
                })
            })
        });
        edges.collect()
    }

    fn is_met(&self, edge: &Edge) -> bool {
        self.lock.visible(&edge.from, &edge.alias).is_some_and(|it| fits(it, edge))
    }

    /// The one that was in that place, or else any that fits.
    fn locked(&self, edge: &Edge) -> Option<&Locked> {
        let same_place = self.earlier.visible(&edge.from, &edge.alias);
        same_place.into_iter().chain(self.earlier.packages.values()).find(|it| fits(it, edge))
    }

    /// Gives its path, if it is new.
    async fn add_dependency(&mut self, edge: Edge) -> ApiResult<Option<String>> {
        if self.is_met(&edge) {
            return Ok(None);
        }
        let package = match self.locked(&edge) {
            Some(package) => package.clone(),
            None => {
                let chosen = self.choose(&edge.name, &edge.range).await.map_err(|error| {
                    let needer =
                        self.lock.packages.get(&edge.from).map(Locked::label).unwrap_or_default();
                    ApiError {
                        error: format!("{needer} needs {}, and {}", edge.name, error.error),
                        ..error
                    }
                });
                chosen?.0
            }
        };
        let path = match self.lock.visible(&edge.from, &edge.alias) {
            Some(_) => format!("{}/node_modules/{}", edge.from, edge.alias),
            None => format!("node_modules/{}", edge.alias),
        };
        self.lock.packages.insert(path.clone(), package);
        Ok(Some(path))
    }

    async fn choose(&self, name: &str, range: &str) -> ApiResult<(Locked, Value)> {
        let document = self.registry.document(name).await?;
        // It becomes part of a folder's name.
        let is_plain = |version: &&str| {
            version.bytes().all(|b| b.is_ascii_alphanumeric() || b".-+".contains(&b))
        };
        let version = document.choose(range).filter(is_plain).ok_or_else(|| {
            let latest = document.latest().map(|it| format!(". Its latest is {}", shorten(it, 50)));
            let range = shorten(if range.is_empty() { "latest" } else { range }, 100);
            ErrorCode::MissingDependency.says(format!(
                "{name} has no version that fits {range:?}{}",
                latest.unwrap_or_default()
            ))
        })?;
        let release = document.release(version);
        let text = |field: &str| release["dist"][field].as_str().unwrap_or_default();
        let integrity =
            integrity::strongest(text("integrity"), text("shasum")).ok_or_else(|| {
                ErrorCode::RegistryUnavailable
                    .says(format!("the registry gives no hash by which to check {name}@{version}"))
            })?;
        let dependencies = needs(&release);
        Ok((
            Locked { name: name.into(), version: version.into(), integrity, dependencies },
            release,
        ))
    }
}

/// Its dependencies and peers, without those that are optional or that its tarball holds.
fn needs(release: &Value) -> BTreeMap<String, String> {
    let listed = |field| release[field].as_object().into_iter().flatten();
    let is_bundled = |name: &str| {
        [&release["bundleDependencies"], &release["bundledDependencies"]].iter().any(|it| {
            **it == true || it.as_array().is_some_and(|names| names.iter().any(|it| it == name))
        })
    };
    let peers = listed("peerDependencies")
        .filter(|(name, _)| release["peerDependenciesMeta"][name]["optional"] != true);
    let needed = peers.chain(listed("dependencies"));
    let needed = needed
        .filter(|(name, _)| release["optionalDependencies"][name].is_null() && !is_bundled(name));
    needed.filter_map(|(name, range)| Some((name.clone(), range.as_str()?.to_owned()))).collect()
}

/// The package and the range. `None` for one from git, a file or a URL, which is left out: its
/// importer then fails by name, if it does use it.
fn read_dependency<'a>(alias: &'a str, wanted: &'a str) -> Option<(&'a str, &'a str)> {
    let (name, range) = match wanted.strip_prefix("npm:") {
        Some(real) => {
            real.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((real, ""))
        }
        None => (alias, wanted),
    };
    (is_package_name(alias) && is_package_name(name) && !range.contains([':', '/']))
        .then_some((name, range))
}

/// A tag, or no range at all, is met by any version.
fn fits(package: &Locked, edge: &Edge) -> bool {
    let range = Range::parse(&edge.range).ok().filter(|_| !matches!(edge.range.trim(), "" | "*"));
    package.name == edge.name
        && range.is_none_or(|range| {
            Version::parse(&package.version).is_ok_and(|it| range.satisfies(&it))
        })
}

/// The usual way to ship an addon is an optional package for each system.
fn has_native_builds(release: &Value) -> bool {
    let optional = || release["optionalDependencies"].as_object().into_iter().flatten();
    ["linux", "darwin"].iter().all(|system| optional().any(|(name, _)| name.contains(system)))
}
