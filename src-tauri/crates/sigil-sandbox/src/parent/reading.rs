//! Has a source read or compiled by a child of its own, whose crash costs no instance anything.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use sigil_process::Spawned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::spawn::Launcher;
use super::time::timeout;
use super::{OTHER_RELEASE, Sandbox};
use crate::wire::{self, ModuleText, ToChild, ToParent, frame};
use crate::{BoxError, Failure, Reading, Source};

const PATIENCE: Duration = Duration::from_secs(20);

impl Sandbox {
    /// Finds the JavaScript that `source` stands for. Only [`Failure::Script`] is a verdict: after
    /// any other failure, it may still be JavaScript that loads.
    pub async fn read(&self, source: Source) -> Result<Reading, Failure> {
        match timeout(PATIENCE, ask(&self.0.launcher, ToChild::Read(source))).await {
            Ok(Ok(ToParent::Read(read))) => read.map_err(Failure::Script),
            Ok(Ok(_)) => Err(Failure::Process(OTHER_RELEASE.to_owned())),
            Ok(Err(error)) => Err(Failure::Process(error.to_string())),
            Err(_) => Err(Failure::TimedOut(PATIENCE)),
        }
    }
}

pub(super) async fn compile(launcher: &Launcher, module: ModuleText) -> Option<Bytes> {
    match timeout(PATIENCE, ask(launcher, ToChild::Compile(module))).await {
        Ok(Ok(ToParent::Compiled(bytecode))) => bytecode,
        _ => None,
    }
}

/// Gives the first message after the child's greeting.
async fn ask(launcher: &Launcher, question: ToChild) -> Result<ToParent, BoxError> {
    let mut request = Vec::new();
    frame::encode(&question, &mut request)?;
    let Spawned { child: _killed_on_drop, mut stdin, mut stdout } = launcher.spawn()?;
    stdin.write_all(&request).await?;

    let mut buffer = BytesMut::new();
    loop {
        match frame::decode(&mut buffer)? {
            Some(ToParent::Hello { version, .. }) if version == wire::VERSION => {}
            Some(answer) => return Ok(answer),
            None => {
                buffer.reserve(wire::CHUNK);
                if stdout.read_buf(&mut buffer).await? == 0 {
                    return Err("the code nests too deeply, or is too large".into());
                }
            }
        }
    }
}
