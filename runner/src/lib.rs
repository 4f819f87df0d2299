//! Finds flaky tests, names the cause and the source line, and replays the failure exactly.
//!
//! The library's public part is small: [`main`] is the whole program, [`report`] has the types of
//! its JSON, and [`reduce`] is its reducer. The modules are layers, and each uses only those above it in this list.

mod platform;

mod world;

pub mod reduce;

mod guest;

mod sandbox;

mod analysis;

pub mod report;

mod cargo;

mod cli;

#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
mod testing;

pub use cli::main;
