//! What a server writes: its messages go to the protocol, and all else to its log.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use memchr::{memchr, memmem};
use parking_lot::Mutex;
use serde_json::{Value, json};
use sigil_api::error::ApiError;
use sigil_api::json::without_lone_surrogates;
use sigil_api::text::shorten;
use sigil_api::wire::Action;
use sigil_sandbox::LogLevel;
use sigil_store::capability_log::LogWriter;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdout};
use tokio_util::io::StreamReader;

use crate::Server;
use crate::keys::Keys;

/// A longer line is taken in parts.
const PART_BYTES: u64 = 256 << 10;
/// The same on standard output, where a message that may be taken comes whole.
const MESSAGE_BYTES: u64 = (16 << 20) + 1;
const LOGGED_BYTES: usize = 8 << 10;
const TAIL_LINES: usize = 30;
const TAIL_LINE_BYTES: usize = 300;
/// In one second. A server that says more than this, answers apart, is made to wait.
const MOST_LINES: usize = 5000;
const MOST_BYTES: usize = 4 << 20;
const SECOND: Duration = Duration::from_secs(1);

pub(crate) struct Output {
    log: LogWriter,
    keys: Arc<Keys>,
    /// How many lines there have been, and the last of them.
    tail: Mutex<(usize, VecDeque<String>)>,
}

/// Reads a pipe line by line, and no faster than a flood can be borne.
struct Lines<R> {
    pipe: BufReader<R>,
    part_bytes: u64,
    /// The last part ended within a line.
    is_within_line: bool,
    since: Instant,
    counted: (usize, usize),
}

impl Output {
    pub(super) fn new(log: LogWriter, keys: Arc<Keys>) -> Self {
        Self { log, keys, tail: Mutex::default() }
    }

    /// For [`Output::quote`].
    pub fn mark(&self) -> usize {
        self.tail.lock().0
    }

    /// Ends the error with what the server has written since the `mark`.
    pub fn quote(&self, mark: usize, server: &Server, error: ApiError) -> ApiError {
        let (count, lines) = &*self.tail.lock();
        let new: Vec<_> = lines
            .iter()
            .skip(lines.len().saturating_sub(count - mark))
            .map(String::as_str)
            .collect();
        match new.is_empty() {
            true => error,
            false => error.advising(
                format!("It wrote:\n{}", new.join("\n")),
                Action::ShowServerLog { name: server.name.clone() },
            ),
        }
    }

    pub(super) async fn read_errors(self: Arc<Self>, pipe: ChildStderr) {
        let mut lines = Lines::new(pipe, PART_BYTES);
        while let Some((part, is_first)) = lines.next().await {
            if is_first {
                self.note(&part, LogLevel::Info);
            }
            lines.count(part.len()).await;
        }
    }

    /// Its standard output, without the banners and logs that do not belong there.
    pub(super) fn messages(self: Arc<Self>, pipe: ChildStdout) -> impl AsyncRead + Send + Unpin {
        let next =
            async |(this, mut lines, mut is_message): (Arc<Self>, Lines<ChildStdout>, bool)| {
                let (part, is_first) = lines.next().await?;
                let mut start = 0;
                if is_first {
                    start = start_of_message(&part, lines.is_within_line).unwrap_or(part.len());
                    is_message = start < part.len();
                    this.note(&part[..start], LogLevel::Warn);
                }
                let is_notification =
                    is_first && memmem::find(&part[..part.len().min(80)], b"\"method\"").is_some();
                if !is_message || is_notification {
                    lines.count(part.len()).await;
                }
                let message =
                    if is_message { Bytes::from(part).slice(start..) } else { Bytes::new() };
                let is_whole = is_message && is_first && !lines.is_within_line;
                let message = if is_whole { this.readable(message) } else { message };
                Some((io::Result::Ok(message), (this, lines, is_message)))
            };
        StreamReader::new(
            stream::unfold((self, Lines::new(pipe, MESSAGE_BYTES), false), next).boxed(),
        )
    }

    /// The protocol drops a line that it cannot read, and its call would wait in vain.
    fn readable(&self, line: Bytes) -> Bytes {
        if serde_json::from_slice::<Value>(&line).is_ok() {
            return line;
        }
        let mended = without_lone_surrogates(String::from_utf8_lossy(&line).as_bytes());
        let Err(problem) = serde_json::from_slice::<Value>(&mended) else { return mended.into() };
        self.note(&line, LogLevel::Warn);
        let error = json!({ "code": -32700, "message": format!("The server's answer is not valid JSON: {problem}.") });
        let answer = |id| format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "error": error }));
        id_of_answer(&line).map(answer).unwrap_or_default().into()
    }

    fn note(&self, line: &[u8], level: LogLevel) {
        let text = String::from_utf8_lossy(&line[..line.len().min(LOGGED_BYTES)]);
        let text = self.keys.mask(text.trim_end().to_owned(), line.len() > LOGGED_BYTES);
        if text.is_empty() {
            return;
        }
        let (count, lines) = &mut *self.tail.lock();
        *count += 1;
        if lines.len() == TAIL_LINES {
            lines.pop_front();
        }
        lines.push_back(shorten(&text, TAIL_LINE_BYTES).into());
        self.log.write(level, text);
    }
}

/// A message may follow noise that had no line break. In one that `is_cut`, `jsonrpc` may be yet to come.
fn start_of_message(line: &[u8], is_cut: bool) -> Option<usize> {
    let start = memchr(b'{', line)?;
    (is_cut && start == 0 || memmem::find(&line[start..], b"\"jsonrpc\"").is_some())
        .then_some(start)
}

/// It stands before the result or after it.
fn id_of_answer(line: &[u8]) -> Option<u64> {
    const KEY: &[u8] = b"\"id\":";
    let result = memmem::find(line, b"\"result\"")?;
    let at = memmem::find(&line[..result], KEY).or_else(|| memmem::rfind(line, KEY))?;
    serde_json::Deserializer::from_slice(&line[at + KEY.len()..]).into_iter().next()?.ok()
}

impl<R: AsyncRead + Unpin> Lines<R> {
    fn new(pipe: R, part_bytes: u64) -> Self {
        Self {
            pipe: BufReader::new(pipe),
            part_bytes,
            is_within_line: false,
            since: Instant::now(),
            counted: (0, 0),
        }
    }

    /// A line or a part of one, and whether the line begins with it.
    async fn next(&mut self) -> Option<(Vec<u8>, bool)> {
        let mut part = Vec::new();
        (&mut self.pipe)
            .take(self.part_bytes)
            .read_until(b'\n', &mut part)
            .await
            .ok()
            .filter(|read| *read > 0)?;
        let was_within_line = std::mem::replace(&mut self.is_within_line, !part.ends_with(b"\n"));
        Some((part, !was_within_line))
    }

    async fn count(&mut self, bytes: usize) {
        if self.since.elapsed() >= SECOND {
            (self.since, self.counted) = (Instant::now(), (0, 0));
        }
        self.counted = (self.counted.0 + 1, self.counted.1 + bytes);
        if self.counted.0 > MOST_LINES || self.counted.1 > MOST_BYTES {
            tokio::time::sleep_until((self.since + SECOND).into()).await;
        }
        tokio::task::consume_budget().await;
    }
}
