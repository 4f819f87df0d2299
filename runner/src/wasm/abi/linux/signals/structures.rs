//! Reads and writes signal sets, actions and `siginfo_t`.

use crate::wasm::abi::linux::syscall::{Answer, read_longs, write_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::signal::action::{Action, ActionFlags, Handler};
use ndwasm_kernel::signal::number::{Signal, SignalSet};
use ndwasm_kernel::signal::pending::Details;
use ndwasm_kernel::{Errno, Result};

const SIG_DFL: u64 = 0;
const SIG_IGN: u64 = 1;

/// The size of a `siginfo_t`, in words of 64 bits.
pub const INFO_LONGS: usize = 16;

/// `None` for zero, which sends nothing.
pub fn signal_or_none(argument: u64) -> Result<Option<Signal>> {
    match argument as i32 {
        0 => Ok(None),
        number => Ok(Some(Signal::new(number).ok_or(Errno::Inval)?)),
    }
}

/// Each call that takes a set also takes its size.
pub fn check_set_size(size: u64) -> Result<()> {
    if size == size_of::<u64>() as u64 { Ok(()) } else { Err(Errno::Inval.into()) }
}

pub fn read_set(call: &HostCall, address: u64, size: u64) -> Result<SignalSet> {
    check_set_size(size)?;
    read_longs(call, address).map(|[bits]| SignalSet(bits))
}

pub fn read_action(call: &HostCall, address: u64) -> Result<Action> {
    let [handler, flags, _, mask] = read_longs(call, address)?;
    let handler = match handler {
        SIG_DFL => Handler::Default,
        SIG_IGN => Handler::Ignore,
        function => Handler::Function(function),
    };
    Ok(Action { handler, flags: ActionFlags::from_bits_truncate(flags), mask: SignalSet(mask) })
}

pub fn write_action(call: &mut HostCall, address: u64, action: Action) -> Answer {
    let handler = match action.handler {
        Handler::Default => SIG_DFL,
        Handler::Ignore => SIG_IGN,
        Handler::Function(function) => function,
    };
    write_longs(call, address, &[handler, action.flags.bits(), 0, action.mask.0])
}

pub fn read_details(call: &HostCall, address: u64) -> Result<Details> {
    let [_, code, ids, value] = read_longs(call, address)?;
    Ok(Details { code: code as i32, sender: ids as u32, user: (ids >> 32) as u32, value })
}

pub fn info(signal: Signal, Details { code, sender, user, value }: Details) -> [u64; INFO_LONGS] {
    let mut info = [0; INFO_LONGS];
    let ids = u64::from(sender) | u64::from(user) << 32;
    info[..4].copy_from_slice(&[signal.number().into(), (code as u32).into(), ids, value]);
    info
}
