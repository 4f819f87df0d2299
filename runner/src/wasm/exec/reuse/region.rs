//! A range of pages that wasmtime maps, guards and frees, and a list of those that are spare.

use std::sync::{Arc, Mutex, PoisonError};
use wasmtime::{Engine, Instance, Memory, MemoryType, Module, Result, Store, format_err};

/// The bytes in a page of WebAssembly.
pub const PAGE: usize = 1 << 16;

/// A memory in a store of its own, in which no code runs.
pub struct Region {
    store: Store<()>,
    memory: Memory,
}

impl Region {
    /// It has at least `size` bytes, which are zeros.
    pub fn new(engine: &Engine, size: usize) -> Result<Region> {
        let mut store = Store::new(engine, ());
        let memory = Memory::new(&mut store, MemoryType::new(size.div_ceil(PAGE).try_into()?, None))?;
        Ok(Region { store, memory })
    }

    /// The memory of a new instance of `module`, which has nothing else.
    pub fn of(module: &Module) -> Result<Region> {
        let mut store = Store::new(module.engine(), ());
        let memory = Instance::new(&mut store, module, &[])?.get_memory(&mut store, "memory");
        Ok(Region { store, memory: memory.ok_or_else(|| format_err!("the memory is missing"))? })
    }

    pub fn start(&self) -> *mut u8 {
        self.memory.data_ptr(&self.store)
    }

    pub fn size(&self) -> usize {
        self.memory.data_size(&self.store)
    }

    /// Whether it has reserved that many bytes, and has that many more as a guard.
    pub fn is_guarded_as(&self, reserved: u64, guard: u64) -> bool {
        let engine = self.store.engine();
        engine.get_memory_reservation() >= reserved && engine.get_memory_guard_size() >= guard
    }

    pub fn grow_to(&mut self, size: usize) -> Result<()> {
        let pages = size.saturating_sub(self.size()).div_ceil(PAGE);
        self.memory.grow(&mut self.store, pages as u64).map(drop)
    }
}

/// Regions that are all alike and not in use.
#[derive(Clone)]
pub struct Spares {
    regions: Arc<Mutex<Vec<Region>>>,
    most: usize,
}

impl Spares {
    pub fn up_to(most: usize) -> Spares {
        Spares { regions: Arc::default(), most }
    }

    pub fn take(&self) -> Option<Region> {
        self.regions.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    pub fn put(&self, region: Region) {
        let mut regions = self.regions.lock().unwrap_or_else(PoisonError::into_inner);
        if regions.len() < self.most {
            regions.push(region);
        }
    }
}
