//! Hands a system call to its family, and encodes the answer.

use super::errno;
use super::syscall::{Family, Syscall};
use crate::wasm::exec::host::host_call::Attempt;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::{Capability, Errno, Error};

const FAMILIES: &[Family] = &[];

/// One try at a system call.
pub fn attempt(call: &mut HostCall, syscall: Syscall) -> wasmtime::Result<Attempt<i64>> {
    let answer = FAMILIES.iter().find_map(|family| family(call, syscall)).unwrap_or_else(|| {
        call.os.kernel.refuse(Capability::Other);
        Err(Errno::Nosys.into())
    });
    match answer {
        Ok(value) => Ok(Attempt::Done(value as i64)),
        Err(Error::Errno(errno)) => Ok(Attempt::Done(-errno::number(errno))),
        Err(Error::Blocked(wait)) => Ok(call.os.block(wait).map(|()| Attempt::Again)?),
        Err(Error::Restart) => Ok(Attempt::Again),
        Err(Error::Stop(stop)) => Err(stop.into()),
    }
}
