//! Waits for signals.

use super::sets::SIZE;
use crate::errno::{self, decode};
use libc::{EINTR, c_int, siginfo_t, sigset_t, timespec};

/// The codes of a signal that `kill` has sent, and of one for a single thread.
const SI_USER: c_int = 0;
const SI_TKILL: c_int = -6;

wrappers! {
    fn pause() -> c_int = SYS_pause();
    fn sigsuspend(mask: *const sigset_t) -> c_int = SYS_rt_sigsuspend(mask, SIZE);
    fn signalfd(fd: c_int, mask: *const sigset_t, flags: c_int) -> c_int = SYS_signalfd4(fd, mask, SIZE, flags);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigtimedwait(
    set: *const sigset_t,
    info: *mut siginfo_t,
    timeout: *const timespec,
) -> c_int {
    let signal: c_int = checked!(libc::SYS_rt_sigtimedwait, set, info, timeout, SIZE);
    // glibc does not let it show that `raise` is for one thread.
    if let Some(info) = info.as_mut().filter(|info| signal > 0 && info.si_code == SI_TKILL) {
        info.si_code = SI_USER;
    }
    signal
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigwaitinfo(set: *const sigset_t, info: *mut siginfo_t) -> c_int {
    sigtimedwait(set, info, core::ptr::null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigwait(set: *const sigset_t, signal: *mut c_int) -> c_int {
    loop {
        match decode(syscall!(libc::SYS_rt_sigtimedwait, set, 0, 0, SIZE)) {
            Err(EINTR) => {}
            result => return errno::number(result.map(|got| *signal = got as c_int)),
        }
    }
}
