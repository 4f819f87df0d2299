//! Runs a test in its baseline and in sampled worlds, and decides its verdict.

pub mod attribute;
pub mod base;
pub mod check;
mod conclude;
pub mod context;
#[cfg(test)]
pub mod invariants;
mod novelty;
pub mod progress;
mod races;
pub mod sampling;
mod saved;
#[cfg(test)]
pub mod stored_digests;
pub mod subject;
pub mod verdict;
