//! What signals do to every other system call, and the calls with which the libc runs handlers.
//!
//! When a handler is due at the end of a call, its answer is flagged. The libc then asks for the handler, runs it, and
//! says that it has returned.

use super::structures::{INFO_LONGS, info, read_set};
use crate::wasm::abi::linux::protocol::{AGAIN, END_HANDLER, NEXT_SIGNAL, flagged};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, read_longs, write_longs};
use crate::wasm::abi::linux::time::clocks::{SECOND, TIMER_ABSTIME, in_micros};
use crate::wasm::abi::strace::{Text, Try};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::signals::deliver::{CallId, Delivery, HandlerEnd, Interruption};
use ndwasm_kernel::signal::number::SignalSet;
use ndwasm_kernel::signal::pending::Details;
use ndwasm_kernel::trace::event::CallStage;
use ndwasm_kernel::{Errno, Error, Result};
use syscalls::x86_64::Sysno;

/// How many arguments a handler can take.
const ALL_PARAMETERS: usize = 3;

/// Makes one try at a call with `serve`, and blocks the thread if it has to wait. Gives `Restart` if the call is to be made
/// again, and never `Blocked`. The result may be [`AGAIN`].
#[inline]
pub fn interruptibly(
    call: &mut HostCall,
    syscall: Syscall,
    serve: fn(&mut HostCall, Syscall) -> Answer,
) -> Answer {
    let [a, b, c, d, e, f] = syscall.args;
    match syscall.number {
        // A new thread of a stopped process gets this far before it blocks.
        _ if call.os.is_stopped() => return Err(Error::Restart),
        NEXT_SIGNAL => return next_signal(call, a),
        END_HANDLER => {
            call.os.end_handler(HandlerEnd { mask: SignalSet(a), is_for_outer: b != 0 });
            return Ok(0);
        }
        _ => {}
    }
    let id: CallId = [syscall.number as u64, a, b, c, d, e, f];
    call.os.resume_call(id);
    let mask = mask_for_call(call, syscall);
    let has_mask = matches!(mask, Ok(Some(_)));
    let answer = mask.and_then(|mask| {
        mask.into_iter().for_each(|mask| call.os.set_mask_for_call(mask));
        serve(call, syscall)
    });
    call.os.end_interruptible_wait();
    let answer = match answer {
        Err(Error::Restart) => return answer,
        Err(Error::Blocked(wait)) => {
            match call.os.block_interruptibly(wait, id, can_restart(syscall)).map_err(Error::Stop)? {
                None => return Err(Error::Restart),
                Some(Interruption::Restarts) => return Ok(AGAIN as u64),
                Some(Interruption::Moved(count)) => Ok(count),
                Some(Interruption::Fails { left }) => left
                    .map_or(Ok(0), |left| write_time_left(call, syscall, left))
                    .and(Err(Errno::Intr.into())),
            }
        }
        // With no time to wait, these two still look for a signal before they give up.
        Ok(0)
            if has_mask
                && matches!(syscall.known(), Some(Sysno::ppoll | Sysno::pselect6))
                && call.os.is_own_handler_due() =>
        {
            Err(Errno::Intr.into())
        }
        answer => answer,
    };
    call.os.restore_signal_mask(matches!(answer, Err(Error::Errno(Errno::Intr))));
    answer
}

/// Flags the answer of a call if a handler is due.
#[inline]
pub fn flag(call: &mut HostCall, syscall: Syscall, answer: i64) -> i64 {
    if !call.os.is_handler_due() {
        return answer;
    }
    // The libc has yet to take on the outer thread's thread-locals, so no further handler of that may begin here.
    let begins_outer = syscall.number == NEXT_SIGNAL && call.os.is_in_outer_handler();
    flagged(answer).filter(|_| !begins_outer).unwrap_or(answer)
}

/// The mask that a call waits with, if it has one of its own.
#[inline]
fn mask_for_call(call: &HostCall, syscall: Syscall) -> Result<Option<SignalSet>> {
    let [a, b, _, d, e, f] = syscall.args;
    let [address, size] = match syscall.known() {
        Some(Sysno::rt_sigsuspend) => return read_set(call, a, b).map(Some),
        Some(Sysno::ppoll) => [d, e],
        Some(Sysno::epoll_pwait | Sysno::epoll_pwait2) => [e, f],
        Some(Sysno::pselect6) if f != 0 => read_longs(call, f)?,
        _ => return Ok(None),
    };
    (address != 0).then(|| read_set(call, address, size)).transpose()
}

/// signal(7) lists the calls to which `SA_RESTART` never applies. It does not to any that has a timeout either.
fn can_restart(syscall: Syscall) -> bool {
    use Sysno::*;
    let never = [
        poll,
        ppoll,
        select,
        pselect6,
        epoll_wait,
        epoll_pwait,
        epoll_pwait2,
        pause,
        rt_sigsuspend,
        rt_sigtimedwait,
    ];
    syscall.known().is_some_and(|known| !never.contains(&known))
}

fn write_time_left(call: &mut HostCall, syscall: Syscall, left: u64) -> Answer {
    let ([_, b, c, d, e, _], time) = (syscall.args, [left / SECOND, left % SECOND]);
    let (address, time) = match syscall.known() {
        Some(Sysno::nanosleep) => (b, time),
        Some(Sysno::clock_nanosleep) if b & TIMER_ABSTIME == 0 => (d, time),
        Some(Sysno::ppoll) => (c, time),
        Some(Sysno::pselect6) => (e, time),
        Some(Sysno::select) => (e, in_micros(left)),
        _ => (0, time),
    };
    if address == 0 { Ok(0) } else { write_longs(call, address, &time) }
}

/// Writes a `protocol::Delivery`.
fn next_signal(call: &mut HostCall, address: u64) -> Answer {
    read_longs::<{ 4 + INFO_LONGS }>(call, address)?;
    let Some(Delivery { sent, function, after }) = call.os.begin_handler() else { return Ok(0) };
    Try::begin(call).into_iter().for_each(|it| it.emit(call, Text::plain(sent.signal), CallStage::Handler));
    let short = u32::try_from(function).ok().and_then(|slot| call.guest.features.short_handlers.get(&slot));
    let parameters = short.copied().unwrap_or(ALL_PARAMETERS);
    // The sender's id is a choice, which a handler that cannot read it need not make.
    let details =
        if parameters > 1 { sent.cause.details(&mut call.os.kernel.oracle) } else { Details::default() };
    let head = [function, parameters as u64, after.mask.0, after.is_for_outer.into()];
    write_longs(call, address, &[&head[..], &info(sent.signal, details)].concat()).map(|_| 1)
}
