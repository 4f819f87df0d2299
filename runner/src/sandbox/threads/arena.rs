//! The memory that the threads of a run share, and how it is cleared for the next run.
//!
//! The engine cannot pool a shared memory, and mapping one, faulting its pages in and unmapping it would be
//! half the cost of a small run. It cannot shrink one either, so a memory starts larger than its guest is told.

use super::instances::Instances;
use crate::guest::{Engines, abi};
use crate::platform::PageMap;
use crate::sandbox::limits::{Limits, PAGE};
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

/// Whether a memory starts larger than its guest is told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Loose,
    Exact,
}

/// The guest wrote past the memory that it was told of, and should have trapped there.
pub struct Strayed;

/// The engine does not limit a shared memory, so its maximum is the limit.
fn memory_type(initial: u64, fit: Fit, limits: &Limits) -> MemoryType {
    let spare = if fit == Fit::Loose && PAGES.with_borrow(Option::is_some) { SPARE } else { 0 };
    let pages = |bytes: u64| (bytes.min(limits.memory) / PAGE).min(PAGE) as u32;
    MemoryType::shared(pages(initial.saturating_add(spare)), pages(u64::MAX))
}

impl Arena {
    /// The one that this thread has kept, if it suits, or else a new one.
    pub fn take(
        module: &Module,
        linker: &Linker<Seat>,
        initial: u64,
        fit: Fit,
        limits: &Limits,
    ) -> Result<Arena> {
        let ty = memory_type(initial, fit, limits);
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

    /// Ends a run whose guest was told of `told` bytes. This thread keeps the arena, if that is worth it.
    pub fn leave(mut self, told: u64, engines: &Engines) -> Result<(), Strayed> {
        let Some(used) = self.pieces_in_use() else { return Ok(()) };
        let mut memory = GuestMemory::Shared(self.memory.data());
        let mut beyond = used.iter().filter(|piece| u64::from(piece.offset_base()) >= told);
        if beyond.any(|piece| memory.to_vec(*piece).is_ok_and(|bytes| bytes != ZEROS)) {
            return Err(Strayed);
        }
        let size = used.len() * ZEROS.len();
        let most = MOST_CLEARED.min(2 * *self.first_use.get_or_insert(size) + SLACK);
        // No run touches nothing, so a system that says so does not know.
        if engines.have_room()
            && (1..=most).contains(&size)
            && used.iter().all(|piece| memory.copy_from_slice(&ZEROS, *piece).is_ok())
        {
            KEPT.set(Some(self));
        }
        Ok(())
    }

    /// Where it may hold more than zeros. `None` once it has grown, which leaves it nothing to spare.
    fn pieces_in_use(&self) -> Option<Vec<GuestPtr<[u8]>>> {
        let bytes = Some(self.memory.data()).filter(|_| self.memory.size() == self.ty.minimum())?;
        let pages = PAGES.with_borrow_mut(|it| it.as_mut()?.in_use(bytes.as_ptr().addr(), bytes.len()))?;
        let starts = pages.into_iter().flat_map(|page| page.step_by(ZEROS.len()));
        Some(starts.map(|start| GuestPtr::new((start as u32, ZEROS.len() as u32))).collect())
    }
}
