//! For the owner: each known model, and every upstream that its prompts can reach.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use sigil_api::wire::{Destination, ListProblem, ModelView, Models};
use sigil_core::AgentName;
use sigil_llm::Endpoint::{Chat, Generate, Messages, Other, Responses};

use super::Proxy;
use super::pool::Pool;
use super::recipients::Prompt;
use super::table::Table;

/// No upstream lists it, and only a glob that takes every name matches it.
const ANY_OTHER: &str = "*";

/// One way for a call to reach a pool.
struct PoolPath<'a> {
    pool: &'a Pool,
    is_fallback: bool,
    /// In words, unless it is the plain route for the model.
    through: Option<String>,
}

impl Proxy {
    /// Returns once each upstream that has never given its list of models has been asked for it.
    pub async fn ask_for_missing_model_lists(&self) {
        let table = self.table.load_full();
        let unknown = table.upstreams.values().filter(|it| it.models.latest().is_none());
        join_all(unknown.map(|it| it.recheck_models(&table.config))).await;
    }

    /// Each pool, with the models that its upstreams were last known to have and that `agent` may use.
    pub fn models_by_pool(&self, agent: &AgentName) -> BTreeMap<String, BTreeSet<String>> {
        let table = self.table.load();
        let models = |pool: &Pool| {
            let mut names = BTreeSet::new();
            for upstream in pool.members.iter().filter(|it| table.config.may_use(agent, &it.name)) {
                names.extend(
                    upstream.models.latest().iter().flat_map(|it| it.names().map(str::to_owned)),
                );
                names.extend(
                    upstream.config.serves.iter().chain(upstream.config.models.keys()).cloned(),
                );
            }
            names
        };
        table.pools.values().map(|pool| (pool.name.to_string(), models(pool))).collect()
    }

    /// `bound` are the pools that a capability has been granted.
    pub async fn models(&self, bound: &BTreeSet<String>) -> Models {
        let table = self.table.load_full();
        join_all(table.upstreams.values().map(|it| it.recheck_models(&table.config))).await;

        let mut listers: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let mut problems = Vec::new();
        for (name, upstream) in &table.upstreams {
            let listing = upstream.models.latest();
            let config = &upstream.config;
            for model in listing.iter().flat_map(|it| it.names()).collect::<BTreeSet<_>>() {
                listers.entry(model.to_owned()).or_default().push(name.clone());
            }
            for glob in config.serves.iter().chain(config.models.keys()) {
                listers.entry(glob.clone()).or_default();
            }
            let problem = upstream.models.problem();
            let problem =
                problem.or(listing.is_none().then(|| "it takes no calls at present".into()));
            problems.extend(problem.map(|problem| ListProblem { upstream: name.clone(), problem }));
        }
        for glob in table.config.routes.iter().filter_map(|route| route.model.clone()) {
            listers.entry(glob).or_default();
        }
        listers.remove(ANY_OTHER);

        let view = |(model, listed_by): (String, Vec<String>)| {
            let destinations = table.destinations(&model, bound);
            let can_leave = destinations.iter().any(|it| it.hosted);
            ModelView { model, listed_by, can_leave, destinations }
        };
        let mut items: Vec<_> = listers.into_iter().map(view).collect();
        // A vendor lists hundreds, and the owner's own are the ones in question.
        let is_hosted = |name: &String| table.upstreams.get(name).is_some_and(|it| it.is_hosted);
        items.sort_by_key(|it| (it.listed_by.iter().all(is_hosted), !it.listed_by.is_empty()));
        Models { items, others: view((ANY_OTHER.into(), Vec::new())), problems }
    }
}

impl Table {
    fn destinations(&self, model: &str, bound: &BTreeSet<String>) -> Vec<Destination> {
        let mut found: Vec<Destination> = Vec::new();
        for PoolPath { pool, is_fallback, through } in self.paths(model, bound) {
            // Who comes first differs by API, and a server's own paths belong to none.
            for endpoint in [Chat, Responses, Messages, Generate, Other] {
                let prompt = Prompt { endpoint, model: Some(model), can_rename: true, is_fallback };
                for (upstream, permission) in pool.recipients(prompt).allowed {
                    if found.iter().all(|it| it.upstream != *upstream.name) {
                        found.push(Destination {
                            upstream: upstream.name.to_string(),
                            hosted: upstream.is_hosted,
                            permission,
                            stand_in: upstream.config.stand_in(model).map(str::to_owned),
                            through: through.clone(),
                        });
                    }
                }
            }
        }
        found
    }

    /// The plainest first.
    fn paths(&self, model: &str, bound: &BTreeSet<String>) -> Vec<PoolPath<'_>> {
        let mut paths = Vec::new();
        let mut add = |name: &String, is_fallback, through| {
            paths.extend(self.pools.get(name).map(|pool| PoolPath { pool, is_fallback, through }));
        };
        let mut is_taken = false;
        for (route, number) in self.routes.iter().zip(1..).filter(|(it, _)| it.takes(model)) {
            let config = &route.config;
            if is_taken && config.path.is_none() {
                continue;
            }
            if config.script.is_some() {
                let through = format!("the script of route {number}");
                self.pools.keys().for_each(|pool| add(pool, false, Some(through.clone())));
            } else if let Some(pool) = &config.pool {
                add(pool, false, config.path.as_ref().map(|path| format!("the path {path}")));
                is_taken |= config.path.is_none();
            }
            if let Some(pool) = config.fallback.as_ref().and_then(|it| it.pool.as_ref()) {
                add(pool, true, Some(format!("the fallback of route {number}")));
            }
        }
        bound.iter().for_each(|pool| add(pool, false, Some(format!("the binding MODEL:{pool}"))));
        paths.sort_by_key(|path| path.through.is_some());
        paths
    }
}
