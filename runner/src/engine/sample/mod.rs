//! Runs a test in its baseline and in sampled worlds, and decides its verdict.
//!
//! Start at `check` or `attribute`. Each takes a `subject` with its `base`, runs worlds through `sampling`, and has `conclude`
//! turn them into a finding.

pub mod attribute;
pub mod base;
pub mod blocked;
mod capacity;
pub mod check;
mod conclude;
pub mod context;
mod long_wait;
pub mod sampling;
mod saved;
pub mod subject;
#[cfg(test)]
pub mod tests;
pub mod verdict;
