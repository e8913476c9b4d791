//! What code that had taken over one of the app's child processes could do.
//!
//! The test makes system calls from inside the real processes, as a debugger would. Each call has
//! arguments that the kernel would refuse, so none has an effect, and its error tells who refused it.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![allow(unsafe_code)]

use std::fs;
use std::mem::MaybeUninit;

use libc::{EAFNOSUPPORT, EFAULT, EINVAL, ENOSYS, ESRCH, c_int, c_long, c_uint, pid_t};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use crate::support::*;
use crate::toxicity::model;

/// Each with its first argument, and the error that it gets past the filter. The other arguments are 0.
const FORBIDDEN: [(&str, c_long, u64, c_int); 7] = [
    ("fork", libc::SYS_clone, libc::CLONE_SIGHAND as u64, EINVAL),
    ("socket", libc::SYS_socket, 999, EAFNOSUPPORT),
    ("socketpair", libc::SYS_socketpair, 999, EFAULT),
    ("execve", libc::SYS_execve, 0, EFAULT),
    ("execveat", libc::SYS_execveat, 0, EFAULT),
    ("kill", libc::SYS_kill, i32::MAX as u64, ESRCH),
    ("unshare", libc::SYS_unshare, 1, EINVAL),
];

/// The error of one call, made by a thread that is waiting in another.
fn error_of(thread: pid_t, call: c_long, first: u64) -> c_int {
    // SAFETY: the thread is of this test's own descendant, and gets its registers back.
    unsafe {
        let trace = |request: c_uint, data: *mut libc::user_regs_struct| {
            let result = libc::ptrace(request, thread, 0_usize, data);
            assert_eq!(result, 0, "ptrace {request}: {}", std::io::Error::last_os_error());
        };
        let stop = |request| {
            trace(request, std::ptr::null_mut());
            assert_eq!(libc::waitpid(thread, &mut 0, libc::__WALL), thread);
            let mut registers = MaybeUninit::uninit();
            trace(libc::PTRACE_GETREGS, registers.as_mut_ptr());
            registers.assume_init()
        };
        trace(libc::PTRACE_SEIZE, std::ptr::null_mut());
        let mut before = stop(libc::PTRACE_INTERRUPT);
        assert_ne!(before.orig_rax, u64::MAX, "it is in no system call");
        // Back to the `syscall` instruction, which is two bytes long.
        let (rip, rax, orig_rax) = (before.rip - 2, call as u64, u64::MAX);
        let (rdi, rsi, rdx, r10, r8) = (first, 0, 0, 0, 0);
        let mut changed =
            libc::user_regs_struct { rip, rax, orig_rax, rdi, rsi, rdx, r10, r8, ..before };
        trace(libc::PTRACE_SETREGS, &mut changed);
        let after = stop(libc::PTRACE_SINGLESTEP);
        trace(libc::PTRACE_SETREGS, &mut before);
        trace(libc::PTRACE_DETACH, std::ptr::null_mut());
        -(after.rax as c_int)
    }
}

fn status_has(folder: &std::path::Path, line: &str) -> bool {
    fs::read_to_string(folder.join("status")).is_ok_and(|it| it.contains(line))
}

fn threads(process: u32) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(format!("/proc/{process}/task")).unwrap().map(|it| it.unwrap().path())
}

/// Of the first thread that waits in this call, as it will until it is given input.
async fn errors_in(process: u32, waits_in: c_long) -> Vec<(&'static str, c_int)> {
    let waiting = || {
        let is_waiting = |thread: &std::path::PathBuf| {
            let call = fs::read_to_string(thread.join("syscall")).unwrap_or_default();
            call.starts_with(&format!("{waits_in} ")) && status_has(thread, "State:\tS")
        };
        threads(process).find(is_waiting)?.file_name()?.to_str()?.parse().ok()
    };
    let mut errors = Vec::new();
    for (name, call, first, _) in FORBIDDEN {
        eventually("it waits", async || waiting().is_some()).await;
        errors.push((name, error_of(waiting().unwrap(), call, first)));
    }
    errors
}

async fn assert_confined(process: u32, waits_in: c_long) {
    assert_eq!(errors_in(process, waits_in).await, FORBIDDEN.map(|it| (it.0, ENOSYS)));
    assert!(threads(process).all(|thread| !status_has(&thread, "NoNewPrivs:\t0")));
}

async fn first_output(child: &mut Child) {
    child.stdout.as_mut().unwrap().read_u8().await.unwrap();
}

#[tokio::test]
async fn in_a_process_that_is_not_confined_the_calls_reach_the_kernel() {
    let cat =
        tokio::process::Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let errors = errors_in(cat.id().unwrap(), libc::SYS_read).await;
    assert_eq!(errors, FORBIDDEN.map(|it| (it.0, it.3)));
}

#[tokio::test]
async fn the_sandbox_can_open_no_socket_and_start_no_program_and_serves_on() {
    let server = Program::new("");
    let Server { owner, process: _app } = server.serve().await;
    owner.define("tool", "return 7").await;
    let sandbox = owner.sandbox_pid().await;
    assert_confined(sandbox, libc::SYS_read).await;
    assert_eq!(owner.call("tool").await.expect(200), 7);
    assert_eq!(owner.sandbox_pid().await, sandbox);
}

#[tokio::test]
async fn nor_can_a_database_or_either_local_model() {
    let sigil = Program::new("");
    let database = sigil.spawn("__database own.db");
    assert_confined(database.id().unwrap(), libc::SYS_read).await;

    let folder = model::folder(&model::hating_vile());
    for mode in ["__classify", "__embed"] {
        let mut process = sigil.spawn(&format!("{mode} {}", folder.path().display()));
        first_output(&mut process).await;
        assert_confined(process.id().unwrap(), libc::SYS_read).await;
    }
}

#[tokio::test]
async fn nor_can_the_bundler_or_its_esbuild_which_ends_with_it() {
    let sigil = Program::new("");
    let mut bundler = sigil.spawn("__bundler");
    let id = bundler.id().unwrap();
    let mut allowed = errors_in(id, libc::SYS_read).await;
    allowed.retain(|(_, error)| *error != ENOSYS);
    assert_eq!(allowed, [("fork", EINVAL)]);

    // esbuild waits for ever to open a pipe that nobody writes to.
    fs::create_dir(sigil.path("node_modules")).unwrap();
    let pipe = sigil.path("node_modules/slow.js");
    assert!(std::process::Command::new("mkfifo").arg(pipe).status().unwrap().success());
    let job = json!({ "packages": [], "entry": "import 'slow'", "optional_lines": [], "unpacked_bytes": 0 });
    bundler.stdin.as_mut().unwrap().write_all(format!("{job}\n").as_bytes()).await.unwrap();
    let child = || {
        let child = fs::read_to_string(format!("/proc/{id}/task/{id}/children"))
            .ok()?
            .trim()
            .parse()
            .ok()?;
        fs::read_link(format!("/proc/{child}/exe")).ok()?.ends_with("esbuild").then_some(child)
    };
    eventually("esbuild runs", async || child().is_some()).await;
    let esbuild = child().unwrap();
    assert_confined(esbuild, libc::SYS_openat).await;

    drop(bundler.stdin.take());
    eventually("esbuild ends", async || !is_alive(esbuild)).await;
}
