//! One instrumented form of a module, as native code.

use crate::wasm::instrument::offsets::OffsetMap;

pub struct Code {
    pub module: wasmtime::Module,
    pub offsets: OffsetMap,
}
