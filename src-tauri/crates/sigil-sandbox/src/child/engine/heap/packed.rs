//! An idle heap's pages, compressed. They go back to the same addresses, so every pointer stays good.
//!
//! Most of a small instance is the engine's own tables, which shrink to a third. This is for Linux, since
//! macOS and Windows compress idle memory by themselves.

use memmap2::UncheckedAdvice;

use super::mappings::{Mappings, PAGE};

/// Dropping it puts the pages back.
pub struct Packed {
    mappings: Mappings,
    /// Of each page in order, whether it has anything but zeros.
    is_kept: Vec<bool>,
    compressed: Box<[u8]>,
}

impl Packed {
    /// # Safety
    /// Nothing may use the heap until this is dropped.
    pub unsafe fn new(mappings: Mappings) -> Self {
        let (mut is_kept, mut pages) = (Vec::new(), Vec::new());
        for mapping in mappings.0.lock().values() {
            for page in mapping.chunks(PAGE) {
                let is_blank = page == [0; PAGE];
                is_kept.push(!is_blank);
                if !is_blank {
                    pages.extend_from_slice(page);
                }
            }
            // SAFETY: nothing reads the mapping while it is blank. If this fails, it is as it was.
            let _ = unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
        // A copy, since the library's buffer has room for the worst case.
        let compressed = lz4_flex::block::compress_prepend_size(&pages).as_slice().into();
        Self { mappings, is_kept, compressed }
    }
}

impl Drop for Packed {
    fn drop(&mut self) {
        // The engine must never run on a blank heap.
        let Ok(saved) = lz4_flex::block::decompress_size_prepended(&self.compressed) else {
            std::process::abort()
        };
        let mut mappings = self.mappings.0.lock();
        let pages = mappings.values_mut().flat_map(|mapping| mapping.chunks_mut(PAGE));
        let kept = pages.zip(&self.is_kept).filter_map(|(page, is_kept)| is_kept.then_some(page));
        kept.zip(saved.chunks(PAGE)).for_each(|(page, content)| page.copy_from_slice(content));
    }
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
        let packed = unsafe { Packed::new(mappings.clone()) };
        assert_eq!(contents(), [0; 9 * PAGE]);
        drop(packed);
        assert_eq!(contents(), before);
    }
}
