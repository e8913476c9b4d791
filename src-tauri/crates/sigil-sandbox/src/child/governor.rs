//! One instance's limits, and its voice towards the parent. Any thread may use it.
//!
//! A breach is reported the moment that it is seen, and is final. The script may catch the error
//! that it gets, but the parent has stopped listening by then.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::cpu_clock::CpuClock;
use super::interrupt::Interrupter;
use super::outbox::Outbox;
use super::pool::Pool;
use super::unloads;
use crate::wire::frame::FrameError;
use crate::wire::{Breach, Id, InstanceId, NOTICEABLE, Report, ToParent};
use crate::{FileError, FileReply, FileRequest};

/// Far more than a spare takes.
const UNASSIGNED_LIMIT: usize = 16 << 20;

/// An instance may grow by this much, or by [`TOLERANCE`], before it has to ask for room.
const UNASKED_GROWTH: usize = 1 << 20;

/// A change of less than this part of the last figure is not worth a message.
const TOLERANCE: usize = 128;

pub struct Governor {
    pub interrupter: Interrupter,
    /// A spare has none yet, and so nobody to report to.
    id: OnceLock<InstanceId>,
    outbox: &'static Outbox,
    pool: &'static Pool,
    halted: AtomicBool,
    /// Only the thread that runs the engine writes it, so an allocation costs no locked instruction.
    heap: AtomicUsize,
    /// What lies outside the heap.
    charged: AtomicUsize,
    memory_limit: AtomicUsize,
    /// The memory that the parent was last told of.
    reported: AtomicUsize,
    /// The engine has asked for room or for a file, and has had no answer.
    is_asking: Mutex<bool>,
    answered: Condvar,
    file: Mutex<Option<Result<FileReply, FileError>>>,
    turns: Mutex<Turns>,
}

#[derive(Default)]
struct Turns {
    running: Option<Turn>,
    last_begun: Id,
}

/// One unbroken run of JavaScript, charged to one call.
struct Turn {
    call: Id,
    clock: CpuClock,
    began: Duration,
    spent_before: Duration,
    limit: Duration,
}

impl Turn {
    fn spent(&self) -> Duration {
        self.spent_before + self.clock.read().saturating_sub(self.began)
    }
}

impl Governor {
    pub fn new(outbox: &'static Outbox, pool: &'static Pool) -> Arc<Self> {
        Arc::new(Self {
            interrupter: Interrupter::default(),
            id: OnceLock::new(),
            outbox,
            pool,
            halted: AtomicBool::new(false),
            heap: AtomicUsize::new(0),
            charged: AtomicUsize::new(0),
            memory_limit: AtomicUsize::new(UNASSIGNED_LIMIT),
            reported: AtomicUsize::new(0),
            is_asking: Mutex::new(false),
            answered: Condvar::new(),
            file: Mutex::default(),
            turns: Mutex::default(),
        })
    }

    pub fn assign(&self, id: InstanceId, memory_limit: u64) {
        self.id.get_or_init(|| id);
        self.set_memory_limit(memory_limit);
    }

    pub fn id(&self) -> InstanceId {
        self.id.get().copied().unwrap_or_default()
    }

    pub fn outbox(&self) -> &'static Outbox {
        self.outbox
    }

    /// The script has run for a while. Answers and other instances must not wait for it.
    pub fn make_way(&self) {
        self.outbox.flush_if_due();
        self.pool.hurry();
    }

    /// For a report whose size is known to be within a frame's.
    pub fn report(&self, report: Report) {
        if let Some(id) = self.id.get() {
            self.outbox.send(&ToParent::Instance(*id, report));
        }
    }

    pub fn try_report(&self, report: Report) -> Result<(), FrameError> {
        self.outbox.try_send(&ToParent::Instance(self.id(), report))
    }

    pub fn is_halted(&self) -> bool {
        self.halted.load(Relaxed)
    }

    /// Stops the instance without a word, for a parent that has already forgotten it.
    pub fn halt(&self) {
        self.halted.store(true, Relaxed);
        self.end_wait();
    }

    /// Returns false if the instance has stopped, and then no script may run.
    pub fn begin_turn(&self, call: Id, spent_before: Duration, limit: Duration) -> bool {
        let clock = CpuClock::of_this_thread();
        let turn = Turn { call, clock, began: clock.read(), spent_before, limit };
        let mut turns = self.turns.lock();
        if self.is_halted() {
            return false;
        }
        turns.last_begun = turns.last_begun.max(call);
        turns.running = Some(turn);
        true
    }

    /// Returns all that the call has spent so far.
    pub fn end_turn(&self) -> Duration {
        let spent = self.check_cpu();
        self.turns.lock().running = None;
        spent
    }

    pub fn check_cpu(&self) -> Duration {
        let turns = self.turns.lock();
        let Some(turn) = &turns.running else { return Duration::ZERO };
        let spent = turn.spent();
        if spent > turn.limit {
            self.stop(&turns, Breach::Cpu(turn.limit));
        }
        spent
    }

    pub fn memory_used(&self) -> usize {
        self.heap.load(Relaxed) + self.charged.load(Relaxed)
    }

    pub fn memory_limit(&self) -> usize {
        self.memory_limit.load(Relaxed)
    }

    pub fn set_memory_limit(&self, bytes: u64) {
        self.memory_limit.store(usize::try_from(bytes).unwrap_or(usize::MAX), Relaxed);
    }

    /// The heap checks the limit itself, before it grows.
    pub fn set_heap_size(&self, bytes: usize) {
        self.heap.store(bytes, Relaxed);
    }

    /// Blocks the engine until the budget that all instances share has room for `total`, or until
    /// this instance is stopped. Asking first is what keeps many from growing past it at once.
    pub fn wait_for_room(&self, total: usize) {
        let reported = self.reported.load(Relaxed);
        if total <= reported + UNASKED_GROWTH.max(reported / TOLERANCE)
            || self.is_halted()
            || self.id.get().is_none()
        {
            return;
        }
        self.reported.store(total, Relaxed);
        self.ask(Report::Grow(total as u64));
        if !self.is_halted() {
            unloads::wait();
        }
    }

    /// Blocks the engine until the parent has answered. The request has to fit in a frame.
    pub fn wait_for_file(&self, call: Id, request: FileRequest) -> Result<FileReply, FileError> {
        if !self.is_halted() {
            self.ask(Report::File { call, request });
        }
        self.file
            .lock()
            .take()
            .unwrap_or_else(|| Err(FileError::new("ECANCELED", "it was stopped")))
    }

    pub fn deliver_file(&self, result: Result<FileReply, FileError>) {
        *self.file.lock() = Some(result);
        self.end_wait();
    }

    fn ask(&self, question: Report) {
        *self.is_asking.lock() = true;
        self.report(question);
        self.outbox.flush();
        // Another thread has to read the answer.
        self.pool.hurry();
        self.answered.wait_while(&mut self.is_asking.lock(), |it| *it && !self.is_halted());
    }

    pub fn end_wait(&self) {
        *self.is_asking.lock() = false;
        self.answered.notify_one();
    }

    pub fn report_memory(&self) {
        let used = self.memory_used();
        self.reported.store(used, Relaxed);
        self.report(Report::Resized(used as u64));
    }

    pub fn report_memory_if_changed(&self) {
        let reported = self.reported.load(Relaxed);
        if self.memory_used().abs_diff(reported) >= NOTICEABLE.max(reported / TOLERANCE) {
            self.report_memory();
        }
    }

    /// Counts memory that is about to be used, and stops the instance if that is too much.
    pub fn take_memory(&self, bytes: usize) {
        self.charged.fetch_add(bytes, Relaxed);
        if self.memory_used() > self.memory_limit() {
            self.run_out_of_memory();
        }
    }

    pub fn return_memory(&self, bytes: usize) {
        self.charged.fetch_sub(bytes, Relaxed);
    }

    pub fn run_out_of_memory(&self) {
        self.give_up(Breach::Memory(self.memory_limit() as u64));
    }

    pub fn give_up(&self, breach: Breach) {
        self.stop(&self.turns.lock(), breach);
    }

    /// Takes the locked turns, so that no call can begin between the halt and the report.
    fn stop(&self, turns: &Turns, breach: Breach) {
        if self.halted.swap(true, Relaxed) {
            return;
        }
        let culprit = turns.running.as_ref().map(|turn| (turn.call, turn.spent()));
        self.report(Report::Stopped { breach, culprit, last_begun: turns.last_begun });
        self.outbox.flush();
        self.end_wait();
    }
}

/// Memory outside the engine's heap that counts towards an instance's limit while this lives.
pub struct Charge {
    governor: Arc<Governor>,
    bytes: usize,
}

impl Charge {
    pub fn new(governor: &Arc<Governor>, bytes: usize) -> Self {
        governor.take_memory(bytes);
        Self { governor: governor.clone(), bytes }
    }

    pub fn set(&mut self, bytes: usize) {
        self.governor.return_memory(std::mem::replace(&mut self.bytes, bytes));
        self.governor.take_memory(bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.governor.return_memory(self.bytes);
    }
}
