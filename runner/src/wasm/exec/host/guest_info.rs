//! What the host knows about a guest while it runs. All runs of the guest share it.

use super::abort::Abort;
use super::memory::{BadPointer, GuestMemory};
use crate::wasm::instrument::abi::Variant;
use crate::wasm::instrument::offsets::OffsetMap;
use crate::wasm::module::features::Features;
use crate::wasm::module::loop_bounds::LoopBounds;
use crate::wasm::module::missing::Missing;
use crate::wasm::module::source::symbols::Symbols;
use crate::wasm::runtime::Runtime;
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::trace::event::CodeAddress;
use std::any::Any;
use std::sync::OnceLock;

pub struct GuestInfo {
    pub features: Features,
    pub runtimes: Vec<Box<dyn Runtime>>,
    pub facts: TypeMap,
    pub symbols: Symbols,
    pub missing: Missing,
    pub bounds: LoopBounds,
    /// The map of each [`Variant`] that has been compiled.
    pub offsets: [OnceLock<OffsetMap>; 2],
    /// The bytes that all its memories need at the start.
    pub initial_memory: u64,
    /// The part of those that its threads would share.
    pub first_memory: u64,
    /// Where its stack starts, if it has one in linear memory.
    pub stack_top: Option<u32>,
}

impl GuestInfo {
    /// What `FunctionIndex::memo` found out about the module. A module can import a hook's function without having the
    /// hook, so this can fail.
    pub fn fact<T: Any>(&self) -> Result<&T, Abort> {
        self.facts.get().ok_or_else(|| Abort::Trap("it calls an import that is ndwasm's own".to_owned()))
    }

    /// The bytes of the statics that can change.
    pub fn statics<'a>(&self, memory: &'a GuestMemory) -> Result<&'a [u8], BadPointer> {
        memory.bytes(self.features.statics.start, self.features.statics.len() as u64)
    }

    /// The frames of a backtrace that lie in the guest's own code, innermost first.
    pub fn addresses(&self, variant: Variant, backtrace: &wasmtime::WasmBacktrace) -> Vec<CodeAddress> {
        let address = |frame: &wasmtime::FrameInfo| {
            let address = self.offsets[variant as usize].get()?.original(frame.module_offset()?)?;
            Some(self.symbols.normalise(address))
        };
        let is_of_runner = |address: &CodeAddress| {
            let symbol = self.symbols.symbol_at(*address).unwrap_or_default();
            self.runtimes.iter().any(|runtime| runtime.is_test_runner(symbol))
        };
        backtrace.frames().iter().filter_map(address).take_while(|address| !is_of_runner(address)).collect()
    }
}
