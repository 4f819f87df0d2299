//! Says what a signal is to do.

use super::{handlers, sets};
use crate::errno::{self, Result, decode};
use core::cell::Cell;
use core::mem::zeroed;
use core::ptr::null;
use libc::{SIG_DFL, SIG_IGN, SIGBUS, SIGSEGV, c_int, c_void, sighandler_t, siginfo_t, stack_t};

/// An action as the system call takes it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Action {
    pub handler: sighandler_t,
    flags: u64,
    restorer: usize,
    mask: u64,
}

/// The bits of the signals for faults whose action the program has set.
static mut OWN_FAULT_ACTIONS: u64 = 0;

#[thread_local]
static ALTERNATE_STACK: Cell<Option<stack_t>> = Cell::new(None);

/// The host catches each fault and stack overflow itself. So their signals are said to have this handler from the start,
/// and std, which sees that, sets up no handler of its own and no alternate stack for each thread. A program that saves it
/// and calls it gets what std's does when no stack has overflowed.
unsafe extern "C" fn on_fault(signal: c_int, _info: *mut siginfo_t, _context: *mut c_void) {
    _ = exchange(signal, Some(Action::default()));
}

/// Gives the action so far.
pub unsafe fn exchange(signal: c_int, new: Option<Action>) -> Result<Action> {
    let (bit, mut old) = (sets::bit(signal)?, Action::default());
    let is_first_fault_action = matches!(signal, SIGSEGV | SIGBUS) && OWN_FAULT_ACTIONS & bit == 0;
    if new.is_some_and(|new| !matches!(new.handler, SIG_DFL | SIG_IGN)) {
        handlers::expect_some();
    }
    if new.is_some() || !is_first_fault_action {
        let new = new.as_ref().map_or(null(), |new| &raw const *new);
        decode(syscall!(libc::SYS_rt_sigaction, signal, new, &raw mut old, sets::SIZE))?;
    }
    if is_first_fault_action {
        OWN_FAULT_ACTIONS |= if new.is_some() { bit } else { 0 };
        old.handler = on_fault as *const () as sighandler_t;
        old.flags = (libc::SA_SIGINFO | libc::SA_ONSTACK) as u64;
    }
    Ok(old)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    let new = new.as_ref().map(|new| Action {
        handler: new.sa_sigaction,
        flags: (new.sa_flags as u32).into(),
        restorer: 0,
        mask: *(&raw const new.sa_mask).cast(),
    });
    errno::status(exchange(signal, new).map(|action| {
        if let Some(old) = old.as_mut() {
            *old = zeroed();
            (old.sa_sigaction, old.sa_flags) = (action.handler, action.flags as c_int);
            sets::write(&mut old.sa_mask, action.mask);
        }
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn signal(signal: c_int, handler: sighandler_t) -> sighandler_t {
    let action = |mask| Action { handler, flags: libc::SA_RESTART as u64, restorer: 0, mask };
    let bit = if handler == libc::SIG_ERR { Err(libc::EINVAL) } else { sets::bit(signal) };
    bit.and_then(|bit| exchange(signal, Some(action(bit))))
        .inspect_err(|error| errno::set(*error))
        .map_or(libc::SIG_ERR, |old| old.handler)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn siginterrupt(signal: c_int, interrupts: c_int) -> c_int {
    errno::status(exchange(signal, None).and_then(|mut action| {
        let restart = libc::SA_RESTART as u64;
        action.flags = if interrupts == 0 { action.flags | restart } else { action.flags & !restart };
        exchange(signal, Some(action))
    }))
}

/// The stack is only kept. A handler runs on its thread's own, since no overflow of that ever reaches one.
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
