//! The calls of timerfd.

use super::create::close_on_exec_if;
use crate::wasm::abi::linux::files::arguments::{O_CLOEXEC, O_NONBLOCK, flags, status_flags};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::abi::linux::time::clocks::{read_time, write_time};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::Errno;
use ndwasm_kernel::fd::channels::timer::Setting;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::time::clock::ClockKind;
use syscalls::x86_64::Sysno;

/// A `struct itimerspec` has the interval, and at this offset the first expiry.
const FIRST: u64 = 16;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::timerfd_create => create(call, a as i32, b),
        Sysno::timerfd_settime => set(call, a as Fd, b, c, d),
        Sysno::timerfd_gettime => {
            call.os.timer_setting(a as Fd).and_then(|setting| write_setting(call, b, setting))
        }
        _ => return None,
    })
}

fn create(call: &mut HostCall, clock: i32, bits: u64) -> Answer {
    let bits = flags(bits, O_CLOEXEC | O_NONBLOCK)?;
    let clock = match clock {
        0 => ClockKind::Wall,
        // MONOTONIC and BOOTTIME.
        1 | 7 => ClockKind::Monotonic,
        // Only root may set an alarm that wakes the machine.
        8 | 9 => return Err(Errno::Perm.into()),
        _ => return Err(Errno::Inval.into()),
    };
    let fd = call.os.create_timer(clock, status_flags(bits))?;
    close_on_exec_if(call, fd, bits)
}

fn write_setting(call: &mut HostCall, address: u64, Setting { first, interval }: Setting) -> Answer {
    write_time(call, address, interval)?;
    write_time(call, address + FIRST, first)
}

fn set(call: &mut HostCall, fd: Fd, bits: u64, new: u64, old: u64) -> Answer {
    const TFD_TIMER_ABSTIME: u64 = 1;
    /// It is accepted, and never comes into play, since nobody may set the clock.
    const TFD_TIMER_CANCEL_ON_SET: u64 = 2;
    let setting = Setting { interval: read_time(call, new)?, first: read_time(call, new + FIRST)? };
    let bits = flags(bits, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)?;
    let before = (old != 0).then(|| call.os.timer_setting(fd)).transpose()?;
    call.os.set_timer(fd, setting, bits & TFD_TIMER_ABSTIME != 0)?;
    before.map_or(Ok(0), |before| write_setting(call, old, before))
}
