//! What the parent gives the sandbox, and what it gets back.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use serde::{Deserialize, Serialize};

use crate::{FileError, FileReply, FileRequest};

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A streamed body. A response body that fails half way yields a boxed [`Failure`].
pub type Body = http_body_util::combinators::UnsyncBoxBody<Bytes, BoxError>;

/// One version of a capability, with everything that it may see.
#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    /// The full name, which is the file name in stack traces.
    pub name: String,
    pub source: Source,
    /// Seen as `env.NAME`.
    pub bindings: Vec<Binding>,
    /// The keys of `deps`.
    pub dependencies: Vec<String>,
    /// With this, it has Node.js's globals and modules.
    pub node: Option<Node>,
    pub imports: Option<Imports>,
}

impl Program {
    /// With no bindings, dependencies or imports.
    pub fn new(name: String, source: Source) -> Self {
        let (bindings, dependencies) = Default::default();
        Self { name, source, bindings, dependencies, node: None, imports: None }
    }
}

/// What `os.homedir()` and `process.cwd()` give.
#[derive(Clone, Serialize, Deserialize)]
pub struct Node {
    pub home: String,
    pub working_folder: String,
}

/// A source's imports, which have been blanked out of its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Imports {
    /// They go after the source, where they move no line. They name `node:` modules and [`BUNDLE`].
    pub statements: Arc<str>,
    /// Its npm packages, as one ES module that imports only `node:` modules.
    pub bundle: Option<Arc<str>>,
}

/// Marks a call as a run of the schedule, for a module's `scheduled` handler. It holds the due time in
/// milliseconds, a space, and the cron expression.
pub const SCHEDULED_HEADER: &str = "x-sigil-scheduled";

/// The name by which [`Imports::statements`] import [`Imports::bundle`].
pub const BUNDLE: &str = "./packages.js";

#[derive(Clone, Serialize, Deserialize)]
pub enum Source {
    /// An ES module whose default export has a `fetch` or a `scheduled` method.
    Module(Arc<str>),
    /// The body of `async (input, deps, env)`. The request's body is the input, as JSON.
    Execute(Arc<str>),
}

/// What [`Sandbox::read`](crate::Sandbox::read) makes of a source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    /// If it has types or imports: the same without them, on the same lines.
    pub javascript: Option<Arc<str>>,
    /// In `javascript`, `require("x")` and `import("x")` read `$equire("x")` and `$mport("x")`.
    pub imports: Vec<Import>,
    pub uses_node_globals: bool,
    /// Where it relies on an API that Cloudflare has and the sandbox does not.
    pub lack: Option<ScriptError>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub specifier: String,
    pub usage: ImportUsage,
    /// The script may be ready for it to be missing.
    pub is_optional: bool,
    /// From 1.
    pub line: u32,
    pub column: u32,
}

/// Each pair is a name in the module and the name that it is given. `*` is all of the module, and
/// `default|*` is all of it unless it has a default export.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImportUsage {
    Import(Vec<(String, String)>),
    Export(Vec<(String, String)>),
    Require,
    Dynamic,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Binding {
    Text {
        name: String,
        value: String,
    },
    Kv {
        name: String,
    },
    Database {
        name: String,
    },
    /// Its `send` goes to [`Host::notify`].
    Notifier {
        name: String,
    },
    /// Each of its members is a function that goes to [`Host::call_tool`].
    Tools {
        name: String,
    },
    /// Its `fetch` goes to `origin`, whatever host the script names.
    Service {
        name: String,
        origin: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// For the whole instance, native buffers included.
    pub memory_bytes: u64,
    /// For one call, or for starting the module.
    pub cpu_time: Duration,
    /// The longest wait for the answer's head and, after it, for each chunk.
    pub timeout: Duration,
}

/// Why a load or a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Failure {
    /// The code does not parse, has no handler, threw, or can never answer.
    #[error("{0}")]
    Script(ScriptError),
    #[error("it used more than {0:?} of CPU time")]
    CpuLimit(Duration),
    #[error("it used more than {} MB of memory", .0 >> 20)]
    MemoryLimit(u64),
    /// The instances together had no room under this budget, and it was the largest.
    #[error("it held the most memory when all capabilities together needed more than {} MB", .0 >> 20)]
    MemoryBudget(u64),
    #[error("it gave no answer for {0:?}")]
    TimedOut(Duration),
    /// The instance was gone before the call began, so the call may safely be made again.
    #[error("it was stopped before the call began")]
    NotRunning,
    /// The instance was stopped under the call, through no fault of that call.
    #[error("it was stopped during the call")]
    Interrupted,
    /// The process could not be started, crashed, or stopped answering.
    #[error("the sandbox process failed: {0}")]
    Process(String),
}

/// An exception, placed in the author's own text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct ScriptError {
    /// As in `TypeError: x is not a function`.
    pub message: String,
    /// From 1.
    pub line: Option<u32>,
    /// From 1.
    pub column: Option<u32>,
    /// The author's frames only.
    pub stack: Option<String>,
}

impl ScriptError {
    /// `message`, which is its own or a masked copy, with where in the author's text it arose.
    pub fn placed(&self, message: &str) -> String {
        let message = message.trim_end_matches('.');
        match (self.line, self.column) {
            (Some(line), Some(column)) => format!("{message} (line {line}, column {column})"),
            (Some(line), None) => format!("{message} (line {line})"),
            (None, _) => message.to_owned(),
        }
    }

    pub fn mistake(&self) -> Option<Mistake> {
        Mistake::of(&self.message)
    }
}

/// The mistakes in a script that callers of the sandbox have advice for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    ReturnOutsideFunction,
    UnnamedFunction,
    /// Something that is undefined was read from or called.
    UndefinedValue,
}

impl Mistake {
    /// JavaScript's errors have no codes, so the engine's words are read here, and not outside this crate.
    pub fn of(thrown: &str) -> Option<Self> {
        let says = |words| thrown.contains(words);
        match thrown.starts_with("SyntaxError") {
            true if says("return") && says("function") => Some(Self::ReturnOutsideFunction),
            true if says("function name") => Some(Self::UnnamedFunction),
            _ if says("of undefined") || says("not a function") => Some(Self::UndefinedValue),
            _ => None,
        }
    }
}

#[cfg(feature = "engine")]
impl ScriptError {
    /// At an offset in `text`, in bytes.
    pub(crate) fn at(message: String, text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        Self { message, line: line.try_into().ok(), column: column.try_into().ok(), stack: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

/// The parent's side of one call, or of one module's start: every way out of the sandbox.
///
/// It is dropped when the call is wholly over: the response has ended or been abandoned, and
/// what the call began has finished or been cancelled. An `Err` is thrown in the script as its message.
#[async_trait]
pub trait Host: Send + Sync + 'static {
    /// `console` output, and exceptions that no caller sees. Must not block.
    fn log(&self, level: LogLevel, message: String);

    /// Told once, as the call ends. Must not block.
    fn finished(&self, cpu_time: Duration);

    /// Sends one outbound request. Redirects are not followed here: the sandbox asks again for
    /// each hop, so that each is judged. The body arrives as sent, still content-encoded.
    async fn fetch(&self, request: Request<Body>) -> Result<Response<Body>, String>;

    /// Gives a KV request its place among the others, in the order in which the script made them.
    /// Must not block.
    fn kv_ticket(&self, _request: KvIntent<'_>) -> Option<Arc<dyn KvTicket>> {
        None
    }

    async fn kv(&self, binding: String, request: KvRequest) -> Result<KvReply, String>;

    /// Calls one of [`Program::dependencies`] with `input`, which is JSON.
    async fn call_dependency(&self, name: String, input: Bytes) -> Result<Returned, String>;

    /// Runs statements on a [`Binding::Database`]. They and their results are JSON.
    async fn sql(&self, _binding: String, _statements: Bytes) -> Result<Bytes, String> {
        Err("This code has no database.".into())
    }

    /// The arguments and the MCP result are JSON.
    async fn call_tool(
        &self,
        _binding: String,
        _tool: String,
        _arguments: Bytes,
    ) -> Result<Bytes, String> {
        Err("This code has no MCP server.".into())
    }

    async fn notify(&self, _title: String, _body: String) -> Result<(), String> {
        Err("This code cannot notify.".into())
    }

    /// The script waits for the answer, and its instance with it.
    async fn file(&self, _request: FileRequest) -> Result<FileReply, FileError> {
        Err(FileError::new("EACCES", "this code has no folders"))
    }
}

#[derive(Clone, Copy)]
pub struct KvIntent<'a> {
    pub binding: &'a str,
    pub request: &'a KvRequest,
    /// False while the program has made no write, and its source names neither `put` nor `delete`.
    pub may_write: bool,
}

/// Lets a host make calls take turns at KV. It is dropped once the script has acted on the request's
/// answer, or never will. It must hold no [`Host`], and only `ready` may block.
#[async_trait]
pub trait KvTicket: Send + Sync + 'static {
    /// Awaited before [`Host::kv`]. An `Err` is the request's answer.
    async fn ready(&self) -> Result<(), String>;

    /// [`Host::kv`] has returned.
    fn answered(&self);

    /// Stands in for [`Host::kv_ticket`] where the script makes a request as it acts on this answer.
    fn follow(&self, request: KvIntent<'_>) -> Arc<dyn KvTicket>;
}

/// Hears of changes to an instance that no call asked for. Its methods must not block.
#[async_trait]
pub trait Observer: Send + Sync + 'static {
    /// The memory in use has changed noticeably.
    fn resized(&self, memory_bytes: u64);

    /// The instance is about to use this much in all, and its script waits for the answer. An `Err`
    /// stops it. This is asked during the load too.
    async fn make_room(&self, _memory_bytes: u64) -> Result<(), Failure> {
        Ok(())
    }

    /// Its process is being replaced. Calls in flight go on, but its global state is as good as lost.
    fn retiring(&self, _cause: &Failure) {}

    /// The instance passed a limit or lost its process, and takes no more calls. Told at most once,
    /// before the calls in flight fail, and not after an unload.
    fn stopped(&self, cause: &Failure);
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Returned {
    Json(Bytes),
    Text(String),
    Bytes(Bytes),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum KvRequest {
    Get { key: String },
    Put { key: String, value: Bytes, metadata: Option<String>, expiry: Option<KvExpiry> },
    Delete { key: String },
    List { prefix: String, limit: Option<u32>, cursor: Option<String> },
}

/// Both in seconds, as the script gave them. The parent checks their range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum KvExpiry {
    At(i64),
    After(i64),
}

/// Metadata is JSON text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum KvReply {
    Missing,
    Found { value: Bytes, metadata: Option<String> },
    Done,
    Keys { keys: Vec<KvKey>, cursor: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KvKey {
    pub name: String,
    /// Seconds since the epoch.
    pub expiration: Option<i64>,
    pub metadata: Option<String>,
}
