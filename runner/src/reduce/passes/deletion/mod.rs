//! Passes that make a sequence shorter.

pub mod counted;
pub mod delete;
pub mod hoist;
pub mod join;
pub mod pairs;
pub mod renumber;
pub mod trade;
pub mod windows;
