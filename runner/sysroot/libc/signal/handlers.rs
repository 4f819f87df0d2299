//! Runs the handlers that the host says are due: after a system call, and wherever a running thread looks for them.

use crate::protocol::{AGAIN, Delivery, END_HANDLER, NEXT_SIGNAL, unflagged};
use crate::syscall::host;
use crate::thread::state::as_outer;
use core::mem::{transmute, zeroed};
use libc::c_int;

/// The size of x86-64's `ucontext_t`, in words. There are no registers to put into one, so a handler gets zeros.
const CONTEXT_WORDS: usize = 117;

/// Whether the program has ever set a handler. Most never do, and so never ask the host for one that is due.
static mut HAS_HANDLERS: bool = false;

pub unsafe fn expect_some() {
    HAS_HANDLERS = true;
}

/// The host has a thread call this in its long loops, and when it gets the processor back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ndwasm_handle_signals() {
    if HAS_HANDLERS {
        run_due();
    }
}

/// Finishes a system call whose answer is flagged: runs the handlers, and makes the call again if the host says so.
#[cold]
#[inline(never)]
pub unsafe fn finish_call(mut answer: i64, number: i64, [a, b, c, d, e, f]: [i64; 6]) -> i64 {
    while let Some(plain) = unflagged(answer) {
        run_due();
        answer = if plain == AGAIN { host(number, a, b, c, d, e, f) } else { plain };
    }
    answer
}

/// As on Linux, a second signal that is due interrupts the first one's handler before that has begun. Here it does so
/// through the answer to `NEXT_SIGNAL`.
#[inline(never)]
unsafe fn run_due() {
    let mut delivery: Delivery = zeroed();
    while syscall!(NEXT_SIGNAL, &raw mut delivery) == 1 {
        if delivery.is_for_outer == 0 {
            run(&mut delivery);
        } else {
            as_outer(run, &mut delivery);
        }
        if unflagged(host(END_HANDLER, delivery.mask as i64, delivery.is_for_outer as i64, 0, 0, 0, 0))
            .is_none()
        {
            break;
        }
    }
}

/// WebAssembly checks the type of a function that is called through a pointer, which no processor does. So a handler gets
/// as many arguments as it takes, whatever `SA_SIGINFO` says.
#[inline(never)]
unsafe fn run(delivery: &mut Delivery) {
    let (handler, info) = (delivery.handler as usize, delivery.info.as_mut_ptr());
    let (signal, mut context) = (*info.cast::<c_int>(), [0_u64; CONTEXT_WORDS]);
    match delivery.parameters {
        0 => transmute::<usize, unsafe extern "C" fn()>(handler)(),
        1 => transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
        2 => transmute::<usize, unsafe extern "C" fn(c_int, *mut u8)>(handler)(signal, info),
        _ => transmute::<usize, unsafe extern "C" fn(c_int, *mut u8, *mut u64)>(handler)(
            signal,
            info,
            context.as_mut_ptr(),
        ),
    }
}
