//! Listing the capabilities that a caller can see, and searching them.

use std::cmp::Reverse;
use std::sync::Arc;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{CapabilityItem, Query, QueryMode, QueryPage};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Version};
use sigil_search::search::Hit;

use super::Console;

const FIND_PAGE: usize = 3;
const EXPLORE_PAGE: usize = 20;
const LIST_PAGE: usize = 100;
const LARGEST_PAGE: usize = 500;

#[derive(Default)]
pub(crate) struct Others {
    /// The best first.
    pub matches: Vec<Arc<Capability>>,
    pub rest: Vec<Arc<Capability>>,
}

impl Console {
    pub async fn query(self: &Arc<Self>, caller: &Caller, query: Query) -> ApiResult<QueryPage> {
        Ok(self.query_with_others(caller, query).await?.0)
    }

    /// With words to look for, also gives the candidates that are not on the page.
    pub async fn query_with_others(
        self: &Arc<Self>,
        caller: &Caller,
        query: Query,
    ) -> ApiResult<(QueryPage, Others)> {
        let this = self.clone();
        let caller = caller.clone();
        // It visits every capability, which must not hold up the calls on this worker thread.
        let work = async move {
            match query.q.as_deref().map(str::trim).filter(|words| !words.is_empty()) {
                Some(words) => this.find(&caller, words, &query).await,
                None => Ok((this.list_newest(&caller, &query)?, Others::default())),
            }
        };
        self.work.background.spawn(work).await?
    }

    fn list_newest(&self, caller: &Caller, query: &Query) -> ApiResult<QueryPage> {
        fn position(capability: &Capability) -> (Reverse<i64>, &str) {
            (Reverse(capability.created_at.0), capability.id.as_str())
        }
        let mut listed = self.catalog.all_with_tools(self.clock.wall());
        listed.retain(|it| self.is_offered(it, caller, query));
        listed.sort_unstable_by(|a, b| position(a).cmp(&position(b)));

        // The cursor is a position, not a count, so that a deploy between two pages repeats nothing.
        let start = match &query.cursor {
            Some(cursor) => {
                let (time, id) = cursor.split_once('.').ok_or_else(foreign_cursor)?;
                let after = (Reverse(time.parse().map_err(|_| foreign_cursor())?), id);
                listed.partition_point(|capability| position(capability) <= after)
            }
            None => 0,
        };
        let end = listed.len().min(start + page_size(query, LIST_PAGE));
        let page = &listed[start..end];
        let has_more = end < listed.len();
        let cursor = |last: &Arc<Capability>| format!("{}.{}", last.created_at.0, last.id);
        Ok(QueryPage {
            total: listed.len(),
            items: page.iter().filter_map(|it| Some(self.item(it, it.shown()?, false))).collect(),
            next_cursor: page.last().filter(|_| has_more).map(cursor),
            by_meaning: None,
        })
    }

    async fn find(
        &self,
        caller: &Caller,
        words: &str,
        query: &Query,
    ) -> ApiResult<(QueryPage, Others)> {
        let start: usize =
            query.cursor.as_deref().map_or(Ok(0), str::parse).map_err(|_| foreign_cursor())?;
        let shown = |capabilities: &[Arc<Capability>]| -> Vec<Arc<Version>> {
            capabilities.iter().filter_map(|it| it.shown().cloned()).collect()
        };
        let mut capabilities = self.catalog.all_with_tools(self.clock.wall());
        let all = shown(&capabilities);
        capabilities.retain(|it| it.shown().is_some() && self.is_offered(it, caller, query));
        let candidates = shown(&capabilities);

        let mut ranking = self.search.rank(words, &all, &candidates).await?;
        let explores = query.mode == Some(QueryMode::Explore);
        if explores {
            self.search.vary(&mut ranking.hits, &candidates);
        }
        let size = page_size(query, if explores { EXPLORE_PAGE } else { FIND_PAGE });
        let item = |&Hit { candidate, score }: &Hit| CapabilityItem {
            score: Some((f64::from(score) * 1000.0).ceil() / 1000.0),
            ..self.item(&capabilities[candidate], &candidates[candidate], !explores)
        };
        let total = ranking.hits.len();
        let end = start.saturating_add(size);
        let page = QueryPage {
            total,
            items: ranking.hits.iter().skip(start).take(size).map(item).collect(),
            next_cursor: (end < total).then(|| end.to_string()),
            by_meaning: Some(ranking.by_meaning),
        };
        let mut left: Vec<_> = capabilities.into_iter().map(Some).collect();
        let hits: Vec<_> =
            ranking.hits.iter().filter_map(|hit| left[hit.candidate].take()).collect();
        let matches = hits.into_iter().skip(end).collect();
        Ok((page, Others { matches, rest: left.into_iter().flatten().collect() }))
    }

    fn is_offered(&self, capability: &Capability, caller: &Caller, query: &Query) -> bool {
        let is_visible = match capability.id.as_tool() {
            Some((server, _)) => {
                query.tools == Some(true) && self.servers.visible(server, &caller.name).is_some()
            }
            None => caller.can_see(capability),
        };
        is_visible
            && query.agent.as_ref().is_none_or(|agent| capability.id.agent().as_str() == agent)
            && query.kind.is_none_or(|kind| capability.profile().kind == kind)
            && query.deployed.is_none_or(|deployed| {
                self.backends.slots().is_resident(&capability.id) == deployed
            })
    }
}

fn page_size(query: &Query, usual: usize) -> usize {
    query.limit.unwrap_or(usual).clamp(1, LARGEST_PAGE)
}

fn foreign_cursor() -> ApiError {
    ErrorCode::InvalidRequest
        .says("`cursor` is not one that this query gave. Start again without it.")
        .about("cursor")
}
