//! Makes UTC the engine's local time on Windows, where it ignores `TZ`.
//!
//! QuickJS has no setting for its zone, and asks `GetTimeZoneInformation` each time. It calls that through
//! this program's table of imports, so the sandbox's process puts another function there.

use std::ffi::c_void;
use std::io;

use windows_sys::Win32::System::Memory::{PAGE_EXECUTE_READWRITE, VirtualProtect};

type GetTimeZoneInformation = extern "system" fn(*mut c_void) -> u32;

#[allow(unsafe_code)]
unsafe extern "C" {
    #[link_name = "__imp_GetTimeZoneInformation"]
    static mut IMPORT: GetTimeZoneInformation;
}

/// QuickJS takes `TIME_ZONE_ID_INVALID` for an offset of zero.
extern "system" fn no_zone(_: *mut c_void) -> u32 {
    u32::MAX
}

/// Call it before any other thread exists.
#[allow(unsafe_code)]
pub fn hide_time_zone() -> io::Result<()> {
    let (import, size) = (&raw mut IMPORT, size_of::<GetTimeZoneInformation>());
    let mut protection = 0;
    // SAFETY: the entry is this program's own, no other thread reads it, and it keeps its signature.
    // Its page may also hold code, which must stay executable meanwhile.
    unsafe {
        if VirtualProtect(import.cast(), size, PAGE_EXECUTE_READWRITE, &mut protection) == 0 {
            return Err(io::Error::last_os_error());
        }
        import.write_volatile(no_zone);
        VirtualProtect(import.cast(), size, protection, &mut protection);
    }
    Ok(())
}
