//! The models that an upstream lists: fetching them with its key, and keeping the latest list.
//!
//! A list is fetched when a call or the owner needs it, and never by the clock. So an idle app
//! neither calls a vendor nor makes the keychain prompt.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use parking_lot::Mutex;
use serde_json::{Value, json};
use sigil_api::json;
use sigil_api::wire::{Event, ModelApi};
use sigil_base::config::Config;
use sigil_core::Timestamp;
use sigil_llm::{Endpoint, error_message};
use sigil_store::registry::ModelListRecord;

use super::{Check, Upstream};
use crate::error::UpstreamError;

const MOST_MODELS: usize = 2000;
const LONGEST_NAME: usize = 512;

#[derive(Default)]
pub(crate) struct ModelList {
    state: Mutex<State>,
    /// Those who need a list at the same time share one request.
    fetching: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct State {
    listing: Option<Arc<Listing>>,
    /// When it was last asked with its present key.
    asked_at: Option<Timestamp>,
    /// Why that gave no list.
    problem: Option<String>,
}

/// One answer to `/v1/models`.
pub(crate) struct Listing {
    /// As the upstream gave them. Each has a string as its `id`.
    pub entries: Vec<Value>,
    pub fetched_at: Timestamp,
    /// The listed names, and their aliases.
    accepted: HashSet<String>,
}

impl Listing {
    fn new(entries: Vec<Value>, fetched_at: Timestamp) -> Self {
        let mut listing = Self { entries, fetched_at, accepted: HashSet::new() };
        listing.accepted = listing.names().flat_map(names_for).collect();
        listing
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|entry| entry["id"].as_str())
    }
}

impl ModelList {
    pub fn latest(&self) -> Option<Arc<Listing>> {
        self.state.lock().listing.clone()
    }

    pub fn has(&self, model: &str) -> bool {
        self.state.lock().listing.as_ref().is_some_and(|it| it.accepted.contains(model))
    }

    /// Why the latest request gave no list.
    pub fn problem(&self) -> Option<String> {
        self.state.lock().problem.clone()
    }

    /// It has no list, and has not been asked for one.
    pub fn is_untried(&self) -> bool {
        let state = self.state.lock();
        state.listing.is_none() && state.asked_at.is_none()
    }

    /// Another key may see other models, so the next need for the list fetches it again.
    pub fn key_changed(&self) {
        self.state.lock().asked_at = None;
    }

    pub fn restore(&self, record: ModelListRecord) {
        let entries = record.models.into_iter().map(|id| json!({ "id": id })).collect();
        let listing = Some(Arc::new(Listing::new(entries, record.fetched_at)));
        *self.state.lock() = State { listing, asked_at: Some(record.fetched_at), problem: None };
    }

    /// `max_age` is for a list that was fetched, and `retry` for a request that failed.
    fn is_due(&self, max_age: Duration, retry: Duration, now: Timestamp) -> bool {
        let state = self.state.lock();
        let pause = if state.problem.is_some() { retry } else { max_age };
        state.asked_at.is_none_or(|at| now < at || now.since(at) >= pause)
    }
}

impl Upstream {
    /// Starts to fetch a list that is missing or old, and does not wait for it.
    pub(crate) fn refresh_models_in_background(self: &Arc<Self>, config: &Config) {
        let max_age = config.proxy.models_max_age.0;
        let retry = config.proxy.models_recheck.0;
        let is_due = || self.models.is_due(max_age, retry, self.services.clock.wall());
        if is_due()
            && let Ok(fetching) = self.models.fetching.clone().try_lock_owned()
            && is_due()
        {
            let this = self.clone();
            self.services.layers.work.background.spawn(async move {
                // A failure is kept as the list's `problem`.
                let _ = this.fetch_models(this.config.main_api()).await;
                drop(fetching);
            });
        }
    }

    /// Returns once its list is recent, or could not be fetched.
    pub(crate) async fn recheck_models(&self, config: &Config) {
        let _fetching = self.models.fetching.lock().await;
        let max_age = config.proxy.models_recheck.0;
        let retry = config.health.recheck.0;
        if self.models.is_due(max_age, retry, self.services.clock.wall()) {
            // A failure is kept as the list's `problem`.
            let _ = self.fetch_models(self.config.main_api()).await;
        }
    }

    /// After a failure, the earlier list stays.
    pub(crate) async fn fetch_models(&self, api: ModelApi) -> Result<Arc<Listing>, UpstreamError> {
        if self.health.check().is_err() {
            return Err(UpstreamError::Unavailable);
        }
        let config = self.services.settings.load_full();
        let entries = async {
            let key = self.key().await?;
            let request = self.own_request(Endpoint::Models, api, None, &key)?;
            let (status, body) = self.connections.fetch(&request, config.health.timeout.0).await?;
            read_list(status, &key.mask(body), &config)
        };
        let entries = entries.await;
        if entries.as_ref().err().is_none_or(UpstreamError::is_about_key) {
            self.health.checked(Check::Refresh, entries.as_ref().map(drop));
        }
        let now = self.services.clock.wall();
        let result = entries.map(|entries| Arc::new(Listing::new(entries, now)));

        let mut state = self.models.state.lock();
        state.asked_at = Some(now);
        state.problem = result.as_ref().err().map(ToString::to_string);
        if let Ok(listing) = &result {
            let earlier = state.listing.replace(listing.clone());
            drop(state);
            self.services.saves.model_list_changed();
            if earlier.is_none_or(|earlier| earlier.accepted != listing.accepted) {
                self.services.events.publish(Event::Upstreams);
            }
        }
        result
    }

    pub(crate) fn model_list_record(&self) -> Option<ModelListRecord> {
        let listing = self.models.latest()?;
        Some(ModelListRecord {
            upstream: self.name.to_string(),
            url: self.config.url.clone().into(),
            fetched_at: listing.fetched_at,
            models: listing.names().map(str::to_owned).collect(),
        })
    }
}

pub(crate) fn read_list(
    status: StatusCode,
    body: &[u8],
    config: &Config,
) -> Result<Vec<Value>, UpstreamError> {
    if !status.is_success() {
        return Err(UpstreamError::Status { status, error_message: Some(error_message(body)) });
    }
    let list = match json::parse(body, config.json_limits()).unwrap_or_default() {
        Value::Object(mut answer) => {
            answer.remove("data").or_else(|| answer.remove("models").map(from_geminis_list))
        }
        bare => Some(bare).filter(Value::is_array),
    };
    let models = match list {
        Some(Value::Array(models)) => models,
        // Ollama, with no model installed.
        Some(Value::Null) => Vec::new(),
        _ => return Err(UpstreamError::NotAModelList),
    };
    let is_named = |model: &Value| model["id"].as_str().is_some_and(|it| it.len() <= LONGEST_NAME);
    Ok(models.into_iter().filter(is_named).take(MOST_MODELS).collect())
}

fn from_geminis_list(list: Value) -> Value {
    let models = list.as_array().into_iter().flatten();
    models.map(|it| json!({ "id": it["name"], "display_name": it["displayName"] })).collect()
}

/// The names under which a vendor takes a model that it lists as `listed`.
fn names_for(listed: &str) -> Vec<String> {
    // Google lists `models/NAME` and Ollama `NAME:latest`, and both are asked for NAME.
    let bare = listed.strip_prefix("models/").or(listed.strip_suffix(":latest")).unwrap_or(listed);
    // Anthropic's alias of claude-sonnet-4-20250514 is claude-sonnet-4-0.
    let aliases = undated(bare).map(|stem| ["", "-latest", "-0"].map(|end| [stem, end].concat()));
    [listed, bare].map(str::to_owned).into_iter().chain(aliases.into_iter().flatten()).collect()
}

/// Only a whole date counts. Shorter ones also end the names of open models, as in `deepseek-r1-0528`,
/// whose stems are what the owner's own servers call theirs.
fn undated(name: &str) -> Option<&str> {
    ["-20######", "@20######", "-20##-##-##"].into_iter().find_map(|shape| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(shape.len())?)?;
        let fits = |(wanted, found): (u8, u8)| match wanted {
            b'#' => found.is_ascii_digit(),
            _ => found == wanted,
        };
        (!stem.is_empty() && shape.bytes().zip(end.bytes()).all(fits)).then_some(stem)
    })
}
