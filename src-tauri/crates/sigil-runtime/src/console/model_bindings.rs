//! Tells the author of a `MODEL:` binding which pools and models there are, since it has no other way to learn.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use sigil_api::text::shorten;
use sigil_base::capability::Version;

use super::Console;

const MODELS_NAMED: usize = 12;
/// For a server to list its models.
const PATIENCE: Duration = Duration::from_secs(3);

impl Console {
    /// If it binds a pool that does not exist. The owner may yet add one, so that is no refusal.
    pub(super) async fn missing_pools(&self, version: Option<&Arc<Version>>) -> Option<String> {
        let version = version.filter(|it| it.manifest.pools().next().is_some())?;
        let _ = tokio::time::timeout(PATIENCE, self.proxy.ask_for_missing_model_lists()).await;
        let pools = self.proxy.models_by_pool(&version.id.agent());
        let missing: Vec<_> =
            version.manifest.pools().filter(|it| !pools.contains_key(*it)).collect();
        let advice = match pools.is_empty() {
            true => "The owner has yet to add a model server.".to_owned(),
            false => format!("Deploy it again with one that there is: {}.", describe(&pools)),
        };
        (!missing.is_empty()).then(|| {
            format!(
                "There is no pool {}, so its calls there will fail. {advice}",
                missing.join(" or ")
            )
        })
    }

    /// The models of the pools that it binds, if it binds any that exists.
    pub fn bound_models(&self, version: &Version) -> Option<String> {
        version.manifest.pools().next()?;
        let mut pools = self.proxy.models_by_pool(&version.id.agent());
        pools.retain(|name, models| {
            !models.is_empty() && version.manifest.pools().any(|it| it == name)
        });
        (!pools.is_empty())
            .then(|| format!("Name one of these as its requests' `model`: {}.", describe(&pools)))
    }
}

fn describe(pools: &BTreeMap<String, BTreeSet<String>>) -> String {
    let describe = |(pool, models): (&String, &BTreeSet<String>)| {
        let named: Vec<_> = models.iter().take(MODELS_NAMED).map(|it| shorten(it, 100)).collect();
        match models.len() - named.len() {
            _ if named.is_empty() => format!("MODEL:{pool}"),
            0 => format!("MODEL:{pool} has {}", named.join(", ")),
            more => format!("MODEL:{pool} has {} and {more} more", named.join(", ")),
        }
    };
    pools.iter().map(describe).collect::<Vec<_>>().join("; ")
}
