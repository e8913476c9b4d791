//! A sandbox whose host is played by the test, which answers each request by hand.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody};
use sigil_sandbox::{
    Body, BoxError, Failure, FileError, FileReply, FileRequest, Host, Instance, KvReply, KvRequest,
    Limits, LogLevel, Observer, Program, Returned, Sandbox, ScriptError, Source,
};
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::task::JoinHandle;

pub const CHILD: &str = env!("CARGO_BIN_EXE_sigil-sandbox-child");
pub const NAME: &str = "alice--tool";
pub const MB: u64 = 1 << 20;

/// So generous that no test meets them unless it lowers one.
pub const LIMITS: Limits = Limits {
    memory_bytes: 128 * MB,
    cpu_time: Duration::from_secs(60),
    timeout: Duration::from_secs(120),
};

pub type Answer = Result<Response<Body>, Failure>;

pub struct Queue<T> {
    sender: mpsc::UnboundedSender<T>,
    receiver: Mutex<mpsc::UnboundedReceiver<T>>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(receiver) }
    }
}

impl<T> Queue<T> {
    fn push(&self, item: T) {
        drop(self.sender.send(item));
    }

    pub async fn next(&self) -> T {
        let mut receiver = self.receiver.lock().await;
        tokio::time::timeout(LIMITS.timeout, receiver.recv()).await.unwrap().unwrap()
    }

    /// Whatever has arrived so far.
    pub fn drain(&self) -> Vec<T> {
        let mut receiver = self.receiver.try_lock().unwrap();
        std::iter::from_fn(|| receiver.try_recv().ok()).collect()
    }
}

/// A request of the script's, waiting for the test to answer it.
pub struct Asked<Q, A> {
    pub request: Q,
    pub reply: oneshot::Sender<Result<A, String>>,
}

impl<Q, A> Asked<Q, A> {
    pub fn answer(self, answer: A) -> Q {
        drop(self.reply.send(Ok(answer)));
        self.request
    }

    pub fn refuse(self, message: &str) {
        drop(self.reply.send(Err(message.to_owned())));
    }
}

#[derive(Default)]
pub struct Seen {
    pub logs: Queue<(LogLevel, String)>,
    pub fetches: Queue<Asked<Request<Body>, Response<Body>>>,
    pub kv: Queue<Asked<(String, KvRequest), KvReply>>,
    pub dependencies: Queue<Asked<(String, Bytes), Returned>>,
    /// For each host that was dropped, the CPU time that it had been told.
    pub ended: Queue<Option<Duration>>,
    pub sizes: Queue<u64>,
    pub stops: Queue<Failure>,
    /// Until it is set, every file is refused.
    pub folder: OnceLock<PathBuf>,
}

impl Observer for Seen {
    fn resized(&self, memory_bytes: u64) {
        self.sizes.push(memory_bytes);
    }

    fn stopped(&self, cause: &Failure) {
        self.stops.push(cause.clone());
    }
}

struct TestHost {
    seen: Arc<Seen>,
    cpu_time: OnceLock<Duration>,
}

async fn ask<Q, A>(queue: &Queue<Asked<Q, A>>, request: Q) -> Result<A, String> {
    let (reply, answer) = oneshot::channel();
    queue.push(Asked { request, reply });
    answer.await.unwrap_or_else(|_| Err("the test gave no answer".to_owned()))
}

#[async_trait]
impl Host for TestHost {
    fn log(&self, level: LogLevel, message: String) {
        self.seen.logs.push((level, message));
    }

    fn finished(&self, cpu_time: Duration) {
        self.cpu_time.set(cpu_time).unwrap();
    }

    async fn fetch(&self, request: Request<Body>) -> Result<Response<Body>, String> {
        ask(&self.seen.fetches, request).await
    }

    async fn kv(&self, binding: String, request: KvRequest) -> Result<KvReply, String> {
        ask(&self.seen.kv, (binding, request)).await
    }

    async fn call_dependency(&self, name: String, input: Bytes) -> Result<Returned, String> {
        ask(&self.seen.dependencies, (name, input)).await
    }

    async fn file(&self, request: FileRequest) -> Result<FileReply, FileError> {
        crate::disk::serve(self.seen.folder.get().map(PathBuf::as_path), request)
    }
}

impl Drop for TestHost {
    fn drop(&mut self) {
        self.seen.ended.push(self.cpu_time.get().copied());
    }
}

pub struct Rig {
    pub instance: Arc<Instance>,
    pub seen: Arc<Seen>,
    pub limits: Limits,
}

impl Rig {
    /// Loads a handler with this body in a sandbox of its own.
    pub async fn handler(body: &str) -> Self {
        Self::module(&handler(body)).await
    }

    pub async fn module(code: &str) -> Self {
        Self::load(&sandbox(), module(code), LIMITS).await.unwrap()
    }

    pub async fn load(
        sandbox: &Sandbox,
        program: Program,
        limits: Limits,
    ) -> Result<Self, Failure> {
        let seen = Arc::new(Seen::default());
        let instance = sandbox.load(program, limits, host(&seen), seen.clone()).await?;
        seen.ended.next().await;
        Ok(Self { instance: Arc::new(instance), seen, limits })
    }

    /// Begins a call, which goes on while the test plays the host.
    pub fn send(&self, request: Request<Body>) -> JoinHandle<Answer> {
        let instance = self.instance.clone();
        let limits = self.limits;
        let host = host(&self.seen);
        tokio::spawn(async move { instance.call(request, limits, host).await })
    }

    pub fn begin(&self, path: &str) -> JoinHandle<Answer> {
        self.send(Request::get(format!("http://tool.test{path}")).body(Body::default()).unwrap())
    }

    pub fn post(&self, body: Body) -> JoinHandle<Answer> {
        self.send(Request::post("http://tool.test/").body(body).unwrap())
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.begin(path).await.unwrap()
    }

    pub async fn text(&self, path: &str) -> String {
        text(self.begin(path)).await
    }

    pub async fn next_log(&self) -> String {
        self.seen.logs.next().await.1
    }

    pub fn logs(&self) -> Vec<String> {
        self.seen.logs.drain().into_iter().map(|(_, message)| message).collect()
    }
}

/// `SANDBOX_GROUPS` names a folder of bundles to run in place of the ones that were built in.
pub fn sandbox() -> Sandbox {
    Sandbox::new(CHILD.into(), Vec::from_iter(std::env::var_os("SANDBOX_GROUPS")))
}

pub fn host(seen: &Arc<Seen>) -> Arc<dyn Host> {
    Arc::new(TestHost { seen: seen.clone(), cpu_time: Default::default() })
}

/// The body starts on line 2, and also sees `path` and `sleep`.
pub fn handler(body: &str) -> String {
    format!(
        "export default {{ async fetch(request, env, ctx) {{ \
         const path = request.url.slice('http://tool.test'.length);\n{body}\n}} }};\n\
         function sleep(ms) {{ return new Promise((done) => setTimeout(done, ms)); }}"
    )
}

pub fn module(code: &str) -> Program {
    program(Source::Module(code.into()))
}

pub fn program(source: Source) -> Program {
    Program::new(NAME.to_owned(), source)
}

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(BoxError::from).boxed_unsync()
}

pub fn ok(bytes: impl Into<Bytes>) -> Response<Body> {
    Response::new(whole(bytes))
}

/// A body that the test writes by hand. It ends when the sender is dropped.
pub fn piped() -> (mpsc::Sender<Result<Bytes, BoxError>>, Body) {
    let (sender, mut receiver) = mpsc::channel::<Result<Bytes, BoxError>>(1);
    let frames = futures_util::stream::poll_fn(move |context| {
        receiver.poll_recv(context).map(|next| next.map(|chunk| chunk.map(Frame::data)))
    });
    (sender, StreamBody::new(frames).boxed_unsync())
}

pub async fn bytes(body: Body) -> Bytes {
    body.collect().await.unwrap().to_bytes()
}

pub async fn text(call: JoinHandle<Answer>) -> String {
    String::from_utf8(bytes(call.await.unwrap().unwrap().into_body()).await.into()).unwrap()
}

pub async fn next_chunk(body: &mut Body) -> Bytes {
    body.frame().await.unwrap().unwrap().into_data().unwrap()
}

/// Reads a body until it breaks.
pub async fn failure_of(body: Body) -> Failure {
    *body.collect().await.err().unwrap().downcast::<Failure>().unwrap()
}

pub fn script_error<T>(result: Result<T, Failure>) -> ScriptError {
    match result.err() {
        Some(Failure::Script(error)) => error,
        other => panic!("expected a script error, but got {other:?}"),
    }
}
