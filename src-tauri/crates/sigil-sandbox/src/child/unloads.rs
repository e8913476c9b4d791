//! Counts the large instances that the parent has unloaded, and whose memory is not yet free.
//!
//! The parent gives their room to others at once. On a busy machine those could fill it before the
//! threads that free it have had a core.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// A smaller instance is not worth waiting for.
const LARGE: usize = 4 << 20;

/// A thread that is stuck in native code never frees its instance.
const PATIENCE: Duration = Duration::from_millis(250);

static PENDING: Mutex<usize> = Mutex::new(0);
static DONE: Condvar = Condvar::new();

/// Dropped once the instance's memory is free.
pub struct Unload(());

impl Unload {
    pub fn begin(memory_bytes: usize) -> Option<Self> {
        (memory_bytes >= LARGE).then(|| {
            *PENDING.lock() += 1;
            Self(())
        })
    }
}

impl Drop for Unload {
    fn drop(&mut self) {
        *PENDING.lock() -= 1;
        DONE.notify_all();
    }
}

pub fn wait() {
    DONE.wait_while_for(&mut PENDING.lock(), |pending| *pending > 0, PATIENCE);
}
