//! Rust's test runner: finding a binary's tests, running one without libtest, and judging how it ends.

pub mod args;
pub mod descriptors;
pub(super) mod driver;
pub(super) mod judge;
pub(super) mod listing;
