//! Signals.

pub mod calls;
pub mod delivery;
mod structures;
