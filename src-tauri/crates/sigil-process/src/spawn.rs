//! The parent's side.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::process::{Child, ChildStdin, ChildStdout, Command};

/// Without this flag, a child of the desktop app would open a console window.
#[cfg(windows)]
pub const NO_WINDOW: u32 = 0x0800_0000;

pub struct Spawned {
    pub child: Child,
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
}

/// It has none of our environment, and UTC as its local time, as a Worker has. Its process group is its
/// own, since Ctrl-C must reach the app alone, which needs its children while it drains.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("TZ", "UTC0");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    #[cfg(unix)]
    command.process_group(0);
    #[cfg(windows)]
    {
        const NEW_PROCESS_GROUP: u32 = 0x0000_0200;
        command.creation_flags(NEW_PROCESS_GROUP | NO_WINDOW);
        // System libraries, the random number generator among them, do not load without it.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    }
    command
}

/// The child must exit when its input closes, which is how it learns that the app was killed.
pub fn spawn(command: &mut Command) -> io::Result<Spawned> {
    let mut child = command.spawn()?;
    #[cfg(windows)]
    if let Some(process) = child.raw_handle() {
        end_with_this_process(process);
    }
    let pipes = child.stdin.take().zip(child.stdout.take());
    let (stdin, stdout) = pipes.ok_or_else(|| io::Error::other("its pipes are missing"))?;
    Ok(Spawned { child, stdin, stdout })
}

/// Puts `process`, and all that it starts from now on, in a job that Windows ends when we have gone.
/// The app is not in that job itself, since a browser or a model server that it starts must outlive it.
#[cfg(windows)]
fn end_with_this_process(process: std::os::windows::io::RawHandle) {
    use win32job::{ExtendedLimitInfo, Job};

    static JOB: std::sync::LazyLock<Option<Job>> = std::sync::LazyLock::new(|| {
        Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok()
    });
    if let Some(job) = JOB.as_ref() {
        // One that is left out still exits when its input closes.
        let _ = job.assign_process(process as isize);
    }
}
