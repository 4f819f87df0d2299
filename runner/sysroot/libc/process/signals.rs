//! Signals. Actions and masks are kept, but nothing is delivered, and the host refuses to send one.

use super::exit::abort;
use crate::errno::{self, Result, decode};
use crate::list::List;
use crate::lock::Lock;
use crate::thread::state::current;
use core::cell::Cell;
use core::mem::zeroed;
use libc::{
    EINVAL, SIGKILL, SIGSTOP, c_int, c_uint, c_void, pid_t, pthread_t, sighandler_t, siginfo_t, sigset_t,
    stack_t,
};

const LAST_SIGNAL: c_int = 64;
const UNBLOCKABLE: u64 = 1 << (SIGKILL - 1) | 1 << (SIGSTOP - 1);

/// The actions that the program has set, by signal.
static ACTIONS: Lock<List<(c_int, libc::sigaction)>> = Lock::new(List::new());

#[thread_local]
static ALTERNATE_STACK: Cell<Option<stack_t>> = Cell::new(None);

wrappers! {
    fn kill(id: pid_t, signal: c_int) -> c_int = SYS_kill(id, signal);
    fn killpg(group: pid_t, signal: c_int) -> c_int = SYS_kill(group.wrapping_neg(), signal);
    fn raise(signal: c_int) -> c_int = SYS_kill(0, signal);
    fn pause() -> c_int = SYS_pause();
    fn alarm(seconds: c_uint) -> c_uint = SYS_alarm(seconds);
    fn sigsuspend(mask: *const sigset_t) -> c_int = SYS_rt_sigsuspend(mask, size_of::<u64>());
    fn signalfd(fd: c_int, mask: *const sigset_t, flags: c_int) -> c_int = SYS_signalfd4(fd, mask, size_of::<u64>(), flags);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_kill(_thread: pthread_t, signal: c_int) -> c_int {
    errno::number(decode(syscall!(libc::SYS_kill, 0, signal)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigwait(set: *const sigset_t, signal: *mut c_int) -> c_int {
    errno::number(
        decode(syscall!(libc::SYS_rt_sigtimedwait, set, 0, 0, size_of::<u64>()))
            .map(|got| *signal = got as c_int),
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_current_sigrtmin() -> c_int {
    34
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_current_sigrtmax() -> c_int {
    LAST_SIGNAL
}

fn bit(signal: c_int) -> Result<u64> {
    if (1..=LAST_SIGNAL).contains(&signal) { Ok(1 << (signal - 1)) } else { Err(EINVAL) }
}

/// The host catches each fault and stack overflow, and ends the run. So their signals have a handler from the start, and
/// std, which sees that, sets up no handler of its own and no alternate stack for each thread.
unsafe extern "C" fn on_fault(_signal: c_int, _info: *mut siginfo_t, _context: *mut c_void) {
    abort()
}

unsafe fn first_action(signal: c_int) -> libc::sigaction {
    let mut action: libc::sigaction = zeroed();
    if matches!(signal, libc::SIGSEGV | libc::SIGBUS) {
        (action.sa_sigaction, action.sa_flags) =
            (on_fault as *const () as sighandler_t, libc::SA_SIGINFO | libc::SA_ONSTACK);
    }
    action
}

/// Gives the action so far.
unsafe fn exchange(signal: c_int, new: Option<libc::sigaction>) -> Result<libc::sigaction> {
    if bit(signal)? & UNBLOCKABLE != 0 && new.is_some() {
        return Err(EINVAL);
    }
    ACTIONS.with(|actions| {
        let old = actions
            .iter()
            .find(|(of, _)| *of == signal)
            .map_or_else(|| first_action(signal), |(_, action)| *action);
        if let Some(new) = new {
            actions.retain(|(of, _)| of != signal);
            actions.push((signal, new))?;
        }
        Ok(old)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    errno::status(exchange(signal, new.as_ref().copied()).map(|action| old.as_mut().map(|old| *old = action)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn signal(signal: c_int, handler: sighandler_t) -> sighandler_t {
    let mut action: libc::sigaction = zeroed();
    (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESTART);
    exchange(signal, Some(action))
        .inspect_err(|error| errno::set(*error))
        .map_or(libc::SIG_ERR, |old| old.sa_sigaction)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaltstack(new: *const stack_t, old: *mut stack_t) -> c_int {
    let before = ALTERNATE_STACK.get().unwrap_or(stack_t { ss_flags: libc::SS_DISABLE, ..zeroed() });
    match new.as_ref() {
        Some(new) if new.ss_flags & libc::SS_DISABLE != 0 => ALTERNATE_STACK.set(None),
        Some(new) if new.ss_size < libc::MINSIGSTKSZ => return errno::fail(libc::ENOMEM),
        Some(new) => ALTERNATE_STACK.set(Some(*new)),
        None => {}
    }
    if let Some(old) = old.as_mut() {
        *old = before;
    }
    0
}

/// Only the first word of a set is in use.
unsafe fn write_set(set: *mut sigset_t, signals: u64) {
    set.write_bytes(0, 1);
    *set.cast() = signals;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigemptyset(set: *mut sigset_t) -> c_int {
    write_set(set, 0);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigfillset(set: *mut sigset_t) -> c_int {
    write_set(set, u64::MAX);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaddset(set: *mut sigset_t, signal: c_int) -> c_int {
    errno::status(bit(signal).map(|bit| *set.cast::<u64>() |= bit))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigdelset(set: *mut sigset_t, signal: c_int) -> c_int {
    errno::status(bit(signal).map(|bit| *set.cast::<u64>() &= !bit))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigismember(set: *const sigset_t, signal: c_int) -> c_int {
    bit(signal).map_or_else(errno::fail, |bit| (*set.cast::<u64>() & bit != 0).into())
}

/// None can be sent, so none is pending.
#[unsafe(no_mangle)]
unsafe extern "C" fn sigpending(set: *mut sigset_t) -> c_int {
    sigemptyset(set)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    let before = (*current()).blocked_signals;
    let after = match (how, new.cast::<u64>().as_ref()) {
        (_, None) => before,
        (libc::SIG_BLOCK, Some(new)) => before | new,
        (libc::SIG_UNBLOCK, Some(new)) => before & !new,
        (libc::SIG_SETMASK, Some(new)) => *new,
        _ => return EINVAL,
    };
    (*current()).blocked_signals = after & !UNBLOCKABLE;
    if !old.is_null() {
        write_set(old, before);
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    match pthread_sigmask(how, new, old) {
        0 => 0,
        error => errno::fail(error),
    }
}
