//! Test binaries with `harness = false` that are built on the crate libtest-mimic, which calls each test a trial.

pub(super) mod hooks;
pub mod listing;
pub(super) mod results;
