//! Gets an answer of unknown length from the host.

use crate::errno::{Result, decode};
use crate::list::List;
use core::mem::MaybeUninit;
use core::slice;

/// Holds nearly all values and lists of arguments, so that they take one call and no allocation.
const USUAL_ROOM: usize = 1_024;

/// `ask` makes a call that takes a buffer and its room, and gives the answer's length whether it fits or not.
pub unsafe fn with_answer<T>(
    ask: impl Fn(*mut u8, usize) -> i64,
    read: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    let (mut small, mut large) = (MaybeUninit::<[u8; USUAL_ROOM]>::uninit(), List::new());
    let (mut buffer, mut room) = (small.as_mut_ptr().cast::<u8>(), USUAL_ROOM);
    loop {
        let len = decode(ask(buffer, room))?;
        if len <= room {
            return read(slice::from_raw_parts(buffer, len));
        }
        large.pad(len, 0)?;
        (buffer, room) = (large.as_mut_ptr(), len);
    }
}

/// The texts of an answer that has a zero after each, without the zeros.
pub fn texts(answer: &[u8]) -> impl Iterator<Item = &[u8]> {
    answer.split_inclusive(|byte| *byte == 0).map(|text| &text[..text.len() - 1])
}
