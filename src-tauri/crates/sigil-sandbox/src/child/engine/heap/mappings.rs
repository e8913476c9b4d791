//! The anonymous memory mappings that one heap owns, by address.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use memmap2::MmapMut;
use parking_lot::Mutex;

pub const PAGE: usize = 4 << 10;
const CACHE_LINE: usize = 64;

#[derive(Clone, Default)]
pub struct Mappings(pub(super) Arc<Mutex<BTreeMap<usize, MmapMut>>>);

impl Mappings {
    /// Null if the OS refuses.
    pub fn map(&self, size: usize) -> *mut u8 {
        let Ok(mut mapping) = MmapMut::map_anon(size) else { return ptr::null_mut() };
        // A huge page would make the untouched part of a small instance's segment resident.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::NoHugePage);
        let start = mapping.as_mut_ptr();
        self.0.lock().insert(start.addr(), mapping);
        start
    }

    /// Draws the first `bytes` into the processor's cache, unless the heap has spread over several mappings.
    pub fn read_ahead(&self, bytes: usize) {
        let all = self.0.lock();
        if let Some(mapping) = all.values().next().filter(|_| all.len() == 1) {
            let lines = mapping.iter().take(bytes).step_by(CACHE_LINE);
            std::hint::black_box(lines.fold(0, |sum, byte| sum ^ byte));
        }
    }

    pub fn unmap(&self, start: *mut u8) -> bool {
        self.0.lock().remove(&start.addr()).is_some()
    }
}

// SAFETY: `alloc` gives zeroed, page-aligned memory that stays mapped until `free` or the drop.
unsafe impl dlmalloc::Allocator for Mappings {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        // dlmalloc joins a new segment to its neighbour if the neighbour's flags, shifted right by
        // one, equal the new one's. With these they never do, so a segment is always one mapping.
        const NEVER_JOINED: u32 = 0b10;
        (self.map(size), size, NEVER_JOINED)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, start: *mut u8, size: usize) -> bool {
        let whole = self.0.lock().get(&start.addr()).is_some_and(|mapping| mapping.len() == size);
        whole && self.unmap(start)
    }

    fn can_release_part(&self, _: u32) -> bool {
        true
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}
