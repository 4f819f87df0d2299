//! Makes files and directories with new names.

use crate::errno::{self, Result, decode};
use crate::text::strings::bytes;
use core::slice;
use libc::{AT_FDCWD, EEXIST, EINVAL, O_ACCMODE, O_CREAT, O_EXCL, O_RDWR, c_char, c_int};

const PLACEHOLDER: &[u8] = b"XXXXXX";
const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const MOST_TRIES: usize = 1_000;

/// Puts random letters at the end of `template` until `create` finds the name free.
unsafe fn create_new(template: *mut c_char, create: impl Fn() -> i64) -> Result<usize> {
    let stem = bytes(template).strip_suffix(PLACEHOLDER).ok_or(EINVAL)?.len();
    for _ in 0..MOST_TRIES {
        let letters = slice::from_raw_parts_mut(template.add(stem).cast::<u8>(), PLACEHOLDER.len());
        decode(syscall!(libc::SYS_getrandom, letters.as_mut_ptr(), letters.len()))?;
        letters.iter_mut().for_each(|byte| *byte = LETTERS[usize::from(*byte) % LETTERS.len()]);
        match decode(create()) {
            Err(EEXIST) => {}
            result => return result,
        }
    }
    Err(EEXIST)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mkstemp(template: *mut c_char) -> c_int {
    mkostemp(template, 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mkostemp(template: *mut c_char, flags: c_int) -> c_int {
    let flags = flags & !O_ACCMODE | O_RDWR | O_CREAT | O_EXCL;
    create_new(template, || syscall!(libc::SYS_openat, AT_FDCWD, template, flags, 0o600))
        .map_or_else(errno::fail, |fd| fd as c_int)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mkdtemp(template: *mut c_char) -> *mut c_char {
    errno::pointer(
        create_new(template, || syscall!(libc::SYS_mkdirat, AT_FDCWD, template, 0o700)).map(|_| template),
    )
}
