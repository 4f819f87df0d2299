//! Arguments, variables and names are any bytes. Here they are strings with one character for each byte, which loses
//! nothing, and counts and sorts as the locale `C` does.

use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

pub fn decode(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

pub fn encode(text: &str) -> Vec<u8> {
    text.chars().map(|it| it as u8).collect()
}

pub fn of_os(text: impl AsRef<OsStr>) -> String {
    decode(text.as_ref().as_bytes())
}

pub fn path(text: &str) -> PathBuf {
    OsString::from_vec(encode(text)).into()
}

/// No argument or variable holds a zero.
pub fn c_string(text: &str) -> CString {
    CString::new(encode(text)).unwrap_or_default()
}

/// Whether it is a number with nothing but digits.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit())
}

/// A whole number as C writes it: decimal, or octal after `0`, or hexadecimal after `0x`.
pub fn c_integer(text: &str) -> Option<i128> {
    let text = text.trim_ascii_start();
    let (sign, digits) =
        text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |it| (-1, it));
    let (radix, digits) = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => (16, digits),
        None => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    Some(sign * i128::from(magnitude))
}
