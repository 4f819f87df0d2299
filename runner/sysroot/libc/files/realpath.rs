//! Resolves a path to one with no links, `.` or `..`.

use super::paths::{PathBuffer, working_directory};
use crate::errno::{self, Result, decode};
use crate::list::List;
use crate::text::strings;
use libc::{AT_FDCWD, EINVAL, ELOOP, ENAMETOOLONG, ENOENT, PATH_MAX, c_char};

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// Calls `act` with `path` and `suffix` as one C string.
fn with_suffix(path: &mut List<u8>, suffix: &[u8], act: impl FnOnce(*const u8) -> i64) -> Result<usize> {
    let len = path.len();
    path.extend(suffix)?;
    path.push(0)?;
    let answer = act(path.as_ptr());
    path.truncate(len);
    decode(answer)
}

fn drop_last_name(path: &mut List<u8>) {
    path.truncate(path.iter().rposition(|byte| *byte == b'/').unwrap_or(0));
}

unsafe fn resolve(path: &[u8]) -> Result<List<u8>> {
    // `resolved` has a slash before each name, so the root is empty.
    let (mut resolved, mut rest, mut buffer): (_, _, PathBuffer) = (List::new(), List::new(), [0; _]);
    if *path.first().ok_or(ENOENT)? != b'/' {
        let start = working_directory(&mut buffer)?;
        resolved.extend(start.strip_suffix(b"/").unwrap_or(start))?;
    }
    rest.extend(path)?;
    let (mut at, mut links) = (0, 0);
    while at <= rest.len() {
        let end = rest[at..].iter().position(|byte| *byte == b'/').map_or(rest.len(), |len| at + len);
        let name = &rest[core::mem::replace(&mut at, end + 1)..end];
        if let b"" | b"." | b".." = name {
            // No later name need show that what came before is a directory.
            if !resolved.is_empty() {
                with_suffix(&mut resolved, b"/", |path| {
                    syscall!(libc::SYS_faccessat, AT_FDCWD, path, libc::F_OK)
                })?;
            }
            if name == b".." {
                drop_last_name(&mut resolved);
            }
            continue;
        }
        resolved.push(b'/')?;
        resolved.extend(name)?;
        let read_link = |path| syscall!(libc::SYS_readlinkat, AT_FDCWD, path, buffer.as_mut_ptr(), PATH_MAX);
        let len = match with_suffix(&mut resolved, b"", read_link) {
            Err(EINVAL) => continue,
            len => len?,
        };
        links += 1;
        if links > MOST_LINKS {
            return Err(ELOOP);
        }
        if buffer[0] == b'/' {
            resolved.truncate(0)
        } else {
            drop_last_name(&mut resolved)
        }
        let mut spliced = List::new();
        spliced.extend(&buffer[..len])?;
        spliced.extend(&rest[end..])?;
        (rest, at) = (spliced, 0);
    }
    resolved.pad(1, b'/')?;
    if resolved.len() < PATH_MAX as usize { Ok(resolved) } else { Err(ENAMETOOLONG) }
}

/// With no buffer, it allocates one.
#[unsafe(no_mangle)]
unsafe extern "C" fn realpath(path: *const c_char, buffer: *mut c_char) -> *mut c_char {
    let resolved = if path.is_null() { Err(EINVAL) } else { resolve(strings::bytes(path)) };
    errno::pointer(resolved.map(|resolved| {
        if buffer.is_null() {
            return strings::duplicate(&resolved);
        }
        strings::write(buffer, &resolved);
        buffer
    }))
}
