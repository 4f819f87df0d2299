//! The calls on open descriptors.

use crate::errno::{self, decode};
use crate::syscall::Variadic;
use libc::{c_char, c_int, c_uint, c_void, iovec, off_t, size_t, ssize_t};

wrappers! {
    fn read(fd: c_int, buffer: *mut c_void, len: size_t) -> ssize_t = SYS_read(fd, buffer, len);
    fn write(fd: c_int, bytes: *const c_void, len: size_t) -> ssize_t = SYS_write(fd, bytes, len);
    fn pread(fd: c_int, buffer: *mut c_void, len: size_t, at: off_t) -> ssize_t = SYS_pread64(fd, buffer, len, at);
    fn pwrite(fd: c_int, bytes: *const c_void, len: size_t, at: off_t) -> ssize_t = SYS_pwrite64(fd, bytes, len, at);
    fn readv(fd: c_int, parts: *const iovec, count: c_int) -> ssize_t = SYS_readv(fd, parts, count);
    fn writev(fd: c_int, parts: *const iovec, count: c_int) -> ssize_t = SYS_writev(fd, parts, count);
    fn preadv(fd: c_int, parts: *const iovec, count: c_int, at: off_t) -> ssize_t = SYS_preadv(fd, parts, count, at);
    fn pwritev(fd: c_int, parts: *const iovec, count: c_int, at: off_t) -> ssize_t = SYS_pwritev(fd, parts, count, at);
    fn preadv2(fd: c_int, parts: *const iovec, count: c_int, at: off_t, flags: c_int) -> ssize_t =
        SYS_preadv2(fd, parts, count, at, 0, flags);
    fn pwritev2(fd: c_int, parts: *const iovec, count: c_int, at: off_t, flags: c_int) -> ssize_t =
        SYS_pwritev2(fd, parts, count, at, 0, flags);
    fn lseek(fd: c_int, offset: off_t, from: c_int) -> off_t = SYS_lseek(fd, offset, from);
    fn close(fd: c_int) -> c_int = SYS_close(fd);
    fn dup(fd: c_int) -> c_int = SYS_dup(fd);
    fn dup2(fd: c_int, new: c_int) -> c_int = SYS_dup2(fd, new);
    fn dup3(fd: c_int, new: c_int, flags: c_int) -> c_int = SYS_dup3(fd, new, flags);
    fn flock(fd: c_int, operation: c_int) -> c_int = SYS_flock(fd, operation);
    fn fsync(fd: c_int) -> c_int = SYS_fsync(fd);
    fn fdatasync(fd: c_int) -> c_int = SYS_fdatasync(fd);
    fn syncfs(fd: c_int) -> c_int = SYS_syncfs(fd);
    fn sync_file_range(fd: c_int, at: off_t, len: off_t, flags: c_uint) -> c_int = SYS_sync_file_range(fd, at, len, flags);
    fn ftruncate(fd: c_int, len: off_t) -> c_int = SYS_ftruncate(fd, len);
    fn fallocate(fd: c_int, mode: c_int, at: off_t, len: off_t) -> c_int = SYS_fallocate(fd, mode, at, len);
    fn sendfile(to: c_int, from: c_int, at: *mut off_t, len: size_t) -> ssize_t = SYS_sendfile(to, from, at, len);
    fn copy_file_range(from: c_int, from_at: *mut off_t, to: c_int, to_at: *mut off_t, len: size_t, flags: c_uint) -> ssize_t =
        SYS_copy_file_range(from, from_at, to, to_at, len, flags);
    fn splice(from: c_int, from_at: *mut off_t, to: c_int, to_at: *mut off_t, len: size_t, flags: c_uint) -> ssize_t =
        SYS_splice(from, from_at, to, to_at, len, flags);
    fn tee(from: c_int, to: c_int, len: size_t, flags: c_uint) -> ssize_t = SYS_tee(from, to, len, flags);
    fn vmsplice(fd: c_int, parts: *const iovec, count: size_t, flags: c_uint) -> ssize_t = SYS_vmsplice(fd, parts, count, flags);
    fn pipe(ends: *mut c_int) -> c_int = SYS_pipe2(ends, 0);
    fn pipe2(ends: *mut c_int, flags: c_int) -> c_int = SYS_pipe2(ends, flags);
    fn memfd_create(name: *const c_char, flags: c_uint) -> c_int = SYS_memfd_create(name, flags);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sync() {
    syscall!(libc::SYS_sync);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fcntl(fd: c_int, command: c_int, rest: Variadic) -> c_int {
    checked!(libc::SYS_fcntl, fd, command, rest.first())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(fd: c_int, request: c_int, rest: Variadic) -> c_int {
    checked!(libc::SYS_ioctl, fd, request as c_uint, rest.first())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_fallocate(fd: c_int, at: off_t, len: off_t) -> c_int {
    errno::number(decode(syscall!(libc::SYS_fallocate, fd, 0, at, len)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_fadvise(fd: c_int, at: off_t, len: off_t, advice: c_int) -> c_int {
    errno::number(decode(syscall!(libc::SYS_fadvise64, fd, at, len, advice)))
}

/// Locks `len` bytes from the current position.
#[unsafe(no_mangle)]
unsafe extern "C" fn lockf(fd: c_int, operation: c_int, len: off_t) -> c_int {
    let (command, kind) = match operation {
        libc::F_LOCK => (libc::F_SETLKW, libc::F_WRLCK),
        libc::F_TLOCK => (libc::F_SETLK, libc::F_WRLCK),
        libc::F_ULOCK => (libc::F_SETLK, libc::F_UNLCK),
        libc::F_TEST => (libc::F_GETLK, libc::F_RDLCK),
        _ => return errno::fail(libc::EINVAL),
    };
    let mut lock =
        libc::flock { l_type: kind as _, l_whence: libc::SEEK_CUR as _, l_start: 0, l_len: len, l_pid: 0 };
    match decode(syscall!(libc::SYS_fcntl, fd, command, &raw mut lock)) {
        Ok(_) if operation == libc::F_TEST && c_int::from(lock.l_type) != libc::F_UNLCK => {
            errno::fail(libc::EACCES)
        }
        result => errno::status(result),
    }
}
