//! All that a guest may import.

use super::store::StoreData;
use super::thread_calls;
use crate::wasm::abi::wasi;
use crate::wasm::instrument::rewrite::Variant;
use crate::wasm::runtimes::hooks;
use wasmtime::{Linker, Module, Result};

/// Also gives the imports that nothing provides.
pub fn linker(module: &Module, variant: Variant) -> Result<(Linker<StoreData>, Vec<String>)> {
    let mut linker = Linker::new(module.engine());
    wasi::link(&mut linker)?;
    hooks::link(&mut linker)?;
    thread_calls::link(&mut linker, variant)?;
    let unknown = wasi::link_unknown(&mut linker, module)?;
    Ok((linker, unknown))
}
