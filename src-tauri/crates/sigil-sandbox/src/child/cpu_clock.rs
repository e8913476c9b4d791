//! The CPU time of one thread, readable from another, which is how the watchdog sees into a thread
//! that is busy in native code.

#![allow(unsafe_code)]

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct CpuClock(os::Thread);

impl CpuClock {
    pub fn of_this_thread() -> Self {
        Self(os::this_thread())
    }

    /// Zero once the thread has ended.
    pub fn read(self) -> Duration {
        os::cpu_time(self.0).unwrap_or_default()
    }
}

#[cfg(all(unix, not(target_vendor = "apple")))]
mod os {
    use std::mem::MaybeUninit;
    use std::time::Duration;

    pub type Thread = libc::clockid_t;

    pub fn this_thread() -> Thread {
        let mut clock = libc::CLOCK_THREAD_CPUTIME_ID;
        // SAFETY: the calling thread is alive, and `clock` is valid for writing.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        clock
    }

    pub fn cpu_time(thread: Thread) -> Option<Duration> {
        let mut time = MaybeUninit::uninit();
        // SAFETY: `time` is valid for writing, and is read only if the call filled it.
        let time = unsafe {
            (libc::clock_gettime(thread, time.as_mut_ptr()) == 0).then(|| time.assume_init())
        }?;
        Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

#[cfg(target_vendor = "apple")]
mod os {
    use std::mem::MaybeUninit;
    use std::time::Duration;

    pub type Thread = libc::mach_port_t;

    pub fn this_thread() -> Thread {
        // SAFETY: the calling thread is alive. The port is borrowed, and needs no release.
        unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) }
    }

    pub fn cpu_time(thread: Thread) -> Option<Duration> {
        let mut info = MaybeUninit::<libc::thread_basic_info>::uninit();
        let mut count = libc::THREAD_BASIC_INFO_COUNT;
        let flavor = libc::THREAD_BASIC_INFO as libc::thread_flavor_t;
        // SAFETY: `info` has room for `count` integers, and is read only if the call filled it.
        let info = unsafe {
            let result = libc::thread_info(thread, flavor, info.as_mut_ptr().cast(), &mut count);
            (result == libc::KERN_SUCCESS).then(|| info.assume_init())
        }?;
        let duration = |time: libc::time_value_t| {
            Duration::from_secs(time.seconds as u64)
                + Duration::from_micros(time.microseconds as u64)
        };
        Some(duration(info.user_time) + duration(info.system_time))
    }
}

#[cfg(windows)]
mod os {
    use std::time::Duration;

    use windows_sys::Win32::Foundation::{CloseHandle, FILETIME};
    use windows_sys::Win32::System::Threading::{
        GetCurrentThreadId, GetThreadTimes, OpenThread, THREAD_QUERY_LIMITED_INFORMATION,
    };

    pub type Thread = u32;

    pub fn this_thread() -> Thread {
        // SAFETY: the call has no preconditions.
        unsafe { GetCurrentThreadId() }
    }

    pub fn cpu_time(thread: Thread) -> Option<Duration> {
        let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: the handle is checked before use and closed once; the times are valid for writing.
        let read = unsafe {
            let handle = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, thread);
            if handle.is_null() {
                return None;
            }
            let read = GetThreadTimes(handle, &mut created, &mut exited, &mut kernel, &mut user);
            CloseHandle(handle);
            read
        };
        let ticks =
            |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
        (read != 0).then(|| Duration::from_nanos((ticks(kernel) + ticks(user)) * 100))
    }
}
