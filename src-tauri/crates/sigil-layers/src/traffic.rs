//! How the latest calls went, and how many there have been.
//!
//! A call fills in its own [`Tracer`], and takes the one lock here once, to file it. Nothing is put
//! into words until somebody reads it.

mod bodies;
mod masking;
mod saving;
mod series;
mod step;
mod trace;
mod tracer;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::metrics::histogram::Histogram;
use sigil_api::wire::{CallKind, CallOutcome, Event, SeriesQuery, Totals, TrafficSeries};
use sigil_base::clock::Clock;
use sigil_base::config::Config;
use sigil_base::events::Events;
use sigil_core::Timestamp;
use tokio::sync::Notify;

pub use masking::Mask;
use series::Series;
pub use step::Step;
use trace::Category;
pub use trace::Trace;
pub use tracer::Tracer;

const REPORT_EVERY: Duration = Duration::from_millis(500);

/// The names and values of the secrets to take out of a body before it is recorded.
pub type KnownSecrets = Box<dyn Fn() -> Vec<(String, String)> + Send + Sync>;

/// In seconds, the upper bounds of the buckets of [`Traffic::latencies`].
const LATENCY_BOUNDS: [f64; 12] =
    [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 300.0];

pub struct Traffic {
    /// By [`CallKind`], the seconds until an answer began, of the calls that were not turned away.
    pub latencies: [Histogram; 2],
    clock: Clock,
    secrets: KnownSecrets,
    state: Mutex<State>,
    /// How much of each body is recorded. Zero while none is.
    body_bytes: AtomicUsize,
    changed: AtomicBool,
    wake: Notify,
}

struct State {
    /// One for each [`Category`], oldest first.
    by_category: [VecDeque<Trace>; 3],
    category_length: usize,
    last_id: u64,
    totals: Totals,
    series: Series,
    /// Counts the changes. What has a later one than `saved_revision` is not yet in the database.
    revision: u64,
    saved_revision: u64,
}

/// The latest of the calls that fit a question.
pub struct Selection {
    /// The newest first.
    pub traces: Vec<Trace>,
    pub total: usize,
    pub last_id: u64,
}

impl Traffic {
    pub fn new(config: &Config, clock: Clock, secrets: KnownSecrets) -> Self {
        let now = clock.wall();
        let state = State {
            by_category: Default::default(),
            category_length: 0,
            // Ids start from the time, so that a link from before a crash finds no other call.
            last_id: now.0.unsigned_abs() * 1000,
            totals: Totals::default(),
            series: Series::new(now),
            revision: 0,
            saved_revision: 0,
        };
        let traffic = Self {
            latencies: std::array::from_fn(|_| Histogram::new(LATENCY_BOUNDS)),
            clock,
            secrets,
            state: Mutex::new(state),
            body_bytes: AtomicUsize::new(0),
            changed: AtomicBool::new(false),
            wake: Notify::new(),
        };
        traffic.apply_settings(config);
        traffic
    }

    /// Turning the recording of bodies off also forgets those that were recorded.
    pub fn apply_settings(&self, config: &Config) {
        let state = &mut *self.state.lock();
        let config = &config.traffic;
        let body_bytes = if config.record_bodies { config.body_kb.get() << 10 } else { 0 };
        self.body_bytes.store(body_bytes, Ordering::Relaxed);
        state.category_length = config.calls.get();
        for category in &mut state.by_category {
            category.drain(..category.len().saturating_sub(state.category_length));
            if body_bytes == 0 {
                category.iter_mut().for_each(|trace| trace.bodies = None);
            }
        }
    }

    /// A call began or ended.
    pub fn notify(&self) {
        // Reading first spares the cores from passing the flag to and fro.
        if !self.changed.load(Ordering::Relaxed) && !self.changed.swap(true, Ordering::Relaxed) {
            self.wake.notify_one();
        }
    }

    pub fn totals(&self) -> Totals {
        self.state.lock().totals
    }

    pub fn counted_since(&self) -> Timestamp {
        self.state.lock().series.started_at()
    }

    pub fn select(&self, limit: usize, fits: impl Fn(&Trace) -> bool) -> Selection {
        let state = self.state.lock();
        let mut total = 0;
        let mut newest = Vec::new();
        for category in &state.by_category {
            let mut fitting = category.iter().rev().filter(|trace| fits(trace));
            let before = newest.len();
            newest.extend(fitting.by_ref().take(limit));
            total += newest.len() - before + fitting.count();
        }
        newest.sort_by_key(|trace| std::cmp::Reverse(trace.id));
        let traces = newest.into_iter().take(limit).cloned().collect();
        Selection { traces, total, last_id: state.last_id }
    }

    /// The latest that fits.
    pub fn find(&self, fits: impl Fn(&Trace) -> bool) -> Option<Trace> {
        self.select(1, fits).traces.pop()
    }

    pub fn series(&self, query: &SeriesQuery, now: Timestamp) -> TrafficSeries {
        // A copy, so that no call waits while the percentiles are worked out.
        let track = self.state.lock().series.track(query.range.unwrap_or_default()).clone();
        track.view(query.kind, now)
    }

    /// Forgets the calls. The totals and the series stay.
    pub fn clear(&self) {
        let mut state = self.state.lock();
        state.revision += 1;
        let forgotten = std::mem::take(&mut state.by_category);
        drop((state, forgotten));
        self.notify();
    }

    /// Sums calls up as events. It sleeps while there are none.
    pub async fn report(&self, events: &Events) {
        loop {
            self.wake.notified().await;
            self.changed.store(false, Ordering::Relaxed);
            events.publish(Event::Activity { totals: self.totals() });
            tokio::time::sleep(REPORT_EVERY).await;
        }
    }

    /// Counts the call, and returns its id.
    fn file(&self, mut trace: Trace) -> u64 {
        if trace.status.is_some() && trace.category() != Category::TurnedAway {
            self.latencies[trace.kind as usize].observe(trace.took.as_secs_f64());
        }
        let mut state = self.state.lock();
        state.revision += 1;
        state.last_id += 1;
        let id = state.last_id;
        trace.id = id;
        state.count(&trace);
        let displaced = self.insert(&mut state, trace);
        drop((state, displaced));
        self.notify();
        id
    }

    /// Replaces a call that went on after it was filed, as `before`.
    fn refile(&self, trace: Trace, before: CallOutcome) {
        let mut state = self.state.lock();
        state.revision += 1;
        let revision = state.revision;
        let was_kept = state.by_category.iter_mut().any(|category| {
            let place = category.binary_search_by_key(&trace.id, |it| it.id);
            place.is_ok_and(|place| category.remove(place).is_some())
        });
        let has_failed = trace.outcome() == CallOutcome::Failed && before != CallOutcome::Failed;
        if has_failed {
            state.count_failure(&trace);
            state.series.count_late_failure(&trace, before, revision);
        }
        if was_kept || has_failed {
            self.insert(&mut state, trace);
        }
        drop(state);
        self.notify();
    }

    /// Returns the call that made room.
    fn insert(&self, state: &mut State, mut trace: Trace) -> Option<Trace> {
        trace.bodies.take_if(|_| self.body_bytes.load(Ordering::Relaxed) == 0);
        trace.revision = state.revision;
        let category = &mut state.by_category[trace.category() as usize];
        let displaced =
            if category.len() >= state.category_length { category.pop_front() } else { None };
        match category.back() {
            Some(last) if last.id > trace.id => {
                category.insert(category.partition_point(|it| it.id < trace.id), trace)
            }
            _ => category.push_back(trace),
        }
        displaced
    }
}

impl State {
    fn count(&mut self, trace: &Trace) {
        self.series.count(trace, trace.category() != Category::TurnedAway, self.revision);
        if trace.outcome() == CallOutcome::Failed {
            self.count_failure(trace);
        }
        let totals = &mut self.totals;
        match trace.kind {
            _ if !trace.counts() => {}
            CallKind::Model => totals.model_calls += 1,
            CallKind::Capability => {
                totals.calls += 1;
                totals.hits += u64::from(trace.cold == Some(false));
                totals.cold_starts += u64::from(trace.cold == Some(true));
            }
        }
    }

    fn count_failure(&mut self, trace: &Trace) {
        match trace.kind {
            _ if !trace.counts() => {}
            CallKind::Model => self.totals.model_failures += 1,
            CallKind::Capability => self.totals.failures += 1,
        }
    }
}
