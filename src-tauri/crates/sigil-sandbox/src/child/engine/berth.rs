//! Holds an instance's engine between its turns, and packs a small one that has been idle for a while.

use std::time::{Duration, Instant};

use super::Engine;

/// An engine is packed after one to two of these without use. So steady calls set no alarm each.
const PERIOD: Duration = Duration::from_secs(1);
/// A larger one would take more than a millisecond to unpack.
const LARGEST: usize = 1 << 20;

pub struct Berth {
    engine: Engine,
    idleness: Idleness,
}

impl Berth {
    pub fn new(engine: Engine) -> Self {
        Self { engine, idleness: Idleness::default() }
    }

    pub fn engine(&mut self) -> &Engine {
        self.engine.runtime.unpack();
        &self.engine
    }

    /// Before a run for mail.
    pub fn wake(&mut self) {
        self.engine().runtime.read_ahead();
    }

    /// After a run, which was for mail or else for an alarm. Gives when the next run is due.
    #[allow(unsafe_code)]
    pub fn rest(&mut self, had_mail: bool, now: Instant) -> Option<Instant> {
        let deadline = self.engine().next_deadline();
        let is_small = self.engine.shared.governor.memory_used() <= LARGEST;
        if self.idleness.has_lasted(had_mail, now) && is_small {
            // SAFETY: the engine is reached only through `engine`, and `drop` unpacks it too.
            unsafe { self.engine.runtime.pack() };
        }
        deadline.into_iter().chain(self.idleness.next_look).min()
    }
}

impl Drop for Berth {
    fn drop(&mut self) {
        self.engine();
    }
}

#[derive(Default)]
struct Idleness {
    next_look: Option<Instant>,
    was_used: bool,
}

impl Idleness {
    fn has_lasted(&mut self, is_used: bool, now: Instant) -> bool {
        self.was_used |= is_used;
        match self.next_look {
            Some(due) if due > now => {}
            Some(_) if !self.was_used => self.next_look = None,
            _ => *self = Self { next_look: Some(now + PERIOD), was_used: false },
        }
        self.next_look.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_a_whole_period_without_use() {
        let (start, mut idleness) = (Instant::now(), Idleness::default());
        let runs =
            [(0, true), (5, true), (10, false), (15, false), (20, false), (90, true), (100, false)];
        let seen = runs
            .map(|(tenths, is_used)| idleness.has_lasted(is_used, start + PERIOD * tenths / 10));
        assert_eq!(seen, [false, false, false, false, true, false, true]);
    }
}
