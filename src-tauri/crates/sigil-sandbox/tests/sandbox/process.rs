//! The child as a process: its start, its end, and what it is left with.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use sigil_sandbox::{Failure, Limits, Sandbox};

use crate::rig::*;

const WAITS: &str =
    "if (path === '/wait') await fetch('http://api.test/'); return new Response('fine')";

async fn load(sandbox: &Sandbox, body: &str) -> Result<Rig, Failure> {
    Rig::load(sandbox, module(&handler(body)), LIMITS).await
}

fn signal(sandbox: &Sandbox, name: &str) {
    let kill = format!("kill -{name} {}", sandbox.process_id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

fn shell(script: &str) -> Sandbox {
    Sandbox::new("/bin/sh".into(), vec!["-c".into(), script.into()])
}

#[tokio::test]
async fn nothing_starts_before_the_first_load_and_shutdown_ends_it() {
    let sandbox = sandbox();
    assert_eq!(sandbox.process_id(), None);
    let rig = load(&sandbox, WAITS).await.unwrap();
    let probe = format!("kill -0 {} 2>/dev/null", sandbox.process_id().unwrap());
    let call = rig.begin("/wait");
    let _held = rig.seen.fetches.next().await;

    sandbox.shutdown().await;
    assert_eq!(call.await.unwrap().err(), Some(Failure::Interrupted));
    assert_eq!(sandbox.process_id(), None);
    assert!(!Command::new("sh").args(["-c", &probe]).status().unwrap().success());
}

#[tokio::test]
async fn a_message_from_a_thread_whose_event_loop_ends_or_is_missing_holds_up_no_other() {
    let sandbox = sandbox();
    let stays = load(&sandbox, WAITS).await.unwrap();
    for has_loop in [true, false] {
        let unloaded = load(&sandbox, WAITS).await.unwrap();
        let unload = move || {
            let never_run = tokio::runtime::Builder::new_current_thread().build().unwrap();
            let _inside = has_loop.then(|| never_run.enter());
            drop(unloaded);
        };
        std::thread::spawn(unload).join().unwrap();
        assert_eq!(stays.text("/").await, "fine");
    }
}

#[tokio::test]
async fn a_killed_child_fails_its_calls_and_the_next_load_works() {
    let sandbox = sandbox();
    let rig = load(&sandbox, WAITS).await.unwrap();
    let call = rig.begin("/wait");
    let mut held = rig.seen.fetches.next().await;
    signal(&sandbox, "KILL");

    let failure = call.await.unwrap().err().unwrap();
    assert!(matches!(failure, Failure::Process(_)), "{failure}");
    assert_eq!(rig.seen.stops.drain(), [failure]);
    held.reply.closed().await;
    assert_eq!(rig.get("/").await.err(), Some(Failure::NotRunning));
    assert_eq!(load(&sandbox, WAITS).await.unwrap().text("/").await, "fine");
}

#[tokio::test]
async fn a_child_that_stops_answering_is_replaced() {
    let sandbox = sandbox();
    let rig = load(&sandbox, WAITS).await.unwrap();
    signal(&sandbox, "STOP");
    tokio::time::pause();
    assert_eq!(rig.seen.stops.next().await, Failure::Process("it stopped answering".into()));
    tokio::time::resume();
    assert_eq!(load(&sandbox, WAITS).await.unwrap().text("/").await, "fine");
}

#[tokio::test]
async fn a_child_with_a_thread_stuck_in_native_code_is_replaced_once_its_calls_are_done() {
    let sandbox = sandbox();
    let idle = load(&sandbox, WAITS).await.unwrap();
    let busy = load(&sandbox, WAITS).await.unwrap();
    let call = busy.begin("/wait");
    let held = busy.seen.fetches.next().await;

    // One search that takes hours, and in which the engine never asks whether to stop.
    let stuck = load(&sandbox, "'a'.repeat(2e7).includes('a'.repeat(1e7) + 'b')").await.unwrap();
    let cpu_time = Duration::from_millis(500);
    let stuck = Rig { limits: Limits { cpu_time, ..LIMITS }, ..stuck };
    assert_eq!(stuck.get("/").await.err(), Some(Failure::CpuLimit(cpu_time)));

    assert!(idle.seen.stops.next().await.to_string().contains("stuck in native code"));
    assert!(!busy.instance.is_running(), "new calls would keep it busy until it is cut off");
    assert_eq!(load(&sandbox, WAITS).await.unwrap().text("/").await, "fine");
    held.answer(ok(""));
    assert_eq!(text(call).await, "fine");
    sandbox.shutdown().await;
}

#[tokio::test]
async fn a_program_that_is_not_our_child_fails_the_load() {
    let cases = [
        (Sandbox::new("/no/such/program".into(), vec![]), "could not be started"),
        (shell("exit 3"), "it "),
        (shell(r"printf '\377\377\377\377'; cat >/dev/null"), "over the sandbox's limit"),
        (shell(r"printf '\1\0\0\0\177'; cat >/dev/null"), "malformed"),
        (shell(r"printf '\4\0\0\0\0\1x\0'; cat >/dev/null"), "another release"),
    ];
    for (sandbox, expected) in cases {
        let failure = load(&sandbox, WAITS).await.err();
        assert!(
            matches!(&failure, Some(Failure::Process(why)) if why.contains(expected)),
            "{failure:?}"
        );
    }
}

/// This test runs itself a second time, as the parent to be killed. The child holds a named pipe
/// open, whose end of file is then the sign that it has gone.
#[tokio::test]
async fn the_child_dies_with_its_parent_even_while_a_script_spins() {
    if let Ok(pipe) = std::env::var("SANDBOX_TEST_PIPE") {
        let sandbox = shell(&format!("exec '{CHILD}' 3>'{pipe}'"));
        let rig = load(&sandbox, "console.log('spinning'); for (;;);").await.unwrap();
        let call = rig.begin("/");
        println!("\n{}", rig.next_log().await);
        return drop(call.await);
    }

    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("alive");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut parent = Command::new(std::env::current_exe().unwrap())
        .args(["the_child_dies_with_its_parent", "--nocapture"])
        .env("SANDBOX_TEST_PIPE", &pipe)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut alive = std::fs::File::open(&pipe).unwrap();
    let mut lines = BufReader::new(parent.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "spinning"));
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert_eq!(alive.read(&mut [0]).unwrap(), 0);
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;

    fn read(sandbox: &Sandbox, file: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{file}", sandbox.process_id().unwrap())).unwrap()
    }

    fn status(sandbox: &Sandbox, field: &str) -> u64 {
        let status = read(sandbox, "status");
        let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        value.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// For what the child does in its own time and tells nobody about.
    async fn eventually(what: &str, holds: impl Fn() -> bool) {
        let mut ticks = tokio::time::interval(Duration::from_millis(20));
        let wait = async {
            while !holds() {
                ticks.tick().await;
            }
        };
        assert!(tokio::time::timeout(LIMITS.timeout, wait).await.is_ok(), "{what}");
    }

    #[tokio::test]
    async fn the_child_has_none_of_the_parents_environment() {
        let sandbox = sandbox();
        let _rig = load(&sandbox, WAITS).await.unwrap();
        assert_eq!(read(&sandbox, "environ"), "TZ=UTC0\0");
    }

    #[tokio::test]
    async fn freeing_and_unloading_both_return_memory_to_the_system() {
        let sandbox = sandbox();
        let body = "globalThis.kept = path === '/fill' && [new Uint8Array(2e7).fill(1), Array.from({ length: 4e5 }, (_, i) => ({ i }))];
                    return new Response();";
        let rig = load(&sandbox, body).await.unwrap();
        let resident = || status(&sandbox, "RssAnon:") << 10;
        let before = resident();

        rig.text("/fill").await;
        assert!(resident() > before + 40 * MB);
        rig.text("/empty").await;
        assert!(resident() < before + 10 * MB, "{before} became {}", resident());

        rig.text("/fill").await;
        drop(rig);
        eventually("the memory is returned", || resident() < before + 2 * MB).await;
    }

    #[tokio::test]
    async fn neither_a_waiting_instance_nor_a_stopped_one_holds_a_thread() {
        let sandbox = sandbox();
        let waiting = load(&sandbox, "console.log('waiting'); await sleep(1e9)").await.unwrap();
        let _call = waiting.begin("/");
        waiting.next_log().await;
        for body in [
            "for (;;);",
            "for (;;) await 0;",
            "for (;;) new Promise(() => { for (;;); });",
            "/^(a+)+$/.test('a'.repeat(64) + '!')",
        ] {
            let mut rig = load(&sandbox, body).await.unwrap();
            rig.limits.cpu_time = Duration::from_millis(20);
            assert!(matches!(rig.get("/").await, Err(Failure::CpuLimit(_))));
        }
        let unloaded = load(&sandbox, "console.log('spinning'); for (;;);").await.unwrap();
        let call = unloaded.begin("/");
        unloaded.next_log().await;
        call.abort();
        drop(unloaded);

        let only_its_own = || status(&sandbox, "Threads:") == 5;
        eventually("only the five standing threads remain", only_its_own).await;
        assert!(waiting.instance.is_running());
    }
}
