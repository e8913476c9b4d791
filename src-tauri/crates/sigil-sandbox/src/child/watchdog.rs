//! Enforces the CPU limit from outside the script's thread.
//!
//! The engine asks whether to stop only every ten thousand steps, and one step can be a sort of a
//! million items. From here the call fails on time, whatever its thread is doing. The watchdog
//! sleeps while no script runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::governor::Governor;
use super::outbox::Outbox;
use crate::wire::{InstanceId, ToParent};

const TICK: Duration = Duration::from_millis(10);

/// A stopped instance that keeps its thread for this many ticks is taken to be stuck for good.
const STUCK_AFTER: u32 = 300;

#[derive(Default)]
pub struct Watchdog {
    state: Mutex<State>,
    stirred: Condvar,
}

#[derive(Default)]
struct State {
    running: HashMap<InstanceId, Watched>,
    /// Something has run since the last tick. Under load this saves a wake-up for every call.
    active: bool,
}

struct Watched {
    governor: Arc<Governor>,
    ticks_since_halt: u32,
}

impl Watchdog {
    pub fn watch<T>(&self, governor: &Arc<Governor>, work: impl FnOnce() -> T) -> T {
        let mut state = self.state.lock();
        state
            .running
            .insert(governor.id(), Watched { governor: governor.clone(), ticks_since_halt: 0 });
        state.active = true;
        drop(state);
        self.stirred.notify_one();

        let result = work();
        self.state.lock().running.remove(&governor.id());
        result
    }

    pub fn run(&self, outbox: &Outbox) {
        loop {
            let (running, stuck) = self.tick();
            for governor in running {
                governor.check_cpu();
            }
            if stuck {
                outbox.send(&ToParent::Stuck);
            }
            // A thread in native code may be sitting on other calls' answers.
            outbox.flush_if_due();
            thread::sleep(TICK);
        }
    }

    fn tick(&self) -> (Vec<Arc<Governor>>, bool) {
        let mut state = self.state.lock();
        self.stirred.wait_while(&mut state, |state| !state.active && state.running.is_empty());
        state.active = false;
        let mut stuck = false;
        for watched in state.running.values_mut().filter(|watched| watched.governor.is_halted()) {
            watched.ticks_since_halt = watched.ticks_since_halt.saturating_add(1);
            stuck |= watched.ticks_since_halt == STUCK_AFTER;
        }
        (state.running.values().map(|watched| watched.governor.clone()).collect(), stuck)
    }
}
