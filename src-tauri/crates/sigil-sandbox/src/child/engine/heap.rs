//! One instance's heap, in memory mappings of its own.
//!
//! In the system allocator, instances would interleave, and unloading one would leave holes that the
//! OS never gets back. Here, dropping the heap unmaps all of it, whatever the engine may have leaked.

#![allow(unsafe_code)]

mod mappings;
#[cfg(target_os = "linux")]
mod packed;

use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use dlmalloc::Dlmalloc;
use rquickjs::allocator::Allocator;

pub use self::mappings::Mappings;
use self::mappings::PAGE;
#[cfg(target_os = "linux")]
pub use self::packed::Packed;
use super::runtime_handle::RuntimeHandle;
use crate::child::governor::Governor;

/// Holds a block's size, and keeps what follows it aligned as `malloc` would.
const HEADER: usize = 16;

/// Small blocks are carved from mappings of this size. Untouched pages cost nothing.
const SEGMENT: usize = 1 << 20;

/// A block of this size has a mapping to itself, which goes back as soon as it is freed.
const LARGE: usize = 512 << 10;

/// After this much has been freed, empty segments are looked for.
const TRIM_AFTER: usize = 4 * SEGMENT;

/// An instance that has passed its limit is already stopped. It is still given this much, so that it
/// unwinds by the engine's well-trodden paths and not by those for a failed allocation.
const GRACE: usize = 4 << 20;

pub struct Heap {
    small: Dlmalloc<Mappings>,
    governor: Arc<Governor>,
    runtime_handle: Rc<RuntimeHandle>,
    used: usize,
    /// The most that was in use since the last trim.
    peak: usize,
    /// The least that was in use since a collection was last asked for.
    floor: usize,
}

impl Heap {
    pub fn new(
        governor: Arc<Governor>,
        runtime_handle: Rc<RuntimeHandle>,
        mappings: Mappings,
    ) -> Self {
        let mut small = Dlmalloc::new_with_allocator(mappings);
        small.set_granularity(SEGMENT);
        Self { small, governor, runtime_handle, used: 0, peak: 0, floor: 0 }
    }

    /// `replaced` is the size of a block that is freed as soon as this one exists.
    fn allocate(&mut self, wanted: usize, replaced: usize) -> *mut u8 {
        let size = wanted.saturating_add(HEADER);
        let size =
            if size < LARGE { size } else { size.checked_next_multiple_of(PAGE).unwrap_or(size) };
        if !self.admit(size.saturating_sub(replaced)) {
            return ptr::null_mut();
        }
        let block = if size < LARGE {
            // SAFETY: any size may be asked for, and the alignment is a power of two.
            unsafe { self.small.malloc(size, HEADER) }
        } else {
            self.small.allocator().map(size)
        };
        if block.is_null() {
            self.governor.run_out_of_memory();
            return block;
        }
        self.account(replaced, size);
        // SAFETY: the block is aligned, and at least `HEADER` bytes long.
        unsafe {
            block.cast::<usize>().write(size);
            block.add(HEADER)
        }
    }

    fn admit(&mut self, growth: usize) -> bool {
        let limit = self.governor.memory_limit();
        let total = self.governor.memory_used().saturating_add(growth);
        if total > limit {
            self.governor.run_out_of_memory();
        }
        self.governor.wait_for_room(total);
        if self.governor.is_halted() {
            self.governor.interrupter.pull();
            if growth > GRACE {
                return false;
            }
        }
        // Left to itself the engine collects cycles only after growing by half, which may be past
        // the limit. So it is also asked to each time that half the remaining room has gone.
        if total > self.floor + (limit.saturating_sub(self.floor) / 2).max(limit / 16) {
            self.floor = total;
            self.runtime_handle.collect_soon();
        }
        total <= limit.saturating_add(GRACE)
    }

    fn account(&mut self, freed: usize, taken: usize) {
        self.used = self.used - freed + taken;
        self.governor.set_heap_size(self.used);
        self.peak = self.peak.max(self.used);
        self.floor = self.floor.min(self.governor.memory_used());
    }

    /// # Safety
    /// `data` must have come from `allocate` on this heap, and must not be used again.
    unsafe fn release(&mut self, data: *mut u8) {
        // SAFETY: by the contract above, a header precedes `data`, and a small block is dlmalloc's.
        unsafe {
            let block = data.sub(HEADER);
            let size = size_of_block(data);
            if size < LARGE {
                self.small.free(block, size, HEADER);
            } else {
                self.small.allocator().unmap(block);
            }
            if self.peak - self.used > TRIM_AFTER {
                self.peak = self.used;
                self.small.trim(0);
            }
        }
    }
}

/// # Safety
/// `data` must be a live allocation of a [`Heap`].
unsafe fn size_of_block(data: *mut u8) -> usize {
    // SAFETY: `allocate` wrote the size there.
    unsafe { data.sub(HEADER).cast::<usize>().read() }
}

// SAFETY: each pointer handed out is null, or aligned to `HEADER` with the size asked for behind it.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.allocate(size, 0)
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        let size = count.saturating_mul(size);
        let data = self.allocate(size, 0);
        // A fresh mapping is zero already, and writing to it would make all of it resident.
        if !data.is_null() && size + HEADER < LARGE {
            // SAFETY: `size` bytes were just allocated there.
            unsafe { data.write_bytes(0, size) };
        }
        data
    }

    unsafe fn dealloc(&mut self, data: *mut u8) {
        // SAFETY: the caller gives up a live allocation of this heap.
        unsafe {
            self.account(size_of_block(data), 0);
            self.release(data);
        }
    }

    unsafe fn realloc(&mut self, data: *mut u8, size: usize) -> *mut u8 {
        if data.is_null() {
            return self.alloc(size);
        }
        // SAFETY: `data` is a live allocation of this heap, and no more is copied than both blocks
        // hold. If there is no new block, the old one stays valid, as `realloc` promises.
        unsafe {
            let room = Self::usable_size(data);
            if (room / 2..=room).contains(&size) {
                return data;
            }
            let moved = self.allocate(size, room + HEADER);
            if !moved.is_null() {
                ptr::copy_nonoverlapping(data, moved, room.min(size));
                self.release(data);
            }
            moved
        }
    }

    unsafe fn usable_size(data: *mut u8) -> usize {
        // SAFETY: the caller gives a live allocation of a heap.
        unsafe { size_of_block(data) - HEADER }
    }
}
