//! The memory that the threads of a run share, and how it is cleared for the next run.
//!
//! The engine cannot pool a shared memory, and mapping one, faulting its pages in and unmapping it would be
//! half the cost of a small run. It cannot shrink one either, so a memory starts larger than its guest is told.

use super::instances::Instances;
use crate::guest::abi;
use crate::platform::PageMap;
use crate::sandbox::inputs::Setting;
use crate::sandbox::limits::PAGE;
use crate::sandbox::seat::Seat;
use std::cell::{Cell, RefCell};
use wasmtime::{Linker, MemoryType, Module, Result, SharedMemory, Store};
use wiggle::{GuestMemory, GuestPtr};

/// Room for the stacks of seven of Rust's threads, in bytes. Finding the pages to clear costs by the size.
const SPARE: u64 = 16 << 20;
/// Pages stay in use once any run has touched them. A memory is given up when that has doubled their
/// bytes and added this many, or when clearing them costs more than a new one.
const SLACK: usize = 512 << 10;
const MOST_CLEARED: usize = 4 << 20;

static ZEROS: [u8; 4096] = [0; _];

thread_local! {
    static KEPT: Cell<Option<Arena>> = const { Cell::new(None) };
    static PAGES: RefCell<Option<PageMap>> = RefCell::new(PageMap::open());
}

/// A memory, and the instances that import it.
pub struct Arena {
    pub memory: SharedMemory,
    pub instances: Instances,
    /// What the memory was made as.
    ty: MemoryType,
    /// How many bytes were in use after its first run.
    first_use: Option<usize>,
}

/// The engine does not limit a shared memory, so its maximum is the limit.
fn memory_type(initial: u64, Setting { limits, hooked, .. }: &Setting) -> MemoryType {
    let spare = if hooked.may_have_spare { SPARE } else { 0 };
    let pages = |bytes: u64| (bytes.min(limits.memory) / PAGE).min(PAGE) as u32;
    MemoryType::shared(pages(initial.saturating_add(spare)), pages(u64::MAX))
}

impl Arena {
    /// The one that this thread has kept, if it suits, or else a new one.
    pub fn take(module: &Module, linker: &Linker<Seat>, initial: u64, setting: &Setting) -> Result<Arena> {
        let ty = memory_type(initial, setting);
        if let Some(kept) =
            KEPT.take().filter(|it| Module::same(it.instances.module(), module) && it.ty == ty)
        {
            return Ok(kept);
        }
        let memory = SharedMemory::new(module.engine(), ty.clone())?;
        let mut linker = linker.clone();
        linker.define(Store::new(module.engine(), Seat::default()), abi::MODULE, "memory", memory.clone())?;
        let instances = Instances::new(linker.instantiate_pre(module)?);
        Ok(Arena { memory, instances, ty, first_use: None })
    }

    pub fn keep(self) {
        KEPT.set(PAGES.with_borrow_mut(|pages| self.cleared(pages.as_mut()?)));
    }

    /// The same with its memory as it was when new, if that can be had cheaply.
    fn cleared(mut self, pages: &mut PageMap) -> Option<Arena> {
        if self.memory.size() != self.ty.minimum() {
            return None;
        }
        let bytes = self.memory.data();
        let used = pages.in_use(bytes.as_ptr().addr(), bytes.len())?;
        let size = used.iter().map(ExactSizeIterator::len).sum();
        // No run touches nothing, so a system that says so does not know.
        if !(1..=MOST_CLEARED.min(2 * *self.first_use.get_or_insert(size) + SLACK)).contains(&size) {
            return None;
        }
        for start in used.into_iter().flat_map(|stretch| stretch.step_by(ZEROS.len())) {
            let at = GuestPtr::new((u32::try_from(start).ok()?, ZEROS.len() as u32));
            GuestMemory::Shared(bytes).copy_from_slice(&ZEROS, at).ok()?;
        }
        Some(self)
    }
}
