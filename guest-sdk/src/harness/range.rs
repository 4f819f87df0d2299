//! The types that `#[range]` takes.

use crate::wire::script::{letter, Param};
use std::ops::{Bound, RangeBounds};

/// A type whose values can be counted through.
#[diagnostic::on_unimplemented(
    message = "`#[range]` takes integers of up to 64 bits, or `char`; use `#[values(...)]` for `{Self}`"
)]
pub trait Ranged: Copy {
    const ENDS: [Self; 2];
    const IS_LETTER: bool = false;

    fn number(self) -> i128;

    fn from_number(number: i128) -> Self;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Ranged for $integer {
            const ENDS: [Self; 2] = [Self::MIN, Self::MAX];

            fn number(self) -> i128 {
                self as i128
            }

            fn from_number(number: i128) -> Self {
                number as Self
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl Ranged for char {
    const ENDS: [char; 2] = ['\0', char::MAX];
    const IS_LETTER: bool = true;

    fn number(self) -> i128 {
        u32::from(self).into()
    }

    fn from_number(number: i128) -> char {
        letter(number)
    }
}

/// # Panics
///
/// If the range is empty.
#[track_caller]
pub fn range<T: Ranged>(range: impl RangeBounds<T>) -> Param {
    let end = |bound: Bound<&T>, inward: i128, open: T| match bound {
        Bound::Included(end) => end.number(),
        Bound::Excluded(end) => end.number() + inward,
        Bound::Unbounded => open.number(),
    };
    let first = end(range.start_bound(), 1, T::ENDS[0]);
    let Ok(last) = u64::try_from(end(range.end_bound(), -1, T::ENDS[1]) - first) else {
        panic!("this `#[range]` is empty, so its action could never be called; give it a value at least")
    };
    if T::IS_LETTER {
        Param::Letters { first, last }
    } else {
        Param::Numbers { first, last }
    }
}
