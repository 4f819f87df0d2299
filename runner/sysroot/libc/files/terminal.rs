//! Asks about terminals. The sandbox has none, so the host answers each request with an error.

use crate::errno::{self, decode};
use core::mem::zeroed;
use libc::{c_char, c_int, pid_t, size_t, termios};

wrappers! {
    fn tcgetattr(fd: c_int, settings: *mut termios) -> c_int = SYS_ioctl(fd, libc::TCGETS, settings);
    fn tcsetattr(fd: c_int, when: c_int, settings: *const termios) -> c_int = SYS_ioctl(fd, libc::TCSETS.wrapping_add(when), settings);
    fn tcflush(fd: c_int, queue: c_int) -> c_int = SYS_ioctl(fd, libc::TCFLSH, queue);
    fn tcflow(fd: c_int, action: c_int) -> c_int = SYS_ioctl(fd, libc::TCXONC, action);
    fn tcsendbreak(fd: c_int, length: c_int) -> c_int = SYS_ioctl(fd, libc::TCSBRKP, length);
    fn tcsetpgrp(fd: c_int, group: pid_t) -> c_int = SYS_ioctl(fd, libc::TIOCSPGRP, &raw const group);
    fn tcdrain(fd: c_int) -> c_int = SYS_ioctl(fd, libc::TCSBRK, 1);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn isatty(fd: c_int) -> c_int {
    (tcgetattr(fd, &mut zeroed()) == 0).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tcgetpgrp(fd: c_int) -> pid_t {
    let mut group: pid_t = 0;
    decode(syscall!(libc::SYS_ioctl, fd, libc::TIOCGPGRP, &raw mut group)).map_or_else(errno::fail, |_| group)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ttyname_r(fd: c_int, _buffer: *mut c_char, _room: size_t) -> c_int {
    let mut settings: termios = zeroed();
    decode(syscall!(libc::SYS_ioctl, fd, libc::TCGETS, &raw mut settings)).err().unwrap_or(libc::ENODEV)
}
