//! Signals.

pub mod calls;
pub mod delivery;
pub mod structures;
