//! Reduces a world that disagrees with the baseline to its cause, and finds the source lines.

pub mod cause;
mod helpers;
mod mistakes;
pub mod race;
pub mod recorded;
mod run_diff;
pub mod shrink;
pub mod value_diff;
