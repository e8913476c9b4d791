//! Tries a pool's upstreams in order, until one answers.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::response::Response;

use super::Call;
use super::miss::{Miss, Misses, Refusal};
use super::turn::{HasFallback, Turn};
use crate::error::ErrorCode;
use crate::proxy::Upstream;
use crate::proxy::protocol::Endpoint;
use crate::proxy::upstream::{Seat, Unseated};
use crate::traffic::Step;
use crate::wire::{ModelApi, Pick, Rule};

/// The upstreams that have yet to be tried.
struct Line {
    upstreams: VecDeque<Arc<Upstream>>,
    /// Any other that answers is a fallback.
    preferred: Option<Arc<str>>,
    /// Where it may overflow to, once.
    light: Option<Arc<Upstream>>,
}

impl Call {
    pub(super) async fn run(&self) -> Result<Response, Refusal> {
        let (mut line, mut misses) = (self.line_up()?, Misses::default());
        while let Some(upstream) = line.upstreams.pop_front() {
            let light = line.light.clone().filter(|light| light.name != upstream.name);
            let miss = match self.take_seat(&upstream, light.as_deref()).await {
                Ok(seat) => {
                    // The calls ahead of it in the queue may have spent the rest.
                    self.check_cap()?;
                    // What may change a server's state is not done to a second one instead.
                    if self.endpoint == Endpoint::Other
                        && !self.is_inference()
                        && !self.method.is_safe()
                    {
                        line.upstreams.clear();
                    }
                    let has_fallback = || line.upstreams.iter().any(|next| self.is_in(next));
                    match self.try_on(&upstream, seat, &has_fallback).await {
                        Ok(response) => {
                            self.note_answer(&upstream, line.preferred.as_ref());
                            return Ok(response);
                        }
                        Err(miss) => miss,
                    }
                }
                Err(Some(miss)) => miss,
                Err(None) => {
                    self.note(Rule::Overflow, &upstream, "was long, so a call overflowed");
                    self.report.trace.step(Step::Overflow(upstream.name.clone()));
                    line.overflow(upstream);
                    continue;
                }
            };
            self.report.trace.step(miss.step(&upstream.name));
            if let Some(next) = line.upstreams.front() {
                self.report.trace.step(Step::Failover(next.name.clone()));
            }
            misses.add(upstream.name.clone(), miss);
        }
        misses.conclude(&self.report, &self.pool.name)
    }

    fn line_up(&self) -> Result<Line, Refusal> {
        let (pool, api, model) = (&self.pool, self.endpoint.api(), self.peek.model.as_deref());
        let Some(first) = pool.speakers(api).next() else {
            let api = if api == Some(ModelApi::Anthropic) { "anthropic" } else { "openai" };
            let sentence = format!(
                "No upstream of the pool {} speaks the {api} API, and calls are not translated. The owner \
                 can add one, or list it in an upstream's `api`.",
                pool.name
            );
            return Err(ErrorCode::NoRoute.says(sentence).into());
        };
        // Vectors of two models cannot be compared, and nothing in the answer would show it.
        let fits = |upstream: &&Arc<Upstream>| {
            !self.embeds() || upstream.model_for(model) == first.model_for(model)
        };
        let is_signed = !self.peek.marks.is_empty();
        let pick = if is_signed && pool.config.pick != Pick::Failover {
            Pick::Hash
        } else {
            pool.config.pick
        };
        let fitting = pool.speakers(api).filter(fits).cloned().collect();
        let mut upstreams =
            VecDeque::from(pool.line_up(fitting, api, pick, &self.hash_key, |it| self.is_in(it)));
        let mut light = pool.light.as_ref().filter(fits).filter(|light| light.speaks(api)).cloned();

        let preferred = if pick == Pick::Failover { Some(first) } else { upstreams.front() };
        let preferred = preferred.map(|upstream| upstream.name.clone());
        if let Some(maker) = self.report.console.proxy.affinity.recall(&self.peek.marks) {
            let place = upstreams.iter().position(|upstream| upstream.name == maker);
            let maker = place
                .and_then(|place| upstreams.remove(place))
                .or(light.take_if(|it| it.name == maker));
            maker.into_iter().for_each(|maker| upstreams.push_front(maker));
        }
        Ok(Line { upstreams, preferred, light: light.filter(|_| !is_signed) })
    }

    pub(super) fn is_in(&self, upstream: &Upstream) -> bool {
        self.report
            .console
            .proxy
            .check(upstream, Some(upstream.model_for(self.peek.model.as_deref())))
            .is_ok()
    }

    /// Fails with `None` if the call should go to `light` instead.
    async fn take_seat(
        &self,
        upstream: &Upstream,
        light: Option<&Upstream>,
    ) -> Result<Option<Seat>, Option<Miss>> {
        let console = &self.report.console;
        let model = upstream.model_for(self.peek.model.as_deref());
        console
            .proxy
            .check(upstream, Some(model))
            .map_err(|bar| Miss::barred(bar, &console.clock))?;
        if !self.is_inference() {
            return Ok(None);
        }
        let config = &self.table.config.inference;
        let may_overflow = || light.is_some_and(|light| self.is_in(light));
        let mut has_waited = false;
        let queued = |since| {
            has_waited = true;
            self.note(Rule::TokenBudget, upstream, "held a call until there was room");
            self.report.trace.begin_wait(Step::WaitForRoom(upstream.name.clone()), since);
        };
        let claim = (self.peek.cost, self.priority);
        let seat = upstream.gate.enter(claim, may_overflow, queued, config, &console.clock).await;
        if has_waited {
            self.report.trace.end_wait(Duration::ZERO);
        }
        match seat {
            Ok(seat) => Ok(Some(seat)),
            Err(Unseated::Overflow) => Err(None),
            Err(Unseated::Full) => {
                Err(Some(Miss::crowded("its queue is full (inference.queue_limit)")))
            }
            Err(Unseated::Displaced) => Err(Some(Miss::crowded(
                "a call of higher priority took its place in the full queue",
            ))),
            Err(Unseated::TimedOut) => Err(Some(Miss::waited(config.queue_timeout.0))),
        }
    }

    async fn try_on(
        &self,
        upstream: &Arc<Upstream>,
        seat: Option<Seat>,
        has_fallback: HasFallback<'_>,
    ) -> Result<Response, Miss> {
        let key = upstream.key().await.map_err(Miss::failed)?;
        let outgoing = self.outgoing(upstream, &key).map_err(Miss::failed)?;
        // Asked again, since much can change during a wait in the queue.
        let turn = Turn::begin(self, upstream, seat, key)
            .map_err(|bar| Miss::barred(bar, &self.report.console.clock))?;
        self.attempt(turn, &outgoing, has_fallback).await
    }

    fn note(&self, rule: Rule, upstream: &Upstream, what: &str) {
        let sentence = || format!("The queue of {} {what}.", upstream.name);
        self.report.console.audit.note(rule, &upstream.name, sentence);
        self.report.console.traffic.stir();
    }

    fn note_answer(&self, upstream: &Upstream, preferred: Option<&Arc<str>>) {
        if (self.is_fallback || preferred != Some(&upstream.name))
            && !upstream.config.url.is_loopback()
        {
            upstream.standing.note_fallback();
        }
    }
}

impl Line {
    /// If the light one fails too, the call queues again where it was.
    fn overflow(&mut self, crowded: Arc<Upstream>) {
        self.upstreams.push_front(crowded);
        if let Some(light) = self.light.take() {
            self.upstreams.retain(|upstream| upstream.name != light.name);
            self.upstreams.push_front(light);
        }
    }
}
