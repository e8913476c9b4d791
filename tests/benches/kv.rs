//! Measures KV through the port: `scripts/bench kv`, or `cargo bench -p sigil-tests --bench kv`.
//!
//! `SIGIL_PROGRAM` names a `sigil` to measure in place of the one that is built with this. The home is a
//! temporary folder, so `TMPDIR` chooses the disk. It exits with 1 if an aim is missed.
#![cfg(test)]

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../e2e"]
mod e2e {
    pub mod support;
}
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod measure;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use e2e::support::*;
use measure::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

const CALLERS: usize = 32;
const AIM_PUTS_A_SECOND: f64 = 5000.0;
const AIM_WAIT: Duration = Duration::from_millis(100);
const AIM_WAIT_BEHIND_BACKLOG: Duration = Duration::from_secs(1);

const PUT: &str = "await env.S.put(input.key, 'a small value of some forty bytes or so')";
const GET: &str = "await env.S.get(input.key)";
const GET_OR_PUT: &str =
    "await (input.value ? env.S.put(input.key, input.value) : env.S.get(input.key))";
const UPDATE: &str = "await env.S.put(input.key, `${Number(await env.S.get(input.key)) + 1}`)";
const BURST: &str =
    "await Promise.all(Array.from({ length: 32 }, (_, n) => env.S.put(`${input.key}/${n}`, 'x')))";

/// A fresh `sigil serve`, in which alice makes the load and bob is her neighbour.
struct Bench {
    owner: Caller,
    alice: Caller,
    bob: Caller,
    _running: (Server, Program),
}

/// Callers that each make one call after another, until this is dropped.
struct Load {
    answered: Arc<AtomicU64>,
    callers: JoinSet<()>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    disk_syncs();
    let met = [puts_beside_a_neighbour().await, behind_a_backlog().await];
    rate("Gets, by code that only reads", GET, 100).await;
    rate("Gets, by code that can also write", GET_OR_PUT, 100).await;
    rate("Updates of new keys: a get, then a put", UPDATE, u64::MAX).await;
    rate("Updates of one key", UPDATE, 1).await;
    if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// What one commit for each put could reach at best.
fn disk_syncs() {
    let mut file = tempfile::tempfile().unwrap();
    let sync = |_| {
        let began = Instant::now();
        file.write_all(&[0; 4096]).and_then(|()| file.sync_all()).unwrap();
        began.elapsed()
    };
    report("A sync of the disk", (0..200).map(sync).collect());
}

async fn puts_beside_a_neighbour() -> bool {
    let bench = Bench::start(PUT).await;
    let mut load = Load::start(&bench.alice, CALLERS, u64::MAX).await;
    let (mut puts, mut revokes) = (Vec::new(), Vec::new());
    let neighbours = async {
        loop {
            puts.push(bench.neighbours_put().await);
            revokes.push(bench.revoke("carol").await);
            tokio::time::sleep(millis(100)).await;
        }
    };
    let rate = tokio::select! {
        rate = load.rate() => rate,
        never = neighbours => never,
    };
    revokes.push(bench.revoke("alice").await);
    println!("{:<48}{rate:.0} a second", format!("Puts by {CALLERS} callers"));
    let slowest = puts.iter().chain(&revokes).copied().max().unwrap();
    report("Another agent's put meanwhile", puts);
    report("The owner's revoke meanwhile", revokes);
    println!("{:<48}{slowest:.2?}", "The slowest of those");
    aim(rate >= AIM_PUTS_A_SECOND, format!("{AIM_PUTS_A_SECOND} puts a second"))
        & aim(slowest < AIM_WAIT, format!("a put or a revoke in under {AIM_WAIT:?}"))
}

/// alice keeps 6,400 puts waiting.
async fn behind_a_backlog() -> bool {
    let bench = Bench::start(BURST).await;
    let _load = Load::start(&bench.alice, 200, u64::MAX).await;
    tokio::time::sleep(seconds(2)).await;
    let put = bench.neighbours_put().await;
    let deploy = time(bench.bob.define("new", "return 1")).await;
    let revoke = bench.revoke("alice").await;
    println!("{:<48}put {put:.2?}, deploy {deploy:.2?}, revoke {revoke:.2?}", "Behind 6,400 puts");
    let slowest = put.max(deploy).max(revoke);
    aim(slowest < AIM_WAIT_BEHIND_BACKLOG, format!("each in under {AIM_WAIT_BEHIND_BACKLOG:?}"))
}

async fn rate(label: &str, execute: &str, keys: u64) {
    let bench = Bench::start(execute).await;
    let rate = Load::start(&bench.alice, CALLERS, keys).await.rate().await;
    println!("{label:<48}{rate:.0} a second");
}

fn aim(is_met: bool, what: String) -> bool {
    if !is_met {
        println!("    MISSED: the aim is {what}");
    }
    is_met
}

impl Bench {
    async fn start(execute: &str) -> Self {
        let sigil = Program::new("");
        let server = sigil.serve().await;
        let owner = server.owner.clone();
        let (alice, bob) = (owner.add_agent("alice").await, owner.add_agent("bob").await);
        owner.add_agent("carol").await;
        for (agent, execute) in [(&alice, execute), (&bob, PUT)] {
            let tool = json!({ "name": "tool", "bindings": ["KV:S"], "execute": execute });
            agent.deploy(tool).await.expect(201);
            agent.call("tool?key=first").await.ok();
        }
        Self { owner, alice, bob, _running: (server, sigil) }
    }

    async fn neighbours_put(&self) -> Duration {
        time(async { self.bob.call("tool?key=his").await.ok() }).await
    }

    async fn revoke(&self, agent: &str) -> Duration {
        let path = |action| format!("/_api/agents/{agent}/{action}");
        let took = time(async { self.owner.post(&path("revoke"), json!({})).await.ok() }).await;
        self.owner.post(&path("rotate"), json!({})).await.ok();
        took
    }
}

impl Load {
    /// Over bare sockets, since a full HTTP client would take much of the CPU that is being measured.
    async fn start(agent: &Caller, count: usize, keys: u64) -> Self {
        let (answered, mut callers) = (Arc::new(AtomicU64::new(0)), JoinSet::new());
        let address = agent.url.strip_prefix("http://").unwrap();
        for caller in 0..count as u64 {
            let mut stream = BufReader::new(TcpStream::connect(address).await.unwrap());
            let (answered, token) = (answered.clone(), agent.token.clone());
            callers.spawn(async move {
                for call in 0u64.. {
                    let key = (caller << 32 | call) % keys;
                    let request = format!(
                        "GET /run/tool?key=k{key} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\r\n"
                    );
                    stream.write_all(request.as_bytes()).await.unwrap();
                    if !is_success(&mut stream).await {
                        return;
                    }
                    answered.fetch_add(1, Relaxed);
                }
            });
        }
        Self { answered, callers }
    }

    /// Calls a second, after one to warm up in.
    async fn rate(&mut self) -> f64 {
        tokio::time::sleep(seconds(1)).await;
        let (before, began) = (self.answered.load(Relaxed), Instant::now());
        tokio::time::sleep(SAMPLE_TIME).await;
        assert!(self.callers.try_join_next().is_none(), "a call has failed");
        (self.answered.load(Relaxed) - before) as f64 / began.elapsed().as_secs_f64()
    }
}

/// Reads one answer.
async fn is_success(stream: &mut BufReader<TcpStream>) -> bool {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if !matches!(stream.read_line(&mut head).await, Ok(1..)) {
            return false;
        }
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).await.is_ok() && head.starts_with("HTTP/1.1 200")
}
