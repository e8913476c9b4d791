//! Elastic threads. A script cannot be pre-empted, so an instance with work must not wait for a thread
//! that a slow one is using.
//!
//! Quick calls are best served by a few threads that keep coming back, so only half as many as there
//! are cores are summoned unasked. A script that turns out slow sends for its relief, and the watchdog
//! does so for one that is in native code. Threads then come, each summoning the next, until the queue
//! is empty.
//!
//! Reading the pipe is a job of the pool too. Waking another thread takes longer than a quick call, so
//! the thread that has read a call runs it, if it would be one of those few. The pipe then waits like
//! anything in the queue, but is the first that a summoned thread turns to.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::actor::Actor;
use super::engine;
use super::intake::Intake;

/// With this many instances running at the same moment, the next one waits.
const MAX_THREADS: usize = 1024;

const IDLE_LIFE: Duration = Duration::from_secs(5);

/// The engine's own limit, and as much again for the native code that a script's last frame calls.
const STACK: usize = 2 * engine::MAX_STACK;

pub struct Pool {
    state: Mutex<State>,
    /// Up to this many threads work without anybody having been slow.
    eager: usize,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Arc<Actor>>,
    /// It is here while no thread has it.
    intake: Option<Box<Intake>>,
    /// A thread is blocked on the pipe.
    is_listening: bool,
    /// The last to rest is the first to be woken, so that the others grow old and end.
    idle: Vec<Thread>,
    threads: usize,
    summoned: bool,
    /// Work has been kept waiting, and there has been some ever since.
    hurried: bool,
}

impl State {
    fn has_work(&self) -> bool {
        !self.queue.is_empty() || self.intake.is_some()
    }

    fn working(&self) -> usize {
        self.threads - self.idle.len() - usize::from(self.is_listening)
    }
}

impl Pool {
    pub fn new(cores: usize) -> Self {
        Self { state: Mutex::default(), eager: cores.div_ceil(2) }
    }

    pub fn start(&'static self, intake: Intake) -> io::Result<()> {
        let mut state = self.state.lock();
        state.intake = Some(Box::new(intake));
        self.add_thread(&mut state)
    }

    /// Some thread is taking its time.
    pub fn hurry(&'static self) {
        let mut state = self.state.lock();
        state.hurried = true;
        self.summon(state);
    }

    pub fn has_queue(&self) -> bool {
        !self.state.lock().queue.is_empty()
    }

    /// An actor is submitted only while it is neither queued nor running.
    pub fn submit(&'static self, actor: Arc<Actor>) {
        let mut state = self.state.lock();
        state.queue.push_back(actor);
        self.summon(state);
    }

    fn summon(&'static self, mut state: MutexGuard<'_, State>) {
        state.hurried &= state.has_work();
        let is_enough = !state.hurried && state.working() >= self.eager;
        if state.summoned || !state.has_work() || is_enough {
            return;
        }
        if let Some(thread) = state.idle.pop() {
            state.summoned = true;
            drop(state);
            thread.unpark();
        } else if state.threads < MAX_THREADS
            && let Err(error) = self.add_thread(&mut state)
        {
            // The work is done as soon as a thread comes back to it.
            eprintln!("no thread could be started: {error}");
        }
    }

    fn add_thread(&'static self, state: &mut State) -> io::Result<()> {
        thread::Builder::new().name("script".into()).stack_size(STACK).spawn(|| self.work())?;
        (state.threads, state.summoned) = (state.threads + 1, true);
        Ok(())
    }

    fn work(&'static self) {
        let me = thread::current();
        let mut state = self.state.lock();
        state.summoned = false;
        loop {
            while state.has_work() {
                if let Some(intake) = state.intake.take() {
                    state = self.listen(intake, state);
                }
                while let Some(actor) = state.queue.pop_front() {
                    self.summon(state);
                    actor.run();
                    drop(actor);
                    state = self.state.lock();
                }
            }

            state.idle.push(me.clone());
            drop(state);
            thread::park_timeout(IDLE_LIFE);
            state = self.state.lock();
            // Still on the list means not summoned. Ending on a spurious wake-up does no harm.
            if let Some(place) = state.idle.iter().position(|thread| thread.id() == me.id()) {
                state.idle.remove(place);
                // A thread that has put the pipe down counts on this one.
                if state.intake.is_none() {
                    state.threads -= 1;
                    return;
                }
            } else {
                state.summoned = false;
            }
        }
    }

    /// Reads the pipe until there is work for this thread, and an idle one that could take over. So
    /// cancels, pings and the answers that scripts are blocked on get through even if no thread can start.
    fn listen(
        &'static self,
        mut intake: Box<Intake>,
        mut state: MutexGuard<'static, State>,
    ) -> MutexGuard<'static, State> {
        loop {
            state.is_listening = true;
            self.summon(state);
            if !intake.receive(|| self.state.lock().is_listening = false) {
                // The process is about to end, and need not free its instances first.
                std::mem::forget(intake);
                return self.state.lock();
            }
            state = self.state.lock();
            let is_wanted = !state.hurried && state.working() <= self.eager;
            if is_wanted && !state.queue.is_empty() && !state.idle.is_empty() {
                state.intake = Some(intake);
                return state;
            }
        }
    }
}
