//! Speed and memory of the sandbox alone, with no HTTP in front of it:
//! `cargo bench -p sigil-sandbox --features engine`.

#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should say so and stop")]

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::join_all;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use sigil_sandbox::*;

const LIMITS: Limits = Limits {
    memory_bytes: 128 << 20,
    cpu_time: Duration::from_secs(600),
    timeout: Duration::from_secs(600),
};
const RESIDENTS: usize = 440;
const RUN: Duration = Duration::from_secs(2);

const HELLO: &str = "return new Response('hello')";

const WORKLOADS: [(&str, &str); 6] = [
    ("plain text", HELLO),
    ("JSON in and out", "return Response.json({ got: await request.json() })"),
    (
        "URL and headers",
        "return new Response(new URL(request.url).searchParams.get('q'), { headers: { a: request.headers.get('accept') } })",
    ),
    ("one KV read", "return new Response(await env.KV.get('key'))"),
    ("one fetch", "return Response.json(await (await fetch('http://api.test/')).json())"),
    ("a stream", "return new Response(request.body.pipeThrough(new TransformStream()))"),
];

/// Answers everything at once, so that only the sandbox is measured.
struct Prompt;

#[async_trait]
impl Host for Prompt {
    fn log(&self, _: LogLevel, _: String) {}

    fn finished(&self, _: Duration) {}

    async fn fetch(&self, _: Request<Body>) -> Result<Response<Body>, String> {
        Ok(Response::new(json()))
    }

    async fn kv(&self, _: String, _: KvRequest) -> Result<KvReply, String> {
        Ok(KvReply::Found { value: "value".into(), metadata: None })
    }

    async fn call_dependency(&self, _: String, input: Bytes) -> Result<Returned, String> {
        Ok(Returned::Json(input))
    }
}

impl Observer for Prompt {
    fn resized(&self, _: u64) {}

    fn stopped(&self, _: &Failure) {}
}

#[tokio::main]
async fn main() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_sigil-sandbox-child").into(), Vec::new());
    let began = Instant::now();
    let hello = load(&sandbox, HELLO).await;
    println!("first load, with the start of the process: {:.1?}", began.elapsed());

    residents(&sandbox).await;
    for (name, body) in WORKLOADS {
        let page_in = sample(200, async || _ = call(&*load(&sandbox, body).await).await).await;
        let instance = load(&sandbox, body).await;
        let alone = sample(2000, async || _ = call(&instance).await).await;
        let rate = throughput(std::slice::from_ref(&instance)).await;
        let size = instance.memory_bytes() >> 10;
        println!(
            "{name}: {rate:.0} calls/s; one at a time {alone}; load and first call {page_in}; {size} KB"
        );
    }

    let stream = load(&sandbox, "let n = 16384; return new Response(new ReadableStream({ pull: (c) => n-- ? c.enqueue(new Uint8Array(65536)) : c.close() }))").await;
    let began = Instant::now();
    let megabytes = (call(&stream).await >> 20) as f64;
    println!("a streamed response: {:.0} MB/s", megabytes / began.elapsed().as_secs_f64());

    for _ in 0..4 {
        let spinning = load(&sandbox, "for (;;);").await;
        tokio::spawn(
            async move { spinning.call(request(), LIMITS, Arc::new(Prompt)).await.is_ok() },
        );
    }
    println!("beside four that spin: {}", sample(2000, async || _ = call(&hello).await).await);
    sandbox.shutdown().await;
}

async fn residents(sandbox: &Sandbox) {
    println!("one resident: {}", resident_memory(sandbox));
    let mut instances = Vec::new();
    let loads = sample(RESIDENTS, async || instances.push(load(sandbox, HELLO).await)).await;
    println!("load: {loads}");
    let rate = throughput(&instances).await;
    println!(
        "{RESIDENTS} residents, called in turn: {rate:.0} calls/s, {}",
        resident_memory(sandbox)
    );
    drop(instances);
    tokio::time::sleep(Duration::from_secs(1)).await;
    println!("after unloading them: {}", resident_memory(sandbox));
}

/// Calls a second from 32 callers.
async fn throughput(instances: &[Arc<Instance>]) -> f64 {
    let began = Instant::now();
    let callers = (0..32).map(|caller| {
        let instances = instances.to_vec();
        tokio::spawn(async move {
            let mut calls = 0;
            while began.elapsed() < RUN {
                call(&instances[(caller + 32 * calls) % instances.len()]).await;
                calls += 1;
            }
            calls
        })
    });
    let calls: usize = join_all(callers).await.into_iter().map(Result::unwrap).sum();
    calls as f64 / began.elapsed().as_secs_f64()
}

async fn sample(count: usize, mut work: impl AsyncFnMut()) -> String {
    let mut times = Vec::new();
    for _ in 0..count {
        let began = Instant::now();
        work().await;
        times.push(began.elapsed());
    }
    times.sort();
    format!("p50 {:.1?}, p99 {:.1?}", times[count / 2], times[count * 99 / 100])
}

async fn load(sandbox: &Sandbox, body: &str) -> Arc<Instance> {
    let code = format!("export default {{ async fetch(request, env) {{ {body} }} }}");
    let program = Program {
        bindings: Vec::from_iter(
            body.contains("env.KV").then(|| Binding::Kv { name: "KV".to_owned() }),
        ),
        ..Program::new("bench--tool".to_owned(), Source::Module(code.into()))
    };
    Arc::new(sandbox.load(program, LIMITS, Arc::new(Prompt), Arc::new(Prompt)).await.unwrap())
}

/// Returns the length of the response.
async fn call(instance: &Instance) -> usize {
    let mut body = instance.call(request(), LIMITS, Arc::new(Prompt)).await.unwrap().into_body();
    let mut length = 0;
    while let Some(frame) = body.frame().await {
        length += frame.unwrap().into_data().unwrap().len();
    }
    length
}

fn request() -> Request<Body> {
    let builder = Request::post("http://tool.test/path?q=word").header("accept", "*/*");
    builder.header("content-type", "application/json").body(json()).unwrap()
}

fn json() -> Body {
    Full::new(Bytes::from_static(br#"{"a":1,"b":"two"}"#)).map_err(BoxError::from).boxed_unsync()
}

fn resident_memory(sandbox: &Sandbox) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", sandbox.process_id().unwrap()));
    let line = status
        .iter()
        .flat_map(|status| status.lines())
        .find_map(|line| line.strip_prefix("VmRSS:"));
    format!("the child holds {}", line.map_or("an amount that only Linux tells", str::trim))
}
