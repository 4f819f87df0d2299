//! Defines the one import through which a guest makes its system calls.

use super::dispatch;
use super::syscall::Syscall;
use crate::wasm::exec::host::host_call::link_system_call;
use crate::wasm::exec::state::HostCall;
use crate::wasm::exec::store::StoreData;
use crate::wasm::instrument::abi::Variant;
use wasmtime::{Linker, Result};

const MODULE: &str = "linux";
const SYSCALL: &str = "syscall";

pub fn link(linker: &mut Linker<StoreData>, variant: Variant) -> Result<()> {
    link_system_call!(
        linker,
        variant,
        MODULE,
        SYSCALL,
        |call: &mut HostCall, number, a, b, c, d, e, f| {
            dispatch::attempt(call, Syscall { number, args: [a, b, c, d, e, f] })
        },
        (number: i64, a: u64, b: u64, c: u64, d: u64, e: u64, f: u64)
    )?;
    Ok(())
}

/// Whether [`link`] defines this import.
pub fn provides(module: &str, name: &str) -> bool {
    (module, name) == (MODULE, SYSCALL)
}
