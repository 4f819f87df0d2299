//! Rust: std, libtest, and the libraries that seed themselves.

mod allocator;
mod definition;
pub mod doctest;
mod hash_keys;
mod layouts;
mod libraries;
pub mod libtest;
pub mod mimic;
mod panics;
mod platform;
mod refusals;
mod seeding;
mod test_libraries;
mod threads;
mod tokio;

pub use definition::DEFINITION;
