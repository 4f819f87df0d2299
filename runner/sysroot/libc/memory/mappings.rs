//! Which pages of the heap `mmap` has handed out, and what is behind each.

use crate::errno::Result;
use crate::heap::{self, PAGE};
use crate::list::List;
use core::ops::Range;
use core::slice;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Page {
    Unmapped = 0,
    Private,
    Shared,
    /// The host keeps it in step with a file.
    File,
}

/// One block of the heap. A byte for each of its pages follows them. It is freed once all are unmapped.
#[derive(Clone, Copy)]
struct Block {
    start: usize,
    pages: usize,
}

impl Block {
    /// The states of those of its pages that lie in `range`, and the address of the first.
    fn within(&mut self, range: &Range<usize>) -> (usize, &mut [Page]) {
        let end = self.start + self.pages * PAGE;
        let (from, to) = (range.start.clamp(self.start, end), range.end.clamp(self.start, end));
        let all = unsafe { slice::from_raw_parts_mut(end as *mut Page, self.pages) };
        (from, &mut all[(from - self.start) / PAGE..(to - self.start) / PAGE])
    }
}

/// All ranges that its methods take are whole pages.
pub struct Mappings(List<Block>);

impl Mappings {
    pub const fn new() -> Mappings {
        Mappings(List::new())
    }

    /// Takes `len` bytes of zeros from the heap, as unmapped pages.
    pub fn reserve(&mut self, len: usize) -> Result<Range<usize>> {
        self.0.reserve(1)?;
        let start = heap::allocate_zeroed(len.saturating_add(len / PAGE), PAGE)? as usize;
        self.0.push(Block { start, pages: len / PAGE })?;
        Ok(start..start + len)
    }

    /// How many bytes of `range` are in pages that pass `test`.
    pub fn count(&mut self, range: &Range<usize>, test: impl Fn(Page) -> bool) -> usize {
        let of_block = |block: &mut Block| block.within(range).1.iter().filter(|page| test(**page)).count();
        self.0.iter_mut().map(of_block).sum::<usize>() * PAGE
    }

    /// Calls `visit` for each run of pages in `range` that are of this kind.
    pub fn runs(
        &mut self,
        range: &Range<usize>,
        kind: Page,
        mut visit: impl FnMut(usize, usize) -> Result<()>,
    ) -> Result<()> {
        for block in self.0.iter_mut() {
            let (mut address, pages) = block.within(range);
            for run in pages.chunk_by(PartialEq::eq) {
                if run[0] == kind {
                    visit(address, run.len() * PAGE)?;
                }
                address += run.len() * PAGE;
            }
        }
        Ok(())
    }

    pub fn mark(&mut self, range: &Range<usize>, kind: Page) {
        self.0.iter_mut().for_each(|block| block.within(range).1.fill(kind));
    }

    /// Marks `range` as unmapped, and frees each block of which that leaves nothing.
    pub fn release(&mut self, range: &Range<usize>) {
        self.mark(range, Page::Unmapped);
        self.0.retain(|mut block| {
            let is_in_use = block.within(range).1.is_empty()
                || block.within(&(0..usize::MAX)).1.iter().any(|page| *page != Page::Unmapped);
            if !is_in_use {
                unsafe { heap::release(block.start as *mut u8) };
            }
            is_in_use
        });
    }
}
