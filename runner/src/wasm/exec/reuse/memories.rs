//! The memories of the engine for threads: each process's shared one, and each thread's heap for exceptions.

use super::region::{Region, Spares};
use std::cell::Cell;
use wasmtime::{
    Engine, Instance, LinearMemory, MemoryCreator, MemoryType, Module, Result, SharedMemory, Store,
    format_err,
};

const HELD: &str = "a memory has its region until it is dropped";

thread_local! {
    /// The region for the shared memory that this thread is making. The engine has no way to pass it along.
    static TO_SHARE: Cell<Option<Region>> = const { Cell::new(None) };
}

pub struct Memories {
    /// It reserves and guards a memory just as the engine for threads expects.
    engine: Engine,
    /// These have never had a page, as is usual for a heap for exceptions.
    empty: Spares,
}

struct Lent {
    region: Option<Region>,
    size: usize,
    /// Up to this size the region does not move.
    capacity: usize,
    empty: Spares,
}

impl Memories {
    pub fn of(engine: Engine, most_spares: usize) -> Memories {
        Memories { engine, empty: Spares::up_to(most_spares) }
    }
}

/// Makes `region` a shared memory. `definition` is a module of the engine for threads, and exports such a memory of that size.
pub(super) fn share(region: Region, definition: &Module) -> Result<SharedMemory> {
    let mut store = Store::new(definition.engine(), ());
    TO_SHARE.set(Some(region));
    let instance = Instance::new(&mut store, definition, &[]);
    TO_SHARE.take();
    instance?.get_shared_memory(&mut store, "memory").ok_or_else(|| format_err!("the memory is missing"))
}

// SAFETY: compiled code relies on the reservation and the guard pages that it asks for here. Each region comes from an
// engine that has just those, or more, and only its own pages can be read or written.
#[allow(unsafe_code)]
unsafe impl MemoryCreator for Memories {
    fn new_memory(
        &self,
        ty: MemoryType,
        size: usize,
        _: Option<usize>,
        reserved: Option<usize>,
        guard: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        let reserved = reserved.unwrap_or(0);
        let region = match ty.is_shared() {
            true => TO_SHARE.take().filter(|it| it.size() == size).ok_or("a shared memory has no region")?,
            false => {
                let spare = (size == 0).then(|| self.empty.take()).flatten();
                spare
                    .map_or_else(|| Region::new(&self.engine, size), Ok)
                    .map_err(|error| format!("{error:#}"))?
            }
        };
        if !region.is_guarded_as(reserved as u64, guard as u64) {
            return Err("a memory would lack its guard pages".to_owned());
        }
        Ok(Box::new(Lent {
            region: Some(region),
            size,
            capacity: reserved.max(size),
            empty: self.empty.clone(),
        }))
    }
}

// SAFETY: the region is this memory's alone, and moves only when it grows past its reservation.
#[allow(unsafe_code)]
unsafe impl LinearMemory for Lent {
    fn byte_size(&self) -> usize {
        self.size
    }

    fn byte_capacity(&self) -> usize {
        self.capacity
    }

    fn grow_to(&mut self, size: usize) -> Result<()> {
        self.region.as_mut().expect(HELD).grow_to(size)?;
        (self.size, self.capacity) = (size, self.capacity.max(size));
        Ok(())
    }

    fn as_ptr(&self) -> *mut u8 {
        self.region.as_ref().expect(HELD).start()
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.region.take().into_iter().filter(|it| it.size() == 0).for_each(|region| self.empty.put(region));
    }
}
