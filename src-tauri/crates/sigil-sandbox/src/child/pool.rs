//! Elastic threads. A script cannot be pre-empted, so an instance with work never waits for a thread
//! that another is using.
//!
//! Only one thread at a time is on its way to the queue. When it takes an instance and leaves others
//! behind, it summons the next. So a burst of quick calls is served by the few threads that keep
//! coming back, and each call that turns out slow has already sent for its relief.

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

#[derive(Default)]
pub struct Pool(Mutex<State>);

#[derive(Default)]
struct State {
    queue: VecDeque<Arc<Actor>>,
    /// The last to rest is the first to be woken, so that the others grow old and end.
    idle: Vec<Thread>,
    threads: usize,
    summoned: bool,
}

impl Pool {
    /// An actor is submitted only while it is neither queued nor running.
    pub fn submit(&'static self, actor: Arc<Actor>) {
        let mut state = self.0.lock();
        state.queue.push_back(actor);
        self.summon(state);
    }

    fn summon(&'static self, mut state: parking_lot::MutexGuard<'_, State>) {
        if state.summoned || state.queue.is_empty() {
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
        let mut state = self.0.lock();
        loop {
            state.summoned = false;
            while let Some(actor) = state.queue.pop_front() {
                self.summon(state);
                actor.run();
                drop(actor);
                state = self.0.lock();
            }

            state.idle.push(me.clone());
            drop(state);
            thread::park_timeout(IDLE_LIFE);
            state = self.0.lock();
            // Still on the list means not summoned. Ending on a spurious wake-up does no harm.
            if let Some(place) = state.idle.iter().position(|thread| thread.id() == me.id()) {
                state.idle.remove(place);
                state.threads -= 1;
                return;
            }
        }
    }
}
