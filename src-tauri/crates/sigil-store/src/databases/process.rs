//! The app's end of a database's process.

use std::io;
use std::path::Path;
use std::process::Stdio;

use bytes::BytesMut;
use sigil_sandbox::frame;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::DATABASE_MODE;
use super::wire::{CHUNK, Reply, Request};

/// Dropping it closes the child's input, at which it ends.
pub struct Process {
    child: Child,
    input: ChildStdin,
    output: ChildStdout,
}

impl Process {
    pub fn start(program: &Path, folder: &Path, file: &str) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args([DATABASE_MODE, file]).env_clear().env("TZ", "UTC").current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        sigil_sandbox::detach(&mut command);
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, input, output })
    }

    pub async fn ask(&mut self, request: &Request) -> io::Result<Reply> {
        let mut encoded = Vec::new();
        frame::encode(request, &mut encoded).map_err(io::Error::other)?;
        self.input.write_all(&encoded).await?;
        let mut buffer = BytesMut::new();
        loop {
            if let Some(reply) = frame::decode(&mut buffer).map_err(io::Error::other)? {
                return Ok(reply);
            }
            buffer.reserve(CHUNK);
            if self.output.read_buf(&mut buffer).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Leaves the database as one file.
    pub async fn close(mut self) {
        drop(self.input);
        let _ = self.child.wait().await;
    }

    pub async fn kill(mut self) {
        let _ = self.child.kill().await;
    }
}
