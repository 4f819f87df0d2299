//! Rust: std, libtest, and the libraries that seed themselves.

mod allocator;
mod definition;
mod hash_keys;
mod layouts;
mod libraries;
pub mod libtest;
mod panics;
mod platform;
mod refusals;
mod seeding;
mod test_libraries;
mod threads;

pub use definition::DEFINITION;
