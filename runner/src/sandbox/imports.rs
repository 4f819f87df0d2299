//! All that a guest may import.

use super::seat::Seat;
use super::{hooks, threads, wasi};
use crate::guest::Variant;
use wasmtime::{Linker, Module, Result};

/// Also gives the imports that nothing provides.
pub fn linker(module: &Module, variant: Variant) -> Result<(Linker<Seat>, Vec<String>)> {
    let mut linker = Linker::new(module.engine());
    wasi::link(&mut linker)?;
    hooks::link(&mut linker)?;
    threads::link(&mut linker, variant)?;
    let unknown = wasi::link_unknown(&mut linker, module)?;
    Ok((linker, unknown))
}
