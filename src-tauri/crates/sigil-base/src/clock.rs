//! The runtime's one source of time, so that a test can own it.

mod steady;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use sigil_core::{TimeZone, Timestamp};
use tokio::sync::watch;

pub use steady::Heartbeat;
use steady::Steady;

/// The wall clock running ahead of the steady one by this much means that the machine has slept.
const SLEEP_GAP: Duration = Duration::from_secs(10);

/// By default, the system's clocks.
#[derive(Clone, Debug)]
pub struct Clock(Source);

#[derive(Clone, Debug)]
enum Source {
    System(Arc<Steady>),
    Manual(Arc<watch::Sender<Reading>>),
}

/// Moves a [`Clock`] that otherwise stands still.
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<watch::Sender<Reading>>);

#[derive(Debug)]
struct Reading {
    steady: Instant,
    wall: Timestamp,
    zone: TimeZone,
}

impl Default for Clock {
    fn default() -> Self {
        Self(Source::System(Arc::new(Steady::new(Instant::now()))))
    }
}

impl Clock {
    /// It stands still while the machine sleeps or the app is paused, so it is not [`Instant::now`].
    pub fn now(&self) -> Instant {
        match &self.0 {
            Source::System(steady) => steady.read(Instant::now()),
            Source::Manual(manual) => manual.borrow().steady,
        }
    }

    pub fn wall(&self) -> Timestamp {
        match &self.0 {
            Source::System(_) => {
                Timestamp(0) + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
            }
            Source::Manual(manual) => manual.borrow().wall,
        }
    }

    /// The owner's. A change to the system's shows within five minutes.
    pub fn time_zone(&self) -> TimeZone {
        match &self.0 {
            Source::System(_) => TimeZone::try_system().unwrap_or(TimeZone::UTC),
            Source::Manual(manual) => manual.borrow().zone.clone(),
        }
    }

    /// Whether the machine has slept or the app was paused since the two clocks read so.
    pub fn has_paused_since(&self, (steady, wall): (Instant, Timestamp)) -> bool {
        matches!(&self.0, Source::System(it) if it.has_stopped_since(steady, Instant::now()))
            || self.wall().since(wall) > self.now() - steady + SLEEP_GAP
    }

    pub fn notice_pauses(&self) -> Option<Heartbeat> {
        match &self.0 {
            Source::System(steady) => Some(steady.start_heartbeat()),
            Source::Manual(_) => None,
        }
    }

    pub async fn sleep_until(&self, deadline: Instant) {
        match &self.0 {
            Source::System(_) => loop {
                tokio::time::sleep(deadline - self.now()).await;
                if self.now() >= deadline {
                    return;
                }
            },
            // The wait cannot fail, since `self` keeps the sender.
            Source::Manual(manual) => {
                drop(manual.subscribe().wait_for(|it| it.steady >= deadline).await)
            }
        }
    }

    /// `None` if the deadline comes first. Work that is ready costs no timer.
    pub async fn until<T>(&self, deadline: Instant, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            result = work => Some(result),
            () = self.sleep_until(deadline) => None,
        }
    }

    pub async fn within<T>(&self, span: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.until(self.now() + span, work).await
    }
}

impl ManualClock {
    pub fn starting_at(wall: Timestamp) -> Self {
        Self(Arc::new(watch::Sender::new(Reading {
            steady: Instant::now(),
            wall,
            zone: TimeZone::UTC,
        })))
    }

    pub fn clock(&self) -> Clock {
        Clock(Source::Manual(self.0.clone()))
    }

    pub fn advance(&self, span: Duration) {
        self.0.send_modify(|it| (it.steady, it.wall) = (it.steady + span, it.wall + span));
    }

    /// As when the laptop sleeps: only the wall clock goes on.
    pub fn suspend_for(&self, span: Duration) {
        self.0.send_modify(|it| it.wall = it.wall + span);
    }

    pub fn set_back(&self, span: Duration) {
        self.0.send_modify(|it| it.wall = it.wall - span);
    }

    pub fn travel_to(&self, zone: TimeZone) {
        self.0.send_modify(|it| it.zone = zone);
    }
}

pub fn rfc3339(time: Timestamp) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + time.since(Timestamp(0))).to_string()
}

pub fn milliseconds(span: Duration) -> f64 {
    span.as_micros() as f64 / 1000.0
}
