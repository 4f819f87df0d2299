//! Reads the entries of a directory.

use super::descriptors::{close, lseek};
use crate::errno::{self, Result, decode};
use crate::heap;
use core::ptr::null_mut;
use libc::{AT_FDCWD, EBADF, ENOENT, ENOTDIR, O_CLOEXEC, O_DIRECTORY, c_char, c_int, c_long, dirent};

/// As much as glibc reads at once. What a program sees of changes that it makes while it reads depends on that.
const BUFFER: usize = 32 << 10;

/// What a `DIR` is. The buffer follows it, with entries that have the layout of `dirent` but end after the name.
struct Directory {
    fd: c_int,
    /// The part of the buffer that has not been given out.
    next: usize,
    end: usize,
    /// For `telldir`.
    position: c_long,
}

unsafe fn adopt(fd: c_int) -> Result<*mut Directory> {
    // A caller may copy a whole `dirent` from the last entry.
    let size = size_of::<Directory>() + BUFFER + size_of::<dirent>();
    let directory = heap::allocate(size, align_of::<Directory>())?.cast::<Directory>();
    directory.write(Directory { fd, next: 0, end: 0, position: 0 });
    Ok(directory)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> *mut Directory {
    let fd = decode(syscall!(libc::SYS_openat, AT_FDCWD, path, O_DIRECTORY | O_CLOEXEC));
    errno::pointer(fd.and_then(|fd| adopt(fd as c_int).inspect_err(|_| _ = close(fd as c_int))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fdopendir(fd: c_int) -> *mut Directory {
    // `fstat` would tell as much, but it reads the file's times, and that is a choice of the clock.
    errno::pointer(match decode(syscall!(libc::SYS_faccessat, fd, c".".as_ptr(), libc::F_OK)) {
        _ if fd < 0 => Err(EBADF),
        Err(error @ (EBADF | ENOTDIR)) => Err(error),
        _ => adopt(fd),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn closedir(directory: *mut Directory) -> c_int {
    let fd = dirfd(directory);
    heap::release(directory.cast());
    close(fd)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dirfd(directory: *mut Directory) -> c_int {
    (*directory).fd
}

/// Null at the end.
unsafe fn next_entry(directory: *mut Directory) -> Result<*mut dirent> {
    let (buffer, directory) = (directory.add(1).cast::<u8>(), &mut *directory);
    if directory.next == directory.end {
        match decode(syscall!(libc::SYS_getdents64, directory.fd, buffer, BUFFER)) {
            // A directory that has been removed is empty.
            Ok(0) | Err(ENOENT) => return Ok(null_mut()),
            len => (directory.next, directory.end) = (0, len?),
        }
    }
    let entry = buffer.add(directory.next).cast::<dirent>();
    directory.next += usize::from((*entry).d_reclen);
    directory.position = (*entry).d_off;
    Ok(entry)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn readdir(directory: *mut Directory) -> *mut dirent {
    errno::pointer(next_entry(directory))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn readdir_r(
    directory: *mut Directory,
    copy: *mut dirent,
    found: *mut *mut dirent,
) -> c_int {
    *found = null_mut();
    errno::number(next_entry(directory).map(|entry| {
        if !entry.is_null() {
            copy.copy_from(entry, 1);
            *found = copy;
        }
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn telldir(directory: *mut Directory) -> c_long {
    (*directory).position
}

#[unsafe(no_mangle)]
unsafe extern "C" fn seekdir(directory: *mut Directory, position: c_long) {
    let fd = dirfd(directory);
    lseek(fd, position, libc::SEEK_SET);
    directory.write(Directory { fd, next: 0, end: 0, position });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rewinddir(directory: *mut Directory) {
    seekdir(directory, 0);
}
