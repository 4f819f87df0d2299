//! Waits for descriptors, and makes those that exist to be waited for.

use core::ptr::null_mut;
use libc::{c_char, c_int, c_uint, epoll_event, fd_set, nfds_t, pollfd, sigset_t, timespec, timeval};

/// The size of the kernel's set of signals.
const MASK_SIZE: usize = 8;

wrappers! {
    fn poll(fds: *mut pollfd, count: nfds_t, millis: c_int) -> c_int = SYS_poll(fds, count, millis);
    fn select(count: c_int, read: *mut fd_set, write: *mut fd_set, error: *mut fd_set, timeout: *mut timeval) -> c_int =
        SYS_select(count, read, write, error, timeout);
    fn epoll_create(size: c_int) -> c_int = SYS_epoll_create(size);
    fn epoll_create1(flags: c_int) -> c_int = SYS_epoll_create1(flags);
    fn epoll_ctl(epoll: c_int, operation: c_int, fd: c_int, event: *mut epoll_event) -> c_int = SYS_epoll_ctl(epoll, operation, fd, event);
    fn epoll_wait(epoll: c_int, events: *mut epoll_event, room: c_int, millis: c_int) -> c_int =
        SYS_epoll_wait(epoll, events, room, millis);
    fn epoll_pwait(epoll: c_int, events: *mut epoll_event, room: c_int, millis: c_int, mask: *const sigset_t) -> c_int =
        SYS_epoll_pwait(epoll, events, room, millis, mask, MASK_SIZE);
    fn eventfd(count: c_uint, flags: c_int) -> c_int = SYS_eventfd2(count, flags);
    fn inotify_init() -> c_int = SYS_inotify_init1(0);
    fn inotify_init1(flags: c_int) -> c_int = SYS_inotify_init1(flags);
    fn inotify_add_watch(fd: c_int, path: *const c_char, mask: u32) -> c_int = SYS_inotify_add_watch(fd, path, mask);
    fn inotify_rm_watch(fd: c_int, watch: c_int) -> c_int = SYS_inotify_rm_watch(fd, watch);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn eventfd_read(fd: c_int, value: *mut u64) -> c_int {
    let len: isize = checked!(libc::SYS_read, fd, value, size_of::<u64>());
    if len == size_of::<u64>() as isize { 0 } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn eventfd_write(fd: c_int, value: u64) -> c_int {
    let len: isize = checked!(libc::SYS_write, fd, &raw const value, size_of::<u64>());
    if len == size_of::<u64>() as isize { 0 } else { -1 }
}

/// The system calls write the time that is left to their timeout, so they get a copy of the caller's.
fn address(timeout: &mut Option<timespec>) -> *mut timespec {
    timeout.as_mut().map_or(null_mut(), |timeout| timeout)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ppoll(
    fds: *mut pollfd,
    count: nfds_t,
    timeout: *const timespec,
    mask: *const sigset_t,
) -> c_int {
    let mut timeout = timeout.as_ref().copied();
    checked!(libc::SYS_ppoll, fds, count, address(&mut timeout), mask, MASK_SIZE)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pselect(
    count: c_int,
    read: *mut fd_set,
    write: *mut fd_set,
    error: *mut fd_set,
    timeout: *const timespec,
    mask: *const sigset_t,
) -> c_int {
    let (mut timeout, mask) = (timeout.as_ref().copied(), [mask as usize, MASK_SIZE]);
    checked!(libc::SYS_pselect6, count, read, write, error, address(&mut timeout), mask.as_ptr())
}
