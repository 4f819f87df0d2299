//! What the machine is called, its processors and memory, and its random source.

use crate::wasm::abi::linux::syscall::{Answer, Syscall, write_longs};
use crate::wasm::abi::linux::time::clocks::SECOND;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::Errno;
use ndwasm_kernel::personality::{HOST_NAME, MACHINE_MEMORY};
use ndwasm_kernel::time::clock::ClockKind;
use syscalls::x86_64::Sysno;

/// The fields of a `utsname`.
const NAMES: [&str; 6] = ["Linux", HOST_NAME, "6.1.0", "#1 SMP", "wasm64", "(none)"];
const NAME_ROOM: usize = 65;
const GRND_RANDOM: u32 = 2;
const GRND_INSECURE: u32 = 4;
/// With `GRND_NONBLOCK`.
const RANDOM_FLAGS: u32 = 1 | GRND_RANDOM | GRND_INSECURE;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::getrandom => random(call, a, b, c as u32),
        Sysno::sched_getaffinity => affinity(call, a as i32, b as u32, c),
        Sysno::getcpu => first_cpu(call, [a, b]),
        Sysno::uname => names(call, a),
        Sysno::sysinfo => information(call, a),
        _ => return None,
    })
}

fn random(call: &mut HostCall, buffer: u64, len: u64, flags: u32) -> Answer {
    if flags & !RANDOM_FLAGS != 0 || (flags & GRND_RANDOM != 0 && flags & GRND_INSECURE != 0) {
        return Err(Errno::Inval.into());
    }
    // Libraries ask for no bytes to see whether the call is there, and that is no choice.
    if len > 0 {
        call.os.random(call.memory.bytes_mut(buffer, len)?);
    }
    Ok(len)
}

/// Gives the size of the mask, which is whole words.
fn affinity(call: &mut HostCall, id: i32, room: u32, address: u64) -> Answer {
    call.os.find_process(id)?;
    let count = call.os.cpu_count();
    let len = count.div_ceil(u64::BITS) * 8;
    if room < len || !room.is_multiple_of(8) {
        return Err(Errno::Inval.into());
    }
    for (index, byte) in (0_u64..).zip(call.memory.bytes_mut(address, len)?) {
        *byte = ((1_u16 << u64::from(count).saturating_sub(8 * index).min(8)) - 1) as u8;
    }
    Ok(len.into())
}

/// One thread runs at a time, so all are on the first processor of the first node.
fn first_cpu(call: &mut HostCall, addresses: [u64; 2]) -> Answer {
    addresses
        .into_iter()
        .filter(|address| *address != 0)
        .try_for_each(|address| call.memory.write_words(address, &[0]))?;
    Ok(0)
}

fn names(call: &mut HostCall, address: u64) -> Answer {
    let fields = call.memory.bytes_mut(address, (NAMES.len() * NAME_ROOM) as u64)?;
    fields.fill(0);
    for (field, name) in fields.chunks_mut(NAME_ROOM).zip(NAMES) {
        field[..name.len()].copy_from_slice(name.as_bytes());
    }
    Ok(0)
}

/// The machine is idle, and has no swap.
fn information(call: &mut HostCall, address: u64) -> Answer {
    let uptime = call.os.read_clock(ClockKind::Monotonic) / SECOND;
    let (total, free, processes, unit) = (MACHINE_MEMORY, MACHINE_MEMORY / 2, 1, 1);
    write_longs(call, address, &[uptime, 0, 0, 0, total, free, 0, 0, 0, 0, processes, 0, 0, unit])
}
