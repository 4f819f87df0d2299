//! Sets of signals, and the one that a thread blocks.

use crate::errno::{self, Result, decode};
use libc::{EINVAL, c_int, sigset_t};

/// The size of the kernel's set. It is the first word of C's.
pub const SIZE: usize = size_of::<u64>();

const LAST_SIGNAL: c_int = 64;
/// glibc keeps the two signals before this for its threads.
const FIRST_REAL_TIME: c_int = 34;
const RESERVED: u64 = 0b11 << (FIRST_REAL_TIME - 3);

wrappers! {
    fn sigpending(set: *mut sigset_t) -> c_int = SYS_rt_sigpending(set, SIZE);
    fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int = SYS_rt_sigprocmask(how, new, old, SIZE);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    errno::number(decode(syscall!(libc::SYS_rt_sigprocmask, how, new, old, SIZE)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_current_sigrtmin() -> c_int {
    FIRST_REAL_TIME
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_current_sigrtmax() -> c_int {
    LAST_SIGNAL
}

fn any_bit(signal: c_int) -> Result<u64> {
    if (1..=LAST_SIGNAL).contains(&signal) { Ok(1 << (signal - 1)) } else { Err(EINVAL) }
}

/// The bit of a signal that a program may use.
pub fn bit(signal: c_int) -> Result<u64> {
    any_bit(signal).and_then(|bit| if bit & RESERVED == 0 { Ok(bit) } else { Err(EINVAL) })
}

pub unsafe fn write(set: *mut sigset_t, signals: u64) {
    set.write_bytes(0, 1);
    *set.cast() = signals;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigemptyset(set: *mut sigset_t) -> c_int {
    write(set, 0);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigfillset(set: *mut sigset_t) -> c_int {
    write(set, !RESERVED);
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
    any_bit(signal).map_or_else(errno::fail, |bit| (*set.cast::<u64>() & bit != 0).into())
}
