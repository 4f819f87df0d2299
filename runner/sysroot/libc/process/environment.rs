//! Environment variables. The host keeps them, so that each read is a choice with a line of its own.

use super::answer::{texts, with_answer};
use super::interned::{self, intern};
use crate::errno::{self, Result, decode};
use crate::list::List;
use crate::protocol::{CLEAR_VARIABLES, GET_VARIABLE, LIST_VARIABLES, SET_VARIABLE};
use crate::text::strings::bytes;
use core::ptr::{null, null_mut};
use libc::{EINVAL, c_char, c_int};

/// The host has [`__ndwasm_refresh_environ`] called before each read of this.
#[unsafe(no_mangle)]
#[allow(non_upper_case_globals)]
static mut environ: *mut *mut c_char = null_mut();

/// What was last put there. If `environ` has another value, the program has set that for an `exec`, and it stays.
static mut OWN_LIST: *mut *mut c_char = null_mut();

pub unsafe fn list() -> *const *const c_char {
    environ.cast()
}

/// The value of the entry of a list like `environ` that starts with `prefix`, or null.
pub unsafe fn listed(all: *const *const c_char, prefix: &[u8]) -> *mut c_char {
    let mut entries = (0..).map(|index| *all.add(index)).take_while(|entry| !entry.is_null());
    entries
        .find(|entry| bytes(*entry).starts_with(prefix))
        .map_or(null_mut(), |entry| entry.add(prefix.len()).cast_mut())
}

/// Another thread may be going through an earlier list, so none is ever freed.
#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __ndwasm_refresh_environ() {
    if environ != OWN_LIST && !environ.is_null() {
        return;
    }
    let list = |answer: &[u8]| {
        let mut addresses = List::new();
        for text in texts(answer) {
            addresses.extend(&(intern::<c_char>(text)? as usize).to_ne_bytes())?;
        }
        addresses.extend(&0_usize.to_ne_bytes())?;
        intern(&addresses)
    };
    // There is no way to report an error, and an old list would be a wrong answer.
    let Ok(list) = with_answer(|buffer, room| syscall!(LIST_VARIABLES, buffer, room), list) else {
        super::exit::abort()
    };
    (environ, OWN_LIST) = (list, list);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    let name = bytes(name);
    let ask = |buffer, room| syscall!(GET_VARIABLE, name.as_ptr(), name.len(), buffer, room);
    match interned::prepare().and_then(|()| with_answer(ask, intern)) {
        Err(libc::ENOENT) => null_mut(),
        value => errno::pointer(value),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn secure_getenv(name: *const c_char) -> *mut c_char {
    getenv(name)
}

unsafe fn set(name: &[u8], value: Option<&[u8]>, overwrites: bool) -> Result<usize> {
    let (value, len) = value.map_or((null(), 0), |value| (value.as_ptr(), value.len()));
    decode(syscall!(SET_VARIABLE, name.as_ptr(), name.len(), value, len, overwrites))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setenv(name: *const c_char, value: *const c_char, overwrites: c_int) -> c_int {
    errno::status(if name.is_null() {
        Err(EINVAL)
    } else {
        set(bytes(name), Some(bytes(value)), overwrites != 0)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unsetenv(name: *const c_char) -> c_int {
    errno::status(if name.is_null() { Err(EINVAL) } else { set(bytes(name), None, true) })
}

/// The entry is copied, so a later change to it does not change the variable.
#[unsafe(no_mangle)]
unsafe extern "C" fn putenv(entry: *mut c_char) -> c_int {
    let mut parts = bytes(entry).splitn(2, |byte| *byte == b'=');
    errno::status(set(parts.next().unwrap_or_default(), parts.next(), true))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clearenv() -> c_int {
    checked!(CLEAR_VARIABLES)
}
