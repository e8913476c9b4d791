//! The child's side: runs one QuickJS runtime for each instance.
//!
//! The main thread only reads the pipe and posts each message to its instance's mailbox. It runs no
//! script, so it always answers a ping and always notices that the parent has gone. Instances with
//! mail run on the [`Pool`]; one thread keeps their [`Alarms`], one is the [`Watchdog`], and one makes
//! [`Spares`].

mod actor;
mod alarms;
mod cpu_clock;
mod engine;
mod governor;
mod interrupt;
mod mailbox;
mod outbox;
mod pool;
mod reading;
mod spare;
mod unloads;
mod unsupported;
#[cfg(windows)]
mod utc;
mod watchdog;

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::{self, Read};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use bytes::BytesMut;
use sigil_process::{Needs, confine};

use self::actor::Actor;
use self::alarms::Alarms;
pub use self::engine::read_groups_from;
use self::outbox::Outbox;
use self::pool::Pool;
use self::spare::Spares;
use self::watchdog::Watchdog;
use crate::wire::{self, Command, InstanceId, ToChild, ToParent, frame};

/// What all instances share. It lives as long as the process.
struct Services {
    outbox: Outbox,
    pool: Pool,
    alarms: Alarms,
    watchdog: Watchdog,
}

/// Serves the parent over standard input and output until it closes them or dies.
///
/// Call it before any other thread exists, since only threads started after it are confined, and
/// leave `main` as soon as it returns, since scripts may still be running.
pub fn run_child() -> ExitCode {
    // A thread that unwound would leave its instance silent. A crash is something the parent mends.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));

    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let mut input = unbuffered(io::stdin())?;
    let output = unbuffered(io::stdout())?;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    #[cfg(windows)]
    utc::hide_time_zone()?;
    let confined = confine(Needs::Nothing);
    let services: &'static Services = Box::leak(Box::new(Services {
        outbox: Outbox::new(output),
        pool: Pool::new(cores),
        alarms: Alarms::default(),
        watchdog: Watchdog::default(),
    }));
    thread::Builder::new().name("alarms".into()).spawn(|| services.alarms.run())?;
    thread::Builder::new()
        .name("watchdog".into())
        .spawn(|| services.watchdog.run(&services.outbox, &services.pool))?;
    services.outbox.send_now(&ToParent::Hello { version: wire::VERSION.to_owned(), confined });

    let mut actors = HashMap::new();
    let mut spares = Spares::default();
    let (mut buffer, mut piece) = (BytesMut::new(), vec![0; wire::CHUNK]);
    loop {
        match input.read(&mut piece) {
            Ok(0) => return Ok(()),
            Ok(length) => buffer.extend_from_slice(&piece[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error.into()),
        }
        while let Some(message) = frame::decode(&mut buffer)? {
            route(message, &mut actors, &mut spares, services);
        }
    }
}

fn route(
    message: ToChild,
    actors: &mut HashMap<InstanceId, Arc<Actor>>,
    spares: &mut Spares,
    services: &'static Services,
) {
    match message {
        ToChild::Ping => services.outbox.send_now(&ToParent::Pong),
        ToChild::Read(source) => reading::begin(source, &services.outbox),
        ToChild::Compile(module) => reading::begin_compiling(module, &services.outbox),
        ToChild::Unload(id) => {
            if let Some(actor) = actors.remove(&id) {
                actor.unload();
            }
        }
        ToChild::Instance(id, command) => {
            if let Command::Start { limits, .. } = &command {
                actors.insert(id, Actor::new(id, limits, spares.take(services), services));
            }
            if let Some(actor) = actors.get(&id) {
                actor.post(command);
            }
        }
    }
}

/// Standard output's own buffer would split a write at every line feed.
#[cfg(unix)]
fn unbuffered(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Standard output's own buffer would split a write at every line feed.
#[cfg(windows)]
fn unbuffered(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}
