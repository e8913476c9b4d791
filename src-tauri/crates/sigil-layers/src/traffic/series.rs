//! Calls and their latency over time, in memory that does not grow with the traffic.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sigil_api::wire::{CallKind, CallOutcome, SeriesPoint, SeriesRange, TrafficSeries};
use sigil_base::history::SavedBucket;
use sigil_core::Timestamp;

use super::trace::Trace;

/// Each doubling of latency is cut into 2^3 bins, so a bin's middle is within 7% of its members.
const FINE_BITS: u32 = 3;
/// Microseconds up to `u32::MAX`, which is over an hour.
const BINS: usize = ((33 - FINE_BITS) << FINE_BITS) as usize;

pub(super) struct Series {
    /// By [`SeriesRange`].
    tracks: [Track; 3],
}

/// A ring of buckets, each at the place that its number gives it. A clock that is set back or has
/// slept then needs no care: a bucket with another number is simply not the one that was asked for.
#[derive(Clone)]
pub(super) struct Track {
    started_at: Timestamp,
    step_ms: i64,
    buckets: Vec<Option<Box<Bucket>>>,
}

/// It is stored as this JSON.
#[derive(Clone, Serialize, Deserialize)]
struct Bucket {
    number: i64,
    #[serde(skip)]
    revision: u64,
    by_kind: [Tally; 2],
}

#[derive(Clone, Serialize, Deserialize)]
struct Tally {
    /// By [`CallOutcome`].
    outcomes: [u64; 5],
    hits: u64,
    cold_starts: u64,
    cached: u64,
    #[serde(with = "sparse")]
    latencies: [u32; BINS],
}

impl Series {
    pub fn new(started_at: Timestamp) -> Self {
        let track = |step_ms, length| Track { started_at, step_ms, buckets: vec![None; length] };
        Self { tracks: [track(5_000, 180), track(600_000, 144), track(3_600_000, 168)] }
    }

    pub fn track(&self, range: SeriesRange) -> &Track {
        &self.tracks[range as usize]
    }

    pub fn started_at(&self) -> Timestamp {
        self.tracks[0].started_at
    }

    pub fn restore(&mut self, started_at: Timestamp, saved: &[SavedBucket]) {
        for track in &mut self.tracks {
            track.started_at = started_at;
            for bucket in saved.iter().filter(|it| it.step_ms == track.step_ms) {
                if let Some(place) = track.buckets.get_mut(bucket.place as usize) {
                    *place = serde_json::from_str(&bucket.json).ok();
                }
            }
        }
    }

    pub fn changed_since(&self, revision: u64) -> Vec<SavedBucket> {
        let mut changed = Vec::new();
        for Track { step_ms, buckets, .. } in &self.tracks {
            for (place, bucket) in (0..).zip(buckets) {
                let bucket = bucket.as_ref().filter(|it| it.revision > revision);
                let json = bucket.and_then(|it| serde_json::to_string(it).ok());
                changed.extend(json.map(|json| SavedBucket { step_ms: *step_ms, place, json }));
            }
        }
        changed
    }

    pub fn count(&mut self, trace: &Trace, is_timed: bool, revision: u64) {
        let outcome = trace.outcome();
        let is_cached = trace.is_cached();
        let bin = bin_of(trace.took);
        for track in &mut self.tracks {
            let bucket = track.open(trace.at);
            bucket.revision = revision;
            let tally = &mut bucket.by_kind[trace.kind as usize];
            tally.outcomes[outcome as usize] += 1;
            tally.hits += u64::from(trace.cold == Some(false));
            tally.cold_starts += u64::from(trace.cold == Some(true));
            tally.cached += u64::from(is_cached);
            tally.latencies[bin] = tally.latencies[bin].saturating_add(is_timed.into());
        }
    }

    /// A call that was counted as `before` has broken off.
    pub fn count_late_failure(&mut self, trace: &Trace, before: CallOutcome, revision: u64) {
        for track in &mut self.tracks {
            let number = trace.at.0.div_euclid(track.step_ms);
            let place = track.place_of(number);
            if let Some(bucket) = track.buckets[place].as_mut().filter(|it| it.number == number) {
                bucket.revision = revision;
                let outcomes = &mut bucket.by_kind[trace.kind as usize].outcomes;
                outcomes[before as usize] = outcomes[before as usize].saturating_sub(1);
                outcomes[CallOutcome::Failed as usize] += 1;
            }
        }
    }
}

impl Track {
    pub fn view(&self, kind: Option<CallKind>, now: Timestamp) -> TrafficSeries {
        let last = now.0.div_euclid(self.step_ms);
        let first = last + 1 - self.buckets.len() as i64;
        let mut total = Tally::EMPTY;
        let mut points = Vec::new();
        for number in self.started_at.0.div_euclid(self.step_ms).clamp(first, last)..=last {
            let mut sum = Tally::EMPTY;
            let bucket = self.buckets[self.place_of(number)].as_ref();
            if let Some(bucket) = bucket.filter(|it| it.number == number) {
                let kinds = [CallKind::Capability, CallKind::Model].into_iter();
                for asked in kinds.filter(|it| kind.is_none_or(|kind| kind == *it)) {
                    sum.add(&bucket.by_kind[asked as usize]);
                }
                total.add(&sum);
            }
            points.push(sum.point(number * self.step_ms));
        }
        let from = first * self.step_ms;
        TrafficSeries { from, to: now.0, step_ms: self.step_ms, points, total: total.point(from) }
    }

    fn place_of(&self, number: i64) -> usize {
        number.rem_euclid(self.buckets.len() as i64) as usize
    }

    fn open(&mut self, at: Timestamp) -> &mut Bucket {
        let number = at.0.div_euclid(self.step_ms);
        let place = self.place_of(number);
        self.buckets[place].take_if(|bucket| bucket.number != number);
        self.buckets[place].get_or_insert_with(|| {
            Box::new(Bucket { number, revision: 0, by_kind: [Tally::EMPTY; 2] })
        })
    }
}

impl Tally {
    const EMPTY: Self =
        Self { outcomes: [0; 5], hits: 0, cold_starts: 0, cached: 0, latencies: [0; BINS] };

    fn add(&mut self, other: &Self) {
        self.outcomes.iter_mut().zip(other.outcomes).for_each(|(sum, more)| *sum += more);
        self.hits += other.hits;
        self.cold_starts += other.cold_starts;
        self.cached += other.cached;
        for (sum, more) in self.latencies.iter_mut().zip(&other.latencies) {
            *sum = sum.saturating_add(*more);
        }
    }

    fn point(&self, at: i64) -> SeriesPoint {
        let timed: u64 = self.latencies.iter().copied().map(u64::from).sum();
        let percentile = |percent: u64| {
            let rank = (timed * percent).div_ceil(100).max(1);
            let mut seen = 0;
            let bin = self.latencies.iter().position(|count| {
                seen += u64::from(*count);
                seen >= rank
            });
            bin.map(|bin| middle_of(bin) as f64 / 1000.0)
        };
        SeriesPoint {
            at,
            calls: self.outcomes.iter().sum(),
            failed: self.outcomes[CallOutcome::Failed as usize],
            rejected: self.outcomes[CallOutcome::Rejected as usize],
            degraded: self.outcomes[CallOutcome::Degraded as usize],
            hits: self.hits,
            cold_starts: self.cold_starts,
            cached: self.cached,
            p50_ms: percentile(50),
            p95_ms: percentile(95),
            p99_ms: percentile(99),
        }
    }
}

/// As a small float: an exponent, and the bits that follow the leading one.
fn bin_of(latency: Duration) -> usize {
    let micros = u32::try_from(latency.as_micros()).unwrap_or(u32::MAX);
    let shift = micros.checked_ilog2().unwrap_or(0).saturating_sub(FINE_BITS);
    ((shift << FINE_BITS) + (micros >> shift)) as usize
}

/// In microseconds.
fn middle_of(bin: usize) -> u64 {
    let shift = (bin as u64 >> FINE_BITS).saturating_sub(1);
    let leading = bin as u64 - (shift << FINE_BITS);
    (leading << shift) + (1 << shift) / 2
}

/// Most bins are empty, so only the others are stored.
mod sparse {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::BINS;

    pub fn serialize<S: Serializer>(bins: &[u32; BINS], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(bins.iter().enumerate().filter(|(_, count)| **count > 0))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<[u32; BINS], D::Error> {
        let mut bins = [0; BINS];
        for (bin, count) in Vec::<(usize, u32)>::deserialize(from)? {
            bins[bin.min(BINS - 1)] = count;
        }
        Ok(bins)
    }
}
