//! Gives up what a child never needs, against the day that its input takes it over.
//!
//! Only Linux confines. Each step is best effort: an old kernel gives less, and the child still runs.

#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod syscalls;

use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub use syscalls::admit;

/// What a child needs beside its pipes, memory, threads and the clock.
#[derive(Clone, Copy)]
pub enum Needs<'a> {
    Nothing,
    /// To read these files.
    Files(&'a [PathBuf]),
    /// To read and write within this folder.
    Folder(&'a Path),
    /// That, and to start the programs there that it [`admit`]s.
    FolderAndPrograms(&'a Path),
}

/// Call it before any other thread exists, since it covers only this one and those that it starts.
/// Returns whether both its files and its system calls are now limited.
pub fn confine(needs: Needs<'_>) -> bool {
    // A dump would put granted secrets on disk.
    #[cfg(unix)]
    set_limit(libc::RLIMIT_CORE as _, 0);
    confine_thread(needs)
}

#[cfg(target_os = "linux")]
fn confine_thread(needs: Needs<'_>) -> bool {
    // When memory runs out, this is a process that can be replaced without losing anything.
    let _ = std::fs::write("/proc/self/oom_score_adj", "500");
    // The filter is last, since it forbids the calls that set Landlock's rules.
    files::restrict(needs) & syscalls::restrict(needs).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn confine_thread(_: Needs<'_>) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub fn admit(_: &mut std::process::Command) -> std::io::Result<()> {
    Ok(())
}

/// On Linux, an allocation past it fails, which ends the process.
pub fn limit_memory(#[cfg_attr(not(target_os = "linux"), allow(unused))] bytes: usize) {
    #[cfg(target_os = "linux")]
    set_limit(libc::RLIMIT_DATA as _, bytes);
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn set_limit(resource: libc::c_int, most: usize) {
    let limit = libc::rlimit { rlim_cur: most as _, rlim_max: most as _ };
    // SAFETY: `limit` is a valid `rlimit` that outlives the call.
    unsafe { libc::setrlimit(resource as _, &limit) };
}
