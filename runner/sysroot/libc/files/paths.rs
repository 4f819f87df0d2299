//! The calls that open, make, move and remove files by their paths.

use crate::errno::{self, Result, decode};
use crate::syscall::Variadic;
use crate::text::strings;
use libc::{
    AT_FDCWD, AT_REMOVEDIR, PATH_MAX, c_char, c_int, c_uint, c_ulong, c_void, dev_t, mode_t, off_t, size_t,
    ssize_t,
};

type Path = *const c_char;

wrappers! {
    fn creat(path: Path, mode: mode_t) -> c_int = SYS_openat(AT_FDCWD, path, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, mode);
    fn mkdir(path: Path, mode: mode_t) -> c_int = SYS_mkdirat(AT_FDCWD, path, mode);
    fn mkdirat(dir: c_int, path: Path, mode: mode_t) -> c_int = SYS_mkdirat(dir, path, mode);
    fn mknod(path: Path, mode: mode_t, device: dev_t) -> c_int = SYS_mknodat(AT_FDCWD, path, mode, device);
    fn mknodat(dir: c_int, path: Path, mode: mode_t, device: dev_t) -> c_int = SYS_mknodat(dir, path, mode, device);
    fn mkfifo(path: Path, mode: mode_t) -> c_int = SYS_mknodat(AT_FDCWD, path, mode | libc::S_IFIFO);
    fn mkfifoat(dir: c_int, path: Path, mode: mode_t) -> c_int = SYS_mknodat(dir, path, mode | libc::S_IFIFO);
    fn rmdir(path: Path) -> c_int = SYS_unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
    fn unlink(path: Path) -> c_int = SYS_unlinkat(AT_FDCWD, path, 0);
    fn unlinkat(dir: c_int, path: Path, flags: c_int) -> c_int = SYS_unlinkat(dir, path, flags);
    fn rename(from: Path, to: Path) -> c_int = SYS_renameat(AT_FDCWD, from, AT_FDCWD, to);
    fn renameat(from_dir: c_int, from: Path, to_dir: c_int, to: Path) -> c_int = SYS_renameat(from_dir, from, to_dir, to);
    fn link(from: Path, to: Path) -> c_int = SYS_linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
    fn linkat(from_dir: c_int, from: Path, to_dir: c_int, to: Path, flags: c_int) -> c_int =
        SYS_linkat(from_dir, from, to_dir, to, flags);
    fn symlink(target: Path, path: Path) -> c_int = SYS_symlinkat(target, AT_FDCWD, path);
    fn symlinkat(target: Path, dir: c_int, path: Path) -> c_int = SYS_symlinkat(target, dir, path);
    fn readlink(path: Path, buffer: *mut c_char, room: size_t) -> ssize_t = SYS_readlinkat(AT_FDCWD, path, buffer, room);
    fn readlinkat(dir: c_int, path: Path, buffer: *mut c_char, room: size_t) -> ssize_t = SYS_readlinkat(dir, path, buffer, room);
    fn truncate(path: Path, len: off_t) -> c_int = SYS_truncate(path, len);
    fn chdir(path: Path) -> c_int = SYS_chdir(path);
    fn fchdir(fd: c_int) -> c_int = SYS_fchdir(fd);
    fn chroot(path: Path) -> c_int = SYS_chroot(path);
    fn mount(source: Path, target: Path, kind: *const c_char, flags: c_ulong, options: *const c_void) -> c_int =
        SYS_mount(source, target, kind, flags, options);
    fn umount(target: Path) -> c_int = SYS_umount2(target, 0);
    fn umount2(target: Path, flags: c_int) -> c_int = SYS_umount2(target, flags);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open(path: Path, flags: c_int, rest: Variadic) -> c_int {
    openat(AT_FDCWD, path, flags, rest)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn openat(dir: c_int, path: Path, flags: c_int, rest: Variadic) -> c_int {
    let creates = flags & libc::O_CREAT != 0 || flags & libc::O_TMPFILE == libc::O_TMPFILE;
    checked!(libc::SYS_openat, dir, path, flags, if creates { rest.first() as mode_t } else { 0 })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn renameat2(
    from_dir: c_int,
    from: Path,
    to_dir: c_int,
    to: Path,
    flags: c_uint,
) -> c_int {
    checked!(libc::SYS_renameat2, from_dir, from, to_dir, to, flags)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn remove(path: Path) -> c_int {
    match decode(syscall!(libc::SYS_unlinkat, AT_FDCWD, path, 0)) {
        Err(libc::EISDIR) => rmdir(path),
        result => errno::status(result),
    }
}

/// Room for any path, with its zero.
pub type PathBuffer = [u8; PATH_MAX as usize];

pub unsafe fn working_directory(buffer: &mut PathBuffer) -> Result<&[u8]> {
    decode(syscall!(libc::SYS_getcwd, buffer.as_mut_ptr(), buffer.len()))?;
    Ok(strings::bytes(buffer.as_ptr().cast()))
}

/// With no buffer, it allocates one.
#[unsafe(no_mangle)]
unsafe extern "C" fn getcwd(buffer: *mut c_char, room: size_t) -> *mut c_char {
    errno::pointer(match room {
        _ if buffer.is_null() => working_directory(&mut [0; _]).map(|path| strings::duplicate(path)),
        0 => Err(libc::EINVAL),
        _ => decode(syscall!(libc::SYS_getcwd, buffer, room)).map(|_| buffer),
    })
}
