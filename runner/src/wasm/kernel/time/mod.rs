//! Clocks.

pub mod clock;
pub mod real;
