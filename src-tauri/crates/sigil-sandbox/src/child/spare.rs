//! One engine is kept ready, so that a page-in has only the author's code to compile and run.
//! It has run nothing but our own `core` group, and becomes one instance's for good.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use super::Services;
use super::engine::Engine;
use super::governor::Governor;

pub struct Spare {
    pub governor: Arc<Governor>,
    pub engine: Engine,
}

#[derive(Default)]
pub struct Spares(Option<Receiver<Spare>>);

impl Spares {
    /// Never waits: an instance that gets none makes its own. The first request starts the making.
    pub fn take(&mut self, services: &'static Services) -> Option<Spare> {
        self.0.get_or_insert_with(|| keep_making(services)).try_recv().ok()
    }
}

fn keep_making(services: &'static Services) -> Receiver<Spare> {
    let (sender, receiver) = sync_channel(0);
    let make = || {
        let governor = Governor::new(&services.outbox, &services.pool);
        Some(Spare { engine: Engine::prepared(&governor)?, governor })
    };
    let work = move || while make().is_some_and(|spare| sender.send(spare).is_ok()) {};
    if let Err(error) = thread::Builder::new().name("spares".into()).spawn(work) {
        eprintln!("no thread could be started: {error}");
    }
    receiver
}
