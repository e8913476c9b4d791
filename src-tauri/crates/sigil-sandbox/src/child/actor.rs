//! An instance as the threads see it: a mailbox, and an engine that one thread at a time may run.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Services;
use super::engine::{Berth, Engine};
use super::governor::{Charge, Governor};
use super::mailbox::{Envelope, Mailbox, stream_of};
use super::spare::Spare;
use super::unloads::Unload;
use crate::Limits;
use crate::wire::{Command, Flow, Id, InstanceId, Report, SMALL_REPLY};

pub struct Actor {
    services: &'static Services,
    governor: Arc<Governor>,
    mailbox: Mutex<Mailbox>,
    /// Never contended: only the thread that the actor is scheduled on takes it.
    actor_state: Mutex<ActorState>,
    /// Last, so that it is dropped after the engine.
    unload: OnceLock<Option<Unload>>,
}

struct ActorState {
    berth: Option<Berth>,
    alarm: Option<Instant>,
}

impl ActorState {
    fn engine(&mut self) -> Option<&Engine> {
        self.berth.as_mut().map(Berth::engine)
    }
}

impl Actor {
    pub fn new(
        id: InstanceId,
        limits: &Limits,
        spare: Option<Spare>,
        services: &'static Services,
    ) -> Arc<Self> {
        let (governor, engine) = match spare {
            Some(Spare { governor, engine }) => (governor, Some(engine)),
            None => (Governor::new(&services.outbox, &services.pool), None),
        };
        governor.assign(id, limits.memory_bytes);
        let actor_state = Mutex::new(ActorState { berth: engine.map(Berth::new), alarm: None });
        Arc::new(Self {
            services,
            governor,
            mailbox: Mutex::default(),
            actor_state,
            unload: OnceLock::new(),
        })
    }

    pub fn id(&self) -> InstanceId {
        self.governor.id()
    }

    pub fn post(self: &Arc<Self>, command: Command) {
        if self.governor.is_halted() {
            return;
        }
        if let Command::File(result) = command {
            return self.governor.deliver_file(result);
        }
        let charge = match &command {
            Command::Grown => return self.governor.end_wait(),
            Command::Cancel { call } if self.withdraw(*call) => return,
            Command::Reply { result: Ok(reply), .. } => {
                Some(Charge::new(&self.governor, reply.size()))
            }
            _ => None,
        };
        self.mailbox.lock().envelopes.push_back(Envelope { command, charge });
        self.wake();
    }

    pub fn unload(self: &Arc<Self>) {
        self.unload.get_or_init(|| Unload::begin(self.governor.memory_used()));
        self.governor.halt();
        self.wake();
    }

    pub fn wake(self: &Arc<Self>) {
        let mut mailbox = self.mailbox.lock();
        mailbox.woken = true;
        if !std::mem::replace(&mut mailbox.scheduled, true) {
            drop(mailbox);
            self.services.pool.submit(self.clone());
        }
    }

    /// Works until there is nothing to do but wait.
    pub fn run(self: &Arc<Self>) {
        while let Some(envelopes) = self.check_mail() {
            let actor_state = &mut *self.actor_state.lock();
            self.services.watchdog.watch(&self.governor, || self.work(actor_state, envelopes));
            // The last of a queue writes for all of it.
            if self.services.pool.has_queue() {
                self.services.outbox.flush_if_due();
            } else {
                self.services.outbox.flush();
            }
            if self.governor.is_halted() {
                actor_state.berth = None;
            }
            let now = Instant::now();
            let alarm = actor_state.berth.as_mut().and_then(|it| it.rest(envelopes > 0, now));
            if alarm.is_some_and(|due| due <= now) {
                self.mailbox.lock().woken = true;
            } else if alarm != actor_state.alarm {
                self.services.alarms.reset(
                    self,
                    std::mem::replace(&mut actor_state.alarm, alarm),
                    alarm,
                );
            }
            // Under steady traffic this thread would never get to the others, or to the pipe.
            if self.mailbox.lock().woken {
                self.services.pool.hurry();
            }
        }
    }

    /// Gives how many letters there are, or nothing if there is no reason to run.
    fn check_mail(&self) -> Option<usize> {
        let mut mailbox = self.mailbox.lock();
        mailbox.scheduled = std::mem::take(&mut mailbox.woken);
        mailbox.scheduled.then_some(mailbox.envelopes.len())
    }

    /// Letters are taken one at a time, so that a call can be cancelled until the moment it begins.
    fn work(&self, actor_state: &mut ActorState, envelopes: usize) {
        let hold = |actor_state: &mut ActorState| {
            actor_state.engine().map(Engine::hold).unwrap_or_default()
        };
        if let Some(berth) = actor_state.berth.as_mut().filter(|_| envelopes > 0) {
            berth.wake();
        }
        for _ in 0..envelopes {
            let hold = hold(actor_state);
            let Some(Envelope { command, charge }) = self.mailbox.lock().take(hold) else { break };
            // From here the reply is copied into the heap, which would count it a second time.
            drop(charge);
            if self.governor.is_halted() {
                break;
            }
            match &command {
                Command::Start { .. } if actor_state.berth.is_none() => {
                    actor_state.berth = Engine::new(&self.governor).map(Berth::new);
                }
                Command::Reply { op, result: Ok(reply) } if reply.size() > SMALL_REPLY => {
                    self.governor.report(Report::Taken { op: *op });
                }
                _ => {}
            }
            if let Some(engine) = actor_state.engine() {
                engine.obey(command);
            }
        }
        if let Some(engine) = actor_state.engine() {
            engine.keep_time();
            self.governor.report_memory_if_changed();
        }
        let hold = hold(actor_state);
        let mut mailbox = self.mailbox.lock();
        if self.governor.is_halted() {
            mailbox.envelopes.clear();
        }
        mailbox.woken |= mailbox.next(hold).is_some();
    }

    /// Ends a call that has not begun, without the engine, which may be busy for a long time.
    fn withdraw(&self, call: Id) -> bool {
        let Some(request) = self.mailbox.lock().withdraw(call) else { return false };
        if let Some(stream) = stream_of(&request) {
            self.governor.report(Report::Flow { stream, flow: Flow::Close });
        }
        self.governor.report(Report::Finished { call, cpu_time: Duration::ZERO });
        self.services.outbox.flush();
        true
    }
}
