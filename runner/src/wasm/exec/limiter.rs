//! Holds a run to its memory limit.

use super::store::StoreData;
use crate::wasm::instrument::abi::FREE_ELEMENTS;

pub struct MemoryMeter {
    limit: u64,
    pub used: u64,
    /// Whether growth was ever refused. A guest that is refused aborts
    /// just as it does for a panic, so only this tells the two apart.
    pub refused: bool,
}

impl MemoryMeter {
    pub fn new(limit: u64) -> Self {
        MemoryMeter { limit, used: 0, refused: false }
    }

    /// Gives the guest more pages of a shared memory, and what `memory.grow` would. The engine asks no limiter for that.
    pub fn grow_shared(&mut self, memory: &wasmtime::SharedMemory, more: u32) -> i32 {
        let before = memory.grow(more.into());
        self.refused |= before.is_err();
        before.map_or(-1, |pages| pages as i32)
    }

    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: u64) -> bool {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return false;
        }
        let wanted = (desired.saturating_sub(current) as u64).saturating_mul(unit).saturating_add(self.used);
        if wanted > self.limit {
            self.refused = true;
            return false;
        }
        self.used = wanted;
        true
    }
}

impl StoreData {
    fn charge(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: u64) -> bool {
        let before = self.memory_meter.used;
        let is_allowed = self.memory_meter.grow(current, desired, maximum, unit);
        self.charged += self.memory_meter.used - before;
        is_allowed
    }

    /// What a thread's store holds, such as its heap for exceptions, ends with the thread.
    pub fn refund(&mut self) {
        self.memory_meter.used -= std::mem::take(&mut self.charged);
    }
}

impl wasmtime::ResourceLimiter for StoreData {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        const ADDRESSABLE: u64 = 1 << 32;
        let maximum = maximum.or(usize::try_from(ADDRESSABLE).ok());
        Ok(self.charge(current, desired, maximum, 1))
    }

    // Only growth that was allowed gets here, so the fault is the host's and must not reach the guest.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error.context("the host has no memory left for the guest"))
    }

    // A table's first size is the module's own business, and is small.
    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= FREE_ELEMENTS || self.charge(current, desired, maximum, size_of::<usize>() as u64))
    }
}
