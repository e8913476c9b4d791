//! Gives up what the child never needs, against the day a script breaks out of the engine.
//!
//! Every step is best effort: an old kernel gives less, and the sandbox still runs.

use std::path::Path;

/// Returns whether the OS now keeps the process, and those that it starts, from all files outside `folder`.
pub fn confine_process(folder: Option<&Path>) -> bool {
    #[cfg(unix)]
    forbid_core_dumps();
    // When memory runs out, this is the process that can be replaced without losing anything.
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "500");
    confine_thread(folder)
}

/// A dump would put granted secrets on disk.
#[cfg(unix)]
#[allow(unsafe_code)]
fn forbid_core_dumps() {
    let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `none` is a valid `rlimit` that outlives the call.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &none) };
}

/// Past it an allocation fails, which ends the process.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn limit_memory(bytes: usize) {
    let limit = libc::rlimit { rlim_cur: bytes as _, rlim_max: bytes as _ };
    // SAFETY: `limit` is a valid `rlimit` that outlives the call.
    unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) };
}

#[cfg(not(target_os = "linux"))]
pub fn limit_memory(_: usize) {}

/// Applies to this thread and those that it starts. What no rule allows is denied.
#[cfg(target_os = "linux")]
fn confine_thread(folder: Option<&Path>) -> bool {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
        Scope, path_beneath_rules,
    };

    let abi = ABI::V9;
    Ruleset::default()
        .handle_access(AccessFs::from_all(abi))
        .and_then(|rules| rules.handle_access(AccessNet::from_all(abi)))
        .and_then(|rules| rules.scope(Scope::from_all(abi)))
        .and_then(|rules| {
            let allowed = path_beneath_rules(folder, AccessFs::from_all(abi));
            rules.create()?.add_rules(allowed)?.restrict_self()
        })
        .is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}

#[cfg(not(target_os = "linux"))]
fn confine_thread(_: Option<&Path>) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_can_read_files_exactly_when_it_says_it_is_not_confined() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_owned();
        let confined =
            std::thread::spawn(move || (confine_thread(None), std::fs::read(path).is_ok()));
        let (confined, readable) = confined.join().unwrap();
        assert_eq!(readable, !confined);
    }
}
