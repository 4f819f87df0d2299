//! `poll` and `ppoll`.

use super::events;
use crate::wasm::abi::linux::files::arguments::int;
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::abi::linux::time::clocks::{from_millis, read_timeout, write_time};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::Errno;
use syscalls::x86_64::Sysno;

const POLLNVAL: u32 = 0x20;

/// The size of a `struct pollfd`.
const ENTRY: u64 = 8;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::poll => poll(call, a, int(b), from_millis(c)),
        Sysno::ppoll => read_timeout(call, c).and_then(|timeout| {
            let ready = poll(call, a, int(b), timeout)?;
            timeout.map_or(Ok(0), |it| write_time(call, c, call.os.time_left(it))).and(Ok(ready))
        }),
        _ => return None,
    })
}

fn poll(call: &mut HostCall, list: u64, count: u64, timeout: Option<u64>) -> Answer {
    if count > call.os.kernel.config.limits.descriptors.max(3) {
        return Err(Errno::Inval.into());
    }
    if count > 0 {
        call.memory.bytes(list, count * ENTRY)?;
    }
    let (mut ready, mut wanted) = (0, Vec::new());
    for address in (0..count).map(|index| list + index * ENTRY) {
        let (fd, asked) = (call.memory.word(address, 0)?, call.memory.word(address, 1)? & 0xffff);
        // At its start std asks for nothing, only to see that the standard streams are open. That is no scheduling point.
        if asked != 0 || timeout != Some(0) {
            call.os.point_on(fd)?;
        }
        let happened = match call.os.readiness(fd) {
            _ if (fd as i32) < 0 => 0,
            Err(_) => POLLNVAL,
            Ok(polled) => {
                wanted.push((fd, events::decode(asked)));
                events::encode(polled.readiness, asked)
            }
        };
        call.memory.write(address + 6, &(happened as u16).to_le_bytes())?;
        ready += u64::from(happened != 0);
    }
    if ready == 0 {
        call.os.await_descriptors(&wanted, timeout)?;
    }
    Ok(ready)
}
