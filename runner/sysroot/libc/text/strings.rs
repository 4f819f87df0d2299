//! The functions of `string.h`. compiler_builtins has `strlen`, `memcpy`, `memmove`, `memset`, `memcmp` and `bcmp`.

use crate::memory::malloc::malloc;
use core::ffi::CStr;
use core::ptr::null_mut;
use core::slice;
use libc::{c_char, c_int, c_void, size_t};

/// A C string without its zero.
pub unsafe fn bytes<'a>(string: *const c_char) -> &'a [u8] {
    CStr::from_ptr(string).to_bytes()
}

/// The same, cut to `most` bytes. Nothing after those is read.
unsafe fn prefix<'a>(string: *const c_char, most: usize) -> &'a [u8] {
    slice::from_raw_parts(string.cast(), strnlen(string, most))
}

/// Writes `text` and a zero, and gives the address of the zero.
pub unsafe fn write(to: *mut c_char, text: &[u8]) -> *mut c_char {
    to.copy_from(text.as_ptr().cast(), text.len());
    to.add(text.len()).write(0);
    to.add(text.len())
}

/// A C string for the program to free, or null with errno set.
pub unsafe fn duplicate(text: &[u8]) -> *mut c_char {
    let copy = malloc(text.len() + 1).cast::<c_char>();
    if !copy.is_null() {
        write(copy, text);
    }
    copy
}

unsafe fn at<T>(start: *const T, index: Option<usize>) -> *mut T {
    index.map_or(null_mut(), |index| start.byte_add(index).cast_mut())
}

fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if needle.is_empty() {
        Some(0)
    } else {
        haystack.windows(needle.len()).position(|window| window == needle)
    }
}

unsafe fn compare(left: *const c_char, right: *const c_char, most: usize, fold: impl Fn(u8) -> u8) -> c_int {
    let pairs = (0..most).map(|index| (fold(*left.add(index) as u8), fold(*right.add(index) as u8)));
    { pairs }
        .find(|(left, right)| left != right || *left == 0)
        .map_or(0, |(left, right)| c_int::from(left) - c_int::from(right))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memchr(start: *const c_void, byte: c_int, len: size_t) -> *mut c_void {
    at(start, (0..len).find(|index| *start.cast::<u8>().add(*index) == byte as u8))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memrchr(start: *const c_void, byte: c_int, len: size_t) -> *mut c_void {
    at(start, (0..len).rfind(|index| *start.cast::<u8>().add(*index) == byte as u8))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memmem(
    haystack: *const c_void,
    haystack_len: size_t,
    needle: *const c_void,
    needle_len: size_t,
) -> *mut c_void {
    let needle = slice::from_raw_parts(needle.cast(), needle_len);
    at(haystack, find(slice::from_raw_parts(haystack.cast(), haystack_len), needle))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn explicit_bzero(start: *mut c_void, len: size_t) {
    start.cast::<u8>().write_bytes(0, len);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strnlen(string: *const c_char, most: size_t) -> size_t {
    (0..most).find(|index| *string.add(*index) == 0).unwrap_or(most)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcmp(left: *const c_char, right: *const c_char) -> c_int {
    strncmp(left, right, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncmp(left: *const c_char, right: *const c_char, most: size_t) -> c_int {
    compare(left, right, most, |byte| byte)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcasecmp(left: *const c_char, right: *const c_char) -> c_int {
    strncasecmp(left, right, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncasecmp(left: *const c_char, right: *const c_char, most: size_t) -> c_int {
    compare(left, right, most, |byte| byte.to_ascii_lowercase())
}

/// A program is in the C locale until it calls `setlocale`, which is not here.
#[unsafe(no_mangle)]
unsafe extern "C" fn strcoll(left: *const c_char, right: *const c_char) -> c_int {
    strcmp(left, right)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stpcpy(to: *mut c_char, from: *const c_char) -> *mut c_char {
    write(to, bytes(from))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcpy(to: *mut c_char, from: *const c_char) -> *mut c_char {
    stpcpy(to, from);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncpy(to: *mut c_char, from: *const c_char, len: size_t) -> *mut c_char {
    let copied = strnlen(from, len);
    to.copy_from(from, copied);
    to.add(copied).write_bytes(0, len - copied);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcat(to: *mut c_char, from: *const c_char) -> *mut c_char {
    strncat(to, from, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncat(to: *mut c_char, from: *const c_char, most: size_t) -> *mut c_char {
    write(to.add(bytes(to).len()), prefix(from, most));
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strdup(string: *const c_char) -> *mut c_char {
    duplicate(bytes(string))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strndup(string: *const c_char, most: size_t) -> *mut c_char {
    duplicate(prefix(string, most))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strchr(string: *const c_char, byte: c_int) -> *mut c_char {
    let found = strchrnul(string, byte);
    if *found == byte as c_char { found } else { null_mut() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strchrnul(mut string: *const c_char, byte: c_int) -> *mut c_char {
    while *string != 0 && *string != byte as c_char {
        string = string.add(1);
    }
    string.cast_mut()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strrchr(string: *const c_char, byte: c_int) -> *mut c_char {
    memrchr(string.cast(), byte, bytes(string).len() + 1).cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strstr(haystack: *const c_char, needle: *const c_char) -> *mut c_char {
    at(haystack, find(bytes(haystack), bytes(needle)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strspn(string: *const c_char, accepted: *const c_char) -> size_t {
    let accepted = bytes(accepted);
    (0..).take_while(|index| accepted.contains(&(*string.add(*index) as u8))).count()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcspn(string: *const c_char, rejected: *const c_char) -> size_t {
    let rejected = CStr::from_ptr(rejected).to_bytes_with_nul();
    (0..).take_while(|index| !rejected.contains(&(*string.add(*index) as u8))).count()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strpbrk(string: *const c_char, wanted: *const c_char) -> *mut c_char {
    at(string, Some(strcspn(string, wanted)).filter(|index| *string.add(*index) != 0))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtok_r(
    string: *mut c_char,
    separators: *const c_char,
    rest: *mut *mut c_char,
) -> *mut c_char {
    let start = if string.is_null() { *rest } else { string };
    let token = start.add(strspn(start, separators));
    let end = token.add(strcspn(token, separators));
    *rest = if end.replace(0) == 0 { end } else { end.add(1) };
    if token == end { null_mut() } else { token }
}
