//! Reading clocks, and sleeping.

use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking, read_longs, write_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::poll::{Sleeper, Subscription};
use ndwasm_kernel::time::clock::ClockKind;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

/// In nanoseconds.
pub const SECOND: u64 = 1_000_000_000;
pub const TIMER_ABSTIME: u64 = 1;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, ..] = syscall.args;
    Some(match syscall.known()? {
        Sysno::clock_gettime => clock(a).and_then(|clock| {
            let now = call.os.read_clock(clock);
            write_time(call, b, now)
        }),
        Sysno::clock_getres => clock(a).and_then(|clock| {
            let resolution = call.os.clock_resolution(clock);
            if b == 0 { Ok(0) } else { write_time(call, b, resolution) }
        }),
        Sysno::gettimeofday => time_of_day(call, a, b),
        Sysno::time => {
            let seconds = call.os.read_clock(ClockKind::Wall) / SECOND;
            if a == 0 { Ok(seconds) } else { write_longs(call, a, &[seconds]).map(|_| seconds) }
        }
        Sysno::clock_settime | Sysno::settimeofday => Err(Errno::Perm.into()),
        Sysno::nanosleep => sleep(call, ClockKind::Monotonic, 0, a),
        Sysno::clock_nanosleep => clock(a).and_then(|clock| sleep(call, clock, b, c)),
        _ => return None,
    })
}

/// The machine never suspends, and its clock is never slewed. Threads share one clock for processor time.
fn clock(id: u64) -> Result<ClockKind> {
    match id as i32 {
        // REALTIME, its COARSE and ALARM forms, and TAI, which is the same until someone sets the difference.
        0 | 5 | 8 | 11 => Ok(ClockKind::Wall),
        // MONOTONIC, its RAW and COARSE forms, BOOTTIME and its ALARM form.
        1 | 4 | 6 | 7 | 9 => Ok(ClockKind::Monotonic),
        // PROCESS_CPUTIME_ID and THREAD_CPUTIME_ID.
        2 | 3 => Ok(ClockKind::Cpu),
        _ => Err(Errno::Inval.into()),
    }
}

/// Reads a `timespec` as nanoseconds. Anything past 584 years is as good as never.
pub fn read_time(call: &HostCall, address: u64) -> Result<u64> {
    let [seconds, nanos] = read_longs(call, address)?;
    if (seconds as i64) < 0 || nanos >= SECOND {
        return Err(Errno::Inval.into());
    }
    Ok(seconds.saturating_mul(SECOND).saturating_add(nanos))
}

/// The same for a timeout, which is endless if `address` is null.
pub fn read_timeout(call: &HostCall, address: u64) -> Result<Option<u64>> {
    (address != 0).then(|| read_time(call, address)).transpose()
}

/// A timeout that is an `int` of milliseconds, and endless if that is negative.
pub fn from_millis(argument: u64) -> Option<u64> {
    u64::try_from(argument as i32).ok().map(|millis| millis * 1_000_000)
}

pub fn write_time(call: &mut HostCall, address: u64, nanos: u64) -> Answer {
    write_longs(call, address, &[nanos / SECOND, nanos % SECOND])
}

/// The fields of a `timeval`.
pub fn in_micros(nanos: u64) -> [u64; 2] {
    [nanos / SECOND, nanos % SECOND / 1_000]
}

fn time_of_day(call: &mut HostCall, time: u64, zone: u64) -> Answer {
    if time != 0 {
        let now = call.os.read_clock(ClockKind::Wall);
        write_longs(call, time, &in_micros(now))?;
    }
    // The kernel's own zone is UTC, whatever `TZ` says.
    if zone == 0 { Ok(0) } else { write_longs(call, zone, &[0]) }
}

fn sleep(call: &mut HostCall, clock: ClockKind, flags: u64, time: u64) -> Answer {
    let nanos = read_time(call, time)?;
    let timer = match clock {
        ClockKind::Cpu => return lacking(call, Capability::Feature("a sleep on processor time")),
        _ if flags & TIMER_ABSTIME == 0 => Subscription::After(nanos),
        _ => Subscription::At(clock, nanos),
    };
    call.os.poll(&[timer], Sleeper::Thread).map(|_| 0)
}
