//! How the program ends, and the functions that it leaves to be run then.

use crate::errno;
use crate::list::List;
use crate::lock::Lock;
use crate::signal::{actions, send, sets};
use crate::thread::destructors;
use libc::{SIG_DFL, SIG_IGN, SIGABRT, c_int, c_void};

#[derive(Clone, Copy)]
enum Handler {
    Plain(unsafe extern "C" fn()),
    WithArgument(unsafe extern "C" fn(*mut c_void), *mut c_void),
}

static HANDLERS: Lock<List<Handler>> = Lock::new(List::new());

#[unsafe(no_mangle)]
unsafe extern "C" fn atexit(handler: unsafe extern "C" fn()) -> c_int {
    errno::status(HANDLERS.with(|handlers| handlers.push(Handler::Plain(handler))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_atexit(
    handler: unsafe extern "C" fn(*mut c_void),
    argument: *mut c_void,
    _library: *mut c_void,
) -> c_int {
    errno::status(HANDLERS.with(|handlers| handlers.push(Handler::WithArgument(handler, argument))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn exit(code: c_int) -> ! {
    run_handlers();
    _exit(code)
}

pub unsafe fn run_handlers() {
    destructors::run();
    while let Some(handler) = HANDLERS.with(List::pop) {
        match handler {
            Handler::Plain(handler) => handler(),
            Handler::WithArgument(handler, argument) => handler(argument),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn _exit(code: c_int) -> ! {
    syscall!(libc::SYS_exit_group, code);
    abort()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _Exit(code: c_int) -> ! {
    _exit(code)
}

/// A handler for `SIGABRT` runs first. Then the host takes the trap for that signal, and reports it with the stack.
#[inline(never)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abort() -> ! {
    if actions::exchange(SIGABRT, None).is_ok_and(|action| !matches!(action.handler, SIG_DFL | SIG_IGN)) {
        let set = sets::bit(SIGABRT).unwrap_or(0);
        syscall!(libc::SYS_rt_sigprocmask, libc::SIG_UNBLOCK, &raw const set, 0, sets::SIZE);
        send::raise(SIGABRT);
    }
    core::arch::wasm64::unreachable()
}
