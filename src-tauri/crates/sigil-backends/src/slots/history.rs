//! The record of page-ins and evictions, and the alert that comes of too many.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use sigil_api::wire::{AlertCode, Event, Movement, PagingKind, PagingQuery, PagingRecord};
use sigil_base::clock::{Clock, milliseconds};
use sigil_base::config::Settings;
use sigil_base::events::Events;
use sigil_core::{CapabilityId, EvictionCause, PageInCause, ThrashDetector};

const DEFAULT_PAGE: usize = 100;

pub struct History {
    state: Mutex<State>,
    unsaved: AtomicBool,
    settings: Settings,
    clock: Clock,
    events: Events,
}

struct State {
    /// Oldest first.
    records: VecDeque<PagingRecord>,
    saved_up_to: i64,
    eviction_count: u64,
    last_page_in: Duration,
    /// Among capabilities, and among MCP servers.
    thrash: [ThrashDetector; 2],
}

impl History {
    /// How many records are kept, in memory and on disk.
    pub const LENGTH: usize = 2000;

    pub fn new(
        records: Vec<PagingRecord>,
        eviction_count: u64,
        settings: Settings,
        clock: Clock,
        events: Events,
    ) -> Self {
        let state = State {
            saved_up_to: records.last().map_or(0, |record| record.id),
            records: records.into(),
            eviction_count,
            last_page_in: Duration::ZERO,
            thrash: Default::default(),
        };
        Self { state: Mutex::new(state), unsaved: AtomicBool::new(false), settings, clock, events }
    }

    /// The newest first.
    pub fn records(&self, query: &PagingQuery) -> Vec<PagingRecord> {
        let kind = |record: &PagingRecord| match record.movement {
            Movement::PageIn { .. } => PagingKind::PageIn,
            Movement::Eviction { .. } => PagingKind::Eviction,
        };
        let state = self.state.lock();
        (state.records.iter().rev())
            .filter(|record| query.before.is_none_or(|before| record.id < before))
            .filter(|record| query.kind.is_none_or(|wanted| kind(record) == wanted))
            .take(query.limit.unwrap_or(DEFAULT_PAGE))
            .cloned()
            .collect()
    }

    /// A removal, a switch of backend or a change of settings frees a slot too, but is not counted.
    pub fn eviction_count(&self) -> u64 {
        self.state.lock().eviction_count
    }

    pub fn last_page_in(&self) -> Duration {
        self.state.lock().last_page_in
    }

    /// The order of the residents has changed, and is due to be saved.
    pub fn note_reordering(&self) {
        self.unsaved.store(true, Ordering::Relaxed);
    }

    /// The records not yet saved, or `None` if there is nothing to save at all.
    pub fn take_unsaved(&self) -> Option<Vec<PagingRecord>> {
        self.unsaved.swap(false, Ordering::Relaxed).then(|| {
            let state = self.state.lock();
            state.records.iter().filter(|record| record.id > state.saved_up_to).cloned().collect()
        })
    }

    pub fn mark_saved(&self, records: &[PagingRecord]) {
        if let Some(last) = records.last() {
            self.state.lock().saved_up_to = last.id;
        }
    }

    /// There is more room now, so what happened with less says nothing.
    pub fn forget_thrashing(&self) {
        self.state.lock().thrash = Default::default();
        self.review_thrashing();
    }

    /// Raises or ends the alert.
    pub fn review_thrashing(&self) {
        let config = self.settings.load();
        let now = self.clock.wall();
        let [verdict, of_servers] =
            self.state.lock().thrash.each_mut().map(|it| it.verdict(config.thrash_policy(), now));
        let of_servers = of_servers.map(|thrashing| {
            let key = if thrashing.short_of_memory { "memory_mb" } else { "slots" };
            format!(
                "MCP servers keep evicting one another, and each start takes time. Raise mcp.{key}."
            )
        });
        let message = verdict.map(|thrashing| {
            let remedy = if thrashing.short_of_memory {
                format!("Raise local.total_memory_mb above {}", config.local.total_memory_mb.0)
            } else {
                let mut remedy = config.more_slots(thrashing.capabilities);
                remedy[..1].make_ascii_uppercase();
                remedy
            };
            format!(
                "Capabilities keep evicting one another: {} of them were called back {} times within {}. {remedy}.",
                thrashing.capabilities,
                thrashing.returns,
                humantime::format_duration(config.scheduler.thrash_window.0),
            )
        });
        self.events.set_alert(AlertCode::Thrashing, message.or(of_servers), now);
    }

    pub(super) fn paged_in(
        &self,
        id: &CapabilityId,
        cause: PageInCause,
        evicted: Option<CapabilityId>,
        took: Duration,
    ) {
        self.record(
            id,
            Movement::PageIn { cause, evicted: evicted.map(|id| id.to_string()) },
            took,
        );
        if cause == PageInCause::Call {
            self.review_thrashing();
        }
    }

    pub(super) fn evicted(
        &self,
        id: &CapabilityId,
        cause: EvictionCause,
        successor: Option<CapabilityId>,
        took: Duration,
    ) {
        self.record(
            id,
            Movement::Eviction { cause, successor: successor.map(|id| id.to_string()) },
            took,
        );
    }

    fn record(&self, id: &CapabilityId, movement: Movement, took: Duration) {
        tracing::debug!(capability = %id, ?movement, ?took);
        let now = self.clock.wall();
        let mut state = self.state.lock();
        let is_server = id.server_name().is_some();
        match movement {
            Movement::PageIn { cause, .. } => {
                if !is_server {
                    state.last_page_in = took;
                }
                if cause == PageInCause::Call {
                    state.thrash[usize::from(is_server)].called_back(
                        id,
                        self.settings.load().thrash_policy(),
                        now,
                    );
                }
            }
            Movement::Eviction { cause, .. } => {
                state.eviction_count += u64::from(!matches!(
                    cause,
                    EvictionCause::Removed | EvictionCause::Switched | EvictionCause::Changed
                ));
                state.thrash[usize::from(is_server)].evicted(id, cause, now);
            }
        }
        let record = PagingRecord {
            id: state.records.back().map_or(1, |last| last.id + 1),
            at: now.0,
            capability: id.to_string(),
            duration_ms: milliseconds(took),
            movement,
        };
        if state.records.len() >= Self::LENGTH {
            state.records.pop_front();
        }
        state.records.push_back(record.clone());
        self.note_reordering();
        self.events.publish(Event::Paging { record });
    }
}
