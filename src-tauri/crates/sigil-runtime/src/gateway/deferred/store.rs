//! The calls that are running in the background, and the results that wait to be fetched.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use sigil_core::{AgentName, CapabilityId, Timestamp};

use crate::access::Caller;
use crate::error::{ApiResult, ErrorCode};
use crate::wire::{AsyncCall, Layer};

const RUNNING_LIMIT: usize = 128;
/// Results are kept this long, unless newer ones need the room.
const KEPT_FOR: Duration = Duration::from_secs(600);
const KEPT_BYTES: usize = 64 << 20;
const KEPT_CALLS: usize = 1024;

/// Oldest first.
#[derive(Default)]
pub(crate) struct Deferred(Mutex<VecDeque<Entry>>);

struct Entry {
    call: String,
    id: CapabilityId,
    caller: AgentName,
    /// An [`AsyncCall`], kept as text because parsed JSON takes many times the room.
    json: Bytes,
    done_at: Option<Timestamp>,
}

impl Deferred {
    /// Whether it is done, and its JSON.
    pub fn get(
        &self,
        caller: &Caller,
        id: &CapabilityId,
        call: &str,
        now: Timestamp,
    ) -> ApiResult<(bool, Bytes)> {
        self.prune(now);
        let is_it = |entry: &&Entry| {
            entry.call == call
                && entry.id == *id
                && (entry.caller == caller.name || caller.name.is_owner())
        };
        let found = self
            .0
            .lock()
            .iter()
            .find(is_it)
            .map(|entry| (entry.done_at.is_some(), entry.json.clone()));
        let sentence =
            "There is no such call. Results are kept for ten minutes, and not across a restart.";
        found.ok_or_else(|| ErrorCode::NotFound.says(sentence))
    }

    pub fn prune(&self, now: Timestamp) {
        let mut entries = self.0.lock();
        let mut calls = entries.len();
        let mut bytes: usize = entries.iter().map(|entry| entry.json.len()).sum();
        entries.retain(|entry| {
            let is_crowded = calls > KEPT_CALLS || bytes > KEPT_BYTES;
            let goes = entry.done_at.is_some_and(|done| is_crowded || now.since(done) >= KEPT_FOR);
            if goes {
                calls -= 1;
                bytes -= entry.json.len();
            }
            !goes
        });
    }

    pub(super) fn add(
        &self,
        id: &CapabilityId,
        caller: &AgentName,
        view: &AsyncCall,
    ) -> ApiResult<()> {
        let mut entries = self.0.lock();
        if entries.iter().filter(|entry| entry.done_at.is_none()).count() >= RUNNING_LIMIT {
            let sentence =
                format!("{RUNNING_LIMIT} calls are running in the background already. Try again.");
            let refusal = ErrorCode::QueueFull.says(sentence).in_layer(Layer::Scheduler);
            return Err(refusal.retry_in(Duration::from_secs(1)));
        }
        let (call, id, caller) = (view.call.clone(), id.clone(), caller.clone());
        entries.push_back(Entry { call, id, caller, json: to_json(view), done_at: None });
        Ok(())
    }

    /// Returns the view's JSON.
    pub(super) fn update(&self, view: &AsyncCall, now: Timestamp) -> Bytes {
        let json = to_json(view);
        if let Some(entry) = self.0.lock().iter_mut().find(|entry| entry.call == view.call) {
            entry.json = json.clone();
            entry.done_at = view.result.is_some().then_some(now);
        }
        self.prune(now);
        json
    }
}

fn to_json(view: &AsyncCall) -> Bytes {
    serde_json::to_vec(view).unwrap_or_default().into()
}
