//! The native stacks of a guest's threads.

use super::region::{PAGE, Region, Spares};
use std::ops::Range;
use wasmtime::{Config, Engine, Result, StackCreator, StackMemory};

pub struct Stacks {
    /// Its memories have a guard page on each side, and no room to grow.
    engine: Engine,
    spares: Spares,
}

struct Stack {
    addresses: Range<usize>,
    /// It is there until the stack is dropped.
    region: Option<Region>,
    spares: Spares,
}

impl Stacks {
    /// They must serve one engine, so that all have one size.
    pub fn keeping(most: usize) -> Result<Stacks> {
        let mut config = Config::new();
        config.memory_reservation(0).memory_reservation_for_growth(0);
        config.memory_guard_size(PAGE as u64).guard_before_linear_memory(true);
        Ok(Stacks { engine: Engine::new(&config)?, spares: Spares::up_to(most) })
    }
}

// SAFETY: each stack is a region that nothing else uses until the stack is dropped, and it has at least `size` bytes.
#[allow(unsafe_code)]
unsafe impl StackCreator for Stacks {
    fn new_stack(&self, size: usize, zeroed: bool) -> Result<Box<dyn StackMemory>> {
        let spare = self.spares.take().filter(|region| !zeroed && region.size() >= size);
        let region = spare.map_or_else(|| Region::new(&self.engine, size), Ok)?;
        let start = region.start().expose_provenance();
        Ok(Box::new(Stack {
            addresses: start..start + region.size(),
            region: Some(region),
            spares: self.spares.clone(),
        }))
    }
}

// SAFETY: the region is aligned to pages and never grows, so it never moves. The page below it is a guard.
#[allow(unsafe_code)]
unsafe impl StackMemory for Stack {
    fn top(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.addresses.end)
    }

    fn range(&self) -> Range<usize> {
        self.addresses.clone()
    }

    fn guard_range(&self) -> Range<*mut u8> {
        let bottom: *mut u8 = std::ptr::with_exposed_provenance_mut(self.addresses.start);
        bottom.wrapping_sub(PAGE)..bottom
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        self.region.take().into_iter().for_each(|region| self.spares.put(region));
    }
}
