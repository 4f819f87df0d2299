//! Charges what the engine allocates for a guest to its process's memory account.

use super::store::StoreData;
use crate::wasm::module::width::PointerWidth;
use ndwasm_kernel::personality::MACHINE_MEMORY;

/// Only a table with more elements counts. Every module has a small one, which is no doing of the test's.
const FREE_TABLE_ELEMENTS: usize = 1 << 20;

/// No memory is larger, however wide its addresses are.
const ADDRESSABLE: u64 = 1 << 32;

impl StoreData {
    /// Something grows from `current` to `desired` units of this many bytes. Gives whether it may.
    fn charge(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: u64) -> bool {
        let bytes = (desired.saturating_sub(current) as u64).saturating_mul(unit);
        let is_allowed =
            maximum.is_none_or(|maximum| desired <= maximum) && self.os().process.memory.charge(bytes);
        self.charged += if is_allowed { bytes } else { 0 };
        is_allowed
    }

    /// What a thread's store holds, such as its heap for exceptions, ends with the thread.
    pub fn refund(&mut self) {
        let charged = std::mem::take(&mut self.charged);
        self.os().process.memory.refund(charged);
    }
}

impl wasmtime::ResourceLimiter for StoreData {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        // A program with 64-bit pointers would get up to the machine's memory natively, so that refusal is a limit of ours.
        let is_wide = self.state().guest.features.width == PointerWidth::Bits64;
        self.os().process.memory.was_refused |=
            is_wide && (ADDRESSABLE + 1..=MACHINE_MEMORY).contains(&(desired as u64));
        Ok(self.charge(current, desired, maximum.or(usize::try_from(ADDRESSABLE).ok()), 1))
    }

    // Only growth that was allowed gets here, so the fault is the host's and must not reach the guest.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error.context("the host has no memory left for the guest"))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= FREE_TABLE_ELEMENTS
            || self.charge(current, desired, maximum, size_of::<usize>() as u64))
    }
}
