//! Runs a test in its baseline and in sampled worlds, and decides its verdict.

pub mod attribute;
pub mod base;
pub mod blocked;
mod capacity;
pub mod check;
mod conclude;
pub mod context;
mod long_wait;
mod novelty;
pub mod progress;
mod races;
pub mod sampling;
mod saved;
pub mod subject;
#[cfg(test)]
pub mod tests;
pub mod verdict;
