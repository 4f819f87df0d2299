//! Reads and changes what is known about a file: its mode, owner, times and extended attributes.

use crate::errno::{self, decode};
use core::mem::zeroed;
use core::ptr::null;
use libc::{
    AT_FDCWD, AT_SYMLINK_NOFOLLOW, EINVAL, c_char, c_int, c_long, c_uint, c_void, gid_t, mode_t, size_t,
    ssize_t, timespec, timeval, uid_t,
};

type Path = *const c_char;
type Name = *const c_char;

wrappers! {
    fn stat(path: Path, status: *mut libc::stat) -> c_int = SYS_newfstatat(AT_FDCWD, path, status, 0);
    fn lstat(path: Path, status: *mut libc::stat) -> c_int = SYS_newfstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
    fn fstat(fd: c_int, status: *mut libc::stat) -> c_int = SYS_fstat(fd, status);
    fn fstatat(dir: c_int, path: Path, status: *mut libc::stat, flags: c_int) -> c_int = SYS_newfstatat(dir, path, status, flags);
    fn statfs(path: Path, status: *mut libc::statfs) -> c_int = SYS_statfs(path, status);
    fn fstatfs(fd: c_int, status: *mut libc::statfs) -> c_int = SYS_fstatfs(fd, status);
    fn access(path: Path, mode: c_int) -> c_int = SYS_faccessat(AT_FDCWD, path, mode);
    fn faccessat(dir: c_int, path: Path, mode: c_int, flags: c_int) -> c_int = SYS_faccessat2(dir, path, mode, flags);
    fn eaccess(path: Path, mode: c_int) -> c_int = SYS_faccessat2(AT_FDCWD, path, mode, libc::AT_EACCESS);
    fn euidaccess(path: Path, mode: c_int) -> c_int = SYS_faccessat2(AT_FDCWD, path, mode, libc::AT_EACCESS);
    fn umask(mask: mode_t) -> mode_t = SYS_umask(mask);
    fn chmod(path: Path, mode: mode_t) -> c_int = SYS_fchmodat(AT_FDCWD, path, mode);
    fn fchmod(fd: c_int, mode: mode_t) -> c_int = SYS_fchmod(fd, mode);
    fn chown(path: Path, user: uid_t, group: gid_t) -> c_int = SYS_fchownat(AT_FDCWD, path, user, group, 0);
    fn lchown(path: Path, user: uid_t, group: gid_t) -> c_int = SYS_fchownat(AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW);
    fn fchown(fd: c_int, user: uid_t, group: gid_t) -> c_int = SYS_fchown(fd, user, group);
    fn fchownat(dir: c_int, path: Path, user: uid_t, group: gid_t, flags: c_int) -> c_int = SYS_fchownat(dir, path, user, group, flags);
    fn utimensat(dir: c_int, path: Path, times: *const timespec, flags: c_int) -> c_int = SYS_utimensat(dir, path, times, flags);
    fn futimens(fd: c_int, times: *const timespec) -> c_int = SYS_utimensat(fd, 0, times, 0);
    fn getxattr(path: Path, name: Name, value: *mut c_void, room: size_t) -> ssize_t = SYS_getxattr(path, name, value, room);
    fn lgetxattr(path: Path, name: Name, value: *mut c_void, room: size_t) -> ssize_t = SYS_lgetxattr(path, name, value, room);
    fn fgetxattr(fd: c_int, name: Name, value: *mut c_void, room: size_t) -> ssize_t = SYS_fgetxattr(fd, name, value, room);
    fn setxattr(path: Path, name: Name, value: *const c_void, len: size_t, flags: c_int) -> c_int =
        SYS_setxattr(path, name, value, len, flags);
    fn lsetxattr(path: Path, name: Name, value: *const c_void, len: size_t, flags: c_int) -> c_int =
        SYS_lsetxattr(path, name, value, len, flags);
    fn fsetxattr(fd: c_int, name: Name, value: *const c_void, len: size_t, flags: c_int) -> c_int =
        SYS_fsetxattr(fd, name, value, len, flags);
    fn listxattr(path: Path, names: *mut c_char, room: size_t) -> ssize_t = SYS_listxattr(path, names, room);
    fn llistxattr(path: Path, names: *mut c_char, room: size_t) -> ssize_t = SYS_llistxattr(path, names, room);
    fn flistxattr(fd: c_int, names: *mut c_char, room: size_t) -> ssize_t = SYS_flistxattr(fd, names, room);
    fn removexattr(path: Path, name: Name) -> c_int = SYS_removexattr(path, name);
    fn lremovexattr(path: Path, name: Name) -> c_int = SYS_lremovexattr(path, name);
    fn fremovexattr(fd: c_int, name: Name) -> c_int = SYS_fremovexattr(fd, name);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn statx(
    dir: c_int,
    path: Path,
    flags: c_int,
    wanted: c_uint,
    status: *mut c_void,
) -> c_int {
    checked!(libc::SYS_statx, dir, path, flags, wanted, status)
}

/// The system call has no flags, and a link has no mode of its own to change.
#[unsafe(no_mangle)]
unsafe extern "C" fn fchmodat(dir: c_int, path: Path, mode: mode_t, flags: c_int) -> c_int {
    let mut first_byte = 0_u8;
    match flags {
        AT_SYMLINK_NOFOLLOW if syscall!(libc::SYS_readlinkat, dir, path, &raw mut first_byte, 1) > 0 => {
            errno::fail(libc::EOPNOTSUPP)
        }
        0 | AT_SYMLINK_NOFOLLOW => checked!(libc::SYS_fchmodat, dir, path, mode),
        _ => errno::fail(EINVAL),
    }
}

/// `times` is two times in microseconds, or null for now.
unsafe fn set_times(dir: c_int, path: Path, times: *const timeval, flags: c_int) -> c_int {
    let Some(times) = times.cast::<[timeval; 2]>().as_ref() else {
        return utimensat(dir, path, null(), flags);
    };
    if times.iter().any(|time| !(0..1_000_000).contains(&time.tv_usec)) {
        return errno::fail(EINVAL);
    }
    let in_nanos = times.map(|time| [time.tv_sec, time.tv_usec * 1_000]);
    utimensat(dir, path, in_nanos.as_ptr().cast(), flags)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn utimes(path: Path, times: *const timeval) -> c_int {
    set_times(AT_FDCWD, path, times, 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lutimes(path: Path, times: *const timeval) -> c_int {
    set_times(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn futimes(fd: c_int, times: *const timeval) -> c_int {
    set_times(fd, null(), times, 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn utime(path: Path, times: *const libc::utimbuf) -> c_int {
    let in_nanos = times.as_ref().map(|times| [[times.actime, 0], [times.modtime, 0]]);
    utimensat(AT_FDCWD, path, in_nanos.as_ref().map_or(null(), |times| times.as_ptr().cast()), 0)
}

/// Fills a `statvfs` from what one of the `statfs` calls says about `file`.
unsafe fn describe_file_system(number: i64, file: i64, into: *mut libc::statvfs) -> c_int {
    /// Says only that the other flags are filled in.
    const ST_VALID: u64 = 0x20;
    let mut from: libc::statfs = zeroed();
    errno::status(decode(syscall!(number, file, &raw mut from)).map(|_| {
        into.write_bytes(0, 1);
        let into = &mut *into;
        (into.f_bsize, into.f_frsize) =
            (from.f_bsize, if from.f_frsize == 0 { from.f_bsize } else { from.f_frsize });
        (into.f_blocks, into.f_bfree, into.f_bavail) = (from.f_blocks, from.f_bfree, from.f_bavail);
        (into.f_files, into.f_ffree, into.f_favail) = (from.f_files, from.f_ffree, from.f_ffree);
        (into.f_flag, into.f_namemax) = (from.f_flags & !ST_VALID, from.f_namelen);
        into.f_fsid = (&raw const from.f_fsid).cast::<u64>().read_unaligned();
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn statvfs(path: Path, status: *mut libc::statvfs) -> c_int {
    describe_file_system(libc::SYS_statfs, path as i64, status)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fstatvfs(fd: c_int, status: *mut libc::statvfs) -> c_int {
    describe_file_system(libc::SYS_fstatfs, fd.into(), status)
}

/// All files have the same limits.
fn file_limit(name: c_int) -> c_long {
    match name {
        libc::_PC_LINK_MAX => 127,
        libc::_PC_NAME_MAX | libc::_PC_MAX_CANON | libc::_PC_MAX_INPUT => 255,
        libc::_PC_PATH_MAX | libc::_PC_PIPE_BUF => 4_096,
        libc::_PC_CHOWN_RESTRICTED | libc::_PC_NO_TRUNC | libc::_PC_2_SYMLINKS => 1,
        libc::_PC_FILESIZEBITS => 64,
        libc::_PC_VDISABLE => 0,
        // The rest have no limit.
        _ if (0..libc::_PC_2_SYMLINKS).contains(&name) => -1,
        _ => errno::fail(EINVAL).into(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pathconf(path: Path, name: c_int) -> c_long {
    if access(path, libc::F_OK) == 0 { file_limit(name) } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fpathconf(fd: c_int, name: c_int) -> c_long {
    decode(syscall!(libc::SYS_fcntl, fd, libc::F_GETFD))
        .map_or_else(|error| errno::fail(error).into(), |_| file_limit(name))
}
