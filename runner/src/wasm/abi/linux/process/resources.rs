//! What the process may use, and what it has used.

use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking, read_longs, write_longs};
use crate::wasm::abi::linux::time::clocks::{SECOND, in_micros};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::process::resources::{ResourceKind, ResourceLimit};
use ndwasm_kernel::time::clock::ClockKind;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

const RUSAGE_CHILDREN: i32 = -1;
const RUSAGE_SELF: i32 = 0;
const RUSAGE_THREAD: i32 = 1;
/// The unit of `times`, in nanoseconds.
const TICK: u64 = SECOND / 100;
/// What `getpriority` gives for a niceness of zero.
const USUAL_PRIORITY: u64 = 20;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::prlimit64 => expect_own_id(call, a as i32).and_then(|()| limit(call, b, c, d)),
        Sysno::getrlimit => limit(call, a, 0, b),
        Sysno::setrlimit => limit(call, a, b, 0),
        Sysno::getrusage => usage(call, a as i32, b),
        Sysno::times => times(call, a),
        Sysno::getpriority => Ok(USUAL_PRIORITY),
        _ => return None,
    })
}

fn kind(resource: u64) -> Result<ResourceKind> {
    match resource as u32 {
        3 => Ok(ResourceKind::Stack),
        4 => Ok(ResourceKind::CoreFile),
        7 => Ok(ResourceKind::Descriptors),
        16.. => Err(Errno::Inval.into()),
        other => Ok(ResourceKind::Other(other as u8)),
    }
}

/// Either address may be null.
fn limit(call: &mut HostCall, resource: u64, new: u64, old: u64) -> Answer {
    let kind = kind(resource)?;
    let before = call.os.resource_limit(kind);
    if new != 0 {
        let [soft, hard] = read_longs(call, new)?;
        call.os.set_resource_limit(kind, ResourceLimit { soft, hard })?;
    }
    if old == 0 { Ok(0) } else { write_longs(call, old, &[before.soft, before.hard]) }
}

/// All processor time is the user's, and no faults or switches are counted.
fn usage(call: &mut HostCall, who: i32, address: u64) -> Answer {
    let mut fields = [0; 18];
    match who {
        RUSAGE_CHILDREN => {}
        RUSAGE_SELF | RUSAGE_THREAD => {
            fields[..2].copy_from_slice(&in_micros(call.os.read_clock(ClockKind::Cpu)));
            // `ru_maxrss`, in KiB. The memory never shrinks.
            fields[4] = call.memory.whole().len() as u64 >> 10;
        }
        _ => return Err(Errno::Inval.into()),
    }
    write_longs(call, address, &fields)
}

fn times(call: &mut HostCall, address: u64) -> Answer {
    if address != 0 {
        let used = call.os.read_clock(ClockKind::Cpu) / TICK;
        write_longs(call, address, &[used, 0, 0, 0])?;
    }
    Ok(call.os.read_clock(ClockKind::Monotonic) / TICK)
}

fn expect_own_id(call: &mut HostCall, id: i32) -> Result<()> {
    if call.os.find_process(id)? == call.os.process.index {
        return Ok(());
    }
    lacking(call, Capability::Feature("the resource limits of another process")).map(drop)
}
