//! Which system calls a child may make, by a seccomp filter.
//!
//! Any other call fails with `ENOSYS`, as on a kernel that lacks it. So a C library that tries a newer
//! call falls back on the older one. `clone3` relies on that, since a filter cannot read its flags.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::Needs;

/// Pipes, memory, threads, the clock, signal handlers and random numbers.
#[rustfmt::skip]
const COMPUTING: &[c_long] = &[
    SYS_read, SYS_readv, SYS_write, SYS_writev, SYS_close, SYS_ppoll, SYS_fstat, SYS_lseek,
    SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap, SYS_mprotect, SYS_madvise,
    SYS_futex, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_getcpu,
    SYS_getpid, SYS_gettid, SYS_getrusage, SYS_exit, SYS_exit_group,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_clock_nanosleep, SYS_nanosleep,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall,
    SYS_getrandom,
    #[cfg(target_arch = "x86_64")] SYS_poll,
    #[cfg(target_arch = "x86_64")] SYS_time,
];

#[rustfmt::skip]
const READING: &[c_long] = &[
    SYS_openat, SYS_pread64, SYS_newfstatat, SYS_statx, SYS_getdents64, SYS_getcwd, SYS_readlinkat,
    SYS_faccessat,
    #[cfg(target_arch = "x86_64")] SYS_open,
    #[cfg(target_arch = "x86_64")] SYS_stat,
    #[cfg(target_arch = "x86_64")] SYS_lstat,
    #[cfg(target_arch = "x86_64")] SYS_readlink,
    #[cfg(target_arch = "x86_64")] SYS_access,
];

/// SQLite gives a journal the mode and the owner of its database.
#[rustfmt::skip]
const WRITING: &[c_long] = &[
    SYS_pwrite64, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_mkdirat, SYS_unlinkat,
    SYS_fchmod, SYS_fchown, SYS_geteuid,
    #[cfg(target_arch = "x86_64")] SYS_mkdir,
    #[cfg(target_arch = "x86_64")] SYS_unlink,
];

/// What Go's runtime needs in esbuild.
#[rustfmt::skip]
const RUNNING_GO: &[c_long] = &[
    SYS_pipe2, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_uname,
    #[cfg(target_arch = "x86_64")] SYS_arch_prctl,
];

/// glibc forks with `clone`, and musl with `fork`. A filter can only be made stricter.
#[rustfmt::skip]
const STARTING: &[c_long] = &[
    SYS_dup3, SYS_recvfrom, SYS_wait4, SYS_waitid, SYS_seccomp,
    #[cfg(target_arch = "x86_64")] SYS_dup2,
    #[cfg(target_arch = "x86_64")] SYS_fork,
];

/// Not `F_SETOWN`, with which a descriptor sends signals to another process.
const DESCRIPTOR_COMMANDS: [c_int; 8] =
    [F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC, F_GETLK, F_SETLK, F_SETLKW];
const NAMESPACES: c_int = CLONE_NEWUSER
    | CLONE_NEWNS
    | CLONE_NEWNET
    | CLONE_NEWPID
    | CLONE_NEWIPC
    | CLONE_NEWUTS
    | CLONE_NEWCGROUP;

/// `execve` ignores a fourth argument, and the filter demands this one. The program that is started
/// keeps the filter and not the ticket, so it can start no other.
static TICKET: LazyLock<u64> = LazyLock::new(rand::random);

/// Whose filter it is.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Computing,
    Reading,
    Writing,
    Starting,
    /// A program that has been admitted. It cannot fork, or take back the signal that ends it.
    Started,
}

pub(super) fn restrict(needs: Needs<'_>) -> seccompiler::Result<()> {
    seccompiler::apply_filter(&filter(match needs {
        Needs::Nothing => Role::Computing,
        Needs::Files(_) => Role::Reading,
        Needs::Folder(_) => Role::Writing,
        Needs::FolderAndPrograms(_) => Role::Starting,
    })?)
}

fn filter(role: Role) -> Result<BpfProgram, BackendError> {
    let refusal = SeccompAction::Errno(ENOSYS as u32);
    let machine = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules(role)?, refusal, SeccompAction::Allow, machine)?.try_into()
}

/// A call passes if any of its rules holds, or if it has none.
fn rules(role: Role) -> Result<BTreeMap<c_long, Vec<SeccompRule>>, BackendError> {
    let lists: &[_] = match role {
        Role::Computing => &[COMPUTING],
        Role::Reading => &[COMPUTING, READING],
        Role::Writing => &[COMPUTING, READING, WRITING],
        Role::Started => &[COMPUTING, READING, WRITING, RUNNING_GO],
        Role::Starting => &[COMPUTING, READING, WRITING, RUNNING_GO, STARTING],
    };
    let mut rules: BTreeMap<_, Vec<_>> =
        lists.concat().into_iter().map(|call| (call, vec![])).collect();
    let mut allow = |call, condition: Result<_, _>| {
        rules.entry(call).or_default().push(SeccompRule::new(vec![condition?])?);
        Ok::<_, BackendError>(())
    };
    let compare = |argument, operator, value: c_int| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operator, value as u64)
    };
    let is = |argument, value| compare(argument, SeccompCmpOp::Eq, value);
    let has = |argument, mask: c_int, flags| {
        compare(argument, SeccompCmpOp::MaskedEq(mask as u64), flags)
    };

    for command in DESCRIPTOR_COMMANDS {
        allow(SYS_fcntl, is(1, command))?;
    }
    allow(SYS_clone, has(0, CLONE_THREAD | NAMESPACES, CLONE_THREAD))?;
    allow(SYS_prctl, is(0, PR_SET_NAME))?;
    // These two, on this process alone. The second is how it aborts.
    allow(SYS_prlimit64, is(0, 0))?;
    if role != Role::Started {
        allow(SYS_tgkill, is(0, std::process::id() as c_int))?;
    }
    if role == Role::Starting {
        allow(SYS_clone, has(0, NAMESPACES, 0))?;
        allow(SYS_prctl, is(0, PR_SET_PDEATHSIG))?;
        allow(SYS_prctl, is(0, PR_SET_NO_NEW_PRIVS))?;
        // Rust hears of a failed `execve` through such a pair, whose ends reach only each other.
        allow(SYS_socketpair, is(1, SOCK_SEQPACKET | SOCK_CLOEXEC))?;
    }
    if matches!(role, Role::Starting | Role::Started) {
        let ticket = SeccompCondition::new(3, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, *TICKET);
        allow(SYS_execve, ticket)?;
    }
    Ok(rules)
}

/// Lets `command` through the filter, with its arguments so far and just the variables that are set on it.
/// Its program must be a full path. It is killed when the thread that starts it ends.
#[allow(unsafe_code)]
pub fn admit(command: &mut Command) -> io::Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let words = CStrings::new(words.map(|word| word.as_encoded_bytes().to_vec()))?;
    let variables = CStrings::new(command.get_envs().filter_map(|(name, value)| {
        Some([name.as_encoded_bytes(), b"=", value?.as_encoded_bytes()].concat())
    }))?;
    let (ticket, stricter) = (*TICKET, filter(Role::Started));
    let start = move || {
        // SAFETY: both lists end with a null pointer, and own the strings that they point to.
        unsafe {
            prctl(PR_SET_PDEATHSIG, SIGKILL as c_ulong);
            let _ = stricter.as_deref().map(seccompiler::apply_filter);
            syscall(SYS_execve, *words.as_ptr(), words.as_ptr(), variables.as_ptr(), ticket);
        }
        Err(io::Error::last_os_error())
    };
    // SAFETY: between fork and exec it only makes system calls, and allocates nothing.
    unsafe { command.pre_exec(start) };
    Ok(())
}

/// A list as `execve` takes it.
struct CStrings {
    _strings: Vec<CString>,
    addresses: Vec<usize>,
}

impl CStrings {
    fn new(strings: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let strings: Vec<_> = strings.map(CString::new).collect::<Result<_, _>>()?;
        let addresses =
            strings.iter().map(|it| it.as_ptr().expose_provenance()).chain([0]).collect();
        Ok(Self { _strings: strings, addresses })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.addresses.as_ptr().cast()
    }
}
