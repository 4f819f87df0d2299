//! Condition variables.

use super::futex::{self, Deadline};
use super::mutex::{Mutex, pthread_mutex_lock, pthread_mutex_unlock};
use crate::errno;
use core::ptr::null;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use libc::{CLOCK_MONOTONIC, CLOCK_REALTIME, EINVAL, c_int, clockid_t, timespec};

/// What a `pthread_cond_t` holds. All zeros is one on the wall clock.
#[repr(C)]
struct Condition {
    /// Counts the notifications, so that one between a waiter's unlock and its sleep is not lost.
    sequence: AtomicU32,
    clock: clockid_t,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_init(condition: *mut Condition, clock: *const clockid_t) -> c_int {
    condition.write(Condition {
        sequence: AtomicU32::new(0),
        clock: clock.as_ref().copied().unwrap_or(CLOCK_REALTIME),
    });
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_destroy(_condition: *mut Condition) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_wait(condition: *mut Condition, mutex: *mut Mutex) -> c_int {
    pthread_cond_timedwait(condition, mutex, null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_timedwait(
    condition: *mut Condition,
    mutex: *mut Mutex,
    time: *const timespec,
) -> c_int {
    pthread_cond_clockwait(condition, mutex, (*condition).clock, time)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_clockwait(
    condition: *mut Condition,
    mutex: *mut Mutex,
    clock: clockid_t,
    time: *const timespec,
) -> c_int {
    let seen = (*condition).sequence.load(Relaxed);
    if let error @ 1.. = pthread_mutex_unlock(mutex) {
        return error;
    }
    let waited = futex::wait(&(*condition).sequence, seen, Deadline::on(clock, time));
    pthread_mutex_lock(mutex);
    errno::number(waited)
}

unsafe fn notify(condition: *mut Condition, most: c_int) -> c_int {
    (*condition).sequence.fetch_add(1, Relaxed);
    futex::wake(&raw const (*condition).sequence, most);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_signal(condition: *mut Condition) -> c_int {
    notify(condition, 1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_broadcast(condition: *mut Condition) -> c_int {
    notify(condition, futex::ALL)
}

/// A `pthread_condattr_t` holds only the clock.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_condattr_init(clock: *mut clockid_t) -> c_int {
    pthread_condattr_setclock(clock, CLOCK_REALTIME)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_condattr_destroy(_clock: *mut clockid_t) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_condattr_setclock(clock: *mut clockid_t, new: clockid_t) -> c_int {
    if !matches!(new, CLOCK_REALTIME | CLOCK_MONOTONIC) {
        return EINVAL;
    }
    *clock = new;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_condattr_getclock(clock: *const clockid_t, copy: *mut clockid_t) -> c_int {
    *copy = *clock;
    0
}
