//! The destructors of thread-local variables, which Rust and C++ register at a variable's first use.

use crate::errno;
use crate::list::List;
use core::cell::RefCell;
use libc::{c_int, c_void};

pub type Destructor = unsafe extern "C" fn(*mut c_void);

#[thread_local]
static PENDING: RefCell<List<(Destructor, *mut c_void)>> = RefCell::new(List::new());

#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_thread_atexit_impl(
    destructor: Destructor,
    variable: *mut c_void,
    _library: *mut c_void,
) -> c_int {
    errno::status(PENDING.borrow_mut().push((destructor, variable)))
}

/// Runs the calling thread's, the newest first. Each may register more.
pub unsafe fn run() {
    let next = || PENDING.borrow_mut().pop();
    while let Some((destructor, variable)) = next() {
        destructor(variable);
    }
}

/// Frees the list of a thread that ends. As with glibc, what a key's destructor has registered is never run.
pub fn finish() {
    PENDING.replace(List::new());
}
