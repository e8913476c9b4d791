//! An idle heap's pages, compressed. They go back to the same addresses, so every pointer stays good.
//!
//! Most of a small instance is the engine's own tables, which shrink to a third. This is for Linux, since
//! macOS and Windows compress idle memory by themselves.

use lz4_flex::block::{compress_into, decompress_into, get_maximum_output_size};
use memmap2::{MmapMut, UncheckedAdvice};

use super::mappings::{Mappings, PAGE};

/// Dropping it puts the pages back.
pub struct Packed {
    mappings: Mappings,
    /// Of each page in order, whether it has anything but zeros.
    is_kept: Vec<bool>,
    /// A mapping, as are the buffers on the way, since the allocator of an idle process gives nothing back.
    compressed: MmapMut,
    length: usize,
}

impl Packed {
    /// `None` if the system has no memory for it.
    ///
    /// # Safety
    /// Nothing may use the heap until this is dropped.
    pub unsafe fn new(mappings: Mappings) -> Option<Self> {
        let all = mappings.0.lock();
        let pages = || all.values().flat_map(|mapping| mapping.chunks(PAGE));
        let is_kept: Vec<_> = pages().map(|page| page != [0; PAGE]).collect();
        let mut plain = buffer_for(&is_kept)?;
        for (page, copy) in kept(pages(), &is_kept).zip(plain.chunks_mut(PAGE)) {
            copy.copy_from_slice(page);
        }
        let mut compressed = MmapMut::map_anon(get_maximum_output_size(plain.len())).ok()?;
        let length = compress_into(&plain, &mut compressed).ok()?;
        for mapping in all.values() {
            // SAFETY: nothing reads the mapping while it is blank. If this fails, it is as it was.
            let _ = unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
        Some(Self { mappings: mappings.clone(), is_kept, compressed, length })
    }

    fn restore(&self) -> Option<()> {
        let mut plain = buffer_for(&self.is_kept)?;
        decompress_into(&self.compressed[..self.length], &mut plain).ok()?;
        let mut all = self.mappings.0.lock();
        let pages = all.values_mut().flat_map(|mapping| mapping.chunks_mut(PAGE));
        for (page, copy) in kept(pages, &self.is_kept).zip(plain.chunks(PAGE)) {
            page.copy_from_slice(copy);
        }
        Some(())
    }
}

impl Drop for Packed {
    fn drop(&mut self) {
        // The engine must never run on a blank heap, and the parent replaces a process that has crashed.
        if self.restore().is_none() {
            std::process::abort();
        }
    }
}

fn kept<T>(pages: impl Iterator<Item = T>, is_kept: &[bool]) -> impl Iterator<Item = T> {
    pages.zip(is_kept).filter_map(|(page, is_kept)| is_kept.then_some(page))
}

fn buffer_for(is_kept: &[bool]) -> Option<MmapMut> {
    MmapMut::map_anon(PAGE * is_kept.iter().filter(|it| **it).count()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_are_given_up_and_come_back_as_they_were() {
        let mappings = Mappings::default();
        for pages in [3, 1, 5] {
            mappings.map(pages * PAGE);
        }
        for (number, mapping) in mappings.0.lock().values_mut().enumerate() {
            mapping.iter_mut().step_by(2 * PAGE + 7).for_each(|byte| *byte = number as u8 + 1);
        }
        let contents = || mappings.0.lock().values().flat_map(|it| it.to_vec()).collect::<Vec<_>>();
        let before = contents();
        // SAFETY: no engine uses these mappings.
        let packed = unsafe { Packed::new(mappings.clone()) }.unwrap();
        assert_eq!(contents(), [0; 9 * PAGE]);
        drop(packed);
        assert_eq!(contents(), before);
    }
}
