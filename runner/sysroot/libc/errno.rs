//! Each thread's `errno`, and the ways in which C functions report an error.

use core::cell::Cell;
use core::ptr::null_mut;
use libc::c_int;

/// A value, or an error number.
pub type Result<T> = core::result::Result<T, c_int>;

#[thread_local]
static ERRNO: Cell<c_int> = Cell::new(0);

#[unsafe(no_mangle)]
unsafe extern "C" fn __errno_location() -> *mut c_int {
    ERRNO.as_ptr()
}

pub fn set(error: c_int) {
    ERRNO.set(error);
}

/// Reads the answer of a system call.
pub fn decode(answer: i64) -> Result<usize> {
    if (-4095..0).contains(&answer) { Err(-answer as c_int) } else { Ok(answer as usize) }
}

/// The answer of a system call as C gives it: on an error, -1 with errno set.
pub fn check(answer: i64) -> i64 {
    decode(answer).map_or_else(|error| fail(error).into(), |_| answer)
}

pub fn fail(error: c_int) -> c_int {
    set(error);
    -1
}

/// For a function that gives 0, or -1 with errno set.
pub fn status<T>(result: Result<T>) -> c_int {
    result.map_or_else(fail, |_| 0)
}

/// For a function that gives a pointer, or null with errno set.
pub fn pointer<T>(result: Result<*mut T>) -> *mut T {
    result.inspect_err(|error| set(*error)).unwrap_or(null_mut())
}

/// For a function that gives 0 or the error number, and leaves errno alone.
pub fn number<T>(result: Result<T>) -> c_int {
    result.err().unwrap_or(0)
}
