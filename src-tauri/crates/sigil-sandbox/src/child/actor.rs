//! An instance as the threads see it: a mailbox, and an engine that one thread at a time may run.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::Services;
use super::engine::Engine;
use super::governor::{Charge, Governor};
use super::spare::Spare;
use crate::wire::{Command, InstanceId, Reply};
use crate::{KvReply, Limits, Returned};

pub struct Actor {
    services: &'static Services,
    governor: Arc<Governor>,
    mailbox: Mutex<Mailbox>,
    /// Never contended: only the thread that the actor is scheduled on takes it.
    desk: Mutex<Desk>,
}

/// The parent bounds it, by counting calls and operations and by each stream's window.
#[derive(Default)]
struct Mailbox {
    /// Replies can be large, so they count towards the memory limit while they wait.
    letters: Vec<(Command, Option<Charge>)>,
    /// There is a reason to run that the running thread has not seen yet.
    woken: bool,
    scheduled: bool,
}

struct Desk {
    engine: Option<Engine>,
    alarm: Option<Instant>,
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
        let desk = Mutex::new(Desk { engine, alarm: None });
        Arc::new(Self { services, governor, mailbox: Mutex::default(), desk })
    }

    pub fn id(&self) -> InstanceId {
        self.governor.id()
    }

    pub fn post(self: &Arc<Self>, command: Command) {
        if self.governor.is_halted() {
            return;
        }
        let charge = reply_size(&command).map(|size| Charge::new(&self.governor, size));
        self.mailbox.lock().letters.push((command, charge));
        self.wake();
    }

    pub fn unload(self: &Arc<Self>) {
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
        while let Some(letters) = self.take_mail() {
            let desk = &mut *self.desk.lock();
            self.services.watchdog.watch(&self.governor, || self.work(desk, letters));
            // The last of a queue writes for all of it.
            if self.services.pool.has_queue() {
                self.services.outbox.flush_if_due();
                // Under steady traffic this thread would never get to the others.
                if self.mailbox.lock().woken {
                    self.services.pool.hurry();
                }
            } else {
                self.services.outbox.flush();
            }
            if self.governor.is_halted() {
                desk.engine = None;
            }
            let alarm = desk.engine.as_ref().and_then(Engine::next_deadline);
            if alarm.is_some_and(|due| due <= Instant::now()) {
                self.mailbox.lock().woken = true;
            } else if alarm != desk.alarm {
                self.services.alarms.reset(self, std::mem::replace(&mut desk.alarm, alarm), alarm);
            }
        }
    }

    fn take_mail(&self) -> Option<Vec<(Command, Option<Charge>)>> {
        let mut mailbox = self.mailbox.lock();
        mailbox.scheduled = std::mem::take(&mut mailbox.woken);
        mailbox.scheduled.then(|| std::mem::take(&mut mailbox.letters))
    }

    fn work(&self, desk: &mut Desk, letters: Vec<(Command, Option<Charge>)>) {
        for (command, charge) in letters {
            // From here the reply is copied into the heap, which would count it a second time.
            drop(charge);
            if self.governor.is_halted() {
                return;
            }
            if desk.engine.is_none() && matches!(command, Command::Start { .. }) {
                desk.engine = Engine::new(&self.governor);
            }
            if let Some(engine) = &desk.engine {
                engine.obey(command);
            }
        }
        if let Some(engine) = &desk.engine {
            engine.keep_time();
        }
    }
}

fn reply_size(command: &Command) -> Option<usize> {
    let Command::Reply { result: Ok(reply), .. } = command else { return None };
    match reply {
        Reply::Kv(KvReply::Found { value, .. }) => Some(value.len()),
        Reply::Dependency(Returned::Json(bytes) | Returned::Bytes(bytes)) => Some(bytes.len()),
        Reply::Dependency(Returned::Text(text)) => Some(text.len()),
        Reply::Kv(_) | Reply::Fetch(..) => None,
    }
}
