//! The child's side: runs one QuickJS runtime for each instance.
//!
//! The threads of the [`Pool`] read the pipe in turn, as the [`Intake`], and run the instances that have
//! mail. One thread keeps their [`Alarms`], one is the [`Watchdog`], and one makes spare engines. The main
//! thread only waits for the pipe to close.

mod actor;
mod alarms;
mod cpu_clock;
mod engine;
mod governor;
mod intake;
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

use std::error::Error;
use std::fs::File;
use std::process::ExitCode;
use std::sync::mpsc;
use std::{io, thread};

use sigil_process::{Needs, confine};

use self::alarms::Alarms;
pub use self::engine::read_groups_from;
use self::intake::Intake;
use self::outbox::Outbox;
use self::pool::Pool;
use self::watchdog::Watchdog;
use crate::wire::{self, ToParent};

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
    let input = unbuffered(io::stdin())?;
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

    let (end, ended) = mpsc::channel();
    services.pool.start(Intake::new(input, services, end))?;
    Ok(ended.recv()??)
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
