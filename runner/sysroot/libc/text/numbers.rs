//! Reads integers from strings.

use super::characters::isspace;
use super::strings::bytes;
use crate::errno;
use core::ptr::null_mut;
use libc::{EINVAL, ERANGE, c_char, c_int, c_long, c_ulong};

/// The number at the start of `string`. One that is too large for 64 bits stays so, but is not exact.
unsafe fn parse(string: *const c_char, end: *mut *mut c_char, base: c_int) -> i128 {
    if base == 1 || !(0..=36).contains(&base) {
        errno::set(EINVAL);
        return 0;
    }
    let text = bytes(string);
    let signed = &text[text.iter().take_while(|byte| isspace((**byte).into()) != 0).count()..];
    let (sign, unsigned) = match signed {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let (base, digits) = match (base, unsigned) {
        (0 | 16, [b'0', b'x' | b'X', first, ..]) if first.is_ascii_hexdigit() => (16, &unsigned[2..]),
        (0, [b'0', ..]) => (8, unsigned),
        (0, _) => (10, unsigned),
        _ => (base as u32, unsigned),
    };
    let values = digits.iter().map_while(|byte| char::from(*byte).to_digit(base));
    if !end.is_null() {
        let count = values.clone().count();
        *end = if count == 0 { string } else { digits.as_ptr().add(count).cast() }.cast_mut();
    }
    sign * values.fold(0, |value: i128, digit| (value * i128::from(base) + i128::from(digit)).min(1 << 64))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtol(string: *const c_char, end: *mut *mut c_char, base: c_int) -> c_long {
    let value = parse(string, end, base);
    c_long::try_from(value).unwrap_or_else(|_| {
        errno::set(ERANGE);
        if value < 0 { c_long::MIN } else { c_long::MAX }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtoul(string: *const c_char, end: *mut *mut c_char, base: c_int) -> c_ulong {
    let value = parse(string, end, base);
    if value.unsigned_abs() > c_ulong::MAX.into() {
        errno::set(ERANGE);
        return c_ulong::MAX;
    }
    value as c_ulong
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtoll(string: *const c_char, end: *mut *mut c_char, base: c_int) -> c_long {
    strtol(string, end, base)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtoull(string: *const c_char, end: *mut *mut c_char, base: c_int) -> c_ulong {
    strtoul(string, end, base)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atoi(string: *const c_char) -> c_int {
    atol(string) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atol(string: *const c_char) -> c_long {
    strtol(string, null_mut(), 10)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atoll(string: *const c_char) -> c_long {
    atol(string)
}
