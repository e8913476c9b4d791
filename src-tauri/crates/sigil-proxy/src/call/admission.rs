//! What a call waits for before it is sent: room under its agent's caps on tokens and on dollars, under
//! its upstream's cap, and in the upstream's budget.
//!
//! It waits for them in that order, and holds none of the later ones while it waits for an earlier one.
//! So calls cannot deadlock, and an agent at its cap takes no room from the others.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{CapPeriod, Layer, Rule};
use sigil_layers::traffic::Step;

use super::Call;
use super::error::{AttemptError, Kind, Refusal};
use crate::Upstream;
use crate::caps::Account;
use crate::ledger::end_of;
use crate::upstream::{QueueError, QueuePermit, Unavailable};

const WAITED_TOO_LONG: &str = "this one waited too long (inference.queue_timeout)";
const TOO_MANY_WAIT: &str = "too many wait behind them (inference.queue_limit)";

/// All that one attempt holds, until it is dropped.
#[derive(Default)]
pub(super) struct Admission {
    _budget: Option<QueuePermit>,
    upstreams_cap: Option<QueuePermit>,
    dollars: Option<QueuePermit>,
    agents_cap: Option<Arc<QueuePermit>>,
}

impl Admission {
    pub fn is_under_a_cap(&self) -> bool {
        self.upstreams_cap.is_some() || self.dollars.is_some() || self.agents_cap.is_some()
    }
}

pub(super) type AgentsCap = Option<Arc<QueuePermit>>;

pub(super) enum NotAdmitted {
    /// The call may try another upstream.
    Failed(AttemptError),
    /// It should go to the pool's `light` upstream.
    Overflow,
    /// The calls in flight fill the upstream's cap, so it should try the others first.
    Deferred,
    /// By its agent's cap, which no other upstream would change.
    Refused(Refusal),
}

impl Call {
    /// `agents_cap` is kept from one attempt to the next, so that a call which moves on keeps its turn.
    /// `may_defer` says whether another upstream would take it.
    pub(super) async fn admit(
        &self,
        upstream: &Upstream,
        light: Option<&Upstream>,
        agents_cap: &mut Option<Arc<QueuePermit>>,
        may_defer: impl FnOnce() -> bool,
    ) -> Result<Admission, NotAdmitted> {
        self.check_upstream(upstream)?;
        if !self.is_inference() {
            return Ok(Admission::default());
        }
        // Most calls fit under their caps at once, and should not reserve tokens while they queue.
        let budget = Some(self.enter_queue(upstream, light).await?);
        if !self.proxy.has_caps() {
            return Ok(Admission { _budget: budget, ..Admission::default() });
        }
        Box::pin(self.admit_under_caps(upstream, light, budget, agents_cap, may_defer)).await
    }

    async fn admit_under_caps(
        &self,
        upstream: &Upstream,
        light: Option<&Upstream>,
        mut budget: Option<QueuePermit>,
        agents_cap: &mut Option<Arc<QueuePermit>>,
        may_defer: impl FnOnce() -> bool,
    ) -> Result<Admission, NotAdmitted> {
        if agents_cap.is_none() {
            let account = Account::AgentTokens(self.context.caller.clone());
            let reserved = self.reserve(&account, self.most_tokens(), &mut budget).await;
            *agents_cap = reserved.map_err(|why| self.queue_error(why))?.map(Arc::new);
        }
        // The calls ahead of it may have spent the rest.
        self.check_cap()?;
        let dollars = self.reserve_dollars(upstream, &mut budget).await?;
        let account = Account::UpstreamTokens(upstream.name.clone());
        let upstreams_cap = match self.reserve_at_once(&account) {
            Some(reserved) => reserved,
            None if may_defer() => return Err(NotAdmitted::Deferred),
            None => self.reserve(&account, self.most_tokens(), &mut budget).await,
        };
        let upstreams_cap = upstreams_cap.map_err(|why| self.not_queued(why))?;
        if budget.is_none() {
            self.check_upstream(upstream)?;
            budget = Some(self.enter_queue(upstream, light).await?);
            self.check_cap()?;
        }
        Ok(Admission { _budget: budget, upstreams_cap, dollars, agents_cap: agents_cap.clone() })
    }

    /// Refuses a call whose agent has spent its cap on tokens.
    pub(super) fn check_cap(&self) -> ApiResult<()> {
        if !self.proxy.has_caps() {
            return Ok(());
        }
        let agent = &self.context.caller;
        let spent = self.proxy.spent_cap(&Account::AgentTokens(agent.clone()));
        let Some(cap) = spent.filter(|_| self.is_inference()) else { return Ok(()) };
        let sentence = format!(
            "{agent} has used its {cap} (agents.{}). Wait until midnight UTC, or ask the \
             owner to raise the cap.",
            cap.key
        );
        Err(ErrorCode::QuotaExceeded.says(sentence).in_layer(Layer::Inference).retry_in(cap.wait()))
    }

    /// Passes over an upstream that a spent cap keeps this call from.
    pub(super) fn check_caps_on(&self, upstream: &Upstream) -> Result<(), Unavailable> {
        if !self.proxy.has_caps() {
            return Ok(());
        }
        self.proxy.check_cap(upstream)?;
        let Some(account) = self.capped_dollars() else { return Ok(()) };
        let agent = &self.context.caller;
        let Some(price) = self.price_on(upstream) else {
            // What cannot be counted would be a way round the cap.
            let why = format!(
                "the price of {:?} there is unknown, and {agent} has a cap in dollars, so the owner \
                 has to give that upstream `prices`",
                shorten(self.billed_model(upstream), 100)
            );
            let now = self.context.layers.clock.wall();
            return Err(Unavailable::Capped { why, wait: end_of(CapPeriod::Day, now).since(now) });
        };
        if price.is_free() {
            return Ok(());
        }
        self.proxy.spent_cap(&account).map_or(Ok(()), |cap| {
            let why =
                format!("it costs money, and {agent} has used its {cap} (agents.{})", cap.key);
            Err(Unavailable::Capped { why, wait: cap.wait() })
        })
    }

    /// The caller's dollars, if a cap on them bears on this call.
    pub(super) fn capped_dollars(&self) -> Option<Account> {
        let account = Account::AgentDollars(self.context.caller.clone());
        (self.proxy.is_capped(&account) && self.is_inference()).then_some(account)
    }

    /// A call that does not fit waits, and is not sent to a lesser model: the cap may never be spent.
    async fn reserve_dollars(
        &self,
        upstream: &Upstream,
        budget: &mut Option<QueuePermit>,
    ) -> Result<Option<QueuePermit>, NotAdmitted> {
        let Some(account) = self.capped_dollars() else { return Ok(None) };
        let Some(price) = self.price_on(upstream).filter(|price| !price.is_free()) else {
            return Ok(None);
        };
        let most = price.most(self.peek.input_estimate, self.most_output());
        let reserved = self.reserve(&account, most.0, budget).await.map_err(|why| {
            let (kind, what) = match why {
                QueueError::TimedOut => (Kind::QueueTimeout, WAITED_TOO_LONG),
                _ => (Kind::QueueFull, TOO_MANY_WAIT),
            };
            let why = format!(
                "the calls that {} has in flight could use the rest of its dollars, and {what}",
                self.context.caller
            );
            NotAdmitted::Failed(AttemptError::new(kind, why))
        })?;
        // The calls ahead of it may have spent the rest.
        self.check_upstream(upstream)?;
        Ok(reserved)
    }

    fn check_upstream(&self, upstream: &Upstream) -> Result<(), NotAdmitted> {
        self.availability(upstream)
            .map_err(|availability| NotAdmitted::Failed(AttemptError::unavailable(availability)))
    }

    async fn enter_queue(
        &self,
        upstream: &Upstream,
        light: Option<&Upstream>,
    ) -> Result<QueuePermit, NotAdmitted> {
        let config = &self.table.config.inference;
        let clock = &self.context.layers.clock;
        let may_overflow = || light.is_some_and(|light| self.is_in(light));
        let mut has_waited = false;
        let queued = |since| {
            has_waited = true;
            self.note(Rule::TokenBudget, upstream, "held a call until there was room");
            self.context.trace.begin_wait(Step::WaitForRoom(upstream.name.clone()), since);
        };
        let cost = upstream.config.cost(self.peek.bytes, self.peek.max_output, &self.table.config);
        let claim = (cost, self.priority);
        let permit = upstream.queue.enter(claim, may_overflow, queued, config, clock).await;
        if has_waited {
            self.context.trace.end_wait(Duration::ZERO);
        }
        permit.map_err(|why| self.not_queued(why))
    }

    /// `None` if there is no such cap. If the call has to wait, it gives up `budget` first.
    async fn reserve(
        &self,
        account: &Account,
        amount: u64,
        budget: &mut Option<QueuePermit>,
    ) -> Result<Option<QueuePermit>, QueueError> {
        let config = &self.table.config;
        let Some(queue) = self.proxy.cap_queue(account) else { return Ok(None) };
        let mut has_waited = false;
        let queued = |since| {
            has_waited = true;
            *budget = None;
            self.context.layers.traffic.notify();
            self.context.trace.begin_wait(Step::WaitForCap(account.name().into()), since);
        };
        let permit = Box::pin(queue.enter(
            (amount, self.priority),
            || false,
            queued,
            &config.inference,
            &self.context.layers.clock,
        ))
        .await;
        if has_waited {
            self.context.trace.end_wait(Duration::ZERO);
        }
        permit.map(Some)
    }

    /// As [`Call::reserve`] for its tokens, or `None` if that would have to wait.
    fn reserve_at_once(
        &self,
        account: &Account,
    ) -> Option<Result<Option<QueuePermit>, QueueError>> {
        let config = &self.table.config.inference;
        let Some(queue) = self.proxy.cap_queue(account) else { return Some(Ok(None)) };
        let claim = (self.most_tokens(), self.priority);
        let permit = queue
            .enter(claim, || false, drop, config, &self.context.layers.clock)
            .now_or_never()?;
        Some(permit.map(Some))
    }

    /// The most that the call can use, as far as its request tells.
    fn most_tokens(&self) -> u64 {
        self.peek.input_estimate.saturating_add(self.most_output())
    }

    pub(super) fn most_output(&self) -> u64 {
        let each = self.peek.max_output.unwrap_or(self.table.config.proxy.assumed_output.0);
        if self.embeds() { 0 } else { each.saturating_mul(self.peek.choices.max(1)) }
    }

    fn not_queued(&self, why: QueueError) -> NotAdmitted {
        NotAdmitted::Failed(match why {
            QueueError::Overflow => return NotAdmitted::Overflow,
            QueueError::Full => AttemptError::crowded("its queue is full (inference.queue_limit)"),
            QueueError::Displaced => {
                AttemptError::crowded("a call of higher priority took its place in the full queue")
            }
            QueueError::TimedOut => {
                AttemptError::waited(self.table.config.inference.queue_timeout.0)
            }
        })
    }

    fn queue_error(&self, why: QueueError) -> ApiError {
        let (code, what) = match why {
            QueueError::TimedOut => (ErrorCode::QueueTimeout, WAITED_TOO_LONG),
            _ => (ErrorCode::QueueFull, TOO_MANY_WAIT),
        };
        let sentence = format!(
            "The calls that {} has in flight could use the rest of its `daily_tokens`, and {what}. \
             Try again when they have ended, or send a lower `max_tokens`.",
            self.context.caller
        );
        code.says(sentence).in_layer(Layer::Inference).retry_in(Duration::from_secs(1))
    }
}

impl From<ApiError> for NotAdmitted {
    fn from(error: ApiError) -> Self {
        Self::Refused(error.into())
    }
}
