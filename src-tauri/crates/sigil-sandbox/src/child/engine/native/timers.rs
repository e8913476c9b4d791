//! Setting and clearing timers.

use std::time::Duration;

use rquickjs::Result;

use super::Natives;
use crate::child::engine::state::Callback;
use crate::wire::Id;

/// About 25 days, the most that browsers allow.
const MAX_DELAY_MS: f64 = i32::MAX as f64;

pub fn define(natives: &Natives<'_>) -> Result<()> {
    natives.add_with("set", |shared| {
        move |callback: Callback, milliseconds: f64, repeats: bool| {
            // The cast takes NaN to zero.
            let delay = Duration::from_millis(milliseconds.clamp(0.0, MAX_DELAY_MS) as u64);
            shared.state.borrow_mut().set_timer(callback, delay, repeats)
        }
    })?;
    natives
        .add_with("clear", |shared| move |timer: Id| shared.state.borrow_mut().clear_timer(timer))
}
