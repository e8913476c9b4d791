//! Charges a call's tokens and cost to its caller and its upstream.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use sigil_api::text::shorten;
use sigil_api::wire::Preset;
use sigil_layers::CallContext;
use sigil_llm::{Endpoint, TokenCount};
use sigil_store::registry::{Tally, UsageRecord};

use super::Call;
use crate::caps::Account;
use crate::prices::Price;
use crate::{Ledger, Proxy, Upstream};

/// How much of a model's name is recorded.
const MODEL_BYTES: usize = 120;

/// What one attempt has used so far.
#[derive(Default)]
pub(super) struct Bill {
    pub reported: TokenCount,
    pub output_estimate: u64,
    pub is_whole: bool,
    input_estimate: u64,
    /// What is charged for output at the least, if the upstream gives no count.
    least_output: u64,
    model: Arc<str>,
    /// As it was when the attempt began. `None` if it is unknown.
    price: Option<Price>,
}

impl Bill {
    pub fn new(call: &Call, upstream: &Upstream, is_under_a_cap: bool) -> Self {
        // A background response is made after its call has ended, where no cap could count it.
        let is_unseen = is_under_a_cap && call.peek.is_background;
        Self {
            least_output: if is_unseen { call.most_output() } else { 0 },
            input_estimate: call.peek.input_estimate,
            model: shorten(call.billed_model(upstream), MODEL_BYTES).into(),
            price: call.price_on(upstream),
            ..Self::default()
        }
    }

    /// A stream that is cut has reported its output only as of its beginning, if at all.
    fn tally(&self) -> Tally {
        // No call has no input, so a server that says so does not count.
        let reported = Some(self.reported).filter(|it| it.input != Some(0)).unwrap_or_default();
        let input = reported.input.unwrap_or(self.input_estimate);
        let cached_input = reported.cached_input.min(input);
        let output =
            reported.output.filter(|output| self.is_whole || *output >= self.output_estimate);
        let tokens = Tally {
            calls: 1,
            input,
            cached_input,
            cache_write: reported.cache_write.min(input - cached_input),
            output: output.unwrap_or(self.output_estimate.max(self.least_output)),
            estimated_calls: u64::from(reported.input.is_none() || output.is_none()),
            ..Tally::default()
        };
        match self.price {
            Some(price) => Tally { cost: price.cost(&tokens), ..tokens },
            None => Tally { unpriced_calls: 1, ..tokens },
        }
    }
}

impl Call {
    /// The model that the upstream is asked for, which may be a stand-in.
    pub(super) fn billed_model<'a>(&'a self, upstream: &'a Upstream) -> &'a str {
        let asked = self.peek.model.as_deref();
        if self.prompt().can_rename { upstream.model_for(asked) } else { asked.unwrap_or_default() }
    }

    /// Whether we ask for the usage of a chat stream whose caller has not. These vendors charge for
    /// thinking that they do not show, so an estimate could miss most of the cost.
    pub(super) fn adds_usage(&self, upstream: &Upstream) -> bool {
        self.endpoint == Endpoint::Chat
            && self.streams()
            && !self.peek.asks_for_usage
            && self.capped_dollars().is_some()
            && (upstream.config.prefers_responses() || upstream.config.preset == Preset::Gemini)
    }

    /// `None` if it is unknown.
    pub(super) fn price_on(&self, upstream: &Upstream) -> Option<Price> {
        upstream.price(self.billed_model(upstream), self.context.layers.clock.wall())
    }
}

impl Proxy {
    pub(super) fn charge(&self, context: &CallContext, upstream: &Upstream, bill: &Bill) {
        let tally = bill.tally();
        let agent = &context.caller;
        self.ledger.charge(UsageRecord {
            day: Ledger::first_of(1, self.services.clock.wall()),
            agent: agent.clone(),
            upstream: upstream.name.clone(),
            model: bill.model.clone(),
            tally,
        });
        context.trace.edit(|trace| {
            trace.input_tokens += tally.input;
            trace.output_tokens += tally.output;
        });
        if !self.has_caps() {
            return;
        }
        let tokens =
            [Account::AgentTokens(agent.clone()), Account::UpstreamTokens(upstream.name.clone())];
        let dollars = (tally.cost.0 > 0).then(|| Account::AgentDollars(agent.clone()));
        for account in tokens.into_iter().chain(dollars) {
            // This lowers the queue's budget, before the call gives its reservation back.
            if self.cap_queue(&account).is_some() {
                context.pending_save.store(self.saves().request(), Ordering::Relaxed);
                if self.spent_cap(&account).is_some() {
                    self.review_caps();
                }
            }
        }
    }

    /// Awaited before an answer ends, so that no crash gives back what was spent under a cap.
    pub(super) async fn until_saved(&self, context: &CallContext) {
        let save = context.pending_save.swap(0, Ordering::Relaxed);
        if save > 0 {
            let saved = self.saves().until_finished(save);
            let patience = self.services.settings.load().proxy.save_wait.0;
            Box::pin(self.services.clock.within(patience, saved)).await;
        }
    }
}
