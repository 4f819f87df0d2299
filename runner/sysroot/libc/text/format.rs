//! Formats text into a caller's buffer.

use crate::errno::Result;
use core::fmt::{self, Write};
use core::slice;
use libc::{ERANGE, c_char};

/// What is left of the buffer.
struct Rest<'a>(&'a mut [u8]);

impl Write for Rest<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let len = text.len().min(self.0.len());
        self.0.split_off_mut(..len).ok_or(fmt::Error)?.copy_from_slice(&text.as_bytes()[..len]);
        if len == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Writes as much of `text` as fits before a zero. `ERANGE` if that is not all of it.
pub unsafe fn write(buffer: *mut c_char, room: usize, text: fmt::Arguments) -> Result<()> {
    let mut rest = Rest(slice::from_raw_parts_mut(buffer.cast(), room.checked_sub(1).ok_or(ERANGE)?));
    let written = rest.write_fmt(text);
    *buffer.add(room - 1 - rest.0.len()) = 0;
    written.map_err(|_| ERANGE)
}
