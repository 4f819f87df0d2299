//! Named shared memory, which is files in `/dev/shm`.

use crate::errno::{self, Result, decode};
use crate::list::List;
use crate::text::strings::bytes;
use libc::{AT_FDCWD, EINVAL, O_CLOEXEC, O_NOFOLLOW, c_char, c_int, mode_t};

/// With a zero after it.
unsafe fn path_of(name: *const c_char) -> Result<List<u8>> {
    let name = bytes(name);
    let name = &name[name.iter().take_while(|byte| **byte == b'/').count()..];
    if name.is_empty() || name.contains(&b'/') {
        return Err(EINVAL);
    }
    let mut path = List::new();
    [b"/dev/shm/", name, b"\0"].into_iter().try_for_each(|part| path.extend(part))?;
    Ok(path)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shm_open(name: *const c_char, flags: c_int, mode: mode_t) -> c_int {
    let flags = flags | O_NOFOLLOW | O_CLOEXEC;
    let open = |path: List<u8>| decode(syscall!(libc::SYS_openat, AT_FDCWD, path.as_ptr(), flags, mode));
    path_of(name).and_then(open).map_or_else(errno::fail, |fd| fd as c_int)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shm_unlink(name: *const c_char) -> c_int {
    errno::status(
        path_of(name).and_then(|path| decode(syscall!(libc::SYS_unlinkat, AT_FDCWD, path.as_ptr(), 0))),
    )
}
