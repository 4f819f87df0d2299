//! The calls about time.

pub mod clocks;
pub mod zones;
