//! Where every layer reports. One call makes an event, an audit entry, a metric and perhaps an alert.
//!
//! A layer reports what is so as often as it likes: only a change is recorded.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sigil_api::text::shorten;
use sigil_api::wire::{
    AlertCode, AuditEntry, AuditQuery, AuditSubject, Event, Figure, Rule, RuleView,
};
use sigil_core::{BreakerState, Timestamp};

use crate::clock::Clock;
use crate::config::Settings;
use crate::events::Events;

/// Of the targets that are tripped at one time. Further ones are recorded as incidents.
const MOST_TRIPPED: usize = 1024;
const MOST_ALERTS: usize = 20;
const INCIDENTS_SHARE: Duration = Duration::from_secs(60);
/// How far back an entry to share is looked for.
const RECENT: usize = 64;

/// What an entry is about: an [`AuditSubject`], or only a name, such as an address.
pub trait AuditTarget: ToString {
    fn subject(&self) -> Option<AuditSubject> {
        None
    }
}

impl AuditTarget for str {}

impl AuditTarget for String {}

impl AuditTarget for AuditSubject {
    fn subject(&self) -> Option<AuditSubject> {
        Some(self.clone())
    }
}

/// Who has brought a change about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    Layer,
    Owner,
}

#[derive(Clone)]
pub struct Audit(Arc<Shared>);

struct Shared {
    clock: Clock,
    settings: Settings,
    events: Events,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    entries: VecDeque<AuditEntry>,
    last_id: u64,
    /// The entries from this id on have to be saved.
    unsaved_from: Option<u64>,
    tripped: BTreeMap<Rule, BTreeMap<String, AuditEntry>>,
    /// By the name of the state that was entered.
    counts: BTreeMap<(Rule, &'static str), u64>,
}

impl Audit {
    pub fn new(entries: Vec<AuditEntry>, settings: Settings, clock: Clock, events: Events) -> Self {
        let last_id = entries.last().map_or(0, |entry| entry.id);
        let state = Mutex::new(State { entries: entries.into(), last_id, ..State::default() });
        Self(Arc::new(Shared { clock, settings, events, state }))
    }

    /// `target` is in this state under `rule`. `message` is a sentence that stands on its own.
    pub fn report(
        &self,
        rule: Rule,
        target: &(impl AuditTarget + ?Sized),
        now: BreakerState,
        message: impl FnOnce() -> String,
    ) {
        self.report_by(Actor::Layer, rule, target, now, message);
    }

    /// The owner's hold on a breaker that is open already is a change too.
    pub fn report_by(
        &self,
        actor: Actor,
        rule: Rule,
        target: &(impl AuditTarget + ?Sized),
        now: BreakerState,
        message: impl FnOnce() -> String,
    ) {
        let mut state = self.0.state.lock();
        let tripped = state.tripped.entry(rule).or_default();
        if tripped.is_empty() && now == BreakerState::Closed {
            return;
        }
        let name = target.to_string();
        let before = tripped.get(&name);
        let is_taken_over = actor == Actor::Owner && before.is_some_and(|entry| !entry.by_owner);
        if before.and_then(|entry| entry.state).unwrap_or(BreakerState::Closed) == now
            && !is_taken_over
        {
            return;
        }
        if before.is_none() && tripped.len() >= MOST_TRIPPED {
            drop(state);
            return self.note(rule, target, message);
        }
        let entry = self.append(&mut state, actor, rule, target, Some(now), &message());
        let tripped = state.tripped.entry(rule).or_default();
        match now {
            BreakerState::Closed => drop(tripped.remove(&name)),
            _ => drop(tripped.insert(name, entry)),
        }
        self.raise_alerts(&state);
    }

    /// For a rule that is either tripped or not. `cause` is `None` once it has recovered.
    pub fn set(
        &self,
        rule: Rule,
        target: &(impl AuditTarget + ?Sized),
        cause: Option<String>,
        recovered: impl FnOnce() -> String,
    ) {
        match cause {
            Some(cause) => self.report(rule, target, BreakerState::Open, || cause),
            None => self.report(rule, target, BreakerState::Closed, recovered),
        }
    }

    /// Something that happened once, and leaves no state behind.
    pub fn note(
        &self,
        rule: Rule,
        target: &(impl AuditTarget + ?Sized),
        message: impl FnOnce() -> String,
    ) {
        let state = &mut *self.0.state.lock();
        let now = self.0.clock.wall();
        let name = target.to_string();
        let recent = state.entries.iter_mut().rev().take(RECENT);
        let mut recent =
            recent.take_while(|entry| now.since(Timestamp(entry.at)) < INCIDENTS_SHARE);
        match recent.find(|entry| {
            entry.rule == rule && entry.state.is_none() && !entry.by_owner && entry.target == name
        }) {
            Some(shared) => {
                shared.count += 1;
                state.unsaved_from =
                    Some(state.unsaved_from.map_or(shared.id, |id| id.min(shared.id)));
                *state.counts.entry((rule, name_of(None))).or_default() += 1;
            }
            None => drop(self.append(state, Actor::Layer, rule, target, None, &message())),
        }
    }

    /// Something that the owner has done, which changes no rule's state.
    pub fn note_owners_act(&self, rule: Rule, target: &(impl AuditTarget + ?Sized), message: &str) {
        self.append(&mut self.0.state.lock(), Actor::Owner, rule, target, None, message);
    }

    /// Closes what is tripped under `rule` for the targets that no longer exist.
    pub fn forget(&self, rule: Rule, is_gone: impl Fn(&str) -> bool, message: &str) {
        let tripped = self.0.state.lock().tripped.get(&rule).cloned().unwrap_or_default();
        for (target, entry) in tripped.into_iter().filter(|(target, _)| is_gone(target)) {
            let message = || format!("{target} {message}.");
            match &entry.subject {
                Some(subject) => self.report(rule, subject, BreakerState::Closed, message),
                None => self.report(rule, &target, BreakerState::Closed, message),
            }
        }
    }

    /// The newest first.
    pub fn entries(&self, query: &AuditQuery) -> Vec<AuditEntry> {
        let fits = |entry: &&AuditEntry| {
            query.layer.is_none_or(|layer| entry.layer == layer)
                && query.rule.is_none_or(|rule| entry.rule == rule)
                && query.target.as_deref().is_none_or(|target| entry.is_about(target))
                && query.before.is_none_or(|id| entry.id < id)
        };
        let state = self.0.state.lock();
        state
            .entries
            .iter()
            .rev()
            .filter(fits)
            .take(query.limit.unwrap_or(100).min(1000))
            .cloned()
            .collect()
    }

    /// In the order in which a request meets them. Of a rule's figures, the nearest to its limit is shown.
    pub fn rules(&self, figures: &[(Rule, Figure)]) -> Vec<RuleView> {
        let state = self.0.state.lock();
        let view = |rule: Rule| {
            let tripped: Vec<_> =
                state.tripped.get(&rule).into_iter().flat_map(|it| it.values()).cloned().collect();
            let has = |wanted| tripped.iter().any(|entry| entry.state == Some(wanted));
            let count =
                |kind| state.counts.get(&(rule, name_of(kind))).copied().unwrap_or_default();
            RuleView {
                layer: rule.layer(),
                step: rule.layer().step(),
                rule,
                state: [BreakerState::Open, BreakerState::HalfOpen]
                    .into_iter()
                    .find(|it| has(*it))
                    .unwrap_or(BreakerState::Closed),
                count: count(Some(BreakerState::Open)) + count(None),
                figure: figures
                    .iter()
                    .filter(|(measured, _)| *measured == rule)
                    .map(|(_, figure)| figure)
                    .max_by(|a, b| (a.value / a.limit).total_cmp(&(b.value / b.limit)))
                    .map(|it| Figure {
                        target: it.target.clone().filter(|_| it.value > 0.0),
                        ..it.clone()
                    }),
                tripped,
            }
        };
        Rule::ALL.map(view).into()
    }

    /// For the metrics: each rule, the state that was entered, and how often.
    pub fn counts(&self) -> Vec<(Rule, &'static str, u64)> {
        self.0
            .state
            .lock()
            .counts
            .iter()
            .map(|((rule, entered), count)| (*rule, *entered, *count))
            .collect()
    }

    pub fn take_unsaved(&self) -> Vec<AuditEntry> {
        let mut state = self.0.state.lock();
        let Some(first) = state.unsaved_from.take() else { return Vec::new() };
        state.entries.iter().filter(|entry| entry.id >= first).cloned().collect()
    }

    pub fn mark_unsaved(&self, entries: &[AuditEntry]) {
        let mut state = self.0.state.lock();
        state.unsaved_from = entries.iter().map(|entry| entry.id).chain(state.unsaved_from).min();
    }

    /// The owner may have changed which layers raise alerts.
    pub fn apply_settings(&self) {
        self.raise_alerts(&self.0.state.lock());
    }

    fn append(
        &self,
        state: &mut State,
        actor: Actor,
        rule: Rule,
        target: &(impl AuditTarget + ?Sized),
        entered: Option<BreakerState>,
        message: &str,
    ) -> AuditEntry {
        state.last_id += 1;
        let entry = AuditEntry {
            id: state.last_id,
            at: self.0.clock.wall().0,
            layer: rule.layer(),
            rule,
            target: target.to_string(),
            subject: target.subject(),
            state: entered,
            message: shorten(message, 600).into_owned(),
            by_owner: actor == Actor::Owner,
            count: 1,
        };
        let excess = (state.entries.len() + 1)
            .saturating_sub(self.0.settings.load().history.audit_entries.get());
        state.entries.drain(..excess);
        state.entries.push_back(entry.clone());
        state.unsaved_from.get_or_insert(entry.id);
        if entered.is_some() || actor == Actor::Layer {
            *state.counts.entry((rule, name_of(entered))).or_default() += 1;
        }
        tracing::info!(?rule, target = entry.target, state = name_of(entered), message = ?entry.message);
        self.0.events.publish(Event::Audit { entry: entry.clone() });
        entry
    }

    /// One alert for as long as a target is not closed, however often its probes fail.
    fn raise_alerts(&self, state: &State) {
        let layers = &self.0.settings.load().alerts.layers;
        let rules = state
            .tripped
            .iter()
            .filter(|(rule, _)| layers.contains(&rule.layer()) && !rule.has_own_alert());
        let mut entries: Vec<_> = rules.flat_map(|(_, tripped)| tripped.values()).collect();
        entries.sort_by_key(|entry| entry.id);
        let messages = entries
            .into_iter()
            .rev()
            .take(MOST_ALERTS)
            .map(|entry| (entry.target.clone(), entry.message.clone()));
        self.0.events.replace_alerts(AlertCode::Tripped, messages.collect(), self.0.clock.wall());
    }
}

fn name_of(entered: Option<BreakerState>) -> &'static str {
    match entered {
        Some(BreakerState::Closed) => "closed",
        Some(BreakerState::Open) => "open",
        Some(BreakerState::HalfOpen) => "half_open",
        None => "incident",
    }
}
