//! Reads clocks, and sleeps.

use crate::errno::{self, decode};
use core::mem::zeroed;
use core::ptr::null_mut;
use libc::{CLOCK_REALTIME, c_int, c_uint, c_void, clock_t, clockid_t, itimerspec, timespec, timeval};

wrappers! {
    fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int = SYS_clock_gettime(clock, time);
    fn clock_settime(clock: clockid_t, time: *const timespec) -> c_int = SYS_clock_settime(clock, time);
    fn clock_getres(clock: clockid_t, resolution: *mut timespec) -> c_int = SYS_clock_getres(clock, resolution);
    fn gettimeofday(time: *mut timeval, zone: *mut c_void) -> c_int = SYS_gettimeofday(time, zone);
    fn time(copy: *mut i64) -> i64 = SYS_time(copy);
    fn times(times: *mut libc::tms) -> clock_t = SYS_times(times);
    fn nanosleep(length: *const timespec, left: *mut timespec) -> c_int = SYS_nanosleep(length, left);
    fn timerfd_create(clock: clockid_t, flags: c_int) -> c_int = SYS_timerfd_create(clock, flags);
    fn timerfd_gettime(fd: c_int, current: *mut itimerspec) -> c_int = SYS_timerfd_gettime(fd, current);
    fn timerfd_settime(fd: c_int, flags: c_int, new: *const itimerspec, old: *mut itimerspec) -> c_int =
        SYS_timerfd_settime(fd, flags, new, old);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_nanosleep(
    clock: clockid_t,
    flags: c_int,
    time: *const timespec,
    left: *mut timespec,
) -> c_int {
    if clock == libc::CLOCK_THREAD_CPUTIME_ID {
        return libc::EINVAL;
    }
    errno::number(decode(syscall!(libc::SYS_clock_nanosleep, clock, flags, time, left)))
}

/// In microseconds.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock() -> clock_t {
    let mut time: timespec = zeroed();
    clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time);
    time.tv_sec * 1_000_000 + time.tv_nsec / 1_000
}

unsafe fn sleep_for(micros: i64) -> c_int {
    let mut length: timespec = zeroed();
    (length.tv_sec, length.tv_nsec) = (micros / 1_000_000, micros % 1_000_000 * 1_000);
    clock_nanosleep(CLOCK_REALTIME, 0, &length, null_mut())
}

/// No signal cuts a sleep short, so no time is ever left.
#[unsafe(no_mangle)]
unsafe extern "C" fn sleep(seconds: c_uint) -> c_uint {
    sleep_for(i64::from(seconds) * 1_000_000);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn usleep(micros: c_uint) -> c_int {
    sleep_for(micros.into())
}
