//! Virtual time, the real clock that a recorded run follows, and time zones.

pub mod clock;
pub mod real_clock;
pub(crate) mod timers;
pub mod zone;
