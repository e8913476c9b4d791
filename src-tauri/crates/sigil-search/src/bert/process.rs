//! The parent's end of the process that runs the model. Dropping it ends the process.

use std::io;
use std::path::Path;

use futures_util::StreamExt;
use sigil_api::text::shorten;
use sigil_bert::Reply;
use sigil_process::Spawned;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio_util::codec::{FramedRead, LinesCodec};

const LONGEST_REPLY: usize = 64 << 10;

pub(super) struct Process {
    child: Child,
    input: ChildStdin,
    replies: FramedRead<ChildStdout, LinesCodec>,
}

pub(super) enum ProcessError {
    Start(io::Error),
    Unusable(String),
    Ended(String),
    Stuck,
}

impl Process {
    /// Returns once the model is loaded.
    pub async fn start(program: &Path, mode: &str, folder: &Path) -> Result<Self, ProcessError> {
        // The proxy, and often a local language model, need the other cores.
        let threads =
            std::thread::available_parallelism().map_or(1, |it| (it.get() / 2).clamp(1, 4));
        let mut command = sigil_process::command(program);
        command.arg(mode).arg(folder).env("RAYON_NUM_THREADS", threads.to_string());
        let Spawned { child, stdin: input, stdout: output } =
            sigil_process::spawn(command.kill_on_drop(true)).map_err(ProcessError::Start)?;
        let replies = FramedRead::new(output, LinesCodec::new_with_max_length(LONGEST_REPLY));
        let mut process = Self { child, input, replies };
        match process.reply().await {
            Some(Reply::Ready) => Ok(process),
            Some(Reply::Failed(why)) => Err(ProcessError::Unusable(shorten(&why, 300).into())),
            _ => Err(process.end().await),
        }
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    pub async fn ask(&mut self, text: &str) -> Result<Vec<f32>, ProcessError> {
        let line = format!("{}\n", serde_json::Value::from(text));
        // If the process has gone, the missing reply says so.
        let _ = self.input.write_all(line.as_bytes()).await;
        let _ = self.input.flush().await;
        match self.reply().await {
            Some(Reply::Scores(numbers) | Reply::Vector(numbers)) => Ok(numbers),
            Some(Reply::Failed(why)) => Err(ProcessError::Ended(shorten(&why, 300).into())),
            _ => Err(self.end().await),
        }
    }

    pub async fn ended(&mut self) -> ProcessError {
        let status = self.child.wait().await;
        ProcessError::Ended(status.map_or_else(|error| error.to_string(), |it| it.to_string()))
    }

    async fn reply(&mut self) -> Option<Reply> {
        serde_json::from_str(&self.replies.next().await?.ok()?).ok()
    }

    async fn end(&mut self) -> ProcessError {
        let _ = self.child.start_kill();
        self.ended().await
    }
}
