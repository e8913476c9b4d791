//! Has a source read by a child of its own, whose crash costs no instance anything.

use std::time::Duration;

use bytes::BytesMut;
use sigil_process::Spawned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::spawn::spawn;
use super::{OTHER_RELEASE, Sandbox};
use crate::wire::{self, ToChild, ToParent, frame};
use crate::{BoxError, Failure, Reading, ScriptError, Source};

const PATIENCE: Duration = Duration::from_secs(20);

impl Sandbox {
    /// Finds the JavaScript that `source` stands for. Only [`Failure::Script`] is a verdict: after
    /// any other failure, it may still be JavaScript that loads.
    pub async fn read(&self, source: Source) -> Result<Reading, Failure> {
        match super::time::timeout(PATIENCE, self.ask_reader(source)).await {
            Ok(Ok(read)) => read.map_err(Failure::Script),
            Ok(Err(error)) => Err(Failure::Process(error.to_string())),
            Err(_) => Err(Failure::TimedOut(PATIENCE)),
        }
    }

    async fn ask_reader(&self, source: Source) -> Result<Result<Reading, ScriptError>, BoxError> {
        let mut request = Vec::new();
        frame::encode(&ToChild::Read(source), &mut request)?;
        let Spawned { child: _killed_on_drop, mut stdin, mut stdout } =
            spawn(&self.0.program, &self.0.args)?;
        stdin.write_all(&request).await?;

        let mut buffer = BytesMut::new();
        loop {
            match frame::decode(&mut buffer)? {
                Some(ToParent::Read(read)) => return Ok(read),
                Some(ToParent::Hello { version, .. }) if version == wire::VERSION => {}
                Some(_) => return Err(OTHER_RELEASE.into()),
                None => {
                    buffer.reserve(wire::CHUNK);
                    if stdout.read_buf(&mut buffer).await? == 0 {
                        return Err("the code nests too deeply, or is too large".into());
                    }
                }
            }
        }
    }
}
