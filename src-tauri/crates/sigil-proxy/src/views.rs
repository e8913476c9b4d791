//! The upstreams, pools and routes as the owner sees them.

use sigil_api::wire::{
    BreakerView, Lineup, ModelApi, Pick, PoolView, RouteMatch, UpstreamView, Upstreams,
};
use sigil_base::config::RouteConfig;
use sigil_llm::Format;

use super::pool::Pool;
use super::recipients::Prompt;
use super::upstream::Unavailable;
use super::{Proxy, Upstream};

impl Proxy {
    pub fn overview(&self) -> Upstreams {
        let table = self.table.load();
        Upstreams {
            items: table.upstreams.values().map(|upstream| self.upstream_view(upstream)).collect(),
            pools: table.pools.values().map(|pool| self.pool_view(pool)).collect(),
            routes: table.config.routes.iter().map(RouteConfig::view).collect(),
            cap_queues: self.cap_queues(),
        }
    }

    pub fn match_route(&self, model: &str) -> RouteMatch {
        self.table.load().match_route(model)
    }

    pub fn upstream_view(&self, upstream: &Upstream) -> UpstreamView {
        let table = self.table.load();
        let pools = table.config.pools.iter().filter(|(_, pool)| pool.names(&upstream.name));
        let used = self.ledger.used_on(&upstream.name, self.services.clock.wall());
        upstream.view(pools.map(|(name, _)| name.clone()).collect(), used)
    }

    pub fn breaker_views(&self) -> Vec<BreakerView> {
        self.table
            .load()
            .upstreams
            .values()
            .map(|upstream| upstream.health.breaker_view())
            .collect()
    }

    /// Whether it would take a call just now, whatever the call asks.
    fn check(&self, upstream: &Upstream) -> Result<(), Unavailable> {
        self.check_cap(upstream)?;
        upstream.health.check()
    }

    fn pool_view(&self, pool: &Pool) -> PoolView {
        let names =
            |upstreams: Vec<&Upstream>| upstreams.iter().map(|it| it.name.to_string()).collect();
        let lineup = |api| {
            let endpoint = Format::of(api).endpoint();
            let members_for = pool.members_for(endpoint).map(AsRef::as_ref);
            let (mut line, out): (Vec<&Upstream>, _) =
                members_for.partition(|it| self.check(it).is_ok());
            line.sort_by_cached_key(|upstream| pool.demotes(upstream));
            let sharing = match pool.config.pick {
                Pick::Failover => 1,
                _ => {
                    let rank = |it: &Upstream| (pool.demotes(it), it.speaks(endpoint));
                    let best =
                        line.first().map(|it| rank(it)).filter(|(is_demoted, _)| !is_demoted);
                    line.iter().take_while(|it| Some(rank(it)) == best).count().max(1)
                }
            };
            let behind = line.split_off(sharing.min(line.len()));
            let prompt = Prompt { endpoint, model: None, can_rename: true, is_fallback: false };
            let restricted = pool.recipients(prompt).withheld;
            let translated = pool.members_for(endpoint).filter(|it| !it.speaks(endpoint));
            Lineup {
                api,
                answers: names(line),
                falls_back_to: names(behind),
                out: names(out),
                translated: translated.map(|it| it.name.to_string()).collect(),
                restricted: restricted.iter().map(|it| it.name.to_string()).collect(),
            }
        };
        PoolView {
            name: pool.name.to_string(),
            pick: pool.config.pick,
            upstreams: pool.config.upstreams.clone(),
            light: pool.config.light.clone(),
            shared_connections: pool.config.shared_connections,
            demote: pool.config.demote,
            uses: self.table.load().config.uses_of_pool(&pool.name).collect(),
            lineups: [ModelApi::Openai, ModelApi::Anthropic, ModelApi::Gemini].map(lineup).into(),
        }
    }
}
