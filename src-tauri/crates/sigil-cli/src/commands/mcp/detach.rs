//! Starts the app apart from the client that happened to need it first. The app serves every
//! client, so it must neither end with this one nor take on its keys and its settings.

use std::io;
use std::path::Path;
use std::process::{Output, Stdio};

use sigil_runtime::Home;
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

use super::environment::Environment;

/// A program that has been started, and goes on when this is dropped.
pub(super) struct Detached(JoinHandle<io::Result<Output>>);

impl Detached {
    pub fn is_alive(&self) -> bool {
        !self.0.is_finished()
    }

    /// Whether it failed, and what it printed.
    pub async fn outcome(self) -> (bool, Vec<u8>) {
        let Ok(Ok(output)) = self.0.await else { return (true, Vec::new()) };
        let has_passed =
            output.status.success() && matches!(output.stderr.trim_ascii(), b"" | b"0");
        (!has_passed, output.stdout)
    }
}

pub(super) fn spawn(
    program: &Path,
    arguments: &[&str],
    output: Stdio,
    home: &Home,
    environment: &Environment,
) -> io::Result<Detached> {
    let mut command = command_for(program);
    command.args(arguments).stdin(Stdio::null()).stdout(output);
    command.env_clear().envs(environment.variables()).env("SIGIL_HOME", home.path());
    // In the client's folder, it would keep a project's disk from being ejected.
    let child = spawn_apart(command.current_dir(home.path()))?;
    Ok(Detached(tokio::spawn(child.wait_with_output())))
}

/// opencode ends every descendant of the bridge. So a shell starts the program and exits at once,
/// leaving an orphan that waits for the program and writes its status to standard error.
#[cfg(unix)]
fn command_for(program: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"("$@" 2>/dev/null; echo $? >&2) &"#, "sh"]).arg(program);
    command.stderr(Stdio::piped());
    command
}

#[cfg(windows)]
fn command_for(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.stderr(Stdio::null());
    command
}

/// Clients end the bridge's whole process group, and a terminal that closes ends its session.
#[cfg(unix)]
#[allow(unsafe_code)]
fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    let new_session = || {
        // SAFETY: `setsid` takes no arguments and touches no memory.
        if unsafe { libc::setsid() } == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: between fork and exec it only makes a system call that is async-signal-safe.
    unsafe { command.pre_exec(new_session) }.spawn()
}

/// Clients put the bridge in a job that ends with them, and wait for its pipes to close.
#[cfg(windows)]
#[allow(unsafe_code)]
fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::System::Threading::{
        CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
    };

    // A child gets every handle that can be inherited, whatever its own three are.
    let input = io::stdin();
    let output = io::stdout();
    let errors = io::stderr();
    for handle in [input.as_raw_handle(), output.as_raw_handle(), errors.as_raw_handle()] {
        // SAFETY: it changes a flag of this process's own handle, and only fails if there is none.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
    match command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn() {
        // The job lets nobody leave. The app then ends with this client, and the next starts it again.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            command.creation_flags(flags).spawn()
        }
        outcome => outcome,
    }
}
