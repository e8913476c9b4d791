//! The messages between the parent and the child.
//!
//! A small call is one [`Command::Call`] and one [`Report::Answered`]. Anything larger is a stream,
//! whose sender may run at most [`WINDOW`] bytes ahead of its reader. So neither side ever has a
//! reason to stop reading the pipe, and one slow body cannot hold up the others.

pub mod frame;
mod log_budget;
mod module_text;

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub use self::log_budget::LogBudget;
#[cfg(feature = "engine")]
pub use self::module_text::FUNCTION;
pub use self::module_text::ModuleText;
use crate::{
    FileError, FileReply, FileRequest, KvReply, KvRequest, Limits, LogLevel, Program, Reading,
    Returned, ScriptError, Source,
};

/// Both sides must come from one release, since the encoding does not describe itself.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The largest piece of a stream, and the largest body that travels with its head.
pub const CHUNK: usize = 64 << 10;

/// How far the sender of a stream may run ahead.
pub const WINDOW: usize = 4 * CHUNK;

/// The most that the headers of a script's request or response may take up.
pub const MAX_HEADERS: usize = 128 << 10;

/// A larger reply counts against a window, until the child says that the script has taken it.
pub const SMALL_REPLY: usize = 16 << 10;

/// A smaller change in an instance's memory is not passed on.
pub const NOTICEABLE: usize = 256 << 10;

pub type InstanceId = u64;

/// Names a call, a host operation or a stream within one instance. The parent counts through the
/// even numbers and the child through the odd ones. A streamed response has its call's id.
pub type Id = u64;

/// The start of a module is treated as its first call.
pub const START: Id = 0;

#[derive(Serialize, Deserialize)]
pub enum ToChild {
    Ping,
    Unload(InstanceId),
    Instance(InstanceId, Command),
    /// The only message that its process ever gets.
    Read(Source),
    /// So is this.
    Compile(ModuleText),
}

/// What stands in for a program's texts, where the parent has it.
#[derive(Default, Serialize, Deserialize)]
pub struct Bytecode {
    pub source: Option<Bytes>,
    pub bundle: Option<Bytes>,
}

#[derive(Serialize, Deserialize)]
pub enum Command {
    Start {
        program: Box<Program>,
        bytecode: Bytecode,
        limits: Limits,
    },
    Call {
        call: Id,
        limits: Limits,
        request: WireRequest,
    },
    /// Nobody waits for the call's response any more.
    Cancel {
        call: Id,
    },
    Reply {
        op: Id,
        result: Result<Reply, String>,
    },
    Flow {
        stream: Id,
        flow: Flow,
    },
    /// There is room for what [`Report::Grow`] asked.
    Grown,
    /// The answer to [`Report::File`].
    File(Result<FileReply, FileError>),
}

#[derive(Serialize, Deserialize)]
pub enum ToParent {
    /// Stays the first variant, in this shape, so that any two releases can tell that they differ.
    Hello {
        version: String,
        confined: bool,
    },
    Pong,
    /// A thread is caught in native code, and only the end of the process will free it.
    Stuck,
    Instance(InstanceId, Report),
    Read(Result<Reading, ScriptError>),
    Compiled(Option<Bytes>),
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// The head of a response whose body follows as a stream.
    Head {
        call: Id,
        head: ResponseHead,
        length: Option<u64>,
    },
    /// The caller has heard all there is. `finished` stands in for a [`Report::Finished`].
    Answered {
        call: Id,
        outcome: Outcome,
        finished: Option<Duration>,
    },
    Finished {
        call: Id,
        cpu_time: Duration,
    },
    Log {
        call: Id,
        level: LogLevel,
        message: String,
    },
    Op {
        call: Id,
        op: Id,
        request: Op,
    },
    CancelOp {
        op: Id,
    },
    /// The script is about to act on the reply to this KV operation, or, with `None`, has done so.
    Handling(Option<Id>),
    Flow {
        stream: Id,
        flow: Flow,
    },
    /// The script has taken a reply that was not small.
    Taken {
        op: Id,
    },
    Resized(u64),
    /// The instance is about to use this much, and waits for [`Command::Grown`].
    Grow(u64),
    /// The instance waits for [`Command::File`].
    File {
        call: Id,
        request: FileRequest,
    },
    /// `culprit` was running at the time. Calls after `last_begun` never reached the script.
    Stopped {
        breach: Breach,
        culprit: Option<(Id, Duration)>,
        last_begun: Id,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Started,
    Whole(ResponseHead, Bytes),
    StreamEnded,
    Failed(ScriptError),
}

/// Why an instance stopped itself.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Breach {
    Cpu(Duration),
    Memory(u64),
    /// Its calls wait for a promise that may have depended on a timer which is gone.
    Deadlock,
}

#[derive(Serialize, Deserialize)]
pub enum Op {
    Fetch(WireRequest),
    Kv { binding: String, request: KvRequest },
    Dependency { name: String, input: Bytes },
    Sql { binding: String, statements: Bytes },
    Notify { title: String, body: String },
    Tool { binding: String, tool: String, arguments: Bytes },
}

impl Op {
    /// What it takes up in memory, give or take its fixed parts.
    pub fn size(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        match self {
            Self::Fetch(WireRequest { method, url, headers, body }) => {
                let body = if let Payload::Whole(bytes) = body { bytes.len() } else { 0 };
                method.len() + url.len() + headers.len() + body
            }
            Self::Dependency { name, input } => name.len() + input.len(),
            Self::Tool { binding, tool, arguments } => binding.len() + tool.len() + arguments.len(),
            Self::Notify { title, body } => title.len() + body.len(),
            Self::Sql { binding, statements } => binding.len() + statements.len(),
            Self::Kv { binding, request } => {
                let request = match request {
                    KvRequest::Get { key } | KvRequest::Delete { key } => key.len(),
                    KvRequest::Put { key, value, metadata, .. } => {
                        key.len() + value.len() + length(metadata)
                    }
                    KvRequest::List { prefix, cursor, .. } => prefix.len() + length(cursor),
                };
                binding.len() + request
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Fetch(ResponseHead, Payload),
    Kv(KvReply),
    /// Of a dependency, of SQL, or of a tool.
    Returned(Returned),
    Done,
}

impl Reply {
    /// What it takes up in memory, give or take its fixed parts. A fetched body is a stream.
    pub fn size(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        match self {
            Self::Kv(KvReply::Found { value, metadata }) => value.len() + length(metadata),
            Self::Kv(KvReply::Keys { keys, .. }) => {
                keys.iter().map(|key| key.name.len() + length(&key.metadata)).sum()
            }
            Self::Returned(Returned::Json(bytes) | Returned::Bytes(bytes)) => bytes.len(),
            Self::Returned(Returned::Text(text)) => text.len(),
            Self::Kv(_) | Self::Fetch(..) | Self::Done => 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Flow {
    Data(Bytes),
    End,
    Error(String),
    /// From the reader: it has taken this many more bytes.
    Credit(u32),
    /// From the reader: it wants no more.
    Close,
}

#[derive(Serialize, Deserialize)]
pub struct WireRequest {
    pub method: String,
    pub url: String,
    pub headers: HeaderBlock,
    pub body: Payload,
}

#[derive(Serialize, Deserialize)]
pub struct ResponseHead {
    pub status: u16,
    pub headers: HeaderBlock,
}

/// `\nname:value` for each header, with names in lower case. As one string it crosses into the engine
/// in one step, and serves as it is for the `Headers` class to search.
pub type HeaderBlock = String;

#[derive(Serialize, Deserialize)]
pub enum Payload {
    Empty,
    Whole(Bytes),
    Stream { stream: Id, length: Option<u64> },
}
