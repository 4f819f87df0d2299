//! Makes pipes and eventfds.

use crate::wasm::abi::linux::files::arguments::{O_CLOEXEC, O_DIRECT, O_NONBLOCK, flags, status_flags};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::fd::table::Fd;
use syscalls::x86_64::Sysno;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::pipe => pipe(call, a, 0),
        Sysno::pipe2 => pipe(call, a, b),
        Sysno::eventfd => counter(call, a as u32, 0),
        Sysno::eventfd2 => counter(call, a as u32, b),
        _ => return None,
    })
}

/// Ends a call that has made `fd`, and whose flags may have `O_CLOEXEC`.
pub(super) fn close_on_exec_if(call: &mut HostCall, fd: Fd, bits: u64) -> Answer {
    *call.os.closes_on_exec(fd)? = bits & O_CLOEXEC != 0;
    Ok(fd.into())
}

fn pipe(call: &mut HostCall, address: u64, bits: u64) -> Answer {
    let bits = flags(bits, O_CLOEXEC | O_DIRECT | O_NONBLOCK)?;
    call.memory.bytes(address, size_of::<[Fd; 2]>() as u64)?;
    let ends = call.os.create_pipe(status_flags(bits))?;
    call.memory.write_words(address, &ends)?;
    ends.into_iter().try_fold(0, |_, fd| close_on_exec_if(call, fd, bits).map(|_| 0))
}

fn counter(call: &mut HostCall, count: u32, bits: u64) -> Answer {
    const EFD_SEMAPHORE: u64 = 1;
    let bits = flags(bits, EFD_SEMAPHORE | O_CLOEXEC | O_NONBLOCK)?;
    let fd = call.os.create_counter(count, bits & EFD_SEMAPHORE != 0, status_flags(bits))?;
    close_on_exec_if(call, fd, bits)
}
