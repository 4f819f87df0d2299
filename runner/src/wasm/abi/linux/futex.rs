//! Futexes, and giving way to another thread.

use super::syscall::{Answer, Syscall, lacking};
use super::time::clocks::read_time;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::wait::FutexResult;
use ndwasm_kernel::time::clock::ClockKind;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

const WAIT: u32 = 0;
const WAKE: u32 = 1;
const REQUEUE: u32 = 3;
const CMP_REQUEUE: u32 = 4;
const WAIT_BITSET: u32 = 9;
const WAKE_BITSET: u32 = 10;
/// No memory is shared with another process, so this flag changes nothing.
const PRIVATE: u32 = 128;
const ON_WALL_CLOCK: u32 = 256;
/// `MEMBARRIER_CMD_QUERY`.
const QUERY: u32 = 0;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    Some(match syscall.known()? {
        Sysno::futex => futex(call, syscall.args),
        Sysno::sched_yield => {
            call.os.yield_now();
            Ok(0)
        }
        // Callers ask which barriers there are, and fall back on fences when there are none.
        Sysno::membarrier if syscall.args[0] as u32 == QUERY => Ok(0),
        Sysno::membarrier => Err(Errno::Inval.into()),
        _ => return None,
    })
}

/// A count of threads to wake. Linux wakes one before it looks at that.
fn count(argument: u64) -> u32 {
    (argument as i32).max(1) as u32
}

/// Any waiter may wake for no reason. So where Linux would pick some waiters by a mask, or move them to another futex,
/// this wakes them all, and they wait again by themselves.
fn futex(call: &mut HostCall, [address, operation, value, timeout, _, third]: [u64; 6]) -> Answer {
    let (operation, third) = (operation as u32 & !PRIVATE, third as u32);
    let clock = if operation & ON_WALL_CLOCK == 0 { ClockKind::Monotonic } else { ClockKind::Wall };
    let holds =
        |call: &HostCall, expected: u32| -> Result<bool> { Ok(call.memory.word(address, 0)? == expected) };
    let time = |call: &HostCall| (timeout != 0).then(|| read_time(call, timeout)).transpose();
    if !address.is_multiple_of(4) {
        return Err(Errno::Inval.into());
    }
    let woken = match (operation & !ON_WALL_CLOCK, clock) {
        (WAIT_BITSET | WAKE_BITSET, _) if third == 0 => return Err(Errno::Inval.into()),
        (WAIT, ClockKind::Monotonic) => {
            let (nanos, is_expected) = (time(call)?, holds(call, value as u32)?);
            return waited(call.os.futex_wait(address, is_expected, nanos)?);
        }
        (WAIT_BITSET, _) => {
            let (deadline, is_expected) = (time(call)?, holds(call, value as u32)?);
            return waited(match deadline {
                Some(deadline) => call.os.futex_wait_until(address, is_expected, clock, deadline)?,
                None => call.os.futex_wait(address, is_expected, None)?,
            });
        }
        // Linux itself gives this for the flag on any other operation.
        (_, ClockKind::Wall) => return Err(Errno::Nosys.into()),
        (WAKE_BITSET, _) if third != u32::MAX => call.os.futex_wake(address, u32::MAX).min(count(value)),
        (WAKE | WAKE_BITSET, _) => call.os.futex_wake(address, count(value)),
        (REQUEUE | CMP_REQUEUE, _) => {
            // Here the timeout's place has the number of waiters to move.
            let (Ok(woken), Ok(moved)) = (u32::try_from(value as i32), u32::try_from(timeout as i32)) else {
                return Err(Errno::Inval.into());
            };
            if operation == CMP_REQUEUE && !holds(call, third)? {
                return Err(Errno::Again.into());
            }
            call.os.futex_wake(address, woken + moved)
        }
        _ => return lacking(call, Capability::Feature("an operation of `futex`")),
    };
    Ok(woken.into())
}

fn waited(result: FutexResult) -> Answer {
    match result {
        FutexResult::Woken => Ok(0),
        FutexResult::NotEqual => Err(Errno::Again.into()),
        FutexResult::TimedOut => Err(Errno::Timedout.into()),
    }
}
