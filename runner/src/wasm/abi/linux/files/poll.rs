//! `poll` and `ppoll`.

use super::arguments::int;
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::abi::linux::time::clocks::read_time;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::poll::{Sleeper, Subscription};
use ndwasm_kernel::fd::description::Mode;
use ndwasm_kernel::fd::readiness::Readiness;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::{Errno, Result};
use syscalls::x86_64::Sysno;

/// `POLLIN` and `POLLRDNORM`.
const READABLE: u16 = 0x41;
/// `POLLOUT` and `POLLWRNORM`.
const WRITABLE: u16 = 0x104;
const POLLHUP: u16 = 0x10;
const POLLNVAL: u16 = 0x20;
const EVENTS: [(u16, Readiness); 3] =
    [(READABLE, Readiness::READABLE), (WRITABLE, Readiness::WRITABLE), (POLLHUP, Readiness::HANGUP)];
/// The size of a `struct pollfd`.
const ENTRY: u64 = 8;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::poll => poll(call, a, int(b), u64::try_from(c as i32).ok().map(|millis| millis * 1_000_000)),
        // No signal is ever delivered, so the mask changes nothing.
        Sysno::ppoll => {
            (c != 0).then(|| read_time(call, c)).transpose().and_then(|nanos| poll(call, a, int(b), nanos))
        }
        _ => return None,
    })
}

/// Which of `events` can ever come about. A file is ready for anything, and an end of a pipe only for its own direction.
fn wanted(call: &mut HostCall, fd: Fd, events: u16) -> Result<Readiness> {
    let info = call.os.describe(fd)?;
    let mode = if info.file_type.is_some() { Mode::all() } else { info.mode };
    let mut wanted = Readiness::HANGUP;
    wanted.set(Readiness::READABLE, events & READABLE != 0 && mode.contains(Mode::READ));
    wanted.set(Readiness::WRITABLE, events & WRITABLE != 0 && mode.contains(Mode::WRITE));
    Ok(wanted)
}

/// A call that need not wait does not look at the clock, so the one that std makes at its start is no choice.
fn poll(call: &mut HostCall, list: u64, count: u64, timeout: Option<u64>) -> Answer {
    if count > call.os.kernel.config.limits.descriptors.max(3) {
        return Err(Errno::Inval.into());
    }
    if count > 0 {
        call.memory.bytes(list, count * ENTRY)?;
    }
    let (mut ready, mut subscriptions) = (0, Vec::new());
    for address in (0..count).map(|index| list + index * ENTRY) {
        let (fd, events) = (call.memory.word(address, 0)?, call.memory.word(address, 1)? as u16);
        let happened = match call.os.readiness(fd) {
            _ if (fd as i32) < 0 => 0,
            Err(_) => POLLNVAL,
            Ok(polled) => {
                let wanted = wanted(call, fd, events)?;
                subscriptions.push(Subscription::Descriptor(fd, wanted));
                let met = EVENTS.into_iter().filter(|(_, it)| (polled.readiness & wanted).contains(*it));
                met.map(|(bits, _)| bits & (events | POLLHUP)).sum()
            }
        };
        call.memory.write(address + 6, &happened.to_le_bytes())?;
        ready += u64::from(happened != 0);
    }
    if ready == 0 && timeout != Some(0) {
        // No descriptor is ready, so this blocks unless the time is up.
        subscriptions.extend(timeout.map(Subscription::After));
        call.os.poll(&subscriptions, Sleeper::Thread)?;
    }
    Ok(ready)
}
