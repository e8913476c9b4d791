//! Each way of running away fails that capability alone, while a neighbour in its process goes on.

use std::time::Duration;

use http::Response;
use sigil_sandbox::{Binding, Failure, KvReply, Limits, Program, Sandbox};

use crate::rig::*;

const CPU: Duration = Duration::from_millis(150);
const MEMORY: u64 = 16 * MB;

/// Uses each group of APIs a little.
const TOUR: &str = "
    const { subtle } = crypto;
    const url = new URL('http://é.test/a/1?b=c');
    url.searchParams.append('d', new Date('7 March 2023').toString());
    const form = new FormData();
    form.append('file', new File([url.href], 'name'));
    const blob = (await new Response(form).clone().formData()).get('file');
    const packed = blob.stream().pipeThrough(new CompressionStream('gzip'));
    const texts = packed.pipeThrough(new DecompressionStream('gzip')).pipeThrough(new TextDecoderStream('latin1'));
    const bytes = new TextEncoder().encode((await Array.fromAsync(texts)).join());
    const secret = await subtle.generateKey({ name: 'AES-GCM', length: 128 }, true, ['encrypt']);
    await subtle.encrypt({ name: 'AES-GCM', iv: bytes }, secret, await subtle.digest('SHA-1', bytes));
    await subtle.exportKey('jwk', (await subtle.generateKey('Ed25519', true, ['sign'])).privateKey);
    await blob.stream().pipeTo(new crypto.DigestStream('MD5'));
    new MessageChannel().port1.postMessage(new URLPattern({ pathname: '/a/:id' }).exec(url.href));
    addEventListener('a', console.log);
    await scheduler.wait(0, { signal: AbortSignal.any([request.signal]) });
    const rewriter = new HTMLRewriter().on('p', { element: (it) => it.append('b'), text() {} });
    return new Response(await rewriter.transform(new Response('<p>a</p>')).text());";

struct Street {
    sandbox: Sandbox,
    neighbour: Rig,
}

impl Street {
    async fn new() -> Self {
        let sandbox = sandbox();
        let neighbour = module(&handler("return new Response('fine')"));
        Self { neighbour: Rig::load(&sandbox, neighbour, LIMITS).await.unwrap(), sandbox }
    }

    async fn move_in(&self, body: &str, limits: Limits) -> Rig {
        let program =
            Program { bindings: vec![Binding::Kv { name: "KV".into() }], ..module(&handler(body)) };
        Rig { limits, ..Rig::load(&self.sandbox, program, LIMITS).await.unwrap() }
    }

    async fn check_neighbour(&self) {
        assert_eq!(self.neighbour.text("/").await, "fine");
    }
}

async fn check_stopped(bodies: &[&str], limits: Limits, cause: Failure) {
    let street = Street::new().await;
    for body in bodies {
        let rig = street.move_in(body, limits).await;
        assert_eq!(rig.get("/").await.err().as_ref(), Some(&cause), "{body}");
        assert_eq!(rig.seen.stops.drain(), std::slice::from_ref(&cause), "{body}");
        assert!(!rig.instance.is_running());
        assert_eq!(rig.get("/").await.err(), Some(Failure::NotRunning));
        street.check_neighbour().await;
    }
}

async fn check_cpu(bodies: &[&str]) {
    check_stopped(bodies, Limits { cpu_time: CPU, ..LIMITS }, Failure::CpuLimit(CPU)).await;
}

async fn check_memory(bodies: &[&str]) {
    check_stopped(bodies, Limits { memory_bytes: MEMORY, ..LIMITS }, Failure::MemoryLimit(MEMORY))
        .await;
}

/// The call fails with an ordinary error, and the instance is still there for the next.
async fn check_thrown(body: &str, message: &str) {
    let street = Street::new().await;
    let rig = street.move_in(body, LIMITS).await;
    for _ in 0..2 {
        let error = script_error(rig.get("/").await);
        assert!(error.message.contains(message), "{body}: {error:?}");
    }
    street.check_neighbour().await;
}

#[tokio::test]
async fn endless_loops() {
    check_cpu(&[
        "for (;;);",
        "for (;;) try { for (;;); } catch {} finally { continue; }",
        "for (;;) new Promise(() => { for (;;); });",
        "throw { get message() { for (;;); } };",
    ])
    .await;
}

#[tokio::test]
async fn endless_loops_of_promises_and_timers() {
    check_cpu(&[
        "for (;;) await 0;",
        "const again = () => queueMicrotask(again); again(); return new Response('too late');",
        "const again = () => new Promise(() => { for (;;); }).catch(again); again();",
        "for (;;) await sleep(0);",
        "for (let i = 0; i < 100; i++) setInterval(() => {}); await sleep(1e9);",
        "for (;;) console.log('flood');",
    ])
    .await;
}

#[tokio::test]
async fn runaway_regular_expressions() {
    check_cpu(&["/^(a+)+$/.test('a'.repeat(64) + '!');"]).await;
}

#[tokio::test]
async fn loops_of_slow_native_calls() {
    // Each has a process to itself, since one whose thread stays busy is replaced in the end.
    check_cpu(&["const big = new Uint8Array(2e7); for (;;) big.fill(1).includes(2);"]).await;
    check_cpu(&["const big = new Uint8Array(2e5); for (;;) crypto.subtle.digest('SHA-512', big);"])
        .await;
}

#[tokio::test]
async fn a_loop_of_searches_gives_its_thread_back_and_so_keeps_the_process() {
    let street = Street::new().await;
    let process = street.sandbox.process_id();
    for search in ["big.indexOf(-1);", "try { big.lastIndexOf(-1); } catch {}"] {
        let body = format!("const big = Array(2e6).fill(1); for (;;) {{ {search} }}");
        let rig = street.move_in(&body, Limits { cpu_time: CPU, ..LIMITS }).await;
        assert_eq!(rig.get("/").await.err(), Some(Failure::CpuLimit(CPU)));
    }
    // A thread that had gone on beside this one would have been found stuck by now.
    let limits = Limits { cpu_time: Duration::from_secs(5), ..LIMITS };
    let clock = street.move_in("for (;;);", limits).await;
    assert_eq!(clock.get("/").await.err(), Some(Failure::CpuLimit(limits.cpu_time)));
    assert_eq!(street.sandbox.process_id(), process);
    street.check_neighbour().await;
}

#[tokio::test]
async fn allocation_without_end() {
    check_memory(&[
        "const kept = []; for (;;) kept.push({ index: kept.length });",
        "let list; for (;;) list = { list };",
        "const kept = []; for (;;) kept.push('x'.repeat(1e5) + kept.length);",
        "const kept = []; for (;;) kept.push(new Uint8Array(1e6));",
        "const kept = new Map(); for (;;) kept.set(kept.size, sleep);",
    ])
    .await;
}

#[tokio::test]
async fn allocation_whose_error_is_caught() {
    check_memory(&[
        "try { new ArrayBuffer(1e9); } catch {} return new Response('survived');",
        "const kept = []; for (;;) try { kept.push([kept.length]); } catch {}",
        "await new Promise(() => new ArrayBuffer(1e9)).catch(() => {}); return new Response('survived');",
    ])
    .await;
}

#[tokio::test]
async fn allocation_in_native_buffers() {
    check_memory(&[
        "const value = new Uint8Array(1e6); for (;;) env.KV.put('key', value);",
        "const text = 'x'.repeat(1e6), kept = []; for (;;) kept.push(new TextEncoder().encode(text));",
        "new TextDecoder().decode(new Uint8Array(1e7).fill(255));",
        "await new Response(new ReadableStream({ pull: (c) => c.enqueue(new Uint8Array(1e5)) })).text();",
    ])
    .await;
}

#[tokio::test]
async fn garbage_in_cycles_does_not_count_against_a_heap_that_is_mostly_full() {
    let mut rig = Rig::handler(
        "const kept = new Uint8Array(12e6);
         for (let i = 0; i < 2000; i++) { const cycle = { bytes: new Uint8Array(1e5) }; cycle.self = cycle; }
         return new Response(kept.length);",
    )
    .await;
    rig.limits.memory_bytes = MEMORY;
    assert_eq!(rig.text("/").await, "12000000");
}

#[tokio::test]
async fn deep_recursion() {
    for body in [
        "const down = () => down() + 1; down();",
        "const down = () => [1].map(down); down();",
        "let nested = []; for (let i = 0; i < 2e5; i++) nested = [nested]; JSON.stringify(nested);",
        "JSON.parse('['.repeat(1e6));",
        "let items = [1].values(); for (let i = 0; i < 2e5; i++) items = items.map(Number); items.next();",
        "let items = { next() {} };
         for (let i = 0; i < 3e5; i++) Object.setPrototypeOf(items = Iterator.from(items), { next: items.next });
         items.next();",
    ] {
        check_thrown(body, "Maximum call stack size exceeded").await;
    }
}

#[tokio::test]
async fn built_ins_that_were_tampered_with_cannot_make_the_child_break_the_protocol() {
    // The body becomes a number, which to the native side is the id of a stream.
    check_thrown(
        "const body = new Uint8Array(1);
         Uint8Array.prototype.slice = () => 7;
         Number.prototype.length = 0;
         Object.defineProperty(Uint8Array, Symbol.hasInstance, { value: () => true, configurable: true });
         await Promise.all([1, 2].map(() => fetch('http://api.test/', { method: 'POST', body })));",
        "body cannot be read",
    )
    .await;
}

#[tokio::test]
async fn promises_that_never_settle() {
    check_thrown("await new Promise(() => {});", "will never answer").await;
    check_thrown(
        "await sleep(1); await new Response(new ReadableStream()).text();",
        "will never answer",
    )
    .await;

    let rig = Rig::handler("return new Response(new ReadableStream())").await;
    let failure = failure_of(rig.get("/").await.unwrap().into_body()).await;
    assert!(failure.to_string().contains("will never end"), "{failure}");
}

#[tokio::test]
async fn timer_floods() {
    check_thrown("for (;;) setTimeout(() => {}, 1e6);", "QuotaExceededError").await;
}

#[tokio::test]
async fn host_call_floods_reach_the_host_a_few_at_a_time_and_then_throw() {
    let street = Street::new().await;
    let rig = street
        .move_in(
            "await Promise.all(Array.from({ length: 10001 }, () => env.KV.get('key')));",
            LIMITS,
        )
        .await;
    assert!(script_error(rig.get("/").await).message.contains("Too many subrequests"));
    street.check_neighbour().await;
    assert!(rig.seen.kv.drain().len() <= 32);
}

#[tokio::test]
async fn host_calls_that_wait_their_turn_are_all_served() {
    let street = Street::new().await;
    let body = "return new Response((await Promise.all(Array.from({ length: 500 }, () => env.KV.get('key')))).length);";
    let rig = street.move_in(body, LIMITS).await;
    let call = rig.begin("/");
    for _ in 0..500 {
        rig.seen.kv.next().await.answer(KvReply::Missing);
    }
    assert_eq!(text(call).await, "500");
}

#[tokio::test]
async fn responses_that_are_never_read_cannot_hold_connections_without_end() {
    let rig = Rig::handler("for (;;) await fetch('http://api.test/');").await;
    let call = rig.begin("/");
    let mut upstreams = Vec::new();
    for _ in 0..256 {
        let (upstream, body) = piped();
        upstreams.push(upstream);
        rig.seen.fetches.next().await.answer(Response::new(body));
    }
    assert!(script_error(call.await.unwrap()).message.contains("Too many requests are open"));
    for upstream in upstreams {
        upstream.closed().await;
    }
}

#[tokio::test]
async fn a_neighbour_answers_while_more_capabilities_spin_than_there_are_cores() {
    let street = Street::new().await;
    let mut spinning = Vec::new();
    for _ in 0..std::thread::available_parallelism().unwrap().get().min(8) + 2 {
        let rig = street.move_in("console.log('spinning'); for (;;);", LIMITS).await;
        let call = rig.begin("/");
        rig.next_log().await;
        spinning.push((rig, call));
    }
    street.check_neighbour().await;
    assert!(spinning.iter().all(|(_, call)| !call.is_finished()));
}

#[tokio::test]
async fn only_the_call_that_passed_the_limit_is_blamed() {
    let mut rig =
        Rig::handler("await fetch('http://api.test/'); console.log('spinning'); for (;;);").await;
    let bystander = rig.begin("/");
    let _held = rig.seen.fetches.next().await;
    rig.limits.cpu_time = CPU;
    let culprit = rig.begin("/");
    rig.seen.fetches.next().await.answer(ok(""));
    rig.next_log().await;
    let queued = rig.begin("/");

    assert_eq!(culprit.await.unwrap().err(), Some(Failure::CpuLimit(CPU)));
    assert_eq!(bystander.await.unwrap().err(), Some(Failure::Interrupted));
    assert_eq!(queued.await.unwrap().err(), Some(Failure::NotRunning));
}

#[tokio::test]
async fn cpu_time_is_counted_for_each_call_and_not_while_it_waits() {
    let mut rig = Rig::handler(
        "await sleep(path.slice(1)); for (let i = 0; i < 2e5; i++); return new Response()",
    )
    .await;
    rig.limits.cpu_time = CPU;
    rig.text(&format!("/{}", 2 * CPU.as_millis())).await;
    let mut spent = Duration::ZERO;
    while spent < 2 * CPU {
        rig.text("/0").await;
        spent += rig.seen.ended.next().await.unwrap();
    }
    assert!(rig.instance.is_running());
}

#[tokio::test]
async fn native_work_stops_at_the_cpu_limit() {
    check_cpu(&[
        "const key = await crypto.subtle.importKey('raw', new Uint8Array(1), 'PBKDF2', false, ['deriveBits']);
         await crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-512', salt: new Uint8Array(1), iterations: 2e9 }, key, 8192);",
        "const algorithm = { name: 'RSA-PSS', hash: 'SHA-256', modulusLength: 2048, publicExponent: Uint8Array.of(1, 0, 1) };
         for (;;) await crypto.subtle.generateKey(algorithm, true, ['sign']);",
        "new URLPattern({ pathname: '/((?:a+)+b)' }).test({ pathname: '/' + 'a'.repeat(99) });",
    ])
    .await;
}

/// Writes a gigabyte of zeros, which packs to a megabyte, into a stream that unpacks them again.
const UNPACKING: &str = "
    let left = 1024;
    const zeros = new ReadableStream({ pull: (out) => left-- ? out.enqueue(new Uint8Array(1 << 20)) : out.close() });
    const unpacked = zeros.pipeThrough(new CompressionStream('gzip')).pipeThrough(new DecompressionStream('gzip'));";

#[tokio::test]
async fn native_work_stops_at_the_memory_limit() {
    check_memory(&[
        &format!("{UNPACKING} await new Response(unpacked).bytes();"),
        "const kept = []; for (;;) kept.push(new CompressionStream('gzip'));",
        "const big = 'a'.repeat(1e6);
         const rewriter = new HTMLRewriter().on('p', { element: (it) => it.append(big) });
         await rewriter.transform(new Response('<p>'.repeat(1000))).text();",
    ])
    .await;
}

#[tokio::test]
async fn data_that_unpacks_to_more_than_the_memory_limit_can_be_streamed() {
    let body = format!(
        "{UNPACKING} let length = 0;
         for await (const chunk of unpacked) if ((length += chunk.length) > {MEMORY} * 1.5) break;
         return new Response('done');"
    );
    let rig = Street::new().await.move_in(&body, Limits { memory_bytes: MEMORY, ..LIMITS }).await;
    assert_eq!(rig.text("/").await, "done");
}

#[tokio::test]
async fn the_observer_hears_of_growth_and_of_shrinking() {
    let rig = Rig::handler(
        "globalThis.kept = new Uint8Array(Number(path.slice(1))); return new Response()",
    )
    .await;
    rig.text("/20000000").await;
    assert!(rig.seen.sizes.next().await > 20_000_000 && rig.instance.memory_bytes() > 20_000_000);
    rig.text("/0").await;
    assert!(rig.seen.sizes.next().await < MB);
}

#[tokio::test]
async fn running_out_of_memory_at_any_point_in_any_api_harms_nobody_else() {
    let street = Street::new().await;
    let program = module(&handler(TOUR));
    let mut stopped = 0;
    for memory_bytes in (0..).step_by(24 << 10) {
        let limits = Limits { memory_bytes, ..LIMITS };
        let run =
            async { Rig::load(&street.sandbox, program.clone(), limits).await?.get("/").await };
        let Err(failure) = run.await else { break };
        assert_eq!(failure, Failure::MemoryLimit(memory_bytes));
        stopped += 1;
    }
    assert!(stopped > 20);
    street.check_neighbour().await;
}

#[tokio::test]
async fn an_api_that_fails_to_load_at_the_bottom_of_the_stack_loads_later() {
    let rig = Rig::handler(
        "const down = () => { try { return down(); } catch { return new URL('http://a.test/b').pathname; } };
         return new Response(down());",
    )
    .await;
    assert_eq!(rig.text("/").await, "/b");
    assert_eq!(rig.logs(), [""; 0]);
}
