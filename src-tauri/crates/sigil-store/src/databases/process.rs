//! The app's end of a database's process.

use std::io;
use std::path::Path;

use bytes::BytesMut;
use sigil_process::Spawned;
use sigil_sandbox::frame;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout};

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
        let mut command = sigil_process::command(program);
        let Spawned { child, stdin: input, stdout: output } =
            sigil_process::spawn(command.args([DATABASE_MODE, file]).current_dir(folder))?;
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
