//! A small process between the app and a server, which ends all that the server has started.
//!
//! The app cannot do that itself after a SIGKILL. The keeper notices that, like an eviction, as the
//! end of its standard input. It passes that input on, and the server writes straight to the app.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use super::family::Family;

/// The first argument of the program, which the server's command follows.
pub const KEEPER_MODE: &str = "--keep";

/// For a server to end by itself once its input has.
const GRACE: Duration = Duration::from_secs(2);
const CHUNK_BYTES: usize = 64 << 10;
/// A server that leaves more chunks than this unread has hung.
const MOST_CHUNKS: usize = 2048;
/// As a shell has it.
const CANNOT_RUN: u8 = 126;

/// `None` is the end of the input, and otherwise it is the server's exit code.
type News = Option<u8>;

pub fn run_keeper(mut command: impl Iterator<Item = OsString>) -> ExitCode {
    let _containment = contain();
    let mut server = Command::new(command.next().unwrap_or_default());
    server.args(command).stdin(Stdio::piped());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut server, sigil_process::NO_WINDOW);
    let mut server = match server.spawn() {
        Ok(server) => server,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "It cannot be run: {error}.");
            return CANNOT_RUN.into();
        }
    };
    let (tell, news) = mpsc::channel();
    let (chunks, unwritten) = mpsc::sync_channel::<Vec<u8>>(MOST_CHUNKS);
    let mut input = server.stdin.take();
    thread::spawn(move || {
        unwritten.iter().try_for_each(|chunk| input.as_mut()?.write_all(&chunk).ok())
    });
    thread::spawn({
        let (tell, chunks) = (tell.clone(), chunks.clone());
        move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            while let Ok(length @ 1..) = std::io::stdin().read(&mut buffer)
                && chunks.try_send(buffer[..length].to_vec()).is_ok()
            {}
            tell.send(None)
        }
    });
    thread::spawn(move || wait_for(server, &tell));

    let code = news.recv().ok().flatten();
    // Before its input closes, since not every system can tell afterwards whose an orphan was.
    let family = Family::of_this_process();
    drop(chunks);
    let code = code.or_else(|| news.recv_timeout(GRACE).ok().flatten());
    family.end();
    code.unwrap_or_default().into()
}

/// A session of its own has no terminal, and marks its members. On Linux, orphans come to us too.
#[cfg(unix)]
fn contain() -> impl Sized {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    rustix::process::setsid()
}

/// Whatever is in the job ends with this process.
#[cfg(windows)]
fn contain() -> impl Sized {
    let mut limits = win32job::ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close();
    let job = win32job::Job::create_with_limit_info(&limits);
    // Closing it would end this process too, before it has given its exit code.
    std::mem::ManuallyDrop::new(job.and_then(|job| job.assign_current_process().map(|()| job)))
}

/// Also reaps the orphans that we have adopted.
#[cfg(unix)]
fn wait_for(server: Child, tell: &Sender<News>) {
    use rustix::process::{Pid, WaitOptions, wait};
    while let Ok(Some((pid, status))) = rustix::io::retry_on_intr(|| wait(WaitOptions::empty())) {
        if pid == Pid::from_child(&server) {
            let code =
                status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
            let _ = tell.send(Some(code.and_then(|it| it.try_into().ok()).unwrap_or(u8::MAX)));
        }
    }
}

#[cfg(windows)]
fn wait_for(mut server: Child, tell: &Sender<News>) {
    let code = server.wait().ok().and_then(|status| status.code()?.try_into().ok());
    let _ = tell.send(Some(code.unwrap_or(u8::MAX)));
}
