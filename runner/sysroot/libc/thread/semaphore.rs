//! Semaphores without a name. A `sem_t` holds only its count.

use super::futex::{self, Deadline};
use crate::errno::{self, Result};
use core::ptr::null;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use libc::{EAGAIN, EINVAL, EOVERFLOW, c_int, c_uint, clockid_t, timespec};

const LARGEST: u32 = c_int::MAX as u32;

fn try_take(count: &AtomicU32) -> Result<u32> {
    count.try_update(Acquire, Relaxed, |count| count.checked_sub(1)).map_err(|_| EAGAIN)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_init(count: *mut AtomicU32, _is_shared: c_int, value: c_uint) -> c_int {
    errno::status((value <= LARGEST).then(|| count.write(AtomicU32::new(value))).ok_or(EINVAL))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_destroy(_count: *mut AtomicU32) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_post(count: *mut AtomicU32) -> c_int {
    let raised = (*count).try_update(Release, Relaxed, |count| (count < LARGEST).then(|| count + 1));
    errno::status(raised.map(|_| futex::wake(count, 1)).map_err(|_| EOVERFLOW))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_wait(count: *mut AtomicU32) -> c_int {
    sem_timedwait(count, null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_trywait(count: *mut AtomicU32) -> c_int {
    errno::status(try_take(&*count))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_timedwait(count: *mut AtomicU32, time: *const timespec) -> c_int {
    sem_clockwait(count, libc::CLOCK_REALTIME, time)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_clockwait(count: *mut AtomicU32, clock: clockid_t, time: *const timespec) -> c_int {
    while try_take(&*count).is_err() {
        if let Err(error) = futex::wait_or_interrupt(&*count, 0, Deadline::on(clock, time)) {
            return errno::fail(error);
        }
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_getvalue(count: *mut AtomicU32, value: *mut c_int) -> c_int {
    *value = (*count).load(Relaxed) as c_int;
    0
}
