//! The calls that set actions and masks, send signals and wait for them.

use super::structures::{
    check_set_size, info, read_action, read_details, read_set, signal_or_none, write_action,
};
use crate::wasm::abi::linux::protocol::{INLINE_THREAD, SIGNAL_THREAD};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking, read_longs, write_longs};
use crate::wasm::abi::linux::time::clocks::{SECOND, in_micros, read_time};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::signals::masks::MaskChange;
use ndwasm_kernel::fd::description::StatusFlags;
use ndwasm_kernel::signal::pending::Sent;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

const SIG_BLOCK: u32 = 0;
const SIG_UNBLOCK: u32 = 1;
const SIG_SETMASK: u32 = 2;

const SFD_NONBLOCK: u32 = 0o4_000;
const SFD_CLOEXEC: u32 = 0o2_000_000;

const ITIMER_REAL: u32 = 0;
const ITIMER_VIRTUAL: u32 = 1;
const ITIMER_PROF: u32 = 2;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    match syscall.number {
        INLINE_THREAD if a != 0 => return Some(call.os.begin_inline_thread().map(|()| 0)),
        INLINE_THREAD => {
            call.os.end_inline_thread();
            return Some(Ok(0));
        }
        SIGNAL_THREAD => return Some(signal_own_thread(call, a, b != 0, c)),
        _ => {}
    }
    Some(match syscall.known()? {
        Sysno::rt_sigaction => action(call, a, b, c, d),
        Sysno::rt_sigprocmask => mask(call, a as u32, b, c, d),
        Sysno::rt_sigpending => check_set_size(b)
            .and_then(|()| call.os.blocked_pending_signals())
            .and_then(|set| write_longs(call, a, &[set.0])),
        Sysno::kill => signal_or_none(b).and_then(|signal| call.os.kill(a as i32, signal)).map(|()| 0),
        Sysno::tkill => signal_thread(call, None, a, b, None),
        Sysno::tgkill => signal_thread(call, Some(a), b, c, None),
        Sysno::rt_tgsigqueueinfo => signal_thread(call, Some(a), b, c, Some(d)),
        Sysno::rt_sigqueueinfo => queue(call, a, b, c),
        // `delivery.rs` has set the mask of `sigsuspend`.
        Sysno::pause | Sysno::rt_sigsuspend => call.os.wait_for_handler().map(|never| match never {}),
        Sysno::rt_sigtimedwait => take(call, a, b, c, d),
        Sysno::signalfd => descriptor(call, a as i32, b, c, 0),
        Sysno::signalfd4 => descriptor(call, a as i32, b, c, d as u32),
        Sysno::alarm => Ok(alarm(call, a as u32)),
        Sysno::getitimer => timer(call, a as u32, None, b),
        Sysno::setitimer => read_timer(call, b).and_then(|new| timer(call, a as u32, Some(new), c)),
        _ => return None,
    })
}

fn action(call: &mut HostCall, signal: u64, new: u64, old: u64, size: u64) -> Answer {
    check_set_size(size)?;
    let new = (new != 0).then(|| read_action(call, new)).transpose()?;
    let signal = signal_or_none(signal)?.ok_or(Errno::Inval)?;
    let before = match new {
        Some(new) => call.os.set_signal_action(signal, new)?,
        None => call.os.signal_action(signal),
    };
    if old == 0 { Ok(0) } else { write_action(call, old, before) }
}

fn mask(call: &mut HostCall, how: u32, new: u64, old: u64, size: u64) -> Answer {
    check_set_size(size)?;
    let before = match (how, (new != 0).then(|| read_set(call, new, size)).transpose()?) {
        (_, None) => call.os.signal_mask(),
        (SIG_BLOCK, Some(set)) => call.os.change_signal_mask(MaskChange::Block(set))?,
        (SIG_UNBLOCK, Some(set)) => call.os.change_signal_mask(MaskChange::Unblock(set))?,
        (SIG_SETMASK, Some(set)) => call.os.change_signal_mask(MaskChange::Set(set))?,
        _ => return Err(Errno::Inval.into()),
    };
    if old == 0 { Ok(0) } else { write_longs(call, old, &[before.0]) }
}

/// As with glibc, it is no error if the thread has ended.
fn signal_own_thread(call: &mut HostCall, thread: u64, is_inline: bool, signal: u64) -> Answer {
    let signal = signal_or_none(signal)?;
    match call.os.own_thread((thread != 0).then_some(thread as usize), is_inline) {
        Some(receiver) => call.os.kill_thread(receiver, signal, None).map(|()| 0),
        None => Ok(0),
    }
}

fn signal_thread(
    call: &mut HostCall,
    process: Option<u64>,
    id: u64,
    signal: u64,
    info: Option<u64>,
) -> Answer {
    let details = info.map(|address| read_details(call, address)).transpose()?;
    let receiver = call.os.receiver_with_id(process.map(|id| id as i32), id as i32)?;
    call.os.kill_thread(receiver, signal_or_none(signal)?, details).map(|()| 0)
}

fn queue(call: &mut HostCall, id: u64, signal: u64, info: u64) -> Answer {
    let details = read_details(call, info)?;
    call.os.queue_signal(id as i32, signal_or_none(signal)?, details).map(|()| 0)
}

fn take(call: &mut HostCall, set: u64, address: u64, timeout: u64, size: u64) -> Answer {
    let wanted = read_set(call, set, size)?;
    let nanos = (timeout != 0).then(|| read_time(call, timeout)).transpose()?;
    let Sent { signal, cause } = call.os.take_signal(wanted, nanos)?;
    if address != 0 {
        let details = cause.details(&mut call.os.kernel.oracle);
        write_longs(call, address, &info(signal, details))?;
    }
    Ok(signal.number().into())
}

fn descriptor(call: &mut HostCall, fd: i32, set: u64, size: u64, flags: u32) -> Answer {
    let wanted = read_set(call, set, size)?;
    if flags & !(SFD_NONBLOCK | SFD_CLOEXEC) != 0 {
        return Err(Errno::Inval.into());
    }
    if fd != -1 {
        return call.os.set_descriptor_signals(fd as u32, wanted).map(|()| fd as u64);
    }
    let status = if flags & SFD_NONBLOCK == 0 { StatusFlags::empty() } else { StatusFlags::NONBLOCK };
    let fd = call.os.open_signal_descriptor(wanted, status)?;
    *call.os.closes_on_exec(fd)? = flags & SFD_CLOEXEC != 0;
    Ok(fd.into())
}

/// Gives the seconds that were left, to the nearest, but never zero for an alarm that was set.
fn alarm(call: &mut HostCall, seconds: u32) -> u64 {
    let (left, _) = call.os.alarm();
    call.os.set_alarm(u64::from(seconds) * SECOND, 0);
    (left.saturating_add(SECOND / 2) / SECOND).max(left.min(1))
}

/// Reads an `itimerval` as its value and its interval, in nanoseconds. A null one stops the timer.
fn read_timer(call: &HostCall, address: u64) -> Result<(u64, u64)> {
    let fields = if address == 0 { [0; 4] } else { read_longs(call, address)? };
    let nanos = |seconds: u64, micros: u64| match (seconds as i64, micros) {
        (0.., ..1_000_000) => Ok(seconds.saturating_mul(SECOND).saturating_add(micros * 1_000)),
        _ => Err(Errno::Inval),
    };
    Ok((nanos(fields[2], fields[3])?, nanos(fields[0], fields[1])?))
}

fn timer(call: &mut HostCall, which: u32, new: Option<(u64, u64)>, old: u64) -> Answer {
    match which {
        ITIMER_REAL => {}
        ITIMER_VIRTUAL | ITIMER_PROF => {
            return lacking(call, Capability::Feature("a timer on processor time"));
        }
        _ => return Err(Errno::Inval.into()),
    }
    let (left, interval) = call.os.alarm();
    new.into_iter().for_each(|(nanos, interval)| call.os.set_alarm(nanos, interval));
    if old == 0 && new.is_some() {
        return Ok(0);
    }
    write_longs(call, old, &[in_micros(interval), in_micros(left)].concat())
}
