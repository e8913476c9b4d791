use std::sync::Arc;
use std::time::Instant;

use sigil_core::{Outcome, Ticket, Timestamp};

use super::{Breakers, Guarded};
use crate::text::shorten;

/// Leave for one call. Dropped unsettled, as when the caller hangs up, it counts as neutral.
pub(crate) struct Permit {
    pub(super) breakers: Arc<Breakers>,
    pub(super) guarded: Arc<Guarded>,
    pub(super) ticket: Option<Ticket>,
    pub(super) crashes_before: u64,
    /// By both clocks.
    pub(super) given: (Instant, Timestamp),
}

impl Permit {
    /// `error` is what the owner is shown of a failure. One that a pause may have caused is nobody's.
    pub fn settle(&mut self, mut outcome: Outcome, error: &str) {
        let Some(ticket) = self.ticket.take() else { return };
        let clock = &self.breakers.clock;
        if outcome == Outcome::Failure && clock.has_paused_since(self.given) {
            outcome = Outcome::Neutral;
        }
        self.breakers.change(&self.guarded, |state, policy| {
            if outcome == Outcome::Failure {
                state.last_error = Some(shorten(error, 500).into_owned());
            }
            state.breaker.record(ticket, outcome, policy, clock.now());
        });
    }

    /// A crash names no culprit, so it counts once however many calls it ends. A bystander's next
    /// success wipes that out, while code that crashes the engine every time is shut off.
    pub fn settle_crash(&mut self, error: &str) {
        let mut state = self.guarded.state.lock();
        let is_news = state.crashes == self.crashes_before;
        state.crashes += u64::from(is_news);
        drop(state);
        self.settle(if is_news { Outcome::Failure } else { Outcome::Neutral }, error);
    }

    pub fn is_probe(&self) -> bool {
        self.ticket.as_ref().is_some_and(Ticket::is_probe)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.settle(Outcome::Neutral, "");
    }
}
