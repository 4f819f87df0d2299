//! Rust's test runner: finding a binary's tests, running one without libtest, and judging how it ends.

pub mod args;
pub(super) mod descriptors;
pub(super) mod driver;
pub mod entries;
pub(super) mod facade;
pub(super) mod judge;
pub(super) mod listing;
pub(super) mod progress;
