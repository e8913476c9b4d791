//! Elastic threads. A script cannot be pre-empted, so an instance with work must not wait for a thread
//! that a slow one is using.
//!
//! Quick calls are best served by a few threads that keep coming back, so only half as many as there
//! are cores are summoned unasked. A script that turns out slow sends for its relief, and the watchdog
//! does so for one that is in native code. Threads then come, each summoning the next, until the queue
//! is empty.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::Mutex;

use super::actor::Actor;
use super::engine;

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
    /// The last to rest is the first to be woken, so that the others grow old and end.
    idle: Vec<Thread>,
    threads: usize,
    summoned: bool,
    /// The queue has been kept waiting, and has not been empty since.
    hurried: bool,
}

impl Pool {
    pub fn new(cores: usize) -> Self {
        Self { state: Mutex::default(), eager: cores.div_ceil(2) }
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

    fn summon(&'static self, mut state: parking_lot::MutexGuard<'_, State>) {
        state.hurried &= !state.queue.is_empty();
        let is_enough = !state.hurried && state.threads - state.idle.len() >= self.eager;
        if state.summoned || state.queue.is_empty() || is_enough {
            return;
        }
        if let Some(thread) = state.idle.pop() {
            state.summoned = true;
            drop(state);
            thread.unpark();
        } else if state.threads < MAX_THREADS {
            let builder = thread::Builder::new().name("script".into()).stack_size(STACK);
            match builder.spawn(|| self.work()) {
                Ok(_) => (state.threads, state.summoned) = (state.threads + 1, true),
                // The queue is served as soon as a thread comes back to it.
                Err(error) => eprintln!("no thread could be started: {error}"),
            }
        }
    }

    fn work(&'static self) {
        let me = thread::current();
        let mut state = self.state.lock();
        loop {
            state.summoned = false;
            while let Some(actor) = state.queue.pop_front() {
                self.summon(state);
                actor.run();
                drop(actor);
                state = self.state.lock();
            }

            state.idle.push(me.clone());
            drop(state);
            thread::park_timeout(IDLE_LIFE);
            state = self.state.lock();
            // Still on the list means not summoned. Ending on a spurious wake-up does no harm.
            if let Some(place) = state.idle.iter().position(|thread| thread.id() == me.id()) {
                state.idle.remove(place);
                state.threads -= 1;
                return;
            }
        }
    }
}
