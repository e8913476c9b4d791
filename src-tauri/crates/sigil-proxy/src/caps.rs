//! Caps on tokens and on dollars, which count the calls in flight.
//!
//! Each [`Account`] has a [`Queue`] whose budget is what its caps leave. A call reserves the most that
//! it can cost, and waits while that does not fit beside the others: they may yet leave enough, so a
//! refusal until midnight would be wrong. A call that cannot fit at all runs alone, so only one can go over.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sigil_api::dollars::Dollars;
use sigil_api::wire::{AlertCode, CapPeriod, CapQueue, CapUnit, CapView, Rule};
use sigil_core::{AgentName, BreakerState, QueueLimits, Timestamp};

use super::ledger::end_of;
use super::upstream::{Queue, Unavailable};
use super::{Proxy, Upstream};

/// What a cap counts, and whose.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Account {
    AgentTokens(AgentName),
    AgentDollars(AgentName),
    UpstreamTokens(Arc<str>),
}

/// A cap as it stands. Its amounts are tokens, or the whole units of [`Dollars`].
#[derive(Clone, Copy)]
pub(super) struct Cap {
    unit: CapUnit,
    period: CapPeriod,
    limit: u64,
    /// The setting that sets it, as in `daily_tokens_for`.
    pub key: &'static str,
    used: u64,
    as_of: Timestamp,
}

/// A budget is worked out and set under this lock, so that an older figure never replaces a newer one.
#[derive(Default)]
pub(super) struct CapQueues(Mutex<BTreeMap<Account, Arc<Queue>>>);

impl Proxy {
    pub(super) fn has_caps(&self) -> bool {
        self.services.settings.load().has_caps()
    }

    pub(super) fn is_capped(&self, account: &Account) -> bool {
        self.limits(account).next().is_some()
    }

    /// Of two that are spent, the one that lasts longer.
    pub(super) fn spent_cap(&self, account: &Account) -> Option<Cap> {
        self.caps(account).filter(|cap| cap.left() == 0).last()
    }

    pub(super) fn check_cap(&self, upstream: &Upstream) -> Result<(), Unavailable> {
        if !self.has_caps() {
            return Ok(());
        }
        let spent = self.spent_cap(&Account::UpstreamTokens(upstream.name.clone()));
        spent.map_or(Ok(()), |cap| {
            Err(Unavailable::Capped {
                why: "it has used its `daily_tokens`".into(),
                wait: cap.wait(),
            })
        })
    }

    /// With its budget brought up to date. `None` if there is no cap.
    pub(super) fn cap_queue(&self, account: &Account) -> Option<Arc<Queue>> {
        if !self.is_capped(account) {
            return None;
        }
        let mut queues = self.cap_queues.0.lock();
        let queue = queues.entry(account.clone()).or_default();
        queue.set_limits(self.queue_limits(account));
        Some(queue.clone())
    }

    pub(super) fn cap_queues(&self) -> Vec<CapQueue> {
        let queues = self.cap_queues.0.lock();
        let queues = queues.iter().map(|(account, queue)| {
            let queue = queue.view();
            CapQueue {
                spender: account.to_string(),
                waiting: queue.waiting.iter().sum(),
                unit: account.unit(),
                reserved: account.shown(queue.tokens_in_flight),
                left: account.shown(queue.token_budget.unwrap_or_default()),
            }
        });
        queues.filter(|queue| queue.waiting > 0).collect()
    }

    pub fn agents_caps(&self, agent: &AgentName) -> Vec<CapView> {
        Account::of_agent(agent.clone()).iter().flat_map(|it| self.cap_views(it)).collect()
    }

    pub fn upstreams_caps(&self) -> Vec<CapView> {
        self.upstream_accounts().iter().flat_map(|it| self.cap_views(it)).collect()
    }

    /// Follows a change of day or of settings, and keeps one alert for each name that has spent a cap.
    pub(super) fn review_caps(&self) {
        self.cap_queues.0.lock().retain(|account, queue| {
            queue.set_limits(self.queue_limits(account));
            Arc::strong_count(queue) > 1
        });
        let now = self.services.clock.wall();
        let agents = self.ledger.agents(now).into_iter().flat_map(Account::of_agent);
        let mut alerts = BTreeMap::<String, String>::new();
        for account in agents.chain(self.upstream_accounts()) {
            let Some(cap) = self.spent_cap(&account) else { continue };
            let effect = match cap.unit {
                CapUnit::Tokens => "is stopped",
                CapUnit::Usd => "gets only free models",
            };
            let message = format!(
                "The {account} has used its {cap}, and {effect} until {}. Raise its `{}` to let it \
                 go on.",
                cap.end(),
                cap.key
            );
            alerts
                .entry(account.name().to_owned())
                .and_modify(|earlier| *earlier = format!("{earlier} {message}"))
                .or_insert(message);
        }
        let audit = &self.services.layers.audit;
        audit.forget(
            Rule::SpendingCap,
            |name| !alerts.contains_key(name),
            "is under its caps again",
        );
        for (name, message) in &alerts {
            audit.report(Rule::SpendingCap, name, BreakerState::Open, || message.clone());
        }
        self.services.events.replace_alerts(AlertCode::DailyCap, alerts, now);
    }

    /// The shortest period first. By the present settings, since a call may have waited through a
    /// change of them.
    fn limits(&self, account: &Account) -> impl Iterator<Item = (CapPeriod, u64)> {
        let config = self.services.settings.load();
        let [daily, monthly] = match account {
            Account::AgentTokens(agent) => [config.daily_cap(agent), None],
            Account::AgentDollars(agent) => {
                [config.daily_usd(agent), config.monthly_usd(agent)].map(|cap| Some(cap?.0))
            }
            Account::UpstreamTokens(name) => {
                [config.upstreams.get(&**name).and_then(|it| it.daily_cap()), None]
            }
        };
        let limits = [(CapPeriod::Day, daily), (CapPeriod::Month, monthly)];
        limits.into_iter().filter_map(|(period, limit)| Some((period, limit?)))
    }

    fn caps(&self, account: &Account) -> impl Iterator<Item = Cap> {
        self.limits(account).map(move |(period, limit)| {
            let now = self.services.clock.wall();
            let used = match account {
                Account::AgentTokens(agent) => self.ledger.used_by(agent, period, now).tokens(),
                Account::AgentDollars(agent) => self.ledger.used_by(agent, period, now).cost.0,
                Account::UpstreamTokens(name) => self.ledger.used_on(name, now),
            };
            Cap {
                unit: account.unit(),
                period,
                limit,
                key: self.key_of(account, period),
                used,
                as_of: now,
            }
        })
    }

    fn key_of(&self, account: &Account, period: CapPeriod) -> &'static str {
        let agents = &self.services.settings.load().agents;
        let name = account.name();
        match (account, period) {
            (Account::AgentTokens(_), _) if agents.daily_tokens_for.contains_key(name) => {
                "daily_tokens_for"
            }
            (Account::AgentTokens(_) | Account::UpstreamTokens(_), _) => "daily_tokens",
            (_, CapPeriod::Day) if agents.daily_usd_for.contains_key(name) => "daily_usd_for",
            (_, CapPeriod::Day) => "daily_usd",
            (_, CapPeriod::Month) if agents.monthly_usd_for.contains_key(name) => "monthly_usd_for",
            (_, CapPeriod::Month) => "monthly_usd",
        }
    }

    fn cap_views(&self, account: &Account) -> impl Iterator<Item = CapView> {
        self.caps(account).map(move |cap| CapView {
            spender: account.to_string(),
            unit: cap.unit,
            period: cap.period,
            limit: account.shown(cap.limit),
            used: account.shown(cap.used),
            resets_at: end_of(cap.period, cap.as_of).0,
        })
    }

    fn queue_limits(&self, account: &Account) -> QueueLimits {
        QueueLimits {
            tokens: self.caps(account).map(|cap| cap.left()).min(),
            calls: None,
            waiting: self.services.settings.load().inference.queue_limit.get(),
        }
    }

    fn upstream_accounts(&self) -> Vec<Account> {
        let table = self.table.load();
        table.upstreams.values().map(|it| Account::UpstreamTokens(it.name.clone())).collect()
    }
}

impl Cap {
    /// Until it starts afresh.
    pub fn wait(&self) -> Duration {
        end_of(self.period, self.as_of).since(self.as_of)
    }

    fn end(&self) -> &'static str {
        match self.period {
            CapPeriod::Day => "midnight UTC",
            CapPeriod::Month => "the month ends",
        }
    }

    fn left(&self) -> u64 {
        self.limit.saturating_sub(self.used)
    }
}

/// As in `$5.00 for today`.
impl fmt::Display for Cap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let period = match self.period {
            CapPeriod::Day => "today",
            CapPeriod::Month => "this month",
        };
        match self.unit {
            CapUnit::Tokens => write!(formatter, "{} tokens for {period}", self.limit),
            CapUnit::Usd => write!(formatter, "{} for {period}", Dollars(self.limit)),
        }
    }
}

impl Account {
    pub fn name(&self) -> &str {
        match self {
            Self::AgentTokens(agent) | Self::AgentDollars(agent) => agent.as_str(),
            Self::UpstreamTokens(name) => name,
        }
    }

    fn of_agent(agent: AgentName) -> [Self; 2] {
        [Self::AgentDollars(agent.clone()), Self::AgentTokens(agent)]
    }

    fn unit(&self) -> CapUnit {
        if matches!(self, Self::AgentDollars(_)) { CapUnit::Usd } else { CapUnit::Tokens }
    }

    /// As the API gives it.
    fn shown(&self, amount: u64) -> f64 {
        match self.unit() {
            CapUnit::Tokens => amount as f64,
            CapUnit::Usd => Dollars(amount).as_f64(),
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if matches!(self, Self::UpstreamTokens(_)) { "upstream" } else { "agent" };
        write!(formatter, "{kind} {}", self.name())
    }
}
