//! Starts the child with nothing of the parent's but three pipes.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use sigil_process::Spawned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;

/// The child writes to standard error only as it crashes, so a little is enough.
const MAX_DIAGNOSTICS: u64 = 16 << 10;

#[derive(Clone)]
pub struct Launcher {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

impl Launcher {
    pub fn spawn(&self) -> io::Result<Spawned> {
        let mut command = sigil_process::command(&self.program);
        command.args(&self.args).stderr(Stdio::piped()).kill_on_drop(true);
        let mut spawned = sigil_process::spawn(&mut command)?;
        if let Some(stderr) = spawned.child.stderr.take() {
            tokio::spawn(log_diagnostics(stderr));
        }
        Ok(spawned)
    }
}

async fn log_diagnostics(stderr: ChildStderr) {
    let mut lines = BufReader::new(stderr.take(MAX_DIAGNOSTICS)).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        tracing::warn!(?line, "the sandbox process wrote to standard error");
    }
}
