//! Rust: std, libtest, and the libraries that seed themselves.

mod allocator;
pub mod crates;
mod definition;
pub mod doctest;
mod hash_keys;
mod layouts;
pub mod libtest;
pub mod mimic;
mod panics;
mod platform;
mod refusals;
mod seeding;
mod threads;

pub use definition::DEFINITION;
