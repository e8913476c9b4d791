//! Setting and clearing timers.

use std::time::Duration;

use rquickjs::Result;

use super::Natives;
use crate::child::engine::state::{Callback, TimerKind};
use crate::wire::Id;

/// About 25 days, the most that browsers allow.
const MAX_DELAY_MS: f64 = i32::MAX as f64;

pub fn define(natives: &Natives<'_>) -> Result<()> {
    natives.add_with("set", |shared| {
        move |callback: Callback, milliseconds: f64, repeats: bool| {
            let kind = if repeats { TimerKind::Interval } else { TimerKind::Timeout };
            shared.state.borrow_mut().set_timer(callback, delay(milliseconds), kind)
        }
    })?;
    natives.add_with("setDeadline", |shared| {
        move |callback: Callback, milliseconds: f64| {
            shared.state.borrow_mut().set_timer(callback, delay(milliseconds), TimerKind::Deadline)
        }
    })?;
    natives
        .add_with("clear", |shared| move |timer: Id| shared.state.borrow_mut().clear_timer(timer))
}

pub fn define_for_node(natives: &Natives<'_>) -> Result<()> {
    define(natives)?;
    natives.add_with("setImmediate", |shared| {
        move |callback: Callback| {
            shared.state.borrow_mut().set_timer(callback, Duration::ZERO, TimerKind::Immediate)
        }
    })
}

fn delay(milliseconds: f64) -> Duration {
    // The cast takes NaN to zero.
    Duration::from_millis(milliseconds.clamp(0.0, MAX_DELAY_MS) as u64)
}
