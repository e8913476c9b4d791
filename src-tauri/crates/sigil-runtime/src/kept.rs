//! Calls that run in the background, and results that wait to be fetched.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use sigil_core::{AgentName, Timestamp};
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use crate::access::Caller;
use crate::error::{ApiError, ApiResult, ErrorCode};
use crate::wire::Layer;

const RUNNING_LIMIT: usize = 128;
/// Results are kept this long, unless newer ones need the room.
const KEPT_FOR: Duration = Duration::from_secs(600);
const KEPT_BYTES: usize = 64 << 20;
const KEPT_CALLS: usize = 1024;

pub(crate) trait Weighed: Clone {
    fn bytes(&self) -> usize;
}

pub(crate) struct Kept<T> {
    /// Oldest first.
    entries: Mutex<VecDeque<Entry<T>>>,
    changed: Notify,
}

struct Entry<T> {
    call: String,
    caller: AgentName,
    value: T,
    done_at: Option<Timestamp>,
}

pub(crate) fn new_call_id() -> String {
    hex::encode(rand::random::<[u8; 12]>())
}

pub(crate) fn no_such_call() -> ApiError {
    ErrorCode::NotFound
        .says("There is no such call. Results are kept for ten minutes, and not across a restart.")
}

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self { entries: Mutex::default(), changed: Notify::new() }
    }
}

impl<T: Weighed> Kept<T> {
    /// Whether it is done, and its value.
    pub fn get(&self, caller: &Caller, call: &str, now: Timestamp) -> ApiResult<(bool, T)> {
        self.prune(now);
        let is_it = |entry: &&Entry<T>| {
            entry.call == call && (entry.caller == caller.name || caller.name.is_owner())
        };
        let entries = self.entries.lock();
        let entry = entries.iter().find(is_it).ok_or_else(no_such_call)?;
        Ok((entry.done_at.is_some(), entry.value.clone()))
    }

    /// One that is still running has no `done_at`, and can be refused.
    pub fn add(
        &self,
        call: &str,
        caller: &AgentName,
        value: T,
        done_at: Option<Timestamp>,
    ) -> ApiResult<()> {
        let mut entries = self.entries.lock();
        let running = entries.iter().filter(|entry| entry.done_at.is_none());
        if done_at.is_none() && running.count() >= RUNNING_LIMIT {
            let sentence =
                format!("{RUNNING_LIMIT} calls are running in the background already. Try again.");
            let refusal = ErrorCode::QueueFull.says(sentence).in_layer(Layer::Scheduler);
            return Err(refusal.retry_in(Duration::from_secs(1)));
        }
        entries.push_back(Entry { call: call.to_owned(), caller: caller.clone(), value, done_at });
        drop(entries);
        done_at.into_iter().for_each(|now| self.prune(now));
        Ok(())
    }

    pub fn update(&self, call: &str, value: T, done_at: Option<Timestamp>) {
        if let Some(entry) = self.entries.lock().iter_mut().find(|entry| entry.call == call) {
            (entry.value, entry.done_at) = (value, done_at);
        }
        done_at.into_iter().for_each(|now| self.prune(now));
        self.changed.notify_waiters();
    }

    /// Completes at the next update of any call.
    pub fn changed(&self) -> Notified<'_> {
        self.changed.notified()
    }

    pub fn prune(&self, now: Timestamp) {
        let mut entries = self.entries.lock();
        let mut calls = entries.len();
        let mut bytes: usize = entries.iter().map(|entry| entry.value.bytes()).sum();
        entries.retain(|entry| {
            let is_crowded = calls > KEPT_CALLS || bytes > KEPT_BYTES;
            let goes = entry.done_at.is_some_and(|done| is_crowded || now.since(done) >= KEPT_FOR);
            if goes {
                calls -= 1;
                bytes -= entry.value.bytes();
            }
            !goes
        });
    }
}
