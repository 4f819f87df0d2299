//! Reads clocks, and sleeps.

use crate::errno::{self, decode};
use core::mem::zeroed;
use core::ptr::null_mut;
use libc::{c_int, c_uint, c_void, clock_t, clockid_t, itimerspec, timespec, timeval};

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

/// Gives the whole seconds that are left if a signal cuts it short.
#[unsafe(no_mangle)]
unsafe extern "C" fn sleep(seconds: c_uint) -> c_uint {
    let mut time: timespec = zeroed();
    time.tv_sec = seconds.into();
    if nanosleep(&raw const time, &raw mut time) == 0 { 0 } else { time.tv_sec as c_uint }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn usleep(micros: c_uint) -> c_int {
    let mut time: timespec = zeroed();
    (time.tv_sec, time.tv_nsec) = ((micros / 1_000_000).into(), (micros % 1_000_000 * 1_000).into());
    nanosleep(&time, null_mut())
}
