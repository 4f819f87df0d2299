//! Sends signals, now or when a timer expires.

use crate::errno::{self, Result, decode};
use crate::protocol::SIGNAL_THREAD;
use crate::thread::state::{Thread, current};
use core::mem::zeroed;
use libc::{c_int, c_uint, itimerval, pid_t, pthread_t, sigval};

/// The code of a signal that `sigqueue` has sent.
const SI_QUEUE: c_int = -1;

/// A `siginfo_t` as `sigqueue` fills it.
#[repr(C)]
struct Queued {
    signal: c_int,
    error: c_int,
    code: c_int,
    padding: c_int,
    sender: pid_t,
    user: libc::uid_t,
    value: sigval,
    rest: [u64; 12],
}

wrappers! {
    fn kill(id: pid_t, signal: c_int) -> c_int = SYS_kill(id, signal);
    fn alarm(seconds: c_uint) -> c_uint = SYS_alarm(seconds);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn killpg(group: pid_t, signal: c_int) -> c_int {
    if group < 0 { errno::fail(libc::EINVAL) } else { kill(-group, signal) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tgkill(process: pid_t, thread: pid_t, signal: c_int) -> c_int {
    checked!(libc::SYS_tgkill, process, thread, signal)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigqueue(id: pid_t, signal: c_int, value: sigval) -> c_int {
    let (sender, user) = (syscall!(libc::SYS_getpid) as _, syscall!(libc::SYS_getuid) as _);
    let info = Queued { signal, code: SI_QUEUE, sender, user, value, ..zeroed() };
    checked!(libc::SYS_rt_sigqueueinfo, id, signal, &raw const info)
}

unsafe fn to_thread(thread: *const Thread, signal: c_int) -> Result<usize> {
    decode(syscall!(SIGNAL_THREAD, (*thread).host_thread, (*thread).is_inline, signal))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn raise(signal: c_int) -> c_int {
    errno::status(to_thread(current(), signal))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_kill(thread: pthread_t, signal: c_int) -> c_int {
    errno::number(to_thread(thread as *const Thread, signal))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getitimer(which: c_int, current: *mut itimerval) -> c_int {
    checked!(libc::SYS_getitimer, which, current)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setitimer(which: c_int, new: *const itimerval, old: *mut itimerval) -> c_int {
    checked!(libc::SYS_setitimer, which, new, old)
}
