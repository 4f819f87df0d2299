//! Virtual time, and the real clock that a recorded run follows.

pub mod clock;
pub mod real_clock;
