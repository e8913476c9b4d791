//! Wakes instances when their next timer is due, so that waiting takes no thread of their own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::actor::Actor;
use crate::wire::InstanceId;

#[derive(Default)]
pub struct Alarms {
    state: Mutex<State>,
    sooner: Condvar,
}

#[derive(Default)]
struct State {
    /// At most one for each instance.
    alarms: BTreeMap<(Instant, InstanceId), Arc<Actor>>,
    sleeping_until: Option<Instant>,
}

impl Alarms {
    /// Moves the actor's alarm, which may have rung already.
    pub fn reset(&self, actor: &Arc<Actor>, from: Option<Instant>, to: Option<Instant>) {
        let mut state = self.state.lock();
        if let Some(from) = from {
            state.alarms.remove(&(from, actor.id()));
        }
        if let Some(to) = to {
            state.alarms.insert((to, actor.id()), actor.clone());
            if state.sleeping_until.is_none_or(|until| to < until) {
                self.sooner.notify_one();
            }
        }
    }

    pub fn run(&self) {
        let mut state = self.state.lock();
        loop {
            state.sleeping_until = state.alarms.keys().next().map(|(due, _)| *due);
            match state.sleeping_until {
                None => self.sooner.wait(&mut state),
                Some(due) if due > Instant::now() => _ = self.sooner.wait_until(&mut state, due),
                Some(_) => {
                    if let Some((_, actor)) = state.alarms.pop_first() {
                        MutexGuard::unlocked(&mut state, || actor.wake());
                    }
                }
            }
        }
    }
}
