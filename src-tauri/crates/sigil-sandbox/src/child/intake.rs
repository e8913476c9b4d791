//! Reads the parent's messages, and posts each to its instance's mailbox.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use bytes::BytesMut;

use super::actor::Actor;
use super::spare::Spares;
use super::{Services, reading};
use crate::wire::frame::{self, FrameError};
use crate::wire::{CHUNK, Command, InstanceId, ToChild, ToParent};

pub struct Intake {
    pipe: File,
    piece: Vec<u8>,
    buffer: BytesMut,
    actors: HashMap<InstanceId, Arc<Actor>>,
    spares: Spares,
    services: &'static Services,
    /// Is told when the pipe has closed, or why it can no longer be read.
    end: Sender<io::Result<()>>,
}

impl Intake {
    pub fn new(pipe: File, services: &'static Services, end: Sender<io::Result<()>>) -> Self {
        let (buffer, actors, spares) = Default::default();
        Self { pipe, piece: vec![0; CHUNK], buffer, actors, spares, services, end }
    }

    /// Blocks until the parent has written, and calls `woken` before it posts anything.
    /// False once there will be no more.
    pub fn receive(&mut self, woken: impl FnOnce()) -> bool {
        let read = self.pipe.read(&mut self.piece);
        woken();
        let result = match read {
            Ok(0) => Ok(()),
            Ok(length) => match self.deliver(length) {
                Ok(()) => return true,
                Err(error) => Err(io::Error::other(error)),
            },
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return true,
            Err(error) => Err(error),
        };
        let _ = self.end.send(result);
        false
    }

    fn deliver(&mut self, length: usize) -> Result<(), FrameError> {
        self.buffer.extend_from_slice(&self.piece[..length]);
        while let Some(message) = frame::decode(&mut self.buffer)? {
            self.route(message);
        }
        Ok(())
    }

    fn route(&mut self, message: ToChild) {
        let services = self.services;
        match message {
            ToChild::Ping => {
                services.outbox.send_now(&ToParent::Pong);
                // The allocator gives memory back only as it is used, so a burst's would stay for good.
                mimalloc::collect(true);
            }
            ToChild::Read(source) => reading::begin(source, &services.outbox),
            ToChild::Compile(module) => reading::begin_compiling(module, &services.outbox),
            ToChild::Unload(id) => {
                if let Some(actor) = self.actors.remove(&id) {
                    actor.unload();
                }
            }
            ToChild::Instance(id, command) => {
                if let Command::Start { limits, .. } = &command {
                    let spare = self.spares.take(services);
                    self.actors.insert(id, Actor::new(id, limits, spare, services));
                }
                if let Some(actor) = self.actors.get(&id) {
                    actor.post(command);
                }
            }
        }
    }
}
