//! The app's end of a database's process.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::DATABASE_MODE;
use super::wire::{self, RESULT_BYTES, Reply, Request};

/// Dropping it closes the child's input, at which it ends.
pub struct Process {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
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
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    pub async fn ask(
        &mut self,
        request: &Request,
        statements: &[u8],
    ) -> io::Result<(Reply, Vec<u8>)> {
        self.input.write_all(&wire::head(request, statements)?).await?;
        self.input.write_all(statements).await?;
        let reply = serde_json::from_slice(&self.read_frame().await?)?;
        Ok((reply, self.read_frame().await?))
    }

    async fn read_frame(&mut self) -> io::Result<Vec<u8>> {
        let length = self.output.read_u64().await?;
        if length > 2 * RESULT_BYTES as u64 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut frame = vec![0; length as usize];
        self.output.read_exact(&mut frame).await.map(|_| frame)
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
