//! The bookkeeping of one instance: its calls, and the tasks that they wait for.
//!
//! Nothing here runs a script. What a script should hear is queued as a [`Wakeup`] for the engine,
//! and what the parent should hear goes to the governor.

mod calls;
mod cohorts;
mod ending;
mod inflow;
mod ops;
mod outflow;
mod pressure;
mod tasks;
mod timers;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rquickjs::{Function, Persistent};

use self::calls::{Call, Phase};
use self::cohorts::Cohorts;
pub use self::inflow::Read;
pub use self::pressure::Hold;
use self::pressure::Pressure;
use self::tasks::Task;
use self::timers::Suspended;
pub use self::timers::TimerKind;
use crate::LogLevel;
use crate::child::governor::Governor;
use crate::wire::{Flow, Id, Reply, Report, START};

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
    /// The timers that outlived their calls.
    suspended: BTreeMap<Id, Suspended>,
    /// A callback was dropped for good, so some promise may be unable to settle.
    has_lost_callbacks: bool,
    cohorts: Cohorts,
    pressure: Pressure,
    /// When each answered call's time runs out.
    lingering: BTreeSet<(Instant, Id)>,
    wakeups: VecDeque<Wakeup>,
    /// Calls that the parent may need to hear about.
    changed: VecDeque<Id>,
    /// The call whose turn it is.
    current: Id,
    /// When this turn set its first timer.
    turn_time: Option<Instant>,
    /// The hash of the KV key whose value the script has just heard.
    key_just_read: Option<u64>,
    next_id: Id,
}

impl State {
    pub fn new(governor: Arc<Governor>) -> Self {
        Self {
            governor,
            calls: BTreeMap::new(),
            tasks: BTreeMap::new(),
            timers: BTreeSet::new(),
            suspended: BTreeMap::new(),
            has_lost_callbacks: false,
            cohorts: Cohorts::default(),
            pressure: Pressure::default(),
            lingering: BTreeSet::new(),
            wakeups: VecDeque::new(),
            changed: VecDeque::new(),
            current: START,
            turn_time: None,
            key_just_read: None,
            next_id: 1,
        }
    }

    /// Gives the CPU time that the call has spent, and its limit.
    pub fn begin_turn(&mut self, call: Id) -> Option<(Duration, Duration)> {
        self.current = call;
        self.turn_time = None;
        self.calls.get(&call).map(|call| (call.cpu_time, call.limits.cpu_time))
    }

    pub fn end_turn(&mut self, id: Id, cpu_time: Duration) {
        if let Some(call) = self.calls.get_mut(&id) {
            call.cpu_time = cpu_time;
            if call.phase == Phase::Answered && self.changed.back() != Some(&id) {
                self.changed.push_back(id);
            }
        }
        if id == START {
            self.governor.report_memory();
        }
    }

    /// The call whose turn it is.
    pub fn current_call(&self) -> Id {
        self.current
    }

    pub fn next_wakeup(&mut self) -> Option<Wakeup> {
        self.wakeups.pop_front()
    }

    pub fn log(&mut self, level: LogLevel, message: String) {
        self.log_for(self.current, level, message);
    }

    fn log_for(&mut self, call: Id, level: LogLevel, message: String) {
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
        self.hold() != Hold::AllButAnswers && self.fire_timer(now) || self.stop_lingering(now)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let lingering = self.lingering.first().map(|(until, _)| *until);
        let timer = self.next_timer().filter(|_| self.pressure.hold != Hold::AllButAnswers);
        [timer.map(|(due, _)| due), lingering, self.pressure.deadline()].into_iter().flatten().min()
    }

    fn new_id(&mut self) -> Id {
        self.next_id += 2;
        self.next_id - 2
    }

    fn report_flow(&self, stream: Id, flow: Flow) {
        self.governor.report(Report::Flow { stream, flow });
    }
}
