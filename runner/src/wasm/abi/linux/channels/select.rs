//! `select` and `pselect6`.

use crate::wasm::abi::linux::syscall::{Answer, Syscall, read_longs, write_longs};
use crate::wasm::abi::linux::time::clocks::{SECOND, in_micros, read_timeout, write_time};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::fd::readiness::Readiness;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::{Errno, Result};
use syscalls::x86_64::Sysno;

/// What makes a descriptor count as ready in each of the three sets.
const SETS: [Readiness; 3] = [
    Readiness::READABLE.union(Readiness::HANGUP).union(Readiness::ERROR),
    Readiness::WRITABLE.union(Readiness::ERROR),
    Readiness::PRIORITY,
];

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [count, read, write, except, time, _] = syscall.args;
    let sets = [read, write, except];
    Some(match syscall.known()? {
        Sysno::select => read_micros(call, time).and_then(|timeout| {
            let ready = select(call, count, sets, timeout)?;
            timeout
                .map_or(Ok(0), |it| write_longs(call, time, &in_micros(call.os.time_left(it))))
                .and(Ok(ready))
        }),
        Sysno::pselect6 => read_timeout(call, time).and_then(|timeout| {
            let ready = select(call, count, sets, timeout)?;
            timeout.map_or(Ok(0), |it| write_time(call, time, call.os.time_left(it))).and(Ok(ready))
        }),
        _ => return None,
    })
}

/// Reads a timeout that is a `timeval`, as nanoseconds.
fn read_micros(call: &HostCall, address: u64) -> Result<Option<u64>> {
    if address == 0 {
        return Ok(None);
    }
    let [seconds, micros] = read_longs(call, address)?;
    if (seconds as i64) < 0 || (micros as i64) < 0 {
        return Err(Errno::Inval.into());
    }
    Ok(Some(seconds.saturating_mul(SECOND).saturating_add(micros.saturating_mul(1_000))))
}

/// The descriptors below `count` in the set at `address`.
fn members(call: &HostCall, address: u64, count: Fd) -> Result<Vec<Fd>> {
    let bytes = if address == 0 { &[] } else { call.memory.bytes(address, set_size(count))? };
    let has = |fd: &Fd| bytes.get(*fd as usize / 8).is_some_and(|byte| byte >> (fd % 8) & 1 != 0);
    Ok((0..count).filter(has).collect())
}

fn set_size(count: Fd) -> u64 {
    u64::from(count).div_ceil(64) * 8
}

fn select(call: &mut HostCall, count: u64, addresses: [u64; 3], timeout: Option<u64>) -> Answer {
    /// `FD_SETSIZE`.
    const USUAL_SIZE: Fd = 1_024;
    // Like Linux, this looks no further than the table of descriptors reaches.
    let table_size = call.os.descriptors().last().map_or(0, |last| last + 1).max(USUAL_SIZE);
    let count = Fd::try_from(count as i32).map_err(|_| Errno::Inval)?.min(table_size);
    let (mut wanted, mut ready) = (Vec::new(), Vec::new());
    for (address, counts) in addresses.into_iter().zip(SETS) {
        for fd in members(call, address, count)? {
            call.os.point_on(fd)?;
            wanted.push((fd, counts));
            if call.os.readiness(fd)?.readiness.intersects(counts) {
                ready.push((address, fd));
            }
        }
    }
    if ready.is_empty() {
        call.os.await_descriptors(&wanted, timeout)?;
    }
    for address in addresses.into_iter().filter(|address| *address != 0) {
        call.memory.bytes_mut(address, set_size(count))?.fill(0);
    }
    for &(address, fd) in &ready {
        call.memory.bytes_mut(address + u64::from(fd / 8), 1_u64)?[0] |= 1 << (fd % 8);
    }
    Ok(ready.len() as u64)
}
