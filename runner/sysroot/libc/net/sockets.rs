//! The calls on sockets.

use libc::{c_int, c_uint, c_void, mmsghdr, msghdr, size_t, sockaddr, socklen_t, ssize_t, timespec};

wrappers! {
    fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int = SYS_socket(domain, kind, protocol);
    fn socketpair(domain: c_int, kind: c_int, protocol: c_int, ends: *mut c_int) -> c_int = SYS_socketpair(domain, kind, protocol, ends);
    fn bind(fd: c_int, address: *const sockaddr, len: socklen_t) -> c_int = SYS_bind(fd, address, len);
    fn listen(fd: c_int, backlog: c_int) -> c_int = SYS_listen(fd, backlog);
    fn connect(fd: c_int, address: *const sockaddr, len: socklen_t) -> c_int = SYS_connect(fd, address, len);
    fn accept(fd: c_int, address: *mut sockaddr, len: *mut socklen_t) -> c_int = SYS_accept4(fd, address, len, 0);
    fn accept4(fd: c_int, address: *mut sockaddr, len: *mut socklen_t, flags: c_int) -> c_int = SYS_accept4(fd, address, len, flags);
    fn shutdown(fd: c_int, how: c_int) -> c_int = SYS_shutdown(fd, how);
    fn getsockname(fd: c_int, address: *mut sockaddr, len: *mut socklen_t) -> c_int = SYS_getsockname(fd, address, len);
    fn getpeername(fd: c_int, address: *mut sockaddr, len: *mut socklen_t) -> c_int = SYS_getpeername(fd, address, len);
    fn getsockopt(fd: c_int, level: c_int, name: c_int, value: *mut c_void, len: *mut socklen_t) -> c_int =
        SYS_getsockopt(fd, level, name, value, len);
    fn setsockopt(fd: c_int, level: c_int, name: c_int, value: *const c_void, len: socklen_t) -> c_int =
        SYS_setsockopt(fd, level, name, value, len);
    fn send(fd: c_int, bytes: *const c_void, len: size_t, flags: c_int) -> ssize_t = SYS_sendto(fd, bytes, len, flags);
    fn recv(fd: c_int, buffer: *mut c_void, room: size_t, flags: c_int) -> ssize_t = SYS_recvfrom(fd, buffer, room, flags);
    fn sendto(fd: c_int, bytes: *const c_void, len: size_t, flags: c_int, to: *const sockaddr, to_len: socklen_t) -> ssize_t =
        SYS_sendto(fd, bytes, len, flags, to, to_len);
    fn recvfrom(fd: c_int, buffer: *mut c_void, room: size_t, flags: c_int, from: *mut sockaddr, from_len: *mut socklen_t) -> ssize_t =
        SYS_recvfrom(fd, buffer, room, flags, from, from_len);
    fn sendmsg(fd: c_int, message: *const msghdr, flags: c_int) -> ssize_t = SYS_sendmsg(fd, message, flags);
    fn recvmsg(fd: c_int, message: *mut msghdr, flags: c_int) -> ssize_t = SYS_recvmsg(fd, message, flags);
    fn sendmmsg(fd: c_int, messages: *mut mmsghdr, count: c_uint, flags: c_uint) -> c_int = SYS_sendmmsg(fd, messages, count, flags);
    fn recvmmsg(fd: c_int, messages: *mut mmsghdr, count: c_uint, flags: c_uint, timeout: *mut timespec) -> c_int =
        SYS_recvmmsg(fd, messages, count, flags, timeout);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sockatmark(fd: c_int) -> c_int {
    const SIOCATMARK: c_int = 0x8905;
    let mut is_at_mark: c_int = 0;
    let status: c_int = checked!(libc::SYS_ioctl, fd, SIOCATMARK, &raw mut is_at_mark);
    if status < 0 { status } else { is_at_mark }
}
