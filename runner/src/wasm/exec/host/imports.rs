//! All that a guest may import.

use super::abort::Abort;
use super::added_calls;
use super::host_function::HostFunction;
use crate::wasm::abi::{linux, wasi};
use crate::wasm::exec::store::StoreData;
use crate::wasm::instrument::abi::{self, Call, Variant};
use crate::wasm::module::width::PointerWidth;
use crate::wasm::run::refusal::Refusal;
use wasmtime::{Caller, Linker, Module, Result};

pub struct Imports {
    pub linker: Linker<StoreData>,
    /// The imports that nothing provides. Calling one ends the run.
    pub unknown: Vec<String>,
}

/// `of_hooks` are the functions that were added to the module for its wrappers.
pub fn link(
    module: &Module,
    width: PointerWidth,
    variant: Variant,
    of_hooks: &[HostFunction],
) -> Result<Imports> {
    let mut linker = Linker::new(module.engine());
    // Only modules for the Linux target have 64-bit pointers.
    let is_64 = width == PointerWidth::Bits64;
    if is_64 { linux::link(&mut linker, variant) } else { wasi::link(&mut linker, variant) }?;
    let provides = if is_64 { linux::provides } else { wasi::provides };
    added_calls::link(&mut linker, variant, width)?;
    of_hooks.iter().try_for_each(|function| (function.link)(&mut linker))?;

    let is_added =
        |name| Call::ALL.iter().any(|call| call.name() == name) || of_hooks.iter().any(|it| it.name == name);
    let mut unknown = Vec::new();
    for import in module.imports() {
        let name = format!("{}.{}", import.module(), import.name());
        let is_known = provides(import.module(), import.name())
            || (import.module() == abi::MODULE && is_added(import.name()))
            || unknown.contains(&name);
        if let (false, Some(ty)) = (is_known, import.ty().func()) {
            unknown.push(name.clone());
            // On the Linux target, the linker makes an import of each function that it does not find.
            let refusal =
                if is_64 { Refusal::Function(import.name().to_owned()) } else { Refusal::Import(name) };
            let abort = move |_: Caller<'_, StoreData>, _: &[_], _: &mut [_]| {
                Err(Abort::UnknownImport(refusal.clone()).into())
            };
            linker.func_new(import.module(), import.name(), ty.clone(), abort)?;
        }
    }
    Ok(Imports { linker, unknown })
}
