use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::ModelApi;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PoolView {
    pub name: String,
    pub pick: Pick,
    /// In the configured order.
    pub upstreams: Vec<String>,
    /// Takes the overflow of a long queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub light: Option<String>,
    pub shared_connections: bool,
    pub demote: bool,
    /// One for each API that a client can speak.
    pub lineups: Vec<Lineup>,
    pub uses: Vec<PoolUse>,
}

/// What sends calls to a pool. A `route` is a place in the order, from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PoolUse {
    /// The route is removed with the pool.
    Route { route: usize },
    /// The pool cannot be removed while a route falls back to it.
    Fallback { route: usize },
    /// The route's script has the pool's name in it.
    Script { route: usize },
    /// It binds the pool, or falls back to it.
    Capability { capability: String },
}

/// What would happen to a call of one API just now.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Lineup {
    pub api: ModelApi,
    /// The first, or with a `pick` other than `failover` all that share the calls.
    pub answers: Vec<String>,
    /// In order.
    pub falls_back_to: Vec<String>,
    /// They could have the call, but take no calls at present.
    pub out: Vec<String>,
    /// Those of the above that are hosted, and get only the models that they have or stand in for.
    pub restricted: Vec<String>,
    /// Those of the above that speak another API, into which the call is translated.
    pub translated: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    Failover,
    RoundRobin,
    LeastBusy,
    Hash,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RouteView {
    /// A glob.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// A prefix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A `route(request)` function decides.
    pub script: bool,
    /// Absent only where the script names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
}

/// Makes a pool, or changes one and keeps its other settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolChange {
    pub upstreams: Option<Vec<String>>,
    pub pick: Option<Pick>,
    /// The members that this change started from, or none for a name that must be free. If the pool
    /// has others, nothing is changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_upstreams: Option<Vec<String>>,
}

/// Sends the models that match to a pool.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelRoute {
    /// A glob, as in `claude-*`. A new one goes ahead of the first route that would take all its calls.
    pub model: String,
    /// Null removes the route.
    pub pool: Option<String>,
    /// Change nothing if there is a route for this glob already.
    #[serde(default)]
    pub create: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RouteMove {
    /// Its place in the order, from 0.
    pub from: usize,
    pub to: usize,
    /// The route that was seen at `from`. If another is there, nothing is moved.
    pub route: Option<RouteView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RouteQuery {
    pub model: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct RouteMatch {
    /// The place, from 0, of the first route without a script that takes it. Absent if none does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// The routes before that one whose scripts are asked first.
    pub scripts: Vec<usize>,
}
