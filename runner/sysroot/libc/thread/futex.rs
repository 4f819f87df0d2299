//! Waits for a word to change, and wakes those who do.

use crate::errno::{Result, decode};
use core::ptr::null;
use core::sync::atomic::AtomicU32;
use libc::{CLOCK_MONOTONIC, CLOCK_REALTIME, EAGAIN, EINTR, EINVAL, ETIMEDOUT, c_int, clockid_t, timespec};

pub const ALL: c_int = c_int::MAX;

#[derive(Clone, Copy)]
pub struct Deadline {
    clock: clockid_t,
    time: timespec,
}

impl Deadline {
    /// `None` if `time` is null.
    pub unsafe fn on(clock: clockid_t, time: *const timespec) -> Option<Deadline> {
        time.as_ref().map(|time| Deadline { clock, time: *time })
    }

    pub unsafe fn wall(time: *const timespec) -> Option<Deadline> {
        Deadline::on(CLOCK_REALTIME, time)
    }
}

/// Sleeps if `word` has the value `expected`. It may return for no reason, so the caller has to look again.
pub fn wait(word: &AtomicU32, expected: u32, deadline: Option<Deadline>) -> Result<()> {
    wait_or_interrupt(word, expected, deadline)
        .or_else(|error| if error == EINTR { Ok(()) } else { Err(error) })
}

/// The same, but a signal's handler can end it with `EINTR`.
pub fn wait_or_interrupt(word: &AtomicU32, expected: u32, deadline: Option<Deadline>) -> Result<()> {
    let (flag, time) = match &deadline {
        None => (0, null()),
        // The system call takes a time before 1970 for a mistake.
        Some(Deadline { time, .. }) if time.tv_sec < 0 => return Err(ETIMEDOUT),
        Some(Deadline { clock: CLOCK_MONOTONIC, time }) => (0, &raw const *time),
        Some(Deadline { clock: CLOCK_REALTIME, time }) => (libc::FUTEX_CLOCK_REALTIME, &raw const *time),
        Some(_) => return Err(EINVAL),
    };
    let operation = libc::FUTEX_WAIT_BITSET | flag;
    match decode(unsafe { syscall!(libc::SYS_futex, word.as_ptr(), operation, expected, time, 0, u32::MAX) })
    {
        Ok(_) | Err(EAGAIN) => Ok(()),
        Err(error) => Err(error),
    }
}

/// It takes an address, since a thread that has just been let go may have freed the word.
pub fn wake(word: *const AtomicU32, most: c_int) {
    unsafe { syscall!(libc::SYS_futex, word, libc::FUTEX_WAKE, most) };
}
