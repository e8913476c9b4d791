//! Starts the child with nothing of the parent's but three pipes.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Stdio;

use sigil_process::Spawned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;

/// The child writes to standard error only as it crashes, so a little is enough.
const MAX_DIAGNOSTICS: u64 = 16 << 10;

pub fn spawn(program: &Path, args: &[OsString]) -> io::Result<Spawned> {
    let mut command = sigil_process::command(program);
    let mut spawned =
        sigil_process::spawn(command.args(args).stderr(Stdio::piped()).kill_on_drop(true))?;
    if let Some(stderr) = spawned.child.stderr.take() {
        tokio::spawn(log_diagnostics(stderr));
    }
    Ok(spawned)
}

async fn log_diagnostics(stderr: ChildStderr) {
    let mut lines = BufReader::new(stderr.take(MAX_DIAGNOSTICS)).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        tracing::warn!(?line, "the sandbox process wrote to standard error");
    }
}
