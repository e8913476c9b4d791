//! A server that is a program on this machine.

mod environment;
mod family;
mod keeper;
mod output;

use std::ffi::OsString;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use sigil_api::error::ApiResult;
use tokio::io::AsyncRead;
use tokio::process::{ChildStdin, Command};
use tokio::sync::watch;

pub use environment::Environment;
pub(crate) use family::Processes;
pub use keeper::{KEEPER_MODE, run_keeper};
pub(crate) use output::Output;

use crate::Server;
use crate::directory::Directory;
use crate::keys::Keys;

/// The keeper needs about three seconds for a server that ignores it.
const END_PATIENCE: Duration = Duration::from_secs(10);

/// It ends when its standard input is closed.
pub(crate) struct Process {
    pub keeper: u32,
    pub output: Arc<Output>,
    /// Set once all of its processes have gone, and all that they wrote has been read.
    end: watch::Receiver<Option<String>>,
}

pub(crate) type Pipes = (Box<dyn AsyncRead + Send + Unpin>, ChildStdin);

impl Process {
    pub async fn start(
        server: &Server,
        keys: &Arc<Keys>,
        directory: &Directory,
    ) -> ApiResult<(Self, Pipes)> {
        let services = &directory.services;
        let at_home = |text: String| match text.strip_prefix("~/").or((text == "~").then_some("")) {
            Some(rest) => services.user.home.join(rest).into(),
            None => OsString::from(text),
        };
        let folder = directory.environment.folder_of(&server.config);
        if !folder.is_dir() {
            return Err(
                server.failure(&format!("did not start: there is no folder {}.", folder.display()))
            );
        }
        let mut words = server.config.command.iter().map(|word| at_home(keys.fill(word)));
        let name = words.next().unwrap_or_default();
        let own =
            server.config.env.iter().map(|(name, value)| (name.into(), keys.fill(value).into()));
        let found = directory.environment.for_program(&name, &folder, own.collect()).await;
        let (program, variables) = found.ok_or_else(|| {
            let name = keys.mask(name.display().to_string(), false);
            server.failure(&format!(
                "did not start: the program {name:?} is not found, also not on the login shell's PATH. \
                 Install it, or give its full path."
            ))
        })?;

        let mut command = kept(&services.program, program.into());
        command.args(words).current_dir(folder).env_clear().envs(variables).stderr(Stdio::piped());
        let mut child =
            command.spawn().map_err(|error| server.failure(&format!("did not start: {error}.")))?;
        let (Some(keeper), Some(stdin), Some(stdout), Some(stderr)) =
            (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(server.failure("did not start."));
        };
        let output = Arc::new(Output::new(server.log.clone(), keys.clone()));
        let (ended, end) = watch::channel(None);
        let errors = tokio::spawn(output.clone().read_errors(stderr));
        tokio::spawn(async move {
            let status = child.wait().await.ok();
            if status.is_none_or(|it| it.code().is_none()) {
                // The keeper was killed, and has left its work undone.
                let _ = tokio::task::spawn_blocking(move || family::end_session(keeper)).await;
            }
            let _ = tokio::time::timeout(Duration::from_secs(1), errors).await;
            ended.send_replace(Some(how_it_ended(status)));
        });
        let messages = Box::new(output.clone().messages(stdout));
        Ok((Self { keeper, output, end }, (messages, stdin)))
    }

    /// As in `exited with code 1`.
    pub async fn ended(&self) -> String {
        let mut end = self.end.clone();
        let how = tokio::time::timeout(END_PATIENCE, end.wait_for(Option::is_some)).await;
        how.ok().and_then(|it| it.ok()?.clone()).unwrap_or_else(|| "closed its output".into())
    }

    /// Completes only when it has.
    pub async fn exit(&self) {
        let _ = self.end.clone().wait_for(Option::is_some).await;
    }
}

/// Runs `program` under a keeper, with pipes for its input and output.
fn kept(sigil_program: &Path, program: OsString) -> Command {
    let mut command = Command::new(sigil_program);
    command.arg(KEEPER_MODE).arg(program).stdin(Stdio::piped()).stdout(Stdio::piped());
    #[cfg(windows)]
    command.creation_flags(sigil_process::NO_WINDOW);
    command
}

fn how_it_ended(status: Option<ExitStatus>) -> String {
    match status.and_then(|it| it.code()) {
        Some(code @ 129..160) if cfg!(unix) => format!("was ended by signal {}", code - 128),
        Some(code) => format!("exited with code {code}"),
        None => "was killed".into(),
    }
}
