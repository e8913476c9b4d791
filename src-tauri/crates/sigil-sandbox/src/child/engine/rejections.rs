//! Promises that were rejected in this turn and have no handler yet.

use std::cell::RefCell;
use std::collections::VecDeque;

use rquickjs::{Ctx, Persistent, Value};

/// More than a call may log anyway.
const MAX_TRACKED: usize = 1024;

type Saved = Persistent<Value<'static>>;

#[derive(Default)]
pub struct Rejections(RefCell<VecDeque<(Saved, Saved)>>);

impl Rejections {
    pub fn track<'js>(
        &self,
        ctx: &Ctx<'js>,
        promise: Value<'js>,
        reason: Value<'js>,
        handled: bool,
    ) {
        let mut tracked = self.0.borrow_mut();
        let promise = Persistent::save(ctx, promise);
        if handled {
            if let Some(place) = tracked.iter().rposition(|(rejected, _)| *rejected == promise) {
                tracked.remove(place);
            }
        } else if tracked.len() < MAX_TRACKED {
            tracked.push_back((promise, Persistent::save(ctx, reason)));
        }
    }

    /// The oldest, and its reason.
    pub fn take_unhandled<'js>(&self, ctx: &Ctx<'js>) -> Option<(Value<'js>, Value<'js>)> {
        let (promise, reason) = self.0.borrow_mut().pop_front()?;
        promise.restore(ctx).ok().zip(reason.restore(ctx).ok())
    }

    pub fn clear(&self) {
        self.0.take();
    }
}
