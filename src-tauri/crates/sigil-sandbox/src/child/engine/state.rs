//! The bookkeeping of one instance: its calls, and the tasks that they wait for.
//!
//! Nothing here runs a script. What a script should hear is queued as a [`Wakeup`] for the engine,
//! and what the parent should hear goes to the governor.

mod calls;
mod inflow;
mod ops;
mod outflow;
mod tasks;
mod timers;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rquickjs::{Function, Persistent};

use self::calls::Call;
pub use self::inflow::Read;
use self::tasks::Task;
use crate::LogLevel;
use crate::child::governor::Governor;
use crate::wire::{Flow, Id, Reply, Report, START};

/// A change in memory use is reported once it is this large, and an eighth of the last figure.
const NOTICEABLE: usize = 256 << 10;

pub type Callback = Persistent<Function<'static>>;

pub struct Wakeup {
    pub call: Id,
    pub callback: Callback,
    pub signal: Signal,
}

pub enum Signal {
    Ready,
    Closed,
    Reply(Result<Reply, String>),
}

pub struct State {
    governor: Arc<Governor>,
    calls: BTreeMap<Id, Call>,
    tasks: BTreeMap<Id, Task>,
    /// The timers among the tasks, in the order in which they fire.
    timers: BTreeSet<(Instant, Id)>,
    /// When each answered call's `waitUntil` runs out.
    lingering: BTreeSet<(Instant, Id)>,
    wakeups: VecDeque<Wakeup>,
    /// Calls that the parent may need to hear about.
    changed: Vec<Id>,
    /// The call whose turn it is.
    current: Id,
    /// When this turn set its first timer.
    turn_time: Option<Instant>,
    next_id: Id,
    reported_memory: usize,
}

impl State {
    pub fn new(governor: Arc<Governor>) -> Self {
        Self {
            governor,
            calls: BTreeMap::new(),
            tasks: BTreeMap::new(),
            timers: BTreeSet::new(),
            lingering: BTreeSet::new(),
            wakeups: VecDeque::new(),
            changed: Vec::new(),
            current: START,
            turn_time: None,
            next_id: 1,
            reported_memory: 0,
        }
    }

    /// Gives the CPU time that the call has spent, and its limit.
    pub fn begin_turn(&mut self, call: Id) -> Option<(Duration, Duration)> {
        (self.current, self.turn_time) = (call, None);
        self.calls.get(&call).map(|call| (call.cpu_time, call.limits.cpu_time))
    }

    pub fn end_turn(&mut self, call: Id, cpu_time: Duration) {
        if let Some(call) = self.calls.get_mut(&call) {
            call.cpu_time = cpu_time;
        }
        let used = self.governor.memory_used();
        let change = used.abs_diff(self.reported_memory);
        if change >= NOTICEABLE.max(self.reported_memory / 8) || call == START {
            self.reported_memory = used;
            self.governor.report(Report::Resized(used as u64));
        }
    }

    pub fn next_wakeup(&mut self) -> Option<Wakeup> {
        self.wakeups.pop_front()
    }

    pub fn log(&mut self, level: LogLevel, message: String) {
        let call = self.current;
        if let Some(message) = self.calls.get_mut(&call).and_then(|call| call.logs.admit(message)) {
            self.governor.report(Report::Log { call, level, message });
        }
    }

    pub fn flow(&mut self, stream: Id, flow: Flow) {
        match flow {
            Flow::Data(bytes) => self.feed_inflow(stream, &bytes, None),
            Flow::End => self.feed_inflow(stream, &[], Some(Ok(()))),
            Flow::Error(message) => self.feed_inflow(stream, &[], Some(Err(message))),
            Flow::Credit(bytes) => self.grant(stream, bytes as usize),
            Flow::Close => self.close_outflow(stream),
        }
    }

    /// Acts on one deadline that has passed, if there is one.
    pub fn expire_next(&mut self, now: Instant) -> bool {
        self.fire_timer(now) || self.stop_lingering(now)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let lingering = self.lingering.first().map(|(until, _)| *until);
        self.next_timer().map(|(due, _)| due).into_iter().chain(lingering).min()
    }

    fn new_id(&mut self) -> Id {
        self.next_id += 2;
        self.next_id - 2
    }

    fn report_flow(&self, stream: Id, flow: Flow) {
        self.governor.report(Report::Flow { stream, flow });
    }
}
