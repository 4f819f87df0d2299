//! What a module that was built for threads needs in order to run on one.

use super::machine::{Machine, Stop, host_call};
use crate::guest::Capability;
use crate::guest::abi::{Call, MODULE};
use wasmtime::{Caller, Linker};
use wiggle::{GuestPtr, GuestType};

const NOT_EQUAL: u32 = 1;
const TIMED_OUT: u32 = 2;

/// No other thread can end a wait, so it lasts its whole timeout, or for ever.
fn wait<T: GuestType + PartialEq>(
    mut caller: Caller<'_, Machine>,
    address: u32,
    expected: T,
    timeout: i64,
    offset: u32,
) -> wasmtime::Result<u32> {
    host_call(&mut caller, |machine, memory| {
        let found = memory.read(GuestPtr::<T>::new(address.saturating_add(offset)));
        if found.map_err(|error| Stop::Trap(format!("it waited on a bad address: {error}")))? != expected {
            return Ok(NOT_EQUAL);
        }
        machine.clock.sleep(&mut machine.oracle, u64::try_from(timeout).map_err(|_| Stop::Deadlock)?);
        Ok(TIMED_OUT)
    })
}

pub fn link(linker: &mut Linker<Machine>) -> wasmtime::Result<()> {
    linker.func_wrap(MODULE, Call::Wait32.name(), wait::<u32>)?;
    linker.func_wrap(MODULE, Call::Wait64.name(), wait::<u64>)?;
    let spawn =
        |_: u32| -> wasmtime::Result<i32> { Err(Stop::Unsupported(Capability::Thread.to_string()).into()) };
    linker.func_wrap("wasi", "thread-spawn", spawn)?;
    Ok(())
}
